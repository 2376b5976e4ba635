//! A table of primitives, read whole and checked while its lines are known. Points become spheres.

use std::path::Path;

use super::{Model, ModelReader};
use crate::io::source::Source;
use crate::io::{Expect, Layout, Result, TableOptions, TableReader};
use crate::memory::TryGrow;
use crate::{Floats, Precision, pages};

const CHUNK_ROWS: usize = 1 << 14;

pub(super) fn read(source: Source, name: &Path, options: &ModelReader) -> Result<Model> {
    let radius = options.radius.unwrap_or_default();
    let options = TableOptions {
        columns: options.columns.clone(),
        has_radius: options.radius.is_some(),
        ..TableOptions::new()
    };
    let mut reader = TableReader::new(source, name, Expect::Primitives, &options)?;
    let are_points = reader.layout() == Layout::Points;
    // The radius is not rounded to suit the points.
    let is_narrow =
        reader.precision() == Precision::F32 && (!are_points || f64::from(radius as f32) == radius);
    let radius = are_points.then_some(radius);
    let (mut singles, mut doubles) = (Vec::<f32>::new(), Vec::<f64>::new());
    let mut chunk = Floats::default();
    loop {
        // The rows before an unreadable one are checked first.
        let rows = reader.read_chunk(&mut chunk, CHUNK_ROWS);
        match &chunk {
            Floats::F32(values) if is_narrow => {
                append(&mut singles, values, radius.map(|it| it as f32), &reader)?
            }
            Floats::F32(values) => append(&mut doubles, values, radius, &reader)?,
            Floats::F64(values) => append(&mut doubles, values, radius, &reader)?,
        }
        if rows? == 0 {
            break;
        }
    }
    let values = if is_narrow { Floats::F32(singles) } else { Floats::F64(doubles) };
    Ok(Model::of_table(if are_points { Layout::Spheres } else { reader.layout() }, values))
}

/// Checks and appends the rows of a chunk, each followed by any `radius`.
fn append<T: Copy, S: Copy + Into<T> + Into<f64>>(
    all: &mut Vec<T>,
    chunk: &[S],
    radius: Option<T>,
    reader: &TableReader,
) -> Result<()> {
    let layout = reader.layout();
    let rows = chunk.chunks_exact(layout.columns().len());
    let added = chunk.len() + radius.map_or(0, |_| rows.len());
    all.try_grow(added)?;
    pages::prepare_for_writing(&mut all.spare_capacity_mut()[..added]);
    // Finite points have no fault, and this loop has no branch.
    let are_finite = || chunk.iter().fold(true, |all, &it| all & Into::<f64>::into(it).is_finite());
    if layout != Layout::Points || !are_finite() {
        for (index, row) in rows.enumerate() {
            if let Some(cause) = layout.fault(|column| row[column].into()) {
                let doubt = reader.cloud_doubt().map(|it| format!("; {it}")).unwrap_or_default();
                return Err(reader.row_error(index, cause + &doubt));
            }
        }
    }
    let cell = Into::<T>::into;
    match radius {
        Some(radius) => {
            let points = chunk.as_chunks().0.iter();
            all.extend(points.flat_map(|&[x, y, z]| [cell(x), cell(y), cell(z), radius]));
        }
        None => all.extend(chunk.iter().map(|&it| cell(it))),
    }
    Ok(())
}
