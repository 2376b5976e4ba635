//! The text of a CSV table.

use super::schema::Column;
use super::{Cell, ColumnType};

pub(super) fn header(columns: &[Column]) -> Vec<u8> {
    let names: Vec<_> = columns.iter().map(|column| column.name.as_str()).collect();
    (names.join(",") + "\n").into_bytes()
}

/// Appends a row, or returns the column whose cell does not fit it.
pub(super) fn row(text: &mut Vec<u8>, columns: &[Column], cells: &[Cell]) -> Result<(), usize> {
    for (index, (column, &cell)) in columns.iter().zip(cells).enumerate() {
        match (column.kind, cell) {
            (_, Cell::Missing) => {}
            (ColumnType::Bool, Cell::Bool(flag)) => text.push(b'0' + u8::from(flag)),
            (ColumnType::Integer, Cell::Integer(value)) => {
                text.extend_from_slice(itoa::Buffer::new().format(value).as_bytes());
            }
            (ColumnType::F32, Cell::Float(value)) => float(text, (value as f32).into()),
            (ColumnType::F64, Cell::Float(value)) => float(text, value),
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

#[inline]
fn float(text: &mut Vec<u8>, value: f64) {
    text.extend_from_slice(zmij::Buffer::new().format(value).as_bytes());
}
