//! The tiles of some points, one after another, and the sums over them.

use bytemuck::Zeroable;

use super::facing::{cosine, is_in_doubt, rounded_cosine, rounded_cosine_along};
use super::{ExposureJob, Tracer};
use crate::driver::tile::Tile;
use crate::driver::{Isa, TILE};
use crate::error::{Result, try_reserve};
use crate::geom::{Floats, Points, Ray};
use crate::query::{RayRows, Rays};
use crate::scratch::{Scratch, scratch};
use crate::vector::{Vec3, normalize, sub};

/// What some points see of some directions.
#[derive(Default)]
pub(super) struct Sums {
    pub counts: Vec<u32>,
    pub totals: Vec<f64>,
    /// If it is wanted: for each direction, whether each point's ray is blocked.
    blocked: Vec<bool>,
    pub refined: usize,
}

impl Sums {
    /// Those of the same points over both sets of directions.
    pub fn merge(head: Result<Self>, tail: Result<Self>) -> Result<Self> {
        let (mut head, tail) = (head?, tail?);
        head.counts.iter_mut().zip(tail.counts).for_each(|(sum, count)| *sum += count);
        head.totals.iter_mut().zip(tail.totals).for_each(|(sum, total)| *sum += total);
        let len = head.blocked.len() + tail.blocked.len();
        try_reserve(&mut head.blocked, len)?;
        head.blocked.extend(tail.blocked);
        Ok(Self { refined: head.refined + tail.refined, ..head })
    }

    /// Writes one point's truth values, if any, for directions that were taken in this `order`.
    pub fn write_visible(&self, point: usize, order: &[u32], out: &mut [bool]) {
        for (&direction, blocked) in order.iter().zip(self.blocked.chunks(self.counts.len())) {
            out[direction as usize] = !blocked[point];
        }
    }
}

/// A number for each ray of a tile. The padding keeps neighbouring columns out of each other's cache sets.
type Column<T = f64> = [T; TILE + 16];

#[derive(Zeroable)]
#[repr(C, align(64))]
struct Columns {
    /// These two only with normals, which have unit length here.
    origins: [Column; 3],
    normals: [Column; 3],
    /// Targets, or unit directions.
    heads: [Column; 3],
    cosines: Column,
    weights: Column,
    totals: Column,
    counts: Column<u32>,
    blocked: Column<bool>,
}

#[inline(always)]
fn get([x, y, z]: &[Column; 3], row: usize) -> Vec3 {
    [x[row], y[row], z[row]]
}

/// Tiles in which each point has a `run` of rows in turn.
pub(super) struct Tiles<'a> {
    job: ExposureJob<'a>,
    isa: Isa,
    run: usize,
    /// Each row's point.
    points: Vec<usize>,
    are_segments: bool,
    columns: Scratch<Columns>,
}

impl<'a> Tiles<'a> {
    pub fn new(job: ExposureJob<'a>, isa: Isa, points: &[usize], run: usize) -> Result<Self> {
        let (mut columns, rays) = (scratch!(Columns), job.query.rays());
        for (rows, &point) in (0..).step_by(run).map(|first| first..first + run).zip(points) {
            let Some(normals) = job.query.normals else { break };
            let (origin, normal) =
                (rays.origins.get(point), normalize(normals.get(point)).unwrap_or_default());
            for axis in 0..3 {
                columns.origins[axis][rows.clone()].fill(origin[axis]);
                columns.normals[axis][rows.clone()].fill(normal[axis]);
            }
        }
        let points: Vec<_> =
            points.iter().flat_map(|&point| std::iter::repeat_n(point, run)).collect();
        columns.counts[..points.len()].fill(0);
        columns.totals[..points.len()].fill(0.0);
        Ok(Self { job, isa, run, points, are_segments: rays.are_segments, columns })
    }

    /// Traces the points in these `directions`.
    pub fn add_up(mut self, trace: &mut Tracer, directions: &[u32]) -> Result<Sums> {
        let (ExposureJob { scene, query }, run, mut sums) = (self.job, self.run, Sums::default());
        let (mut copy, mut table, points) =
            (RayRows::default(), Floats::default(), self.points.len() / run);
        let rays = copy.gather(&query.rays(), &self.points)?;
        try_reserve(&mut sums.blocked, if query.visible { points * directions.len() } else { 0 })?;
        for directions in directions.chunks(run) {
            // Only a lone point has a short run.
            let (len, isa) = (points * directions.len(), self.isa);
            let heads = self.heads(directions, len, &mut table)?;
            isa.vectorized(
                #[inline(always)]
                || self.block_by_normals(directions, len),
            );
            let rays = &Rays { heads, ..rays };
            let tile = &Tile::trusted(scene, rays, 0, len);
            trace(tile, &mut self.columns.blocked[..len]);
            isa.vectorized(
                #[inline(always)]
                || self.add(len),
            );
            for step in 0..if query.visible { directions.len() } else { 0 } {
                sums.blocked.extend(self.columns.blocked[step..len].iter().step_by(run));
            }
            sums.refined += tile.refined_rows();
            query.advance(len)?;
        }
        let Columns { counts, totals, .. } = &*self.columns;
        sums.counts.extend(counts.chunks(run).take(points).map(|run| run.iter().sum::<u32>()));
        sums.totals.extend(totals.chunks(run).take(points).map(|run| run.iter().sum::<f64>()));
        Ok(sums)
    }

    /// The heads of `len` rows that take these directions in turn. Also fills their columns.
    fn heads<'t>(
        &mut self,
        directions: &[u32],
        len: usize,
        table: &'t mut Floats,
    ) -> Result<Points<'t>> {
        let (query, Columns { heads, weights, .. }) = (self.job.query, &mut *self.columns);
        for (at, row) in directions.iter().map(|&row| row as usize).enumerate() {
            weights[at] = query.weights.get(row);
            if query.normals.is_some() {
                let head = query.heads.get(row);
                let head =
                    if self.are_segments { head } else { normalize(head).unwrap_or_default() };
                (0..3).for_each(|axis| heads[axis][at] = head[axis]);
            }
        }
        for column in
            std::iter::once(weights).chain(heads.iter_mut().filter(|_| query.normals.is_some()))
        {
            repeat(&mut column[..len], directions.len());
        }
        if let &[only] = directions {
            return Ok(query.heads.repeated(only as usize));
        }
        let numbers = directions.iter().cycle().flat_map(|&row| query.heads.get(row as usize));
        table.resize(query.heads.precision(), 3 * len)?.fill(numbers);
        Ok(Points::from(&*table))
    }

    /// Marks the rays that do not leave on their normal's side, and gives the others their cosines if that is asked for.
    #[inline(always)]
    fn block_by_normals(&mut self, directions: &[u32], len: usize) {
        let (query, len) = (self.job.query, len.min(TILE));
        let Columns { origins, normals, heads, cosines, weights, blocked, .. } = &mut *self.columns;
        let Some(given) = query.normals else { return blocked[..len].fill(false) };
        if self.are_segments {
            for (row, out) in cosines[..len].iter_mut().enumerate() {
                *out = rounded_cosine_along(
                    get(normals, row),
                    sub(get(heads, row), get(origins, row)),
                );
            }
        } else {
            for (row, out) in cosines[..len].iter_mut().enumerate() {
                *out = rounded_cosine(get(normals, row), get(heads, row));
            }
        }
        blocked[..len].iter_mut().zip(&*cosines).for_each(|(out, &cosine)| *out = cosine <= 0.0);
        if cosines[..len].iter().fold(0, |any, &it| any | u64::from(is_in_doubt(it))) != 0 {
            for row in 0..len {
                if is_in_doubt(cosines[row]) {
                    let head = query.heads.get(directions[row % directions.len()] as usize);
                    let ray = Ray::through(get(origins, row), head, self.are_segments);
                    let exact = cosine(given.get(self.points[row]), &ray);
                    (blocked[row], cosines[row]) = (exact.is_none(), exact.unwrap_or(0.0));
                }
            }
        }
        if query.cosine {
            weights[..len].iter_mut().zip(&*cosines).for_each(|(weight, cosine)| *weight *= cosine);
        }
    }

    #[inline(always)]
    fn add(&mut self, len: usize) {
        let Columns { weights, totals, counts, blocked, .. } = &mut *self.columns;
        for row in 0..len.min(TILE) {
            counts[row] += u32::from(!blocked[row]);
            totals[row] +=
                f64::from_bits(weights[row].to_bits() & u64::from(blocked[row]).wrapping_sub(1));
        }
    }
}

/// Fills a column with its first `period` numbers.
fn repeat(column: &mut [f64], mut period: usize) {
    while period < column.len() {
        column.copy_within(..period.min(column.len() - period), period);
        period *= 2;
    }
}
