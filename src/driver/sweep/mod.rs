//! Moving spheres, boxes and capsules against a scene.

mod collector;
mod pairs;

use std::ops::Range;

pub(crate) use collector::SweepCollector;
#[cfg(any(feature = "simd", feature = "gpu"))]
pub(crate) use collector::limit_after;
#[cfg(any(feature = "simd", feature = "gpu"))]
pub(crate) use pairs::PAIR_BLOCK;
pub(crate) use pairs::{PairVerdicts, SweepPairs};

use super::tally::Tally;
use super::{Isa, Query};
use crate::error::Result;
use crate::geom::{ConvexKind, Sides, all_pass};
use crate::memory::List;
use crate::parallel::Split;
use crate::query::{ImpactsMut, Overlap, Sweeps};
use crate::scene::SceneData;

/// Where the results of sweeps go, which also says what is asked.
pub(crate) enum SweepOutput<'a> {
    /// Its choice is not [`Choice::All`].
    Impacts(ImpactsMut<'a>, Choice),
    /// Whether anything is hit. For this and the next, the movers must stand still.
    Overlaps(&'a mut [bool]),
    /// All that each overlaps. The lists stay empty once the tally no longer keeps them.
    Lists(&'a mut [OverlapList], &'a Tally),
}

/// Which of the primitives that a mover hits is the answer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Choice {
    /// Any that is touched first, within the accuracy of `t`.
    Any,
    /// The least (`t`, not overlapped, name). This and the next are *canonical*: functions of the input alone, and so the
    /// same on every backend.
    Least,
    /// The same, but of several overlaps the deepest. One that is left on a side that these do not keep comes last.
    Deepest(Sides),
    /// Every one that is overlapped.
    All,
}

#[derive(Clone, Default)]
pub(crate) struct OverlapList {
    pub count: usize,
    /// In the order of their names.
    pub overlaps: Box<[Overlap]>,
}

impl SweepOutput<'_> {
    pub fn choice(&self) -> Choice {
        match self {
            Self::Impacts(_, choice) => *choice,
            Self::Overlaps(_) => Choice::Any,
            Self::Lists(..) => Choice::All,
        }
    }
}

impl Split for SweepOutput<'_> {
    type Reborrowed<'s>
        = SweepOutput<'s>
    where
        Self: 's;

    fn rows(&self) -> usize {
        match self {
            Self::Impacts(out, _) => out.rows(),
            Self::Overlaps(out) => out.len(),
            Self::Lists(out, _) => out.len(),
        }
    }

    fn split_at(self, row: usize) -> (Self, Self) {
        fn halves<S: Split, T>(out: S, row: usize, wrap: impl Fn(S) -> T) -> (T, T) {
            let (head, tail) = out.split_at(row);
            (wrap(head), wrap(tail))
        }
        match self {
            Self::Impacts(out, choice) => halves(out, row, |out| Self::Impacts(out, choice)),
            Self::Overlaps(out) => halves(out, row, Self::Overlaps),
            Self::Lists(out, tally) => halves(out, row, |out| Self::Lists(out, tally)),
        }
    }

    fn reborrow(&mut self) -> SweepOutput<'_> {
        match self {
            Self::Impacts(out, choice) => SweepOutput::Impacts(out.reborrow(), *choice),
            Self::Overlaps(out) => SweepOutput::Overlaps(out),
            Self::Lists(out, tally) => SweepOutput::Lists(out, tally),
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
    type Memory = List<collector::Candidate>;
    type Collector<'a>
        = SweepCollector<'a>
    where
        Self: 'a;

    fn begin_tile(&self, _: Isa, rows: Range<usize>) -> Result<Self::Memory> {
        check(self.scene, self.sweeps, rows).map(|()| List::default())
    }

    #[inline(always)]
    fn start<'a>(
        &'a self,
        candidates: &'a mut Self::Memory,
        rows: Range<usize>,
        out: &SweepOutput,
    ) -> Result<SweepCollector<'a>> {
        Ok(SweepCollector::new(self, rows.start, out.choice(), candidates))
    }

    fn finish(
        _: Isa,
        collector: &mut SweepCollector,
        out: &mut SweepOutput,
        at: usize,
    ) -> Result<usize> {
        collector.check()?;
        match out {
            SweepOutput::Impacts(out, _) => out.set(at, collector.impact()),
            SweepOutput::Lists(out, tally) => out[at] = collector.list(tally)?,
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
        && all_pass(movers.half_axes(), start, len, f64::is_finite)
        && all_pass(movers.sizes().1, start, len, |size| (size > 0.0) & size.is_finite());
    if are_plainly_valid {
        return Ok(());
    }
    rows.try_for_each(|row| {
        sweeps.check(row).and_then(|()| scene.check_ignored(&movers.visibility, row))
    })
}
