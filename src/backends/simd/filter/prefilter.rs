//! The prefilter for pairs, with looser bounds and half the work of the filters. It takes hits on both
//! sides, and no solids. Derivation: docs/numerics.md, "The prefilter for pairs".

use super::RayLanes;
use crate::geom::Precision;
use crate::lanes::Lanes;

/// A lane that is neither a hit nor a miss needs the filter.
pub(in super::super) struct CoarseVerdict<V: Lanes> {
    /// Proved, with a `t` that is accurate enough for an `f32` result.
    pub hit: V::Mask,
    pub miss: V::Mask,
    pub front: V::Mask,
    pub t: V,
}

impl<V: Lanes> CoarseVerdict<V> {
    /// Decides nothing where the numbers are not `in_range`, or the range is invalid.
    #[inline(always)]
    pub(super) fn trusted(self, in_range: V::Mask, ray: &RayLanes<V>) -> Self {
        let trusted = in_range & V::splat(0.0).le(ray.tmin) & ray.tmax.le(ray.tmax);
        Self { hit: self.hit & trusted, miss: self.miss & trusted, ..self }
    }
}

/// The squared length plus `floor`.
#[inline(always)]
pub(super) fn squared_length<V: Lanes>([x, y, z]: [V; 3], floor: V) -> V {
    x.mul_add(x, y.mul_add(y, z.mul_add(z, floor)))
}

/// How far `t` is within the range, and whether that and its accuracy are beyond its `error`.
#[inline(always)]
pub(super) fn range_margin<V: Lanes>(ray: &RayLanes<V>, t: V, error: V) -> (V, V::Mask) {
    let margin = (t - ray.tmin).min(ray.tmax - t);
    (margin, margin.min(t * V::splat(Precision::F32.tolerance() as f32)).gt(error))
}
