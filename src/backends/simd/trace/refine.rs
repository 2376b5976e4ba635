//! The first stage of refinement for many candidates at once.
//!
//! A ray that is aimed at a vertex leaves every triangle around it undecided, and `f64` decides nearly all of
//! them. Doing that in one vectorised loop spares their exact tests.

use bytemuck::Zeroable;

use super::cell_rays::CellRays;
use super::triangle_soa::TrianglePairs;
use crate::bits::first_bits;
use crate::driver::collect::{Collectors, Proved};
use crate::driver::{BULK, Isa};

use crate::geom::NONE;
use crate::predicate::{TriangleVerdict, VALUE_ERROR, intersect_f64};

/// Fewer candidates are quicker to examine one by one.
const FEWEST: usize = 4;

/// Up to [`BULK`] candidates that a filter left undecided.
#[derive(Zeroable)]
pub(crate) struct RefineQueue {
    pairs: TrianglePairs,
    verdicts: [TriangleVerdict; BULK],
    t: [f64; BULK],
    errors: [f64; BULK],
    ids: [u32; BULK],
    rows: [u16; BULK],
    len: usize,
}

impl RefineQueue {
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

    /// A candidate's row and id.
    #[inline(always)]
    pub fn get(&self, at: usize) -> (usize, u32) {
        (self.rows[at].into(), self.ids[at])
    }

    #[inline(always)]
    pub fn clear(&mut self) {
        self.len = 0;
    }

    /// No hits, and every candidate undecided.
    #[inline(always)]
    pub fn all_undecided(&self) -> [u64; 2] {
        [0, first_bits(self.len)]
    }

    /// The triangles that the first stage shows to be hits, and those that it leaves undecided.
    #[inline(always)]
    pub fn refine_f64(&mut self, isa: Isa, rays: &CellRays) -> [u64; 2] {
        let len = self.len.min(BULK);
        if len < FEWEST {
            return self.all_undecided();
        }
        self.pairs.gather(isa, rays, &self.rows[..len], &self.ids[..len]);
        let [near, clear] = if rays.are_on_surface() {
            self.pairs.nearness(isa, rays, &self.rows[..len])
        } else {
            [0, u64::MAX]
        };
        let left = first_bits(len) & !near;
        // With a known length, no candidates are left for a scalar loop.
        for first in (0..len).step_by(16).map(|first| first.min(BULK - 16)) {
            if left >> first & 0xffff == 0 {
                continue;
            }
            for at in first..first + 16 {
                (self.verdicts[at], self.t[at], self.errors[at]) =
                    intersect_f64(&self.pairs.ray(rays.tile, at), &self.pairs.triangle(at));
            }
        }
        let (mut hits, mut undecided) = (0, 0);
        for (at, verdict) in self.verdicts[..if left == 0 { 0 } else { len }].iter().enumerate() {
            hits |= u64::from(verdict.is_hit()) << at;
            undecided |= u64::from(verdict.is_undecided()) << at;
        }
        [hits & clear & left, (undecided | hits & !clear) & left]
    }

    /// Gives a hit to its row's collector. Returns the row, and its new limit.
    #[inline(always)]
    pub fn accept(
        &self,
        at: usize,
        rays: &CellRays,
        collectors: &mut dyn Collectors,
    ) -> (usize, f64) {
        let (index, contact) = (usize::from(self.rows[at]), self.verdicts[at].contact());
        let row = rays.row(index);
        let (t, error) = (self.t[at], self.errors[at]);
        let hit = Proved { name: rays.name(index, self.ids[at]), side: contact.side, t, error };
        let limit = if self.verdicts[at].is_plain() {
            collectors.accept(row, hit)
        } else if error <= t * VALUE_ERROR {
            let support = contact.support();
            let vertex = self.pairs.vertices[at][support.trailing_zeros() as usize % 3];
            collectors.accept_border(
                row,
                hit,
                contact,
                if support.is_power_of_two() { vertex } else { NONE },
            )
        } else {
            collectors.examine(row, hit.name)
        };
        (index, limit)
    }
}
