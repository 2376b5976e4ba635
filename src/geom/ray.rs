//! One ray or segment, and the sides of a surface.

use super::Real;
use crate::error::{Fault, Result, check_finite, check_not_negative};
#[cfg(feature = "simd")]
use crate::vector::sum_abs;
use crate::vector::{Each, Vec3, sub};

/// The side from which a surface is hit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Side {
    /// A triangle's corners run counter-clockwise as the ray sees them, or the ray enters a sphere
    /// or box.
    Front,
    /// They run clockwise, or the ray leaves.
    Back,
}

impl Side {
    #[inline(always)]
    pub(crate) fn front_if(front: bool) -> Self {
        if front { Self::Front } else { Self::Back }
    }
}

/// Which hits to keep.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Sides {
    /// All hits.
    #[default]
    Both,
    /// Front hits only.
    Front,
    /// Back hits only.
    Back,
}

impl Sides {
    #[inline(always)]
    pub(crate) fn keep(self, side: Side) -> bool {
        self == Self::Both || self == side.into()
    }
}

impl From<Side> for Sides {
    #[inline(always)]
    fn from(side: Side) -> Self {
        match side {
            Side::Front => Self::Front,
            Side::Back => Self::Back,
        }
    }
}

/// One ray or segment, for [`intersect`](crate::intersect) or [`Scene::closest_one`](crate::Scene::closest_one).
/// Batches are [`Rays`](crate::Rays).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ray {
    pub(crate) origin: Vec3,
    /// The direction is exactly `head - tail`, which an `f64` may not hold.
    pub(crate) head: Vec3,
    /// Zero for a ray; the origin for a segment.
    pub(crate) tail: Vec3,
    pub(crate) tmin: f64,
    pub(crate) tmax: f64,
    pub(crate) is_segment: bool,
    pub(crate) sides: Sides,
    pub(crate) solid: bool,
}

impl Ray {
    /// The points `origin + t·direction` for `t ≥ 0`. The direction may have any length.
    pub fn new<T: Real>(origin: [T; 3], direction: [T; 3]) -> Self {
        Self::through(origin.each(T::into), direction.each(T::into), false)
    }

    /// The segment from `start` (`t = 0`) to `end` (`t = 1`), both included.
    pub fn segment<T: Real>(start: [T; 3], end: [T; 3]) -> Self {
        Self::through(start.each(T::into), end.each(T::into), true)
    }

    #[inline(always)]
    pub(crate) fn through(origin: Vec3, head: Vec3, is_segment: bool) -> Self {
        let (tail, tmax) = if is_segment { (origin, 1.0) } else { ([0.0; 3], f64::INFINITY) };
        Self { origin, head, tail, tmin: 0.0, tmax, is_segment, sides: Sides::Both, solid: false }
    }

    /// Keeps hits with `t ≥ tmin`.
    #[must_use]
    pub fn tmin(self, tmin: impl Real) -> Self {
        Self { tmin: tmin.into(), ..self }
    }

    /// Keeps hits with `t ≤ tmax`.
    #[must_use]
    pub fn tmax(self, tmax: impl Real) -> Self {
        Self { tmax: tmax.into(), ..self }
    }

    /// Keeps hits on these sides.
    #[must_use]
    pub fn sides(self, sides: Sides) -> Self {
        Self { sides, ..self }
    }

    /// Whether starting in a sphere, box or capsule is a front hit at `tmin`.
    #[must_use]
    pub fn solid(self, solid: bool) -> Self {
        Self { solid, ..self }
    }

    /// The direction, rounded. A segment's can overflow.
    #[inline(always)]
    pub(crate) fn rounded_direction(&self) -> Vec3 {
        sub(self.head, self.tail)
    }

    #[inline(always)]
    pub(crate) fn has_zero_length(&self) -> bool {
        self.head == self.tail
    }

    /// Whether no real `t` lies in the range.
    #[inline(always)]
    pub(crate) fn is_empty(&self) -> bool {
        self.tmin > self.tmax || self.tmin == f64::INFINITY
    }

    pub(crate) const fn array_names(is_segment: bool) -> [&'static str; 2] {
        if is_segment { ["starts", "ends"] } else { ["origins", "directions"] }
    }

    /// True only if [`check`](Self::check) passes, and nearly always then.
    #[cfg(feature = "simd")]
    #[inline(always)]
    pub(crate) fn is_plainly_valid(&self) -> bool {
        (sum_abs(self.origin) + sum_abs(self.head) < f64::INFINITY)
            & (self.tmin >= 0.0)
            & !self.tmax.is_nan()
    }

    pub(crate) fn check(&self, row: usize) -> Result<()> {
        let [origins, heads] = Self::array_names(self.is_segment);
        check_finite(&self.origin, origins, row)?;
        check_finite(&self.head, heads, row)?;
        check_not_negative(self.tmin, "tmin", row)?;
        if self.tmax.is_nan() { Err(Fault::NotFinite(self.tmax).at("tmax", row)) } else { Ok(()) }
    }
}
