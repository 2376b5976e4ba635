//! What becomes of the primitives that pass the screen.
//!
//! Few lanes of a leaf pass, so the survivors of all waiting rays are gathered as pairs of a ray and a
//! primitive, and judged with every lane in use.

use std::ops::Range;

use bytemuck::Zeroable;

use super::leads::{Lead, TIE_REACH};
use super::queue::{FLIGHT, Flight};
use super::walk::{Memory, TileRays, Walk};
use crate::backend::simd::filter::{Filter, Primitives, RayLanes, Rows, Rules};
use crate::backend::simd::lanes::{Lanes, Mask, TreeLanes, apart};
use crate::backend::simd::leaf::Leaf;
use crate::bits::{SetBits, first_bits};
use crate::bvh::WIDTH;
use crate::geom::Kind;
use crate::host::TILE;
use crate::host::collect::Goal;
use crate::scene::{Tree, leaf_width};
use crate::vector::min;

/// The most candidates that are judged together: a bit of a `u64` for each.
const BATCH: usize = 64;
const RAY_NUMBERS: usize = 10;

#[derive(Zeroable)]
#[repr(C, align(64))]
pub(super) struct Candidates {
    /// A column for each number of the ray, and then of the primitive.
    /// They are copied as integers, which some CPUs store faster.
    numbers: [[u32; BATCH]; RAY_NUMBERS + leaf_width(Kind::Triangle)],
    t: [f32; BATCH],
    error: [f32; BATCH],
    ids: [u32; BATCH],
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

    /// The row and the hit of a candidate that is sure.
    #[inline(always)]
    fn hit(&self, at: usize, rulings: Rulings) -> (usize, Lead) {
        let hit =
            Lead::new(self.ids[at], rulings.front >> at & 1 == 1, [self.t[at], self.error[at]]);
        (usize::from(self.rows[at]) % TILE, hit)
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

impl Walk<'_> {
    /// Judges the first `len` entries of the list.
    #[inline(always)]
    pub fn judge_candidates<V: TreeLanes, P: Primitives>(&mut self, len: usize) {
        let (mut unjudged, rules) = (0..len, self.rules());
        while !unjudged.is_empty() {
            let count =
                self.memory.gather::<V, P>(self.tree, self.tile.is_selective, &mut unjudged);
            let open = if let Some([entry, exit]) = rules.each_side::<P>(self.goal) {
                let (exits, entries) = (
                    self.memory.judge::<V, P>(count, exit),
                    self.memory.judge::<V, P>(count, entry),
                );
                let open = entries.open | exits.open;
                self.accept_all::<V>(Rulings { sure: entries.sure & !open, ..entries });
                // This restores the exits' values.
                self.memory.judge::<V, P>(count, exit);
                self.accept_all::<V>(Rulings { sure: exits.sure & !open, ..exits });
                open
            } else {
                let rulings = self.memory.judge::<V, P>(count, rules);
                self.accept_all::<V>(rulings);
                rulings.open
            };
            for at in SetBits(open) {
                let Candidates { rows, ids, .. } = &self.memory.candidates;
                self.doubt(usize::from(rows[at]) % TILE, ids[at]);
            }
            self.settle::<V>();
        }
    }

    #[inline(always)]
    fn accept_all<V: TreeLanes>(&mut self, rulings: Rulings) {
        apart!(V, {
            // A loop for each goal that needs no collector, so that it has no branch.
            let rivals = match self.goal {
                Goal::Closest => self.accept_each(Goal::Closest, rulings),
                Goal::Any => self.accept_each(Goal::Any, rulings),
                goal => self.accept_each(goal, rulings),
            };
            for at in SetBits(rivals) {
                let (row, rival) = self.memory.candidates.hit(at, rulings);
                self.contest(row, rival);
            }
        });
    }

    /// Returns the rivals.
    #[inline(always)]
    fn accept_each(&mut self, goal: Goal, rulings: Rulings) -> u64 {
        let mut rivals = 0;
        for at in SetBits(rulings.sure) {
            let (row, hit) = self.memory.candidates.hit(at, rulings);
            rivals |= u64::from(self.accept(goal, row, hit)) << at;
        }
        rivals
    }
}

impl Memory {
    /// Copies up to [`BATCH`] candidates that their rays can see out of the `unjudged` entries, and returns
    /// how many.
    #[inline(always)]
    fn gather<V: TreeLanes, P: Primitives>(
        &mut self,
        tree: &Tree,
        is_selective: bool,
        unjudged: &mut Range<usize>,
    ) -> usize {
        apart!(V, {
            let Memory {
                rows: TileRays { rays, slabs, masks, ignored }, flock, candidates, ..
            } = self;
            let ([ox, oy, oz], [dx, dy, dz]) = (&rays.origin, &rays.direction);
            let sources = [ox, oy, oz, dx, dy, dz, &rays.tmin, &rays.length, &rays.slack];
            let (leaves, Range { mut start, mut end }, mut count) =
                (tree.rows(), unjudged.clone(), 0);
            while start < end && count < BATCH {
                let [place, lanes] = candidates.list[start % LIST];
                let Flight { link, row, .. } = flock.at_leaf(place.into());
                let (leaf, lane) =
                    (Leaf::new::<P>(leaves, link), lanes.trailing_zeros() as usize % WIDTH);
                for (column, source) in sources.into_iter().enumerate() {
                    candidates.numbers[column][count] = source[row].to_bits();
                }
                candidates.numbers[RAY_NUMBERS - 1][count] =
                    min(slabs.limit[row] * TIE_REACH, rays.tmax[row]).to_bits();
                for number in 0..leaf_width(P::KIND) {
                    candidates.numbers[RAY_NUMBERS + number][count] =
                        leaf.0[number][lane].to_bits();
                }
                let id = tree.ids[link.slots().start + lane];
                (candidates.ids[count], candidates.rows[count]) = (id, row as u16);
                (start, end) =
                    (start + 1, candidates.note(end, place.into(), lanes & lanes.wrapping_sub(1)));
                count += 1;
                if is_selective {
                    let mask =
                        tree.masks.as_ref().map_or(tree.mask, |it| it.slots[link.leaf()][lane]);
                    count -= usize::from((id == ignored[row]) | (mask & masks[row] == 0));
                }
            }
            *unjudged = start..end;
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
                    length: rays.row(7),
                    slack: rays.row(8),
                    tmax: rays.row(9),
                };
                let primitives =
                    P::Lanes::from_leaf(&Group { columns: &numbers[RAY_NUMBERS..], start });
                let verdict = primitives.judge(&ray, rules);
                verdict.t.value.store(&mut t[start..]);
                verdict.t.error.store(&mut error[start..]);
                rulings.sure |= verdict.sure.bits() << start;
                rulings.open |= verdict.open().bits() << start;
                rulings.front |= verdict.front.bits() << start;
            }
            let present = first_bits(count);
            Rulings { sure: rulings.sure & present, open: rulings.open & present, ..rulings }
        })
    }
}
