//! The text of a CSV table.

use super::schema::Column;
use super::{Cell, ColumnType, Values};

pub(super) fn header(columns: &[Column]) -> Vec<u8> {
    let names: Vec<_> = columns.iter().map(|column| column.name.as_str()).collect();
    (names.join(",") + "\n").into_bytes()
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
    let is_number = words.parse::<f64>().is_ok_and(f64::is_finite);
    let is_formula =
        words.starts_with(['\t', '\r']) || words.trim_start().starts_with(['=', '+', '-', '@']);
    let guard = if is_formula && !is_number { "'" } else { "" };
    if words.is_empty()
        || words.contains([',', ';', '"', '#', '\t', '\n', '\r'])
        || words.trim() != words
    {
        text.extend(format!("\"{guard}{}\"", words.replace('"', "\"\"")).bytes());
    } else {
        text.extend(guard.bytes().chain(words.bytes()));
    }
}

#[inline]
fn float(text: &mut Vec<u8>, value: f64) {
    text.extend_from_slice(zmij::Buffer::new().format(value).as_bytes());
}
