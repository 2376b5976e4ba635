//! The last stage: exact arithmetic of any size.

use std::cmp::Ordering;
use std::ops::{Add, Mul, Neg, Sub};

use dashu_int::IBig;
use dashu_int::ops::{BitTest, SquareRoot};

use super::{Number, Scaled, decompose};
use crate::vector::{Each, Ring, Vec3};

/// The number `mantissa · 2^exponent`.
#[derive(Debug)]
pub(crate) struct Big {
    mantissa: IBig,
    exponent: i32,
}

impl Clone for Big {
    #[inline(never)]
    fn clone(&self) -> Self {
        Self { mantissa: self.mantissa.clone(), exponent: self.exponent }
    }
}

impl Big {
    #[inline(never)]
    pub fn sign(&self) -> Ordering {
        self.mantissa.cmp(&IBig::ZERO)
    }

    #[inline(never)]
    pub fn rounded(&self) -> Scaled {
        let dropped = self.mantissa.bit_len().saturating_sub(100);
        Scaled::new((&self.mantissa >> dropped).to_f64().value(), self.exponent + dropped as i32)
    }

    /// The root of a number that is not negative, within a relative 2^-`bits`.
    pub fn sqrt(self, bits: usize) -> Self {
        let shift = 2 * (bits + 1) + (self.exponent & 1) as usize;
        let mantissa = (self.mantissa << shift).sqrt().into();
        Self { mantissa, exponent: (self.exponent - shift as i32) / 2 }
    }

    /// About a positive multiple of a complex number, within 2^-`bits` of its length. Both parts become integers.
    pub fn shortened(parts: [Self; 2], bits: usize) -> [Self; 2] {
        let tops = parts.iter().filter(|it| !it.mantissa.is_zero());
        let top = tops.map(|it| it.exponent + it.mantissa.bit_len() as i32).max().unwrap_or(0);
        parts.each(|Self { mantissa, exponent }| {
            let shift = exponent - top + bits as i32 + 3;
            let places = shift.unsigned_abs() as usize;
            Self {
                mantissa: if shift < 0 { mantissa >> places } else { mantissa << places },
                exponent: 0,
            }
        })
    }
}

impl Ring for Big {
    const IS_COSTLY: bool = true;
}

impl Number for Big {
    #[inline(never)]
    fn of(value: f64) -> Self {
        let (mantissa, exponent) = decompose(value).unwrap_or_default();
        Self { mantissa: mantissa.into(), exponent }
    }

    #[inline(never)]
    fn difference(a: f64, b: f64) -> Self {
        Self::of(a) - Self::of(b)
    }

    #[inline(never)]
    fn between(from: Vec3, to: Vec3) -> [Self; 3] {
        [0, 1, 2].each(|axis| Self::difference(to[axis], from[axis]))
    }
}

impl Add for Big {
    type Output = Self;

    #[inline(never)]
    fn add(self, other: Self) -> Self {
        if self.mantissa.is_zero() {
            return other;
        }
        if other.mantissa.is_zero() {
            return self;
        }
        let (fine, coarse) =
            if self.exponent <= other.exponent { (self, other) } else { (other, self) };
        let shift = coarse.exponent.abs_diff(fine.exponent) as usize;
        Self { mantissa: fine.mantissa + (coarse.mantissa << shift), exponent: fine.exponent }
    }
}

impl Mul for Big {
    type Output = Self;

    #[inline(never)]
    fn mul(self, other: Self) -> Self {
        Self { mantissa: self.mantissa * other.mantissa, exponent: self.exponent + other.exponent }
    }
}

impl Neg for Big {
    type Output = Self;

    #[inline(never)]
    fn neg(self) -> Self {
        Self { mantissa: -self.mantissa, ..self }
    }
}

impl Sub for Big {
    type Output = Self;

    #[inline(never)]
    fn sub(self, other: Self) -> Self {
        self + -other
    }
}
