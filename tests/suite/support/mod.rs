//! Inputs as plain data, ways to make them, and the comparison of every engine with the oracle.

mod case;
mod check;
mod check_overlaps;
mod check_points;
mod check_solids;
mod check_sweeps;
mod data;
mod engines;
mod pack;
pub mod properties;
mod random;
pub mod scenes;
mod trips;

pub use case::*;
pub use check::*;
pub use check_points::*;
pub use check_solids::*;
pub use check_sweeps::*;
pub use data::*;
pub use engines::*;
pub use pack::*;
pub use random::*;
pub use trips::*;
