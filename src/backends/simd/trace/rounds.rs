//! A tile's rays through the placements, in rounds: each ray goes on to its next one, and the rays that have
//! reached one cell are traced together.

use bytemuck::Zeroable;

use super::best_hits::{BLOCKED, StagedHit};
use super::cell_rays::{CellRays, Visit};
use super::scratch::TraceScratch;
use super::top::{Advance, Regions, Scan, TopStream, runs};
use super::visits::Lines;
use crate::backends::Execute;
use crate::backends::simd::Simd;
use crate::backends::stage::{Column, Line, StagedRay};
use crate::driver::TILE;
use crate::driver::collect::{Collectors, RayQueryKind};
use crate::driver::row_order::RUN;
use crate::driver::tile::Tile;
use crate::geom::Ray;
use crate::scene::Region;
use crate::scratch::scratch;
use crate::vector::min;

/// Fewer rays are quicker to stage for a region one at a time.
const FEWEST_LOADED: usize = 16;

/// What a thread keeps for the rounds.
#[derive(Zeroable)]
pub(super) struct Memory {
    /// As [`Rays::columns`](crate::Rays::columns).
    rays: [Column<f64>; 8],
    /// Nothing beyond this matters to each row any more.
    pub limits: Column<f64>,
    pub lines: Lines,
    pub cell: TraceScratch,
}

pub(super) struct Rounds<'a> {
    pub simd: &'a Simd,
    pub tile: &'a Tile<'a>,
    pub collectors: &'a mut dyn Collectors,
    /// That of the base, which keeps its own hits.
    base: &'a mut TraceScratch,
    pub memory: &'a mut Memory,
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
    tile.gather(simd.isa(), 0..tile.len, &mut memory.rays);
    let is_any = collectors.query_kind() == RayQueryKind::Any;
    for (limit, &staged) in memory.limits[..tile.len].iter_mut().zip(&base.rows.slabs.limit) {
        *limit = if staged == BLOCKED && is_any { f64::NEG_INFINITY } else { f64::INFINITY };
    }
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

#[inline(always)]
pub(super) fn row_of<const N: usize, const LEN: usize>(
    columns: &[[f64; LEN]; N],
    row: usize,
) -> [f64; N] {
    let mut numbers = [0.0; N];
    for at in 0..N {
        numbers[at] = columns[at][row];
    }
    numbers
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
    pub fn ray(&self, row: usize) -> Ray {
        let [ox, oy, oz, hx, hy, hz, tmin, tmax] = row_of(&self.memory.rays, row % TILE);
        Ray { tmin, tmax, ..Ray::through([ox, oy, oz], [hx, hy, hz], self.tile.rays.are_segments) }
    }

    /// Notes that a row's collector has been given something, and now has this limit.
    #[inline(always)]
    pub fn tighten(&mut self, row: usize, limit: f64) {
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
        let (TopStream { staged, slabs, .. }, len) = (stream, self.tile.len.min(TILE));
        let mut are_in_range = true;
        for (rows, region) in runs(regions, len) {
            let Some(Region { frame, .. }) = region else { continue };
            // Most rows are near enough to stay where they start, which is quicker. That takes whole runs.
            let end = if rows.end == len { len } else { rows.end / RUN * RUN };
            let whole = rows.start.next_multiple_of(RUN)..end;
            let is_loaded = whole.len() >= FEWEST_LOADED
                && self.simd.load(staged, self.tile, whole.clone(), frame);
            let loaded = if is_loaded { whole } else { rows.end..rows.end };
            for row in (rows.start..loaded.start).chain(loaded.end..rows.end) {
                let ray = StagedRay::entering(frame, &Line::of(&self.ray(row)));
                staged.set(row, &ray);
                are_in_range &= ray.unit != 0.0;
            }
        }
        self.simd.isa().vectorized(
            #[inline(always)]
            || {
                slabs.reset(staged, len);
                slabs.tighten(staged, &self.memory.limits[..len]);
            },
        );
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
}
