//! A hit that is no near tie, in plain `f64` with no branch that is hard to predict: one facet is passed
//! while the path is clearly behind all others. Derivation: docs/sweep-numerics.md, "Clear entries".

use super::{ACROSS, Facet, MinkowskiSum};
use crate::primitive::{BoxFace, Triangle};
use crate::vector::{Vec3, cross, dot, max, max_abs, sub};

/// Bounds the error of a gap at a time, for each unit of its facet's weight and of the lengths involved.
const ROUNDING: f64 = 16.0 * f64::EPSILON;

/// The other facets must stay behind from this share of the time before the entry to as much after it.
const SPAN: f64 = 1e-7;

/// Six faces, two sides of a triangle and nine pairs of edges, and room for whole vectors.
const PLACES: usize = 20;

/// Each facet's [terms](MinkowskiSum::terms), and the sum of the magnitudes that its direction is made from.
struct Facets {
    gaps: [f64; PLACES],
    speeds: [f64; PLACES],
    weights: [f64; PLACES],
}

impl Facets {
    /// A facet that the sum lacks is left infinitely far behind.
    #[inline(always)]
    fn set(&mut self, place: usize, exists: bool, [gap, speed, weight]: [f64; 3]) {
        self.gaps[place] = if exists { gap } else { f64::NEG_INFINITY };
        (self.speeds[place], self.weights[place]) = (speed, weight);
    }
}

impl MinkowskiSum<'_> {
    #[inline(always)]
    pub(super) fn clear_entry(&self) -> Option<Facet> {
        let (from, zeros) = (self.sweep.from, [0.0; PLACES]);
        let mut facets =
            Facets { gaps: [f64::NEG_INFINITY; PLACES], speeds: zeros, weights: zeros };
        let (low, high, motion) =
            (sub(self.bounds.min, from), sub(self.bounds.max, from), sub(self.sweep.to, from));
        for axis in 0..3 {
            let exists = self.triangle.is_none() | (self.bounds.min[axis] < self.bounds.max[axis]);
            facets.set(2 * axis, exists, [low[axis] - self.half[axis], motion[axis], 1.0]);
            facets.set(2 * axis + 1, exists, [-high[axis] - self.half[axis], -motion[axis], 1.0]);
        }
        if let Some((triangle, signs)) = self.triangle {
            self.set_triangle(&mut facets, triangle, signs, motion);
        }
        let Facets { gaps, speeds, weights } = &facets;
        // Times that are not negative order as their bits do, whose last five can name the facet.
        let mut keys = [0.0; PLACES];
        for (place, key) in keys.iter_mut().enumerate() {
            let time = max(gaps[place] / max(speeds[place], f64::MIN_POSITIVE), 0.0);
            *key = f64::from_bits(if speeds[place] > 0.0 {
                time.to_bits() & !31 | place as u64
            } else {
                0
            });
        }
        let at = keys.into_iter().fold(0.0, max).to_bits() as usize % 32;
        let t = gaps.get(at)? / speeds[at];
        let travel = t * max_abs(motion);
        let lengths = max(max_abs(low), max_abs(high)) + max_abs(self.half) + travel;
        let uncertainty = |place: usize, length: f64| weights[place] * length + 1e-200;
        let is_behind = |&place: &usize| {
            gaps[place] - t * speeds[place] + uncertainty(place, ROUNDING * lengths + SPAN * travel)
                < 0.0
        };
        let is_clear = (SPAN * t * speeds[at] > uncertainty(at, ROUNDING * lengths))
            & (t > 1e-100)
            & (t + SPAN < 1.0)
            & (lengths < 1e90)
            & ((0..PLACES).filter(is_behind).count() == PLACES - 1);
        is_clear.then(|| self.facet_at(at))
    }

    #[inline(always)]
    fn set_triangle(&self, facets: &mut Facets, triangle: &Triangle, signs: Vec3, motion: Vec3) {
        let ([a, b, c], from, half) = (triangle.corners, self.sweep.from, self.half);
        let (edges, starts) =
            ([sub(b, a), sub(c, b), sub(a, c)], [sub(from, a), sub(from, b), sub(from, c)]);
        let normal @ [x, y, z] = cross(edges[0], edges[1]);
        let (height, reach) = (dot(normal, starts[0]), dot([x.abs(), y.abs(), z.abs()], half));
        let (rise, weight) = (dot(normal, motion), 6.0 * max_abs(edges[0]) * max_abs(edges[1]));
        facets.set(6, true, [height - reach, -rise, weight]);
        facets.set(7, true, [-height - reach, rise, weight]);
        for (axis, [i, j]) in ACROSS.into_iter().enumerate() {
            for (corner, (edge, start)) in edges.into_iter().zip(starts).enumerate() {
                let (u, v) = (signs[axis] * edge[j], -signs[axis] * edge[i]);
                let gap = u * start[i] + v * start[j] - (u.abs() * half[i] + v.abs() * half[j]);
                let numbers = [gap, -(u * motion[i] + v * motion[j]), u.abs() + v.abs()];
                facets.set(8 + 3 * axis + corner, (u != 0.0) & (v != 0.0), numbers);
            }
        }
    }

    fn facet_at(&self, place: usize) -> Facet {
        match place {
            0..6 => Facet::Face(BoxFace::new(place / 2, place % 2 == 1)),
            6 | 7 => Facet::Plane { is_front: place == 6 },
            _ => {
                let (axis, first) = ((place - 8) / 3, (place - 8) as u8 % 3);
                let (second, is_turned) = ((first + 1) % 3, self.triangle().1[axis] < 0.0);
                let ends = if is_turned { [second, first] } else { [first, second] };
                Facet::Edges { axis: axis as u8, ends }
            }
        }
    }
}
