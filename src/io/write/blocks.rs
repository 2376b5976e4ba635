//! Encodes columns in blocks of rows, which threads share out.

use std::ops::Range;

use super::encoder::Encoder;
use super::{Cell, ColumnType, TableFormat, Values, csv};
use crate::io::{Error, Result};
use crate::memory::TryGrow;
use crate::parallel::in_pieces;

/// A block of hits stays in the second-level cache while its columns are filled in.
const BLOCK_ROWS: usize = 2048;
/// This many blocks are encoded before they are written.
const GROUP_BLOCKS: usize = 16;
/// The rows that are turned from columns into cells at a time.
const STRIP_ROWS: usize = 64;

#[derive(Debug, Default)]
pub(super) struct Block {
    pub bytes: Vec<u8>,
    /// How many rows the bytes hold.
    pub rows: u64,
}

/// Hands the blocks of all `rows` to `write`, in order. `blocks` is memory to reuse.
pub(super) fn encode(
    encoder: &Encoder,
    columns: &[Values],
    rows: usize,
    blocks: &mut Vec<Block>,
    mut write: impl FnMut(&Block) -> Result<()>,
) -> Result<()> {
    let mut pairs = encoder.columns.iter().zip(columns);
    if let Some((column, _)) = pairs.find(|(column, values)| {
        !values.fit(column.kind, rows) || values.text_width() > column.width
    }) {
        let cause = format!("column {} needs {rows} values of type {:?}", column.name, column.kind);
        return Err(Error::invalid(cause));
    }
    blocks.resize_with(GROUP_BLOCKS, Block::default);
    for first in (0..rows).step_by(BLOCK_ROWS * GROUP_BLOCKS) {
        let group = &mut blocks[..(rows - first).div_ceil(BLOCK_ROWS).min(GROUP_BLOCKS)];
        let fill = |index: usize, piece: &mut [Block]| {
            let start = first + index * BLOCK_ROWS;
            piece[0].fill(encoder, columns, start..rows.min(start + BLOCK_ROWS))
        };
        in_pieces(0, &mut *group, 1, &fill, Result::and)?;
        group.iter().try_for_each(&mut write)?;
    }
    Ok(())
}

impl Block {
    fn fill(&mut self, encoder: &Encoder, columns: &[Values], rows: Range<usize>) -> Result<()> {
        if let (TableFormat::Npy, Some(packer)) = (encoder.format, &encoder.packer) {
            self.rows = rows.len() as u64;
            return Ok(packer.columns(&mut self.bytes, columns, rows)?);
        }
        // Neighbouring blocks share a cache line, so the growing vector lives on this stack.
        let (mut bytes, mut kept) = (std::mem::take(&mut self.bytes), 0);
        bytes.clear();
        let width = columns.len();
        let has_text = encoder.columns.iter().any(|column| column.kind == ColumnType::Text);
        let mut cells = vec![Cell::Missing; STRIP_ROWS * width];
        for start in rows.clone().step_by(STRIP_ROWS) {
            let strip = start..rows.end.min(start + STRIP_ROWS);
            for (column, values) in columns.iter().enumerate() {
                let targets = cells.chunks_exact_mut(width);
                values.visit(strip.clone(), targets, |row, cell| row[column] = cell);
            }
            for row in cells.chunks_exact(width).take(strip.len()) {
                bytes.try_grow(csv::row_bound(row, if has_text { columns } else { &[] }))?;
                kept += u64::from(encoder.row(&mut bytes, row, columns)?);
            }
        }
        *self = Self { bytes, rows: kept };
        Ok(())
    }
}
