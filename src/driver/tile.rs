//! A run of rays that have passed their checks.

use std::cell::Cell;
#[cfg(any(feature = "simd", feature = "gpu"))]
use std::ops::Range;

use super::TILE;
use super::isa::Isa;
#[cfg(feature = "simd")]
use super::row_order::RUN;
use super::row_order::RowOrder;
use crate::error::Result;
use crate::geom::{Delta, Ray, all_pass};
#[cfg(feature = "simd")]
use crate::geom::{Integers, prefetch_rows};
use crate::predicate::Passing;
use crate::prefetch::Streams;
use crate::primitive::Shape;
use crate::query::Rays;
use crate::scene::{Name, SceneData, Visibility};
#[cfg(any(feature = "simd", feature = "gpu"))]
use {super::gather::RowList, crate::geom::Real};

/// Valid rays, and the scene that they are cast at. One that is traced has at most [`TILE`] rows.
pub(crate) struct Tile<'a> {
    pub scene: &'a SceneData,
    pub rays: &'a Rays<'a>,
    /// The batch's row that the tile's are counted from.
    pub start: usize,
    pub len: usize,
    order: RowOrder<'a>,
    /// What to prefetch while it is traced, and from which of their rows on.
    #[cfg_attr(not(feature = "simd"), allow(dead_code))]
    upcoming: Option<(&'a Streams, usize)>,

    /// A bit for each row.
    refined: [Cell<u64>; TILE / 64],
}

/// Checks `len` rays from row `start` on, however many.
#[inline(never)]
pub(crate) fn check(
    isa: Isa,
    scene: &SceneData,
    rays: &Rays,
    start: usize,
    len: usize,
) -> Result<()> {
    // Unlike `is_finite`, this is compiled to a test of the `f32` itself.
    let is_finite = |value: f64| value.abs() < f64::INFINITY;
    let is_valid = isa.vectorized(
        #[inline(always)]
        || {
            all_pass(&rays.origins.0, start, len, is_finite)
                && all_pass(&rays.heads.0, start, len, is_finite)
                && all_pass(&[rays.tmin], start, len, |tmin| tmin >= 0.0)
                && all_pass(&[rays.tmax], start, len, |tmax| !tmax.is_nan())
                && (!rays.are_on_surface() || are_distances_valid(rays, start, len))
                && scene.has_ignored(&rays.visibility, start..start + len)
        },
    );
    let tile = Tile::trusted(scene, rays, start, len);
    if is_valid { Ok(()) } else { (0..len).try_for_each(|index| tile.row(index).check()) }
}

#[inline(never)]
fn are_distances_valid(rays: &Rays, start: usize, len: usize) -> bool {
    let mut given = rays.nearness.iter().filter_map(|it| it.distances());
    given.all(|it| all_pass(&[it], start, len, |delta| (0.0..f64::INFINITY).contains(&delta)))
}

impl<'a> Tile<'a> {
    /// The `len` rays from row `start` on, if they are valid.
    #[inline(always)]
    pub fn checked(
        isa: Isa,
        scene: &'a SceneData,
        rays: &'a Rays,
        start: usize,
        len: usize,
    ) -> Result<Self> {
        check(isa, scene, rays, start, len).map(|()| Self::trusted(scene, rays, start, len))
    }

    /// As [`checked`](Self::checked), for rays that the caller [checks](check).
    #[inline(always)]
    pub fn trusted(scene: &'a SceneData, rays: &'a Rays, start: usize, len: usize) -> Self {
        Self {
            scene,
            rays,
            start,
            len,
            order: RowOrder::Given,
            upcoming: None,
            refined: Default::default(),
        }
    }

    /// Prefetches a row of these for each of its own.
    #[cfg(feature = "simd")]
    #[inline(always)]
    pub fn prefetching(self, streams: &'a Streams) -> Self {
        Self { upcoming: Some((streams, 0)), ..self }
    }

    /// Of this tile's rows, however many, `len` from place `first` of an `order` on.
    #[cfg(feature = "simd")]
    #[inline(always)]
    pub fn reordered(&self, order: RowOrder<'a>, first: usize, len: usize) -> Self {
        let (start, order) = order.skip(self.start, first);
        Self {
            order,
            upcoming: self.upcoming.map(|(streams, row)| (streams, row + first)),
            ..Self::trusted(self.scene, self.rays, start, len)
        }
    }

    /// Fills the front of each of [`Rays::columns`] with the tile's `rows`, which start at a whole run.
    #[cfg(any(feature = "simd", feature = "gpu"))]
    #[inline(always)]
    pub fn gather<T: Real, const N: usize>(
        &self,
        isa: Isa,
        rows: Range<usize>,
        out: &mut [[T; N]; 8],
    ) {
        let (start, order) = self.order.skip(self.start, rows.start);
        RowList { start, order, len: rows.len() }.gather(isa, &self.rays.columns(), out);
    }

    /// Asks for what is needed later, as the share of `len` rows from `index` on.
    #[cfg(feature = "simd")]
    #[inline(always)]
    pub fn prefetch_next(&self, index: usize, len: usize) {
        if let Some((streams, row)) = self.upcoming {
            streams.prefetch(row + index, len);
        }
        if let RowOrder::Rows(rows) = self.order {
            let rows = rows.get(self.len + index..).unwrap_or_default();
            for points in [&self.rays.origins, &self.rays.heads] {
                prefetch_rows(&points.0, self.start, &rows[..len.min(rows.len())]);
            }
        }
    }

    /// Writes each row's value of a column.
    #[cfg(feature = "simd")]
    #[inline(always)]
    pub fn integers(&self, source: Integers, out: &mut [u32]) {
        match (self.order, source.as_slice()) {
            (RowOrder::Given, _) | (_, None) => source.gather(self.start, out),
            (RowOrder::Runs(starts), Some(all)) => {
                for (out, &start) in out.as_chunks_mut::<RUN>().0.iter_mut().zip(starts) {
                    out.copy_from_slice(&all[self.start + start as usize..][..RUN]);
                }
            }
            (RowOrder::Rows(rows), Some(all)) => {
                out.iter_mut()
                    .zip(rows)
                    .for_each(|(out, &row)| *out = all[self.start + row as usize]);
            }
        }
    }

    #[inline(always)]
    pub fn row(&self, index: usize) -> Row<'_> {
        Row { tile: self, index }
    }

    pub fn refined_rows(&self) -> usize {
        self.refined
            .iter()
            .take(self.len.div_ceil(64))
            .map(|bits| bits.get().count_ones() as usize)
            .sum()
    }
}

/// One ray of a tile.
#[derive(Clone, Copy)]
pub(crate) struct Row<'a> {
    pub tile: &'a Tile<'a>,
    pub index: usize,
}

impl Row<'_> {
    /// How far from the tile's start it is in the batch.
    #[inline(always)]
    pub fn offset(self) -> usize {
        self.tile.order.get(self.index)
    }

    #[inline]
    pub fn ray(self) -> Ray {
        self.tile.rays.get(self.tile.start + self.offset())
    }

    #[inline(always)]
    pub fn visibility(self) -> Visibility {
        self.tile.rays.visibility.get(self.tile.start + self.offset())
    }

    /// Its δ at its start and at its end.
    #[inline(always)]
    pub fn deltas(self) -> [Option<Delta>; 2] {
        self.tile.rays.deltas(self.tile.start + self.offset())
    }

    /// Whether a primitive, which has this `shape`, is near its start and its end.
    #[inline(always)]
    pub fn passing(self, name: Name, shape: &Shape) -> Passing {
        if !self.tile.rays.are_on_surface() {
            return Passing::default();
        }
        self.passing_surface(name, shape)
    }

    #[inline(never)]
    fn passing_surface(self, name: Name, shape: &Shape) -> Passing {
        Passing::of(&self.ray(), self.deltas(), shape, self.tile.scene.precision_of(name.object))
    }

    /// Notes that the filter left one of this ray's decisions undecided.
    #[inline(always)]
    pub fn mark_refined(self) {
        self.tile.refined[self.index / 64].update(|bits| bits | 1 << (self.index % 64));
    }

    #[inline]
    pub fn check(self) -> Result<()> {
        let row = self.tile.start + self.offset();
        self.tile.rays.check(row)?;
        self.tile.scene.check_ignored(&self.tile.rays.visibility, row)
    }
}
