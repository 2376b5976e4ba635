//! The cells of one column, borrowed from a result.

use std::ops::Range;
use std::sync::Arc;

use super::{Cell, ColumnType};
use crate::geom::{Floats, NONE};
use crate::io::table::Texts;

/// The cells of one column, for [`TableWriter::write_columns`](super::TableWriter::write_columns).
#[derive(Clone, Copy, Debug)]
pub struct Values<'a> {
    data: Data<'a>,
    present: Option<&'a [bool]>,
}

#[derive(Clone, Copy, Debug)]
enum Data<'a> {
    Sequence(i64),
    Flags(&'a [bool]),
    Indices(&'a [u32]),
    Integers(&'a [i64]),
    Unsigned(&'a [u64]),
    Texts(&'a [Arc<str>], &'a [u32]),
    /// One for each row.
    OwnTexts(&'a Texts),
    Floats {
        table: &'a Floats,
        width: usize,
        column: usize,
    },
}

impl<'a> Values<'a> {
    /// Row numbers, from `first` on.
    pub fn sequence(first: u64) -> Self {
        Self::of(Data::Sequence(first.cast_signed()))
    }

    /// Flags.
    pub fn flags(flags: &'a [bool]) -> Self {
        Self::of(Data::Flags(flags))
    }

    /// Indices or counts. [`NONE`] is a missing cell.
    pub fn indices(indices: &'a [u32]) -> Self {
        Self::of(Data::Indices(indices))
    }

    /// Integers.
    pub fn integers(integers: &'a [i64]) -> Self {
        Self::of(Data::Integers(integers))
    }

    pub(in crate::io) fn unsigned(integers: &'a [u64]) -> Self {
        Self::of(Data::Unsigned(integers))
    }

    /// An empty text is a missing cell.
    pub(in crate::io) fn of_texts(texts: &'a Texts) -> Self {
        Self::of(Data::OwnTexts(texts))
    }

    /// Column `column` of a row-major table with `width` columns. NaN is a missing cell.
    pub fn floats(table: &'a Floats, width: usize, column: usize) -> Self {
        Self::of(Data::Floats { table, width, column })
    }

    /// For each row, the one of `texts` that has its index. Any other index, such as [`NONE`], is a missing cell.
    pub fn texts(texts: &'a [Arc<str>], indices: &'a [u32]) -> Self {
        Self::of(Data::Texts(texts, indices))
    }

    /// The text that one of its cells stands for.
    pub(super) fn text(&self, cell: Cell) -> &'a str {
        match (self.data, cell) {
            (Data::Texts(texts, _), Cell::Integer(index)) => {
                texts.get(index as usize).map_or("", |it| it)
            }
            (Data::OwnTexts(texts), Cell::Integer(row)) => texts.get(row as usize),
            _ => "",
        }
    }

    /// Makes the cells missing in the rows where `present` is false.
    #[must_use]
    pub fn only_where(self, present: &'a [bool]) -> Self {
        Self { present: Some(present), ..self }
    }

    /// The type of column that holds these values. Floats fit either width.
    pub fn column_type(&self) -> ColumnType {
        match self.data {
            Data::Flags(_) => ColumnType::Bool,
            Data::Texts(..) | Data::OwnTexts(_) => ColumnType::Text,
            Data::Unsigned(_) => ColumnType::Unsigned,
            Data::Sequence(_) | Data::Indices(_) | Data::Integers(_) => ColumnType::Integer,
            Data::Floats { table: Floats::F32(_), .. } => ColumnType::F32,
            Data::Floats { table: Floats::F64(_), .. } => ColumnType::F64,
        }
    }

    /// The characters of its longest text, or 0 if it has none.
    pub fn text_width(&self) -> usize {
        let width = |text: &str| text.chars().count();
        match self.data {
            Data::Texts(texts, _) => texts.iter().map(|it| width(it)).max(),
            Data::OwnTexts(texts) => (0..texts.len()).map(|row| width(texts.get(row))).max(),
            _ => None,
        }
        .unwrap_or(0)
    }

    fn of(data: Data<'a>) -> Self {
        Self { data, present: None }
    }

    /// Whether these are exactly `rows` cells that a column of type `kind` takes.
    pub(super) fn fit(&self, kind: ColumnType, rows: usize) -> bool {
        let is_float = |kind| matches!(kind, ColumnType::F32 | ColumnType::F64);
        let has_rows = match self.data {
            Data::Sequence(_) => true,
            Data::Flags(flags) => flags.len() == rows,
            Data::Indices(indices) | Data::Texts(_, indices) => indices.len() == rows,
            Data::Integers(integers) => integers.len() == rows,
            Data::Unsigned(integers) => integers.len() == rows,
            Data::OwnTexts(texts) => texts.len() == rows,
            Data::Floats { table, width, column } => {
                column < width && rows.checked_mul(width) == Some(table.len())
            }
        };
        has_rows
            && self.present.is_none_or(|present| present.len() == rows)
            && (kind == self.column_type() || is_float(kind) && is_float(self.column_type()))
    }

    /// Calls `store` with each of `targets` and the cell of its row. Inlining gives each type of
    /// data a loop of its own.
    #[inline(always)]
    pub(super) fn visit<T>(
        &self,
        rows: Range<usize>,
        targets: impl Iterator<Item = T>,
        store: impl Fn(T, Cell),
    ) {
        let float = |value: f64| if value.is_nan() { Cell::Missing } else { Cell::Float(value) };
        let index = |at: u32| if at == NONE { Cell::Missing } else { Cell::Integer(at.into()) };
        macro_rules! each {
            ($row:ident => $cell:expr) => {
                match self.present {
                    None => rows.zip(targets).for_each(|($row, target)| store(target, $cell)),
                    Some(present) => rows.zip(targets).for_each(|($row, target)| {
                        store(
                            target,
                            std::hint::select_unpredictable(present[$row], $cell, Cell::Missing),
                        );
                    }),
                }
            };
        }
        match self.data {
            Data::Sequence(first) => each!(row => Cell::Integer(first.wrapping_add(row as i64))),
            Data::Flags(flags) => each!(row => Cell::Bool(flags[row])),
            Data::Indices(indices) => each!(row => index(indices[row])),
            Data::Texts(texts, indices) => {
                let known = |at: u32| if (at as usize) < texts.len() { at } else { NONE };
                each!(row => index(known(indices[row])));
            }
            Data::OwnTexts(texts) => each!(row => match texts.get(row) {
                "" => Cell::Missing,
                _ => Cell::Integer(row as i64),
            }),
            Data::Unsigned(integers) => each!(row => Cell::Unsigned(integers[row])),
            Data::Integers(integers) => each!(row => Cell::Integer(integers[row])),
            Data::Floats { table: Floats::F32(table), width, column } => {
                each!(row => float(table[row * width + column].into()));
            }
            Data::Floats { table: Floats::F64(table), width, column } => {
                each!(row => float(table[row * width + column]));
            }
        }
    }
}
