//! Each ray's best proved hit so far.
//!
//! Most leads are overtaken or stay unrivalled, so a collector hears of one only when the walk ends, and
//! in the commonest case not at all.

use bytemuck::Zeroable;

use super::walk::Memory;
use crate::backend::simd::filter::Estimate;
use crate::backend::simd::lanes::Lanes;
use crate::bits::SetBits;
use crate::geom::{FloatsMut, NONE, Precision, Side};
use crate::host::collect::{Closest, Collector, Proved};
use crate::host::tile::Tile;
use crate::host::{Column, TILE};
use crate::query::HitsMut;
use crate::vector::min;

/// The limit of a ray that is known to hit, if any hit will do.
pub(super) const BLOCKED: f32 = f32::NEG_INFINITY;

/// Hits are judged as far as this multiple of a ray's limit, so that one which ties with its lead can be
/// proved to be within the range.
pub(super) const TIE_REACH: f32 = 1.002;

/// A hit that the filter proved, with a staged `t`.
#[derive(Clone, Copy)]
pub(super) struct Lead {
    pub t: f32,
    pub error: f32,
    /// The id, with [`FRONT`](Self::FRONT) set for a front hit.
    pub key: u32,
}

impl Lead {
    pub const FRONT: u32 = 1 << 31;
    /// No hit: every real one overtakes it.
    pub const NONE: Self = Self { t: f32::INFINITY, error: 0.0, key: NONE };

    #[inline(always)]
    pub fn new(id: u32, is_front: bool, [t, error]: [f32; 2]) -> Self {
        Self { t, error, key: id | u32::from(is_front) << 31 }
    }

    #[inline(always)]
    pub fn id(self) -> u32 {
        self.key & !Self::FRONT
    }

    /// In the caller's units, of which a staged one is `unit`.
    #[inline(always)]
    pub fn proved(self, unit: f64) -> Proved {
        let side = Side::front_if(self.key >= Self::FRONT);
        Proved::staged(self.id(), side, [self.t, self.error], unit)
    }

    /// Whether this is clearly nearer than the `lead`, and else whether it is too close to call. Lowers
    /// the ray's `limit` to it.
    #[inline(always)]
    pub fn challenge(self, lead: Self, limit: &mut f32) -> (bool, bool) {
        let overtakes = self.t + self.error < lead.t - lead.error;
        let is_rival = !overtakes & (self.t - self.error <= *limit);
        *limit = min(self.t + self.error, *limit);
        (overtakes, is_rival)
    }

    /// The winner of this and its `rival`, if they lie in one plane and so tie.
    #[inline(always)]
    pub fn tie(self, rival: Self, are_coplanar: impl FnOnce([u32; 2]) -> bool) -> Option<Self> {
        (self.key != NONE && are_coplanar([self.id(), rival.id()]))
            .then(|| if rival.id() < self.id() { rival } else { self })
    }
}

/// A [`Lead`] for each row.
#[derive(Zeroable)]
#[repr(C, align(64))]
pub(super) struct Leads {
    t: Column<f32>,
    error: Column<f32>,
    keys: Column<u32>,
}

impl Leads {
    #[inline(always)]
    pub fn clear(&mut self, rows: usize) {
        self.t[..rows].fill(Lead::NONE.t);
        self.error[..rows].fill(Lead::NONE.error);
        self.keys[..rows].fill(Lead::NONE.key);
    }

    #[inline(always)]
    pub fn get(&self, row: usize) -> Lead {
        Lead { t: self.t[row], error: self.error[row], key: self.keys[row] }
    }

    #[inline(always)]
    pub fn set(&mut self, row: usize, Lead { t, error, key }: Lead) {
        (self.t[row], self.error[row], self.keys[row]) = (t, error, key);
    }

    /// [Challenges](Lead::challenge) a row's lead, without a branch. Returns whether `hit` is a rival.
    #[inline(always)]
    pub fn offer(&mut self, row: usize, hit: Lead, limit: &mut f32) -> bool {
        let (overtakes, is_rival) = hit.challenge(self.get(row), limit);
        self.set(std::hint::select_unpredictable(overtakes, row, TILE), hit);
        is_rival
    }

    /// As [`offer`](Self::offer), with a lane for each ray from `row` on, for the `sure` ones.
    #[inline(always)]
    pub fn offer_lanes<V: Lanes>(
        &mut self,
        row: usize,
        (sure, t, keys): (V::Mask, Estimate<V>, V),
        limits: &mut Column<f32>,
    ) -> V::Mask {
        // Where the compiler sees a blend stored over its source it uses a masked store, which is very
        // slow on AMD's CPUs. Passing the row through `black_box` hides that.
        let target = std::hint::black_box(row) % TILE;
        let (old_t, old_error) = (V::load(&self.t[row..]), V::load(&self.error[row..]));
        let (overtakes, limit) = (sure & t.high().lt(old_t - old_error), V::load(&limits[row..]));
        let old_keys: &mut [f32] = bytemuck::cast_slice_mut(&mut self.keys);
        V::select(sure, t.high().min(limit), limit).store(&mut limits[target..]);
        V::select(overtakes, t.value, old_t).store(&mut self.t[target..]);
        V::select(overtakes, t.error, old_error).store(&mut self.error[target..]);
        V::select(overtakes, keys, V::load(&old_keys[row..])).store(&mut old_keys[target..]);
        sure & !overtakes & t.low().le(limit)
    }
}

/// What is left to read once all trees are walked.
impl Memory {
    /// Writes the closest hits as [`finish`](crate::host::finish::finish) expects them, and leaves the
    /// collectors as new.
    #[inline(always)]
    pub fn write_closest(&self, tile: &Tile, collectors: &mut [Closest], out: &mut HitsMut) {
        let Leads { t, error, keys } = &self.leads;
        if let (FloatsMut::F32(out), false) = (&mut out.t, out.has_details) {
            let tolerance = Precision::F32.tolerance() as f32;
            for (((out, &t), error), unit) in
                out.iter_mut().zip(t).zip(error).zip(&self.rows.rays.unit)
            {
                // A hit at `tmin` inherits that number's underflow.
                let is_rough = error + f32::MIN_POSITIVE > t * tolerance;
                let rounded = min((f64::from(t) * unit) as f32, f32::MAX);
                let hit = if is_rough { f32::NAN } else { rounded };
                *out = if t == f32::INFINITY { t } else { hit };
            }
        }
        for (front, &key) in out.fronts.iter_mut().zip(keys) {
            *front = (key >= Lead::FRONT) & (key != NONE);
        }
        for (id, &key) in out.primitives.iter_mut().zip(keys) {
            *id = if key == NONE { NONE } else { key & !Lead::FRONT };
        }
        for row in self.told_rows() {
            let (mut closest, lead) = (std::mem::take(&mut collectors[row]), self.leads.get(row));
            if lead.key != NONE {
                closest.accept(tile.row(row), lead.proved(self.rows.rays.unit[row]));
            }
            closest.write(out, row);
        }
    }

    #[inline(always)]
    pub fn write_blocked(&self, out: &mut [bool]) {
        out.iter_mut()
            .zip(&self.rows.slabs.limit)
            .for_each(|(out, &limit)| *out = limit == BLOCKED);
    }

    /// The crossings that the filter proved.
    #[inline(always)]
    pub fn counts(&self) -> &[u32] {
        &self.counts
    }

    #[inline(always)]
    pub(super) fn told_rows(&self) -> impl Iterator<Item = usize> + use<> {
        let words = self.told.into_iter().enumerate();
        words.flat_map(|(word, bits)| SetBits(bits).map(move |bit| (64 * word + bit) % TILE))
    }
}
