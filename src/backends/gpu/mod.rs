//! The backend that runs the filters and the traversals in compute shaders.
//!
//! The shaders answer [`raw`] rows themselves, and find the candidates of [`staged`] ones. See docs/gpu.md.

mod adapter;
mod buffers;
mod cap;
mod chunk;
mod clock;
mod context;
mod crossings;
mod handle;
mod layout;
mod link;
mod meter;
mod nearest;
mod pace;
mod pairs;
mod placed;
mod raw;
mod route;
mod scene;
mod shader;
mod staged;
mod stream;
mod sweep;
#[cfg(test)]
pub(super) mod tests;
mod verify;
mod within;

use std::fmt;
use std::sync::Arc;

use adapter::Choice;
use link::{Link, SceneCopy};
pub use meter::{Meter, Usage};
pub(super) use scene::DeviceScene;
use shader::Budget;

use super::{BackendInfo, Execute, Job, Resident};
use crate::error::Result;
use crate::parallel::lock;
use crate::query::Report;
use crate::scene::SceneData;

/// The backend that uses a graphics device, through [`wgpu`]. Clones share the device, its compiled
/// shaders and its buffers.
///
/// Scenes stay on the device. Batches may have any size. Moving meshes are swept on the CPU, as their
/// report says. The device's failures come back as
/// [`Error::Device`](crate::Error::Device), and what exceeds its limits or memory as [`Error::TooLarge`](crate::Error::TooLarge). After a loss, the next call opens a new
/// device and sends its scene there, unless the device is [the caller's](Self::with_device).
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
    link: Arc<Link>,
}

impl Gpu {
    /// Opens the best adapter: a discrete one, an integrated one, or at last a software one. The environment's
    /// `WGPU_ADAPTER_NAME` can choose another, as [`Engine::on_adapter`](crate::Engine::on_adapter) does.
    ///
    /// # Errors
    /// [`Error::Unavailable`](crate::Error::Unavailable) if there is none. The message names the driver to install.
    pub fn new() -> Result<Self> {
        Self::open(None, |_| true)
    }

    /// Uses the caller's device and its queue, within the limits that it was opened with. The device's
    /// error handler and its callback for a loss are left as they are. None of its locks is held while results are awaited,
    /// so other threads can go on drawing.
    ///
    /// # Errors
    /// [`Error::Unavailable`](crate::Error::Unavailable) if a limit is too low for the shaders. The defaults of
    /// [`wgpu::Limits`] are enough. With [`wgpu::Features::SHADER_F64`], the device finishes `f64` results too.
    pub fn with_device(device: wgpu::Device, queue: wgpu::Queue) -> Result<Self> {
        Ok(Self { link: Arc::new(Link::to_callers(device, queue, Budget::default())?) })
    }

    /// A backend on the same device that measures its queries, for [`take_usage`](Self::take_usage).
    /// Build the scenes that are to be measured on it.
    #[must_use]
    pub fn metered(&self, meter: Meter) -> Self {
        Self { link: Arc::new(self.link.metered(meter)) }
    }

    /// What the queries of this backend and its clones have cost since the last call. It is all zero
    /// unless the backend is [`metered`](Self::metered).
    pub fn take_usage(&self) -> Usage {
        std::mem::take(&mut lock(&self.link.latest().usage))
    }
}

impl fmt::Debug for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Gpu").field("device", &self.describe().device).finish_non_exhaustive()
    }
}

pub(super) const OWN_SCENE: &str = "a scene stays with the backend that prepared it";

const HAS_BASE: &str = "only a scene that is its base alone goes this way";

impl Gpu {
    /// On the best adapter with this `name` among those that `is_wanted`.
    pub(crate) fn open(
        name: Option<&str>,
        is_wanted: fn(wgpu::DeviceType) -> bool,
    ) -> Result<Self> {
        Ok(Self { link: Arc::new(Link::open(Choice::new(name, is_wanted))?) })
    }

    /// As [`Engine::adapters`](crate::Engine::adapters).
    pub(crate) fn adapters() -> Vec<BackendInfo> {
        adapter::ranked().iter().map(|it| adapter::describe(&it.get_info())).collect()
    }

    pub(super) fn upload(&self, scene: &SceneData) -> Result<DeviceScene> {
        DeviceScene::new(&self.link.live()?, scene)
    }

    /// Answers a job's rows from `start` on, with this copy of its scene if it has one.
    pub(super) fn run_from(
        &self,
        start: usize,
        job: Job,
        resident: Option<&DeviceScene>,
    ) -> Result<Report> {
        let context = resident.map_or_else(|| self.link.live(), |it| Ok(it.context.clone()))?;
        route::run(&context, resident, start, job)
    }
}

impl Execute for Gpu {
    fn describe(&self) -> BackendInfo {
        adapter::describe(&self.link.latest().device.adapter_info())
    }

    fn is_device(&self) -> bool {
        true
    }

    fn prepare(&self, scene: &SceneData) -> Result<Arc<Resident>> {
        Ok(Arc::new(SceneCopy::new(&self.link.live()?, scene)?))
    }

    fn update(&self, scene: &SceneData, resident: &mut Resident) -> Result<()> {
        resident.downcast_mut::<SceneCopy>().expect(OWN_SCENE).update(&self.link.live()?, scene)
    }

    fn run(&self, job: Job, resident: Option<&Resident>) -> Result<Report> {
        let copy = resident.and_then(|it| it.downcast_ref::<SceneCopy>()).zip(job.scene());
        let copy = copy.map(|(copy, scene)| copy.get(&self.link.live()?, scene)).transpose()?;
        self.run_from(0, job, copy.as_deref())
    }
}
