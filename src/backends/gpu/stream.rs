//! Runs a batch of any size in chunks. While the host finishes one, the device works on the next.

use std::collections::VecDeque;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Instant;

use super::buffers::{Buffers, RowBinding};
use super::chunk::{Completed, Passes, Plan, Submitted};
use super::context::{Context, lock};
use super::layout::{ChunkResults, Entry, Options};
use super::pace::Pace;
use super::verify::faulty;
use crate::error::{Error, Result};
use crate::parallel::Split;
use crate::query::{BackendKind, Report};

/// A batch is cut into this many chunks, so that most of its steps overlap, if they are then within
/// [`CHUNK_ROWS`].
const CHUNKS: usize = 8;

/// From enough rows to fill a large device, to enough to hide the cost of a submission.
const CHUNK_ROWS: [usize; 2] = [1 << 18, 1 << 20];

/// The most bytes of a chunk's rows, and of its records and list together.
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

/// What goes to the device for each chunk of a query, and what becomes of its results.
pub(super) trait Transfer: Sync {
    type Out<'o>: Split;

    fn passes(&self, context: &Context) -> Result<Passes<'_>>;

    /// The bytes of a row, and of its record.
    fn sizes(&self) -> [usize; 2];

    /// A first guess at the list's entries for each row.
    fn density(&self) -> f64;

    /// Takes note of a better guess, for the next batch.
    fn remember_density(&self, _density: f64) {}

    /// Gets these rows ready for the device. Returns where they will be, and the query's options.
    fn supply(
        &self,
        context: &Context,
        rows: Range<usize>,
        buffers: &mut Buffers,
    ) -> Result<(RowBinding, Options)>;

    /// Writes a chunk's answers. Returns how many of its rows were refined.
    fn finish(&self, results: ChunkResults, out: Self::Out<'_>) -> Result<usize>;
}

/// Answers all rows of `out`. If the device fails, `rescue(error, first row, output)` gets those that are
/// left, and the report names its backend.
pub(super) fn run<'o, Q: Transfer>(
    context: &Context,
    query: &Q,
    mut out: Q::Out<'o>,
    rescue: impl FnOnce(Error, usize, Q::Out<'o>) -> Result<Report>,
) -> Result<Report> {
    if out.rows() == 0 {
        return Ok(Report::new(BackendKind::Gpu, 0));
    }
    let mut stream = match Stream::new(context, query, out.rows()) {
        Ok(stream) => stream,
        Err(error) => return rescue(error, 0, out),
    };
    let (mut start, mut refined) = (0, 0);
    while out.rows() > 0 {
        let completed = match stream.next() {
            Ok(completed) => completed,
            // A query checks rows either as it supplies them or as it finishes them, and both go in
            // order. So no lower one is bad.
            Err(error @ Error::Invalid { .. }) => return Err(error),
            Err(error) => {
                return rescue(error, start, out)
                    .map(|rest| Report { refined: refined + rest.refined, ..rest });
            }
        };
        let (head, tail) = out.split_at(completed.rows().len());
        refined += trusting(|| query.finish(completed.results(), head))?;
        (start, out) = (completed.rows().end, tail);
        context.return_buffers(completed.buffers);
    }
    query.remember_density(stream.density);
    Ok(Report::new(BackendKind::Gpu, refined))
}

/// Runs work that takes the shaders' proofs to be true, and may panic if one is not.
pub(super) fn trusting<R>(work: impl FnOnce() -> Result<R>) -> Result<R> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err(faulty()))
}

struct Stream<'a, Q> {
    context: &'a Context,
    query: &'a Q,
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

impl<'a, Q: Transfer> Stream<'a, Q> {
    fn new(context: &'a Context, query: &'a Q, end: usize) -> Result<Self> {
        let max_bytes = context.max_binding.min(CHUNK_BYTES) - OVERHEAD;
        let ([row_bytes, _], [fewest, most]) = (query.sizes(), CHUNK_ROWS);
        let fitting = max_bytes / row_bytes.max(1);
        let max_rows = end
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
            next_row: 0,
            end,
            max_bytes,
            max_rows,
            density: query.density(),
        })
    }

    /// The next chunk, with all its candidates.
    fn next(&mut self) -> Result<Completed> {
        loop {
            while self.launched.len() < IN_FLIGHT && self.next_row < self.end {
                self.launch()?;
            }
            let launched = self.launched.pop_front().expect("rows are left");
            let completed = self.read_back(launched)?;
            let (rows, Options { room, ceiling, .. }) = (completed.rows(), completed.plan.options);
            let (offered, density) =
                (completed.offered, completed.offered as f64 / rows.len() as f64);
            let can_fit = offered <= ceiling as usize;
            // A lone row that cannot fit has marked itself as abandoned.
            if offered <= room as usize || !can_fit && rows.len() == 1 {
                self.density = (1.25 * density).max(self.density / 2.0).max(LEAST_DENSITY);
                let returns_rays = completed.plan.options.returns_rays != 0;
                self.passes.form.verify(completed.results(), rows.len(), returns_rays)?;
                return Ok(completed);
            }
            if can_fit {
                let Completed { buffers, mut plan, .. } = completed;
                plan.options.room = offered as u32;
                let again = Submitted::new(self.context, buffers, plan, &self.passes.each)?;
                self.launched.push_front(again);
                self.density = 1.25 * density;
            } else {
                // Counting stopped at the ceiling, so the need is unknown. This quarters the rows.
                self.density = 4.0 * (1.0 + density);
                self.launched.clear();
                self.next_row = rows.start;
                self.context.return_buffers(completed.buffers);
            }
        }
    }

    /// Waits for a chunk, and sets the pace by it.
    fn read_back(&mut self, launched: Submitted) -> Result<Completed> {
        let (start, rows) = (launched.time.max(self.last_done), launched.rows());
        let completed = launched.read_back(self.context);
        self.last_done = Instant::now();
        if let Some(paces) = self.passes.paces {
            let mut paces = lock(paces);
            let pace = paces.entry(self.passes.form.task).or_default();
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
        let ([_, record_bytes], entry_bytes) = (query.sizes(), size_of::<Entry>());
        let fitting = max_bytes as f64 / (record_bytes as f64 + density * entry_bytes as f64);
        let pace = self.passes.paces.map(|it| *lock(it).entry(self.passes.form.task).or_default());
        let max_rows = pace.map_or(self.max_rows, |Pace(rows)| rows.min(self.max_rows));
        let rows = (fitting as usize).clamp(1, max_rows).min(self.end - start);
        let ceiling = (max_bytes - rows * record_bytes) / entry_bytes;
        let room = ((rows as f64 * density) as usize + SPARE_ROOM).min(ceiling);

        let mut buffers = context.take_buffers();
        let (binding, options) = query.supply(context, start..start + rows, &mut buffers)?;
        let options =
            Options { rows: rows as u32, room: room as u32, ceiling: ceiling as u32, ..options };
        let plan = Plan { start, binding, options, record_bytes };
        self.launched.push_back(Submitted::new(context, buffers, plan, &self.passes.each)?);
        self.next_row += rows;
        Ok(())
    }
}
