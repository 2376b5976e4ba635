//! Rays and points in a scene's frame, rounded to `f32` for the filters.
//!
//! Derivation: docs/numerics.md, "Staging".

use std::ops::Range;

use bytemuck::Zeroable;

use super::{Column, TILE};
use crate::driver::Isa;
use crate::driver::tile::Tile;
use crate::error_bounds::{HOST_ROUNDOFF, ORIGIN_LIMIT, T_LIMIT};
use crate::geom::{Frame, Ray};
use crate::vector::{Vec3, max_abs, min, norm_squared, scale, sub, sum_abs};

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
pub(super) const BLOCK: usize = 128;

/// As [`Rays::columns`](crate::geom::Rays::columns).
#[derive(Zeroable)]
#[repr(align(64))]
pub(super) struct RayColumns<T>(pub [[T; BLOCK]; 8]);

/// Some rows, a [`BLOCK`] at a time.
#[inline(always)]
pub(super) fn blocks(rows: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    (rows.start..rows.end).step_by(BLOCK).map(move |first| first..rows.end.min(first + BLOCK))
}

impl StagedRays {
    /// As [`StagedRay::new`], for some `rows` that start at a whole run. It may spoil the next few rows. Returns
    /// whether no ray needs `f64`.
    pub fn load(
        &mut self,
        isa: Isa,
        tile: &Tile,
        rows: Range<usize>,
        frame: &Frame,
        reach: f64,
    ) -> bool {
        self.start[rows.clone()].fill(0.0);
        #[cfg(feature = "simd")]
        if self.load_narrow(isa, tile, rows.clone(), frame, reach) {
            return true;
        }
        let (block, mut all_in_range) = (&mut RayColumns::zeroed(), true);
        for rows in blocks(rows) {
            tile.gather(isa, rows.clone(), &mut block.0);
            all_in_range &= isa.vectorized(
                #[inline(always)]
                || self.load_wide((*frame, reach, tile.rays.are_segments), block, rows),
            );
        }
        all_in_range
    }

    #[inline(always)]
    fn load_wide(
        &mut self,
        (frame, farthest, are_segments): (Frame, f64, bool),
        block: &RayColumns<f64>,
        rows: Range<usize>,
    ) -> bool {
        let (first, len, mut out_of_range) = (rows.start, rows.len(), 0);
        // This spares the loop its bounds checks.
        assert!(first < TILE && len <= BLOCK && first + len <= TILE);
        for at in 0..len {
            let ([ox, oy, oz, hx, hy, hz, tmin, tmax], row) = (&block.0, first + at);
            let ray =
                Ray::through([ox[at], oy[at], oz[at]], [hx[at], hy[at], hz[at]], are_segments);
            let ray =
                StagedRay::new(&frame, &Ray { tmin: tmin[at], tmax: tmax[at], ..ray }, farthest);
            self.set(row, &ray);
            out_of_range |= u64::from(ray.unit == 0.0);
        }
        out_of_range == 0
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

    #[inline(always)]
    pub fn get(&self, row: usize) -> StagedRay {
        use crate::vector::Each;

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
