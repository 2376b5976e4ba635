//! Staging: rows rounded to `f32` for the filters, with bounds on what that cost.

#[cfg(feature = "simd")]
mod ends;
mod entering;
#[cfg(feature = "simd")]
mod narrow;
mod pairs;
mod ray;
mod sweep;
#[cfg(test)]
mod tests;

#[cfg(feature = "simd")]
pub(crate) use ends::{End, StagedEnds, ceiling_in};
#[cfg(feature = "simd")]
pub(crate) use entering::Line;
#[cfg(feature = "simd")]
pub(crate) use pairs::{MAX_COLUMNS, PAIR_GROUP};
pub(super) use pairs::{RAY_COLUMNS, StagedPairs};
pub(crate) use ray::StagedRay;
pub(super) use ray::{StagedPoint, StagedRays};
#[cfg(any(test, feature = "gpu"))]
pub(super) use sweep::Stretch;
pub(super) use sweep::{StagedSweep, StagedSweepPairs};

use crate::driver::TILE;

/// One number for each row of a tile. The padding keeps neighbouring columns out of each other's
/// cache sets, and lets a whole vector be loaded from the last row.
pub(crate) type Column<T> = [T; TILE + 16];
