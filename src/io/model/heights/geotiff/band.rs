//! The samples of one band of a TIFF image, from its strips or tiles.

use tiff::decoder::ChunkType;
use tiff::tags::Tag;

use super::{Decoder, fault, integers, unsupported};
use crate::io::model::heights::count_cells;
use crate::io::scalar::{ByteOrder, Scalar};
use crate::io::{Error, Result};
use crate::memory::{self, TryGrow};

/// No compression that is read makes more bytes of one. It also bounds the cells of a file
/// whose blocks are absent or share their data.
const MAX_EXPANSION: u64 = 4096;
/// Files of any length may have so many cells.
const FEW_CELLS: u64 = 1 << 20;
/// Of a strip or tile, with all its bands.
const MAX_ROW_BYTES: u64 = 64 << 20;

/// How the current image is stored. A block is a strip or a tile.
pub(super) struct Bands {
    pub count: usize,
    /// `None` for single bits.
    scalar: Option<Scalar>,
    is_planar: bool,
    /// Columns and rows.
    pub size: [usize; 2],
    block_size: [usize; 2],
    /// The stored length of each block. One of none was never written.
    lengths: Vec<u64>,
}

impl Bands {
    /// Checks that the image can be read, and that a file of `len` bytes can hold it.
    ///
    /// The decoder has been told of `padding` more columns than there are.
    pub fn of(decoder: &mut Decoder, padding: u32, len: u64) -> Result<Self> {
        let (columns, rows) = decoder.dimensions().map_err(fault)?;
        let columns = columns.checked_sub(padding).filter(|&columns| columns > 0);
        let columns = columns.ok_or_else(|| Error::invalid("the image has no columns"))?;
        let cells = count_cells(columns.into(), rows.into())? as u64;
        let mut first = |tag| integers(decoder, tag).map(|all| all.first().copied().unwrap_or(1));
        let expansion = expansion(first(Tag::Compression)?)?;
        let (count, bits) = (first(Tag::SamplesPerPixel)?, first(Tag::BitsPerSample)?);
        let scalar = scalar(first(Tag::SampleFormat)?, bits, count)?;
        let is_planar = first(Tag::PlanarConfiguration)? == 2;
        if first(Tag::Predictor)? == 3 && bits < 32 {
            return Err(Error::invalid("the predictor for floats is used for integers"));
        }

        let (width, height) = decoder.chunk_dimensions();
        let row_bytes = (u64::from(width) * bits * if is_planar { 1 } else { count }).div_ceil(8);
        if row_bytes > MAX_ROW_BYTES {
            let cause = format!("a row of the image is longer than {} MiB", MAX_ROW_BYTES >> 20);
            return Err(Error::limit(cause));
        }
        let (offsets, lengths) = match decoder.get_chunk_type() {
            ChunkType::Strip => (Tag::StripOffsets, Tag::StripByteCounts),
            ChunkType::Tile => (Tag::TileOffsets, Tag::TileByteCounts),
        };
        let (offsets, lengths) = (integers(decoder, offsets)?, integers(decoder, lengths)?);
        let (across, down) = (columns.div_ceil(width) as usize, rows.div_ceil(height) as usize);
        let mut total = 0_u64;
        for (index, (&offset, &length)) in offsets.iter().zip(&lengths).enumerate() {
            let top = (index / across % down) as u64 * u64::from(height);
            let needed = row_bytes * (u64::from(rows) - top).min(height.into());
            // Some writers round up the length of a last strip that is not compressed.
            let stored = if expansion == 1 { length.min(needed) } else { length };
            let is_short = needed > stored.saturating_mul(expansion);
            if length > 0 && (is_short || offset.saturating_add(stored) > len) {
                return Err(Error::invalid(format!(
                    "the file is truncated: it cannot hold the {columns} × {rows} cells that it declares"
                )));
            }
            total = total.saturating_add(if length > 0 { needed } else { 0 });
        }
        if cells.max(total / 8) > len.saturating_mul(MAX_EXPANSION).max(FEW_CELLS) {
            return Err(Error::limit(format!(
                "the grid declares {columns} × {rows} cells in {len} bytes, \
                 but the limit is {MAX_EXPANSION} cells a byte"
            )));
        }
        memory::check_room(2 * row_bytes as usize)?;
        let (size, block_size) = ([columns, rows], [width, height]);
        let [size, block_size] = [size, block_size].map(|pair| pair.map(|it| it as usize));
        Ok(Self { count: count as usize, scalar, is_planar, size, block_size, lengths })
    }

    /// A band's samples, row by row. Blocks that were never written have `absent`.
    pub fn read(&self, decoder: &mut Decoder, band: usize, absent: f64) -> Result<Vec<f64>> {
        let ([columns, rows], [width, height]) = (self.size, self.block_size);
        let (across, down) = (columns.div_ceil(width), rows.div_ceil(height));
        let (first, band, step) =
            if self.is_planar { (band * across * down, 0, 1) } else { (0, band, self.count) };
        let (mut samples, mut block) = (memory::with_capacity(columns * rows)?, Vec::new());
        for (index, &length) in self.lengths.iter().enumerate().skip(first).take(across * down) {
            let (left, top) = ((index - first) % across * width, (index - first) / across * height);
            let end = rows.min(top.saturating_add(height)) * columns;
            if length == 0 {
                samples.resize(end, absent);
                continue;
            }
            let layout = decoder.image_chunk_buffer_layout(index as u32).map_err(fault)?;
            block.try_grow(layout.len.saturating_sub(block.len()))?;
            block.resize(layout.len, 0);
            decoder.read_chunk_bytes(index as u32, &mut block).map_err(fault)?;
            samples.resize(end, absent);
            let stored = block.chunks_exact(layout.row_stride.map_or(1, usize::from));
            for (row, bytes) in samples[top * columns..].chunks_exact_mut(columns).zip(stored) {
                let row = &mut row[left..columns.min(left.saturating_add(width))];
                self.decode(bytes, (band, step), row)?;
            }
        }
        Ok(samples)
    }

    /// Takes sample `band` of every `step`.
    fn decode(&self, bytes: &[u8], (band, step): (usize, usize), row: &mut [f64]) -> Result<()> {
        let Some(scalar) = self.scalar else {
            let bits = bytes.iter().flat_map(|byte| (0..8).rev().map(move |bit| byte >> bit & 1));
            row.iter_mut().zip(bits).for_each(|(sample, bit)| *sample = bit.into());
            return Ok(());
        };
        let size = scalar.size();
        for (sample, cell) in row.iter_mut().zip(bytes.chunks_exact(size * step)) {
            *sample = scalar.decode(&cell[size * band..], ByteOrder::NATIVE)?;
        }
        Ok(())
    }
}

/// The most bytes that a compression makes of one.
fn expansion(compression: u64) -> Result<u64> {
    let name = match compression {
        1 => return Ok(1),
        5 | 8 | 32773 | 32946 => return Ok(MAX_EXPANSION),
        2..=4 => "CCITT".into(),
        6 | 7 => "JPEG".into(),
        33003 | 33005 | 34712 => "JPEG 2000".into(),
        34887 => "LERC".into(),
        34925 => "LZMA".into(),
        34926 | 50000 => "Zstandard".into(),
        34927 | 50001 => "WebP".into(),
        50002 | 52546 => "JPEG XL".into(),
        other => format!("method {other}"),
    };
    Err(unsupported(&format!("TIFF compressed with {name}")))
}

fn scalar(format: u64, bits: u64, bands: u64) -> Result<Option<Scalar>> {
    Ok(Some(match (format, bits) {
        (1, 1) if bands == 1 => return Ok(None),
        (1, 8) => Scalar::U8,
        (1, 16) => Scalar::U16,
        (1, 32) => Scalar::U32,
        (1, 64) => Scalar::U64,
        (2, 8) => Scalar::I8,
        (2, 16) => Scalar::I16,
        (2, 32) => Scalar::I32,
        (2, 64) => Scalar::I64,
        (3, 32) => Scalar::F32,
        (3, 64) => Scalar::F64,
        (1 | 2, _) => return Err(unsupported(&format!("TIFF with integers of {bits} bits"))),
        (3, _) => return Err(unsupported(&format!("TIFF with floats of {bits} bits"))),
        _ => return Err(unsupported("TIFF with complex or untyped samples")),
    }))
}
