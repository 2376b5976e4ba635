//! Tables of results, written by rows or by columns.

mod binary;
mod blocks;
mod csv;
mod encoder;
mod output;
mod schema;
mod values;

use std::fs::File;
use std::io::{self, Seek, Write};

use binary::Packer;
use blocks::Block;
use encoder::Encoder;
pub use output::Output;
use schema::Column;
pub use schema::{Cell, ColumnType, TableFormat};
pub use values::Values;

use super::{Error, Result};

const BUFFER_BYTES: usize = 128 << 10;
const MAX_COLUMNS: usize = 256;
const MAX_NAME_BYTES: usize = 64;
const USUAL_TEXT_CHARACTERS: usize = 64;
const MAX_TEXT_CHARACTERS: usize = 1024;

/// Writes a table piece by piece, with memory that does not grow with it.
///
/// A file appears only at [`TableWriter::finish`]; see [`Output`]. The binary formats start with
/// the number of rows, so on their way to a pipe they wait in a temporary file.
///
/// ```no_run
/// use bulkcast::io::{Cell, ColumnType, Output, TableFormat, TableWriter};
///
/// let columns = [("ray", ColumnType::Integer), ("t", ColumnType::F64)];
/// let mut table = TableWriter::new(Output::create("hits.npy")?, TableFormat::Npy, &columns)?;
/// table.write_row(&[Cell::Integer(0), Cell::Float(2.5)])?;
/// table.write_row(&[Cell::Integer(1), Cell::Missing])?;
/// table.finish()?;
/// # Ok::<(), bulkcast::io::Error>(())
/// ```
#[derive(Debug)]
pub struct TableWriter {
    output: Output,
    /// Holds the rows of a binary format while the output cannot take its header yet.
    spool: Option<File>,
    encoder: Encoder,
    buffer: Vec<u8>,
    blocks: Vec<Block>,
    rows: u64,
    failed: bool,
}

impl TableWriter {
    /// Starts a table of up to 256 columns, with distinct names of up to 64 ASCII letters,
    /// digits and underscores. A column of text takes up to 64 characters.
    pub fn new(
        output: Output,
        format: TableFormat,
        columns: &[(&str, ColumnType)],
    ) -> std::result::Result<Self, Error> {
        let columns: Vec<_> =
            columns.iter().map(|&(name, kind)| (name, kind, USUAL_TEXT_CHARACTERS)).collect();
        Self::with_text_widths(output, format, &columns)
    }

    /// As [`new`](Self::new), with the most characters that each column of text takes: for `.npy`, up to 1,024.
    /// See [`Values::text_width`].
    pub fn with_text_widths(
        mut output: Output,
        format: TableFormat,
        columns: &[(&str, ColumnType, usize)],
    ) -> std::result::Result<Self, Error> {
        let name = output.name().to_owned();
        let required = check_columns(columns, format).map_err(|error| error.in_file(&name))?;
        let column =
            |&(name, kind, width): &(&str, _, _)| Column { name: name.to_owned(), kind, width };
        let columns: Vec<_> = columns.iter().map(column).collect();
        let (buffer, spool) = if format == TableFormat::Csv || output.seekable().is_some() {
            (header(format, &columns, 0), None)
        } else {
            (Vec::new(), Some(tempfile::tempfile().map_err(|e| spool_error(e).in_file(&name))?))
        };
        let packer = (format != TableFormat::Csv).then(|| Packer::new(&columns, format));
        let encoder = Encoder { format, columns, packer, required };
        Ok(Self { output, spool, encoder, buffer, blocks: Vec::new(), rows: 0, failed: false })
    }

    /// Adds a row with one cell for each column. After an error the table cannot be finished.
    pub fn write_row(&mut self, cells: &[Cell]) -> std::result::Result<(), Error> {
        self.add_row(cells).map_err(|error| self.fail(error))
    }

    /// Adds `rows` rows, given as the [`Values`] of each column. It is several times faster than
    /// [`TableWriter::write_row`], and with the feature `parallel` it uses the current thread pool.
    pub fn write_columns(
        &mut self,
        rows: usize,
        columns: &[Values],
    ) -> std::result::Result<(), Error> {
        self.add_columns(rows, columns).map_err(|error| self.fail(error))
    }

    /// Completes the table and commits its output.
    pub fn finish(mut self) -> std::result::Result<(), Error> {
        self.complete().map_err(|error| error.in_file(self.output.name()))?;
        self.output.commit()
    }

    #[inline]
    fn add_row(&mut self, cells: &[Cell]) -> Result<()> {
        self.check_alive()?;
        self.encoder.check_width(cells.len())?;
        self.rows += u64::from(self.encoder.row(&mut self.buffer, cells, &[])?);
        if self.buffer.len() >= BUFFER_BYTES { self.flush() } else { Ok(()) }
    }

    fn add_columns(&mut self, rows: usize, columns: &[Values]) -> Result<()> {
        self.check_alive()?;
        self.encoder.check_width(columns.len())?;
        self.flush()?;
        blocks::encode(&self.encoder, columns, rows, &mut self.blocks, |block| {
            self.rows += block.rows;
            send(&block.bytes, &mut self.spool, &mut self.output)
        })
    }

    fn fail(&mut self, error: Error) -> Error {
        self.failed = true;
        self.buffer.clear();
        error.in_file(self.output.name())
    }

    fn check_alive(&self) -> Result<()> {
        if self.failed { Err(Error::invalid("writing has already failed")) } else { Ok(()) }
    }

    fn flush(&mut self) -> Result<()> {
        send(&self.buffer, &mut self.spool, &mut self.output)?;
        self.buffer.clear();
        Ok(())
    }

    fn complete(&mut self) -> Result<()> {
        self.check_alive()?;
        self.flush()?;
        let header = header(self.encoder.format, &self.encoder.columns, self.rows);
        if let Some(spool) = &mut self.spool {
            spool.rewind()?;
            self.output.write_all(&header)?;
            io::copy(&mut io::BufReader::with_capacity(BUFFER_BYTES, spool), &mut self.output)?;
        } else if self.encoder.format != TableFormat::Csv
            && let Some(file) = self.output.seekable()
        {
            file.rewind()?;
            file.write_all(&header)?;
        }
        Ok(())
    }
}

/// Its length does not depend on `rows`, so it can be written again in place.
fn header(format: TableFormat, columns: &[Column], rows: u64) -> Vec<u8> {
    match format {
        TableFormat::Csv => csv::header(columns),
        TableFormat::Npy => binary::npy_header(columns, rows),
        TableFormat::Ply => binary::ply_header(columns, rows),
    }
}

fn send(bytes: &[u8], spool: &mut Option<File>, output: &mut Output) -> Result<()> {
    match spool {
        Some(spool) => spool.write_all(bytes).map_err(spool_error),
        None => Ok(output.write_all(bytes)?),
    }
}

fn spool_error(error: io::Error) -> Error {
    Error::from(error).within("the temporary file for the rows")
}

/// Checks the names, and returns the columns that the format needs in every row.
fn check_columns(columns: &[(&str, ColumnType, usize)], format: TableFormat) -> Result<Vec<usize>> {
    if !(1..=MAX_COLUMNS).contains(&columns.len()) {
        return Err(Error::limit(format!("a table must have 1 to {MAX_COLUMNS} columns")));
    }
    let find = |name: &str| columns.iter().position(|&(other, ..)| other == name);
    for (index, &(name, kind, longest)) in columns.iter().enumerate() {
        match (kind, format) {
            (ColumnType::Text, TableFormat::Ply) => {
                return Err(Error::unsupported(format!(
                    "PLY cannot hold the text of column {name}"
                )));
            }
            (ColumnType::Text, TableFormat::Npy) if longest > MAX_TEXT_CHARACTERS => {
                let cause = format!(
                    "column {name} has a text of {longest} characters, and the limit for .npy is \
                     {MAX_TEXT_CHARACTERS}; write CSV"
                );
                return Err(Error::limit(cause));
            }
            _ => {}
        }
        let is_word = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        if !is_word || !(1..=MAX_NAME_BYTES).contains(&name.len()) || find(name) != Some(index) {
            return Err(Error::invalid(format!("the column name {name:?} is invalid or repeated")));
        }
    }
    let required: &[&str] = if format == TableFormat::Ply { &["x", "y", "z"] } else { &[] };
    let required: Option<_> = required.iter().map(|name| find(name)).collect();
    required.ok_or_else(|| Error::invalid("a PLY point cloud needs the columns x, y and z"))
}
