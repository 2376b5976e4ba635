//! A look at a TIFF file's directories before the decoder reads them.
//!
//! The decoder allocates whatever a tag declares. It also inverts `WhiteIsZero` and refuses palettes
//! and masks, while heights are the stored numbers, so it is shown every image as plain grey.

use std::io::{self, Read, Seek, SeekFrom};

use crate::io::dependency::check_room;
use crate::io::{Error, Result};

/// Of one tag, so also the most strips or tiles.
const MAX_VALUES: u64 = 1 << 20;
/// The image and its mask come first, or among its overviews.
const MAX_DIRECTORIES: usize = 64;
/// What the decoder takes for a value, with its copies.
const BYTES_A_VALUE: usize = 64;

const SUBFILE_TYPE: u64 = 254;
const PHOTOMETRIC: u64 = 262;
const SHORT: u64 = 3;
const LONG: u64 = 4;
const IS_OVERVIEW: u64 = 1;
const IS_MASK: u64 = 4;

#[derive(Default)]
pub(super) struct Directories {
    /// The index of the first image's mask.
    pub mask: Option<usize>,
    pub has_more_pages: bool,
    /// Places in the file, with the bytes to show there.
    patches: Vec<(u64, u8)>,
}

struct Numbers<'a, R> {
    file: &'a mut R,
    is_big_endian: bool,
}

impl<R: Read> Numbers<'_, R> {
    fn next(&mut self, size: usize) -> Result<u64> {
        let mut bytes = [0; 8];
        self.file.read_exact(&mut bytes[..size])?;
        if self.is_big_endian {
            bytes[..size].reverse();
        }
        Ok(u64::from_le_bytes(bytes))
    }
}

impl Directories {
    pub fn read(file: &mut (impl Read + Seek), len: u64) -> Result<Self> {
        let mut numbers = Numbers { file, is_big_endian: false };
        numbers.is_big_endian = numbers.next(2)? == u64::from(u16::from_le_bytes(*b"MM"));
        // The size of offsets and counts of values, and that of a count of tags.
        let (wide, narrow) = if numbers.next(2)? == 43 { (8, 8) } else { (4, 2) };
        numbers.next(wide - 4)?;
        let (mut all, mut at) = (Self::default(), numbers.next(wide)?);
        if at == 0 {
            return Err(Error::invalid("the file has no image"));
        }
        for index in 0..MAX_DIRECTORIES {
            if at >= len {
                return Err(Error::invalid("the file is truncated"));
            }
            numbers.file.seek(SeekFrom::Start(at))?;
            let (tags, mut kind, mut values) = (numbers.next(narrow)?, 0, 0);
            if tags > u16::MAX.into() {
                return Err(Error::invalid(format!("an image declares {tags} tags")));
            }
            let mut photometric = None;
            for entry in 0..tags {
                let (tag, of_type, count) =
                    (numbers.next(2)?, numbers.next(2)?, numbers.next(wide)?);
                let size = if of_type == SHORT { 2 } else { 4 };
                let value = numbers.next(size)?;
                numbers.next(wide - size)?;
                match (tag, of_type) {
                    (SUBFILE_TYPE, SHORT | LONG) => kind = value,
                    (PHOTOMETRIC, SHORT | LONG) if count == 1 => {
                        let end = at + narrow as u64 + (entry + 1) * (4 + 2 * wide as u64);
                        photometric = Some((end - wide as u64, size as u64));
                    }
                    (256..=347 | 530 | 33550 | 33922 | 34264 | 34735 | 42112 | 42113, _) => {
                        values = values.max(count);
                    }
                    _ => {}
                }
            }
            let is_mask = kind & (IS_MASK | IS_OVERVIEW) == IS_MASK;
            if index == 0 || (is_mask && all.mask.is_none()) {
                check_values(values, len)?;
                all.mask = Some(index).filter(|&index| index > 0);
                if let Some((start, size)) = photometric {
                    let one = if numbers.is_big_endian { size - 1 } else { 0 };
                    all.patches.extend((0..size).map(|at| (start + at, u8::from(at == one))));
                }
            } else if kind & (IS_MASK | IS_OVERVIEW) == 0 {
                all.has_more_pages = true;
                break;
            }
            at = numbers.next(wide)?;
            if at == 0 {
                break;
            }
        }
        Ok(all)
    }

    /// The file as the decoder is to see it, from its start.
    pub fn patch<R: Seek>(&self, mut file: R) -> Result<Patched<R>> {
        file.rewind()?;
        Ok(Patched { file, at: 0, patches: self.patches.clone() })
    }
}

fn check_values(count: u64, len: u64) -> Result<()> {
    if count > MAX_VALUES {
        let cause = format!("a tag declares {count} values, but the limit is {MAX_VALUES}");
        return Err(Error::limit(cause));
    }
    if count > len {
        return Err(Error::invalid(format!(
            "the file is truncated: a tag declares {count} values"
        )));
    }
    check_room(count as usize * BYTES_A_VALUE)
}

pub(super) struct Patched<R> {
    file: R,
    at: u64,
    patches: Vec<(u64, u8)>,
}

impl<R: Read> Read for Patched<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.file.read(buffer)?;
        for &(at, byte) in &self.patches {
            if let Some(index) = at.checked_sub(self.at).filter(|&index| index < count as u64) {
                buffer[index as usize] = byte;
            }
        }
        self.at += count as u64;
        Ok(count)
    }
}

impl<R: Seek> Seek for Patched<R> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.at = self.file.seek(to)?;
        Ok(self.at)
    }
}
