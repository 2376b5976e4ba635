//! The second stage: exact arithmetic that keeps only the low 128 bits.

use std::cmp::Ordering;
use std::ops::{Add, Mul, Neg, Sub};

use super::{Number, Scaled, binary_exponent, decompose};
use crate::vector::{Ring, Vec3};

/// The exponent of zero: so high that a sum takes the other term's.
const ZERO_EXPONENT: i32 = 1 << 20;

/// A number `m · 2^exponent` whose integer `m` is known modulo 2^128.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Residue {
    low_bits: i128,
    exponent: i32,
}

impl Residue {
    #[inline(always)]
    fn of_difference(a: f64, b: f64) -> Self {
        // An exact difference often lies on a coarser grid than its terms. Subtracting the larger
        // term back is itself exact, so both checks pass only if nothing was lost.
        let rounded = a - b;
        if a - rounded == b && rounded + b == a {
            Self::of(rounded)
        } else {
            Self::of(a) - Self::of(b)
        }
    }
    /// Whether the low bits are all of a number whose magnitude is at most `ceiling`.
    pub fn is_whole(self, ceiling: f64) -> bool {
        // One spare bit covers the rounding of `ceiling`.
        ceiling.is_finite() && (ceiling == 0.0 || binary_exponent(ceiling) < self.exponent + 126)
    }

    /// Its sign, provided that it [is whole](Self::is_whole).
    pub fn sign(self) -> Ordering {
        self.low_bits.cmp(&0)
    }

    /// The number, provided that it [is whole](Self::is_whole).
    pub fn rounded(self) -> Scaled {
        if self.low_bits == 0 {
            return Scaled::ZERO;
        }
        Scaled::new(self.low_bits as f64, self.exponent)
    }
}

impl Ring for Residue {
    const IS_COSTLY: bool = true;
}

impl Number for Residue {
    #[inline]
    fn of(value: f64) -> Self {
        let (mantissa, exponent) = decompose(value).unwrap_or((0, ZERO_EXPONENT));
        Self { low_bits: mantissa.into(), exponent }
    }

    #[inline(never)]
    fn difference(a: f64, b: f64) -> Self {
        Self::of_difference(a, b)
    }

    #[inline(never)]
    fn between(from: Vec3, to: Vec3) -> [Self; 3] {
        [
            Self::of_difference(to[0], from[0]),
            Self::of_difference(to[1], from[1]),
            Self::of_difference(to[2], from[2]),
        ]
    }
}

impl Add for Residue {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        let (fine, coarse) =
            if self.exponent <= other.exponent { (self, other) } else { (other, self) };
        let shift = coarse.exponent.abs_diff(fine.exponent);
        Self { low_bits: fine.low_bits.wrapping_add(coarse.low_bits.unbounded_shl(shift)), ..fine }
    }
}

impl Mul for Residue {
    type Output = Self;

    #[inline(always)]
    #[expect(clippy::suspicious_arithmetic_impl, reason = "a product adds exponents")]
    fn mul(self, other: Self) -> Self {
        Self {
            low_bits: self.low_bits.wrapping_mul(other.low_bits),
            exponent: self.exponent + other.exponent,
        }
    }
}

impl Neg for Residue {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self { low_bits: self.low_bits.wrapping_neg(), ..self }
    }
}

impl Sub for Residue {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        self + -other
    }
}
