//! Every point in every direction, on the CPU: the rays are made a tile at a time, and added up at once.
//!
//! A tile is many neighbouring points in one direction, or one point in many neighbouring directions. Either forms
//! packets.

mod clusters;
mod facing;
mod tiles;

use clusters::clustered;
#[cfg(feature = "gpu")]
pub(crate) use facing::cosine;
use tiles::{Sums, Tiles};

use super::tile::Tile;
use super::{BULK, Isa, TILE, in_tiles};
use crate::error::{Result, try_reserve};
use crate::parallel::{Split, in_pieces};
use crate::query::{ExposureMut, ExposureQuery};
use crate::scene::SceneData;
use crate::vector::{Vec3, normalize, sub};

/// The most points that are put in order together.
const MOST_POINTS: usize = 1 << 20;

/// With fewer rays for each, putting points or directions in order costs more than it saves.
const FEWEST_RAYS: usize = 3;

/// The tiles that a thread takes at a time, all of the same points.
const TILES_A_TASK: usize = 256;

/// A query that has passed its checks.
#[derive(Clone, Copy)]
pub(crate) struct ExposureJob<'a> {
    pub scene: &'a SceneData,
    pub query: &'a ExposureQuery<'a>,
}

/// Marks the rays of a tile that hit anything. Those that are marked already need no look.
pub(crate) type Tracer<'a> = Box<dyn FnMut(&Tile, &mut [bool]) + 'a>;

/// A backend's part.
pub(crate) trait Occlusion: Sync {
    /// For tiles that differ only in their heads. Each `run` of rows shares its start.
    fn tracer(&self, run: usize) -> Tracer<'_>;
}

/// A point and its answer.
struct Slot<'a> {
    /// Counted from the first of its block.
    row: u32,
    count: u32,
    total: f64,
    /// It is empty unless it is wanted.
    visible: &'a mut [bool],
}

impl ExposureJob<'_> {
    /// Answers the points from `start` on. Returns how many rays were refined.
    pub fn drive(
        self,
        backend: &dyn Occlusion,
        isa: Isa,
        start: usize,
        mut out: ExposureMut,
    ) -> Result<usize> {
        let mut refined = 0;
        // One block at a time, so that memory does not grow with the threads.
        for start in (start..start + out.rows()).step_by(MOST_POINTS) {
            let rows = out.rows().min(MOST_POINTS);
            let (head, tail) = out.split_at(rows);
            (refined, out) = (refined + self.drive_block(backend, isa, start, head)?, tail);
        }
        Ok(refined)
    }

    fn drive_block(
        self,
        backend: &dyn Occlusion,
        isa: Isa,
        start: usize,
        mut out: ExposureMut,
    ) -> Result<usize> {
        let (rays, points, directions) = (self.query.rays(), out.rows(), out.directions);
        let run = self.run(points, directions);
        // The points of one world are better left together.
        let has_one_world = rays.visibility.worlds.is_none_or(|it| it.len().is_none());
        let point = |row| rays.origins.get(row);
        let order = in_order(
            start..start + points,
            run == 1 && directions >= FEWEST_RAYS && has_one_world,
            &point,
        )?;
        let heading = |row| match rays.are_segments {
            true if points > 1 => self.query.heads.get(row),
            true => normalize(sub(self.query.heads.get(row), point(start))).unwrap_or_default(),
            false => normalize(self.query.heads.get(row)).unwrap_or_default(),
        };
        let headings = &in_order(0..directions, run > 1 && points >= FEWEST_RAYS, &heading)?;

        let mut visible: Vec<_> =
            out.visible.iter_mut().flat_map(|all| all.chunks_mut(directions.max(1))).collect();
        let mut slots = Vec::new();
        try_reserve(&mut slots, points)?;
        slots.extend(order.into_iter().map(|row| {
            let visible = visible.get_mut(row as usize).map(std::mem::take).unwrap_or_default();
            Slot { row, count: 0, total: 0.0, visible }
        }));
        let refined = in_tiles(0, &mut slots[..], TILE / run, &|_, slots: &mut [Slot]| {
            let rows: Vec<_> = slots.iter().map(|slot| start + slot.row as usize).collect();
            let task = |first: usize, part: &mut [()]| {
                Tiles::new(self, isa, &rows, run)?
                    .add_up(&mut backend.tracer(run), &headings[first..][..part.len()])
            };
            let sums = in_pieces(
                0,
                &mut vec![(); directions][..],
                TILES_A_TASK * run,
                &task,
                Sums::merge,
            )?;
            for (at, slot) in slots.iter_mut().enumerate() {
                (slot.count, slot.total) = (sums.counts[at], sums.totals[at]);
                sums.write_visible(at, headings, slot.visible);
            }
            Ok(sums.refined)
        })?;
        for Slot { row, count, total, .. } in slots {
            out.counts[row as usize] = count;
            out.totals.set(row as usize, [total]);
        }
        Ok(refined)
    }

    /// How many directions each point has in a tile.
    fn run(self, points: usize, directions: usize) -> usize {
        if let Ok(v) = std::env::var("RUN") {
            return v.parse::<usize>().unwrap().min(directions);
        }
        let leaves = self.scene.base().map_or(0, |base| base.cell.len() / 8);
        let is_by_direction = points >= directions || points >= BULK && points >= leaves;
        if is_by_direction { 1 } else { directions.clamp(1, TILE) }
    }
}

/// These `rows`, counted from the first: clustered by their points if that `is_wanted`.
fn in_order(
    rows: std::ops::Range<usize>,
    is_wanted: bool,
    point: &dyn Fn(usize) -> Vec3,
) -> Result<Vec<u32>> {
    if is_wanted {
        return clustered(rows, point);
    }
    let mut order = Vec::new();
    try_reserve(&mut order, rows.len())?;
    order.extend(0..rows.len() as u32);
    Ok(order)
}
