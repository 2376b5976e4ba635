//! The comparisons that rules are made of, for one number or for a vector of them. A rule that is written
//! over these serves single rows and lanes alike.

use std::ops::{Add, BitAnd, Div, Not, Sub};

use crate::doubles::Doubles;
use crate::error_bounds::SOLVE_FLOOR;
use crate::vector::Ring;

/// 32 bits, or as many in each lane.
pub(crate) trait Words: Copy {
    type Truth: BitAnd<Output = Self::Truth>;

    fn shares_bit(self, other: Self) -> Self::Truth;
    /// Whether it is below the first or not below the second. All are under 2^29.
    fn is_outside(self, range: [Self; 2]) -> Self::Truth;
}

impl Words for u32 {
    type Truth = bool;

    #[inline(always)]
    fn shares_bit(self, other: Self) -> bool {
        self & other != 0
    }

    #[inline(always)]
    fn is_outside(self, [start, end]: [Self; 2]) -> bool {
        (self < start) | (self >= end)
    }
}

/// A floating-point number, or one in each lane.
pub(crate) trait Numbers: Copy + Add<Output = Self> + Sub<Output = Self> {
    type Truth: Copy + BitAnd<Output = Self::Truth> + Not<Output = Self::Truth>;

    fn is_below(self, other: Self) -> Self::Truth;
    #[cfg(feature = "simd")]
    fn is_at_most(self, other: Self) -> Self::Truth;
    #[cfg(feature = "simd")]
    fn lesser(self, other: Self) -> Self;
}

macro_rules! numbers {
    ($($float:ty),*) => {$(
        impl Numbers for $float {
            type Truth = bool;

            #[inline(always)]
            fn is_below(self, other: Self) -> bool {
                self < other
            }

            #[cfg(feature = "simd")]
            #[inline(always)]
            fn is_at_most(self, other: Self) -> bool {
                self <= other
            }

            #[cfg(feature = "simd")]
            #[inline(always)]
            fn lesser(self, other: Self) -> Self {
                crate::vector::min(self, other)
            }
        }
    )*};
}
numbers!(f32, f64);

/// Lanes of the floating-point type `F`, for a formula that serves both the `f32` filters and the values in `f64`.
pub(crate) trait Arithmetic<F>: Copy + Ring + Div<Output = Self> {
    /// The relative error of one operation.
    const ROUNDOFF: f64;
    /// A length that outweighs any underflow.
    const FLOOR: f64;

    fn of(value: f64) -> Self;
    fn magnitude(self) -> Self;
    fn root(self) -> Self;
    fn at_most(self, other: Self) -> Self;
    fn at_least(self, other: Self) -> Self;
    /// `yes` where it is below `other`, and `no` elsewhere.
    fn if_below(self, other: Self, yes: Self, no: Self) -> Self;
}

/// Implements [`Arithmetic`] for every type that has the trait `$lanes`.
macro_rules! arithmetic {
    ($lanes:ident, $float:ty, $floor:expr) => {
        impl<V: $lanes> $crate::lanewise::Arithmetic<$float> for V {
            const ROUNDOFF: f64 = <$float>::EPSILON as f64 / 2.0;
            const FLOOR: f64 = $floor as f64;

            $crate::doubles::inlined! {
                fn of(value: f64) -> Self { V::splat(value as $float) }
                fn magnitude(self) -> Self { self.abs() }
                fn root(self) -> Self { self.sqrt() }
                fn at_most(self, other: Self) -> Self { self.min(other) }
                fn at_least(self, other: Self) -> Self { self.max(other) }
                fn if_below(self, other: Self, yes: Self, no: Self) -> Self { V::select(self.lt(other), yes, no) }
            }
        }
    };
}
#[cfg(feature = "simd")]
pub(crate) use arithmetic;

arithmetic!(Doubles, f64, SOLVE_FLOOR);

/// A value, and a bound on its error.
#[derive(Clone, Copy)]
pub(crate) struct Interval<N> {
    pub value: N,
    pub error: N,
}

/// How a proved hit stands to its ray's best one.
#[cfg(feature = "simd")]
pub(crate) struct Ranking<N: Numbers> {
    /// It replaces the best hit.
    pub is_nearer: N::Truth,
    /// The bounds cannot tell which is first, so exact arithmetic must.
    pub is_tied: N::Truth,
    /// Nothing beyond this can be the closest hit.
    pub limit: N,
}

impl<N: Numbers> Interval<N> {
    #[inline(always)]
    pub fn low(self) -> N {
        self.value - self.error
    }

    #[inline(always)]
    pub fn high(self) -> N {
        self.value + self.error
    }

    /// Whether the bounds alone put this before `other`.
    #[inline(always)]
    pub fn is_before(self, other: Self) -> N::Truth {
        self.high().is_below(other.low())
    }

    /// The rule of the closest hit, for a hit at this `t` of a ray that has this `best` one and `limit`.
    #[cfg(feature = "simd")]
    #[inline(always)]
    pub fn rank(self, best: Self, limit: N) -> Ranking<N> {
        let is_nearer = self.is_before(best);
        Ranking {
            is_nearer,
            is_tied: !is_nearer & self.low().is_at_most(limit),
            limit: self.high().lesser(limit),
        }
    }
}
