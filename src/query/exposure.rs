//! What each point sees of some directions.

use super::{Buffer, Report, Skipped, Spread, column};
use crate::error::Result;
use crate::geom::{Floats, FloatsMut, Precision};
use crate::memory::try_resize;
use crate::parallel::Split;

/// For each point, how many of its rays are not blocked, and the sum of their weights.
#[derive(Clone, Debug, Default)]
pub struct Exposure {
    counts: Vec<u32>,
    totals: Floats,
    visible: Vec<bool>,
    /// The number of directions, if `visible` was asked for.
    directions: Option<usize>,
    report: Report,
}

impl Exposure {
    /// The number of points.
    pub fn len(&self) -> usize {
        self.counts.len()
    }

    /// Whether there are no points.
    pub fn is_empty(&self) -> bool {
        self.counts.is_empty()
    }

    /// How many of each point's rays are not blocked.
    pub fn counts(&self) -> &[u32] {
        &self.counts
    }

    /// The sum of those rays' weights, each times its cosine if that was asked for. Its error is relative to the
    /// sum of those weights' magnitudes.
    pub fn totals(&self) -> &Floats {
        &self.totals
    }

    /// If it was asked for: whether each ray is not blocked, point after point.
    pub fn visible(&self) -> Option<&[bool]> {
        self.directions.map(|_| &self.visible[..])
    }

    /// How the query ran. Its counts are of rays.
    pub fn report(&self) -> Report {
        self.report
    }

    /// One point's part of [`visible`](Self::visible).
    pub(crate) fn visible_from(&self, point: usize) -> Option<&[bool]> {
        self.directions.map(|each| &self.visible[point * each..][..each])
    }

    /// Sizes the columns. The caller must then write every row.
    pub(crate) fn resize(
        &mut self,
        [points, directions]: [usize; 2],
        precision: Precision,
        has_visible: bool,
    ) -> Result<ExposureMut<'_>> {
        self.directions = has_visible.then_some(directions);
        let visible = column(has_visible, &mut self.visible, points * directions, false)?;
        try_resize(&mut self.counts, points, 0)?;
        Ok(ExposureMut {
            counts: &mut self.counts,
            totals: self.totals.resize(precision, points)?,
            visible,
            directions,
        })
    }
}

impl Spread for Exposure {
    fn spread(&mut self, skipped: &Skipped) -> Result<()> {
        let shape = [skipped.rows, self.directions.unwrap_or(0)];
        self.resize(shape, self.totals.precision(), self.directions.is_some())?;
        skipped.spread(&mut self.counts, 0);
        skipped.spread_floats(&mut self.totals, 0.0);
        skipped.spread(&mut self.visible, false);
        Ok(())
    }
}

impl Buffer for Exposure {
    fn clear(&mut self) {
        self.counts.clear();
        self.totals.clear();
        self.visible.clear();
    }

    fn report_mut(&mut self) -> &mut Report {
        &mut self.report
    }
}

/// Some points of an [`Exposure`], to be written.
pub(crate) struct ExposureMut<'a> {
    pub counts: &'a mut [u32],
    pub totals: FloatsMut<'a>,
    pub visible: Option<&'a mut [bool]>,
    pub directions: usize,
}

impl Split for ExposureMut<'_> {
    type Reborrowed<'s>
        = ExposureMut<'s>
    where
        Self: 's;

    fn rows(&self) -> usize {
        self.counts.len()
    }

    fn split_at(self, row: usize) -> (Self, Self) {
        let Self { counts, totals, visible, directions } = self;
        let (counts, totals, visible) =
            (counts.split_at_mut(row), totals.split_at(row), visible.split_at(row * directions));
        (
            Self { counts: counts.0, totals: totals.0, visible: visible.0, directions },
            Self { counts: counts.1, totals: totals.1, visible: visible.1, directions },
        )
    }

    fn reborrow(&mut self) -> ExposureMut<'_> {
        let Self { counts, totals, visible, directions } = self;
        ExposureMut {
            counts,
            totals: totals.reborrow(),
            visible: visible.reborrow(),
            directions: *directions,
        }
    }
}
