//! Nearest points that the device cannot finish: the shaders bracket distances, and the host evaluates the few that can be least.

use std::ops::Range;

use bytemuck::Zeroable;

use super::HAS_BASE;
use super::chunk::Passes;
use super::context::Context;
use super::layout::{ChunkResults, Entry, PointRow, ignored_word};
use super::placed::{CellQuery, Findings};
use super::scene::DeviceScene;
use super::scene::records::MOST_SPREAD;
use super::shader::Task;
use super::staged::StagedQuery;
use crate::backends::scalar::nearest_in;
use crate::backends::stage::StagedPoint;
use crate::driver::nearest::{NearestCollector, NearestQuery, staged_distance};
use crate::driver::{Isa, Traverser, drive};
use crate::error::Result;
use crate::error_bounds::MOST_SLACK;
use crate::query::NearestMut;
use crate::scene::{Placed, SceneData, Visibility};
use crate::vector::{Each, Vec3, max_abs, min};

pub(super) struct Nearest<'a> {
    pub resident: &'a DeviceScene,
    pub query: NearestQuery<'a>,
}

/// For a scene that is its base alone.
impl StagedQuery for Nearest<'_> {
    type Row = PointRow;
    type Out<'o> = NearestMut<'o>;

    fn passes(&self, _: &Context) -> Result<Passes<'_>> {
        self.resident.passes(Task::Nearest, self.query.scene.base().expect(HAS_BASE).placement)
    }

    fn density(&self) -> f64 {
        self.plan(false).1
    }

    fn stage(&self, start: usize, rows: &mut [PointRow]) -> Result<()> {
        stage_in_base(self, start, rows)
    }

    fn finish(&self, results: ChunkResults, out: NearestMut) -> Result<usize> {
        drive(&self.query, &results, Isa::best(), results.start, out)
    }
}

/// Checks and stages the points from row `start` on, for a scene that is its base alone.
pub(super) fn stage_in_base(
    query: &impl CellQuery<Row = PointRow>,
    start: usize,
    rows: &mut [PointRow],
) -> Result<()> {
    query.check(start..start + rows.len())?;
    for (row, index) in rows.iter_mut().zip(start..) {
        let base = query.scene().seen_base(&query.visibility(index)).expect(HAS_BASE);
        let staged = query.stage(index, &base, f64::INFINITY);
        *row = staged.map_or(PointRow { limit: -1.0, ..PointRow::zeroed() }, |it| it.0);
    }
    Ok(())
}

impl Traverser<NearestQuery<'_>> for ChunkResults<'_> {
    type Memory = ();

    fn traverse(&self, collector: &mut NearestCollector, (): &mut ()) {
        let base = collector.scene.seen_base(&collector.visibility).expect(HAS_BASE);
        let found =
            self.entries(self.record(collector.row)).map(|it| ([base.cell.frame.unit; 2], it));
        replay(&base, found, collector);
    }
}

impl CellQuery for Nearest<'_> {
    type Row = PointRow;
    /// The least and the greatest length in the world of a staged unit.
    type Scale = [f64; 2];

    fn scene(&self) -> &SceneData {
        self.query.scene
    }

    fn visibility(&self, row: usize) -> Visibility {
        self.query.points.visibility.get(row)
    }

    fn check(&self, mut rows: Range<usize>) -> Result<()> {
        rows.try_for_each(|row| self.query.collector(row, &mut Default::default()).map(drop))
    }

    fn plan(&self, _: bool) -> (Task, f64) {
        (Task::Nearest, 6.0)
    }

    fn search(&self, row: usize, limit: f64, visit: &mut dyn FnMut(&Placed) -> f64) {
        let (point, most) =
            (self.query.points.points.get(row), self.query.points.max_distance.get(row));
        let mut visit = |placed: &Placed| min(visit(placed), most);
        self.scene().around(point, &self.visibility(row), min(limit, most), &mut visit);
    }

    fn stage(&self, row: usize, placed: &Placed, limit: f64) -> Option<(PointRow, [f64; 2])> {
        let (point, cell): (Vec3, _) = (self.query.points.points.get(row), placed.cell);
        let ((point, drift), stretches @ [least, greatest]) = match placed.pose {
            Some(pose) => (pose.point_back(point, max_abs(cell.bounds.reach())), pose.stretches()),
            None => ((point, 0.0), [1.0; 2]),
        };
        let (exact, drift) = (cell.frame.point(point), 3.0 * drift * cell.frame.scale);
        let StagedPoint { position, slack, in_filter_range } =
            StagedPoint::of(exact, cell.frame.is_lossy, drift);
        let (units, spread) = (stretches.each(|it| it * cell.frame.unit), greatest / least);
        let limit =
            staged_distance(min(limit, self.query.points.max_distance.get(row)), 1.0 / units[0]);
        let (mask, ignored) = (placed.visibility.mask, ignored_word(placed));
        let is_held =
            in_filter_range && !cell.is_far(exact) && drift < MOST_SLACK && spread < MOST_SPREAD;
        (is_held && units.iter().all(|it| it.is_normal())).then_some((
            PointRow { position, slack, limit, mask, ignored, spread: spread as f32 },
            units,
        ))
    }

    fn limit_after(&self, record: Entry, [_, unit]: [f64; 2]) -> f64 {
        f64::from(record.numbers[1]) * unit + f64::MIN_POSITIVE
    }
}

impl Traverser<NearestQuery<'_>> for Findings<'_, Nearest<'_>> {
    type Memory = ();

    fn traverse(&self, collector: &mut NearestCollector, (): &mut ()) {
        for (placed, found) in self.of(collector.row) {
            replay(
                &placed,
                found.map(|(units, entries)| (units, entries.iter().copied())),
                collector,
            );
        }
    }
}

fn replay(
    placed: &Placed,
    found: Option<([f64; 2], impl Iterator<Item = Entry>)>,
    collector: &mut NearestCollector,
) {
    let Some((units, entries)) = found else {
        collector.refined = true;
        return nearest_in(placed, collector);
    };
    for entry in entries {
        let [low, high] = entry.numbers.each(f64::from);
        collector.offer(placed.name(entry.id()), low * units[0], high * units[1]);
    }
}
