//! The part of a mesh's winding number that its boundary gives, to any precision.
//!
//! With the signed crossings `N` of the ray along +x, `w = N − Σ arg z / 2π`, where each edge of the boundary has a
//! complex number `z`. The sum over 2π is the boundary's *turns*. The point must not be on an edge.
//!
//! Derivation: docs/solid-numerics.md, "Winding numbers".

use std::cmp::Ordering;
use std::f64::consts::TAU;

use crate::doubles::{Doubles, DoublesKernel};
use crate::exact::{Big, Number, Scaled, sign};
use crate::vector::{Each, Ring, Vec3, norm_squared, scale, sub};

/// A mesh holds the points whose winding number exceeds this in magnitude: 1/2 − 2^-32.
pub(crate) const THRESHOLD: f64 = 0.5 - 1.0 / (1_u64 << 32) as f64;
/// The error of either part of a rounded `z`, relative to its terms (32 · 2^-53).
const PART_ERROR: f64 = 16.0 * f64::EPSILON;
/// The error of an angle for each multiplication or `atan2` (8 · 2^-53).
const STEP_ERROR: f64 = 4.0 * f64::EPSILON;
/// The lanes take an edge only if the terms of `z` are under this many times its real part.
const MOST_TERMS: f64 = 16.0;
/// So a product of this many cannot overflow.
const FACTORS: usize = 128;

/// A number of turns, and a bound on its error.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Turns {
    pub value: f64,
    pub error: f64,
}

impl Turns {
    /// Whether a point with these `crossings` is inside, if the error allows saying so.
    #[inline]
    pub fn holds(self, crossings: i32) -> Option<bool> {
        let winding = (f64::from(crossings) - self.value).abs();
        ((winding - THRESHOLD).abs() > self.error + STEP_ERROR * winding)
            .then_some(winding > THRESHOLD)
    }

    /// Adds an angle.
    #[inline]
    fn add(&mut self, angle: f64, error: f64) {
        self.value += angle / TAU;
        self.error += (error + STEP_ERROR * angle.abs()) / TAU + f64::EPSILON * self.value.abs();
    }
}

/// A boundary as one point sees it.
#[derive(Clone, Copy)]
pub(crate) struct Outline<'a> {
    pub point: Vec3,
    pub edges: &'a [[Vec3; 2]],
    /// A power of two that brings the edges to a moderate size.
    pub scale: f64,
}

/// An edge's `z`, times a positive number.
struct Rounded<D: Doubles> {
    parts: [D; 2],
    /// What the error of each part is relative to.
    terms: [D; 2],
    /// Whether neither overflow nor underflow can matter.
    is_moderate: D::Mask,
}

/// The turns in `f64`.
impl DoublesKernel<Turns> for Outline<'_> {
    #[inline(always)]
    fn run<D: Doubles>(self) -> Turns {
        let (zero, one, mut turns) = (D::splat(0.0), D::splat(1.0), Turns::default());
        for edges in self.edges.chunks(FACTORS * D::COUNT) {
            let (mut product, mut wraps, mut sizes) = ([one, zero], zero, zero);
            for first in (0..edges.len()).step_by(D::COUNT) {
                let edge = |lane: usize| &edges[(first + lane).min(edges.len() - 1)];
                let ends = [
                    D::gather(
                        #[inline(always)]
                        |lane| &edge(lane)[0],
                    ),
                    D::gather(
                        #[inline(always)]
                        |lane| &edge(lane)[1],
                    ),
                ];
                let Rounded { parts: [real, imaginary], terms, is_moderate } = self.rounded(ends);
                let present = crate::bits::first_bits(D::COUNT.min(edges.len() - first));
                let is_plain = terms[0].max(terms[1]).lt(D::splat(MOST_TERMS) * real);
                let is_plain = is_plain & is_moderate & D::mask(present);
                let reciprocal = one / real;
                let slope = D::select(is_plain, imaginary * reciprocal, zero);
                sizes = sizes + D::select(is_plain, terms[1] * reciprocal, zero);
                // A step is well under a right angle, so from the left it can only cross the negative axis.
                let [x, y] = product;
                product = [x - y * slope, y + x * slope];
                let below =
                    D::select(product[1].lt(zero), one, zero) - D::select(y.lt(zero), one, zero);
                wraps = wraps + D::select(x.lt(zero), below, zero);
                for lane in crate::bits::SetBits(present & !D::bits(is_plain)) {
                    self.add_edge(*edge(lane), &mut turns);
                }
            }
            let ([x, y], wraps, sizes) = (product.each(D::spill), wraps.spill(), sizes.spill());
            let steps = (edges.len().div_ceil(D::COUNT) + 1) as f64 * STEP_ERROR;
            for lane in 0..D::COUNT.min(edges.len()) {
                let error = (MOST_TERMS + 2.0) * PART_ERROR * sizes[lane] + steps;
                turns.add((y[lane] + 0.0).atan2(x[lane]) + TAU * wraps[lane], error);
            }
        }
        turns
    }
}

impl Outline<'_> {
    #[inline(always)]
    fn rounded<D: Doubles>(&self, [from, to]: [[D; 3]; 2]) -> Rounded<D> {
        /// The first two numbers of an end's spinor: the second is the factor of its y and z.
        #[inline(always)]
        fn spinor<D: Doubles>([x, y, z]: [D; 3]) -> (D, D, D::Mask) {
            let across = y * y + z * z;
            let (sum, is_ahead) = ((x * x + across).sqrt() + x.abs(), x.gt(D::splat(0.0)));
            let is_moderate = sum.gt(D::splat(1e-30)) & sum.lt(D::splat(1e30));
            (D::select(is_ahead, across, sum), D::select(is_ahead, sum, D::splat(1.0)), is_moderate)
        }
        let (point, factor) = (self.point.each(D::splat), D::splat(self.scale));
        let (a, b) = (scale(sub(from, point), factor), scale(sub(to, point), factor));
        let (edge, (u, k, is_moderate), (v, l, is_too)) =
            (scale(sub(to, from), factor), spinor(a), spinor(b));
        let (along, both) = (u * v, k * l);
        let ([yy, zz], [yz, zy]) = ([a[1] * b[1], a[2] * b[2]], [a[1] * edge[2], a[2] * edge[1]]);
        let terms = [along + both * (yy.abs() + zz.abs()), both * (yz.abs() + zy.abs())];
        Rounded {
            parts: [along + both * (yy + zz), both * (yz - zy)],
            terms,
            is_moderate: is_moderate & is_too & terms[0].gt(D::splat(1e-150)),
        }
    }

    /// For an edge whose angle is large, or whose `z` has cancelled.
    #[inline(never)]
    fn add_edge(&self, edge: [Vec3; 2], turns: &mut Turns) {
        let Rounded { parts: [real, imaginary], terms, is_moderate } = self.rounded::<f64>(edge);
        let share = (terms[0] + terms[1]) / real.abs().max(imaginary.abs());
        if is_moderate && share < 256.0 {
            turns.add(self.signed(edge, imaginary.abs().atan2(real)), 2.0 * PART_ERROR * share);
        } else {
            turns.add(self.signed(edge, unsigned_angle(&self.precise(edge, 60))), STEP_ERROR);
        }
    }

    /// Gives an edge's angle the sign of the imaginary part, as seen from the point moved by (ε, ε², ε³).
    fn signed(&self, [a, b]: [Vec3; 2], angle: f64) -> f64 {
        let [_, y, z] = self.point;
        let side = sign!(N => {
            N::difference(a[1], y) * N::difference(b[2], z) - N::difference(a[2], z) * N::difference(b[1], y)
        });
        let order = |p: f64, q: f64| p.partial_cmp(&q).unwrap_or(Ordering::Equal);
        if side.then(order(a[2], b[2])).then(order(b[1], a[1])).is_lt() { -angle } else { angle }
    }

    /// A positive multiple of an edge's `z`, with an angle within 2^-`bits`.
    fn precise(&self, edge: [Vec3; 2], bits: usize) -> [Big; 2] {
        let mut z = [Big::of(1.0), Big::of(0.0)];
        // No two finite ends cancel by more than the last of these.
        for cancelled in [32, 512, 8192] {
            let [a, b] = edge
                .each(|end| precise_spinor(Big::between(self.point, end), bits + cancelled + 8));
            let size = (norm_squared(a.clone()) * norm_squared(b.clone())).rounded().sqrt();
            let ([u, ay, az], [v, by, bz]) = (a, b);
            let [real, imaginary] = product([ay, -az], [by, bz]);
            z = [real + u * v, imaginary];
            let length = z[0].rounded().abs() + z[1].rounded().abs();
            if length.compare(size * Scaled::new(1.0, -(cancelled as i32))).is_gt() {
                break;
            }
        }
        z
    }

    /// The turns from big numbers, and the product of all `z` with an angle within 2^-`bits`.
    fn precise_product(&self, bits: usize) -> (Turns, [Big; 2]) {
        let (bits, mut turns, mut all) =
            (bits + 36, Turns::default(), [Big::of(1.0), Big::of(0.0)]);
        for &edge in self.edges {
            let z = self.precise(edge, bits);
            turns.add(self.signed(edge, unsigned_angle(&z)), STEP_ERROR);
            all = Big::shortened(product(all, z), bits);
        }
        // The sum is good for the whole turns, and the product for the rest.
        let rest = unsigned_angle(&all) / if all[1].sign().is_lt() { -TAU } else { TAU };
        let value = (turns.value - rest).round() + rest;
        (Turns { value, error: STEP_ERROR * (1.0 + value.abs()) }, all)
    }

    /// The turns to the precision of an `f64`.
    pub fn precise_turns(&self) -> Turns {
        self.precise_product(60).0
    }

    /// Whether a point with these `crossings` is inside, exactly. The precision rises until that is certain, which
    /// ends since no winding number equals the threshold.
    pub fn holds(&self, crossings: i32) -> bool {
        let mut bits = 64;
        loop {
            let (turns, mut power) = self.precise_product(bits + 40);
            if let Some(holds) = turns.holds(crossings) {
                return holds;
            }
            // Times 2^32 the threshold is whole, so the angle of this power is what `w` falls short of it by.
            for _ in 0..32 {
                power = Big::shortened(product(power.clone(), power), bits + 48);
            }
            let [real, shortfall] = power.each(|part| part.rounded());
            if shortfall.abs().compare(real * Scaled::new(1.0, -(bits as i32))).is_gt() {
                return shortfall.sign().is_lt() == (f64::from(crossings) > turns.value);
            }
            bits *= 2;
        }
    }
}

/// A positive multiple of `(|end| − x, y, z)`, with each number within a relative 2^-`bits`; or its limit, if the ray
/// meets the end.
fn precise_spinor(end: [Big; 3], bits: usize) -> [Big; 3] {
    let (length, [x, y, z]) = (norm_squared(end.clone()).sqrt(bits), end);
    if x.sign().is_le() {
        return [length - x, y, z];
    }
    let (across, sum) = (y.clone() * y.clone() + z.clone() * z.clone(), length + x);
    if across.sign().is_eq() {
        [0.0, -1.0, 0.0].each(Big::of)
    } else {
        [across, y * sum.clone(), z * sum]
    }
}

fn product<N: Ring>([a, b]: [N; 2], [c, d]: [N; 2]) -> [N; 2] {
    [a.clone() * c.clone() - b.clone() * d.clone(), a * d + b * c]
}

/// From 0 to π.
fn unsigned_angle([real, imaginary]: &[Big; 2]) -> f64 {
    let (x, y) = (real.rounded(), imaginary.rounded().abs());
    let length = x.abs() + y;
    if length.is_zero() { 0.0 } else { (y / length).to_f64().atan2((x / length).to_f64()) }
}

#[cfg(test)]
mod tests;
