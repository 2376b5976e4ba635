//! Rays and points in a scene's frame, rounded to `f32` for the filters.
//!
//! Derivation: docs/numerics.md, "Staging".

use std::ops::Range;

use bytemuck::Zeroable;

use super::{Column, TILE};
use crate::driver::tile::Tile;
use crate::error_bounds::{HOST_ROUNDOFF, ORIGIN_LIMIT, T_LIMIT};
use crate::geom::{Frame, Precision, Ray};
use crate::vector::{Each, Vec3, max, max_abs, min, norm_squared, scale, sub, sum_abs};

/// Staged `t` differ from the caller's by a power of two, of at most this factor (2^890).
pub(super) const MAX_RATE: f64 = f64::from_bits((1023 + 890) << 52);

/// The greatest power of two up to a vector's largest component, and its reciprocal. One of them is not positive
/// unless that component is a normal number under 2^1023.
#[inline(always)]
pub(super) fn power_of_two_below(vector: Vec3) -> [f64; 2] {
    let bits = max_abs(vector).to_bits() & 0x7ff << 52;
    [f64::from_bits(bits), f64::from_bits((0x7fe_u64 << 52).wrapping_sub(bits))]
}

/// A point in frame coordinates.
#[derive(Clone, Copy, Debug)]
pub(crate) struct StagedPoint {
    pub position: [f32; 3],
    /// Bounds the part of the error of `position − p`, for a point `p` of a leaf, that is not relative
    /// to that difference: summed over the three axes.
    pub slack: f32,
    /// Whether it is near enough to the scene for the filters. If not, the rest is meaningless.
    pub in_filter_range: bool,
}

impl StagedPoint {
    /// From frame coordinates that may be off by `drift`, summed over the axes.
    #[inline(always)]
    pub fn of(exact @ [x, y, z]: Vec3, is_lossy: bool, drift: f64) -> Self {
        let position @ [rx, ry, rz] = [x as f32, y as f32, z as f32];
        let moved = sum_abs(sub(exact, [rx.into(), ry.into(), rz.into()]));
        let share = if is_lossy { f64::from(HOST_ROUNDOFF) } else { f64::EPSILON };
        let slack = 1.01 * (moved + share * sum_abs(exact) + drift);
        Self { position, slack: slack as f32, in_filter_range: sum_abs(exact) < ORIGIN_LIMIT }
    }
}

/// A ray in frame coordinates. Its direction is scaled by a power of two, so that its largest component
/// is between 1 and 2.
///
/// A ray that needs `f64` (it is too far away, or of zero or extreme length) or has an empty range is staged
/// as one that misses everything: with a negative `tmax`.
#[derive(Clone, Copy)]
pub(crate) struct StagedRay {
    pub origin: [f32; 3],
    pub direction: [f32; 3],
    pub tmin: f32,
    pub tmax: f32,
    /// The direction's length.
    pub length: f32,
    /// As [`StagedPoint::slack`].
    pub slack: f32,
    /// The caller's `t` at the staged origin.
    pub start: f64,
    /// The caller's `t` for each unit of the staged one: a power of two, or 0 for a ray that needs `f64`.
    pub unit: f64,
}

impl StagedRay {
    /// From where it starts, unless that is as far out as `reach`. It has no branches, so that a loop over it
    /// vectorises with the caller's instruction set.
    #[inline(always)]
    pub fn new(frame: &Frame, ray: &Ray, reach: f64) -> Self {
        let (origin, direction) = (frame.point(ray.origin), ray.rounded_direction());
        let (start, [size, shrink]) =
            (StagedPoint::of(origin, frame.is_lossy, 0.0), power_of_two_below(direction));
        let (direction @ [dx, dy, dz], rate) = (scale(direction, shrink), size * frame.scale);
        let in_filter_range = (sum_abs(origin) < reach)
            & (rate > 1.0 / MAX_RATE)
            & (rate < MAX_RATE)
            & (shrink > 0.0);
        let (is_live, [x, y, z]) = (in_filter_range & (ray.tmin <= ray.tmax), start.position);
        let or = |value: f32, fallback: f32| if is_live { value } else { fallback };
        Self {
            origin: [or(x, 0.0), or(y, 0.0), or(z, 0.0)],
            direction: [or(dx as f32, 1.0), or(dy as f32, 1.0), or(dz as f32, 1.0)],
            tmin: or(min((ray.tmin * rate) as f32, T_LIMIT), 0.0),
            tmax: or(min((ray.tmax * rate) as f32, T_LIMIT), -1.0),
            length: or(norm_squared(direction) as f32, 3.0).sqrt(),
            slack: or(start.slack, 0.0),
            start: 0.0,
            unit: if in_filter_range { shrink * frame.unit } else { 0.0 },
        }
    }

    /// A collector's limit, staged.
    #[cfg(feature = "simd")]
    #[inline(always)]
    pub fn staged_t(&self, limit: f64) -> f32 {
        ((limit - self.start) / self.unit) as f32
    }
}

/// A [`StagedRay`] for each row of a tile.
#[derive(Zeroable)]
#[repr(C, align(64))]
pub(crate) struct StagedRays {
    pub origin: [Column<f32>; 3],
    pub direction: [Column<f32>; 3],
    pub tmin: Column<f32>,
    pub tmax: Column<f32>,
    pub length: Column<f32>,
    pub slack: Column<f32>,
    pub start: Column<f64>,
    pub unit: Column<f64>,
}

/// The rows that are copied into columns at a time: few enough to stay in the first-level cache.
const BLOCK: usize = 128;

/// As [`Rays::columns`](crate::geom::Rays::columns).
#[repr(align(64))]
struct RayColumns<T>([[T; BLOCK]; 8]);

/// Directions and frames within this factor (2^50) of 1 can be staged in `f32`.
const NARROW_RANGE: f32 = (1_u64 << 50) as f32;

impl StagedRays {
    /// As [`StagedRay::new`], for some `rows` that start at a whole run. Returns whether no ray needs `f64`.
    #[inline(always)]
    pub fn load(&mut self, tile: &Tile, rows: Range<usize>, frame: &Frame, reach: f64) -> bool {
        let (rays, mut all_in_range) = (tile.rays, true);
        self.start[rows.clone()].fill(0.0);
        let range = f64::from(1.0 / NARROW_RANGE)..f64::from(NARROW_RANGE);
        let is_narrow =
            rays.precision() == Precision::F32 && !frame.is_lossy && range.contains(&frame.scale);
        let blocks = rows.clone().step_by(BLOCK).map(|first| (first, BLOCK.min(rows.end - first)));
        if is_narrow {
            let (mut block, mut fits) = (RayColumns([[0.0; BLOCK]; 8]), true);
            for (first, len) in blocks.clone() {
                tile.gather(first..first + len, &mut block.0);
                fits &= self.load_narrow((tile, frame, reach), &block, first, len);
            }
            if fits {
                return true;
            }
        }
        let mut block = RayColumns([[0.0; BLOCK]; 8]);
        for (first, len) in blocks {
            tile.gather(first..first + len, &mut block.0);
            all_in_range &= self.load_wide((tile, frame, reach), &block, first, len);
        }
        all_in_range
    }

    #[inline(always)]
    fn load_wide(
        &mut self,
        (tile, frame, farthest): (&Tile, &Frame, f64),
        block: &RayColumns<f64>,
        first: usize,
        len: usize,
    ) -> bool {
        let (are_segments, mut out_of_range) = (tile.rays.are_segments, 0);
        // This spares the loop its bounds checks.
        assert!(first < TILE && len <= BLOCK && first + len <= TILE);
        for at in 0..len {
            let ([ox, oy, oz, hx, hy, hz, tmin, tmax], row) = (&block.0, first + at);
            let ray =
                Ray::through([ox[at], oy[at], oz[at]], [hx[at], hy[at], hz[at]], are_segments);
            let ray =
                StagedRay::new(frame, &Ray { tmin: tmin[at], tmax: tmax[at], ..ray }, farthest);
            self.set(row, &ray);
            out_of_range |= u64::from(ray.unit == 0.0);
        }
        out_of_range == 0
    }

    /// As [`load_wide`](Self::load_wide) in twice the lanes, for `f32` rays and an `f32` scene. Returns
    /// whether that served for every row.
    #[inline(always)]
    fn load_narrow(
        &mut self,
        (tile, frame, farthest): (&Tile, &Frame, f64),
        block: &RayColumns<f32>,
        first: usize,
        len: usize,
    ) -> bool {
        let tail_share = f32::from(tile.rays.are_segments);
        let (center, frame_scale) = (frame.center.each(|at| at as f32), frame.scale as f32);
        let (frame_unit, mut units, mut unfit) = (frame.unit as f32, [0.0; BLOCK], 0);
        // This spares the loop its bounds checks.
        assert!(first < TILE && len <= BLOCK && first + len <= TILE);
        for at in 0..len {
            let ([ox, oy, oz, hx, hy, hz, tmin, tmax], row) = (&block.0, first + at);
            let (origin, mut moved, mut reach) = ([ox[at], oy[at], oz[at]], 0.0, 0.0);
            let direction @ [dx, dy, dz] = sub([hx[at], hy[at], hz[at]], scale(origin, tail_share));
            let exponent_bits = max(max(dx.abs(), dy.abs()), dz.abs()).to_bits() & 0xff << 23;
            let size = f32::from_bits(exponent_bits);
            let shrink = f32::from_bits((0xfe_u32 << 23).wrapping_sub(exponent_bits));
            let (direction, rate) = (scale(direction, shrink), size * frame_scale);
            for axis in 0..3 {
                // The two remainders add up to exactly what the subtraction lost.
                let offset = origin[axis] - center[axis];
                let taken = origin[axis] - offset;
                moved += ((origin[axis] - (offset + taken)) + (taken - center[axis])).abs();
                reach += offset.abs();
                self.origin[axis][row] = offset * frame_scale;
                self.direction[axis][row] = direction[axis];
            }
            self.tmin[row] = min(tmin[at] * rate, T_LIMIT);
            self.tmax[row] =
                if tmin[at] <= tmax[at] { min(tmax[at] * rate, T_LIMIT) } else { -1.0 };
            self.length[row] = norm_squared(direction).sqrt();
            self.slack[row] = 1.01 * (moved * frame_scale);
            units[at] = shrink * frame_unit;
            let is_near = reach * frame_scale < 0.99 * farthest as f32;
            unfit |= u32::from(!(is_near & (size > 1.0 / NARROW_RANGE) & (size < NARROW_RANGE)));
        }
        // An `f64` in the loop above would halve its lanes.
        self.unit[first..][..len]
            .iter_mut()
            .zip(units)
            .for_each(|(wide, unit)| *wide = unit.into());
        unfit == 0
    }

    /// A collector's limit, staged. An infinite one stays so, even for a ray that needs `f64`.
    #[cfg(feature = "simd")]
    #[inline(always)]
    pub fn staged_t(&self, row: usize, limit: f64) -> f32 {
        ((limit - self.start[row]) / self.unit[row]) as f32
    }

    #[inline(always)]
    pub fn set(&mut self, row: usize, ray: &StagedRay) {
        for axis in 0..3 {
            (self.origin[axis][row], self.direction[axis][row]) =
                (ray.origin[axis], ray.direction[axis]);
        }
        (self.tmin[row], self.tmax[row]) = (ray.tmin, ray.tmax);
        (self.length[row], self.slack[row]) = (ray.length, ray.slack);
        (self.start[row], self.unit[row]) = (ray.start, ray.unit);
    }

    #[cfg(feature = "gpu")]
    #[inline(always)]
    pub fn get(&self, row: usize) -> StagedRay {
        let [origin, direction] =
            [&self.origin, &self.direction].each(|it| it.each_ref().each(|it| it[row]));
        let [tmin, tmax, length, slack] =
            [&self.tmin, &self.tmax, &self.length, &self.slack].map(|it| it[row]);
        StagedRay {
            origin,
            direction,
            tmin,
            tmax,
            length,
            slack,
            start: self.start[row],
            unit: self.unit[row],
        }
    }

    /// A row's [start](StagedRay::start) and [unit](StagedRay::unit).
    #[inline(always)]
    pub fn scale(&self, row: usize) -> [f64; 2] {
        [self.start[row], self.unit[row]]
    }

    /// Whether the ray is out of the filters' range.
    #[inline(always)]
    pub fn needs_f64(&self, row: usize) -> bool {
        self.unit[row] == 0.0
    }
}
