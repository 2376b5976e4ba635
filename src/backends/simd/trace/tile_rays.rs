//! A tile's rays, as the tests in lanes read them.

use bytemuck::Zeroable;

use super::PACKET;
use super::best_hits::TIE_REACH;
use super::slabs::Slabs;
use crate::backends::simd::filter::RayLanes;
use crate::backends::stage::{Column, StagedEnds, StagedRays};
use crate::driver::TILE;
use crate::lanes::Lanes;
use crate::vector::Each;

/// What the tests need of each ray of a tile.
#[derive(Zeroable)]
#[repr(C, align(64))]
pub(super) struct TileRays {
    pub rays: StagedRays,
    pub slabs: Slabs,
    /// Only if some ray cannot see some primitive: the parts of each row's
    /// [`CellVisibility`](crate::scene::CellVisibility).
    pub masks: Column<u32>,
    pub ignored: [Column<u32>; 2],
    /// Only for rays that start or end on a surface.
    pub ends: StagedEnds,
}

impl TileRays {
    /// The rays of a packet, from one `lane` on.
    #[inline(always)]
    pub fn rays_of<V: Lanes>(&self, packet: usize, lane: usize) -> RayLanes<V> {
        let StagedRays { origin: [ox, oy, oz], direction: [dx, dy, dz], .. } = &self.rays;
        let (row, rays) = (packet % (TILE / PACKET) * PACKET + lane % PACKET, &self.rays);
        let reach = V::load(&self.slabs.limit[row..]) * V::splat(TIE_REACH);
        RayLanes {
            origin: [V::load(&ox[row..]), V::load(&oy[row..]), V::load(&oz[row..])],
            direction: [V::load(&dx[row..]), V::load(&dy[row..]), V::load(&dz[row..])],
            tmin: V::load(&rays.tmin[row..]),
            tmax: reach.min(V::load(&rays.tmax[row..])),
            length: V::load(&rays.length[row..]),
            slack: V::load(&rays.slack[row..]),
        }
    }

    /// A quick look that turns most unrelated `rays` away: whether the first and the last are near each
    /// other at their starts or their ends, or run the same way.
    #[inline(always)]
    pub fn may_be_packet(&self, index: usize, rays: u64, leaf_size: f32) -> bool {
        let [a, b] = [rays.trailing_zeros(), rays.ilog2()]
            .each(|lane| (index * PACKET + lane as usize) % TILE);
        let (rays, [mut starts, mut ends, mut turn]) = (&self.rays, [0.0; 3]);
        for (origin, direction) in rays.origin.iter().zip(&rays.direction) {
            let shift = origin[a] - origin[b];
            starts += shift.abs();
            ends += (shift + direction[a] * rays.tmax[a] - direction[b] * rays.tmax[b]).abs();
            turn += (direction[a] - direction[b]).abs();
        }
        a != b && (starts.min(ends) < 0.01 * leaf_size || turn < 0.02)
    }

    /// The ray of `row` in every lane.
    #[inline(always)]
    pub fn ray<V: Lanes>(&self, row: usize) -> RayLanes<V> {
        let StagedRays { origin: [ox, oy, oz], direction: [dx, dy, dz], .. } = &self.rays;
        RayLanes {
            origin: [V::splat(ox[row]), V::splat(oy[row]), V::splat(oz[row])],
            direction: [V::splat(dx[row]), V::splat(dy[row]), V::splat(dz[row])],
            tmin: V::splat(self.rays.tmin[row]),
            tmax: V::splat(self.slabs.limit[row]),
            length: V::splat(self.rays.length[row]),
            slack: V::splat(self.rays.slack[row]),
        }
    }
}
