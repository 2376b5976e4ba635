//! Moving spheres, boxes and capsules: the shaders bracket times of impact, and the host finishes the few that
//! can be first.

use std::ops::Range;

use bytemuck::Zeroable;

use super::HAS_BASE;
use super::chunk::Passes;
use super::context::Context;
use super::layout::{ChunkResults, Entry, Options, SweepPairRow, SweepRow, ignored_word};
use super::placed::{CellQuery, Findings};
use super::scene::DeviceScene;
use super::shader::Task;
use super::staged::StagedQuery;
use crate::backends::scalar::sweep_in;
use crate::backends::stage::{StagedSweep, StagedSweepPairs, Stretch};
use crate::bits::bits_where;
use crate::driver::sweep::{
    Choice, PAIR_BLOCK, PairVerdicts, SweepCollector, SweepOutput, SweepPairs, SweepQuery, check,
    limit_after,
};
use crate::driver::{Isa, Traverser, drive};
use crate::error::Result;
use crate::geom::{ConvexKind, Sides};
use crate::query::ImpactsMut;
use crate::scene::{Placed, SceneData, Visibility};
use crate::vector::min;

pub(super) struct SceneSweeps<'a> {
    pub query: SweepQuery<'a>,
    pub resident: &'a DeviceScene,
    pub choice: Choice,
}

/// For a scene that is its base alone.
impl StagedQuery for SceneSweeps<'_> {
    type Row = SweepRow;
    type Out<'o> = SweepOutput<'o>;

    fn passes(&self, _: &Context) -> Result<Passes<'_>> {
        self.resident.passes(self.plan(false).0, self.query.scene.base().expect(HAS_BASE).placement)
    }

    fn options(&self, options: Options) -> Options {
        CellQuery::options(self, false, options)
    }

    fn density(&self) -> f64 {
        self.plan(false).1
    }

    fn stage(&self, start: usize, rows: &mut [SweepRow]) -> Result<()> {
        self.check(start..start + rows.len())?;
        for (row, index) in rows.iter_mut().zip(start..) {
            let base = self.query.scene.seen_base(&self.visibility(index)).expect(HAS_BASE);
            let staged = CellQuery::stage(self, index, &base, 1.0);
            *row = staged.map_or(SweepRow { slack: -1.0, ..SweepRow::zeroed() }, |it| it.0);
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
        let base = collector.scene.seen_base(&collector.visibility).expect(HAS_BASE);
        let stretch = StagedSweep::new(&base.cell.frame, &collector.sweep).stretch;
        replay(&base, self.entries(self.record(collector.row)).map(|it| (stretch, it)), collector);
    }
}

impl CellQuery for SceneSweeps<'_> {
    type Row = SweepRow;
    type Scale = Stretch;

    fn scene(&self) -> &SceneData {
        self.query.scene
    }

    fn visibility(&self, row: usize) -> Visibility {
        self.query.sweeps.movers.visibility.get(row)
    }

    fn check(&self, rows: Range<usize>) -> Result<()> {
        check(self.query.scene, self.query.sweeps, rows)
    }

    /// A contact at a corner is one with every triangle around it.
    fn plan(&self, is_posed: bool) -> (Task, f64) {
        (Task::Sweep(if is_posed { ConvexKind::Box } else { self.query.mover }), 4.0)
    }

    fn options(&self, is_posed: bool, options: Options) -> Options {
        let sides = if is_posed { Sides::Both } else { self.query.sweeps.movers.sides } as u32;
        Options {
            sides,
            is_enlarged: is_posed.into(),
            overlaps: match self.choice {
                Choice::Any => 0,
                Choice::Least => 1,
                Choice::Deepest(_) | Choice::All => 2,
            },
            ..options
        }
    }

    fn search(&self, row: usize, limit: f64, visit: &mut dyn FnMut(&Placed) -> f64) {
        let sweep = self.query.sweeps.get(row);
        let path = (&sweep.path(), sweep.body.half_extents());
        self.scene()
            .along(path, &self.visibility(row), min(limit, 1.0), &mut |it| min(visit(it), 1.0));
    }

    fn stage(&self, row: usize, placed: &Placed, _: f64) -> Option<(SweepRow, Stretch)> {
        let StagedSweep { origin, motion, core, radius, slack, in_filter_range, stretch } =
            StagedSweep::enlarged_in(placed, &self.query.sweeps.get(row));
        let mask = if stretch.staged_limit(1.0) < 0.0 { 0 } else { placed.visibility.mask };
        let row =
            SweepRow { origin, slack, motion, core, radius, mask, ignored: ignored_word(placed) };
        (in_filter_range && !(self.choice != Choice::Any && stretch.is_late()))
            .then_some((row, stretch))
    }

    fn limit_after(&self, record: Entry, stretch: Stretch) -> f64 {
        limit_after(stretch.bracket(record.numbers)[1].max(0.0))
    }
}

impl Traverser<SweepQuery<'_>> for Findings<'_, SceneSweeps<'_>> {
    type Memory = ();

    fn traverse(&self, collector: &mut SweepCollector, (): &mut ()) {
        for (placed, found) in self.of(collector.row) {
            replay(
                &placed,
                found.map(|(stretch, entries)| (stretch, entries.iter().copied())),
                collector,
            );
        }
    }
}

fn replay(
    placed: &Placed,
    found: Option<(Stretch, impl Iterator<Item = Entry>)>,
    collector: &mut SweepCollector,
) {
    let Some((stretch, entries)) = found else {
        collector.refined = true;
        return sweep_in(placed, collector);
    };
    for entry in entries {
        let [low, high] = stretch.bracket(entry.numbers);
        collector.offer(placed.name(entry.id()), low, high);
    }
}

impl StagedQuery for SweepPairs<'_> {
    type Row = SweepPairRow;
    type Out<'o> = ImpactsMut<'o>;

    fn passes(&self, context: &Context) -> Result<Passes<'_>> {
        Passes::of_pairs(context, Task::SweepPairs(self.mover), self.shapes.kind)
    }

    fn options(&self, options: Options) -> Options {
        Options { sides: self.sweeps.movers.sides as u32, ..options }
    }

    fn density(&self) -> f64 {
        0.0
    }

    fn stage(&self, start: usize, rows: &mut [SweepPairRow]) -> Result<()> {
        for (first, block) in (start..).step_by(PAIR_BLOCK).zip(rows.chunks_mut(PAIR_BLOCK)) {
            let staged = StagedSweepPairs::new(Isa::best(), self, first, block.len());
            for (at, row) in block.iter_mut().enumerate() {
                *row = if staged.in_filter_range[at] {
                    SweepPairRow {
                        motion: staged.motion.each_ref().map(|column| column[at]),
                        sizes: staged.sizes.each_ref().map(|column| column[at]),
                        primitive: staged.primitives.each_ref().map(|column| column[at]),
                    }
                } else {
                    SweepPairRow { sizes: [-1.0; 4], ..SweepPairRow::zeroed() }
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
