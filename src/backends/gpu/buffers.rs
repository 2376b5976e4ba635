//! A chunk's memory on both sides of the bus, and the threads' way into it.

use std::ops::Range;

use wgpu::{Buffer, BufferUsages};

use super::clock::Clock;
use super::handle::{Handle, lost};
use super::layout::Entry;
use crate::error::{Error, Result};
use crate::parallel::in_pieces;

/// The least size of a buffer, since an empty one cannot be bound.
const LEAST_BYTES: usize = 16;

/// They grow on demand, and are reused.
#[derive(Default)]
pub(super) struct Buffers {
    /// Mapped for writing, unless a launch is using it.
    pub upload: Option<Buffer>,
    /// How much of `upload` the next launch has to copy to the rows.
    pub upload_bytes: usize,
    rows: Option<Buffer>,
    pub options: Option<Buffer>,
    pub records: Option<Buffer>,
    pub list: Option<Buffer>,
    pub states: Option<Buffer>,
    pub readback: Option<Buffer>,
    pub clock: Option<Clock>,
    pub host_records: Vec<Entry>,
    pub host_list: Vec<Entry>,
}

/// The bytes of a buffer that hold a chunk's rows, or their answers.
pub(super) struct RowBinding {
    pub buffer: Buffer,
    pub bytes: Range<u64>,
}

impl RowBinding {
    /// For these words of a caller's buffer. Also returns how many words before them it begins.
    pub fn around(handle: &Handle, buffer: &Buffer, words: Range<u64>) -> Result<(Self, usize)> {
        const WORD: u64 = size_of::<u32>() as u64;
        let alignment = u64::from(handle.device.limits().min_storage_buffer_offset_alignment);
        let skipped = words.start * WORD % alignment;
        let bytes = words.start * WORD - skipped..words.end * WORD;
        if bytes.end - bytes.start > handle.max_binding as u64 {
            return Err(Error::TooLarge("one ray's row exceeds what the device can bind".into()));
        }
        Ok((Self { buffer: buffer.clone(), bytes }, (skipped / WORD) as usize))
    }

    pub fn resource(&self) -> wgpu::BindingResource<'_> {
        let (offset, size) =
            (self.bytes.start, wgpu::BufferSize::new(self.bytes.end - self.bytes.start));
        wgpu::BindingResource::Buffer(wgpu::BufferBinding { buffer: &self.buffer, offset, size })
    }
}

/// Memory that the device copies a chunk's rows from. Threads may write to different parts at once.
pub(super) struct Upload<'a> {
    handle: &'a Handle,
    buffer: &'a Buffer,
}

impl Buffers {
    /// The place to write `bytes` of rows to, and where the next launch will put them. A shader may add `spare` more.
    pub fn upload<'a>(
        &'a mut self,
        handle: &'a Handle,
        bytes: usize,
        spare: usize,
    ) -> Result<(Upload<'a>, RowBinding)> {
        self.upload_bytes = bytes;
        let (upload, rows) = (&mut self.upload, &mut self.rows);
        handle.guard(move || {
            let rows = fit(handle, rows, bytes + spare, BufferUsages::STORAGE).clone();
            upload.take_if(|buffer| buffer.size() < rows.size());
            let buffer = upload.get_or_insert_with(|| {
                handle.device.create_buffer(&wgpu::BufferDescriptor {
                    label: Some("bulkcast"),
                    size: rows.size(),
                    usage: BufferUsages::MAP_WRITE | BufferUsages::COPY_SRC,
                    mapped_at_creation: true,
                })
            });
            Ok((Upload { handle, buffer }, RowBinding { bytes: 0..rows.size(), buffer: rows }))
        })
    }
}

impl Upload<'_> {
    /// `offset` is a multiple of 8. No view of the buffer outlives this, because a thread that held one
    /// while it took up another query would block for ever on a lost device.
    pub fn write(&self, offset: usize, bytes: &[u8]) -> Result<()> {
        if bytes.is_empty() {
            return Ok(());
        }
        self.handle.guard(|| {
            let range = offset as u64..(offset + bytes.len()) as u64;
            self.buffer.get_mapped_range_mut(range).map_err(|_| lost())?.copy_from_slice(bytes);
            Ok(())
        })
    }
}

/// The buffer in `place`, replaced first if it has fewer than `bytes`. Call it under a guard.
pub(super) fn fit<'a>(
    handle: &Handle,
    place: &'a mut Option<Buffer>,
    bytes: usize,
    usage: BufferUsages,
) -> &'a Buffer {
    place.take_if(|buffer| buffer.size() < bytes as u64);
    let largest = handle.max_binding - handle.max_binding % LEAST_BYTES;
    let size = bytes.next_power_of_two().clamp(LEAST_BYTES, largest);
    place.get_or_insert_with(|| handle.buffer(size, usage))
}

/// Calls `work` on pieces of `range` of `size`, perhaps at once. Returns the lowest piece's error.
pub(super) fn in_ranges(
    range: Range<usize>,
    size: usize,
    work: &(impl Fn(Range<usize>) -> Result<()> + Sync),
) -> Result<()> {
    let work = |start, piece: &mut [()]| work(start..start + piece.len());
    in_pieces(range.start, &mut vec![(); range.len()][..], size, &work, Result::and)
}
