//! The queues that rays in flight wait in.

use bytemuck::Zeroable;

use crate::backends::simd::traverse::window;
use crate::bvh::Link;
use crate::driver::TILE;
use crate::lanes::TreeLanes;

/// The most rays in flight. More share each loop's cost of ending, until they outgrow the cache.
pub(super) const IN_FLIGHT: usize = 64;

/// A ray in flight.
#[derive(Clone, Copy)]
pub(super) struct RayState {
    /// What it visits next.
    pub link: Link,
    /// Its row in its [`Slabs`](super::slabs::Slabs).
    pub row: usize,
    /// The first free place of its stack.
    pub top: u16,
}

#[derive(Zeroable)]
#[repr(C, align(64))]
pub(super) struct Queue {
    pub links: [Link; 2 * IN_FLIGHT + 16],
    /// `[row, top]`.
    states: [[u16; 2]; 2 * IN_FLIGHT + 16],
}

impl Queue {
    #[inline(always)]
    pub fn get(&self, slot: usize) -> RayState {
        let (link, [row, top]) = (self.links[slot], self.states[slot]);
        RayState { link, row: usize::from(row) % TILE, top }
    }

    #[inline(always)]
    pub fn set(&mut self, slot: usize, RayState { link, row, top }: RayState) {
        (self.links[slot], self.states[slot]) = (link, [row as u16, top]);
    }

    /// Sets what a step changes.
    #[inline(always)]
    pub fn advance(&mut self, slot: usize, link: Link, top: u16) {
        (self.links[slot], self.states[slot][1]) = (link, top);
    }
}

/// The rays that wait for a node, those that wait for a leaf, and those that have finished and whose
/// stacks are free.
#[derive(Zeroable)]
#[repr(C)]
pub(super) struct Queues {
    pub each: [Queue; 3],
    pub lens: [usize; 3],
}

pub(super) const NODES: usize = 0;
pub(super) const LEAVES: usize = 1;
pub(super) const IDLE: usize = 2;

impl Queues {
    #[inline(always)]
    pub fn len(&self, queue: usize) -> usize {
        self.lens[queue].min(IN_FLIGHT)
    }

    /// Moves each ray of queue `FROM` to the end of the queue for its link, eight rays at a time.
    #[inline(always)]
    pub fn route<V: TreeLanes, const FROM: usize>(&mut self) {
        let (waiting, mut lens) = (self.len(FROM), self.lens);
        lens[FROM] = 0;
        for start in (0..waiting).step_by(8) {
            let links = *window(&mut self.each[FROM].links, start);
            let states: [u32; 8] = bytemuck::cast(*window(&mut self.each[FROM].states, start));
            let present = ((1_u32 << (waiting - start).min(8)) - 1) as u8;
            let [leaves, ends] = V::link_masks(&links);
            for (to, kept) in [(NODES, !leaves), (LEAVES, leaves & !ends), (IDLE, ends)] {
                // Within one queue, the writes never pass the eight rays that were just read.
                let (queue, end) = (&mut self.each[to], lens[to] % (2 * IN_FLIGHT));
                let [links, states] = V::keep(kept & present, [bytemuck::cast(links), states]);
                *window(&mut queue.links, end) = bytemuck::cast(links);
                *window(&mut queue.states, end) = bytemuck::cast(states);
                lens[to] += (kept & present).count_ones() as usize;
            }
        }
        self.lens = lens;
    }
}
