//! Values that know their own relative error, which is nearly always far below the promised one.

use std::ops::{Add, Div, Mul};

use super::{Approx, Big, Residue, Scaled, VALUE_ERROR, exact_value};

/// A number that is not negative, within a relative `error` of `value`, to first order.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Estimate {
    pub value: Scaled,
    pub error: f64,
}

/// The magnitude of a polynomial as an [`Estimate`], whose error is at most [`VALUE_ERROR`].
macro_rules! estimate {
    ($number:ident => $polynomial:expr) => {
        $crate::exact::adaptive!($crate::exact::Estimate::adaptive, $number => $polynomial)
    };
}

pub(crate) use estimate;

impl Estimate {
    #[inline(always)]
    pub fn adaptive(approx: Approx, residue: &dyn Fn() -> Residue, big: &dyn Fn() -> Big) -> Self {
        if approx.is_within(VALUE_ERROR) {
            let value = approx.value().abs();
            return Self { value: Scaled::of(value), error: approx.error() / value };
        }
        Self::rounded(exact_value(approx.ceiling(), residue, big).abs(), 0.0)
    }

    #[inline(always)]
    fn rounded(value: Scaled, error: f64) -> Self {
        Self { value, error: error + f64::EPSILON / 2.0 }
    }

    #[inline(always)]
    pub fn sqrt(self) -> Self {
        Self::rounded(self.value.sqrt(), self.error / 2.0)
    }
}

impl Add for Estimate {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self::rounded(self.value + other.value, crate::vector::max(self.error, other.error))
    }
}

impl Mul for Estimate {
    type Output = Self;

    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        Self::rounded(self.value * other.value, self.error + other.error)
    }
}

impl Div for Estimate {
    type Output = Self;

    /// The divisor must not be zero.
    #[inline(always)]
    fn div(self, other: Self) -> Self {
        Self::rounded(self.value / other.value, self.error + other.error)
    }
}
