//! The flags that say how the table of a query's rows is read.

use std::path::Path;

use anyhow::Result;
use bulkcast::io::{Expect, TableOptions};
use clap::Args;

use super::{Ends, Table};
use crate::options::column;
use crate::output;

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

    /// Warns of a column of rays in a `table` that `ends` take for one of points.
    pub fn warn_of_unread(&self, table: &Table, ends: Ends) {
        const OF_RAYS: [&str; 10] = [
            "dx",
            "dir_x",
            "direction_x",
            "tmin",
            "tmax",
            "near",
            "far",
            "min_range",
            "max_range",
            "max_distance",
        ];
        let unread = OF_RAYS.into_iter().find(|name| table.has_column(name));
        if let Some(name) = unread.filter(|_| ends.are_given() && self.columns.is_empty()) {
            output::warn(format_args!(
                "the column `{name}` is not read, since --from, --to and --direction take only \
                 points from a table; --columns confirms them"
            ));
        }
    }
}

impl RowOptions {
    pub fn open(&self, path: &Path, expect: Expect) -> Result<Table> {
        let mut table = self.read.open(path, expect)?;
        self.keep.iter().try_for_each(|name| table.keep(name))?;
        Ok(table)
    }
}
