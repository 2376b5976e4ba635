//! Pairs of a ray and a primitive as columns of `f32`.

use bytemuck::Zeroable;

use super::Column;
use crate::driver::Isa;
use crate::driver::gather::RowList;
use crate::driver::pairs::Pairs;
use crate::geom::{Precision, Scalars};
use crate::primitive::{MAX_WIDTH, Primitive, with_shape};
use crate::vector::sub;

/// The columns of a ray: origin, head, `tmin`, `tmax`. The primitive's follow them.
pub(crate) const RAY_COLUMNS: usize = 8;

pub(crate) const MAX_COLUMNS: usize = RAY_COLUMNS + MAX_WIDTH;

/// The most rows that a filter reads at once.
pub(crate) const PAIR_GROUP: usize = 16;

/// Room for a tile of pairs as `f32`.
#[derive(Zeroable)]
#[repr(C, align(64))]
pub(crate) struct StagedPairs([Column<f32>; MAX_COLUMNS]);

impl Pairs<'_> {
    /// Whether the staged heads are the ends of segments, rather than directions.
    pub fn stages_segments(&self) -> bool {
        self.rays.are_segments && self.precision == Precision::F32
    }

    /// `len` rows from `start` on as `f32` columns, borrowed from the caller where they already are.
    /// Each column is readable up to a multiple of [`PAIR_GROUP`] rows; the unused columns are unspecified.
    ///
    /// `f64` rows are first moved so that the filter's subtractions have nothing left to round.
    /// Nothing is checked: a bad row is staged as one that fails the filter.
    pub fn stage<'s>(
        &'s self,
        isa: Isa,
        start: usize,
        len: usize,
        staged: &'s mut StagedPairs,
    ) -> [&'s [f32]; MAX_COLUMNS] {
        let padded = len.next_multiple_of(PAIR_GROUP);
        let mut borrowed = [None; MAX_COLUMNS];
        if self.precision == Precision::F64 {
            self.stage_differences(start, len, staged);
        } else {
            let (rays, (ray_room, shape_room)) =
                (self.rays.columns(), staged.0.split_at_mut(RAY_COLUMNS));
            let sources = rays.chunks(3).chain(self.shapes.columns().chunks(3));
            let mut at = 0;
            for (sources, room) in
                sources.zip(ray_room.chunks_mut(3).chain(shape_room.chunks_mut(3)))
            {
                let borrow = |source: &Scalars<'s>| source.as_f32()?.get(start..start + padded);
                if sources.iter().all(|source| borrow(source).is_some()) {
                    borrowed[at..]
                        .iter_mut()
                        .zip(sources)
                        .for_each(|(it, source)| *it = borrow(source));
                } else {
                    RowList::range(start, len).gather(isa, sources, room);
                }
                at += sources.len();
            }
        }
        std::array::from_fn(|at| borrowed[at].unwrap_or(&staged.0[at][..padded]))
    }

    fn stage_differences(&self, start: usize, len: usize, staged: &mut StagedPairs) {
        for index in 0..len {
            let (ray, shape) = (self.rays.get(start + index), self.shapes.get(start + index));
            let (anchor, is_valid, mut points) =
                with_shape!(shape, it => (it.anchor(ray.origin), it.is_valid(), it.numbers()));
            for point in &mut points[..self.shapes.kind.width() / 3] {
                *point = sub(*point, anchor);
            }
            // Rounding could hide these faults, so they are made plain.
            let tmin = if is_valid && ray.tmin >= 0.0 && !ray.is_empty() { ray.tmin } else { -1.0 };
            let numbers = [
                &sub(ray.origin, anchor)[..],
                &ray.rounded_direction(),
                &[tmin, ray.tmax],
                points.as_flattened(),
            ];
            for (column, &number) in staged.0.iter_mut().zip(numbers.into_iter().flatten()) {
                column[index] = number as f32;
            }
        }
    }
}
