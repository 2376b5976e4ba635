//! The `f32` filters and the traversals, in vector lanes.
//!
//! Every kernel is written once over [`Lanes`](lanes::Lanes), and must be inlined whole into the
//! function that enables its instruction set: hence `#[inline(always)]` and no closures in them.

mod cast;
mod filter;
mod lanes;
mod leaf;
mod mesh;
mod nearest;
mod order;
mod pairs;
mod sweep;
mod trace;

pub use lanes::SimdLevel;
use lanes::{InDoubles, Plain, Supported};

use super::{Backend, BackendInfo, Execute, Job, Single, SingleTracer};
use crate::doubles::DoublesKernel;
use crate::error::{Error, Result};
use crate::host::{Vectorizer, nearest as host_nearest};
use crate::query::{BackendKind, Report};

/// The backend that uses the CPU's vector instructions, chosen at run time.
#[derive(Clone, Copy, Debug)]
pub struct Simd {
    level: Supported,
}

impl Default for Simd {
    fn default() -> Self {
        Self::new()
    }
}

impl Simd {
    /// The backend on the best instruction set of this CPU.
    pub fn new() -> Self {
        Self { level: Supported::best() }
    }

    /// The backend on one instruction set.
    ///
    /// # Errors
    /// If this CPU does not have it.
    pub fn with_level(level: SimdLevel) -> Result<Self> {
        let missing = || Error::Unavailable(format!("this CPU does not have {level}"));
        Ok(Self { level: Supported::new(level).ok_or_else(missing)? })
    }

    /// The instruction set in use.
    pub fn level(&self) -> SimdLevel {
        self.level.get()
    }
}

impl Backend for Simd {
    fn info(&self) -> BackendInfo {
        BackendInfo {
            kind: BackendKind::Simd,
            device: self.level().to_string(),
            is_software: false,
        }
    }
}

impl Vectorizer for Simd {
    #[inline(always)]
    fn vectorized<R>(&self, work: impl FnOnce() -> R) -> R {
        self.level.run(Plain(work))
    }

    #[inline(always)]
    fn in_doubles<R>(&self, kernel: impl DoublesKernel<R>) -> R {
        self.level.run(InDoubles(kernel))
    }
}

impl Execute for Simd {
    fn single(&self) -> Single {
        Single { tracer: SingleTracer::Simd(*self), takes_batches: true }
    }

    fn run(&self, job: Job) -> Result<Report> {
        let refined = match job {
            Job::Pairs { pairs, out } if !out.is_plain() => pairs.fill_by_solving(out, self),
            Job::Pairs { pairs, out } => pairs.fill(out, 0, self, &|start, len, verdicts| {
                pairs::filter(self.level, pairs, start, len, verdicts);
            }),
            Job::Cast { scene, rays, sink } => self.cast(sink, scene.world, rays, 0),
            Job::Nearest { scene, query, out } => {
                host_nearest::fill(out, scene.world, query, 0, self)
            }
            Job::Sweep { scene, sweeps, sink } => sink.fill(scene.world, sweeps, 0, self),
            Job::SweepPairs { pairs, out } => pairs.fill(out, 0, self),
            Job::MeshSweep { scene, sweeps, mesh, sink } => {
                crate::host::mesh::fill(sink, scene.world, sweeps, mesh, self)
            }
        }?;
        Ok(Report::new(BackendKind::Simd, refined))
    }
}
