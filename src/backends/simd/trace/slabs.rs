//! What the slab test needs of each ray of a tile.

use bytemuck::Zeroable;

use super::PACKET;
use super::rows::{RowSet, lanes_of};
use crate::backends::simd::filter::farthest_drift;
use crate::backends::simd::slab::{Slab, slab};
use crate::backends::stage::{Column, StagedRays};
use crate::bvh::DirSign;
use crate::driver::TILE;
use crate::lanes::{Lanes, TreeLanes, apart};
use crate::vector::min;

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
    dir_sign: [Column<DirSign>; 3],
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

    /// Brings the first rows' limits down to these, which are in the caller's units.
    #[inline(always)]
    pub fn tighten(&mut self, rays: &StagedRays, limits: &[f64]) {
        for (row, &limit) in limits.iter().enumerate().take(TILE) {
            self.limit[row] = min(rays.staged_t(row, limit), self.limit[row]);
        }
    }

    /// Readies the rows of one packet, but for their [signs](Self::dir_sign).
    #[inline(always)]
    pub fn prepare<V: TreeLanes>(&mut self, rays: &StagedRays, packet: usize) {
        if self.prepared >> packet & 1 == 0 {
            self.prepared |= 1 << packet;
            apart!(V, self.fill(rays, packet));
        }
    }

    /// There is a short loop for each thing, so that each vectorises.
    #[inline(always)]
    fn fill(&mut self, rays: &StagedRays, packet: usize) {
        let first = packet % (TILE / PACKET) * PACKET;
        for axis in 0..3 {
            for row in first..first + PACKET {
                (
                    self.reciprocal[axis][row],
                    [self.shift[0][axis][row], self.shift[1][axis][row]],
                ) = slab(rays.origin[axis][row], rays.direction[axis][row], rays.slack[row]);
            }
        }
        for row in first..first + PACKET {
            let StagedRays { origin: [x, y, z], tmin, length, slack, .. } = rays;
            let reach = x[row].abs() + y[row].abs() + z[row].abs();
            (self.tmin[row], self.farthest_drift[row]) =
                (tmin[row].abs(), farthest_drift(reach, length[row], slack[row]));
        }
    }

    /// Readies these `rows` to be traced one by one.
    #[inline(always)]
    pub fn prepare_stream<V: TreeLanes>(&mut self, rays: &StagedRays, rows: &RowSet) {
        for packet in (0..rows.len()).filter(|&packet| rows[packet] != 0) {
            self.prepare::<V>(rays, packet);
            apart!(V, self.fill_signs(rays, packet));
        }
    }

    #[inline(always)]
    fn fill_signs(&mut self, rays: &StagedRays, packet: usize) {
        let first = packet % (TILE / PACKET) * PACKET;
        for (dir_signs, speeds) in self.dir_sign.iter_mut().zip(&rays.direction) {
            (first..first + PACKET).for_each(|row| dir_signs[row] = DirSign::of(speeds[row]));
        }
        for row in first..first + PACKET {
            self.octant[row] = DirSign::octant(self.dir_sign(row).0) as u8;
        }
    }

    /// Which way a row runs on each axis, and its [octant](DirSign::octant).
    #[inline(always)]
    pub fn dir_sign(&self, row: usize) -> ([DirSign; 3], usize) {
        let [x, y, z] = &self.dir_sign;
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
