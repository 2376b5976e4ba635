//! Spheres. Derivations: docs/numerics.md, "Spheres" and "Distances".

use super::prefilter::{CoarseVerdict, range_margin};
use super::span::Span;
use super::{
    FACTORS, Filter, HitRules, RayLanes, Rows, SimdPrimitive, Verdict, cross, dot, reach, widen,
};
use crate::error_bounds::{LARGE, PREFILTER_DISCRIMINANT, PREFILTER_ROOT, SMALL};
use crate::lanes::Lanes;
use crate::lanewise::Interval;
use crate::primitive::Sphere;
use crate::vector::sub;

impl SimdPrimitive for Sphere {
    type Lanes<V: Lanes> = SphereLanes<V>;
}

pub(in super::super) struct SphereLanes<V> {
    center: [V; 3],
    radius: V,
}

impl<V: Lanes> SphereLanes<V> {
    /// `|d|²·r² − |m × d|²`. The error holds wherever the line may meet the sphere.
    #[inline(always)]
    fn discriminant(&self, ray: &RayLanes<V>) -> Interval<V> {
        let offset = sub(self.center, ray.origin);
        let moment = cross(offset, ray.direction);
        let value = dot(ray.direction, ray.direction)
            .mul_sub(self.radius * self.radius, dot(moment, moment));
        let (drift, rim) = (ray.drift(reach(offset)), (self.radius + V::splat(SMALL)) * ray.length);
        let rounding = rim * rim * V::splat(FACTORS.discriminant);
        Interval { value, error: drift.mul_add(rim.mul_add(V::splat(2.0), drift), rounding) }
    }
}

impl<V: Lanes> Filter<V> for SphereLanes<V> {
    #[inline(always)]
    fn from_leaf(leaf: &impl Rows<V>) -> Self {
        Self { center: leaf.point(0), radius: leaf.row(3) }
    }

    #[inline(always)]
    fn magnitude(&self, origin: [V; 3]) -> V {
        let radius = V::select(V::splat(0.0).le(self.radius), self.radius, V::splat(f32::INFINITY));
        reach(sub(self.center, origin)) + radius
    }

    #[inline(always)]
    fn cull(&self, ray: &RayLanes<V>, _: V) -> V::Mask {
        V::splat(0.0).le(self.discriminant(ray).high())
    }

    #[inline(always)]
    fn classify(&self, ray: &RayLanes<V>, rules: HitRules) -> Verdict<V> {
        let (discriminant, offset) = (self.discriminant(ray), sub(self.center, ray.origin));
        let root = discriminant.value.max(discriminant.error).sqrt();
        let reciprocal = V::splat(1.0) / dot(ray.direction, ray.direction);
        let approach = dot(offset, ray.direction);
        let rounding = reach(offset).mul_add(ray.length, root) * V::splat(FACTORS.root);
        let error =
            (ray.slack.mul_add(ray.length, rounding) + discriminant.error / root) * reciprocal;
        let span = Span {
            may_meet: V::splat(0.0).le(discriminant.high()),
            meets: discriminant.value.gt(discriminant.error),
            entry: Interval { value: (approach - root) * reciprocal, error },
            exit: Interval { value: (approach + root) * reciprocal, error },
        };
        span.first_hit(ray, rules)
    }

    #[inline(always)]
    fn prefilter(ray: &RayLanes<V>, table: &impl Rows<V>) -> Option<CoarseVerdict<V>> {
        let (offset, radius) = (sub(table.point(0), ray.origin), table.row(3));
        let (zero, floor) = (V::splat(0.0), V::splat(SMALL * SMALL));
        let (length_squared, approach) =
            (dot(ray.direction, ray.direction), dot(offset, ray.direction));
        let distance = dot(offset, offset);
        let discriminant =
            approach.mul_add(approach, length_squared * radius.mul_sub(radius, distance));
        let spread = radius.mul_add(radius, distance + floor);
        let bound = length_squared * spread * V::splat(PREFILTER_DISCRIMINANT);

        let root = discriminant.max(bound).sqrt();
        let (reciprocal, error) =
            (V::splat(1.0) / length_squared, spread * V::splat(PREFILTER_ROOT) / root);
        let entry = (approach - root) * reciprocal;
        let (front, knows_side) = (entry.gt(ray.tmin), (entry - ray.tmin).abs().gt(error));
        let t = V::select(front, entry, (approach + root) * reciprocal);
        let (margin, is_within) = range_margin(ray, t, error);
        let hit = discriminant.gt(bound) & knows_side & is_within;
        let miss = (discriminant + bound).lt(zero) | knows_side & (margin + error).lt(zero);
        let in_filter_range = (length_squared + spread).lt(V::splat(LARGE * LARGE))
            & length_squared.gt(floor)
            & zero.le(radius);
        Some(CoarseVerdict { hit, miss, front, t }.trusted(in_filter_range, ray))
    }

    #[inline(always)]
    fn distance(&self, point: [V; 3], slack: V) -> [V; 2] {
        let offset = sub(point, self.center);
        let distance = (dot(offset, offset).sqrt() - self.radius).abs();
        widen([distance; 2], reach(offset) + self.radius, slack)
    }

    #[inline(always)]
    fn solid_distance(&self, point: [V; 3], slack: V) -> [V; 2] {
        let offset = sub(point, self.center);
        widen([dot(offset, offset).sqrt() - self.radius; 2], reach(offset) + self.radius, slack)
    }
}
