//! Which rays of a beam may meet a triangle. Derivation: docs/numerics.md, "Beams".
//!
//! From a beam's first ray to its last, each of a triangle's weights changes almost linearly. So the
//! rays for which all three have one sign are a single stretch, which the two ends reveal.

use bytemuck::Zeroable;

use super::triangle::TriangleLanes;
use super::{cross, dot, reach, splat};
use crate::backend::simd::lanes::Lanes;
use crate::bounds::BEAM_ERROR;
use crate::vector::sub;

/// The most that rounding moves the ends of a stretch, in rays, with room to spare.
const STRETCH_SLOP: f32 = 1.0 / 64.0;

/// How far a beam's rays are from even steps between its first and its last.
#[derive(Clone, Copy)]
pub(in super::super) struct Strays {
    /// In each coordinate, from some point of the way.
    pub origin: f32,
    /// Likewise, once scaled by a factor near 1.
    pub direction: f32,
    /// How many steps that point is from the ray's own.
    pub rays: f32,
}

/// A beam's first and last ray, and what bounds the others.
#[derive(Clone, Copy, Zeroable)]
pub(in super::super) struct BeamEnds {
    origins: [[f32; 3]; 2],
    directions: [[f32; 3]; 2],
    /// The number of rays, less one.
    steps: f32,
    /// How many rays a stretch is widened by at each end.
    slop: f32,
    /// A weight is within `size · (fixed + growth · reach)` of its linear course.
    fixed: f32,
    growth: f32,
}

impl BeamEnds {
    /// Each end is an origin and a direction. `slack` is the greatest of the rays'.
    #[inline(always)]
    pub fn new(ends: [([f32; 3], [f32; 3]); 2], steps: usize, strays: Strays, slack: f32) -> Self {
        let sum_abs = |[x, y, z]: [f32; 3]| x.abs() + y.abs() + z.abs();
        let (origins, directions) = ([ends[0].0, ends[1].0], [ends[0].1, ends[1].1]);
        let shift = sum_abs(sub(origins[1], origins[0]));
        let turn = sum_abs(sub(directions[1], directions[0]));
        let (origin_stray, direction_stray) = (1.75 * strays.origin, 1.75 * strays.direction);
        let length = sum_abs(directions[0]) + turn + direction_stray;
        let growth = direction_stray + BEAM_ERROR * length;
        let fixed = 1.01 * length * (slack + origin_stray)
            + 0.26 * shift * turn
            + growth * (shift + origin_stray);
        Self {
            origins,
            directions,
            steps: steps as f32,
            slop: strays.rays + STRETCH_SLOP,
            fixed,
            growth,
        }
    }
}

/// For each lane's triangle: the first and the last ray that may meet it, counted from the beam's first.
/// If there is none, the first is infinite.
pub(in super::super) struct Stretch<V> {
    first: V,
    last: V,
}

impl<V: Lanes> Stretch<V> {
    #[inline(always)]
    pub fn overlaps(&self, [first, last]: [usize; 2]) -> V::Mask {
        self.first.le(V::splat(last as f32)) & V::splat(first as f32).le(self.last)
    }
}

impl<V: Lanes> TriangleLanes<V> {
    #[inline(always)]
    pub fn stretch(&self, beam: &BeamEnds) -> Stretch<V> {
        let (zero, one, normal) = (V::splat(0.0), V::splat(1.0), self.normal());
        let (mut weights, mut speeds) = ([[zero; 3]; 2], [zero; 2]);
        for end in 0..2 {
            let direction = splat(beam.directions[end]);
            let moment = cross(sub(self.corner, splat(beam.origins[end])), direction);
            let (second, third) = (dot(moment, self.edges[1]), zero - dot(moment, self.edges[0]));
            speeds[end] = dot(direction, normal);
            weights[end] = [speeds[end] - second - third, second, third];
        }
        let reach = reach(sub(self.corner, splat(beam.origins[0]))) + self.size;
        let error = self.size * reach.mul_add(V::splat(beam.growth), V::splat(beam.fixed));
        // Most rays that hit have weights of this sign. Those of the others add up to their speed.
        let sign = V::select((speeds[0] + speeds[1]).lt(zero), zero - one, one);
        let margin = error + (error - (speeds[0] * sign).min(speeds[1] * sign)).max(zero);
        let (mut skipped_first, mut skipped_last, mut worst) = (zero, zero, zero);
        for (first, last) in weights[0].into_iter().zip(weights[1]) {
            let (first, last) = (first.mul_add(sign, margin), last.mul_add(sign, margin));
            let rays_per_weight = V::splat(-beam.steps) / (first.abs() + last.abs()).max(margin);
            skipped_first = skipped_first.max(first * rays_per_weight);
            skipped_last = skipped_last.max(last * rays_per_weight);
            worst = worst.min(first.max(last));
        }
        let first = nearest_whole(skipped_first + V::splat(0.5 - beam.slop)).max(zero);
        let last = V::splat(beam.steps + beam.slop) - skipped_last;
        let is_met = first.le(last) & zero.le(worst);
        Stretch { first: V::select(is_met, first, V::splat(f32::INFINITY)), last }
    }
}

#[inline(always)]
fn nearest_whole<V: Lanes>(value: V) -> V {
    let shifter = V::splat((3 << 22) as f32);
    (value + shifter) - shifter
}
