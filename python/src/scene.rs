//! A built scene, which threads query and update.
//!
//! A query holds the read lock from start to end. An update never waits for it: if queries are
//! running, the update is declined, and Python builds another scene in this one's place.

use std::sync::{Mutex, RwLock, RwLockReadGuard, TryLockError};
use std::thread::{self, ThreadId};

use bulkcast::{BackendKind, Monitor, Object, Precision};
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::engine::{self, GPU_BLOCK_ROWS, LEAST_GPU_ROWS};
use crate::error::raise;
use crate::hits::Naming;
use crate::memory::collect_each;
use crate::objects::Source;
use crate::threads::{Plan, detached, lock, watched};

#[pyclass(frozen, module = "bulkcast._native")]
pub struct Scene {
    state: RwLock<State>,
    /// The thread that is updating it. Its signal handlers run meanwhile.
    updater: Mutex<Option<ThreadId>>,
}

pub struct State {
    pub scene: bulkcast::Scene,
    /// The Python objects that `scene` stands for, with `None` for those removed before the last. An update
    /// replaces the tuple.
    pub objects: Py<PyTuple>,
    pub naming: Naming,
    /// That of all results, if the caller has chosen one.
    pub precision: Option<Precision>,
    backend: BackendKind,
    /// As the caller gave it, which may name an adapter too.
    backend_name: String,
    process: u32,
}

fn naming(objects: &Bound<PyTuple>, scene: &bulkcast::Scene) -> Naming {
    Naming { has_objects: objects.len() > 1, has_instances: scene.has_instances() }
}

/// A build of fewer primitives and instances ends before signal handlers are due.
const MANY_PRIMITIVES: usize = 1 << 14;

/// Runs a build of this `size`. If it is long, a signal handler's error cancels the monitor.
fn building<R: Send>(
    py: Python,
    size: usize,
    work: impl FnOnce(&Monitor) -> R + Send,
) -> PyResult<R> {
    let monitor = &Monitor::new();
    if size < MANY_PRIMITIVES {
        return detached(py, true, || work(monitor));
    }
    watched(py, monitor, || work(monitor))
}

impl State {
    pub fn build(
        objects: &Bound<PyTuple>,
        backend: &str,
        precision: Option<Precision>,
    ) -> PyResult<Self> {
        let (backend_name, (backend, engine)) =
            (backend.into(), engine::open(objects.py(), backend)?);
        let sources =
            objects.iter().map(|it| (!it.is_none()).then(|| Source::new(&it)).transpose());
        let sources = collect_each(sources)?;
        let nothing = Object::soup::<f32>(&[]);
        let views = sources.iter().map(|it| it.as_ref().map_or(Ok(nothing), Source::object));
        let views = collect_each(views)?;
        let are_removed = collect_each(sources.iter().map(|it| Ok(it.is_none())))?;
        let size = sources.iter().flatten().map(Source::size).sum();
        let scene = building(objects.py(), size, |monitor| {
            let mut scene = engine.scene_monitored(views, monitor)?;
            (0..are_removed.len())
                .filter(|&at| are_removed[at])
                .try_for_each(|at| scene.remove(at))?;
            Ok(precision.into_iter().fold(scene, bulkcast::Scene::with_precision))
        })?
        .map_err(raise)?;
        let (naming, objects) = (naming(objects, &scene), objects.clone().unbind());
        Ok(Self {
            scene,
            objects,
            naming,
            precision,
            backend,
            backend_name,
            process: std::process::id(),
        })
    }

    /// What gives the answers of this state their names, if any object has one.
    pub fn labels<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyAny>>> {
        let labels = self.objects.bind(py).getattr(pyo3::intern!(py, "labels"))?;
        Ok((!labels.is_none()).then_some(labels))
    }

    /// How to divide a query: into large blocks if they may run on a GPU.
    pub fn plan(&self, py: Python, rows: usize) -> PyResult<Plan> {
        engine::check(self.backend)?;
        let (scene, mut backend) = (&self.scene, self.backend);
        if backend == BackendKind::Auto && rows >= LEAST_GPU_ROWS && !engine::gpu_is_inherited() {
            backend =
                engine::opening(py, || scene.backend_for(rows), |&it| it != BackendKind::Gpu)?;
        }
        Ok(if backend == BackendKind::Gpu { Plan::serial(GPU_BLOCK_ROWS) } else { Plan::CPU })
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
    pub fn read(&self, py: Python) -> PyResult<RwLockReadGuard<'_, State>> {
        loop {
            match self.state.try_read() {
                Ok(state) => return Ok(state),
                Err(TryLockError::Poisoned(poisoned)) => return Ok(poisoned.into_inner()),
                Err(_) if *lock(&self.updater) == Some(thread::current().id()) => {
                    let message =
                        "a signal handler cannot use the scene whose update it interrupts";
                    return Err(PyRuntimeError::new_err(message));
                }
                Err(TryLockError::WouldBlock) => py.detach(|| drop(self.state.read())),
            }
        }
    }

    /// Makes the scene stand for `objects` by a `change` of this `size`, unless it is in use.
    fn try_change(
        &self,
        objects: &Bound<PyTuple>,
        size: usize,
        change: impl FnOnce(&mut bulkcast::Scene, &Monitor) -> bulkcast::Result<()> + Send,
    ) -> PyResult<bool> {
        let Ok(mut state) = self.state.try_write() else { return Ok(false) };
        engine::check(state.backend)?;
        let (scene, mut is_changed) = (&mut state.scene, false);
        *lock(&self.updater) = Some(thread::current().id());
        let outcome = building(objects.py(), size, |monitor| {
            change(scene, monitor).inspect(|()| is_changed = true)
        });
        *lock(&self.updater) = None;
        // A signal can come too late to stop the change.
        if is_changed {
            state.naming = naming(objects, &state.scene);
            let old = std::mem::replace(&mut state.objects, objects.clone().unbind());
            // Freeing the old objects can run Python code, which may query this scene.
            drop((state, old));
        }
        outcome?.map(|()| true).map_err(raise)
    }
}

#[pymethods]
impl Scene {
    #[new]
    fn new(objects: &Bound<PyTuple>, backend: &str, is_single: Option<bool>) -> PyResult<Self> {
        let precision = is_single.map(|it| if it { Precision::F32 } else { Precision::F64 });
        let state = RwLock::new(State::build(objects, backend, precision)?);
        Ok(Self { state, updater: Mutex::new(None) })
    }

    /// `changed` has the index of each object that differs, and the keywords that it was updated with.
    fn try_update(
        &self,
        objects: &Bound<PyTuple>,
        changed: Vec<(usize, Vec<String>)>,
    ) -> PyResult<bool> {
        let source = |&(index, _): &(usize, _)| Source::new(&objects.get_item(index)?);
        let sources = collect_each(changed.iter().map(source))?;
        let mut changes = Vec::new();
        for (source, (index, keywords)) in sources.iter().zip(&changed) {
            source.push_changes(*index, keywords, &mut changes)?;
        }
        let size = sources.iter().map(Source::size).sum();
        self.try_change(objects, size, |scene, monitor| scene.update_monitored(changes, monitor))
    }

    /// `index` is the lowest that was free.
    fn try_insert(&self, objects: &Bound<PyTuple>, index: usize) -> PyResult<bool> {
        let source = Source::new(&objects.get_item(index)?)?;
        let object = source.object()?;
        self.try_change(objects, source.size(), |scene, monitor| {
            scene.insert_monitored(object, monitor).map(drop)
        })
    }

    fn try_remove(&self, objects: &Bound<PyTuple>, index: usize) -> PyResult<bool> {
        self.try_change(objects, 0, |scene, _| scene.remove(index))
    }

    fn has_instances(&self, py: Python) -> PyResult<bool> {
        Ok(self.read(py)?.naming.has_instances)
    }

    fn objects(&self, py: Python) -> PyResult<Py<PyTuple>> {
        Ok(self.read(py)?.objects.clone_ref(py))
    }

    fn backend(&self, py: Python) -> PyResult<String> {
        Ok(self.read(py)?.backend_name.clone())
    }

    fn is_single_precision(&self, py: Python) -> PyResult<bool> {
        Ok(self.read(py)?.scene.precision() == Precision::F32)
    }

    /// The triangles, spheres, boxes and capsules.
    fn counts(&self, py: Python) -> PyResult<(usize, usize, usize, usize)> {
        let scene = &self.read(py)?.scene;
        Ok((scene.triangle_count(), scene.sphere_count(), scene.box_count(), scene.capsule_count()))
    }

    fn bounds(&self, py: Python) -> PyResult<Option<[[f64; 3]; 2]>> {
        Ok(self.read(py)?.scene.bounds().map(|bounds| [bounds.min(), bounds.max()]))
    }

    fn is_closed(&self, py: Python) -> PyResult<bool> {
        let scene = &self.read(py)?.scene;
        detached(py, false, || scene.try_is_closed())?.map_err(raise)
    }

    fn edge_counts(&self, py: Python, object: usize) -> PyResult<Option<(usize, usize)>> {
        let scene = &self.read(py)?.scene;
        let counts = detached(py, false, || scene.try_edge_counts(object))?.map_err(raise)?;
        Ok(counts.map(|it| (it.open, it.inconsistent)))
    }

    fn memory_bytes(&self, py: Python) -> PyResult<usize> {
        Ok(self.read(py)?.scene.memory_bytes())
    }
}
