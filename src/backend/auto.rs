//! The backend that picks another for each call.

use super::{Backend, BackendInfo, Execute, Job, Prepared, Resident, Single};
use crate::error::Result;
use crate::query::{BackendKind, Report};
use crate::scene::World;

/// Picks the fastest backend that is compiled in and present, call by call. The result's
/// [`Report`] says which ran.
///
/// Pairs, moving meshes and small batches run on the CPU. With the `gpu` feature, any other scene query
/// of over a million rows runs on a discrete GPU, if there is one. The first such query opens the device
/// and uploads the scene. If the scene does not fit or the device fails, the CPU answers instead.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Auto;

impl Auto {
    /// The backend.
    pub fn new() -> Self {
        Self
    }
}

#[cfg(feature = "simd")]
pub(crate) type Cpu = super::Simd;
#[cfg(not(feature = "simd"))]
pub(crate) type Cpu = super::Scalar;

fn chooser() -> impl Execute {
    #[cfg(feature = "gpu")]
    return super::gpu::Offload::TO_DISCRETE_GPU;
    #[cfg(not(feature = "gpu"))]
    Cpu::new()
}

impl Backend for Auto {
    fn info(&self) -> BackendInfo {
        BackendInfo { kind: BackendKind::Auto, ..Cpu::new().info() }
    }
}

impl Execute for Auto {
    fn single(&self) -> Single {
        Cpu::new().single()
    }

    fn prepare(&self, world: &World) -> Result<Resident> {
        chooser().prepare(world)
    }

    fn update(&self, world: &World, resident: &mut Resident) -> Result<()> {
        chooser().update(world, resident)
    }

    fn delegate(&self, scene: Prepared, rows: usize) -> Option<BackendKind> {
        chooser().delegate(scene, rows).or_else(|| Some(Cpu::new().info().kind))
    }

    fn run(&self, job: Job) -> Result<Report> {
        chooser().run(job)
    }
}
