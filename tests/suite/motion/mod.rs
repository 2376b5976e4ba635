//! Move, slide, push out and walk.

mod arena;
mod batches;
#[cfg(feature = "io")]
mod levels;
mod pushes;
mod shallow;
mod slides;
mod soak;
mod stops;
mod walks;
