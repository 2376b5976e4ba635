//! Where a mover's tree stands in the frame of one of the scene's cells.

use super::MeshSearch;
use crate::error_bounds::SCENE_RADIUS;
use crate::geom::Frame;
use crate::vector::{Vec3, max_abs, scale, sub};

/// The share (2^-46) of all lengths that covers every `f64` rounding of a box test.
/// Derivation: docs/sweep-numerics.md, "Culling pairs".
const PAD: f64 = 1.0 / (1_u64 << 46) as f64;

/// Beyond this, numbers could overflow in a box test.
const TOO_LARGE: f64 = 1e100;

/// The point `p` of the mover's frame is at `origin + ratio·p + t·motion`, give or take `slack`.
pub(crate) struct MoverPlacement {
    pub origin: Vec3,
    /// A power of two.
    pub ratio: f64,
    pub motion: Vec3,
    pub slack: f64,
}

impl MoverPlacement {
    /// `None` if even `f64` cannot hold it.
    pub fn new(search: &MeshSearch, scene: &Frame) -> Option<Self> {
        let own = &search.row.mesh.view.frame;
        let ratio = scene.scale * own.unit;
        let (position, zero) = (scene.point(search.path.from), scale(own.point([0.0; 3]), ratio));
        let motion = scene.vector(search.path.from, search.path.to);
        let size = max_abs(position) + max_abs(zero) + (ratio + 1.0) * SCENE_RADIUS;
        let placement = Self { origin: sub(position, zero), ratio, motion, slack: size * PAD };
        (size < TOO_LARGE && max_abs(motion) < TOO_LARGE).then_some(placement)
    }
}
