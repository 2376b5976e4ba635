//! Lists of crossings. The host stages the rays, and replays what the shaders found to the collectors.

use std::ops::Range;

use super::HAS_BASE;
use super::chunk::Passes;
use super::context::Context;
use super::layout::{ChunkResults, Entry, Options, RayRow, ignored_word};
use super::placed::{CellQuery, Findings};
use super::scene::DeviceScene;
use super::shader::Task;
use super::staged::StagedQuery;
use crate::backends::scalar::trace_in;
use crate::backends::stage::{StagedRay, StagedRays};
use crate::driver::collect::{Collectors, Proved};
use crate::driver::ray::{RayOutput, RayQuery, TileCollector};
use crate::driver::tile::{Row, Tile, check};
use crate::driver::{Isa, Traverser, drive};
use crate::error::Result;
use crate::error_bounds::ORIGIN_LIMIT;
use crate::geom::Side;
use crate::scene::{Name, Placed, SceneData, Visibility};
use crate::scratch::{Scratch, scratch};
use crate::vector::min;

pub(super) struct Crossings<'a> {
    pub query: RayQuery<'a>,
    pub resident: &'a DeviceScene,
}

/// For a scene that is its base alone.
impl StagedQuery for Crossings<'_> {
    type Row = RayRow;
    type Out<'o> = RayOutput<'o>;

    fn passes(&self, _: &Context) -> Result<Passes<'_>> {
        self.resident.passes(Task::Crossings, self.query.scene.base().expect(HAS_BASE).placement)
    }

    fn options(&self, options: Options) -> Options {
        CellQuery::options(self, false, options)
    }

    fn density(&self) -> f64 {
        self.plan(false).1
    }

    fn stage(&self, start: usize, rows: &mut [RayRow]) -> Result<()> {
        let tile =
            &Tile::checked(Isa::best(), self.query.scene, self.query.rays, start, rows.len())?;
        let staged = staged(tile);
        for (index, row) in rows.iter_mut().enumerate() {
            *row = ray_row(&staged.get(index), &seen_base(tile.row(index)));
        }
        Ok(())
    }

    fn finish(&self, results: ChunkResults, out: RayOutput) -> Result<usize> {
        drive(&self.query, &results, Isa::best(), results.start, out)
    }
}

impl Traverser<RayQuery<'_>> for ChunkResults<'_> {
    type Memory = ();

    fn traverse(&self, collector: &mut TileCollector, (): &mut ()) {
        collector.lend(|tile, collectors| {
            let staged = staged(tile);
            for row in (0..tile.len).map(|index| tile.row(index)) {
                let entries = self.entries(self.record(tile.start + row.index));
                let found = entries.filter(|_| !staged.needs_f64(row.index));
                replay(
                    &seen_base(row),
                    row,
                    found.map(|it| (staged.scale(row.index), it)),
                    collectors,
                );
            }
        });
    }
}

impl CellQuery for Crossings<'_> {
    type Row = RayRow;
    type Scale = [f64; 2];

    fn scene(&self) -> &SceneData {
        self.query.scene
    }

    fn visibility(&self, row: usize) -> Visibility {
        self.query.rays.visibility.get(row)
    }

    fn check(&self, rows: Range<usize>) -> Result<()> {
        check(Isa::best(), self.query.scene, self.query.rays, rows.start, rows.len())
    }

    fn plan(&self, _: bool) -> (Task, f64) {
        (Task::Crossings, 3.0)
    }

    fn options(&self, _: bool, options: Options) -> Options {
        options.with_rules(self.query.rays)
    }

    fn search(&self, row: usize, limit: f64, visit: &mut dyn FnMut(&Placed) -> f64) {
        let ray = self.query.rays.get(row);
        let mut visit = |placed: &Placed| min(visit(placed), ray.tmax);
        self.scene().along(
            (&ray, [0.0; 3]),
            &self.visibility(row),
            min(limit, ray.tmax),
            &mut visit,
        );
    }

    fn stage(&self, row: usize, placed: &Placed, _: f64) -> Option<(RayRow, [f64; 2])> {
        let ray = StagedRay::entering_cell(placed, &self.query.rays.get(row));
        (ray.unit != 0.0).then(|| (ray_row(&ray, placed), [ray.start, ray.unit]))
    }

    fn limit_after(&self, _: Entry, _: [f64; 2]) -> f64 {
        f64::INFINITY
    }
}

impl Traverser<RayQuery<'_>> for Findings<'_, Crossings<'_>> {
    type Memory = ();

    fn traverse(&self, collector: &mut TileCollector, (): &mut ()) {
        collector.lend(|tile, collectors| {
            for index in 0..tile.len {
                for (placed, found) in self.of(tile.start + index) {
                    let found = found.map(|(scale, entries)| (scale, entries.iter().copied()));
                    replay(&placed, tile.row(index), found, collectors);
                }
            }
        });
    }
}

/// Gives a collector a row's entries for one cell, with their [scale](Proved::staged). Without them, the scalar
/// backend traces the row there.
fn replay(
    placed: &Placed,
    row: Row,
    found: Option<([f64; 2], impl Iterator<Item = Entry>)>,
    collectors: &mut dyn Collectors,
) {
    let Some((scale, entries)) = found else {
        row.mark_refined();
        trace_in(placed, row, collectors);
        return;
    };
    for entry in entries {
        let (name, side) = (placed.name(entry.id()), Side::front_if(entry.is(Entry::FRONT)));
        if entry.is(Entry::UNDECIDED) {
            row.mark_refined();
            collectors.examine(row, name);
        } else if !is_passed(row, name, side) {
            collectors.accept(row, Proved::staged(name, side, entry.numbers, scale));
        }
    }
}

/// Whether a crossing belongs to the surface that its ray starts or ends on.
fn is_passed(row: Row, name: Name, side: Side) -> bool {
    row.tile.rays.are_on_surface() && {
        let shape = &row.tile.scene.shape(name);
        row.passing(name, shape).passes(&row.ray(), shape, side)
    }
}

fn seen_base(row: Row<'_>) -> Placed<'_> {
    row.tile.scene.seen_base(&row.visibility()).expect(HAS_BASE)
}

fn ray_row(
    &StagedRay { origin, direction, tmin, tmax, length, slack, .. }: &StagedRay,
    placed: &Placed,
) -> RayRow {
    // A device may flush a subnormal in one comparison and not in the next.
    let tmin = if tmin.is_normal() { tmin } else { 0.0 };
    let (mask, ignored) = (placed.visibility.mask, ignored_word(placed));
    RayRow { origin, tmin, direction, tmax, length, slack, mask, ignored }
}

fn staged(tile: &Tile) -> Scratch<StagedRays> {
    let mut staged = scratch!(StagedRays);
    staged.load(
        Isa::best(),
        tile,
        0..tile.len,
        &tile.scene.base().expect(HAS_BASE).cell.frame,
        ORIGIN_LIMIT,
    );
    staged
}
