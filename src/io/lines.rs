//! Numbered lines of text, whatever the encoding and the line ends.
//!
//! Lines are bytes. UTF-16 becomes UTF-8, and every other encoding passes through, since the
//! numbers and keywords of all formats are ASCII.

use std::io::{self, Cursor, Read};
use std::ops::Range;
use std::sync::Arc;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};

use super::error::quote;
use super::source::{Source, Stream};
use super::warning::Warnings;
use super::{Error, Result};
use crate::memory::TryGrow;

pub(super) const MAX_LINE_BYTES: usize = 16 << 20;
const BUFFER_BYTES: usize = 64 << 10;
/// Some Windows tools end a text file with this byte.
const CONTROL_Z: &[u8] = b"\x1a";

pub(super) struct Lines {
    stream: Stream,
    buffer: Vec<u8>,
    unread: Range<usize>,
    current: Range<usize>,
    number: u64,
    after_carriage_return: bool,
    exhausted: bool,
    pub warnings: Warnings,
}

impl Lines {
    pub fn new(source: Source) -> Self {
        Self {
            stream: Box::new(decode(&source.head, source.stream)),
            buffer: vec![0; BUFFER_BYTES],
            unread: 0..0,
            current: 0..0,
            number: 0,
            after_carriage_return: false,
            exhausted: false,
            warnings: source.warnings,
        }
    }

    /// The current line, without its end.
    pub fn text(&self) -> &[u8] {
        let line = &self.buffer[self.current.clone()];
        // Joined files have byte-order marks in the middle too, where the decoder keeps them.
        let mark = Encoding::for_bom(line).filter(|&(encoding, _)| encoding == UTF_8);
        let line = &line[mark.map_or(0, |(_, length)| length)..];
        line.strip_suffix(CONTROL_Z).unwrap_or(line)
    }

    /// The number of the current line, counted from 1.
    pub fn number(&self) -> u64 {
        self.number
    }

    /// Moves to the next line, and returns whether there is one.
    pub fn advance(&mut self) -> Result<bool> {
        let mut searched = 0;
        loop {
            if self.after_carriage_return && !self.unread.is_empty() {
                self.after_carriage_return = false;
                self.unread.start += usize::from(self.buffer[self.unread.start] == b'\n');
            }
            let Range { start, end } = self.unread;
            if let Some(at) = memchr::memchr2(b'\n', b'\r', &self.buffer[start + searched..end]) {
                let stop = start + searched + at;
                self.after_carriage_return = self.buffer[stop] == b'\r';
                (self.current, self.unread) = (start..stop, stop + 1..end);
                self.number += 1;
                return Ok(true);
            }
            if self.exhausted {
                (self.current, self.unread) = (start..end, end..end);
                self.number += u64::from(start < end);
                return Ok(start < end);
            }
            searched = end - start;
            self.fill().map_err(|error| error.at_line(self.number + 1))?;
        }
    }

    /// Moves to the next line that has words before any `#`.
    pub fn advance_to_words(&mut self) -> Result<bool> {
        while self.advance()? {
            if self.words().next().is_some() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The words of the current line, up to any `#`.
    pub fn words(&self) -> impl Iterator<Item = &[u8]> {
        words(before_hash(self.text()))
    }

    /// Runs a parser, and gives its error the line at which it stopped.
    pub fn parse<T>(&mut self, parser: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        parser(self).map_err(|error| error.at_line(self.number.max(1)))
    }

    /// The bytes after the current line, for binary data behind a text header.
    ///
    /// `crlf` says whether a line feed after a carriage return belongs to the header.
    pub fn into_rest(mut self, crlf: bool) -> Result<Stream> {
        self.buffer.truncate(self.unread.end);
        self.buffer.drain(..self.unread.start);
        let mut rest = Cursor::new(self.buffer).chain(self.stream);
        if crlf && self.after_carriage_return {
            let mut first = Vec::new();
            rest.by_ref().take(1).read_to_end(&mut first)?;
            first.pop_if(|byte| *byte == b'\n');
            return Ok(Box::new(Cursor::new(first).chain(rest)));
        }
        Ok(Box::new(rest))
    }

    fn fill(&mut self) -> Result<()> {
        if self.unread.start > 0 {
            self.buffer.copy_within(self.unread.clone(), 0);
        }
        (self.current, self.unread) = (0..0, 0..self.unread.len());
        if self.unread.end == self.buffer.len() {
            if self.buffer.len() >= MAX_LINE_BYTES {
                return Err(line_too_long());
            }
            self.buffer.try_grow(self.buffer.len())?;
            self.buffer.resize(2 * self.buffer.len(), 0);
        }
        match self.stream.read(&mut self.buffer[self.unread.end..]) {
            Ok(0) => self.exhausted = true,
            Ok(count) => self.unread.end += count,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error.into()),
        }
        Ok(())
    }
}

pub(super) fn line_too_long() -> Error {
    Error::limit(format!("the line is longer than {} MiB", MAX_LINE_BYTES >> 20))
}

pub(super) fn words(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty())
}

pub(super) fn before_hash(line: &[u8]) -> &[u8] {
    &line[..memchr::memchr(b'#', line).unwrap_or(line.len())]
}

/// A name from a file.
pub(super) fn decode_name(bytes: &[u8]) -> Result<Arc<str>> {
    let advice = |_| format!("the name {} is not UTF-8; save the file as UTF-8", quote(bytes));
    str::from_utf8(bytes).map(Into::into).map_err(advice).map_err(Error::invalid)
}

/// The text of a stream that starts with `head`, without its byte-order mark.
pub(super) fn decode<R: Read>(head: &[u8], stream: R) -> DecodeReaderBytes<R, Vec<u8>> {
    let mut builder = DecodeReaderBytesBuilder::new();
    builder.encoding(unmarked_utf16(head)).utf8_passthru(true).strip_bom(true).build(stream)
}

/// Recognises UTF-16 without a byte-order mark, as ASCII with a zero in every other byte.
fn unmarked_utf16(head: &[u8]) -> Option<&'static Encoding> {
    let pairs = head[..head.len().min(512)].as_chunks::<2>().0;
    match pairs {
        [] => None,
        _ if pairs.iter().all(|pair| matches!(pair, [1..=255, 0])) => Some(UTF_16LE),
        _ if pairs.iter().all(|pair| matches!(pair, [0, 1..=255])) => Some(UTF_16BE),
        _ => None,
    }
}

/// The start of a file as text, or `None` if it is binary.
pub(super) fn head_text(head: &[u8]) -> Option<String> {
    let mut text = Vec::new();
    decode(head, head).read_to_end(&mut text).ok()?;
    let is_binary = text.iter().any(|&byte| byte < b'\t');
    (!is_binary).then(|| String::from_utf8_lossy(&text).into_owned())
}
