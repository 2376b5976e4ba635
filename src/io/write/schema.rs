//! The formats of tables, and the types of their columns.

use std::path::Path;

use crate::io::error::Error;
use crate::io::source::extension;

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
            | "stl" | "off" | "glb" | "gltf" | "vti" | "vtk" | "vtp" | "vtu" => {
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
    /// Takes [texts](super::Values::texts) up to [its width](super::TableWriter::with_text_widths). PLY has no such type.
    ///
    /// In CSV, one that a spreadsheet would take for a formula gets a leading `'`.
    Text,
    /// Takes [`Cell::Unsigned`]. PLY has no such type.
    Unsigned,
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
    /// An integer of 64 bits without a sign.
    Unsigned(u64),
}

#[derive(Debug)]
pub(super) struct Column {
    pub name: String,
    pub kind: ColumnType,
    /// The most characters of a text.
    pub width: usize,
}
