//! The rays in flight: their queues and their stacks.

use bytemuck::Zeroable;

use crate::backend::simd::lanes::{Entries, TreeLanes};
use crate::bvh::{Link, MAX_STACK, WIDTH};
use crate::host::TILE;

/// The most rays in flight. More hide more latency, until they outgrow the first-level cache.
pub(super) const FLIGHT: usize = 64;

/// How far apart the stacks are for a tree that needs `stack_size` places: an odd number of cache
/// lines, so that they spread over the cache's sets.
pub(super) const fn stack_stride(stack_size: usize) -> usize {
    16 * ((stack_size + 1 + WIDTH).div_ceil(16) | 1)
}

const _: () = assert!(FLIGHT * stack_stride(MAX_STACK) <= 1 << 16, "places must fit in a `u16`");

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
}

#[inline(always)]
fn window<T>(items: &mut [T], start: usize) -> &mut [T; 8] {
    items[start..].first_chunk_mut().expect("the array has room to spare")
}

/// A ray in flight.
#[derive(Clone, Copy)]
pub(super) struct Flight {
    /// What it visits next.
    pub link: Link,
    pub row: usize,
    /// The first free place of its stack.
    pub top: u16,
}

#[derive(Zeroable)]
#[repr(C, align(64))]
pub(super) struct Queue {
    pub links: [Link; 2 * FLIGHT + 16],
    /// `[row, top]`.
    states: [[u16; 2]; 2 * FLIGHT + 16],
}

impl Queue {
    #[inline(always)]
    pub fn get(&self, place: usize) -> Flight {
        let (link, [row, top]) = (self.links[place], self.states[place]);
        Flight { link, row: usize::from(row) % TILE, top }
    }

    #[inline(always)]
    pub fn set(&mut self, place: usize, Flight { link, row, top }: Flight) {
        (self.links[place], self.states[place]) = (link, [row as u16, top]);
    }

    /// Sets what a step changes.
    #[inline(always)]
    pub fn advance(&mut self, place: usize, link: Link, top: u16) {
        (self.links[place], self.states[place][1]) = (link, top);
    }
}

/// The rays that wait for a node, those that wait for a leaf, and those that have finished and whose
/// stacks are free.
#[derive(Zeroable)]
#[repr(C)]
pub(super) struct Queues(pub [Queue; 3]);

pub(super) const NODES: usize = 0;
pub(super) const LEAVES: usize = 1;
pub(super) const IDLE: usize = 2;

impl Queues {
    /// Moves each ray of queue `FROM` to the end of the queue for its link, eight rays at a time.
    #[inline(always)]
    pub fn route<V: TreeLanes, const FROM: usize>(&mut self, lens: &mut [usize; 3]) {
        let waiting = std::mem::take(&mut lens[FROM]).min(FLIGHT);
        for start in (0..waiting).step_by(8) {
            let links = *window(&mut self.0[FROM].links, start);
            let states: [u32; 8] = bytemuck::cast(*window(&mut self.0[FROM].states, start));
            let present = ((1_u32 << (waiting - start).min(8)) - 1) as u8;
            let [leaves, ends] = V::classify(&links);
            for (to, kept) in [(NODES, !leaves), (LEAVES, leaves & !ends), (IDLE, ends)] {
                // Within one queue, the writes never pass the eight rays that were just read.
                let (queue, end) = (&mut self.0[to], lens[to] % (2 * FLIGHT));
                let [links, states] = V::keep(kept & present, [bytemuck::cast(links), states]);
                *window(&mut queue.links, end) = bytemuck::cast(links);
                *window(&mut queue.states, end) = bytemuck::cast(states);
                lens[to] += (kept & present).count_ones() as usize;
            }
        }
    }
}
