//! The slab test of rays against the boxes of a node.
//!
//! Derivation: docs/numerics.md, "Tree boxes".

use bytemuck::Zeroable;

use super::filter::splat;
use crate::bvh::{DirSign, Node};
use crate::error_bounds::{LEAST_COMPONENT, SLAB_DRIFT, SLAB_PAD};
use crate::lanes::{Lanes, TreeLanes};
use crate::scene::sees_object;
use crate::vector::max;

/// What box tests need of a ray, or of a ray in each lane. A plane is reached at
/// `plane · reciprocal + shift`, which errs early for near planes and late for far ones.
#[derive(Clone, Copy, Zeroable)]
pub(super) struct Slab<V> {
    /// For near planes and for far ones, on each axis.
    pub reciprocal: [[V; 3]; 2],
    pub shift: [[V; 3]; 2],
    /// Its sign is not set, even if it is zero.
    pub tmin: V,
    pub limit: V,
}

impl Slab<f32> {
    /// As [`slab`] has it on each axis.
    #[inline(always)]
    pub fn new(origin: [f32; 3], speeds: [f32; 3], half: [f32; 3], tmin: f32, limit: f32) -> Self {
        let (rx, x) = slab(origin[0], speeds[0], half[0]);
        let (ry, y) = slab(origin[1], speeds[1], half[1]);
        let (rz, z) = slab(origin[2], speeds[2], half[2]);
        Self {
            reciprocal: [[rx, ry, rz]; 2],
            shift: [[x[0], y[0], z[0]], [x[1], y[1], z[1]]],
            tmin: tmin.abs(),
            limit,
        }
    }
}

impl<V: Lanes> Slab<V> {
    /// One ray, in every lane.
    #[inline(always)]
    pub fn splat(&Slab { reciprocal: [a, b], shift: [c, d], tmin, limit }: &Slab<f32>) -> Self {
        let (tmin, limit) = (V::splat(tmin), V::splat(limit));
        Self { reciprocal: [splat(a), splat(b)], shift: [splat(c), splat(d)], tmin, limit }
    }

    /// Where the ray enters and leaves a box, given its near and far plane on each axis. It misses unless
    /// `entry ≤ exit`. As `tmin` is not negative, taking the wrong one of two negative numbers loses no box.
    #[inline(always)]
    pub fn span(&self, planes: [[V; 2]; 3]) -> [V; 2] {
        let mut at = [[self.tmin; 3]; 2];
        for (side, at) in at.iter_mut().enumerate() {
            for axis in 0..3 {
                at[axis] =
                    planes[axis][side].mul_add(self.reciprocal[side][axis], self.shift[side][axis]);
            }
        }
        let [near, far] = at;
        [
            near[0].loose_max(near[1]).loose_max(near[2].loose_max(self.tmin)),
            far[0].loose_min(far[1]).loose_min(far[2].loose_min(self.limit)),
        ]
    }

    /// As [`span`](Self::span), for one ray and each child of a node.
    #[inline(always)]
    pub fn spans(&self, node: &Node, [x, y, z]: [DirSign; 3]) -> [V; 2] {
        let [x, y, z] = [node.near_and_far(0, x), node.near_and_far(1, y), node.near_and_far(2, z)];
        self.span([
            [V::load(x[0]), V::load(x[1])],
            [V::load(y[0]), V::load(y[1])],
            [V::load(z[0]), V::load(z[1])],
        ])
    }
}

/// The reciprocal on one axis, and the shifts for near and far planes, of a ray that may be off by `half` or a
/// mover that extends as far to each side.
#[inline(always)]
pub(super) fn slab(origin: f32, speed: f32, half: f32) -> (f32, [f32; 2]) {
    let pad = half + ((origin.abs() + half) * SLAB_PAD + SLAB_DRIFT);
    let (reciprocal, pad) =
        ((1.0 / max(speed.abs(), LEAST_COMPONENT)).copysign(speed), pad.copysign(speed));
    (reciprocal, [(-pad - origin) * reciprocal, (pad - origin) * reciprocal])
}

/// The `exit` from each child's box, or else none if a ray with this `mask` sees nothing below the child.
#[inline(always)]
pub(super) fn unless_hidden<V: TreeLanes>(exit: V, children: &[u32; 8], mask: u32) -> V {
    V::select(sees_object(V::splat_bits(mask), V::load_bits(children)), exit, V::splat(-1.0))
}
