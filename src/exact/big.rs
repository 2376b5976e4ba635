//! The last stage: exact arithmetic of any size.

use std::cmp::Ordering;
use std::ops::{Add, Mul, Neg, Sub};

use dashu_int::IBig;
use dashu_int::ops::BitTest;

use super::{Number, Scaled, decompose};

/// The number `mantissa · 2^exponent`.
#[derive(Clone, Debug)]
pub(crate) struct Big {
    mantissa: IBig,
    exponent: i32,
}

impl Big {
    pub fn sign(&self) -> Ordering {
        self.mantissa.cmp(&IBig::ZERO)
    }

    pub fn rounded(&self) -> Scaled {
        let dropped = self.mantissa.bit_len().saturating_sub(100);
        Scaled::new((&self.mantissa >> dropped).to_f64().value(), self.exponent + dropped as i32)
    }
}

impl Number for Big {
    fn of(value: f64) -> Self {
        let (mantissa, exponent) = decompose(value).unwrap_or_default();
        Self { mantissa: mantissa.into(), exponent }
    }
}

impl Add for Big {
    type Output = Self;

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

    fn mul(self, other: Self) -> Self {
        Self { mantissa: self.mantissa * other.mantissa, exponent: self.exponent + other.exponent }
    }
}

impl Neg for Big {
    type Output = Self;

    fn neg(self) -> Self {
        Self { mantissa: -self.mantissa, ..self }
    }
}

impl Sub for Big {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self + -other
    }
}
