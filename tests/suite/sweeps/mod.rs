//! Sweeps and overlap tests of spheres and boxes.

mod awkward;
mod errors;
mod situations;
