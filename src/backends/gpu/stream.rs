//! Runs a batch of any size in chunks. While the host finishes one, the device works on the next.

use std::collections::VecDeque;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Instant;

use super::buffers::Buffers;
use super::chunk::{Completed, Passes, Plan, Sizes, Submitted, Supplied};
use super::context::Context;
use super::layout::{Entry, Options};
use super::pace::Pace;
use super::verify::{self, faulty};
use crate::error::Result;
use crate::parallel::Split;
use crate::parallel::lock;
use crate::query::{BackendKind, Report};

/// A batch is cut into this many chunks, so that most of its steps overlap, if they are then within
/// [`CHUNK_ROWS`].
const CHUNKS: usize = 8;

/// From enough rows to fill a large device, to enough to hide the cost of a submission.
const CHUNK_ROWS: [usize; 2] = [1 << 18, 1 << 20];

/// The most bytes of a chunk's rows, of their states, and of their records and list together.
const CHUNK_BYTES: usize = 32 << 20;

/// The chunks that are launched at a time: while the host finishes one and supplies another, the device
/// still has two.
const IN_FLIGHT: usize = 3;

/// Room in the list beyond the estimate, so that small batches seldom run twice.
const SPARE_ROOM: usize = 1024;

/// The least entries that a row is expected to have. They cost far less to read back than a rerun.
pub(super) const LEAST_DENSITY: f64 = 1.0 / 32.0;

/// What a buffer may need beyond that: to align a binding, or for the list's header, the serial number and
/// the timestamps.
const OVERHEAD: usize = 256;

/// The most bytes of one of a chunk's buffers on this device.
pub(super) fn max_bytes(context: &Context) -> usize {
    context.max_binding.min(CHUNK_BYTES) - OVERHEAD
}

/// What goes to the device for each chunk of a query.
pub(super) trait Transfer: Sync {
    fn passes(&self, context: &Context) -> Result<Passes<'_>>;

    fn sizes(&self) -> Sizes;

    /// A first guess at the list's entries for each row.
    fn density(&self) -> f64;

    /// Takes note of a better guess, for the next batch.
    fn remember_density(&self, _density: f64) {}

    /// Gets these rows ready for the device, and adds the query's options to those of its passes.
    fn supply(
        &self,
        context: &Context,
        rows: Range<usize>,
        buffers: &mut Buffers,
        options: Options,
    ) -> Result<Supplied>;

    /// Checks what has come back, beyond what [`verify::chunk`] does.
    fn verify(&self, _chunk: &Completed) -> Result<()> {
        Ok(())
    }
}

/// The rows of a batch from one on.
pub(super) struct Batch<S> {
    pub start: usize,
    pub out: S,
}

/// Answers a batch, whose chunks' answers `finish` writes.
pub(super) fn run<S: Split>(
    context: &Context,
    query: &dyn Transfer,
    Batch { start, mut out }: Batch<S>,
    mut finish: impl FnMut(&Completed, S) -> Result<Report>,
) -> Result<Report> {
    let mut report = Report::new(BackendKind::Gpu, 0);
    if out.rows() == 0 {
        return Ok(report);
    }
    let mut stream = Stream::new(context, query, start..start + out.rows())?;
    while out.rows() > 0 {
        // A query checks rows either as it supplies them or as it finishes them, and both go in order. So an error
        // names the lowest bad one.
        let completed = stream.next()?;
        let (head, tail) = out.split_at(completed.rows().len());
        report = report.then(trusting(|| finish(&completed, head))?);
        out = tail;
        // These answers stand, and the next chunk meets whatever has gone wrong.
        completed.close().into_iter().for_each(|(buffers, _)| context.return_buffers(buffers));
    }
    query.remember_density(stream.density);
    Ok(report)
}

/// That of some rows that went to the device.
pub(super) fn report(refined: usize, host_finished: usize) -> Report {
    Report { host_finished, ..Report::new(BackendKind::Gpu, refined) }
}

/// Runs work that takes the shaders' proofs to be true, and may panic if one is not.
pub(super) fn trusting<R>(work: impl FnOnce() -> Result<R>) -> Result<R> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err(faulty()))
}

struct Stream<'a> {
    context: &'a Context,
    query: &'a dyn Transfer,
    passes: Passes<'a>,
    /// When the last chunk was found to be done.
    last_done: Instant,
    /// In the order of their rows.
    launched: VecDeque<Submitted>,
    /// The first row that is not launched, and the end of the batch.
    next_row: usize,
    end: usize,
    /// The most bytes of a chunk's records and list on this device, and the most rows.
    max_bytes: usize,
    max_rows: usize,
    /// The entries that a row is expected to have, with a margin.
    density: f64,
}

impl<'a> Stream<'a> {
    fn new(context: &'a Context, query: &'a dyn Transfer, rows: Range<usize>) -> Result<Self> {
        let (Sizes { row, state, kept, .. }, [fewest, most]) = (query.sizes(), CHUNK_ROWS);
        let max_bytes = max_bytes(context);
        let fitting = max_bytes / row.max(state).max(kept).max(1);
        let max_rows = rows
            .len()
            .div_ceil(CHUNKS)
            .clamp(fewest, most)
            .min(fitting.max(1))
            .min(context.max_invocations);
        Ok(Self {
            context,
            query,
            passes: query.passes(context)?,
            last_done: Instant::now(),
            launched: VecDeque::new(),
            next_row: rows.start,
            end: rows.end,
            max_bytes,
            max_rows,
            density: query.density(),
        })
    }

    /// The next chunk, with all its candidates.
    fn next(&mut self) -> Result<Completed<'a>> {
        loop {
            while self.launched.len() < IN_FLIGHT && self.next_row < self.end {
                self.launch()?;
            }
            let launched = self.launched.pop_front().expect("rows are left");
            let mut completed = self.read_back(launched)?;
            let (rows, Options { room, ceiling, .. }) =
                (completed.rows(), *completed.plan.options());
            let offered = completed.header.offered as usize;
            let density = offered as f64 / rows.len() as f64;
            let can_fit = offered <= ceiling as usize;
            // A lone row that cannot fit has marked itself as abandoned.
            if offered <= room as usize || !can_fit && rows.len() == 1 {
                self.density = (1.25 * density).max(self.density / 2.0).max(LEAST_DENSITY);
                verify::chunk(&mut completed, &self.passes)?;
                return self.query.verify(&completed).map(|()| completed);
            }
            let (buffers, mut plan) = completed.close()?;
            if can_fit {
                plan.supplied.options.room = offered as u32;
                let again = Submitted::new(self.context, buffers, plan, &self.passes.each)?;
                self.launched.push_front(again);
                self.density = 1.25 * density;
            } else {
                // Counting stopped at the ceiling, so the need is unknown. This quarters the rows.
                self.density = 4.0 * (1.0 + density);
                self.launched.clear();
                self.next_row = rows.start;
                self.context.return_buffers(buffers);
            }
        }
    }

    /// Waits for a chunk, and sets the pace by it.
    fn read_back(&mut self, launched: Submitted) -> Result<Completed<'a>> {
        let (start, rows) = (launched.time.max(self.last_done), launched.rows());
        let completed = launched.read_back(self.context);
        self.last_done = Instant::now();
        if let Some(paces) = self.passes.paces {
            let mut paces = lock(paces);
            let pace = paces.entry(self.passes.task).or_default();
            *pace = match completed {
                Ok(_) => pace.after(rows, self.last_done - start),
                Err(_) => Pace::after_failure(rows),
            };
        }
        completed
    }

    /// Supplies and launches as many rows as should fit with their candidates.
    fn launch(&mut self) -> Result<()> {
        let Self { context, query, next_row: start, max_bytes, density, .. } = *self;
        let (sizes @ Sizes { record: record_bytes, .. }, entry_bytes) =
            (query.sizes(), size_of::<Entry>());
        let fitting = max_bytes as f64 / (record_bytes as f64 + density * entry_bytes as f64);
        let pace = self.passes.paces.map(|it| *lock(it).entry(self.passes.task).or_default());
        let max_rows = pace.map_or(self.max_rows, |Pace(rows)| rows.min(self.max_rows));
        let run = sizes.run.max(1);
        let rows = (((fitting as usize).min(max_rows) / run).max(1) * run).min(self.end - start);
        let ceiling = (max_bytes - rows * record_bytes) / entry_bytes;
        let room = ((rows as f64 * density) as usize + SPARE_ROOM).min(ceiling);

        let mut buffers = context.take_buffers();
        let options = Options {
            rows: rows as u32,
            room: room as u32,
            ceiling: ceiling as u32,
            ..self.passes.options
        };
        let supplied = query.supply(context, start..start + rows, &mut buffers, options)?;
        let plan = Plan { start, supplied, sizes };
        self.launched.push_back(Submitted::new(context, buffers, plan, &self.passes.each)?);
        self.next_row += rows;
        Ok(())
    }
}
