//! Cameras and lidars: their rays as flat arrays, and their scans of a scene.

use bulkcast::{Camera, Lidar, Precision, RayBuffer, Real, Scan};
use numpy::{Element, IntoPyArray};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

use crate::batch::{Answer, Batch};
use crate::error::{choose, flag, raise, raise_at, unknown_option};
use crate::hits;
use crate::input::{Block, unravel};
use crate::objects::Numbers;
use crate::rays::SIDES;
use crate::scene::Scene;
use crate::threads::detached;
use crate::visibility::{Visibility, with_visibility};

/// The fields of Python's `Sensor`.
#[derive(FromPyObject)]
pub struct Sensor<'py> {
    #[pyo3(attribute("_model"))]
    model: Model,
    /// Flat, unless it has no pose.
    #[pyo3(attribute("_poses"))]
    poses: Option<Numbers<'py>>,
    /// That of its poses, and then that of its picture.
    shape: Vec<usize>,
}

#[derive(FromPyObject)]
enum Model {
    /// Whether it is a pinhole; its eye, target and up; and its angle or height.
    Camera(bool, [f64; 3], [f64; 3], Option<[f64; 3]>, f64),
    Lidar(Vec<f64>),
}

impl Sensor<'_> {
    fn shapes(&self) -> (&[usize], [usize; 2]) {
        let (poses, &picture) = self.shape.split_last_chunk().expect("a picture has two axes");
        (poses, picture)
    }

    fn scan(&self) -> PyResult<Scan<'_>> {
        let ((leading, [height, width]), poses) =
            (self.shapes(), self.poses.as_ref().map(Numbers::poses).transpose()?);
        let scan = match &self.model {
            &Model::Camera(is_pinhole, eye, target, up, extent) => {
                let camera = if is_pinhole { Camera::pinhole } else { Camera::orthographic }(
                    eye, target, extent,
                );
                let camera = up.map_or(camera, |up| camera.up(up));
                poses.map_or_else(
                    || camera.scan(width, height),
                    |poses| camera.scan_from(width, height, poses),
                )
            }
            Model::Lidar(elevations) => Lidar::new(elevations.iter().copied(), width)
                .scan(poses.unwrap_or_else(|| (&[bulkcast::Transform::IDENTITY]).into())),
        };
        scan.map_err(|mut error| {
            if let bulkcast::Error::Invalid { array, .. } = &mut error {
                *array = "pose";
            }
            raise_at(error, |_, row| unravel(row, leading))
        })
    }
}

/// Raises what is wrong with it.
#[pyfunction]
pub fn check_sensor(sensor: Sensor) -> PyResult<()> {
    sensor.scan().map(drop)
}

/// The origins and the directions.
#[pyfunction]
pub fn sensor_rays<'py>(
    py: Python<'py>,
    sensor: Sensor,
    is_single: bool,
) -> PyResult<[Bound<'py, PyAny>; 2]> {
    fn make<'py, T: Real + Element>(
        py: Python<'py>,
        scan: &Scan,
    ) -> PyResult<[Bound<'py, PyAny>; 2]> {
        let RayBuffer { origins, directions, .. } =
            detached(py, true, || scan.rays::<T>())?.map_err(raise)?;
        Ok([origins, directions].map(|rows| rows.into_flattened().into_pyarray(py).into_any()))
    }
    if is_single { make::<f32>(py, &sensor.scan()?) } else { make::<f64>(py, &sensor.scan()?) }
}

/// The closest hits of its rays. `options` are the keywords of `ScanOptions`.
#[pyfunction]
pub fn scan<'py>(
    scene: &Scene,
    sensor: Sensor,
    options: Bound<'py, PyDict>,
    details: bool,
    is_single: bool,
) -> Answer<'py> {
    let (mut batch, mut visibility) = (Batch::new(options.py()), Visibility::default());
    let (mut scan, (poses, picture)) =
        (sensor.scan()?.details(hits::details(details)), sensor.shapes());
    batch.broadcast("pose", poses)?;
    ["tmin", "tmax", "start_on_surface"]
        .into_iter()
        .try_for_each(|name| batch.broadcast(name, &[]))?;
    for (name, value) in &options {
        match name.extract()? {
            "tmin" | "tmax" | "start_on_surface" if value.is_none() => {}
            "start_on_surface" => {
                scan = match value.extract::<bool>() {
                    Ok(is_on) => scan.start_on_surface(is_on),
                    Err(_) => scan.start_on_surface(number("start_on_surface", &value)?),
                }
            }
            "tmin" => scan = scan.tmin(number("tmin", &value)?),
            "tmax" => scan = scan.tmax(number("tmax", &value)?),
            "sides" => scan = scan.sides(choose("sides", &value, &SIDES)?),
            "solid" => scan = scan.solid(flag("solid", &value)?),
            name if visibility.take(&mut batch, name, &value)? => {}
            name => return Err(unknown_option(name)),
        }
        if batch.shape != poses {
            let poses = PyTuple::new(batch.py, poses)?;
            return Err(PyValueError::new_err(format!(
                "`{name}` must have one value for each pose, of shape {poses}"
            )));
        }
    }
    let (state, given) = (
        scene.read(batch.py)?,
        visibility
            .read(&Block { shape: poses, rows: 0..batch.rows, varies: true })
            .map_err(raise)?,
    );
    visibility.check(&state)?;
    batch.add_axes(picture);
    batch.precision = if is_single { Precision::F32 } else { Precision::F64 };
    let scan = with_visibility!(scan.precision(batch.precision), given);
    let scene = &state.scene;
    batch.aim_at(&state)?;
    batch.expect_related_rows();
    if details {
        batch.add_topology(&state)?;
    }
    batch.answer(&hits::columns(Some(state.naming), details), |block, part| {
        hits::with_buffer(block.rows.len(), |found| {
            scene.scan_into(&scan.clone().part(block.rows.clone()), found)?;
            hits::write(found, part);
            Ok(found.report())
        })
    })
}

/// One number, exactly.
fn number(name: &str, value: &Bound<PyAny>) -> PyResult<f64> {
    value.py().import("bulkcast._arrays")?.call_method1("exactly", (name, value, ()))?.extract()
}
