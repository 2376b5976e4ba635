//! Tables in text: CSV and its relatives.

mod cells;
mod decimal;
mod dialect;

use std::ops::Range;
use std::vec;

use cells::{
    BadRecord, MAX_CELLS, Separator, before_comment, comment, count, filled, is_missing,
    refuse_summary,
};
use decimal::{Decimals, is_number};
use dialect::{Dialect, Line};

use super::Extras;
use super::integers::IntegerColumn;
use super::kept::Cells;
use super::options::Request;
use super::select::Selection;
use crate::io::lines::{Lines, head_text};
use crate::io::source::Source;
use crate::io::{Error, Result, number};
use crate::memory::{self, TryGrow};

/// The dialect is told from this many lines, or fewer if they are long.
const SAMPLE_LINES: usize = 1000;
const SAMPLE_BYTES: usize = 1 << 20;
/// Past this many lines, a quoted cell is taken for a lost quote.
const MAX_LINES_IN_RECORD: usize = 100;
const MAX_PLAIN_CELLS: usize = 16;

pub(super) struct TextTable {
    /// The lines that were read to tell the dialect. They come before those of `lines`.
    sample: vec::IntoIter<Line>,
    lines: Lines,
    dialect: Dialect,
    decimals: Decimals,
    record: Vec<u8>,
    cells: Vec<Range<usize>>,
    /// The line of each row of the latest chunk.
    row_lines: Vec<u64>,
    /// A kept cell without its quotes.
    unquoted: Vec<u8>,
    /// In a file that counts the points of each scan, the row before which the next count is due.
    end_of_scan: Option<u64>,
    missing_as_nan: bool,
    /// The end of the message about a missing value.
    missing_hint: &'static str,
}

impl TextTable {
    pub fn new(source: Source, request: Request) -> Result<Self> {
        let is_binary = head_text(&source.head).is_none();
        let mut lines = Lines::new(source);
        let (mut sample, mut bytes, mut counted) = (Vec::new(), 0, 0);
        while counted < SAMPLE_LINES && bytes < SAMPLE_BYTES && lines.advance()? {
            let text = memory::copied(lines.text())?;
            // Long comments must not push the first row out of the sample.
            counted += usize::from(comment(&text).is_none() && !text.is_empty());
            bytes += text.len() + 1;
            sample.push(Line { number: lines.number(), text });
        }
        let dialect = Dialect::detect(&sample, request).map_err(|error| match is_binary {
            true => Error::unsupported(
                "the file is binary, but a table must be text, .npy, PLY, LAS or LAZ",
            ),
            false => error,
        })?;
        let decimals = Decimals::new(dialect.has_decimal_commas(&sample));
        let above = sample.iter().take_while(|line| line.number < dialect.first_line);
        let end_of_scan = above.filter_map(|line| count(&line.text)).last();
        sample.retain(|line| line.number >= dialect.first_line);
        let (record, cells, row_lines, unquoted) = Default::default();
        Ok(Self {
            sample: sample.into_iter(),
            lines,
            dialect,
            decimals,
            record,
            cells,
            row_lines,
            unquoted,
            end_of_scan: end_of_scan.filter(|_| request.has_counts),
            missing_as_nan: request.options.missing_as_nan,
            missing_hint: match request.is_query() {
                true => "; --skip-invalid gives such rows an empty answer",
                false => "",
            },
        })
    }

    pub fn selection(&self) -> &Selection {
        &self.dialect.selection
    }

    pub fn line(&self, row_in_chunk: usize) -> Option<u64> {
        self.row_lines.get(row_in_chunk).copied()
    }

    /// Replaces `values` by the next rows. After an error they are the rows before it.
    pub fn read(
        &mut self,
        values: &mut Vec<f64>,
        extras: &mut Extras,
        first_row: u64,
        max_rows: usize,
    ) -> Result<()> {
        values.clear();
        self.row_lines.clear();
        let result = self.append_rows(values, extras, first_row, max_rows);
        values.truncate(self.row_lines.len() * self.selection().columns.len());
        result
    }

    fn append_rows(
        &mut self,
        values: &mut Vec<f64>,
        extras: &mut Extras,
        first_row: u64,
        max_rows: usize,
    ) -> Result<()> {
        let (width, is_plain) = (self.dialect.selection.columns.len(), extras.is_empty());
        while self.row_lines.len() < max_rows {
            self.record.clear();
            let Some(line) = self.append_line()? else { break };
            let row = first_row + self.row_lines.len() as u64;
            let place = |error: Error| error.at_line(line).at_row(row);
            values.try_grow(width)?;
            if is_plain && self.take_plain_record(values).is_some() {
                self.row_lines.try_push(line)?;
            } else if self.take_record(values, row).map_err(place)? {
                if !is_plain {
                    self.take_extras(extras).map_err(place)?;
                }
                self.row_lines.try_push(line)?;
            }
        }
        Ok(())
    }

    /// Appends the next line to the record, and returns its number.
    #[inline]
    fn append_line(&mut self) -> Result<Option<u64>> {
        if let Some(line) = self.sample.next() {
            self.record.try_extend_from_slice(&line.text)?;
            return Ok(Some(line.number));
        }
        if !self.lines.advance()? {
            return Ok(None);
        }
        self.record.try_extend_from_slice(self.lines.text())?;
        Ok(Some(self.lines.number()))
    }

    /// Appends the record's values, and returns whether it was a row.
    fn take_record(&mut self, values: &mut Vec<f64>, row: u64) -> Result<bool> {
        if comment(&self.record).is_some() {
            return self.refuse_row_like_comment().map(|()| false);
        }
        self.split()?;
        if filled(&self.cells) == 0
            && !(self.missing_as_nan && self.cells.len() >= self.dialect.width)
        {
            return Ok(false);
        }
        let start = values.len();
        let Err(error) = self.parse(values) else { return Ok(true) };

        // Rare forms are looked for only now, which keeps them off the path of clean rows.
        values.truncate(start);
        if self.dialect.header.as_ref() == Some(&self.record) {
            return Ok(false);
        }
        if let Some(points) = count(&self.record).filter(|_| self.end_of_scan == Some(row)) {
            self.end_of_scan = row.checked_add(points);
            return Ok(false);
        }
        let length = before_comment(&self.record).len();
        if length == self.record.len() {
            return Err(error);
        }
        self.record.truncate(length);
        self.dialect.separator.split(&self.record, &mut self.cells).map_err(|_| error)?;
        self.parse(values).map(|()| true)
    }

    /// Appends the further cells of a row that has been split.
    fn take_extras(&mut self, extras: &mut Extras) -> Result<()> {
        for column in &mut extras.integers {
            let cell = &self.record[self.cells[column.at].clone()];
            let is_void = || is_missing(cell) || cell.eq_ignore_ascii_case(b"nan");
            match cell.is_empty() || self.missing_as_nan && is_void() {
                true => column.push(Ok(IntegerColumn::ABSENT))?,
                false => column.push(self.decimals.parse(cell))?,
            }
        }
        let has_quotes = !extras.kept.is_empty() && self.record.contains(&b'"');
        for column in &mut extras.kept {
            let mut cell = &self.record[self.cells[column.at].clone()];
            column.has_decimal_commas = self.decimals.has_commas();
            if has_quotes {
                self.dialect.separator.unquote(&self.record, column.at, &mut self.unquoted)?;
                cell = &self.unquoted;
            }
            if let Cells::Texts(texts) = &mut column.cells {
                texts
                    .push_utf8(cell)
                    .map_err(|it| it.within(format!("column {}", column.name())))?;
            }
        }
        Ok(())
    }

    /// A shortcut for the usual row, of plain numbers and single separators, in one pass.
    #[inline]
    fn take_plain_record(&self, values: &mut Vec<f64>) -> Option<()> {
        let Dialect { selection, width, margin, separator, .. } = &self.dialect;
        if !self.decimals.has_points() || *margin > 0 {
            return None;
        }
        let separator = match *separator {
            Separator::Byte(byte) => byte,
            Separator::Spaces => b' ',
        };
        let mut cells = [0.0; MAX_PLAIN_CELLS];
        let mut rest = &self.record[..];
        for (index, cell) in cells.get_mut(..*width)?.iter_mut().enumerate() {
            if index > 0 {
                rest = rest.strip_prefix(&[separator])?;
            }
            (*cell, rest) = number::plain_prefix(rest)?;
        }
        rest.is_empty().then(|| {
            values.extend(selection.columns.iter().enumerate().map(|(column, source)| {
                source.map_or_else(|| selection.default_value(column), |at| cells[at])
            }));
        })
    }

    fn split(&mut self) -> Result<()> {
        for _ in 0..MAX_LINES_IN_RECORD {
            match self.dialect.separator.split(&self.record, &mut self.cells) {
                Ok(()) => return Ok(()),
                Err(BadRecord::Stray) => {
                    return Err(Error::invalid("text follows a closing quote"));
                }
                Err(BadRecord::Open) => self.record.try_push(b'\n')?,
                Err(BadRecord::TooWide) => {
                    return Err(Error::limit(format!("the row has more than {MAX_CELLS} cells")));
                }
            }
            if self.append_line()?.is_none() {
                break;
            }
        }
        Err(Error::invalid("a quote is not closed"))
    }

    fn parse(&mut self, values: &mut Vec<f64>) -> Result<()> {
        let Dialect { selection, width, margin, separator, .. } = &self.dialect;
        let filled = filled(&self.cells);
        if self.cells.len() < *width || filled > *width {
            let hint = match *separator == Separator::Byte(b',') && filled > *width {
                true => "; decimal commas need semicolons between the columns",
                false => "",
            };
            return Err(Error::invalid(format!(
                "the table has {width} columns, but the row has {filled}{hint}"
            )));
        }
        if self.cells[..*margin].iter().any(|cell| !cell.is_empty()) {
            return Err(Error::invalid("the row has a value where the first row has none"));
        }
        if *width > selection.columns.iter().flatten().count() {
            self.cells.iter().try_for_each(|cell| refuse_summary(&self.record[cell.clone()]))?;
        }
        for (column, source) in selection.columns.iter().enumerate() {
            let Some(cell) = source.map(|at| &self.record[self.cells[at].clone()]) else {
                values.push(selection.default_value(column));
                continue;
            };
            values.push(match self.decimals.parse(cell) {
                Ok(value) => value,
                Err(_) if self.missing_as_nan && is_missing(cell) => f64::NAN,
                Err(error) => return Err(self.cell_error(error, cell, column)),
            });
        }
        Ok(())
    }

    /// Names the `column` of the layout as the header does, and says what to do about a missing value.
    #[cold]
    fn cell_error(&self, error: Error, cell: &[u8], column: usize) -> Error {
        let selection = &self.dialect.selection;
        let name = selection.columns[column].and_then(|at| selection.header.names.get(at));
        let name = name.map_or(selection.layout.columns()[column], String::as_str);
        match is_missing(cell) {
            true => Error::invalid(format!("{error}{}", self.missing_hint)),
            false => error,
        }
        .within(format!("column {}", name.replace(char::is_control, " ")))
    }

    /// In a first column of labels, `#7` may be a label as well as a row commented out.
    fn refuse_row_like_comment(&self) -> Result<()> {
        let Dialect { selection, width, separator, .. } = &self.dialect;
        let cells = separator.all_cells(&self.record);
        let is_value = |cell: &&[u8]| is_number(cell) || self.missing_as_nan && is_missing(cell);
        let is_spaced = comment(&self.record).is_some_and(|text| text.starts_with(b" "));
        if !is_spaced
            && cells.iter().skip(*width).all(|cell| cell.is_empty())
            && selection.columns.iter().flatten().all(|&at| cells.get(at).is_some_and(is_value))
        {
            return Err(Error::invalid(
                "the line may be a comment or a row; quote its first cell, or put a space after \
                 the comment sign",
            ));
        }
        Ok(())
    }
}
