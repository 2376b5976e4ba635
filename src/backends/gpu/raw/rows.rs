//! Where a shader finds raw rays: in copies of the caller's arrays, or in the caller's own buffer.

use std::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut};

use crate::backends::gpu::buffers::{Buffers, RowBinding, in_ranges};
use crate::backends::gpu::context::Context;
use crate::backends::gpu::layout::{BAD_ID, Column, RAW_COLUMNS, ignored_word};
use crate::backends::job::BufferRows;
use crate::error::{Error, Result};
use crate::geom::NONE;
use crate::query::Rays;
use crate::scene::SceneData;

type Columns = [Column; RAW_COLUMNS];

/// The columns that follow those of [`Rays::columns`].
const MASK: usize = 8;
const IGNORED: usize = 9;

const WORD: usize = size_of::<u32>();

/// The rows that a thread copies at a time.
const PIECE_ROWS: usize = 1 << 14;

/// Whether each column has a value for every row, rather than one for all.
fn arrays(rays: &Rays) -> [bool; RAW_COLUMNS] {
    let (numbers, [masks, _, objects, instances, primitives]) =
        (rays.columns(), rays.visibility.lens().map(|it| it.1));
    std::array::from_fn(|column| match column {
        MASK => masks.is_some(),
        IGNORED => objects.or(instances).or(primitives).is_some(),
        _ => numbers[column].len().is_some(),
    })
}

/// The words that are sent for each of these rays.
pub(super) fn row_words(rays: &Rays) -> usize {
    arrays(rays).into_iter().filter(|&is_array| is_array).count()
}

/// The columns that have one value for all rows. The others are yet to be placed.
pub(super) fn shared_columns(scene: &SceneData, rays: &Rays) -> Columns {
    let mut bits = [0; RAW_COLUMNS];
    for (column, word) in bits.chunks_mut(1).enumerate() {
        gather(scene, rays, column, 0, word);
    }
    bits.map(Column::uniform)
}

/// Fills `out` with a column's bits, from row `start` on.
fn gather(scene: &SceneData, rays: &Rays, column: usize, start: usize, out: &mut [u32]) {
    let columns = &rays.visibility;
    let ignored = |row| match scene.check_ignored(columns, row) {
        Ok(()) => scene.seen_base(&columns.get(row)).map_or(NONE, |base| ignored_word(&base)),
        Err(_) => BAD_ID,
    };
    let rows = out.iter_mut().zip(start..);
    match column {
        MASK => rows.for_each(|(out, row)| *out = columns.masks.map_or(u32::MAX, |it| it.get(row))),
        IGNORED => rows.for_each(|(out, row)| *out = ignored(row)),
        _ => rays.columns()[column].gather::<f32>(start, cast_slice_mut(out)),
    }
}

/// Copies some rows of the caller's arrays for the device, and places their columns.
pub(super) fn upload(
    context: &Context,
    scene: &SceneData,
    rays: &Rays,
    rows: Range<usize>,
    buffers: &mut Buffers,
    columns: &mut Columns,
) -> Result<RowBinding> {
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
    let (upload, binding) = buffers.upload(context, words * WORD)?;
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
            gather(scene, rays, column, piece.start, &mut gathered);
            upload.write(offset, cast_slice(&gathered))
        })
    })?;
    Ok(binding)
}

impl BufferRows<'_> {
    /// The part of the buffer that holds these rows, and their columns' places in it.
    pub(super) fn binding(
        &self,
        context: &Context,
        rows: Range<usize>,
        columns: &mut Columns,
    ) -> Result<RowBinding> {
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
        Ok(RowBinding { buffer: self.buffer.clone(), bytes })
    }
}
