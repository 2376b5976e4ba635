//! `.npy` and PLY: a text header, then packed little-endian rows.

use std::ops::Range;

use super::schema::Column;
use super::{Cell, ColumnType, TableFormat, Values};
use crate::io::source::NPY_MAGIC;
use crate::memory::{self, TryGrow};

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
            ColumnType::Unsigned => "<u8",
            ColumnType::F32 => "<f4",
            ColumnType::F64 => "<f8",
            ColumnType::Text => &format!("<U{}", column.width.max(1)),
        };
        let escape = |letter: char| match letter {
            '\\' | '\'' | '\0'..' ' => format!("\\x{:02x}", u32::from(letter)),
            _ => letter.into(),
        };
        format!("('{}', '{descr}')", column.name.chars().map(escape).collect::<String>())
    };
    let fields = columns.iter().map(field).collect::<Vec<_>>().join(", ");
    let text = format!("{{'descr': [{fields}], 'fortran_order': False, 'shape': ({rows},), }}");
    let text = text + &spare_digits(rows);

    // Version 3 has UTF-8 and a longer header, but fewer programs read it.
    let is_plain = text.is_ascii() && text.len() < usize::from(u16::MAX) - NPY_ALIGNMENT;
    let (version, length_bytes) = if is_plain { (1, 2) } else { (3, 4) };
    let mut header = [NPY_MAGIC, &[version, 0]].concat();
    let start = header.len() + length_bytes;
    let end = (start + text.len() + 1).next_multiple_of(NPY_ALIGNMENT);
    header.extend(&((end - start) as u32).to_le_bytes()[..length_bytes]);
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
            ColumnType::Text | ColumnType::Unsigned => {
                unreachable!("the columns have been checked")
            }
        };
        text += &format!("property {scalar} {}\n", column.name);
    }
    (text + "end_header\n").into_bytes()
}

/// Where and how a column is stored in a packed row.
#[derive(Debug)]
struct Slot {
    kind: ColumnType,
    offset: usize,
    size: usize,
    /// Whether an integer must fit 32 bits.
    narrow: bool,
    missing: u64,
}

/// Packs rows of cells.
#[derive(Debug)]
pub(super) struct Packer {
    slots: Vec<Slot>,
    row_bytes: usize,
}

impl Packer {
    pub fn new(columns: &[Column], format: TableFormat) -> Self {
        let narrow = format == TableFormat::Ply;
        let (mut slots, mut offset) = (Vec::new(), 0);
        for Column { name, kind, width } in columns {
            let (size, missing) = match (kind, name == "t") {
                (ColumnType::Bool, _) => (1, 0),
                (ColumnType::Text, _) => (4 * width.max(&1), 0),
                (ColumnType::Integer | ColumnType::Unsigned, _) => {
                    (if narrow { 4 } else { 8 }, (-1i64).cast_unsigned())
                }
                (ColumnType::F32, true) => (4, f32::INFINITY.to_bits().into()),
                (ColumnType::F32, false) => (4, f32::NAN.to_bits().into()),
                (ColumnType::F64, true) => (8, f64::INFINITY.to_bits()),
                (ColumnType::F64, false) => (8, f64::NAN.to_bits()),
            };
            slots.push(Slot { kind: *kind, offset, size, narrow, missing });
            offset += size;
        }
        Self { slots, row_bytes: offset }
    }

    /// The bytes of each cell.
    pub fn sizes(&self) -> Vec<usize> {
        self.slots.iter().map(|slot| slot.size).collect()
    }

    /// Replaces `bytes` by some rows of `.npy`, column by column. Each column's values must be of
    /// its kind.
    pub fn columns(
        &self,
        bytes: &mut Vec<u8>,
        columns: &[Values],
        rows: Range<usize>,
    ) -> memory::Result<()> {
        bytes.try_grow((rows.len() * self.row_bytes).saturating_sub(bytes.len()))?;
        bytes.resize(rows.len() * self.row_bytes, 0);
        for (&Slot { kind, offset, size, missing, .. }, values) in self.slots.iter().zip(columns) {
            let targets = bytes.chunks_exact_mut(self.row_bytes).map(|row| &mut row[offset..]);
            let rows = rows.clone();
            match kind {
                ColumnType::F32 => values.visit(rows, targets, |target, cell| {
                    let bits = match cell {
                        Cell::Float(value) => (value as f32).to_bits(),
                        _ => missing as u32,
                    };
                    target[..4].copy_from_slice(&bits.to_le_bytes());
                }),
                ColumnType::Bool => values.visit(rows, targets, |target, cell| {
                    target[0] = u8::from(matches!(cell, Cell::Bool(true)));
                }),
                ColumnType::Text => values.visit(rows, targets, |target, cell| {
                    let codes =
                        values.text(cell).chars().map(u32::from).chain(std::iter::repeat(0));
                    let places = target[..size].as_chunks_mut().0;
                    places
                        .iter_mut()
                        .zip(codes)
                        .for_each(|(place, code)| *place = code.to_le_bytes());
                }),
                ColumnType::Integer | ColumnType::Unsigned | ColumnType::F64 => {
                    values.visit(rows, targets, |target, cell| {
                        let bits = match cell {
                            Cell::Float(value) => value.to_bits(),
                            Cell::Integer(value) => value.cast_unsigned(),
                            Cell::Unsigned(value) => value,
                            _ => missing,
                        };
                        target[..8].copy_from_slice(&bits.to_le_bytes());
                    })
                }
            }
        }
        Ok(())
    }

    /// Appends a row, or returns the column whose cell does not fit it.
    #[inline]
    pub fn row(&self, bytes: &mut Vec<u8>, cells: &[Cell]) -> Result<(), usize> {
        let start = bytes.len();
        bytes.resize(start + self.row_bytes + WIDEST_CELL, 0);
        let row = &mut bytes[start..];
        for (column, (slot, cell)) in self.slots.iter().zip(cells).enumerate() {
            let bits = match *cell {
                Cell::Float(value) if slot.kind == ColumnType::F32 => {
                    (value as f32).to_bits().into()
                }
                Cell::Float(value) if slot.kind == ColumnType::F64 => value.to_bits(),
                Cell::Missing => slot.missing,
                Cell::Unsigned(value) if slot.kind == ColumnType::Unsigned => value,
                Cell::Bool(flag) if slot.kind == ColumnType::Bool => flag.into(),
                Cell::Integer(value)
                    if slot.kind == ColumnType::Integer
                        && (!slot.narrow || i32::try_from(value).is_ok()) =>
                {
                    value.cast_unsigned()
                }
                _ => return Err(column),
            };
            // A store of fixed size is fastest. The next cell overwrites what is too much.
            row[slot.offset..][..WIDEST_CELL].copy_from_slice(&bits.to_le_bytes());
        }
        bytes.truncate(start + self.row_bytes);
        Ok(())
    }
}
