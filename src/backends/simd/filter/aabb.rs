//! Axis-aligned boxes: the slab test. Derivations: docs/numerics.md, "Boxes" and "Distances".

use super::prefilter::CoarseVerdict;
use super::span::Span;
use super::{
    FACTORS, Filter, HitRules, RayLanes, Rows, SimdPrimitive, Verdict, dot, reach, sum_abs, widen,
};
use crate::error_bounds::BOX_LEAST_COMPONENT;
use crate::lanes::Lanes;
use crate::lanewise::Interval;
use crate::primitive::Aabb;
use crate::vector::sub;

impl SimdPrimitive for Aabb {
    type Lanes<V: Lanes> = BoxLanes<V>;
}

pub(in super::super) struct BoxLanes<V> {
    min: [V; 3],
    max: [V; 3],
}

impl<V: Lanes> BoxLanes<V> {
    /// At least the distance from `point` to the farthest corner.
    #[inline(always)]
    fn reach_from(&self, point: [V; 3]) -> V {
        reach(sub(self.min, point)) + sum_abs(sub(self.max, point))
    }

    #[inline(always)]
    fn span(&self, ray: &RayLanes<V>) -> Span<V> {
        let least = ray.length * V::splat(BOX_LEAST_COMPONENT);
        let drift =
            self.reach_from(ray.origin).mul_add(V::splat(16.0 * BOX_LEAST_COMPONENT), ray.slack);
        // Each holds a lower bound, the value and an upper bound.
        let (mut entry, mut exit) = ([V::splat(f32::MIN); 3], [V::splat(f32::MAX); 3]);
        for axis in 0..3 {
            let speed = ray.direction[axis];
            let is_slow = speed.abs().lt(least);
            let reciprocal = V::splat(1.0) / V::select(is_slow, least, speed);
            let at_min = (self.min[axis] - ray.origin[axis]) * reciprocal;
            let at_max = (self.max[axis] - ray.origin[axis]) * reciprocal;
            let shift = drift * reciprocal.abs();
            let (mut near, mut far) =
                (bracket(at_min.min(at_max), shift), bracket(at_min.max(at_max), shift));
            // A raised component has lost its sign, so the line may pass that slab the other way.
            near[2] = V::select(is_slow, near[2].max(V::splat(0.0) - far[0]), near[2]);
            far[0] = V::select(is_slow, V::splat(0.0) - near[2], far[0]);
            for which in 0..3 {
                (entry[which], exit[which]) =
                    (entry[which].max(near[which]), exit[which].min(far[which]));
            }
        }
        Span {
            may_meet: entry[0].le(exit[2]),
            meets: entry[2].lt(exit[0]),
            entry: Interval { value: entry[1], error: entry[2] - entry[0] },
            exit: Interval { value: exit[1], error: exit[2] - exit[0] },
        }
    }
}

#[inline(always)]
fn bracket<V: Lanes>(t: V, shift: V) -> [V; 3] {
    let error = t.abs().mul_add(V::splat(FACTORS.slab), shift);
    [t - error, t, t + error]
}

impl<V: Lanes> Filter<V> for BoxLanes<V> {
    #[inline(always)]
    fn from_leaf(leaf: &impl Rows<V>) -> Self {
        Self { min: leaf.point(0), max: leaf.point(3) }
    }

    #[inline(always)]
    fn magnitude(&self, origin: [V; 3]) -> V {
        let Self { min, max } = self;
        let ordered = min[0].le(max[0]) & min[1].le(max[1]) & min[2].le(max[2]);
        V::select(ordered, self.reach_from(origin), V::splat(f32::INFINITY))
    }

    #[inline(always)]
    fn cull(&self, ray: &RayLanes<V>, _: V) -> V::Mask {
        self.span(ray).may_meet
    }

    #[inline(always)]
    fn classify(&self, ray: &RayLanes<V>, rules: HitRules) -> Verdict<V> {
        self.span(ray).first_hit(ray, rules)
    }

    #[inline(always)]
    fn prefilter(_: &RayLanes<V>, _: &impl Rows<V>) -> Option<CoarseVerdict<V>> {
        None
    }

    #[inline(always)]
    fn distance(&self, point: [V; 3], slack: V) -> [V; 2] {
        let (below, above, zero) = (sub(self.min, point), sub(point, self.max), V::splat(0.0));
        let [x, y, z] = [below[0].max(above[0]), below[1].max(above[1]), below[2].max(above[2])];
        let outside = [x.max(zero), y.max(zero), z.max(zero)];
        let distance = dot(outside, outside).sqrt() - x.max(y).max(z).min(zero);
        widen([distance; 2], self.reach_from(point), slack)
    }

    #[inline(always)]
    fn solid_distance(&self, point: [V; 3], slack: V) -> [V; 2] {
        let (below, above, mut outside) = (sub(self.min, point), sub(point, self.max), point);
        for axis in 0..3 {
            outside[axis] = below[axis].max(above[axis]).max(V::splat(0.0));
        }
        widen([dot(outside, outside).sqrt(); 2], self.reach_from(point), slack)
    }
}
