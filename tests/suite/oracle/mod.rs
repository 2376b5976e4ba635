//! The contract's answers, by brute force in big integers. No code is shared with the library.

mod clash;
pub mod mesh;
mod number;
mod point;
mod ray;
mod sweep;
mod winding;

pub use clash::{intersect, separation};
pub use winding::winding_number;

pub use number::{Q, Surd, cross, dot, minus, vector};
pub use point::{containment, containment_beyond, distance, is_near, is_within, nearest};
pub use ray::{Contact, Contacts};
pub use sweep::{Meeting, meeting};
