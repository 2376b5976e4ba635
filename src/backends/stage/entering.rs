//! Rays as they enter a frame: taken back through a pose, and moved along themselves until they are near.
//!
//! Derivation: docs/numerics.md, "Instances".

use super::ray::{MAX_RATE, StagedPoint, StagedRay, power_of_two_below};
use crate::error_bounds::{FAR_ORIGIN, MOST_SLACK, PLACEMENT_ERROR, SCENE_RADIUS, T_LIMIT};
use crate::geom::{Frame, Ray};
use crate::scene::Placed;
use crate::vector::{Each, Vec3, add, dot, max, max_abs, min, norm_squared, scale, sum_abs};

/// A moved origin stops this much staged `t` before the ray passes the frame's centre: outside all that it holds.
const STAND_OFF: f64 = 8.0 * SCENE_RADIUS;

impl StagedRay {
    /// For a placed cell's trees. The ray must be valid.
    #[inline(always)]
    pub fn entering_cell(placed: &Placed, ray: &Ray) -> Self {
        let (cell, direction) = (placed.cell, ray.rounded_direction());
        let Some(pose) = placed.pose else { return Self::entering(&cell.frame, ray) };
        let (origin, drift) = pose.point_back(ray.origin, max_abs(cell.bounds.reach()));
        let [size, shrink] = power_of_two_below(direction);
        let direction = pose.vector_back(scale(direction, shrink));
        Self::moved(&cell.frame, ray, (origin, direction), size, drift)
    }

    /// For boxes and primitives that are along the world's axes.
    #[inline(always)]
    pub fn entering(frame: &Frame, ray: &Ray) -> Self {
        Self::moved(frame, ray, (ray.origin, ray.rounded_direction()), 1.0, 0.0)
    }

    /// The range of `ray`, on a line whose true direction is `factor` times this one.
    #[inline(always)]
    fn moved(
        frame: &Frame,
        ray: &Ray,
        (origin, direction): (Vec3, Vec3),
        factor: f64,
        drift: f64,
    ) -> Self {
        let [size, shrink] = power_of_two_below(direction);
        let (direction, rate) = (scale(direction, shrink), size * frame.scale * factor);
        let (origin, square) = (frame.point(origin), norm_squared(direction));
        let ahead = -dot(origin, direction) / square - STAND_OFF;
        let way = if ahead > STAND_OFF { ahead } else { 0.0 };
        let drift = 3.0 * drift * frame.scale + PLACEMENT_ERROR * sum_abs(origin);
        let origin = add(origin, scale(direction, way));
        let in_filter_range =
            (drift < MOST_SLACK) & (rate > 1.0 / MAX_RATE) & (rate < MAX_RATE) & (square >= 1.0);
        let (tmin, tmax) = (max(ray.tmin * rate - way, 0.0), ray.tmax * rate - way);
        // From here, a line that is still far away only gets farther, or passes by.
        let is_live = in_filter_range & (ray.tmin <= ray.tmax) & (max_abs(origin) < FAR_ORIGIN);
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
