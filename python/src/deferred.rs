//! The details of a cast, worked out when they are first read.
//!
//! By then the caller may have overwritten the rays or the results, and updated the scene. So the cast
//! keeps its own record of all three: each block's rays and primitives, and the scene's objects, which
//! are immutable.

use bulkcast::{Details, Hits, Integers, Precision};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

use crate::batch::Batch;
use crate::error::raise;
use crate::hits::{self, DETAILS};
use crate::input::RealRows;
use crate::memory::copied;
use crate::rays::Lines;
use crate::scene::{Scene, State};
use crate::table::{Part, Table};
use crate::threads::Plan;

/// What one block's rays were, and what they hit.
pub struct Record {
    lines: Lines<RealRows<'static>>,
    primitives: Vec<u32>,
    /// Unless the scene has only one.
    objects: Option<Vec<u32>>,
    /// If it has any.
    instances: Option<Vec<u32>>,
}

impl Record {
    pub fn new(lines: Lines<RealRows>, hits: &Hits) -> bulkcast::Result<Self> {
        Ok(Self {
            lines: lines.into_owned()?,
            primitives: copied(hits.primitives())?,
            objects: hits.objects().map(copied).transpose()?,
            instances: hits.instances().map(copied).transpose()?,
        })
    }

    fn write(
        &self,
        scene: &bulkcast::Scene,
        details: Details,
        part: &mut Part,
    ) -> bulkcast::Result<()> {
        let [objects, instances] =
            [&self.objects, &self.instances].map(|it| it.as_ref().map_or(0.into(), Integers::from));
        let rays = self.lines.rays().details(details);
        let found = scene.instance_pairs(&rays, objects, instances, &self.primitives);
        found.map(|found| hits::write(&found, part))
    }
}

#[pyclass(frozen, module = "bulkcast._native")]
pub struct Deferred {
    scene: Py<Scene>,
    objects: Py<PyTuple>,
    shape: Vec<usize>,
    precision: Precision,
    records: Vec<Record>,
}

impl Deferred {
    pub fn new(scene: &Bound<Scene>, state: &State, batch: Batch, records: Vec<Record>) -> Self {
        let (scene, objects) = (scene.clone().unbind(), state.objects.clone_ref(batch.py));
        Self { scene, objects, shape: batch.shape, precision: batch.precision, records }
    }

    fn details_on<'py>(
        &self,
        py: Python<'py>,
        state: &State,
        names: &[String],
    ) -> PyResult<Bound<'py, PyDict>> {
        let wanted =
            DETAILS.iter().filter(|(column, _)| names.iter().any(|name| name == column.name));
        let details = wanted.clone().fold(Details::NONE, |all, &(_, detail)| all | detail);
        let columns: Vec<_> = wanted.map(|&(column, _)| column).collect();
        let mut table = Table::new(py, &self.shape, self.precision, &columns)?;
        let parts = table.parts(self.records.iter().map(|record| record.primitives.len()));
        let (rows, scene) = (self.shape.iter().product(), &state.scene);
        let jobs = self.records.iter().zip(parts);
        let done = Plan::CPU
            .run(py, rows, jobs, |(record, mut part)| record.write(scene, details, &mut part));
        done?.map_err(raise)?;
        table.into_dict()
    }
}

#[pymethods]
impl Deferred {
    /// The columns of these `names`.
    fn details<'py>(&self, py: Python<'py>, names: Vec<String>) -> PyResult<Bound<'py, PyDict>> {
        let state = self.scene.get().read(py)?;
        if state.objects.is(&self.objects) {
            return self.details_on(py, &state, &names);
        }
        drop(state);
        let old = State::build(self.objects.bind(py), "scalar", Some(self.precision))?;
        self.details_on(py, &old, &names)
    }
}
