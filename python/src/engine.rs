//! The backends, and the process that the GPU belongs to.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering};

use bulkcast::{BackendKind, Engine};
use pyo3::prelude::*;

use crate::error::{BackendError, raise};
use crate::threads::lock;

/// A device's staging buffers are full from this many rows on.
pub const GPU_BLOCK_ROWS: usize = 1 << 18;

/// The process that opened a GPU, or 0.
static GPU_OWNER: AtomicU32 = AtomicU32::new(0);

/// Notes that this process uses a GPU.
pub fn claim_gpu() {
    GPU_OWNER.store(std::process::id(), Ordering::Relaxed);
}

/// Whether this is a fork of a process that used a GPU. A driver's threads and locks do not survive a
/// fork, so any call to it could hang.
pub fn gpu_is_inherited() -> bool {
    let owner = GPU_OWNER.load(Ordering::Relaxed);
    owner != 0 && owner != std::process::id()
}

/// Refuses a backend that this process cannot use.
pub fn check(kind: BackendKind) -> PyResult<()> {
    if kind == BackendKind::Gpu && gpu_is_inherited() {
        return Err(BackendError::new_err(
            "the GPU was opened before this process was forked, and cannot be used in it: \
             start processes with the 'spawn' method, or choose another backend",
        ));
    }
    Ok(())
}

/// The named backend. All scenes of one name share a GPU device, and its compiled shaders.
pub fn open(_: Python, name: &str) -> PyResult<(BackendKind, Engine)> {
    static GPUS: Mutex<BTreeMap<String, Engine>> = Mutex::new(BTreeMap::new());
    let adapter = name.strip_prefix("gpu:");
    let kind = adapter.map_or(name, |_| "gpu").parse().map_err(raise)?;
    if kind != BackendKind::Gpu {
        return Ok((kind, Engine::new(kind).map_err(raise)?));
    }
    check(kind)?;
    let mut gpus = lock(&GPUS);
    if let Some(engine) = gpus.get(name) {
        return Ok((kind, engine.clone()));
    }
    let engine = adapter.map_or_else(|| Engine::new(kind), Engine::on_adapter).map_err(raise)?;
    claim_gpu();
    gpus.insert(name.into(), engine.clone());
    Ok((kind, engine))
}

/// As [`describe`], for each graphics adapter.
#[pyfunction]
pub fn adapters() -> PyResult<Vec<(String, bool)>> {
    check(BackendKind::Gpu)?;
    claim_gpu();
    Ok(Engine::adapters().into_iter().map(|info| (info.device, info.is_software)).collect())
}

/// What a backend runs on, and whether that only emulates a GPU.
#[pyfunction]
pub fn describe(py: Python, backend: &str) -> PyResult<(String, bool)> {
    let info = open(py, backend)?.1.info();
    Ok((info.device, info.is_software))
}
