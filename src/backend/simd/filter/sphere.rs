//! Spheres. Derivations: docs/numerics.md, "Spheres" and "Distances".

use super::span::Span;
use super::{
    Estimate, FACTORS, Filter, Primitives, RayLanes, Rows, Rules, Verdict, cross, dot, reach, widen,
};
use crate::backend::simd::lanes::Lanes;
use crate::bounds::SMALL;
use crate::geom::Kind;
use crate::vector::sub;

pub(in super::super) struct Spheres;

impl Primitives for Spheres {
    const KIND: Kind = Kind::Sphere;
    type Lanes<V: Lanes> = SphereLanes<V>;
}

pub(in super::super) struct SphereLanes<V> {
    center: [V; 3],
    radius: V,
}

impl<V: Lanes> SphereLanes<V> {
    /// `|d|²·r² − |m × d|²`. The error holds wherever the line may meet the sphere.
    #[inline(always)]
    fn discriminant(&self, ray: &RayLanes<V>) -> Estimate<V> {
        let offset = sub(self.center, ray.origin);
        let moment = cross(offset, ray.direction);
        let value = dot(ray.direction, ray.direction)
            .mul_sub(self.radius * self.radius, dot(moment, moment));
        let (drift, rim) = (ray.drift(reach(offset)), (self.radius + V::splat(SMALL)) * ray.length);
        let rounding = rim * rim * V::splat(FACTORS.discriminant);
        Estimate { value, error: drift.mul_add(rim.mul_add(V::splat(2.0), drift), rounding) }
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
    fn screen(&self, ray: &RayLanes<V>, _: V) -> V::Mask {
        V::splat(0.0).le(self.discriminant(ray).high())
    }

    #[inline(always)]
    fn judge(&self, ray: &RayLanes<V>, rules: Rules) -> Verdict<V> {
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
            entry: Estimate { value: (approach - root) * reciprocal, error },
            exit: Estimate { value: (approach + root) * reciprocal, error },
        };
        span.first_hit(ray, rules)
    }

    #[inline(always)]
    fn distance(&self, point: [V; 3], slack: V) -> [V; 2] {
        let offset = sub(point, self.center);
        let distance = (dot(offset, offset).sqrt() - self.radius).abs();
        widen([distance; 2], reach(offset) + self.radius, slack)
    }
}
