//! Where a staged ray starts and ends, for the test that a primitive is not near those points.
//!
//! Derivation: docs/numerics.md, "Starting on a surface".

use bytemuck::Zeroable;

use super::{Column, StagedRay, StagedRays};
use crate::driver::TILE;
use crate::driver::tile::Tile;
use crate::error_bounds::{END_ERROR, HOST_ROUNDOFF, SMALL, T_LIMIT};
use crate::geom::{Delta, Ray};
use crate::scene::Placed;
use crate::vector::{Each, max, max_abs, min, norm_squared};

/// A ray's start or its end, or one in each lane.
#[derive(Clone, Copy, Zeroable)]
pub(crate) struct End<N = f32> {
    /// Its staged `t`.
    pub t: N,
    /// A primitive that is farther than this from the staged ray's point there is not near.
    pub margin: N,
}

/// Less than 1 by more than the few roundings of a lower bound.
const SHORT: f32 = 0.999;

impl End {
    /// `delta` bounds δ in the frame, and `reach` is the sum of the magnitudes of the origin's coordinates.
    #[inline(always)]
    fn new(t: f32, delta: f32, [reach, length, slack]: [f32; 3]) -> Self {
        let rounding =
            END_ERROR * t.abs() * length + if t == 0.0 { 0.0 } else { 4.0 * HOST_ROUNDOFF * reach };
        Self { t, margin: delta + slack + rounding + SMALL }
    }
}

/// Bounds δ in a placed cell's frame.
#[inline(always)]
pub(crate) fn ceiling_in(placed: &Placed, delta: Delta) -> f32 {
    let stretch = placed.pose.map_or(1.0, |pose| pose.stretch_back());
    (placed.ceiling(delta) * stretch * placed.cell.frame.scale) as f32
}

/// Whether a ray passes all that it meets within δ of its start.
#[inline(always)]
fn has_only_triangles(placed: &Placed) -> bool {
    placed.cell.trees.iter().all(|tree| !tree.kind.is_solid())
}

impl StagedRay {
    /// The start and the end of the `ray` that was staged for a cell, where it has `deltas`. Also takes what it
    /// certainly passes out of its range.
    pub fn ends(
        &mut self,
        placed: &Placed,
        ray: &Ray,
        deltas: [Option<Delta>; 2],
    ) -> [Option<End>; 2] {
        let staged = |t: f64| ((t - self.start) / self.unit) as f32;
        let lengths = [self.origin.iter().map(|it| it.abs()).sum(), self.length, self.slack];
        let ends = [0, 1].each(|end| {
            Some(End::new(staged(end as f64), ceiling_in(placed, deltas[end]?), lengths))
        });
        let square = norm_squared(ray.rounded_direction());
        if let Some(delta) = deltas[0].filter(|_| square > 1e-200 && has_only_triangles(placed)) {
            let least =
                delta.on(placed.precisions()[1]).at(max_abs(ray.origin)) - f64::MIN_POSITIVE;
            let passed =
                staged(f64::from(SHORT) * least / square.sqrt() - f64::MIN_POSITIVE) - SMALL;
            self.tmin = max(min(passed, T_LIMIT), self.tmin);
        }
        ends
    }
}

/// The start and the end of each row of a tile, as far as they are on a surface.
#[derive(Zeroable)]
#[repr(C, align(64))]
pub(crate) struct StagedEnds(pub [End<Column<f32>>; 2]);

impl StagedEnds {
    #[inline(always)]
    pub fn set(&mut self, row: usize, ends: [Option<End>; 2]) {
        for (columns, end) in self.0.iter_mut().zip(ends) {
            if let Some(End { t, margin }) = end {
                (columns.t[row], columns.margin[row]) = (t, margin);
            }
        }
    }

    /// As [`StagedRay::ends`], for a tile's `rays` that are staged for the base from where they start.
    #[inline(always)]
    pub fn load(&mut self, tile: &Tile, base: &Placed, rays: &mut StagedRays) {
        let len = tile.len.min(TILE);
        for (end, End { t, margin }) in self.0.iter_mut().enumerate() {
            let nearness = &tile.rays.nearness[end];
            let Some(delta) = (len > 0).then(|| nearness.get(tile.start)).flatten() else {
                continue;
            };
            if nearness.len().is_some() {
                (0..len).for_each(|row| {
                    margin[row] = tile.row(row).deltas()[end].map_or(0.0, |it| ceiling_in(base, it))
                });
            } else {
                margin[..len].fill(ceiling_in(base, delta));
            }
            if end == 0 && has_only_triangles(base) {
                shorten(rays, len, base, delta, margin);
            }
            let StagedRays { origin: [x, y, z], length, slack, unit, .. } = &*rays;
            for row in 0..len {
                let lengths = [x[row].abs() + y[row].abs() + z[row].abs(), length[row], slack[row]];
                let staged = if end == 0 { 0.0 } else { (1.0 / unit[row]) as f32 };
                End { t: t[row], margin: margin[row] } = End::new(staged, margin[row], lengths);
            }
        }
    }
}

/// Raises each `tmin` to where the ray is δ from its start. Distances are worked back from their `ceilings`.
#[inline(always)]
fn shorten(rays: &mut StagedRays, len: usize, base: &Placed, delta: Delta, ceilings: &Column<f32>) {
    let StagedRays { origin: [x, y, z], length, slack, tmin, .. } = rays;
    let frame = &base.cell.frame;
    let (own_share, ceiling_share) = match delta.on(base.precisions()[1]) {
        Delta::Rounding(precision) => (SHORT * precision.surface_share() as f32, 0.0),
        Delta::Distance(_) => (0.0, 0.98),
    };
    let center @ [cx, cy, cz] = frame.center.each(|at| (at * frame.scale) as f32);
    let blur = 2.0 * HOST_ROUNDOFF * max_abs(center.each(f64::from)) as f32;
    let floor = SMALL + (f64::MIN_POSITIVE * frame.scale) as f32;
    for row in 0..len {
        let own = max(max((x[row] + cx).abs(), (y[row] + cy).abs()), (z[row] + cz).abs())
            - blur
            - slack[row];
        let least = own * own_share + min(ceilings[row], T_LIMIT) * ceiling_share - floor;
        tmin[row] = max(least / length[row], tmin[row]);
    }
}
