//! One tile's way through one tree.

use std::marker::PhantomData;

use super::flight::{FLIGHT, Flight, IDLE, LEAVES, NODES, stack_stride};
use super::state::Memory;
use crate::backend::simd::filter::{Filter, Primitives};
use crate::backend::simd::lanes::{Kernel, Mask, TreeLanes};
use crate::backend::simd::leaf::Leaf;
use crate::bvh::{Link, Node};
use crate::host::TILE;
use crate::host::collect::Collector;
use crate::host::sift::Sieve;
use crate::host::tile::Tile;
use crate::prefetch::prefetch;
use crate::scene::{LeafRow, Tree, leaf_width};
use crate::vector::min;

/// Trees of fewer primitives stay in the second-level cache, where prefetching costs more than it saves.
const PREFETCH_PRIMITIVES: usize = 20_000;

pub(super) struct Walk<'a, C> {
    pub tile: &'a Tile<'a>,
    pub tree: &'a Tree,
    pub memory: &'a mut Memory,
    pub collectors: &'a mut [C],
    pub sieve: Sieve,
}

impl<C: Collector, P: Primitives> Kernel for (Walk<'_, C>, PhantomData<P>) {
    #[inline(always)]
    fn run<V: TreeLanes>(self) {
        self.0.run::<V, P>();
    }
}

impl<C: Collector> Walk<'_, C> {
    #[inline(always)]
    fn run<V: TreeLanes, P: Primitives>(mut self) {
        let rows = self.tile.len.min(self.collectors.len()).min(TILE);
        for row in 0..rows {
            let tmax = self.memory.rays.tmax[row];
            self.memory.limit[row] =
                if C::GOAL.stays_at_origin(P::KIND) { min(tmax, 0.0) } else { tmax };
            self.memory.leads.t[row] = f32::INFINITY;
        }
        if !std::ptr::eq(self.tree, &self.tile.world.trees[0]) {
            (0..rows).for_each(|row| self.tighten(row));
        }
        let (mut lens, mut next_row) = ([0, 0, FLIGHT.min(rows)], 0);
        for stack in 0..lens[IDLE] {
            let base = (stack * stack_stride(self.tree.bvh.stack_size)) as u16;
            self.memory.stacks.links[usize::from(base)] = Link::NONE;
            self.memory.queues.0[IDLE].set(stack, Flight { link: Link::NONE, row: 0, top: base });
        }
        let prefetches = self.tree.len >= PREFETCH_PRIMITIVES;
        loop {
            for stack in 0..std::mem::take(&mut lens[IDLE]).min(FLIGHT).min(rows - next_row) {
                let (Memory { queues, stack_base, .. }, row) = (&mut *self.memory, next_row % TILE);
                stack_base[row] = queues.0[IDLE].get(stack).top;
                queues.0[NODES].set(
                    lens[NODES] % FLIGHT,
                    Flight { link: Link::ROOT, row, top: stack_base[row] + 1 },
                );
                (lens[NODES], next_row) = (lens[NODES] + 1, next_row + 1);
            }
            if lens[NODES] + lens[LEAVES] == 0 {
                return self.hand_over_leads(rows);
            }
            let old_leaves = lens[LEAVES];
            visit_nodes::<V>(&self.tree.bvh.nodes, self.memory, lens[NODES]);
            self.memory.queues.route::<V, NODES>(&mut lens);
            if prefetches {
                self.prefetch_leaves::<P>(old_leaves..lens[LEAVES]);
                self.prefetch_nodes(0..lens[NODES]);
            }
            let (old_nodes, promising) =
                (lens[NODES], screen_leaves::<V, P>(self.tree.rows(), self.memory, lens[LEAVES]));
            self.visit_leaves::<V, P>(promising);
            for place in 0..lens[LEAVES].min(FLIGHT) {
                let Memory { queues, stacks, .. } = &mut *self.memory;
                let top = queues.0[LEAVES].get(place).top - 1;
                queues.0[LEAVES].advance(place, stacks.links[usize::from(top)], top);
            }
            self.memory.queues.route::<V, LEAVES>(&mut lens);
            if prefetches {
                self.prefetch_nodes(old_nodes..lens[NODES]);
                self.prefetch_leaves::<P>(0..lens[LEAVES]);
            }
        }
    }

    #[inline(always)]
    fn prefetch_nodes(&self, places: std::ops::Range<usize>) {
        for link in &self.memory.queues.0[NODES].links[places] {
            prefetch(self.tree.bvh.nodes.as_ptr().wrapping_add(link.node()), size_of::<Node>());
        }
    }

    #[inline(always)]
    fn prefetch_leaves<P: Primitives>(&self, places: std::ops::Range<usize>) {
        let width = leaf_width(P::KIND);
        for link in &self.memory.queues.0[LEAVES].links[places] {
            prefetch(
                self.tree.rows().as_ptr().wrapping_add(link.leaf() * width),
                size_of::<LeafRow>() * width,
            );
        }
    }
}

/// For each waiting ray: pushes the children whose boxes it may reach, the nearest last, and pops.
#[inline(always)]
fn visit_nodes<V: TreeLanes>(nodes: &[Node], memory: &mut Memory, waiting: usize) {
    let Memory { rays, slabs, limit, queues, stacks, .. } = memory;
    for place in 0..waiting.min(FLIGHT) {
        let Flight { link, row, top } = queues.0[NODES].get(place);
        let node = &nodes[link.node()];
        let (mut near, mut far) = ([V::splat(0.0); 3], [V::splat(0.0); 3]);
        for axis in 0..3 {
            let planes = node.near_and_far(axis, slabs.heading[axis][row]);
            let reciprocal = V::splat(slabs.reciprocal[axis][row]);
            near[axis] =
                V::load(planes[0]).mul_sub(reciprocal, V::splat(slabs.near_shift[axis][row]));
            far[axis] =
                V::load(planes[1]).mul_sub(reciprocal, V::splat(slabs.far_shift[axis][row]));
        }
        let entry = near[0].max(near[1]).max(near[2].max(V::splat(rays.tmin[row])));
        let exit = far[0].min(far[1]).min(far[2].min(V::splat(limit[row])));
        let order = node.orders[usize::from(slabs.octant[row]) % 8];
        let top = top + entry.compress(exit, &node.children, order, stacks.at(top)) as u16 - 1;
        queues.0[NODES].advance(place, stacks.links[usize::from(top)], top);
    }
}

/// Notes the lanes of its leaf that each waiting ray may hit. Returns a bit for each ray that has any.
#[inline(always)]
fn screen_leaves<V: TreeLanes, P: Primitives>(
    rows: &[LeafRow],
    memory: &mut Memory,
    waiting: usize,
) -> u64 {
    for place in 0..waiting.min(FLIGHT) {
        let Flight { link, row, .. } = memory.queues.0[LEAVES].get(place);
        let (leaf, drift) = (Leaf::new::<P>(rows, link), V::splat(memory.farthest_drift[row]));
        let may_hit = P::Lanes::from_leaf(&leaf).screen(&memory.ray(row), drift);
        memory.candidates.lanes[place] = (may_hit.bits() & link.lanes()) as u8;
    }
    let mut promising = 0;
    for (place, &lanes) in memory.candidates.lanes.iter().enumerate() {
        promising |= u64::from(lanes != 0) << place;
    }
    promising & !u64::MAX.unbounded_shl(waiting as u32)
}
