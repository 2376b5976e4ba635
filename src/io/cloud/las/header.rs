//! All that a LAS file has before its points.

use std::io::Read;

use crate::io::source::count_rest;
use crate::io::warning::Warnings;
use crate::io::{Error, Result};

/// That of versions 1.0 to 1.2. Later ones add to it.
const LEAST_SIZE: usize = 227;
const FORMAT_AT: usize = 104;
const COMPRESSION_BITS: u8 = 0xc0;
/// The header of a variable-length record.
const RECORD_HEAD: usize = 54;
/// The size of each point format without extra bytes.
const FORMAT_SIZES: [usize; 11] = [20, 28, 26, 34, 57, 63, 30, 36, 38, 59, 67];

pub(super) struct Header {
    pub format: u8,
    pub record_size: usize,
    /// How many bytes at the end of a record are not of the point format.
    pub extra_size: usize,
    pub count: u64,
    /// Where the points start.
    pub start: u64,
    pub scales: [f64; 3],
    pub offsets: [f64; 3],
    /// Whether waveforms or extended records follow the points.
    pub has_trailer: bool,
    /// The descriptions of the extra bytes.
    pub extras: Vec<u8>,
    /// The description of the compression.
    pub laszip: Option<Vec<u8>>,
}

pub(super) fn is_compressed(head: &[u8]) -> bool {
    head.get(FORMAT_AT).is_some_and(|format| format & COMPRESSION_BITS != 0)
}

/// The bytes at an offset, or zeros if `bytes` ends sooner.
pub(super) fn at<const N: usize>(bytes: &[u8], offset: usize) -> [u8; N] {
    bytes.get(offset..).and_then(<[u8]>::first_chunk).copied().unwrap_or([0; N])
}

/// A text that zeros pad.
pub(super) fn padded(bytes: &[u8]) -> &[u8] {
    bytes[..memchr::memchr(0, bytes).unwrap_or(bytes.len())].trim_ascii()
}

fn read_bytes(file: &mut impl Read, count: usize) -> Result<Vec<u8>> {
    let mut bytes = vec![0; count];
    file.read_exact(&mut bytes)?;
    Ok(bytes)
}

impl Header {
    /// Leaves `file` at the first point.
    pub fn read(file: &mut impl Read, warnings: &Warnings) -> Result<Self> {
        let mut bytes = read_bytes(file, LEAST_SIZE)?;
        let (major, minor) = (bytes[24], bytes[25]);
        let format = bytes[FORMAT_AT] & !COMPRESSION_BITS;
        let (1, Some(&least)) = (major, FORMAT_SIZES.get(usize::from(format))) else {
            return Err(Error::unsupported(format!(
                "LAS {major}.{minor} with point format {format} is not read; \
                 convert it with `pdal translate IN OUT.laz`"
            )));
        };
        let size = usize::from(u16::from_le_bytes(at(&bytes, 94)));
        let start = u64::from(u32::from_le_bytes(at(&bytes, 96)));
        if size < LEAST_SIZE || start < size as u64 {
            let cause = format!("the header declares {size} bytes, and points from byte {start}");
            return Err(Error::invalid(cause));
        }
        bytes.extend(read_bytes(file, size - LEAST_SIZE)?);
        let record_size = usize::from(u16::from_le_bytes(at(&bytes, 105)));
        let Some(extra_size) = record_size.checked_sub(least) else {
            return Err(Error::invalid(format!(
                "point format {format} takes {least} bytes, but the header declares {record_size}"
            )));
        };
        let triple = |first: usize| [0, 8, 16].map(|by| f64::from_le_bytes(at(&bytes, first + by)));
        let (scales, offsets) = (triple(131), triple(155));
        let reach = |axis: usize| scales[axis].abs() * 2_f64.powi(31) + offsets[axis].abs();
        if scales.contains(&0.0) || !(0..3).all(|axis| reach(axis).is_finite()) {
            return Err(Error::invalid(format!(
                "the scales {scales:?} and offsets {offsets:?} do not give coordinates"
            )));
        }
        let since = |version: u8, offset| {
            u64::from_le_bytes(at(&bytes, offset)) * u64::from(minor >= version)
        };
        let count = match since(4, 247) {
            0 => u32::from_le_bytes(at(&bytes, 107)).into(),
            count => count,
        };
        let has_trailer = since(3, 227) != 0 || since(4, 235) != 0;
        let (extras, laszip) = (Vec::new(), None);
        let mut header = Self {
            format,
            record_size,
            extra_size,
            count,
            start,
            scales,
            offsets,
            has_trailer,
            extras,
            laszip,
        };
        let records = u32::from_le_bytes(at(&bytes, 100));
        header.read_records(file, records, start - size as u64, warnings)?;
        Ok(header)
    }

    /// Reads the `room` bytes that hold the variable-length records.
    fn read_records(
        &mut self,
        file: &mut impl Read,
        count: u32,
        mut room: u64,
        warnings: &Warnings,
    ) -> Result<()> {
        for _ in 0..count {
            // Some writers count records that they have not written.
            let Some(rest) = room.checked_sub(RECORD_HEAD as u64) else { break };
            let head = read_bytes(file, RECORD_HEAD)?;
            let length = rest.min(u16::from_le_bytes(at(&head, 20)).into());
            let body = read_bytes(file, length as usize)?;
            room = rest - length;
            match (padded(&head[2..18]), u16::from_le_bytes(at(&head, 18))) {
                (b"laszip encoded", 22204) => self.laszip = Some(body),
                (b"LASF_Spec", 4) => self.extras = body,
                (b"LASF_Projection", id) if is_geographic(id, &body) => warnings.add(
                    "x and y are degrees, which z is not in; project the cloud first, as with \
                     `pdal translate IN OUT.laz reprojection --filters.reprojection.out_srs=EPSG:CODE`",
                ),
                _ => {}
            }
        }
        if count_rest(file, room)? < room {
            return Err(Error::invalid("the file is truncated: it ends before its points"));
        }
        Ok(())
    }
}

/// Whether GeoTIFF's keys or a well-known text describe longitude and latitude.
fn is_geographic(id: u16, body: &[u8]) -> bool {
    let has = |word: &[u8]| memchr::memmem::find(body, word).is_some();
    match id {
        34735 => body.as_chunks().0.contains(&[0, 4, 0, 0, 1, 0, 2, 0]),
        2112 => (has(b"GEOGCS[") || has(b"GEOGCRS[")) && !has(b"PROJCS[") && !has(b"PROJCRS["),
        _ => false,
    }
}
