//! Each ray's best proved hit so far.
//!
//! Most are replaced or never tie, so a collector is given one only when the traversal ends, and
//! in the commonest case not at all.

use bytemuck::Zeroable;

use crate::backends::stage::Column;
use crate::driver::TILE;
use crate::driver::collect::Proved;
use crate::geom::{NONE, Side};
use crate::lanes::Lanes;
use crate::lanewise::Interval;
use crate::scene::Name;

/// The limit of a ray that is known to hit, if any hit will do.
pub(super) const BLOCKED: f32 = f32::NEG_INFINITY;

/// Hits are classified as far as this multiple of a ray's limit, so that one which ties with its best can be
/// proved to be within the range.
pub(super) const TIE_REACH: f32 = 1.002;

/// A hit that the filter proved, with a staged `t`.
#[derive(Clone, Copy)]
pub(super) struct StagedHit {
    pub t: f32,
    pub error: f32,
    /// The id, with [`FRONT`](Self::FRONT) set for a front hit.
    pub key: u32,
}

impl StagedHit {
    pub const FRONT: u32 = 1 << 31;
    /// No hit: every real one replaces it.
    pub const NONE: Self = Self { t: f32::INFINITY, error: 0.0, key: NONE };

    #[inline(always)]
    pub fn new(id: u32, is_front: bool, [t, error]: [f32; 2]) -> Self {
        Self { t, error, key: id | u32::from(is_front) << 31 }
    }

    #[inline(always)]
    pub fn id(self) -> u32 {
        self.key & !Self::FRONT
    }

    /// In the caller's units, as [`Proved::staged`] gives it.
    #[inline(always)]
    pub fn proved(self, name: Name, scale: [f64; 2]) -> Proved {
        let side = Side::front_if(self.key >= Self::FRONT);
        Proved::staged(name, side, [self.t, self.error], scale)
    }

    /// Whether this is clearly nearer than the `best`, and else whether it is too close to call. Lowers
    /// the ray's `limit` to it.
    #[inline(always)]
    pub fn rank(self, best: Self, limit: &mut f32) -> (bool, bool) {
        let ranking = self.interval().rank(best.interval(), *limit);
        *limit = ranking.limit;
        (ranking.is_nearer, ranking.is_tied)
    }

    #[inline(always)]
    fn interval(self) -> Interval<f32> {
        Interval { value: self.t, error: self.error }
    }

    /// The winner of this and its `other`, if they lie in one plane and so tie.
    #[inline(always)]
    pub fn tie(self, other: Self, are_coplanar: impl FnOnce([u32; 2]) -> bool) -> Option<Self> {
        (self.key != NONE && are_coplanar([self.id(), other.id()]))
            .then(|| if other.id() < self.id() { other } else { self })
    }
}

/// A [`StagedHit`] for each row.
#[derive(Zeroable)]
#[repr(C, align(64))]
pub(super) struct BestHits {
    pub t: Column<f32>,
    pub error: Column<f32>,
    pub keys: Column<u32>,
}

impl BestHits {
    #[inline(always)]
    pub fn clear(&mut self, rows: usize) {
        self.t[..rows].fill(StagedHit::NONE.t);
        self.error[..rows].fill(StagedHit::NONE.error);
        self.keys[..rows].fill(StagedHit::NONE.key);
    }

    #[inline(always)]
    pub fn get(&self, row: usize) -> StagedHit {
        StagedHit { t: self.t[row], error: self.error[row], key: self.keys[row] }
    }

    #[inline(always)]
    pub fn set(&mut self, row: usize, StagedHit { t, error, key }: StagedHit) {
        (self.t[row], self.error[row], self.keys[row]) = (t, error, key);
    }

    /// [Ranks](StagedHit::rank) `hit` against a row's best, without a branch. Returns whether they tie.
    #[inline(always)]
    pub fn offer(&mut self, row: usize, hit: StagedHit, limit: &mut f32) -> bool {
        let (is_nearer, is_tied) = hit.rank(self.get(row), limit);
        self.set(std::hint::select_unpredictable(is_nearer, row, TILE), hit);
        is_tied
    }

    /// As [`offer`](Self::offer), with a lane for each ray from `row` on, for the `certain` ones.
    #[inline(always)]
    pub fn offer_lanes<V: Lanes>(
        &mut self,
        row: usize,
        (certain, t, keys): (V::Mask, Interval<V>, V),
        limits: &mut Column<f32>,
    ) -> V::Mask {
        // Where the compiler sees a blend stored over its source it uses a masked store, which is very
        // slow on AMD's CPUs. Passing the row through `black_box` hides that.
        let target = std::hint::black_box(row) % TILE;
        let (old_t, old_error) = (V::load(&self.t[row..]), V::load(&self.error[row..]));
        let limit = V::load(&limits[row..]);
        let ranking = t.rank(Interval { value: old_t, error: old_error }, limit);
        let is_nearer = certain & ranking.is_nearer;
        let old_keys: &mut [f32] = bytemuck::cast_slice_mut(&mut self.keys);
        V::select(certain, ranking.limit, limit).store(&mut limits[target..]);
        V::select(is_nearer, t.value, old_t).store(&mut self.t[target..]);
        V::select(is_nearer, t.error, old_error).store(&mut self.error[target..]);
        V::select(is_nearer, keys, V::load(&old_keys[row..])).store(&mut old_keys[target..]);
        certain & ranking.is_tied
    }
}
