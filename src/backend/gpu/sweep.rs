//! Moving spheres and boxes: the shaders bracket times of impact, and the host finishes the few that
//! can be first.

use bytemuck::Zeroable;

use super::chunk::Pass;
use super::context::Context;
use super::layout::{Entry, Findings, Options, SweepPairRow, SweepRow};
use super::resident::DeviceScene;
use super::shader::Task;
use super::staged::Query;
use crate::backend::scalar::sweep::sweep_row;
use crate::error::Result;
use crate::geom::{MoverKind, Movers, Sweeps};
use crate::host::sweep::{
    PAIR_BLOCK, Search, Sight, StagedSweep, StagedSweepPairs, SweepPairs, SweepSink, SweepTile,
    Sweeper,
};
use crate::query::ImpactsMut;
use crate::scene::World;

fn are_round(movers: &Movers) -> bool {
    matches!(movers.kind, MoverKind::Spheres(_))
}

pub(super) struct SceneSweeps<'a> {
    world: &'a World,
    scene: &'a DeviceScene,
    sweeps: &'a Sweeps<'a>,
    is_settled: bool,
}

impl<'a> SceneSweeps<'a> {
    pub fn new(
        world: &'a World,
        scene: &'a DeviceScene,
        sweeps: &'a Sweeps<'a>,
        sink: &SweepSink,
    ) -> Self {
        Self { world, scene, sweeps, is_settled: matches!(sink, SweepSink::Settled(_)) }
    }
}

impl Query for SceneSweeps<'_> {
    type Row = SweepRow;
    type Out<'o> = SweepSink<'o>;

    fn passes(&self, context: &Context) -> Result<Vec<Pass<'_>>> {
        self.scene.passes(context, Task::Sweep { is_round: are_round(&self.sweeps.movers) })
    }

    fn options(&self) -> Options {
        let (sides, is_settled) = (self.sweeps.movers.sides as u32, self.is_settled.into());
        Options { sides, is_settled, ..Options::default() }
    }

    /// A contact at a corner is one with every triangle around it.
    fn density(&self) -> f64 {
        4.0
    }

    fn stage(&self, start: usize, rows: &mut [SweepRow]) -> Result<()> {
        let tile = SweepTile::new(self.world, self.sweeps, start, rows.len())?;
        for (row, index) in rows.iter_mut().zip(start..) {
            let StagedSweep { origin, motion, reach, slack, is_tame } =
                StagedSweep::new(&self.world.frame, &self.sweeps.get(index));
            let Sight { mask, ignored } = tile.sight(index);
            *row = if is_tame {
                SweepRow { origin, slack, motion, mask, reach, ignored }
            } else {
                SweepRow { slack: -1.0, ..SweepRow::zeroed() }
            };
        }
        Ok(())
    }

    fn finish(&self, findings: Findings, out: SweepSink) -> Result<usize> {
        out.fill(self.world, self.sweeps, findings.start, &findings)
    }
}

impl Sweeper for Findings<'_> {
    fn sweep(&self, tile: &SweepTile, search: &mut Search, done: &mut dyn FnMut(&mut Search)) {
        for (index, &record) in self.records_from(tile.start)[..tile.len].iter().enumerate() {
            search.start(tile, index);
            if record.is_abandoned() {
                search.refined = true;
                sweep_row(search);
            } else {
                let best = record.is(Entry::PROVED).then_some(record);
                for entry in best.into_iter().chain(self.candidates(record)) {
                    let [low, high] = entry.numbers.map(f64::from);
                    search.offer(entry.id(), low, high);
                }
            }
            done(search);
        }
    }
}

impl Query for SweepPairs<'_> {
    type Row = SweepPairRow;
    type Out<'o> = ImpactsMut<'o>;

    fn passes(&self, context: &Context) -> Result<Vec<Pass<'_>>> {
        let task = Task::SweepPairs { is_round: are_round(&self.sweeps.movers) };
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
                *row = if staged.is_tame[at] {
                    SweepPairRow {
                        motion: staged.motion.each_ref().map(|column| column[at]),
                        reach: staged.reach.each_ref().map(|column| column[at]),
                        primitive: staged.primitives.each_ref().map(|column| column[at]),
                    }
                } else {
                    SweepPairRow { reach: [-1.0; 3], ..SweepPairRow::zeroed() }
                };
            }
        }
        Ok(())
    }

    fn finish(&self, findings: Findings, out: ImpactsMut) -> Result<usize> {
        self.fill_judged(out, findings.start, &|row| {
            let record = findings.record(row);
            (!record.is(Entry::OPEN)).then_some(record.is(Entry::PROVED))
        })
    }
}
