//! The `f32` filters and the traversals, in vector lanes over structure-of-arrays (SoA) data.
//!
//! Every kernel is written once over [`Lanes`](crate::lanes::Lanes), and must be inlined whole into the
//! function that enables its instruction set: hence `#[inline(always)]` and no closures in them.

mod bricks;
mod cap;
mod cast;
mod fan;
mod filter;
mod leaf;
mod mesh;
mod nearest;
mod order;
mod pairs;
mod slab;
mod sweep;
mod trace;
mod traverse;
mod within;

pub(super) use trace::trace_one;

use super::{BackendInfo, Execute, Job, Resident};
use crate::driver::Isa;
use crate::driver::ray::RayOutput;
use crate::error::{Error, Result};
use crate::lanes::{SimdLevel, Supported};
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

    /// Answers the rows from `start` on.
    pub(super) fn run_from(&self, start: usize, job: Job) -> Result<Report> {
        match job {
            Job::NearestOnGrid(query, out) if query.scene.has_only_triangles() => {
                self.nearest_on_grid(query, out)
            }
            job => job.with_rows(start, &|start, job| self.run_given(start, job)),
        }
    }

    fn run_given(&self, start: usize, job: Job) -> Result<Report> {
        // These three may reorder their rows, and need a collector for few of them.
        let refined = match job {
            Job::Rays(query, RayOutput::Closest(out)) => cast::fill(self, query, start, out),
            Job::Rays(query, RayOutput::Any(out)) => cast::fill(self, query, start, out),
            Job::Rays(query, RayOutput::Count(out)) => cast::fill(self, query, start, out),
            job => job.drive(self, self.isa(), start),
        }?;
        Ok(Report::new(BackendKind::Simd, refined))
    }
}

impl Execute for Simd {
    fn describe(&self) -> BackendInfo {
        BackendInfo {
            kind: BackendKind::Simd,
            device: self.level().to_string(),
            is_software: false,
        }
    }

    #[inline(always)]
    fn isa(&self) -> Isa {
        Isa { level: Some(self.level) }
    }

    fn run(&self, job: Job, _: Option<&Resident>) -> Result<Report> {
        self.run_from(0, job)
    }
}
