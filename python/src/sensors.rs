//! The rays of cameras and lidars, as flat arrays of origins and of directions.

use bulkcast::{Camera, Lidar, RayBuffer, Real};
use numpy::{Element, IntoPyArray};
use pyo3::prelude::*;

use crate::error::raise;
use crate::objects::{Matrix, Numbers, transform};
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
pub fn camera<'py>(
    py: Python<'py>,
    is_pinhole: bool,
    view: ([f64; 3], [f64; 3], Option<[f64; 3]>),
    extent: f64,
    pixels: (usize, usize),
    poses: Option<Numbers>,
    is_single: bool,
) -> Arrays<'py> {
    let ((eye, target, up), (width, height)) = (view, pixels);
    let new = if is_pinhole { Camera::pinhole } else { Camera::orthographic };
    let camera = new(eye, target, extent);
    let camera = up.map_or(camera, |up| camera.up(up));
    match (poses.as_ref().map(Numbers::poses).transpose()?, is_single) {
        (None, true) => generate(py, || camera.rays::<f32>(width, height)),
        (None, false) => generate(py, || camera.rays::<f64>(width, height)),
        (Some(poses), true) => generate(py, || camera.rays_from::<f32>(width, height, poses)),
        (Some(poses), false) => generate(py, || camera.rays_from::<f64>(width, height, poses)),
    }
}

/// One pose, or an array of them.
#[derive(FromPyObject)]
pub enum LidarPoses<'py> {
    Many(Numbers<'py>),
    One(Matrix),
}

#[pyfunction]
pub fn lidar<'py>(
    py: Python<'py>,
    elevations: Vec<f64>,
    steps: usize,
    poses: LidarPoses,
    is_single: bool,
) -> Arrays<'py> {
    let lidar = Lidar::new(elevations, steps);
    match &poses {
        &LidarPoses::One(pose) if is_single => generate(py, || lidar.rays::<f32>(&transform(pose))),
        &LidarPoses::One(pose) => generate(py, || lidar.rays::<f64>(&transform(pose))),
        LidarPoses::Many(poses) => match (poses.poses()?, is_single) {
            (poses, true) => generate(py, || lidar.rays_from::<f32>(poses)),
            (poses, false) => generate(py, || lidar.rays_from::<f64>(poses)),
        },
    }
}
