//! What the host and the shaders pass each other. Each struct has a twin of the same name in WGSL.

use bytemuck::{Pod, Zeroable};

use crate::geom::{NONE, Precision};
use crate::primitive::MAX_LEAF_WIDTH;
use crate::query::Rays;
use crate::scene::Placed;

/// The columns of a raw row, the first in the order of [`Rays::columns`]. A point has no head, and its maximum distance as `tmax`.
#[derive(Clone, Copy, Debug)]
pub(super) enum Input {
    Origin = 0,
    Head = 3,
    Tmin = 6,
    Tmax,
    /// δ at the start and at the end, if it is given as a distance.
    Distances,
    /// These two are an exposure's.
    Normal = 10,
    Weight = 13,
    Mask,
    World,
    /// What it ignores.
    Object,
    Instance,
    Primitive,
}

pub(super) const INPUTS: usize = Input::Primitive as usize + 1;

/// The columns of a raw row's answer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Output {
    /// Or a distance.
    T,
    /// A primitive, a count or a truth value. A primitive is under [`Entry::FRONT`] unless `Front` is wanted.
    Id,
    Object,
    Instance,
    Front,
    Point,
    Normal,
    Uv,
    Face,
}

impl Output {
    pub const ALL: [Self; 9] = {
        use Output::{Face, Front, Id, Instance, Normal, Object, Point, T, Uv};
        [T, Id, Object, Instance, Front, Point, Normal, Uv, Face]
    };

    pub fn words(self, precision: Precision) -> usize {
        let number = if precision == Precision::F64 { 2 } else { 1 };
        match self {
            Self::T => number,
            Self::Point | Self::Normal => 3 * number,
            Self::Uv => 2 * number,
            Self::Id | Self::Object | Self::Instance | Self::Front | Self::Face => 1,
        }
    }
}

/// Where the values of raw rows come from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Finishing {
    /// `t` alone, in `f32`: from the filter where that is accurate enough, and else from the pass for values.
    Plain,
    Device,
    /// The device only names each hit.
    Host,
}

/// What δ is at a ray's start or end.
#[derive(Clone, Copy, Debug)]
pub(super) enum Nearness {
    Off,
    Distance,
    /// It allows for the rounding of points of this precision.
    F32,
    F64,
}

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
    pub rows: u32,
    /// How many entries the list has room for.
    pub room: u32,
    /// The most room that a rerun could have. Beyond it there is no use in counting on.
    pub ceiling: u32,
    /// What no other launch has. It is copied last, which shows that what comes back is this launch's.
    pub serial: u32,
    pub sides: u32,
    pub solid: u32,
    pub are_segments: u32,
    /// Whether the movers are boxes around the true ones, so that their hits prove nothing.
    pub is_enlarged: u32,
    /// Which of a mover's overlaps matter: 0 for any one, 1 for that of the least id, and 2 for all.
    pub overlaps: u32,
    /// Whether the fill rule is the nonzero one. This and the rest, but for `roots` and `masks`, are for raw rows.
    pub is_nonzero: u32,
    /// Whether every row is to be pending.
    pub refuses_all: u32,
    /// Whether a pending row's ray follows it in the list.
    pub returns_rays: u32,
    /// A [`Finishing`].
    pub finishing: u32,
    /// A row ignores nothing if this [`Input`] is [`NONE`].
    pub ignore_key: u32,
    /// How far the chunk's first row is into its [period](Column::period).
    pub phase: u32,
    /// A row's lengths are the caller's times 2 to this power.
    pub shift: i32,
    /// How many passes search the scene.
    pub searches: u32,
    /// The relative error that a value may have.
    pub tolerance: f32,
    /// The words of a row of a caller's buffer, when the host's answers are written to it.
    pub patch_words: u32,
    /// The words that a row has between its passes.
    pub scratch_words: u32,
    /// A [`Nearness`] for the start and one for the end, and then zeros.
    pub nearness: [u32; 4],
    /// For each kind of a staged cell, its tree's first block of nodes, and where its primitives begin.
    pub roots: [u32; 4],
    pub masks: [u32; 4],
    pub scene: SceneOptions,
    pub sensor: SensorOptions,
    pub exposure: ExposureOptions,
    pub inputs: [Column; INPUTS],
    pub outputs: [Column; Output::ALL.len()],
}

/// Places in a scene's table.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct SceneOptions {
    /// The base's record, or [`NONE`].
    pub base: u32,
    /// A list with the world and the record of each region. Those that are in all worlds come first, and the others
    /// are sorted.
    pub regions: u32,
    pub common_regions: u32,
    pub all_regions: u32,
    /// Whether some object may be `f32`.
    pub has_f32: u32,
    pub padding: u32,
    pub more_padding: [u32; 2],
}

#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct SensorOptions {
    /// A [`Form`](crate::sensors::Form).
    pub form: u32,
    pub height: u32,
    pub width: u32,
    /// Times 2 to this power, the terms of its own vectors are under 2.
    pub shift: i32,
    /// The words of the rows' binding at which its poses begin, and the vectors that are made.
    pub poses: u32,
    pub made: u32,
    pub padding: [u32; 2],
}

#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct ExposureOptions {
    pub directions: u32,
    /// The rows that are added up together, and those of one point: whole runs, with a row for each direction.
    pub run: u32,
    pub period: u32,
    /// Times 2 to this power, the weights are under 2.
    pub weight_shift: i32,
    pub has_normals: u32,
    pub has_cosine: u32,
    pub padding: [u32; 2],
}

/// Where each row has one of its numbers, in words of a binding.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Column {
    pub first: u32,
    /// If it is 0, an input is shared and an output is not wanted.
    pub stride: u32,
    /// If it is over 1, that many rows in turn have the same place.
    pub period: u32,
    pub is_f64: u32,
    /// The word that all rows have, or the two of an `f64`.
    pub shared_bits: [u32; 2],
    /// If it is not 0, the places repeat after so many rows.
    pub cycle: u32,
    pub padding: u32,
}

impl Column {
    pub fn at(first: usize, stride: usize, precision: Precision) -> Self {
        let is_f64 = (precision == Precision::F64).into();
        Self { first: first as u32, stride: stride as u32, is_f64, ..Self::default() }
    }

    pub fn shared_word(word: u32) -> Self {
        Self { shared_bits: [word, 0], ..Self::default() }
    }

    pub fn shared_number(number: f64) -> Self {
        Self { shared_bits: bytemuck::cast(number), ..Self::default() }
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
    /// How many workgroups ran the last pass of raw rows. The highest bit is set if a row missed a search.
    pub reported: u32,
}

impl Options {
    /// With the rules of a batch of rays.
    pub fn with_rules(self, rays: &Rays) -> Self {
        Self { sides: rays.sides as u32, solid: rays.solid.into(), ..self }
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
    pub core: [f32; 3],
    pub radius: f32,
    pub mask: u32,
    pub ignored: u32,
}

/// A row of [`StagedSweepPairs`](crate::driver::sweep::StagedSweepPairs).
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct SweepPairRow {
    pub motion: [f32; 3],
    /// The core, and then the radius. That is negative if the shader is to leave the row undecided.
    pub sizes: [f32; 4],
    pub primitive: [f32; MAX_LEAF_WIDTH],
}

/// A staged row's record, or one of its candidates. In the list of raw rows, `link` is a pending row of the chunk,
/// and `tag` says whether it is refined.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Entry {
    /// Bits 31–4 number the row's next candidate from 1, or are 0. In a record, bit 3 is
    /// [`ABANDONED`](Self::ABANDONED), and bits 2–0 count the passes that finished it.
    pub link: u32,
    /// A primitive's id under the flags below, or 0 for nothing.
    pub tag: u32,
    /// A proved hit's `t` and error; an undecided one's earliest `t` and 0; or the bounds on a distance or
    /// on a time of impact.
    pub numbers: [f32; 2],
}

impl Entry {
    pub const LINK_SHIFT: u32 = 4;
    /// The shader could not hold the row, or ran out of stack, steps or list. Its entries mean nothing.
    pub const ABANDONED: u32 = 8;
    pub const PASS_BITS: u32 = 7;

    /// Among a row's [entries](ChunkResults::entries), the link of the one that was its record.
    pub const RECORD: u32 = 1;

    pub const ID_BITS: u32 = (1 << 28) - 1;
    pub const FRONT: u32 = 1 << 28;
    pub const PROVED: u32 = 1 << 29;
    /// The filter could not decide.
    pub const UNDECIDED: u32 = 1 << 30;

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

/// What the shaders found for a chunk of staged rows.
#[derive(Clone, Copy)]
pub(super) struct ChunkResults<'a> {
    /// The batch's row that the chunk starts at.
    pub start: usize,
    /// One for each row.
    pub records: &'a [Entry],
    pub list: &'a [Entry],
}

impl<'a> ChunkResults<'a> {
    /// The records, from a row of the batch on.
    pub fn records_from(self, row: usize) -> &'a [Entry] {
        &self.records[row - self.start..]
    }

    /// The record of a row of the batch.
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
