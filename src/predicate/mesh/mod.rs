//! One face of a moving mesh against one primitive, decided exactly.
//!
//! A vertex of a mover at `p` is the exact sum of the two, and its path is the exact difference of its
//! ends. Derivations: docs/sweep-numerics.md, "Meshes".

mod axis;
mod cover;
mod pair;
mod perturbed;
mod point;
mod polytope;

pub(crate) use axis::{ExactOffset, ExactVector, SeparatingAxis};
pub(crate) use cover::{Normal, Uncovered, has_way_out};
pub(crate) use pair::{Arrival, Pair, Separation};
pub(crate) use perturbed::PerturbedPoint;
pub(crate) use polytope::{Obstacle, Polytope, way_out};
