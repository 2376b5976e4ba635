//! The test of a ray, or a beam, against the boxes of a node.
//!
//! Derivation: docs/numerics.md, "Tree boxes".

use std::ops::Range;

use bytemuck::Zeroable;

use crate::backend::simd::lanes::{Entries, TreeLanes};
use crate::bounds::{LEAST_COMPONENT, SLAB_DRIFT, SLAB_PAD};
use crate::bvh::{Heading, Node};
use crate::host::Column;
use crate::host::stage::StagedRays;
use crate::vector::max;

/// Whether a row of [`Slabs`] stands for one ray or for many.
pub(super) trait Width {
    /// Which of the two reciprocals serves for far planes.
    const FAR: usize;
}

pub(super) struct Thin;
pub(super) struct Wide;

impl Width for Thin {
    const FAR: usize = 0;
}

impl Width for Wide {
    const FAR: usize = 1;
}

/// What box tests need of each row. A plane is reached at `plane · reciprocal − shift`, which errs early
/// for near planes and late for far ones.
#[derive(Zeroable)]
#[repr(C, align(64))]
pub(super) struct Slabs {
    /// For near planes and for far ones, on each axis.
    reciprocal: [[Column<f32>; 3]; 2],
    shift: [[Column<f32>; 3]; 2],
    pub tmin: Column<f32>,
    /// Nothing beyond this matters any more.
    pub limit: Column<f32>,
    heading: [Column<Heading>; 3],
    /// Bit `axis` is set if the row falls along it.
    octant: Column<u8>,
}

/// The reciprocal of `speed`, and the shift for an origin that is moved by `pad` along it.
#[inline(always)]
fn slab(origin: f32, speed: f32, pad: f32) -> (f32, f32) {
    let reciprocal = (1.0 / max(speed.abs(), LEAST_COMPONENT)).copysign(speed);
    (reciprocal, (origin + pad) * reciprocal)
}

#[inline(always)]
fn pad(origin: f32, speed: f32) -> f32 {
    (origin.abs() * SLAB_PAD + SLAB_DRIFT).copysign(speed)
}

#[inline(always)]
fn heading(speed: f32) -> Heading {
    if speed.is_sign_negative() { Heading::Falling } else { Heading::Rising }
}

impl Slabs {
    /// Sets all but the limits of these rows. There is a short loop for each thing, so that each
    /// vectorises.
    #[inline(always)]
    pub fn set_rays(&mut self, rays: &StagedRays, rows: Range<usize>) {
        let rows = rows.start..rows.end.min(rays.tmin.len());
        for axis in 0..3 {
            for row in rows.clone() {
                let (origin, speed) = (rays.origin[axis][row], rays.direction[axis][row]);
                let pad = pad(origin, speed);
                (self.reciprocal[0][axis][row], self.shift[0][axis][row]) =
                    slab(origin, speed, pad);
                self.shift[1][axis][row] = slab(origin, speed, -pad).1;
            }
            for row in rows.clone() {
                self.heading[axis][row] = heading(rays.direction[axis][row]);
            }
        }
        for row in rows {
            (self.tmin[row], self.octant[row]) = (rays.tmin[row], self.octant_of(row));
        }
    }

    /// Sets one axis of a beam. Its rays' `origins` are between these two, and so are their `speeds`,
    /// which have one sign; the first of each pair is ahead of the second.
    #[inline(always)]
    pub fn set_beam(&mut self, row: usize, axis: usize, origins: [f32; 2], speeds: [f32; 2]) {
        let pad = pad(max(origins[0].abs(), origins[1].abs()), speeds[0]);
        for (side, pad) in [pad, -pad].into_iter().enumerate() {
            (self.reciprocal[side][axis][row], self.shift[side][axis][row]) =
                slab(origins[side], speeds[side], pad);
        }
        self.heading[axis][row] = heading(speeds[0]);
        self.octant[row] = self.octant_of(row);
    }

    #[inline(always)]
    fn octant_of(&self, row: usize) -> u8 {
        let falls = |axis: usize| u8::from(self.heading[axis][row] == Heading::Falling) << axis;
        falls(0) | falls(1) | falls(2)
    }

    /// Writes the children whose boxes `row` may reach to `out`, the nearest last, and counts them.
    #[inline(always)]
    pub fn push_reached<V: TreeLanes, W: Width>(
        &self,
        row: usize,
        node: &Node,
        out: Entries,
    ) -> u16 {
        let (mut near, mut far) = ([V::splat(0.0); 3], [V::splat(0.0); 3]);
        for axis in 0..3 {
            let planes = node.near_and_far(axis, self.heading[axis][row]);
            near[axis] = V::load(planes[0]).mul_sub(
                V::splat(self.reciprocal[0][axis][row]),
                V::splat(self.shift[0][axis][row]),
            );
            far[axis] = V::load(planes[1]).mul_sub(
                V::splat(self.reciprocal[W::FAR][axis][row]),
                V::splat(self.shift[1][axis][row]),
            );
        }
        let entry = near[0].max(near[1]).max(near[2].max(V::splat(self.tmin[row])));
        let exit = far[0].min(far[1]).min(far[2].min(V::splat(self.limit[row])));
        let order = node.orders[usize::from(self.octant[row]) % 8];
        entry.compress(exit, &node.children, order, out) as u16
    }
}
