//! The chunks of a LAZ file. Each is compressed alone, so several are decompressed at once.

use std::collections::VecDeque;
use std::io::{BufReader, Cursor, Read, Seek, SeekFrom};

use laz::laszip::{ChunkTable, ChunkTableEntry};
use laz::record::{
    LayeredPointRecordDecompressor, RecordDecompressor, SequentialPointRecordDecompressor,
};
use laz::{DecompressionSelection, LazItem, LazItemRecordBuilder, LazItemType, LazVlr};

use super::fields::Conversion;
use super::header::{Header, at};
use crate::io::cloud::BLOCK_BYTES;
use crate::io::dependency::contain;
use crate::io::source::{Meter, Seekable};
use crate::io::{Error, Result};
use crate::memory::{self, TryGrow};
use crate::parallel::in_pieces;

/// Of a chunk once it is decompressed. The usual one has 50,000 points.
const MAX_CHUNK_BYTES: u64 = 1 << 30;
/// No further chunk joins those that are decompressed at once and take so much.
const BATCH_BYTES: u64 = 64 << 20;
/// The decoder has tables for each of a point's extra bytes.
const MAX_EXTRA_BYTES: usize = 1024;
/// What those and its other tables take at most, on a thread for which glibc maps a page for each allocation.
const TABLE_BYTES_AN_EXTRA: usize = 64 << 10;
const TABLE_BYTES: usize = 48 << 20;
/// The address space that glibc takes while it gives a further thread its arena.
const ARENA_BYTES: usize = 128 << 20;

pub(super) struct Chunks {
    file: BufReader<Seekable>,
    items: Vec<LazItem>,
    table_bytes: usize,
    unread: VecDeque<ChunkTableEntry>,
    /// The records of the chunks that are decompressed already.
    ready: VecDeque<Result<Vec<u8>>>,
    /// That of a file which is read where it lies.
    progress: Option<Meter>,
}

impl Chunks {
    /// Takes a file that is at its first point.
    pub fn new(
        mut file: BufReader<Seekable>,
        header: &Header,
        progress: Option<Meter>,
    ) -> Result<Self> {
        let description = describe(header)?;
        let unread = match header.count {
            0 => Vec::new(),
            _ => contain("LAZ", || read_table(&mut file, header, &description))?,
        };
        let table_bytes = TABLE_BYTES + header.extra_size * TABLE_BYTES_AN_EXTRA;
        let (items, ready) = (description.items().clone(), VecDeque::new());
        Ok(Self { file, items, table_bytes, unread: unread.into(), ready, progress })
    }

    /// Puts the next chunk's records in `out`, unless there is none.
    pub fn next(&mut self, conversion: &Conversion, out: &mut Vec<u8>) -> Result<()> {
        if self.ready.is_empty() {
            self.decompress_batch(conversion)?;
        }
        self.ready.pop_front().map_or(Ok(()), |records| records.map(|records| *out = records))
    }

    fn decompress_batch(&mut self, conversion: &Conversion) -> Result<()> {
        let (mut batch, mut bytes, mut decoder_bytes) = (Vec::new(), 0, 0);
        // The decoder's own allocations cannot fail with an error, so where room is short it runs alone.
        let shared = (ARENA_BYTES + self.table_bytes).saturating_mul(threads() + 1);
        let most = if memory::has_room(shared) { 2 * threads() - 1 } else { 1 };
        while batch.len() < most
            && bytes < BATCH_BYTES
            && let Some(chunk) = self.unread.pop_front()
        {
            let mut data = memory::filled(0, chunk.byte_count as usize)?;
            self.file.read_exact(&mut data)?;
            bytes += chunk.point_count * conversion.record_size() as u64;
            decoder_bytes += data.len() + usize::from(batch.len() < threads()) * self.table_bytes;
            batch.push((chunk.point_count as usize, Ok(data)));
        }
        if let Some(meter) = &self.progress {
            let len = self.file.get_ref().len;
            meter.set(if self.unread.is_empty() { len } else { self.file.stream_position()? });
        }
        memory::check_room(decoder_bytes + bytes.min(BATCH_BYTES) as usize)?;
        let (items, meter) = (&self.items, &self.file.get_ref().meter);
        let work = |_, chunks: &mut [(usize, Result<Vec<u8>>)]| {
            for (count, chunk) in chunks {
                if let Ok(data) = chunk {
                    *chunk = contain("LAZ", || decompress(data, *count, items, conversion, meter));
                }
            }
        };
        in_pieces(0, &mut batch[..], 1, &work, |(), ()| ());
        self.ready.extend(batch.into_iter().map(|chunk| chunk.1));
        Ok(())
    }
}

#[cfg(feature = "parallel")]
fn threads() -> usize {
    rayon_core::current_num_threads()
}

#[cfg(not(feature = "parallel"))]
fn threads() -> usize {
    1
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::invalid(format!("the LAZ data is damaged or truncated ({cause})"))
}

/// The description of the compression, if that fits the points.
fn describe(header: &Header) -> Result<LazVlr> {
    let bytes = header.laszip.as_deref().ok_or_else(|| damaged("its LASzip record is missing"))?;
    if header.extra_size > MAX_EXTRA_BYTES {
        let cause = format!("a compressed point has more than {MAX_EXTRA_BYTES} extra bytes");
        return Err(Error::limit(cause));
    }
    if u16::from_le_bytes(at(bytes, 0)) == 1 {
        return Err(Error::unsupported(
            "LAZ without chunks is not read; convert it with `laszip -i IN -o OUT.las`",
        ));
    }
    let description = LazVlr::from_buffer(bytes).map_err(damaged)?;
    let expected =
        LazItemRecordBuilder::default_for_point_format_id(header.format, header.extra_size as u16);
    let shape = |item: &LazItem| (item.item_type(), item.size());
    if !expected.map_err(damaged)?.iter().map(shape).eq(description.items().iter().map(shape)) {
        return Err(damaged(format!("it does not hold points of format {}", header.format)));
    }
    Ok(description)
}

/// The chunks that hold the header's points. Leaves `file` at the first.
fn read_table(
    file: &mut BufReader<Seekable>,
    header: &Header,
    description: &LazVlr,
) -> Result<Vec<ChunkTableEntry>> {
    let (len, first) = (file.get_ref().len, header.start + 8);
    let mut word_at = |offset: u64| -> Result<u64> {
        let mut bytes = [0; 8];
        file.seek(SeekFrom::Start(offset))?;
        file.read_exact(&mut bytes)?;
        Ok(u64::from_le_bytes(bytes))
    };
    // A writer that could not seek puts the table's place at the end.
    let end = match word_at(header.start)? {
        u64::MAX => word_at(len - 8)?,
        end => end,
    };
    if !(first..=len - 8).contains(&end) {
        return Err(damaged("its table of chunks is missing"));
    }
    // A chunk starts with a whole point, though the last may be empty.
    let (chunks, mut room) = (word_at(end)? >> 32, end - first);
    if chunks > room / header.record_size as u64 + 1 {
        return Err(damaged(format!("it declares {chunks} chunks in {room} bytes")));
    }
    memory::check_room(chunks as usize * size_of::<ChunkTableEntry>())?;
    file.seek(SeekFrom::Start(end))?;
    let is_variable = description.uses_variable_size_chunks();
    let table = ChunkTable::read(file, is_variable).map_err(damaged)?;
    let (mut used, mut left) = (Vec::new(), header.count);
    for &ChunkTableEntry { point_count, byte_count } in &table {
        let count =
            left.min(if is_variable { point_count } else { description.chunk_size().into() });
        if left == 0 {
            break;
        }
        if count.saturating_mul(header.record_size as u64) > MAX_CHUNK_BYTES {
            let cause = format!("a chunk declares {count} points, which take more than 1 GiB");
            return Err(Error::limit(cause));
        }
        room = room.checked_sub(byte_count).ok_or_else(|| damaged("a chunk passes its end"))?;
        left -= count;
        used.try_push(ChunkTableEntry { point_count: count, byte_count })?;
    }
    if left > 0 {
        let (count, found) = (header.count, header.count - left);
        return Err(damaged(format!("its header promises {count} points, but it has {found}")));
    }
    file.seek(SeekFrom::Start(first))?;
    Ok(used)
}

fn decompress(
    data: &[u8],
    count: usize,
    items: &Vec<LazItem>,
    conversion: &Conversion,
    meter: &Meter,
) -> Result<Vec<u8>> {
    let size = conversion.point_size;
    let mut decoder: Box<dyn RecordDecompressor<_>> = match layers(items) {
        _ if count == 0 => return Ok(Vec::new()),
        0 => Box::new(SequentialPointRecordDecompressor::new(Cursor::new(data))),
        layers => {
            // The first point, the number of points and the length of each layer come first.
            let lengths =
                (0..layers).map(|layer| u32::from_le_bytes(at(data, size + 4 + 4 * layer)));
            if lengths.map(u64::from).sum::<u64>() > data.len() as u64 {
                return Err(damaged("a layer passes the end of its chunk"));
            }
            Box::new(LayeredPointRecordDecompressor::new(Cursor::new(data)))
        }
    };
    decoder.set_fields_from(items).map_err(damaged)?;
    if conversion.has_only_coordinates() {
        decoder.set_selection(DecompressionSelection::base().decompress_z());
    }
    let at_once = count.min(BLOCK_BYTES / size);
    let mut points = memory::filled(0, at_once * size)?;
    let mut records = memory::with_capacity((count * conversion.record_size()).min(8 << 20))?;
    for done in (0..count).step_by(at_once) {
        meter.check()?;
        let points = &mut points[..at_once.min(count - done) * size];
        decoder.decompress_many(points).map_err(damaged)?;
        conversion.append(points, &mut records)?;
    }
    Ok(records)
}

/// How many layers a chunk has. Those of point formats before 6 have none.
fn layers(items: &[LazItem]) -> usize {
    let of_item = |item: &LazItem| match item.item_type() {
        LazItemType::Point14 => 9,
        LazItemType::RGB14 | LazItemType::WavePacket14 => 1,
        LazItemType::RGBNIR14 => 2,
        LazItemType::Byte14(count) => count.into(),
        _ => 0,
    };
    items.iter().map(of_item).sum()
}
