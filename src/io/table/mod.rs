//! Tables of numbers, read in chunks from text or `.npy`.

mod integers;
mod layout;
mod names;
mod npy;
mod text;

use std::fmt;
use std::io::Read;
use std::path::{Path, PathBuf};

pub use layout::{Expect, Layout};
use npy::NpyTable;
use text::TextTable;

use super::source::{Meter, NPY_MAGIC, Source, extension, input_name};
use super::{Error, Progress, Result};
use crate::{Floats, Precision};

/// Reads a CSV or `.npy` table in chunks, with memory that does not grow with the file.
///
/// Rows come with the columns of their [`Layout`], whatever their order in the file. Values are
/// not judged: NaN and infinities pass, and [`TableReader::row_error`] places what a later check
/// finds.
pub struct TableReader {
    name: PathBuf,
    body: Body,
    layout: Layout,
    precision: Precision,
    meter: Meter,
    first_row: u64,
    next_row: u64,
    failed: bool,
}

enum Body {
    Text(Box<TextTable>),
    Npy(NpyTable),
}

impl TableReader {
    /// Opens the file at `path`, or standard input for `-`, and reads its header.
    pub fn open(path: impl AsRef<Path>, expect: Expect) -> std::result::Result<Self, Error> {
        let name = input_name(path.as_ref());
        Source::open(path.as_ref())
            .and_then(|source| Self::new(source, name, expect))
            .map_err(|error| error.in_file(name))
    }

    /// Reads a stream as [`TableReader::open`] reads a file called `name`.
    pub fn from_reader(
        name: impl AsRef<Path>,
        reader: impl Read + Send + 'static,
        expect: Expect,
    ) -> std::result::Result<Self, Error> {
        Source::from_stream(Box::new(reader))
            .and_then(|source| Self::new(source, name.as_ref(), expect))
            .map_err(|error| error.in_file(name.as_ref()))
    }

    pub(super) fn new(source: Source, name: &Path, expect: Expect) -> Result<Self> {
        let meter = source.meter.clone();
        let (layout, precision, body) = if source.head.starts_with(NPY_MAGIC) {
            let table = NpyTable::new(source, expect)?;
            (table.layout, table.precision, Body::Npy(table))
        } else if extension(name) == "npy" {
            return Err(Error::invalid("the file does not start as an .npy file does"));
        } else {
            let table = TextTable::new(source, expect)?;
            (table.layout(), Precision::F64, Body::Text(Box::new(table)))
        };
        let name = name.to_owned();
        Ok(Self { name, body, layout, precision, meter, first_row: 0, next_row: 0, failed: false })
    }

    /// What each row holds.
    pub fn layout(&self) -> Layout {
        self.layout
    }

    /// The precision of every chunk: `F32` only for an `.npy` file of `f32`.
    pub fn precision(&self) -> Precision {
        self.precision
    }

    /// Whether the header names this column.
    pub fn has_column(&self, name: &str) -> bool {
        match &self.body {
            Body::Text(table) => names::has(table.names(), name),
            Body::Npy(table) => names::has(table.names(), name),
        }
    }

    /// Also reads the column that the header calls `name`, such as a mask or a primitive's index.
    /// Returns the number by which [`TableReader::integers`] knows it.
    ///
    /// Its cells must be integers that fit `u32`. An empty cell or −1 reads as
    /// [`NONE`](crate::NONE), as results spell a miss.
    pub fn select_integers(&mut self, name: &str) -> std::result::Result<usize, Error> {
        match &mut self.body {
            Body::Text(table) => table.select_integers(name),
            Body::Npy(table) => table.select_integers(name),
        }
        .map_err(|error| error.in_file(&self.name))
    }

    /// The latest chunk's cells in a column from [`TableReader::select_integers`].
    pub fn integers(&self, column: usize) -> &[u32] {
        let columns = match &self.body {
            Body::Text(table) => &table.integers,
            Body::Npy(table) => &table.integers,
        };
        columns.get(column).map_or(&[], |column| &column.values)
    }

    /// Replaces the content of `chunk` by the next rows, row by row, and returns their number.
    ///
    /// That is `max_rows` (taken as at least 1) until the table ends, and then 0. After an error
    /// the chunk holds the rows before the fault, so that a check of their values can name an earlier
    /// bad row. Every later call fails too.
    pub fn read_chunk(
        &mut self,
        chunk: &mut Floats,
        max_rows: usize,
    ) -> std::result::Result<usize, Error> {
        self.first_row = self.next_row;
        let (first, max_rows) = (self.first_row, max_rows.max(1));
        if chunk.precision() != self.precision {
            *chunk = match self.precision {
                Precision::F32 => Floats::F32(Vec::new()),
                Precision::F64 => Floats::F64(Vec::new()),
            };
        }
        let result = match (&mut self.body, &mut *chunk) {
            (Body::Text(table), Floats::F64(values)) if !self.failed => {
                table.read(values, first, max_rows)
            }
            (Body::Npy(table), Floats::F32(values)) if !self.failed => table.read(values, max_rows),
            (Body::Npy(table), Floats::F64(values)) if !self.failed => table.read(values, max_rows),
            (_, chunk) => {
                chunk.clear();
                Err(Error::invalid("reading has already failed"))
            }
        };
        self.failed = result.is_err();
        let rows = chunk.len() / self.layout.columns().len();
        let integers = match &mut self.body {
            Body::Text(table) => &mut table.integers,
            Body::Npy(table) => &mut table.integers,
        };
        integers.iter_mut().for_each(|column| column.values.truncate(rows));
        self.next_row += rows as u64;
        result.map(|()| rows).map_err(|error| error.in_file(&self.name))
    }

    /// The index in the table, counted from 0, of the latest chunk's first row.
    pub fn first_row(&self) -> u64 {
        self.first_row
    }

    /// An error about a row of the latest chunk, which names the file, its line and its row.
    pub fn row_error(&self, row_in_chunk: usize, cause: impl fmt::Display) -> Error {
        let row = self.first_row.saturating_add(row_in_chunk as u64);
        let error = Error::invalid(cause.to_string()).in_file(&self.name).at_row(row);
        if let Body::Text(table) = &self.body
            && let Some(line) = table.line(row_in_chunk)
        {
            return error.at_line(line);
        }
        error
    }

    /// How much of the file has been read.
    pub fn progress(&self) -> Progress {
        self.meter.progress()
    }
}

impl fmt::Debug for TableReader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TableReader")
            .field("name", &self.name)
            .field("layout", &self.layout)
            .field("precision", &self.precision)
            .finish_non_exhaustive()
    }
}
