//! Which of a fan's directions may lead into a box, from tables that serve every point.
//!
//! A ray meets a box only if it does so as seen along each axis. Seen so, the box fills a range of *bearings*, and
//! the directions within a range are the difference of two sets that are listed beforehand.
//!
//! Derivation: docs/numerics.md, "Fans".

use bytemuck::Zeroable;

use crate::driver::exposure::{FAN, FanBits};
use crate::error_bounds::BEARING_ERROR;
use crate::lanes::{Lanes, TreeLanes};
use crate::vector::Vec3;

/// A bit for each ray of a fan, in the words of a vector.
pub(super) type RaySet = [u32; FAN / 32];

/// The size of a set.
#[inline(always)]
pub(super) fn count<V: TreeLanes>(rays: V) -> u32 {
    let [a, b, c, d]: FanBits = bytemuck::cast(rays.to_array());
    a.count_ones() + b.count_ones() + c.count_ones() + d.count_ones()
}

/// The most steps of a whole turn, and the places that each axis has for them.
const MOST_STEPS: usize = 1 << 13;
const STEP_ROOM: usize = 2 * MOST_STEPS;

/// The steps of a turn, for the root of the number of directions.
const FINENESS: usize = 64;

/// The steps before bearing 0 that have a place.
const LEAD: usize = 2;

/// Added to a number that is not negative, this leaves its nearest integer in the low bits.
const INTEGER: f32 = (1 << 23) as f32;

/// For each axis, the two others.
const PLANES: [[usize; 2]; 3] = [[0, 1], [1, 2], [2, 0]];

/// Any `u16` is a place in either table.
#[derive(Zeroable)]
#[repr(C, align(64))]
pub(super) struct Bearings {
    /// For each axis and each count: the first so many directions by their bearing. In a second turn each is taken
    /// out again.
    sets: [u32; (1 << 16) + FAN / 32],
    /// For each axis and each step of one and a half turns: the place of the set of all directions before it.
    places: [u16; 1 << 16],
    steps: f32,
}

/// It grows with the angle of a vector that is not zero, from 0 to 4.
fn bearing(x: f64, y: f64) -> f64 {
    let (x, y) = (x / x.abs().max(y.abs()), y / x.abs().max(y.abs()));
    let share = y / (x.abs() + y.abs());
    if x.is_sign_negative() { 3.0 - share } else { 1.0 + share }
}

impl Bearings {
    /// For a fan's `directions`, which are among so many in `all`.
    pub fn fill(&mut self, directions: &[Vec3], all: usize) {
        let (len, steps) =
            (directions.len(), (FINENESS * all.isqrt()).next_power_of_two().min(MOST_STEPS));
        for (axis, [x, y]) in PLANES.into_iter().enumerate() {
            // A direction along the axis gets a NaN, and so step 0. It matters only where a box fills the whole turn.
            let key = |(ray, it): (u32, &Vec3)| {
                ((bearing(it[x], it[y]) * (steps / 4) as f64) as usize % steps * FAN) as u32 | ray
            };
            let mut keys: Vec<_> = (0..).zip(directions).map(key).collect();
            keys.sort_unstable();
            let (first, mut set) = (axis * 2 * FAN, RaySet::default());
            for (out, key) in
                self.sets.as_chunks_mut().0[first..].iter_mut().zip(keys.iter().chain(&keys))
            {
                *out = set;
                set[*key as usize % FAN / 32] ^= 1 << (key % 32);
            }
            // The lead is at the end of a turn before the first.
            let (places, mut next) =
                (&mut self.places[axis * STEP_ROOM..][..steps * 3 / 2 + 4 * LEAD], 0);
            for rank in len..4 * len {
                let step = keys[rank % len] as usize / FAN + rank / len * steps;
                let end = (step + LEAD + 1).saturating_sub(2 * steps).min(places.len());
                places[next..end].fill(((first + rank % (2 * len)) * FAN / 32) as u16);
                next = end;
            }
            places[next..].fill((first * FAN / 32) as u16);
        }
        self.steps = steps as f32;
    }

    /// For eight boxes, given the least and the greatest offset to each on every axis.
    #[inline(always)]
    pub fn ranges<V: TreeLanes>(&self, boxes: [[V; 2]; 3]) -> Ranges {
        let (zero, turn, sign) = (V::splat(0.0), V::splat(self.steps), V::splat(-0.0));
        let (quarter, mut out) = (V::splat(self.steps / 4.0), [[[0.0; 8]; 2]; 3]);
        for (axis, [x, y]) in PLANES.into_iter().enumerate() {
            let ([left, right], [bottom, top]) = (boxes[x], boxes[y]);
            let (is_right, is_left, is_above, is_below) =
                (left.gt(zero), right.lt(zero), bottom.gt(zero), top.lt(zero));
            let (near_x, near_y) =
                (V::select(is_right, left, right), V::select(is_above, bottom, top));
            // The corners at the two ends of its outline, counter-clockwise.
            let corners = [
                [
                    V::select(is_above, right, V::select(is_below, left, near_x)),
                    V::select(is_right, bottom, V::select(is_left, top, near_y)),
                ],
                [
                    V::select(is_above, left, V::select(is_below, right, near_x)),
                    V::select(is_right, top, V::select(is_left, bottom, near_y)),
                ],
            ];
            let (base, margin) =
                (INTEGER + (axis * STEP_ROOM + LEAD) as f32, self.steps * BEARING_ERROR + 0.5);
            let mut ends = [zero; 2];
            for (end, ([x, y], margin)) in corners.into_iter().zip([-margin, margin]).enumerate() {
                let share = (y / (x.abs() + y.abs())).xor(x.and(sign));
                let middle = V::splat(self.steps / 2.0 + margin) - quarter.xor(x.and(sign));
                ends[end] = share.mul_add(quarter, middle) + V::splat(base);
            }
            let is_apart = is_right | is_left | is_above | is_below;
            let [first, last] = [
                V::select(is_apart, ends[0], V::splat(base)),
                V::select(is_apart, ends[1], V::splat(base)),
            ];
            first.store(&mut out[axis][0]);
            V::select(last.le(first), last + turn, last).store(&mut out[axis][1]);
        }
        Ranges(out)
    }

    /// Those of some `rays` that may lead into one of the boxes.
    #[inline(always)]
    pub fn reaching<V: TreeLanes>(&self, Ranges(ranges): &Ranges, lane: usize, mut rays: V) -> V {
        for [first, last] in ranges {
            rays = rays.and(self.before::<V>(first[lane]).xor(self.before(last[lane])));
        }
        rays
    }

    #[inline(always)]
    fn before<V: Lanes>(&self, step: f32) -> V {
        V::load_bits(&self.sets[usize::from(self.places[usize::from(step.to_bits() as u16)])..])
    }
}

/// For each axis, the step at which each of eight boxes begins and the one after its end, in their low bits.
pub(super) struct Ranges([[[f32; 8]; 2]; 3]);

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;
    use crate::lanes::{Kernel, SimdLevel, Supported};
    use crate::scratch::scratch;

    /// How many directions are kept for a box, and whether this one is among them.
    struct Lookup<'a>(&'a Bearings, [[f32; 2]; 3], usize);

    impl Kernel<(u32, bool)> for Lookup<'_> {
        #[inline(always)]
        fn run<V: TreeLanes>(self) -> (u32, bool) {
            let Self(bearings, [x, y, z], aimed) = self;
            let ranges = bearings.ranges([x.map(V::splat), y.map(V::splat), z.map(V::splat)]);
            let rays = bearings.reaching(&ranges, 0, V::splat_bits(u32::MAX));
            (count(rays), rays.to_array()[aimed / 32].to_bits() >> (aimed % 32) & 1 == 1)
        }
    }

    /// Each corner is rounded from a line on which two steps meet, so that the least error takes it to the wrong one.
    #[test]
    fn a_direction_at_a_corner_reaches_its_box() {
        let (mut random, mut bearings) = (Rng::with_seed(1), scratch!(Bearings));
        for all in [FAN, 1 << 20].repeat(8) {
            let mut corner = |_| {
                let (step, length) = (f64::from(random.u32(..=256)), 1.0 + 1e3 * random.f64());
                let mut corner = [step, 256.0 - step, 256.0 * random.f64()];
                corner.rotate_left(random.usize(..3));
                corner.map(|it| f64::from((it * length * [-1.0, 1.0][random.usize(..2)]) as f32))
            };
            let corners: Vec<Vec3> = (0..FAN).map(&mut corner).collect();
            bearings.fill(&corners, all);
            for (aimed, corner) in corners.iter().enumerate() {
                let planes = corner.map(|it| [it as f32, it as f32 + 10.0 * random.f32() - 5.0]);
                let planes = planes.map(|[a, b]| [a.min(b), a.max(b)]);
                for level in SimdLevel::available().filter_map(Supported::new) {
                    let (kept, has_aimed) = level.run_up_to_avx2(Lookup(&bearings, planes, aimed));
                    assert!(has_aimed && kept < 16, "{level:?}: {kept} directions for {planes:?}");
                }
            }
        }
    }
}
