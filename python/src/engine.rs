//! The backends, and the process that the GPU belongs to.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering};

use bulkcast::{BackendKind, Engine};
use pyo3::prelude::*;

use crate::error::{BackendError, raise};
use crate::threads::{detached, lock};

/// The library cuts this many rows into chunks, and the device works on one while the next is sent.
pub const GPU_BLOCK_ROWS: usize = 1 << 21;

/// `auto` keeps fewer rows on the CPU, and no block for the CPU has as many.
pub const LEAST_GPU_ROWS: usize = 1 << 18;

/// The last process that may have opened a GPU; and how many calls are doing so, or have.
static GPU_OWNER: AtomicU32 = AtomicU32::new(0);
static GPU_CLAIMS: AtomicUsize = AtomicUsize::new(0);

/// Runs `open` without the GIL. From now on, a forked child keeps away from the GPU, unless the result shows that
/// this process `has_none`.
pub fn opening<R: Send>(
    py: Python,
    open: impl FnOnce() -> R + Send,
    has_none: impl FnOnce(&R) -> bool,
) -> PyResult<R> {
    // Without a desktop session, Mesa's layer for choosing devices prints an error that means nothing.
    let wanted_by = ["NODEVICE_SELECT", "XDG_RUNTIME_DIR", "MESA_VK_DEVICE_SELECT", "DRI_PRIME"];
    let is_unset = |name| std::env::var_os(name).is_none_or(|value| value.is_empty());
    if cfg!(target_os = "linux") && wanted_by.into_iter().all(is_unset) {
        py.import("os")?.getattr("environ")?.set_item("NODEVICE_SELECT", "1")?;
    }
    GPU_OWNER.store(std::process::id(), Ordering::Relaxed);
    GPU_CLAIMS.fetch_add(1, Ordering::Relaxed);
    let opened = detached(py, true, open);
    if opened.as_ref().map_or(true, has_none) {
        GPU_CLAIMS.fetch_sub(1, Ordering::Relaxed);
    }
    opened
}

/// Whether this is a fork of a process that used a GPU. A driver's threads and locks do not survive a
/// fork, so any call to it could hang.
pub fn gpu_is_inherited() -> bool {
    GPU_CLAIMS.load(Ordering::Relaxed) > 0
        && GPU_OWNER.load(Ordering::Relaxed) != std::process::id()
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
pub fn open(py: Python, name: &str) -> PyResult<(BackendKind, Engine)> {
    static GPUS: Mutex<BTreeMap<String, Engine>> = Mutex::new(BTreeMap::new());
    let adapter = name.strip_prefix("gpu:");
    let kind = adapter.map_or(name, |_| "gpu").parse().map_err(raise)?;
    if kind != BackendKind::Gpu {
        return Ok((kind, Engine::new(kind).map_err(raise)?));
    }
    check(kind)?;
    if let Some(engine) = lock(&GPUS).get(name) {
        return Ok((kind, engine.clone()));
    }
    let open = || adapter.map_or_else(|| Engine::new(kind), Engine::on_adapter);
    let engine = opening(py, open, Result::is_err)?.map_err(raise)?;
    Ok((kind, lock(&GPUS).entry(name.into()).or_insert(engine).clone()))
}

/// As [`describe`], for each graphics adapter.
#[pyfunction]
pub fn adapters(py: Python) -> PyResult<Vec<(String, bool)>> {
    check(BackendKind::Gpu)?;
    let adapters = opening(py, Engine::adapters, |_| false)?;
    Ok(adapters.into_iter().map(|info| (info.device, info.is_software)).collect())
}

/// What a backend runs on, and whether that only emulates a GPU.
#[pyfunction]
pub fn describe(py: Python, backend: &str) -> PyResult<(String, bool)> {
    let info = open(py, backend)?.1.info();
    Ok((info.device, info.is_software))
}
