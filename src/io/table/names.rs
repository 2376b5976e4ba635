//! What the names in a header mean.

use Vector::{A, B, C, Centre, Direction, Max, Min, Normal, Numbered, Origin, Plain};

use super::header::Header;
use super::layout::{Expect, Layout};
use super::spelling::{respelled, simplified, simplify};

/// A vector whose x, y and z are three columns.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Vector {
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
pub(super) enum Name {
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

/// The meaning of a simplified name.
fn parse(name: &str, expect: Expect) -> Option<Name> {
    let name = name.strip_prefix("ray").unwrap_or(name);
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

pub(super) fn parse_all(header: &[String], expect: Expect) -> Vec<Option<Name>> {
    let has = |wanted: &str| header.iter().any(|name| name == wanted);
    // Beside `g` and `b`, an `r` is red and not a radius.
    let has_colour = has("g") && has("b");
    // pvlib gives both, and the sun shines from the apparent one.
    let unused = [has_colour.then_some("r"), has("apparentelevation").then_some("elevation")];
    header
        .iter()
        .map(|name| parse(name, expect).filter(|_| !unused.contains(&Some(name))))
        .collect()
}

pub(super) fn vector(stem: &str) -> Option<Vector> {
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
    parse(&simplify(&String::from_utf8_lossy(name)), expect).is_some()
}

/// Whether the names make any layout, expected or not.
pub(super) fn are_complete(header: &Header, expect: Expect) -> bool {
    let is_complete =
        |names: Vec<String>| matches(&parse_all(&names, expect), expect).next().is_some();
    is_complete(simplified(header)) || is_complete(respelled(header))
}

/// The layouts whose columns are all among `names`, each with the names of those columns.
pub(super) fn matches(
    names: &[Option<Name>],
    expect: Expect,
) -> impl Iterator<Item = (Layout, Vec<Name>)> {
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
