//! One tile's traversal of one tree: what streams and packets do with the hits that they find.

use super::PACKET;
use super::best_hits::{BLOCKED, StagedHit};
use super::cell_rays::CellRays;
use super::rows::RowSet;
use super::scratch::TraceScratch;
use super::tile_rays::TileRays;
use crate::backends::simd::filter::HitRules;
use crate::bits::{SetBits, first_bits};
use crate::driver::Isa;
use crate::driver::collect::{Collectors, RayQueryKind};

use crate::lanes::{Lanes, Mask, TreeLanes, apart};
use crate::primitive::Kind;
use crate::scene::{Tree, sees_object};
use crate::vector::min;

pub(super) struct Traversal<'a> {
    pub isa: Isa,
    pub rays: CellRays<'a>,
    pub tree: &'a Tree,
    pub query_kind: RayQueryKind,
    /// Whether the tree is one mesh's, whose back crossings less its front ones are all that `contains` needs.
    pub sums_windings: bool,
    pub scratch: &'a mut TraceScratch,
    pub collectors: &'a mut dyn Collectors,
}

impl Traversal<'_> {
    #[inline(always)]
    pub fn rules(&self) -> HitRules {
        HitRules { sides: self.rays.tile.rays.sides, solid: self.rays.tile.rays.solid }
    }

    /// The rows that still have an answer to find, and can see some of this tree.
    #[inline(always)]
    pub fn live_rows<V: Lanes>(&mut self) -> RowSet {
        let (TileRays { slabs, masks, .. }, mut rows) = (&mut self.scratch.rows, RowSet::default());
        // The tree of triangles comes first, so no later one needs the whole range again.
        if self.query_kind.stays_at_origin(self.tree.kind) {
            slabs.limit[..self.rays.len].iter_mut().for_each(|limit| *limit = min(*limit, 0.0));
        }
        for (word, bits) in rows.iter_mut().enumerate().take(self.rays.len.div_ceil(PACKET)) {
            for lane in (0..PACKET).step_by(V::COUNT) {
                let row = word * PACKET + lane;
                let mut is_live = V::splat(0.0).le(V::load(&slabs.limit[row..]));
                if self.rays.is_selective {
                    is_live = is_live
                        & sees_object(V::load_bits(&masks[row..]), V::splat_bits(self.tree.mask));
                }
                *bits |= is_live.bits() << lane;
            }
            *bits &= first_bits(self.rays.len - word * PACKET);
        }
        rows
    }

    /// Takes a proved hit. Returns whether it ties with its ray's best, for [`resolve_tie`](Self::resolve_tie).
    #[inline(always)]
    pub fn accept(&mut self, query_kind: RayQueryKind, row: usize, hit: StagedHit) -> bool {
        let TraceScratch { best_hits, rows: TileRays { slabs, .. }, counts, .. } =
            &mut *self.scratch;
        match query_kind {
            RayQueryKind::Closest => return best_hits.offer(row, hit, &mut slabs.limit[row]),
            RayQueryKind::Any => slabs.limit[row] = BLOCKED,
            RayQueryKind::Count => counts[row] += 1,
            RayQueryKind::Contains if self.sums_windings => {
                counts[row] = counts[row].wrapping_add_signed(if hit.key >= StagedHit::FRONT {
                    -1
                } else {
                    1
                });
            }
            RayQueryKind::All | RayQueryKind::Contains | RayQueryKind::Line => {
                self.forward(row, hit)
            }
        }
        false
    }

    /// Gives the collectors the crossings that are left of each row's sum.
    pub fn forward_windings(&mut self) {
        for row in 0..self.rays.len {
            let winding = std::mem::take(&mut self.scratch.counts[row]).cast_signed();
            for _ in 0..winding.unsigned_abs() {
                self.forward(row, StagedHit::new(0, winding < 0, [0.0; 2]));
            }
        }
    }

    /// Decides between a hit and its ray's best, which are too close for the filter.
    #[inline(never)]
    pub fn resolve_tie(&mut self, row: usize, other: StagedHit) {
        let (TraceScratch { best_hits, coplanar, .. }, rays) = (&mut *self.scratch, &self.rays);
        let are_coplanar = |[first, second]: [u32; 2]| {
            let key = [first, second, rays.name(row, first).instance];
            let are_coplanar = *coplanar == key
                || rays
                    .tile
                    .scene
                    .are_plainly_coplanar([rays.name(row, first), rays.name(row, second)]);
            *coplanar = if are_coplanar { key } else { *coplanar };
            are_coplanar
        };
        match best_hits.get(row).tie(other, are_coplanar) {
            Some(winner) => best_hits.set(row, winner),
            None => self.forward(row, other),
        }
    }

    /// Gives a proved hit to its ray's collector.
    #[inline(always)]
    pub fn forward(&mut self, row: usize, hit: StagedHit) {
        let hit = self.rays.proved(&self.scratch.rows, row, hit);
        self.scratch.tighten(row, self.collectors.accept(self.rays.row(row), hit));
    }

    /// Notes a primitive that the filter left undecided. It is decided by the next [`refine`](Self::refine).
    #[inline(always)]
    pub fn defer(&mut self, row: usize, id: u32) {
        if self.scratch.rows.slabs.limit[row] >= 0.0 {
            self.rays.row(row).mark_refined();
            self.scratch.deferred.push(row, id);
        }
    }

    /// Gives the collectors the deferred candidates that are known to be `hits`, and those that are still
    /// `undecided`.
    #[inline(never)]
    fn refine_exact(&mut self, [hits, undecided]: [u64; 2]) {
        for at in SetBits(hits) {
            let (row, limit) = self.scratch.deferred.accept(at, &self.rays, self.collectors);
            self.scratch.tighten(row, limit);
        }
        for at in SetBits(undecided) {
            let (row, id) = self.scratch.deferred.get(at);
            let limit = self.collectors.examine(self.rays.row(row), self.rays.name(row, id));
            self.scratch.tighten(row, limit);
        }
        self.scratch.deferred.clear();
    }

    #[inline(always)]
    pub fn refine<V: TreeLanes>(&mut self) {
        if !self.scratch.deferred.is_empty() {
            apart!(V, {
                // A point can be on a triangle that its ray lies in, and so misses.
                let has_f64_stage = self.tree.kind == Kind::Triangle
                    && !matches!(self.query_kind, RayQueryKind::Contains | RayQueryKind::Line);
                let deferred = &mut self.scratch.deferred;
                let verdicts = if has_f64_stage {
                    deferred.refine_f64(self.isa, &self.rays)
                } else {
                    deferred.all_undecided()
                };
                self.refine_exact(verdicts);
            });
        }
    }
}
