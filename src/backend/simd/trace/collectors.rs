//! A tile's collectors behind one type, so that a walk is compiled once for all queries.

use crate::backend::scalar;
use crate::host::collect::{Collector, Goal, Proved};
use crate::host::sift::Doubts;
use crate::host::tile::{Row, Tile};

/// Each method that takes a row returns its collector's new [limit](Collector::limit).
pub(super) trait Collectors {
    fn goal(&self) -> Goal;
    fn limit(&self, index: usize) -> f64;
    fn accept(&mut self, row: Row, hit: Proved) -> f64;
    fn refine(&mut self, row: Row, id: u32) -> f64;
    /// Answers a row by the reference traversal.
    fn trace_exactly(&mut self, row: Row);
    /// As [`Doubts::settle`].
    fn settle(&mut self, doubts: &Doubts, rulings: [u64; 2], tile: &Tile);
}

impl<C: Collector> Collectors for &mut [C] {
    fn goal(&self) -> Goal {
        C::GOAL
    }

    fn limit(&self, index: usize) -> f64 {
        self[index].limit()
    }

    fn accept(&mut self, row: Row, hit: Proved) -> f64 {
        self[row.index].accept(row, hit);
        self.limit(row.index)
    }

    fn refine(&mut self, row: Row, id: u32) -> f64 {
        self[row.index].refine(row, id);
        self.limit(row.index)
    }

    fn trace_exactly(&mut self, row: Row) {
        row.mark_refined();
        scalar::trace_row(row, &mut self[row.index]);
    }

    fn settle(&mut self, doubts: &Doubts, rulings: [u64; 2], tile: &Tile) {
        doubts.settle(rulings, tile, self);
    }
}
