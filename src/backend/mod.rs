//! The backends, and the trait that they share.
//!
//! Most programs only need [`Engine::new`](crate::Engine::new). The types here configure a backend
//! further, and convert into an [`Engine`](crate::Engine).

mod auto;
#[cfg(feature = "gpu")]
mod gpu;
mod scalar;
#[cfg(feature = "simd")]
mod simd;
mod single;

use std::any::Any;
use std::fmt::Debug;

pub use auto::Auto;
pub(crate) use auto::Cpu;
#[cfg(feature = "gpu")]
pub(crate) use gpu::{BufferRows, cast_from_buffer};
#[cfg(feature = "gpu")]
pub use gpu::{Gpu, Meter, Usage};
pub use scalar::Scalar;
#[cfg(feature = "simd")]
pub use simd::{Simd, SimdLevel};
pub(crate) use single::SingleRay;
use single::SingleTracer;

use crate::error::Result;
use crate::geom::{Rays, Sweeps};
use crate::host::cast::Sink;
use crate::host::pairs::Pairs;
use crate::host::sweep::{SweepPairs, SweepSink};
use crate::parallel::Split;
use crate::query::{BackendKind, HitsMut, ImpactsMut, NearestMut, PointQuery, Report};
use crate::scene::{MoverMesh, World};

/// Something that answers queries. Every backend makes the same decisions.
///
/// The trait is sealed, so that it can learn new queries.
#[expect(private_bounds, reason = "the private supertrait seals this one")]
pub trait Backend: Execute + Debug + Send + Sync + 'static {
    /// What it is, and what it runs on.
    fn info(&self) -> BackendInfo;
}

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

/// What a backend keeps of a scene beyond its [`World`].
pub(crate) type Resident = Box<dyn Any + Send + Sync>;

/// How a backend answers one ray.
#[derive(Clone, Copy)]
pub(crate) struct Single {
    pub tracer: SingleTracer,
    /// Whether that is how it answers a batch of a few rays too.
    pub takes_batches: bool,
}

pub(crate) trait Execute {
    fn single(&self) -> Single {
        Single { takes_batches: false, ..Cpu::new().single() }
    }

    fn prepare(&self, _world: &World) -> Result<Resident> {
        Ok(Box::new(()))
    }

    /// Follows a refit, which keeps the size of every array of `world`'s trees. After an error,
    /// `resident` must give errors rather than stale answers until an update succeeds.
    fn update(&self, _world: &World, _resident: &mut Resident) -> Result<()> {
        Ok(())
    }

    /// The backend that this one would pass a scene query of `rows` rows to, if any.
    fn delegate(&self, _scene: Prepared, _rows: usize) -> Option<BackendKind> {
        None
    }

    fn run(&self, job: Job) -> Result<Report>;
}

/// A scene, as the backend that prepared it sees it.
#[derive(Clone, Copy)]
pub(crate) struct Prepared<'a> {
    pub world: &'a World,
    pub resident: &'a Resident,
}

/// A query whose arrays have the right lengths, and the place for its results. The rows' values are
/// not checked yet.
pub(crate) enum Job<'a> {
    Pairs {
        pairs: &'a Pairs<'a>,
        out: HitsMut<'a>,
    },
    Cast {
        scene: Prepared<'a>,
        rays: &'a Rays<'a>,
        sink: Sink<'a>,
    },
    Nearest {
        scene: Prepared<'a>,
        query: &'a PointQuery<'a>,
        out: NearestMut<'a>,
    },
    Sweep {
        scene: Prepared<'a>,
        sweeps: &'a Sweeps<'a>,
        sink: SweepSink<'a>,
    },
    MeshSweep {
        scene: Prepared<'a>,
        sweeps: &'a Sweeps<'a>,
        mesh: &'a MoverMesh,
        sink: SweepSink<'a>,
    },
    SweepPairs {
        pairs: &'a SweepPairs<'a>,
        out: ImpactsMut<'a>,
    },
}

impl Job<'_> {
    fn rows(&self) -> usize {
        match self {
            Self::Pairs { out, .. } => out.rows(),
            Self::Cast { sink, .. } => sink.rows(),
            Self::Nearest { out, .. } => out.rows(),
            Self::Sweep { sink, .. } | Self::MeshSweep { sink, .. } => sink.rows(),
            Self::SweepPairs { out, .. } => out.rows(),
        }
    }
}
