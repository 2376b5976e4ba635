//! A tile's rays through the placements, in rounds: each ray goes on to its next one, and the rays that have
//! reached one cell are traced together.

use bytemuck::Zeroable;

use super::best_hits::{BLOCKED, StagedHit};
use super::cell_rays::{CellRays, Visit};
use super::lines::{LineBlock, row_of};
use super::scratch::TraceScratch;
use super::single::{fits_stack, trace_placed};
use super::tile_rays::TileRays;
use super::top::{Advance, Regions, Scan, TopStream, runs};
use crate::backends::Execute;
use crate::backends::scalar::trace_in;
use crate::backends::simd::Simd;
use crate::backends::stage::{Column, Line, StagedRay};
use crate::driver::TILE;
use crate::driver::collect::{Collectors, RayQueryKind};
use crate::driver::tile::{RUN, Tile};
use crate::geom::{NONE, Ray};
use crate::scene::{Placed, Region};
use crate::scratch::scratch;
use crate::vector::min;

/// Fewer rays are quicker through a cell one at a time.
const FEWEST: usize = 6;

/// Fewer rays are quicker to stage for a region one at a time.
const FEWEST_LOADED: usize = 16;

/// What a thread keeps for the rounds.
#[derive(Zeroable)]
struct Memory {
    /// As [`Rays::columns`](crate::Rays::columns).
    rays: [Column<f64>; 8],
    /// Nothing beyond this matters to each row any more.
    limits: Column<f64>,
    /// The numbers of a [`Line`] for each visit to one cell.
    lines: [Column<f64>; 10],
    cell: TraceScratch,
}

struct Rounds<'a> {
    simd: &'a Simd,
    tile: &'a Tile<'a>,
    collectors: &'a mut dyn Collectors,
    /// What the base has left.
    base: &'a mut TraceScratch,
    memory: &'a mut Memory,
}

/// Traces a tile's rays through both levels. They are staged in `base` for the base's `rays`, unless some are not
/// near. The collectors are given all else.
#[inline(never)]
pub(super) fn trace_levels(
    simd: &Simd,
    tile: &Tile,
    (rays, are_near): (Option<CellRays>, bool),
    base: &mut TraceScratch,
    collectors: &mut dyn Collectors,
) {
    let (memory, visits) = (&mut *scratch!(Memory), &mut *scratch!([Visit; TILE]));
    simd.isa().vectorized(
        #[inline(always)]
        || tile.gather(0..tile.len, &mut memory.rays),
    );
    memory.limits[..tile.len].fill(f64::INFINITY);
    let (mut rounds, shared) =
        (Rounds { simd, tile, collectors, base, memory }, tile.scene.regions(None)[0]);
    // What a row has to itself is mostly near it, and shortens its way through what all rows share.
    rounds.traverse_worlds(visits);
    if let Some(rays) = rays {
        simd.trace_cell(rays, rounds.base, rounds.collectors);
        if !are_near {
            let placement = rays.placed.placement;
            let far = (0..tile.len).filter(|&row| rounds.base.rows.rays.needs_f64(row));
            let visit = |(out, row): (&mut _, usize)| *out = Visit { placement, row: row as u32 };
            let count = visits.iter_mut().zip(far).map(visit).count();
            rounds.visit(&mut visits[..count]);
        }
        if !shared.is_empty() {
            rounds.follow_base();
        }
    }
    for region in shared {
        rounds.traverse(&[Some(region); TILE], visits);
    }
}

/// A row of [`Memory::rays`].
#[inline(always)]
fn ray_at(rays: &[Column<f64>; 8], row: usize, are_segments: bool) -> Ray {
    let [ox, oy, oz, hx, hy, hz, tmin, tmax] = row_of(rays, row);
    Ray { tmin, tmax, ..Ray::through([ox, oy, oz], [hx, hy, hz], are_segments) }
}

impl Rounds<'_> {
    /// Takes each row through the regions of its own world.
    fn traverse_worlds(&mut self, visits: &mut [Visit; TILE]) {
        let tile = self.tile;
        let Some(worlds) = tile.rays.visibility.worlds else { return };
        let (mut numbers, mut regions) = ([0; TILE], [None; TILE]);
        tile.integers(worlds, &mut numbers[..tile.len]);
        for rank in 0.. {
            let (mut rest, mut most) = (&mut regions[..], 0);
            for run in numbers[..tile.len].chunk_by(u32::eq) {
                let own = tile.scene.regions(Some(run[0]))[1];
                rest.split_off_mut(..run.len()).unwrap_or_default().fill(own.get(rank));
                most = most.max(own.len());
            }
            if rank < most {
                self.traverse(&regions, visits);
            }
            if rank + 1 >= most {
                return;
            }
        }
    }

    /// Brings the limits down to what the base has found.
    fn follow_base(&mut self) {
        let (limits, base) = (&mut self.memory.limits, &*self.base);
        let (len, query_kind) = (self.tile.len.min(TILE), self.collectors.query_kind());
        for (row, limit) in limits[..len].iter_mut().enumerate() {
            let found = match query_kind {
                RayQueryKind::Closest => {
                    let StagedHit { t, error, .. } = base.best_hits.get(row);
                    let staged = f64::from(t) + f64::from(error) + f64::from(f32::MIN_POSITIVE);
                    staged * base.rows.rays.unit[row]
                }
                RayQueryKind::Any if base.rows.slabs.limit[row] == BLOCKED => f64::NEG_INFINITY,
                _ => f64::INFINITY,
            };
            *limit = min(found, *limit);
        }
        base.collector_rows()
            .for_each(|row| limits[row] = min(limits[row], self.collectors.limit(row)));
    }

    #[inline(always)]
    fn ray(&self, row: usize) -> Ray {
        ray_at(&self.memory.rays, row % TILE, self.tile.rays.are_segments)
    }

    /// Notes that a row's collector has been given something, and now has this limit.
    #[inline(always)]
    fn tighten(&mut self, row: usize, limit: f64) {
        self.memory.limits[row % TILE] = min(limit, self.memory.limits[row % TILE]);
        self.base.tighten(row, limit);
    }

    /// Takes each row through its region, if it has one.
    fn traverse(&mut self, regions: &Regions, visits: &mut [Visit; TILE]) {
        let stream = &mut *scratch!(TopStream);
        if !self.stage_top(stream, regions) {
            self.traverse_in_f64(stream, regions);
        }
        self.simd.level.run(Scan { stream, regions, len: self.tile.len });
        while stream.launch(regions) {
            loop {
                let limits = &self.memory.limits;
                match self.simd.level.run(Advance { stream, regions, limits, visits }) {
                    0 => break,
                    count => self.visit(&mut visits[..count]),
                }
            }
        }
    }

    /// Stages each row in the frame of its region. Returns whether none needs `f64`.
    fn stage_top(&self, stream: &mut TopStream, regions: &Regions) -> bool {
        let (Memory { rays, limits, .. }, TopStream { staged, slabs, .. }) =
            (&*self.memory, stream);
        let (len, are_segments) = (self.tile.len.min(TILE), self.tile.rays.are_segments);
        let mut are_in_range = true;
        for (mut rows, region) in runs(regions, len) {
            let Some(Region { frame, .. }) = region else { continue };
            // Most rows are near enough to stay where they start, which is quicker.
            let first = rows.start.next_multiple_of(RUN);
            let end = if rows.end == len { len } else { rows.end / RUN * RUN };
            let mut rest = 0..0;
            if first + FEWEST_LOADED <= end && self.simd.load(staged, self.tile, first..end, frame)
            {
                (rest, rows) = (end..rows.end, rows.start..first);
            }
            for rows in [rows, rest].into_iter().filter(|rows| !rows.is_empty()) {
                let lines = rows.clone().map(|row| Line::of(&ray_at(rays, row, are_segments)));
                for (row, line) in rows.zip(lines) {
                    let ray = StagedRay::entering(frame, &line);
                    staged.set(row, &ray);
                    are_in_range &= ray.unit != 0.0;
                }
            }
        }
        slabs.reset(staged, len);
        slabs.tighten(staged, &limits[..len]);
        are_in_range
    }

    /// Takes the rows that could not be staged through their regions.
    #[cold]
    fn traverse_in_f64(&mut self, stream: &TopStream, regions: &Regions) {
        let tile = self.tile;
        for row in (0..tile.len).filter(|&row| stream.staged.needs_f64(row)) {
            let Some(region) = regions[row].filter(|_| self.memory.limits[row] >= 0.0) else {
                continue;
            };
            let (ray, visibility) = (self.ray(row), tile.row(row).visibility());
            let limit = min(self.memory.limits[row], ray.tmax);
            tile.scene.along_in(region, (&ray, [0.0; 3]), &visibility, limit, &mut |placed| {
                self.trace_in_f64(placed, row);
                min(self.memory.limits[row], ray.tmax)
            });
        }
    }

    #[cold]
    fn trace_in_f64(&mut self, placed: &Placed, row: usize) {
        self.tile.row(row).mark_refined();
        let limit = trace_in(placed, self.tile.row(row), self.collectors);
        self.tighten(row, limit);
    }

    /// No row may come twice.
    fn visit(&mut self, visits: &mut [Visit]) {
        let cell = |visit: &Visit| {
            u64::from(visit.placement.group) << 32 | u64::from(visit.placement.cell)
        };
        visits.sort_unstable_by_key(cell);
        for run in visits.chunk_by_mut(|a, b| cell(a) == cell(b)) {
            let placed = self.tile.scene.placed(run[0].placement);
            let is_alone = run.len() < FEWEST
                && !self.collectors.query_kind().lists_hits()
                && fits_stack(&placed);
            let count = self.select(run, is_alone);
            if count > 0 {
                self.stage(&placed, &run[..count]);
                self.trace(CellRays::new(self.tile, &placed, Some(&run[..count])));
            }
        }
    }

    /// Moves the visits that have something to find to the front, and notes their lines. Returns how many. Those
    /// that go alone are traced at once.
    fn select(&mut self, visits: &mut [Visit], is_alone: bool) -> usize {
        let (tile, mut count) = (self.tile, 0);
        let alike = tile.scene.seen_alike(visits[0].placement, &tile.rays.visibility);
        for at in 0..visits.len() {
            let (visit, row) = (visits[at], visits[at].row as usize % TILE);
            let placed = match &alike {
                Some(place) => Some(place(visit.placement)),
                None => tile.scene.seen(visit.placement, &tile.row(row).visibility()),
            };
            let Some(placed) = placed else { continue };
            let (ray, limit) = (self.ray(row), self.memory.limits[row]);
            if placed.is_cut() && !placed.may_meet(&ray, [0.0; 3], min(limit, ray.tmax)) {
                continue;
            }
            if is_alone {
                let limit = trace_placed(
                    self.simd.level,
                    &{ placed },
                    tile.row(row),
                    self.collectors,
                    limit,
                );
                self.tighten(row, limit.expect("the stack is deep enough"));
                continue;
            }
            let (Memory { lines, cell, .. }, index) = (&mut *self.memory, count % TILE);
            for (column, number) in lines.iter_mut().zip(Line::in_cell(&placed, &ray).numbers()) {
                column[index] = number;
            }
            let TileRays { masks, ignored: [starts, ends], .. } = &mut cell.rows;
            (masks[index], [starts[index], ends[index]]) =
                (placed.visibility.mask, placed.visibility.ignored);
            (visits[count], count) = (visit, count + 1);
        }
        count
    }

    /// Stages the lines of some visits to one cell. Those that need `f64` are traced at once.
    fn stage(&mut self, placed: &Placed, visits: &[Visit]) {
        let (Memory { lines, cell, .. }, frame) = (&mut *self.memory, placed.cell.frame);
        let (lines, len) = (&*lines, visits.len());
        let are_in_range = self.simd.isa().vectorized(
            #[inline(always)]
            move || {
                LineBlock::default().stage(
                    frame,
                    0..len,
                    #[inline(always)]
                    move |index| Line::from_numbers(row_of(lines, index)),
                    &mut cell.rows.rays,
                )
            },
        );
        if are_in_range {
            return;
        }
        for (index, visit) in visits.iter().enumerate() {
            let row = self.tile.row(visit.row as usize);
            if self.memory.cell.rows.rays.needs_f64(index)
                && let Some(placed) = self.tile.scene.seen(visit.placement, &row.visibility())
            {
                self.trace_in_f64(&placed, row.index);
            }
        }
    }

    /// Traces staged rays, and gives the collectors all that they find.
    fn trace(&mut self, rays: CellRays) {
        let (Memory { limits, cell, .. }, query_kind) =
            (&mut *self.memory, self.collectors.query_kind());
        cell.reset(rays.len, query_kind);
        for index in 0..rays.len {
            let limit = cell.rows.rays.staged_t(index, limits[rays.row(index).index % TILE]);
            cell.rows.slabs.limit[index] = min(limit, cell.rows.slabs.limit[index]);
        }
        self.simd.trace_cell(rays, cell, self.collectors);
        for index in 0..rays.len {
            let (cell, row) = (&self.memory.cell, rays.row(index));
            let best = cell.best_hits.get(index);
            let limit = match query_kind {
                RayQueryKind::Closest if best.key != NONE => {
                    self.collectors.accept(row, rays.proved(&cell.rows, index, best))
                }
                // The answer is read from the limit.
                RayQueryKind::Any if cell.rows.slabs.limit[index] == BLOCKED => f64::NEG_INFINITY,
                RayQueryKind::Count => self.collectors.accept_count(row, cell.counts[index]),
                _ if cell.collector_used[index / 64] >> (index % 64) & 1 == 1 => {
                    self.collectors.limit(row.index)
                }
                _ => continue,
            };
            self.tighten(row.index, limit);
        }
    }
}
