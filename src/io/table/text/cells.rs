//! Splits a record into cells.
//!
//! The `csv` crate has no runs of spaces as a separator, and accepts a stray quote, which would
//! swallow rows without a word.

use std::ops::Range;

use crate::io::Error;
use crate::io::error::quote;
use crate::memory::{self, TryGrow};

pub(super) const MAX_CELLS: usize = 1 << 20;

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
pub(super) enum BadRecord {
    /// The cell may go on in the next line.
    Open,
    /// Text follows the closing quote.
    Stray,
    /// It has more than [`MAX_CELLS`].
    TooWide,
}

impl Separator {
    /// Finds the cells of `record`, without their quotes and the spaces around them.
    #[inline]
    pub fn split(self, record: &[u8], cells: &mut Vec<Range<usize>>) -> Result<(), BadRecord> {
        cells.clear();
        self.scan(
            record,
            #[inline(always)]
            |mut cell, is_quoted| {
                if is_quoted {
                    cell.start = cell.end - record[cell.clone()].trim_ascii_start().len();
                }
                cells.push(trim_end(record, cell));
            },
        )
    }

    /// Puts in `text` the cell at this `index` as its writer meant it: between quotes, with its spaces.
    pub fn unquote(self, record: &[u8], index: usize, text: &mut Vec<u8>) -> memory::Result<()> {
        let (mut at, mut found) = (0, (0..0, false));
        let find = |cell, is_quoted| {
            if at == index {
                found = (cell, is_quoted);
            }
            at += 1;
        };
        // The record has been split before.
        self.scan(record, find).ok();
        let (cell, is_quoted) = (&record[found.0], found.1);
        text.clear();
        if !is_quoted {
            return text.try_extend_from_slice(cell.trim_ascii_end());
        }
        let mut is_first_of_two = false;
        text.try_extend(cell.iter().copied().filter(|&byte| {
            is_first_of_two = byte == b'"' && !is_first_of_two;
            !is_first_of_two
        }))
    }

    /// Calls `take` with each cell, and whether there are quotes around it.
    #[inline(always)]
    fn scan(
        self,
        record: &[u8],
        mut take: impl FnMut(Range<usize>, bool),
    ) -> Result<(), BadRecord> {
        let skip_padding = |mut at: usize| {
            while record.get(at).is_some_and(|&b| is_space(b) && self != Self::Byte(b)) {
                at += 1;
            }
            at
        };
        let mut start = skip_padding(0);
        for _ in 0..MAX_CELLS {
            let end;
            if record.get(start) == Some(&b'"') {
                let close = closing_quote(record, start + 1).ok_or(BadRecord::Open)?;
                end = close + 1 + self.find(&record[close + 1..]);
                if !record[close + 1..end].trim_ascii().is_empty() {
                    return Err(BadRecord::Stray);
                }
                take(start + 1..close, true);
            } else {
                end = start + self.find(&record[start..]);
                take(start..end, false);
            }
            start = skip_padding(end + 1);
            if end == record.len() || (self == Self::Spaces && start == record.len()) {
                return Ok(());
            }
        }
        Err(BadRecord::TooWide)
    }

    /// The cells of a line up to the last that is not empty, or none if its quotes are bad.
    pub fn cells(self, line: &[u8]) -> Vec<&[u8]> {
        let mut cells = self.all_cells(line);
        while cells.pop_if(|cell| cell.is_empty()).is_some() {}
        cells
    }

    /// The same with the empty ones at the end.
    pub fn all_cells(self, line: &[u8]) -> Vec<&[u8]> {
        let mut cells = Vec::new();
        if self.split(line, &mut cells).is_err() {
            cells.clear();
        }
        cells.into_iter().map(|cell| &line[cell]).collect()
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

/// Each follows a `#`.
const SPREADSHEET_ERRORS: [&[u8]; 7] =
    [b"N/A", b"DIV/0!", b"VALUE!", b"NUM!", b"REF!", b"NAME?", b"NULL!"];

/// Whether a cell says that it has no value, as spreadsheets, databases, R and pandas spell it.
pub(super) fn is_missing(cell: &[u8]) -> bool {
    const WORDS: [&str; 12] =
        ["", "na", "n/a", "<na>", "null", "none", "nil", "missing", "-", ".", "?", "\\N"];
    WORDS.iter().any(|word| cell.eq_ignore_ascii_case(word.as_bytes()))
        || cell.strip_prefix(b"#").is_some_and(|error| SPREADSHEET_ERRORS.contains(&error))
}

/// The text of a line that is all comment.
pub(super) fn comment(line: &[u8]) -> Option<&[u8]> {
    match line.trim_ascii_start() {
        [b'#', text @ ..] if SPREADSHEET_ERRORS.iter().any(|e| text.starts_with(e)) => None,
        [b'#' | b'%', text @ ..] | [b'/', b'/', text @ ..] => Some(text),
        _ => None,
    }
}

/// The number of a line that has nothing but an integer.
pub(super) fn count(line: &[u8]) -> Option<u64> {
    str::from_utf8(line.trim_ascii()).ok()?.parse().ok()
}

/// A line without a final comment, which starts with ` # `.
pub(super) fn before_comment(line: &[u8]) -> &[u8] {
    let starts = |w: &[u8]| is_space(w[0]) && w[1] == b'#' && is_space(w[2]);
    &line[..line.windows(3).position(starts).unwrap_or(line.len())]
}

/// A spreadsheet's row of totals has numbers in every column, and only its label betrays it.
#[inline]
pub(super) fn refuse_summary(cell: &[u8]) -> Result<(), Error> {
    const LABELS: [&[u8]; 6] = [b"total", b"totals", b"grand total", b"sum", b"mean", b"average"];
    let label = cell.strip_suffix(b":").unwrap_or(cell);
    if LABELS.iter().any(|known| label.eq_ignore_ascii_case(known)) {
        let cause = format!("{} marks a summary; remove the row, or rename it", quote(cell));
        return Err(Error::invalid(cause));
    }
    Ok(())
}
