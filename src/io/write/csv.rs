//! The text of a CSV table.

use std::iter::repeat_n;

use super::schema::Column;
use super::{Cell, ColumnType, Values};

pub(super) fn header(columns: &[Column]) -> Vec<u8> {
    let mut text = Vec::new();
    for column in columns {
        words(&mut text, &column.name);
        text.push(b',');
    }
    text.pop();
    text.push(b'\n');
    text
}

/// The most bytes that [`row`] appends.
#[inline]
pub(super) fn row_bound(cells: &[Cell], values: &[Values]) -> usize {
    const LONGEST_NUMBER: usize = 32;
    let texts = values.iter().zip(cells).map(|(values, &cell)| values.text(cell).len());
    LONGEST_NUMBER * cells.len() + 2 * texts.sum::<usize>()
}

/// Appends a row, or returns the column whose cell does not fit it. Texts are those of `values`, if any are given.
pub(super) fn row(
    text: &mut Vec<u8>,
    columns: &[Column],
    cells: &[Cell],
    values: &[Values],
) -> Result<(), usize> {
    for (index, (column, &cell)) in columns.iter().zip(cells).enumerate() {
        match (column.kind, cell) {
            (_, Cell::Missing) => {}
            (ColumnType::Bool, Cell::Bool(flag)) => text.push(b'0' + u8::from(flag)),
            (ColumnType::Integer, Cell::Integer(value)) => {
                text.extend_from_slice(itoa::Buffer::new().format(value).as_bytes());
            }
            (ColumnType::Unsigned, Cell::Unsigned(value)) => {
                text.extend_from_slice(itoa::Buffer::new().format(value).as_bytes());
            }
            (ColumnType::F32, Cell::Float(value)) => float(text, (value as f32).into()),
            (ColumnType::F64, Cell::Float(value)) => float(text, value),
            (ColumnType::Text, _) if !values.is_empty() => words(text, values[index].text(cell)),
            _ => return Err(index),
        }
        text.push(b',');
    }
    text.pop();
    // An empty line would not count as a row.
    if matches!(cells, [Cell::Missing]) {
        text.extend_from_slice(b"\"\"");
    }
    text.push(b'\n');
    Ok(())
}

/// A spreadsheet shows it as text, and any reader finds it whole.
fn words(text: &mut Vec<u8>, words: &str) {
    let is_number = || words.replacen(',', ".", 1).parse::<f64>().is_ok_and(f64::is_finite);
    let is_formula =
        words.starts_with(['\t', '\r']) || words.trim_start().starts_with(['=', '+', '-', '@']);
    let guard = if is_formula && !is_number() { "'" } else { "" };
    if words.is_empty()
        || words.contains([',', ';', '"', '#', '\t', '\n', '\r'])
        || words.trim() != words
    {
        let doubled = |byte: u8| repeat_n(byte, 1 + usize::from(byte == b'"'));
        text.push(b'"');
        text.extend(guard.bytes().chain(words.bytes().flat_map(doubled)));
        text.push(b'"');
    } else {
        text.extend(guard.bytes().chain(words.bytes()));
    }
}

#[inline]
fn float(text: &mut Vec<u8>, value: f64) {
    text.extend_from_slice(zmij::Buffer::new().format(value).as_bytes());
}
