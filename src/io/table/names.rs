//! From the names in a header to the columns of a layout.

use Vector::{A, B, C, Centre, Direction, Max, Min, Normal, Numbered, Origin, Plain};

use super::layout::{Expect, Layout, Selection};
use crate::io::error::quote;
use crate::io::{Error, Result};

/// A vector whose x, y and z are three columns.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Vector {
    Plain,
    Origin,
    Direction,
    Normal,
    A,
    B,
    C,
    Centre,
    Min,
    Max,
    Numbered(u8),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Name {
    Axis(Vector, usize),
    Radius,
    TMin,
    TMax,
    Azimuth,
    Elevation,
    Weight,
    /// Of a 4 × 4 matrix, counted row by row.
    Entry(usize),
}

/// The sets of vectors that make a layout. Of two that match, the earlier is the more specific.
const PATTERNS: [(Layout, &[Vector]); 29] = [
    (Layout::Triangles, &[A, B, C]),
    (Layout::Triangles, &[Numbered(0), Numbered(1), Numbered(2)]),
    (Layout::Triangles, &[Numbered(1), Numbered(2), Numbered(3)]),
    (Layout::Rays, &[Origin, Direction]),
    (Layout::Rays, &[A, Direction]),
    (Layout::Rays, &[Numbered(0), Direction]),
    (Layout::Rays, &[Plain, Direction]),
    (Layout::Segments, &[A, B]),
    (Layout::Segments, &[Origin, B]),
    (Layout::Segments, &[Numbered(0), Numbered(1)]),
    (Layout::Segments, &[Numbered(1), Numbered(2)]),
    (Layout::Segments, &[Plain, B]),
    (Layout::Boxes, &[Min, Max]),
    (Layout::Spheres, &[Plain]),
    (Layout::Spheres, &[Centre]),
    (Layout::Spheres, &[C]),
    (Layout::Capsules, &[A, B]),
    (Layout::Capsules, &[Origin, B]),
    (Layout::Capsules, &[Numbered(0), Numbered(1)]),
    (Layout::Capsules, &[Numbered(1), Numbered(2)]),
    (Layout::Points, &[Plain]),
    (Layout::Points, &[Centre]),
    (Layout::Points, &[C]),
    (Layout::PointsWithNormals, &[Plain, Normal]),
    (Layout::PointsWithNormals, &[Centre, Normal]),
    (Layout::PointsWithNormals, &[C, Normal]),
    (Layout::Directions, &[Direction]),
    (Layout::Directions, &[B]),
    (Layout::Directions, &[Plain]),
];

/// The letters and digits of a name in lower case, without a unit in brackets.
fn simplify(name: &[u8]) -> String {
    let name = String::from_utf8_lossy(name).to_lowercase();
    let name = name.split(['(', '[']).next().unwrap_or_default();
    // A separator stays, so that a line split at the wrong one has no known names.
    name.chars().filter(|&c| c.is_alphanumeric() || ",;|".contains(c)).collect()
}

fn parse(name: &[u8], expect: Expect) -> Option<Name> {
    let name = simplify(name);
    let name = name.strip_prefix("ray").unwrap_or(&name);
    // In another kind of table these may stand for anything.
    if expect == Expect::Directions {
        let stem =
            ["solar", "sun"].into_iter().find_map(|it| name.strip_prefix(it)).unwrap_or(name);
        match stem.strip_suffix("angle").unwrap_or(stem) {
            "azimuth" | "az" => return Some(Name::Azimuth),
            "elevation" | "apparentelevation" | "el" | "altitude" | "alt" => {
                return Some(Name::Elevation);
            }
            "weight" | "weights" | "w" => return Some(Name::Weight),
            _ => {}
        }
    }
    match name {
        "radius" | "r" | "rad" | "radii" => return Some(Name::Radius),
        "tmin" | "mint" | "tnear" | "near" | "t0" | "tstart" => return Some(Name::TMin),
        "tmax" | "maxt" | "tfar" | "far" | "t1" | "tend" => return Some(Name::TMax),
        "azimuth" => return Some(Name::Azimuth),
        _ => {}
    }
    if let Some(at) = Layout::SquarePoses.columns().iter().position(|&entry| entry == name) {
        return Some(Name::Entry(at));
    }
    // A rotation and a translation, as papers and KITTI's files have them.
    let parts = ["r11", "r12", "r13", "tx", "r21", "r22", "r23", "ty", "r31", "r32", "r33", "tz"];
    if let Some(at) = parts.iter().position(|&entry| entry == name) {
        return Some(Name::Entry(at));
    }
    ['x', 'y', 'z'].into_iter().enumerate().find_map(|(axis, letter)| {
        let mut stems = name.strip_suffix(letter).into_iter().chain(name.strip_prefix(letter));
        let vector = stems
            .find_map(vector)
            .filter(|&it| it != Normal || expect == Expect::PointsWithNormals);
        Some(Name::Axis(vector?, axis))
    })
}

fn parse_all(header: &[&[u8]], expect: Expect) -> Vec<Option<Name>> {
    let has = |wanted: &str| header.iter().any(|name| simplify(name) == wanted);
    // Beside `g` and `b`, an `r` is red and not a radius.
    let has_colour = has("g") && has("b");
    // pvlib gives both, and the sun shines from the apparent one.
    let unused = [has_colour.then_some("r"), has("apparentelevation").then_some("elevation")];
    header
        .iter()
        .map(|name| parse(name, expect).filter(|_| !unused.contains(&Some(&simplify(name)))))
        .collect()
}

fn vector(stem: &str) -> Option<Vector> {
    Some(match stem {
        "" | "p" | "pos" | "position" | "point" | "coord" | "coordinate" => Plain,
        "o" | "org" | "orig" | "origin" => Origin,
        "d" | "dir" | "direction" => Direction,
        "n" | "normal" => Normal,
        "a" | "from" | "start" | "begin" | "source" | "src" => A,
        "b" | "to" | "end" | "target" | "dest" | "dst" => B,
        "c" => C,
        "center" | "centre" => Centre,
        "min" | "lo" | "low" | "lower" => Min,
        "max" | "hi" | "high" | "upper" => Max,
        _ => match stem.as_bytes().split_last()? {
            (&digit @ b'0'..=b'3', b"" | b"p" | b"v" | b"point" | b"vertex") => {
                Numbered(digit - b'0')
            }
            _ => return None,
        },
    })
}

pub(super) fn is_known(name: &[u8], expect: Expect) -> bool {
    parse(name, expect).is_some()
}

/// Whether the names make any layout, expected or not.
pub(super) fn are_complete(header: &[&[u8]], expect: Expect) -> bool {
    let names = parse_all(header, expect);
    matches(&names, expect).next().is_some()
}

/// The layouts whose columns are all among `names`, each with the names of those columns.
fn matches(names: &[Option<Name>], expect: Expect) -> impl Iterator<Item = (Layout, Vec<Name>)> {
    // Almost any table has some vector that could pass for directions.
    let is_likely = move |&(layout, _): &(Layout, _)| {
        layout != Layout::Directions || expect == Expect::Directions
    };
    let of_vectors = PATTERNS.into_iter().filter(is_likely).map(|(layout, vectors)| {
        let axes = vectors.iter().flat_map(|&v| (0..3).map(move |axis| Name::Axis(v, axis)));
        let radius = layout.columns().contains(&"radius").then_some(Name::Radius);
        (layout, Vec::from_iter(axes.chain(radius)))
    });
    let has_last_row = names.iter().any(|name| matches!(name, Some(Name::Entry(12..))));
    let poses = if has_last_row { Layout::SquarePoses } else { Layout::Poses };
    let of_matrix = (poses, (0..poses.columns().len()).map(Name::Entry).collect());
    let all = of_vectors.chain([of_matrix, (Layout::Angles, vec![Name::Azimuth, Name::Elevation])]);
    all.filter(|(_, needed)| needed.iter().all(|&name| names.contains(&Some(name))))
}

/// Selects columns by name, or by position if the header says nothing that speaks against it.
pub(super) fn select(header: &[&[u8]], expect: Expect) -> Result<Selection> {
    let names = parse_all(header, expect);
    let mut fitting =
        matches(&names, expect).filter(|(layout, _)| expect.layouts().contains(layout));
    let Some((mut layout, mut needed)) = fitting.next() else {
        return match matches(&names, expect).next() {
            Some((layout, _)) => Err(wrong_kind(layout, expect)),
            None => by_position(header, &names, expect),
        };
    };
    // Triangles have a capsule's two points, and so may particles, as an acceleration and a field.
    if let Some((other, _)) =
        fitting.find(|&(other, _)| other != layout && other != Layout::Capsules)
    {
        return Err(Error::invalid(format!(
            "the header names both {} and {}; remove or rename one set",
            layout.describe(),
            other.describe()
        )));
    }
    let range = [Name::TMin, Name::TMax];
    let has_range = range.iter().any(|&end| names.contains(&Some(end)));
    if has_range && layout == Layout::Segments {
        return Err(Error::invalid("the header names tmin or tmax, but a segment has no range"));
    }
    if has_range && layout == Layout::Rays {
        layout = Layout::RaysWithRange;
        needed.extend(range);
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
            [] if range.contains(&name) => Ok(None),
            [column] => Ok(Some(column)),
            _ => Err(Error::invalid(format!("the header names `{canonical}` more than once"))),
        }
    };
    let columns = needed.into_iter().zip(layout.columns()).map(column_of).collect::<Result<_>>()?;
    Ok(Selection { layout, columns, names: header.iter().map(|name| simplify(name)).collect() })
}

pub(super) fn has(names: &[String], name: &str) -> bool {
    names.contains(&simplify(name.as_bytes()))
}

/// The place of the one column called `name` among the simplified `names`.
pub(super) fn position(names: &[String], name: &str) -> Result<usize> {
    let wanted = simplify(name.as_bytes());
    let mut found = (0..names.len()).filter(|&at| names[at] == wanted);
    match (found.next(), found.next()) {
        (Some(at), None) => Ok(at),
        (Some(_), _) => Err(Error::invalid(format!("the header names `{name}` more than once"))),
        (None, _) => Err(Error::invalid(format!("no header names a column `{name}`"))),
    }
}

fn wrong_kind(found: Layout, expect: Expect) -> Error {
    let hint = match (found, expect) {
        (Layout::Segments, Expect::Rays) => "; read the table as segments, or give directions",
        (Layout::Rays, Expect::Segments) => "; read the table as rays, or give end points",
        (Layout::Segments, Expect::Primitives) => "; for capsules, add the column radius",
        _ => "",
    };
    let cause =
        format!("the header names {}, but expected {}", found.describe(), expect.describe());
    Error::invalid(cause + hint)
}

fn by_position(header: &[&[u8]], names: &[Option<Name>], expect: Expect) -> Result<Selection> {
    let simple: Vec<_> = header.iter().map(|name| simplify(name)).collect();
    let is_label = |name: &String| {
        let name = name.as_str();
        ["", "id", "index", "idx", "name", "label", "no", "nr", "row", "ray"].contains(&name)
    };
    let is_misplaced = |(column, name): (usize, &String)| {
        let axis = name.chars().last().and_then(|letter| "xyz".find(letter));
        axis.is_some_and(|axis| axis != column % 3) || simple[..column].contains(name)
    };
    match Selection::by_position(header.len(), expect) {
        Ok(selection)
            // A matrix has too many orders to guess one, and directions have too many meanings.
            if ![Expect::Poses, Expect::Directions].contains(&expect) && names.iter().all(|name| matches!(name, None | Some(Name::Entry(_)))) && !simple.iter().any(is_label)
                && !simple.iter().enumerate().any(is_misplaced) =>
        {
            Ok(selection)
        }
        _ => Err(Error::invalid(format!(
            "the header {} does not name all columns of {}",
            quote(&header.join(&b' ')),
            expect.describe()
        ))),
    }
}
