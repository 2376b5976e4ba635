//! Sweeps as pairs: mover `i` against primitive `i`.

use std::ops::Range;

use super::collector::impact;
use crate::bits::first_bits;
use crate::driver::pairing::Pairing;
use crate::driver::{Isa, Query};
use crate::error::{Error, Result};
use crate::geom::{ConvexKind, Precision};
use crate::predicate::sweep::first_touch;
use crate::primitive::Shapes;
use crate::query::{Impact, ImpactsMut, Sweeps};
use crate::scene::Name;

/// The pairs that are filtered at a time: one for each bit of a word.
pub(crate) const PAIR_BLOCK: usize = 64;

/// Sweeps and primitives with as many rows each.
pub(crate) struct SweepPairs<'a> {
    pub sweeps: Sweeps<'a>,
    #[cfg_attr(not(any(feature = "simd", feature = "gpu")), allow(dead_code))]
    pub mover: ConvexKind,
    pub shapes: Shapes<'a>,
    pub rows: usize,
    pub precision: Precision,
    /// As [`Pairing::step`].
    primitive_step: u32,
}

/// What a filter has proved of some `rows`, a bit for each.
pub(crate) struct PairVerdicts<'a> {
    pub pairs: &'a SweepPairs<'a>,
    pub rows: Range<usize>,
    /// Both are of valid rows.
    pub misses: u64,
    pub hits: u64,
}

impl<'a> SweepPairs<'a> {
    pub fn new(sweeps: &Sweeps<'a>, shapes: &Shapes<'a>) -> Result<Self> {
        let Some(mover) = sweeps.movers.convex_kind() else {
            return Err(Error::argument(
                "movers",
                "must be spheres, boxes or capsules to run as pairs",
            ));
        };
        sweeps.movers.visibility.refuse_for_pairs()?;
        let (given, precision) = (sweeps.rows()?, sweeps.precision().max(shapes.precision()));
        let Pairing { shapes, rows, step } = Pairing::new(given, shapes)?;
        let sweeps = if given == rows { *sweeps } else { sweeps.broadcast() };
        Ok(Self { sweeps, mover, shapes, rows, precision, primitive_step: step })
    }

    fn examine(&self, row: usize) -> Result<Option<Impact>> {
        let (sweep, shape) = (self.sweeps.get(row), self.shapes.get(row));
        self.sweeps.check(row)?;
        shape.check(row)?;
        let name = Name::of_pair(row as u32 * self.primitive_step);
        Ok(first_touch(&sweep, &shape)
            .map(|touch| impact(&touch, touch.surface(&sweep, &shape), name)))
    }
}

impl<'q> Query for SweepPairs<'q> {
    type Output = ImpactsMut<'q>;
    type Memory = ();
    type Collector<'a>
        = PairVerdicts<'a>
    where
        Self: 'a;

    const STEP_ROWS: usize = PAIR_BLOCK;

    fn begin_tile(&self, _: Isa, _: Range<usize>) -> Result<()> {
        Ok(())
    }

    fn start<'a>(
        &'a self,
        (): &'a mut (),
        rows: Range<usize>,
        _: &ImpactsMut,
    ) -> Result<PairVerdicts<'a>> {
        Ok(PairVerdicts { pairs: self, rows, misses: 0, hits: 0 })
    }

    fn finish(
        _: Isa,
        verdicts: &mut PairVerdicts,
        out: &mut ImpactsMut,
        first: usize,
    ) -> Result<usize> {
        let PairVerdicts { pairs, ref rows, misses, hits } = *verdicts;
        for (at, row) in rows.clone().enumerate() {
            out.set(first + at, if misses >> at & 1 == 1 { None } else { pairs.examine(row)? });
        }
        Ok((!(misses | hits) & first_bits(rows.len())).count_ones() as usize)
    }
}
