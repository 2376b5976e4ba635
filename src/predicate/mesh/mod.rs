//! One face of a moving mesh against one primitive, decided exactly.
//!
//! A vertex of a mover at `p` is the exact sum of the two, and its path is the exact difference of its
//! ends. Derivations: docs/sweep-numerics.md, "Meshes".

mod axis;
mod ball;
mod cover;
mod hull;
mod pair;
mod point;
mod probe;

pub(crate) use axis::{Arrow, Axis, Gap};
pub(crate) use ball::{BallMeeting, BallPair};
pub(crate) use cover::{Normal, Uncovered, has_way_out};
pub(crate) use hull::Hull;
pub(crate) use pair::{Arrival, Meeting, Pair};
pub(crate) use probe::Probe;

use crate::geom::Aabb;
use crate::vector::{Vec3, max, min};

/// The box around a face.
pub(crate) fn bounds([a, b, c]: [Vec3; 3]) -> Aabb {
    Aabb {
        min: [0, 1, 2].map(|axis| min(min(a[axis], b[axis]), c[axis])),
        max: [0, 1, 2].map(|axis| max(max(a[axis], b[axis]), c[axis])),
    }
}
