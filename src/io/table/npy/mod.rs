//! Tables in NumPy's `.npy` format.

mod header;
mod respell;

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};

use bytemuck::Pod;

use header::{Field, Header};

use super::integers::IntegerColumn;
use super::layout::{Expect, Layout, Selection};
use super::names;
use crate::Precision;
use crate::io::scalar::{ByteOrder, Scalar};
use crate::io::source::{Meter, Source, Stream, count_rest};
use crate::io::{Error, Result};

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

#[derive(Clone, Copy)]
enum Column {
    /// `offset` counts bytes into a row. In Fortran order, times the rows, it finds the column.
    Stored {
        offset: usize,
        scalar: Scalar,
        order: ByteOrder,
    },
    Constant(f64),
}

enum Storage {
    /// Row after row, exactly as a chunk holds them.
    Native(Stream),
    Rows(Stream),
    Columns {
        file: File,
        start: u64,
        meter: Option<Meter>,
    },
}

pub(super) struct NpyTable {
    pub layout: Layout,
    pub precision: Precision,
    columns: Vec<Column>,
    storage: Storage,
    row_bytes: usize,
    rows: u64,
    next_row: u64,
    block: Vec<u8>,
    /// The fields of a structured array, and their simplified names.
    fields: Vec<Field>,
    names: Vec<String>,
    pub integers: Vec<IntegerColumn>,
}

impl NpyTable {
    pub fn new(mut source: Source, expect: Expect) -> Result<Self> {
        let header = header::read(&mut source.stream)?;
        let (rows, row_bytes, Selection { layout, names, .. }, columns) = match header.structured {
            true => structured(&header, expect)?,
            false => plain(&header, expect)?,
        };
        let data_bytes = rows.saturating_mul(row_bytes as u64);
        if let Some(len) = source.len {
            check_size(len.saturating_sub(header.len), data_bytes, rows)?;
        }

        let mut types = columns.iter().filter_map(|column| match *column {
            Column::Stored { scalar, order, .. } => Some((scalar, order)),
            Column::Constant(_) => None,
        });
        let (precision, float) = match types.clone().all(|(scalar, _)| scalar == Scalar::F32) {
            true => (Precision::F32, Scalar::F32),
            false => (Precision::F64, Scalar::F64),
        };
        let is_native = !header.structured && types.all(|t| t == (float, ByteOrder::NATIVE));

        let storage = match (header.fortran_order && !header.structured, source.file) {
            (false, _) if is_native => Storage::Native(source.stream),
            (false, _) => Storage::Rows(source.stream),
            (true, Some(file)) => {
                source.meter.set(header.len);
                Storage::Columns { file, start: header.len, meter: Some(source.meter) }
            }
            // A row needs a value from each end of the stream, which therefore goes to disk.
            (true, None) => {
                let mut file = tempfile::tempfile()?;
                let mut data = source.stream.take(data_bytes.saturating_add(1));
                check_size(io::copy(&mut data, &mut file)?, data_bytes, rows)?;
                Storage::Columns { file, start: 0, meter: None }
            }
        };
        let (block, integers, fields) = (Vec::new(), Vec::new(), header.fields);
        Ok(Self {
            layout,
            precision,
            columns,
            storage,
            row_bytes,
            rows,
            next_row: 0,
            block,
            fields,
            names,
            integers,
        })
    }

    pub fn names(&self) -> &[String] {
        &self.names
    }

    pub fn select_integers(&mut self, name: &str) -> Result<usize> {
        let at = names::position(&self.names, name)?;
        self.fields[at].number_type()?;
        self.integers.push(IntegerColumn::new(name, at));
        Ok(self.integers.len() - 1)
    }

    /// Replaces `values` by the next rows. After an error they are rows before it.
    pub fn read<T: Element>(&mut self, values: &mut Vec<T>, max_rows: usize) -> Result<()> {
        let width = self.columns.len();
        let wanted = (self.rows - self.next_row).min(max_rows as u64) as usize;
        let mut done = 0;
        self.integers.iter_mut().for_each(|column| column.values.clear());
        while done < wanted {
            let rows = (wanted - done).min(BLOCK_BYTES.div_ceil(self.row_bytes));
            let block = done * width..(done + rows) * width;
            if values.len() < block.end {
                values.resize(block.end, T::zeroed());
            }
            if let Err(error) =
                earlier(self.read_block(&mut values[block], rows), self.take_integers())
            {
                let good = error.row().map_or(0, |row| (row - self.next_row) as usize);
                values.truncate((done + good) * width);
                return Err(error);
            }
            self.next_row += rows as u64;
            done += rows;
        }
        values.truncate(wanted * width);
        if self.next_row == self.rows
            && let Storage::Native(stream) | Storage::Rows(stream) = &mut self.storage
        {
            check_size(count_rest(stream, 1)?, 0, self.rows)?;
        }
        Ok(())
    }

    /// Appends the integers of the latest block, which holds whole rows if the array has fields.
    fn take_integers(&mut self) -> Result<()> {
        for (row, bytes) in (self.next_row..).zip(self.block.chunks(self.row_bytes)) {
            for column in &mut self.integers {
                let offset: usize = self.fields[..column.at].iter().map(|field| field.size).sum();
                let (scalar, order) = self.fields[column.at].number_type()?;
                column.push(scalar.decode(&bytes[offset..], order)).map_err(|e| e.at_row(row))?;
            }
        }
        Ok(())
    }

    fn read_block<T: Element>(&mut self, values: &mut [T], rows: usize) -> Result<()> {
        let failed = |error: io::Error| match error.kind() {
            io::ErrorKind::UnexpectedEof => truncated(self.rows),
            _ => error.into(),
        };
        self.block.resize(rows * self.row_bytes, 0);
        match &mut self.storage {
            Storage::Native(stream) => {
                return stream.read_exact(bytemuck::cast_slice_mut(values)).map_err(failed);
            }
            Storage::Rows(stream) => stream.read_exact(&mut self.block).map_err(failed)?,
            Storage::Columns { .. } => {}
        }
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
            let cells = if let Storage::Columns { file, start, .. } = &mut self.storage {
                let skipped = offset as u64 * self.rows + scalar.size() as u64 * self.next_row;
                file.seek(SeekFrom::Start(*start + skipped))?;
                file.read_exact(&mut self.block[..rows * scalar.size()]).map_err(failed)?;
                self.block.chunks(scalar.size())
            } else {
                self.block[offset..].chunks(self.row_bytes)
            };
            // A constant type lets each of the common loops compile without a branch on it.
            let cells = targets.zip(cells);
            let decoded = match scalar {
                Scalar::F32 => decode_all(cells, Scalar::F32, order, self.next_row),
                Scalar::F64 => decode_all(cells, Scalar::F64, order, self.next_row),
                _ => decode_all(cells, scalar, order, self.next_row),
            };
            result = earlier(result, decoded);
        }
        if let Storage::Columns { start, meter: Some(meter), .. } = &self.storage {
            meter.set(start + (self.next_row + rows as u64) * self.row_bytes as u64);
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

/// The number of rows, the bytes of each, and what they hold.
type Shape = (u64, usize, Selection, Vec<Column>);

fn plain(header: &Header, expect: Expect) -> Result<Shape> {
    let (scalar, order) = header.fields[0].number_type()?;
    let wrong_shape = || {
        let sizes: Vec<_> = header.shape.iter().map(u64::to_string).collect();
        let (shape, expected) = (sizes.join(", "), expect.describe());
        Error::invalid(format!("the array's shape is ({shape}), but expected rows of {expected}"))
    };
    // A row is `vectors` times `size` numbers.
    let (rows, vectors, size) = match header.shape[..] {
        [0] => (0, 1, Selection::of_empty_table(expect).columns.len() as u64),
        [size] => (1, 1, size),
        [vectors @ 3..=4, 4] if expect == Expect::Poses => (1, vectors as usize, 4),
        [rows, size] => (rows, 1, size),
        [rows, vectors @ 1..=3, 3] => (rows, vectors as usize, 3),
        [rows, vectors @ 3..=4, 4] if expect == Expect::Poses => (rows, vectors as usize, 4),
        _ => return Err(wrong_shape()),
    };
    let size = usize::try_from(size).map_err(|_| wrong_shape())?;
    let selection = Selection::by_position(vectors * size, expect).map_err(|_| wrong_shape())?;
    let column = |index: usize| {
        let at = if header.fortran_order { index / size + index % size * vectors } else { index };
        Column::Stored { offset: at * scalar.size(), scalar, order }
    };
    let width = vectors * size;
    Ok((rows, width * scalar.size(), selection, (0..width).map(column).collect()))
}

fn structured(header: &Header, expect: Expect) -> Result<Shape> {
    const MAX_ROW_BYTES: u64 = 1 << 20;
    let [rows] = header.shape[..] else {
        return Err(Error::unsupported("a structured array must have one dimension"));
    };
    let bytes_before = |at: usize| header.fields[..at].iter().map(|f| f.size as u64).sum::<u64>();
    let row_bytes = bytes_before(header.fields.len());
    if row_bytes > MAX_ROW_BYTES {
        return Err(Error::limit("a row of the array is longer than 1 MiB"));
    }
    let names: Vec<_> = header.fields.iter().map(|field| field.name.as_bytes()).collect();
    let selection = names::select(&names, expect)?;
    let column = |(index, source): (usize, &Option<usize>)| {
        let Some(at) = *source else { return Ok(Column::Constant(selection.default_value(index))) };
        let (scalar, order) = header.fields[at].number_type()?;
        Ok(Column::Stored { offset: bytes_before(at) as usize, scalar, order })
    };
    let columns = selection.columns.iter().enumerate().map(column).collect::<Result<_>>()?;
    Ok((rows, row_bytes as usize, selection, columns))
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
