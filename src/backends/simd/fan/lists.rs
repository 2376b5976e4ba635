//! The work that a fan still has before it.
//!
//! A loop that tests writes to places that it knows beforehand, and a second one drops what has failed. Else each
//! test would wait for the one before it.

use bytemuck::{Zeroable, cast};

use super::bearings::RaySet;
use crate::backends::simd::traverse::window;
use crate::bits::{SetBits, first_bits};
use crate::bvh::{Link, MAX_STACK, WIDTH};
use crate::driver::exposure::{FAN, FanBits};
use crate::lanes::{Mask, TreeLanes};
use crate::scratch::{Scratch, scratch};

/// The shared nodes that are visited together, so that none waits for another.
pub(super) const BATCH: usize = 4;

/// The same for single directions.
pub(super) const CHUNK: usize = 64;

/// The places of the nodes that wait with their sets, and after them those of the leaves.
pub(super) const STACK: usize = BATCH * (MAX_STACK + WIDTH);
pub(super) const PLACES: usize = (STACK + (BATCH + 1) * WIDTH).next_power_of_two();

/// With more single directions waiting, those go first.
const MOST_WAITING: usize = 4096;

/// Boxes, each with the directions that may reach it.
#[derive(Zeroable)]
#[repr(C, align(64))]
pub(super) struct Sets {
    pub rays: [RaySet; PLACES],
    pub links: [Link; PLACES],
}

/// Links, each with a word.
#[derive(Default)]
pub(super) struct List {
    pub links: Vec<u32>,
    pub words: Vec<u32>,
    pub len: usize,
}

/// Room in a [`List`], to be filled without a branch.
pub(super) struct Writer<'a> {
    links: &'a mut [u32],
    words: &'a mut [u32],
    len: usize,
    final_len: &'a mut usize,
}

impl List {
    /// With room for so many `more`.
    #[inline(always)]
    pub fn writer(&mut self, more: usize) -> Writer<'_> {
        let room = self.len + more + WIDTH;
        if self.links.len() < room {
            self.grow(room);
        }
        Writer {
            links: &mut self.links[..room],
            words: &mut self.words[..room],
            len: self.len,
            final_len: &mut self.len,
        }
    }

    #[cold]
    fn grow(&mut self, room: usize) {
        [&mut self.links, &mut self.words]
            .into_iter()
            .for_each(|it| it.resize(room.next_power_of_two(), 0));
    }

    /// Drops those from place `first` on that have none of these `bits`.
    #[inline(always)]
    pub fn retain<V: TreeLanes>(&mut self, first: usize, bits: u32) {
        let (end, mut len) = (self.len, first);
        for at in (first..end).step_by(WIDTH) {
            let entries = [*window(&mut self.links, at), *window(&mut self.words, at)];
            let kept = (V::load_bits(&entries[1]).and(V::splat_bits(bits)).has_bits().bits()
                & first_bits(end - at)) as u8;
            [*window(&mut self.links, len), *window(&mut self.words, len)] = V::keep(kept, entries);
            len += kept.count_ones() as usize;
        }
        self.len = len;
    }

    /// Empties it.
    #[inline(always)]
    pub fn drain(&mut self) -> impl ExactSizeIterator<Item = (Link, u32)> {
        let len = std::mem::take(&mut self.len);
        self.links[..len].iter().zip(&self.words[..len]).map(|(&link, &word)| (Link(link), word))
    }
}

impl Writer<'_> {
    #[inline(always)]
    pub fn push(&mut self, link: Link, word: u32) {
        (self.links[self.len], self.words[self.len]) = (link.0, word);
        self.len += 1;
    }

    /// Adds those whose bit is set in `kept`.
    #[inline(always)]
    pub fn extend<V: TreeLanes>(&mut self, kept: u8, entries: [[u32; WIDTH]; 2]) {
        [*window(self.links, self.len), *window(self.words, self.len)] = V::keep(kept, entries);
        self.len += kept.count_ones() as usize;
    }

    /// Adds a link with each direction of a set, in the low bits of a `word`.
    #[inline(always)]
    pub fn extend_by_set<V: TreeLanes>(&mut self, link: Link, word: u32, rays: V) {
        let (sets, mut filled): (FanBits, u64) = (cast(rays.to_array()), 0);
        (0..sets.len()).for_each(|at| filled |= u64::from(sets[at] != 0) << at);
        for at in SetBits(filled).map(|at| at % sets.len()) {
            // Four at a time, which is mostly all.
            let (mut bits, end) = (sets[at], self.len + sets[at].count_ones() as usize);
            while self.len < end {
                for _ in 0..4 {
                    self.push(link, word | (64 * at as u32 + bits.trailing_zeros()));
                    bits &= bits.wrapping_sub(1);
                }
            }
            self.len = end;
        }
    }
}

impl Drop for Writer<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        *self.final_len = self.len;
    }
}

pub(super) struct Lists {
    pub sets: Scratch<Sets>,
    /// The first free place of their stack.
    pub top: usize,
    /// Each word of these two is a direction.
    pub nodes: List,
    pub leaves: List,
    /// Each word is a [`Test`](super::leaves::Test).
    pub tests: List,
}

impl Lists {
    pub fn new() -> Self {
        let [nodes, leaves, tests] = Default::default();
        Self { sets: scratch!(Sets), top: 0, nodes, leaves, tests }
    }

    #[inline(always)]
    pub fn start(&mut self, rays: RaySet) {
        const { assert!(FAN == 32 * WIDTH) };
        (self.sets.links[0], self.sets.rays[0], self.top) = (Link::ROOT, rays, 1);
    }

    #[inline(always)]
    pub fn has_sets(&self) -> bool {
        self.top > 0
    }

    /// Whether it is the turn of single directions.
    #[inline(always)]
    pub fn needs_emptying(&self) -> bool {
        self.nodes.len + self.leaves.len > if self.has_sets() { MOST_WAITING } else { 0 }
    }
}
