//! The comparisons that rules are made of, for one number or for a vector of them. A rule that is written
//! over these serves single rows and lanes alike.

use std::ops::{Add, BitAnd, Not, Sub};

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
