//! Height grids, from ESRI's text format and GeoTIFF.

mod esri;
mod geotiff;

pub(in crate::io) use esri::has_header as has_esri_header;
pub(in crate::io) use geotiff::has_signature as has_tiff_signature;

use super::Mesh;
use crate::io::source::Source;
use crate::io::warning::Warnings;
use crate::io::{Error, Result};
use crate::{Floats, HeightGrid};

const MAX_CELLS: u64 = 400_000_000;
/// Writers round the largest floats in many ways, so everything from here on is one no-data value.
const EXTREME: f32 = 3.4e38;
/// What makes a grid in degrees usable.
const PROJECT: &str = "project it first, as with `gdalwarp -t_srs EPSG:CODE IN OUT.tif`";

struct Grid {
    /// Row by row. A cell without data has NaN.
    heights: Vec<f64>,
    columns: usize,
    /// Takes (column, row, 1) to the centre of that cell.
    matrix: [[f64; 3]; 2],
}

pub(super) fn read_esri(source: Source) -> Result<Mesh> {
    read(source, esri::read)
}

pub(super) fn read_geotiff(source: Source) -> Result<Mesh> {
    read(source, geotiff::read)
}

fn read(source: Source, reader: fn(Source) -> Result<Grid>) -> Result<Mesh> {
    let (meter, warnings) = (source.meter.clone(), source.warnings.clone());
    let Grid { heights, columns, matrix } = reader(source)?;
    let grid = HeightGrid::new(&heights, columns).transform(matrix);
    let grid = meter.monitor().map_or(grid, |monitor| grid.monitor(monitor));
    let terrain = grid.mesh().map_err(|error| match error {
        crate::Error::Cancelled => Error::cancelled(),
        // A grid within the limit has too few cells to be too large in any other way.
        crate::Error::TooLarge(cause) => Error::out_of_memory(cause),
        crate::Error::Invalid { row, fault, .. } => {
            Error::invalid(format!("in row {row} of the grid, {fault}"))
        }
        _ => Error::invalid("the grid's origin and cell size do not give each cell its own place"),
    })?;
    if terrain.triangles.is_empty() {
        warnings.add("the model is empty: the grid has no three neighbouring cells with heights");
    }
    let vertices = Floats::F64(terrain.vertices.into_flattened());
    Ok(Mesh { vertices, triangles: terrain.triangles, faces: None })
}

/// The number of cells, if that is within the limit.
fn count_cells(columns: u64, rows: u64) -> Result<usize> {
    match columns.checked_mul(rows) {
        Some(cells @ ..=MAX_CELLS) => Ok(cells as usize),
        _ => Err(Error::limit(format!(
            "the grid declares {columns} × {rows} cells, but the limit is {} million; \
             crop or thin it with `gdal_translate -projwin` or `-outsize`",
            MAX_CELLS / 1_000_000
        ))),
    }
}

/// Makes NaN of the heights that stand for `no_data`, and returns whether there were any.
///
/// Writers often round only one of the two to `f32`, so that is the precision of the comparison.
fn leave_out(heights: &mut [f64], no_data: f64) -> bool {
    let rounded = |value: f64| (value as f32).clamp(-EXTREME, EXTREME);
    let (no_data, mut found) = (rounded(no_data), false);
    for height in heights {
        let is_absent = rounded(*height) == no_data;
        *height = if is_absent { f64::NAN } else { *height };
        found |= is_absent;
    }
    found
}

/// Warns of a height that is more likely a mark for no data.
fn warn_of_fillers(heights: &[f64], warnings: &Warnings) {
    let is_extreme = |value: f64| value.abs() >= EXTREME.into();
    let is_filler = |it: &&f64| [-9999.0, -32767.0, -32768.0].contains(it) || is_extreme(**it);
    if let Some(&value) = heights.iter().find(is_filler) {
        let value = if is_extreme(value) { format!("{value:e}") } else { value.to_string() };
        warnings.add(format!(
            "{value} was read as a height, since it is not the file's no-data value; \
             `gdal_translate -a_nodata {value}` makes it that"
        ));
    }
}
