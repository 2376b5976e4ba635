//! Tables of numbers, read in chunks from text, `.npy` or a point cloud.

mod doubts;
mod header;
mod integers;
mod kept;
mod layout;
mod names;
mod npy;
mod options;
mod select;
mod spelling;
mod text;

use std::fmt;
use std::io::Read;
use std::path::{Path, PathBuf};

use doubts::Doubts;
use integers::IntegerColumn;
use kept::Cells;
pub use kept::KeptColumn;
pub(super) use kept::Texts;
pub use layout::{Expect, Layout};
use npy::NpyTable;
use options::Request;
pub use options::TableOptions;
use select::Selection;
use text::TextTable;

use super::source::{Meter, NPY_MAGIC, Source, extension, format_extension};
use super::warning::Warnings;
use super::{Error, Progress, Result, Warning, cloud};
use crate::{Floats, Precision};

/// Those of point clouds in text, whose first three columns are x, y and z.
const CLOUD_EXTENSIONS: [&str; 6] = ["xyz", "xyzn", "xyzi", "xyzrgb", "pts", "asc"];

/// Reads a CSV or `.npy` table, or a PLY, LAS or LAZ point cloud, in chunks, with memory that does not grow with the file.
///
/// Rows come with the columns of their [`Layout`], whatever their order in the file. Values are
/// not judged: NaN and infinities pass, and [`TableReader::row_error`] places what a later check
/// finds. [`TableOptions`] opens one with options.
pub struct TableReader {
    name: PathBuf,
    body: Body,
    extras: Extras,
    layout: Layout,
    precision: Precision,
    meter: Meter,
    warnings: Warnings,
    doubts: Doubts,
    cloud_doubt: Option<String>,
    first_row: u64,
    next_row: u64,
    failed: bool,
}

enum Body {
    Text(Box<TextTable>),
    Npy(Box<NpyTable>),
}

impl Body {
    fn selection(&self) -> &Selection {
        match self {
            Self::Text(table) => table.selection(),
            Self::Npy(table) => &table.selection,
        }
    }
}

/// The columns that are read beside those of the layout.
#[derive(Default)]
struct Extras {
    integers: Vec<IntegerColumn>,
    kept: Vec<KeptColumn>,
}

impl Extras {
    fn is_empty(&self) -> bool {
        self.integers.is_empty() && self.kept.is_empty()
    }

    /// Their places among the file's columns.
    fn places(&self) -> impl Iterator<Item = usize> {
        self.integers.iter().map(|it| it.at).chain(self.kept.iter().map(|it| it.at))
    }

    fn truncate(&mut self, rows: usize) {
        self.integers.iter_mut().for_each(|column| column.values.truncate(rows));
        self.kept.iter_mut().for_each(|column| column.truncate(rows));
    }
}

impl TableReader {
    /// Opens the file at `path`, or standard input for `-`, and reads its header.
    pub fn open(path: impl AsRef<Path>, expect: Expect) -> std::result::Result<Self, Error> {
        TableOptions::new().open(path, expect)
    }

    /// Reads a stream as [`TableReader::open`] reads a file called `name`.
    pub fn from_reader(
        name: impl AsRef<Path>,
        reader: impl Read + Send + 'static,
        expect: Expect,
    ) -> std::result::Result<Self, Error> {
        TableOptions::new().open_reader(name, reader, expect)
    }

    pub(super) fn new(
        source: Source,
        name: &Path,
        expect: Expect,
        options: &TableOptions,
    ) -> Result<Self> {
        super::foreign::refuse_as_table(&source, name)?;
        let (meter, warnings) = (source.meter.clone(), source.warnings.clone());
        let format = format_extension(name);
        let is_named_as_cloud = CLOUD_EXTENSIONS.contains(&format.as_str());
        let request = Request { expect, options, is_named_as_cloud, has_counts: format == "pts" };
        let body = if source.head.starts_with(NPY_MAGIC) {
            Body::Npy(Box::new(NpyTable::new(source, request)?))
        } else if cloud::has_signature(&source.head) {
            Body::Npy(Box::new(NpyTable::of_cloud(cloud::open(source)?, request)?))
        } else if extension(name) == "npy" {
            return Err(Error::invalid("the file does not start as an .npy file does"));
        } else {
            Body::Text(Box::new(TextTable::new(source, request)?))
        };
        let (layout, doubts) = (body.selection().layout, Doubts::new(request));
        let found = body.selection().warnings.iter().cloned().chain(doubts.unused_radius(layout));
        found.for_each(|text| warnings.add(text));
        Ok(Self {
            name: name.to_owned(),
            precision: if let Body::Npy(table) = &body { table.precision } else { Precision::F64 },
            body,
            extras: Extras::default(),
            layout,
            meter,
            warnings,
            doubts,
            cloud_doubt: None,
            first_row: 0,
            next_row: 0,
            failed: false,
        })
    }

    /// The doubtful guesses so far. Some appear only once rows have been read, after those that were there before.
    pub fn warnings(&self) -> Vec<Warning> {
        self.warnings.of_file(&self.name)
    }

    /// The warning that the table may be a point cloud, which may explain why a row is refused.
    pub(super) fn cloud_doubt(&self) -> Option<&str> {
        self.cloud_doubt.as_deref()
    }

    /// What each row holds.
    pub fn layout(&self) -> Layout {
        self.layout
    }

    /// The precision of every chunk: `F32` only for an `.npy` file or a cloud of `f32`.
    pub fn precision(&self) -> Precision {
        self.precision
    }

    /// Whether the header names this column.
    pub fn has_column(&self, name: &str) -> bool {
        self.body.selection().header.has(name)
    }

    /// Also reads the column that the header calls `name`, such as a mask or a primitive's index.
    /// Returns the number by which [`TableReader::integers`] knows it.
    ///
    /// Its cells must be integers that fit `u32`. An empty cell or −1 reads as
    /// [`NONE`](crate::NONE), as results spell a miss.
    pub fn select_integers(&mut self, name: &str) -> std::result::Result<usize, Error> {
        let place = |error: Error| error.in_file(&self.name);
        let at = self.body.selection().header.position(name).map_err(place)?;
        if let Body::Npy(table) = &self.body {
            table.check_number(at).map_err(place)?;
        }
        self.extras.integers.push(IntegerColumn::new(name, at));
        Ok(self.extras.integers.len() - 1)
    }

    /// The latest chunk's cells in a column from [`TableReader::select_integers`].
    pub fn integers(&self, column: usize) -> &[u32] {
        self.extras.integers.get(column).map_or(&[], |column| &column.values)
    }

    /// Adds to the [kept](TableReader::kept) columns the one with this name or this number from 1, or the three of the
    /// vector with this name. One that is kept already is not added again.
    pub fn keep(&mut self, name: &str) -> std::result::Result<(), Error> {
        let (header, place) = (&self.body.selection().header, |it: Error| it.in_file(&self.name));
        for at in header.find(name).map_err(place)? {
            if header.name(at).contains(char::REPLACEMENT_CHARACTER) {
                let cause = format!("the name of column {} is not UTF-8", at + 1);
                return Err(place(Error::invalid(cause + "; save the file as UTF-8")));
            }
            let cells = match &self.body {
                Body::Text(_) => Cells::Texts(Texts::default()),
                Body::Npy(table) => table.cells(at).map_err(place)?,
            };
            if self.extras.kept.iter().all(|column| column.at != at) {
                self.extras.kept.push(KeptColumn::new(header.name(at), at, cells));
            }
        }
        Ok(())
    }

    /// The latest chunk's cells in the columns from [`TableReader::keep`].
    pub fn kept(&self) -> &[KeptColumn] {
        &self.extras.kept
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
        let extras = &mut self.extras;
        extras.truncate(0);
        let result = match (&mut self.body, &mut *chunk) {
            (Body::Text(table), Floats::F64(values)) if !self.failed => {
                table.read(values, extras, first, max_rows)
            }
            (Body::Npy(table), Floats::F32(values)) if !self.failed => {
                table.read(values, extras, max_rows)
            }
            (Body::Npy(table), Floats::F64(values)) if !self.failed => {
                table.read(values, extras, max_rows)
            }
            (_, chunk) => {
                chunk.clear();
                Err(Error::invalid("reading has already failed"))
            }
        };
        self.failed = result.is_err();
        let rows = chunk.len() / self.layout.columns().len();
        extras.truncate(rows);
        let selection = self.body.selection();
        if first == 0 && rows > 0 {
            self.cloud_doubt = self.doubts.cloud(selection, chunk);
            self.cloud_doubt.iter().for_each(|text| self.warnings.add(text));
        }
        doubts::distance(selection, chunk).into_iter().for_each(|text| self.warnings.add(text));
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
