//! Moving spheres and boxes against a scene.

mod collector;
mod pairs;

use std::ops::Range;

pub(crate) use collector::SweepCollector;
#[cfg(any(feature = "simd", feature = "gpu"))]
pub(crate) use collector::limit_after;
#[cfg(any(feature = "simd", feature = "gpu"))]
pub(crate) use pairs::PAIR_BLOCK;
pub(crate) use pairs::{PairVerdicts, SweepPairs};

use super::{Isa, Query};
use crate::error::Result;
use crate::geom::{ConvexKind, all_pass};
use crate::parallel::Split;
use crate::query::{ImpactsMut, Sweeps};
use crate::scene::SceneData;

/// Where the results of sweeps go, which also says what is asked.
pub(crate) enum SweepOutput<'a> {
    /// Any primitive that is touched first, within the accuracy of `t`.
    Impacts(ImpactsMut<'a>),
    /// The least (`t`, not overlapped, id) among all primitives that are hit: a function of the input
    /// alone, so the same on every backend.
    Canonical(ImpactsMut<'a>),
    /// Whether anything is hit. The movers must stand still.
    Overlaps(&'a mut [bool]),
}

impl SweepOutput<'_> {
    pub fn is_canonical(&self) -> bool {
        matches!(self, Self::Canonical(_))
    }
}

impl Split for SweepOutput<'_> {
    type Reborrowed<'s>
        = SweepOutput<'s>
    where
        Self: 's;
    fn rows(&self) -> usize {
        match self {
            Self::Impacts(out) | Self::Canonical(out) => out.rows(),
            Self::Overlaps(out) => out.len(),
        }
    }

    fn split_at(self, row: usize) -> (Self, Self) {
        fn halves<S: Split, T>(out: S, row: usize, wrap: fn(S) -> T) -> (T, T) {
            let (head, tail) = out.split_at(row);
            (wrap(head), wrap(tail))
        }
        match self {
            Self::Impacts(out) => halves(out, row, Self::Impacts),
            Self::Canonical(out) => halves(out, row, Self::Canonical),
            Self::Overlaps(out) => halves(out, row, Self::Overlaps),
        }
    }

    fn reborrow(&mut self) -> SweepOutput<'_> {
        match self {
            Self::Impacts(out) => SweepOutput::Impacts(out.reborrow()),
            Self::Canonical(out) => SweepOutput::Canonical(out.reborrow()),
            Self::Overlaps(out) => SweepOutput::Overlaps(out),
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct SweepQuery<'a> {
    pub scene: &'a SceneData,
    pub sweeps: &'a Sweeps<'a>,
    pub mover: ConvexKind,
}

impl<'q> Query for SweepQuery<'q> {
    type Output = SweepOutput<'q>;
    type Memory = Vec<collector::Candidate>;
    type Collector<'a>
        = SweepCollector<'a>
    where
        Self: 'a;

    fn begin_tile(&self, _: Isa, rows: Range<usize>) -> Result<Self::Memory> {
        check(self.scene, self.sweeps, rows).map(|()| Vec::new())
    }

    #[inline(always)]
    fn start<'a>(
        &'a self,
        candidates: &'a mut Self::Memory,
        rows: Range<usize>,
        out: &SweepOutput,
    ) -> Result<SweepCollector<'a>> {
        Ok(SweepCollector::new(self, rows.start, out.is_canonical(), candidates))
    }

    fn finish(
        _: Isa,
        collector: &mut SweepCollector,
        out: &mut SweepOutput,
        at: usize,
    ) -> Result<usize> {
        match out {
            SweepOutput::Impacts(out) | SweepOutput::Canonical(out) => {
                out.set(at, collector.impact())
            }
            SweepOutput::Overlaps(out) => out[at] = collector.hits(),
        }
        Ok(collector.refined.into())
    }
}

/// An error for the lowest of these `rows` that is invalid.
pub(crate) fn check(scene: &SceneData, sweeps: &Sweeps, mut rows: Range<usize>) -> Result<()> {
    let (movers, start, len) = (&sweeps.movers, rows.start, rows.len());
    let are_plainly_valid = scene.has_ignored(&movers.visibility, rows.clone())
        && movers.rotations.is_none()
        && [&movers.positions, &sweeps.to]
            .iter()
            .all(|points| all_pass(&points.0, start, len, f64::is_finite))
        && all_pass(movers.sizes().1, start, len, |size| (size > 0.0) & size.is_finite());
    if are_plainly_valid {
        return Ok(());
    }
    rows.try_for_each(|row| {
        sweeps.check(row).and_then(|()| scene.check_ignored(&movers.visibility, row))
    })
}
