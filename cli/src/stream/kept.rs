//! `--keep`: columns of the input, copied after those of the results.

use anyhow::Result;
use bulkcast::Floats;
use bulkcast::io::{KeptColumn, TableFormat, TableReader, Values};

use super::Column;
use crate::{memory, output};

/// A column of a table's chunk.
pub struct KeptSource<'a> {
    reader: &'a TableReader,
    column: &'a KeptColumn,
    /// Whether its one row belongs to every row of the results.
    pub is_single: bool,
    /// For each row, with `--skip-invalid`.
    are_valid: Option<&'a [bool]>,
}

impl<'a> KeptSource<'a> {
    pub fn all_of(reader: &'a TableReader, are_valid: Option<&'a [bool]>) -> Vec<Self> {
        let source = |column| Self { reader, column, is_single: false, are_valid };
        reader.kept().iter().map(source).collect()
    }
}

/// The kept cells for some rows of results.
#[derive(Default)]
pub struct Kept {
    names: Vec<String>,
    is_for_ply: bool,
    cells: Vec<Cells>,
}

enum Cells {
    Own(KeptColumn),
    Numbers(Floats),
}

impl Kept {
    /// Without rows, and with names that suit the `format` and are not `taken` by the results.
    pub fn new(sources: &[KeptSource], taken: &[&str], format: TableFormat) -> Result<Self> {
        let mut kept = Self { is_for_ply: format == TableFormat::Ply, ..Self::default() };
        for (at, source) in sources.iter().enumerate() {
            let own = source.column.name();
            let mut name = match kept.is_for_ply {
                true => own.replace(|it: char| !it.is_ascii_alphanumeric(), "_"),
                false => own.to_owned(),
            };
            let is_reserved = |name: &str| {
                sources[at + 1..].iter().any(|it| name != own && it.column.name() == name)
            };
            while taken.contains(&&*name) || kept.names.contains(&name) || is_reserved(&name) {
                name.insert_str(0, "input_");
            }
            if name != own {
                let why = if name.ends_with(own) {
                    "the results have that name"
                } else {
                    "PLY needs a plain name"
                };
                output::note(format_args!(
                    "note: the column {own:?} is kept as {name:?}, since {why}"
                ));
            }
            kept.names.push(name);
        }
        kept.fill(sources, 0..0)?;
        Ok(kept)
    }

    /// Replaces the cells by those of these `rows` of the chunk.
    pub fn fill(
        &mut self,
        sources: &[KeptSource],
        rows: impl Iterator<Item = usize> + Clone,
    ) -> Result<()> {
        self.cells.clear();
        for &KeptSource { reader, column, is_single, are_valid } in &sources[..self.names.len()] {
            let rows = rows.clone().map(|row| if is_single { 0 } else { row });
            if !self.is_for_ply {
                self.cells.push(Cells::Own(column.pick(rows)?));
                continue;
            }
            // A point cloud has no invalid rows.
            let mut written = rows.clone().filter(|&row| are_valid.is_none_or(|all| all[row]));
            if let Some(row) = written.find(|&row| column.number(row).is_none()) {
                let cause =
                    "PLY holds only numbers, which would change this cell; write CSV or .npy";
                return Err(reader
                    .row_error(row, format_args!("column {}: {cause}", column.name()))
                    .into());
            }
            let numbers = memory::collect(rows.map(|row| column.number(row).unwrap_or(f64::NAN)))?;
            self.cells.push(Cells::Numbers(Floats::F64(numbers)));
        }
        Ok(())
    }

    pub fn columns(&self) -> impl Iterator<Item = Column<'_>> {
        self.names.iter().map(String::as_str).zip(self.cells.iter().map(|cells| match cells {
            Cells::Own(column) => column.values(),
            Cells::Numbers(numbers) => Values::floats(numbers, 1, 0),
        }))
    }

    /// The cells of a row for PLY.
    pub fn numbers(&self, row: usize) -> impl Iterator<Item = f64> {
        self.cells.iter().filter_map(move |cells| match cells {
            Cells::Own(_) => None,
            Cells::Numbers(numbers) => numbers.get(row),
        })
    }
}
