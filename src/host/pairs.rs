//! Drives pairs: ray `i` against primitive `i`.

use std::cell::Cell;

use bytemuck::Zeroable;

use super::{Column, Scratch, TILE, Vectorizer, in_tiles, with_scratch};
use crate::bits::SetBits;
use crate::error::{Error, Result};
use crate::geom::{
    FloatsMut, Kind, NONE, Precision, Ray, Rays, Scalars, Shape, Shapes, Side, gather_columns,
};
use crate::parallel::Split;
use crate::predicate::{Contact, first_contact};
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
    /// it can. Returns how many rows it left open.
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
                let in_bulk = vectorizer.vectorized(
                    #[inline(always)]
                    || self.write_in_bulk(start, verdicts, &mut out),
                );
                self.write_rest(start, verdicts, in_bulk, out)
            })
        })
    }

    /// Writes the rows that need more than a copy of their verdict: all, unless that was done `in_bulk`.
    fn write_rest(
        &self,
        start: usize,
        verdicts: &Verdicts,
        in_bulk: bool,
        mut out: HitsMut,
    ) -> Result<usize> {
        let rows = out.rows();
        let mut refined = 0;
        for word in 0..rows.div_ceil(64) {
            let bits = |flags: &Flags| u64::from_le_bytes(flags.as_chunks().0[word]);
            let (open, present) =
                (bits(&verdicts.open), u64::MAX >> (64 * word + 64).saturating_sub(rows));
            let pending = if in_bulk { open | bits(&verdicts.rough) } else { u64::MAX };
            refined += (open & present).count_ones() as usize;
            for bit in SetBits(pending & present) {
                let index = 64 * word + bit;
                if open >> bit & 1 == 1 {
                    self.examine(start + index, &mut out, index)?;
                } else if verdicts.t[index] == f32::INFINITY {
                    out.set_miss(index);
                } else {
                    let (ray, shape) =
                        (self.rays.get(start + index), self.shapes.get(start + index));
                    let side = Side::front_if(bits(&verdicts.front) >> bit & 1 == 1);
                    self.write_hit(
                        start + index,
                        (&ray, &shape),
                        Contact::known(&ray, &shape, side),
                        &mut out,
                        index,
                    );
                }
            }
        }
        Ok(refined)
    }

    /// Copies the verdicts as they are, if they have all that the output needs.
    #[inline(always)]
    fn write_in_bulk(&self, start: usize, verdicts: &Verdicts, out: &mut HitsMut) -> bool {
        let (FloatsMut::F32(t), false) = (&mut out.t, out.has_details) else { return false };
        t.copy_from_slice(&verdicts.t[..t.len()]);
        let mut next = start as u32 * self.primitive_step;
        for (primitive, &t) in out.primitives.iter_mut().zip(&verdicts.t) {
            *primitive = if t == f32::INFINITY { NONE } else { next };
            next += self.primitive_step;
        }
        let (groups, rest) = out.fronts.as_chunks_mut();
        for (group, &bits) in groups.iter_mut().zip(&verdicts.front) {
            *group = BITS_AS_BOOLS[usize::from(bits)];
        }
        if let Some(&bits) = verdicts.front.get(groups.len()) {
            rest.copy_from_slice(&BITS_AS_BOOLS[usize::from(bits)][..rest.len()]);
        }
        true
    }

    fn examine(&self, row: usize, out: &mut HitsMut, at: usize) -> Result<()> {
        let (ray, shape) = (self.rays.get(row), self.shapes.get(row));
        ray.check(row)?;
        shape.check(row)?;
        match first_contact(&ray, &shape) {
            Some(contact) => self.write_hit(row, (&ray, &shape), contact, out, at),
            None => out.set_miss(at),
        }
        Ok(())
    }

    fn write_hit(
        &self,
        row: usize,
        (ray, shape): (&Ray, &Shape),
        contact: Contact,
        out: &mut HitsMut,
        at: usize,
    ) {
        out.set(at, contact.t(ray, shape), (0, row as u32 * self.primitive_step), contact.side);
        if out.has_details {
            out.set_surface(at, &contact.surface(ray, shape));
        }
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

static BITS_AS_BOOLS: [[bool; 8]; 256] = {
    let mut table = [[false; 8]; 256];
    let mut at = 0;
    while at < 256 * 8 {
        table[at / 8][at % 8] = (at / 8) >> (at % 8) & 1 == 1;
        at += 1;
    }
    table
};
