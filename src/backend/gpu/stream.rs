//! Runs a batch of any size in chunks. While the host finishes one, the device works on the next.

use std::collections::VecDeque;

use bytemuck::Pod;

use super::chunk::{HEADER, Landed, Launched, Pass};
use super::context::Context;
use super::layout::{Entry, Findings, Options};
use crate::error::{Error, Result};
use crate::host::TILE;
use crate::parallel::{Split, in_pieces};

/// The most rows of a chunk: enough to fill the largest devices.
const CHUNK_ROWS: usize = 1 << 18;

/// The most records and candidates of a chunk (32 MiB).
const CHUNK_ENTRIES: usize = 1 << 21;

/// The chunks that the device has at a time.
const IN_FLIGHT: usize = 2;

/// Room for candidates beyond the estimate, so that small batches seldom run twice.
const SPARE_ROOM: usize = 1024;

/// The host's part in a query.
pub(super) trait Query: Sync {
    /// A row as the shader reads it.
    type Row: Pod + Send;
    type Out<'o>: Split;

    /// What the device is to run on each chunk: at least one pass.
    fn passes(&self, context: &Context) -> Result<Vec<Pass<'_>>>;

    /// The options that are the same for all chunks.
    fn options(&self) -> Options {
        Options::default()
    }

    /// A first guess at the candidates for each row.
    fn density(&self) -> f64;

    /// Prepares at most [`TILE`] rows from `start` on.
    fn stage(&self, start: usize, rows: &mut [Self::Row]) -> Result<()>;

    /// Writes a chunk's answers. Returns how many of its rows were refined.
    fn finish(&self, findings: Findings, out: Self::Out<'_>) -> Result<usize>;
}

/// Answers all rows of `out`, and returns how many were refined.
///
/// If the device fails, `rescue(error, first row, output)` gets the rows that are left.
pub(super) fn run<'o, Q: Query>(
    context: &Context,
    query: &Q,
    mut out: Q::Out<'o>,
    rescue: impl FnOnce(Error, usize, Q::Out<'o>) -> Result<usize>,
) -> Result<usize> {
    if out.rows() == 0 {
        return Ok(0);
    }
    let mut stream = match Stream::new(context, query, out.rows()) {
        Ok(stream) => stream,
        Err(error) => return rescue(error, 0, out),
    };
    let (mut start, mut refined) = (0, 0);
    while out.rows() > 0 {
        let landed = match stream.next() {
            Ok(landed) => landed,
            // Rows are staged in order, so no lower one is bad.
            Err(error @ Error::Invalid { .. }) => return Err(error),
            Err(error) => return Ok(refined + rescue(error, start, out)?),
        };
        let (head, tail) = out.split_at(landed.rows().len());
        refined += query.finish(landed.findings(), head)?;
        (start, out) = (landed.rows().end, tail);
        context.return_buffers(landed.buffers);
    }
    Ok(refined)
}

struct Stream<'a, Q> {
    context: &'a Context,
    query: &'a Q,
    passes: Vec<Pass<'a>>,
    /// In the order of their rows.
    launched: VecDeque<Launched>,
    /// The first row that is not launched, and the end of the batch.
    next_row: usize,
    end: usize,
    /// The most records and candidates of a chunk on this device, and the most rows.
    max_entries: usize,
    max_rows: usize,
    /// The candidates that a row is expected to have, with a margin.
    density: f64,
}

impl<'a, Q: Query> Stream<'a, Q> {
    fn new(context: &'a Context, query: &'a Q, end: usize) -> Result<Self> {
        let max_entries = (context.max_binding / size_of::<Entry>()).min(CHUNK_ENTRIES) - HEADER;
        let max_rows = (context.max_binding / size_of::<Q::Row>())
            .min(context.max_invocations)
            .min(CHUNK_ROWS);
        Ok(Self {
            context,
            query,
            passes: query.passes(context)?,
            launched: VecDeque::new(),
            next_row: 0,
            end,
            max_entries,
            max_rows,
            density: query.density(),
        })
    }

    /// The next chunk, with all its candidates.
    fn next(&mut self) -> Result<Landed> {
        loop {
            while self.launched.len() < IN_FLIGHT && self.next_row < self.end {
                self.launch()?;
            }
            let launched = self.launched.pop_front().expect("rows are left");
            let landed = launched.land(self.context)?;
            let (rows, Options { room, ceiling, .. }) = (landed.rows(), landed.options);
            let (offered, density) = (landed.offered, landed.offered as f64 / rows.len() as f64);
            let can_fit = offered <= ceiling as usize;
            // A lone row that cannot fit has marked itself as abandoned.
            if offered <= room as usize || !can_fit && rows.len() == 1 {
                self.density = (1.25 * density).max(self.density / 2.0);
                return Ok(landed);
            }
            if can_fit {
                let options = Options { room: offered as u32, ..landed.options };
                let again =
                    Launched::new(self.context, landed.buffers, rows.start, options, &self.passes)?;
                self.launched.push_front(again);
                self.density = 1.25 * density;
            } else {
                // Counting stopped at the ceiling, so the need is unknown. This more than halves the rows.
                self.density = 4.0 * (1.0 + density);
                self.launched.clear();
                self.next_row = rows.start;
                self.context.return_buffers(landed.buffers);
            }
        }
    }

    /// Stages and launches as many rows as should fit with their candidates.
    fn launch(&mut self) -> Result<()> {
        let fitting = (self.max_entries as f64 / (1.0 + self.density)) as usize;
        let (start, query) = (self.next_row, self.query);
        let rows = fitting.clamp(1, self.max_rows).min(self.end - start);
        let ceiling = self.max_entries - rows;
        let room = ((rows as f64 * self.density) as usize + SPARE_ROOM).min(ceiling);
        let (rows_u32, room, ceiling) = (rows as u32, room as u32, ceiling as u32);
        let options = Options { rows: rows_u32, room, ceiling, ..query.options() };

        let mut buffers = self.context.take_buffers();
        let stage = |start, rows: &mut [Q::Row]| query.stage(start, rows);
        in_pieces(start, buffers.stage(rows)?, TILE, &stage, &Result::and)?;
        self.launched.push_back(Launched::new(
            self.context,
            buffers,
            start,
            options,
            &self.passes,
        )?);
        self.next_row += rows;
        Ok(())
    }
}
