//! A table of primitives, read whole and checked while its lines are known.

use std::path::Path;

use super::{Model, ModelReader};
use crate::io::source::Source;
use crate::io::{Expect, Result, TableReader};
use crate::{Floats, Precision};

const CHUNK_ROWS: usize = 1 << 14;

pub(super) fn read(source: Source, name: &Path, _options: &ModelReader) -> Result<Model> {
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
    Ok(Model::of_table(reader.layout(), values))
}

fn append<T: Copy + Into<f64>>(all: &mut Vec<T>, chunk: &[T], reader: &TableReader) -> Result<()> {
    let layout = reader.layout();
    for (index, row) in chunk.chunks_exact(layout.columns().len()).enumerate() {
        if let Some(cause) = layout.fault(|column| row[column].into()) {
            return Err(reader.row_error(index, cause));
        }
    }
    all.extend_from_slice(chunk);
    Ok(())
}
