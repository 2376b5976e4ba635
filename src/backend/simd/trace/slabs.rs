//! The slab test of rays against the boxes of a node.
//!
//! Derivation: docs/numerics.md, "Tree boxes".

use bytemuck::Zeroable;

use super::packet::{PACKET, lanes_of};
use super::walk::RowSet;
use crate::backend::simd::filter::{farthest_drift, splat};
use crate::backend::simd::lanes::Lanes;
use crate::bounds::{LEAST_COMPONENT, SLAB_DRIFT, SLAB_PAD};
use crate::bvh::{Heading, Node};
use crate::host::stage::StagedRays;
use crate::host::{Column, TILE};
use crate::vector::max;

/// What box tests need of a ray, or of a ray in each lane. A plane is reached at
/// `plane · reciprocal + shift`, which errs early for near planes and late for far ones.
#[derive(Clone, Copy, Zeroable)]
pub(super) struct Slab<V> {
    /// For near planes and for far ones, on each axis.
    pub reciprocal: [[V; 3]; 2],
    pub shift: [[V; 3]; 2],
    pub tmin: V,
    pub limit: V,
}

impl<V: Lanes> Slab<V> {
    /// One ray, in every lane.
    #[inline(always)]
    pub fn splat(&Slab { reciprocal: [a, b], shift: [c, d], tmin, limit }: &Slab<f32>) -> Self {
        let (tmin, limit) = (V::splat(tmin), V::splat(limit));
        Self { reciprocal: [splat(a), splat(b)], shift: [splat(c), splat(d)], tmin, limit }
    }

    /// Where the ray enters and leaves a box, given its near and far plane on each axis. It misses unless
    /// `entry ≤ exit`.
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
            near[0].max(near[1]).max(near[2].max(self.tmin)),
            far[0].min(far[1]).min(far[2].min(self.limit)),
        ]
    }

    /// As [`span`](Self::span), for one ray and each child of a node.
    #[inline(always)]
    pub fn spans(&self, node: &Node, [x, y, z]: [Heading; 3]) -> [V; 2] {
        let [x, y, z] = [node.near_and_far(0, x), node.near_and_far(1, y), node.near_and_far(2, z)];
        self.span([
            [V::load(x[0]), V::load(x[1])],
            [V::load(y[0]), V::load(y[1])],
            [V::load(z[0]), V::load(z[1])],
        ])
    }
}

/// A ray's reciprocal on one axis, and its shifts for near and far planes.
#[inline(always)]
pub(super) fn slab(origin: f32, speed: f32) -> (f32, [f32; 2]) {
    let reciprocal = (1.0 / max(speed.abs(), LEAST_COMPONENT)).copysign(speed);
    let pad = (origin.abs() * SLAB_PAD + SLAB_DRIFT).copysign(speed);
    (reciprocal, [(-pad - origin) * reciprocal, (pad - origin) * reciprocal])
}

/// A [`Slab`] for each row of a tile.
#[derive(Zeroable)]
#[repr(C, align(64))]
pub(super) struct Slabs {
    reciprocal: [Column<f32>; 3],
    shift: [[Column<f32>; 3]; 2],
    tmin: Column<f32>,
    /// Nothing beyond this matters any more.
    pub limit: Column<f32>,
    /// As [`farthest_drift`].
    pub farthest_drift: Column<f32>,
    heading: [Column<Heading>; 3],
    octant: Column<u8>,
    /// A bit for each packet of rows that is [ready](Self::prepare).
    prepared: u32,
}

impl Slabs {
    /// Takes a new tile's limits. The rest is left until it is needed.
    #[inline(always)]
    pub fn reset(&mut self, rays: &StagedRays, rows: usize) {
        self.limit[..rows].copy_from_slice(&rays.tmax[..rows]);
        self.prepared = 0;
    }

    /// Readies the rows of one packet, but for their [headings](Self::heading). There is a short loop for each
    /// thing, so that each vectorises.
    #[inline(always)]
    pub fn prepare(&mut self, rays: &StagedRays, packet: usize) {
        if self.prepared >> packet & 1 == 1 {
            return;
        }
        self.prepared |= 1 << packet;
        let first = packet % (TILE / PACKET) * PACKET;
        for axis in 0..3 {
            for row in first..first + PACKET {
                (
                    self.reciprocal[axis][row],
                    [self.shift[0][axis][row], self.shift[1][axis][row]],
                ) = slab(rays.origin[axis][row], rays.direction[axis][row]);
            }
        }
        for row in first..first + PACKET {
            let StagedRays { origin: [x, y, z], tmin, length, slack, .. } = rays;
            let reach = x[row].abs() + y[row].abs() + z[row].abs();
            (self.tmin[row], self.farthest_drift[row]) =
                (tmin[row], farthest_drift(reach, length[row], slack[row]));
        }
    }

    /// Readies these `rows` to be walked one by one.
    #[inline(always)]
    pub fn prepare_stream(&mut self, rays: &StagedRays, rows: &RowSet) {
        for (packet, &wanted) in rows.iter().enumerate() {
            if wanted == 0 {
                continue;
            }
            self.prepare(rays, packet);
            let first = packet * PACKET;
            for (headings, speeds) in self.heading.iter_mut().zip(&rays.direction) {
                (first..first + PACKET).for_each(|row| headings[row] = Heading::of(speeds[row]));
            }
            for row in first..first + PACKET {
                self.octant[row] = Heading::octant(self.heading(row).0) as u8;
            }
        }
    }

    /// Which way a row runs on each axis, and its [octant](Heading::octant).
    #[inline(always)]
    pub fn heading(&self, row: usize) -> ([Heading; 3], usize) {
        let [x, y, z] = &self.heading;
        ([x[row], y[row], z[row]], usize::from(self.octant[row]) % 8)
    }

    /// One row, in every lane.
    #[inline(always)]
    pub fn splat<V: Lanes>(&self, row: usize) -> Slab<V> {
        self.read(
            #[inline(always)]
            |column| V::splat(column[row]),
        )
    }

    /// The rays of a packet, from one `lane` on.
    #[inline(always)]
    pub fn load<V: Lanes>(&self, packet: usize, lane: usize) -> Slab<V> {
        self.read(
            #[inline(always)]
            |column| V::load(lanes_of(column, packet, lane)),
        )
    }

    #[inline(always)]
    fn read<V: Lanes>(&self, read: impl Fn(&Column<f32>) -> V) -> Slab<V> {
        let ([x, y, z], [near, far]) = (&self.reciprocal, &self.shift);
        Slab {
            reciprocal: [[read(x), read(y), read(z)]; 2],
            shift: [
                [read(&near[0]), read(&near[1]), read(&near[2])],
                [read(&far[0]), read(&far[1]), read(&far[2])],
            ],
            tmin: read(&self.tmin),
            limit: read(&self.limit),
        }
    }
}
