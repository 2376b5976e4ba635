//! Signs that a table does not hold what it is read as.

use super::layout::{Expect, Layout};
use super::options::Request;
use super::select::Selection;
use super::spelling::unit;
use crate::Floats;

/// Values are judged from at most this many rows.
const SAMPLE_ROWS: usize = 1000;

/// Warns of columns whose header gives them different units, or radians.
pub(super) fn units(selection: &Selection) -> Option<String> {
    let names = selection.columns.iter().filter_map(|&at| selection.header.names.get(at?));
    let mut units = names.filter_map(|name| Some((name, unit(name)?)));
    if matches!(selection.layout, Layout::Angles | Layout::WeightedAngles) {
        let (name, _) = units.find(|&(_, unit)| unit == "rad")?;
        return Some(format!("`{name}` is in radians, but angles are read as degrees"));
    }
    let (first, unit) = units.next()?;
    let (second, other) = units.find(|&(_, other)| other != unit)?;
    Some(format!(
        "`{first}` is in {unit} and `{second}` in {other}, but the numbers are read as they are; \
         convert them to one unit"
    ))
}

/// The checks that wait for a table's first rows.
pub(super) struct Doubts {
    has_radius: bool,
    is_named_as_cloud: bool,
    /// The ends of the messages about points that are read as something else, and the reverse.
    hints: [&'static str; 2],
}

impl Doubts {
    pub fn new(request: Request) -> Self {
        Self {
            has_radius: request.expect == Expect::Primitives && request.options.has_radius,
            is_named_as_cloud: request.is_named_as_cloud,
            hints: [request.points_hint(), request.columns_hint()],
        }
    }

    /// Warns of a table whose number of columns may have misled.
    pub fn cloud(&self, selection: &Selection, rows: &Floats) -> Option<String> {
        let (layout, [points_hint, columns_hint]) = (selection.layout, self.hints);
        let width = selection.header.width;
        if !selection.is_by_position {
            return None;
        }
        if layout == Layout::Points {
            let mut layouts = Expect::Primitives.layouts().iter();
            let other = layouts.find(|it| it.columns().len() == width)?;
            return (self.has_radius && !self.is_named_as_cloud).then(|| {
                format!(
                    "with --radius, the first three columns are read as points, although the {width} \
                     could be {}{columns_hint}",
                    other.noun()
                )
            });
        }
        let what = match has_colours(rows, layout.columns().len()) {
            _ if points_hint.is_empty() => return None,
            true => "a point cloud with colours",
            false if self.is_named_as_cloud => "a point cloud, by its extension",
            false => return None,
        };
        Some(format!(
            "the file looks like {what}, but is read as {}{points_hint}{columns_hint}",
            layout.noun()
        ))
    }

    /// Warns of a radius that the caller has given for primitives that have their own.
    pub fn unused_radius(&self, layout: Layout) -> Option<String> {
        (self.has_radius && layout == Layout::Spheres).then(|| {
            format!("the spheres keep their own radii in spite of --radius{}", self.hints[1])
        })
    }
}

fn sample(rows: &Floats, width: usize) -> Vec<f64> {
    (0..rows.len().min(SAMPLE_ROWS * width)).filter_map(|at| rows.get(at)).collect()
}

/// Whether coordinates with fractions are followed by three columns of bytes that differ from row to row.
fn has_colours(rows: &Floats, width: usize) -> bool {
    /// Smaller integers are as likely to be sizes or steps.
    const BRIGHT: f64 = 32.0;
    let cells = sample(rows, width);
    let rows = || cells.chunks_exact(width);
    let is_colour = |at: usize| {
        let channel = || rows().map(|row| row[at]);
        channel().all(|it| f64::from(it as u8) == it)
            && channel().any(|it| it >= BRIGHT)
            && channel().any(|it| it != cells[at])
    };
    let has_fractions = |row: &[f64]| row[..3].iter().any(|it| it.fract() != 0.0);
    (3..width.saturating_sub(2)).any(|first| (first..first + 3).all(is_colour))
        && rows().any(has_fractions)
}

/// Warns of a range that is named as a distance, among rays for which `t` is not one.
pub(super) fn distance(selection: &Selection, rows: &Floats) -> Option<String> {
    /// Directions are often written with few digits.
    const TOLERANCE: f64 = 0.01;
    let name = selection.distance.as_ref()?;
    let is_scaled = |row: usize| {
        let squares = (3..6).filter_map(|at| rows.get(8 * row + at)).map(|it| it * it);
        (squares.sum::<f64>().sqrt() - 1.0).abs() > TOLERANCE
    };
    (0..rows.len() / 8).any(is_scaled).then(|| {
        format!(
            "`{name}` limits t, which counts in lengths of the direction, and not every direction \
             has length 1; scale the directions, or confirm the columns with --columns"
        )
    })
}
