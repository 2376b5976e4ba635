//! Rays, primitives, and views over callers' memory.

mod floats;

pub use floats::{Floats, Precision};
