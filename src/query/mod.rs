//! The batches that callers ask about, with their options, and the results of every query.
//!
//! A result is a buffer: pass it to an `_into` method again, and it keeps its allocations.

mod answers;
mod bounce;
mod clashes;
mod details;
mod exposure;
mod exposure_query;
mod grid;
mod hits;
mod impacts;
mod monitor;
mod movers;
mod nearby;
mod nearest;
mod overlaps;
mod points;
mod ragged;
mod ray_rows;
mod rays;
mod report;
mod skip;
mod visibility;
mod windings;

pub use answers::{Answers, Containment};
pub use bounce::BounceOrigins;
pub use clashes::{Clash, ClashQuery, Clashes, MeshQuery};
pub use details::Details;
pub use exposure::Exposure;
pub(crate) use exposure::ExposureMut;
pub use exposure_query::ExposureQuery;
pub(crate) use grid::{CPU_POINTS, DEVICE_POINTS};
pub use hits::{Crossings, Hit, Hits};
pub(crate) use hits::{CrossingsMut, HitsMut, Layout};
pub(crate) use impacts::ImpactsMut;
pub use impacts::{Impact, Impacts};
pub use monitor::Monitor;
pub use movers::Movers;
pub(crate) use movers::{MoverKind, Sweeps};
pub use nearby::Nearby;
pub(crate) use nearest::{DetailsMut, NearestMut};
pub use nearest::{NearestPoint, NearestPoints};
pub use overlaps::{Overlap, Overlaps};
pub use points::{FillRule, PointQuery};
pub(crate) use ragged::Ragged;
pub(crate) use ray_rows::RayRows;
pub use rays::Rays;
pub use report::{BackendKind, Report};
pub(crate) use skip::{Columns, Copies, Skipped, Spread, Takes};
pub(crate) use visibility::visibility_options;
pub use windings::WindingNumbers;

use crate::error::Result;
use crate::geom::{Floats, FloatsMut, Precision};
use crate::memory::try_resize;
use crate::parallel::Split;

/// A result that can be refilled.
pub(crate) trait Buffer: Default {
    /// Drops the rows, and keeps the allocations.
    fn clear(&mut self);
    fn report_mut(&mut self) -> &mut Report;

    /// Runs `query` on this buffer. After an error the buffer is empty.
    #[inline(always)]
    fn fill(&mut self, query: impl FnOnce(&mut Self) -> Result<Report>) -> Result<()> {
        *self.report_mut() = query(self).inspect_err(|_| {
            *self.report_mut() = Report::default();
            self.clear();
        })?;
        Ok(())
    }

    /// A new buffer, filled by `query`.
    fn filled(query: impl FnOnce(&mut Self) -> Result<()>) -> Result<Self> {
        let mut buffer = Self::default();
        query(&mut buffer).map(|()| buffer)
    }
}

/// Sizes an optional column: `rows` values if it is wanted, or else none.
#[inline(always)]
fn column<T: Clone>(
    wanted: bool,
    vec: &mut Vec<T>,
    rows: usize,
    fill: T,
) -> Result<Option<&mut [T]>> {
    try_resize(vec, if wanted { rows } else { 0 }, fill)?;
    Ok(wanted.then_some(vec))
}

/// Output with `N` numbers for each row.
pub(crate) struct RowsMut<'a, const N: usize>(pub FloatsMut<'a>);

impl<'a, const N: usize> RowsMut<'a, N> {
    /// Sizes an optional column.
    #[inline(always)]
    fn of(
        wanted: bool,
        floats: &'a mut Floats,
        precision: Precision,
        rows: usize,
    ) -> Result<Option<Self>> {
        let floats = floats.resize(precision, if wanted { rows.saturating_mul(N) } else { 0 })?;
        Ok(wanted.then_some(Self(floats)))
    }
}

impl<const N: usize> Split for RowsMut<'_, N> {
    type Reborrowed<'s>
        = RowsMut<'s, N>
    where
        Self: 's;
    fn rows(&self) -> usize {
        self.0.len() / N
    }

    fn split_at(self, row: usize) -> (Self, Self) {
        let (head, tail) = self.0.split_at(row * N);
        (Self(head), Self(tail))
    }

    fn reborrow(&mut self) -> RowsMut<'_, N> {
        RowsMut(self.0.reborrow())
    }
}
