//! Pairs: the shader classifies each row, and the host refines those that it leaves undecided.

use super::chunk::Passes;
use super::context::Context;
use super::layout::{ChunkResults, Entry, Options};
use super::shader::Task;
use super::staged::StagedQuery;
use crate::backends::stage::StagedPairs;
use crate::driver::pairs::{Flags, NextStage, PairCollector, Pairs, Verdicts};
use crate::driver::{Isa, Traverser, drive};
use crate::error::Result;
use crate::geom::Precision;
use crate::query::HitsMut;
use crate::scratch::scratch;

/// Pairs of `COLUMNS` numbers each.
pub(super) struct Table<'a, const COLUMNS: usize>(pub &'a Pairs<'a>);

impl<const COLUMNS: usize> StagedQuery for Table<'_, COLUMNS> {
    type Row = [f32; COLUMNS];
    type Out<'o> = HitsMut<'o>;

    fn passes(&self, context: &Context) -> Result<Passes<'_>> {
        Passes::of_pairs(context, Task::Pairs, self.0.shapes.kind)
    }

    fn options(&self, options: Options) -> Options {
        Options {
            are_segments: self.0.stages_segments().into(),
            ..options.with_rules(&self.0.rays)
        }
    }

    fn density(&self) -> f64 {
        0.0
    }

    fn stage(&self, start: usize, rows: &mut [[f32; COLUMNS]]) -> Result<()> {
        let staged = &mut *scratch!(StagedPairs);
        let columns = self.0.stage(Isa::best(), start, rows.len(), staged);
        for (index, row) in rows.iter_mut().enumerate() {
            *row = std::array::from_fn(|column| columns[column][index]);
        }
        Ok(())
    }

    fn finish(&self, results: ChunkResults, out: HitsMut) -> Result<usize> {
        drive(self.0, &results, Isa::best(), results.start, out)
    }
}

impl Traverser<Pairs<'_>> for ChunkResults<'_> {
    type Memory = ();

    fn traverse(
        &self,
        PairCollector { rows, verdicts, next, .. }: &mut PairCollector,
        (): &mut (),
    ) {
        unpack(&self.records_from(rows.start)[..rows.len()], verdicts);
        *next = NextStage::Refine;
    }
}

fn unpack(records: &[Entry], verdicts: &mut Verdicts) {
    for (t, record) in verdicts.t.iter_mut().zip(records) {
        *t = if record.is(Entry::PROVED) { record.numbers[0] + 0.0 } else { f32::INFINITY };
    }
    let tolerance = Precision::F32.tolerance() as f32;
    set_flags(&mut verdicts.front, records, |record| record.is(Entry::FRONT));
    set_flags(&mut verdicts.undecided, records, |record| record.is(Entry::UNDECIDED));
    set_flags(&mut verdicts.rough, records, |Entry { numbers: [t, error], .. }| {
        error > t * tolerance
    });
}

fn set_flags(flags: &mut Flags, records: &[Entry], is_set: impl Fn(Entry) -> bool) {
    for (byte, group) in flags.iter_mut().zip(records.chunks(8)) {
        *byte = group.iter().rev().fold(0, |bits, &record| bits << 1 | u8::from(is_set(record)));
    }
}
