//! Reading views straight into `f64` lanes, a row for each.

use super::{Points, Scalars, Source, as_table};
use crate::doubles::{Doubles, MOST_DOUBLES};
use crate::geom::{FloatsRef, Kind, Real, Shapes};
use crate::prefetch::prefetch;

/// How far ahead each array is prefetched: a row can have more than the hardware follows well.
const PREFETCH_ROWS: usize = 96;

/// `N` vectors from the numbers of the rows from `row` on, which have `N` each.
#[inline(always)]
fn load<D: Doubles, const N: usize>(values: FloatsRef, row: usize) -> [D; N] {
    #[inline(always)]
    fn rows<T, D: Doubles, const N: usize>(all: &[T], row: usize) -> &[T] {
        let rows = &all[N * row..][..N * D::COUNT];
        prefetch(rows.as_ptr().wrapping_add(N * PREFETCH_ROWS), size_of_val(rows));
        rows
    }
    let mut lanes = [D::splat(0.0); N];
    match values {
        FloatsRef::F32(all) => {
            for (out, it) in lanes.iter_mut().zip(rows::<_, D, N>(all, row).chunks_exact(D::COUNT))
            {
                *out = D::load_f32(it);
            }
        }
        FloatsRef::F64(all) => {
            for (out, it) in lanes.iter_mut().zip(rows::<_, D, N>(all, row).chunks_exact(D::COUNT))
            {
                *out = D::load(it);
            }
        }
    }
    lanes
}

/// A vector for each of the first `N` columns of a table, from `row` on.
#[inline(always)]
fn load_strided<D: Doubles, const N: usize>(table: FloatsRef, width: usize, row: usize) -> [D; N] {
    #[inline(always)]
    fn read<T: Real, D: Doubles, const N: usize>(all: &[T], width: usize) -> [D; N] {
        let (mut columns, mut lanes) = ([[0.0; MOST_DOUBLES]; N], [D::splat(0.0); N]);
        for lane in 0..D::COUNT {
            for (column, &number) in columns.iter_mut().zip(&all[lane * width..][..N]) {
                column[lane] = number.into();
            }
        }
        for (out, column) in lanes.iter_mut().zip(&columns) {
            *out = D::load(column);
        }
        lanes
    }
    match table.skip(row * width) {
        FloatsRef::F32(all) => read(all, width),
        FloatsRef::F64(all) => read(all, width),
    }
}

impl Scalars<'_> {
    /// The rows from `row` on.
    #[inline(always)]
    pub(crate) fn lanes<D: Doubles>(&self, row: usize) -> D {
        match self.0 {
            Source::Array { values, stride: 1, .. } => load::<D, 1>(values, row)[0],
            Source::Array { values, stride, .. } => load_strided::<D, 1>(values, stride, row)[0],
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
    Columns(&'a [Scalars<'a>; 3]),
}

impl<'a> PointLanes<'a> {
    #[inline(always)]
    pub fn of(Points(columns): &'a Points) -> Self {
        Self::of_columns(columns)
    }

    #[inline(always)]
    fn of_columns(columns: &'a [Scalars; 3]) -> Self {
        match as_table(columns, 0) {
            Some((rows, 3)) => Self::Rows(rows),
            Some((table, width)) => Self::Table(table, width),
            None => Self::Columns(columns),
        }
    }

    /// The rows from `row` on.
    #[inline(always)]
    pub fn get<D: Doubles>(&self, row: usize) -> [D; 3] {
        match *self {
            Self::Rows(rows) => D::deinterleave(load(rows, row)),
            Self::Table(table, width) => load_strided(table, width, row),
            Self::Columns([x, y, z]) => [x.lanes(row), y.lanes(row), z.lanes(row)],
        }
    }
}

/// [`Shapes`] whose layout has been looked at.
pub(crate) struct ShapeLanes<'a> {
    pub kind: Kind,
    /// As many as the kind has.
    pub points: [PointLanes<'a>; 3],
    pub radii: Scalars<'a>,
}

impl<'a> ShapeLanes<'a> {
    #[inline(always)]
    pub fn of(shapes: &'a Shapes) -> Self {
        let points = [0, 1, 2].map(|at| PointLanes::of_columns(&shapes.columns.as_chunks().0[at]));
        Self { kind: shapes.kind, points, radii: shapes.columns[3] }
    }

    /// The numbers of the primitives from `row` on, in table order. `kind` must be theirs.
    #[inline(always)]
    pub fn get<D: Doubles>(&self, kind: Kind, row: usize) -> [[D; 3]; 3] {
        let ([a, b, c], unused) = (&self.points, [D::splat(0.0); 3]);
        match kind {
            Kind::Triangle => [a.get(row), b.get(row), c.get(row)],
            Kind::Sphere => [a.get(row), [self.radii.lanes(row); 3], unused],
            Kind::Box => [a.get(row), b.get(row), unused],
        }
    }
}
