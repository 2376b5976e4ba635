//! Exact arithmetic that shares no code with the library's, and numbers to try it on.

use std::cmp::Ordering;
use std::ops::{Add, Mul, Neg, Range, Sub};

use fastrand::Rng;
use num_bigint::BigInt;
use num_traits::{Float, Signed, ToPrimitive, Zero};

use crate::exact::{Number, Scaled};

/// An integer, and the power of two that it counts.
#[derive(Clone, Debug)]
pub(super) struct Exact(BigInt, i64);

impl Exact {
    pub fn sign(&self) -> Ordering {
        self.0.cmp(&BigInt::zero())
    }

    /// The power of two just above the magnitude.
    fn size(&self) -> i64 {
        self.0.bits() as i64 + self.1
    }

    /// `|self / other|`, rounded; 0 if both are zero.
    pub fn over(&self, other: &Self) -> f64 {
        if self.0.is_zero() {
            return 0.0;
        }
        let leading =
            |number: &Self| ((number.0.abs() << 64_u32) >> number.0.bits()).to_f64().unwrap();
        leading(self) / leading(other) * ((self.size() - other.size()) as f64).exp2()
    }

    /// The relative error of `rounded`, whatever its exponent.
    pub fn error_of(&self, rounded: Scaled) -> f64 {
        if self.0.is_zero() {
            return if rounded.is_zero() { 0.0 } else { f64::INFINITY };
        }
        let Self(integer, exponent) =
            Self::of((rounded * Scaled::new(1.0, -self.size() as i32)).to_f64());
        (Self(integer, exponent + self.size()) - self.clone()).over(self)
    }
}

impl crate::vector::Ring for Exact {}

impl Number for Exact {
    fn of(value: f64) -> Self {
        let (mantissa, exponent, sign) = value.integer_decode();
        Self(BigInt::from(mantissa) * sign, exponent.into())
    }
}

impl Add for Exact {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let least = self.1.min(other.1);
        Self((self.0 << (self.1 - least)) + (other.0 << (other.1 - least)), least)
    }
}

impl Mul for Exact {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        Self(self.0 * other.0, self.1 + other.1)
    }
}

impl Neg for Exact {
    type Output = Self;

    fn neg(self) -> Self {
        Self(-self.0, self.1)
    }
}

impl Sub for Exact {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self + -other
    }
}

/// A number of either sign, often just above a power of two, where rounding is relatively worst.
pub(super) fn number(rng: &mut Rng, exponents: Range<i32>) -> f64 {
    let spread = if rng.bool() { 0.99 } else { 0.01 };
    let sign = if rng.bool() { 1.0 } else { -1.0 };
    sign * (1.0 + spread * rng.f64()) * f64::from(rng.i32(exponents)).exp2()
}
