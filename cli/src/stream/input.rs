//! A table that is being read, and views of its chunk for the engine.

use std::fmt::Display;
use std::ops::Range;
use std::path::Path;

use anyhow::Result;
use bulkcast::io::{self, Expect, Layout, TableReader};
use bulkcast::{Error, Floats, Integers, Points, Precision, Scalars};

use super::Input;
use crate::options::PerRow;

pub struct Table {
    reader: TableReader,
    chunk: Chunk,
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
        Ok(Self::of(TableReader::open(path, expect)?))
    }

    /// One without rows or columns, for points that the flag of this `name` gives instead.
    pub fn empty(name: &str) -> Result<Self> {
        Ok(Self::of(TableReader::from_reader(name, std::io::empty(), Expect::Points)?))
    }

    fn of(reader: TableReader) -> Self {
        Self { chunk: Chunk { layout: reader.layout(), values: Floats::default() }, reader }
    }

    pub fn precision(&self) -> Precision {
        self.reader.precision()
    }

    pub fn chunk(&self) -> &Chunk {
        &self.chunk
    }

    /// Replaces the chunk by at most `rows` further rows: after an error, those before the fault.
    pub fn read(&mut self, rows: usize) -> Result<()> {
        self.reader.read_chunk(&mut self.chunk.values, rows)?;
        Ok(())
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
        self.row_error(start + row, format_args!("{array}: {fault}"))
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
}

impl Chunk {
    pub fn len(&self) -> usize {
        self.values.len() / self.layout.columns().len()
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
