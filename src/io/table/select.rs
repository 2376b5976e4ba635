//! Decides which of a file's columns are those of a layout.

use super::doubts;
use super::header::Header;
use super::layout::{Expect, Layout};
use super::names::{Name, matches, parse_all};
use super::options::Request;
use super::spelling;
use crate::io::{Error, Result};

const RANGE: [Name; 2] = [Name::TMin, Name::TMax];

/// Where in the file each column of a layout is.
pub(super) struct Selection {
    pub layout: Layout,
    /// `None` for an end of a ray's range that the file leaves out.
    pub columns: Vec<Option<usize>>,
    pub header: Header,
    /// Whether nothing but the number of columns has decided.
    pub is_by_position: bool,
    /// The name of a column that is read as `tmin` or `tmax`, although it speaks of a distance.
    pub distance: Option<String>,
    pub warnings: Vec<String>,
}

/// A layout, and the file's column for each of its own.
type Found = (Layout, Vec<Option<usize>>);

impl Selection {
    pub fn new(header: Header, request: Request) -> Result<Self> {
        let mut selection = match &request.options.columns {
            Some(wanted) => Self::of(given(&header, wanted, request)?, header),
            None if header.names.is_empty() => Self::by_position(header, request)?,
            None => Self::by_names(header, request)?,
        };
        selection.warnings.extend(doubts::units(&selection));
        Ok(selection)
    }

    fn of((layout, columns): Found, header: Header) -> Self {
        let (distance, warnings) = Default::default();
        Self { layout, columns, header, is_by_position: false, distance, warnings }
    }

    /// The file's first columns, in their order.
    pub fn leading(layout: Layout, header: Header) -> Self {
        Self::of((layout, (0..layout.columns().len()).map(Some).collect()), header)
    }

    pub fn of_empty_table(expect: Expect) -> Self {
        let layout = expect.layouts()[0];
        Self::leading(layout, Header::unnamed(layout.columns().len()))
    }

    /// Counts so many empty columns before those that it has been made from.
    pub fn skip_margin(&mut self, margin: usize) {
        self.columns.iter_mut().flatten().for_each(|column| *column += margin);
        self.header.width += margin;
        if !self.header.names.is_empty() {
            self.header.names.splice(..0, vec![String::new(); margin]);
        }
    }

    /// The value of a column that the file leaves out.
    pub fn default_value(&self, column: usize) -> f64 {
        if self.layout.columns()[column] == "tmax" { f64::INFINITY } else { 0.0 }
    }

    fn by_position(header: Header, request: Request) -> Result<Self> {
        let (expect, width) = (request.expect, header.width);
        let has_points = match expect {
            Expect::Points => request.is_named_as_cloud,
            _ => request.options.has_radius,
        };
        let layout = match of_width(width, request) {
            _ if has_points && width >= 3 => Layout::Points,
            Some(layout) => layout,
            None => {
                let hint = if width == 3 { request.points_hint() } else { request.columns_hint() };
                let cause = format!("found {width} columns, but expected {}", expect.describe());
                return Err(Error::invalid(cause + hint));
            }
        };
        Ok(Self { is_by_position: true, ..Self::leading(layout, header) })
    }

    fn by_names(header: Header, request: Request) -> Result<Self> {
        let expect = request.expect;
        let (simple, respelled) = (spelling::simplified(&header), spelling::respelled(&header));
        let (names, other_names) = (parse_all(&simple, expect), parse_all(&respelled, expect));
        // Other spellings count only where the usual ones make nothing.
        let found = match named(&names, request)? {
            None => named(&other_names, request)?,
            found => found,
        };
        if let Some(found) = found {
            let mut selection = Self::of(found, header);
            selection.take_distances(&respelled, request);
            return Ok(selection);
        }
        if let Some((layout, _)) = matches(&names, expect).next() {
            return Err(wrong_kind(layout, request));
        }
        let quoted = header.quoted();
        match Self::by_position(header, request) {
            Ok(mut selection) if may_go_by_position(&names, [&simple, &respelled], expect) => {
                let ends = match selection.layout {
                    Layout::Rays => ", and --segments reads two end points",
                    _ => "",
                };
                selection.warnings.push(format!(
                    "the names {quoted} are unknown, so the columns are read in their order as {}{}{ends}",
                    selection.layout.meaning(),
                    request.columns_hint()
                ));
                Ok(selection)
            }
            _ => Err(match matches(&other_names, expect).next() {
                Some((layout, _)) if expect != Expect::Poses => wrong_kind(layout, request),
                _ => Error::invalid(format!(
                    "the header {quoted} does not name all columns of {}{}",
                    expect.describe(),
                    request.columns_hint()
                )),
            }),
        }
    }

    /// Reads a column such as `max_range` as an end of the rays' range, and warns of those that it leaves out.
    fn take_distances(&mut self, respelled: &[String], request: Request) {
        if !matches!(request.expect, Expect::Rays | Expect::Segments) {
            return;
        }
        for (at, name) in respelled.iter().enumerate() {
            let end = spelling::end_of_range(name).map(|end| 6 + usize::from(end == Name::TMax));
            let is_free = |end: &usize| self.columns.get(*end).copied().flatten().is_none();
            match end.filter(is_free) {
                Some(end) if request.expect == Expect::Rays => {
                    self.layout = Layout::RaysWithRange;
                    self.columns.resize(8, None);
                    self.columns[end] = Some(at);
                    self.distance = Some(self.header.name(at));
                }
                _ if self.columns.contains(&Some(at)) => {}
                _ if end.is_some()
                    || (self.layout == Layout::Rays && spelling::is_length(name)) =>
                {
                    self.warnings.push(format!(
                        "the column `{}` is not read, so it does not limit the {}{}",
                        self.header.name(at),
                        if self.layout == Layout::Segments { "segments" } else { "rays" },
                        request.columns_hint()
                    ));
                }
                _ => {}
            }
        }
    }
}

fn of_width(width: usize, request: Request) -> Option<Layout> {
    let points = request.options.has_radius.then_some(&Layout::Points);
    let mut layouts = request.expect.layouts().iter().chain(points);
    layouts.find(|layout| layout.columns().len() == width).copied()
}

/// The columns that the caller has named.
fn given(header: &Header, wanted: &[String], request: Request) -> Result<Found> {
    let mut columns = Vec::new();
    for name in wanted {
        columns.extend(header.find(name)?.into_iter().map(Some));
    }
    let count = columns.len();
    if request.expect == Expect::Rays && count == 7 {
        columns.insert(6, None);
    }
    let layout = of_width(columns.len(), request).ok_or_else(|| {
        let hint = if count == 3 { request.points_hint() } else { "" };
        let expected = request.expect.describe();
        Error::invalid(format!("{count} columns are chosen, but expected {expected}{hint}"))
    })?;
    Ok((layout, columns))
}

/// The expected layout that the names make, if they make one.
fn named(names: &[Option<Name>], request: Request) -> Result<Option<Found>> {
    let expect = request.expect;
    let mut fitting = matches(names, expect).filter(|(it, _)| expect.layouts().contains(it));
    let points = || {
        matches(names, expect).find(|&(it, _)| it == Layout::Points && request.options.has_radius)
    };
    let Some((mut layout, mut needed)) = fitting.next().or_else(points) else { return Ok(None) };
    // Triangles have a capsule's two points, and so may particles, as an acceleration and a field.
    if let Some((other, _)) =
        fitting.find(|&(other, _)| other != layout && other != Layout::Capsules)
    {
        return Err(Error::invalid(format!(
            "the header names both {} and {}; remove or rename one set{}",
            layout.describe(),
            other.describe(),
            request.columns_hint()
        )));
    }
    let has_range = RANGE.iter().any(|&end| names.contains(&Some(end)));
    if has_range && layout == Layout::Segments {
        return Err(Error::invalid("the header names tmin or tmax, but a segment has no range"));
    }
    if has_range && layout == Layout::Rays {
        layout = Layout::RaysWithRange;
        needed.extend(RANGE);
    }
    if names.contains(&Some(Name::Weight)) {
        layout = if layout == Layout::Angles {
            Layout::WeightedAngles
        } else {
            Layout::WeightedDirections
        };
        needed.push(Name::Weight);
    }
    let column_of = |(name, canonical): (Name, &&str)| {
        let found: Vec<_> = (0..names.len()).filter(|&at| names[at] == Some(name)).collect();
        match found[..] {
            [] if RANGE.contains(&name) => Ok(None),
            [column] => Ok(Some(column)),
            _ => Err(Error::invalid(format!(
                "the header names `{canonical}` more than once{}",
                request.columns_hint()
            ))),
        }
    };
    let columns = needed.into_iter().zip(layout.columns()).map(column_of).collect::<Result<_>>()?;
    Ok(Some((layout, columns)))
}

fn wrong_kind(found: Layout, request: Request) -> Error {
    let hint = match (found, request.expect) {
        (Layout::Segments, Expect::Rays) => "; read the table as segments, or give directions",
        (Layout::Rays, Expect::Segments) => "; read the table as rays, or give end points",
        (Layout::Segments, Expect::Primitives) => "; for capsules, add the column radius",
        (Layout::Points, _) => request.points_hint(),
        _ => request.columns_hint(),
    };
    let expected = request.expect.describe();
    Error::invalid(format!("the header names {}, but expected {expected}{hint}", found.describe()))
}

/// Whether a header says nothing against the order of a layout, in either of its `spellings`.
fn may_go_by_position(names: &[Option<Name>], spellings: [&[String]; 2], expect: Expect) -> bool {
    const LABELS: [&str; 10] =
        ["", "id", "index", "idx", "name", "label", "no", "nr", "row", "ray"];
    let is_in_order = |header: &[String]| {
        // No layout is wider, so further columns are not read.
        header.iter().take(16).enumerate().all(|(column, name)| {
            let axis = name.chars().last().and_then(|letter| "xyz".find(letter));
            !LABELS.contains(&name.as_str())
                && axis.is_none_or(|axis| axis == column % 3)
                && !header[..column].contains(name)
        })
    };
    // A matrix has too many orders to guess one, and directions have too many meanings.
    ![Expect::Poses, Expect::Directions].contains(&expect)
        && names.iter().all(|name| matches!(name, None | Some(Name::Entry(_))))
        && spellings.into_iter().all(is_in_order)
}
