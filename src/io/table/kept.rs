//! Columns that are carried from a table to its results as the file has them.

use crate::Floats;
use crate::io::error::quote;
use crate::io::{Error, Result, Values, number};
use crate::memory::{self, TryGrow};

/// The cells of a column that [`TableReader::keep`](super::TableReader::keep) has chosen.
///
/// Those of a text file are text. Those of an array or a cloud keep their type.
#[derive(Debug)]
pub struct KeptColumn {
    name: String,
    /// Its place among the file's columns.
    pub(super) at: usize,
    pub(super) cells: Cells,
    pub(super) has_decimal_commas: bool,
}

#[derive(Debug)]
pub(super) enum Cells {
    Texts(Texts),
    Flags(Vec<bool>),
    Signed(Vec<i64>),
    Unsigned(Vec<u64>),
    Floats(Floats),
}

/// Texts one after the other, and where each ends.
#[derive(Debug, Default)]
pub(in crate::io) struct Texts {
    all: String,
    ends: Vec<usize>,
}

impl Texts {
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn get(&self, row: usize) -> &str {
        let Some(&end) = self.ends.get(row) else { return "" };
        &self.all[row.checked_sub(1).map_or(0, |before| self.ends[before])..end]
    }

    pub fn push(&mut self, text: &str) -> memory::Result<()> {
        self.all.try_reserve(text.len())?;
        self.all.push_str(text);
        self.ends.try_push(self.all.len())
    }

    pub fn push_utf8(&mut self, bytes: &[u8]) -> Result<()> {
        let text = str::from_utf8(bytes).map_err(|_| {
            Error::invalid(format!("{} is not UTF-8; save the file as UTF-8", quote(bytes)))
        })?;
        Ok(self.push(text)?)
    }

    fn truncate(&mut self, rows: usize) {
        self.ends.truncate(rows);
        self.all.truncate(self.ends.last().copied().unwrap_or(0));
    }
}

impl KeptColumn {
    pub(super) fn new(name: String, at: usize, cells: Cells) -> Self {
        Self { name, at, cells, has_decimal_commas: false }
    }

    /// Its name in the header, or else `column_1` and so on.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The cells, for a writer from [`TableWriter::with_any_text`](crate::io::TableWriter::with_any_text).
    pub fn values(&self) -> Values<'_> {
        match &self.cells {
            Cells::Texts(texts) => Values::of_texts(texts),
            Cells::Flags(flags) => Values::flags(flags),
            Cells::Signed(integers) => Values::integers(integers),
            Cells::Unsigned(integers) => Values::unsigned(integers),
            Cells::Floats(floats) => Values::floats(floats, 1, 0),
        }
    }

    /// A copy with the cells of these rows, which may repeat. Rows that it does not have are left out.
    pub fn pick(&self, rows: impl Iterator<Item = usize>) -> std::result::Result<Self, Error> {
        fn pick<T: Copy>(all: &[T], rows: impl Iterator<Item = usize>) -> memory::Result<Vec<T>> {
            memory::collect(rows.filter_map(|row| all.get(row).copied()))
        }
        let cells = match &self.cells {
            Cells::Texts(all) => {
                let mut texts = Texts::default();
                rows.filter(|&row| row < all.len()).try_for_each(|it| texts.push(all.get(it)))?;
                Cells::Texts(texts)
            }
            Cells::Flags(all) => Cells::Flags(pick(all, rows)?),
            Cells::Signed(all) => Cells::Signed(pick(all, rows)?),
            Cells::Unsigned(all) => Cells::Unsigned(pick(all, rows)?),
            Cells::Floats(Floats::F32(all)) => Cells::Floats(Floats::F32(pick(all, rows)?)),
            Cells::Floats(Floats::F64(all)) => Cells::Floats(Floats::F64(pick(all, rows)?)),
        };
        Ok(Self { name: self.name.clone(), cells, ..*self })
    }

    /// A cell as a number, for a format without text. An empty one is NaN.
    ///
    /// It is `None` if that would lose something: a word, leading zeros, or the last digits of a long integer.
    pub fn number(&self, row: usize) -> Option<f64> {
        let exact = |integer: i128| Some(integer as f64).filter(|&it| it as i128 == integer);
        match &self.cells {
            Cells::Texts(texts) => match texts.get(row).as_bytes() {
                [] => Some(f64::NAN),
                [b'0', b'0'..=b'9', ..] => None,
                _ if self.has_decimal_commas => {
                    number::plain(texts.get(row).replace(',', ".").as_bytes())
                }
                text => number::plain(text),
            },
            Cells::Flags(flags) => flags.get(row).map(|&flag| flag.into()),
            Cells::Signed(integers) => exact((*integers.get(row)?).into()),
            Cells::Unsigned(integers) => exact((*integers.get(row)?).into()),
            Cells::Floats(floats) => floats.get(row),
        }
    }

    pub(super) fn truncate(&mut self, rows: usize) {
        match &mut self.cells {
            Cells::Texts(texts) => texts.truncate(rows),
            Cells::Flags(all) => all.truncate(rows),
            Cells::Signed(all) => all.truncate(rows),
            Cells::Unsigned(all) => all.truncate(rows),
            Cells::Floats(Floats::F32(all)) => all.truncate(rows),
            Cells::Floats(Floats::F64(all)) => all.truncate(rows),
        }
    }
}
