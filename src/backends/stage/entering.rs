//! Rays as they enter a frame: taken back through a pose, and moved along themselves until they are near.
//!
//! Derivation: docs/numerics.md, "Instances".

use super::ray::{MAX_RATE, StagedPoint, StagedRay, power_of_two_below};
use crate::error_bounds::{FAR_ORIGIN, MOST_SLACK, PLACEMENT_ERROR, STAND_OFF, T_LIMIT};
use crate::geom::{Frame, Ray};
use crate::scene::Placed;
use crate::vector::{Each, Vec3, add, dot, max, max_abs, min, norm_squared, scale, sum_abs};

/// A ray in the coordinates of some geometry.
#[derive(Clone, Copy)]
pub(crate) struct Line {
    origin: Vec3,
    /// The true direction is `factor` times this one.
    direction: Vec3,
    factor: f64,
    /// As `Pose::point_back` gives it.
    drift: f64,
    range: [f64; 2],
}

impl Line {
    /// For boxes and primitives that are along the world's axes. The ray must be valid.
    #[inline(always)]
    pub fn of(ray: &Ray) -> Self {
        let (origin, direction) = (ray.origin, ray.rounded_direction());
        Self { origin, direction, factor: 1.0, drift: 0.0, range: [ray.tmin, ray.tmax] }
    }

    /// For a placed cell's trees.
    #[inline(always)]
    pub fn in_cell(placed: &Placed, ray: &Ray) -> Self {
        let line = Self::of(ray);
        let Some(pose) = placed.pose else { return line };
        let (origin, drift) = pose.point_back(line.origin, max_abs(placed.cell.bounds.reach()));
        let [factor, shrink] = power_of_two_below(line.direction);
        let direction = pose.vector_back(scale(line.direction, shrink));
        Self { origin, direction, factor, drift, ..line }
    }

    #[cfg(feature = "simd")]
    #[inline(always)]
    pub fn numbers(self) -> [f64; 10] {
        let Self { origin: [x, y, z], direction: [dx, dy, dz], range: [first, last], .. } = self;
        [x, y, z, dx, dy, dz, self.factor, self.drift, first, last]
    }

    #[cfg(feature = "simd")]
    #[inline(always)]
    pub fn from_numbers([x, y, z, dx, dy, dz, factor, drift, first, last]: [f64; 10]) -> Self {
        Self { origin: [x, y, z], direction: [dx, dy, dz], factor, drift, range: [first, last] }
    }
}

impl StagedRay {
    /// For a placed cell's trees. The ray must be valid.
    #[inline(always)]
    pub fn entering_cell(placed: &Placed, ray: &Ray) -> Self {
        Self::entering(&placed.cell.frame, &Line::in_cell(placed, ray))
    }

    /// It has no branches, so that a loop over it vectorises.
    #[inline(always)]
    pub fn entering(frame: &Frame, line: &Line) -> Self {
        let Line { origin, direction, factor, drift, range: [first, last] } = *line;
        let [size, shrink] = power_of_two_below(direction);
        let (direction, rate) = (scale(direction, shrink), size * frame.scale * factor);
        let (origin, square) = (frame.point(origin), norm_squared(direction));
        let ahead = -dot(origin, direction) / square - STAND_OFF;
        let way = if ahead > STAND_OFF { ahead } else { 0.0 };
        let drift = 3.0 * drift * frame.scale + PLACEMENT_ERROR * sum_abs(origin);
        let origin = add(origin, scale(direction, way));
        let in_filter_range =
            (drift < MOST_SLACK) & (rate > 1.0 / MAX_RATE) & (rate < MAX_RATE) & (square >= 1.0);
        let (tmin, tmax) = (max(first * rate - way, 0.0), last * rate - way);
        // From here, a line that is still far away only gets farther, or passes by.
        let is_live = in_filter_range & (first <= last) & (max_abs(origin) < FAR_ORIGIN);
        let or = |value: f32, fallback: f32| if is_live { value } else { fallback };
        let start = StagedPoint::of(origin, frame.is_lossy, drift);
        let unit = if in_filter_range { 1.0 / rate } else { 0.0 };
        Self {
            origin: start.position.each(|at| or(at, 0.0)),
            direction: direction.each(|speed| or(speed as f32, 1.0)),
            tmin: or(min(tmin as f32, T_LIMIT), 0.0),
            tmax: or(min(tmax as f32, T_LIMIT), -1.0),
            length: or(square as f32, 3.0).sqrt(),
            slack: or(start.slack, 0.0),
            start: if is_live { way * unit } else { 0.0 },
            unit,
        }
    }
}
