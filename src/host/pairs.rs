//! Drives pairs: ray `i` against primitive `i`.

use std::cell::Cell;

use bytemuck::Zeroable;

use super::solver::{Block, Solved, Solver};
use super::{BULK, Column, Scratch, TILE, Vectorizer, in_tiles, with_scratch};
use crate::bits::{SetBits, bits_where, first_bits, spread_bits};
use crate::error::{Error, Result};
use crate::geom::{
    FloatsMut, Kind, NONE, Precision, Rays, Scalars, Shape, ShapeLanes, Shapes, gather_columns,
};
use crate::parallel::Split;
use crate::predicate::first_contact;
use crate::query::HitsMut;
use crate::vector::sub;

/// The columns of a ray: origin, head, `tmin`, `tmax`. The primitive's follow them.
pub(crate) const RAY_COLUMNS: usize = 8;
pub(crate) const MAX_COLUMNS: usize = RAY_COLUMNS + Kind::Triangle.width();

/// The most rows that a filter reads at once.
pub(crate) const PAIR_GROUP: usize = 16;

/// Rays and primitives with as many rows each.
pub(crate) struct Pairs<'a> {
    pub rays: Rays<'a>,
    pub shapes: Shapes<'a>,
    pub rows: usize,
    pub precision: Precision,
    /// 0 if one primitive stands for all rows, or else 1.
    primitive_step: u32,
}

impl<'a> Pairs<'a> {
    pub fn new(rays: &Rays<'a>, shapes: &Shapes<'a>) -> Result<Self> {
        for (name, given) in [("masks", rays.masks.is_some()), ("ignore", rays.ignore.is_some())] {
            if given {
                return Err(Error::argument(name, "applies to scenes, not to pairs"));
            }
        }
        let precision = rays.precision().max(shapes.precision());
        let (rays, shapes, rows, primitive_step) = match (rays.rows()?, shapes.rows()?) {
            (expected, found) if expected == found => (*rays, *shapes, expected, 1),
            (1, rows) => (rays.broadcast(), *shapes, rows, 1),
            (rows, 1) => (*rays, shapes.broadcast(), rows, 0),
            (expected, found) => return Err(Error::Length { array: "shapes", expected, found }),
        };
        if rows >= NONE as usize {
            return Err(Error::TooLarge(format!("a batch holds fewer than {NONE} pairs")));
        }
        Ok(Self { rays, shapes, rows, precision, primitive_step })
    }

    /// Answers the rows from `start` on, as many as `out` has room for, with no filter.
    pub fn fill_exactly(&self, out: HitsMut, start: usize) -> Result<usize> {
        in_tiles(start, out, &|start, mut out: HitsMut| {
            (0..out.rows())
                .try_for_each(|index| self.examine(start + index, &mut out, index))
                .map(|()| 0)
        })
    }

    /// As [`fill_exactly`](Self::fill_exactly), with `filter(first row, rows, verdicts)` deciding what
    /// it can. Returns how many rows it left open. Only the GPU filters pairs in `f64` or with details.
    pub fn fill(
        &self,
        out: HitsMut,
        start: usize,
        vectorizer: &impl Vectorizer,
        filter: &(impl Fn(usize, usize, &mut Verdicts) + Sync),
    ) -> Result<usize> {
        thread_local! {
            static VERDICTS: Scratch<Verdicts> = const { Cell::new(None) };
        }
        in_tiles(start, out, &|start, mut out: HitsMut| {
            with_scratch(&VERDICTS, |verdicts| {
                filter(start, out.rows(), verdicts);
                vectorizer.vectorized(
                    #[inline(always)]
                    || self.write_verdicts(vectorizer, start, verdicts, &mut out),
                )
            })
        })
    }

    #[inline(always)]
    fn write_verdicts(
        &self,
        vectorizer: &impl Vectorizer,
        start: usize,
        verdicts: &Verdicts,
        out: &mut HitsMut,
    ) -> Result<usize> {
        let (rows, mut refined) = (out.rows(), 0);
        if let FloatsMut::F32(t) = &mut out.t {
            t.copy_from_slice(&verdicts.t[..rows]);
        }
        self.name_hits(start, out.primitives, |index| verdicts.t[index % TILE] < f32::INFINITY);
        let solving = (!out.is_plain()).then(|| {
            (Solver::new(&self.rays, start).for_known_hits(), ShapeLanes::of(&self.shapes))
        });
        for first in (0..rows).step_by(BULK) {
            let len = BULK.min(rows - first);
            let bits = |flags: &Flags| u64::from_le_bytes(flags.as_chunks().0[first / 64]);
            let (open, mut rough) = (bits(&verdicts.open) & first_bits(len), bits(&verdicts.rough));
            spread_bits(bits(&verdicts.front), &mut out.fronts[first..first + len]);
            if let Some((solver, shapes)) = &solving {
                let hits = bits_where(&verdicts.t[first..][..len], |t| t < f32::INFINITY);
                let block = Block::of_pairs(shapes, start, first, hits);
                rough = hits & !solver.solve(vectorizer, block, out).hits;
            }
            refined += open.count_ones() as usize;
            for at in SetBits((open | rough) & first_bits(len)).map(|bit| first + bit) {
                self.examine(start + at, out, at)?;
            }
        }
        Ok(refined)
    }

    /// As [`fill`](Self::fill), with `f64` lanes in place of a filter. They give the values too.
    pub fn fill_by_solving(&self, out: HitsMut, vectorizer: &impl Vectorizer) -> Result<usize> {
        in_tiles(0, out, &|start, mut out: HitsMut| {
            vectorizer.vectorized(
                #[inline(always)]
                || {
                    let (rows, mut refined) = (out.rows(), 0);
                    let (solver, shapes) =
                        (Solver::new(&self.rays, start), ShapeLanes::of(&self.shapes));
                    for first in (0..rows).step_by(BULK) {
                        let block = first..rows.min(first + BULK);
                        let all = Block::of_pairs(&shapes, start, first, u64::MAX);
                        let Solved { hits, misses, fronts } =
                            solver.solve(vectorizer, all, &mut out);
                        spread_bits(fronts & hits, &mut out.fronts[block.clone()]);
                        let open = first_bits(block.len()) & !(hits | misses);
                        let is_hit = |at: usize| hits >> (at % 64) & 1 == 1;
                        self.name_hits(start + first, &mut out.primitives[block], is_hit);
                        refined += open.count_ones() as usize;
                        for at in SetBits(open).map(|bit| first + bit) {
                            self.examine(start + at, &mut out, at)?;
                        }
                    }
                    Ok(refined)
                },
            )
        })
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

    fn examine(&self, row: usize, out: &mut HitsMut, at: usize) -> Result<()> {
        let (ray, shape) = (self.rays.get(row), self.shapes.get(row));
        ray.check(row)?;
        shape.check(row)?;
        let Some(contact) = first_contact(&ray, &shape) else {
            out.set_miss(at);
            return Ok(());
        };
        out.set(at, contact.t(&ray, &shape), (0, row as u32 * self.primitive_step), contact.side);
        if out.has_details {
            out.set_surface(at, &contact.surface(&ray, &shape));
        }
        Ok(())
    }

    /// Whether the staged heads are the ends of segments, rather than directions.
    pub fn stages_segments(&self) -> bool {
        self.rays.are_segments && self.precision == Precision::F32
    }

    /// `len` rows from `start` on as `f32` columns, borrowed from the caller where they already are.
    /// Each column is readable up to a multiple of [`PAIR_GROUP`] rows; the unused columns are unspecified.
    ///
    /// `f64` rows are first moved so that the filter's subtractions have nothing left to round.
    /// Nothing is checked: a bad row is staged as one that fails the filter.
    #[inline(always)]
    pub fn stage<'s>(
        &'s self,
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
                    gather_columns(sources, start, len, room);
                }
                at += sources.len();
            }
        }
        std::array::from_fn(|at| borrowed[at].unwrap_or(&staged.0[at][..padded]))
    }

    fn stage_differences(&self, start: usize, len: usize, staged: &mut StagedPairs) {
        for index in 0..len {
            let (ray, shape) = (self.rays.get(start + index), self.shapes.get(start + index));
            let (anchor, points, is_valid) = match shape {
                Shape::Triangle(triangle) => {
                    let [a, b, c] = triangle.corners;
                    (a, [[0.0; 3], sub(b, a), sub(c, a)], true)
                }
                Shape::Sphere(sphere) => {
                    (sphere.center, [[0.0; 3], [sphere.radius; 3], [0.0; 3]], sphere.radius >= 0.0)
                }
                Shape::Box(aabb) => {
                    let points = [sub(aabb.min, ray.origin), sub(aabb.max, ray.origin), [0.0; 3]];
                    (ray.origin, points, (0..3).all(|axis| aabb.min[axis] <= aabb.max[axis]))
                }
            };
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

/// Room for a tile of pairs as `f32`.
#[derive(Zeroable)]
#[repr(C, align(64))]
pub(crate) struct StagedPairs([Column<f32>; MAX_COLUMNS]);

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
    pub open: Flags,
}
