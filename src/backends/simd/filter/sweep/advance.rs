//! Conservative advancement: when a moving point comes within a radius of a convex core, by Newton's method
//! on the distance.
//!
//! Each step gives two witnesses, which hold however good the step is: a point of the core that is near
//! proves a hit, and a plane with all the core behind it bounds the times of any hit.

use super::{Bracket, SweepLanes, UNPROVED, Window, inv_speed};
use crate::backends::simd::filter::dot;
use crate::error_bounds::{SMALL, SWEEP_STEPS};
use crate::lanes::{Lanes, Mask};
use crate::vector::scale;

/// A convex shape, relative to the mover's start.
pub(super) trait Core<V> {
    /// From `point` to a point of the core, as near as may be.
    fn gap(&self, point: [V; 3]) -> [V; 3];
    /// The least dot product of `direction` with a point of the core.
    fn support(&self, direction: [V; 3]) -> V;
}

/// Narrows `outer`, which holds the time of any hit, and lowers `high` where it can.
#[inline(always)]
pub(super) fn advance<V: Lanes>(
    core: &impl Core<V>,
    [radius, margin]: [V; 2],
    sweep: &SweepLanes<V>,
    mut outer: Window<V>,
    mut high: V,
) -> Bracket<V> {
    let (zero, one) = (V::splat(0.0), V::splat(1.0));
    let (mut t, mut busy) = (outer.entry.min(one), outer.is_open());
    for _ in 0..SWEEP_STEPS {
        if busy.bits() == 0 {
            break;
        }
        let gap = core.gap(scale(sweep.motion, t));
        let distance = dot(gap, gap).sqrt() + V::splat(SMALL);
        let is_near = distance.lt(radius - margin);
        let proof = V::select(t.gt(zero), t, V::splat(-1.0));
        high = high.min(V::select(is_near, proof, V::splat(UNPROVED)));

        let towards = scale(gap, one / distance);
        let inv_speed = inv_speed(dot(towards, sweep.motion), margin);
        let (is_closing, crossing) =
            (inv_speed.gt(zero), (core.support(towards) - radius - margin) * inv_speed);
        outer.entry = V::select(is_closing, outer.entry.max(crossing), outer.entry);
        outer.exit = V::select(is_closing, outer.exit, outer.exit.min(crossing));

        // It aims deep enough to pass the test above after a few steps.
        busy = busy & outer.is_open() & !is_near & is_closing & t.lt(one);
        let step = margin.mul_add(V::splat(3.0), distance - radius) * inv_speed;
        t = V::select(busy, (t + step).max(zero).min(one), t);
    }
    Bracket { possible: outer.is_open(), low: outer.entry, high }
}
