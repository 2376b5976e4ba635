//! Decimal points and decimal commas. A file must keep to one, and may not group thousands.

use crate::io::error::quote;
use crate::io::{Error, Result, number};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mark {
    Unknown,
    Point,
    Comma,
}

pub(super) struct Decimals {
    mark: Mark,
    /// Whether the file has shown that `1,234` is not a thousand and more.
    comma_is_decimal: bool,
    scratch: Vec<u8>,
}

impl Decimals {
    pub fn new(comma_is_decimal: bool) -> Self {
        Self { mark: Mark::Unknown, comma_is_decimal, scratch: Vec::new() }
    }

    /// Whether the file has shown that it uses decimal points.
    pub fn has_points(&self) -> bool {
        self.mark == Mark::Point
    }

    /// Whether a comma in a number would be decimal.
    pub fn has_commas(&self) -> bool {
        self.comma_is_decimal && !self.has_points()
    }

    #[inline]
    pub fn parse(&mut self, cell: &[u8]) -> Result<f64> {
        if self.has_points()
            && let Some(value) = number::plain(cell)
        {
            return Ok(value);
        }
        self.parse_any(cell)
    }

    fn parse_any(&mut self, cell: &[u8]) -> Result<f64> {
        let refuse = |why: &str| Err(Error::invalid(format!("{} {why}", quote(cell))));
        if cell.is_empty() {
            return Err(Error::invalid("the cell is empty"));
        }
        let (mark, value) = if cell.contains(&b',') {
            (Mark::Comma, with_comma(cell, &mut self.scratch))
        } else if cell.contains(&b'.') {
            (Mark::Point, number::float(cell))
        } else {
            return number::float(cell);
        };
        let value = match value {
            Ok(value) => value,
            Err(_) if is_grouped(cell) => {
                return refuse("has thousands separators; save the numbers without them");
            }
            Err(_) if mark == Mark::Comma => return refuse("is not a number"),
            Err(error) => return Err(error),
        };
        if self.mark != Mark::Unknown && self.mark != mark {
            return refuse(
                "mixes decimal points and commas with the numbers before it; keep to one, \
                 without thousands separators",
            );
        }
        if mark == Mark::Comma && !self.comma_is_decimal {
            if may_be_thousands(cell) {
                return refuse(
                    "is ambiguous: its comma may be decimal or group thousands; use decimal \
                     points, or semicolons between the columns",
                );
            }
            self.comma_is_decimal = true;
        }
        self.mark = mark;
        Ok(value)
    }
}

fn with_comma(cell: &[u8], scratch: &mut Vec<u8>) -> Result<f64> {
    scratch.clear();
    scratch.extend(cell.iter().map(|&byte| if byte == b',' { b'.' } else { byte }));
    number::float(scratch)
}

/// Whether a cell is a number with either decimal mark.
pub(super) fn is_number(cell: &[u8]) -> bool {
    with_comma(cell, &mut Vec::new()).is_ok()
}

/// Whether a cell is a number whose comma can only be decimal.
pub(super) fn shows_decimal_comma(cell: &[u8]) -> bool {
    cell.contains(&b',') && is_number(cell) && !may_be_thousands(cell)
}

fn may_be_thousands(cell: &[u8]) -> bool {
    let start = cell.iter().position(u8::is_ascii_digit).unwrap_or(0);
    match &cell[start..] {
        [b'1'..=b'9', more @ .., b',', a, b, c] => {
            more.len() <= 2 && [a, b, c].into_iter().all(u8::is_ascii_digit)
        }
        _ => false,
    }
}

fn is_grouped(cell: &[u8]) -> bool {
    let text = String::from_utf8_lossy(cell);
    let mut groups =
        text.trim_start_matches('-').split([',', '.', ' ', '\'', '\u{a0}', '\u{202f}']);
    groups.clone().nth(1).is_some_and(|group| group.len() == 3)
        && groups.all(|group| group.bytes().all(|byte| byte.is_ascii_digit()))
}
