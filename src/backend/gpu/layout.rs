//! What the host and the shaders pass each other. Each struct has a twin of the same name in WGSL.

use bytemuck::{Pod, Zeroable};

use crate::geom::Rays;

/// What holds for a whole chunk.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Options {
    /// Always 0. A shader XORs it into a value to keep its compiler from rewriting across that value.
    pub zero: u32,
    pub rows: u32,
    /// How many candidates the results have room for.
    pub room: u32,
    /// The most room that a rerun could have.
    pub ceiling: u32,
    pub sides: u32,
    pub solid: u32,
    pub are_segments: u32,
    pub padding: u32,
}

impl Options {
    /// The rules of a batch of rays.
    pub fn of_rays(rays: &Rays) -> Self {
        Self { sides: rays.sides as u32, solid: rays.solid.into(), ..Self::default() }
    }
}

/// A row of [`StagedRays`](crate::host::stage::StagedRays), and what it can see.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct RayRow {
    pub origin: [f32; 3],
    pub tmin: f32,
    pub direction: [f32; 3],
    pub tmax: f32,
    pub length: f32,
    pub slack: f32,
    pub mask: u32,
    pub ignored: u32,
}

/// A [`StagedPoint`](crate::host::stage::StagedPoint), and what it can see.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct PointRow {
    pub position: [f32; 3],
    pub slack: f32,
    /// The maximum distance, rounded up; negative if the shader is to skip the row.
    pub limit: f32,
    pub mask: u32,
}

/// The primitive in a tree's slot, and its object's mask.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Slot {
    pub id: u32,
    pub mask: u32,
}

/// A row's record, or one of its candidates.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Entry {
    /// Bits 31–3 index the row's next candidate, or are 0. In a record, bit 2 is
    /// [`ABANDONED`](Self::ABANDONED), and bits 1–0 count the passes that finished it: never 0.
    pub link: u32,
    /// A primitive's id under the flags below, or 0 for nothing. A count's record holds the count.
    pub tag: u32,
    /// A proved hit's `t` and error; an open one's earliest `t` and 0; or the bounds on a distance.
    pub numbers: [f32; 2],
}

impl Entry {
    pub const LINK_SHIFT: u32 = 3;
    /// The stack, the steps or the largest list ran out, so the row's entries mean nothing.
    pub const ABANDONED: u32 = 4;

    const ID_BITS: u32 = (1 << 28) - 1;
    pub const PROVED: u32 = 1 << 28;
    pub const FRONT: u32 = 1 << 29;
    /// The filter could not decide.
    pub const OPEN: u32 = 1 << 30;

    pub fn id(self) -> u32 {
        self.tag & Self::ID_BITS
    }

    pub fn is(self, flag: u32) -> bool {
        self.tag & flag != 0
    }

    pub fn is_abandoned(self) -> bool {
        self.link & Self::ABANDONED != 0
    }

    pub fn passes(self) -> usize {
        (self.link % Self::ABANDONED) as usize
    }
}

const _: () = assert!(crate::bvh::MAX_BOXES <= Entry::ID_BITS as usize);

/// What the shaders found for a chunk.
#[derive(Clone, Copy)]
pub(super) struct Findings<'a> {
    /// The batch's row that the chunk starts at.
    pub start: usize,
    /// A record for each row, and then the candidates.
    pub entries: &'a [Entry],
}

impl Findings<'_> {
    /// The record of a row of the batch.
    pub fn record(self, row: usize) -> Entry {
        self.entries[row - self.start]
    }

    /// The candidates that hang from a record, the last found first.
    pub fn candidates(self, record: Entry) -> impl Iterator<Item = Entry> {
        let next = move |entry: &Entry| {
            let index = (entry.link >> Entry::LINK_SHIFT) as usize;
            (index != 0).then(|| self.entries[index])
        };
        std::iter::successors(next(&record), next)
    }
}
