//! The contract, checked through the public API on every backend and SIMD level.
//!
//! `oracle` works out the true answers in big integers, and `support` compares each engine with them.
//! A failure names its seed, engine and row. Tests that need `../shared/data` run with `--ignored`.
//! `BULKCAST_ROUNDS=10` tries ten times as many awkward scenes.

mod oracle;
mod support;

mod allocation;
mod auto;
mod awkward;
mod backends;
mod batches;
mod bounce;
mod capsules;
mod cases;
mod ccd;
mod closed;
mod coherent;
mod errors;
mod exposure;
mod figures;
mod generators;
mod ignore;
mod indexed_pairs;
mod instances;
mod math_crates;
mod mesh_sweeps;
mod motion;
mod on_surface;
mod packets;
mod points_on_surfaces;
#[cfg(feature = "io")]
mod real_models;
mod self_hits;
mod single;
mod solids;
mod surface_points;
mod sweeps;
mod transforms;
mod updates;
