//! Exact signs and accurate values of polynomials in `f64` inputs.
//!
//! A polynomial is written once, over [`Number`], and evaluated adaptively, as in Shewchuk's predicates:
//! stage by stage, until one decides it.
//!
//! 1. [`Approx`]: `f64` with an error bound. It decides all but near-zero results.
//! 2. [`Residue`]: the low 128 bits of the exact result. With the bound of the first stage, that is
//!    the whole of a near-zero result whenever the inputs lie on a common grid.
//! 3. [`Big`]: big integers, for the rest.
//!
//! Derivations: docs/numerics.md, "Adaptive evaluation".

mod approx;
#[cfg(test)]
pub(crate) mod attack;
mod big;
mod estimate;
mod limbs;
mod residue;
mod scaled;
#[cfg(test)]
mod tests;

use std::cmp::Ordering;
use std::ops::Neg;

pub(crate) use approx::Approx;
pub(crate) use big::Big;
pub(crate) use estimate::{Estimate, estimate};
pub(crate) use residue::Residue;
pub(crate) use scaled::{Scaled, binary_exponent, times_power_of_two};

use crate::vector::{Ring, Vec3, max};

/// Bounds the error of [`values!`], relative to the largest of its results.
pub(crate) const VALUE_ERROR: f64 = 1.0 / (1_u64 << 34) as f64;

/// Arithmetic that one stage does. Inputs must be finite.
pub(crate) trait Number: Ring + Neg<Output = Self> {
    fn of(value: f64) -> Self;

    /// `a - b`. Prefer it to subtracting two [`of`](Self::of): its error is relative to the result.
    #[inline(always)]
    fn difference(a: f64, b: f64) -> Self {
        Self::of(a) - Self::of(b)
    }

    /// Its square. Prefer it where much has cancelled in the number: its error does not grow with the square of that.
    #[inline(always)]
    fn cancelled_square(self) -> Self {
        self.clone() * self
    }

    /// The vector `to - from`.
    #[inline(always)]
    fn between(from: Vec3, to: Vec3) -> [Self; 3] {
        [
            Self::difference(to[0], from[0]),
            Self::difference(to[1], from[1]),
            Self::difference(to[2], from[2]),
        ]
    }
}

/// Calls `$evaluate` with the polynomial evaluated on the first stage, and closures for the others.
macro_rules! adaptive {
    ($evaluate:path, $number:ident => $polynomial:expr) => {
        $evaluate(
            {
                type $number = $crate::exact::Approx;
                $polynomial
            },
            &|| {
                type $number = $crate::exact::Residue;
                $polynomial
            },
            &|| {
                type $number = $crate::exact::Big;
                $polynomial
            },
        )
    };
}

/// How a polynomial compares with zero, exactly: `sign!(N => N::of(a) * N::of(b) - N::of(c))`.
macro_rules! sign {
    ($number:ident => $polynomial:expr) => {
        $crate::exact::adaptive!($crate::exact::adaptive_sign, $number => $polynomial)
    };
}

/// An array of polynomials as [`Scaled`], each within [`VALUE_ERROR`] times the largest of them.
macro_rules! values {
    ($number:ident => $polynomials:expr) => {
        $crate::exact::adaptive!($crate::exact::adaptive_values, $number => $polynomials)
    };
}

/// A polynomial as [`Scaled`], within [`VALUE_ERROR`] of itself: so its sign is exact.
macro_rules! value {
    ($number:ident => $polynomial:expr) => {
        $crate::exact::values!($number => [$polynomial])[0]
    };
}

pub(crate) use {adaptive, sign, value, values};

#[inline(always)]
pub(crate) fn adaptive_sign(
    approx: Approx,
    residue: &dyn Fn() -> Residue,
    big: &dyn Fn() -> Big,
) -> Ordering {
    match approx.sign() {
        Some(sign) => sign,
        None => exact_sign(approx.ceiling(), residue, big),
    }
}

#[inline(always)]
pub(crate) fn adaptive_values<const K: usize>(
    approx: [Approx; K],
    residues: &dyn Fn() -> [Residue; K],
    bigs: &dyn Fn() -> [Big; K],
) -> [Scaled; K] {
    let largest = approx.iter().fold(0.0, |largest, each| max(largest, each.value().abs()));
    // Strictly below infinity, so that an overflow goes on to the next stage.
    let allowed = crate::vector::min(largest, f64::MAX) * VALUE_ERROR;
    if approx.iter().all(|each| each.error() <= allowed) {
        approx.map(|each| Scaled::of(each.value()))
    } else {
        exact_values(approx.map(Approx::ceiling), residues, bigs)
    }
}

#[inline(never)]
fn exact_sign(ceiling: f64, residue: &dyn Fn() -> Residue, big: &dyn Fn() -> Big) -> Ordering {
    let residue = residue();
    if residue.is_whole(ceiling) { residue.sign() } else { big().sign() }
}

/// As [`exact_values`], for one.
#[inline(never)]
fn exact_value(ceiling: f64, residue: &dyn Fn() -> Residue, big: &dyn Fn() -> Big) -> Scaled {
    let residue = residue();
    if residue.is_whole(ceiling) { residue.rounded() } else { big().rounded() }
}

/// The exact results, rounded. `ceilings` bound their magnitudes.
#[inline(never)]
fn exact_values<const K: usize>(
    ceilings: [f64; K],
    residues: &dyn Fn() -> [Residue; K],
    bigs: &dyn Fn() -> [Big; K],
) -> [Scaled; K] {
    let residues = residues();
    if residues.iter().zip(ceilings).all(|(residue, ceiling)| residue.is_whole(ceiling)) {
        residues.map(Residue::rounded)
    } else {
        bigs().map(|big| big.rounded())
    }
}

/// A finite `value` as `mantissa · 2^exponent` with an odd mantissa, unless it is zero.
#[inline(always)]
fn decompose(value: f64) -> Option<(i64, i32)> {
    let bits = value.to_bits();
    let (biased, fraction) = ((bits >> 52) as i32 & 0x7ff, bits as i64 & ((1 << 52) - 1));
    let magnitude = if biased == 0 { fraction } else { fraction | 1 << 52 };
    if magnitude == 0 {
        return None;
    }
    let zeros = magnitude.trailing_zeros();
    let odd = magnitude >> zeros;
    Some((if value < 0.0 { -odd } else { odd }, biased.max(1) - 1075 + zeros as i32))
}
