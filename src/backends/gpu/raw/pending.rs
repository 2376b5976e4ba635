//! The raw rows that the shaders leave to the host: those that are undecided, invalid or out of range, and those whose
//! values fail their bounds. The CPU answers them as a batch.

use std::ops::Range;

use super::Raw;
use crate::backends::cpu::Cpu;
use crate::backends::gpu::chunk::Completed;
use crate::backends::gpu::layout::{Entry, Output};
use crate::backends::gpu::stream::{self, Batch};
use crate::backends::job::{Job, RaySource};
use crate::driver::nearest::NearestQuery;
use crate::driver::ray::{RayOutput, RayQuery};
use crate::error::{Error, Result};
use crate::geom::{Points, Scalars};
use crate::memory;
use crate::memory::try_resize;
use crate::query::{NearestMut, PointQuery, RayRows, Rays, Report};

/// A ray as [`Rays::columns`] has it.
pub(in super::super) type Numbers = [f64; 8];

/// Some of a chunk's, in order.
pub(super) struct Pending<'a> {
    raw: &'a Raw<'a>,
    /// The batch's row that the chunk starts at.
    start: usize,
    /// For each row, its entry and perhaps two with its ray.
    list: &'a [Entry],
}

/// `options`, with these numbers.
pub(in super::super) fn rays_of<'a>(table: &'a [Numbers], options: &Rays<'a>) -> Result<Rays<'a>> {
    let table = table.as_flattened();
    let (origins, heads) = (Points::of_table(table, 8, 0)?, Points::of_table(table, 8, 3)?);
    let (tmin, tmax) = (Scalars::of_table(table, 8, 6)?, Scalars::of_table(table, 8, 7)?);
    Ok(Rays { origins, heads, tmin, tmax, ..*options })
}

impl<'a> Pending<'a> {
    /// Those among these rows of the batch.
    pub fn among(raw: &'a Raw, chunk: &'a Completed, rows: Range<usize>) -> Self {
        let (start, list) = (chunk.plan.start, &chunk.buffers.host_list[..]);
        let before = |row: usize| match raw.returns_rays() {
            true => {
                3 * list
                    .as_chunks::<3>()
                    .0
                    .partition_point(|it| start + (it[0].link as usize) < row)
            }
            false => list.partition_point(|it| start + (it.link as usize) < row),
        };
        Self { raw, start, list: &list[before(rows.start)..before(rows.end)] }
    }

    fn entries(&self) -> std::slice::Chunks<'a, Entry> {
        self.list.chunks(if self.raw.returns_rays() { 3 } else { 1 })
    }

    /// Their rows of the batch.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = usize> + Clone {
        self.entries().map(|it| self.start + it[0].link as usize)
    }

    pub fn report(&self) -> Report {
        stream::report(self.entries().filter(|it| it[0].tag != 0).count(), self.rows().len())
    }

    fn numbers(&self) -> impl Iterator<Item = Numbers> {
        let (source, columns) = (self.raw.source, self.raw.source.options().columns());
        self.rows().zip(self.entries()).map(move |(row, entries)| {
            let mut numbers = columns.each_ref().map(|column| column.get(row));
            if let &[_, first, second] = entries {
                let [ox, oy, oz, tmin, hx, hy, hz, tmax]: [f32; 8] =
                    bytemuck::cast([first, second]);
                let is_returned = |at: usize| match source {
                    RaySource::Buffer(_, buffer) => buffer.places[at].is_some(),
                    _ => at < 6,
                };
                let returned = [ox, oy, oz, hx, hy, hz, tmin, tmax].into_iter().enumerate();
                returned
                    .filter(|&(at, _)| is_returned(at))
                    .for_each(|(at, it)| numbers[at] = it.into());
            } else if let RaySource::Scan(scan) = source {
                let ray = scan.unrounded(row).take(1).flatten().flatten();
                numbers.iter_mut().zip(ray).for_each(|(out, it)| *out = f64::from(it as f32));
            }
            numbers
        })
    }

    /// Lends them to `ask` as a batch, and names the caller's row in its error.
    fn ask(&self, ask: impl FnOnce(&Rays) -> Result<Report>) -> Result<()> {
        let (source, mut copy, table): (_, _, Vec<_>) =
            (self.raw.source, RayRows::default(), memory::collect(self.numbers())?);
        let own_row =
            |row| if let RaySource::Scan(scan) = source { scan.pose_of(row) } else { row };
        let options =
            copy.gather(&source.options(), &memory::collect(self.rows().map(own_row))?)?;
        match ask(&rays_of(&table, &options)?) {
            Err(Error::Invalid { array, row, fault }) => {
                Err(fault.at(array, self.rows().nth(row).unwrap_or(row)))
            }
            result => result.map(drop),
        }
    }

    /// `out` has a row for each.
    pub fn cast(&self, out: RayOutput) -> Result<()> {
        self.ask(|rays| {
            Cpu::new().run_from(0, Job::Rays(RayQuery { scene: self.raw.scene, rays }, out))
        })
    }

    pub fn find_nearest(&self, out: NearestMut) -> Result<()> {
        self.ask(|&Rays { origins, tmax, visibility, .. }| {
            let points = &PointQuery { visibility, ..PointQuery::new(origins).max_distance(tmax) };
            Cpu::new()
                .run_from(0, Job::Nearest(NearestQuery { scene: self.raw.scene, points }, out))
        })
    }
}

impl Raw<'_> {
    /// The first `rows` rays, as the device has them. A caller's buffer need not allow copies.
    pub fn read_rays(self, rows: usize) -> Result<Vec<Numbers>> {
        let (raw, mut table) =
            (&Self { outputs: vec![Output::Id], only_reads: true, ..self }, Vec::new());
        try_resize(&mut table, rows, [0.0; 8])?;
        stream::run(
            &raw.resident.context,
            raw,
            Batch { start: 0, out: &mut table[..] },
            |chunk, out| {
                let pending = Pending::among(raw, chunk, chunk.rows());
                if pending.rows().len() != out.len() {
                    return Err(crate::backends::gpu::verify::faulty());
                }
                out.iter_mut().zip(pending.numbers()).for_each(|(out, numbers)| *out = numbers);
                Ok(pending.report())
            },
        )?;
        Ok(table)
    }
}
