//! Python's `Object`s, whose arrays are contiguous and of the right types, as the library's.

use std::path::PathBuf;

use bulkcast::io::Model;
use bulkcast::{Change, Floats, Object, Points, Scalars, Shapes, Transform};
use numpy::prelude::*;
use numpy::{PyReadonlyArray2, PyReadonlyArrayDyn};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::error::{raise, raise_for_file};
use crate::threads::detached;

#[derive(FromPyObject)]
pub enum Numbers<'py> {
    F32(PyReadonlyArrayDyn<'py, f32>),
    F64(PyReadonlyArrayDyn<'py, f64>),
}

impl Numbers<'_> {
    pub fn points(&self, width: usize, column: usize) -> PyResult<Points<'_>> {
        match self {
            Self::F32(table) => Points::of_table(table.as_slice()?, width, column),
            Self::F64(table) => Points::of_table(table.as_slice()?, width, column),
        }
        .map_err(raise)
    }

    fn scalars(&self) -> PyResult<Scalars<'_>> {
        Ok(match self {
            Self::F32(values) => values.as_slice()?.into(),
            Self::F64(values) => values.as_slice()?.into(),
        })
    }
}

enum Geometry<'py> {
    Mesh(Numbers<'py>, PyReadonlyArray2<'py, u32>),
    Soup(Numbers<'py>),
    Spheres(Numbers<'py>, Numbers<'py>),
    Boxes(Numbers<'py>, Numbers<'py>),
}

/// One object, borrowed from Python.
pub struct Source<'py> {
    geometry: Geometry<'py>,
    transform: Option<Transform>,
    mask: u32,
}

enum View<'a> {
    Mesh(Points<'a>, &'a [[u32; 3]]),
    Shapes(Box<Shapes<'a>>),
}

impl<'py> Source<'py> {
    pub fn new(object: &Bound<'py, PyAny>) -> PyResult<Self> {
        let arrays = object.getattr("arrays")?;
        let numbers = |name| arrays.get_item(name)?.extract::<Numbers>();
        let geometry = match object.getattr("kind")?.extract()? {
            "mesh" => Geometry::Mesh(numbers("vertices")?, arrays.get_item("faces")?.extract()?),
            "soup" => Geometry::Soup(numbers("triangles")?),
            "spheres" => Geometry::Spheres(numbers("centers")?, numbers("radii")?),
            "boxes" => Geometry::Boxes(numbers("lo")?, numbers("hi")?),
            kind => return Err(PyValueError::new_err(format!("no object is of kind {kind}"))),
        };
        let matrix: Option<Matrix> = object.getattr("transform")?.extract()?;
        let mask = object.getattr("mask")?.extract()?;
        Ok(Self { geometry, transform: matrix.map(transform), mask })
    }

    fn view(&self) -> PyResult<View<'_>> {
        let shapes = match &self.geometry {
            Geometry::Mesh(vertices, faces) => {
                return Ok(View::Mesh(vertices.points(3, 0)?, faces.as_slice()?.as_chunks().0));
            }
            Geometry::Soup(all) => {
                Shapes::triangles(all.points(9, 0)?, all.points(9, 3)?, all.points(9, 6)?)
            }
            Geometry::Spheres(centers, radii) => {
                Shapes::spheres(centers.points(3, 0)?, radii.scalars()?)
            }
            Geometry::Boxes(lo, hi) => Shapes::boxes(lo.points(3, 0)?, hi.points(3, 0)?),
        };
        Ok(View::Shapes(Box::new(shapes)))
    }

    pub fn object(&self) -> PyResult<Object<'_>> {
        let object = match self.view()? {
            View::Mesh(vertices, faces) => Object::mesh(vertices, faces),
            View::Shapes(shapes) => Object::from(*shapes),
        };
        Ok(self.transform.map_or(object, |it| object.transform(it)).mask(self.mask))
    }

    /// The changes that turn object `index` into this one. Its coordinates stay unless it has `moved`.
    pub fn changes(&self, index: usize, moved: bool) -> PyResult<impl Iterator<Item = Change<'_>>> {
        let coordinates = match self.view()? {
            View::Mesh(vertices, _) => Change::vertices(index, vertices),
            View::Shapes(shapes) => Change::shapes(index, *shapes),
        };
        let transform = self.transform.map(|transform| Change::transform(index, transform));
        let mask = Change::mask(index, self.mask);
        Ok([moved.then_some(coordinates), transform, Some(mask)].into_iter().flatten())
    }
}

/// The rows of an affine map.
pub type Matrix = [[f64; 4]; 4];

pub fn transform([x, y, z, _]: Matrix) -> Transform {
    Transform::new([x, y, z].map(|[a, b, c, _]| [a, b, c]), [x[3], y[3], z[3]])
}

/// A file's kind of object, all its numbers, and a mesh's indices.
#[pyfunction]
pub fn load(
    py: Python<'_>,
    path: PathBuf,
) -> PyResult<(&'static str, Bound<'_, PyAny>, Bound<'_, PyAny>)> {
    let model = detached(py, true, || Model::read(&path))?.map_err(raise_for_file)?;
    let (kind, numbers, faces) = match model {
        Model::Mesh(mesh) => ("mesh", mesh.vertices, mesh.triangles),
        Model::Triangles(numbers) => ("soup", numbers, Vec::new()),
        Model::Spheres(numbers) => ("spheres", numbers, Vec::new()),
        Model::Boxes(numbers) => ("boxes", numbers, Vec::new()),
        _ => return Err(PyValueError::new_err(format!("{}: not a scene", path.display()))),
    };
    let numbers = match numbers {
        Floats::F32(numbers) => numbers.into_pyarray(py).into_any(),
        Floats::F64(numbers) => numbers.into_pyarray(py).into_any(),
    };
    Ok((kind, numbers, faces.into_flattened().into_pyarray(py).into_any()))
}
