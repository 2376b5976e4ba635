//! A packet at a leaf.
//!
//! Culling finds the primitives that each ray may hit. Then each lane looks up its own ray's next one,
//! so one pass of the filter serves rays that hit different primitives.

use std::hint::black_box;

use super::PACKET;
use super::best_hits::{BLOCKED, StagedHit};
use super::packet::{Packet, edge_signs};
use super::rows::lanes_of;
use super::scratch::TraceScratch;
use super::tile_rays::TileRays;
use super::traversal::Traversal;
use crate::backends::simd::filter::{Filter, HitRules, Rows, SimdPrimitive, Verdict};
use crate::backends::simd::leaf::Leaf;
use crate::backends::stage::End;
use crate::bits::SetBits;
use crate::bvh::{Link, WIDTH};
use crate::driver::TILE;
use crate::driver::collect::RayQueryKind;
use crate::geom::Sides;
use crate::lanes::{Lanes, Mask, TreeLanes, apart};
use crate::primitive::Kind;
use crate::scene::{CellVisibility, Tree};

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

impl Traversal<'_> {
    /// Tests these packets against the leaves that they are at. Returns those that had rays blocked.
    #[inline(always)]
    pub(super) fn visit_leaves<V: TreeLanes, P: SimdPrimitive>(&mut self, packets: u64) -> u64 {
        const PLAIN: HitRules = HitRules { sides: Sides::Both, solid: false };
        let (rules, on_surface) = (self.rules(), self.rays.are_on_surface());
        apart!(V, self.scratch.cull_packets::<V, P>(self.tree, packets));
        // The commonest queries are compiled with their rules known.
        if const { matches!(P::KIND, Kind::Triangle) } && rules.sides == Sides::Both {
            match self.query_kind {
                RayQueryKind::Closest if !on_surface => {
                    return apart!(
                        V,
                        self.classify_packets::<V, P>(
                            packets,
                            RayQueryKind::Closest,
                            (PLAIN, false)
                        )
                    );
                }
                RayQueryKind::Any => {
                    return apart!(
                        V,
                        self.classify_packets::<V, P>(
                            packets,
                            RayQueryKind::Any,
                            (PLAIN, on_surface)
                        )
                    );
                }
                _ => {}
            }
        }
        apart!(V, self.classify_packets::<V, P>(packets, self.query_kind, (rules, on_surface)))
    }

    /// The `rules` come with whether the rays start or end on a surface.
    #[inline(always)]
    fn classify_packets<V: TreeLanes, P: SimdPrimitive>(
        &mut self,
        packets: u64,
        query_kind: RayQueryKind,
        rules: (HitRules, bool),
    ) -> u64 {
        let (mut groups, mut blocking, count) = (Ring::EMPTY, 0, V::Widest::COUNT);
        for at in SetBits(packets) {
            let Packet { candidates, rays, .. } = &self.scratch.packets[at];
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
                (&mut self.scratch.packets[at], lane as usize % PACKET / count * count);
            let candidates = V::Widest::load_bits(&packet.candidates[lane..]);
            let wanted =
                candidates.has_bits() & V::Widest::mask((packet.rays & packet.live) >> lane);
            let [positions, left] = candidates.split_lowest_bit();
            left.store(bytemuck::cast_slice_mut(&mut packet.candidates[lane..]));
            let (group, mut more) = (
                Group { index: packet.index, lane, link: packet.link, positions, wanted },
                wanted & left.has_bits(),
            );
            let certain = self.classify_group::<V, P>(group, query_kind, rules);
            if query_kind == RayQueryKind::Any {
                self.scratch.packets[at].live &= !(certain.bits() << lane);
                (blocking, more) =
                    (blocking | u64::from(certain.bits() != 0) << at, more & !certain);
            }
            next.push(at, lane as u64, more.bits() != 0);
        }
    }

    /// Classifies each wanted ray against its primitive. Returns those that surely hit.
    #[inline(always)]
    fn classify_group<V: TreeLanes, P: SimdPrimitive>(
        &mut self,
        Group { index, lane, link, positions, mut wanted }: Group<V::Widest>,
        query_kind: RayQueryKind,
        (rules, are_on_surface): (HitRules, bool),
    ) -> <V::Widest as Lanes>::Mask {
        let (leaf, scratch) = (&Leaf::new::<P>(self.tree.rows(), link), &*self.scratch);
        let ids = V::Widest::lookup_bits(&self.tree.ids.as_chunks().0[link.leaf()], positions);
        if self.rays.is_selective {
            let [starts, ends] = &scratch.rows.ignored;
            let rays = CellVisibility {
                mask: V::Widest::load_bits(lanes_of(&scratch.rows.masks, index, lane)),
                ignored: [
                    V::Widest::load_bits(lanes_of(starts, index, lane)),
                    V::Widest::load_bits(lanes_of(ends, index, lane)),
                ],
            };
            let masks = match &self.tree.masks {
                Some(masks) => V::Widest::lookup_bits(&masks.slots[link.leaf()], positions),
                None => V::Widest::splat_bits(self.tree.mask),
            };
            wanted = wanted & rays.sees(ids, masks);
        }
        let row = index % (TILE / PACKET) * PACKET + lane % PACKET;
        let (primitives, ray) =
            (P::Lanes::from_leaf(&Lookup(leaf, positions)), scratch.rows.rays_of(index, lane));
        let (mut certain, undecided);
        if let Some([entry, exit]) = rules.each_side::<P>(query_kind) {
            let (entry, exit) = (primitives.classify(&ray, entry), primitives.classify(&ray, exit));
            let possible = wanted & (entry.possible | exit.possible);
            certain = possible & !(entry.undecided() | exit.undecided());
            if are_on_surface {
                certain = self.clear_of_ends::<V, P>((leaf, positions), row, certain);
            }
            undecided = possible & !certain;
            self.accept_lanes::<V>(query_kind, row, certain & entry.certain, &entry, ids);
            self.accept_lanes::<V>(query_kind, row, certain & exit.certain, &exit, ids);
        } else {
            let verdict = match query_kind {
                // The looser bound would leave a ray's own surface undecided.
                RayQueryKind::Any if !are_on_surface => primitives.classify_loosely(&ray, rules),
                _ => primitives.classify(&ray, rules),
            };
            certain = wanted & verdict.certain;
            if are_on_surface {
                certain = self.clear_of_ends::<V, P>((leaf, positions), row, certain);
            }
            undecided = wanted & verdict.possible & !certain;
            self.accept_lanes::<V>(query_kind, row, certain, &verdict, ids);
        }
        if undecided.bits() != 0 {
            self.defer_lanes::<V>(row, undecided.bits(), ids.spill());
        }
        certain
    }

    /// Those of these `lanes` from `row` on whose primitives are proved not to be near their rays' starts or ends.
    #[inline(always)]
    fn clear_of_ends<V: TreeLanes, P: SimdPrimitive>(
        &self,
        (leaf, positions): (&Leaf, V::Widest),
        row: usize,
        mut lanes: <V::Widest as Lanes>::Mask,
    ) -> <V::Widest as Lanes>::Mask {
        if lanes.bits() == 0 {
            return lanes;
        }
        apart!(V, {
            let (rows, primitives) =
                (&self.scratch.rows, P::Lanes::from_leaf(&Lookup(leaf, positions)));
            let ray = rows.rays_of::<V::Widest>(row / PACKET, row % PACKET);
            for (End { t, margin }, is_on) in rows.ends.0.iter().zip(self.rays.on_surface) {
                if is_on {
                    let end = End {
                        t: V::Widest::load(&t[row % TILE..]),
                        margin: V::Widest::load(&margin[row % TILE..]),
                    };
                    lanes = lanes & primitives.is_clear_of([ray.origin, ray.direction], end);
                }
            }
            lanes
        })
    }

    #[inline(always)]
    fn defer_lanes<V: TreeLanes>(&mut self, row: usize, lanes: u64, ids: [f32; 16]) {
        apart!(V, {
            if !self.scratch.deferred.has_room_for(ids.len()) {
                self.refine::<V>();
            }
            for lane in SetBits(lanes) {
                self.defer((row + lane) % TILE, ids[lane % ids.len()].to_bits());
            }
        });
    }

    /// As [`accept`](Self::accept), for the `certain` lanes.
    #[inline(always)]
    fn accept_lanes<V: TreeLanes>(
        &mut self,
        query_kind: RayQueryKind,
        row: usize,
        certain: <V::Widest as Lanes>::Mask,
        verdict: &Verdict<V::Widest>,
        ids: V::Widest,
    ) {
        let TraceScratch { best_hits, rows: TileRays { slabs, .. }, counts, .. } =
            &mut *self.scratch;
        let keys =
            V::Widest::select(verdict.front, ids.or(V::Widest::splat_bits(StagedHit::FRONT)), ids);
        let left = match query_kind {
            RayQueryKind::Closest => {
                best_hits.offer_lanes(row, (certain, verdict.t, keys), &mut slabs.limit).bits()
            }
            RayQueryKind::Any => {
                let limit = V::Widest::load(&slabs.limit[row..]);
                let limit = V::Widest::select(certain, V::Widest::splat(BLOCKED), limit);
                // As in `offer_lanes`, this avoids a masked store.
                return limit.store(&mut slabs.limit[black_box(row) % TILE..]);
            }
            RayQueryKind::Count => {
                let (counts, certain) =
                    (&mut counts[row..][..V::Widest::COUNT], certain.bits() as u32);
                return counts
                    .iter_mut()
                    .enumerate()
                    .for_each(|(lane, it)| *it += certain >> lane & 1);
            }
            RayQueryKind::All | RayQueryKind::Contains | RayQueryKind::Line => certain.bits(),
        };
        if left != 0 {
            self.accept_singly(
                row,
                left,
                [verdict.t.value.spill(), verdict.t.error.spill(), keys.spill()],
            );
        }
    }

    /// For hits that tie with their rays' best, and for those that the collectors must be given.
    #[cold]
    fn accept_singly(&mut self, row: usize, lanes: u64, [t, error, keys]: [[f32; 16]; 3]) {
        for lane in SetBits(lanes).map(|lane| lane % t.len()) {
            let hit = StagedHit { t: t[lane], error: error[lane], key: keys[lane].to_bits() };
            if self.query_kind == RayQueryKind::Closest {
                self.resolve_tie(row + lane, hit);
            } else {
                self.forward(row + lane, hit);
            }
        }
    }
}

impl Packet {
    /// Sets the bits of those `slots` whose edge `functions` a ray passes, for each ray that is at the leaf.
    #[inline(always)]
    fn cull_by_ray<V: Lanes>(&mut self, functions: [[V; 3]; 3], slots: u64) {
        let [xs, ys] = self.triangles.coordinates(&self.lanes);
        for lane in SetBits(self.rays) {
            let signs = edge_signs(functions, V::splat(xs[lane]), V::splat(ys[lane]));
            self.candidates[lane] = (!signs.sign_bits() & slots) as u32;
        }
    }

    /// Sets the bit of `slot` for each ray that passes its edge functions.
    #[inline(always)]
    fn cull_by_triangle<V: Lanes>(&mut self, slot: usize) {
        let ([xs, ys], bit) = (self.triangles.coordinates(&self.lanes), V::splat_bits(1 << slot));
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

impl TraceScratch {
    /// Finds the [candidates](Packet::candidates) of these packets.
    #[inline(always)]
    fn cull_packets<V: TreeLanes, P: SimdPrimitive>(&mut self, tree: &Tree, packets: u64) {
        let mut triangles = Ring::EMPTY;
        for at in SetBits(packets) {
            let Packet { link, index, rays, .. } = self.packets[at];
            let leaf = Leaf::new::<P>(tree.rows(), link);
            tree.prefetch_ids(link);
            if P::KIND == Kind::Triangle {
                let packet = &mut self.packets[at];
                let (functions, behind) = packet.triangles.edge_functions::<V>(&leaf);
                packet.candidates = [0; PACKET];
                let slots = packet.triangles.cull(functions) & !behind & link.lanes();
                // A step for a ray costs about as much as one for a triangle and a vector of rays.
                if rays.count_ones() < slots.count_ones() * (PACKET / V::Widest::COUNT) as u32 {
                    packet.cull_by_ray(functions, slots);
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
                        .cull(&self.rows.ray(row), V::splat(self.rows.slabs.farthest_drift[row]));
                    self.packets[at].candidates[lane] = (may_hit.bits() & link.lanes()) as u32;
                }
            }
        }
        while let Some((at, slots)) = triangles.pop() {
            let rest = slots & slots.wrapping_sub(1);
            triangles.push(at, rest, rest != 0);
            self.packets[at].cull_by_triangle::<V::Widest>(slots.trailing_zeros() as usize % WIDTH);
        }
    }
}
