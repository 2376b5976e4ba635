//! The arguments that all queries of moving shapes share.

use bulkcast::{Error, Movers, Points, Precision, Sides};
use numpy::PyReadonlyArray2;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::batch::Batch;
use crate::error::{choose, flag, raise, unknown_option};
use crate::input::{Block, RealRows, Reals};
use crate::objects::{Matrix, Numbers, transform};
use crate::rays::SIDES;
use crate::threads::detached;
use crate::visibility::{Visibility, with_visibility};

#[pyclass(frozen, module = "bulkcast._native")]
pub struct MoverMesh {
    mesh: bulkcast::MoverMesh,
    precision: Precision,
}

#[pymethods]
impl MoverMesh {
    #[new]
    fn new(vertices: Numbers, faces: PyReadonlyArray2<u32>) -> PyResult<Self> {
        let (points, rows) = (vertices.points(3, 0)?, faces.as_slice()?.as_chunks().0);
        let precision =
            if let Numbers::F32(_) = vertices { Precision::F32 } else { Precision::F64 };
        let mesh = detached(faces.py(), true, || bulkcast::MoverMesh::new(points, rows))?;
        Ok(Self { mesh: mesh.map_err(raise)?, precision })
    }

    fn posed(&self, py: Python, pose: Matrix) -> PyResult<Self> {
        let mesh = detached(py, true, || self.mesh.posed(transform(pose)))?;
        Ok(Self { mesh: mesh.map_err(raise)?, precision: Precision::F64 })
    }

    fn bounds(&self) -> [[f64; 3]; 2] {
        [self.mesh.bounds().min(), self.mesh.bounds().max()]
    }

    fn is_closed(&self, py: Python) -> PyResult<bool> {
        detached(py, false, || self.mesh.is_closed())
    }
}

/// Positions, and the keywords of `MoverOptions`.
pub type MoverCall<'py> = (Bound<'py, PyAny>, Bound<'py, PyDict>);

enum Shape {
    /// With their radii.
    Spheres(Reals),
    /// With their half extents.
    Boxes(Reals),
    /// With their half axes and their radii.
    Capsules(Reals, Reals),
    Mesh(Py<MoverMesh>),
}

pub struct MoverArguments {
    positions: Reals,
    /// Unless they stand still.
    to: Option<Reals>,
    shape: Shape,
    rotations: Option<Reals>,
    sides: Sides,
    skip_invalid: bool,
    pub visibility: Visibility,
}

impl MoverArguments {
    pub fn new(
        batch: &mut Batch,
        (positions, options): &MoverCall,
        to: Option<&Bound<PyAny>>,
    ) -> PyResult<Self> {
        let positions = batch.points("positions", positions)?;
        let to = to.map(|to| batch.points("to", to)).transpose()?;
        let (mut shapes, mut half_axes, mut rotations) = (Vec::new(), None, None);
        let (mut sides, mut skip_invalid, mut visibility) =
            (Sides::Both, false, Visibility::default());
        for (name, value) in options {
            match name.extract()? {
                "radius" | "half_axis" | "half_extents" | "mesh" | "rotations"
                    if value.is_none() => {}
                "radius" => shapes.push(Shape::Spheres(batch.scalars("radius", &value)?)),
                "half_axis" => half_axes = Some(batch.points("half_axis", &value)?),
                "half_extents" => shapes.push(Shape::Boxes(batch.points("half_extents", &value)?)),
                "mesh" => shapes.push(Shape::Mesh(built(batch, &value)?)),
                "rotations" => rotations = Some(batch.quaternions("rotations", &value)?),
                "sides" => sides = choose("sides", &value, &SIDES)?,
                "skip_invalid" => skip_invalid = flag("skip_invalid", &value)?,
                name if visibility.take(batch, name, &value)? => {}
                name => return Err(unknown_option(name)),
            }
        }
        let shape = match (<[Shape; 1]>::try_from(shapes), half_axes) {
            (Ok([shape]), None) => shape,
            (Ok([Shape::Spheres(radii)]), Some(half_axes)) => Shape::Capsules(half_axes, radii),
            (_, Some(_)) => {
                let message = "`half_axis` needs `radius`: together they make a capsule";
                return Err(PyTypeError::new_err(message));
            }
            (Err(_), None) => {
                let message = "give one of `radius`, `half_extents` and `mesh`";
                return Err(PyTypeError::new_err(message));
            }
        };
        let arguments = Self { positions, to, shape, rotations, sides, skip_invalid, visibility };
        if arguments.rotations.is_some() && !arguments.are_meshes() {
            return Err(PyTypeError::new_err("`rotations` needs `mesh`"));
        }
        Ok(arguments)
    }

    pub fn are_meshes(&self) -> bool {
        matches!(self.shape, Shape::Mesh(_))
    }

    /// An error for meshes, which cannot do this.
    pub fn refuse_meshes(&self, what: &str) -> PyResult<()> {
        if !self.are_meshes() {
            return Ok(());
        }
        let message = format!("only spheres, boxes and capsules can {what}, not a `mesh`");
        Err(PyTypeError::new_err(message))
    }

    /// Lends `query` a block's movers, and where they are bound.
    pub fn with<A>(
        &self,
        block: &Block,
        query: impl for<'a> FnOnce(&Movers<'a>, Points<'a>) -> bulkcast::Result<A>,
    ) -> bulkcast::Result<A> {
        let positions = self.positions.read(block)?;
        let (sizes, axes);
        let movers = match &self.shape {
            Shape::Spheres(radii) => {
                sizes = radii.read(block)?;
                Movers::spheres(positions.points(), sizes.scalars())
            }
            Shape::Boxes(half_extents) => {
                sizes = half_extents.read(block)?;
                Movers::boxes(positions.points(), sizes.points())
            }
            Shape::Capsules(half_axes, radii) => {
                (axes, sizes) = (half_axes.read(block)?, radii.read(block)?);
                Movers::capsules(positions.points(), axes.points(), sizes.scalars())
            }
            Shape::Mesh(mesh) => Movers::mesh(positions.points(), &mesh.get().mesh),
        };
        let rotations = self.rotations.as_ref().map(|it| it.read_each(block)).transpose()?;
        let movers = match &rotations {
            Some(RealRows::F32(parts, _)) => movers.rotations(parts.as_chunks().0),
            Some(RealRows::F64(parts, _)) => movers.rotations(parts.as_chunks().0),
            None => movers,
        };
        let (to, visibility) = (Reals::read_any(&self.to, block)?, self.visibility.read(block)?);
        let movers =
            with_visibility!(movers.sides(self.sides).skip_invalid(self.skip_invalid), visibility);
        query(&movers, to.as_ref().unwrap_or(&positions).points())
    }
}

/// The native part of a `MoverMesh` of Python's, whose precision counts for the batch.
fn built(batch: &mut Batch, value: &Bound<PyAny>) -> PyResult<Py<MoverMesh>> {
    let built = value.getattr("_built").ok().and_then(|it| it.cast_into::<MoverMesh>().ok());
    let Some(built) = built else {
        let found = value.get_type().name()?;
        return Err(PyTypeError::new_err(format!("`mesh` must be a MoverMesh, not {found}")));
    };
    batch.precision = batch.precision.max(built.get().precision);
    Ok(built.unbind())
}

/// Gives the movers' arrays the names that they have in Python, where a ball has `centers` and `radii`.
pub fn of_movers(mut error: Error) -> Error {
    if let Error::Invalid { array, .. } = &mut error {
        *array = match *array {
            "centers" => "positions",
            "radii" => "radius",
            "half_axes" => "half_axis",
            same => same,
        };
    }
    error
}
