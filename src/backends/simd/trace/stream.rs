//! Stream traversal of incoherent rays, and what becomes of the primitives that culling leaves.
//!
//! Few lanes of a leaf pass, so the survivors of all waiting rays are gathered as pairs of a ray and a
//! primitive, and classified with every lane in use.

use std::hint::select_unpredictable;
use std::ops::Range;

use super::best_hits::TIE_REACH;
use super::candidates::{BATCH, Candidates, LIST, RAY_NUMBERS, VerdictMasks};
use super::queue::RayState;
use super::rows::RowSet;
use super::scratch::TraceScratch;
use super::tile_rays::TileRays;
use super::traversal::Traversal;
use crate::backends::simd::filter::{Filter, HitRules, RayLanes, Rows, SimdPrimitive};
use crate::backends::simd::leaf::Leaf;
use crate::backends::stage::End;
use crate::bits::{SetBits, first_bits};
use crate::bvh::{Link, WIDTH};
use crate::driver::TILE;
use crate::driver::collect::RayQueryKind;
use crate::lanes::{Lanes, Mask, TreeLanes, apart};
use crate::scene::{CellVisibility, Tree};
use crate::vector::min;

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

impl Traversal<'_> {
    #[inline(always)]
    pub fn start_stream<V: TreeLanes>(&mut self, rows: &RowSet) {
        let TraceScratch { stream, rows: TileRays { rays, slabs, .. }, .. } = &mut *self.scratch;
        slabs.prepare_stream::<V>(rays, rows);
        apart!(V, stream.start(self.tree, rows));
    }

    /// Traces the stream's rows, each as a ray of its own.
    #[inline(always)]
    pub fn trace_stream<V: TreeLanes, P: SimdPrimitive>(&mut self) {
        let node_masks = self.tree.masks_for(self.rays.is_selective).map(|masks| &masks.nodes[..]);
        loop {
            let TraceScratch { stream, rows: TileRays { slabs, masks, .. }, .. } =
                &mut *self.scratch;
            let waiting = stream.descend::<V>(self.tree, slabs, node_masks.zip(Some(masks)));
            if waiting == 0 {
                return;
            }
            let promising = self.scratch.cull_leaves::<V, P>(self.tree, waiting);
            self.classify_candidates::<V, P>(promising);
            let TraceScratch { stream, rows: TileRays { slabs, .. }, candidates, .. } =
                &mut *self.scratch;
            let slots = candidates.slots(promising);
            match self.query_kind {
                RayQueryKind::Closest => {
                    for slot in slots {
                        stream.cull::<V>(slot, slabs);
                    }
                }
                RayQueryKind::Any | RayQueryKind::Contains => {
                    for slot in slots {
                        stream.end_if_answered(slot, slabs);
                    }
                }
                RayQueryKind::Count | RayQueryKind::All | RayQueryKind::Line => {}
            }
            stream.leave_leaves::<V>(self.tree);
        }
    }

    /// Classifies the first `len` entries of the list.
    #[inline(always)]
    fn classify_candidates<V: TreeLanes, P: SimdPrimitive>(&mut self, len: usize) {
        let (mut pending, rules) = (0..len, self.rules());
        while !pending.is_empty() {
            let count =
                self.scratch.gather::<V, P>(self.tree, self.rays.is_selective, &mut pending);
            let unclear = match self.rays.are_on_surface() {
                true => self.scratch.unclear_of_ends::<V, P>(count, self.rays.on_surface),
                false => 0,
            };
            let undecided = if let Some([entry, exit]) = rules.each_side::<P>(self.query_kind) {
                let (exits, entries) = (
                    self.scratch.classify::<V, P>(count, exit),
                    self.scratch.classify::<V, P>(count, entry),
                );
                let undecided = entries.undecided
                    | exits.undecided
                    | unclear & (entries.certain | exits.certain);
                self.accept_all::<V>(VerdictMasks {
                    certain: entries.certain & !undecided,
                    ..entries
                });
                // This restores the exits' values.
                self.scratch.classify::<V, P>(count, exit);
                self.accept_all::<V>(VerdictMasks { certain: exits.certain & !undecided, ..exits });
                undecided
            } else {
                let verdicts = self.scratch.classify::<V, P>(count, rules);
                self.accept_all::<V>(VerdictMasks {
                    certain: verdicts.certain & !unclear,
                    ..verdicts
                });
                verdicts.undecided | verdicts.certain & unclear
            };
            for at in SetBits(undecided) {
                let Candidates { rows, ids, .. } = &self.scratch.candidates;
                self.defer(usize::from(rows[at]) % TILE, ids[at]);
            }
            self.refine::<V>();
        }
    }

    #[inline(always)]
    fn accept_all<V: TreeLanes>(&mut self, verdicts: VerdictMasks) {
        apart!(V, {
            // A loop for each kind of query that needs no collector, so that it has no branch.
            let ties = match self.query_kind {
                RayQueryKind::Closest => self.accept_each(RayQueryKind::Closest, verdicts),
                RayQueryKind::Any => self.accept_each(RayQueryKind::Any, verdicts),
                query_kind => self.accept_each(query_kind, verdicts),
            };
            for at in SetBits(ties) {
                let (row, other) = self.scratch.candidates.hit(at, verdicts);
                self.resolve_tie(row, other);
            }
        });
    }

    /// Returns the hits that tie with their rays' best.
    #[inline(always)]
    fn accept_each(&mut self, query_kind: RayQueryKind, verdicts: VerdictMasks) -> u64 {
        let mut ties = 0;
        for at in SetBits(verdicts.certain) {
            let (row, hit) = self.scratch.candidates.hit(at, verdicts);
            ties |= u64::from(self.accept(query_kind, row, hit)) << at;
        }
        ties
    }
}

impl TraceScratch {
    /// Lists the lanes that each of the `waiting` rays may hit. Returns how many rays have any.
    #[inline(always)]
    fn cull_leaves<V: TreeLanes, P: SimdPrimitive>(
        &mut self,
        tree: &Tree,
        waiting: usize,
    ) -> usize {
        apart!(V, {
            let mut promising = 0;
            for slot in 0..waiting {
                let RayState { link, row, .. } = self.stream.at_leaf(slot);
                let primitives = P::Lanes::<V>::from_leaf(&Leaf::new::<P>(tree.rows(), link));
                let may_hit = primitives
                    .cull(&self.rows.ray(row), V::splat(self.rows.slabs.farthest_drift[row]));
                let lanes = (may_hit.bits() & link.lanes()) as u8;
                tree.prefetch_ids(select_unpredictable(lanes != 0, link, Link::to_leaf(0, 1)));
                promising = self.candidates.note(promising, slot, lanes);
            }
            promising
        })
    }

    /// Copies up to [`BATCH`] candidates that their rays can see out of the `pending` entries, and returns
    /// how many.
    #[inline(always)]
    fn gather<V: TreeLanes, P: SimdPrimitive>(
        &mut self,
        tree: &Tree,
        is_selective: bool,
        pending: &mut Range<usize>,
    ) -> usize {
        apart!(V, {
            let TraceScratch {
                rows: TileRays { rays, slabs, masks, ignored, .. },
                stream,
                candidates,
                ..
            } = self;
            let ([ox, oy, oz], [dx, dy, dz]) = (&rays.origin, &rays.direction);
            let sources = [ox, oy, oz, dx, dy, dz, &rays.tmin, &rays.length, &rays.slack];
            let (leaves, Range { mut start, mut end }, mut count) =
                (tree.rows(), pending.clone(), 0);
            while start < end && count < BATCH {
                let [slot, lanes] = candidates.list[start % LIST];
                let RayState { link, row, .. } = stream.at_leaf(slot.into());
                let (leaf, lane) =
                    (Leaf::new::<P>(leaves, link), lanes.trailing_zeros() as usize % WIDTH);
                for (column, source) in sources.into_iter().enumerate() {
                    candidates.numbers[column][count] = source[row].to_bits();
                }
                candidates.numbers[RAY_NUMBERS - 1][count] =
                    min(slabs.limit[row] * TIE_REACH, rays.tmax[row]).to_bits();
                for number in 0..P::LEAF_WIDTH {
                    candidates.numbers[RAY_NUMBERS + number][count] =
                        leaf.0[number][lane].to_bits();
                }
                let id = tree.ids[link.slots().start + lane];
                (candidates.ids[count], candidates.rows[count]) = (id, row as u16);
                (start, end) =
                    (start + 1, candidates.note(end, slot.into(), lanes & lanes.wrapping_sub(1)));
                count += 1;
                if is_selective {
                    let mask =
                        tree.masks.as_ref().map_or(tree.mask, |it| it.slots[link.leaf()][lane]);
                    let ignored = [ignored[0][row], ignored[1][row]];
                    count -=
                        usize::from(!CellVisibility { mask: masks[row], ignored }.sees(id, mask));
                }
            }
            *pending = start..end;
            count
        })
    }

    /// The candidates that are not proved not to be near their rays' starts or ends.
    #[inline(always)]
    fn unclear_of_ends<V: TreeLanes, P: SimdPrimitive>(
        &self,
        count: usize,
        on_surface: [bool; 2],
    ) -> u64 {
        apart!(V, {
            let (Candidates { numbers, rows, .. }, mut unclear) = (&self.candidates, 0);
            for (End { t, margin }, _) in self.rows.ends.0.iter().zip(on_surface).filter(|it| it.1)
            {
                let mut ends = [[0; BATCH]; 2];
                for (at, &row) in rows.iter().enumerate().take(count) {
                    let row = usize::from(row) % TILE;
                    (ends[0][at], ends[1][at]) = (t[row].to_bits(), margin[row].to_bits());
                }
                for start in (0..count.min(BATCH)).step_by(V::Widest::COUNT) {
                    let (rays, ends) =
                        (Group { columns: numbers, start }, Group { columns: &ends, start });
                    let primitives = P::Lanes::<V::Widest>::from_leaf(&Group {
                        columns: &numbers[RAY_NUMBERS..],
                        start,
                    });
                    let end = End { t: ends.row(0), margin: ends.row(1) };
                    unclear |= (!primitives.is_clear_of([rays.point(0), rays.point(3)], end))
                        .bits()
                        << start;
                }
            }
            unclear
        })
    }

    #[inline(always)]
    fn classify<V: TreeLanes, P: SimdPrimitive>(
        &mut self,
        count: usize,
        rules: HitRules,
    ) -> VerdictMasks {
        apart!(V, {
            let (Candidates { numbers, t, error, .. }, mut verdicts) =
                (&mut self.candidates, VerdictMasks::default());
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
                let verdict = primitives.classify(&ray, rules);
                verdict.t.value.store(&mut t[start..]);
                verdict.t.error.store(&mut error[start..]);
                verdicts.certain |= verdict.certain.bits() << start;
                verdicts.undecided |= verdict.undecided().bits() << start;
                verdicts.front |= verdict.front.bits() << start;
            }
            let present = first_bits(count);
            VerdictMasks {
                certain: verdicts.certain & present,
                undecided: verdicts.undecided & present,
                ..verdicts
            }
        })
    }
}
