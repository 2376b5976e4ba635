//! A built scene, which threads query and update.
//!
//! A query holds the read lock from start to end. An update never waits for it: if queries are
//! running, the update is declined, and Python builds another scene in this one's place.

use std::sync::{RwLock, RwLockReadGuard, TryLockError};

use bulkcast::{BackendKind, Precision};
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::engine::{self, GPU_BLOCK_ROWS};
use crate::error::raise;
use crate::objects::Source;
use crate::threads::{Plan, detached};

/// No block is larger, whatever `auto` would do with it.
const MOST_BLOCK_ROWS: usize = 1 << 24;

#[pyclass(frozen, module = "bulkcast._native")]
pub struct Scene(RwLock<State>);

pub struct State {
    pub scene: bulkcast::Scene,
    /// The Python objects that `scene` stands for. An update replaces the tuple.
    pub objects: Py<PyTuple>,
    backend: BackendKind,
    process: u32,
}

impl State {
    pub fn build(objects: &Bound<PyTuple>, backend: &str) -> PyResult<Self> {
        let (backend, engine) = engine::open(objects.py(), backend)?;
        let sources: Vec<_> = objects.iter().map(|it| Source::new(&it)).collect::<PyResult<_>>()?;
        let views: Vec<_> = sources.iter().map(Source::object).collect::<PyResult<_>>()?;
        let scene = detached(objects.py(), true, || engine.scene(views))?.map_err(raise)?;
        Ok(Self { scene, objects: objects.clone().unbind(), backend, process: std::process::id() })
    }

    /// How to divide a query: into the smallest blocks that run on a GPU, if any do. Call it under
    /// the GIL, so that no fork interrupts the opening of a device.
    pub fn plan(&self, rows: usize) -> PyResult<Plan> {
        engine::check(self.backend)?;
        if self.backend == BackendKind::Gpu {
            return Ok(Plan::gpu(GPU_BLOCK_ROWS));
        }
        if rows < GPU_BLOCK_ROWS || engine::gpu_is_inherited() {
            return Ok(Plan::CPU);
        }
        let mut sizes = (0..).map(|doublings| GPU_BLOCK_ROWS << doublings);
        let size = sizes
            .by_ref()
            .take_while(|&size| size <= rows.min(MOST_BLOCK_ROWS))
            .find(|&size| self.scene.backend_for(size) == BackendKind::Gpu);
        Ok(size.inspect(|_| engine::claim_gpu()).map_or(Plan::CPU, Plan::gpu))
    }
}

impl Drop for State {
    fn drop(&mut self) {
        // A parent's scene may hold buffers of its GPU, and freeing those would call the driver.
        if engine::gpu_is_inherited()
            && self.process != std::process::id()
            && let Ok(empty) = bulkcast::Scene::new([])
        {
            std::mem::forget(std::mem::replace(&mut self.scene, empty));
        }
    }
}

impl Scene {
    /// Waits for an update to end, and never while it holds the GIL.
    pub fn read(&self, py: Python) -> RwLockReadGuard<'_, State> {
        loop {
            match self.0.try_read() {
                Ok(state) => return state,
                Err(TryLockError::Poisoned(poisoned)) => return poisoned.into_inner(),
                Err(TryLockError::WouldBlock) => py.detach(|| drop(self.0.read())),
            }
        }
    }
}

#[pymethods]
impl Scene {
    #[new]
    fn new(objects: &Bound<PyTuple>, backend: &str) -> PyResult<Self> {
        Ok(Self(RwLock::new(State::build(objects, backend)?)))
    }

    /// Refits the scene to `objects`, unless it is in use. `changed` has the index of each object that
    /// differs, and whether its coordinates do.
    fn try_update(&self, objects: &Bound<PyTuple>, changed: Vec<(usize, bool)>) -> PyResult<bool> {
        let source = |&(index, _): &(usize, bool)| Source::new(&objects.get_item(index)?);
        let sources: Vec<_> = changed.iter().map(source).collect::<PyResult<_>>()?;
        let mut changes = Vec::new();
        for (source, &(index, moved)) in sources.iter().zip(&changed) {
            changes.extend(source.changes(index, moved)?);
        }
        let Ok(mut state) = self.0.try_write() else { return Ok(false) };
        engine::check(state.backend)?;
        let scene = &mut state.scene;
        detached(objects.py(), true, || scene.update(changes))?.map_err(raise)?;
        let old = std::mem::replace(&mut state.objects, objects.clone().unbind());
        // Freeing the old objects can run Python code, which may query this scene.
        drop((state, old));
        Ok(true)
    }

    fn objects(&self, py: Python) -> Py<PyTuple> {
        self.read(py).objects.clone_ref(py)
    }

    fn backend(&self, py: Python) -> &'static str {
        self.read(py).backend.name()
    }

    fn is_single_precision(&self, py: Python) -> bool {
        self.read(py).scene.precision() == Precision::F32
    }

    /// The triangles, spheres and boxes.
    fn counts(&self, py: Python) -> (usize, usize, usize) {
        let scene = &self.read(py).scene;
        (scene.triangle_count(), scene.sphere_count(), scene.box_count())
    }

    fn bounds(&self, py: Python) -> Option<[[f64; 3]; 2]> {
        self.read(py).scene.bounds().map(|bounds| [bounds.min(), bounds.max()])
    }

    fn is_closed(&self, py: Python) -> PyResult<bool> {
        let scene = &self.read(py).scene;
        detached(py, false, || scene.is_closed())
    }

    fn memory_bytes(&self, py: Python) -> usize {
        self.read(py).scene.memory_bytes()
    }
}
