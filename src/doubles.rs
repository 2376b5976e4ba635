//! `f64` lanes, for code that is written once for one number and for a vector of them.
//!
//! No operation is fused, so each lane gets the very bits that one `f64` does.

use std::ops::{BitAnd, BitOr, Div, Not};

use crate::vector::{Each, Ring, max, min};

/// Makes each of these short functions `#[inline(always)]`.
macro_rules! inlined {
    ($($function:item)*) => {$(
        #[inline(always)]
        $function
    )*};
}
pub(crate) use inlined;

/// The most lanes of any [`Doubles`].
pub(crate) const MOST_DOUBLES: usize = 8;

/// Some `f64`. Comparisons with NaN are false.
pub(crate) trait Doubles: Copy + Ring + Div<Output = Self> {
    /// A truth value for each lane.
    type Mask: Copy
        + BitAnd<Output = Self::Mask>
        + BitOr<Output = Self::Mask>
        + Not<Output = Self::Mask>;
    const COUNT: usize;

    fn splat(value: f64) -> Self;
    /// Each of these takes the first [`COUNT`](Self::COUNT) numbers of its slice.
    fn load(values: &[f64]) -> Self;
    fn load_f32(values: &[f32]) -> Self;
    fn store(self, out: &mut [f64]);
    fn store_f32(self, out: &mut [f32]);

    /// A vector for each coordinate, from each lane's point.
    fn gather<'a>(point: impl Fn(usize) -> &'a [f64; 3]) -> [Self; 3];
    fn gather_f32<'a>(point: impl Fn(usize) -> &'a [f32; 3]) -> [Self; 3];

    /// From rows of three numbers, which run on from one vector to the next, to a vector for each column.
    fn deinterleave(rows: [Self; 3]) -> [Self; 3];
    /// The reverse, for up to three columns.
    fn interleave<const N: usize>(columns: [Self; N]) -> [Self; N];

    fn abs(self) -> Self;
    fn sqrt(self) -> Self;
    /// As [`min`] and [`max`].
    fn min(self, other: Self) -> Self;
    fn max(self, other: Self) -> Self;

    fn lt(self, other: Self) -> Self::Mask;
    fn le(self, other: Self) -> Self::Mask;
    fn eq(self, other: Self) -> Self::Mask;
    fn select(mask: Self::Mask, yes: Self, no: Self) -> Self;
    /// True in the lanes whose bit is set, the first lowest; and the reverse.
    fn mask(bits: u64) -> Self::Mask;
    fn bits(mask: Self::Mask) -> u64;

    #[inline(always)]
    fn gt(self, other: Self) -> Self::Mask {
        other.lt(self)
    }

    #[inline(always)]
    fn negated(self) -> Self {
        Self::splat(0.0) - self
    }

    /// One truth value in every lane.
    #[inline(always)]
    fn all(truth: bool) -> Self::Mask {
        Self::mask(if truth { u64::MAX } else { 0 })
    }

    /// The lanes, and then zeros.
    #[inline(always)]
    fn spill(self) -> [f64; MOST_DOUBLES] {
        let mut lanes = [0.0; MOST_DOUBLES];
        self.store(&mut lanes);
        lanes
    }
}

/// Work that is compiled once for each type of [`Doubles`]. `run` must be `#[inline(always)]`.
pub(crate) trait DoublesKernel<R> {
    fn run<D: Doubles>(self) -> R;
}

impl Doubles for f64 {
    type Mask = bool;
    const COUNT: usize = 1;

    inlined! {
        fn splat(value: f64) -> Self { value }
        fn load(values: &[f64]) -> Self { values[0] }
        fn load_f32(values: &[f32]) -> Self { values[0].into() }
        fn store(self, out: &mut [f64]) { out[0] = self }
        fn store_f32(self, out: &mut [f32]) { out[0] = self as f32 }
        fn gather<'a>(point: impl Fn(usize) -> &'a [f64; 3]) -> [Self; 3] { *point(0) }
        fn gather_f32<'a>(point: impl Fn(usize) -> &'a [f32; 3]) -> [Self; 3] { point(0).each(f64::from) }
        fn deinterleave(rows: [Self; 3]) -> [Self; 3] { rows }
        fn interleave<const N: usize>(columns: [Self; N]) -> [Self; N] { columns }
        fn abs(self) -> Self { f64::abs(self) }
        fn sqrt(self) -> Self { f64::sqrt(self) }
        fn min(self, other: Self) -> Self { min(self, other) }
        fn max(self, other: Self) -> Self { max(self, other) }
        fn lt(self, other: Self) -> bool { self < other }
        fn le(self, other: Self) -> bool { self <= other }
        fn eq(self, other: Self) -> bool { self == other }
        fn select(mask: bool, yes: Self, no: Self) -> Self { if mask { yes } else { no } }
        fn mask(bits: u64) -> bool { bits & 1 == 1 }
        fn bits(mask: bool) -> u64 { mask.into() }
    }
}
