//! Pairs: the shader judges each row, and the host settles those that it leaves open.

use std::cell::Cell;

use super::chunk::Pass;
use super::context::Context;
use super::layout::{Entry, Findings, Options};
use super::shader::Task;
use super::staged::Query;
use super::stream;
use crate::error::Result;
use crate::geom::{Kind, Precision};
use crate::host::pairs::{Flags, Pairs, RAY_COLUMNS, StagedPairs, Verdicts};
use crate::host::{Scratch, with_scratch};
use crate::query::HitsMut;

/// Answers all pairs, and returns how many were refined.
pub(super) fn run(context: &Context, pairs: &Pairs, out: HitsMut) -> Result<usize> {
    const fn columns(kind: Kind) -> usize {
        RAY_COLUMNS + kind.width()
    }
    let run = match pairs.shapes.kind {
        Kind::Triangle => Table::<{ columns(Kind::Triangle) }>::run,
        Kind::Sphere => Table::<{ columns(Kind::Sphere) }>::run,
        Kind::Box => Table::<{ columns(Kind::Box) }>::run,
    };
    run(pairs, context, out)
}

/// Pairs of `COLUMNS` numbers each.
struct Table<'a, const COLUMNS: usize>(&'a Pairs<'a>);

impl<const COLUMNS: usize> Table<'_, COLUMNS> {
    fn run(pairs: &Pairs, context: &Context, out: HitsMut) -> Result<usize> {
        stream::run(context, &Table::<COLUMNS>(pairs), out, super::give_up)
    }
}

impl<const COLUMNS: usize> Query for Table<'_, COLUMNS> {
    type Row = [f32; COLUMNS];
    type Out<'o> = HitsMut<'o>;

    fn passes(&self, context: &Context) -> Result<Vec<Pass<'_>>> {
        Ok(vec![Pass { pipeline: context.pipeline(Task::Pairs, self.0.shapes.kind)?, tree: &[] }])
    }

    fn options(&self) -> Options {
        Options { are_segments: self.0.stages_segments().into(), ..Options::of_rays(&self.0.rays) }
    }

    fn density(&self) -> f64 {
        0.0
    }

    fn stage(&self, start: usize, rows: &mut [[f32; COLUMNS]]) -> Result<()> {
        thread_local! {
            static STAGED: Scratch<StagedPairs> = const { Cell::new(None) };
        }
        with_scratch(&STAGED, |staged| {
            let columns = self.0.stage(start, rows.len(), staged);
            for (index, row) in rows.iter_mut().enumerate() {
                *row = std::array::from_fn(|column| columns[column][index]);
            }
        });
        Ok(())
    }

    fn finish(&self, findings: Findings, out: HitsMut) -> Result<usize> {
        self.0.fill(out, findings.start, &findings, &|start, len, verdicts| {
            unpack(&findings.records_from(start)[..len], verdicts);
        })
    }
}

fn unpack(records: &[Entry], verdicts: &mut Verdicts) {
    for (t, record) in verdicts.t.iter_mut().zip(records) {
        *t = if record.is(Entry::PROVED) { record.numbers[0] + 0.0 } else { f32::INFINITY };
    }
    let tolerance = Precision::F32.tolerance() as f32;
    set_flags(&mut verdicts.front, records, |record| record.is(Entry::FRONT));
    set_flags(&mut verdicts.open, records, |record| record.is(Entry::OPEN));
    set_flags(&mut verdicts.rough, records, |Entry { numbers: [t, error], .. }| {
        error > t * tolerance
    });
}

fn set_flags(flags: &mut Flags, records: &[Entry], is_set: impl Fn(Entry) -> bool) {
    for (byte, group) in flags.iter_mut().zip(records.chunks(8)) {
        *byte = group.iter().rev().fold(0, |bits, &record| bits << 1 | u8::from(is_set(record)));
    }
}
