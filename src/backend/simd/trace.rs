//! Ray traversal, with many rays in flight on one thread.
//!
//! Each ray in flight waits in a queue for a node or a leaf, and each queue is drained in a loop of its
//! own that has no data-dependent branch. The rays do not depend on each other, so the processor
//! overlaps their arithmetic, and a ray's next node has been prefetched long before its turn.

use std::cell::Cell;
use std::marker::PhantomData;

use bytemuck::Zeroable;

use super::Simd;
use super::filter::{Boxes, Filter, Primitives, RayLanes, Rules, Spheres, Triangles, Verdict};
use super::lanes::{Entries, IN_ORDER, Kernel, Lanes, Mask, prefetch};
use super::leaf::{self, SetLanes};
use crate::backend::scalar;
use crate::bounds::{LEAST_COMPONENT, SLAB_DRIFT, SLAB_PAD};
use crate::bvh::{Link, Node, WIDTH};
use crate::geom::{Kind, Side, Sides};
use crate::host::cast::Tracer;
use crate::host::collect::{Collector, Goal};
use crate::host::stage::StagedRays;
use crate::host::tile::Tile;
use crate::host::{Column, Scratch, TILE, with_scratch};
use crate::scene::{Tree, leaf_width};
use crate::vector::{max, min};

/// The most rays in flight.
const FLIGHT: usize = 32;

#[derive(Zeroable)]
#[repr(C, align(64))]
struct Memory {
    rays: StagedRays,
    slabs: Slabs,
    stacks: Stacks,
}

impl Tracer for Simd {
    fn trace<C: Collector>(&self, tile: &Tile, collectors: &mut [C]) {
        thread_local! {
            static MEMORY: Scratch<Memory> = const { Cell::new(None) };
        }
        with_scratch(&MEMORY, |memory| {
            self.level.run(Stage { tile, memory });
            for tree in &tile.world.trees {
                let walk = Walk { tile, tree, memory, collectors };
                match tree.kind {
                    Kind::Triangle => self.level.run((walk, PhantomData::<Triangles>)),
                    Kind::Sphere => self.level.run((walk, PhantomData::<Spheres>)),
                    Kind::Box => self.level.run((walk, PhantomData::<Boxes>)),
                }
            }
            for index in (0..tile.len).filter(|&index| memory.rays.is_wild(index)) {
                tile.row(index).mark_refined();
                scalar::trace_row(tile.row(index), &mut collectors[index]);
            }
        });
    }
}

/// What box tests need of each ray. A plane is reached at `plane · reciprocal − shift`, where the
/// shifts err early for near planes and late for far ones.
/// Derivation: docs/numerics.md, "Tree boxes".
#[derive(Zeroable)]
#[repr(C)]
struct Slabs {
    reciprocal: [Column<f32>; 3],
    near_shift: [Column<f32>; 3],
    far_shift: [Column<f32>; 3],
    /// Nothing beyond this matters to the ray any more.
    limit: Column<f32>,
    /// Bit `axis` is set if the ray falls along it.
    octant: Column<u8>,
    /// The place of the ray's stack that holds [`Link::NONE`].
    stack_base: Column<u16>,
}

struct Stage<'a> {
    tile: &'a Tile<'a>,
    memory: &'a mut Memory,
}

impl Kernel for Stage<'_> {
    #[inline(always)]
    fn run<V: Lanes>(self) {
        let Memory { rays, slabs, .. } = self.memory;
        rays.load(self.tile);
        for row in 0..self.tile.len.min(TILE) {
            let mut octant = 0;
            for axis in 0..3 {
                let (origin, speed) = (rays.origin[axis][row], rays.direction[axis][row]);
                let reciprocal = (1.0 / max(speed.abs(), LEAST_COMPONENT)).copysign(speed);
                let pad = (origin.abs() * SLAB_PAD + SLAB_DRIFT).copysign(speed);
                slabs.reciprocal[axis][row] = reciprocal;
                slabs.near_shift[axis][row] = (origin + pad) * reciprocal;
                slabs.far_shift[axis][row] = (origin - pad) * reciprocal;
                octant |= u8::from(speed.is_sign_negative()) << axis;
            }
            slabs.octant[row] = octant;
        }
    }
}

/// The stacks of all rays in flight. Any `u16` is a place with room for a node's children after it.
#[derive(Zeroable)]
#[repr(C)]
struct Stacks {
    /// Where the ray enters each waiting box.
    entries: [f32; (1 << 16) + 16 * WIDTH],
    links: [Link; (1 << 16) + 16 * WIDTH],
}

impl Stacks {
    #[inline(always)]
    fn at(&mut self, place: u16) -> Entries<'_> {
        let room = "the arrays extend past every place";
        let entries = self.entries[usize::from(place)..].first_chunk_mut().expect(room);
        (entries, self.links[usize::from(place)..].first_chunk_mut().expect(room))
    }
}

/// A ray in flight.
#[derive(Clone, Copy, Zeroable)]
#[repr(C, align(8))]
struct Flight {
    /// What it visits next.
    link: Link,
    row: u16,
    /// The first free place of its stack.
    top: u16,
}

impl Flight {
    #[inline(always)]
    fn row(self) -> usize {
        usize::from(self.row) % TILE
    }
}

#[derive(Clone, Copy, Zeroable)]
struct Queue<T> {
    items: [T; 2 * FLIGHT],
    len: usize,
}

impl<T: Copy> Queue<T> {
    /// Adds `item` if `wanted`, without a branch.
    #[inline(always)]
    fn push_if(&mut self, item: T, wanted: bool) {
        self.items[self.len % (2 * FLIGHT)] = item;
        self.len += usize::from(wanted);
    }

    #[inline(always)]
    fn items(&mut self) -> &mut [T] {
        &mut self.items[..self.len]
    }
}

/// One tile's way through one tree.
struct Walk<'a, C> {
    tile: &'a Tile<'a>,
    tree: &'a Tree,
    memory: &'a mut Memory,
    collectors: &'a mut [C],
}

impl<C: Collector, P: Primitives> Kernel for (Walk<'_, C>, PhantomData<P>) {
    #[inline(always)]
    fn run<V: Lanes>(self) {
        self.0.run::<V, P>();
    }
}

impl<C: Collector> Walk<'_, C> {
    #[inline(always)]
    fn run<V: Lanes, P: Primitives>(mut self) {
        for row in 0..self.tile.len.min(self.collectors.len()).min(TILE) {
            let tmax = self.memory.rays.tmax[row];
            self.memory.slabs.limit[row] =
                if C::GOAL.stays_at_origin(P::KIND) { min(tmax, 0.0) } else { tmax };
            self.tighten(row);
        }
        let [mut nodes, mut leaves, mut idle] = [Queue::<Flight>::zeroed(); 3];
        // An odd number of cache lines apart, so that the stacks spread over the cache's sets.
        let stride = 16 * ((self.tree.bvh.stack_size + 1 + WIDTH).div_ceil(16) | 1);
        for base in (0..FLIGHT.min(self.tile.len)).map(|stack| (stack * stride) as u16) {
            self.memory.stacks.links[usize::from(base)] = Link::NONE;
            idle.push_if(Flight { link: Link::NONE, row: 0, top: base }, true);
        }
        let mut next_row = 0;
        loop {
            let admitted = idle.len.min(self.tile.len - next_row);
            for &Flight { top: base, .. } in &idle.items[..admitted] {
                self.memory.slabs.stack_base[next_row % TILE] = base;
                nodes.push_if(
                    Flight { link: Link::ROOT, row: next_row as u16, top: base + 1 },
                    true,
                );
                next_row += 1;
            }
            idle.len = 0;
            if nodes.len + leaves.len == 0 {
                return;
            }
            let mut stepped = Queue::<Flight>::zeroed();
            for &flight in &*nodes.items() {
                stepped.push_if(self.visit_node::<V>(flight), true);
            }
            let mut promising = Queue::<u8>::zeroed();
            for (place, &flight) in leaves.items().iter().enumerate() {
                let (primitives, present) = leaf::load::<V, P>(self.tree, flight.link);
                let may_hit = (primitives.screen(&self.ray(flight.row())) & present).bits() != 0;
                promising.push_if((stepped.len) as u8, may_hit);
                stepped.push_if(flight, true);
                let _ = place;
            }
            for &place in &*promising.items() {
                let flight = &mut stepped.items[usize::from(place) % (2 * FLIGHT)];
                *flight = self.visit_leaf::<V, P>(*flight);
            }
            (nodes.len, leaves.len) = (0, 0);
            for &flight in &*stepped.items() {
                let flight = self.pop::<P>(flight);
                nodes.push_if(flight, !flight.link.is_leaf());
                leaves.push_if(flight, flight.link.is_leaf() & (flight.link != Link::NONE));
                idle.push_if(flight, flight.link == Link::NONE);
            }
        }
    }

    /// Pushes the children whose boxes the ray may reach, the nearest last.
    #[inline(always)]
    fn visit_node<V: Lanes>(&mut self, flight: Flight) -> Flight {
        let (Memory { rays, slabs, stacks }, row) = (&mut *self.memory, flight.row());
        let (node, octant) =
            (&self.tree.bvh.nodes[flight.link.node()], usize::from(slabs.octant[row]) % 8);
        let (mut entry, mut exit) = (V::splat(rays.tmin[row]), V::splat(slabs.limit[row]));
        for axis in 0..3 {
            let (falls, reciprocal) = (octant >> axis & 1, V::splat(slabs.reciprocal[axis][row]));
            let (near, far) =
                (V::load(&node.planes[axis][falls]), V::load(&node.planes[axis][1 - falls]));
            entry = entry.max(near.mul_sub(reciprocal, V::splat(slabs.near_shift[axis][row])));
            exit = exit.min(far.mul_sub(reciprocal, V::splat(slabs.far_shift[axis][row])));
        }
        let pushed =
            entry.compress(exit, &node.children, node.orders[octant], stacks.at(flight.top));
        Flight { top: flight.top + pushed as u16, ..flight }
    }

    /// Takes the ray's next link from its stack, and prefetches what it leads to.
    #[inline(always)]
    fn pop<P: Primitives>(&self, flight: Flight) -> Flight {
        let top = flight.top - 1;
        let link = self.memory.stacks.links[usize::from(top)];
        let node: *const u8 = self.tree.bvh.nodes.as_ptr().wrapping_add(link.node()).cast();
        let leaf =
            self.tree.leaves.as_ptr().wrapping_add(link.slots().start * leaf_width(P::KIND)).cast();
        let address = std::hint::select_unpredictable(link.is_leaf(), leaf, node);
        let address = std::hint::select_unpredictable(
            link == Link::NONE,
            self.tree.bvh.nodes.as_ptr().cast(),
            address,
        );
        for line in 0..size_of::<Node>() / 64 {
            prefetch(address.wrapping_add(64 * line));
        }
        Flight { link, top, ..flight }
    }

    #[inline(always)]
    fn ray<V: Lanes>(&self, row: usize) -> RayLanes<V> {
        let StagedRays {
            origin: [ox, oy, oz], direction: [dx, dy, dz], tmin, length, slack, ..
        } = &self.memory.rays;
        RayLanes {
            origin: [V::splat(ox[row]), V::splat(oy[row]), V::splat(oz[row])],
            direction: [V::splat(dx[row]), V::splat(dy[row]), V::splat(dz[row])],
            tmin: V::splat(tmin[row]),
            tmax: V::splat(self.memory.slabs.limit[row]),
            length: V::splat(length[row]),
            slack: V::splat(slack[row]),
        }
    }

    /// Gives the ray's collector what the leaf has for it, and drops what no longer matters.
    #[inline(always)]
    fn visit_leaf<V: Lanes, P: Primitives>(&mut self, flight: Flight) -> Flight {
        let (row, rays) = (flight.row(), self.tile.rays);
        let ((primitives, present), ray) =
            (leaf::load::<V, P>(self.tree, flight.link), self.ray(row));
        if C::GOAL.wants_both_sides() && P::KIND != Kind::Triangle && rays.sides == Sides::Both {
            let entries = primitives.judge(&ray, Rules { sides: Sides::Front, solid: false });
            let exits = primitives.judge(&ray, Rules { sides: Sides::Back, solid: false });
            let open = present & (entries.maybe & !entries.sure | exits.maybe & !exits.sure);
            self.accept(flight, &entries, (entries.sure & present & !open).bits());
            self.accept(flight, &exits, (exits.sure & present & !open).bits());
            self.refine(flight, open.bits());
            return flight;
        }
        let verdict = primitives.judge(&ray, Rules { sides: rays.sides, solid: rays.solid });
        let mut sure = verdict.sure & present;
        if C::GOAL == Goal::Closest && !self.tile.is_selective {
            let nearest = V::select(sure, verdict.t.high(), ray.tmax).least();
            sure = sure & verdict.t.low().le(nearest);
        }
        self.accept(flight, &verdict, sure.bits());
        self.refine(flight, (verdict.maybe & present & !verdict.sure).bits());
        if C::GOAL.wants_both_sides() {
            return flight;
        }
        self.tighten(row);
        self.cull::<V>(flight)
    }

    #[inline(always)]
    fn accept<V: Lanes>(&mut self, flight: Flight, verdict: &Verdict<V>, lanes: u8) {
        let (index, first) = (flight.row(), flight.link.slots().start);
        let (values, errors, fronts) =
            (verdict.t.value.to_array(), verdict.t.error.to_array(), verdict.front.bits());
        for lane in SetLanes(lanes) {
            let (row, id) = (self.tile.row(index), self.tree.ids[first + lane]);
            if row.admits(id) {
                let side = Side::front_if(fronts >> lane & 1 == 1);
                let hit = self.memory.rays.proved(index, id, side, [values[lane], errors[lane]]);
                self.collectors[index].accept(row, hit);
            }
        }
    }

    #[inline(always)]
    fn refine(&mut self, flight: Flight, lanes: u8) {
        let (index, first) = (flight.row(), flight.link.slots().start);
        for lane in SetLanes(lanes) {
            let (row, id) = (self.tile.row(index), self.tree.ids[first + lane]);
            if row.admits(id) {
                self.collectors[index].refine(row, id);
            }
        }
    }

    /// Brings the ray's limit down to its collector's.
    #[inline(always)]
    fn tighten(&mut self, row: usize) {
        let limit = (self.collectors[row].limit() * self.memory.rays.rate[row]) as f32;
        self.memory.slabs.limit[row] = min(limit, self.memory.slabs.limit[row]);
    }

    /// Drops the waiting boxes that begin beyond the ray's limit, so that a pop needs no test.
    #[inline(always)]
    fn cull<V: Lanes>(&mut self, flight: Flight) -> Flight {
        let Memory { slabs, stacks, .. } = &mut *self.memory;
        let (limit, bottom) =
            (V::splat(slabs.limit[flight.row()]), slabs.stack_base[flight.row()] + 1);
        let (mut read, mut top) = (bottom, bottom);
        loop {
            let (&mut entries, &mut links) = stacks.at(read);
            let waiting = V::first(usize::from(flight.top - read));
            let entries = V::select(waiting, V::load(&entries), V::splat(f32::INFINITY));
            top += entries.compress(limit, &links, IN_ORDER, stacks.at(top)) as u16;
            read += WIDTH as u16;
            if read >= flight.top {
                return Flight { top, ..flight };
            }
        }
    }
}
