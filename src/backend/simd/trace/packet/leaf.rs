//! A packet at a leaf.
//!
//! The screen finds the primitives that each ray may hit. Then each lane looks up its own ray's next one,
//! so one pass of the filter serves rays that hit different primitives.

use std::hint::black_box;

use super::super::leads::{BLOCKED, Lead, TIE_REACH};
use super::super::walk::{Memory, TileRays, Walk};
use super::frustum::edge_signs;
use super::{PACKET, Packet, lanes_of};
use crate::backend::simd::filter::{Filter, Primitives, RayLanes, Rows, Rules, Verdict};
use crate::backend::simd::lanes::{Lanes, Mask, TreeLanes, apart};
use crate::backend::simd::leaf::Leaf;
use crate::bits::SetBits;
use crate::bvh::{Link, WIDTH};
use crate::geom::{Kind, Sides};
use crate::host::TILE;
use crate::host::collect::Goal;
use crate::host::stage::StagedRays;
use crate::prefetch::prefetch;
use crate::scene::Tree;

/// A leaf's primitive at each lane's position.
struct Lookup<'a, V>(&'a Leaf<'a>, V);

impl<V: Lanes> Rows<V> for Lookup<'_, V> {
    #[inline(always)]
    fn row(&self, index: usize) -> V {
        V::lookup(&self.0.0[index], self.1)
    }
}

/// Work that waits at leaves, first in and first out: a packet's place in flight, and a byte.
struct Ring {
    items: [[u8; 2]; 256],
    start: u8,
    end: u8,
}

impl Ring {
    const EMPTY: Self = Self { items: [[0; 2]; 256], start: 0, end: 0 };

    /// Adds an item if it `is_wanted`, without a branch. There is room for each group of each packet.
    #[inline(always)]
    fn push(&mut self, at: usize, byte: u64, is_wanted: bool) {
        self.items[usize::from(self.end)] = [at as u8, byte as u8];
        self.end = self.end.wrapping_add(is_wanted.into());
    }

    #[inline(always)]
    fn pop(&mut self) -> Option<(usize, u64)> {
        let [at, byte] = *(self.start != self.end).then(|| &self.items[usize::from(self.start)])?;
        self.start = self.start.wrapping_add(1);
        Some((usize::from(at), byte.into()))
    }
}

/// A vector of a packet's rays, and a primitive of one leaf for each.
#[derive(Clone, Copy)]
struct Group<V: Lanes> {
    /// The packet's place in its tile, and the first ray's lane in it.
    index: usize,
    lane: usize,
    link: Link,
    positions: V,
    wanted: V::Mask,
}

impl Walk<'_> {
    /// Tests these packets against the leaves that they are at. Returns those that had rays blocked.
    #[inline(always)]
    pub(super) fn visit_leaves<V: TreeLanes, P: Primitives>(&mut self, packets: u64) -> u64 {
        const PLAIN: Rules = Rules { sides: Sides::Both, solid: false };
        let rules = self.rules();
        apart!(V, self.memory.screen_packets::<V, P>(self.tree, packets));
        // The commonest queries are compiled with their rules known.
        match (P::KIND == Kind::Triangle && rules.sides == Sides::Both, self.goal) {
            (true, Goal::Closest) => {
                apart!(V, self.judge_packets::<V, P>(packets, Goal::Closest, PLAIN))
            }
            (true, Goal::Any) => apart!(V, self.judge_packets::<V, P>(packets, Goal::Any, PLAIN)),
            (_, goal) => apart!(V, self.judge_packets::<V, P>(packets, goal, rules)),
        }
    }

    #[inline(always)]
    fn judge_packets<V: TreeLanes, P: Primitives>(
        &mut self,
        packets: u64,
        goal: Goal,
        rules: Rules,
    ) -> u64 {
        let (mut groups, mut blocking, count) = (Ring::EMPTY, 0, V::Widest::COUNT);
        for at in SetBits(packets) {
            let Packet { candidates, rays, .. } = &self.memory.packets[at];
            for lane in (0..PACKET).step_by(count) {
                let wanted =
                    V::Widest::load_bits(&candidates[lane..]).has_bits().bits() & rays >> lane;
                groups.push(at, lane as u64, wanted != 0);
            }
        }
        // Rounds keep a group from waiting to learn whether the one before it has joined the queue.
        let (mut groups, mut next) = (&mut groups, &mut { Ring::EMPTY });
        loop {
            let Some((at, lane)) = groups.pop() else {
                if next.start == next.end {
                    return blocking;
                }
                std::mem::swap(&mut groups, &mut next);
                continue;
            };
            let (packet, lane) =
                (&mut self.memory.packets[at], lane as usize % PACKET / count * count);
            let candidates = V::Widest::load_bits(&packet.candidates[lane..]);
            let wanted =
                candidates.has_bits() & V::Widest::mask((packet.rays & packet.live) >> lane);
            let [positions, left] = candidates.split_lowest_bit();
            left.store(bytemuck::cast_slice_mut(&mut packet.candidates[lane..]));
            let (group, mut more) = (
                Group { index: packet.index, lane, link: packet.link, positions, wanted },
                wanted & left.has_bits(),
            );
            let sure = self.judge_group::<V, P>(group, goal, rules);
            if goal == Goal::Any {
                self.memory.packets[at].live &= !(sure.bits() << lane);
                (blocking, more) = (blocking | u64::from(sure.bits() != 0) << at, more & !sure);
            }
            next.push(at, lane as u64, more.bits() != 0);
        }
    }

    /// Judges each wanted ray against its primitive. Returns those that surely hit.
    #[inline(always)]
    fn judge_group<V: TreeLanes, P: Primitives>(
        &mut self,
        Group { index, lane, link, positions, mut wanted }: Group<V::Widest>,
        goal: Goal,
        rules: Rules,
    ) -> <V::Widest as Lanes>::Mask {
        let (leaf, memory) = (&Leaf::new::<P>(self.tree.rows(), link), &*self.memory);
        let ids = V::Widest::lookup_bits(&self.tree.ids.as_chunks().0[link.leaf()], positions);
        if self.tile.is_selective {
            let ignored = V::Widest::load_bits(lanes_of(&memory.rows.ignored, index, lane));
            wanted = wanted & ids.xor(ignored).has_bits();
            if let Some(masks) = &self.tree.masks {
                let masks = V::Widest::lookup_bits(&masks.slots[link.leaf()], positions);
                let own = V::Widest::load_bits(lanes_of(&memory.rows.masks, index, lane));
                wanted = wanted & masks.and(own).has_bits();
            }
        }
        let (primitives, ray) =
            (P::Lanes::from_leaf(&Lookup(leaf, positions)), memory.rows.rays_of(index, lane));
        let (row, mut sure) = (index % (TILE / PACKET) * PACKET + lane % PACKET, wanted);
        let open;
        if let Some([entry, exit]) = rules.each_side::<P>(goal) {
            let (entry, exit) = (primitives.judge(&ray, entry), primitives.judge(&ray, exit));
            open = wanted & (entry.open() | exit.open());
            sure = sure & !open;
            self.accept_lanes::<V>(goal, row, sure & entry.sure, &entry, ids);
            self.accept_lanes::<V>(goal, row, sure & exit.sure, &exit, ids);
        } else {
            let verdict = primitives.judge(&ray, rules);
            (open, sure) = (wanted & verdict.open(), sure & verdict.sure);
            self.accept_lanes::<V>(goal, row, sure, &verdict, ids);
        }
        if open.bits() != 0 {
            self.doubt_lanes::<V>(row, open.bits(), ids.spill());
        }
        sure
    }

    #[inline(always)]
    fn doubt_lanes<V: TreeLanes>(&mut self, row: usize, lanes: u64, ids: [f32; 16]) {
        apart!(V, {
            if !self.memory.doubts.has_room_for(ids.len()) {
                self.settle::<V>();
            }
            for lane in SetBits(lanes) {
                self.doubt((row + lane) % TILE, ids[lane % ids.len()].to_bits());
            }
        });
    }

    /// As [`accept`](Self::accept), for the `sure` lanes.
    #[inline(always)]
    fn accept_lanes<V: TreeLanes>(
        &mut self,
        goal: Goal,
        row: usize,
        sure: <V::Widest as Lanes>::Mask,
        verdict: &Verdict<V::Widest>,
        ids: V::Widest,
    ) {
        let Memory { leads, rows: TileRays { slabs, .. }, counts, .. } = &mut *self.memory;
        let keys =
            V::Widest::select(verdict.front, ids.or(V::Widest::splat_bits(Lead::FRONT)), ids);
        let left = match goal {
            Goal::Closest => {
                leads.offer_lanes(row, (sure, verdict.t, keys), &mut slabs.limit).bits()
            }
            Goal::Any => {
                let limit = V::Widest::load(&slabs.limit[row..]);
                let limit = V::Widest::select(sure, V::Widest::splat(BLOCKED), limit);
                // As in `offer_lanes`, this avoids a masked store.
                return limit.store(&mut slabs.limit[black_box(row) % TILE..]);
            }
            Goal::Count => {
                let (counts, sure) = (&mut counts[row..][..V::Widest::COUNT], sure.bits() as u32);
                return counts
                    .iter_mut()
                    .enumerate()
                    .for_each(|(lane, it)| *it += sure >> lane & 1);
            }
            Goal::All | Goal::Contains => sure.bits(),
        };
        if left != 0 {
            self.accept_singly(
                row,
                left,
                [verdict.t.value.spill(), verdict.t.error.spill(), keys.spill()],
            );
        }
    }

    /// For rivals of their leads, and for hits that the collectors must hear of.
    #[cold]
    fn accept_singly(&mut self, row: usize, lanes: u64, [t, error, keys]: [[f32; 16]; 3]) {
        for lane in SetBits(lanes).map(|lane| lane % t.len()) {
            let hit = Lead { t: t[lane], error: error[lane], key: keys[lane].to_bits() };
            if self.goal == Goal::Closest {
                self.contest(row + lane, hit);
            } else {
                self.tell(row + lane, hit);
            }
        }
    }
}

impl Packet {
    /// Sets the bits of those `slots` whose edge `functions` a ray passes, for each ray that is at the leaf.
    #[inline(always)]
    fn screen_rays<V: Lanes>(&mut self, functions: [[V; 3]; 3], slots: u64) {
        let [xs, ys] = self.screen.coordinates(&self.lanes);
        for lane in SetBits(self.rays) {
            let signs = edge_signs(functions, V::splat(xs[lane]), V::splat(ys[lane]));
            self.candidates[lane] = (!signs.sign_bits() & slots) as u32;
        }
    }

    /// Sets the bit of `slot` for each ray that passes its edge functions.
    #[inline(always)]
    fn screen_triangle<V: Lanes>(&mut self, slot: usize) {
        let ([xs, ys], bit) = (self.screen.coordinates(&self.lanes), V::splat_bits(1 << slot));
        let mut functions = [[bit; 3]; 3];
        for (lanes, numbers) in
            functions.as_flattened_mut().iter_mut().zip(self.functions.as_flattened())
        {
            *lanes = V::splat(numbers[slot]);
        }
        for lane in (0..PACKET).step_by(V::COUNT) {
            let signs = edge_signs(functions, V::load(&xs[lane..]), V::load(&ys[lane..]));
            let candidates = V::load_bits(&self.candidates[lane..]).or(signs.unless_signed(bit));
            candidates.store(bytemuck::cast_slice_mut(&mut self.candidates[lane..]));
        }
    }
}

impl Memory {
    /// Finds the [candidates](Packet::candidates) of these packets.
    #[inline(always)]
    fn screen_packets<V: TreeLanes, P: Primitives>(&mut self, tree: &Tree, packets: u64) {
        let mut triangles = Ring::EMPTY;
        for at in SetBits(packets) {
            let Packet { link, index, rays, .. } = self.packets[at];
            let leaf = Leaf::new::<P>(tree.rows(), link);
            prefetch(tree.ids.as_ptr().wrapping_add(link.slots().start), 1);
            if P::KIND == Kind::Triangle {
                let packet = &mut self.packets[at];
                let (functions, behind) = packet.screen.edge_functions::<V>(&leaf);
                packet.candidates = [0; PACKET];
                let slots = packet.screen.cull(functions) & !behind & link.lanes();
                // A step for a ray costs about as much as one for a triangle and a vector of rays.
                if rays.count_ones() < slots.count_ones() * (PACKET / V::Widest::COUNT) as u32 {
                    packet.screen_rays(functions, slots);
                    continue;
                }
                for (out, lanes) in
                    packet.functions.as_flattened_mut().iter_mut().zip(functions.as_flattened())
                {
                    lanes.store(out);
                }
                triangles.push(at, slots, slots != 0);
            } else {
                let primitives = P::Lanes::<V>::from_leaf(&leaf);
                for lane in SetBits(rays) {
                    let row = (index * PACKET + lane) % TILE;
                    let may_hit = primitives
                        .screen(&self.rows.ray(row), V::splat(self.rows.slabs.farthest_drift[row]));
                    self.packets[at].candidates[lane] = (may_hit.bits() & link.lanes()) as u32;
                }
            }
        }
        while let Some((at, slots)) = triangles.pop() {
            let rest = slots & slots.wrapping_sub(1);
            triangles.push(at, rest, rest != 0);
            self.packets[at].screen_triangle::<V::Widest>(slots.trailing_zeros() as usize % WIDTH);
        }
    }
}

impl TileRays {
    /// The rays of a packet, from one `lane` on.
    #[inline(always)]
    fn rays_of<V: Lanes>(&self, packet: usize, lane: usize) -> RayLanes<V> {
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
}
