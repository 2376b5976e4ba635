//! The backend that picks another for each call.

use super::{Backend, BackendInfo, Execute, Job};
use crate::error::Result;
use crate::query::{BackendKind, Report};

/// Picks the fastest backend that is compiled in and present, call by call.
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
type Cpu = super::Simd;
#[cfg(not(feature = "simd"))]
type Cpu = super::Scalar;

impl Backend for Auto {
    fn info(&self) -> BackendInfo {
        BackendInfo { kind: BackendKind::Auto, ..Cpu::new().info() }
    }
}

impl Execute for Auto {
    fn run(&self, job: Job) -> Result<Report> {
        Cpu::new().run(job)
    }
}
