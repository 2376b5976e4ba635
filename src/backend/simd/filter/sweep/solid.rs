//! Balls and boxes. With either mover, the Minkowski sum is all that lies within a radius of a box.

use super::advance::{Core, advance};
use super::{Bracket, SweepLanes, Windows};
use crate::backend::simd::filter::{Rows, dot, sum_abs};
use crate::backend::simd::lanes::Lanes;
use crate::vector::{add, scale, sub};

struct BoxCore<V> {
    middle: [V; 3],
    half: [V; 3],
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
    fn windows(&self, [radius, margin]: [V; 2], sweep: &SweepLanes<V>) -> Windows<V> {
        let mut windows = Windows::new(sweep);
        for axis in 0..3 {
            let half = self.half[axis];
            windows.slab(self.middle[axis], sweep.motion[axis], [half + radius, half], margin);
        }
        windows
    }

    #[inline(always)]
    fn rounded(&self, sizes: [V; 2], sweep: &SweepLanes<V>) -> Bracket<V> {
        let windows = self.windows(sizes, sweep);
        advance(self, sizes, sweep, windows.outer, windows.bracket(V::all()).high)
    }
}

#[inline(always)]
pub(super) fn bracket_ball<V: Lanes, const IS_ROUND: bool>(
    rows: &impl Rows<V>,
    sweep: &SweepLanes<V>,
) -> Bracket<V> {
    let (middle, radius) = (sub(rows.point(0), sweep.origin), rows.row(3));
    let margin = sweep.margin(radius.mul_add(V::splat(3.0), sum_abs(middle)));
    if IS_ROUND {
        BoxCore { middle, half: [V::splat(0.0); 3] }
            .rounded([radius + sweep.reach[0], margin], sweep)
    } else {
        BoxCore { middle, half: sweep.reach }.rounded([radius, margin], sweep)
    }
}

#[inline(always)]
pub(super) fn bracket_box<V: Lanes, const IS_ROUND: bool>(
    rows: &impl Rows<V>,
    sweep: &SweepLanes<V>,
) -> Bracket<V> {
    let (min, max) = (sub(rows.point(0), sweep.origin), sub(rows.point(3), sweep.origin));
    let (middle, half) = (scale(add(min, max), V::splat(0.5)), scale(sub(max, min), V::splat(0.5)));
    let margin = sweep.margin(sum_abs(middle) + sum_abs(half));
    if IS_ROUND {
        BoxCore { middle, half }.rounded([sweep.reach[0], margin], sweep)
    } else {
        let core = BoxCore { middle, half: add(half, sweep.reach) };
        core.windows([V::splat(0.0), margin], sweep).bracket(V::all())
    }
}
