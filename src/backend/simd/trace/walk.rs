//! One tile's way through one tree, and the state that all its steps share.

use std::marker::PhantomData;

use bytemuck::Zeroable;

use super::collectors::Collectors;
use super::flight::Flock;
use super::hits::Candidates;
use super::leads::{BLOCKED, Lead, Leads};
use super::packet::{PACKET, Packets};
use super::queue::Flight;
use super::slabs::Slabs;
use crate::backend::simd::filter::{Filter, Primitives, RayLanes, Rules};
use crate::backend::simd::lanes::{Kernel, Lanes, Mask, TreeLanes, apart};
use crate::backend::simd::leaf::Leaf;
use crate::bits::first_bits;
use crate::geom::{Kind, NONE};
use crate::host::collect::Goal;
use crate::host::sift::Doubts;
use crate::host::stage::StagedRays;
use crate::host::tile::Tile;
use crate::host::{Column, TILE};
use crate::scene::Tree;
use crate::vector::min;

/// A bit for each row of a tile.
pub(super) type RowSet = [u64; TILE / 64];

/// What the tests need of each ray of a tile.
#[derive(Zeroable)]
#[repr(C, align(64))]
pub(super) struct TileRays {
    pub rays: StagedRays,
    pub slabs: Slabs,
    /// Only if the tile [is selective](Tile::is_selective): each row's mask, and the id that it ignores.
    pub masks: Column<u32>,
    pub ignored: Column<u32>,
}

/// What a thread keeps for a tile.
#[derive(Zeroable)]
#[repr(C, align(64))]
pub(in super::super) struct Memory {
    pub(super) rows: TileRays,
    pub(super) leads: Leads,
    pub(super) counts: Column<u32>,
    pub(super) candidates: Candidates,
    pub(super) doubts: Doubts,
    pub(super) packets: Packets,
    pub(super) flock: Flock,
    /// The rows whose collectors have been told something.
    pub(super) told: RowSet,
    /// The last two primitives that were found to be coplanar. Neighbouring rays ask of the same.
    coplanar: [u32; 2],
}

impl TileRays {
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

impl Memory {
    /// Readies a tile for its walks, and answers the rays that `f32` cannot hold.
    #[inline(always)]
    pub(super) fn stage(&mut self, tile: &Tile, goal: Goal, collectors: &mut dyn Collectors) {
        let (rows, are_tame) = (tile.len.min(TILE), self.rows.rays.load(tile));
        (self.told, self.coplanar) = (Default::default(), [NONE; 2]);
        self.rows.slabs.reset(&self.rows.rays, rows);
        match goal {
            Goal::Closest => self.leads.clear(rows),
            Goal::Count => self.counts[..rows].fill(0),
            Goal::Any | Goal::All | Goal::Contains => {}
        }
        if tile.is_selective {
            tile.masks(&mut self.rows.masks[..rows]);
            tile.ignored_ids(&mut self.rows.ignored[..rows]);
        }
        for row in 0..if are_tame { 0 } else { rows } {
            if self.rows.rays.is_wild(row) {
                collectors.trace_exactly(tile.row(row));
                self.tighten(row, collectors.limit(row));
            }
        }
    }

    /// Lists the lanes that each of the `waiting` rays may hit. Returns how many rays have any.
    #[inline(always)]
    fn screen_all<V: TreeLanes, P: Primitives>(&mut self, tree: &Tree, waiting: usize) -> usize {
        apart!(V, {
            let mut promising = 0;
            for place in 0..waiting {
                let Flight { link, row, .. } = self.flock.at_leaf(place);
                let primitives = P::Lanes::<V>::from_leaf(&Leaf::new::<P>(tree.rows(), link));
                let may_hit = primitives
                    .screen(&self.rows.ray(row), V::splat(self.rows.slabs.farthest_drift[row]));
                promising =
                    self.candidates.note(promising, place, (may_hit.bits() & link.lanes()) as u8);
            }
            promising
        })
    }

    /// Brings a ray's limit down to its collector's, which has been told something.
    #[inline(always)]
    fn tighten(&mut self, row: usize, limit: f64) {
        let row = row % TILE;
        self.rows.slabs.limit[row] =
            min(self.rows.rays.staged_t(row, limit), self.rows.slabs.limit[row]);
        self.told[row / 64] |= 1 << (row % 64);
    }
}

pub(super) struct Walk<'a> {
    pub tile: &'a Tile<'a>,
    pub tree: &'a Tree,
    pub goal: Goal,
    pub memory: &'a mut Memory,
    pub collectors: &'a mut dyn Collectors,
}

impl<P: Primitives> Kernel for (Walk<'_>, PhantomData<P>) {
    #[inline(always)]
    fn run<V: TreeLanes>(self) {
        let mut walk = self.0;
        let mut rows = walk.live_rows::<V::Widest>();
        walk.trace_packets::<V, P>(&mut rows);
        if rows.iter().any(|&bits| bits != 0) {
            apart!(V, walk.memory.rows.slabs.prepare_stream(&walk.memory.rows.rays, &rows));
            walk.memory.flock.start(walk.tree, &rows);
            walk.fly_rays::<V, P>();
        }
    }
}

impl Walk<'_> {
    #[inline(always)]
    pub fn rules(&self) -> Rules {
        Rules { sides: self.tile.rays.sides, solid: self.tile.rays.solid }
    }

    /// The rows that still have an answer to find, and can see some of this tree.
    #[inline(always)]
    fn live_rows<V: Lanes>(&mut self) -> RowSet {
        let (TileRays { slabs, masks, .. }, mut rows) = (&mut self.memory.rows, RowSet::default());
        // The tree of triangles comes first, so no later one needs the whole range again.
        if self.goal.stays_at_origin(self.tree.kind) {
            slabs.limit[..self.tile.len].iter_mut().for_each(|limit| *limit = min(*limit, 0.0));
        }
        for (word, bits) in rows.iter_mut().enumerate().take(self.tile.len.div_ceil(PACKET)) {
            for lane in (0..PACKET).step_by(V::COUNT) {
                let row = word * PACKET + lane;
                let mut is_live = V::splat(0.0).le(V::load(&slabs.limit[row..]));
                if self.tile.is_selective {
                    let seen = V::load_bits(&masks[row..]).and(V::splat_bits(self.tree.mask));
                    is_live = is_live & seen.has_bits();
                }
                *bits |= is_live.bits() << lane;
            }
            *bits &= first_bits(self.tile.len - word * PACKET);
        }
        rows
    }

    /// Walks the flock's rows, each as a ray of its own.
    #[inline(always)]
    fn fly_rays<V: TreeLanes, P: Primitives>(&mut self) {
        let node_masks = self.tree.masks_for(self.tile.is_selective).map(|masks| &masks.nodes[..]);
        loop {
            let Memory { flock, rows: TileRays { slabs, masks, .. }, .. } = &mut *self.memory;
            let waiting = flock.descend::<V>(self.tree, slabs, node_masks.zip(Some(masks)));
            if waiting == 0 {
                return;
            }
            let promising = self.memory.screen_all::<V, P>(self.tree, waiting);
            self.judge_candidates::<V, P>(promising);
            let Memory { flock, rows: TileRays { slabs, .. }, candidates, .. } = &mut *self.memory;
            let places = candidates.places(promising);
            match self.goal {
                Goal::Closest => {
                    for place in places {
                        flock.cull::<V>(place, slabs);
                    }
                }
                Goal::Any | Goal::Contains => {
                    for place in places {
                        flock.end_if_answered(place, slabs);
                    }
                }
                Goal::Count | Goal::All => {}
            }
            flock.leave_leaves::<V>(self.tree);
        }
    }

    /// Takes a proved hit. Returns whether it is a rival of its ray's lead, for [`contest`](Self::contest).
    #[inline(always)]
    pub fn accept(&mut self, goal: Goal, row: usize, hit: Lead) -> bool {
        let Memory { leads, rows: TileRays { slabs, .. }, counts, .. } = &mut *self.memory;
        match goal {
            Goal::Closest => return leads.offer(row, hit, &mut slabs.limit[row]),
            Goal::Any => slabs.limit[row] = BLOCKED,
            Goal::Count => counts[row] += 1,
            Goal::All | Goal::Contains => self.tell(row, hit),
        }
        false
    }

    /// Settles a hit that is too close to its ray's lead for the filter.
    #[inline(never)]
    pub fn contest(&mut self, row: usize, rival: Lead) {
        let (Memory { leads, coplanar, .. }, bodies) = (&mut *self.memory, &self.tile.world.bodies);
        let are_coplanar = |ids: [u32; 2]| {
            let are_coplanar = *coplanar == ids || bodies.are_plainly_coplanar(ids);
            *coplanar = if are_coplanar { ids } else { *coplanar };
            are_coplanar
        };
        match leads.get(row).tie(rival, are_coplanar) {
            Some(winner) => leads.set(row, winner),
            None => self.tell(row, rival),
        }
    }

    /// Gives a proved hit to its ray's collector.
    #[inline(always)]
    pub fn tell(&mut self, row: usize, hit: Lead) {
        let hit = hit.proved(self.memory.rows.rays.unit[row]);
        self.memory.tighten(row, self.collectors.accept(self.tile.row(row), hit));
    }

    /// Notes a primitive that the filter left open. It is decided by the next [`settle`](Self::settle).
    #[inline(always)]
    pub fn doubt(&mut self, row: usize, id: u32) {
        if self.memory.rows.slabs.limit[row] >= 0.0 {
            self.tile.row(row).mark_refined();
            self.memory.doubts.push(row, id);
        }
    }

    #[inline(always)]
    pub fn settle<V: TreeLanes>(&mut self) {
        if !self.memory.doubts.is_empty() {
            apart!(V, {
                let doubts = &mut self.memory.doubts;
                // A point can be on a triangle that its ray lies in, and so misses.
                let may_sift = self.tree.kind == Kind::Triangle && self.goal != Goal::Contains;
                let rulings = if may_sift { doubts.sift(self.tile) } else { doubts.unsifted() };
                self.collectors.settle(doubts, rulings, self.tile);
                for row in doubts.take_rows(rulings) {
                    self.memory.tighten(row, self.collectors.limit(row));
                }
            });
        }
    }
}
