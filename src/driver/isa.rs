//! The instruction set that the host's own loops run in.

use crate::doubles::DoublesKernel;
#[cfg(feature = "simd")]
use crate::lanes::{InDoubles, Plain, Supported};
use crate::query::BackendKind;

/// That of the scalar backend, or a level of the SIMD backend.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Isa {
    #[cfg(feature = "simd")]
    pub level: Option<Supported>,
}

impl Isa {
    pub fn scalar() -> Self {
        Self::default()
    }

    /// The best that is compiled in, and that this CPU has.
    pub fn best() -> Self {
        Self {
            #[cfg(feature = "simd")]
            level: Some(Supported::best()),
        }
    }

    /// The backend that it belongs to.
    #[inline(always)]
    pub fn backend(self) -> BackendKind {
        #[cfg(feature = "simd")]
        if self.level.is_some() {
            return BackendKind::Simd;
        }
        BackendKind::Scalar
    }

    /// Runs `work`, compiled for this instruction set. Only what is inlined into `work` gains from that.
    #[inline(always)]
    pub fn vectorized<R>(self, work: impl FnOnce() -> R) -> R {
        #[cfg(feature = "simd")]
        return self.level.unwrap_or(Supported::PORTABLE).run(Plain(work));
        #[cfg(not(feature = "simd"))]
        work()
    }

    /// Runs `kernel` in the widest `f64` lanes.
    #[inline(always)]
    pub fn in_doubles<R>(self, kernel: impl DoublesKernel<R>) -> R {
        #[cfg(feature = "simd")]
        if let Some(level) = self.level {
            return level.run(InDoubles(kernel));
        }
        kernel.run::<f64>()
    }
}
