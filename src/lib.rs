//! Millions of geometric questions a call, with every decision exact.
//!
//! ```
//! use bulkcast::{Rays, Scene};
//!
//! let scene = Scene::mesh(&[[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]], &[[0, 1, 2]])?;
//! let origins = [[0.5, 0.5, 2.0], [0.6, 0.6, 2.0]];
//! let hits = scene.closest(&Rays::new(&origins, [0.0, 0.0, -1.0]))?;
//! assert_eq!(hits.get(0).map(|hit| hit.t), Some(2.0)); // exactly on an edge
//! assert_eq!(hits.get(1), None);
//! # Ok::<(), bulkcast::Error>(())
//! ```
//!
//! Each input number stands for exactly itself. Hit or miss, which primitive, which side, how many,
//! inside or outside: each is what exact arithmetic gives, on every backend. Values such as `t` are
//! rounded, and within a relative 1e-4 in `f32` and 1e-9 in `f64`.
//!
//! - [`Scene`] holds meshes, spheres and boxes, and answers [`Rays`] and points.
//! - [`pairs`] tests rays against [`Shapes`] row by row, and [`intersect`] one against one.
//! - [`Scene::sweep`] and [`sweep_pairs`] find what [`Movers`] run into, and [`Scene::slide`] moves them.
//! - [`Engine`] chooses the [`backend`].
//!
//! | Feature | Default | Adds |
//! |---|---|---|
//! | `simd` | yes | the SIMD backend |
//! | `parallel` | yes | all threads of the current rayon pool |
//! | `gpu` | no | the GPU backend, through wgpu |
//! | `io` | no | readers and writers for meshes, molecules and tables |

// The backends share helpers that a build without one of them leaves unused.
#![cfg_attr(
    not(all(feature = "simd", feature = "gpu", feature = "io")),
    allow(dead_code, unused_imports)
)]

mod api;
pub mod backend;
mod bits;
mod bounds;
mod bvh;
mod doubles;
mod error;
mod exact;
mod geom;
mod host;
#[cfg(feature = "io")]
pub mod io;
mod motion;
mod pages;
mod parallel;
mod predicate;
mod prefetch;
mod query;
mod scene;
mod vector;

#[cfg(feature = "gpu")]
pub use api::DeviceRays;
pub use api::{Engine, Scene, intersect, pairs, sweep_pairs};
pub use error::{Error, Fault, Result};
pub use geom::{
    Aabb, BoxFace, Camera, Details, Floats, Integers, Lidar, Movers, NONE, Points, Precision, Ray,
    RayBuffer, Rays, Real, Scalars, Shape, Shapes, Side, Sides, Sphere, Transform, Triangle,
};
pub use motion::{Contact, Motion, Move, Moves, Push, Pushes};
pub use query::{
    Answers, BackendKind, BounceOrigins, Containment, Crossings, FillRule, Hit, Hits, Impact,
    Impacts, NearestPoint, NearestPoints, PointQuery, Report,
};
pub use scene::{Change, MoverMesh, Object};
/// The version of wgpu that [`Gpu::with_device`](backend::Gpu::with_device) takes its device from.
#[cfg(feature = "gpu")]
pub use wgpu;

/// Runs the README's code as a test.
#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;

/// Runs the code in the manual of sweeps as a test.
#[cfg(doctest)]
#[doc = include_str!("../docs/sweeps.md")]
struct SweepsManual;
