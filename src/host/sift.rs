//! The first rung of refinement for many candidates at once.
//!
//! A ray that is aimed at a vertex leaves every triangle around it open, and `f64` decides nearly all of
//! them. Doing that in one vectorised loop spares their exact tests.

use bytemuck::Zeroable;

use super::BULK;
use super::bulk::TrianglePairs;
use super::collect::{Collector, Proved};
use super::tile::Tile;
use crate::bits::SetBits;
use crate::geom::NONE;
use crate::predicate::{Meeting, VALUE_ERROR, quick_meeting};

/// Fewer candidates are quicker to examine one by one.
const FEWEST: usize = 4;

/// Up to [`BULK`] candidates that a filter left open.
#[derive(Zeroable)]
pub(crate) struct Doubts {
    pairs: TrianglePairs,
    meetings: [Meeting; BULK],
    t: [f64; BULK],
    errors: [f64; BULK],
    ids: [u32; BULK],
    rows: [u16; BULK],
    len: usize,
}

impl Doubts {
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    #[inline(always)]
    pub fn has_room_for(&self, more: usize) -> bool {
        self.len + more <= BULK
    }

    #[inline(always)]
    pub fn push(&mut self, row: usize, id: u32) {
        (self.rows[self.len], self.ids[self.len]) = (row as u16, id);
        self.len += 1;
    }

    /// Decides all the candidates, given those that are known to be hits and those that are open.
    pub fn settle<C: Collector>(&self, [hits, open]: [u64; 2], tile: &Tile, collectors: &mut [C]) {
        for at in SetBits(hits) {
            self.accept(tile, at, &mut collectors[usize::from(self.rows[at])]);
        }
        for at in SetBits(open) {
            let row = usize::from(self.rows[at]);
            collectors[row].examine(tile.row(row), self.ids[at]);
        }
    }

    /// Forgets the candidates. Returns the rows whose collectors [`settle`](Self::settle) told something.
    #[inline(always)]
    pub fn take_rows(&mut self, [hits, open]: [u64; 2]) -> impl Iterator<Item = usize> + use<> {
        let rows = self.rows;
        self.len = 0;
        SetBits(hits | open).map(move |at| rows[at].into())
    }

    /// No hits, and every candidate open.
    #[inline(always)]
    pub fn unsifted(&self) -> [u64; 2] {
        [0, u64::MAX.unbounded_shr((BULK - self.len) as u32)]
    }

    /// The triangles that the first rung shows to be hits, and those that it leaves open.
    #[inline(always)]
    pub fn sift(&mut self, tile: &Tile) -> [u64; 2] {
        let len = self.len.min(BULK);
        if len < FEWEST {
            return self.unsifted();
        }
        self.pairs.gather(tile, &self.rows[..len], &self.ids[..len]);
        // With a known length, no candidates are left for a scalar loop.
        for first in (0..len).step_by(16).map(|first| first.min(BULK - 16)) {
            for at in first..first + 16 {
                (self.meetings[at], self.t[at], self.errors[at]) =
                    quick_meeting(&self.pairs.ray(tile, at), &self.pairs.triangle(at));
            }
        }
        let (mut hits, mut open) = (0, 0);
        for (at, meeting) in self.meetings[..len].iter().enumerate() {
            hits |= u64::from(meeting.is_hit()) << at;
            open |= u64::from(meeting.is_open()) << at;
        }
        [hits, open]
    }

    #[inline(always)]
    fn accept(&self, tile: &Tile, at: usize, collector: &mut impl Collector) {
        let (row, contact) = (tile.row(self.rows[at].into()), self.meetings[at].contact());
        let (t, error) = (self.t[at], self.errors[at]);
        let hit = Proved { id: self.ids[at], side: contact.side, t, error };
        if self.meetings[at].is_plain() {
            collector.accept(row, hit);
        } else if error <= t * VALUE_ERROR {
            let support = contact.support();
            let vertex = self.pairs.vertices[at][support.trailing_zeros() as usize % 3];
            let corner = if support.is_power_of_two() { vertex } else { NONE };
            collector.accept_border(row, hit, contact, corner);
        } else {
            collector.examine(row, hit.id);
        }
    }
}
