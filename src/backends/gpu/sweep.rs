//! Moving spheres and boxes: the shaders bracket times of impact, and the host finishes the few that
//! can be first.

use bytemuck::Zeroable;

use super::chunk::Pass;
use super::context::Context;
use super::layout::{ChunkResults, Entry, Options, SweepPairRow, SweepRow};
use super::resident::DeviceScene;
use super::shader::Task;
use super::staged::StagedQuery;
use crate::backends::scalar::sweep_row;
use crate::backends::stage::{StagedSweep, StagedSweepPairs};
use crate::bits::bits_where;
use crate::driver::sweep::{
    PAIR_BLOCK, PairVerdicts, SweepCollector, SweepOutput, SweepPairs, SweepQuery,
};
use crate::driver::{Isa, Traverser, drive};
use crate::error::Result;
use crate::query::ImpactsMut;
use crate::scene::Visibility;

pub(super) struct SceneSweeps<'a> {
    pub query: SweepQuery<'a>,
    pub resident: &'a DeviceScene,
    pub is_canonical: bool,
}

impl StagedQuery for SceneSweeps<'_> {
    type Row = SweepRow;
    type Out<'o> = SweepOutput<'o>;

    fn passes(&self, context: &Context) -> Result<Vec<Pass<'_>>> {
        self.resident.passes(context, Task::Sweep(self.query.mover))
    }

    fn options(&self) -> Options {
        let (sides, is_canonical) =
            (self.query.sweeps.movers.sides as u32, self.is_canonical.into());
        Options { sides, is_canonical, ..Options::default() }
    }

    /// A contact at a corner is one with every triangle around it.
    fn density(&self) -> f64 {
        4.0
    }

    fn stage(&self, start: usize, rows: &mut [SweepRow]) -> Result<()> {
        let SweepQuery { scene, sweeps, .. } = self.query;
        crate::driver::sweep::check(scene, sweeps, start..start + rows.len())?;
        for (row, index) in rows.iter_mut().zip(start..) {
            let StagedSweep { origin, motion, half_extents, slack, in_filter_range } =
                StagedSweep::new(scene.frame(), &sweeps.get(index));
            let Visibility { mask, ignored } = scene.visibility(&sweeps.movers.visibility, index);
            *row = if in_filter_range {
                SweepRow { origin, slack, motion, mask, half_extents, ignored }
            } else {
                SweepRow { slack: -1.0, ..SweepRow::zeroed() }
            };
        }
        Ok(())
    }

    fn finish(&self, results: ChunkResults, out: SweepOutput) -> Result<usize> {
        drive(&self.query, &results, Isa::best(), results.start, out)
    }
}

impl Traverser<SweepQuery<'_>> for ChunkResults<'_> {
    type Memory = ();

    fn traverse(&self, collector: &mut SweepCollector, (): &mut ()) {
        let record = self.record(collector.row);
        if record.is_abandoned() {
            collector.refined = true;
            return sweep_row(collector);
        }
        let best = record.is(Entry::PROVED).then_some(record);
        for entry in best.into_iter().chain(self.candidates(record)) {
            let [low, high] = entry.numbers.map(f64::from);
            collector.offer(entry.id(), low, high);
        }
    }
}

impl StagedQuery for SweepPairs<'_> {
    type Row = SweepPairRow;
    type Out<'o> = ImpactsMut<'o>;

    fn passes(&self, context: &Context) -> Result<Vec<Pass<'_>>> {
        let task = Task::SweepPairs(self.mover);
        Ok(vec![Pass { pipeline: context.pipeline(task, self.shapes.kind)?, tree: &[] }])
    }

    fn options(&self) -> Options {
        Options { sides: self.sweeps.movers.sides as u32, ..Options::default() }
    }

    fn density(&self) -> f64 {
        0.0
    }

    fn stage(&self, start: usize, rows: &mut [SweepPairRow]) -> Result<()> {
        for (first, block) in (start..).step_by(PAIR_BLOCK).zip(rows.chunks_mut(PAIR_BLOCK)) {
            let staged = StagedSweepPairs::new(self, first, block.len());
            for (at, row) in block.iter_mut().enumerate() {
                *row = if staged.in_filter_range[at] {
                    SweepPairRow {
                        motion: staged.motion.each_ref().map(|column| column[at]),
                        half_extents: staged.half_extents.each_ref().map(|column| column[at]),
                        primitive: staged.primitives.each_ref().map(|column| column[at]),
                    }
                } else {
                    SweepPairRow { half_extents: [-1.0; 3], ..SweepPairRow::zeroed() }
                };
            }
        }
        Ok(())
    }

    fn finish(&self, results: ChunkResults, out: ImpactsMut) -> Result<usize> {
        drive(self, &results, Isa::best(), results.start, out)
    }
}

impl Traverser<SweepPairs<'_>> for ChunkResults<'_> {
    type Memory = ();

    fn traverse(&self, verdicts: &mut PairVerdicts, (): &mut ()) {
        let records = &self.records_from(verdicts.rows.start)[..verdicts.rows.len()];
        verdicts.hits = bits_where(records, |record| record.is(Entry::PROVED));
        verdicts.misses =
            bits_where(records, |record| !record.is(Entry::PROVED | Entry::UNDECIDED));
    }
}
