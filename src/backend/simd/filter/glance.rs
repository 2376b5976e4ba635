//! A first look at pairs, with looser bounds and half the work of the filters. It takes hits on both
//! sides, and no solids. Derivation: docs/numerics.md, "A glance at pairs".

use super::{RayLanes, Rows, cross, dot};
use crate::backend::simd::lanes::Lanes;
use crate::bounds::{GLANCE_DISCRIMINANT, GLANCE_PLANE, GLANCE_ROOT, GLANCE_WEIGHT, LARGE, SMALL};
use crate::geom::Precision;
use crate::vector::sub;

/// A lane that is neither a hit nor a miss needs the filter.
pub(in super::super) struct Glance<V: Lanes> {
    /// Proved, with a `t` that is accurate enough for an `f32` result.
    pub hit: V::Mask,
    pub miss: V::Mask,
    pub front: V::Mask,
    pub t: V,
}

impl<V: Lanes> Glance<V> {
    /// Decides nothing where the numbers are not `tame`, or the range is invalid.
    #[inline(always)]
    fn trusted(self, tame: V::Mask, ray: &RayLanes<V>) -> Self {
        let trusted = tame & V::splat(0.0).le(ray.tmin) & ray.tmax.le(ray.tmax);
        Self { hit: self.hit & trusted, miss: self.miss & trusted, ..self }
    }
}

/// The squared length plus `floor`.
#[inline(always)]
fn square<V: Lanes>([x, y, z]: [V; 3], floor: V) -> V {
    x.mul_add(x, y.mul_add(y, z.mul_add(z, floor)))
}

/// How far `t` is within the range, and whether that and its accuracy are beyond its `error`.
#[inline(always)]
fn margin<V: Lanes>(ray: &RayLanes<V>, t: V, error: V) -> (V, V::Mask) {
    let margin = (t - ray.tmin).min(ray.tmax - t);
    (margin, margin.min(t * V::splat(Precision::F32.tolerance() as f32)).gt(error))
}

#[inline(always)]
pub(in super::super) fn at_triangles<V: Lanes>(
    ray: &RayLanes<V>,
    table: &impl Rows<V>,
) -> Glance<V> {
    let (corner, zero, floor) = (table.point(0), V::splat(0.0), V::splat(SMALL * SMALL));
    let (edges, offset) =
        ([sub(table.point(3), corner), sub(table.point(6), corner)], sub(corner, ray.origin));
    let (reach, length) = (square(offset, floor).sqrt(), square(ray.direction, floor).sqrt());
    let spread = square(edges[0], square(edges[1], floor));
    let (size, normal, moment) =
        (spread.sqrt(), cross(edges[0], edges[1]), cross(offset, ray.direction));
    let reciprocal = V::splat(1.0) / dot(ray.direction, normal);

    let (u, minus_v) = (dot(moment, edges[1]) * reciprocal, dot(moment, edges[0]) * reciprocal);
    let least = u.min(zero - minus_v).min(V::splat(1.0) - u + minus_v);
    let blur = size * length * (reach + size) * V::splat(GLANCE_WEIGHT) * reciprocal.abs();

    let t = dot(offset, normal) * reciprocal;
    let error =
        t.abs().mul_add(length, reach) * (spread * V::splat(GLANCE_PLANE) * reciprocal.abs());
    let (margin, is_within) = margin(ray, t, error);
    let is_beyond = (zero - margin).min(t.abs() * V::splat(0.125)).gt(error);
    let (hit, miss) = (least.gt(blur) & is_within, (least + blur).lt(zero) | is_beyond);
    Glance { hit, miss, front: reciprocal.lt(zero), t }
        .trusted((reach + size + length + blur).lt(V::splat(LARGE)), ray)
}

#[inline(always)]
pub(in super::super) fn at_spheres<V: Lanes>(ray: &RayLanes<V>, table: &impl Rows<V>) -> Glance<V> {
    let (offset, radius) = (sub(table.point(0), ray.origin), table.row(3));
    let (zero, floor) = (V::splat(0.0), V::splat(SMALL * SMALL));
    let (pace, approach) = (dot(ray.direction, ray.direction), dot(offset, ray.direction));
    let distance = dot(offset, offset);
    let discriminant = approach.mul_add(approach, pace * radius.mul_sub(radius, distance));
    let spread = radius.mul_add(radius, distance + floor);
    let blur = pace * spread * V::splat(GLANCE_DISCRIMINANT);

    let root = discriminant.max(blur).sqrt();
    let (reciprocal, error) = (V::splat(1.0) / pace, spread * V::splat(GLANCE_ROOT) / root);
    let entry = (approach - root) * reciprocal;
    let (front, knows_side) = (entry.gt(ray.tmin), (entry - ray.tmin).abs().gt(error));
    let t = V::select(front, entry, (approach + root) * reciprocal);
    let (margin, is_within) = margin(ray, t, error);
    let hit = discriminant.gt(blur) & knows_side & is_within;
    let miss = (discriminant + blur).lt(zero) | knows_side & (margin + error).lt(zero);
    let is_tame = (pace + spread).lt(V::splat(LARGE * LARGE)) & pace.gt(floor) & zero.le(radius);
    Glance { hit, miss, front, t }.trusted(is_tame, ray)
}
