//! The argument `DIRECTIONS`: a table of directions, angles or targets, or even directions by name.

use std::fmt::Display;
use std::num::NonZeroU32;
use std::ops::Range;
use std::path::Path;

use anyhow::Result;
use bulkcast::io::{Expect, Layout};
use bulkcast::{Floats, Points, Precision, directions};

use crate::memory::collect;
use crate::options::usage;
use crate::output;
use crate::picture::Up;
use crate::stream::Table;
use crate::vector::combine;

/// Directions may have any length, but longer ones are more likely to be places or degrees.
const LONGEST: f64 = 50.0;

pub struct Directions {
    /// Three numbers for each, in the table's precision.
    heads: Floats,
    pub weights: Option<Floats>,
    /// Whether they depend on which axis is up.
    pub are_upright: bool,
}

fn warn(path: &Path, problem: impl Display) {
    output::warn(format_args!("{}: {problem}", path.display()));
}

impl Directions {
    pub fn read(path: &Path, are_targets: bool, up: Up) -> Result<Self> {
        match path.to_str().and_then(|text| text.split_once(':')) {
            Some(("sphere" | "hemisphere", _)) if are_targets => {
                Err(usage("--targets needs a table of x y z"))
            }
            Some((kind @ ("sphere" | "hemisphere"), count)) => {
                let count = count.parse::<NonZeroU32>().map_err(|_| {
                    usage(format!("`{kind}:` needs a number of directions, as in {kind}:145"))
                })?;
                let heads = match kind {
                    "sphere" => directions::sphere(count.get() as usize),
                    _ => directions::hemisphere(count.get() as usize, up.basis()[2]),
                };
                Ok(Self {
                    heads: Floats::F64(heads?.into_flattened()),
                    weights: None,
                    are_upright: kind != "sphere",
                })
            }
            _ => Self::of_table(path, are_targets, up),
        }
    }

    fn of_table(path: &Path, are_targets: bool, up: Up) -> Result<Self> {
        let mut table = Table::open(path, Expect::Directions)?;
        table.read(usize::MAX)?;
        let (names, values) = (table.chunk().layout.columns(), &table.chunk().values);
        let (width, cells) =
            (names.len(), &collect((0..values.len()).filter_map(|at| values.get(at)))?);
        if let Some(at) = cells.iter().position(|cell| !cell.is_finite()) {
            let cause = format!("{} is {}, but must be finite", names[at % width], cells[at]);
            return Err(table.row_error(at / width, cause));
        }
        if cells.is_empty() {
            warn(path, "the table has no rows, so every count is 0");
        }
        if let Layout::Angles | Layout::WeightedAngles = table.chunk().layout {
            if are_targets {
                return Err(usage("--targets needs a table of x y z, not of angles"));
            }
            if let Some(row) = cells.chunks(width).position(|row| row[1].abs() > 90.0) {
                let cause =
                    format!("elevation is {}, but must be from -90 to 90", cells[row * width + 1]);
                return Err(table.row_error(row, cause));
            }
            return Self::of_angles(path, cells, width, up);
        }
        if !are_targets
            && cells.chunks(width).any(|row| row[..3].iter().any(|it| it.abs() > LONGEST))
        {
            warn(
                path,
                "the rows are read as directions x y z; for places give --targets, and for angles a header `azimuth,elevation`",
            );
        }
        let weights = (width > 3).then(|| columns(values, width, 3..4)).transpose()?;
        Ok(Self { heads: columns(values, width, 0..3)?, weights, are_upright: false })
    }

    /// From rows of an azimuth and an elevation in degrees, and perhaps a weight. North is to the model's back.
    fn of_angles(path: &Path, cells: &[f64], width: usize, up: Up) -> Result<Self> {
        let (all, rows) = (cells.len() / width, || cells.chunks(width).filter(|row| row[1] >= 0.0));
        if all > 1 && cells.chunks(width).all(|row| row[0].abs() < 6.3 && row[1].abs() < 1.6) {
            warn(path, "angles are read as degrees, but these are as small as radians");
        }
        if let below @ 1.. = all - rows().count() {
            output::note(format_args!(
                "note: {}: {below} of {all} rows are below the horizon, and are left out",
                path.display()
            ));
        }
        let direction = |row: &[f64]| {
            combine(&up.basis(), directions::from_angles(row[0].to_radians(), row[1].to_radians()))
        };
        let weights = (width > 2).then(|| collect(rows().map(|row| row[2]))).transpose()?;
        let heads = Floats::F64(collect(rows().flat_map(direction))?);
        Ok(Self { heads, weights: weights.map(Floats::F64), are_upright: true })
    }

    pub fn len(&self) -> usize {
        self.heads.len() / 3
    }

    /// That of the weights is the same.
    pub fn precision(&self) -> Precision {
        self.heads.precision()
    }

    pub fn heads(&self) -> Points<'_> {
        (&self.heads).into()
    }
}

/// Some columns of a row-major table.
fn columns(values: &Floats, width: usize, wanted: Range<usize>) -> Result<Floats> {
    fn pick<T: Copy>(all: &[T], width: usize, wanted: Range<usize>) -> Result<Vec<T>> {
        collect(all.chunks(width).flat_map(|row| &row[wanted.clone()]).copied())
    }
    Ok(match values {
        Floats::F32(all) => Floats::F32(pick(all, width, wanted)?),
        Floats::F64(all) => Floats::F64(pick(all, width, wanted)?),
    })
}
