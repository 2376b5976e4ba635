//! Staging rays in `f32` lanes, which serves for all but those of extreme sizes.
//!
//! Derivation: docs/numerics.md, "Staging".

use std::ops::Range;

use bytemuck::Zeroable;

use super::StagedRays;
use super::ray::{BLOCK, RayColumns, blocks};
use crate::bits::first_bits;
use crate::driver::Isa;
use crate::driver::tile::Tile;
use crate::error_bounds::{HOST_ROUNDOFF, T_LIMIT};
use crate::geom::{Frame, Precision};
use crate::lanes::{Kernel, Lanes, Mask, TreeLanes};
use crate::scratch::scratch;
use crate::vector::{Each, Vec3, norm_squared, scale, sub};

/// Directions and frames must be within this factor (2^50) of 1.
const RANGE: f32 = (1_u64 << 50) as f32;

#[derive(Zeroable)]
struct Memory {
    given: RayColumns<f64>,
    rays: RayColumns<f32>,
    units: [f32; BLOCK],
}

/// What the rows of a block have in common.
#[derive(Clone, Copy)]
struct Common {
    /// What is still to be subtracted from the origins, and from the heads.
    center: [f32; 3],
    are_segments: bool,
    scale: f32,
    /// The part of the slack that is a share of the origin.
    share: f32,
    farthest: f32,
}

impl StagedRays {
    /// As [`load`](Self::load). Returns whether that served for every row.
    pub(super) fn load_narrow(
        &mut self,
        isa: Isa,
        tile: &Tile,
        rows: Range<usize>,
        frame: &Frame,
        reach: f64,
    ) -> bool {
        let range = f64::from(1.0 / RANGE)..f64::from(RANGE);
        let Some(level) = isa.level.filter(|_| range.contains(&frame.scale)) else { return false };
        let (center, are_segments) = (frame.center.each(|at| at as f32), tile.rays.are_segments);
        let needs_no_rounding =
            tile.rays.precision() == Precision::F32 && center.each(f64::from) == frame.center;
        let common = Common {
            center: if needs_no_rounding { center } else { [0.0; 3] },
            are_segments: are_segments && needs_no_rounding,
            scale: frame.scale as f32,
            share: HOST_ROUNDOFF * (f32::from(frame.is_lossy) + f32::from(!needs_no_rounding)),
            farthest: 0.99 * reach as f32,
        };
        let memory = &mut *scratch!(Memory);
        blocks(rows).all(|rows| {
            let mut fits = true;
            if needs_no_rounding {
                tile.gather(isa, rows.clone(), &mut memory.rays.0);
            } else {
                tile.gather(isa, rows.clone(), &mut memory.given.0);
                fits = isa.vectorized(
                    #[inline(always)]
                    || round(&memory.given, (frame.center, tile), rows.len(), &mut memory.rays),
                );
            }
            fits && level.run((&mut *self, &mut *memory, common, rows))
        })
    }
}

/// Writes the first `len` rays with the centre and any tail subtracted. Returns whether their ranges are of
/// ordinary sizes.
#[inline(always)]
fn round(
    given: &RayColumns<f64>,
    (center, tile): (Vec3, &Tile),
    len: usize,
    out: &mut RayColumns<f32>,
) -> bool {
    let (RayColumns(given), RayColumns(out), len) = (given, out, len.min(BLOCK));
    let tail_share = f64::from(tile.rays.are_segments);
    for axis in 0..3 {
        for at in 0..len {
            out[axis][at] = (given[axis][at] - center[axis]) as f32;
            out[3 + axis][at] = (given[3 + axis][at] - tail_share * given[axis][at]) as f32;
        }
    }
    let [.., tmin, tmax] = given;
    for at in 0..len {
        (out[6][at], out[7][at]) =
            (tmin[at] as f32, if tmin[at] <= tmax[at] { tmax[at] as f32 } else { -1.0 });
    }
    // Any other end is rounded without underflow or overflow, or is beyond `T_LIMIT` at every rate.
    let is_extreme = |t: f64| (t > 0.0) & (t < 1e-30) | (t > 1e30) & (t < 1e50);
    [(tile.rays.tmin, tmin), (tile.rays.tmax, tmax)].into_iter().all(|(source, ends)| {
        let ends = &ends[..if source.len().is_some() { len } else { 1 }];
        source.precision() == Precision::F32
            || ends.iter().fold(0, |any, &t| any | u64::from(is_extreme(t))) == 0
    })
}

/// Stages a block as these rows. Returns whether that served for all.
impl Kernel<bool> for (&mut StagedRays, &mut Memory, Common, Range<usize>) {
    #[inline(always)]
    fn run<V: TreeLanes>(self) -> bool {
        let (staged, memory, common, rows) = self;
        let (len, mut unfit) = (rows.len().min(BLOCK), 0);
        for at in (0..len).step_by(V::Widest::COUNT) {
            let fits = stage::<V::Widest>(staged, memory, &common, at, rows.start + at);
            unfit |= !fits & first_bits(V::Widest::COUNT.min(len - at));
        }
        staged.unit[rows]
            .iter_mut()
            .zip(&memory.units)
            .for_each(|(wide, &unit)| *wide = unit.into());
        unfit == 0
    }
}

/// Stages the rays of a block from `at` on as those from `row` on. Returns a bit for each that it served for.
#[inline(always)]
fn stage<V: Lanes>(
    out: &mut StagedRays,
    memory: &mut Memory,
    common: &Common,
    at: usize,
    row: usize,
) -> u64 {
    // These change nothing, and spare the bounds checks.
    let (at, row) = (at % BLOCK / V::COUNT * V::COUNT, row % super::TILE);
    let [ox, oy, oz, hx, hy, hz, tmin, tmax] = &memory.rays.0;
    let mut origin = [V::load(&ox[at..]), V::load(&oy[at..]), V::load(&oz[at..])];
    let head = [V::load(&hx[at..]), V::load(&hy[at..]), V::load(&hz[at..])];
    let direction @ [dx, dy, dz] = if common.are_segments { sub(head, origin) } else { head };
    let (frame_scale, mut moved) = (V::splat(common.scale), V::splat(0.0));
    if common.center != [0.0; 3] {
        for (origin, center) in origin.iter_mut().zip(common.center) {
            // The two remainders add up to exactly what the subtraction lost.
            let offset = *origin - V::splat(center);
            let taken = *origin - offset;
            moved = moved + ((*origin - (offset + taken)) + (taken - V::splat(center))).abs();
            *origin = offset;
        }
    }
    let size = dx.abs().max(dy.abs()).max(dz.abs()).and(V::splat_bits(0xff << 23));
    let (rate, origin @ [x, y, z]) = (size * frame_scale, scale(origin, frame_scale));
    let (shrink, reach) = (V::splat(1.0) / size, x.abs() + y.abs() + z.abs());
    let direction = scale(direction, shrink);
    for axis in 0..3 {
        origin[axis].store(&mut out.origin[axis][row..]);
        direction[axis].store(&mut out.direction[axis][row..]);
    }
    let (tmin, tmax, limit) = (V::load(&tmin[at..]), V::load(&tmax[at..]), V::splat(T_LIMIT));
    (tmin * rate).min(limit).store(&mut out.tmin[row..]);
    V::select(tmin.le(tmax), (tmax * rate).min(limit), V::splat(-1.0)).store(&mut out.tmax[row..]);
    norm_squared(direction).sqrt().store(&mut out.length[row..]);
    let slack = reach.mul_add(V::splat(common.share), moved * frame_scale);
    (slack * V::splat(1.01)).store(&mut out.slack[row..]);
    (shrink * V::splat(1.0 / common.scale)).store(&mut memory.units[at..]);
    (reach.lt(V::splat(common.farthest))
        & size.gt(V::splat(1.0 / RANGE))
        & size.lt(V::splat(RANGE)))
    .bits()
}
