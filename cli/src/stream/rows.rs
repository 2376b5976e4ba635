//! The flags that say how the table of a query's rows is read.

use std::path::Path;

use anyhow::Result;
use bulkcast::io::{Expect, TableOptions};
use clap::Args;

use super::Table;
use crate::options::column;

#[derive(Args)]
pub struct ReadOptions {
    /// The table's columns to read, in order: names, or numbers from 1
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',', value_parser = column)]
    columns: Vec<String>,
    /// Give a row with a NaN or an empty cell an empty answer, and count such rows
    #[arg(long)]
    pub skip_invalid: bool,
}

#[derive(Args)]
pub struct RowOptions {
    /// Copy these columns of the table, such as ids and names, to the output
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',', value_parser = column)]
    pub keep: Vec<String>,
    #[command(flatten)]
    pub read: ReadOptions,
}

/// Those that read these `columns`, or if there are none, what the header suggests.
pub fn table_options(columns: &[String]) -> TableOptions {
    if columns.is_empty() { TableOptions::new() } else { TableOptions::new().columns(columns) }
}

impl ReadOptions {
    pub fn are_given(&self) -> bool {
        !self.columns.is_empty() || self.skip_invalid
    }

    pub fn open(&self, path: &Path, expect: Expect) -> Result<Table> {
        let options = table_options(&self.columns).missing_as_nan(self.skip_invalid);
        Ok(Table::open_with(path, expect, &options)?.of_query(self.skip_invalid))
    }
}

impl RowOptions {
    pub fn open(&self, path: &Path, expect: Expect) -> Result<Table> {
        let mut table = self.read.open(path, expect)?;
        self.keep.iter().try_for_each(|name| table.keep(name))?;
        Ok(table)
    }
}
