//! Tables of results, written by rows or by columns.

mod binary;
mod blocks;
mod csv;
mod encoder;
mod output;
mod schema;
mod values;
mod widths;

use std::fs::File;
use std::io::{self, Seek, Write};
use std::path::Path;

use binary::Packer;
use blocks::Block;
use encoder::Encoder;
pub use output::Output;
use schema::Column;
pub use schema::{Cell, ColumnType, TableFormat};
pub use values::Values;
use widths::Run;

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
    /// `Some` if the columns of text grow as needed: the rows in the spool that are narrower than they are now.
    narrower: Option<Vec<Run>>,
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
        output: Output,
        format: TableFormat,
        columns: &[(&str, ColumnType, usize)],
    ) -> std::result::Result<Self, Error> {
        Self::start(output, format, columns, false)
    }

    /// As [`new`](Self::new), for names and texts that come from a file, as those of a [`KeptColumn`](super::KeptColumn) do.
    ///
    /// Except in PLY, a name may be any text. A column of text becomes as wide as its longest, which for `.npy` is up to
    /// 1,024 characters; such rows wait in a temporary file.
    pub fn with_any_text(
        output: Output,
        format: TableFormat,
        columns: &[(&str, ColumnType)],
    ) -> std::result::Result<Self, Error> {
        let width = if format == TableFormat::Npy { 1 } else { usize::MAX };
        let columns: Vec<_> = columns.iter().map(|&(name, kind)| (name, kind, width)).collect();
        Self::start(output, format, &columns, format != TableFormat::Ply)
    }

    fn start(
        mut output: Output,
        format: TableFormat,
        columns: &[(&str, ColumnType, usize)],
        has_any_text: bool,
    ) -> Result<Self> {
        let name = output.name().to_owned();
        let required =
            check_columns(columns, format, has_any_text).map_err(|error| error.in_file(&name))?;
        let grows = has_any_text
            && format == TableFormat::Npy
            && columns.iter().any(|&(_, kind, _)| kind == ColumnType::Text);
        let column =
            |&(name, kind, width): &(&str, _, _)| Column { name: name.to_owned(), kind, width };
        let columns: Vec<_> = columns.iter().map(column).collect();
        let (buffer, spool) = if format == TableFormat::Csv || output.seekable().is_some() && !grows
        {
            (header(format, &columns, 0), None)
        } else {
            // The destination's disk has to have room for the rows anyway.
            let folder = output.temporary_path().and_then(Path::parent);
            let spool = folder.map_or_else(tempfile::tempfile, tempfile::tempfile_in);
            (Vec::new(), Some(spool.map_err(|e| spool_error(e).in_file(&name))?))
        };
        let packer = (format != TableFormat::Csv).then(|| Packer::new(&columns, format));
        let encoder = Encoder { format, columns, packer, required };
        let narrower = grows.then(Vec::new);
        Ok(Self {
            output,
            spool,
            narrower,
            encoder,
            buffer,
            blocks: Vec::new(),
            rows: 0,
            failed: false,
        })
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
        self.widen(columns)?;
        blocks::encode(&self.encoder, columns, rows, &mut self.blocks, |block| {
            self.rows += block.rows;
            send(&block.bytes, &mut self.spool, &mut self.output)
        })
    }

    /// Makes room for the texts of these columns, if it may.
    fn widen(&mut self, columns: &[Values]) -> Result<()> {
        let (Some(narrower), Some(packer)) = (&mut self.narrower, &mut self.encoder.packer) else {
            return Ok(());
        };
        for (column, values) in self.encoder.columns.iter_mut().zip(columns) {
            column.width = column.width.max(values.text_width());
            check_text_width(&column.name, column.width)?;
        }
        let sizes = packer.sizes();
        *packer = Packer::new(&self.encoder.columns, self.encoder.format);
        if sizes != packer.sizes() {
            narrower.push(Run { end: self.rows, sizes });
        }
        Ok(())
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
            let mut rows = io::BufReader::with_capacity(BUFFER_BYTES, spool);
            if let (Some(narrower), Some(packer)) = (&self.narrower, &self.encoder.packer) {
                widths::widen(&mut rows, narrower, &packer.sizes(), &mut self.output)?;
            }
            io::copy(&mut rows, &mut self.output)?;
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

fn check_text_width(name: &str, longest: usize) -> Result<()> {
    if longest <= MAX_TEXT_CHARACTERS {
        return Ok(());
    }
    Err(Error::limit(format!(
        "column {name} has a text of {longest} characters, and the limit for .npy is \
         {MAX_TEXT_CHARACTERS}; write CSV"
    )))
}

/// Checks the names, and returns the columns that the format needs in every row.
fn check_columns(
    columns: &[(&str, ColumnType, usize)],
    format: TableFormat,
    has_any_names: bool,
) -> Result<Vec<usize>> {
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
            (ColumnType::Unsigned, TableFormat::Ply) => {
                let cause = format!("PLY cannot hold the 64-bit integers of column {name}");
                return Err(Error::unsupported(cause));
            }
            (ColumnType::Text, TableFormat::Npy) => check_text_width(name, longest)?,
            _ => {}
        }
        let is_word = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        let is_allowed = has_any_names || is_word && name.len() <= MAX_NAME_BYTES;
        if !is_allowed || name.is_empty() || find(name) != Some(index) {
            return Err(Error::invalid(format!("the column name {name:?} is invalid or repeated")));
        }
    }
    let required: &[&str] = if format == TableFormat::Ply { &["x", "y", "z"] } else { &[] };
    let required: Option<_> = required.iter().map(|name| find(name)).collect();
    required.ok_or_else(|| Error::invalid("a PLY point cloud needs the columns x, y and z"))
}
