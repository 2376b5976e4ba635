//! Reads a table in chunks, answers each and writes the answers, in memory that does not grow.
//!
//! The engine has the threads to itself, so `query_seconds` is its own time. The next chunk is read
//! while the answers to the last are written. A new command of this kind implements [`Query`].

mod ends;
mod hits;
mod input;
mod kept;
mod pairs;
mod rays;
mod rows;
mod stats;
mod visibility;

use std::io::{IsTerminal, stdout};
use std::ops::Range;
use std::time::Duration;

use anyhow::Result;
use bulkcast::io::{self, ColumnType, Output, TableFormat, TableWriter, Values};
use bulkcast::{Floats, Precision, Scene};
use clap::Args;
use indicatif::HumanCount;

use crate::memory::refill;
use crate::options::EngineOptions;
use crate::output::{self, TableOutput};
use crate::progress::Progress;
pub use ends::Ends;
pub use hits::HitColumns;
pub use input::{Chunk, IntegerSource, Table};
pub use kept::{Kept, KeptSource};
pub use pairs::PairTables;
pub use rays::RayOptions;
pub use rows::{ReadOptions, RowOptions, table_options};
pub use stats::Stats;
pub(crate) use visibility::with_visibility;
pub use visibility::{SceneOptions, Visibility};

/// Enough to keep many cores busy, and at most some 100 MB with the answers.
pub const CHUNK_ROWS: usize = 1 << 18;

/// A GPU cuts this many into parts, and works on one while the next is sent.
const GPU_CHUNK_ROWS: usize = 4 * CHUNK_ROWS;

#[derive(Args)]
pub struct StreamOptions {
    #[command(flatten)]
    pub rows: RowOptions,
    #[command(flatten)]
    pub output: TableOutput,
    #[command(flatten)]
    pub engine: EngineOptions,
    /// End standard error with a line of JSON: backend, build_seconds, query_seconds, refined and host_finished
    #[arg(long)]
    stats: bool,
}

/// Rows that arrive in chunks.
pub trait Input: Send {
    /// Replaces the chunk by the next `rows`. It has no rows once the input has ended. After an error it
    /// has the rows before the fault.
    fn advance(&mut self, rows: usize) -> Result<()>;
    /// The numbers of the chunk's rows within the whole input.
    fn rows(&self) -> Range<u64>;
    fn progress(&self) -> Option<io::Progress>;
    /// The columns that `--keep` names.
    fn kept(&self) -> Vec<KeptSource<'_>>;
    /// Whether a row of the chunk is one that `--skip-invalid` leaves in.
    fn is_valid(&self, row: usize) -> bool;
    /// With `--skip-invalid`, how many rows it has left out so far.
    fn skipped(&self) -> Option<u64>;

    fn note_skipped(&self) {
        if let Some(skipped) = self.skipped() {
            let [skipped, rows] = [skipped, self.rows().end].map(HumanCount);
            output::note(format_args!("note: skipped {skipped} of {rows} rows as invalid"));
        }
    }
}

pub type Column<'a> = (&'a str, Values<'a>);

/// The rows of the input that some answers belong to.
#[derive(Clone, Copy, Default)]
pub struct Rows<'a> {
    pub first: u64,
    /// With `--skip-invalid`.
    pub are_valid: Option<&'a [bool]>,
}

impl<'a> Rows<'a> {
    pub fn numbers(self) -> Values<'a> {
        Values::sequence(self.first)
    }

    /// Empties the cells of invalid rows, in a column that has a value even for a miss.
    pub fn if_valid(self, values: Values<'a>) -> Values<'a> {
        self.are_valid.map_or(values, |are_valid| values.only_where(are_valid))
    }
}

/// A question for each row of an input, and the buffers for its answers.
pub trait Query: Sync {
    type Input: Input;

    /// Answers rows of the input's chunk from `start` on: all of them, or at least one if their
    /// answers are large. Returns where it stopped, and how many rows [`Query::columns`] now has.
    fn answer(&mut self, input: &Self::Input, start: usize, stats: &mut Stats) -> Result<Answered>;

    /// The latest answers, which belong to these `rows`.
    fn columns<'a>(&'a self, rows: Rows<'a>) -> Vec<Column<'a>>;

    /// The row of the whole input for each of the latest answers, unless each row has one.
    fn input_rows(&self) -> Option<&[i64]> {
        None
    }
}

pub struct Answered {
    pub end: usize,
    pub output_rows: usize,
}

impl Answered {
    /// One row of output for each of a chunk's `rows`.
    pub fn whole(rows: usize) -> Self {
        Self { end: rows, output_rows: rows }
    }
}

/// What is settled before the first row is read.
pub struct Plan {
    pub output: (Output, TableFormat),
    /// That of the results.
    pub precision: Precision,
    pub build_time: Duration,
}

impl StreamOptions {
    pub fn run<Q: Query>(&self, plan: Plan, mut input: Q::Input, mut query: Q) -> Result<()> {
        // Rows that scroll by on the same terminal would tear the bar.
        let mut progress =
            Progress::new(plan.output.0.temporary_path().is_some() || !stdout().is_terminal());
        // PLY has no text.
        let has_text = plan.output.1 != TableFormat::Ply;
        let is_held = |column: &Column| has_text || column.1.column_type() != ColumnType::Text;
        let header = Vec::from_iter(query.columns(Rows::default()).into_iter().filter(is_held));
        let names = Vec::from_iter(header.iter().map(|&(name, _)| name));
        let mut kept = Kept::new(&input.kept(), &names, plan.output.1)?;
        let mut writer = table_writer(plan.output, &header, plan.precision, &kept)?;
        let (skips, mut are_valid) = (self.rows.read.skip_invalid, Vec::new());
        let mut stats = Stats::new(plan.build_time);
        let mut unreadable = input.advance(CHUNK_ROWS).err();
        let mut start = 0;
        // An empty input is answered too, so that the statistics name a backend.
        loop {
            let rows = input.rows();
            let Answered { end, output_rows } = query.answer(&input, start, &mut stats)?;
            // Only now, since the engine may have refused a lower row.
            if let Some(error) = unreadable {
                return Err(error);
            }
            match query.input_rows() {
                Some(all) => kept
                    .fill(&input.kept(), all.iter().map(|&it| (it as u64 - rows.start) as usize))?,
                None => kept.fill(&input.kept(), start..end)?,
            }
            if skips {
                refill(&mut are_valid, (start..end).map(|row| input.is_valid(row)))?;
            }
            let are_valid = skips.then_some(&are_valid[..]);
            let mut columns = query.columns(Rows { first: rows.start + start as u64, are_valid });
            columns.retain(is_held);
            columns.extend(kept.columns());
            let done = rows.start + end as u64;
            if let Some(read) = input.progress() {
                // Only part of what has been read may have been answered.
                let share = done as f64 / rows.end.max(1) as f64;
                let bytes = (read.bytes_read as f64 * share) as u64;
                progress.set(bytes, read.total_bytes, || format!("{} rows", HumanCount(done)));
            }
            if done < rows.end {
                write(&mut writer, output_rows, &columns)?;
                start = end;
                continue;
            }
            let next = if stats.is_on_gpu() { GPU_CHUNK_ROWS } else { CHUNK_ROWS };
            let (written, read) =
                rayon::join(|| write(&mut writer, output_rows, &columns), || input.advance(next));
            written?;
            unreadable = read.err();
            if unreadable.is_none() && input.rows().is_empty() {
                break;
            }
            start = 0;
        }
        writer.finish()?;
        drop(progress);
        input.note_skipped();
        if self.stats {
            output::note(stats.to_json());
        }
        Ok(())
    }
}

/// Starts a table with these columns, whose floats have that precision, and then the `kept` ones.
pub fn table_writer(
    (output, format): (Output, TableFormat),
    columns: &[Column],
    precision: Precision,
    kept: &Kept,
) -> Result<TableWriter> {
    let kind = |values: &Values| match (values.column_type(), precision) {
        (ColumnType::F32 | ColumnType::F64, Precision::F32) => ColumnType::F32,
        (ColumnType::F32 | ColumnType::F64, Precision::F64) => ColumnType::F64,
        (other, _) => other,
    };
    if kept.columns().next().is_none() {
        let columns = columns.iter().map(|(name, it)| (*name, kind(it), it.text_width()));
        return Ok(TableWriter::with_text_widths(output, format, &Vec::from_iter(columns))?);
    }
    let kept = kept.columns().map(|(name, values)| (name, values.column_type()));
    let columns = columns.iter().map(|(name, values)| (*name, kind(values))).chain(kept);
    Ok(TableWriter::with_any_text(output, format, &Vec::from_iter(columns))?)
}

pub fn write(writer: &mut TableWriter, rows: usize, columns: &[Column]) -> Result<()> {
    let values: Vec<_> = columns.iter().map(|&(_, values)| values).collect();
    Ok(writer.write_columns(rows, &values)?)
}

/// The columns of a row-major table with `N` numbers a row.
pub fn float_columns<'a, const N: usize>(
    names: [&'static str; N],
    table: &'a Floats,
) -> [Column<'a>; N] {
    std::array::from_fn(|column| (names[column], Values::floats(table, N, column)))
}

/// The last column of a result, if its scene has instances.
pub fn instance_column<'a>(scene: &Scene, instances: Option<&'a [u32]>) -> Option<Column<'a>> {
    scene.has_instances().then(|| ("instance", Values::indices(instances.unwrap_or_default())))
}
