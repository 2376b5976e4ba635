//! What becomes of the primitives that pass the screen.
//!
//! Few lanes of a leaf pass, so the survivors of all waiting rays are gathered as pairs of a ray and a
//! primitive, and judged with every lane in use.

use bytemuck::Zeroable;

use super::flight::{FLIGHT, Flight, LEAVES};
use super::state::Memory;
use super::walk::Walk;
use crate::backend::simd::filter::{Filter, Primitives, RayLanes, Rows, Rules};
use crate::backend::simd::lanes::{Lanes, Mask, TreeLanes};
use crate::backend::simd::leaf::Leaf;
use crate::bits::SetBits;
use crate::bvh::WIDTH;
use crate::geom::{Kind, Side, Sides};
use crate::host::TILE;
use crate::host::collect::{Collector, Goal};
use crate::host::tile::Row;
use crate::scene::leaf_width;
use crate::vector::min;

/// The most candidates that are judged together: a bit of a `u64` for each.
const BATCH: usize = 64;
const RAY_NUMBERS: usize = 10;

#[derive(Zeroable)]
#[repr(C, align(64))]
pub(super) struct Candidates {
    /// A column for each number of the ray, in the order of [`RayLanes`], and then of the primitive.
    numbers: [[f32; BATCH]; RAY_NUMBERS + leaf_width(Kind::Triangle)],
    t: [f32; BATCH],
    error: [f32; BATCH],
    slots: [u32; BATCH],
    rows: [u16; BATCH],
    /// For each ray that waits for a leaf, the lanes that are still to be judged.
    pub lanes: [u8; FLIGHT],
}

/// The candidates from `start` on, a lane for each.
struct Group<'a> {
    columns: &'a [[f32; BATCH]],
    start: usize,
}

impl<V: Lanes> Rows<V> for Group<'_> {
    #[inline(always)]
    fn row(&self, index: usize) -> V {
        V::load(&self.columns[index][self.start..])
    }
}

/// A bit for each candidate.
#[derive(Clone, Copy, Default)]
struct Rulings {
    sure: u64,
    open: u64,
    front: u64,
}

impl<'a, C: Collector> Walk<'a, C> {
    /// Judges the lanes that passed the screen for the `promising` places of the queue, and drops what
    /// no longer matters to those rays.
    #[inline(always)]
    pub fn visit_leaves<V: TreeLanes, P: Primitives>(&mut self, promising: u64) {
        let (mut unjudged, rays) = (promising, self.tile.rays);
        while unjudged != 0 {
            let count = self.gather::<P>(&mut unjudged);
            if C::GOAL.wants_both_sides() && P::KIND != Kind::Triangle && rays.sides == Sides::Both
            {
                let [entry, exit] =
                    [Sides::Front, Sides::Back].map(|sides| Rules { sides, solid: false });
                let (exits, entries) =
                    (self.judge::<V, P>(count, exit), self.judge::<V, P>(count, entry));
                let open = entries.open | exits.open;
                self.accept(Rulings { sure: entries.sure & !open, ..entries });
                // This restores the exits' values.
                self.judge::<V, P>(count, exit);
                self.accept(Rulings { sure: exits.sure & !open, ..exits });
                self.refine(open);
                continue;
            }
            let mut rulings =
                self.judge::<V, P>(count, Rules { sides: rays.sides, solid: rays.solid });
            if C::GOAL == Goal::Closest && !self.tile.is_selective {
                rulings.sure = self.take_leads(rulings);
            }
            self.accept(rulings);
            self.refine(rulings.open);
        }
        if !C::GOAL.wants_both_sides() {
            for place in SetBits(promising) {
                let flight = self.memory.queues.0[LEAVES].get(place);
                let top = self.cull::<V>(flight);
                self.memory.queues.0[LEAVES].advance(place, flight.link, top);
            }
        }
    }

    /// Copies up to [`BATCH`] candidates out of the `unjudged` places, and returns how many.
    #[inline(always)]
    fn gather<P: Primitives>(&mut self, unjudged: &mut u64) -> usize {
        let Memory { rays, limit, queues, candidates, .. } = &mut *self.memory;
        let ([ox, oy, oz], [dx, dy, dz]) = (&rays.origin, &rays.direction);
        let sources = [ox, oy, oz, dx, dy, dz, &rays.tmin, &*limit, &rays.length, &rays.slack];
        let (leaves, mut count, mut places) = (self.tree.rows(), 0, *unjudged);
        // Each sweep takes one lane from every place that has any left.
        while places != 0 && count < BATCH {
            let place = places.trailing_zeros() as usize % FLIGHT;
            let (Flight { link, row, .. }, lanes) =
                (queues.0[LEAVES].get(place), candidates.lanes[place]);
            let (leaf, lane) =
                (Leaf::new::<P>(leaves, link), lanes.trailing_zeros() as usize % WIDTH);
            for (column, source) in sources.into_iter().enumerate() {
                candidates.numbers[column][count] = source[row];
            }
            for number in 0..leaf_width(P::KIND) {
                candidates.numbers[RAY_NUMBERS + number][count] = leaf.0[number][lane];
            }
            (candidates.slots[count], candidates.rows[count]) =
                ((link.slots().start + lane) as u32, row as u16);
            candidates.lanes[place] = lanes & lanes.wrapping_sub(1);
            *unjudged ^= u64::from(candidates.lanes[place] == 0) << place;
            places &= places - 1;
            places = if places == 0 { *unjudged } else { places };
            count += 1;
        }
        count
    }

    #[inline(always)]
    fn judge<V: TreeLanes, P: Primitives>(&mut self, count: usize, rules: Rules) -> Rulings {
        let (Candidates { numbers, t, error, .. }, mut rulings) =
            (&mut self.memory.candidates, Rulings::default());
        for group in 0..count.min(BATCH).div_ceil(V::Widest::COUNT) {
            let start = group * V::Widest::COUNT;
            let rays = Group { columns: numbers, start };
            let ray = RayLanes::<V::Widest> {
                origin: rays.point(0),
                direction: rays.point(3),
                tmin: rays.row(6),
                tmax: rays.row(7),
                length: rays.row(8),
                slack: rays.row(9),
            };
            let primitives =
                P::Lanes::from_leaf(&Group { columns: &numbers[RAY_NUMBERS..], start });
            let verdict = primitives.judge(&ray, rules);
            verdict.t.value.store(&mut t[start..]);
            verdict.t.error.store(&mut error[start..]);
            rulings.sure |= verdict.sure.bits() << start;
            rulings.open |= (verdict.maybe & !verdict.sure).bits() << start;
            rulings.front |= verdict.front.bits() << start;
        }
        let present = u64::MAX >> (BATCH - count);
        Rulings { sure: rulings.sure & present, open: rulings.open & present, ..rulings }
    }

    /// Makes each proved hit its ray's lead, if it is clearly the nearest so far. Returns those that are
    /// too close to call, for the collector to choose among.
    #[inline(always)]
    fn take_leads(&mut self, rulings: Rulings) -> u64 {
        let (Memory { leads, limit, candidates, .. }, mut rivals) = (&mut *self.memory, 0);
        for at in SetBits(rulings.sure) {
            let (row, t, error) =
                (usize::from(candidates.rows[at]) % TILE, candidates.t[at], candidates.error[at]);
            let overtakes = t + error < leads.t[row] - leads.error[row];
            rivals |= u64::from(!overtakes & (t - error <= limit[row])) << at;
            limit[row] = min(t + error, limit[row]);
            let row = std::hint::select_unpredictable(overtakes, row, TILE);
            (leads.t[row], leads.error[row]) = (t, error);
            leads.slot_and_side[row] = 2 * candidates.slots[at] + (rulings.front >> at & 1) as u32;
        }
        rivals
    }

    #[inline(always)]
    pub fn hand_over_leads(&mut self, rows: usize) {
        if C::GOAL != Goal::Closest {
            return;
        }
        let Memory { rays, leads, .. } = &*self.memory;
        for start in (0..rows).step_by(64) {
            let mut leading = 0;
            for (bit, t) in leads.t[start..rows.min(start + 64)].iter().enumerate() {
                leading |= u64::from(*t < f32::INFINITY) << bit;
            }
            for bit in SetBits(leading) {
                let row = (start + bit) % TILE;
                let id = self.tree.ids[leads.slot_and_side[row] as usize / 2];
                let side = Side::front_if(leads.slot_and_side[row] % 2 == 1);
                let hit = rays.proved(row, id, side, [leads.t[row], leads.error[row]]);
                self.collectors[row].accept(self.tile.row(row), hit);
            }
        }
    }

    #[inline(always)]
    fn accept(&mut self, rulings: Rulings) {
        for at in SetBits(rulings.sure) {
            let Memory { rays, candidates, .. } = &*self.memory;
            let (row, id) = self.candidate(at);
            if row.admits(id) {
                let side = Side::front_if(rulings.front >> at & 1 == 1);
                let hit =
                    rays.proved(row.index, id, side, [candidates.t[at], candidates.error[at]]);
                self.collectors[row.index].accept(row, hit);
                self.tighten(row.index);
            }
        }
    }

    #[inline(always)]
    fn refine(&mut self, mut open: u64) {
        for at in SetBits(open) {
            let (row, id) = self.candidate(at);
            if row.admits(id) && self.memory.limit[row.index] >= 0.0 {
                row.mark_refined();
            } else {
                open ^= 1 << at;
            }
        }
        let mut sieve = std::mem::take(&mut self.sieve);
        for at in SetBits(sieve.sift(open, |at| self.candidate(at))) {
            let (row, id) = self.candidate(at);
            self.collectors[row.index].examine(row, id);
            self.tighten(row.index);
        }
        self.sieve = sieve;
    }

    /// The ray and the primitive of a candidate.
    #[inline(always)]
    fn candidate(&self, at: usize) -> (Row<'a>, u32) {
        let Candidates { rows, slots, .. } = &self.memory.candidates;
        (self.tile.row(usize::from(rows[at]) % TILE), self.tree.ids[slots[at] as usize])
    }

    /// Brings the ray's limit down to its collector's.
    #[inline(always)]
    pub fn tighten(&mut self, row: usize) {
        let limit = (self.collectors[row].limit() * self.memory.rays.rate[row]) as f32;
        self.memory.limit[row] = min(limit, self.memory.limit[row]);
    }

    /// Drops the waiting boxes that begin beyond the ray's limit, so that a pop needs no test. Returns
    /// the stack's new top.
    #[inline(always)]
    fn cull<V: TreeLanes>(&mut self, flight: Flight) -> u16 {
        let Memory { limit, stack_base, stacks, .. } = &mut *self.memory;
        let (limit, bottom) = (limit[flight.row], stack_base[flight.row] + 1);
        if C::GOAL != Goal::Closest {
            // These queries want everything until they want nothing.
            return std::hint::select_unpredictable(limit < 0.0, bottom, flight.top);
        }
        let (mut read, mut top) = (bottom, bottom);
        loop {
            let (&mut entries, &mut links) = stacks.at(read);
            let waiting = !(u64::MAX << (flight.top - read).min(WIDTH as u16));
            let kept = (V::load(&entries).le(V::splat(limit)).bits() & waiting) as u8;
            let [entries, links] = V::keep(kept, [bytemuck::cast(entries), bytemuck::cast(links)]);
            let places = stacks.at(top);
            (*places.0, *places.1) = (bytemuck::cast(entries), bytemuck::cast(links));
            (read, top) = (read + WIDTH as u16, top + kept.count_ones() as u16);
            if read >= flight.top {
                return top;
            }
        }
    }
}
