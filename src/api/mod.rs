//! The typed front: it sizes results, and turns calls into jobs for a backend.

mod bounce;
mod engine;
mod scene;
mod sweep;

pub use engine::{Engine, intersect, pairs};
pub use scene::Scene;
pub use sweep::sweep_pairs;
