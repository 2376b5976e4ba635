//! A table that is being read, and views of its chunk for the engine.

use std::fmt::Display;
use std::ops::Range;
use std::path::Path;

use anyhow::Result;
use bulkcast::io::{self, Expect, Layout, TableOptions, TableReader};
use bulkcast::{Error, Fault, Floats, Integers, NONE, Points, Precision, Scalars};

use super::{Input, KeptSource};
use crate::memory::refill;
use crate::options::PerRow;
use crate::{output, overwrite};

const SKIP_HINT: &str = "; --skip-invalid gives such rows an empty answer";

pub struct Table {
    reader: TableReader,
    chunk: Chunk,
    /// How many of the reader's warnings have been shown.
    warned: usize,
    /// Whether `--skip-invalid` is for its rows.
    is_query: bool,
    skipping: Option<Skipping>,
}

/// What `--skip-invalid` has found.
#[derive(Default)]
struct Skipping {
    /// For each row of the chunk.
    are_valid: Vec<bool>,
    skipped: u64,
    /// A column of integers that must not have an empty cell.
    required: Option<usize>,
}

/// Some rows of a table.
pub struct Chunk {
    pub layout: Layout,
    pub values: Floats,
}

/// Where each row's mask or index comes from.
#[derive(Clone, Copy)]
pub enum IntegerSource {
    Value(u32),
    Column(usize),
}

impl Table {
    pub fn open(path: &Path, expect: Expect) -> Result<Self> {
        Self::open_with(path, expect, &TableOptions::new())
    }

    pub fn open_with(path: &Path, expect: Expect, options: &TableOptions) -> Result<Self> {
        overwrite::check_input(path)?;
        Ok(Self::of(options.open(path, expect)?))
    }

    /// As the table of a query's rows, which `skips` the invalid ones or says how to.
    pub fn of_query(self, skips: bool) -> Self {
        Self { is_query: true, skipping: skips.then(Skipping::default), ..self }
    }

    /// One without rows or columns, for points that the flag of this `name` gives instead.
    pub fn empty(name: &str) -> Result<Self> {
        Ok(Self::of(TableReader::from_reader(name, std::io::empty(), Expect::Points)?))
    }

    fn of(reader: TableReader) -> Self {
        let chunk = Chunk { layout: reader.layout(), values: Floats::default() };
        let mut table = Self { reader, chunk, warned: 0, is_query: false, skipping: None };
        table.warn();
        table
    }

    fn warn(&mut self) {
        let warnings = self.reader.warnings();
        warnings[self.warned..].iter().for_each(output::warn);
        self.warned = warnings.len();
    }

    pub fn skips(&self) -> bool {
        self.skipping.is_some()
    }

    pub fn keep(&mut self, name: &str) -> Result<(), io::Error> {
        self.reader.keep(name)
    }

    pub fn has_column(&self, name: &str) -> bool {
        self.reader.has_column(name)
    }

    pub fn precision(&self) -> Precision {
        self.reader.precision()
    }

    pub fn chunk(&self) -> &Chunk {
        &self.chunk
    }

    /// Replaces the chunk by at most `rows` further rows: after an error, those before the fault.
    pub fn read(&mut self, rows: usize) -> Result<()> {
        let read = self.reader.read_chunk(&mut self.chunk.values, rows);
        self.warn();
        if let Some(Skipping { are_valid, skipped, required }) = &mut self.skipping {
            let cells = required.map_or(&[][..], |column| self.reader.integers(column));
            (0..cells.len())
                .filter(|&row| cells[row] == NONE)
                .for_each(|row| self.chunk.invalidate(row));
            refill(are_valid, (0..self.chunk.len()).map(|row| self.chunk.is_valid(row)))?;
            *skipped += are_valid.iter().filter(|&&is_valid| !is_valid).count() as u64;
        }
        Ok(read.map(drop)?)
    }

    /// Makes a row invalid whose cell in this column of integers is empty.
    pub fn require(&mut self, column: usize) {
        self.skipping.iter_mut().for_each(|it| it.required = Some(column));
    }

    /// The end of a message about a cell that is empty or NaN.
    pub fn skip_hint(&self) -> &'static str {
        if self.is_query && !self.skips() { SKIP_HINT } else { "" }
    }

    pub fn select(&mut self, flag: Option<&PerRow>) -> Result<Option<IntegerSource>> {
        Ok(match flag {
            None => None,
            Some(&PerRow::Value(value)) => Some(IntegerSource::Value(value)),
            Some(PerRow::Column(name)) => {
                Some(IntegerSource::Column(self.reader.select_integers(name)?))
            }
        })
    }

    pub fn integers(&self, source: IntegerSource, rows: Range<usize>) -> Integers<'_> {
        match source {
            IntegerSource::Value(value) => value.into(),
            IntegerSource::Column(column) => self.column(column)[rows].into(),
        }
    }

    pub fn column(&self, column: usize) -> &[u32] {
        self.reader.integers(column)
    }

    pub fn row_error(&self, row: usize, cause: impl Display) -> anyhow::Error {
        self.reader.row_error(row, cause).into()
    }

    /// Places in the file what the engine said of the chunk's rows from `start` on.
    pub fn locate(&self, error: Error, start: usize) -> anyhow::Error {
        let Error::Invalid { array, row, fault, .. } = error else { return error.into() };
        let hint = if matches!(fault, Fault::NotFinite(_)) { self.skip_hint() } else { "" };
        self.row_error(start + row, format_args!("{array}: {fault}{hint}"))
    }
}

impl Input for Table {
    fn advance(&mut self, rows: usize) -> Result<()> {
        self.read(rows)
    }

    fn rows(&self) -> Range<u64> {
        self.reader.first_row()..self.reader.first_row() + self.chunk.len() as u64
    }

    fn progress(&self) -> Option<io::Progress> {
        Some(self.reader.progress())
    }

    fn kept(&self) -> Vec<KeptSource<'_>> {
        KeptSource::all_of(&self.reader, self.skipping.as_ref().map(|it| &it.are_valid[..]))
    }

    fn is_valid(&self, row: usize) -> bool {
        self.skipping.as_ref().is_none_or(|it| it.are_valid[row])
    }

    fn skipped(&self) -> Option<u64> {
        self.skipping.as_ref().map(|it| it.skipped)
    }
}

impl Chunk {
    pub fn len(&self) -> usize {
        self.values.len() / self.layout.columns().len()
    }

    /// Whether the engine answers a row, and does not skip it.
    fn is_valid(&self, row: usize) -> bool {
        let names = self.layout.columns();
        names.iter().enumerate().all(|(column, &name)| {
            let cell = self.values.get(row * names.len() + column);
            cell.is_some_and(|it| match name {
                "tmin" => it > f64::NEG_INFINITY,
                "tmax" => !it.is_nan(),
                _ => it.is_finite(),
            })
        })
    }

    fn invalidate(&mut self, row: usize) {
        let first = row * self.layout.columns().len();
        match &mut self.values {
            Floats::F32(values) => values[first] = f32::NAN,
            Floats::F64(values) => values[first] = f64::NAN,
        }
    }

    pub fn scalars(&self, column: usize, rows: &Range<usize>) -> Scalars<'_> {
        let width = self.layout.columns().len();
        let cells = rows.start * width..rows.end * width;
        match &self.values {
            Floats::F32(values) => Scalars::of_table(&values[cells], width, column),
            Floats::F64(values) => Scalars::of_table(&values[cells], width, column),
        }
        .expect("the layout has the column")
    }

    /// Three cells of a row, from `column` on.
    pub fn point(&self, column: usize, row: usize) -> [f64; 3] {
        let first = row * self.layout.columns().len() + column;
        [0, 1, 2].map(|axis| self.values.get(first + axis).expect("the chunk has the cell"))
    }

    /// Three columns, from `column` on.
    pub fn points(&self, column: usize, rows: &Range<usize>) -> Points<'_> {
        let [x, y, z] = [0, 1, 2].map(|axis| self.scalars(column + axis, rows));
        Points::columns(x, y, z)
    }
}
