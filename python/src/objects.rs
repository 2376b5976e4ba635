//! Python's `Object`s, whose arrays are contiguous and of the right types, as the library's.

use bulkcast::{Change, Object, Points, Poses, Real, Scalars, Shapes, Transform};
use numpy::prelude::*;
use numpy::{Element, PyReadonlyArray1, PyReadonlyArray2, PyReadonlyArrayDyn};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::error::raise;
use crate::memory::reserve;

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

    /// Matrices of shape (n, 3, 4) or (n, 4, 4).
    pub fn poses(&self) -> PyResult<Poses<'_>> {
        fn poses<'a, T: Real + Element>(all: &'a PyReadonlyArrayDyn<T>) -> PyResult<Poses<'a>> {
            let rows = all.as_slice()?.as_chunks::<4>().0;
            Ok(match all.shape() {
                [_, 3, 4] => rows.as_chunks::<3>().0.into(),
                _ => rows.as_chunks::<4>().0.into(),
            })
        }
        match self {
            Self::F32(all) => poses(all),
            Self::F64(all) => poses(all),
        }
    }

    fn rows(&self) -> usize {
        match self {
            Self::F32(table) => table.shape()[0],
            Self::F64(table) => table.shape()[0],
        }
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
    Capsules(Numbers<'py>, Numbers<'py>, Numbers<'py>),
}

/// One object, borrowed from Python.
pub struct Source<'py> {
    geometry: Geometry<'py>,
    transform: Option<Transform>,
    mask: u32,
    world: Option<u32>,
    poses: Option<Numbers<'py>>,
    instance_masks: Option<PyReadonlyArray1<'py, u32>>,
    instance_worlds: Option<PyReadonlyArray1<'py, u32>>,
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
            "capsules" => Geometry::Capsules(numbers("a")?, numbers("b")?, numbers("radii")?),
            kind => return Err(PyValueError::new_err(format!("no object is of kind {kind}"))),
        };
        let matrix: Option<Matrix> = object.getattr("transform")?.extract()?;
        Ok(Self {
            geometry,
            transform: matrix.map(transform),
            mask: object.getattr("mask")?.extract()?,
            world: object.getattr("world")?.extract()?,
            poses: object.getattr("poses")?.extract()?,
            instance_masks: object.getattr("instance_masks")?.extract()?,
            instance_worlds: object.getattr("instance_worlds")?.extract()?,
        })
    }

    /// How many primitives and instances it has.
    pub fn size(&self) -> usize {
        let primitives = match &self.geometry {
            Geometry::Mesh(_, faces) => faces.shape()[0],
            Geometry::Soup(rows)
            | Geometry::Spheres(rows, _)
            | Geometry::Boxes(rows, _)
            | Geometry::Capsules(rows, ..) => rows.rows(),
        };
        primitives + self.poses.as_ref().map_or(1, Numbers::rows)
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
            Geometry::Capsules(a, b, radii) => {
                Shapes::capsules(a.points(3, 0)?, b.points(3, 0)?, radii.scalars()?)
            }
        };
        Ok(View::Shapes(Box::new(shapes)))
    }

    pub fn object(&self) -> PyResult<Object<'_>> {
        let object = match self.view()? {
            View::Mesh(vertices, faces) => Object::mesh(vertices, faces),
            View::Shapes(shapes) => Object::from(*shapes),
        };
        let object = self.transform.map_or(object, |it| object.transform(it)).mask(self.mask);
        let object = self.world.map_or(object, |world| object.world(world));
        Ok(self.poses()?.map_or(object, |poses| object.instances(poses)))
    }

    fn poses(&self) -> PyResult<Option<Poses<'_>>> {
        let Some(poses) = &self.poses else { return Ok(None) };
        let poses = poses.poses()?;
        let poses = words(&self.instance_masks)?.map_or(poses, |masks| poses.masks(masks));
        Ok(Some(words(&self.instance_worlds)?.map_or(poses, |worlds| poses.worlds(worlds))))
    }

    /// The changes that turn object `index` into this one, which differs in these `keywords` of `Scene.update`.
    pub fn push_changes<'a>(
        &'a self,
        index: usize,
        keywords: &[String],
        changes: &mut Vec<Change<'a>>,
    ) -> PyResult<()> {
        let (mut has_moved, has_poses) = (false, keywords.iter().any(|it| it == "poses"));
        reserve(changes, keywords.len()).map_err(raise)?;
        for keyword in keywords {
            changes.extend(match &keyword[..] {
                "transform" => self.transform.map(|it| Change::transform(index, it)),
                "mask" => Some(Change::mask(index, self.mask)),
                "world" => Some(Change::world(index, self.world)),
                "poses" => self.poses()?.map(|poses| Change::poses(index, poses)),
                "masks" | "worlds" if has_poses => None,
                "masks" => words(&self.instance_masks)?.map(|it| Change::instance_masks(index, it)),
                "worlds" => {
                    words(&self.instance_worlds)?.map(|it| Change::instance_worlds(index, it))
                }
                _ if std::mem::replace(&mut has_moved, true) => None,
                _ => Some(match self.view()? {
                    View::Mesh(vertices, _) => Change::vertices(index, vertices),
                    View::Shapes(shapes) => Change::shapes(index, *shapes),
                }),
            });
        }
        Ok(())
    }
}

fn words<'a>(array: &'a Option<PyReadonlyArray1<u32>>) -> PyResult<Option<&'a [u32]>> {
    Ok(array.as_ref().map(|array| array.as_slice()).transpose()?)
}

/// The rows of an affine map.
pub type Matrix = [[f64; 4]; 4];

pub fn transform([x, y, z, _]: Matrix) -> Transform {
    Transform::new([x, y, z].map(|[a, b, c, _]| [a, b, c]), [x[3], y[3], z[3]])
}
