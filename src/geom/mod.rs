//! Rays, primitives, and views over callers' memory.

mod floats;
mod generate;
mod movers;
mod ray;
mod rays;
mod shape;
mod shapes;
mod transform;
mod view;

pub use floats::{Floats, Precision, Real};
pub(crate) use floats::{FloatsMut, FloatsRef};
pub use generate::{Camera, Lidar, RayBuffer};
pub use movers::Movers;
pub(crate) use movers::{Convex, MoverKind, Sweep, Sweeps};
pub use ray::{Ray, Side, Sides};
pub use rays::{Details, Rays};
pub(crate) use shape::Kind;
pub use shape::{Aabb, BoxFace, Shape, Sphere, Triangle};
pub use shapes::Shapes;
pub use transform::Transform;
pub use view::{Integers, Points, Scalars};
pub(crate) use view::{
    PointLanes, ShapeLanes, add_streams, all_pass, common_len, gather_columns, pick_columns,
    prefetch_rows,
};

/// The index that stands for no primitive or object: in results a miss, in
/// [`Rays::ignore`] nothing to ignore.
pub const NONE: u32 = u32::MAX;
