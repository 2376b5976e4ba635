//! Splits a record into cells.
//!
//! The `csv` crate has no runs of spaces as a separator, and accepts a stray quote, which would
//! swallow rows without a word.

use std::ops::Range;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Separator {
    Byte(u8),
    /// Any run of spaces and tabs.
    Spaces,
}

pub(super) const COMMA: Separator = Separator::Byte(b',');
pub(super) const SEMICOLON: Separator = Separator::Byte(b';');
/// In the order in which they are tried.
pub(super) const SEPARATORS: [Separator; 5] =
    [Separator::Byte(b'\t'), SEMICOLON, Separator::Byte(b'|'), COMMA, Separator::Spaces];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum BadQuote {
    /// The cell may go on in the next line.
    Open,
    /// Text follows the closing quote.
    Stray,
}

impl Separator {
    /// Finds the cells of `record`, without their quotes and the spaces around them.
    pub fn split(self, record: &[u8], cells: &mut Vec<Range<usize>>) -> Result<(), BadQuote> {
        cells.clear();
        let skip_padding = |mut at: usize| {
            while record.get(at).is_some_and(|&b| is_space(b) && self != Self::Byte(b)) {
                at += 1;
            }
            at
        };
        let mut start = skip_padding(0);
        loop {
            let end;
            if record.get(start) == Some(&b'"') {
                let close = closing_quote(record, start + 1).ok_or(BadQuote::Open)?;
                end = close + 1 + self.find(&record[close + 1..]);
                if !record[close + 1..end].trim_ascii().is_empty() {
                    return Err(BadQuote::Stray);
                }
                let padding = close - start - 1 - record[start + 1..close].trim_ascii_start().len();
                cells.push(trim_end(record, start + 1 + padding..close));
            } else {
                end = start + self.find(&record[start..]);
                cells.push(trim_end(record, start..end));
            }
            start = skip_padding(end + 1);
            if end == record.len() || (self == Self::Spaces && start == record.len()) {
                return Ok(());
            }
        }
    }

    /// The cells of a line up to the last that is not empty, or none if its quotes are bad.
    pub fn cells(self, line: &[u8]) -> Vec<&[u8]> {
        let mut cells = Vec::new();
        if self.split(line, &mut cells).is_err() {
            cells.clear();
        }
        cells[..filled(&cells)].iter().map(|cell| &line[cell.clone()]).collect()
    }

    /// The position of the first separator, or the length.
    #[inline]
    fn find(self, text: &[u8]) -> usize {
        match self {
            Self::Byte(byte) => memchr::memchr(byte, text),
            Self::Spaces => memchr::memchr2(b' ', b'\t', text),
        }
        .unwrap_or(text.len())
    }
}

/// The number of cells up to the last that is not empty.
pub(super) fn filled(cells: &[Range<usize>]) -> usize {
    cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
}

fn is_space(byte: u8) -> bool {
    byte == b' ' || byte == b'\t'
}

#[inline]
fn trim_end(record: &[u8], cell: Range<usize>) -> Range<usize> {
    cell.start..cell.start + record[cell].trim_ascii_end().len()
}

fn closing_quote(record: &[u8], mut from: usize) -> Option<usize> {
    loop {
        let at = from + memchr::memchr(b'"', &record[from..])?;
        if record.get(at + 1) != Some(&b'"') {
            return Some(at);
        }
        from = at + 2;
    }
}

/// The text of a line that is all comment.
pub(super) fn comment(line: &[u8]) -> Option<&[u8]> {
    const SPREADSHEET_ERRORS: [&[u8]; 7] =
        [b"N/A", b"DIV/0!", b"VALUE!", b"NUM!", b"REF!", b"NAME?", b"NULL!"];
    match line.trim_ascii_start() {
        [b'#', text @ ..] if SPREADSHEET_ERRORS.iter().any(|e| text.starts_with(e)) => None,
        [b'#' | b'%', text @ ..] | [b'/', b'/', text @ ..] => Some(text),
        _ => None,
    }
}

/// A line without a final comment, which starts with ` # `.
pub(super) fn before_comment(line: &[u8]) -> &[u8] {
    let starts = |w: &[u8]| is_space(w[0]) && w[1] == b'#' && is_space(w[2]);
    &line[..line.windows(3).position(starts).unwrap_or(line.len())]
}
