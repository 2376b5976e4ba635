//! Tables of results, written by rows or by columns.

mod binary;
mod blocks;
mod csv;
mod output;
mod values;

use std::fs::File;
use std::io::{self, Seek, Write};
use std::path::Path;

use super::source::extension;
use super::{Error, Result};
use binary::Packer;
use blocks::Block;
pub use output::Output;
pub use values::Values;

const BUFFER_BYTES: usize = 128 << 10;
const MAX_COLUMNS: usize = 256;
const MAX_NAME_BYTES: usize = 64;

/// How a table is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TableFormat {
    /// CSV with a header. Booleans are 0 and 1, and a missing cell is empty.
    ///
    /// A float gets the fewest digits that give its exact value back when read as `f64`. So the
    /// `f32` nearest to 0.1 is `0.10000000149011612`, and reads back the same as either type.
    Csv,
    /// A structured NumPy array. A missing cell is false, −1 or NaN, and infinite in column `t`.
    Npy,
    /// A binary PLY point cloud, with a property for each column. It needs the columns `x`, `y`
    /// and `z`, and leaves out the rows in which one of them is missing. Integers have 32 bits.
    Ply,
}

impl TableFormat {
    /// The format that a file name asks for: `.npy`, `.ply`, and otherwise CSV.
    ///
    /// An extension that promises something else, such as `.gz` or `.xlsx`, is an error.
    pub fn for_path(path: impl AsRef<Path>) -> std::result::Result<Self, Error> {
        match extension(path.as_ref()).as_str() {
            "npy" => Ok(Self::Npy),
            "ply" => Ok(Self::Ply),
            "gz" | "zip" | "npz" | "xls" | "xlsx" | "tsv" | "json" | "parquet" | "png" | "obj"
            | "stl" | "off" | "glb" | "gltf" => {
                let cause = "a table can be written only as .csv, .npy or .ply";
                Err(Error::unsupported(cause).in_file(path.as_ref()))
            }
            _ => Ok(Self::Csv),
        }
    }
}

/// The type of a column.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ColumnType {
    /// Takes [`Cell::Bool`].
    Bool,
    /// Takes [`Cell::Integer`].
    Integer,
    /// Takes [`Cell::Float`], and rounds it to `f32`.
    F32,
    /// Takes [`Cell::Float`].
    F64,
}

/// One value of a row.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Cell {
    /// No value, as after a miss. It fits any column.
    Missing,
    /// A flag.
    Bool(bool),
    /// An index or a count.
    Integer(i64),
    /// A number. Widening an `f32` loses nothing.
    Float(f64),
}

#[derive(Debug)]
struct Column {
    name: String,
    kind: ColumnType,
}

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

/// Turns rows into the bytes of a format.
#[derive(Debug)]
struct Encoder {
    format: TableFormat,
    columns: Vec<Column>,
    /// `None` for CSV.
    packer: Option<Packer>,
    /// The columns without which a row is left out.
    required: Vec<usize>,
}

impl Encoder {
    /// Appends a row, and returns whether the format keeps it.
    #[inline]
    fn row(&self, bytes: &mut Vec<u8>, cells: &[Cell]) -> Result<bool> {
        if self.required.iter().any(|&column| matches!(cells[column], Cell::Missing)) {
            return Ok(false);
        }
        match &self.packer {
            None => csv::row(bytes, &self.columns, cells),
            Some(packer) => packer.row(bytes, cells),
        }
        .map(|()| true)
        .map_err(|at| {
            Error::invalid(format!("column {} cannot hold {:?}", self.columns[at].name, cells[at]))
        })
    }

    fn check_width(&self, cells: usize) -> Result<()> {
        let columns = self.columns.len();
        if cells == columns {
            return Ok(());
        }
        Err(Error::invalid(format!("a row has {cells} cells for {columns} columns")))
    }
}

impl TableWriter {
    /// Starts a table of up to 256 columns, with distinct names of up to 64 ASCII letters,
    /// digits and underscores.
    pub fn new(
        mut output: Output,
        format: TableFormat,
        columns: &[(&str, ColumnType)],
    ) -> std::result::Result<Self, Error> {
        let name = output.name().to_owned();
        let required = check_columns(columns, format).map_err(|error| error.in_file(&name))?;
        let column = |&(name, kind): &(&str, _)| Column { name: name.to_owned(), kind };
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
        self.rows += u64::from(self.encoder.row(&mut self.buffer, cells)?);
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
fn check_columns(columns: &[(&str, ColumnType)], format: TableFormat) -> Result<Vec<usize>> {
    if !(1..=MAX_COLUMNS).contains(&columns.len()) {
        return Err(Error::limit(format!("a table must have 1 to {MAX_COLUMNS} columns")));
    }
    let find = |name: &str| columns.iter().position(|&(other, _)| other == name);
    for (index, &(name, _)) in columns.iter().enumerate() {
        let is_word = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        if !is_word || !(1..=MAX_NAME_BYTES).contains(&name.len()) || find(name) != Some(index) {
            return Err(Error::invalid(format!("the column name {name:?} is invalid or repeated")));
        }
    }
    let required: &[&str] = if format == TableFormat::Ply { &["x", "y", "z"] } else { &[] };
    let required: Option<_> = required.iter().map(|name| find(name)).collect();
    required.ok_or_else(|| Error::invalid("a PLY point cloud needs the columns x, y and z"))
}
