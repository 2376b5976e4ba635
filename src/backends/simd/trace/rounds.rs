//! A tile's rays through the placements, in rounds: each ray goes on to its next one, and the rays that have
//! reached one cell are traced together.

use bytemuck::Zeroable;

use super::best_hits::{BLOCKED, StagedHit};
use super::cell_rays::{CellRays, Visit};
use super::scratch::TraceScratch;
use super::single::{fits_stack, trace_placed};
use super::top::{Advance, TopStream};
use crate::backends::Execute;
use crate::backends::scalar::trace_in;
use crate::backends::simd::Simd;
use crate::backends::stage::{Column, StagedRay};
use crate::driver::TILE;
use crate::driver::collect::{Collectors, RayQueryKind};
use crate::driver::tile::Tile;
use crate::geom::{NONE, Ray};
use crate::scene::{Placed, Region};
use crate::scratch::scratch;
use crate::vector::min;

/// Fewer rays are quicker through a cell one at a time.
const FEWEST: usize = 6;

/// What a thread keeps for the rounds.
#[derive(Zeroable)]
struct Memory {
    /// As [`Rays::columns`](crate::Rays::columns).
    rays: [Column<f64>; 8],
    /// Nothing beyond this matters to each row any more.
    limits: [f64; TILE],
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

/// Gives the collectors all that the traversal of the `base` has left out: the other cells, and the base itself
/// for the rays that it could not stage.
#[inline(never)]
pub(super) fn trace_placements(
    simd: &Simd,
    tile: &Tile,
    base: &mut TraceScratch,
    collectors: &mut dyn Collectors,
) {
    let (memory, visits) = (&mut *scratch!(Memory), &mut *scratch!([Visit; TILE]));
    let mut rounds = Rounds { simd, tile, collectors, base, memory };
    rounds.start();
    if let Some(Placed { placement, .. }) = tile.scene.base() {
        let far = (0..tile.len).filter(|&row| rounds.base.rows.rays.needs_f64(row));
        let count = visits
            .iter_mut()
            .zip(far)
            .map(|(out, row)| *out = Visit { placement, row: row as u32 })
            .count();
        rounds.visit(&mut visits[..count]);
    }
    // Each row has those of all worlds, and then those of its own.
    let mut regions = [None; TILE];
    for region in tile.scene.regions(None)[0] {
        regions[..tile.len].fill(Some(region));
        rounds.traverse(&regions, visits);
    }
    let Some(worlds) = tile.rays.visibility.worlds else { return };
    let mut numbers = [0; TILE];
    tile.integers(worlds, &mut numbers[..tile.len]);
    for rank in 0.. {
        let (mut rest, mut has_any) = (&mut regions[..], false);
        for run in numbers[..tile.len].chunk_by(u32::eq) {
            let region = tile.scene.regions(Some(run[0]))[1].get(rank);
            rest.split_off_mut(..run.len()).unwrap_or_default().fill(region);
            has_any |= region.is_some();
        }
        if !has_any {
            return;
        }
        rounds.traverse(&regions, visits);
    }
}

impl Rounds<'_> {
    fn start(&mut self) {
        let (Memory { rays, limits, .. }, base) = (&mut *self.memory, &*self.base);
        self.simd.isa().vectorized(
            #[inline(always)]
            || self.tile.gather(0..self.tile.len, rays),
        );
        for (row, limit) in limits[..self.tile.len].iter_mut().enumerate() {
            *limit = match self.collectors.query_kind() {
                RayQueryKind::Closest => {
                    let StagedHit { t, error, .. } = base.best_hits.get(row);
                    let staged = f64::from(t) + f64::from(error) + f64::from(f32::MIN_POSITIVE);
                    min(staged * base.rows.rays.unit[row], f64::INFINITY)
                }
                RayQueryKind::Any if base.rows.slabs.limit[row] == BLOCKED => f64::NEG_INFINITY,
                _ => f64::INFINITY,
            };
        }
        base.collector_rows()
            .for_each(|row| limits[row] = min(limits[row], self.collectors.limit(row)));
    }

    #[inline(always)]
    fn ray(&self, row: usize) -> Ray {
        let ([ox, oy, oz, hx, hy, hz, tmin, tmax], row) = (&self.memory.rays, row % TILE);
        let (origin, head) = ([ox[row], oy[row], oz[row]], [hx[row], hy[row], hz[row]]);
        Ray {
            tmin: tmin[row],
            tmax: tmax[row],
            ..Ray::through(origin, head, self.tile.rays.are_segments)
        }
    }

    /// Notes that a row's collector has been given something, and now has this limit.
    #[inline(always)]
    fn tighten(&mut self, row: usize, limit: f64) {
        self.memory.limits[row % TILE] = min(limit, self.memory.limits[row % TILE]);
        self.base.tighten(row, limit);
    }

    /// Takes each row through its region, if it has one.
    fn traverse(&mut self, regions: &[Option<&Region>; TILE], visits: &mut [Visit; TILE]) {
        let (stream, mut row) = (&mut *scratch!(TopStream), 0);
        while row < self.tile.len {
            stream.clear();
            row = self.launch(stream, regions, row);
            loop {
                let limits = &self.memory.limits;
                match self.simd.level.run(Advance { stream, regions, limits, visits }) {
                    0 => break,
                    count => self.visit(&mut visits[..count]),
                }
            }
        }
    }

    /// Launches the rows from `first` on while there is room. Returns the next.
    fn launch(
        &mut self,
        stream: &mut TopStream,
        regions: &[Option<&Region>; TILE],
        first: usize,
    ) -> usize {
        for (row, region) in regions.iter().enumerate().take(self.tile.len).skip(first) {
            let Some(region) = region.filter(|_| self.memory.limits[row] >= 0.0) else { continue };
            let ray = self.ray(row);
            let staged = StagedRay::entering(&region.frame, &ray);
            if staged.unit == 0.0 {
                let (tile, limit) = (self.tile, min(self.memory.limits[row], ray.tmax));
                tile.scene.along_in(
                    region,
                    (&ray, [0.0; 3]),
                    &tile.row(row).visibility(),
                    limit,
                    &mut |placed| {
                        self.trace_in_f64(placed, row);
                        min(self.memory.limits[row], ray.tmax)
                    },
                );
            } else if staged.tmax >= 0.0 && !stream.launch(row, &staged, region) {
                return row;
            }
        }
        self.tile.len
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
            let count = self.stage(run, is_alone);
            if count > 0 {
                self.trace(CellRays::new(self.tile, &placed, Some(&run[..count])));
            }
        }
    }

    /// Stages the visits that have something to find, and moves them to the front. Returns how many. Those that
    /// go alone or need `f64` are traced at once.
    fn stage(&mut self, visits: &mut [Visit], is_alone: bool) -> usize {
        let (tile, mut count) = (self.tile, 0);
        for at in 0..visits.len() {
            let (visit, row) = (visits[at], visits[at].row as usize % TILE);
            let Some(placed) = tile.scene.seen(visit.placement, &tile.row(row).visibility()) else {
                continue;
            };
            let (ray, limit) = (self.ray(row), self.memory.limits[row]);
            if !placed.may_meet(&ray, [0.0; 3], min(limit, ray.tmax)) {
                continue;
            }
            if is_alone {
                let limit =
                    trace_placed(self.simd.level, &placed, tile.row(row), self.collectors, limit);
                self.tighten(row, limit.expect("the stack is deep enough"));
                continue;
            }
            let staged = StagedRay::entering_cell(&placed, &ray);
            if staged.unit == 0.0 {
                self.trace_in_f64(&placed, row);
                continue;
            }
            let rows = &mut self.memory.cell.rows;
            rows.rays.set(count % TILE, &staged);
            (
                rows.masks[count % TILE],
                [rows.ignored[0][count % TILE], rows.ignored[1][count % TILE]],
            ) = (placed.visibility.mask, placed.visibility.ignored);
            visits[count] = visit;
            count += usize::from(staged.tmax >= 0.0);
        }
        count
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
