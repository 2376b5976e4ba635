//! Rounded arithmetic that cannot overflow or underflow, for finishing values.

use std::cmp::Ordering;
use std::ops::{Add, Div, Mul, Neg, Sub};

use crate::vector::Ring;

/// Mantissas stay within this factor of 1, or are zero, so one operation cannot leave `f64`'s range.
const SPAN: f64 = f64::from_bits((1023 + 400) << 52);

/// The number `mantissa · 2^exponent`, with the precision of an `f64`. Ordinary numbers keep an
/// exponent of 0.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Scaled {
    mantissa: f64,
    exponent: i32,
}

impl Scaled {
    pub const ZERO: Self = Self { mantissa: 0.0, exponent: 0 };

    #[inline(always)]
    pub fn of(value: f64) -> Self {
        Self::new(value, 0)
    }

    #[inline(always)]
    pub fn new(mantissa: f64, exponent: i32) -> Self {
        let unchecked = Self { mantissa, exponent };
        if (1.0 / SPAN..SPAN).contains(&mantissa.abs()) {
            unchecked
        } else {
            unchecked.normalized()
        }
    }

    /// The same number with a mantissa in [1, 2), or zero.
    #[inline(never)]
    fn normalized(self) -> Self {
        if self.mantissa == 0.0 {
            return Self::ZERO;
        }
        let shift = binary_exponent(self.mantissa);
        Self {
            mantissa: times_power_of_two(self.mantissa, -shift),
            exponent: self.exponent + shift,
        }
    }

    /// The nearest finite `f64`.
    #[inline(always)]
    pub fn to_f64(self) -> f64 {
        if self.exponent == 0 {
            return self.mantissa;
        }
        self.far_from_one()
    }

    #[cold]
    fn far_from_one(self) -> f64 {
        times_power_of_two(self.mantissa, self.exponent).clamp(f64::MIN, f64::MAX)
    }

    #[inline(always)]
    pub fn sign(self) -> Ordering {
        (self.mantissa > 0.0).cmp(&(self.mantissa < 0.0))
    }

    #[inline(always)]
    pub fn is_zero(self) -> bool {
        self.mantissa == 0.0
    }

    #[inline(always)]
    pub fn abs(self) -> Self {
        Self { mantissa: self.mantissa.abs(), ..self }
    }

    /// The root of a number that is not negative.
    #[inline(always)]
    pub fn sqrt(self) -> Self {
        let mantissa = if self.exponent & 1 == 1 { 2.0 * self.mantissa } else { self.mantissa };
        Self { mantissa: mantissa.sqrt(), exponent: self.exponent >> 1 }
    }

    #[inline(always)]
    pub fn compare(self, other: Self) -> Ordering {
        (self - other).sign()
    }

    #[cold]
    fn add_unaligned(self, other: Self) -> Self {
        if self.is_zero() || other.is_zero() {
            return if self.is_zero() { other } else { self };
        }
        let (a, b) = (self.normalized(), other.normalized());
        let exponent = a.exponent.max(b.exponent);
        let aligned = |term: Self| times_power_of_two(term.mantissa, term.exponent - exponent);
        Self::new(aligned(a) + aligned(b), exponent)
    }
}

impl Ring for Scaled {}

impl Add for Scaled {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        if self.exponent == other.exponent {
            Self::new(self.mantissa + other.mantissa, self.exponent)
        } else {
            self.add_unaligned(other)
        }
    }
}

impl Mul for Scaled {
    type Output = Self;

    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        Self::new(self.mantissa * other.mantissa, self.exponent + other.exponent)
    }
}

impl Div for Scaled {
    type Output = Self;

    /// The divisor must not be zero.
    #[inline(always)]
    fn div(self, other: Self) -> Self {
        Self::new(self.mantissa / other.mantissa, self.exponent - other.exponent)
    }
}

impl Neg for Scaled {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self { mantissa: -self.mantissa, ..self }
    }
}

impl Sub for Scaled {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        self + -other
    }
}

/// `floor(log2 |value|)` of a finite, non-zero value.
#[inline]
pub(crate) fn binary_exponent(value: f64) -> i32 {
    let bits = value.abs().to_bits();
    match (bits >> 52) as i32 {
        0 => -1011 - bits.leading_zeros() as i32,
        biased => biased - 1023,
    }
}

/// `value · 2^exponent`: exact, short of overflow or underflow.
#[inline]
pub(crate) fn times_power_of_two(mut value: f64, exponent: i32) -> f64 {
    let mut left = exponent.clamp(-2200, 2200);
    while left != 0 {
        let step = left.clamp(-1000, 1000);
        value *= f64::from_bits(((1023 + step) as u64) << 52);
        left -= step;
    }
    value
}
