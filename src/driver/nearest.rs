//! Nearest points: a backend brackets distances, and the host evaluates the few
//! primitives that can be nearest.

use std::ops::Range;

use super::Query;
use super::isa::Isa;
use crate::error::{Result, check_finite, check_not_negative};
use crate::error_bounds::PLACEMENT_ERROR;
#[cfg(any(feature = "simd", feature = "gpu"))]
use crate::error_bounds::{SLAB_DRIFT, SLAB_PAD, T_LIMIT};
use crate::memory::List;
use crate::predicate::{ClosestPoint, VALUE_ERROR, within};
use crate::primitive::{Primitive, Shape, with_shape};
use crate::query::{NearestMut, NearestPoint, PointQuery};
use crate::scene::{Name, Placed, SceneData, Visibility};
use crate::vector::{Vec3, dot, min, normalize, sub, sum_abs};

/// From afar, a primitive is passed over unless it may be nearer than the best by this share (2^-40).
/// Derivation: docs/numerics.md, "Distances from afar".
const NEAR_ENOUGH: f64 = 1.0 / (1_u64 << 40) as f64;

/// One point's state. It is given only primitives that the point can see.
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
    candidates: &'a mut List<(f64, Name)>,
    /// From afar: the distance beyond which nothing is worth a look, and the direction from the best so far.
    worthwhile: f64,
    from_best: Option<Vec3>,
    /// Whether the filter left the choice of primitive undecided.
    pub refined: bool,
}

/// A limit in the units of a frame that has this `scale`, rounded up. It stays below the distance to an empty
/// place's box.
#[cfg(any(feature = "simd", feature = "gpu"))]
#[inline(always)]
pub(crate) fn staged_distance(limit: f64, scale: f64) -> f32 {
    min((limit * scale) as f32 * (1.0 + SLAB_PAD) + SLAB_DRIFT, T_LIMIT / 2.0)
}

/// The same, rounded down.
#[cfg(feature = "simd")]
#[inline(always)]
pub(crate) fn staged_distance_below(limit: f64, scale: f64) -> f32 {
    min((limit * scale) as f32, T_LIMIT) * (1.0 - SLAB_PAD) - SLAB_DRIFT
}

/// A lower bound on the distance from `point` to `shape`: how far that is below the plane through it whose unit
/// normal is `up`.
#[inline(always)]
fn depth_below(point: Vec3, up: Vec3, shape: &Shape) -> f64 {
    let height = |at: Vec3| {
        let offset = sub(at, point);
        min(dot(up, offset) + sum_abs(offset) * PLACEMENT_ERROR + f64::MIN_POSITIVE, f64::INFINITY)
    };
    -with_shape!(shape, it => it.support(up, height))
}

impl NearestCollector<'_> {
    /// Nothing farther than this has to be the answer.
    #[inline(always)]
    pub fn limit(&self) -> f64 {
        min(self.limit, self.worthwhile)
    }

    /// Calls `traverse` with each placed cell that may be near enough.
    #[inline(always)]
    pub fn each_cell(&mut self, traverse: &mut impl FnMut(&mut Self, &Placed)) {
        self.scene.around(self.point, &{ self.visibility }, self.limit(), &mut |placed| {
            traverse(self, placed);
            self.limit()
        });
    }

    /// Takes a primitive whose distance is between `low` and `high`, short of their underflow.
    #[inline(always)]
    pub fn offer(&mut self, name: Name, low: f64, high: f64) {
        // A bound that overflowed is no lower bound.
        let low = min(low, f64::MAX) - f64::MIN_POSITIVE;
        if low <= self.limit {
            self.limit = min(self.limit, high + f64::MIN_POSITIVE);
            self.candidates.push((low, name));
        }
    }

    /// Takes a primitive without a filter's help.
    pub fn examine(&mut self, name: Name) {
        let distance = ClosestPoint::of(self.point, &self.scene.shape(name)).distance.to_f64();
        self.offer(name, distance * (1.0 - VALUE_ERROR), distance * (1.0 + VALUE_ERROR));
    }

    /// The same for a point so far away that very many primitives are nearly as near as the nearest.
    pub fn examine_from_afar(&mut self, name: Name) {
        let (shape, point) = (self.scene.shape(name), self.point);
        if self.from_best.is_some_and(|up| depth_below(point, up, &shape) > self.worthwhile) {
            return;
        }
        let closest = ClosestPoint::of(point, &shape);
        let distance = closest.distance.to_f64();
        let (high, worthwhile) = (distance * (1.0 + VALUE_ERROR), distance * (1.0 - NEAR_ENOUGH));
        self.offer(name, distance * (1.0 - VALUE_ERROR), high);
        if worthwhile < self.worthwhile && high + f64::MIN_POSITIVE < self.max_distance {
            (self.worthwhile, self.from_best) =
                (worthwhile, normalize(sub(point, closest.position(point))));
        }
    }

    /// The nearest candidate, to within a relative `tolerance`.
    fn finish(&mut self, tolerance: f64) -> Option<NearestPoint> {
        self.candidates.retain(|&(low, _)| low <= self.limit);
        self.candidates.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        let mut best: Option<(ClosestPoint, Name)> = None;
        for (rank, &(low, name)) in self.candidates.iter().enumerate() {
            let is_near_enough =
                |distance: f64| distance * (1.0 - tolerance) <= low && distance < f64::MAX;
            if best.is_some_and(|(closest, _)| {
                closest.distance.is_zero() || is_near_enough(closest.distance.to_f64())
            }) {
                break;
            }
            self.refined |= rank > 0;
            let shape = self.scene.shape(name);
            let closest = ClosestPoint::of(self.point, &shape);
            let ceiling = closest.distance.to_f64() * (1.0 + VALUE_ERROR) + f64::MIN_POSITIVE;
            if best.is_none_or(|(best, _)| closest.distance.compare(best.distance).is_lt())
                && (ceiling <= self.max_distance || within(self.point, &shape, self.max_distance))
            {
                best = Some((closest, name));
            }
        }
        let (closest, Name { object, instance, primitive }) = best?;
        let distance = min(closest.distance.to_f64(), self.max_distance).abs();
        Some(NearestPoint {
            distance,
            object,
            instance,
            primitive,
            point: closest.position(self.point),
            normal: None,
            uv: None,
        })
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
        candidates: &'a mut List<(f64, Name)>,
    ) -> Result<NearestCollector<'a>> {
        self.collector_at(self.points.points.get(row), row, candidates)
    }

    /// The same for another point, with the options of that row.
    #[inline(always)]
    pub fn collector_at<'a>(
        &'a self,
        point: Vec3,
        row: usize,
        candidates: &'a mut List<(f64, Name)>,
    ) -> Result<NearestCollector<'a>> {
        let (Self { scene, points }, max_distance) = (*self, self.points.max_distance.get(row));
        check_finite(&point, "points", row)?;
        check_not_negative(max_distance, "max_distance", row)?;
        scene.check_ignored(&points.visibility, row)?;
        candidates.clear();
        let (visibility, limit) = (points.visibility.get(row), max_distance);
        Ok(NearestCollector {
            scene,
            row,
            point,
            visibility,
            max_distance,
            limit,
            candidates,
            worthwhile: f64::INFINITY,
            from_best: None,
            refined: false,
        })
    }
}

impl<'q> Query for NearestQuery<'q> {
    type Output = NearestMut<'q>;
    type Memory = List<(f64, Name)>;
    type Collector<'a>
        = NearestCollector<'a>
    where
        Self: 'a;

    fn begin_tile(&self, _: Isa, _: Range<usize>) -> Result<Self::Memory> {
        Ok(List::default())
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
        collector.candidates.check()?;
        // Naming a primitive that is not quite the nearest, and rounding its distance, share the budget.
        out.set(at, collector.finish(out.precision().tolerance() / 4.0));
        Ok(collector.refined.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::exact::attack::{attack, exact, number, rounded, vector};
    use crate::exact::{Big, Number};
    use crate::primitive::{Aabb, Sphere, Triangle};
    use crate::vector::{add, norm_squared, scale};

    /// The plane is the best that there is, so only the margin keeps the bound below the distance.
    #[test]
    fn a_plane_never_puts_a_primitive_too_far() {
        attack("the plane from afar", 0.04, |rng| {
            let (corner, exponent) = (vector(rng, -4..23), rng.i32(0..60));
            let away = vector(rng, exponent..exponent + 3);
            let (point, size) = (add(corner, away), number(rng, -20..-1).abs());
            let behind = |share: f64| sub(corner, scale(away, share));
            let (shape, radius): (Shape, _) = match rng.u8(..3) {
                0 => (Triangle::new(behind(size), corner, behind(1.0)).into(), 0.0),
                1 => (
                    Aabb::new(corner, corner).union(Aabb::new(behind(size), behind(size))).into(),
                    0.0,
                ),
                _ => (Sphere::new(corner, size * away[0].abs()).into(), size * away[0].abs()),
            };
            let depth = depth_below(point, normalize(sub(point, corner)).unwrap(), &shape);
            let (reach, square) =
                (Big::of(depth) + Big::of(radius), norm_squared(sub(exact(point), exact(corner))));
            let spare = rounded(square - reach.clone() * reach) / (2.0 * (depth + radius));
            vec![1.0 - spare / (sum_abs(sub(point, corner)) * PLACEMENT_ERROR)]
        });
    }
}
