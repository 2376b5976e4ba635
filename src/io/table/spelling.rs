//! The ways in which headers spell a name.

use super::header::Header;
use super::names::{Name, vector};

/// Each unit, and its other spellings.
const UNITS: [(&str, &[&str]); 12] = [
    ("km", &["kilometre", "kilometer"]),
    ("m", &["metre", "meter"]),
    ("cm", &["centimetre", "centimeter"]),
    ("mm", &["millimetre", "millimeter"]),
    ("µm", &["μm", "um", "micron"]),
    ("nm", &["nanometre", "nanometer"]),
    ("Å", &["å", "angstrom"]),
    ("ft", &["feet", "foot"]),
    (
        "US ft",
        &["ftus", "ft us", "usft", "us ft", "us survey ft", "us survey foot", "us survey feet"],
    ),
    ("inches", &["inch", "in"]),
    ("degrees", &["deg", "degree", "°"]),
    ("rad", &["radian"]),
];

/// The letters and digits of a name in lower case, without a unit in brackets.
pub(super) fn simplify(name: &str) -> String {
    let name = name.to_lowercase();
    let name = name.split(['(', '[']).next().unwrap_or_default();
    // A separator stays, so that a line split at the wrong one has no known names.
    name.chars().filter(|&c| c.is_alphanumeric() || ",;|".contains(c)).collect()
}

/// A name that ends in a unit, as `x [mm]` and `x_mm` do: what comes before that, and the unit.
fn split_unit(name: &str) -> Option<(&str, &'static str)> {
    let in_brackets = name.split_once(['(', '[']);
    // `x_in` is as likely to go with `x_out`.
    let as_suffix = || name.rsplit_once(['_', ' ', '/']).filter(|&(_, word)| word != "in");
    let (stem, word) = in_brackets.or_else(as_suffix)?;
    let word = word.trim_end_matches([')', ']']).trim().to_lowercase();
    let is_word = |it: &&str| word == *it || (it.len() > 3 && word.strip_suffix('s') == Some(it));
    let (unit, _) =
        UNITS.iter().find(|(unit, others)| is_word(unit) || others.iter().any(is_word))?;
    Some((stem, unit))
}

pub(super) fn unit(name: &str) -> Option<&'static str> {
    split_unit(name).map(|(_, unit)| unit)
}

pub(super) fn simplified(header: &Header) -> Vec<String> {
    header.names.iter().map(|name| simplify(name)).collect()
}

/// The simplified names without their units, and with the usual words for those of surveyors and of arrays.
pub(super) fn respelled(header: &Header) -> Vec<String> {
    const OF_ARRAYS: [(&str, &str); 15] = [
        ("origins", "o"),
        ("directions", "d"),
        ("normals", "n"),
        ("centers", "center"),
        ("centres", "center"),
        ("positions", "p"),
        ("points", "p"),
        ("xyz", "p"),
        ("starts", "a"),
        ("ends", "b"),
        ("vertices", "v"),
        ("vectors", "v"),
        ("pose", ""),
        ("matrix", ""),
        ("transform", ""),
    ];
    const ACROSS: [(&str, &str); 4] =
        [("easting", "x"), ("northing", "y"), ("east", "x"), ("north", "y")];
    const UP: [&str; 9] =
        ["elevation", "elev", "height", "altitude", "alt", "level", "up", "rl", "h"];
    let bare = |name: &String| simplify(split_unit(name).map_or(name, |(stem, _)| stem));
    let names: Vec<_> = header.names.iter().map(bare).collect();
    let has = |wanted: &str| names.iter().any(|name| name == wanted);
    let has_initials = has("e") && has("n");
    // Only beside an easting are these words sure to mean z, and only without a plain one.
    let has_up = (has_initials || names.iter().any(|name| name.contains("east"))) && !has("z");
    let initials = [("e", "x"), ("n", "y")].into_iter().filter(|_| has_initials);
    let axes = ACROSS
        .into_iter()
        .chain(initials)
        .chain(UP.map(|it| (it, "z")).into_iter().filter(|_| has_up));
    let respell = |name: &String| {
        let of_array = OF_ARRAYS
            .iter()
            .find_map(|(word, usual)| Some(format!("{usual}{}", name.strip_prefix(word)?)));
        let of_survey = axes.clone().find_map(|(word, axis)| {
            let stem = name.strip_suffix(word).or_else(|| name.strip_prefix(word))?;
            // A short word is part of too many others.
            (stem.is_empty() || word.len() > 4 || vector(stem).is_some() && word.len() > 2)
                .then(|| format!("{stem}{axis}"))
        });
        of_survey.or(of_array).unwrap_or_else(|| name.clone())
    };
    names.iter().map(respell).collect()
}

/// Whether a respelled name is that of a length along a ray.
pub(super) fn is_length(name: &str) -> bool {
    let name = name.strip_prefix("ray").unwrap_or(name);
    ["range", "distance", "dist", "length", "len", "reach", "limit"].contains(&name)
}

/// The end of a range that a respelled name such as `maxrange` gives as a distance.
pub(super) fn end_of_range(name: &str) -> Option<Name> {
    let ends = [
        ("minimum", Name::TMin),
        ("min", Name::TMin),
        ("maximum", Name::TMax),
        ("max", Name::TMax),
    ];
    let name = name.strip_prefix("ray").unwrap_or(name);
    let is_end = |(word, _): &(&str, Name)| {
        name.strip_prefix(word).or(name.strip_suffix(word)).is_some_and(is_length)
    };
    ends.into_iter().find(is_end).map(|(_, end)| end)
}
