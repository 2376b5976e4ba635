//! Drives a search for nearest points: a backend brackets distances, and the host evaluates the few
//! primitives that can be nearest.

use super::in_tiles;
use crate::bounds::{SLAB_DRIFT, SLAB_PAD, T_LIMIT};
use crate::error::{Result, check_finite, check_not_negative};
use crate::parallel::Split;
use crate::predicate::{Foot, VALUE_ERROR, within};
use crate::query::{NearestMut, NearestPoint, PointQuery};
use crate::scene::World;
use crate::vector::{Vec3, min};

/// A backend's search.
pub(crate) trait Seeker: Sync {
    /// Offers `search` every primitive that could be within its limit.
    fn seek(&self, search: &mut Search);
}

/// One point's state.
pub(crate) struct Search<'a> {
    pub world: &'a World,
    /// The point's row in the batch.
    pub row: usize,
    pub point: Vec3,
    pub mask: u32,
    max_distance: f64,
    /// The nearest primitive is no farther than this.
    limit: f64,
    /// A lower bound on the distance, and the primitive.
    candidates: Vec<(f64, u32)>,
    /// Whether the filter left the choice of primitive open.
    pub refined: bool,
}

impl<'a> Search<'a> {
    /// Starts on a row, if it is valid.
    pub fn new(world: &'a World, query: &PointQuery, row: usize) -> Result<Self> {
        let (point, max_distance) = (query.points.get(row), query.max_distance.get(row));
        check_finite(&point, "points", row)?;
        check_not_negative(max_distance, "max_distance", row)?;
        let mask = query.masks.map_or(u32::MAX, |masks| masks.get(row));
        let candidates = Vec::new();
        Ok(Self {
            world,
            row,
            point,
            mask,
            max_distance,
            limit: max_distance,
            candidates,
            refined: false,
        })
    }

    /// Nothing farther than this can be the answer.
    #[inline(always)]
    pub fn limit(&self) -> f64 {
        self.limit
    }

    /// The limit in frame units, rounded up. It stays below the distance to an empty place's box.
    #[inline(always)]
    pub fn staged_limit(&self) -> f32 {
        min(
            (self.limit * self.world.frame.scale) as f32 * (1.0 + SLAB_PAD) + SLAB_DRIFT,
            T_LIMIT / 2.0,
        )
    }

    /// Whether no mask hides anything from this point.
    #[inline(always)]
    pub fn sees_everything(&self) -> bool {
        self.mask == u32::MAX && !self.world.has_hidden_object
    }

    #[inline(always)]
    fn admits(&self, id: u32) -> bool {
        self.sees_everything() || self.mask & self.world.bodies.owner(id).mask != 0
    }

    /// Takes a primitive whose distance is between `low` and `high`, short of their underflow.
    #[inline(always)]
    pub fn offer(&mut self, id: u32, low: f64, high: f64) {
        // A bound that overflowed is no lower bound.
        let low = min(low, f64::MAX) - f64::MIN_POSITIVE;
        if low <= self.limit && self.admits(id) {
            self.limit = min(self.limit, high + f64::MIN_POSITIVE);
            self.candidates.push((low, id));
        }
    }

    /// Takes a primitive without a filter's help.
    pub fn examine(&mut self, id: u32) {
        let distance = Foot::of(self.point, &self.world.bodies.shape(id)).distance.to_f64();
        self.offer(id, distance * (1.0 - VALUE_ERROR), distance * (1.0 + VALUE_ERROR));
    }

    /// The nearest candidate, to within a relative `tolerance`.
    fn finish(&mut self, tolerance: f64) -> Option<NearestPoint> {
        self.candidates.retain(|&(low, _)| low <= self.limit);
        self.candidates.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        let mut best: Option<(Foot, u32)> = None;
        for (rank, &(low, id)) in self.candidates.iter().enumerate() {
            let is_near_enough =
                |distance: f64| distance * (1.0 - tolerance) <= low && distance < f64::MAX;
            if best.is_some_and(|(foot, _)| {
                foot.distance.is_zero() || is_near_enough(foot.distance.to_f64())
            }) {
                break;
            }
            self.refined |= rank > 0;
            let shape = self.world.bodies.shape(id);
            let foot = Foot::of(self.point, &shape);
            let ceiling = foot.distance.to_f64() * (1.0 + VALUE_ERROR) + f64::MIN_POSITIVE;
            if best.is_none_or(|(best, _)| foot.distance.compare(best.distance).is_lt())
                && (ceiling <= self.max_distance || within(self.point, &shape, self.max_distance))
            {
                best = Some((foot, id));
            }
        }
        let (foot, id) = best?;
        let (object, primitive) = self.world.bodies.resolve(id);
        let distance = min(foot.distance.to_f64(), self.max_distance).abs();
        Some(NearestPoint { distance, object, primitive, point: foot.position(self.point) })
    }
}

/// Answers the points from row `start` on, as many as `out` has room for. Returns how many of them
/// were refined.
pub(crate) fn fill(
    out: NearestMut,
    world: &World,
    query: &PointQuery,
    start: usize,
    seeker: &impl Seeker,
) -> Result<usize> {
    // Naming a primitive that is not quite the nearest, and rounding its distance, share the budget.
    let tolerance = out.precision().tolerance() / 4.0;
    in_tiles(start, out, &|start, mut out: NearestMut| {
        let (mut refined, mut candidates) = (0, Vec::new());
        for index in 0..out.rows() {
            let mut search = Search { candidates, ..Search::new(world, query, start + index)? };
            seeker.seek(&mut search);
            out.set(index, search.finish(tolerance));
            refined += usize::from(search.refined);
            candidates = search.candidates;
            candidates.clear();
        }
        Ok(refined)
    })
}
