//! A batch of primitives of one kind.

use super::{Kind, MAX_WIDTH, Primitive, Shape, with_kind};
use crate::doubles::Doubles;
use crate::error::Result;
use crate::geom::{FloatsRef, PointLanes, Points, Precision, Real, Scalars, common_len};
use crate::vector::Each;

/// Triangles, spheres, boxes or capsules, borrowed from the caller: one for each row.
///
/// Each argument is an array, or a single value for all rows. Nothing is checked or copied until the
/// batch is used.
#[derive(Clone, Copy, Debug)]
pub struct Shapes<'a> {
    pub(crate) kind: Kind,
    /// The first `kind.width()` are in use.
    columns: [Scalars<'a>; MAX_WIDTH],
}

impl<'a> Shapes<'a> {
    /// Triangles from their first, second and third corners.
    pub fn triangles(
        a: impl Into<Points<'a>>,
        b: impl Into<Points<'a>>,
        c: impl Into<Points<'a>>,
    ) -> Self {
        Self::new(Kind::Triangle, [a.into().0, b.into().0, c.into().0].into_iter().flatten())
    }

    /// Triangles from rows of three corners.
    pub fn soup<T: Real>(triangles: &'a [[[T; 3]; 3]]) -> Self {
        Self::interleaved(Kind::Triangle, T::erase(triangles.as_flattened().as_flattened()))
    }

    /// Spheres. A radius may be 0.
    pub fn spheres(centers: impl Into<Points<'a>>, radii: impl Into<Scalars<'a>>) -> Self {
        Self::new(Kind::Sphere, centers.into().0.into_iter().chain([radii.into()]))
    }

    /// Axis-aligned boxes from their least and greatest corners. A box may be flat.
    pub fn boxes(mins: impl Into<Points<'a>>, maxs: impl Into<Points<'a>>) -> Self {
        Self::new(Kind::Box, mins.into().0.into_iter().chain(maxs.into().0))
    }

    /// Capsules from the two ends of their axes. A length or a radius may be 0.
    pub fn capsules(
        a: impl Into<Points<'a>>,
        b: impl Into<Points<'a>>,
        radii: impl Into<Scalars<'a>>,
    ) -> Self {
        Self::new(Kind::Capsule, a.into().0.into_iter().chain(b.into().0).chain([radii.into()]))
    }

    /// The rows of a row-major table with `kind.width()` columns.
    pub(crate) fn interleaved(kind: Kind, table: FloatsRef<'a>) -> Self {
        let width = kind.width();
        Self::new(kind, (0..width).map(|column| Scalars::interleaved(table, width, column)))
    }

    fn new(kind: Kind, mut given: impl Iterator<Item = Scalars<'a>>) -> Self {
        let columns = std::array::from_fn(|_| given.next().unwrap_or(Scalars::constant(0.0)));
        Self { kind, columns }
    }

    pub(crate) fn columns(&self) -> &[Scalars<'a>] {
        &self.columns[..self.kind.width()]
    }

    /// The name and the columns of each array.
    pub(crate) fn arrays_mut(
        &mut self,
    ) -> impl Iterator<Item = (&'static str, &mut [Scalars<'a>])> {
        let names = with_kind!(self.kind, P => P::ARRAYS);
        names.iter().copied().zip(self.columns[..self.kind.width()].chunks_mut(3))
    }

    /// The number of primitives, if the arrays agree on it.
    pub(crate) fn rows(&self) -> Result<usize> {
        let names = with_kind!(self.kind, P => P::ARRAYS);
        common_len(
            self.columns().iter().enumerate().map(|(at, column)| (names[at / 3], column.len())),
        )
    }

    pub(crate) fn precision(&self) -> Precision {
        self.columns.iter().map(Scalars::precision).fold(Precision::F32, Precision::max)
    }

    /// The primitive in `row`, unchecked.
    #[inline]
    pub(crate) fn get(&self, row: usize) -> Shape {
        self.kind.assemble(|column| self.columns[column].get(row))
    }

    /// The first primitive, standing for every row.
    pub(crate) fn broadcast(&self) -> Self {
        Self::new(self.kind, self.columns().iter().map(Scalars::broadcast))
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
        let points = [0, 1, 2].each(|at| PointLanes::of_columns(&shapes.columns.as_chunks().0[at]));
        Self { kind: shapes.kind, points, radii: shapes.columns[shapes.kind.width() - 1] }
    }

    /// The numbers of the primitives from `row` on, in table order. `P` must be their kind. If they
    /// `ARE_ROWS`, the other layouts need no code.
    #[inline(always)]
    pub fn get<P: Primitive, D: Doubles, const ARE_ROWS: bool>(&self, row: usize) -> [[D; 3]; 3] {
        let rest = [if P::WIDTH % 3 == 1 { self.radii.lanes(row) } else { D::splat(0.0) }; 3];
        let [a, b, c] = &self.points;
        let b = if const { P::WIDTH >= 6 } { b.get_if::<D, ARE_ROWS>(row) } else { rest };
        let c = if const { P::WIDTH >= 9 } { c.get_if::<D, ARE_ROWS>(row) } else { rest };
        [a.get_if::<D, ARE_ROWS>(row), b, c]
    }
}
