//! The first stage: `f64` arithmetic that carries its own error bound.

use std::cmp::Ordering;
use std::ops::{Add, Mul, Neg, Sub};

use super::Number;
use crate::vector::{Ring, max};

/// The error that one rounding adds, relative to `magnitude`. The excess over 2^-53 covers
/// higher-order terms, underflow and the rounding of the bound itself.
const ROUNDING: f64 = 1.01 * f64::EPSILON / 2.0;

/// The least magnitude that a non-zero input is given (2^-80), so that magnitudes cannot underflow
/// up to [`MAX_DEGREE`].
const FLOOR: f64 = 1.0 / (1_u128 << 80) as f64;
const MAX_DEGREE: u32 = 12;

/// Exceeds the error of any polynomial, relative to its magnitude (2^-40).
const MOST_ERROR: f64 = 1.0 / (1_u64 << 40) as f64;

/// A rounded value that is within `roundings · ROUNDING · magnitude` of the true one.
///
/// `roundings` and `degree` depend on the polynomial alone, so they fold to constants.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Approx {
    value: f64,
    /// At most the polynomial with every term made positive. It is zero only if every term is exactly zero.
    magnitude: f64,
    roundings: u32,
    degree: u32,
}

impl Approx {
    #[inline(always)]
    pub fn value(self) -> f64 {
        self.value
    }

    /// Bounds the error. After an overflow it is infinite or NaN, which fails every comparison.
    #[inline(always)]
    pub fn error(self) -> f64 {
        if self.degree > MAX_DEGREE {
            return f64::INFINITY;
        }
        f64::from(self.roundings) * ROUNDING * self.magnitude
    }

    /// Whether the value is certainly within a relative `share` of the true one, and not zero.
    #[inline(always)]
    pub fn is_within(self, share: f64) -> bool {
        self.error() < self.value.abs() * share
    }

    /// Bounds the true value's magnitude, up to one rounding.
    #[inline(always)]
    pub fn ceiling(self) -> f64 {
        self.value.abs() + self.error()
    }

    /// The product with 1 or −1, which is exact.
    #[inline(always)]
    pub fn times_sign(self, sign: f64) -> Self {
        Self { value: self.value * sign, ..self }
    }

    #[inline(always)]
    pub fn sign(self) -> Option<Ordering> {
        let error = self.error();
        if self.value.abs() > error {
            Some(if self.value > 0.0 { Ordering::Greater } else { Ordering::Less })
        } else {
            (error == 0.0).then_some(Ordering::Equal)
        }
    }
}

impl Ring for Approx {}

impl Number for Approx {
    #[inline(always)]
    fn of(value: f64) -> Self {
        let floor = if value == 0.0 { 0.0 } else { FLOOR };
        Self { value, magnitude: max(value.abs(), floor), roundings: 0, degree: 1 }
    }

    #[inline(always)]
    fn difference(a: f64, b: f64) -> Self {
        Self { roundings: 1, ..Self::of(a - b) }
    }

    #[inline(always)]
    fn cancelled_square(self) -> Self {
        let (square, ceiling) = (self * self, self.value.abs() + MOST_ERROR * self.magnitude);
        // The further degree allows for the smaller magnitude.
        Self { magnitude: ceiling * self.magnitude, degree: square.degree + 1, ..square }
    }
}

impl Add for Approx {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self {
            value: self.value + other.value,
            magnitude: self.magnitude + other.magnitude,
            roundings: self.roundings.max(other.roundings) + 1,
            degree: self.degree.max(other.degree),
        }
    }
}

impl Mul for Approx {
    type Output = Self;

    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        Self {
            value: self.value * other.value,
            magnitude: self.magnitude * other.magnitude,
            roundings: self.roundings + other.roundings + 1,
            degree: self.degree + other.degree,
        }
    }
}

impl Neg for Approx {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self { value: -self.value, ..self }
    }
}

impl Sub for Approx {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        self + -other
    }
}
