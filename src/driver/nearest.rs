//! Nearest points: a backend brackets distances, and the host evaluates the few
//! primitives that can be nearest.

use std::ops::Range;

use super::Query;
use super::isa::Isa;
use crate::error::{Result, check_finite, check_not_negative};
#[cfg(any(feature = "simd", feature = "gpu"))]
use crate::error_bounds::{SLAB_DRIFT, SLAB_PAD, T_LIMIT};
use crate::predicate::{ClosestPoint, VALUE_ERROR, within};
use crate::query::{NearestMut, NearestPoint, PointQuery};
use crate::scene::{SceneData, Visibility};
use crate::vector::{Vec3, min};

/// One point's state.
pub(crate) struct NearestCollector<'a> {
    pub scene: &'a SceneData,
    /// The point's row in the batch.
    #[cfg_attr(not(feature = "gpu"), allow(dead_code))]
    pub row: usize,
    pub point: Vec3,
    pub visibility: Visibility,
    max_distance: f64,
    /// The nearest primitive is no farther than this.
    limit: f64,
    /// A lower bound on the distance, and the primitive.
    candidates: &'a mut Vec<(f64, u32)>,
    /// Whether the filter left the choice of primitive undecided.
    pub refined: bool,
}

impl<'a> NearestCollector<'a> {
    /// Nothing farther than this can be the answer.
    #[inline(always)]
    pub fn limit(&self) -> f64 {
        self.limit
    }

    /// The limit in frame units, rounded up. It stays below the distance to an empty place's box.
    #[cfg(any(feature = "simd", feature = "gpu"))]
    #[inline(always)]
    pub fn staged_limit(&self) -> f32 {
        min(
            (self.limit * self.scene.frame().scale) as f32 * (1.0 + SLAB_PAD) + SLAB_DRIFT,
            T_LIMIT / 2.0,
        )
    }

    /// Whether no mask hides anything from this point.
    #[cfg(feature = "simd")]
    #[inline(always)]
    pub fn sees_everything(&self) -> bool {
        self.scene.sees_everything(self.visibility)
    }

    /// Takes a primitive whose distance is between `low` and `high`, short of their underflow.
    #[inline(always)]
    pub fn offer(&mut self, id: u32, low: f64, high: f64) {
        // A bound that overflowed is no lower bound.
        let low = min(low, f64::MAX) - f64::MIN_POSITIVE;
        if low <= self.limit && self.scene.is_visible(self.visibility, id) {
            self.limit = min(self.limit, high + f64::MIN_POSITIVE);
            self.candidates.push((low, id));
        }
    }

    /// Takes a primitive without a filter's help.
    pub fn examine(&mut self, id: u32) {
        let distance = ClosestPoint::of(self.point, &self.scene.shape(id)).distance.to_f64();
        self.offer(id, distance * (1.0 - VALUE_ERROR), distance * (1.0 + VALUE_ERROR));
    }

    /// The nearest candidate, to within a relative `tolerance`.
    fn finish(&mut self, tolerance: f64) -> Option<NearestPoint> {
        self.candidates.retain(|&(low, _)| low <= self.limit);
        self.candidates.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        let mut best: Option<(ClosestPoint, u32)> = None;
        for (rank, &(low, id)) in self.candidates.iter().enumerate() {
            let is_near_enough =
                |distance: f64| distance * (1.0 - tolerance) <= low && distance < f64::MAX;
            if best.is_some_and(|(closest, _)| {
                closest.distance.is_zero() || is_near_enough(closest.distance.to_f64())
            }) {
                break;
            }
            self.refined |= rank > 0;
            let shape = self.scene.shape(id);
            let closest = ClosestPoint::of(self.point, &shape);
            let ceiling = closest.distance.to_f64() * (1.0 + VALUE_ERROR) + f64::MIN_POSITIVE;
            if best.is_none_or(|(best, _)| closest.distance.compare(best.distance).is_lt())
                && (ceiling <= self.max_distance || within(self.point, &shape, self.max_distance))
            {
                best = Some((closest, id));
            }
        }
        let (closest, id) = best?;
        let (object, primitive) = self.scene.resolve(id);
        let distance = min(closest.distance.to_f64(), self.max_distance).abs();
        Some(NearestPoint { distance, object, primitive, point: closest.position(self.point) })
    }
}

#[derive(Clone, Copy)]
pub(crate) struct NearestQuery<'a> {
    pub scene: &'a SceneData,
    pub points: &'a PointQuery<'a>,
}

impl NearestQuery<'_> {
    /// Starts on a row, if it is valid.
    #[inline(always)]
    pub fn collector<'a>(
        &'a self,
        row: usize,
        candidates: &'a mut Vec<(f64, u32)>,
    ) -> Result<NearestCollector<'a>> {
        let Self { scene, points } = *self;
        let (point, max_distance) = (points.points.get(row), points.max_distance.get(row));
        check_finite(&point, "points", row)?;
        check_not_negative(max_distance, "max_distance", row)?;
        candidates.clear();
        let (visibility, limit) = (scene.visibility(&points.visibility, row), max_distance);
        Ok(NearestCollector {
            scene,
            row,
            point,
            visibility,
            max_distance,
            limit,
            candidates,
            refined: false,
        })
    }
}

impl<'q> Query for NearestQuery<'q> {
    type Output = NearestMut<'q>;
    type Memory = Vec<(f64, u32)>;
    type Collector<'a>
        = NearestCollector<'a>
    where
        Self: 'a;

    fn begin_tile(&self, _: Isa, _: Range<usize>) -> Result<Self::Memory> {
        Ok(Vec::new())
    }

    #[inline(always)]
    fn start<'a>(
        &'a self,
        candidates: &'a mut Self::Memory,
        rows: Range<usize>,
        _: &NearestMut,
    ) -> Result<NearestCollector<'a>> {
        self.collector(rows.start, candidates)
    }

    fn finish(
        _: Isa,
        collector: &mut NearestCollector,
        out: &mut NearestMut,
        at: usize,
    ) -> Result<usize> {
        // Naming a primitive that is not quite the nearest, and rounding its distance, share the budget.
        out.set(at, collector.finish(out.precision().tolerance() / 4.0));
        Ok(collector.refined.into())
    }
}
