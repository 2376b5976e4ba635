//! One ray on its own: no tile is staged, and nothing waits in a queue.

use std::marker::PhantomData;

use super::best_hits::{BLOCKED, StagedHit, TIE_REACH};
use crate::backends::simd::filter::{
    Filter, HitRules, RayLanes, SimdPrimitive, farthest_drift, splat,
};
use crate::backends::simd::leaf::Leaf;
use crate::backends::simd::slab::{Slab, slab, unless_hidden};
use crate::backends::simd::traverse::{Stack, Visitor, traverse};
use crate::backends::stage::StagedRay;
use crate::bits::SetBits;
use crate::bvh::{DirSign, Link, Node, WIDTH};
use crate::driver::collect::{Collector, Collectors, RayQueryKind};
use crate::driver::tile::{Row, Tile};
use crate::geom::NONE;
use crate::lanes::{Kernel, Mask, Supported, TreeLanes};
use crate::primitive::with_kind;
use crate::scene::Tree;
use crate::vector::{Each, min};

/// A ray that has more boxes waiting than this is answered by the reference traversal.
const STACK: usize = 64;

/// Answers the only row of a tile, for a query that does not [list hits](RayQueryKind::lists_hits).
/// Returns `false`, and spoils the collector, if the ray may be invalid or if `f32` or the
/// stack cannot hold it.
#[inline(always)]
pub(crate) fn trace_one<C: Collector>(level: Supported, row: Row, collector: &mut C) -> bool {
    const { assert!(!C::QUERY_KIND.lists_hits()) };
    let mut single = Single {
        row,
        query_kind: C::QUERY_KIND,
        collectors: &mut std::slice::from_mut(collector),
        best: StagedHit::NONE,
        count: 0,
        limit: 0.0,
        unit: 0.0,
    };
    if !level.run(&mut single) {
        return false;
    }
    let Single { best, count, unit, .. } = single;
    if C::QUERY_KIND == RayQueryKind::Count {
        collector.accept_count(count);
    } else if best.key != NONE {
        collector.accept(row, best.proved(unit));
    }
    true
}

struct Single<'a> {
    row: Row<'a>,
    query_kind: RayQueryKind,
    collectors: &'a mut dyn Collectors,
    best: StagedHit,
    count: u32,
    /// Nothing beyond this matters any more.
    limit: f32,
    /// As [`StagedRay::unit`].
    unit: f64,
}

impl Kernel<bool> for &mut Single<'_> {
    #[inline(always)]
    fn run<V: TreeLanes>(self) -> bool {
        let Tile { rays, start, scene, .. } = self.row.tile;
        let ray = rays.get(*start);
        let staged = &StagedRay::new(scene.frame(), &ray);
        if !ray.is_plainly_valid() || staged.unit == 0.0 {
            return false;
        }
        (self.limit, self.unit) = (staged.tmax, staged.unit);
        for tree in scene.trees() {
            if !with_kind!(tree.kind, P => self.trace::<V, P>(tree, staged)) {
                return false;
            }
        }
        true
    }
}

impl Single<'_> {
    #[inline(always)]
    fn trace<V: TreeLanes, P: SimdPrimitive>(&mut self, tree: &Tree, staged: &StagedRay) -> bool {
        let StagedRay { origin, direction, tmin, tmax, length, slack, .. } = *staged;
        let axes = [
            slab(origin[0], direction[0]),
            slab(origin[1], direction[1]),
            slab(origin[2], direction[2]),
        ];
        let slab = Slab::<V>::splat(&Slab::new(axes, tmin, self.limit));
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
                .masks_for(self.row.tile.is_selective)
                .map(|it| (&it.nodes[..], self.row.visibility().mask)),
            single: self,
            kind: PhantomData::<P>,
        };
        traverse(&tree.bvh.nodes, &mut Stack::<{ STACK + WIDTH }>::default(), &mut visitor)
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
        if self.row.tile.is_selective {
            lanes =
                SetBits(lanes).map(|lane| u64::from(self.row.is_visible(ids[lane])) << lane).sum();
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
                let limit = self.collectors.examine(self.row, ids[lane]);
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
        match self.best.tie(other, |ids| self.row.tile.scene.are_plainly_coplanar(ids)) {
            Some(winner) => self.best = winner,
            None => {
                let limit = self.collectors.accept(self.row, other.proved(self.unit));
                self.tighten(limit);
            }
        }
    }

    #[inline(always)]
    fn tighten(&mut self, limit: f64) {
        self.limit = min((limit / self.unit) as f32, self.limit);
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
