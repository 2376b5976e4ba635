//! Borrowed columns of numbers, in the caller's precision and layout.
//!
//! A view is either an array, which has a length, or a single value, which stands for every row.

mod blocks;
#[cfg(feature = "glam")]
mod glam;
mod lanes;
#[cfg(feature = "mint")]
mod mint;

use std::ops::Range;

pub(crate) use blocks::all_pass;
#[cfg(feature = "simd")]
pub(crate) use blocks::{add_streams, prefetch_rows};
pub(crate) use lanes::PointLanes;

use super::floats::Convert;
use super::{Floats, FloatsRef, Precision, Real};
use crate::error::{Error, Result};
use crate::vector::{Each, Vec3};

/// One number for each row, borrowed from a slice of `f32` or `f64`; or one number for all rows.
///
/// Made with `From`: pass `&radii` or `1.5_f32` where `impl Into<Scalars>` is asked for.
#[derive(Clone, Copy, Debug)]
pub struct Scalars<'a>(Source<'a>);

#[derive(Clone, Copy, Debug)]
enum Source<'a> {
    Array { values: FloatsRef<'a>, stride: usize, len: usize },
    Single { value: f64, precision: Precision },
}

impl<'a> Scalars<'a> {
    /// Column `column` of a row-major table with `width` columns.
    ///
    /// # Errors
    /// If the table is not a whole number of rows, or has no such column.
    pub fn of_table<T: Real>(table: &'a [T], width: usize, column: usize) -> Result<Self> {
        if column >= width {
            return Err(Error::argument("column", format!("is beyond a row of {width}")));
        }
        if !table.len().is_multiple_of(width) {
            let problem = format!("has {} numbers, which is not rows of {width}", table.len());
            return Err(Error::argument("table", problem));
        }
        Ok(Self::interleaved(T::erase(table), width, column))
    }

    pub(crate) fn interleaved(values: FloatsRef<'a>, width: usize, column: usize) -> Self {
        Self(Source::Array {
            values: values.skip(column),
            stride: width,
            len: values.len() / width,
        })
    }

    /// A default, which does not make an `f32` batch an `f64` one.
    pub(crate) const fn constant(value: f64) -> Self {
        Self(Source::Single { value, precision: Precision::F32 })
    }

    /// The number of rows, unless one value stands for all.
    pub(crate) fn len(&self) -> Option<usize> {
        match self.0 {
            Source::Array { len, .. } => Some(len),
            Source::Single { .. } => None,
        }
    }

    pub(crate) fn precision(&self) -> Precision {
        match self.0 {
            Source::Array { values: FloatsRef::F32(_), .. } => Precision::F32,
            Source::Array { values: FloatsRef::F64(_), .. } => Precision::F64,
            Source::Single { precision, .. } => precision,
        }
    }

    #[inline(always)]
    pub(crate) fn get(&self, row: usize) -> f64 {
        match self.0 {
            Source::Array { values: FloatsRef::F32(all), stride, .. } => all[row * stride].into(),
            Source::Array { values: FloatsRef::F64(all), stride, .. } => all[row * stride],
            Source::Single { value, .. } => value,
        }
    }

    /// Some of its rows, which must exist.
    pub(crate) fn slice(self, rows: &Range<usize>) -> Self {
        let Source::Array { values, stride, .. } = self.0 else { return self };
        Self(Source::Array { values: values.skip(rows.start * stride), stride, len: rows.len() })
    }

    /// The first row, standing for all.
    pub(crate) fn broadcast(&self) -> Self {
        self.repeated(0)
    }

    /// One row, likewise.
    pub(crate) fn repeated(&self, row: usize) -> Scalars<'static> {
        Scalars(Source::Single { value: self.get(row), precision: self.precision() })
    }

    /// The column itself, if it is contiguous.
    #[inline(always)]
    fn contiguous(&self) -> Option<FloatsRef<'a>> {
        if let Source::Array { values, stride: 1, .. } = self.0 { Some(values) } else { None }
    }

    /// The same, if it is `f32`.
    #[cfg(any(feature = "simd", feature = "gpu"))]
    pub(crate) fn as_f32(&self) -> Option<&'a [f32]> {
        if let FloatsRef::F32(values) = self.contiguous()? { Some(values) } else { None }
    }
}

/// If these are three adjacent columns of a table: its numbers from the first one's row `start` on, and
/// its width.
#[inline(always)]
pub(crate) fn as_table<'a>(
    sources: &[Scalars<'a>],
    start: usize,
) -> Option<(FloatsRef<'a>, usize)> {
    let Source::Array { values: first, stride: width @ 3.., len: rows } = sources.first()?.0 else {
        return None;
    };
    let follows = |axis| match sources.get(axis) {
        Some(&Scalars(Source::Array { values, stride, len })) => {
            (stride, len) == (width, rows) && values.is(first.skip(axis))
        }
        _ => false,
    };
    (follows(1) && follows(2)).then(|| (first.skip(start * width), width))
}

/// The first few of these columns, if they are adjacent in a table and fill at least half of it: how many they are,
/// its numbers from the first one's on, and its width.
#[cfg(feature = "gpu")]
pub(crate) fn dense_columns<'a>(sources: &[Scalars<'a>]) -> Option<(usize, FloatsRef<'a>, usize)> {
    let Source::Array { values: first, stride: width, .. } = sources.first()?.0 else {
        return None;
    };
    let follows = |(at, column): &(usize, &Scalars)| matches!(column.0, Source::Array { values, stride, .. } if stride == width && values.is(first.skip(*at)));
    let count = sources.iter().take(width).enumerate().take_while(follows).count();
    (2 * count >= width).then_some((count, first, width))
}

/// One point or vector for each row, borrowed as rows or as columns of `f32` or `f64`; or one for
/// all rows.
///
/// Pass `&[[f32; 3]]`, `&Vec<[f64; 3]>` or a single `[f32; 3]` where `impl Into<Points>` is asked
/// for. The feature `glam` adds the same for `Vec3`, `Vec3A` and `DVec3`, and `mint` for `Point3` and
/// `Vector3`. Slices of other crates' vectors cast to rows with `bytemuck::cast_slice`.
#[derive(Clone, Copy, Debug)]
pub struct Points<'a>(pub(crate) [Scalars<'a>; 3]);

impl<'a> Points<'a> {
    /// Points as a column for each coordinate. Lengths are checked where the points are used.
    pub fn columns(
        x: impl Into<Scalars<'a>>,
        y: impl Into<Scalars<'a>>,
        z: impl Into<Scalars<'a>>,
    ) -> Self {
        Self([x.into(), y.into(), z.into()])
    }

    /// Three columns, from `column` on, of a row-major table with `width` columns.
    ///
    /// # Errors
    /// If the table is not a whole number of rows, or has no such columns.
    pub fn of_table<T: Real>(table: &'a [T], width: usize, column: usize) -> Result<Self> {
        let axis = |axis: usize| Scalars::of_table(table, width, column.saturating_add(axis));
        Ok(Self([axis(0)?, axis(1)?, axis(2)?]))
    }

    pub(crate) fn interleaved(values: FloatsRef<'a>, width: usize, column: usize) -> Self {
        Self([0, 1, 2].each(|axis| Scalars::interleaved(values, width, column + axis)))
    }

    pub(crate) fn lens(&self, array: &'static str) -> [(&'static str, Option<usize>); 3] {
        self.0.each_ref().each(|column| (array, column.len()))
    }

    pub(crate) fn precision(&self) -> Precision {
        self.0[0].precision().max(self.0[1].precision()).max(self.0[2].precision())
    }

    #[inline(always)]
    pub(crate) fn get(&self, row: usize) -> Vec3 {
        [self.0[0].get(row), self.0[1].get(row), self.0[2].get(row)]
    }

    pub(crate) fn broadcast(&self) -> Self {
        self.repeated(0)
    }

    /// One row, standing for all.
    pub(crate) fn repeated(&self, row: usize) -> Points<'static> {
        Points(self.0.each_ref().each(|column| column.repeated(row)))
    }
}

/// One `u32` for each row, borrowed from a slice; or one for all rows.
#[derive(Clone, Copy, Debug)]
pub struct Integers<'a>(IntegerSource<'a>);

#[derive(Clone, Copy, Debug)]
enum IntegerSource<'a> {
    Array(&'a [u32]),
    Single(u32),
}

impl<'a> Integers<'a> {
    pub(crate) fn len(&self) -> Option<usize> {
        match self.0 {
            IntegerSource::Array(values) => Some(values.len()),
            IntegerSource::Single(_) => None,
        }
    }

    /// Some of its rows, which must exist.
    pub(crate) fn slice(self, rows: &Range<usize>) -> Self {
        self.as_slice().map_or(self, |all| all[rows.clone()].into())
    }

    /// The value for all rows, if it is one.
    pub(crate) fn single(&self) -> Option<u32> {
        if let IntegerSource::Single(value) = self.0 { Some(value) } else { None }
    }

    pub(crate) fn as_slice(&self) -> Option<&'a [u32]> {
        if let IntegerSource::Array(values) = self.0 { Some(values) } else { None }
    }

    #[inline]
    pub(crate) fn get(&self, row: usize) -> u32 {
        match self.0 {
            IntegerSource::Array(values) => values[row],
            IntegerSource::Single(value) => value,
        }
    }

    /// Fills `out` with the rows from `start` on.
    #[inline(always)]
    pub(crate) fn gather(&self, start: usize, out: &mut [u32]) {
        match self.0 {
            IntegerSource::Array(values) => out.copy_from_slice(&values[start..][..out.len()]),
            IntegerSource::Single(value) => out.fill(value),
        }
    }
}

/// The length that all the arrays share: 1 if each is a single value.
#[inline]
pub(crate) fn common_len(
    arrays: impl IntoIterator<Item = (&'static str, Option<usize>)>,
) -> Result<usize> {
    let mut common = None;
    for (array, len) in arrays {
        match (common, len) {
            (None, _) => common = len,
            (Some(expected), Some(found)) if found != expected => {
                return Err(Error::Length { array, expected, found });
            }
            _ => {}
        }
    }
    Ok(common.unwrap_or(1))
}

impl<T: Real> From<T> for Scalars<'_> {
    fn from(value: T) -> Self {
        Self(Source::Single { value: value.into(), precision: <T as Convert>::PRECISION })
    }
}

impl<'a, T: Real> From<&'a [T]> for Scalars<'a> {
    fn from(values: &'a [T]) -> Self {
        Self::interleaved(T::erase(values), 1, 0)
    }
}

impl<'a> From<&'a Floats> for Scalars<'a> {
    fn from(values: &'a Floats) -> Self {
        Self::interleaved(values.view(), 1, 0)
    }
}

impl<T: Real> From<[T; 3]> for Points<'_> {
    fn from(point: [T; 3]) -> Self {
        Self(point.each(Scalars::from))
    }
}

impl<'a, T: Real> From<&'a [[T; 3]]> for Points<'a> {
    fn from(rows: &'a [[T; 3]]) -> Self {
        Self::interleaved(T::erase(rows.as_flattened()), 3, 0)
    }
}

/// Three numbers a row, as results hold points and normals. Numbers left over make the columns differ
/// in length, which is an error where the points are used.
impl<'a> From<&'a Floats> for Points<'a> {
    fn from(rows: &'a Floats) -> Self {
        Self([0, 1, 2].each(|axis| {
            let values = rows.view().skip(axis);
            Scalars(Source::Array { values, stride: 3, len: values.len().div_ceil(3) })
        }))
    }
}

impl From<u32> for Integers<'_> {
    fn from(value: u32) -> Self {
        Self(IntegerSource::Single(value))
    }
}

impl<'a> From<&'a [u32]> for Integers<'a> {
    fn from(values: &'a [u32]) -> Self {
        Self(IntegerSource::Array(values))
    }
}

/// Lets a view be made from a vector or an array wherever it can be from a slice.
macro_rules! from_containers {
    ($view:ident, $item:ty $(, $real:ident)?) => {
        impl<'a $(, $real: Real)?> From<&'a Vec<$item>> for $view<'a> {
            fn from(items: &'a Vec<$item>) -> Self {
                items.as_slice().into()
            }
        }

        impl<'a, $($real: Real,)? const N: usize> From<&'a [$item; N]> for $view<'a> {
            fn from(items: &'a [$item; N]) -> Self {
                items.as_slice().into()
            }
        }
    };
}

#[cfg(any(feature = "glam", feature = "mint"))]
use from_containers;

from_containers!(Scalars, T, T);
from_containers!(Points, [T; 3], T);
from_containers!(Integers, u32);
