//! Runs of rays that lie side by side, and so walk a tree of triangles as one.
//!
//! A beam passes nodes as a ray does. At a leaf, it finds the stretch of its rays that may meet each
//! triangle, and those are judged against it with a lane for each ray.

mod fit;
#[cfg(test)]
mod tests;

use bytemuck::Zeroable;

use super::flight::Flock;
use super::queue::{FLIGHT, Flight};
use super::slabs::{Slabs, Wide};
use super::walk::{Memory, Walk};
use crate::backend::simd::filter::{BeamEnds, Filter, RayLanes, Rows, TriangleLanes, Triangles};
use crate::backend::simd::lanes::{Mask, TreeLanes, apart};
use crate::backend::simd::leaf::Leaf;
use crate::bits::SetBits;
use crate::bvh::WIDTH;
use crate::host::collect::Collector;
use crate::host::stage::StagedRays;
use crate::host::{Column, TILE};
use crate::scene::Tree;
use fit::Survey;

/// The rays that are judged together.
const GROUP: usize = 8;

/// The most groups of a beam: with a leaf's triangles, a bit of a `u64` for each pair.
const MOST_GROUPS: usize = 8;

/// Beams that take more leaves and pairs than this for each ray of a tile are given up: their rays are
/// quicker on their own.
const STEPS_PER_RAY: usize = 4;

/// After a tile whose beams were few or were given up, this many are not searched for any.
const REST: u8 = 3;

#[derive(Clone, Copy, Zeroable)]
struct Beam {
    ends: BeamEnds,
    /// Its first row.
    start: u16,
    len: u16,
}

impl Beam {
    #[inline(always)]
    fn groups(&self) -> usize {
        usize::from(self.len) / GROUP
    }
}

#[derive(Zeroable)]
#[repr(C, align(64))]
pub(super) struct Beams {
    slabs: Slabs,
    each: [Beam; TILE / GROUP],
    len: usize,
    /// A bit for each group that is in no beam.
    loose: u128,
    resting: u8,
    /// A ring of the pairs that are still to be judged: for a place of the queue for leaves, a byte for
    /// each group with a bit for each triangle.
    pairs: [u64; 2 * FLIGHT],
    places: [u8; 2 * FLIGHT],
}

impl Beams {
    #[inline(always)]
    fn get(&self, row: usize) -> &Beam {
        &self.each[row % (TILE / GROUP)]
    }

    /// Puts `pairs` at `end` of the ring, unless there are none. Returns the new end.
    #[inline(always)]
    fn note(&mut self, end: usize, place: usize, pairs: u64) -> usize {
        (self.pairs[end % (2 * FLIGHT)], self.places[end % (2 * FLIGHT)]) = (pairs, place as u8);
        end + usize::from(pairs != 0)
    }

    /// Puts the pairs that may meet in the ring, for each of the `waiting` beams. Returns how many beams
    /// have any.
    #[inline(always)]
    fn find_pairs<V: TreeLanes>(&mut self, tree: &Tree, flock: &Flock, waiting: usize) -> usize {
        apart!(V, {
            let mut promising = 0;
            for place in 0..waiting {
                let Flight { link, row, .. } = flock.at_leaf(place);
                let (beam, leaf) = (self.get(row), Leaf::new::<Triangles>(tree.rows(), link));
                let (stretch, mut pairs) =
                    (TriangleLanes::<V>::from_leaf(&leaf).stretch(&beam.ends), 0);
                for group in 0..beam.groups().min(MOST_GROUPS) {
                    let rays = [group * GROUP, group * GROUP + GROUP - 1];
                    pairs |= (stretch.overlaps(rays).bits() & link.lanes()) << (WIDTH * group);
                }
                promising = self.note(promising, place, pairs);
            }
            promising
        })
    }
}

impl Memory {
    /// Makes the tile's beams the flock, unless a quick look finds none.
    #[inline(always)]
    fn find_beams<V: TreeLanes>(&mut self, tree: &Tree, rows: usize) -> bool {
        apart!(V, {
            let Self { rays, beams, flock, .. } = self;
            let (survey, mut start) = (Survey { rays, scale: tree.scale }, 0);
            if !survey.may_have_beams(rows) {
                return false;
            }
            (beams.len, beams.loose) = (0, 0);
            while start < rows {
                let len = survey.fit::<V>(start, rows, beams);
                beams.loose |= u128::from(len.is_none()) << (start / GROUP);
                start += len.unwrap_or(GROUP);
            }
            flock.clear();
            flock.enlist(0..beams.len);
            true
        })
    }
}

/// One triangle of a leaf, in every lane.
struct Slot<'a>(Leaf<'a>, usize);

impl<V: TreeLanes> Rows<V> for Slot<'_> {
    #[inline(always)]
    fn row(&self, index: usize) -> V {
        V::splat(self.0.0[index][self.1])
    }
}

impl<C: Collector> Walk<'_, C> {
    /// Answers the rows that form beams, and leaves the others in the flock. Returns whether it did.
    #[inline(always)]
    pub fn fly_beams<V: TreeLanes>(&mut self, rows: usize) -> bool {
        if let Some(resting) = self.memory.beams.resting.checked_sub(1).filter(|_| rows == TILE) {
            self.memory.beams.resting = resting;
            return false;
        }
        if self.tile.is_selective || !self.memory.find_beams::<V>(self.tree, rows) {
            return false;
        }
        if !self.walk_beams::<V>(STEPS_PER_RAY * rows) {
            self.memory.beams.resting = REST;
            // A collector of one hit can be told the same thing twice.
            self.reset::<Triangles>(rows);
            return false;
        }
        let mut loose = self.memory.beams.loose;
        if 4 * GROUP * loose.count_ones() as usize > 3 * rows {
            self.memory.beams.resting = REST;
        }
        self.memory.flock.clear();
        while loose != 0 {
            let first = loose.trailing_zeros() as usize;
            let end = first + (loose >> first).trailing_ones() as usize;
            self.memory.single_out_many::<V>(first * GROUP..rows.min(end * GROUP));
            self.memory.flock.enlist(first * GROUP..rows.min(end * GROUP));
            loose &= u128::MAX.unbounded_shl(end as u32);
        }
        true
    }

    /// Returns whether the beams finished within a `budget` of leaves and pairs.
    #[inline(always)]
    fn walk_beams<V: TreeLanes>(&mut self, mut budget: usize) -> bool {
        self.memory.flock.start(self.tree);
        loop {
            let Memory { flock, beams, .. } = &mut *self.memory;
            let waiting = flock.descend::<V, Wide>(self.tree, &beams.slabs);
            if waiting == 0 || waiting > budget {
                return waiting == 0;
            }
            let promising = beams.find_pairs::<V>(self.tree, flock, waiting);
            let places = beams.places;
            budget = budget.saturating_sub(waiting + self.judge_pairs::<V>(promising));
            let Memory { flock, beams, slabs, .. } = &mut *self.memory;
            for place in places[..promising].iter().map(|&place| usize::from(place)) {
                let row = flock.at_leaf(place).row;
                let (beam, mut limit) = (beams.get(row), V::splat(-1.0));
                for group in 0..beam.groups() {
                    let row = (usize::from(beam.start) + group * GROUP) % TILE;
                    limit = limit.max(V::load(&slabs.limit[row..]));
                }
                beams.slabs.limit[row] = limit.greatest();
                flock.cull::<V>(place, &beams.slabs);
            }
            flock.leave_leaves::<V>(self.tree);
        }
    }

    /// Judges the first `len` entries of the ring, a group and a triangle at a time. Returns how many pairs that was.
    #[inline(always)]
    fn judge_pairs<V: TreeLanes>(&mut self, len: usize) -> usize {
        let (mut next, mut end, rules) = (0, len, self.rules());
        while next < end {
            let Memory { rays, slabs, leads, flock, beams, .. } = &mut *self.memory;
            let (pairs, place) =
                (beams.pairs[next % (2 * FLIGHT)], beams.places[next % (2 * FLIGHT)]);
            (next, end) = (next + 1, beams.note(end, place.into(), pairs & pairs.wrapping_sub(1)));
            let (Flight { link, row: beam, .. }, pair) =
                (flock.at_leaf(place.into()), pairs.trailing_zeros() as usize);
            let row = (usize::from(beams.get(beam).start) + pair / WIDTH * GROUP) % TILE;
            let triangle = Slot(Leaf::new::<Triangles>(self.tree.rows(), link), pair % WIDTH);
            let slot = link.slots().start + pair % WIDTH;
            let group = group_of::<V>(rays, &slabs.limit, row);
            let verdict = TriangleLanes::from_leaf(&triangle).judge(&group, rules);
            let led = leads.offer_lanes(C::GOAL, row, verdict, slot as u32, &mut slabs.limit);
            let open = (verdict.maybe & !led).bits();
            if open != 0 {
                if !self.memory.doubts.has_room_for(GROUP) {
                    self.settle::<V>();
                }
                for lane in SetBits(open) {
                    self.doubt((row + lane) % TILE, slot);
                }
            }
        }
        self.settle::<V>();
        next
    }
}

/// The rays from `row` on, a lane for each.
#[inline(always)]
fn group_of<V: TreeLanes>(rays: &StagedRays, limits: &Column<f32>, row: usize) -> RayLanes<V> {
    let StagedRays { origin: [ox, oy, oz], direction: [dx, dy, dz], .. } = rays;
    RayLanes {
        origin: [V::load(&ox[row..]), V::load(&oy[row..]), V::load(&oz[row..])],
        direction: [V::load(&dx[row..]), V::load(&dy[row..]), V::load(&dz[row..])],
        tmin: V::load(&rays.tmin[row..]),
        tmax: V::load(&limits[row..]),
        length: V::load(&rays.length[row..]),
        slack: V::load(&rays.slack[row..]),
    }
}
