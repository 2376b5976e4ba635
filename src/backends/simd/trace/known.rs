//! The triangles of the base that rays are known to pass, since earlier rays from the same points did.

use bytemuck::Zeroable;

use crate::backends::stage::Column;
use crate::driver::TILE;
use crate::geom::NONE;
use crate::lanes::Lanes;

/// The most that a row keeps: those around nearly any vertex.
const MOST: usize = 8;

#[derive(Zeroable)]
#[repr(C, align(64))]
pub(in super::super) struct KnownSurfaces {
    /// A row's ids, and then [`NONE`].
    ids: [Column<u32>; MOST],
    /// The columns in use.
    len: usize,
    /// So many rows in turn share their start. It is 0 if nothing is to be noted.
    run: usize,
}

impl KnownSurfaces {
    /// Forgets all. Until the next call, each row keeps its start, which it shares with its `run`.
    #[inline(always)]
    pub fn reset(&mut self, run: usize) {
        (self.len, self.run) = (0, run);
    }

    #[inline(always)]
    pub fn is_noting(&self) -> bool {
        self.run > 0
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Notes a triangle that is near a row's start, if there is room.
    pub fn note(&mut self, row: usize, id: u32) {
        let place =
            self.ids[..self.len].iter().position(|column| [id, NONE].contains(&column[row]));
        if place.is_none() && self.len < MOST {
            self.ids[self.len].fill(NONE);
            self.len += 1;
        } else if place.is_none() {
            return;
        }
        let first = row / self.run * self.run;
        self.ids[place.unwrap_or(self.len - 1)][first..TILE.min(first + self.run)].fill(id);
    }

    #[inline(always)]
    pub fn has(&self, row: usize, id: u32) -> bool {
        self.ids[..self.len.min(MOST)].iter().fold(false, |has, column| has | (column[row] == id))
    }

    /// Those of the `wanted` rows from `row` on that do not have their lanes of `ids`.
    #[inline(always)]
    pub fn lacking<V: Lanes>(&self, row: usize, ids: V, mut wanted: V::Mask) -> V::Mask {
        for column in &self.ids[..self.len.min(MOST)] {
            wanted = wanted & V::load_bits(&column[row..]).xor(ids).has_bits();
        }
        wanted
    }
}
