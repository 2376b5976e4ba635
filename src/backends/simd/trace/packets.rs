//! Starts a tile's packets, and takes them from leaf to leaf.

use super::PACKET;
use super::packet::{IN_FLIGHT, Nodes, Occluders};
use super::rows::RowSet;
use super::scratch::TraceScratch;
use super::traversal::Traversal;
use crate::backends::simd::filter::SimdPrimitive;
use crate::bits::{SetBits, first_bits};
use crate::driver::TILE;
use crate::lanes::{TreeLanes, apart};
use crate::prefetch::prefetch;
use crate::primitive::{LeafRow, MAX_LEAF_WIDTH};

// These were tuned on `compare/run camera lidar sun lamp shadow`.

/// A leaf that blocks this many of a packet's rays is tried first by the next packets.
const LEAST_BLOCKED: u32 = 48;

/// A tile's [credit](Launcher::credit) at the start.
const FIRST_CREDIT: isize = 400;

/// Above this credit a tile's packets have paid, and wider ones are started.
const PAID_CREDIT: isize = FIRST_CREDIT + 2 * PACKET as isize;

/// What is left to launch, and what the launched packets have shown.
struct Launcher<'a> {
    rows: &'a mut RowSet,
    /// The first packet of the tile that may still have rays to give.
    next: usize,
    /// How many box tests of single rays the packets have saved. Below zero, no more are started.
    credit: isize,
    occluders: Occluders,
}

impl Traversal<'_> {
    /// Traces those of `rows` that are quicker as packets, and takes them out of it.
    #[inline(always)]
    pub fn trace_packets<V: TreeLanes, P: SimdPrimitive>(&mut self, rows: &mut RowSet) {
        let mut launcher =
            Launcher { rows, next: 0, credit: FIRST_CREDIT, occluders: Occluders::default() };
        let mut active = 0;
        loop {
            active = self.advance::<V>(&mut launcher, active);
            if active == 0 {
                return self.refine::<V>();
            }
            let blocking = self.visit_leaves::<V, P>(active);
            for at in SetBits(blocking) {
                let packet = &self.scratch.packets[at];
                if (packet.rays & !packet.live).count_ones() >= LEAST_BLOCKED {
                    launcher.occluders.note(packet);
                }
                active &= !(u64::from(packet.live == 0) << at);
            }
        }
    }

    /// Takes the `active` packets to their next leaves, and new ones in place of those that have finished.
    /// Returns those that are at a leaf.
    #[inline(always)]
    fn advance<V: TreeLanes>(&mut self, launcher: &mut Launcher, active: u64) -> u64 {
        apart!(V, {
            let (tree, mut at_leaves, width) = (self.tree, 0, self.tree.kind.leaf_width());
            let masks = tree.masks_for(self.rays.is_selective).map(|masks| &masks.nodes[..]);
            let nodes = Nodes { all: &tree.bvh.nodes, masks };
            for at in
                SetBits(if launcher.next < TILE / PACKET { first_bits(IN_FLIGHT) } else { active })
            {
                let mut is_active = active >> at & 1 == 1;
                while is_active || self.launch::<V>(launcher, at) {
                    let TraceScratch { packets, rows, .. } = &mut *self.scratch;
                    let packet = &mut packets[at];
                    if packet.next_leaf::<V>(nodes, rows, &mut launcher.credit) {
                        let leaf = tree.rows().as_ptr().wrapping_add(packet.link.leaf() * width);
                        prefetch(leaf, size_of::<LeafRow>() * MAX_LEAF_WIDTH);
                        at_leaves |= 1 << at;
                        break;
                    }
                    is_active = false;
                }
            }
            at_leaves
        })
    }

    /// Starts the next packet in the place `at`, and returns whether there is one.
    #[inline(always)]
    fn launch<V: TreeLanes>(&mut self, launcher: &mut Launcher, at: usize) -> bool {
        apart!(V, {
            let (TraceScratch { rows, packets, .. }, tree) = (&mut *self.scratch, self.tree);
            while let Some(rays) = launcher.rows.get_mut(launcher.next) {
                let (index, packet) = (launcher.next, &mut packets[at]);
                let is_tried = *rays != 0
                    && launcher.credit >= 0
                    && rows.may_be_packet(index, *rays, tree.leaf_size);
                let (kind, have_paid) = (self.query_kind, launcher.credit > PAID_CREDIT);
                if !(is_tried && packet.start::<V>((rows, index), rays, tree, kind, have_paid)) {
                    self.rays.prefetch_next(index * PACKET, PACKET);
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
