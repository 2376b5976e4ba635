//! Reading files, as flat arrays.

use std::io::Cursor;
use std::path::PathBuf;
use std::sync::Arc;

use bulkcast::io::{self, Expect, Model, ModelReader, Part, TableOptions, Warning};
use bulkcast::{Floats, Monitor};
use numpy::{Element, IntoPyArray};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::{PyList, PyString};

use crate::error::{raise, raise_for_file, with_keywords};
use crate::memory::{collect_each, reserve, with_capacity};
use crate::threads::{detached, watched};

/// Signal handlers get a turn after so many points.
const CHUNK_ROWS: usize = 1 << 18;

/// A path, a radius and the names of columns.
type FileCall = (PathBuf, Option<f64>, Option<Vec<String>>);
/// What was read, and the warnings about it.
type Read<T> = PyResult<(T, Vec<String>)>;
/// A kind of object, and its arrays in the order of its constructor's arguments.
type ModelArrays<'py> = (&'static str, Vec<Bound<'py, PyAny>>);

fn messages(warnings: &[Warning]) -> Vec<String> {
    warnings.iter().map(with_keywords).collect()
}

fn read<T: Send>(
    py: Python,
    (path, radius, columns): FileCall,
    how: impl FnOnce(&mut ModelReader, PathBuf) -> Result<T, io::Error> + Send,
) -> Read<T> {
    let monitor = Arc::<Monitor>::default();
    let reader = radius.into_iter().fold(ModelReader::new(), ModelReader::radius);
    let mut reader =
        columns.into_iter().fold(reader, ModelReader::columns).monitor(monitor.clone());
    let found = watched(py, &monitor, || how(&mut reader, path))?.map_err(raise_for_file)?;
    Ok((found, messages(reader.warnings())))
}

#[pyfunction]
pub fn load(py: Python<'_>, call: FileCall) -> Read<ModelArrays<'_>> {
    let (model, warnings) = read(py, call, |reader, path| reader.read(path))?;
    Ok((arrays(py, model)?, warnings))
}

/// For each part: a model; its name, those of its instances and its elements; and the numbers of its poses.
#[pyfunction]
pub fn load_parts(py: Python<'_>, call: FileCall) -> Read<Bound<'_, PyList>> {
    let (parts, warnings) = read(py, call, |reader, path| reader.read_parts(path))?;
    let list = PyList::empty(py);
    collect_each(parts.into_iter().map(
        |Part { name, model, poses, instance_names, elements, .. }| {
            let names = PyList::empty(py);
            instance_names.iter().try_for_each(|name| names.append(text(py, name)?))?;
            let label = (text(py, &name)?, names, elements.into_pyarray(py));
            let poses = poses.into_flattened().into_flattened().into_pyarray(py);
            list.append((arrays(py, model)?, label, poses))
        },
    ))?;
    Ok((list, warnings))
}

/// `PyString::new` would panic without memory.
fn text<'py>(py: Python<'py>, name: &impl ToString) -> PyResult<Bound<'py, PyString>> {
    PyString::from_bytes(py, name.to_string().as_bytes())
}

/// The indices of the mesh in `data`. Errors call it `name`.
#[pyfunction]
pub fn triangles_of_ply<'py>(
    py: Python<'py>,
    name: &str,
    data: PyBackedBytes,
) -> PyResult<Bound<'py, PyAny>> {
    let call = (name.into(), None, None);
    let (model, _) = read(py, call, |reader, name| reader.read_from(name, Cursor::new(data)))?;
    let faces = if let Model::Mesh(mesh) = model { mesh.triangles } else { Vec::new() };
    Ok(flat(py, faces.into_flattened()))
}

#[pyfunction]
pub fn load_points(
    py: Python<'_>,
    path: PathBuf,
    columns: Option<Vec<String>>,
    skip_invalid: bool,
) -> Read<Bound<'_, PyAny>> {
    let options = columns.into_iter().fold(TableOptions::new(), TableOptions::columns);
    let open = || options.missing_as_nan(skip_invalid).open(path, Expect::Points);
    let mut table = detached(py, true, open)?.map_err(raise_for_file)?;
    let (mut all, mut chunk) = (None, Floats::F64(Vec::new()));
    loop {
        let read = || table.read_chunk(&mut chunk, CHUNK_ROWS);
        let rows = detached(py, true, read)?.map_err(raise_for_file)?;
        match (&mut all, &chunk) {
            (Some(Floats::F32(all)), Floats::F32(more)) => append(py, all, more)?,
            (Some(Floats::F64(all)), Floats::F64(more)) => append(py, all, more)?,
            _ => all = Some(std::mem::replace(&mut chunk, Floats::F64(Vec::new()))),
        }
        py.check_signals()?;
        if let Some(all) = all.take_if(|_| rows == 0) {
            let all = match all {
                Floats::F32(all) => flat(py, all),
                Floats::F64(all) => flat(py, all),
            };
            return Ok((all, messages(&table.warnings())));
        }
    }
}

fn append<T: Copy + Send + Sync>(py: Python, all: &mut Vec<T>, more: &[T]) -> PyResult<()> {
    py.detach(|| reserve(all, more.len()).map(|()| all.extend_from_slice(more))).map_err(raise)
}

pub fn flat<T: Element>(py: Python<'_>, mut values: Vec<T>) -> Bound<'_, PyAny> {
    values.shrink_to_fit();
    values.into_pyarray(py).into_any()
}

/// Moves the last `TAIL` columns of a table into one of their own.
fn split<T: Copy + Send, const WIDTH: usize, const TAIL: usize>(
    py: Python,
    table: &mut Vec<T>,
) -> PyResult<Vec<T>> {
    let (rows, head) = (table.len() / WIDTH, WIDTH - TAIL);
    let mut tails = with_capacity(rows * TAIL).map_err(raise)?;
    py.detach(|| {
        for row in 0..rows {
            let values: [T; WIDTH] = table.as_chunks().0[row];
            tails.extend_from_slice(&values[head..]);
            table[row * head..][..head].copy_from_slice(&values[..head]);
        }
    });
    table.truncate(rows * head);
    Ok(tails)
}

/// The arrays of real numbers that an object of this `kind` has.
fn columns<'py, T: Element + Copy>(
    py: Python<'py>,
    kind: &str,
    mut table: Vec<T>,
) -> PyResult<Vec<Bound<'py, PyAny>>> {
    let last_first = match kind {
        "spheres" => vec![split::<T, 4, 1>(py, &mut table)?],
        "boxes" => vec![split::<T, 6, 3>(py, &mut table)?],
        "capsules" => vec![split::<T, 7, 1>(py, &mut table)?, split::<T, 6, 3>(py, &mut table)?],
        _ => Vec::new(),
    };
    Ok(last_first.into_iter().chain([table]).rev().map(|it| flat(py, it)).collect())
}

fn arrays(py: Python<'_>, model: Model) -> PyResult<ModelArrays<'_>> {
    let (kind, numbers, faces) = match model {
        Model::Mesh(mesh) => ("mesh", mesh.vertices, Some(mesh.triangles)),
        Model::Triangles(numbers) => ("soup", numbers, None),
        Model::Spheres(numbers) => ("spheres", numbers, None),
        Model::Boxes(numbers) => ("boxes", numbers, None),
        Model::Capsules(numbers) => ("capsules", numbers, None),
        _ => return Err(PyValueError::new_err("the file is not a scene")),
    };
    let mut arrays = match numbers {
        Floats::F32(numbers) => columns(py, kind, numbers)?,
        Floats::F64(numbers) => columns(py, kind, numbers)?,
    };
    arrays.extend(faces.map(|faces| flat(py, faces.into_flattened())));
    Ok((kind, arrays))
}
