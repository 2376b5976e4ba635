//! Queries whose rows the host checks and stages, and whose records are full.

use std::ops::Range;

use bytemuck::{Pod, cast_slice, zeroed_vec};

use super::buffers::{Buffers, RowBinding, in_ranges};
use super::chunk::Passes;
use super::context::Context;
use super::layout::{ChunkResults, Entry, Options};
use super::stream::Transfer;
use crate::driver::TILE;
use crate::error::Result;
use crate::parallel::Split;

/// The rows that a thread stages before it copies them out.
const PIECE_ROWS: usize = 2 * TILE;

/// The host's part in such a query.
pub(super) trait StagedQuery: Sync {
    /// A row as the shader reads it.
    type Row: Pod + Send;
    type Out<'o>: Split;

    fn passes(&self, context: &Context) -> Result<Passes<'_>>;

    /// The options that are the same for all chunks.
    fn options(&self) -> Options {
        Options::default()
    }

    /// A first guess at the candidates for each row.
    fn density(&self) -> f64;

    /// Prepares at most [`TILE`] rows from `start` on.
    fn stage(&self, start: usize, rows: &mut [Self::Row]) -> Result<()>;

    /// Writes a chunk's answers. Returns how many of its rows were refined.
    fn finish(&self, results: ChunkResults, out: Self::Out<'_>) -> Result<usize>;
}

impl<Q: StagedQuery> Transfer for Q {
    type Out<'o> = Q::Out<'o>;

    fn passes(&self, context: &Context) -> Result<Passes<'_>> {
        StagedQuery::passes(self, context)
    }

    fn sizes(&self) -> [usize; 2] {
        [size_of::<Q::Row>(), size_of::<Entry>()]
    }

    fn density(&self) -> f64 {
        StagedQuery::density(self)
    }

    fn supply(
        &self,
        context: &Context,
        rows: Range<usize>,
        buffers: &mut Buffers,
    ) -> Result<(RowBinding, Options)> {
        let (upload, binding) = buffers.upload(context, rows.len() * size_of::<Q::Row>())?;
        in_ranges(rows.clone(), PIECE_ROWS, &|piece| {
            let mut staged = zeroed_vec(piece.len());
            for (start, tile) in piece.clone().step_by(TILE).zip(staged.chunks_mut(TILE)) {
                self.stage(start, tile)?;
            }
            upload.write((piece.start - rows.start) * size_of::<Q::Row>(), cast_slice(&staged))
        })?;
        Ok((binding, self.options()))
    }

    fn finish(&self, results: ChunkResults, out: Self::Out<'_>) -> Result<usize> {
        StagedQuery::finish(self, results, out)
    }
}
