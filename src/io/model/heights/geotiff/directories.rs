//! A look at a TIFF file's directories before the decoder reads them.
//!
//! The decoder allocates whatever a tag declares, so counts are checked here. It is also shown each
//! image with two tags changed:
//!
//! - As plain grey, since heights are the stored numbers. It would invert `WhiteIsZero`, and refuse
//!   palettes and masks.
//! - As wide as its tiles. It reads a tile that passes the image's edge row by row, and then takes
//!   some sound LZW data for truncated.

use std::io::{self, Read, Seek, SeekFrom};

use crate::io::{Error, Result};
use crate::memory;

/// Of one tag, so also the most strips or tiles.
const MAX_VALUES: u64 = 1 << 20;
/// The image and its mask come first, or among its overviews.
const MAX_DIRECTORIES: usize = 64;
/// What the decoder takes for a value, with its copies.
const BYTES_A_VALUE: usize = 64;

const BIG_TIFF: u64 = 43;
const SUBFILE_TYPE: u64 = 254;
const WIDTH: u64 = 256;
const PHOTOMETRIC: u64 = 262;
const TILE_WIDTH: u64 = 322;
const BLACK_IS_ZERO: u32 = 1;
const SHORT: u64 = 3;
const LONG: u64 = 4;
const IS_OVERVIEW: u32 = 1;
const IS_MASK: u32 = 4;

#[derive(Default)]
pub(super) struct Directories {
    /// The columns that are added to the first image.
    pub padding: u32,
    /// The index of its mask, and the columns that are added to that.
    pub mask: Option<(usize, u32)>,
    pub has_more_pages: bool,
    /// Places in the file, with the bytes to show there.
    patches: Vec<(u64, u8)>,
}

/// A tag's single integer, and where its type is in the file.
#[derive(Clone, Copy)]
struct Entry {
    value: u32,
    at: u64,
}

/// What matters here of one image.
#[derive(Default)]
struct Directory {
    kind: Option<Entry>,
    width: Option<Entry>,
    photometric: Option<Entry>,
    tile_width: Option<Entry>,
    /// The most that one of the tags has which are read.
    values: u64,
}

struct Numbers<'a, R> {
    file: &'a mut R,
    is_big_endian: bool,
    /// The size of offsets and of counts of values.
    wide: usize,
}

impl<R: Read + Seek> Numbers<'_, R> {
    fn next(&mut self, size: usize) -> Result<u64> {
        let mut bytes = [0; 8];
        self.file.read_exact(&mut bytes[..size])?;
        if self.is_big_endian {
            bytes[..size].reverse();
        }
        Ok(u64::from_le_bytes(bytes))
    }

    fn directory(&mut self, mut at: u64) -> Result<Directory> {
        let (wide, narrow) = (self.wide, if self.wide == 8 { 8 } else { 2 });
        self.file.seek(SeekFrom::Start(at))?;
        let (tags, mut directory) = (self.next(narrow)?, Directory::default());
        if tags > u16::MAX.into() {
            return Err(Error::invalid(format!("an image declares {tags} tags")));
        }
        at += narrow as u64;
        for at in (0..tags).map(|index| at + index * (4 + 2 * wide as u64)) {
            let (tag, of_type, count) = (self.next(2)?, self.next(2)?, self.next(wide)?);
            // After such a tag, the decoder would lose its place among the others.
            if wide == 8 && !matches!(of_type, 1..=13 | 16..=18) {
                return Err(Error::invalid(format!("tag {tag} has the unknown type {of_type}")));
            }
            let size = if of_type == SHORT { 2 } else { 4 };
            let entry = Entry { value: self.next(size)? as u32, at: at + 2 };
            self.next(wide - size)?;
            let entry = Some(entry).filter(|_| count == 1 && matches!(of_type, SHORT | LONG));
            match tag {
                SUBFILE_TYPE => directory.kind = entry,
                WIDTH => directory.width = entry,
                PHOTOMETRIC => directory.photometric = entry,
                TILE_WIDTH => directory.tile_width = entry,
                _ => {}
            }
            if matches!(tag, 256..=347 | 530 | 33550 | 33922 | 34264 | 34735 | 42112 | 42113) {
                directory.values = directory.values.max(count);
            }
        }
        Ok(directory)
    }

    /// The patches that give an entry another value.
    fn replace(&self, entry: Entry, value: u32, patches: &mut Vec<(u64, u8)>) {
        let value_at = entry.at + 2 + self.wide as u64;
        for (at, size, number) in [(entry.at, 2, LONG), (value_at, 4, value.into())] {
            let place = |byte| if self.is_big_endian { at + size - 1 - byte } else { at + byte };
            patches.extend((0..size).map(|byte| (place(byte), (number >> (8 * byte)) as u8)));
        }
    }

    /// Adds the patches for an image, and returns its padding.
    fn prepare(&self, image: &Directory, patches: &mut Vec<(u64, u8)>) -> u32 {
        image.photometric.inspect(|&entry| self.replace(entry, BLACK_IS_ZERO, patches));
        let Some((width, tile)) = image.width.zip(image.tile_width) else { return 0 };
        let padded = width.value.checked_next_multiple_of(tile.value).unwrap_or(width.value);
        self.replace(width, padded, patches);
        padded - width.value
    }
}

impl Directories {
    pub fn read(file: &mut (impl Read + Seek), len: u64) -> Result<Self> {
        let mut numbers = Numbers { file, is_big_endian: false, wide: 4 };
        numbers.is_big_endian = numbers.next(2)? == u64::from(u16::from_le_bytes(*b"MM"));
        if numbers.next(2)? == BIG_TIFF {
            numbers.wide = 8;
            numbers.next(4)?;
        }
        let (mut all, mut at) = (Self::default(), numbers.next(numbers.wide)?);
        if at == 0 {
            return Err(Error::invalid("the file has no image"));
        }
        for index in 0..MAX_DIRECTORIES {
            if at >= len {
                return Err(Error::invalid("the file is truncated"));
            }
            let image = numbers.directory(at)?;
            let kind = image.kind.map_or(0, |kind| kind.value & (IS_MASK | IS_OVERVIEW));
            if index == 0 {
                check_values(image.values, len)?;
                all.padding = numbers.prepare(&image, &mut all.patches);
            } else if kind == IS_MASK && all.mask.is_none() {
                check_values(image.values, len)?;
                all.mask = Some((index, numbers.prepare(&image, &mut all.patches)));
            } else if kind == 0 {
                all.has_more_pages = true;
                break;
            }
            at = numbers.next(numbers.wide)?;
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
    Ok(memory::check_room(count as usize * BYTES_A_VALUE)?)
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
