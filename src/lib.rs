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
//! - [`Scene`] holds meshes, spheres, boxes and capsules, and answers [`Rays`] and points.
//! - [`HeightGrid`] makes a mesh of heights in rows and columns.
//! - [`Scene::exposure`] looks from many points in many [`directions`], without storing the rays.
//! - [`Scene::clashes`] and [`Scene::self_intersections`] set objects against each other.
//! - [`pairs`] tests rays against [`Shapes`] row by row, and [`intersect`] one against one.
//! - [`Scene::sweep`] and [`sweep_pairs`] find what [`Movers`] run into, and [`Scene::slide`] moves them.
//! - [`Scene::walk`] is a character controller for whole crowds.
//! - [`Backend`](backend::Backend) is the trait of the three backends, and [`Engine`] a handle to any of them.
//!
//! | Feature | Default | Adds |
//! |---|---|---|
//! | `simd` | yes | the SIMD backend |
//! | `parallel` | yes | all threads of the current rayon pool |
//! | `gpu` | no | the GPU backend, through wgpu |
//! | `io` | no | readers and writers for meshes, height grids, point clouds, molecules and tables |
//! | `glam`, `mint` | no | those crates' vectors as [`Points`], and glam's affine maps as a [`Transform`] |

mod api;
mod backends;
mod bits;

mod bvh;
pub mod directions;
mod doubles;
mod driver;
mod error;
mod error_bounds;
mod exact;
mod geom;
mod height_grid;
#[cfg(feature = "io")]
pub mod io;
#[cfg(feature = "simd")]
mod lanes;
mod lanewise;
mod memory;
mod motion;
mod pages;
mod parallel;
mod predicate;
mod prefetch;
mod primitive;
mod query;
mod scene;
mod scratch;
mod sensors;
mod surface_points;
mod vector;

#[cfg(feature = "gpu")]
pub use api::{DeviceRays, RayBatch};
pub use api::{Engine, Scene, intersect, pairs, sweep_pairs};
pub use error::{Error, Fault, Result};
pub use geom::{
    Floats, Integers, NONE, Nearness, Points, Precision, Ray, Real, Scalars, Side, Sides, Transform,
};
pub use height_grid::{HeightGrid, Terrain};
#[doc(hidden)]
pub use memory::has_room;
pub use motion::{Contact, Motion, Move, Moves, Push, Pushes, Walk, Walking, Walks};
pub use primitive::{Aabb, BoxFace, Capsule, Shape, Shapes, Sphere, Triangle};
pub use query::{
    Answers, BackendKind, BounceOrigins, Containment, Crossings, FillRule, Hit, Hits, Impact,
    Impacts, NearestPoint, NearestPoints, PointQuery, Report,
};
pub use query::{Clash, ClashQuery, Clashes, MeshQuery};
pub use query::{
    Details, Exposure, ExposureQuery, Monitor, Movers, Nearby, Overlap, Overlaps, Rays,
    WindingNumbers,
};
pub use scene::{Change, EdgeCounts, MoverMesh, Object, Poses};
pub use sensors::{Camera, Lidar, RayBuffer, Scan};
pub use surface_points::SurfacePoints;
pub mod backend {
    //! The backends, and the trait that they share.
    //!
    //! Most programs only need [`Engine::new`](crate::Engine::new). The types here configure a backend
    //! further, and convert into an [`Engine`](crate::Engine).

    pub use crate::api::{Backend, Comparable, CrossCheck, cross_check};
    pub use crate::backends::{Auto, BackendInfo, Scalar};
    #[cfg(feature = "gpu")]
    pub use crate::backends::{Gpu, Meter, Usage};
    #[cfg(feature = "simd")]
    pub use crate::{backends::Simd, lanes::SimdLevel};
}

/// The version of wgpu that [`Gpu::with_device`](backend::Gpu::with_device) takes its device from.
#[cfg(feature = "gpu")]
pub use wgpu;

/// Runs the README's code as a test.
#[cfg(all(doctest, feature = "simd"))]
#[doc = include_str!("../README.md")]
struct Readme;

/// Runs the code in the manual of sweeps as a test.
#[cfg(doctest)]
#[doc = include_str!("../docs/sweeps.md")]
struct SweepsManual;

/// Runs the code in the manual of the GPU as a test.
#[cfg(all(doctest, feature = "gpu"))]
#[doc = include_str!("../docs/gpu.md")]
struct GpuManual;

/// Runs the code in the manual of height grids as a test.
#[cfg(doctest)]
#[doc = include_str!("../docs/survey.md")]
struct SurveyManual;
