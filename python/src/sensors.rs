//! The rays of cameras and lidars, as flat arrays of origins and of directions.

use bulkcast::{Camera, Lidar, RayBuffer, Real};
use numpy::{Element, IntoPyArray};
use pyo3::prelude::*;

use crate::error::raise;
use crate::objects::{Matrix, transform};
use crate::threads::detached;

type Arrays<'py> = PyResult<[Bound<'py, PyAny>; 2]>;

fn generate<T: Real + Element>(
    py: Python<'_>,
    rays: impl FnOnce() -> bulkcast::Result<RayBuffer<T>> + Send,
) -> Arrays<'_> {
    let RayBuffer { origins, directions, .. } = detached(py, false, rays)?.map_err(raise)?;
    Ok([origins, directions].map(|rows| rows.into_flattened().into_pyarray(py).into_any()))
}

/// `extent` is the angle of a pinhole camera, or the height of an orthographic one.
#[pyfunction]
pub fn camera(
    py: Python<'_>,
    is_pinhole: bool,
    view: ([f64; 3], [f64; 3], Option<[f64; 3]>),
    extent: f64,
    pixels: (usize, usize),
    is_single: bool,
) -> Arrays<'_> {
    let ((eye, target, up), (width, height)) = (view, pixels);
    let new = if is_pinhole { Camera::pinhole } else { Camera::orthographic };
    let camera = new(eye, target, extent);
    let camera = up.map_or(camera, |up| camera.up(up));
    if is_single {
        generate(py, || camera.rays::<f32>(width, height))
    } else {
        generate(py, || camera.rays::<f64>(width, height))
    }
}

#[pyfunction]
pub fn lidar(
    py: Python<'_>,
    elevations: Vec<f64>,
    steps: usize,
    pose: Matrix,
    is_single: bool,
) -> Arrays<'_> {
    let (lidar, pose) = (Lidar::new(elevations, steps), transform(pose));
    if is_single {
        generate(py, || lidar.rays::<f32>(&pose))
    } else {
        generate(py, || lidar.rays::<f64>(&pose))
    }
}
