//! The pairs of a ray and a primitive that a stream has gathered for the full filter.

use bytemuck::Zeroable;

use super::best_hits::StagedHit;
use super::queue::IN_FLIGHT;
use crate::bvh::WIDTH;
use crate::driver::TILE;
use crate::primitive::MAX_LEAF_WIDTH;

/// The most candidates that are classified together: a bit of a `u64` for each.
pub(super) const BATCH: usize = 64;

pub(super) const RAY_NUMBERS: usize = 10;

pub(super) const LIST: usize = 2 * WIDTH * IN_FLIGHT;

#[derive(Zeroable)]
#[repr(C, align(64))]
pub(super) struct Candidates {
    /// A column for each number of the ray, and then of the primitive.
    /// They are copied as integers, which some CPUs store faster.
    pub numbers: [[u32; BATCH]; RAY_NUMBERS + MAX_LEAF_WIDTH],
    pub t: [f32; BATCH],
    pub error: [f32; BATCH],
    pub ids: [u32; BATCH],
    pub rows: [u16; BATCH],
    /// A place of the queue for leaves, and the lanes that are still to be classified there. Taking one
    /// lists the rest again at the end.
    pub list: [[u8; 2]; LIST],
}

impl Candidates {
    /// Lists `lanes` after the first `len` entries, unless there are none. Returns the new length.
    #[inline(always)]
    pub fn note(&mut self, len: usize, slot: usize, lanes: u8) -> usize {
        self.list[len % LIST] = [slot as u8, lanes];
        len + usize::from(lanes != 0)
    }

    /// The row and the hit of a candidate that is sure.
    #[inline(always)]
    pub fn hit(&self, at: usize, verdicts: VerdictMasks) -> (usize, StagedHit) {
        let hit = StagedHit::new(
            self.ids[at],
            verdicts.front >> at & 1 == 1,
            [self.t[at], self.error[at]],
        );
        (usize::from(self.rows[at]) % TILE, hit)
    }

    #[inline(always)]
    pub fn slots(&self, len: usize) -> impl Iterator<Item = usize> {
        self.list[..len].iter().map(|&[slot, _]| slot.into())
    }
}

/// A bit for each candidate.
#[derive(Clone, Copy, Default)]
pub(super) struct VerdictMasks {
    pub certain: u64,
    pub undecided: u64,
    pub front: u64,
}
