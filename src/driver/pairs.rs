//! Pairs: ray `i` against primitive `i`.

use std::ops::Range;

use bytemuck::Zeroable;

use super::isa::Isa;
use super::pairing::Pairing;
use super::solver::{RowBlock, Solved, Solver};
use super::{BULK, Query, TILE};
use crate::bits::{SetBits, bits_where, first_bits, spread_bits};
use crate::error::Result;
use crate::geom::{FloatsMut, NONE, Precision};
use crate::parallel::Split;
use crate::predicate::Passing;
use crate::primitive::{ShapeLanes, Shapes};
use crate::query::{HitsMut, Rays};
use crate::scene::Name;
use crate::scratch::{Scratch, scratch};

/// Rays and primitives with as many rows each.
pub(crate) struct Pairs<'a> {
    pub rays: Rays<'a>,
    pub shapes: Shapes<'a>,
    pub rows: usize,
    pub precision: Precision,
    /// As [`Pairing::step`].
    primitive_step: u32,
}

impl<'a> Pairs<'a> {
    pub fn new(rays: &Rays<'a>, shapes: &Shapes<'a>) -> Result<Self> {
        rays.visibility.refuse_for_pairs()?;
        let (given, precision) = (rays.rows()?, rays.precision().max(shapes.precision()));
        let Pairing { shapes, rows, step } = Pairing::new(given, shapes)?;
        let rays = if given == rows { *rays } else { rays.repeated(0) };
        Ok(Self { rays, shapes, rows, precision, primitive_step: step })
    }

    #[inline(always)]
    fn write_verdicts(
        &self,
        isa: Isa,
        start: usize,
        verdicts: &Verdicts,
        out: &mut HitsMut,
    ) -> Result<usize> {
        let (rows, mut refined) = (out.rows(), 0);
        if let FloatsMut::F32(t) = &mut out.t {
            t.copy_from_slice(&verdicts.t[..rows]);
        }
        self.name_hits(start, out.primitives, |index| verdicts.t[index % TILE] < f32::INFINITY);
        // Only a device leaves values to solve. That decides its hits again, which fails for very few.
        let solving = (!out.is_plain())
            .then(|| (Solver::new(&self.rays, start), ShapeLanes::of(&self.shapes)));
        for first in (0..rows).step_by(BULK) {
            let len = BULK.min(rows - first);
            let bits = |flags: &Flags| u64::from_le_bytes(flags.as_chunks().0[first / 64]);
            let (undecided, mut rough) =
                (bits(&verdicts.undecided) & first_bits(len), bits(&verdicts.rough));
            spread_bits(bits(&verdicts.front), &mut out.fronts[first..first + len]);
            if let Some((solver, shapes)) = &solving {
                let hits = bits_where(&verdicts.t[first..][..len], |t| t < f32::INFINITY);
                let block = RowBlock::of_pairs(shapes, start, first, hits);
                rough = hits & !solver.solve(isa, block, out).hits;
            }
            refined += undecided.count_ones() as usize;
            for at in SetBits((undecided | rough) & first_bits(len)).map(|bit| first + bit) {
                self.examine(start + at, out, at)?;
            }
        }
        Ok(refined)
    }

    /// Decides a tile's rows in `f64` lanes, which give the values too.
    #[inline(always)]
    fn solve(&self, isa: Isa, start: usize, out: &mut HitsMut) -> Result<usize> {
        let (rows, mut refined) = (out.rows(), 0);
        let (solver, shapes) = (Solver::new(&self.rays, start), ShapeLanes::of(&self.shapes));
        for first in (0..rows).step_by(BULK) {
            let block = first..rows.min(first + BULK);
            let all = RowBlock::of_pairs(&shapes, start, first, u64::MAX);
            let Solved { hits, misses, fronts } = solver.solve(isa, all, out);
            spread_bits(fronts & hits, &mut out.fronts[block.clone()]);
            let undecided = first_bits(block.len()) & !(hits | misses);
            let is_hit = |at: usize| hits >> (at % 64) & 1 == 1;
            self.name_hits(start + first, &mut out.primitives[block], is_hit);
            refined += undecided.count_ones() as usize;
            for at in SetBits(undecided).map(|bit| first + bit) {
                self.examine(start + at, out, at)?;
            }
        }
        Ok(refined)
    }

    /// Writes the primitive of each row from `start` on, or [`NONE`] for a miss.
    #[inline(always)]
    fn name_hits(&self, start: usize, primitives: &mut [u32], is_hit: impl Fn(usize) -> bool) {
        let mut next = start as u32 * self.primitive_step;
        for (at, primitive) in primitives.iter_mut().enumerate() {
            *primitive = if is_hit(at) { next } else { NONE };
            next += self.primitive_step;
        }
    }

    /// For rays that start or end on a surface.
    #[inline(never)]
    fn passing(&self, row: usize) -> Passing {
        Passing::of(
            &self.rays.get(row),
            self.rays.deltas(row),
            &self.shapes.get(row),
            self.shapes.precision(),
        )
    }

    /// Decides again the hits of a filter whose primitives are near their rays' starts or ends.
    fn pass_surfaces(&self, start: usize, out: &mut HitsMut) -> Result<()> {
        for (at, row) in (start..start + out.rows()).enumerate() {
            self.rays.check(row)?;
            if out.primitives[at] != NONE && self.passing(row).is_near() {
                self.examine(row, out, at)?;
            }
        }
        Ok(())
    }

    fn examine(&self, row: usize, out: &mut HitsMut, at: usize) -> Result<()> {
        let (ray, shape) = (self.rays.get(row), self.shapes.get(row));
        let is_on_surface = self.rays.are_on_surface();
        if is_on_surface { self.rays.check(row) } else { ray.check(row) }?;
        shape.check(row)?;
        let passing = if is_on_surface { self.passing(row) } else { Passing::default() };
        let Some(contact) = passing.first_contact(&ray, &shape) else {
            out.set_miss(at);
            return Ok(());
        };
        out.set(
            at,
            contact.t(&ray, &shape),
            Name::of_pair(row as u32 * self.primitive_step),
            contact.side,
        );
        if out.has_details {
            out.set_surface(at, &contact.surface(&ray, &shape));
        }
        Ok(())
    }
}

/// A tile of pairs, and how far a backend has got with it.
pub(crate) struct PairCollector<'a> {
    pub pairs: &'a Pairs<'a>,
    pub rows: Range<usize>,
    pub verdicts: &'a mut Verdicts,
    pub next: NextStage,
}

/// Which arithmetic a tile of pairs meets next.
#[derive(Clone, Copy)]
pub(crate) enum NextStage {
    /// Every row is decided exactly.
    Exact,
    /// Every row is solved in `f64` lanes first.
    #[cfg_attr(not(feature = "simd"), allow(dead_code))]
    Solve,
    /// An `f32` filter has written the verdicts, and only the rows that it left need more.
    #[cfg_attr(not(any(feature = "simd", feature = "gpu")), allow(dead_code))]
    Refine,
}

impl<'q> Query for Pairs<'q> {
    type Output = HitsMut<'q>;
    type Memory = Scratch<Verdicts>;
    type Collector<'a>
        = PairCollector<'a>
    where
        Self: 'a;

    const STEP_ROWS: usize = TILE;

    fn begin_tile(&self, _: Isa, _: Range<usize>) -> Result<Self::Memory> {
        Ok(scratch!(Verdicts))
    }

    fn start<'a>(
        &'a self,
        verdicts: &'a mut Self::Memory,
        rows: Range<usize>,
        _: &HitsMut,
    ) -> Result<PairCollector<'a>> {
        Ok(PairCollector { pairs: self, rows, verdicts, next: NextStage::Exact })
    }

    fn finish(
        isa: Isa,
        collector: &mut PairCollector,
        out: &mut HitsMut,
        _: usize,
    ) -> Result<usize> {
        let (PairCollector { pairs, verdicts, next, .. }, start) =
            (&*collector, collector.rows.start);
        let refined = match next {
            NextStage::Exact => {
                return (0..out.rows())
                    .try_for_each(|at| pairs.examine(start + at, out, at))
                    .map(|()| 0);
            }
            NextStage::Solve => isa.vectorized(
                #[inline(always)]
                || pairs.solve(isa, start, out),
            ),
            NextStage::Refine => isa.vectorized(
                #[inline(always)]
                || pairs.write_verdicts(isa, start, verdicts, out),
            ),
        }?;
        if pairs.rays.are_on_surface() {
            pairs.pass_surfaces(start, out)?;
        }
        Ok(refined)
    }
}

/// A bit for each row of a tile, eight rows to a byte, the first lowest.
pub(crate) type Flags = [u8; TILE / 8];

/// What a filter says of a tile of pairs.
#[derive(Zeroable)]
#[repr(C, align(64))]
pub(crate) struct Verdicts {
    /// A proved hit's `t`, within its range; otherwise infinite.
    pub t: [f32; TILE],
    /// The proved hits on a front.
    pub front: Flags,
    /// The proved hits whose `t` is not accurate enough for an `f32` result.
    pub rough: Flags,
    /// The rows that are neither a proved hit nor a proved miss, or that may be invalid.
    pub undecided: Flags,
}
