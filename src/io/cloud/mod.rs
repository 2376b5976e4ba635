//! Point clouds, as tables of binary records.

mod las;

use std::io::{self, Read};

use super::model::ply;
use super::scalar::{ByteOrder, Scalar};
use super::source::{Source, Stream};
use super::{Error, Result};
use crate::memory::TryGrow;

pub(super) use las::has_signature as has_las_signature;

/// About how much of a file is converted at a time.
pub(super) const BLOCK_BYTES: usize = 64 << 10;

/// A cloud's points. The first three fields are `x`, `y` and `z`, in the file's coordinates.
pub(super) struct Records {
    /// A record has these one after the other, with nothing between them.
    pub fields: Vec<(String, Scalar)>,
    pub order: ByteOrder,
    /// How many records the file's header promises.
    pub count: u64,
    /// The records, and nothing after them.
    pub stream: Stream,
}

/// Whether a file that starts so is one for [`open`].
pub(super) fn has_signature(head: &[u8]) -> bool {
    las::has_signature(head) || ply::has_signature(head)
}

pub(super) fn open(source: Source) -> Result<Records> {
    if las::has_signature(&source.head) { las::open(source) } else { ply::points::open(source) }
}

/// A stream of what `fill` puts into an empty vector, call after call, until that is nothing.
///
/// The records that a call has made before it fails come before its error.
pub(super) fn stream_of(fill: impl FnMut(&mut Vec<u8>) -> Result<()> + Send + 'static) -> Stream {
    Box::new(Blocks { fill: Some(Box::new(fill)), block: Vec::new(), at: 0, error: None })
}

type Fill = Box<dyn FnMut(&mut Vec<u8>) -> Result<()> + Send>;

struct Blocks {
    /// `None` after the end or an error.
    fill: Option<Fill>,
    block: Vec<u8>,
    at: usize,
    error: Option<Error>,
}

impl Read for Blocks {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.at == self.block.len()
            && let Some(fill) = &mut self.fill
        {
            self.block.clear();
            (self.at, self.error) = (0, fill(&mut self.block).err());
            self.fill.take_if(|_| self.block.is_empty() || self.error.is_some());
        }
        if let Some(error) = self.error.take_if(|_| self.at == self.block.len()) {
            return Err(io::Error::other(error));
        }
        let count = (&self.block[self.at..]).read(buffer)?;
        self.at += count;
        Ok(count)
    }
}

/// Reads `count` records of `size` bytes in blocks.
pub(super) struct Fixed<R> {
    pub stream: R,
    size: usize,
    count: u64,
    done: u64,
}

impl<R: Read> Fixed<R> {
    pub fn new(stream: R, size: usize, count: u64) -> Self {
        Self { stream, size, count, done: 0 }
    }

    pub fn is_done(&self) -> bool {
        self.done == self.count
    }

    /// Replaces `block` by the next records. If the file is truncated, it has the whole ones.
    pub fn next(&mut self, block: &mut Vec<u8>) -> Result<()> {
        let wanted = (self.count - self.done).min((BLOCK_BYTES / self.size).max(1) as u64);
        block.clear();
        let bytes = wanted as usize * self.size;
        block.try_grow(bytes)?;
        let result = self.stream.by_ref().take(bytes as u64).read_to_end(block);
        block.truncate(block.len() / self.size * self.size);
        self.done += (block.len() / self.size) as u64;
        if result? < bytes {
            return Err(Error::invalid(format!(
                "the file is truncated: it ends after {} of {} points",
                self.done, self.count
            )));
        }
        Ok(())
    }
}
