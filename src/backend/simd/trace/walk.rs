//! One tile's way through one tree, and the state that all its steps share.

use std::marker::PhantomData;
use std::ops::Range;

use bytemuck::Zeroable;

use super::beam::Beams;
use super::flight::Flock;
use super::hits::Candidates;
use super::leads::Leads;
use super::queue::Flight;
use super::slabs::{Slabs, Thin};
use crate::backend::simd::filter::{Filter, Primitives, RayLanes, Rules, farthest_drift};
use crate::backend::simd::lanes::{Kernel, Lanes, Mask, TreeLanes, apart};
use crate::backend::simd::leaf::Leaf;
use crate::geom::Kind;
use crate::host::collect::{Collector, Goal};
use crate::host::sift::Doubts;
use crate::host::stage::StagedRays;
use crate::host::tile::Tile;
use crate::host::{Column, TILE};
use crate::scene::Tree;
use crate::vector::min;

/// What a thread keeps for a tile.
#[derive(Zeroable)]
#[repr(C, align(64))]
pub(super) struct Memory {
    pub rays: StagedRays,
    pub slabs: Slabs,
    pub leads: Leads,
    /// As [`farthest_drift`].
    farthest_drift: Column<f32>,
    pub candidates: Candidates,
    pub doubts: Doubts,
    pub beams: Beams,
    pub flock: Flock,
    /// A bit for each row whose collector has been told something.
    pub told: [u64; TILE / 64],
}

impl Memory {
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

    /// Readies these rows to be walked one by one.
    #[inline(always)]
    pub fn single_out(&mut self, rows: Range<usize>) {
        let (rays, rows) = (&self.rays, rows.start..rows.end.min(TILE));
        self.slabs.set_rays(rays, rows.clone());
        for row in rows {
            let [x, y, z] = &rays.origin;
            let reach = x[row].abs() + y[row].abs() + z[row].abs();
            self.farthest_drift[row] = farthest_drift(reach, rays.length[row], rays.slack[row]);
        }
    }

    #[inline(always)]
    pub fn single_out_many<V: TreeLanes>(&mut self, rows: Range<usize>) {
        apart!(V, self.single_out(rows));
    }

    /// Lists the lanes that each of the `waiting` rays may hit. Returns how many rays have any.
    #[inline(always)]
    fn screen_all<V: TreeLanes, P: Primitives>(&mut self, tree: &Tree, waiting: usize) -> usize {
        apart!(V, {
            let mut promising = 0;
            for place in 0..waiting {
                let lanes = self.screen::<V, P>(tree, self.flock.at_leaf(place));
                promising = self.candidates.note(promising, place, lanes);
            }
            promising
        })
    }

    /// The lanes of a leaf that a ray may hit.
    #[inline(always)]
    pub fn screen<V: TreeLanes, P: Primitives>(&self, tree: &Tree, flight: Flight) -> u8 {
        let Flight { link, row, .. } = flight;
        let primitives = P::Lanes::<V>::from_leaf(&Leaf::new::<P>(tree.rows(), link));
        let may_hit = primitives.screen(&self.ray(row), V::splat(self.farthest_drift[row]));
        (may_hit.bits() & link.lanes()) as u8
    }
}

pub(super) struct Walk<'a, C> {
    pub tile: &'a Tile<'a>,
    pub tree: &'a Tree,
    pub memory: &'a mut Memory,
    pub collectors: &'a mut [C],
}

impl<C: Collector, P: Primitives> Kernel for (Walk<'_, C>, PhantomData<P>) {
    #[inline(always)]
    fn run<V: TreeLanes>(self) {
        let mut walk = self.0;
        let rows = walk.tile.len.min(TILE);
        walk.reset::<P>(rows);
        let may_beam = const { C::GOAL.wants_one_hit() && matches!(P::KIND, Kind::Triangle) };
        if !(may_beam && walk.fly_beams::<V>(rows)) {
            walk.memory.single_out_many::<V>(0..rows);
            walk.memory.flock.clear();
            walk.memory.flock.enlist(0..rows);
        }
        walk.fly_rays::<V, P>();
    }
}

impl<C: Collector> Walk<'_, C> {
    #[inline(always)]
    pub fn rules(&self) -> Rules {
        Rules { sides: self.tile.rays.sides, solid: self.tile.rays.solid }
    }

    /// Forgets the leads, and takes each limit from the ray and its collector.
    #[inline(always)]
    pub fn reset<P: Primitives>(&mut self, rows: usize) {
        let Memory { rays, slabs, leads, told, .. } = &mut *self.memory;
        for row in 0..rows.min(TILE) {
            let tmax = rays.tmax[row];
            slabs.limit[row] = if C::GOAL.stays_at_origin(P::KIND) { min(tmax, 0.0) } else { tmax };
        }
        if C::GOAL.wants_one_hit() {
            leads.clear(rows);
        }
        if told.iter().any(|&bits| bits != 0) {
            (0..rows).for_each(|row| self.tighten(row));
        }
    }

    /// Walks the flock's rows, each as a ray of its own.
    #[inline(always)]
    fn fly_rays<V: TreeLanes, P: Primitives>(&mut self) {
        self.memory.flock.start(self.tree);
        loop {
            let memory = &mut *self.memory;
            let waiting = memory.flock.descend::<V, Thin>(self.tree, &memory.slabs);
            if waiting == 0 {
                return;
            }
            let promising = memory.screen_all::<V, P>(self.tree, waiting);
            self.judge_candidates::<V, P>(promising);
            let Memory { flock, slabs, candidates, .. } = &mut *self.memory;
            for place in candidates.places(promising) {
                match C::GOAL {
                    Goal::Closest => flock.cull::<V>(place, slabs),
                    Goal::Any | Goal::Contains => flock.end_if_answered(place, slabs),
                    Goal::Count | Goal::All => {}
                }
            }
            flock.leave_leaves::<V>(self.tree);
        }
    }

    /// Notes a primitive that the filter left open. It is decided by the next [`settle`](Self::settle).
    #[inline(always)]
    pub fn doubt(&mut self, row: usize, slot: usize) {
        let (row, id) = (self.tile.row(row), self.tree.ids[slot]);
        if row.admits(id) && self.memory.slabs.limit[row.index] >= 0.0 {
            row.mark_refined();
            self.memory.doubts.push(row.index, id);
        }
    }

    #[inline(always)]
    pub fn settle<V: TreeLanes>(&mut self) {
        let Memory { doubts, rays, slabs, told, .. } = &mut *self.memory;
        if !doubts.is_empty() {
            // A point can be on a triangle that its ray lies in, and so misses.
            let may_sift = self.tree.kind == Kind::Triangle && C::GOAL != Goal::Contains;
            let rulings = if may_sift { sift::<V>(doubts, self.tile) } else { doubts.unsifted() };
            for row in doubts.settle(rulings, self.tile, self.collectors) {
                tighten(&self.collectors[row], row, rays, slabs, told);
            }
        }
    }

    /// Brings the ray's limit down to its collector's.
    #[inline(always)]
    pub fn tighten(&mut self, row: usize) {
        let Memory { rays, slabs, told, .. } = &mut *self.memory;
        tighten(&self.collectors[row], row, rays, slabs, told);
    }
}

#[inline(always)]
fn sift<V: TreeLanes>(doubts: &mut Doubts, tile: &Tile) -> [u64; 2] {
    apart!(V, doubts.sift(tile))
}

#[inline(always)]
fn tighten(
    collector: &impl Collector,
    row: usize,
    rays: &StagedRays,
    slabs: &mut Slabs,
    told: &mut [u64; TILE / 64],
) {
    let row = row % TILE;
    slabs.limit[row] = min((collector.limit() * rays.rate[row]) as f32, slabs.limit[row]);
    told[row / 64] |= 1 << (row % 64);
}
