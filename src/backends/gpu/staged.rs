//! Queries whose rows the host checks and stages, and finishes from their candidates.

use std::ops::Range;

use bytemuck::{Pod, Zeroable, cast_slice};

use super::buffers::{Buffers, in_ranges};
use super::chunk::{Passes, Sizes, Supplied};
use super::context::Context;
use super::layout::{ChunkResults, Entry, Options};
use super::stream::{self, Batch, Transfer};
use crate::driver::TILE;
use crate::error::Result;
use crate::memory;
use crate::parallel::Split;
use crate::query::Report;

/// The rows that a thread stages before it copies them out.
const PIECE_ROWS: usize = 2 * TILE;

/// The host's part in such a query.
pub(super) trait StagedQuery: Sync {
    /// A row as the shader reads it.
    type Row: Pod + Send;
    type Out<'o>: Split;

    fn passes(&self, context: &Context) -> Result<Passes<'_>>;

    /// Adds its own options to these.
    fn options(&self, options: Options) -> Options {
        options
    }

    /// A first guess at the candidates for each row.
    fn density(&self) -> f64;

    /// Prepares at most [`TILE`] rows from `start` on.
    fn stage(&self, start: usize, rows: &mut [Self::Row]) -> Result<()>;

    /// Writes a chunk's answers. Returns how many of its rows were refined.
    fn finish(&self, results: ChunkResults, out: Self::Out<'_>) -> Result<usize>;
}

pub(super) fn run<'o, Q: StagedQuery>(
    context: &Context,
    query: &Q,
    batch: Batch<Q::Out<'o>>,
) -> Result<Report> {
    stream::run(context, query, batch, |chunk, out| {
        Ok(stream::report(query.finish(chunk.results(), out)?, chunk.rows().len()))
    })
}

impl<Q: StagedQuery> Transfer for Q {
    fn passes(&self, context: &Context) -> Result<Passes<'_>> {
        StagedQuery::passes(self, context)
    }

    fn sizes(&self) -> Sizes {
        Sizes { row: size_of::<Q::Row>(), record: size_of::<Entry>(), ..Sizes::default() }
    }

    fn density(&self) -> f64 {
        StagedQuery::density(self)
    }

    fn supply(
        &self,
        context: &Context,
        rows: Range<usize>,
        buffers: &mut Buffers,
        options: Options,
    ) -> Result<Supplied> {
        let (upload, binding) = buffers.upload(context, rows.len() * size_of::<Q::Row>(), 0)?;
        in_ranges(rows.clone(), PIECE_ROWS, &|piece| {
            let mut staged = memory::filled(Zeroable::zeroed(), piece.len())?;
            for (start, tile) in piece.clone().step_by(TILE).zip(staged.chunks_mut(TILE)) {
                self.stage(start, tile)?;
            }
            upload.write((piece.start - rows.start) * size_of::<Q::Row>(), cast_slice(&staged))
        })?;
        Ok(Supplied { rows: binding, target: None, options: self.options(options) })
    }
}
