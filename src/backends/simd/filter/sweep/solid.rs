//! Balls and boxes. With a moving sphere or box, the Minkowski sum is all that lies within a radius of a box.

use super::advance::{Core, advance};
use super::{Bracket, SweepLanes, Windows};
use crate::backends::simd::filter::{Rows, dot, sum_abs};
use crate::lanes::Lanes;
use crate::vector::{add, scale, sub};

pub(super) struct BoxCore<V> {
    pub middle: [V; 3],
    pub half: [V; 3],
}

impl<V: Lanes> Core<V> for BoxCore<V> {
    #[inline(always)]
    fn gap(&self, point: [V; 3]) -> [V; 3] {
        let mut gap = sub(self.middle, point);
        for (gap, half) in gap.iter_mut().zip(self.half) {
            *gap = *gap - gap.min(half).max(V::splat(0.0) - half);
        }
        gap
    }

    #[inline(always)]
    fn support(&self, direction @ [x, y, z]: [V; 3]) -> V {
        dot(direction, self.middle) - dot([x.abs(), y.abs(), z.abs()], self.half)
    }
}

impl<V: Lanes> BoxCore<V> {
    /// The slabs of the core: from outside grown by `radius`, and from inside as it is.
    #[inline(always)]
    pub fn windows(&self, [radius, margin]: [V; 2], sweep: &SweepLanes<V>) -> Windows<V> {
        let mut windows = Windows::new(sweep);
        for axis in 0..3 {
            let half = self.half[axis];
            windows.slab(self.middle[axis], sweep.motion[axis], [half + radius, half], margin);
        }
        windows
    }

    #[inline(always)]
    pub fn rounded(&self, sizes: [V; 2], sweep: &SweepLanes<V>) -> Bracket<V> {
        let windows = self.windows(sizes, sweep);
        advance(self, sizes, sweep, windows.outer, windows.bracket(V::all()).high)
    }
}

/// A ball's centre from the start, its radius, and the margin.
#[inline(always)]
pub(super) fn ball<V: Lanes>(rows: &impl Rows<V>, sweep: &SweepLanes<V>) -> ([V; 3], V, V) {
    let (middle, radius) = (sub(rows.point(0), sweep.origin), rows.row(3));
    (middle, radius, sweep.margin(radius.mul_add(V::splat(3.0), sum_abs(middle))))
}

/// A box from the start, and the margin.
#[inline(always)]
pub(super) fn aabb<V: Lanes>(rows: &impl Rows<V>, sweep: &SweepLanes<V>) -> (BoxCore<V>, V) {
    let (min, max) = (sub(rows.point(0), sweep.origin), sub(rows.point(3), sweep.origin));
    let (middle, half) = (scale(add(min, max), V::splat(0.5)), scale(sub(max, min), V::splat(0.5)));
    (BoxCore { middle, half }, sweep.margin(sum_abs(middle) + sum_abs(half)))
}
