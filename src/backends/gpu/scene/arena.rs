//! A buffer that many trees or records share, so that one binding reaches them all.

use std::collections::BTreeMap;
use std::ops::Range;

use bytemuck::{Pod, cast_slice};
use wgpu::{Buffer, BufferUsages};

use crate::backends::gpu::context::Context;
use crate::backends::gpu::handle::lost;
use crate::error::{Error, Result};
use crate::memory::TryGrow;

/// Adjacent writes are sent together, up to this many bytes.
const PIECE_BYTES: usize = 1 << 20;

/// It is measured in items of one size, and grows by a copy on the device.
pub(super) struct Arena {
    pub buffer: Buffer,
    item_bytes: usize,
    most_bytes: usize,
    /// The end of each unused range, under its start. No two touch.
    unused: BTreeMap<usize, usize>,
    /// Bytes that are yet to be sent, and where they belong.
    queued: (usize, Vec<u8>),
    /// The bytes that have been written since this was last taken.
    pub written: usize,
}

fn create(context: &Context, bytes: usize) -> Buffer {
    context.buffer(bytes, BufferUsages::STORAGE | BufferUsages::COPY_SRC)
}

impl Arena {
    /// It never has more than `most_bytes`, or than the device allows.
    pub fn new(context: &Context, item_bytes: usize, most_bytes: usize) -> Result<Self> {
        Ok(Self {
            buffer: context.guard(|| Ok(create(context, item_bytes)))?,
            item_bytes,
            most_bytes: most_bytes.min(context.max_binding),
            unused: [(0, 1)].into(),
            queued: Default::default(),
            written: 0,
        })
    }

    pub fn allocate(&mut self, context: &Context, items: usize) -> Result<Range<usize>> {
        if items == 0 {
            return Ok(0..0);
        }
        let start = match self.unused.iter().find(|&(start, end)| end - start >= items) {
            Some((&start, _)) => start,
            None => self.grow(context, items)?,
        };
        let end = self.unused.remove(&start).filter(|&end| end > start + items);
        self.unused.extend(end.map(|end| (start + items, end)));
        Ok(start..start + items)
    }

    /// Returns the start of an unused range of at least `items`.
    fn grow(&mut self, context: &Context, items: usize) -> Result<usize> {
        let len = self.buffer.size() as usize / self.item_bytes;
        let last = self.unused.last_key_value().filter(|&(_, &end)| end == len);
        let start = last.map_or(len, |(&start, _)| start);
        let most_items = self.most_bytes / self.item_bytes;
        if items > most_items - start {
            let needed = (start + items).saturating_mul(self.item_bytes);
            return Err(Error::TooLarge(format!(
                "the scene needs a GPU buffer of {needed} bytes, and the device allows {}",
                self.most_bytes
            )));
        }
        let new_len = (len + len / 2).clamp(start + items, most_items);
        self.buffer = context.guard(|| {
            let buffer = create(context, new_len * self.item_bytes);
            let mut encoder = context.device.create_command_encoder(&Default::default());
            encoder.copy_buffer_to_buffer(&self.buffer, 0, &buffer, 0, self.buffer.size());
            context.queue.submit([encoder.finish()]).map(|_| buffer).ok_or_else(lost)
        })?;
        self.unused.insert(start, new_len);
        Ok(start)
    }

    pub fn release(&mut self, Range { mut start, mut end }: Range<usize>) {
        if start == end {
            return;
        }
        end = self.unused.remove(&end).unwrap_or(end);
        let before = self.unused.range(..start).next_back().filter(|&(_, &end)| end == start);
        start = before.map_or(start, |(&start, _)| start);
        self.unused.insert(start, end);
    }

    /// Writes from an item on, by the next [`send`](Self::send) at the latest.
    pub fn write<T: Pod>(&mut self, context: &Context, item: usize, values: &[T]) -> Result<()> {
        let offsets = (item * self.item_bytes..).step_by(PIECE_BYTES);
        for (offset, piece) in offsets.zip(cast_slice(values).chunks(PIECE_BYTES)) {
            let (start, len) = (self.queued.0, self.queued.1.len());
            if offset != start + len || len + piece.len() > PIECE_BYTES {
                self.send(context)?;
                self.queued.0 = offset;
            }
            self.queued.1.try_extend_from_slice(piece)?;
        }
        self.written += size_of_val(values);
        Ok(())
    }

    pub fn send(&mut self, context: &Context) -> Result<()> {
        let (offset, bytes) = std::mem::take(&mut self.queued);
        if bytes.is_empty() { Ok(()) } else { context.send(&self.buffer, offset, &bytes) }
    }
}
