//! Finding the runs of a tile that can fly as beams.
//!
//! A beam's rays lie close to evenly spaced steps from its first ray to its last, as in a row of a
//! picture or a sweep of a lidar. Nothing is assumed: how far they stray is measured.
//! Derivation: docs/numerics.md, "Beams".

use std::ops::Range;

use super::{Beam, Beams, GROUP, MOST_GROUPS, group_of};
use crate::backend::simd::filter::{BeamEnds, RayLanes, Strays, dot, splat};
use crate::backend::simd::lanes::{Mask, TreeLanes};
use crate::bounds::HOST_ROUNDOFF;
use crate::bvh::Scale;
use crate::host::TILE;
use crate::host::stage::StagedRays;
use crate::vector::{cross, max, min, norm_squared, scale, sub};

/// A beam is at most this many [grains](Scale::grain) wide for each of its rays. Beyond that, its rays
/// share too few leaves.
const WIDTH_PER_RAY: f32 = 0.4;

/// Wider beams, in grains, reach many boxes that none of their rays does.
const MOST_WIDTH: f32 = 6.0;

/// How far a beam's rays may stray, in steps from one to the next.
const MOST_STRAY: f32 = 0.25;

/// How far they may be from even steps along the beam, in steps.
const MOST_SLIP: f32 = 2.0;

/// How far their directions' lengths may be from the ends', as a share.
const MOST_STRETCH: f32 = 0.125;

/// For those two limits, a step counts as at least this many grains.
const FINEST_STEP: f32 = 1.0 / 256.0;

/// How many groups of a tile are tried before it is taken to have no beams.
const PROBES: usize = 3;

type Vector = [f32; 3];

fn sum_abs([x, y, z]: Vector) -> f32 {
    x.abs() + y.abs() + z.abs()
}

/// A tile's rays, and the size of the tree that they are measured against.
pub(super) struct Survey<'a> {
    pub rays: &'a StagedRays,
    pub scale: Scale,
}

impl Survey<'_> {
    /// A quick look that turns most tiles of unrelated rays away.
    #[inline(always)]
    pub fn may_have_beams(&self, rows: usize) -> bool {
        let mut starts = (0..PROBES).map(|probe| rows / GROUP * probe / PROBES * GROUP);
        rows >= GROUP && starts.any(|start| self.is_narrow(start..start + GROUP))
    }

    /// The longest beam that starts at row `start` and ends by row `end`, as the next of `beams`.
    /// Returns its rows, unless there is none.
    #[inline(always)]
    pub fn fit<V: TreeLanes>(&self, start: usize, end: usize, beams: &mut Beams) -> Option<usize> {
        // Neighbouring beams tend to be alike, so the search starts near the last one's size.
        let last = beams.len.checked_sub(1).map_or(MOST_GROUPS, |last| beams.each[last].groups());
        let mut groups = (2 * last).min(MOST_GROUPS).min((end - start) / GROUP);
        while groups > 0 {
            let rows = start..start + groups * GROUP;
            if self.is_narrow(rows.clone()) && self.measure::<V>(rows.clone(), beams) {
                return Some(rows.len());
            }
            groups /= 2;
        }
        None
    }

    #[inline(always)]
    fn ray(&self, row: usize) -> (Vector, Vector) {
        let (StagedRays { origin: [ox, oy, oz], direction: [dx, dy, dz], .. }, row) =
            (self.rays, row % TILE);
        ([ox[row], oy[row], oz[row]], [dx[row], dy[row], dz[row]])
    }

    /// About the `t` at which the ray in `row` is among the tree's leaves.
    #[inline(always)]
    fn typical_t(&self, row: usize) -> f32 {
        let (Scale { center, radius, .. }, row) = (self.scale, row % TILE);
        let distance = max(0.6 * sum_abs(sub(self.ray(row).0, center)), 0.5 * radius);
        min(distance / self.rays.length[row], self.rays.tmax[row].abs())
    }

    #[inline(always)]
    fn is_narrow(&self, rows: Range<usize>) -> bool {
        let (first, last) = (self.ray(rows.start), self.ray(rows.end - 1));
        let width = sum_abs(sub(last.0, first.0))
            + sum_abs(sub(last.1, first.1)) * self.typical_t(rows.start);
        width < self.scale.grain * min(WIDTH_PER_RAY * rows.len() as f32, MOST_WIDTH)
    }

    /// Adds `rows` to `beams`, if they head the same way on each axis and stray little.
    #[inline(always)]
    fn measure<V: TreeLanes>(&self, rows: Range<usize>, beams: &mut Beams) -> bool {
        let ends @ [first, last] = [self.ray(rows.start), self.ray(rows.end - 1)];
        let (shift, turn, t) =
            (sub(last.0, first.0), sub(last.1, first.1), self.typical_t(rows.start));
        let guess = if sum_abs(turn) * t > sum_abs(shift) {
            Guess::by_direction(first.1, turn)
        } else {
            Guess::by_origin(shift)
        };
        let signs = [0, 1, 2].map(|axis| 1.0_f32.copysign(first.1[axis] + last.1[axis]));
        let (rays, zero, one) = (self.rays, V::splat(0.0), V::splat(1.0));
        let [mut origin_stray, mut direction_stray, mut slip, mut stretch] = [zero; 4];
        let (mut backwards, mut slack, mut tmin, mut tmax) =
            (zero, zero, V::splat(f32::MAX), zero - one);
        let (mut counts, steps) =
            (V::load(&[0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0]), rows.len() - 1);
        for row in rows.clone().step_by(GROUP).map(|row| row % TILE) {
            let RayLanes { origin, direction, .. } = group_of::<V>(rays, &rays.tmax, row);
            let offset = sub(origin, splat(first.0));
            let even = counts * V::splat(1.0 / steps as f32);
            let (factor, share) = guess.apply(offset, direction);
            for axis in 0..3 {
                origin_stray =
                    origin_stray.max(share.mul_sub(V::splat(shift[axis]), offset[axis]).abs());
                let offset = direction[axis].mul_sub(factor, V::splat(first.1[axis]));
                direction_stray =
                    direction_stray.max(share.mul_sub(V::splat(turn[axis]), offset).abs());
                backwards = backwards.min(direction[axis] * V::splat(signs[axis]));
            }
            (slip, stretch) = (slip.max((share - even).abs()), stretch.max((factor - one).abs()));
            slack = slack.max(V::load(&rays.slack[row..]));
            tmin = tmin.min(V::load(&rays.tmin[row..]));
            tmax = tmax.max(V::load(&rays.tmax[row..]));
            counts = counts + V::splat(GROUP as f32);
        }
        // The strays were themselves rounded.
        let widen = |stray: f32, size: f32| 1.01 * stray + 8.0 * HOST_ROUNDOFF * size;
        let strays = Strays {
            origin: widen(origin_stray.greatest(), sum_abs(shift)),
            direction: widen(direction_stray.greatest(), sum_abs(turn) + 1.0),
            rays: slip.greatest() * steps as f32,
        };
        let stretch = 1.01 * stretch.greatest();
        let step = (sum_abs(shift) + sum_abs(turn) * t) / steps as f32;
        let unit = max(step, FINEST_STEP * self.scale.grain);
        let is_tight = strays.origin + strays.direction * t < MOST_STRAY * unit;
        if !is_tight
            || stretch > MOST_STRETCH
            || strays.rays * step > MOST_SLIP * unit
            || backwards.lt(zero).bits() != 0
        {
            return false;
        }
        let (at, Beams { each, slabs, .. }) = (beams.len % (TILE / GROUP), &mut *beams);
        for (axis, sign) in signs.into_iter().enumerate() {
            // The one that is farthest ahead, and the one that is farthest behind.
            let extremes = |a: f32, b: f32, stray: f32| {
                [max(a * sign, b * sign) + stray, min(a * sign, b * sign) - stray]
            };
            let [ahead, behind] = extremes(first.0[axis], last.0[axis], strays.origin);
            let [fast, slow] = extremes(first.1[axis], last.1[axis], strays.direction);
            let speeds =
                [fast * (1.0 + 2.0 * stretch) * sign, max(slow, 0.0) * (1.0 - stretch) * sign];
            slabs.set_beam(at, axis, [ahead * sign, behind * sign], speeds);
        }
        (slabs.tmin[at], slabs.limit[at]) = (-(zero - tmin).greatest(), tmax.greatest());
        let ends = BeamEnds::new(ends, steps, strays, slack.greatest());
        each[at] = Beam { ends, start: rows.start as u16, len: rows.len() as u16 };
        beams.len += 1;
        true
    }
}

/// A way to guess how far along its beam a ray is, and what its direction must be multiplied by to lie
/// between the ends'. A bad guess only makes the ray stray.
enum Guess {
    /// The share of the way is the dot product of this with the origin's offset from the first.
    ByOrigin(Vector),
    /// The direction is `a·first + b·turn`, where `a` and `b` are its dot products with these.
    ByDirection([Vector; 2]),
}

impl Guess {
    #[inline(always)]
    fn by_origin(shift: Vector) -> Self {
        Self::ByOrigin(scale(shift, 1.0 / max(norm_squared(shift), 1e-30)))
    }

    /// For a fan of rays, whose directions may have any lengths.
    #[inline(always)]
    fn by_direction(first: Vector, turn: Vector) -> Self {
        let normal = cross(first, turn);
        let normal = scale(normal, 1.0 / max(norm_squared(normal), 1e-30));
        Self::ByDirection([cross(turn, normal), cross(normal, first)])
    }

    /// Returns the factor, and the share of the way from the first ray to the last. Both are finite.
    #[inline(always)]
    fn apply<V: TreeLanes>(&self, offset: [V; 3], direction: [V; 3]) -> (V, V) {
        let one = V::splat(1.0);
        let (factor, share) = match *self {
            Self::ByOrigin(share) => (one, dot(splat(share), offset)),
            Self::ByDirection([size, share]) => {
                let factor = one / dot(splat(size), direction).max(V::splat(0.5));
                (factor, dot(splat(share), direction) * factor)
            }
        };
        (factor, share.max(V::splat(0.0)).min(one))
    }
}
