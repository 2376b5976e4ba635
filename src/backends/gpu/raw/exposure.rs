//! Exposure. The device gets the points and the directions, makes a row of each pair, and adds up its answers in runs.

use std::ops::Range;

use super::rows::{self, Numbers};
use super::{Raw, WORD};
use crate::backends::cpu::Cpu;
use crate::backends::gpu::buffers::Buffers;
use crate::backends::gpu::chunk::{Completed, Pass, Passes, Sizes, Slot, Supplied};
use crate::backends::gpu::context::Context;
use crate::backends::gpu::layout::{ExposureOptions, Input, Options};
use crate::backends::gpu::scene::DeviceScene;
use crate::backends::gpu::shader::{RawQuery, Shader, Task};
use crate::backends::gpu::stream::{self, Batch, Transfer};
use crate::backends::gpu::verify::faulty;
use crate::backends::job::{Job, RaySource};
use crate::bits::{SetBits, first_bits};
use crate::driver::exposure::{ExposureJob, cosine};
use crate::driver::ray::{RayOutput, RayQuery};
use crate::error::Result;
use crate::exact::{binary_exponent, times_power_of_two};
use crate::geom::{Precision, Scalars};
use crate::memory;
use crate::memory::try_resize;
use crate::parallel::Split;
use crate::query::{ExposureMut, RayRows, Rays, Report};
use crate::scene::VisibilityColumns;

/// The most rows of a run: a bit of a word for each.
const MOST_RUN: usize = 32;

/// A run's bits, and its total in two parts.
const RECORD_WORDS: usize = 3;

/// The most directions of one pass over the points, so that a point's rows are counted in 31 bits.
const MOST_DIRECTIONS: usize = 1 << 30;

struct Exposure<'a> {
    raw: Raw<'a>,
    job: ExposureJob<'a>,
    /// The first point, and the directions.
    start: usize,
    directions: Range<usize>,
    options: ExposureOptions,
    precision: Precision,
}

/// Answers the points from `start` on.
pub(in super::super) fn run(
    resident: &DeviceScene,
    job: ExposureJob,
    Batch { start, mut out }: Batch<ExposureMut>,
) -> Result<Report> {
    let (rays, query, mut totals, mut report) =
        (&job.query.rays(), job.query, Vec::new(), stream::report(0, 0));
    try_resize(&mut totals, out.rows(), 0.0)?;
    out.counts.fill(0);
    out.visible.iter_mut().for_each(|all| all.fill(false));
    let heaviest = (0..out.directions)
        .map(|row| query.weights.get(row).abs())
        .fold(f64::MIN_POSITIVE, f64::max);
    for first in (0..out.directions).step_by(MOST_DIRECTIONS) {
        let directions = first..out.directions.min(first + MOST_DIRECTIONS);
        let runs = directions.len().div_ceil(MOST_RUN);
        let run = directions.len().div_ceil(runs);
        let options = ExposureOptions {
            directions: directions.len() as u32,
            run: run as u32,
            period: (runs * run) as u32,
            weight_shift: -binary_exponent(heaviest),
            has_normals: query.normals.is_some().into(),
            has_cosine: query.cosine.into(),
            padding: [0; 2],
        };
        let raw = Raw::new(job.scene, resident, RaySource::Host(rays), RawQuery::Any);
        let exposure =
            &Exposure { raw, job, start, directions, options, precision: out.totals.precision() };
        let batch = Batch { start: 0, out: &mut vec![(); out.rows() * runs * run][..] };
        let part = stream::run(&resident.context, exposure, batch, |chunk, _| {
            exposure.add(chunk, &mut out, &mut totals)
        })?;
        report = report.then(part);
    }
    out.totals.fill(totals.into_iter());
    Ok(report)
}

impl Exposure<'_> {
    /// A row's point, counted from the first, and its direction. That of a spare row is beyond the last.
    fn pair(&self, row: usize) -> (usize, usize) {
        let period = self.options.period as usize;
        (row / period, self.directions.start + row % period)
    }

    /// The inputs that have a row for each point.
    fn of_points(&self) -> Numbers<'_> {
        let mut numbers = rows::numbers(&self.raw.source.options());
        if let Some(normals) = self.job.query.normals {
            numbers[Input::Normal as usize..][..3].copy_from_slice(&normals.0);
        }
        numbers
    }

    /// Adds a chunk's answers to those of its points.
    fn add(&self, chunk: &Completed, out: &mut ExposureMut, totals: &mut [f64]) -> Result<Report> {
        let (rows, run) = (chunk.rows(), self.options.run as usize);
        chunk.records(0..RECORD_WORDS * rows.len() / run, |words| {
            for (row, &[bits, high, low]) in rows.clone().step_by(run).zip(words.as_chunks().0) {
                let ((point, first), total) = (
                    self.pair(row),
                    f64::from(f32::from_bits(high)) + f64::from(f32::from_bits(low)),
                );
                if u64::from(bits) > first_bits(run.min(self.directions.end.saturating_sub(first)))
                    || !total.is_finite()
                {
                    return Err(faulty());
                }
                out.counts[point] += bits.count_ones();
                totals[point] += times_power_of_two(total, -self.options.weight_shift);
                if let Some(visible) = &mut out.visible {
                    SetBits(bits.into())
                        .for_each(|at| visible[point * out.directions + first + at] = true);
                }
            }
            Ok(())
        })??;

        let pending =
            chunk.buffers.host_list.iter().map(|entry| self.pair(rows.start + entry.link as usize));
        let pending =
            memory::collect(pending.filter(|(_, direction)| self.directions.contains(direction)))?;
        for (&(point, direction), weight) in pending.iter().zip(self.weights(&pending)?) {
            let Some(weight) = weight else { continue };
            out.counts[point] += 1;
            totals[point] += weight;
            out.visible
                .iter_mut()
                .for_each(|visible| visible[point * out.directions + direction] = true);
        }
        let rays_before = |row| {
            let (point, direction) = self.pair(row);
            point * self.directions.len() + direction.min(self.directions.end)
        };
        self.job.query.advance(rays_before(rows.end) - rays_before(rows.start))?;
        Ok(stream::report(pending.len(), pending.len()))
    }

    /// What each of these pairs adds to its total, unless it is blocked. The CPU finds that.
    fn weights(&self, pairs: &[(usize, usize)]) -> Result<Vec<Option<f64>>> {
        let (ExposureJob { scene, query }, mut copy) = (self.job, RayRows::default());
        let points: Vec<_> = memory::collect(pairs.iter().map(|pair| self.start + pair.0))?;
        let heads: Vec<_> = memory::collect(pairs.iter().map(|pair| query.heads.get(pair.1)))?;
        let (rays, mut blocked) = (
            &Rays { heads: (&heads).into(), ..copy.gather(&query.rays(), &points)? },
            memory::filled(false, pairs.len())?,
        );
        Cpu::new()
            .run_from(0, Job::Rays(RayQuery { scene, rays }, RayOutput::Any(&mut blocked)))?;
        let weight = |(at, is_blocked): (usize, bool)| {
            let cosine = query
                .normals
                .map_or(Some(1.0), |normals| cosine(normals.get(points[at]), &rays.get(at)));
            cosine.filter(|_| !is_blocked).map(|cosine| {
                query.weights.get(pairs[at].1) * if query.cosine { cosine } else { 1.0 }
            })
        };
        Ok(memory::collect(blocked.into_iter().enumerate().map(weight))?)
    }
}

impl Transfer for Exposure<'_> {
    fn passes(&self, context: &Context) -> Result<Passes<'_>> {
        use Slot::{List, Records, Rows, States, Unused};
        let mut each = vec![Pass::new(context, Shader::Facing, &[States, Rows])?];
        let options =
            Options { exposure: self.options, ..self.raw.add_searches(context, &mut each)? };
        each.push(Pass::new(context, Shader::Sum, &[States, Rows, Records, Unused, List])?);
        Ok(self.raw.resident.paced(Task::Raw(RawQuery::Any), each, options))
    }

    fn sizes(&self) -> Sizes {
        let row = size_of::<[f64; 5]>()
            + rows::row_bytes(&self.of_points(), &self.raw.source.options().visibility);
        Sizes {
            row,
            record: WORD * RECORD_WORDS,
            run: self.options.run as usize,
            ..self.raw.sizes()
        }
    }

    fn density(&self) -> f64 {
        self.raw.density()
    }

    fn remember_density(&self, density: f64) {
        self.raw.remember_density(density);
    }

    fn supply(
        &self,
        context: &Context,
        rows: Range<usize>,
        buffers: &mut Buffers,
        options: Options,
    ) -> Result<Supplied> {
        let (rays, query, period) =
            (&self.raw.source.options(), self.job.query, self.options.period);
        let mut options = Options {
            are_segments: rays.are_segments.into(),
            phase: (rows.start % period as usize) as u32,
            tolerance: self.precision.tolerance() as f32,
            ..rows::with_shared_inputs(options.with_rules(rays), rays, &self.of_points())
        };
        // The directions go in the order that the chunk's rows take them.
        let direction = |row| {
            let direction = self.pair(row).1.min(self.directions.end - 1);
            let [x, y, z] = query.heads.get(direction);
            [x, y, z, query.weights.get(direction)]
        };
        let table: Vec<_> = memory::collect(rows.clone().take(period as usize).map(direction))?;
        let mut of_directions = [Scalars::constant(0.0); Input::Mask as usize];
        for (column, input) in
            (Input::Head as usize..).take(3).chain([Input::Weight as usize]).enumerate()
        {
            of_directions[input] = Scalars::of_table(table.as_flattened(), 4, column)?;
        }
        let points =
            self.start + self.pair(rows.start).0..self.start + self.pair(rows.end - 1).0 + 1;
        let mut arrays = rows::arrays(&self.of_points(), &rays.visibility, points);
        let count = arrays.len();
        arrays.extend(rows::arrays(&of_directions, &VisibilityColumns::default(), 0..table.len()));
        let binding = rows::upload(context, &arrays, buffers, &mut options)?;
        for (at, array) in arrays.iter().enumerate() {
            for input in &mut options.inputs[array.inputs.clone()] {
                *if at < count { &mut input.period } else { &mut input.cycle } = period;
            }
        }
        Ok(Supplied { rows: binding, target: None, options })
    }
}
