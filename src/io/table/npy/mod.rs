//! Tables of binary rows: NumPy's `.npy` format, and the records of a point cloud.

mod field;
mod header;
mod respell;
mod shape;

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::slice::Chunks;

use bytemuck::Pod;

use field::{Field, Fields};
use shape::{Column, Shape};

use super::Extras;
use super::integers::IntegerColumn;
use super::kept::Cells;
use super::options::Request;
use super::select::Selection;
use crate::Precision;
use crate::io::cloud::Records;
use crate::io::scalar::{ByteOrder, Scalar};
use crate::io::source::{Meter, Source, Stream, count_rest};
use crate::io::{Error, Result};
use crate::memory::TryGrow;

/// A chunk grows by this much at a time, so that only data that exists takes memory.
const BLOCK_BYTES: usize = 256 << 10;

pub(super) trait Element: Pod {
    fn from_f64(value: f64) -> Self;
}

impl Element for f32 {
    fn from_f64(value: f64) -> Self {
        value as f32
    }
}

impl Element for f64 {
    fn from_f64(value: f64) -> Self {
        value
    }
}

enum Storage {
    Rows(Stream),
    Columns { file: File, start: u64, meter: Option<Meter> },
}

pub(super) struct NpyTable {
    pub selection: Selection,
    pub precision: Precision,
    columns: Vec<Column>,
    storage: Storage,
    /// Whether the rows are stored exactly as a chunk holds them.
    is_native: bool,
    row_bytes: usize,
    rows: u64,
    next_row: u64,
    block: Vec<u8>,
    fields: Vec<Field>,
    missing_as_nan: bool,
}

impl NpyTable {
    pub fn new(mut source: Source, request: Request) -> Result<Self> {
        let header = header::read(&mut source.stream)?;
        let (start, is_by_columns) = (header.len, header.fortran_order && !header.structured);
        let shape = match header.shape[..] {
            _ if !header.structured => Shape::of_plain_array(&header, request)?,
            [rows] | [rows, 1] => Shape::of_records(rows, header.fields, request)?,
            _ => return Err(Error::unsupported("a structured array must have one dimension")),
        };
        let data_bytes = shape.rows.saturating_mul(shape.fields.row_bytes() as u64);
        if let Some(len) = source.len {
            check_size(len.saturating_sub(start), data_bytes, shape.rows)?;
        }
        let storage = match (is_by_columns, source.file) {
            (false, _) => Storage::Rows(source.stream),
            (true, Some(file)) => {
                source.meter.set(start);
                Storage::Columns { file, start, meter: Some(source.meter) }
            }
            // A row needs a value from each end of the stream, which therefore goes to disk.
            (true, None) => {
                let mut file = tempfile::tempfile()?;
                let mut data = source.stream.take(data_bytes.saturating_add(1));
                check_size(io::copy(&mut data, &mut file)?, data_bytes, shape.rows)?;
                Storage::Columns { file, start: 0, meter: None }
            }
        };
        Self::of_shape(shape, storage, request)
    }

    pub fn of_cloud(records: Records, request: Request) -> Result<Self> {
        let mut fields = Fields::default();
        for (name, scalar) in records.fields {
            fields.push_number(name, scalar, records.order);
        }
        let shape = Shape::of_cloud(records.count, fields, request)?;
        Self::of_shape(shape, Storage::Rows(records.stream), request)
    }

    fn of_shape(shape: Shape, storage: Storage, request: Request) -> Result<Self> {
        let (columns, row_bytes) = (shape.columns()?, shape.fields.row_bytes());
        let is_single = |column: &Column| match column {
            Column::Stored { scalar, .. } => *scalar == Scalar::F32,
            Column::Constant(_) => true,
        };
        let (precision, float) = match columns.iter().all(is_single) {
            true => (Precision::F32, Scalar::F32),
            false => (Precision::F64, Scalar::F64),
        };
        let is_in_place = |(index, column): (usize, &Column)| {
            let place = (index * float.size(), float, ByteOrder::NATIVE);
            matches!(*column, Column::Stored { offset, scalar, order } if (offset, scalar, order) == place)
        };
        Ok(Self {
            is_native: row_bytes == columns.len() * float.size()
                && columns.iter().enumerate().all(is_in_place),
            selection: shape.selection,
            precision,
            columns,
            storage,
            row_bytes,
            rows: shape.rows,
            next_row: 0,
            block: Vec::new(),
            fields: shape.fields.0,
            missing_as_nan: request.options.missing_as_nan,
        })
    }

    pub fn check_number(&self, at: usize) -> Result<()> {
        self.fields[at].number_type().map(drop)
    }

    pub fn cells(&self, at: usize) -> Result<Cells> {
        self.fields[at].cells()
    }

    /// Replaces `values` by the next rows. After an error they are rows before it.
    pub fn read<T: Element>(
        &mut self,
        values: &mut Vec<T>,
        extras: &mut Extras,
        max_rows: usize,
    ) -> Result<()> {
        let width = self.columns.len();
        let wanted = (self.rows - self.next_row).min(max_rows as u64) as usize;
        let mut done = 0;
        while done < wanted {
            let rows = (wanted - done).min(BLOCK_BYTES.div_ceil(self.row_bytes));
            if let Err(error) = self.append_block(values, done..done + rows, extras) {
                let good = error.row().map_or(0, |row| (row - self.next_row) as usize);
                values.truncate((done + good) * width);
                return Err(error);
            }
            self.next_row += rows as u64;
            done += rows;
        }
        values.truncate(wanted * width);
        if self.next_row == self.rows
            && let Storage::Rows(stream) = &mut self.storage
        {
            check_size(count_rest(stream, 1)?, 0, self.rows)?;
        }
        Ok(())
    }

    /// Reads the next rows of the file as these `rows` of the chunk.
    fn append_block<T: Element>(
        &mut self,
        values: &mut Vec<T>,
        rows: Range<usize>,
        extras: &mut Extras,
    ) -> Result<()> {
        let cells = rows.start * self.columns.len()..rows.end * self.columns.len();
        if values.len() < cells.end {
            values.try_grow(cells.end - values.len())?;
            values.resize(cells.end, T::zeroed());
        }
        let (values, all_rows) = (&mut values[cells], self.rows);
        let failed = |error: io::Error| match error.kind() {
            io::ErrorKind::UnexpectedEof => truncated(all_rows),
            _ => error.into(),
        };
        self.block.resize(rows.len() * self.row_bytes, 0);
        match &mut self.storage {
            Storage::Rows(stream) if self.is_native && extras.is_empty() => {
                return stream.read_exact(bytemuck::cast_slice_mut(values)).map_err(failed);
            }
            Storage::Rows(stream) => stream.read_exact(&mut self.block).map_err(failed)?,
            // The block has them column after column, as the file has.
            Storage::Columns { file, start, meter } => {
                let selected = self.selection.columns.iter().flatten().copied();
                for field in selected.chain(extras.places()).map(|at| &self.fields[at]) {
                    let skipped =
                        field.offset as u64 * all_rows + field.size as u64 * self.next_row;
                    file.seek(SeekFrom::Start(*start + skipped))?;
                    let cells = &mut self.block[field.offset * rows.len()..];
                    file.read_exact(&mut cells[..field.size * rows.len()]).map_err(failed)?;
                }
                let end = (self.next_row + rows.len() as u64) * self.row_bytes as u64;
                meter.iter().for_each(|meter| meter.set(*start + end));
            }
        }
        earlier(self.take_values(values), self.take_extras(extras))
    }

    /// For each row of the block, the bytes that start with the cell at this `offset` of a row.
    fn cells_at(&self, offset: usize, size: usize) -> Chunks<'_, u8> {
        let rows = self.block.len() / self.row_bytes;
        match self.storage {
            Storage::Rows(_) => self.block[offset..].chunks(self.row_bytes),
            Storage::Columns { .. } => self.block[offset * rows..][..size * rows].chunks(size),
        }
    }

    fn take_values<T: Element>(&self, values: &mut [T]) -> Result<()> {
        let mut result = Ok(());
        for (index, &column) in self.columns.iter().enumerate() {
            let targets = values[index..].iter_mut().step_by(self.columns.len());
            let (offset, scalar, order) = match column {
                Column::Stored { offset, scalar, order } => (offset, scalar, order),
                Column::Constant(value) => {
                    targets.for_each(|target| *target = T::from_f64(value));
                    continue;
                }
            };
            // A constant type lets each of the common loops compile without a branch on it.
            let cells = targets.zip(self.cells_at(offset, scalar.size()));
            let (native, first) = (ByteOrder::NATIVE, self.next_row);
            let decoded = match scalar {
                Scalar::F32 if order == native => decode_all(cells, Scalar::F32, native, first),
                Scalar::F64 if order == native => decode_all(cells, Scalar::F64, native, first),
                _ => decode_all(cells, scalar, order, first),
            };
            result = earlier(result, decoded);
        }
        result
    }

    fn take_extras(&self, extras: &mut Extras) -> Result<()> {
        let mut result = Ok(());
        let each_cell = |field: &Field, take: &mut dyn FnMut(&[u8]) -> Result<()>| {
            let mut cells = (self.next_row..).zip(self.cells_at(field.offset, field.size));
            cells.try_for_each(|(row, cell)| take(cell).map_err(|error| error.at_row(row)))
        };
        for column in &mut extras.integers {
            let field = &self.fields[column.at];
            let (scalar, order) = field.number_type()?;
            let mut take = |cell: &[u8]| match scalar.decode(cell, order) {
                Ok(it) if it.is_nan() && self.missing_as_nan => {
                    column.push(Ok(IntegerColumn::ABSENT))
                }
                number => column.push(number),
            };
            result = earlier(result, each_cell(field, &mut take));
        }
        for column in &mut extras.kept {
            let field = &self.fields[column.at];
            result = earlier(result, each_cell(field, &mut |it| field.keep(it, &mut column.cells)));
        }
        result
    }
}

/// The failure in the lower row. One of the whole file comes before any row.
fn earlier(a: Result<()>, b: Result<()>) -> Result<()> {
    [a, b].into_iter().filter_map(Result::err).min_by_key(Error::row).map_or(Ok(()), Err)
}

#[inline(always)]
fn decode_all<'a, T: Element>(
    cells: impl Iterator<Item = (&'a mut T, &'a [u8])>,
    scalar: Scalar,
    order: ByteOrder,
    first_row: u64,
) -> Result<()> {
    for (row, (target, cell)) in (first_row..).zip(cells) {
        *target = T::from_f64(scalar.decode(cell, order).map_err(|error| error.at_row(row))?);
    }
    Ok(())
}

fn check_size(found: u64, promised: u64, rows: u64) -> Result<()> {
    if found > promised {
        return Err(Error::invalid(format!("the file holds more than the header's {rows} rows")));
    }
    if found < promised { Err(truncated(rows)) } else { Ok(()) }
}

fn truncated(rows: u64) -> Error {
    Error::invalid(format!("the file is truncated: it holds fewer than the header's {rows} rows"))
}
