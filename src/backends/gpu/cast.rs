//! Ray queries in which the host has work for every row: it stages the rays, and replays what the
//! shaders found to the collectors.

use super::chunk::Pass;
use super::context::Context;
use super::layout::{ChunkResults, Entry, Options, RayRow};
use super::resident::DeviceScene;
use super::shader::Task;
use super::staged::StagedQuery;
use crate::backends::scalar::trace_row;
use crate::backends::stage::StagedRays;
use crate::driver::collect::{Collectors, Proved, RayQueryKind};
use crate::driver::ray::{RayOutput, RayQuery, TileCollector};
use crate::driver::tile::{Row, Tile};
use crate::driver::{Isa, Traverser, drive};
use crate::error::Result;
use crate::geom::Side;
use crate::scene::Visibility;
use crate::scratch::{Scratch, scratch};

pub(super) struct Cast<'a> {
    pub query: RayQuery<'a>,
    pub resident: &'a DeviceScene,
    pub query_kind: RayQueryKind,
}

impl StagedQuery for Cast<'_> {
    type Row = RayRow;
    type Out<'o> = RayOutput<'o>;

    fn passes(&self, context: &Context) -> Result<Vec<Pass<'_>>> {
        self.resident.passes(context, Task::Cast(self.query_kind))
    }

    fn options(&self) -> Options {
        Options::of_rays(self.query.rays)
    }

    fn density(&self) -> f64 {
        if matches!(self.query_kind, RayQueryKind::All | RayQueryKind::Contains) {
            3.0
        } else {
            0.125
        }
    }

    fn stage(&self, start: usize, rows: &mut [RayRow]) -> Result<()> {
        let tile =
            &Tile::checked(Isa::best(), self.query.scene, self.query.rays, start, rows.len())?;
        let staged = staged(tile);
        for (index, row) in rows.iter_mut().enumerate() {
            let (tmin, Visibility { mask, ignored }) =
                (staged.tmin[index], tile.row(index).visibility());
            *row = RayRow {
                origin: staged.origin.each_ref().map(|column| column[index]),
                // A device may flush a subnormal in one comparison and not in the next.
                tmin: if tmin.is_normal() { tmin } else { 0.0 },
                direction: staged.direction.each_ref().map(|column| column[index]),
                tmax: staged.tmax[index],
                length: staged.length[index],
                slack: staged.slack[index],
                mask,
                ignored,
            };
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
            for index in 0..tile.len {
                let record = (!staged.needs_f64(index)).then(|| self.record(tile.start + index));
                self.replay(tile.row(index), record, staged.unit[index], collectors);
            }
        });
    }
}

impl ChunkResults<'_> {
    /// Gives a collector a row's record and candidates, whose `t` are in multiples of `unit`. Without
    /// a usable record, the scalar backend traces the row.
    pub fn replay(
        self,
        row: Row,
        record: Option<Entry>,
        unit: f64,
        collectors: &mut dyn Collectors,
    ) {
        let Some(record) = record.filter(|record| !record.is_abandoned()) else {
            row.mark_refined();
            trace_row(row, collectors);
            return;
        };
        let hit = |entry: Entry| {
            Proved::staged(entry.id(), Side::front_if(entry.is(Entry::FRONT)), entry.numbers, unit)
        };
        let mut limit = f64::INFINITY;
        if collectors.query_kind() == RayQueryKind::Count {
            collectors.accept_count(row, record.tag);
        } else if record.is(Entry::PROVED) {
            limit = collectors.accept(row, hit(record));
        }
        for candidate in self.candidates(record) {
            let found = hit(candidate);
            if found.t - found.error > limit {
                continue;
            }
            limit = if candidate.is(Entry::UNDECIDED) {
                row.mark_refined();
                collectors.examine(row, found.id)
            } else {
                collectors.accept(row, found)
            };
        }
    }
}

fn staged(tile: &Tile) -> Scratch<StagedRays> {
    let mut staged = scratch!(StagedRays);
    staged.load(tile);
    staged
}
