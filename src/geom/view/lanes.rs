//! Reading views straight into `f64` lanes, a row for each.

use super::{Points, Scalars, Source, as_table};
use crate::doubles::{Doubles, MOST_DOUBLES};
use crate::geom::FloatsRef::{self, F32, F64};
use crate::prefetch::prefetch_later_rows;
use crate::vector::{Each, Vec3};

/// `N` vectors from the numbers of the rows from `row` on, which have `N` each.
#[inline(always)]
fn load<D: Doubles, const N: usize>(values: FloatsRef, row: usize) -> [D; N] {
    #[inline(always)]
    fn rows<T, D: Doubles, const N: usize>(all: &[T], row: usize) -> &[T] {
        let rows = &all[N * row..][..N * D::COUNT];
        prefetch_later_rows(rows, N);
        rows
    }
    let mut lanes = [D::splat(0.0); N];
    match values {
        F32(all) => {
            let rows = rows::<_, D, N>(all, row);
            for (at, out) in lanes.iter_mut().enumerate() {
                *out = D::load_f32(&rows[at * D::COUNT..]);
            }
        }
        F64(all) => {
            let rows = rows::<_, D, N>(all, row);
            for (at, out) in lanes.iter_mut().enumerate() {
                *out = D::load(&rows[at * D::COUNT..]);
            }
        }
    }
    lanes
}

#[inline(always)]
fn one<D: Doubles>(column: FloatsRef, row: usize) -> D {
    load::<D, 1>(column, row)[0]
}

/// Each lane's point, which is the first three numbers of a row of a table, from `row` on.
#[inline(always)]
fn points<'a, T>(table: &'a [T], width: usize, row: usize) -> impl Fn(usize) -> &'a [T; 3] {
    #[inline(always)]
    move |lane| {
        let point = &table[(row + lane) * width..][..3].as_chunks().0[0];
        prefetch_later_rows(point, width);
        point
    }
}

/// `count` rows of a strided column, from `row` on. Being cold keeps its spills out of other layouts' way.
#[cold]
#[inline(never)]
fn copy(column: &Scalars, row: usize, count: usize) -> [f64; MOST_DOUBLES] {
    let mut copy = [0.0; MOST_DOUBLES];
    column.gather(row, &mut copy[..count]);
    copy
}

impl Scalars<'_> {
    #[inline(always)]
    fn copied<D: Doubles>(&self, row: usize) -> D {
        D::load(&copy(self, row, D::COUNT))
    }

    /// The rows from `row` on.
    #[inline(always)]
    pub(crate) fn lanes<D: Doubles>(&self, row: usize) -> D {
        match self.0 {
            Source::Array { values, stride: 1, .. } => one(values, row),
            Source::Array { .. } => self.copied(row),
            Source::Single { value, .. } => D::splat(value),
        }
    }
}

/// [`Points`] whose layout has been looked at.
#[derive(Clone, Copy)]
pub(crate) enum PointLanes<'a> {
    Rows(FloatsRef<'a>),
    /// The first three columns of a table of this width.
    Table(FloatsRef<'a>, usize),
    Single(Vec3),
    /// Contiguous columns of one type.
    ColumnsF32([&'a [f32]; 3]),
    ColumnsF64([&'a [f64]; 3]),
    Mixed(&'a [Scalars<'a>; 3]),
}

impl<'a> PointLanes<'a> {
    #[inline(always)]
    pub fn of(Points(columns): &'a Points) -> Self {
        Self::of_columns(columns)
    }

    #[inline(always)]
    pub fn of_columns(columns: &'a [Scalars; 3]) -> Self {
        match (as_table(columns, 0), columns) {
            (Some((rows, 3)), _) => Self::Rows(rows),
            (Some((table, width)), _) => Self::Table(table, width),
            (_, [x, y, z]) if x.len().or(y.len()).or(z.len()).is_none() => {
                Self::Single([x.get(0), y.get(0), z.get(0)])
            }
            _ => match columns.each_ref().each(Scalars::contiguous) {
                [Some(F32(x)), Some(F32(y)), Some(F32(z))] => Self::ColumnsF32([x, y, z]),
                [Some(F64(x)), Some(F64(y)), Some(F64(z))] => Self::ColumnsF64([x, y, z]),
                _ => Self::Mixed(columns),
            },
        }
    }

    /// The rows from `row` on.
    #[inline(always)]
    pub fn get<D: Doubles>(&self, row: usize) -> [D; 3] {
        if const { D::COUNT == 1 } {
            let [x, y, z] = self.one(row);
            [D::splat(x), D::splat(y), D::splat(z)]
        } else {
            self.lanes(row)
        }
    }

    /// As [`get`](Self::get), with no code for other layouts if they are known to be [`Rows`](Self::Rows).
    #[inline(always)]
    pub fn get_if<D: Doubles, const ARE_ROWS: bool>(&self, row: usize) -> [D; 3] {
        if const { !ARE_ROWS } {
            self.get(row)
        } else if let Self::Rows(rows) = *self {
            D::deinterleave(load(rows, row))
        } else {
            unreachable!("the caller has laid them out")
        }
    }

    /// Single numbers are not worth a copy of every layout's code in each kernel.
    #[inline(never)]
    fn one(&self, row: usize) -> Vec3 {
        self.lanes(row)
    }

    #[inline(always)]
    fn lanes<D: Doubles>(&self, row: usize) -> [D; 3] {
        match *self {
            Self::Rows(rows) => D::deinterleave(load(rows, row)),
            Self::Table(F32(table), width) => D::gather_f32(points(table, width, row)),
            Self::Table(F64(table), width) => D::gather(points(table, width, row)),
            Self::Single([x, y, z]) => [D::splat(x), D::splat(y), D::splat(z)],
            Self::ColumnsF32([x, y, z]) => [one(F32(x), row), one(F32(y), row), one(F32(z), row)],
            Self::ColumnsF64([x, y, z]) => [one(F64(x), row), one(F64(y), row), one(F64(z), row)],
            Self::Mixed([x, y, z]) => [x.copied(row), y.copied(row), z.copied(row)],
        }
    }
}
