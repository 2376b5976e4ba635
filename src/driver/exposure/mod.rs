//! Every point in every direction, on the CPU: a few rays are made at a time, and added up at once.
//!
//! Those are a *fan*, which is one point in many neighbouring directions. If there are few directions, they are
//! instead a tile of neighbouring points in one direction.

mod by_direction;
mod by_point;
mod clusters;
mod facing;
mod sums;

use clusters::clustered;
#[cfg(feature = "gpu")]
pub(crate) use facing::cosine;
use sums::Sums;

use super::tile::{Tile, check};
use super::{Isa, TILE, in_tiles};
use crate::error::{Error, Result, check_finite};
use crate::geom::{Scalars, all_pass};
use crate::memory::{collect, try_reserve};
use crate::parallel::{Split, in_pieces};
use crate::query::{ExposureMut, ExposureQuery, Rays};
use crate::scene::SceneData;
use crate::vector::{Vec3, normalize, sub};

/// The most points that are put in order together.
const MOST_POINTS: usize = 1 << 20;

/// With fewer rays for each, putting points or directions in order costs more than it saves.
const FEWEST_RAYS: usize = 3;

/// The most rays of a fan, and the fewest that make one pay.
pub(crate) const FAN: usize = 256;
const LEAST_FAN: usize = 48;

/// A bit for each ray of a fan.
pub(crate) type FanBits = [u64; FAN / 64];

/// A backend gets one that has passed its [check](Self::check).
#[derive(Clone, Copy)]
pub(crate) struct ExposureJob<'a> {
    pub scene: &'a SceneData,
    pub query: &'a ExposureQuery<'a>,
}

/// The most points of a fan.
pub(crate) const FAN_POINTS: usize = 8;

/// Traces fans through a scene's base.
pub(crate) trait FanTracer {
    /// Clears the bits of the rays that hit something, from up to [`FAN_POINTS`] points from row `first` on. Returns how
    /// many rays it refined, or `None` if it leaves them all to be traced as tiles.
    fn trace(&mut self, first: usize, open: &mut [FanBits]) -> Option<usize>;
}

/// A backend's part.
pub(crate) trait Occlusion: Sync {
    /// Marks the rays of a tile that hit anything, short of the base if that `is_done`. Those that are marked
    /// already need no look.
    fn occlude(&self, tile: &Tile, blocked: &mut [bool], is_done: bool);

    /// One for fans from the points of `rays` in these `directions`, if it has a quicker way for them.
    fn fan_tracer<'a>(
        &'a self,
        _job: ExposureJob<'a>,
        _rays: &'a Rays<'a>,
        _directions: &'a [Vec3],
    ) -> Option<Box<dyn FanTracer + 'a>> {
        None
    }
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
    /// An error unless so many points and directions are valid.
    pub fn check(self, isa: Isa, [points, directions]: [usize; 2]) -> Result<()> {
        let Self { scene, query } = self;
        let finite = |array, columns: &[Scalars], rows| match all_pass(columns, 0, rows, |it| {
            it.abs() < f64::INFINITY
        }) {
            true => Ok(()),
            false => (0..rows).try_for_each(|row| {
                columns.iter().try_for_each(|it| check_finite(&[it.get(row)], array, row))
            }),
        };
        scene.check_worlds(&query.rays().visibility)?;
        finite("points", &query.points().0, points)?;
        query.normals.map_or(Ok(()), |normals| finite("normals", &normals.0, points))?;
        finite(query.heads_name(), &query.heads.0, directions)?;
        finite("weights", &[query.weights], directions)?;
        if (0..directions).map(|row| query.weights.get(row).abs()).sum::<f64>() > 1e308 {
            return Err(Error::argument("weights", "must add up to at most 1e308 in magnitude"));
        }
        if points > 0 { check(isa, scene, &query.rays(), 0, points) } else { Ok(()) }
    }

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
        let least_fan =
            if rays.are_segments { points.max(LEAST_FAN) } else { LEAST_FAN.min(points) };
        let has_fans = directions >= least_fan;
        // The points of one world are better left together.
        let has_one_world = rays.visibility.worlds.is_none_or(|it| it.len().is_none());
        let point = |row| rays.origins.get(row);
        let order =
            in_order(start..start + points, directions >= FEWEST_RAYS && has_one_world, &point)?;
        let heading = |row| match rays.are_segments {
            true if points > 1 => self.query.heads.get(row),
            true => normalize(sub(self.query.heads.get(row), point(start))).unwrap_or_default(),
            false => normalize(self.query.heads.get(row)).unwrap_or_default(),
        };
        let headings = &in_order(0..directions, has_fans && points >= FEWEST_RAYS, &heading)?;

        let mut visible =
            collect(out.visible.iter_mut().flat_map(|all| all.chunks_mut(directions.max(1))))?;
        let mut slots = Vec::new();
        try_reserve(&mut slots, points)?;
        slots.extend(order.into_iter().map(|row| {
            let visible = visible.get_mut(row as usize).map(std::mem::take).unwrap_or_default();
            Slot { row, count: 0, total: 0.0, visible }
        }));
        let refined = in_tiles(
            0,
            &mut slots[..],
            if has_fans {
                (points / 64).next_power_of_two().clamp(TILE / 4, 4 * TILE)
            } else {
                TILE
            },
            &|_, slots: &mut [Slot]| {
                let rows: Vec<_> = slots.iter().map(|slot| start + slot.row as usize).collect();
                let task = |first: usize, part: &mut [()]| {
                    self.query.advance(0)?;
                    let add_up = if has_fans { by_point::add_up } else { by_direction::add_up };
                    add_up(self, (backend, isa), &rows, &headings[first..][..part.len()])
                };
                let sums = in_pieces(0, &mut vec![(); directions][..], FAN, &task, Sums::merge)?;
                for (at, slot) in slots.iter_mut().enumerate() {
                    (slot.count, slot.total) = (sums.counts[at], sums.totals[at]);
                    sums.write_visible(at, headings, slot.visible);
                }
                Ok(sums.refined)
            },
        )?;
        for Slot { row, count, total, .. } in slots {
            out.counts[row as usize] = count;
            out.totals.set(row as usize, [total]);
        }
        Ok(refined)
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
