//! Capsules. Derivations: docs/numerics.md, "Capsules" and "Distances".

use super::prefilter::CoarseVerdict;
use super::span::Span;
use super::{Filter, HitRules, RayLanes, Rows, SimdPrimitive, Verdict, cross, dot, widen};
use crate::error_bounds::SMALL;
use crate::lanes::Lanes;
use crate::lanewise::Interval;
use crate::predicate::chords::CapsuleOffset;
use crate::primitive::Capsule;
use crate::vector::{add, scale, sub};

impl SimdPrimitive for Capsule {
    type Lanes<V: Lanes> = CapsuleLanes<V>;
}

pub(in super::super) struct CapsuleLanes<V> {
    first: [V; 3],
    axis: [V; 3],
    radius: V,
}

impl<V: Lanes> CapsuleLanes<V> {
    #[inline(always)]
    fn seen_from(&self, point: [V; 3]) -> CapsuleOffset<V> {
        CapsuleOffset { offset: sub(self.first, point), axis: self.axis, radius: self.radius }
    }

    /// The distance from the axis less the radius, and the lengths that it is made from.
    #[inline(always)]
    fn signed_distance(&self, point: [V; 3]) -> (V, V) {
        let seen = self.seen_from(point);
        let gap = add(seen.offset, scale(self.axis, seen.foot::<f32>()));
        (dot(gap, gap).sqrt() - self.radius, seen.lengths::<f32>() + V::splat(SMALL))
    }
}

#[inline(always)]
fn between<V: Lanes>(low: V, high: V) -> Interval<V> {
    Interval { value: (low + high) * V::splat(0.5), error: (high - low) * V::splat(0.5) }
}

impl<V: Lanes> Filter<V> for CapsuleLanes<V> {
    #[inline(always)]
    fn from_leaf(leaf: &impl Rows<V>) -> Self {
        Self { first: leaf.point(0), axis: leaf.point(3), radius: leaf.row(6) }
    }

    #[inline(always)]
    fn from_table(table: &impl Rows<V>) -> Self {
        Self { axis: sub(table.point(3), table.point(0)), ..Self::from_leaf(table) }
    }

    #[inline(always)]
    fn magnitude(&self, origin: [V; 3]) -> V {
        V::select(
            V::splat(0.0).le(self.radius),
            self.seen_from(origin).lengths::<f32>(),
            V::splat(f32::INFINITY),
        )
    }

    /// Seen along the ray, the line is a point, and has to be within the radius of the axis.
    #[inline(always)]
    fn cull(&self, ray: &RayLanes<V>, _: V) -> V::Mask {
        let (seen, zero) = (self.seen_from(ray.origin), V::splat(0.0));
        let (first, axis) = (cross(seen.offset, ray.direction), cross(self.axis, ray.direction));
        let whole = dot(axis, axis).max(V::splat(SMALL * SMALL));
        let share = (zero - dot(first, axis)).max(zero).min(whole) / whole;
        let gap = [
            axis[0].mul_add(share, first[0]),
            axis[1].mul_add(share, first[1]),
            axis[2].mul_add(share, first[2]),
        ];
        let radius = self.radius + seen.margin::<f32>(ray.slack);
        dot(gap, gap).le(radius * radius * dot(ray.direction, ray.direction))
    }

    #[inline(always)]
    fn classify(&self, ray: &RayLanes<V>, rules: HitRules) -> Verdict<V> {
        let seen = self.seen_from(ray.origin);
        let [outer, inner] =
            seen.chords::<f32>(ray.direction, ray.length, seen.margin::<f32>(ray.slack));
        let meets = inner.entry.le(inner.exit);
        let span = Span {
            may_meet: outer.entry.le(outer.exit),
            meets,
            entry: between(outer.entry, V::select(meets, inner.entry, outer.exit)),
            exit: between(V::select(meets, inner.exit, outer.entry), outer.exit),
        };
        span.first_hit(ray, rules)
    }

    #[inline(always)]
    fn prefilter(_: &RayLanes<V>, _: &impl Rows<V>) -> Option<CoarseVerdict<V>> {
        None
    }

    #[inline(always)]
    fn distance(&self, point: [V; 3], slack: V) -> [V; 2] {
        let (distance, lengths) = self.signed_distance(point);
        widen([distance.abs(); 2], lengths, slack)
    }

    #[inline(always)]
    fn solid_distance(&self, point: [V; 3], slack: V) -> [V; 2] {
        let (distance, lengths) = self.signed_distance(point);
        widen([distance; 2], lengths, slack)
    }
}
