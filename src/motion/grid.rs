//! The points that a mover can stand on: those that the result's precision holds.

use super::planes::{HalfSpace, is_axial, shortest};
use crate::geom::Precision;
use crate::predicate::sweep::EARLINESS;
use crate::vector::{Each, Vec3, add, dot, max_abs, sub};

#[derive(Clone, Copy, Debug)]
pub(super) struct Grid {
    pub precision: Precision,
    /// How far the mover extends from its position. Near the origin positions are finer than
    /// contacts can be told apart, so this sets the finest spacing that counts.
    pub reach: Vec3,
}

impl Grid {
    /// The nearest point, which is finite.
    pub fn round(&self, point: Vec3) -> Vec3 {
        match self.precision {
            Precision::F32 => point.each(|at| (at as f32).clamp(f32::MIN, f32::MAX).into()),
            Precision::F64 => finite(point),
        }
    }

    /// A unit in the last place of each coordinate.
    pub fn spacing(&self, point: Vec3) -> Vec3 {
        const EXPONENT: u64 = 0x7ff << 52;
        let (epsilon, least_normal) = match self.precision {
            Precision::F32 => (f32::EPSILON.into(), f32::MIN_POSITIVE.into()),
            Precision::F64 => (f64::EPSILON, f64::MIN_POSITIVE),
        };
        [0, 1, 2].each(|axis| {
            let size = point[axis].abs().max(self.reach[axis]).clamp(least_normal, f64::MAX);
            f64::from_bits(size.to_bits() & EXPONENT) * epsilon
        })
    }

    /// The *resolution*: the spacing as measured along `normal`. Rounding moves a point by half of it at most.
    pub fn resolution(&self, normal: Vec3, point: Vec3) -> f64 {
        dot(normal.each(f64::abs), self.spacing(point))
    }

    /// A point near `aim` that is not behind any of the planes through it, as far as `f64` can tell.
    ///
    /// `step` leads from `from` to `aim`, and is known more finely than `aim` is. With no `retries` the
    /// nearest point is taken if it will do; the margin then doubles with each.
    pub fn clear_of(&self, normals: &[Vec3], Aim { from, step, aim }: Aim, retries: u8) -> Vec3 {
        let nearest = self.round(aim);
        let error = sub(sub(nearest, from), step);
        let is_clear = |&normal: &Vec3| {
            // A time of impact is a little early, which must not keep a mover from an exact touch.
            let uncertainty = if is_axial(normal) { dot(normal, step).abs() } else { 0.0 };
            dot(normal, error) >= -EARLINESS * uncertainty
        };
        if retries == 0 && normals.iter().all(is_clear) {
            return nearest;
        }
        let margins = 0.5 * f64::from(1_u32 << retries);
        // A normal's own error, up to 1e-10, tilts a long step into its plane.
        let tilt = f64::EPSILON / 8.0 * f64::from(1_u32 << (3 * retries)) * max_abs(step);
        let space = |&normal: &Vec3| {
            let keeps_level = is_axial(normal) && dot(normal, step) == 0.0;
            let margin = margins * self.resolution(normal, aim) + tilt;
            HalfSpace { normal, offset: if keeps_level { 0.0 } else { margin } }
        };
        let spaces: Vec<_> = normals.iter().map(space).collect();
        // Between walls that face each other there is no room to spare, or only far away.
        let farthest = max_abs(step).max(16.0 * margins * max_abs(self.spacing(aim)));
        let nudge = shortest(&spaces).filter(|&nudge| max_abs(nudge) <= farthest);
        nudge.map_or(nearest, |nudge| self.round(add(aim, nudge)))
    }
}

/// A point that is yet to be rounded, and the way to it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Aim {
    pub from: Vec3,
    pub step: Vec3,
    pub aim: Vec3,
}

impl Aim {
    /// The point at `t` on the exact line between two points. It is accurate to its own last place,
    /// however far away they are.
    pub fn between(from: Vec3, to: Vec3, t: f64) -> Self {
        let aim = [0, 1, 2].each(|axis| {
            let (a, b) = (from[axis], to[axis]);
            let rounded = b - a;
            let share_of_b = rounded + a;
            let lost = (b - share_of_b) + ((share_of_b - rounded) - a);
            let accurate = t.mul_add(rounded, a) + t * lost;
            if accurate.is_finite() { accurate } else { (1.0 - t) * a + t * b }
        });
        Self { from, step: difference(from, to).each(|it| t * it), aim }
    }
}

fn finite(vector: Vec3) -> Vec3 {
    vector.each(|it| it.clamp(f64::MIN, f64::MAX))
}

/// `to − from`, or less of it where sums of its components would overflow.
pub(super) fn difference(from: Vec3, to: Vec3) -> Vec3 {
    let whole = sub(to, from);
    if max_abs(whole) <= f64::MAX / 4.0 {
        return whole;
    }
    sub(to.each(|it| it / 8.0), from.each(|it| it / 8.0))
}
