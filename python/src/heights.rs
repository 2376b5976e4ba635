//! The mesh through heights in rows and columns.

use bulkcast::{HeightGrid, Monitor, Terrain};
use numpy::PyReadonlyArray1;
use numpy::prelude::*;
use pyo3::prelude::*;

use crate::error::raise;
use crate::files::flat;
use crate::objects::Numbers;
use crate::threads::watched;

#[derive(FromPyObject)]
pub enum Place<'py> {
    Axes(PyReadonlyArray1<'py, f64>, PyReadonlyArray1<'py, f64>),
    /// From (column, row, 1) to (x, y).
    Matrix([[f64; 3]; 2]),
}

/// The vertices and the indices, as flat arrays. `heights` is contiguous, and has two axes.
#[pyfunction]
pub fn terrain<'py>(
    py: Python<'py>,
    heights: Numbers,
    place: Place,
    no_data: f64,
) -> PyResult<[Bound<'py, PyAny>; 2]> {
    let grid = match &heights {
        Numbers::F32(all) => HeightGrid::new(all.as_slice()?, all.shape()[1]),
        Numbers::F64(all) => HeightGrid::new(all.as_slice()?, all.shape()[1]),
    };
    let grid = match &place {
        Place::Axes(x, y) => grid.axes(x.as_slice()?, y.as_slice()?),
        &Place::Matrix(matrix) => grid.transform(matrix),
    };
    let monitor = &Monitor::new();
    let Terrain { vertices, triangles, .. } =
        watched(py, monitor, || grid.no_data(no_data).monitor(monitor).mesh())?.map_err(raise)?;
    Ok([flat(py, vertices.into_flattened()), flat(py, triangles.into_flattened())])
}
