//! Many rays on their way through one tree: all of a traversal but what happens at a leaf.

use bytemuck::Zeroable;

use super::queue::{IDLE, IN_FLIGHT, LEAVES, NODES, Queues, RayState};
use super::rows::RowSet;
use super::slabs::Slabs;
use crate::backends::simd::slab::unless_hidden;
use crate::backends::simd::traverse::window;
use crate::backends::stage::Column;
use crate::bits::SetBits;
use crate::bvh::{Link, Node, WIDTH};
use crate::driver::TILE;
use crate::lanes::{Entries, Mask, TreeLanes, apart};
use crate::prefetch::prefetch;
use crate::primitive::LeafRow;
use crate::scene::Tree;

/// The masks of each node's children and of each row, if they can hide some of a tree.
type Masks<'a> = Option<(&'a [[u32; WIDTH]], &'a Column<u32>)>;

/// The stacks of all rays in flight. Any `u16` is a place with room for a node's children after it.
#[derive(Zeroable)]
#[repr(C, align(64))]
pub(super) struct Stacks {
    /// Where the ray enters each waiting box.
    entries: [f32; (1 << 16) + 16 * WIDTH],
    pub links: [Link; (1 << 16) + 16 * WIDTH],
}

impl Stacks {
    #[inline(always)]
    pub fn at(&mut self, slot: u16) -> Entries<'_> {
        (window(&mut self.entries, slot.into()), window(&mut self.links, slot.into()))
    }

    /// Drops the boxes from `bottom` up that begin beyond `limit`, so that a pop needs no test. Returns
    /// the new top.
    #[inline(always)]
    pub fn cull<V: TreeLanes>(&mut self, bottom: u16, old_top: u16, limit: f32) -> u16 {
        let (mut read, mut top) = (bottom, bottom);
        loop {
            let (&mut entries, &mut links) = self.at(read);
            let waiting = !(u64::MAX << (old_top - read).min(WIDTH as u16));
            let kept = (V::load(&entries).le(V::splat(limit)).bits() & waiting) as u8;
            let [entries, links] = V::keep(kept, [bytemuck::cast(entries), bytemuck::cast(links)]);
            let slots = self.at(top);
            (*slots.0, *slots.1) = (bytemuck::cast(entries), bytemuck::cast(links));
            (read, top) = (read + WIDTH as u16, top + kept.count_ones() as u16);
            if read >= old_top {
                return top;
            }
        }
    }
}

#[derive(Zeroable)]
#[repr(C, align(64))]
pub(super) struct RayStream {
    queues: Queues,
    pub stacks: Stacks,
    /// The place of each row's stack that holds [`Link::NONE`].
    bases: Column<u16>,
    /// The rows to be traced, up to `len`.
    rows: Column<u16>,
    len: usize,
    launched: usize,
}

impl RayStream {
    /// Lists these `rows`, and gives out the stacks.
    #[inline(always)]
    pub fn start(&mut self, tree: &Tree, rows: &RowSet) {
        self.len = 0;
        for (word, &bits) in rows.iter().enumerate() {
            let (slots, first) =
                (&mut self.rows[self.len..][..bits.count_ones() as usize], 64 * word);
            self.len += slots.len();
            if bits == u64::MAX {
                slots.iter_mut().zip(first..).for_each(|(slot, row)| *slot = row as u16);
            } else {
                slots
                    .iter_mut()
                    .zip(SetBits(bits))
                    .for_each(|(slot, bit)| *slot = (first + bit) as u16);
            }
        }
        // An odd number of cache lines, so that the stacks spread over the cache's sets.
        let stride = 16 * ((tree.bvh.stack_size + 1 + WIDTH).div_ceil(16) | 1);
        let stacks = IN_FLIGHT.min(self.len).min((1 << 16) / stride);
        for stack in 0..stacks {
            let base = (stack * stride) as u16;
            self.stacks.links[usize::from(base)] = Link::NONE;
            self.queues.each[IDLE].set(stack, RayState { link: Link::NONE, row: 0, top: base });
        }
        (self.queues.lens, self.launched) = ([0, 0, stacks], 0);
    }

    /// Visits nodes until most rays wait for a leaf. Returns how many do: 0 once all have finished.
    #[inline(always)]
    pub fn descend<V: TreeLanes>(&mut self, tree: &Tree, slabs: &Slabs, masks: Masks) -> usize {
        apart!(
            V,
            loop {
                self.launch();
                let [nodes, leaves, _] = self.queues.lens;
                if nodes <= leaves {
                    return self.queues.len(LEAVES);
                }
                match masks {
                    None => self.visit_nodes::<V>(&tree.bvh.nodes, slabs, None),
                    Some(_) => self.visit_nodes::<V>(&tree.bvh.nodes, slabs, masks),
                }
                self.queues.route::<V, NODES>();
                self.prefetch(tree, 0, leaves);
            }
        )
    }

    /// The ray in one `slot` of the queue for leaves.
    #[inline(always)]
    pub fn at_leaf(&self, slot: usize) -> RayState {
        self.queues.each[LEAVES].get(slot % IN_FLIGHT)
    }

    /// Drops the boxes that begin beyond the limit of the ray in one `slot` of the queue for leaves.
    #[inline(always)]
    pub fn cull<V: TreeLanes>(&mut self, slot: usize, slabs: &Slabs) {
        let RayState { link, row, top } = self.at_leaf(slot);
        let top = self.stacks.cull::<V>(self.bases[row] + 1, top, slabs.limit[row]);
        self.queues.each[LEAVES].advance(slot % IN_FLIGHT, link, top);
    }

    /// As [`cull`](Self::cull), for a query that wants everything until it wants nothing.
    #[inline(always)]
    pub fn end_if_answered(&mut self, slot: usize, slabs: &Slabs) {
        let RayState { link, row, top } = self.at_leaf(slot);
        let top = std::hint::select_unpredictable(slabs.limit[row] < 0.0, self.bases[row] + 1, top);
        self.queues.each[LEAVES].advance(slot % IN_FLIGHT, link, top);
    }

    /// Sends on the rays that waited for a leaf.
    #[inline(always)]
    pub fn leave_leaves<V: TreeLanes>(&mut self, tree: &Tree) {
        apart!(V, {
            self.pop(LEAVES);
            let nodes = self.queues.lens[NODES];
            self.queues.route::<V, LEAVES>();
            self.prefetch(tree, nodes, 0);
        });
    }

    /// Starts a new row on each free stack.
    #[inline(always)]
    fn launch(&mut self) {
        let Self { queues, bases, rows, .. } = self;
        let (count, end) = (queues.len(IDLE).min(self.len - self.launched), queues.len(NODES));
        for (stack, &row) in rows[self.launched..][..count].iter().enumerate() {
            let (row, base) = (usize::from(row) % TILE, queues.each[IDLE].get(stack).top);
            bases[row] = base;
            queues.each[NODES].set(end + stack, RayState { link: Link::ROOT, row, top: base + 1 });
        }
        (queues.lens[IDLE], queues.lens[NODES]) = (0, end + count);
        self.launched += count;
    }

    /// For each waiting ray: pushes the children whose boxes it may reach, the nearest last, and pops.
    #[inline(always)]
    fn visit_nodes<V: TreeLanes>(&mut self, nodes: &[Node], slabs: &Slabs, masks: Masks) {
        let Self { queues, stacks, .. } = self;
        for slot in 0..queues.len(NODES) {
            let RayState { link, row, top } = queues.each[NODES].get(slot);
            let (node, (dir_signs, octant)) = (&nodes[link.node()], slabs.dir_sign(row));
            let [entry, mut exit] = slabs.splat::<V>(row).spans(node, dir_signs);
            if let Some((children, rays)) = masks {
                exit = unless_hidden(exit, &children[link.node()], rays[row]);
            }
            let pushed = entry.compress(exit, &node.children, node.orders[octant], stacks.at(top));
            queues.each[NODES].advance(slot, link, top + pushed.count_ones() as u16);
        }
        // By now the pushes have been written, so no pop waits for one.
        self.pop(NODES);
    }

    #[inline(always)]
    fn pop(&mut self, queue: usize) {
        let Self { queues, stacks, .. } = self;
        for slot in 0..queues.len(queue) {
            let top = queues.each[queue].get(slot).top - 1;
            queues.each[queue].advance(slot, stacks.links[usize::from(top)], top);
        }
    }

    /// Asks for the nodes and the leaves that are waited for from these places on.
    #[inline(always)]
    fn prefetch(&self, tree: &Tree, first_node: usize, first_leaf: usize) {
        if !tree.is_large() {
            return;
        }
        let (Queues { each, lens }, width) = (&self.queues, tree.kind.leaf_width());
        for link in &each[NODES].links[first_node..lens[NODES]] {
            prefetch(tree.bvh.nodes.as_ptr().wrapping_add(link.node()), size_of::<Node>());
        }
        for link in &each[LEAVES].links[first_leaf..lens[LEAVES]] {
            let rows = tree.rows().as_ptr().wrapping_add(link.leaf() * width);
            prefetch(rows, size_of::<LeafRow>() * width);
        }
    }
}
