//! The argument `DIRECTIONS`: a table of directions, angles or targets, or even directions by name.

use std::path::Path;

use anyhow::Result;
use bulkcast::io::{Expect, Layout};
use bulkcast::{Floats, Points, Precision, directions};

use crate::options::usage;
use crate::output;
use crate::picture::Up;
use crate::stream::Table;
use crate::vector::{Vec3, combine};

pub struct Directions {
    /// Three numbers for each, in the table's precision.
    heads: Floats,
    pub weights: Option<Floats>,
    /// Whether they depend on which axis is up.
    pub are_upright: bool,
}

impl Directions {
    pub fn read(path: &Path, are_targets: bool, up: Up) -> Result<Self> {
        match path.to_str().and_then(|text| text.split_once(':')) {
            Some(("sphere" | "hemisphere", _)) if are_targets => {
                Err(usage("--targets needs a table of x y z"))
            }
            Some((kind @ ("sphere" | "hemisphere"), count)) => {
                let count = count.parse::<u32>().map_err(|_| {
                    usage(format!("`{kind}:` needs a number of directions, as in {kind}:145"))
                })?;
                let heads = match kind {
                    "sphere" => directions::sphere(count as usize),
                    _ => directions::hemisphere(count as usize, up.basis()[2]),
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
        let (width, cell) = (names.len(), |at| values.get(at).unwrap_or_default());
        if let Some(at) = (0..values.len()).find(|&at| !cell(at).is_finite()) {
            let cause = format!("{} is {}, but must be finite", names[at % width], cell(at));
            return Err(table.row_error(at / width, cause));
        }
        if values.is_empty() {
            output::note(format_args!(
                "warning: {}: the table has no rows, so every count is 0",
                path.display()
            ));
        }
        let are_upright = matches!(table.chunk().layout, Layout::Angles | Layout::WeightedAngles);
        let heads = match are_upright {
            true if are_targets => {
                return Err(usage("--targets needs a table of x y z, not of angles"));
            }
            true => {
                let angles: Vec<_> =
                    (0..values.len()).step_by(width).map(|at| [cell(at), cell(at + 1)]).collect();
                Floats::F64(from_degrees(path, &table, &angles, up)?.into_flattened())
            }
            false => columns(values, width, 0..3),
        };
        let weights =
            (names[width - 1] == "weight").then(|| columns(values, width, width - 1..width));
        Ok(Self { heads, weights, are_upright })
    }

    pub fn len(&self) -> usize {
        self.heads.len() / 3
    }

    pub fn precision(&self) -> Precision {
        self.heads.precision().max(self.weights.as_ref().map_or(Precision::F32, Floats::precision))
    }

    pub fn heads(&self) -> Points<'_> {
        (&self.heads).into()
    }
}

/// Some columns of a row-major table.
fn columns(values: &Floats, width: usize, wanted: std::ops::Range<usize>) -> Floats {
    match values {
        Floats::F32(all) => {
            Floats::F32(all.chunks(width).flat_map(|row| &row[wanted.clone()]).copied().collect())
        }
        Floats::F64(all) => {
            Floats::F64(all.chunks(width).flat_map(|row| &row[wanted.clone()]).copied().collect())
        }
    }
}

/// The directions for each azimuth and elevation, where north is to the model's back.
fn from_degrees(path: &Path, table: &Table, angles: &[[f64; 2]], up: Up) -> Result<Vec<Vec3>> {
    if let Some(row) = angles.iter().position(|[_, elevation]| elevation.abs() > 90.0) {
        return Err(table.row_error(
            row,
            format!("elevation is {}, but must be from -90 to 90", angles[row][1]),
        ));
    }
    let below = angles.iter().filter(|[_, elevation]| *elevation < 0.0).count();
    if below > 0 {
        output::note(format_args!(
            "warning: {}: {below} of {} elevations are below the horizon, and count wherever nothing blocks them",
            path.display(),
            angles.len()
        ));
    }
    if angles.len() > 1
        && angles.iter().all(|[azimuth, elevation]| azimuth.abs() < 6.3 && elevation.abs() < 1.6)
    {
        output::note(format_args!(
            "warning: {}: angles are read as degrees, but these are as small as radians",
            path.display()
        ));
    }
    let direction =
        |angles: &[f64; 2]| directions::from_angles(angles[0].to_radians(), angles[1].to_radians());
    Ok(angles.iter().map(|it| combine(&up.basis(), direction(it))).collect())
}
