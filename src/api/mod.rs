//! The typed front: it sizes results, and turns calls into jobs for a backend.

mod bounce;
mod chosen;
#[cfg(feature = "gpu")]
mod device_rays;
mod engine;
mod motion;
mod scene;
mod single;
mod sweep;

#[cfg(feature = "gpu")]
pub use device_rays::DeviceRays;
pub use engine::{Engine, intersect, pairs};
pub use scene::Scene;
pub use sweep::sweep_pairs;
