//! Whether a ray leaves on the side of its point's normal, and at what cosine.
//!
//! Derivation: docs/numerics.md, "Facing a normal".

use super::{FAN, FanBits};
use crate::bits::{SetBits, first_bits};
use crate::doubles::{Doubles, DoublesKernel};
use crate::driver::Isa;
use crate::error_bounds::SOLVE_ERROR;
use crate::exact::{Number, sign, values};
use crate::geom::Ray;
use crate::predicate::unit;
use crate::vector::{Vec3, dot, max, norm_squared, normalize, scale, sub};

/// The cosine between a normal and a ray, if that is positive, exactly.
#[inline(never)]
pub(crate) fn cosine(normal: Vec3, ray: &Ray) -> Option<f64> {
    if sign!(N => dot(N::between([0.0; 3], normal), N::between(ray.tail, ray.head))).is_le() {
        return None;
    }
    Some(max(dot(normalize(normal)?, unit(values!(N => N::between(ray.tail, ray.head)))?), 0.0))
}

/// A vector for each of up to [`FAN`] rays, or one for all.
#[derive(Clone, Copy)]
pub(super) enum Vectors<'a> {
    Each(&'a [[f64; FAN]; 3]),
    One(Vec3),
}

impl Vectors<'_> {
    /// As columns, which end in zeros.
    pub fn columns(vectors: impl Iterator<Item = Vec3>) -> [[f64; FAN]; 3] {
        let mut columns = [[0.0; FAN]; 3];
        for (at, vector) in vectors.enumerate() {
            (0..3).for_each(|axis| columns[axis][at] = vector[axis]);
        }
        columns
    }

    #[inline(always)]
    fn lanes<D: Doubles>(self, at: usize) -> [D; 3] {
        match self {
            Self::Each([x, y, z]) => [D::load(&x[at..]), D::load(&y[at..]), D::load(&z[at..])],
            Self::One([x, y, z]) => [D::splat(x), D::splat(y), D::splat(z)],
        }
    }
}

/// Some rays and their normals.
pub(super) struct Facing<'a> {
    pub len: usize,
    /// Of unit length, or zero.
    pub normals: Vectors<'a>,
    /// The starts of segments.
    pub tails: Option<Vectors<'a>>,
    /// Their ends, or else the directions as the normals are.
    pub heads: Vectors<'a>,
    pub cosines: &'a mut [f64; FAN],
}

impl Facing<'_> {
    /// Those that leave on their normal's side, whose cosines it writes. `given` has a ray and its normal as they are.
    #[inline(always)]
    pub fn open(mut self, isa: Isa, given: impl Fn(usize) -> (Vec3, Ray)) -> FanBits {
        let [mut open, doubts] = isa.in_doubles(&mut self);
        for (word, doubts) in doubts.into_iter().enumerate() {
            for at in SetBits(doubts).map(|bit| 64 * word + bit).take_while(|&at| at < self.len) {
                let (normal, ray) = given(at);
                let exact = cosine(normal, &ray);
                open[word] |= u64::from(exact.is_some()) << (at % 64);
                self.cosines[at] = exact.unwrap_or(0.0);
            }
        }
        std::array::from_fn(|word| open[word] & first_bits(self.len.saturating_sub(64 * word)))
    }
}

/// The rays that certainly do, and those that may.
impl DoublesKernel<[FanBits; 2]> for &mut Facing<'_> {
    #[inline(always)]
    fn run<D: Doubles>(self) -> [FanBits; 2] {
        let Facing { normals, tails, heads, len, .. } = *self;
        // The commonest case has a loop of its own.
        if let (Vectors::One(_), None, Vectors::Each(_)) = (normals, tails, heads) {
            return signs(
                len,
                self.cosines,
                #[inline(always)]
                |at| dot(normals.lanes::<D>(at), heads.lanes(at)),
            );
        }
        signs(
            len,
            self.cosines,
            #[inline(always)]
            |at| {
                let Some(tails) = tails else {
                    return dot(normals.lanes::<D>(at), heads.lanes(at));
                };
                let way = sub(heads.lanes::<D>(at), tails.lanes(at));
                let square = norm_squared(way);
                let is_moderate = square.gt(D::splat(1e-200)) & square.lt(D::splat(1e200));
                D::select(is_moderate, dot(normals.lanes(at), way) / square.sqrt(), D::splat(0.0))
            },
        )
    }
}

/// The same from the `cosine` of each of `len` rays, which it also writes.
#[inline(always)]
fn signs<D: Doubles>(
    len: usize,
    cosines: &mut [f64; FAN],
    cosine: impl Fn(usize) -> D,
) -> [FanBits; 2] {
    let [mut certain, mut doubts] = [FanBits::default(); 2];
    for (word, out) in certain.iter_mut().zip(&mut doubts).enumerate().take(len.div_ceil(64)) {
        let [mut open, mut possible] = [0; 2];
        for at in (0..64).step_by(D::COUNT).map(|at| 64 * word + at) {
            if at % 16 == 0 && at >= len {
                break;
            }
            let cosine = cosine(at);
            cosine.store(&mut cosines[at..]);
            open |= D::bits(cosine.gt(D::splat(SOLVE_ERROR))) << (at % 64);
            possible |= D::bits(cosine.gt(D::splat(-SOLVE_ERROR))) << (at % 64);
        }
        (*out.0, *out.1) = (open, possible & !open);
    }
    [certain, doubts]
}

/// A direction as [`Facing`] takes it.
pub(super) fn unit_or_zero(vector: Vec3) -> Vec3 {
    let square = norm_squared(vector);
    if (1e-200..1e200).contains(&square) {
        scale(vector, 1.0 / square.sqrt())
    } else {
        normalize(vector).unwrap_or_default()
    }
}
