//! `.npy` and PLY: a text header, then packed little-endian rows.

use super::{Cell, Column, ColumnType, TableFormat};
use crate::io::Result;
use crate::io::table::NPY_MAGIC;

/// The room that a header keeps for the number of rows: the digits of `u64::MAX`.
const COUNT_DIGITS: usize = 20;
const NPY_ALIGNMENT: usize = 64;
const WIDEST_CELL: usize = 8;

fn spare_digits(rows: u64) -> String {
    " ".repeat(COUNT_DIGITS - rows.to_string().len())
}

pub(super) fn npy_header(columns: &[Column], rows: u64) -> Vec<u8> {
    let field = |column: &Column| {
        let descr = match column.kind {
            ColumnType::Bool => "|b1",
            ColumnType::Integer => "<i8",
            ColumnType::F32 => "<f4",
            ColumnType::F64 => "<f8",
        };
        format!("('{}', '{descr}')", column.name)
    };
    let fields = columns.iter().map(field).collect::<Vec<_>>().join(", ");
    let text = format!("{{'descr': [{fields}], 'fortran_order': False, 'shape': ({rows},), }}");
    let text = text + &spare_digits(rows);

    let mut header = [NPY_MAGIC, &[1, 0]].concat();
    let start = header.len() + size_of::<u16>();
    let end = (start + text.len() + 1).next_multiple_of(NPY_ALIGNMENT);
    // The limits on columns and names keep the length within 16 bits.
    header.extend(((end - start) as u16).to_le_bytes());
    header.extend(text.bytes());
    header.resize(end - 1, b' ');
    header.push(b'\n');
    header
}

pub(super) fn ply_header(columns: &[Column], rows: u64) -> Vec<u8> {
    let mut text = String::from("ply\nformat binary_little_endian 1.0\n");
    text += &format!("comment bulkcast{}\nelement vertex {rows}\n", spare_digits(rows));
    for column in columns {
        let scalar = match column.kind {
            ColumnType::Bool => "uchar",
            ColumnType::Integer => "int",
            ColumnType::F32 => "float",
            ColumnType::F64 => "double",
        };
        text += &format!("property {scalar} {}\n", column.name);
    }
    (text + "end_header\n").into_bytes()
}

pub(super) fn row(
    bytes: &mut Vec<u8>,
    columns: &[Column],
    cells: &[Cell],
    format: TableFormat,
) -> Result<()> {
    let mut end = bytes.len();
    bytes.resize(end + WIDEST_CELL * cells.len(), 0);
    let single = |value: f64| (u64::from((value as f32).to_bits()), 4);
    let integer_bytes = if format == TableFormat::Ply { 4 } else { 8 };
    for (column, &cell) in columns.iter().zip(cells) {
        let (bits, size) = match (column.kind, cell) {
            (ColumnType::Bool, Cell::Bool(flag)) => (flag.into(), 1),
            (ColumnType::Bool, Cell::Missing) => (0, 1),
            (ColumnType::Integer, Cell::Integer(value))
                if integer_bytes == 8 || i32::try_from(value).is_ok() =>
            {
                (value.cast_unsigned(), integer_bytes)
            }
            (ColumnType::Integer, Cell::Missing) => ((-1i64).cast_unsigned(), integer_bytes),
            (ColumnType::F32, Cell::Float(value)) => single(value),
            (ColumnType::F32, Cell::Missing) => single(column.missing),
            (ColumnType::F64, Cell::Float(value)) => (value.to_bits(), 8),
            (ColumnType::F64, Cell::Missing) => (column.missing.to_bits(), 8),
            _ => return Err(column.refuse(cell)),
        };
        // A store of fixed size is fastest. The next cell overwrites what is too much.
        bytes[end..end + WIDEST_CELL].copy_from_slice(&bits.to_le_bytes());
        end += size;
    }
    bytes.truncate(end);
    Ok(())
}
