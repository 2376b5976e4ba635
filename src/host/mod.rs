//! The work that all backends share on the CPU: reading rows, staging them as `f32`, settling what a
//! filter left open, and writing results.
//!
//! A backend only finds *candidates*. It hands each to a collector, either as proved by its filter or
//! to be examined exactly, so no backend has its own copy of a query's rules.

mod bulk;
pub(crate) mod cast;
pub(crate) mod chosen;
pub(crate) mod collect;
pub(crate) mod finish;
pub(crate) mod mesh;
pub(crate) mod nearest;
pub(crate) mod pairs;
pub(crate) mod sift;
mod solver;
pub(crate) mod stage;
pub(crate) mod sweep;
pub(crate) mod tile;

use std::cell::Cell;
use std::thread::LocalKey;

use bytemuck::Zeroable;

use crate::doubles::DoublesKernel;
use crate::error::Result;
use crate::parallel::{Split, in_pieces};

/// The rows that a thread takes at a time.
pub(crate) const TILE: usize = 1024;

/// The rows that `f64` loops take at a time: a bit of a `u64` for each.
pub(crate) const BULK: usize = 64;

/// One number for each row of a tile. The padding keeps neighbouring columns out of each other's
/// cache sets, and lets a whole vector be loaded from the last row.
pub(crate) type Column<T> = [T; TILE + 16];

/// Lends the host's loops a backend's instruction set.
pub(crate) trait Vectorizer: Sync {
    /// Runs `work`, compiled for the best instruction set that the backend may use. Only what is inlined
    /// into `work` gains from that.
    #[inline(always)]
    fn vectorized<R>(&self, work: impl FnOnce() -> R) -> R {
        work()
    }

    /// Runs `kernel` in the widest `f64` lanes of that instruction set.
    #[inline(always)]
    fn in_doubles<R>(&self, kernel: impl DoublesKernel<R>) -> R {
        kernel.run::<f64>()
    }
}

/// Runs `work(first row, tile's output)` over `out`, which starts at row `start`. Returns the sum of
/// the refined rows, or the error of the lowest row.
pub(crate) fn in_tiles<S: Split>(
    start: usize,
    out: S,
    work: &(impl Fn(usize, S) -> Result<usize> + Sync),
) -> Result<usize> {
    in_pieces(start, out, TILE, work, &|head, tail| Ok(head? + tail?))
}

/// A thread's reusable working memory.
pub(crate) type Scratch<T> = Cell<Option<Box<T>>>;

/// Lends `work` this thread's `T`, which holds whatever its last user left.
#[inline(always)]
pub(crate) fn with_scratch<T: Zeroable, R>(
    key: &'static LocalKey<Scratch<T>>,
    work: impl FnOnce(&mut T) -> R,
) -> R {
    let mut scratch = key.try_with(Cell::take).ok().flatten().unwrap_or_else(bytemuck::zeroed_box);
    let result = work(&mut scratch);
    // This fails only while the thread ends, and then the memory is simply freed.
    let _ = key.try_with(|cell| cell.set(Some(scratch)));
    result
}
