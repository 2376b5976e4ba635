//! Columns of masks and indices, read beside a layout's numbers.

use crate::NONE;
use crate::io::{Error, Result};
use crate::memory::TryGrow;

pub(super) struct IntegerColumn {
    name: String,
    /// Its place among the file's columns.
    pub at: usize,
    /// The cells of the latest chunk.
    pub values: Vec<u32>,
}

impl IntegerColumn {
    /// The number that reads as [`NONE`].
    pub const ABSENT: f64 = -1.0;

    pub fn new(name: &str, at: usize) -> Self {
        Self { name: name.to_owned(), at, values: Vec::new() }
    }

    pub fn push(&mut self, number: Result<f64>) -> Result<()> {
        let integer = number.and_then(|number| match number as u32 {
            _ if number == Self::ABSENT => Ok(NONE),
            integer if f64::from(integer) == number => Ok(integer),
            _ => Err(Error::invalid(format!("{number} is not an integer from -1 to {NONE}"))),
        });
        let integer = integer.map_err(|error| error.within(format!("column {}", self.name)))?;
        Ok(self.values.try_push(integer)?)
    }
}
