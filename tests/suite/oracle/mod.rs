//! The contract's answers, by brute force in big integers. No code is shared with the library.

pub mod mesh;
mod number;
mod point;
mod ray;
mod sweep;

pub use number::{Q, Surd, cross, dot, minus, vector};
pub use point::{containment, containment_beyond, distance, is_near, nearest};
pub use ray::{Contact, Contacts};
pub use sweep::{Meeting, meeting};
