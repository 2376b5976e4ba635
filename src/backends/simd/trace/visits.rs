//! One round's visits: the rays that have reached one cell are staged for it, and traced together.

use super::best_hits::BLOCKED;
use super::cell_rays::{CellRays, Visit};
use super::rounds::{Memory, Rounds, row_of};
use super::single::trace_placed;
use super::tile_rays::TileRays;
use crate::backends::Execute;
use crate::backends::scalar::trace_in;
use crate::backends::stage::{Column, Line, StagedRay, StagedRays};
use crate::driver::TILE;
use crate::driver::collect::RayQueryKind;
use crate::geom::{Frame, NONE};
use crate::scene::Placed;
use crate::vector::min;

/// Fewer rays are quicker through a cell one at a time.
const FEWEST: usize = 6;

/// The [numbers](Line::numbers) of a line for each visit to one cell.
pub(super) type Lines = [Column<f64>; 10];

impl Rounds<'_> {
    #[cold]
    pub fn trace_in_f64(&mut self, placed: &Placed, row: usize) {
        self.tile.row(row).mark_refined();
        let limit = trace_in(placed, self.tile.row(row), self.collectors);
        self.tighten(row, limit);
    }

    /// No row may come twice.
    pub fn visit(&mut self, visits: &mut [Visit]) {
        let cell = |visit: &Visit| {
            u64::from(visit.placement.group) << 32 | u64::from(visit.placement.cell)
        };
        visits.sort_unstable_by_key(cell);
        for run in visits.chunk_by_mut(|a, b| cell(a) == cell(b)) {
            let placed = self.tile.scene.placed(run[0].placement);
            let is_alone = run.len() < FEWEST && !self.collectors.query_kind().lists_hits();
            let count = self.select(run, is_alone);
            if count > 0 {
                self.stage(&placed, &run[..count]);
                if self.tile.rays.are_on_surface() {
                    self.stage_ends(&run[..count]);
                }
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
            if !placed.may_meet(&ray, [0.0; 3], min(limit, ray.tmax)) {
                continue;
            }
            if is_alone {
                let (level, placed) = (self.simd.level, placed);
                let limit = trace_placed(level, &placed, tile.row(row), self.collectors, limit);
                self.tighten(row, limit);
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
        let are_in_range = self.simd.isa().vectorized(
            #[inline(always)]
            || stage_lines(frame, lines, visits.len(), &mut cell.rows.rays),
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

    /// Stages the starts and ends of visits whose lines are staged.
    #[inline(never)]
    fn stage_ends(&mut self, visits: &[Visit]) {
        for (index, visit) in visits.iter().enumerate() {
            let (row, placed) = (visit.row as usize, &self.tile.scene.placed(visit.placement));
            let mut staged = self.memory.cell.rows.rays.get(index);
            let ends = staged.ends(placed, &self.ray(row), self.tile.row(row).deltas());
            self.memory.cell.rows.rays.tmin[index] = staged.tmin;
            self.memory.cell.rows.ends.set(index, ends);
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

/// Stages the first `len` lines. Returns whether none needs `f64`.
#[inline(always)]
fn stage_lines(frame: Frame, lines: &Lines, len: usize, out: &mut StagedRays) -> bool {
    const BLOCK: usize = 32;
    let mut out_of_range = 0;
    for first in (0..len).step_by(BLOCK).map(|first| first.min(TILE - BLOCK)) {
        // The loop vectorises only on a copy, which the compiler can see that no staged column overlaps.
        let mut block = [[0.0; BLOCK]; 10];
        for (copy, column) in block.iter_mut().zip(lines) {
            copy.copy_from_slice(&column[first..first + BLOCK]);
        }
        for at in 0..BLOCK.min(len - first) {
            let ray = StagedRay::entering(&frame, &Line::from_numbers(row_of(&block, at)));
            out.set(first + at, &ray);
            out_of_range |= u64::from(ray.unit == 0.0);
        }
    }
    out_of_range == 0
}
