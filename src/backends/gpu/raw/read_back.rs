//! Fetches rays from a caller's buffer, for a scene whose top level the host has to traverse.

use std::ops::Range;

use super::RawCast;
use super::finish::CompactRecords;
use crate::backends::gpu::buffers::{Buffers, RowBinding};
use crate::backends::gpu::chunk::Passes;
use crate::backends::gpu::context::Context;
use crate::backends::gpu::layout::{ChunkResults, Options};
use crate::backends::gpu::stream::{LEAST_DENSITY, Transfer};
use crate::error::Result;

/// A cast that can stage no ray, and so returns them all. The buffer need not allow copies.
pub(in super::super) struct ReadBack<'a>(pub RawCast<'a>);

impl Transfer for ReadBack<'_> {
    /// Each ray's origin, `tmin`, head and `tmax`.
    type Out<'o> = &'o mut [[f32; 8]];

    fn passes(&self, context: &Context) -> Result<Passes<'_>> {
        self.0.passes(context)
    }

    fn sizes(&self) -> [usize; 2] {
        self.0.sizes()
    }

    fn density(&self) -> f64 {
        3.0 + LEAST_DENSITY
    }

    fn supply(
        &self,
        context: &Context,
        rows: Range<usize>,
        buffers: &mut Buffers,
    ) -> Result<(RowBinding, Options)> {
        self.0.supply(context, rows, buffers)
    }

    fn finish(&self, results: ChunkResults, out: Self::Out<'_>) -> Result<usize> {
        let records = CompactRecords { results, width: self.0.width() };
        (results.start..).zip(out).for_each(|(row, out)| *out = records.returned_numbers(row));
        Ok(0)
    }
}
