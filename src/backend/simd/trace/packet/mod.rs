//! Packets: runs of rays that stay close together, and so walk a tree as one.
//!
//! A packet's [`Frustum`] is tested against a node's children, and each ray only against the depths between
//! which that passes them. A packet that reaches many boxes is too wide for that, and from then on each of
//! its rays takes the slab test. Any rays give the right answers; how close they are only decides the speed.
//!
//! Each step of a packet waits for the one before. So several are in flight, and their leaves are
//! tested together.

mod descent;
mod frustum;
mod leaf;

use bytemuck::Zeroable;

use super::slabs::Slab;
use super::walk::{Memory, RowSet, TileRays, Walk};
use crate::backend::simd::filter::Primitives;
use crate::backend::simd::lanes::{TreeLanes, apart};
use crate::bits::{SetBits, first_bits};
use crate::bvh::{Heading, Link, WIDTH};
use crate::geom::Kind;
use crate::host::collect::Goal;
use crate::host::{Column, TILE};
use crate::prefetch::prefetch;
use crate::scene::{LeafRow, Tree, leaf_width};
use descent::{Nodes, Occluders, Stack};
use frustum::{BoxTest, Frustum, RayPlaces, Screen};

/// The most rays of a packet: a bit of a `u64` for each.
pub(in super::super) const PACKET: usize = 64;

// The constants below were tuned on `compare/run camera lidar sun lamp shadow`.

/// The most packets in flight. The rest of a tile's start later, and gain from the [`Occluders`] of these.
const FLIGHT: usize = 12;

/// A packet that is at most this many leaves wide is walked by its frustum alone, for this many boxes.
const NARROW: f32 = 1.5;
const TRUSTED_BOXES: usize = 32;

/// A packet is refused if the square of its width, in leaves, exceeds this for each ray.
const MOST_AREA: f32 = 8.0;

/// A leaf that blocks this many of a packet's rays is tried first by the next packets.
const LEAST_BLOCKED: u32 = 48;

/// A tile's [credit](Launcher::credit) at the start.
const FIRST_CREDIT: isize = 400;

/// The packets in flight. Sets of them are the bits of a word.
pub(super) type Packets = [Packet; FLIGHT];

/// A packet on its way.
#[derive(Zeroable)]
#[repr(C, align(64))]
pub(super) struct Packet {
    lanes: RayPlaces,
    /// For each ray, a bit for each primitive of the leaf that it may hit.
    candidates: [u32; PACKET],
    /// The [edge functions](Screen::edge_functions) of the leaf that it is at.
    functions: [[[f32; WIDTH]; 3]; 3],
    boxes: BoxTest,
    screen: Screen,
    headings: [Heading; 3],
    /// The octant whose order of children it takes.
    octant: usize,
    /// Its place in its tile.
    index: usize,
    /// The rays that have no answer yet.
    live: u64,
    /// The box that it is at, and the rays that may reach that.
    link: Link,
    rays: u64,
    /// How many more boxes it may enter by its frustum alone.
    trust: usize,
    /// The first free place of its stack.
    top: usize,
    stack: Stack,
}

/// A packet's part of a column, from one `lane` on.
#[inline(always)]
pub(super) fn lanes_of<T>(column: &Column<T>, packet: usize, lane: usize) -> &[T] {
    &column[packet % (TILE / PACKET) * PACKET..][lane % PACKET..]
}

/// What is left to launch, and what the launched packets have shown.
struct Launcher<'a> {
    rows: &'a mut RowSet,
    /// The first packet of the tile that may still have rays to give.
    next: usize,
    /// How many box tests of single rays the packets have saved. Below zero, no more are started.
    credit: isize,
    occluders: Occluders,
}

impl Walk<'_> {
    /// Walks those of `rows` that are quicker as packets, and takes them out of it.
    #[inline(always)]
    pub fn trace_packets<V: TreeLanes, P: Primitives>(&mut self, rows: &mut RowSet) {
        let mut launcher =
            Launcher { rows, next: 0, credit: FIRST_CREDIT, occluders: Occluders::default() };
        let mut flying = 0;
        loop {
            flying = apart!(V, self.advance::<V>(&mut launcher, flying));
            if flying == 0 {
                return self.settle::<V>();
            }
            let blocking = self.visit_leaves::<V, P>(flying);
            for at in SetBits(blocking) {
                let packet = &self.memory.packets[at];
                if (packet.rays & !packet.live).count_ones() >= LEAST_BLOCKED {
                    launcher.occluders.note(packet);
                }
                flying &= !(u64::from(packet.live == 0) << at);
            }
        }
    }

    /// Takes the `flying` packets to their next leaves, and new ones in place of those that have finished.
    /// Returns those that are at a leaf.
    #[inline(always)]
    fn advance<V: TreeLanes>(&mut self, launcher: &mut Launcher, flying: u64) -> u64 {
        let (tree, mut at_leaves, width) = (self.tree, 0, leaf_width(self.tree.kind));
        let masks = tree.masks_for(self.tile.is_selective).map(|masks| &masks.nodes[..]);
        let nodes = Nodes { all: &tree.bvh.nodes, masks };
        for at in SetBits(if launcher.next < TILE / PACKET { first_bits(FLIGHT) } else { flying }) {
            let mut is_flying = flying >> at & 1 == 1;
            while is_flying || self.launch::<V>(launcher, at) {
                let Memory { packets, rows, .. } = &mut *self.memory;
                let packet = &mut packets[at];
                if packet.next_leaf::<V>(nodes, rows, &mut launcher.credit) {
                    let leaf = tree.rows().as_ptr().wrapping_add(packet.link.leaf() * width);
                    prefetch(leaf, size_of::<LeafRow>() * leaf_width(Kind::Triangle));
                    at_leaves |= 1 << at;
                    break;
                }
                is_flying = false;
            }
        }
        at_leaves
    }

    /// Starts the next packet in the place `at`, and returns whether there is one.
    #[inline(always)]
    fn launch<V: TreeLanes>(&mut self, launcher: &mut Launcher, at: usize) -> bool {
        apart!(V, {
            let (Memory { rows, packets, .. }, tree) = (&mut *self.memory, self.tree);
            while let Some(rays) = launcher.rows.get_mut(launcher.next) {
                let (index, packet) = (launcher.next, &mut packets[at]);
                let is_tried = *rays != 0
                    && launcher.credit >= 0
                    && rows.may_be_packet(index, *rays, tree.leaf_size);
                if !(is_tried && packet.start::<V>((rows, index), rays, tree, self.goal)) {
                    self.tile.prefetch_next(index * PACKET, PACKET);
                    launcher.next += 1;
                } else if packet.top > 0 {
                    launcher.credit += packet.live.count_ones() as isize;
                    launcher.occluders.push_onto(packet);
                    return true;
                }
            }
            false
        })
    }
}

impl Packet {
    /// Takes those `rays` of one place in a tile that head as the first does, unless they are too few or too
    /// far apart. Returns whether it did.
    #[inline(always)]
    fn start<V: TreeLanes>(
        &mut self,
        (rows, index): (&TileRays, usize),
        rays: &mut u64,
        tree: &Tree,
        goal: Goal,
    ) -> bool {
        let (frustum, live) =
            Frustum::around::<V::Widest>((rows, index), *rays, &tree.bounds, &mut self.lanes);
        let (count, width) = (live.count_ones(), frustum.width() / tree.leaf_size);
        if 8 * count < rays.count_ones() || width * width > MOST_AREA * count as f32 {
            return false;
        }
        *rays &= !live;
        // What blocks many rays is met soonest from the end where they are closest together.
        let is_reversed = goal == Goal::Any && frustum.narrows();
        self.octant = Heading::octant(frustum.headings) ^ if is_reversed { 7 } else { 0 };
        (self.boxes, self.screen) = (frustum.box_test(), frustum.screen());
        (self.headings, self.index, self.live) = (frustum.headings, index, live);
        // Only triangles have a screen that is as cheap for the rays that pass beside a leaf.
        self.trust = if tree.kind == Kind::Triangle && width < NARROW { TRUSTED_BOXES } else { 0 };
        self.top = self.push_children(
            &Slab::<V>::splat(&self.boxes.slab),
            &tree.bvh.nodes,
            Link::ROOT,
            live,
            0,
        );
        true
    }
}

impl TileRays {
    /// A quick look that turns most unrelated `rays` away: whether the first and the last are near each
    /// other at their starts or their ends, or run the same way.
    #[inline(always)]
    fn may_be_packet(&self, index: usize, rays: u64, leaf_size: f32) -> bool {
        let [a, b] = [rays.trailing_zeros(), rays.ilog2()]
            .map(|lane| (index * PACKET + lane as usize) % TILE);
        let (rays, [mut starts, mut ends, mut turn]) = (&self.rays, [0.0; 3]);
        for (origin, direction) in rays.origin.iter().zip(&rays.direction) {
            let shift = origin[a] - origin[b];
            starts += shift.abs();
            ends += (shift + direction[a] * rays.tmax[a] - direction[b] * rays.tmax[b]).abs();
            turn += (direction[a] - direction[b]).abs();
        }
        a != b && (starts.min(ends) < 0.01 * leaf_size || turn < 0.02)
    }
}
