//! Exact geometric queries in bulk.

mod geom;
#[cfg(feature = "io")]
pub mod io;

pub use geom::{Floats, Precision};
