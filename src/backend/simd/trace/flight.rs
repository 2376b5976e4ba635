//! Many rays on their way through one tree: all of a walk but what happens at a leaf.

use bytemuck::Zeroable;

use super::queue::{FLIGHT, Flight, IDLE, LEAVES, NODES, Queues, window};
use super::slabs::Slabs;
use super::walk::RowSet;
use crate::backend::simd::lanes::{Entries, Mask, TreeLanes, apart};
use crate::bits::SetBits;
use crate::bvh::{Link, Node, WIDTH};
use crate::host::{Column, TILE};
use crate::prefetch::prefetch;
use crate::scene::{LeafRow, Tree, leaf_width};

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
    pub fn at(&mut self, place: u16) -> Entries<'_> {
        (window(&mut self.entries, place.into()), window(&mut self.links, place.into()))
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
            let places = self.at(top);
            (*places.0, *places.1) = (bytemuck::cast(entries), bytemuck::cast(links));
            (read, top) = (read + WIDTH as u16, top + kept.count_ones() as u16);
            if read >= old_top {
                return top;
            }
        }
    }
}

#[derive(Zeroable)]
#[repr(C, align(64))]
pub(super) struct Flock {
    queues: Queues,
    pub stacks: Stacks,
    /// The place of each row's stack that holds [`Link::NONE`].
    bases: Column<u16>,
    /// The rows to be walked, up to `len`.
    rows: Column<u16>,
    len: usize,
    launched: usize,
}

impl Flock {
    /// Lists these `rows`, and gives out the stacks.
    #[inline(always)]
    pub fn start(&mut self, tree: &Tree, rows: &RowSet) {
        self.len = 0;
        for (word, &bits) in rows.iter().enumerate() {
            let (places, first) =
                (&mut self.rows[self.len..][..bits.count_ones() as usize], 64 * word);
            self.len += places.len();
            if bits == u64::MAX {
                places.iter_mut().zip(first..).for_each(|(place, row)| *place = row as u16);
            } else {
                places
                    .iter_mut()
                    .zip(SetBits(bits))
                    .for_each(|(place, bit)| *place = (first + bit) as u16);
            }
        }
        // An odd number of cache lines, so that the stacks spread over the cache's sets.
        let stride = 16 * ((tree.bvh.stack_size + 1 + WIDTH).div_ceil(16) | 1);
        let stacks = FLIGHT.min(self.len).min((1 << 16) / stride);
        for stack in 0..stacks {
            let base = (stack * stride) as u16;
            self.stacks.links[usize::from(base)] = Link::NONE;
            self.queues.each[IDLE].set(stack, Flight { link: Link::NONE, row: 0, top: base });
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

    /// The ray in one `place` of the queue for leaves.
    #[inline(always)]
    pub fn at_leaf(&self, place: usize) -> Flight {
        self.queues.each[LEAVES].get(place % FLIGHT)
    }

    /// Drops the boxes that begin beyond the limit of the ray in one `place` of the queue for leaves.
    #[inline(always)]
    pub fn cull<V: TreeLanes>(&mut self, place: usize, slabs: &Slabs) {
        let Flight { link, row, top } = self.at_leaf(place);
        let top = self.stacks.cull::<V>(self.bases[row] + 1, top, slabs.limit[row]);
        self.queues.each[LEAVES].advance(place % FLIGHT, link, top);
    }

    /// As [`cull`](Self::cull), for a query that wants everything until it wants nothing.
    #[inline(always)]
    pub fn end_if_answered(&mut self, place: usize, slabs: &Slabs) {
        let Flight { link, row, top } = self.at_leaf(place);
        let top = std::hint::select_unpredictable(slabs.limit[row] < 0.0, self.bases[row] + 1, top);
        self.queues.each[LEAVES].advance(place % FLIGHT, link, top);
    }

    /// Sends on the rays that waited for a leaf.
    #[inline(always)]
    pub fn leave_leaves<V: TreeLanes>(&mut self, tree: &Tree) {
        apart!(V, {
            let Self { queues, stacks, .. } = self;
            for place in 0..queues.len(LEAVES) {
                let top = queues.each[LEAVES].get(place).top - 1;
                queues.each[LEAVES].advance(place, stacks.links[usize::from(top)], top);
            }
            let nodes = queues.lens[NODES];
            queues.route::<V, LEAVES>();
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
            queues.each[NODES].set(end + stack, Flight { link: Link::ROOT, row, top: base + 1 });
        }
        (queues.lens[IDLE], queues.lens[NODES]) = (0, end + count);
        self.launched += count;
    }

    /// For each waiting ray: pushes the children whose boxes it may reach, the nearest last, and pops.
    #[inline(always)]
    fn visit_nodes<V: TreeLanes>(&mut self, nodes: &[Node], slabs: &Slabs, masks: Masks) {
        let Self { queues, stacks, .. } = self;
        for place in 0..queues.len(NODES) {
            let Flight { link, row, top } = queues.each[NODES].get(place);
            let (node, (headings, octant)) = (&nodes[link.node()], slabs.heading(row));
            let [entry, mut exit] = slabs.splat::<V>(row).spans(node, headings);
            if let Some((children, rays)) = masks {
                exit = exit.unless_hidden(&children[link.node()], rays[row]);
            }
            let pushed = entry.compress(exit, &node.children, node.orders[octant], stacks.at(top));
            let top = top + pushed as u16 - 1;
            queues.each[NODES].advance(place, stacks.links[usize::from(top)], top);
        }
    }

    /// Asks for the nodes and the leaves that are waited for from these places on.
    #[inline(always)]
    fn prefetch(&self, tree: &Tree, first_node: usize, first_leaf: usize) {
        if !tree.is_large() {
            return;
        }
        let (Queues { each, lens }, width) = (&self.queues, leaf_width(tree.kind));
        for link in &each[NODES].links[first_node..lens[NODES]] {
            prefetch(tree.bvh.nodes.as_ptr().wrapping_add(link.node()), size_of::<Node>());
        }
        for link in &each[LEAVES].links[first_leaf..lens[LEAVES]] {
            let rows = tree.rows().as_ptr().wrapping_add(link.leaf() * width);
            prefetch(rows, size_of::<LeafRow>() * width);
        }
    }
}
