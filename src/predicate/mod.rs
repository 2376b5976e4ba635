//! What it means for one ray, point or mover to meet one primitive, decided exactly.
//!
//! Every backend ends here when its filter cannot decide, and takes its values from here. Inputs
//! must have passed their checks.

pub(crate) mod chords;
pub(crate) mod clash;
mod clip;
mod contact;
mod feature;
mod formulas;
pub(crate) mod mesh;
mod near;
mod order;
mod passing;
mod primitive;
mod solve;
pub(crate) mod sweep;
#[cfg(feature = "simd")]
mod triangle_f64;
pub(crate) mod winding;

pub(crate) use contact::{Contact, Surface, VALUE_ERROR, WHOLE};
pub(crate) use feature::ClosestPoint;
pub(crate) use formulas::{blend, front_normal, unit};
#[cfg(feature = "simd")]
pub(crate) use near::is_near_f64;
pub(crate) use near::{is_near, onto_surface};
pub(crate) use order::{are_plainly_coplanar, compare, shares_support};
pub(crate) use passing::Passing;
pub(crate) use primitive::{ExactPrimitive, crossings, facing, first_contact, locate, within};
pub(crate) use solve::{RayLanes, Solution};
#[cfg(feature = "simd")]
pub(crate) use triangle_f64::{TriangleVerdict, intersect_f64};
