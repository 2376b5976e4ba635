//! Each ray's best proved hit so far.
//!
//! Most leads are overtaken or stay unrivalled, so a collector hears of one only when the walk ends, and
//! in the commonest case not at all.

use bytemuck::Zeroable;

use super::walk::Memory;
use crate::backend::simd::filter::Verdict;
use crate::backend::simd::lanes::Lanes;
use crate::bits::SetBits;
use crate::geom::{NONE, Precision, Side};
use crate::host::collect::{Closest, Collector, Goal, Output};
use crate::host::tile::Tile;
use crate::host::{Column, TILE};
use crate::query::HitsMut;
use crate::scene::Tree;
use crate::vector::min;

/// If more than one row in this many needs its collector, it is quicker to finish all together.
const FEW_TOLD: usize = 8;

#[derive(Zeroable)]
#[repr(C, align(64))]
pub(super) struct Leads {
    /// Infinite if there is none.
    t: Column<f32>,
    error: Column<f32>,
    /// Twice the slot, plus 1 for a front hit; [`NONE`] if there is none.
    slot_and_side: Column<u32>,
}

impl Leads {
    #[inline(always)]
    pub fn clear(&mut self, rows: usize) {
        self.t[..rows].fill(f32::INFINITY);
        self.slot_and_side[..rows].fill(NONE);
    }

    /// Makes a proved hit its ray's lead if it is clearly the nearest so far, and lowers the `limit`.
    /// Returns whether it is too close to call, and so is for the collector to judge.
    #[inline(always)]
    pub fn offer(
        &mut self,
        goal: Goal,
        row: usize,
        [t, error]: [f32; 2],
        (slot, is_front): (u32, bool),
        limit: &mut f32,
    ) -> bool {
        let overtakes = goal == Goal::Any || t + error < self.t[row] - self.error[row];
        let is_rival = !overtakes & (t - error <= *limit);
        *limit = if goal == Goal::Any { -1.0 } else { min(t + error, *limit) };
        let row = std::hint::select_unpredictable(overtakes, row, TILE);
        (self.t[row], self.error[row]) = (t, error);
        self.slot_and_side[row] = 2 * slot + u32::from(is_front);
        is_rival
    }

    /// As [`offer`](Self::offer), for one primitive and a lane for each ray from `row` on. Returns the
    /// lanes that took the lead.
    #[inline(always)]
    pub fn offer_lanes<V: Lanes>(
        &mut self,
        goal: Goal,
        row: usize,
        verdict: Verdict<V>,
        slot: u32,
        limits: &mut Column<f32>,
    ) -> V::Mask {
        // Where the compiler sees a blend stored over its source it uses a masked store, which is very
        // slow on AMD's CPUs. Passing the row through `black_box` hides that.
        let target = std::hint::black_box(row) % TILE;
        let (old_t, old_error) = (V::load(&self.t[row..]), V::load(&self.error[row..]));
        let (overtakes, limit) = match goal {
            Goal::Any => (verdict.sure, V::splat(-1.0)),
            _ => (verdict.sure & verdict.t.high().lt(old_t - old_error), verdict.t.high()),
        };
        V::select(overtakes, limit, V::load(&limits[row..])).store(&mut limits[target..]);
        V::select(overtakes, verdict.t.value, old_t).store(&mut self.t[target..]);
        if goal == Goal::Closest {
            V::select(overtakes, verdict.t.error, old_error).store(&mut self.error[target..]);
            // The lanes only carry these bits.
            let slots: &mut [f32] = bytemuck::cast_slice_mut(&mut self.slot_and_side);
            let [front, back] = [2 * slot + 1, 2 * slot].map(f32::from_bits);
            let new = V::select(verdict.front, V::splat(front), V::splat(back));
            V::select(overtakes, new, V::load(&slots[row..])).store(&mut slots[target..]);
        }
        overtakes
    }
}

impl Memory {
    /// Gives every lead to its collector.
    #[inline(always)]
    pub fn hand_over_leads<C: Collector>(
        &mut self,
        tile: &Tile,
        tree: &Tree,
        collectors: &mut [C],
    ) {
        if C::GOAL.wants_one_hit() {
            for (word, t) in self.leads.t[..tile.len].chunks(64).enumerate() {
                let leading = bits_where(t.iter().map(|&t| t < f32::INFINITY));
                for row in SetBits(leading).map(|bit| (64 * word + bit) % TILE) {
                    self.hand_over(tile, tree, row, &mut collectors[row]);
                }
                self.told[word] |= leading;
            }
        }
    }

    #[inline(always)]
    fn hand_over<C: Collector>(&self, tile: &Tile, tree: &Tree, row: usize, collector: &mut C) {
        let Leads { t, error, slot_and_side } = &self.leads;
        // For any hit, it does not matter which.
        let slot = if C::GOAL == Goal::Any { 0 } else { slot_and_side[row] as usize / 2 };
        let side = Side::front_if(slot_and_side[row] % 2 == 1);
        let hit = self.rays.proved(row, tree.ids[slot], side, [t[row], error[row]]);
        collector.accept(tile.row(row), hit);
    }

    /// Writes the closest hits in a scene of one object, without details.
    #[inline(always)]
    pub fn write_leads(
        &mut self,
        tile: &Tile,
        tree: &Tree,
        collectors: &mut [Closest],
        mut out: HitsMut,
    ) {
        let (Leads { t, error, slot_and_side }, rows) = (&self.leads, tile.len);
        let (mut slow, tolerance) = (self.told, Precision::F32.tolerance() as f32);
        for (slow, (t, error)) in slow.iter_mut().zip(t[..rows].chunks(64).zip(error.chunks(64))) {
            // A hit at `tmin` inherits that number's underflow.
            let is_rough = |(t, error): (&f32, &f32)| error + f32::MIN_POSITIVE > t * tolerance;
            *slow |= bits_where(t.iter().zip(error).map(is_rough));
        }
        if slow.iter().map(|bits| bits.count_ones() as usize).sum::<usize>() * FEW_TOLD > rows {
            self.hand_over_leads(tile, tree, collectors);
            return out.write(tile, collectors);
        }
        out.t.fill(t.iter().zip(&self.rays.unit).map(|(&t, unit)| f64::from(t) * unit));
        for (front, &lead) in out.fronts.iter_mut().zip(slot_and_side) {
            *front = (lead % 2 == 1) & (lead != NONE);
        }
        for (primitive, &lead) in out.primitives.iter_mut().zip(slot_and_side) {
            let id = tree.ids.get(lead as usize / 2);
            *primitive =
                *std::hint::select_unpredictable(id.is_some(), id, Some(&NONE)).unwrap_or(&NONE);
        }
        for (word, &bits) in slow.iter().enumerate() {
            for row in SetBits(bits).map(|bit| (64 * word + bit) % TILE) {
                if t[row] < f32::INFINITY {
                    self.hand_over(tile, tree, row, &mut collectors[row]);
                }
                collectors[row].write(tile.row(row), &mut out);
            }
        }
    }
}

/// A bit for each of up to 64 truth values. The loops vectorise.
#[inline(always)]
fn bits_where(truths: impl Iterator<Item = bool>) -> u64 {
    let mut bytes = [0_u8; 64];
    bytes.iter_mut().zip(truths).for_each(|(byte, truth)| *byte = truth.into());
    // The product gathers the low bit of each byte in its highest byte.
    let pack =
        |eight: &[u8; 8]| u64::from_le_bytes(*eight).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    bytes
        .as_chunks()
        .0
        .iter()
        .enumerate()
        .fold(0, |bits, (at, eight)| bits | pack(eight) << (8 * at))
}
