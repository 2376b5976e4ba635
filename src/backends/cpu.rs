//! The best backend on the CPU, which takes over what a GPU does not do.

#[cfg(not(feature = "simd"))]
pub(super) use super::scalar::Scalar as Cpu;
#[cfg(feature = "simd")]
pub(super) use super::simd::Simd as Cpu;
