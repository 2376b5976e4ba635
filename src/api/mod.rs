//! The typed front: it sizes results, and turns calls into jobs for a backend.

mod backend;
mod bounce;
mod changes;
mod clashes;
mod cross_check;
mod crossings;
#[cfg(feature = "gpu")]
mod device_rays;
#[cfg(feature = "gpu")]
mod device_results;
mod engine;
mod exposure;
mod indexed_pairs;
mod motion;
mod points;
mod scan;
mod scene;
mod self_hits;
mod single;
mod skip;
mod sweep;

pub use backend::Backend;
pub use cross_check::{Comparable, CrossCheck, cross_check};
#[cfg(feature = "gpu")]
pub use device_rays::DeviceRays;
#[cfg(feature = "gpu")]
pub use device_results::RayBatch;
pub use engine::{Engine, intersect, pairs};
pub use scene::Scene;
pub use sweep::sweep_pairs;
