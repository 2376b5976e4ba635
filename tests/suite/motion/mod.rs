//! Move, slide and push out.

mod arena;
mod batches;
mod pushes;
mod slides;
mod soak;
mod stops;
