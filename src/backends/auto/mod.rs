//! The backend that picks another for each call.

#[cfg(feature = "gpu")]
mod offload;
#[cfg(all(test, feature = "gpu"))]
mod tests;

#[cfg(feature = "gpu")]
mod timings;

use std::sync::Arc;

use super::cpu::Cpu;
use super::{BackendInfo, Execute, Job, Resident};
use crate::error::Result;
use crate::query::{BackendKind, Report};
use crate::scene::SceneData;

/// Picks the fastest backend that is compiled in and present, call by call. The result's
/// [`Report`] says which ran.
///
/// Pairs, moving meshes and small batches run on the CPU. With the `gpu` feature, any other kind of query is tried on a
/// hardware GPU once a scene has had about half a second of it. That opens the device and uploads the scene. It
/// then goes to whichever was timed to be faster, so the last digits of its values can differ from run to run. If
/// the scene does not fit or the device fails, the CPU answers instead.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Auto;

impl Auto {
    /// The backend.
    pub fn new() -> Self {
        Self
    }
}

impl Execute for Auto {
    fn describe(&self) -> BackendInfo {
        BackendInfo { kind: BackendKind::Auto, ..Cpu::new().describe() }
    }

    fn prepare(&self, scene: &SceneData) -> Result<Arc<Resident>> {
        chooser().prepare(scene)
    }

    fn update(&self, scene: &SceneData, resident: &mut Resident) -> Result<()> {
        chooser().update(scene, resident)
    }

    fn backend_for(&self, scene: &SceneData, resident: &Resident, rows: usize) -> BackendKind {
        chooser().backend_for(scene, resident, rows)
    }

    fn run(&self, job: Job, resident: Option<&Resident>) -> Result<Report> {
        chooser().run(job, resident)
    }
}

fn chooser() -> impl Execute {
    #[cfg(feature = "gpu")]
    return offload::Offload::TO_HARDWARE;
    #[cfg(not(feature = "gpu"))]
    Cpu::new()
}
