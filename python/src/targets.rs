//! The primitives of pairs.

use bulkcast::{BackendKind, Engine, Result, Shapes};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::batch::Batch;
use crate::engine::{self, GPU_BLOCK_ROWS};
use crate::input::{Block, Reals};
use crate::threads::Plan;

/// A kind; a triangle's three corners, a sphere's centre and radius, a box's two corners, or a capsule's two ends and
/// radius; a backend.
pub type TargetCall<'py> = (String, Vec<Bound<'py, PyAny>>, String);

pub struct Targets<'a> {
    kind: &'a str,
    arrays: Vec<Reals>,
    pub engine: Engine,
}

impl<'a> Targets<'a> {
    pub fn new(batch: &mut Batch, (kind, arrays, backend): &'a TargetCall) -> PyResult<Self> {
        let arrays = match (&kind[..], &arrays[..]) {
            ("triangles", [_, _, _]) => {
                arrays.iter().map(|it| batch.points("triangles", it)).collect::<PyResult<_>>()?
            }
            ("spheres", [centers, radii]) => {
                vec![batch.points("centers", centers)?, batch.scalars("radii", radii)?]
            }
            ("boxes", [lo, hi]) => vec![batch.points("lo", lo)?, batch.points("hi", hi)?],
            ("capsules", [a, b, radii]) => {
                vec![batch.points("a", a)?, batch.points("b", b)?, batch.scalars("radii", radii)?]
            }
            ("capsules", _) => {
                return Err(PyValueError::new_err("`capsules` must be three arrays"));
            }
            _ => return Err(PyValueError::new_err(format!("`{kind}` must be a pair of arrays"))),
        };
        let (backend, engine) = engine::open(batch.py, backend)?;
        if backend == BackendKind::Gpu {
            batch.follow(Plan::serial(GPU_BLOCK_ROWS));
        }
        Ok(Self { kind, arrays, engine })
    }

    /// Lends a block's primitives to `query`.
    pub fn with<A>(&self, block: &Block, query: impl FnOnce(&Shapes) -> Result<A>) -> Result<A> {
        let rows: Vec<_> =
            self.arrays.iter().map(|array| array.read(block)).collect::<Result<_>>()?;
        query(&match self.kind {
            "triangles" => Shapes::triangles(rows[0].points(), rows[1].points(), rows[2].points()),
            "spheres" => Shapes::spheres(rows[0].points(), rows[1].scalars()),
            "capsules" => Shapes::capsules(rows[0].points(), rows[1].points(), rows[2].scalars()),
            _ => Shapes::boxes(rows[0].points(), rows[1].points()),
        })
    }
}
