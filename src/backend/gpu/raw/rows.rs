//! Where a shader finds raw rays: in copies of the caller's arrays, or in the caller's own buffer.

use std::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut};

use super::super::buffers::{Buffers, Window, in_ranges};
use super::super::context::Context;
use super::super::layout::{Column, RAW_COLUMNS};
use super::BAD_ID;
use crate::error::{Error, Result};
use crate::geom::{NONE, Rays};
use crate::scene::World;

type Columns = [Column; RAW_COLUMNS];

/// The columns that follow those of [`Rays::columns`].
const MASK: usize = 8;
const IGNORED: usize = 9;

const WORD: usize = size_of::<u32>();

/// The rows that a thread copies at a time.
const PIECE_ROWS: usize = 1 << 14;

/// Whether each column has a value for every row, rather than one for all.
fn arrays(rays: &Rays) -> [bool; RAW_COLUMNS] {
    let numbers = rays.columns();
    std::array::from_fn(|column| match column {
        MASK => rays.masks.is_some_and(|masks| masks.len().is_some()),
        IGNORED => rays.ignore.is_some_and(|(objects, ids)| objects.len().or(ids.len()).is_some()),
        _ => numbers[column].len().is_some(),
    })
}

/// The words that are sent for each of these rays.
pub(super) fn row_words(rays: &Rays) -> usize {
    arrays(rays).into_iter().filter(|&is_array| is_array).count()
}

/// The columns that have one value for all rows. The others are yet to be placed.
pub(super) fn shared_columns(world: &World, rays: &Rays) -> Columns {
    let mut bits = [0; RAW_COLUMNS];
    for (column, word) in bits.chunks_mut(1).enumerate() {
        gather(world, rays, column, 0, word);
    }
    bits.map(Column::uniform)
}

/// Fills `out` with a column's bits, from row `start` on.
fn gather(world: &World, rays: &Rays, column: usize, start: usize, out: &mut [u32]) {
    match (column, rays.masks, rays.ignore) {
        (MASK, Some(masks), _) => {
            out.iter_mut().zip(start..).for_each(|(out, row)| *out = masks.get(row))
        }
        (MASK, None, _) => out.fill(u32::MAX),
        (IGNORED, _, Some((objects, primitives))) => {
            for (out, row) in out.iter_mut().zip(start..) {
                *out = ignored_id(world, objects.get(row), primitives.get(row));
            }
        }
        (IGNORED, _, None) => out.fill(NONE),
        _ => rays.columns()[column].gather::<f32>(start, cast_slice_mut(out)),
    }
}

fn ignored_id(world: &World, object: u32, primitive: u32) -> u32 {
    match world.bodies.all.get(object as usize) {
        _ if primitive == NONE => NONE,
        Some(body) if (primitive as usize) < body.len() => world.bodies.id(object, primitive),
        _ => BAD_ID,
    }
}

/// Copies some rows of the caller's arrays for the device, and places their columns.
pub(super) fn upload(
    context: &Context,
    world: &World,
    rays: &Rays,
    rows: Range<usize>,
    buffers: &mut Buffers,
    columns: &mut Columns,
) -> Result<Window> {
    // Each array is its first column, its words a row, and its memory if that can go as it is.
    let (mut sent, mut words, mut column) = (Vec::new(), 0, 0);
    let (is_array, numbers) = (arrays(rays), rays.columns());
    while column < RAW_COLUMNS {
        let points = [(0, rays.origins), (3, rays.heads)].into_iter().find(|it| it.0 == column);
        let (width, memory) = match points.and_then(|(_, points)| points.as_f32()) {
            Some(memory) => (3, Some(memory)),
            None => (1, numbers.get(column).and_then(|numbers| numbers.as_f32())),
        };
        if is_array[column] {
            (0..width).for_each(|axis| columns[column + axis] = Column::at(words + axis, width));
            sent.push((column, width, memory));
            words += (width * rows.len()).next_multiple_of(2);
        }
        column += width;
    }
    let (upload, window) = buffers.upload(context, words * WORD)?;
    in_ranges(rows.clone(), PIECE_ROWS, &|piece| {
        let mut gathered = Vec::new();
        sent.iter().try_for_each(|&(column, width, memory)| {
            let offset =
                (columns[column].first as usize + (piece.start - rows.start) * width) * WORD;
            if let Some(memory) = memory {
                return upload
                    .write(offset, cast_slice(&memory[piece.start * width..piece.end * width]));
            }
            gathered.resize(piece.len(), 0);
            gather(world, rays, column, piece.start, &mut gathered);
            upload.write(offset, cast_slice(&gathered))
        })
    })?;
    Ok(window)
}

/// Rays in a caller's buffer, which is large enough for them. All places are in words.
pub(crate) struct BufferRows<'a> {
    pub buffer: &'a wgpu::Buffer,
    pub first: u64,
    pub stride: usize,
    /// Where a row has each of [`Rays::columns`], if it does.
    pub places: [Option<usize>; 8],
}

impl BufferRows<'_> {
    /// The part of the buffer that holds these rows, and their columns' places in it.
    pub(super) fn window(
        &self,
        context: &Context,
        rows: Range<usize>,
        columns: &mut Columns,
    ) -> Result<Window> {
        let byte_of = |row: usize| (self.first + row as u64 * self.stride as u64) * WORD as u64;
        let alignment = u64::from(context.device.limits().min_storage_buffer_offset_alignment);
        let (first, used) = (byte_of(rows.start), self.places.iter().flatten().max());
        let end = byte_of(rows.end - 1) + (used.map_or(0, |last| last + 1) * WORD) as u64;
        let bytes = first - first % alignment..end;
        if bytes.end - bytes.start > context.max_binding as u64 {
            return Err(Error::TooLarge("one ray's row exceeds what the device can bind".into()));
        }
        let skipped = (first - bytes.start) as usize / WORD;
        for (column, place) in columns.iter_mut().zip(self.places) {
            *column = place.map_or(*column, |place| Column::at(skipped + place, self.stride));
        }
        Ok(Window { buffer: self.buffer.clone(), bytes })
    }
}
