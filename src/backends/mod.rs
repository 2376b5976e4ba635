//! The backends: each finds the candidates of every query in its own way.

mod auto;
mod cpu;
#[cfg(feature = "gpu")]
mod gpu;
mod job;
mod scalar;
#[cfg(feature = "simd")]
mod simd;
mod single;
#[cfg(any(feature = "simd", feature = "gpu"))]
mod stage;

use std::any::Any;
use std::fmt::Debug;
use std::sync::Arc;

pub use auto::Auto;
#[cfg(feature = "gpu")]
pub use gpu::{Gpu, Meter, Usage};
pub(crate) use job::Job;
#[cfg(feature = "gpu")]
pub(crate) use job::{BufferRows, RaySource, Target};
pub use scalar::Scalar;
#[cfg(feature = "simd")]
pub use simd::Simd;
pub(crate) use single::SingleRay;

use crate::driver::Isa;
use crate::error::Result;
use crate::query::{BackendKind, Report};
use crate::scene::SceneData;

/// A description of a backend.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct BackendInfo {
    /// Which backend it is.
    pub kind: BackendKind,
    /// Its instruction set or graphics adapter, for people to read.
    pub device: String,
    /// Whether it is a GPU backend on a driver that only emulates a GPU. That proves correctness, and
    /// says nothing of speed.
    pub is_software: bool,
}

/// What a backend keeps of a scene beyond its [`SceneData`].
pub(crate) type Resident = dyn Any + Send + Sync;

/// The private side of [`Backend`](crate::backend::Backend).
pub(crate) trait Execute: Debug + Send + Sync {
    fn describe(&self) -> BackendInfo;

    /// What its work on the CPU runs in.
    fn isa(&self) -> Isa {
        Isa::best()
    }

    /// Whether it sends even the smallest batch to a device.
    fn is_device(&self) -> bool {
        false
    }

    fn prepare(&self, _scene: &SceneData) -> Result<Arc<Resident>> {
        Ok(Arc::new(()))
    }

    /// Follows a change of `scene`. After an error,
    /// `resident` must give errors rather than stale answers until an update succeeds.
    fn update(&self, _scene: &SceneData, _resident: &mut Resident) -> Result<()> {
        Ok(())
    }

    /// The backend that a scene query of this many rows would run on.
    fn backend_for(&self, _scene: &SceneData, _resident: &Resident, _rows: usize) -> BackendKind {
        self.describe().kind
    }

    /// `resident` is that of the job's scene, if it has one.
    fn run(&self, job: Job, resident: Option<&Resident>) -> Result<Report>;
}
