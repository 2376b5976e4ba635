//! From rows of cells to bytes.

use super::Values;
use super::binary::Packer;
use super::csv;
use super::schema::{Cell, Column, TableFormat};
use crate::io::Result;
use crate::io::error::Error;

/// Turns rows into the bytes of a format.
#[derive(Debug)]
pub(super) struct Encoder {
    pub format: TableFormat,
    pub columns: Vec<Column>,
    /// `None` for CSV.
    pub packer: Option<Packer>,
    /// The columns without which a row is left out.
    pub required: Vec<usize>,
}

impl Encoder {
    /// Appends a row, and returns whether the format keeps it. Its cells are from `values`, if any are given.
    #[inline]
    pub fn row(&self, bytes: &mut Vec<u8>, cells: &[Cell], values: &[Values]) -> Result<bool> {
        if self.required.iter().any(|&column| matches!(cells[column], Cell::Missing)) {
            return Ok(false);
        }
        match &self.packer {
            None => csv::row(bytes, &self.columns, cells, values),
            Some(packer) => packer.row(bytes, cells),
        }
        .map(|()| true)
        .map_err(|at| {
            Error::invalid(format!("column {} cannot hold {:?}", self.columns[at].name, cells[at]))
        })
    }

    pub fn check_width(&self, cells: usize) -> Result<()> {
        let columns = self.columns.len();
        if cells == columns {
            return Ok(());
        }
        Err(Error::invalid(format!("a row has {cells} cells for {columns} columns")))
    }
}
