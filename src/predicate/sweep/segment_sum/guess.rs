//! The core in plain `f64`: which face the path meets first, and where on that.

#[cfg(test)]
mod tests;

use super::{Face, SegmentSum};
use crate::exact::{binary_exponent, times_power_of_two};
use crate::vector::{Each, Vec3, add, cross, dot, max, max_abs, min, norm_squared, scale, sub};

/// Bounds the error of a plane's crossing (128 · 2^-53), as a length. Derivation: docs/sweep-numerics.md, "Capsules".
pub(super) const MARGIN: f64 = 64.0 * f64::EPSILON;

/// The most steps of Newton's method. Any number is correct.
const STEPS: usize = 8;

/// The steps end this share of the radius away, where the nearest face seldom changes any more.
const CLOSE: f64 = 1.0 / 64.0;

/// The core from the path's start, scaled so that its vertices and its radius are under 1 on each axis.
pub(super) struct RoundedCore {
    /// With the first end of the axis.
    pub corners: [Vec3; 8],
    count: usize,
    pub axis: Vec3,
    pub motion: Vec3,
    pub radius: f64,
    faces: &'static [Face],
}

/// A point of a face, by its shares of the face's first edge and of its last.
#[derive(Clone, Copy)]
pub(super) struct Foot {
    pub face: usize,
    pub shares: [f64; 2],
    /// To it from the point that it is about the nearest to.
    pub gap: Vec3,
}

impl RoundedCore {
    #[inline(always)]
    pub fn new(sum: &SegmentSum) -> Self {
        let plain = Self::shrunk(sum, 1.0);
        let (mut core, size) = if plain.1 < 1e300 { plain } else { Self::shrunk(sum, 1.0 / 16.0) };
        let factor = times_power_of_two(0.25, -binary_exponent(max(size, 1e-300)));
        for corner in &mut core.corners[..core.count] {
            *corner = scale(*corner, factor);
        }
        Self {
            axis: scale(core.axis, factor),
            motion: scale(core.motion, factor),
            radius: core.radius * factor,
            ..core
        }
    }

    /// With every number times `factor` before anything is added; and its size.
    #[inline(always)]
    fn shrunk(sum: &SegmentSum, factor: f64) -> (Self, f64) {
        let between = |from: Vec3, to: Vec3| sub(scale(to, factor), scale(from, factor));
        let (axis, radius) = (
            between(sum.axis[0], sum.axis[1]),
            sum.path.radii[0] * factor + sum.path.radii[1] * factor,
        );
        let (mut corners, mut size) = ([[0.0; 3]; 8], max(max_abs(axis), radius));
        for (corner, index) in corners.iter_mut().zip(0..sum.count as u8) {
            let vertex = sum.vertex(2 * index);
            let (offset, shift) = (between(sum.path.from, vertex.at), scale(vertex.shift, factor));
            (*corner, size) = (add(offset, shift), max(size, max_abs(offset) + max_abs(shift)));
        }
        let motion = between(sum.path.from, sum.path.to);
        let size = if max_abs(motion) < f64::INFINITY { size } else { f64::INFINITY };
        (Self { corners, count: sum.count, axis, motion, radius, faces: sum.faces }, size)
    }

    #[inline(always)]
    fn vertex(&self, index: u8) -> Vec3 {
        add(self.corners[usize::from(index / 2) % 8], scale(self.axis, f64::from(index % 2)))
    }

    /// The normal of the triangle, if the corners are one's.
    #[inline(always)]
    pub fn normal(&self) -> Option<Vec3> {
        let [a, b, c, ..] = self.corners;
        (self.count == 3).then(|| cross(sub(b, a), sub(c, a)))
    }

    /// The point of one face that is about the nearest. Where a triangle's is on an edge, it may be far from that.
    #[inline(always)]
    pub fn foot(&self, face: usize, point: Vec3) -> Foot {
        let (vertices, is_triangle) = (self.faces[face], self.faces[face].len() == 3);
        let (origin, last) = (self.vertex(vertices[0]), self.vertex(vertices[vertices.len() - 1]));
        let first =
            if vertices.len() == 2 { [0.0; 3] } else { sub(self.vertex(vertices[1]), origin) };
        let (last, offset) = (sub(last, origin), sub(point, origin));
        let normal = cross(first, last);
        // Of parallel edges, this takes the point that is nearest to the middle of the last.
        let area = norm_squared(normal);
        let v = if area > 0.0 { share(dot(cross(first, offset), normal), area) } else { 0.5 };
        let u = share(dot(sub(offset, scale(last, v)), first), norm_squared(first));
        let v = share(dot(sub(offset, scale(first, u)), last), norm_squared(last));
        let [u, v] = if is_triangle && u + v > 1.0 {
            let third = sub(last, first);
            let v = share(dot(sub(offset, first), third), norm_squared(third));
            [1.0 - v, v]
        } else {
            [u, v]
        };
        Foot { face, shares: [u, v], gap: sub(add(scale(first, u), scale(last, v)), offset) }
    }

    /// The point of the core's surface that is about the nearest.
    #[inline(always)]
    pub fn nearest(&self, point: Vec3) -> Foot {
        let mut best = self.foot(0, point);
        for face in 1..self.faces.len() {
            let foot = self.foot(face, point);
            if norm_squared(foot.gap) < norm_squared(best.gap) {
                best = foot;
            }
        }
        best
    }

    /// A guess at the face that the path meets first, unless it is proved to stay clear of the radius.
    ///
    /// This is conservative advancement, as in the filters. Whatever direction a step finds, the core lies behind a plane
    /// across it, which bounds the times of any hit.
    pub fn first_face(&self) -> Option<usize> {
        let (mut window, mut face) = ([0.0, 1.0], 0);
        if let Some(normal) = self.normal() {
            let middle = add(self.corners[0], scale(self.axis, 0.5));
            self.narrow(&mut window, scale(normal, 1.0_f64.copysign(dot(normal, middle))));
        }
        for _ in 0..STEPS {
            if window[0] > window[1] {
                return None;
            }
            let (t, foot) = (window[0], self.nearest(scale(self.motion, window[0])));
            self.narrow(&mut window, foot.gap);
            face = foot.face;
            if window[0] <= t || norm_squared(foot.gap).sqrt() < (1.0 + CLOSE) * self.radius {
                break;
            }
        }
        (window[0] <= window[1]).then_some(face)
    }

    /// Keeps the times at which the path is within the radius of the plane that the core is behind, seen along
    /// `direction`.
    #[inline(always)]
    fn narrow(&self, [entry, exit]: &mut [f64; 2], direction: Vec3) {
        let length = norm_squared(direction).sqrt();
        if !(length > 1e-140 && max_abs(self.motion) < 1e140) {
            return;
        }
        let towards = direction.each(|it| it / length);
        let least = self.corners[..self.count]
            .iter()
            .fold(f64::MAX, |least, &it| min(least, dot(towards, it)));
        let (gap, speed) = (
            least + min(dot(towards, self.axis), 0.0) - self.radius - MARGIN,
            dot(towards, self.motion),
        );
        if speed > 0.0 {
            *entry = max(*entry, gap / speed);
        } else if gap > 0.0 {
            *exit = -1.0;
        } else if speed < 0.0 {
            *exit = min(*exit, gap / speed);
        }
    }
}

/// `part / whole`, kept within [0, 1]. A NaN becomes 0.
#[inline(always)]
pub(super) fn share(part: f64, whole: f64) -> f64 {
    min(max(part / whole, 0.0), 1.0)
}
