//! Works out from a table's first lines how it is written and where its rows start.
//!
//! A line is skipped as a title only if it cannot be a damaged row, because a lost row would
//! shift the number of every row after it.

use super::cells::{
    COMMA, SEMICOLON, SEPARATORS, Separator, before_comment, comment, count, is_missing,
};
use super::decimal::{is_number, shows_decimal_comma};
use crate::io::table::header::Header;
use crate::io::table::layout::Expect;
use crate::io::table::names;
use crate::io::table::options::Request;
use crate::io::table::select::Selection;
use crate::io::{Error, Result};

/// The fewest columns of any layout but that of angles.
const MIN_COLUMNS: usize = 3;

pub(super) struct Line {
    pub number: u64,
    pub text: Vec<u8>,
}

pub(super) struct Dialect {
    pub separator: Separator,
    pub selection: Selection,
    /// The cells of a row, up to the last that may have something.
    pub width: usize,
    /// The empty columns to the left of a table that has no known names.
    pub margin: usize,
    /// Rows start at this line number or after it.
    pub first_line: u64,
    pub header: Option<Vec<u8>>,
}

impl Dialect {
    pub fn detect(all: &[Line], request: Request) -> Result<Self> {
        let is_count = |line: &Line| request.has_counts && count(&line.text).is_some();
        let lines: Vec<_> = all.iter().filter(|line| !is_blank(line) && !is_count(line)).collect();
        match named_header(&lines, request) {
            Some((at, separator)) => Self::with_header(&lines[..at], lines[at], separator, request),
            None => Self::from_rows(all, &lines, request),
        }
    }

    /// Whether the separator or any of `lines` shows that commas in numbers are decimal.
    pub fn has_decimal_commas(&self, lines: &[Line]) -> bool {
        let shows = |line: &Line| {
            let cells = self.separator.cells(&line.text);
            let mut selected = self.selection.columns.iter().filter_map(|&at| cells.get(at?));
            selected.any(|cell| shows_decimal_comma(cell))
        };
        let mut rows = lines.iter().filter(|line| line.number >= self.first_line);
        self.separator == SEMICOLON || rows.any(shows)
    }

    fn with_header(
        above: &[&Line],
        header: &Line,
        separator: Separator,
        request: Request,
    ) -> Result<Self> {
        let cells = separator.cells(&header.text);
        let is_row = |line: &&&Line| {
            let row = separator.cells(&line.text);
            !is_comment(line)
                && row.len() == cells.len()
                && numbers(&row) >= MIN_COLUMNS.min(cells.len())
        };
        if let Some(row) = above.iter().find(is_row) {
            let cause = format!("a row comes before the header in line {}", header.number);
            return Err(Error::invalid(cause).at_line(row.number));
        }
        Ok(Self {
            separator,
            selection: Selection::new(Header::of_cells(&cells), request)
                .map_err(|e| e.at_line(header.number))?,
            width: cells.len(),
            margin: 0,
            first_line: header.number + 1,
            header: Some(header.text.clone()),
        })
    }

    /// `lines` are those of `all` that have something.
    fn from_rows(all: &[Line], lines: &[&Line], request: Request) -> Result<Self> {
        let Some((mut sample, separator)) = sample_row(lines) else {
            return Self::without_rows(lines, request.expect);
        };
        let cells_of = |at: usize| separator.cells(before_comment(&lines[at].text));
        let has_gaps = request.options.missing_as_nan;
        if has_gaps {
            let rows = (sample..lines.len()).filter(|&at| !is_comment(lines[at]));
            sample = rows.rev().max_by_key(|&at| numbers(&cells_of(at))).unwrap_or(sample);
        }
        let cells = cells_of(sample);
        // Chosen columns count from the file's first, and the others may be empty.
        let (margin, width) = match request.options.columns {
            Some(_) => {
                let rows = lines[sample..].iter().filter(|line| !is_comment(line));
                let widths = rows.map(|line| separator.all_cells(before_comment(&line.text)).len());
                (0, widths.min().unwrap_or(0).max(cells.len()))
            }
            None => (margin(&cells), cells.len()),
        };
        let widths = cells.len() - margin..=width - margin;
        let is_void = |line: &Line| separator.cells(&line.text).into_iter().all(is_missing);
        let is_row = |line: &&Line| {
            !is_comment(line)
                && (may_be_row(&line.text, separator, cells.len()) || has_gaps && is_void(line))
        };
        let first = lines[..sample].iter().position(is_row).unwrap_or(sample);
        let chosen = request.numbered_columns();
        let first_line = match has_gaps || chosen.is_some() {
            true => first_row_with_gaps(all, lines[first].number, separator, width, &chosen),
            false => lines[first].number,
        };

        let mut above = lines[..first].iter().rev().filter(|line| line.number < first_line);
        let header = above.find_map(|line| {
            let mut names = match comment(&line.text) {
                Some(text) => [widths.start(), widths.end()]
                    .into_iter()
                    .find_map(|&width| names_in_comment(text, width, request))?,
                None => separator.cells(&line.text).get(margin..)?.to_vec(),
            };
            let fits = widths.contains(&names.len());
            names.resize(width - margin, b"");
            fits.then_some((line, names))
        });
        let mut selection = match &header {
            Some((line, names)) => {
                Selection::new(Header::of_cells(names), request).map_err(|e| e.at_line(line.number))
            }
            None => refuse_column_numbers(&lines[first..], separator, cells.len(), &chosen)
                .and_then(|()| Selection::new(Header::unnamed(width - margin), request)),
        }
        .map_err(|error| match margin {
            0 => error.at_line(lines[sample].number),
            _ => error.within("the first cell is empty").at_line(lines[sample].number),
        })?;
        selection.skip_margin(margin);
        let header = header.map(|(line, _)| line.text.clone());
        Ok(Self { separator, selection, width, margin, first_line, header })
    }

    fn without_rows(lines: &[&Line], expect: Expect) -> Result<Self> {
        if let Some(line) = lines.iter().find(|line| !is_comment(line)) {
            let cause = format!("found no rows of numbers, but expected {}", expect.describe());
            return Err(Error::invalid(cause).at_line(line.number));
        }
        let selection = Selection::of_empty_table(expect);
        let width = selection.columns.len();
        Ok(Self { separator: COMMA, selection, width, margin: 0, first_line: 0, header: None })
    }
}

fn is_blank(line: &Line) -> bool {
    line.text.iter().all(|byte| b" \t,;|\"".contains(byte))
}

/// The `cells` in the columns that are `chosen`, or else all.
fn picked<'a>(cells: &[&'a [u8]], chosen: &Option<Vec<usize>>) -> Vec<&'a [u8]> {
    match chosen {
        Some(columns) => columns.iter().filter_map(|&at| cells.get(at).copied()).collect(),
        None => cells.to_vec(),
    }
}

/// Where the rows start, if those right above the line `first` lack some or all of the values that are read.
fn first_row_with_gaps(
    all: &[Line],
    first: u64,
    separator: Separator,
    width: usize,
    chosen: &Option<Vec<usize>>,
) -> u64 {
    let above = all.iter().rev().filter(|line| line.number < first && !is_comment(line));
    let is_row = |line: &&Line| {
        let cells = separator.all_cells(&line.text);
        let is_value = |cell| is_number(cell) || is_missing(cell);
        cells.len() >= width && picked(&cells, chosen).into_iter().all(is_value)
    };
    let rows = above.filter(|line| !line.text.trim_ascii().is_empty()).take_while(is_row);
    rows.last().map_or(first, |line| line.number)
}

fn is_comment(line: &Line) -> bool {
    comment(&line.text).is_some()
}

fn numbers(cells: &[&[u8]]) -> usize {
    cells.iter().filter(|cell| is_number(cell)).count()
}

fn margin(cells: &[&[u8]]) -> usize {
    cells.iter().take_while(|cell| cell.is_empty()).count()
}

/// The separator that makes a line nothing but numbers, if there is one.
fn numeric_separator(line: &Line) -> Option<Separator> {
    SEPARATORS.into_iter().find(|separator| {
        let cells = separator.cells(before_comment(&line.text));
        let cells = &cells[margin(&cells)..];
        cells.len() >= MIN_COLUMNS && numbers(cells) == cells.len()
    })
}

/// The line above the rows that has the names that the caller gives, or else the most known ones, and the last of equals.
fn named_header(lines: &[&Line], request: Request) -> Option<(usize, Separator)> {
    let mut best: Option<(usize, Separator)> = None;
    let (mut most_names, expect) = (2, request.expect);
    for (at, line) in lines.iter().enumerate().filter(|(_, line)| !is_comment(line)) {
        let starts_rows = match best {
            Some((_, separator)) => numbers(&separator.cells(&line.text)) >= MIN_COLUMNS,
            None => false,
        };
        if starts_rows || numeric_separator(line).is_some() {
            break;
        }
        for separator in SEPARATORS.into_iter().rev() {
            let cells = separator.cells(&line.text);
            let mut known = cells.iter().filter(|cell| names::is_known(cell, expect)).count();
            let header = Header::of_cells(&cells);
            if request.options.columns.as_ref().is_some_and(|wanted| header.has_all(wanted)) {
                known = usize::MAX;
            } else if known < MIN_COLUMNS && names::are_complete(&header, expect) {
                known = known.max(MIN_COLUMNS.min(cells.len()));
            }
            if known >= most_names && known > numbers(&cells) {
                (best, most_names) = (Some((at, separator)), known);
            }
        }
    }
    best
}

/// The first line of numbers or, failing that, the first that has some.
fn sample_row(lines: &[&Line]) -> Option<(usize, Separator)> {
    let mut rows = lines.iter().enumerate().filter(|(_, line)| !is_comment(line));
    rows.clone().find_map(|(at, line)| Some((at, numeric_separator(line)?))).or_else(|| {
        rows.find_map(|(at, line)| {
            let count =
                |separator: &Separator| numbers(&separator.cells(before_comment(&line.text)));
            let separator = SEPARATORS.into_iter().rev().max_by_key(count)?;
            (count(&separator) >= 2).then_some((at, separator))
        })
    })
}

fn may_be_row(line: &[u8], separator: Separator, width: usize) -> bool {
    let starts_as_number = |cell: &&&[u8]| {
        let first = cell.iter().find(|byte| !b"+-.([\"".contains(byte));
        is_number(cell) || first.is_some_and(u8::is_ascii_digit)
    };
    let cells = separator.cells(line);
    let numeric = cells.iter().filter(starts_as_number).count();
    let is_mostly_numbers = |separator: &Separator| {
        let cells = separator.cells(line);
        numbers(&cells) >= 2 && 2 * numbers(&cells) > cells.len()
    };
    numbers(&cells) == cells.len()
        || (numeric > 0 && cells.len() == width)
        || SEPARATORS.iter().any(is_mostly_numbers)
}

/// The column names in a comment such as `# x y z` or `# columns: x, y, z`.
fn names_in_comment<'a>(text: &'a [u8], width: usize, request: Request) -> Option<Vec<&'a [u8]>> {
    let (expect, wanted) = (request.expect, request.options.columns.as_ref());
    let text = text.rsplit(|&byte| byte == b':').next()?;
    SEPARATORS.into_iter().find_map(|separator| {
        let mut names = separator.cells(text);
        if names.len() != width {
            names.retain(|name| names::is_known(name, expect));
        }
        let header = Header::of_cells(&names);
        let is_wanted = wanted.is_some_and(|wanted| header.has_all(wanted));
        (names.len() == width && (is_wanted || names::are_complete(&header, expect)))
            .then_some(names)
    })
}

/// pandas heads unnamed columns `0,1,2`, which would pass for a row.
fn refuse_column_numbers(
    rows: &[&Line],
    separator: Separator,
    width: usize,
    chosen: &Option<Vec<usize>>,
) -> Result<()> {
    let [first, others @ ..] = rows else { return Ok(()) };
    let first = separator.cells(&first.text);
    let has_fractions = |line: &&Line| {
        let cells = separator.cells(&line.text);
        let skipped = if chosen.is_some() { 0 } else { margin(&first) };
        let mut finite = picked(cells.get(skipped..)?, chosen);
        finite.retain(|cell| is_number(cell) && cell.iter().any(u8::is_ascii_digit));
        let is_fraction = |cell: &&[u8]| cell.iter().any(|byte| b".,e".contains(byte));
        (!finite.is_empty()).then(|| finite.iter().all(is_fraction))
    };
    let mut labels = first[margin(&first)..].iter().enumerate();
    if first.len() >= width
        && labels.all(|(column, cell)| *cell == column.to_string().as_bytes())
        && others.iter().filter(|line| !is_comment(line)).find_map(has_fractions) == Some(true)
    {
        return Err(Error::invalid(
            "the line counts 0, 1, 2, so it may be a header or a row; put the names of the \
             columns in its place or above it",
        ));
    }
    Ok(())
}
