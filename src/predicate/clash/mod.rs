//! Two primitives that stand still: whether they share a point, and how far apart they are.
//!
//! Derivations: docs/solid-numerics.md.

mod bracket;
mod gap;
mod parted;
#[cfg(test)]
mod tests;
mod triangles;

pub(crate) use bracket::{Bracket, Direction};
pub(crate) use gap::{Gap, box_faces, enters};
pub(crate) use parted::{is_beyond_edge, is_beyond_plane};
pub(crate) use triangles::{Corners, has_area, meet, meet_beyond_shared, passes_through, sides};
