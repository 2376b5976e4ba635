//! What a thread keeps for each ray of a tile.

use bytemuck::Zeroable;

use super::flight::{Queues, Stacks};
use super::hits::Candidates;
use crate::backend::simd::filter::{RayLanes, farthest_drift};
use crate::backend::simd::lanes::{Kernel, Lanes, TreeLanes};
use crate::bounds::{LEAST_COMPONENT, SLAB_DRIFT, SLAB_PAD};
use crate::host::stage::StagedRays;
use crate::host::tile::Tile;
use crate::host::{Column, TILE};
use crate::vector::max;

#[derive(Zeroable)]
#[repr(C, align(64))]
pub(super) struct Memory {
    pub rays: StagedRays,
    pub slabs: Slabs,
    pub leads: Leads,
    /// Nothing beyond this matters to the ray any more.
    pub limit: Column<f32>,
    /// As [`farthest_drift`].
    pub farthest_drift: Column<f32>,
    /// The place of the ray's stack that holds [`Link::NONE`](crate::bvh::Link::NONE).
    pub stack_base: Column<u16>,
    pub candidates: Candidates,
    pub queues: Queues,
    pub stacks: Stacks,
    pub has_wild_rays: bool,
}

/// What box tests need of each ray. A plane is reached at `plane · reciprocal − shift`, where the
/// shifts err early for near planes and late for far ones.
/// Derivation: docs/numerics.md, "Tree boxes".
#[derive(Zeroable)]
#[repr(C, align(64))]
pub(super) struct Slabs {
    pub reciprocal: [Column<f32>; 3],
    pub near_shift: [Column<f32>; 3],
    pub far_shift: [Column<f32>; 3],
    /// Bit `axis` is set if the ray falls along it.
    pub octant: Column<u8>,
}

/// For a closest hit: the proved hit that leads so far. Most are overtaken or stay unrivalled, so the
/// collector hears of a lead only when the walk ends.
#[derive(Zeroable)]
#[repr(C, align(64))]
pub(super) struct Leads {
    /// Infinite if there is none.
    pub t: Column<f32>,
    pub error: Column<f32>,
    /// Twice the slot, plus 1 for a front hit.
    pub slot_and_side: Column<u32>,
}

impl Memory {
    #[inline(always)]
    pub fn ray<V: Lanes>(&self, row: usize) -> RayLanes<V> {
        let StagedRays { origin: [ox, oy, oz], direction: [dx, dy, dz], .. } = &self.rays;
        RayLanes {
            origin: [V::splat(ox[row]), V::splat(oy[row]), V::splat(oz[row])],
            direction: [V::splat(dx[row]), V::splat(dy[row]), V::splat(dz[row])],
            tmin: V::splat(self.rays.tmin[row]),
            tmax: V::splat(self.limit[row]),
            length: V::splat(self.rays.length[row]),
            slack: V::splat(self.rays.slack[row]),
        }
    }
}

/// Stages a tile.
pub(super) struct Stage<'a> {
    pub tile: &'a Tile<'a>,
    pub memory: &'a mut Memory,
}

impl Kernel for Stage<'_> {
    #[inline(always)]
    fn run<V: TreeLanes>(self) {
        let Memory { rays, slabs, farthest_drift: drifts, has_wild_rays, .. } = self.memory;
        rays.load(self.tile);
        let mut wild = false;
        for row in 0..self.tile.len.min(TILE) {
            let (mut octant, mut reach) = (0, 0.0);
            for axis in 0..3 {
                let (origin, speed) = (rays.origin[axis][row], rays.direction[axis][row]);
                let reciprocal = (1.0 / max(speed.abs(), LEAST_COMPONENT)).copysign(speed);
                let pad = (origin.abs() * SLAB_PAD + SLAB_DRIFT).copysign(speed);
                slabs.reciprocal[axis][row] = reciprocal;
                slabs.near_shift[axis][row] = (origin + pad) * reciprocal;
                slabs.far_shift[axis][row] = (origin - pad) * reciprocal;
                octant |= u8::from(speed.is_sign_negative()) << axis;
                reach += origin.abs();
            }
            slabs.octant[row] = octant;
            drifts[row] = farthest_drift(reach, rays.length[row], rays.slack[row]);
            wild |= rays.is_wild(row);
        }
        *has_wild_rays = wild;
    }
}
