//! Inputs as plain data, ways to make them, and the comparison of every engine with the oracle.

mod case;
mod check;
mod check_points;
mod engines;
mod pack;
pub mod properties;
mod random;
pub mod scenes;

pub use case::*;
pub use check::*;
pub use check_points::*;
pub use engines::*;
pub use pack::*;
pub use random::*;
