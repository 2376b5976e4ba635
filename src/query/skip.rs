//! Skipping the rows that have a NaN or an infinity.
//!
//! The other rows are copied and answered as a batch of their own, and their answers are then moved back to their
//! places. So no backend knows of it.

use std::ops::Range;

use super::Buffer;
use crate::error::{Error, Fault, Result};
use crate::geom::{Floats, Integers, Points, Scalars, all_pass};
use crate::memory::{self, TryGrow};

/// The rows that are scanned at a time.
const BLOCK: usize = 1024;

/// Which numbers that are not finite a column takes.
#[derive(Clone, Copy)]
pub(crate) enum Takes {
    None,
    PositiveInfinity,
    Infinities,
    All,
}

impl Takes {
    fn test(self, value: f64) -> bool {
        match self {
            Self::None => value.is_finite(),
            Self::PositiveInfinity => value > f64::NEG_INFINITY,
            Self::Infinities => !value.is_nan(),
            Self::All => true,
        }
    }
}

/// All arrays of a batch that have a value for each row.
#[derive(Default)]
pub(crate) struct Columns<'b, 'a> {
    numbers: Vec<(&'static str, &'b mut [Scalars<'a>], Takes)>,
    integers: Vec<&'b mut Integers<'a>>,
}

/// The memory for the rows that are kept.
#[derive(Default)]
pub(crate) struct Copies {
    numbers: Vec<Floats>,
    integers: Vec<Vec<u32>>,
}

impl<'b, 'a> Columns<'b, 'a> {
    pub fn finite(&mut self, name: &'static str, columns: &'b mut [Scalars<'a>]) {
        self.numbers.push((name, columns, Takes::None));
    }

    pub fn scalars(&mut self, name: &'static str, column: &'b mut Scalars<'a>, takes: Takes) {
        self.numbers.push((name, std::slice::from_mut(column), takes));
    }

    pub fn integers(&mut self, columns: impl IntoIterator<Item = &'b mut Integers<'a>>) {
        self.integers.extend(columns);
    }

    /// Takes the invalid ones out of its `rows`. A value that stands for all rows must be valid.
    pub fn keep_valid(self, rows: usize, copies: &'a mut Copies) -> Result<Skipped> {
        let skipped = self.scan(rows)?;
        if skipped.is_empty() {
            return Ok(skipped);
        }
        let numbers = self.numbers.into_iter().flat_map(|it| it.1);
        let numbers: Vec<_> = numbers.filter(|it| it.len().is_some()).collect();
        for column in &numbers {
            let mut copy = Floats::default();
            copy.resize(column.precision(), skipped.kept_len())?
                .fill(skipped.kept().map(|row| column.get(row)));
            copies.numbers.push(copy);
        }
        let integers: Vec<_> = self.integers.into_iter().filter(|it| it.len().is_some()).collect();
        for column in &integers {
            let mut copy = memory::with_capacity(skipped.kept_len())?;
            copy.extend(skipped.kept().map(|row| column.get(row)));
            copies.integers.push(copy);
        }
        numbers.into_iter().zip(&copies.numbers).for_each(|(it, copy)| *it = copy.into());
        integers.into_iter().zip(&copies.integers).for_each(|(it, copy)| *it = copy.into());
        Ok(skipped)
    }

    fn scan(&self, rows: usize) -> Result<Skipped> {
        for &(name, ref columns, takes) in self.numbers.iter().filter(|_| rows > 0) {
            let mut shared = columns.iter().filter(|it| it.len().is_none()).map(|it| it.get(0));
            if let Some(value) = shared.find(|&it| !takes.test(it)) {
                return Err(Fault::NotFinite(value).at(name, 0));
            }
        }
        let mut skipped = Vec::new();
        for start in (0..rows).step_by(BLOCK) {
            let (len, mut is_invalid) = (BLOCK.min(rows - start), [false; BLOCK]);
            for (_, columns, takes) in &self.numbers {
                if all_pass(columns, start, len, |it| it.abs() < f64::INFINITY) {
                    continue;
                }
                for column in columns.iter().filter(|it| it.len().is_some()) {
                    let each = (start..).zip(&mut is_invalid[..len]);
                    each.for_each(|(row, is_invalid)| *is_invalid |= !takes.test(column.get(row)));
                }
            }
            if is_invalid.contains(&true) {
                skipped.try_extend((start..start + len).filter(|row| is_invalid[row - start]))?;
            }
        }
        Ok(Skipped { rows, skipped, others: &[] })
    }
}

/// Which rows of a batch are skipped.
pub(crate) struct Skipped {
    /// The number of all.
    pub rows: usize,
    /// In order.
    skipped: Vec<usize>,
    /// The names of the arrays whose rows are not the batch's.
    pub others: &'static [&'static str],
}

/// A result that can take skipped rows in.
pub(crate) trait Spread: Buffer {
    /// Moves the answers of the kept rows to their places, and gives the others the empty one.
    fn spread(&mut self, skipped: &Skipped) -> Result<()>;
}

impl Skipped {
    pub fn len(&self) -> usize {
        self.skipped.len()
    }

    pub fn is_empty(&self) -> bool {
        self.skipped.is_empty()
    }

    pub fn kept_len(&self) -> usize {
        self.rows - self.len()
    }

    /// The kept rows that have `count` skipped ones before them.
    fn run(&self, count: usize) -> Range<usize> {
        let start = count.checked_sub(1).map_or(0, |before| self.skipped[before] + 1);
        start..self.skipped.get(count).copied().unwrap_or(self.rows)
    }

    pub fn kept(&self) -> impl Iterator<Item = usize> {
        (0..=self.len()).flat_map(|count| self.run(count))
    }

    /// Completes `out`, for which the query of the kept rows had this `outcome`.
    pub fn complete(&self, outcome: Result<()>, out: &mut impl Spread) -> Result<super::Report> {
        outcome.map_err(|error| self.renumbered(error))?;
        if !self.is_empty() {
            out.spread(self)?;
        }
        Ok(super::Report { skipped: self.len(), ..*out.report_mut() })
    }

    fn renumbered(&self, error: Error) -> Error {
        match error {
            Error::Invalid { array, row, fault } if !self.others.contains(&array) => {
                fault.at(array, self.kept().nth(row).unwrap_or(row))
            }
            _ => error,
        }
    }

    /// For a column that has room for all rows, or for none, and the kept ones at its front.
    pub fn spread<T: Copy>(&self, column: &mut [T], empty: T) {
        let width = column.len() / self.rows;
        for count in (1..=self.len()).rev() {
            let Range { start, end } = self.run(count);
            column.copy_within((start - count) * width..(end - count) * width, start * width);
            column[(start - 1) * width..start * width].fill(empty);
        }
    }

    /// The same for numbers.
    pub fn spread_floats(&self, column: &mut Floats, empty: f64) {
        match column {
            Floats::F32(values) => self.spread(values, empty as f32),
            Floats::F64(values) => self.spread(values, empty),
        }
    }

    /// Gives each skipped row an empty list. `ends` has where each kept row's ends, from its place `first` on.
    pub fn spread_lists(&self, ends: &mut Vec<usize>, first: usize) -> Result<()> {
        memory::try_resize(ends, first + self.rows, 0)?;
        self.spread(&mut ends[first..], 0);
        (1..ends.len()).for_each(|at| ends[at] = ends[at].max(ends[at - 1]));
        Ok(())
    }

    /// Writes the skipped rows of `points` into those of `out`.
    pub fn copy_rows(&self, points: &Points, out: &mut Floats) {
        self.skipped.iter().for_each(|&row| out.view_mut().set(row, points.get(row)));
    }
}
