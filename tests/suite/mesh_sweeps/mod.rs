//! Sweeps and overlap tests of meshes, on every engine that runs them.

mod cases;
mod check;
mod figures;
mod options;
mod oracle_cases;

pub use cases::sweep;
pub use figures::mover;
