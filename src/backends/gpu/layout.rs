//! What the host and the shaders pass each other. Each struct has a twin of the same name in WGSL.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use crate::geom::NONE;
use crate::primitive::MAX_LEAF_WIDTH;
use crate::query::Rays;
use crate::scene::Placed;

/// The columns of a raw ray: origin, head, `tmin`, `tmax`, mask and the id that it ignores.
pub(super) const RAW_COLUMNS: usize = 10;

/// A shader stages only coordinates that are zero or of these sizes (2^±100), so that their differences
/// are zero or normal. This and the next two: docs/numerics.md, "Staging in a shader".
pub(super) const NUMBERS: Range<f32> = 1.0 / (1_u128 << 100) as f32..(1_u128 << 100) as f32;

/// The frame's scale, and that of a ray's `t`, have to be within 2 to this power of 1.
pub(super) const MAX_EXPONENT: u32 = 80;

/// A lesser staged `t` (2^-40) could underflow in the caller's units, and is left to the host.
pub(super) const LEAST_FINAL_T: f32 = 1.0 / (1_u64 << 40) as f32;

/// Stands for a primitive to ignore that does not exist, so that the host gets the row and refuses it.
pub(super) const BAD_ID: u32 = NONE - 1;

/// Marks what a row ignores as a member of the group, rather than an id.
pub(super) const WHOLE_MEMBER: u32 = 1 << 30;

/// What a row ignores of a cell, in one word.
#[inline]
pub(super) fn ignored_word(placed: &Placed) -> u32 {
    match placed.visibility.ignored {
        [start, end] if start == end => NONE,
        [start, end] if start + 1 == end => start,
        [start, _] => WHOLE_MEMBER | placed.members().resolve(start).0 as u32,
    }
}

/// What holds for a whole chunk.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Options {
    /// Always 0. A shader XORs it into a value to keep its compiler from rewriting across that value.
    pub zero: u32,
    pub rows: u32,
    /// How many entries the list has room for.
    pub room: u32,
    /// The most room that a rerun could have. Beyond it there is no use in counting on.
    pub ceiling: u32,
    pub sides: u32,
    pub solid: u32,
    pub are_segments: u32,
    /// Whether a pending row's ray follows its record in the list.
    pub returns_rays: u32,
    /// What no other launch has. The shader writes it after the last record, which shows that they are its own.
    pub serial: u32,
    /// Whether the movers are boxes around the true ones, so that their hits prove nothing.
    pub is_enlarged: u32,
    /// Whether sweeps are [canonical](crate::driver::sweep::SweepOutput::Canonical).
    pub is_canonical: u32,
    /// A closest hit whose `t` may have a larger relative error is left to the host. This and the rest
    /// are for raw rays.
    pub tolerance: f32,
    pub staging: Staging,
    pub columns: [Column; RAW_COLUMNS],
}

/// A scene's frame, for a shader that stages rays itself.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Staging {
    /// The nearest `f32` to the frame's centre.
    pub center: [f32; 3],
    pub scale_exponent: i32,
    /// What that leaves of the centre.
    pub center_rest: [f32; 3],
    /// Origins from this far on, in the caller's units, are left to the host.
    pub origin_limit: f32,
    /// A ray's slack is these shares of its staged origin, and `slack` more.
    pub slack_shares: [f32; 3],
    pub slack: f32,
}

/// Where each row has one of its numbers.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Column {
    /// The first row's word of the binding; or, if the stride is 0, the bits that all rows have.
    pub first: u32,
    pub stride: u32,
    pub padding: [u32; 2],
}

impl Column {
    pub fn at(first: usize, stride: usize) -> Self {
        Self { first: first as u32, stride: stride as u32, padding: [0; 2] }
    }

    pub fn uniform(bits: u32) -> Self {
        Self { first: bits, ..Self::default() }
    }
}

/// What the list begins with.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Header {
    /// How many entries were offered, whether or not they had room.
    pub offered: u32,
    /// If steps are counted: the nodes, the primitives and their bytes, each as its low and high word.
    pub counts: [[u32; 2]; 3],
    pub padding: u32,
}

impl Options {
    /// The rules of a batch of rays.
    pub fn of_rays(rays: &Rays) -> Self {
        Self { sides: rays.sides as u32, solid: rays.solid.into(), ..Self::default() }
    }
}

/// A row of [`StagedRays`](crate::driver::stage::StagedRays), and what it can see.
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

/// A [`StagedPoint`](crate::driver::stage::StagedPoint), and what it can see.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct PointRow {
    pub position: [f32; 3],
    pub slack: f32,
    /// The maximum distance, rounded up; negative if the shader is to skip the row.
    pub limit: f32,
    pub mask: u32,
    pub ignored: u32,
    /// Under a pose, what is nearest in the world can be this many times as far as what is nearest here.
    pub spread: f32,
}

/// A [`StagedSweep`](crate::driver::sweep::StagedSweep), and what it can see.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct SweepRow {
    pub origin: [f32; 3],
    /// Negative if the shader is to skip the row.
    pub slack: f32,
    pub motion: [f32; 3],
    pub mask: u32,
    pub half_extents: [f32; 3],
    pub ignored: u32,
}

/// A row of [`StagedSweepPairs`](crate::driver::sweep::StagedSweepPairs).
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct SweepPairRow {
    pub motion: [f32; 3],
    /// Negative if the shader is to leave the row undecided.
    pub half_extents: [f32; 3],
    pub primitive: [f32; MAX_LEAF_WIDTH],
}

/// A row's record, or one of its candidates.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Entry {
    /// Bits 31–3 number the row's next candidate from 1, or are 0. In a record, bit 2 is
    /// [`ABANDONED`](Self::ABANDONED), and bits 1–0 count the passes that finished it, as [`pass_count`](Self::pass_count) does.
    pub link: u32,
    /// A primitive's id under the flags below, or 0 for nothing. A count's record holds the count.
    pub tag: u32,
    /// A proved hit's `t` and error; an undecided one's earliest `t` and 0; or the bounds on a distance or
    /// on a time of impact.
    pub numbers: [f32; 2],
}

impl Entry {
    pub const LINK_SHIFT: u32 = 3;
    /// The shader could not hold the row, or ran out of stack, steps or list. Its entries mean nothing.
    pub const ABANDONED: u32 = 4;
    pub const PASS_BITS: u32 = 3;

    /// Among a row's [entries](ChunkResults::entries), the link of the one that was its record.
    pub const RECORD: u32 = 1;

    pub const ID_BITS: u32 = (1 << 28) - 1;
    pub const FRONT: u32 = 1 << 28;
    pub const PROVED: u32 = 1 << 29;
    /// The filter could not decide.
    pub const UNDECIDED: u32 = 1 << 30;

    /// The counter after this many passes. It runs 1, 2, 3, 1 and so on: never 0, and never into the next bit.
    pub fn pass_count(passes: usize) -> u32 {
        (passes as u32 + Self::PASS_BITS - 1) % Self::PASS_BITS + 1
    }

    pub fn id(self) -> u32 {
        self.tag & Self::ID_BITS
    }

    /// The place in the list of its row's next candidate.
    #[inline(always)]
    pub fn next(self) -> Option<usize> {
        ((self.link >> Self::LINK_SHIFT) as usize).checked_sub(1)
    }

    pub fn is(self, flag: u32) -> bool {
        self.tag & flag != 0
    }

    pub fn is_abandoned(self) -> bool {
        self.link & Self::ABANDONED != 0
    }
}

const _: () = assert!(crate::bvh::MAX_BOXES <= Entry::ID_BITS as usize);

/// The first word of a raw ray's short record. For a closest hit a second follows: the final `t`, or
/// in a pending row the caller's units for each staged one.
///
/// Bits 31–3 are the value, bit 2 is [`PENDING`](Self::PENDING), and bits 1–0 count the passes.
#[derive(Clone, Copy, Debug)]
pub(super) struct CompactRecord(pub u32);

impl CompactRecord {
    /// The host has to finish the row. The value numbers its full record in the list, from 1.
    pub const PENDING: u32 = 4;

    /// A count; 1 or 0 for any hit; or a closest hit's id and [`Entry::FRONT`], and for a miss
    /// [`Entry::ID_BITS`].
    #[inline(always)]
    pub fn value(self) -> u32 {
        self.0 >> Entry::LINK_SHIFT
    }

    #[inline(always)]
    pub fn is_pending(self) -> bool {
        self.0 & Self::PENDING != 0
    }
}

/// What the shaders found for a chunk.
#[derive(Clone, Copy)]
pub(super) struct ChunkResults<'a> {
    /// The batch's row that the chunk starts at.
    pub start: usize,
    /// A record for each row: an [`Entry`], or a [`CompactRecord`].
    pub records: &'a [u32],
    pub list: &'a [Entry],
}

impl<'a> ChunkResults<'a> {
    /// The full records, from a row of the batch on.
    pub fn records_from(self, row: usize) -> &'a [Entry] {
        &bytemuck::cast_slice(self.records)[row - self.start..]
    }

    /// The full record of a row of the batch.
    pub fn record(self, row: usize) -> Entry {
        self.records_from(row)[0]
    }

    /// What a record holds: its best primitive, and then its candidates. `None` if it was abandoned.
    pub fn entries(self, record: Entry) -> Option<impl Iterator<Item = Entry>> {
        let best = (record.tag != 0).then_some(Entry { link: Entry::RECORD, ..record });
        let candidates = || self.candidates(record).map(|entry| Entry { link: 0, ..entry });
        (!record.is_abandoned()).then(|| best.into_iter().chain(candidates()))
    }

    /// The candidates that hang from a record, the last found first.
    fn candidates(self, record: Entry) -> impl Iterator<Item = Entry> {
        let next = move |entry: &Entry| entry.next().map(|index| self.list[index]);
        std::iter::successors(next(&record), next)
    }
}
