//! How the rows of two batches pair up.

use crate::error::{Error, Result};
use crate::geom::NONE;
use crate::primitive::Shapes;

/// The primitives of some pairs, with a row for each.
#[derive(Clone, Copy)]
pub(crate) struct Pairing<'a> {
    pub shapes: Shapes<'a>,
    pub rows: usize,
    /// 0 if one primitive stands for all rows, or else 1.
    pub step: u32,
}

impl<'a> Pairing<'a> {
    /// For this many rays or sweeps. If their number is not the pairs', one stands for all.
    pub fn new(others: usize, shapes: &Shapes<'a>) -> Result<Self> {
        let (shapes, rows, step) = match (others, shapes.rows()?) {
            (others, rows) if others == rows || others == 1 => (*shapes, rows, 1),
            (rows, 1) => (shapes.broadcast(), rows, 0),
            (expected, found) => return Err(Error::Length { array: "shapes", expected, found }),
        };
        if rows >= NONE as usize {
            return Err(Error::TooLarge(format!("a batch holds fewer than {NONE} pairs")));
        }
        Ok(Self { shapes, rows, step })
    }
}
