//! What a thread keeps for each ray of a tile.

use bytemuck::Zeroable;

use super::flight::{Queues, Stacks};
use super::hits::Candidates;
use crate::backend::simd::filter::{RayLanes, farthest_drift};
use crate::backend::simd::lanes::{Kernel, Lanes, TreeLanes};
use crate::bounds::{LEAST_COMPONENT, SLAB_DRIFT, SLAB_PAD};
use crate::bvh::Heading;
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
    pub heading: [Column<Heading>; 3],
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
        let rows = self.tile.len.min(TILE);
        // One short loop for each thing, so that each vectorises.
        for axis in 0..3 {
            let (origins, speeds) = (&rays.origin[axis][..rows], &rays.direction[axis][..rows]);
            for (row, (origin, speed)) in origins.iter().zip(speeds).enumerate() {
                let reciprocal = (1.0 / max(speed.abs(), LEAST_COMPONENT)).copysign(*speed);
                let pad = (origin.abs() * SLAB_PAD + SLAB_DRIFT).copysign(*speed);
                slabs.reciprocal[axis][row] = reciprocal;
                slabs.near_shift[axis][row] = (origin + pad) * reciprocal;
                slabs.far_shift[axis][row] = (origin - pad) * reciprocal;
            }
            for (heading, speed) in slabs.heading[axis].iter_mut().zip(speeds) {
                *heading =
                    if speed.is_sign_negative() { Heading::Falling } else { Heading::Rising };
            }
        }
        for (row, octant) in slabs.octant[..rows].iter_mut().enumerate() {
            let falls =
                |axis: usize| u8::from(slabs.heading[axis][row] == Heading::Falling) << axis;
            *octant = falls(0) | falls(1) | falls(2);
        }
        for (row, drift) in drifts[..rows].iter_mut().enumerate() {
            let [x, y, z] = &rays.origin;
            *drift = farthest_drift(
                x[row].abs() + y[row].abs() + z[row].abs(),
                rays.length[row],
                rays.slack[row],
            );
        }
        *has_wild_rays = (0..rows).fold(false, |any, row| any | rays.is_wild(row));
    }
}
