//! Drives sweeps as pairs: mover `i` against primitive `i`.

use super::search::impact;
use super::{PAIR_BLOCK, StagedSweepPairs};
use crate::error::{Error, Result};
use crate::geom::{MoverKind, NONE, Precision, Shapes, Sweeps};
use crate::host::{Vectorizer, in_tiles};
use crate::parallel::Split;
use crate::predicate::sweep::first_touch;
use crate::query::{Impact, ImpactsMut};

/// What a filter says of a block of pairs, a bit for each.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct PairVerdicts {
    /// Not proved to miss.
    pub maybe: u64,
    /// Proved to hit.
    pub sure: u64,
}

/// A backend's filter for pairs.
pub(crate) trait PairFilter: Vectorizer {
    fn judge(&self, pairs: &StagedSweepPairs) -> PairVerdicts;
}

/// Sweeps and primitives with as many rows each.
pub(crate) struct SweepPairs<'a> {
    pub sweeps: Sweeps<'a>,
    pub shapes: Shapes<'a>,
    pub rows: usize,
    pub precision: Precision,
    /// 0 if one primitive stands for all rows, or else 1.
    primitive_step: u32,
}

impl<'a> SweepPairs<'a> {
    pub fn new(sweeps: &Sweeps<'a>, shapes: &Shapes<'a>) -> Result<Self> {
        let movers = &sweeps.movers;
        if matches!(movers.kind, MoverKind::Mesh(_)) {
            return Err(Error::argument("movers", "must be spheres or boxes to run as pairs"));
        }
        for (name, given) in
            [("masks", movers.masks.is_some()), ("ignore", movers.ignore.is_some())]
        {
            if given {
                return Err(Error::argument(name, "applies to scenes, not to pairs"));
            }
        }
        let precision = sweeps.precision().max(shapes.precision());
        let (sweeps, shapes, rows, primitive_step) = match (sweeps.rows()?, shapes.rows()?) {
            (expected, found) if expected == found => (*sweeps, *shapes, expected, 1),
            (1, rows) => (sweeps.broadcast(), *shapes, rows, 1),
            (rows, 1) => (*sweeps, shapes.broadcast(), rows, 0),
            (expected, found) => return Err(Error::Length { array: "shapes", expected, found }),
        };
        if rows >= NONE as usize {
            return Err(Error::TooLarge(format!("a batch holds fewer than {NONE} pairs")));
        }
        Ok(Self { sweeps, shapes, rows, precision, primitive_step })
    }

    /// Answers the rows from `start` on, as many as `out` has room for, with no filter.
    pub fn fill_exactly(&self, out: ImpactsMut, start: usize) -> Result<usize> {
        self.fill_judged(out, start, &|_| None).map(|_| 0)
    }

    /// As [`fill_exactly`](Self::fill_exactly), where `hits(row)` is what a filter has proved of a row, if
    /// anything. Returns how many rows it left open.
    pub fn fill_judged(
        &self,
        out: ImpactsMut,
        start: usize,
        hits: &(dyn Fn(usize) -> Option<bool> + Sync),
    ) -> Result<usize> {
        in_tiles(start, out, &|start, mut out: ImpactsMut| {
            let mut refined = 0;
            for (index, row) in (start..start + out.rows()).enumerate() {
                let hits = hits(row);
                refined += usize::from(hits.is_none());
                out.set(index, if hits == Some(false) { None } else { self.examine(row)? });
            }
            Ok(refined)
        })
    }

    /// As [`fill_exactly`](Self::fill_exactly), with `filter` deciding what it can. Returns how many rows
    /// it left open.
    pub fn fill(&self, out: ImpactsMut, start: usize, filter: &impl PairFilter) -> Result<usize> {
        in_tiles(start, out, &|start, mut out: ImpactsMut| {
            let mut refined = 0;
            for first in (0..out.rows()).step_by(PAIR_BLOCK) {
                let len = PAIR_BLOCK.min(out.rows() - first);
                let staged = filter.vectorized(
                    #[inline(always)]
                    || StagedSweepPairs::new(self, start + first, len),
                );
                let PairVerdicts { maybe, sure } = filter.judge(&staged);
                for (at, &is_tame) in staged.is_tame[..len].iter().enumerate() {
                    let (may_hit, is_sure) = (maybe >> at & 1 == 1, sure >> at & 1 == 1);
                    refined += usize::from(!is_tame || may_hit && !is_sure);
                    let is_miss = is_tame && !may_hit;
                    out.set(
                        first + at,
                        if is_miss { None } else { self.examine(start + first + at)? },
                    );
                }
            }
            Ok(refined)
        })
    }

    fn examine(&self, row: usize) -> Result<Option<Impact>> {
        let (sweep, shape) = (self.sweeps.get(row), self.shapes.get(row));
        self.sweeps.check(row)?;
        shape.check(row)?;
        let place = (0, row as u32 * self.primitive_step);
        Ok(first_touch(&sweep, &shape)
            .map(|touch| impact(&touch, touch.surface(&sweep, &shape), place)))
    }
}
