//! Ray queries in which the host has work for every row: it stages the rays, and replays what the
//! shaders found to the collectors.

use std::cell::Cell;

use super::chunk::Pass;
use super::context::Context;
use super::layout::{Entry, Findings, Options, RayRow};
use super::raw::RawCast;
use super::resident::DeviceScene;
use super::shader::Task;
use super::staged::Query;
use super::stream;
use crate::backend::{Scalar, scalar};
use crate::error::{Error, Result};
use crate::geom::{Rays, Side};
use crate::host::Vectorizer;
use crate::host::cast::{Sink, Tracer};
use crate::host::collect::{Collector, Goal, Proved};
use crate::host::stage::StagedRays;
use crate::host::tile::{Row, Tile};
use crate::host::{Scratch, with_scratch};
use crate::scene::World;

/// Answers all rays by the route that costs the host least, as [`stream::run`] does.
pub(super) fn run<'o>(
    world: &World,
    scene: &DeviceScene,
    rays: &Rays,
    sink: Sink<'o>,
    rescue: impl FnOnce(Error, usize, Sink<'o>) -> Result<usize>,
) -> Result<usize> {
    let (context, goal) = (&*scene.context, sink.goal());
    match RawCast::of_host_rays(world, scene, rays, goal) {
        Some(raw) => stream::run(context, &raw, sink, rescue),
        None => stream::run(context, &Cast { world, scene, rays, goal }, sink, rescue),
    }
}

struct Cast<'a> {
    world: &'a World,
    scene: &'a DeviceScene,
    rays: &'a Rays<'a>,
    goal: Goal,
}

impl Query for Cast<'_> {
    type Row = RayRow;
    type Out<'o> = Sink<'o>;

    fn passes(&self, context: &Context) -> Result<Vec<Pass<'_>>> {
        self.scene.passes(context, Task::Cast(self.goal))
    }

    fn options(&self) -> Options {
        Options::of_rays(self.rays)
    }

    fn density(&self) -> f64 {
        if matches!(self.goal, Goal::All | Goal::Contains) { 3.0 } else { 0.125 }
    }

    fn stage(&self, start: usize, rows: &mut [RayRow]) -> Result<()> {
        let tile = &Tile::checked(&Scalar, self.world, self.rays, start, rows.len())?;
        with_staged(tile, |staged| {
            for (index, row) in rows.iter_mut().enumerate() {
                let tmin = staged.tmin[index];
                *row = RayRow {
                    origin: staged.origin.each_ref().map(|column| column[index]),
                    // A device may flush a subnormal in one comparison and not in the next.
                    tmin: if tmin.is_normal() { tmin } else { 0.0 },
                    direction: staged.direction.each_ref().map(|column| column[index]),
                    tmax: staged.tmax[index],
                    length: staged.length[index],
                    slack: staged.slack[index],
                    mask: tile.row(index).mask(),
                    ignored: tile.row(index).ignored_id(),
                };
            }
        });
        Ok(())
    }

    fn finish(&self, findings: Findings, out: Sink) -> Result<usize> {
        out.fill(self.world, self.rays, findings.start, &findings)
    }
}

/// The host solves a device's hits in the CPU's lanes.
impl Vectorizer for Findings<'_> {
    #[cfg(feature = "simd")]
    fn in_doubles<R>(&self, kernel: impl crate::doubles::DoublesKernel<R>) -> R {
        crate::backend::Simd::new().in_doubles(kernel)
    }
}

impl Tracer for Findings<'_> {
    fn trace<C: Collector>(&self, tile: &Tile, collectors: &mut [C]) {
        with_staged(tile, |staged| {
            for (index, collector) in collectors.iter_mut().enumerate() {
                let (row, record) = (tile.row(index), self.record(tile.start + index));
                let record = (!staged.is_wild(index)).then_some(record);
                self.replay(row, record, staged.unit[index], collector);
            }
        });
    }
}

impl Findings<'_> {
    /// Gives a collector a row's record and candidates, whose `t` are in multiples of `unit`. Without
    /// a usable record, the scalar backend traces the row.
    pub fn replay<C: Collector>(
        self,
        row: Row,
        record: Option<Entry>,
        unit: f64,
        collector: &mut C,
    ) {
        let Some(record) = record.filter(|record| !record.is_abandoned()) else {
            row.mark_refined();
            return scalar::trace_row(row, collector);
        };
        let hit = |entry: Entry| {
            Proved::staged(entry.id(), Side::front_if(entry.is(Entry::FRONT)), entry.numbers, unit)
        };
        if C::GOAL == Goal::Count {
            collector.accept_count(record.tag);
        } else if record.is(Entry::PROVED) {
            collector.accept(row, hit(record));
        }
        for candidate in self.candidates(record) {
            let found = hit(candidate);
            if found.t - found.error > collector.limit() {
                continue;
            }
            if candidate.is(Entry::OPEN) {
                collector.refine(row, found.id);
            } else {
                collector.accept(row, found);
            }
        }
    }
}

fn with_staged(tile: &Tile, work: impl FnOnce(&StagedRays)) {
    thread_local! {
        static STAGED: Scratch<StagedRays> = const { Cell::new(None) };
    }
    with_scratch(&STAGED, |staged| {
        staged.load(tile);
        work(staged);
    });
}
