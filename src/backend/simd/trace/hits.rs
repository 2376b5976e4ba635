//! What becomes of the primitives that pass the screen.
//!
//! Few lanes of a leaf pass, so the survivors of all waiting rays are gathered as pairs of a ray and a
//! primitive, and judged with every lane in use.

use std::ops::Range;

use bytemuck::Zeroable;

use super::queue::{FLIGHT, Flight};
use super::walk::{Memory, Walk};
use crate::backend::simd::filter::{Filter, Primitives, RayLanes, Rows, Rules};
use crate::backend::simd::lanes::{Lanes, Mask, TreeLanes, apart};
use crate::backend::simd::leaf::Leaf;
use crate::bits::SetBits;
use crate::bvh::WIDTH;
use crate::geom::{Kind, Side, Sides};
use crate::host::TILE;
use crate::host::collect::Collector;
use crate::scene::{Tree, leaf_width};

/// The most candidates that are judged together: a bit of a `u64` for each.
const BATCH: usize = 64;
const RAY_NUMBERS: usize = 10;

#[derive(Zeroable)]
#[repr(C, align(64))]
pub(super) struct Candidates {
    /// A column for each number of the ray, in the order of [`RayLanes`], and then of the primitive.
    /// They are copied as integers, which some CPUs store faster.
    numbers: [[u32; BATCH]; RAY_NUMBERS + leaf_width(Kind::Triangle)],
    t: [f32; BATCH],
    error: [f32; BATCH],
    slots: [u32; BATCH],
    rows: [u16; BATCH],
    /// A place of the queue for leaves, and the lanes that are still to be judged there. Taking one
    /// lists the rest again at the end.
    list: [[u8; 2]; LIST],
}

const LIST: usize = 2 * WIDTH * FLIGHT;

impl Candidates {
    /// Lists `lanes` after the first `len` entries, unless there are none. Returns the new length.
    #[inline(always)]
    pub fn note(&mut self, len: usize, place: usize, lanes: u8) -> usize {
        self.list[len % LIST] = [place as u8, lanes];
        len + usize::from(lanes != 0)
    }

    #[inline(always)]
    pub fn places(&self, len: usize) -> impl Iterator<Item = usize> {
        self.list[..len].iter().map(|&[place, _]| place.into())
    }
}

/// The candidates from `start` on, a lane for each.
struct Group<'a> {
    columns: &'a [[u32; BATCH]],
    start: usize,
}

impl<V: Lanes> Rows<V> for Group<'_> {
    #[inline(always)]
    fn row(&self, index: usize) -> V {
        V::load(bytemuck::cast_slice(&self.columns[index][self.start..]))
    }
}

/// A bit for each candidate.
#[derive(Clone, Copy, Default)]
struct Rulings {
    sure: u64,
    open: u64,
    front: u64,
}

impl<C: Collector> Walk<'_, C> {
    /// Judges the first `len` entries of the list.
    #[inline(always)]
    pub fn judge_candidates<V: TreeLanes, P: Primitives>(&mut self, len: usize) {
        let (mut unjudged, rules) = (0..len, self.rules());
        while !unjudged.is_empty() {
            let count = self.memory.gather::<V, P>(self.tree, &mut unjudged);
            let open = if const { C::GOAL.wants_both_sides() && !matches!(P::KIND, Kind::Triangle) }
                && rules.sides == Sides::Both
            {
                self.accept_both_sides::<V, P>(count)
            } else {
                let mut rulings = self.memory.judge::<V, P>(count, rules);
                if C::GOAL.wants_one_hit() && !self.tile.is_selective {
                    rulings.sure = self.take_leads(rulings);
                }
                self.accept(rulings);
                rulings.open
            };
            for at in SetBits(open) {
                let Candidates { rows, slots, .. } = &self.memory.candidates;
                self.doubt(usize::from(rows[at]) % TILE, slots[at] as usize);
            }
            self.settle::<V>();
        }
    }

    /// Accepts the entries and exits of the candidates that have both decided. Returns the others.
    #[inline(always)]
    fn accept_both_sides<V: TreeLanes, P: Primitives>(&mut self, count: usize) -> u64 {
        let [entry, exit] = [Sides::Front, Sides::Back].map(|sides| Rules { sides, solid: false });
        let (exits, entries) =
            (self.memory.judge::<V, P>(count, exit), self.memory.judge::<V, P>(count, entry));
        let open = entries.open | exits.open;
        self.accept(Rulings { sure: entries.sure & !open, ..entries });
        // This restores the exits' values.
        self.memory.judge::<V, P>(count, exit);
        self.accept(Rulings { sure: exits.sure & !open, ..exits });
        open
    }

    /// Offers each proved hit as its ray's lead. Returns those that are too close to call.
    #[inline(always)]
    fn take_leads(&mut self, rulings: Rulings) -> u64 {
        let (Memory { leads, slabs, candidates, .. }, mut rivals) = (&mut *self.memory, 0);
        for at in SetBits(rulings.sure) {
            let row = usize::from(candidates.rows[at]) % TILE;
            let t = [candidates.t[at], candidates.error[at]];
            let hit = (candidates.slots[at], rulings.front >> at & 1 == 1);
            rivals |= u64::from(leads.offer(C::GOAL, row, t, hit, &mut slabs.limit[row])) << at;
        }
        rivals
    }

    #[inline(always)]
    fn accept(&mut self, rulings: Rulings) {
        for at in SetBits(rulings.sure) {
            let Candidates { rows, slots, t, error, .. } = &self.memory.candidates;
            let side = Side::front_if(rulings.front >> at & 1 == 1);
            let row = usize::from(rows[at]) % TILE;
            self.accept_hit(row, slots[at] as usize, side, [t[at], error[at]]);
        }
    }

    /// Gives a proved hit to its ray's collector.
    #[inline(always)]
    pub fn accept_hit(&mut self, row: usize, slot: usize, side: Side, t: [f32; 2]) {
        let (row, id) = (self.tile.row(row), self.tree.ids[slot]);
        if row.admits(id) {
            let hit = self.memory.rays.proved(row.index, id, side, t);
            self.collectors[row.index].accept(row, hit);
            self.tighten(row.index);
        }
    }
}

impl Memory {
    /// Copies up to [`BATCH`] candidates out of the `unjudged` entries, and returns how many.
    #[inline(always)]
    fn gather<V: TreeLanes, P: Primitives>(
        &mut self,
        tree: &Tree,
        unjudged: &mut Range<usize>,
    ) -> usize {
        apart!(V, {
            let Memory { rays, slabs, flock, candidates, .. } = self;
            let ([ox, oy, oz], [dx, dy, dz]) = (&rays.origin, &rays.direction);
            let sources =
                [ox, oy, oz, dx, dy, dz, &rays.tmin, &slabs.limit, &rays.length, &rays.slack];
            let (leaves, Range { start, mut end }, mut count) = (tree.rows(), unjudged.clone(), 0);
            while start + count < end && count < BATCH {
                let [place, lanes] = candidates.list[(start + count) % LIST];
                let Flight { link, row, .. } = flock.at_leaf(place.into());
                let (leaf, lane) =
                    (Leaf::new::<P>(leaves, link), lanes.trailing_zeros() as usize % WIDTH);
                for (column, source) in sources.into_iter().enumerate() {
                    candidates.numbers[column][count] = source[row].to_bits();
                }
                for number in 0..leaf_width(P::KIND) {
                    candidates.numbers[RAY_NUMBERS + number][count] =
                        leaf.0[number][lane].to_bits();
                }
                (candidates.slots[count], candidates.rows[count]) =
                    ((link.slots().start + lane) as u32, row as u16);
                end = candidates.note(end, place.into(), lanes & lanes.wrapping_sub(1));
                count += 1;
            }
            *unjudged = start + count..end;
            count
        })
    }

    #[inline(always)]
    fn judge<V: TreeLanes, P: Primitives>(&mut self, count: usize, rules: Rules) -> Rulings {
        apart!(V, {
            let (Candidates { numbers, t, error, .. }, mut rulings) =
                (&mut self.candidates, Rulings::default());
            for group in 0..count.min(BATCH).div_ceil(V::Widest::COUNT) {
                let start = group * V::Widest::COUNT;
                let rays = Group { columns: numbers, start };
                let ray = RayLanes::<V::Widest> {
                    origin: rays.point(0),
                    direction: rays.point(3),
                    tmin: rays.row(6),
                    tmax: rays.row(7),
                    length: rays.row(8),
                    slack: rays.row(9),
                };
                let primitives =
                    P::Lanes::from_leaf(&Group { columns: &numbers[RAY_NUMBERS..], start });
                let verdict = primitives.judge(&ray, rules);
                verdict.t.value.store(&mut t[start..]);
                verdict.t.error.store(&mut error[start..]);
                rulings.sure |= verdict.sure.bits() << start;
                rulings.open |= (verdict.maybe & !verdict.sure).bits() << start;
                rulings.front |= verdict.front.bits() << start;
            }
            let present = u64::MAX >> (BATCH - count);
            Rulings { sure: rulings.sure & present, open: rulings.open & present, ..rulings }
        })
    }
}
