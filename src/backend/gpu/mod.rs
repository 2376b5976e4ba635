//! The backend that runs the filters and the traversals in compute shaders.
//!
//! The shaders find each row's answer or its candidates, and the host's collectors settle what is
//! left open. See docs/gpu.md.

mod adapter;
mod buffers;
mod cast;
mod chunk;
mod context;
mod layout;
mod meter;
mod nearest;
mod node;
mod offload;
mod pairs;
mod raw;
mod resident;
mod shader;
mod staged;
mod stream;
mod sweep;
#[cfg(test)]
mod tests;
mod tree;

use std::fmt;
use std::sync::Arc;

use context::{Context, lock};
pub use meter::{Meter, Usage};
use nearest::Nearest;
pub(super) use offload::Offload;
pub(crate) use raw::{BufferRows, cast_from_buffer};
use resident::DeviceScene;
use shader::Budget;
use sweep::SceneSweeps;

use super::{Backend, BackendInfo, Execute, Job, Prepared, Resident, Scalar};
use crate::error::{Error, Result};
use crate::query::{BackendKind, Report};
use crate::scene::World;

/// The backend that uses a graphics device, through [`wgpu`]. Clones share the device, its compiled
/// shaders and its buffers.
///
/// Scenes stay on the device. Batches may have any size. The device's failures come back as
/// [`Error::Device`], and what exceeds its limits or memory as [`Error::TooLarge`].
///
/// ```no_run
/// use bulkcast::backend::Gpu;
/// use bulkcast::{Engine, Object};
///
/// let engine = Engine::from(Gpu::new()?);
/// let scene = engine.scene([Object::spheres([0.0, 0.0, 0.0], 1.0)])?;
/// # Ok::<(), bulkcast::Error>(())
/// ```
#[derive(Clone)]
pub struct Gpu {
    context: Arc<Context>,
}

impl Gpu {
    /// Opens the best adapter: a discrete one, an integrated one, or at last a software one.
    ///
    /// # Errors
    /// [`Error::Unavailable`] if there is none. The message names the driver to install.
    pub fn new() -> Result<Self> {
        let (device, queue) = adapter::open(|_| true)?;
        Self::with_device(device, queue)
    }

    /// Uses the caller's device and its queue, within the limits that it was opened with. The device's
    /// error handler and its callback for a loss are left as they are.
    ///
    /// # Errors
    /// [`Error::Unavailable`] if a limit is too low for the shaders. The defaults of
    /// [`wgpu::Limits`] are enough.
    pub fn with_device(device: wgpu::Device, queue: wgpu::Queue) -> Result<Self> {
        Ok(Self { context: Arc::new(Context::new(device, queue, Budget::default())?) })
    }

    /// A backend on the same device that measures its queries, for [`take_usage`](Self::take_usage).
    /// Build the scenes that are to be measured on it.
    #[must_use]
    pub fn metered(&self, meter: Meter) -> Self {
        Self { context: Arc::new(self.context.metered(meter)) }
    }

    /// What the queries of this backend and its clones have cost since the last call. It is all zero
    /// unless the backend is [`metered`](Self::metered).
    pub fn take_usage(&self) -> Usage {
        std::mem::take(&mut lock(&self.context.usage))
    }
}

impl fmt::Debug for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Gpu").field("device", &self.info().device).finish_non_exhaustive()
    }
}

impl Backend for Gpu {
    fn info(&self) -> BackendInfo {
        let adapter = self.context.device.adapter_info();
        BackendInfo {
            kind: BackendKind::Gpu,
            device: format!("{} on {:?}", adapter.name, adapter.backend),
            is_software: adapter.device_type == wgpu::DeviceType::Cpu,
        }
    }
}

const OWN_SCENE: &str = "a scene stays with the backend that prepared it";

impl Execute for Gpu {
    fn prepare(&self, world: &World) -> Result<Resident> {
        Ok(Box::new(DeviceScene::new(&self.context, world)?))
    }

    fn update(&self, world: &World, resident: &mut Resident) -> Result<()> {
        resident.downcast_mut::<DeviceScene>().expect(OWN_SCENE).write(world)
    }

    fn run(&self, job: Job) -> Result<Report> {
        let context = &*self.context;
        let refined = match job {
            Job::Pairs { pairs, out } => pairs::run(context, pairs, out),
            // Without a tree there is nothing to run, and the rows only need their checks.
            Job::Cast { scene, .. } | Job::Nearest { scene, .. } | Job::Sweep { scene, .. }
                if scene.world.trees.is_empty() =>
            {
                Scalar.run(job).map(|report| report.refined)
            }
            Job::Cast { scene: Prepared { world, resident }, rays, sink } => {
                let scene = resident.downcast_ref().expect(OWN_SCENE);
                cast::run(world, scene, rays, sink, give_up)
            }
            Job::Nearest { scene: Prepared { world, resident }, query, out } => {
                let scene = resident.downcast_ref().expect(OWN_SCENE);
                stream::run(context, &Nearest { world, scene, query }, out, give_up)
            }
            Job::Sweep { scene: Prepared { world, resident }, sweeps, sink } => {
                let scene = resident.downcast_ref().expect(OWN_SCENE);
                stream::run(context, &SceneSweeps::new(world, scene, sweeps, &sink), sink, give_up)
            }
            Job::SweepPairs { pairs, out } => stream::run(context, pairs, out, give_up),
            Job::MeshSweep { .. } => Err(Error::Unsupported(
                "the GPU backend does not sweep meshes: use `auto` or `simd`".into(),
            )),
        }?;
        Ok(Report::new(BackendKind::Gpu, refined))
    }
}

/// The rescue that lets a device's failure stand.
fn give_up<S>(error: Error, _start: usize, _rest: S) -> Result<usize> {
    Err(error)
}
