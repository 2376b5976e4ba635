//! The primitives within a radius: the shaders list them with bounds on their distances, and the host decides those
//! whose bounds hold the radius.

use std::ops::Range;

use super::HAS_BASE;
use super::chunk::Passes;
use super::context::Context;
use super::layout::{ChunkResults, Entry, PointRow};
use super::nearest::{Nearest, stage_in_base};
use super::placed::{CellQuery, Findings};
use super::shader::Task;
use super::staged::StagedQuery;
use crate::backends::scalar::within_in;
use crate::driver::within::{WithinCollector, WithinOutput, WithinQuery};
use crate::driver::{Isa, Traverser, drive};
use crate::error::Result;
use crate::scene::{Placed, SceneData, Visibility};

pub(super) struct Within<'a> {
    pub query: WithinQuery<'a>,
    /// The search for the nearest within the same radius, which stages its points alike.
    pub nearest: Nearest<'a>,
}

/// For a scene that is its base alone.
impl StagedQuery for Within<'_> {
    type Row = PointRow;
    type Out<'o> = WithinOutput<'o>;

    fn passes(&self, _: &Context) -> Result<Passes<'_>> {
        self.nearest
            .resident
            .passes(Task::Within, self.query.scene.base().expect(HAS_BASE).placement)
    }

    fn density(&self) -> f64 {
        self.plan(false).1
    }

    fn stage(&self, start: usize, rows: &mut [PointRow]) -> Result<()> {
        stage_in_base(self, start, rows)
    }

    fn finish(&self, results: ChunkResults, out: WithinOutput) -> Result<usize> {
        drive(&self.query, &results, Isa::best(), results.start, out)
    }
}

impl Traverser<WithinQuery<'_>> for ChunkResults<'_> {
    type Memory = ();

    fn traverse(&self, collector: &mut WithinCollector, (): &mut ()) {
        let base = collector.query.scene.seen_base(&collector.visibility).expect(HAS_BASE);
        let found = self.entries(self.record(collector.row));
        replay(&base, found.map(|it| (base.cell.frame.unit, it)), collector);
    }
}

impl CellQuery for Within<'_> {
    type Row = PointRow;
    type Scale = [f64; 2];

    fn scene(&self) -> &SceneData {
        self.query.scene
    }

    fn visibility(&self, row: usize) -> Visibility {
        self.nearest.visibility(row)
    }

    fn check(&self, mut rows: Range<usize>) -> Result<()> {
        self.query.points.advance(0)?;
        rows.try_for_each(|row| self.query.row(row).map(drop))
    }

    fn plan(&self, _: bool) -> (Task, f64) {
        (Task::Within, 32.0)
    }

    fn search(&self, row: usize, limit: f64, visit: &mut dyn FnMut(&Placed) -> f64) {
        self.nearest.search(row, limit, visit);
    }

    fn stage(&self, row: usize, placed: &Placed, limit: f64) -> Option<(PointRow, [f64; 2])> {
        CellQuery::stage(&self.nearest, row, placed, limit)
    }

    fn limit_after(&self, _: Entry, _: [f64; 2]) -> f64 {
        f64::INFINITY
    }
}

impl Traverser<WithinQuery<'_>> for Findings<'_, Within<'_>> {
    type Memory = ();

    fn traverse(&self, collector: &mut WithinCollector, (): &mut ()) {
        for (placed, found) in self.of(collector.row) {
            replay(&placed, found.map(|([_, unit], all)| (unit, all.iter().copied())), collector);
        }
    }
}

/// `found` has the greatest length in the world of a staged unit. Without it, the scalar backend searches the cell.
fn replay(
    placed: &Placed,
    found: Option<(f64, impl Iterator<Item = Entry>)>,
    collector: &mut WithinCollector,
) {
    match found {
        Some((unit, entries)) => entries.for_each(|entry| {
            if f64::from(entry.numbers[1]) * unit + f64::MIN_POSITIVE < collector.radius {
                collector.accept(entry.id());
            } else {
                collector.refined = true;
                collector.examine(placed, entry.id());
            }
        }),
        None => {
            collector.refined = true;
            within_in(placed, collector);
        }
    }
    collector.end_cell(placed);
}
