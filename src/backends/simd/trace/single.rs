//! One ray on its own: no tile is staged, and nothing waits in a queue.

use std::marker::PhantomData;

use super::best_hits::{BLOCKED, StagedHit, TIE_REACH};
use crate::backends::scalar::trace_in;
use crate::backends::simd::filter::{
    Filter, HitRules, RayLanes, SimdPrimitive, farthest_drift, splat,
};
use crate::backends::simd::leaf::Leaf;
use crate::backends::simd::slab::{Slab, unless_hidden};
use crate::backends::simd::traverse::{Stack, Visitor, traverse};
use crate::backends::stage::StagedRay;
use crate::bits::SetBits;
use crate::bvh::{DirSign, Link, Node, WIDTH};
use crate::driver::collect::{Collector, Collectors, Proved, RayQueryKind};
use crate::driver::tile::{Row, Tile};
use crate::error_bounds::FAR_ORIGIN;
use crate::geom::NONE;
use crate::lanes::{Kernel, Mask, Supported, TreeLanes};
use crate::primitive::with_kind;
use crate::scene::{Nodes, Placed, Tree};
use crate::scratch::scratch;
use crate::vector::{Each, min};

/// Answers the only row of a tile, for a query that does not [list hits](RayQueryKind::lists_hits).
/// Returns `false`, and does nothing, if the ray may be invalid.
#[inline(always)]
pub(crate) fn trace_one<C: Collector>(level: Supported, row: Row, collector: &mut C) -> bool {
    const { assert!(!C::QUERY_KIND.lists_hits()) };
    let (scene, collectors) = (row.tile.scene, &mut std::slice::from_mut(collector));
    if scene.is_flat()
        && !row.tile.rays.visibility.is_selective()
        && let Some(base) = &scene.base()
    {
        let mut single = Single::new(base, row, (C::QUERY_KIND, collectors), None);
        if single.trace_cell(level) {
            let Single { count, best, .. } = single;
            if C::QUERY_KIND == RayQueryKind::Count {
                collector.accept_count(count);
            } else if best.key != NONE {
                let best = single.proved(best);
                collector.accept(row, best);
            }
            return true;
        }
    }
    trace_all(level, row, collectors)
}

/// As [`trace_one`], through every cell on the way.
#[inline(never)]
fn trace_all(level: Supported, row: Row, collectors: &mut dyn Collectors) -> bool {
    let (ray, mut limit) = (row.ray(), f64::INFINITY);
    if !ray.is_plainly_valid() {
        return false;
    }
    row.tile.scene.along((&ray, [0.0; 3]), &row.visibility(), ray.tmax, &mut |placed| {
        limit = trace_placed(level, placed, row, collectors, limit);
        min(limit, ray.tmax)
    });
    true
}

/// Gives a row's collector what its ray finds in one cell up to `limit`, and returns the collector's limit.
pub(super) fn trace_placed(
    level: Supported,
    placed: &Placed,
    row: Row,
    collectors: &mut dyn Collectors,
    limit: f64,
) -> f64 {
    let staged = StagedRay::entering_cell(placed, &row.ray());
    let query_kind = collectors.query_kind();
    let mut single = Single::new(placed, row, (query_kind, collectors), Some((&staged, limit)));
    if !single.trace_cell(level) {
        row.mark_refined();
        return trace_in(placed, row, collectors);
    }
    match single {
        Single { best, .. } if best.key != NONE => {
            let best = single.proved(best);
            collectors.accept(row, best)
        }
        Single { count: 0, .. } => collectors.limit(row.index),
        Single { count, .. } => collectors.accept_count(row, count),
    }
}

struct Single<'a> {
    placed: &'a Placed<'a>,
    row: Row<'a>,
    query_kind: RayQueryKind,
    collectors: &'a mut dyn Collectors,
    /// The ray and its limit, unless it is to be checked and staged from its own origin.
    given: Option<(&'a StagedRay, f64)>,
    best: StagedHit,
    count: u32,
    /// Nothing beyond this matters any more.
    limit: f32,
    /// The ray's [start](StagedRay::start) and [unit](StagedRay::unit).
    scale: [f64; 2],
}

impl Kernel<bool> for (&mut Single<'_>, &mut Stack) {
    #[inline(always)]
    fn run<V: TreeLanes>(self) -> bool {
        self.0.trace_trees::<V>(self.1)
    }
}

impl<'a> Single<'a> {
    /// Returns `false`, and does nothing, if the ray may be invalid or is out of the filters' range.
    #[inline(always)]
    fn trace_cell(&mut self, level: Supported) -> bool {
        level.run((self, &mut *scratch!(Stack)))
    }

    #[inline(always)]
    fn trace_trees<V: TreeLanes>(&mut self, stack: &mut Stack) -> bool {
        let cell = self.placed.cell;
        let staged;
        if let Some((given, limit)) = self.given {
            staged = *given;
            self.limit = min(staged.staged_t(limit), staged.tmax);
        } else {
            let Tile { rays, start, .. } = self.row.tile;
            let ray = rays.get(*start);
            staged = StagedRay::new(&cell.frame, &ray, FAR_ORIGIN);
            self.limit = staged.tmax;
            if !ray.is_plainly_valid() {
                return false;
            }
        }
        if staged.unit == 0.0 {
            return false;
        }
        self.scale = [staged.start, staged.unit];
        for tree in &cell.trees {
            with_kind!(tree.kind, P => self.trace::<V, P>(tree, &staged, stack));
        }
        true
    }

    #[inline(always)]
    fn new(
        placed: &'a Placed,
        row: Row<'a>,
        (query_kind, collectors): (RayQueryKind, &'a mut dyn Collectors),
        given: Option<(&'a StagedRay, f64)>,
    ) -> Self {
        let (best, scale) = (StagedHit::NONE, [0.0; 2]);
        Self { placed, row, query_kind, collectors, given, best, count: 0, limit: 0.0, scale }
    }

    #[inline(always)]
    fn proved(&self, hit: StagedHit) -> Proved {
        hit.proved(self.placed.name(hit.id()), self.scale)
    }

    #[inline(always)]
    fn trace<V: TreeLanes, P: SimdPrimitive>(&mut self, tree: &Tree, staged: &StagedRay, stack: &mut Stack) {
        let StagedRay { origin, direction, tmin, tmax, length, slack, .. } = *staged;
        let slab = Slab::<V>::splat(&Slab::new(origin, direction, [slack; 3], tmin, self.limit));
        let reach = origin[0].abs() + origin[1].abs() + origin[2].abs();
        let mut visitor = AlongRay {
            tree,
            ray: RayLanes {
                origin: splat(origin),
                direction: splat(direction),
                tmin: slab.tmin,
                tmax: V::splat(0.0),
                length: V::splat(length),
                slack: V::splat(slack),
            },
            tmax,
            drift: V::splat(farthest_drift(reach, length, slack)),
            slab,
            dir_signs: direction.each(DirSign::of),
            masks: tree
                .masks_for(!self.placed.sees_everything())
                .map(|it| (&it.nodes[..], self.placed.visibility.mask)),
            single: self,
            kind: PhantomData::<P>,
        };
        traverse(
            Nodes::plain(&tree.bvh.nodes),
            stack, &mut visitor);
    }

    /// Classifies these `lanes` of a leaf, whose primitives have these `ids`.
    #[inline(always)]
    fn classify<V: TreeLanes, P: SimdPrimitive>(
        &mut self,
        primitives: &P::Lanes<V>,
        ray: &RayLanes<V>,
        ids: &[u32],
        mut lanes: u64,
    ) {
        if !self.placed.sees_everything() {
            let is_seen = |lane: usize| self.placed.visible(ids[lane]).is_some();
            lanes = SetBits(lanes).map(|lane| u64::from(is_seen(lane)) << lane).sum();
        }
        let rays = self.row.tile.rays;
        let rules = HitRules { sides: rays.sides, solid: rays.solid };
        let undecided = if let Some([entry, exit]) = rules.each_side::<P>(self.query_kind) {
            let (entry, exit) = (primitives.classify(ray, entry), primitives.classify(ray, exit));
            let undecided = (entry.undecided() | exit.undecided()).bits();
            self.count += (entry.certain.bits() & lanes & !undecided).count_ones();
            self.count += (exit.certain.bits() & lanes & !undecided).count_ones();
            undecided
        } else {
            let verdict = primitives.classify(ray, rules);
            let (t, error) = (verdict.t.value.to_array(), verdict.t.error.to_array());
            for lane in SetBits(verdict.certain.bits() & lanes).map(|lane| lane % WIDTH) {
                let is_front = verdict.front.bits() >> lane & 1 == 1;
                self.accept(StagedHit::new(ids[lane], is_front, [t[lane], error[lane]]));
            }
            verdict.undecided().bits()
        };
        for lane in SetBits(undecided & lanes) {
            if self.limit >= 0.0 {
                self.row.mark_refined();
                let limit = self.collectors.examine(self.row, self.placed.name(ids[lane]));
                self.tighten(limit);
            }
        }
    }

    #[inline(always)]
    fn accept(&mut self, hit: StagedHit) {
        match self.query_kind {
            RayQueryKind::Closest => match hit.rank(self.best, &mut self.limit) {
                (true, _) => self.best = hit,
                (_, true) => self.resolve_tie(hit),
                _ => {}
            },
            RayQueryKind::Any => (self.best, self.limit) = (hit, BLOCKED),
            RayQueryKind::Count | RayQueryKind::All | RayQueryKind::Contains => self.count += 1,
        }
    }

    #[cold]
    fn resolve_tie(&mut self, other: StagedHit) {
        let names = |ids: [u32; 2]| ids.each(|id| self.placed.name(id));
        match self.best.tie(other, |ids| self.row.tile.scene.are_plainly_coplanar(names(ids))) {
            Some(winner) => self.best = winner,
            None => {
                let limit = self.collectors.accept(self.row, self.proved(other));
                self.tighten(limit);
            }
        }
    }

    #[inline(always)]
    fn tighten(&mut self, limit: f64) {
        self.limit = min(((limit - self.scale[0]) / self.scale[1]) as f32, self.limit);
    }
}

/// Its keys are the `t` at which the ray may reach boxes.
struct AlongRay<'a, 'r, V, P> {
    single: &'a mut Single<'r>,
    tree: &'a Tree,
    ray: RayLanes<V>,
    /// The end of its whole range.
    tmax: f32,
    drift: V,
    slab: Slab<V>,
    dir_signs: [DirSign; 3],
    /// Those of each node's children, and its own.
    masks: Option<(&'a [[u32; WIDTH]], u32)>,
    kind: PhantomData<P>,
}

impl<V: TreeLanes, P: SimdPrimitive> Visitor<V> for AlongRay<'_, '_, V, P> {
    #[inline(always)]
    fn visit_node(&self, node: &Node, link: Link) -> [V; 2] {
        let [entry, exit] = self.slab.spans(node, self.dir_signs);
        match self.masks {
            Some((masks, mask)) => [entry, unless_hidden(exit, &masks[link.node()], mask)],
            None => [entry, exit],
        }
    }

    #[inline(always)]
    fn octant(&self) -> Option<usize> {
        Some(DirSign::octant(self.dir_signs))
    }

    #[inline(always)]
    fn visit_leaf(&mut self, link: Link) {
        let primitives = P::Lanes::<V>::from_leaf(&Leaf::new::<P>(self.tree.rows(), link));
        let lanes = primitives.cull(&self.ray, self.drift).bits() & link.lanes();
        if lanes != 0 {
            self.ray.tmax = V::splat(min(self.single.limit * TIE_REACH, self.tmax));
            self.single.classify::<V, P>(
                &primitives,
                &self.ray,
                &self.tree.ids[link.slots()],
                lanes,
            );
            self.slab.limit = V::splat(self.single.limit);
        }
    }

    #[inline(always)]
    fn limit(&self) -> f32 {
        self.single.limit
    }
}
