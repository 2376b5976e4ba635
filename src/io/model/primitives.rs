//! A table of spheres, boxes or triangles, read whole and checked while its lines are known.

use std::path::Path;

use super::Model;
use crate::io::source::Source;
use crate::io::{Expect, Layout, Result, TableReader};
use crate::{Floats, Precision};

const CHUNK_ROWS: usize = 1 << 14;

pub(super) fn read(source: Source, name: &Path) -> Result<Model> {
    let mut reader = TableReader::new(source, name, Expect::Primitives)?;
    let (mut singles, mut doubles) = (Vec::new(), Vec::new());
    let mut chunk = Floats::default();
    loop {
        // The rows before an unreadable one are checked first.
        let rows = reader.read_chunk(&mut chunk, CHUNK_ROWS);
        match &chunk {
            Floats::F32(values) => append(&mut singles, values, &reader)?,
            Floats::F64(values) => append(&mut doubles, values, &reader)?,
        }
        if rows? == 0 {
            break;
        }
    }
    let values = match reader.precision() {
        Precision::F32 => Floats::F32(singles),
        Precision::F64 => Floats::F64(doubles),
    };
    Ok(match reader.layout() {
        Layout::Spheres => Model::Spheres(values),
        Layout::Boxes => Model::Boxes(values),
        _ => Model::Triangles(values),
    })
}

fn append<T: Copy + Into<f64>>(all: &mut Vec<T>, chunk: &[T], reader: &TableReader) -> Result<()> {
    let layout = reader.layout();
    for (index, row) in chunk.chunks_exact(layout.columns().len()).enumerate() {
        if let Some(cause) = fault(layout, |column| row[column].into()) {
            return Err(reader.row_error(index, cause));
        }
    }
    all.extend_from_slice(chunk);
    Ok(())
}

fn fault(layout: Layout, cell: impl Fn(usize) -> f64) -> Option<String> {
    let names = layout.columns();
    let show = |column: usize| format!("{} is {}", names[column], cell(column));
    if let Some(column) = (0..names.len()).find(|&column| !cell(column).is_finite()) {
        return Some(format!("{}, but must be finite", show(column)));
    }
    match layout {
        Layout::Spheres if cell(3) < 0.0 => Some(format!("{}, but must not be negative", show(3))),
        Layout::Boxes => (0..3)
            .find(|&axis| cell(axis) > cell(axis + 3))
            .map(|axis| format!("min exceeds max: {} and {}", show(axis), show(axis + 3))),
        _ => None,
    }
}
