//! Rays, sweeps, transforms and frames, and views over callers' memory.

mod floats;
mod frame;
mod nearness;
mod ray;
mod sweep;
mod transform;
mod view;

pub use floats::{Floats, Precision, Real};
pub(crate) use floats::{FloatsMut, FloatsRef};
pub(crate) use frame::Frame;
pub(crate) use nearness::Delta;
pub use nearness::Nearness;
pub use ray::{Ray, Side, Sides};
pub(crate) use sweep::{Convex, ConvexKind, Sweep};
pub use transform::Transform;
#[cfg(any(feature = "simd", feature = "gpu"))]
pub(crate) use view::as_table;
#[cfg(feature = "gpu")]
pub(crate) use view::dense_columns;
pub use view::{Integers, Points, Scalars};
pub(crate) use view::{PointLanes, all_pass, common_len};
#[cfg(feature = "simd")]
pub(crate) use view::{add_streams, prefetch_rows};

/// The index that stands for no primitive or object: in results a miss, in
/// [`Rays::ignore`](crate::Rays::ignore) nothing to ignore.
pub const NONE: u32 = u32::MAX;
