//! How near a primitive must be to a point to count as the surface that the point is on.

use super::{Precision, Scalars};
use crate::error::{Result, check_finite, check_not_negative};

/// The distance δ within which primitives count as the surface that a point is on.
///
/// Pass `true`, `false`, one distance, or a distance for each row where `impl Into<Nearness>` is asked for.
///
/// `true` allows for the rounding of a computed point: δ = 16·ε·M for each primitive, where M is the largest
/// magnitude among the coordinates of the point and of the primitive's box. ε is 2^-24 if the point is `f32`, or
/// the object is and has no transform or pose. Else it is 2^-53.
#[derive(Clone, Copy, Debug, Default)]
pub struct Nearness<'a>(Source<'a>);

#[derive(Clone, Copy, Debug, Default)]
enum Source<'a> {
    #[default]
    Off,
    /// With the precision that the points were given in. Copies of them may be wider.
    Rounding(Precision),
    Distances(Scalars<'a>),
}

/// That of one row.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Delta {
    Rounding(Precision),
    Distance(f64),
}

impl Precision {
    /// 16·ε: the δ of [`Delta::Rounding`] for coordinates of size 1.
    #[inline(always)]
    pub(crate) const fn surface_share(self) -> f64 {
        match self {
            Self::F32 => 8.0 * f32::EPSILON as f64,
            Self::F64 => 8.0 * f64::EPSILON,
        }
    }
}

impl Delta {
    /// For the primitives of an object that has this precision.
    #[inline(always)]
    pub fn on(self, object: Precision) -> Self {
        match self {
            Self::Rounding(point) => Self::Rounding(point.min(object)),
            Self::Distance(_) => self,
        }
    }

    /// Its value where M is `magnitude`, short of underflow.
    #[inline(always)]
    pub fn at(self, magnitude: f64) -> f64 {
        match self {
            Self::Rounding(precision) => precision.surface_share() * magnitude,
            Self::Distance(distance) => distance,
        }
    }

    /// No primitive whose coordinates are within `reach` is near a point that is farther from it than this.
    #[inline(always)]
    pub fn ceiling(self, reach: f64) -> f64 {
        1.01 * self.at(reach) + f64::MIN_POSITIVE
    }
}

impl<'a> Nearness<'a> {
    #[inline(always)]
    pub(crate) fn is_on(&self) -> bool {
        !matches!(self.0, Source::Off)
    }

    /// For points of this precision.
    pub(crate) fn of_points(self, precision: Precision) -> Self {
        if let Source::Rounding(_) = self.0 { Self(Source::Rounding(precision)) } else { self }
    }

    /// Those that the caller gave.
    #[inline(always)]
    pub(crate) fn distances(&self) -> Option<Scalars<'a>> {
        if let Source::Distances(distances) = self.0 { Some(distances) } else { None }
    }

    pub(crate) fn distances_mut(&mut self) -> &mut [Scalars<'a>] {
        if let Source::Distances(it) = &mut self.0 { std::slice::from_mut(it) } else { &mut [] }
    }

    /// With other distances, if it has any.
    pub(crate) fn map(self, other: impl FnOnce(Scalars<'a>) -> Scalars<'a>) -> Self {
        self.distances().map_or(self, |it| Self(Source::Distances(other(it))))
    }

    /// The number of rows, unless one value stands for all.
    pub(crate) fn len(&self) -> Option<usize> {
        self.distances()?.len()
    }

    #[inline(always)]
    pub(crate) fn get(&self, row: usize) -> Option<Delta> {
        match self.0 {
            Source::Off => None,
            Source::Rounding(precision) => Some(Delta::Rounding(precision)),
            Source::Distances(distances) => Some(Delta::Distance(distances.get(row))),
        }
    }

    pub(crate) fn check(&self, array: &'static str, row: usize) -> Result<()> {
        let Some(Delta::Distance(distance)) = self.get(row) else { return Ok(()) };
        check_finite(&[distance], array, row)?;
        check_not_negative(distance, array, row)
    }
}

impl From<bool> for Nearness<'_> {
    fn from(is_on: bool) -> Self {
        Self(if is_on { Source::Rounding(Precision::F64) } else { Source::Off })
    }
}

impl<'a, S: Into<Scalars<'a>>> From<S> for Nearness<'a> {
    fn from(distances: S) -> Self {
        Self(Source::Distances(distances.into()))
    }
}
