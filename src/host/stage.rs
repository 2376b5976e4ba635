//! Rays and points in a scene's frame, rounded to `f32` for the filters.
//!
//! Derivation: docs/numerics.md, "Staging".

use bytemuck::Zeroable;

use super::collect::Proved;
use super::tile::Tile;
use super::{Column, TILE};
use crate::bounds::{HOST_ROUNDOFF, ORIGIN_LIMIT, T_LIMIT};
use crate::geom::{Side, gather_columns};
use crate::scene::Frame;
use crate::vector::{Vec3, max_abs, min, norm_squared, scale, sub};

/// Staged `t` differ from the caller's by a power of two, of at most this factor (2^890).
const MAX_RATE: f64 = f64::from_bits((1023 + 890) << 52);

/// A point in frame coordinates.
#[derive(Clone, Copy, Debug)]
pub(crate) struct StagedPoint {
    pub position: [f32; 3],
    /// Bounds the part of the error of `position − p`, for a point `p` of a leaf, that is not relative
    /// to that difference: summed over the three axes.
    pub slack: f32,
    /// Whether it is near enough to the scene for the filters. If not, the rest is meaningless.
    pub is_tame: bool,
}

impl StagedPoint {
    #[inline(always)]
    pub fn new(frame: &Frame, point: Vec3) -> Self {
        let sum = |[x, y, z]: Vec3| x.abs() + y.abs() + z.abs();
        let exact @ [x, y, z] = frame.point(point);
        let position @ [rx, ry, rz] = [x as f32, y as f32, z as f32];
        let moved = sum(sub(exact, [rx.into(), ry.into(), rz.into()]));
        let share = if frame.is_lossy { f64::from(HOST_ROUNDOFF) } else { f64::EPSILON };
        let slack = 1.01 * (moved + share * sum(exact));
        Self { position, slack: slack as f32, is_tame: sum(exact) < ORIGIN_LIMIT }
    }
}

/// A tile's rays in frame coordinates. Each direction is scaled by a power of two, so that its
/// largest component is between 1 and 2.
///
/// A ray that is *wild* (too far away, or of zero or extreme length) or has an empty range is staged
/// as one that misses everything: with a negative `tmax`.
#[derive(Zeroable)]
#[repr(C, align(64))]
pub(crate) struct StagedRays {
    pub origin: [Column<f32>; 3],
    pub direction: [Column<f32>; 3],
    pub tmin: Column<f32>,
    pub tmax: Column<f32>,
    /// The direction's length.
    pub length: Column<f32>,
    /// As [`StagedPoint::slack`].
    pub slack: Column<f32>,
    /// Staged `t` for each unit of the caller's.
    pub rate: Column<f64>,
    /// The reciprocal of `rate`; 0 marks a wild ray.
    pub unit: Column<f64>,
}

/// The rows that are widened to `f64` at a time: few enough to stay in the first-level cache.
const BLOCK: usize = 128;

/// As [`Rays::columns`](crate::geom::Rays::columns).
#[repr(align(64))]
struct Block([[f64; BLOCK]; 8]);

impl StagedRays {
    #[inline(always)]
    pub fn load(&mut self, tile: &Tile) {
        let (sources, mut block) = (tile.rays.columns(), Block([[0.0; BLOCK]; 8]));
        for first in (0..tile.len.min(TILE)).step_by(BLOCK) {
            let len = BLOCK.min(tile.len - first);
            gather_columns(&sources, tile.start + first, len, &mut block.0);
            self.load_block(tile, &block, first.min(TILE - BLOCK), len);
        }
    }

    /// The loop has no branches, so that it vectorises with the caller's instruction set.
    #[inline(always)]
    fn load_block(&mut self, tile: &Tile, block: &Block, first: usize, len: usize) {
        let (frame, [ox, oy, oz, hx, hy, hz, tmin, tmax]) = (tile.world.frame, &block.0);
        let tail_share = if tile.rays.are_segments { 1.0 } else { 0.0 };
        for at in 0..len.min(BLOCK) {
            let row = first + at;
            let origin = [ox[at], oy[at], oz[at]];
            let start = StagedPoint::new(&frame, origin);
            let direction = sub([hx[at], hy[at], hz[at]], scale(origin, tail_share));
            let exponent_bits = max_abs(direction).to_bits() & 0x7ff << 52;
            let size = f64::from_bits(exponent_bits);
            let shrink = f64::from_bits((0x7fe_u64 << 52).wrapping_sub(exponent_bits));
            let (direction, rate) = (scale(direction, shrink), size * frame.scale);
            let is_tame =
                start.is_tame & (rate > 1.0 / MAX_RATE) & (rate < MAX_RATE) & (shrink > 0.0);
            let is_live = is_tame & (tmin[at] <= tmax[at]);
            let or = |value: f32, fallback: f32| if is_live { value } else { fallback };
            for (axis, speed) in direction.into_iter().enumerate() {
                self.origin[axis][row] = or(start.position[axis], 0.0);
                self.direction[axis][row] = or(speed as f32, 1.0);
            }
            self.tmin[row] = or(min((tmin[at] * rate) as f32, T_LIMIT), 0.0);
            self.tmax[row] = or(min((tmax[at] * rate) as f32, T_LIMIT), -1.0);
            self.length[row] = or(norm_squared(direction) as f32, 3.0).sqrt();
            self.slack[row] = or(start.slack, 0.0);
            self.rate[row] = if is_tame { rate } else { 1.0 };
            self.unit[row] = if is_tame { shrink * frame.unit } else { 0.0 };
        }
    }

    /// A filter's hit, from its staged `t` and error, in the caller's units.
    #[inline(always)]
    pub fn proved(&self, row: usize, id: u32, side: Side, [t, error]: [f32; 2]) -> Proved {
        // A hit at `tmin` inherits that number's underflow.
        let error = f64::from(error) + f64::from(f32::MIN_POSITIVE);
        Proved { id, side, t: f64::from(t) * self.unit[row], error: error * self.unit[row] }
    }

    /// Whether the ray needs the reference traversal.
    #[inline(always)]
    pub fn is_wild(&self, row: usize) -> bool {
        self.unit[row] == 0.0
    }
}
