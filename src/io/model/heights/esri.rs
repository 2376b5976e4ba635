//! ESRI's ASCII grid: a header of keys and values, and then the heights from north to south.

use super::{Grid, PROJECT, count_cells, leave_out, warn_of_fillers};
use crate::io::error::quote;
use crate::io::lines::{Lines, head_text, words};
use crate::io::source::Source;
use crate::io::{Error, Result, number};
use crate::memory::{self, TryGrow};

/// The format's no-data value for a header that names none.
const DEFAULT_NO_DATA: f64 = -9999.0;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Key {
    Columns,
    Rows,
    Corner(usize),
    Centre(usize),
    CellSize,
    Step(usize),
    NoData,
}

impl Key {
    fn of(word: &[u8]) -> Option<Self> {
        Some(match &word[..word.len().min(16)].to_ascii_lowercase()[..] {
            b"ncols" => Self::Columns,
            b"nrows" => Self::Rows,
            b"xllcorner" => Self::Corner(0),
            b"yllcorner" => Self::Corner(1),
            b"xllcenter" | b"xllcentre" => Self::Centre(0),
            b"yllcenter" | b"yllcentre" => Self::Centre(1),
            b"cellsize" => Self::CellSize,
            b"dx" => Self::Step(0),
            b"dy" => Self::Step(1),
            b"nodata_value" | b"nodata" => Self::NoData,
            _ => return None,
        })
    }
}

/// Whether a text starts with the size of a grid and something of its place.
pub(in crate::io) fn has_header(head: &[u8]) -> bool {
    let text = head_text(&head[..head.len().min(4096)]).unwrap_or_default();
    let lines = text.split(['\n', '\r']).map(|line| words(before_comment(line.as_bytes())));
    let keys: Vec<_> =
        lines.filter_map(|mut line| line.next()).take(10).filter_map(Key::of).collect();
    let is_place = |key: &Key| !matches!(key, Key::Columns | Key::Rows | Key::NoData);
    keys.contains(&Key::Columns) && keys.contains(&Key::Rows) && keys.iter().any(is_place)
}

#[derive(Default)]
struct Header {
    values: Vec<(Key, f64)>,
    /// A no-data value that is no number, such as `null`.
    no_data_word: Vec<u8>,
}

impl Header {
    /// Stops at the first line of heights, and says whether there is one.
    fn read(lines: &mut Lines) -> Result<(Self, bool)> {
        let mut header = Self::default();
        while lines.advance_to_words()? {
            let mut words = words(before_comment(lines.text()));
            let name = words.next().unwrap_or_default();
            let Some(key) = Key::of(name) else {
                // What comes before the first key is a title.
                if header.values.is_empty() {
                    continue;
                }
                drop(words);
                return Ok((header, true));
            };
            let (Some(word), None, None) = (words.next(), words.next(), header.get(key)) else {
                let cause = format!("{} must come once, with one value", quote(name));
                return Err(Error::invalid(cause));
            };
            let value = match float(word) {
                Err(_) if key == Key::NoData => {
                    header.no_data_word = memory::copied(word)?;
                    f64::NAN
                }
                value => value?,
            };
            check(key, value).map_err(|rule| {
                Error::invalid(format!("{} is {}, but must be {rule}", quote(name), quote(word)))
            })?;
            header.values.push((key, value));
        }
        Ok((header, false))
    }

    fn get(&self, key: Key) -> Option<f64> {
        self.values.iter().find(|it| it.0 == key).map(|it| it.1)
    }

    /// The centre of the cell that is least on an axis, and the step to the next.
    fn axis(&self, axis: usize) -> Result<(f64, f64)> {
        let letter = ["x", "y"][axis];
        let step = self.get(Key::Step(axis)).or(self.get(Key::CellSize));
        let step = step.ok_or_else(|| lacks(&format!("`cellsize` or `d{letter}`")))?;
        match (self.get(Key::Corner(axis)), self.get(Key::Centre(axis))) {
            (Some(corner), None) => Ok((corner + step / 2.0, step)),
            (None, Some(centre)) => Ok((centre, step)),
            _ => Err(lacks(&format!("one of `{letter}llcorner` and `{letter}llcenter`"))),
        }
    }
}

fn check(key: Key, value: f64) -> std::result::Result<(), &'static str> {
    match key {
        Key::NoData => Ok(()),
        _ if !value.is_finite() => Err("finite"),
        Key::Columns | Key::Rows if value < 1.0 || value.fract() != 0.0 => {
            Err("a positive integer")
        }
        Key::CellSize | Key::Step(_) if value <= 0.0 => Err("positive"),
        _ => Ok(()),
    }
}

/// A `#` after a point starts no comment, since old programs on Windows write NaN as `-1.#QNAN`.
fn before_comment(line: &[u8]) -> &[u8] {
    let start = memchr::memchr_iter(b'#', line).find(|&at| !line[..at].ends_with(b"."));
    &line[..start.unwrap_or(line.len())]
}

fn lacks(what: &str) -> Error {
    Error::invalid(format!("the grid's header needs {what}"))
}

/// Grids have no separators of thousands, so a comma is a decimal comma.
fn float(word: &[u8]) -> Result<f64> {
    let Some(comma) = memchr::memchr(b',', word).filter(|&at| at + 1 < word.len()) else {
        return number::float(word);
    };
    let mut text = memory::copied(word)?;
    text[comma] = b'.';
    number::float(&text).or_else(|_| number::float(word))
}

pub(super) fn read(source: Source) -> Result<Grid> {
    let warnings = source.warnings.clone();
    let (header, mut grid) = Lines::new(source).parse(read_lines)?;
    match header.get(Key::NoData) {
        Some(value) => _ = leave_out(&mut grid.heights, value),
        None if leave_out(&mut grid.heights, DEFAULT_NO_DATA) => warnings.add(format!(
            "cells of {DEFAULT_NO_DATA} were left out, as that is the format's default for no data; \
             a `NODATA_value` line in the header settles it"
        )),
        None => {}
    }
    warn_of_fillers(&grid.heights, &warnings);
    // Most grids in degrees have cells of 30 seconds or less, and few others have any so small.
    let [[dx, _, x], [_, dy, y]] = grid.matrix;
    if dx.max(-dy) < 0.01 && (1.0..=360.0).contains(&x.abs().max(y.abs())) && y.abs() <= 90.0 {
        warnings.add(format!("x and y look like degrees, which the heights are not in; {PROJECT}"));
    }
    Ok(grid)
}

fn read_lines(lines: &mut Lines) -> Result<(Header, Grid)> {
    let (header, mut has_line) = Header::read(lines)?;
    let columns = header.get(Key::Columns).ok_or_else(|| lacks("`ncols`"))? as u64;
    let rows = header.get(Key::Rows).ok_or_else(|| lacks("`nrows`"))? as u64;
    let cells = count_cells(columns, rows)?;
    let ((west, dx), (south, dy)) = (header.axis(0)?, header.axis(1)?);
    let mut heights = Vec::new();
    while has_line {
        read_heights(before_comment(lines.text()), &header.no_data_word, &mut heights)?;
        if heights.len() > cells {
            let cause = format!("the grid has more than its header's {columns} × {rows} heights");
            return Err(Error::invalid(cause));
        }
        has_line = lines.advance()?;
    }
    if heights.len() < cells {
        return Err(Error::invalid(format!(
            "the file is truncated: it ends after {} of {columns} × {rows} heights",
            heights.len()
        )));
    }
    let matrix = [[dx, 0.0, west], [0.0, -dy, south + (rows - 1) as f64 * dy]];
    Ok((header, Grid { heights, columns: columns as usize, matrix }))
}

/// A row may take any number of lines.
fn read_heights(line: &[u8], no_data: &[u8], heights: &mut Vec<f64>) -> Result<()> {
    let mut rest = line.trim_ascii_start();
    while !rest.is_empty() {
        let (height, after) = match number::plain_prefix(rest) {
            Some(it) if it.1.first().is_none_or(u8::is_ascii_whitespace) => it,
            _ => {
                let end = rest.iter().position(u8::is_ascii_whitespace).unwrap_or(rest.len());
                let (word, after) = rest.split_at(end);
                (if word == no_data { f64::NAN } else { float(word)? }, after)
            }
        };
        heights.try_push(height)?;
        rest = after.trim_ascii_start();
    }
    Ok(())
}
