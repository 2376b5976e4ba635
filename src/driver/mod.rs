//! The work that all backends share on the CPU: checking rows, deciding what a filter left undecided, and
//! writing results.
//!
//! A backend only finds *candidates*. It hands each to a collector, either as proved by its filter or
//! to be examined exactly, so no backend has its own copy of a query's rules.

pub(crate) mod bounce;
pub(crate) mod clash;
pub(crate) mod collect;
pub(crate) mod exposure;
pub(crate) mod finish;
#[cfg(any(feature = "simd", feature = "gpu"))]
pub(crate) mod gather;
pub(crate) mod indexed_pairs;
pub(crate) mod inside;
mod isa;
pub(crate) mod mesh;
pub(crate) mod nearest;
mod pairing;
pub(crate) mod pairs;
pub(crate) mod ray;
pub(crate) mod row_order;
mod solver;
pub(crate) mod sweep;
pub(crate) mod tally;
pub(crate) mod tile;
pub(crate) mod within;

use std::ops::Range;

pub(crate) use isa::Isa;

use crate::error::Result;
use crate::parallel::{Split, in_pieces};

/// The rows that a thread takes at a time.
pub(crate) const TILE: usize = 1024;

/// The rows that `f64` loops take at a time: a bit of a `u64` for each.
pub(crate) const BULK: usize = 64;

/// A batch of one kind of question, whose arrays agree in length.
pub(crate) trait Query: Sync {
    /// Some rows of its results.
    type Output: Split;
    /// What a thread keeps while it answers a tile.
    type Memory;
    /// Takes the candidates of one step's rows, and applies the query's rules to them.
    type Collector<'a>
    where
        Self: 'a;

    /// The rows of a tile, and those of a step within it.
    const TILE_ROWS: usize = TILE;
    const STEP_ROWS: usize = 1;

    /// Begins a tile. A query checks its rows here, in [`start`](Self::start) or in
    /// [`finish`](Self::finish), but always in order.
    fn begin_tile(&self, isa: Isa, rows: Range<usize>) -> Result<Self::Memory>;

    /// The collector for these rows of the batch. `out` is their tile's.
    fn start<'a>(
        &'a self,
        memory: &'a mut Self::Memory,
        rows: Range<usize>,
        out: &Self::Output,
    ) -> Result<Self::Collector<'a>>;

    /// Readies the collector for a further traversal, if its answer needs one.
    #[inline(always)]
    fn needs_another_traversal(_: &mut Self::Collector<'_>) -> bool {
        false
    }

    /// Writes the answers from row `at` of `out` on. Returns how many of them were refined.
    fn finish(
        isa: Isa,
        collector: &mut Self::Collector<'_>,
        out: &mut Self::Output,
        at: usize,
    ) -> Result<usize>;
}

/// A backend's part in a query.
pub(crate) trait Traverser<Q: Query>: Sync {
    /// Working memory, which lasts for a tile.
    type Memory: Default;

    /// Gives the collector every primitive that could matter to its rows, once. Pairs have no tree, so for
    /// them this only filters.
    fn traverse(&self, collector: &mut Q::Collector<'_>, memory: &mut Self::Memory);
}

/// Answers a query's rows from `start` on, as many as `out` has room for. Returns how many of them were
/// refined, or the error of the lowest row.
pub(crate) fn drive<Q: Query, T: Traverser<Q>>(
    query: &Q,
    traverser: &T,
    isa: Isa,
    start: usize,
    out: Q::Output,
) -> Result<usize> {
    in_tiles(start, out, Q::TILE_ROWS, &|start, mut out| {
        let (len, mut refined) = (out.rows(), 0);
        let (mut memory, mut working) =
            (query.begin_tile(isa, start..start + len)?, T::Memory::default());
        for at in (0..len).step_by(Q::STEP_ROWS) {
            let rows = start + at..start + len.min(at + Q::STEP_ROWS);
            let mut collector = query.start(&mut memory, rows, &out)?;
            loop {
                traverser.traverse(&mut collector, &mut working);
                if !Q::needs_another_traversal(&mut collector) {
                    break;
                }
            }
            refined += Q::finish(isa, &mut collector, &mut out, at)?;
        }
        Ok(refined)
    })
}

/// Runs `work(first row, its output)` on pieces of `size` rows of `out`, which starts at row `start`.
/// Returns the sum of the refined rows, or the error of the lowest row.
pub(crate) fn in_tiles<S: Split>(
    start: usize,
    out: S,
    size: usize,
    work: &(dyn Fn(usize, S) -> Result<usize> + Sync),
) -> Result<usize> {
    in_pieces(start, out, size, work, |head, tail| Ok(head? + tail?))
}
