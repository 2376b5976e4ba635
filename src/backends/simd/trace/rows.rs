//! A tile's rows, in runs that can each be a packet.

use crate::backends::stage::Column;
use crate::driver::TILE;

/// The most rays of a packet: a bit of a `u64` for each.
pub(crate) const PACKET: usize = 64;

/// A bit for each row of a tile.
pub(super) type RowSet = [u64; TILE / 64];

/// A packet's part of a column, from one `lane` on.
#[inline(always)]
pub(super) fn lanes_of<T>(column: &Column<T>, packet: usize, lane: usize) -> &[T] {
    &column[packet % (TILE / PACKET) * PACKET..][lane % PACKET..]
}
