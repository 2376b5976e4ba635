//! A packet's way through the nodes of a tree.

use super::Packet;
use super::stack::{DEPTH, OCCLUDERS, Stack};
use crate::backends::simd::slab::Slab;
use crate::backends::simd::trace::PACKET;
use crate::backends::simd::trace::rows::lanes_of;
use crate::backends::simd::trace::tile_rays::TileRays;
use crate::backends::simd::traverse::window;
use crate::bvh::{Link, Node, WIDTH};
use crate::lanes::{Lanes, Mask, TreeLanes};
use crate::scene::sees_object;

/// Testing a box for all of a packet's rays costs as much as this many tests in the stream.
const TEST_COST: isize = 3;

/// The leaves that last blocked rays, as [`Stack::children`]. The next packets try them first.
#[derive(Default)]
pub(in super::super) struct Occluders {
    children: [u32; OCCLUDERS],
    /// How many have been noted.
    count: usize,
}

impl Occluders {
    /// Remembers the leaf that a packet is at.
    #[inline(always)]
    pub fn note(&mut self, packet: &Packet) {
        let child = packet.stack.children[packet.top % DEPTH];
        if !self.children[..self.count.min(OCCLUDERS)].contains(&child) {
            self.children[self.count % OCCLUDERS] = child;
            self.count += 1;
        }
    }

    /// Pushes them for all of a packet's rays, the latest last.
    #[inline(always)]
    pub fn push_onto(&self, packet: &mut Packet) {
        for age in (1..=self.count.min(OCCLUDERS)).rev() {
            let (top, Stack { entries, exits, children, rays }) =
                (packet.top % DEPTH, &mut packet.stack);
            (entries[top], exits[top]) = (f32::MIN, f32::MAX);
            (children[top], rays[top]) =
                (self.children[(self.count - age) % OCCLUDERS], packet.live);
            packet.top = top + 1;
        }
    }
}

/// The part of a tree that a descent reads.
#[derive(Clone, Copy)]
pub(in super::super) struct Nodes<'a> {
    pub all: &'a [Node],
    /// Of each one's children, if they can hide some of the tree.
    pub masks: Option<&'a [[u32; WIDTH]]>,
}

impl Packet {
    /// Goes on to the next leaf that any ray may reach, and returns whether there is one. Sets
    /// [`link`](Self::link) and [`rays`](Self::rays).
    #[inline(always)]
    pub fn next_leaf<V: TreeLanes>(
        &mut self,
        nodes: Nodes,
        rows: &mut TileRays,
        credit: &mut isize,
    ) -> bool {
        let (frustum, mut top) = (Slab::<V>::splat(&self.boxes.slab), self.top);
        while let Some(below) = top.checked_sub(1) {
            top = below % DEPTH;
            let (index, child_index) = (
                self.stack.children[top] as usize / WIDTH,
                self.stack.children[top] as usize % WIDTH,
            );
            let mut rays = self.stack.rays[top] & self.live;
            if self.trust > 0 {
                rays &= self.spanning::<V::Widest>(top, rows);
            }
            if let Some(masks) = nodes.masks {
                rays &= self.seeing::<V::Widest>(masks[index][child_index], rows);
            }
            if rays == 0 {
                continue;
            }
            let parent = &nodes.all[index];
            if self.trust == 0 {
                rows.slabs.prepare::<V>(&rows.rays, self.index);
                rays &= self.reaching::<V::Widest>(parent, child_index, rows);
                *credit += rays.count_ones() as isize - TEST_COST;
                if rays == 0 {
                    continue;
                }
            }
            let link = parent.children[child_index];
            self.trust = self.trust.saturating_sub(1);
            if link.is_leaf() {
                (self.link, self.rays, self.top) = (link, rays, top);
                return true;
            }
            top += self.push_children::<V>(&frustum, nodes.all, link, rays, top);
        }
        false
    }

    /// The rays whose ranges overlap the depths of the box at `top`.
    #[inline(always)]
    fn spanning<V: Lanes>(&self, top: usize, rows: &TileRays) -> u64 {
        let (entry, exit, mut rays) =
            (V::splat(self.stack.entries[top]), V::splat(self.stack.exits[top]), 0);
        for lane in (0..PACKET).step_by(V::COUNT) {
            let [near, far] =
                self.lanes.depths(lane, V::load(lanes_of(&rows.slabs.limit, self.index, lane)));
            rays |= (entry.le(far) & near.le(exit)).bits() << lane;
        }
        rays
    }

    /// The rays whose masks share a bit with `mask`.
    #[inline(always)]
    fn seeing<V: Lanes>(&self, mask: u32, rows: &TileRays) -> u64 {
        let mut rays = 0;
        for lane in (0..PACKET).step_by(V::COUNT) {
            let masks = V::load_bits(lanes_of(&rows.masks, self.index, lane));
            rays |= sees_object(masks, V::splat_bits(mask)).bits() << lane;
        }
        rays
    }

    /// The rays that may reach the box of one child of a node, each by its own slab test.
    #[inline(always)]
    fn reaching<V: Lanes>(&self, node: &Node, child_index: usize, rows: &TileRays) -> u64 {
        let (mut planes, mut rays) = ([[V::splat(0.0); 2]; 3], 0);
        for (axis, dir_sign) in self.dir_signs.into_iter().enumerate() {
            let [near, far] = node.near_and_far(axis, dir_sign);
            planes[axis] = [V::splat(near[child_index]), V::splat(far[child_index])];
        }
        for lane in (0..PACKET).step_by(V::COUNT) {
            let [entry, exit] = rows.slabs.load::<V>(self.index, lane).span(planes);
            rays |= entry.le(exit).bits() << lane;
        }
        rays
    }

    /// Pushes the children of `link` that the `frustum` may reach, the nearest last. Returns how many.
    #[inline(always)]
    pub fn push_children<V: TreeLanes>(
        &mut self,
        frustum: &Slab<V>,
        nodes: &[Node],
        link: Link,
        rays: u64,
        top: usize,
    ) -> usize {
        let (node, top) = (&nodes[link.node()], top % DEPTH);
        let span @ [entry, exit] = frustum.spans(node, self.dir_signs);
        let (picks, places) = entry.pick(exit, node.orders[self.octant % 8]);
        let [entries, exits] = self.boxes.depths(span);
        V::lookup(&entries.to_array(), picks).store(window(&mut self.stack.entries, top));
        V::lookup(&exits.to_array(), picks).store(window(&mut self.stack.exits, top));
        let children =
            picks.and(V::splat_bits(WIDTH as u32 - 1)).or(V::splat_bits(link.0 * WIDTH as u32));
        children.store(bytemuck::cast_slice_mut(window(&mut self.stack.children, top)));
        *window(&mut self.stack.rays, top) = [rays; WIDTH];
        places.count_ones() as usize
    }
}
