//! One ray on its own: no tile is staged, and nothing waits in a queue.
//!
//! The traversal only filters. What it leaves undecided is examined afterwards, so most rays need no collector.

use std::cell::RefCell;
use std::marker::PhantomData;

use super::best_hits::{BLOCKED, StagedHit, TIE_REACH};
use crate::backends::scalar::trace_in;
use crate::backends::simd::filter::{
    Filter, HitRules, RayLanes, SimdPrimitive, farthest_drift, splat,
};
use crate::backends::simd::leaf::Leaf;
use crate::backends::simd::slab::{Slab, unless_hidden};
use crate::backends::simd::traverse::{Stack, Visitor, traverse};
use crate::backends::stage::{End, StagedRay};
use crate::bits::SetBits;
use crate::bvh::{DirSign, Link, Node, WIDTH};
use crate::driver::collect::{Collector, Collectors, Proved, RayQueryKind};
use crate::driver::tile::Row;
use crate::error::Result;
use crate::error_bounds::FAR_ORIGIN;
use crate::geom::NONE;
use crate::lanes::{Kernel, Mask, Supported, TreeLanes, apart};
use crate::primitive::{Primitive, with_kind};
use crate::query::Rays;
use crate::scene::{Nodes, Placed, SceneData, Tree};
use crate::vector::{Each, min};

/// A ray that leaves more primitives undecided than this is answered by the reference traversal.
const MOST_UNDECIDED: usize = 256;

struct Memory {
    stack: Stack,
    undecided: [u32; MOST_UNDECIDED],
}

thread_local! {
    /// It is not on the heap, so that one ray allocates nothing. No collector traces rays, so none borrows it twice.
    static MEMORY: RefCell<Memory> = const { RefCell::new(Memory { stack: Stack::EMPTY, undecided: [0; _] }) };
}

/// Answers a ray, for a query that does not [list hits](RayQueryKind::lists_hits). If it needs a collector,
/// `collect` must check the ray, and call what it is given with one.
#[inline(always)]
pub(crate) fn trace_one<C: Collector>(
    level: Supported,
    (scene, rays, row): (&SceneData, &Rays, usize),
    collect: impl FnOnce(&mut dyn FnMut(Row, &mut dyn Collectors)) -> Result<C>,
) -> Result<C> {
    const { assert!(!C::QUERY_KIND.lists_hits()) };
    if scene.is_flat()
        && !(rays.visibility.is_selective() | rays.are_on_surface())
        && let Some(base) = &scene.base()
    {
        let single = &mut Single::new(scene, base, rays, C::QUERY_KIND);
        if single.filter(level, Start::Row(row)) {
            return match single.undecided {
                0 => Ok(C::of_filter(single.proved_best(), single.count)),
                _ => collect(&mut |row, collectors| _ = single.deliver(row, collectors)),
            };
        }
    }
    collect(&mut |row, collectors| trace_all(level, row, collectors))
}

/// Through every cell on the way.
fn trace_all(level: Supported, row: Row, collectors: &mut dyn Collectors) {
    let (ray, mut limit) = (row.ray(), f64::INFINITY);
    row.tile.scene.along((&ray, [0.0; 3]), &row.visibility(), ray.tmax, &mut |placed| {
        limit = trace_placed(level, placed, row, collectors, limit);
        min(limit, ray.tmax)
    });
}

/// Gives a row's collector what its ray finds in one cell up to `limit`, and returns the collector's limit.
pub(super) fn trace_placed(
    level: Supported,
    placed: &Placed,
    row: Row,
    collectors: &mut dyn Collectors,
    limit: f64,
) -> f64 {
    let (ray, rays) = (&row.ray(), row.tile.rays);
    let mut staged = StagedRay::entering_cell(placed, ray);
    let ends = rays.are_on_surface().then(|| staged.ends(placed, ray, row.deltas()));
    let single = &mut Single {
        ends: ends.as_ref(),
        ..Single::new(row.tile.scene, placed, rays, collectors.query_kind())
    };
    if single.filter(level, Start::Staged(&staged, limit)) {
        single.deliver(row, collectors)
    } else {
        row.mark_refined();
        trace_in(placed, row, collectors)
    }
}

#[derive(Clone, Copy)]
enum Start<'a> {
    /// A row that is to be checked, and staged from its own origin.
    Row(usize),
    /// A ray, and its limit in the caller's units.
    Staged(&'a StagedRay, f64),
}

struct Single<'a> {
    scene: &'a SceneData,
    placed: &'a Placed<'a>,
    rays: &'a Rays<'a>,
    query_kind: RayQueryKind,
    /// If it starts or ends on a surface.
    ends: Option<&'a [Option<End>; 2]>,
    best: StagedHit,
    count: u32,
    /// Nothing beyond this matters any more.
    limit: f32,
    /// How many primitives the filter has left.
    undecided: usize,
    /// The ray's [start](StagedRay::start) and [unit](StagedRay::unit).
    scale: [f64; 2],
}

impl Kernel<bool> for (&mut Single<'_>, Start<'_>, &mut Memory) {
    #[inline(always)]
    fn run<V: TreeLanes>(self) -> bool {
        let (single, start, memory) = self;
        let (cell, staged) = (single.placed.cell, &single.stage(start));
        single.scale = [staged.start, staged.unit];
        if staged.unit == 0.0 {
            return false;
        }
        for tree in &cell.trees {
            // One function for all kinds would take far longer to compile.
            with_kind!(tree.kind, P => if const { P::IS_SOLID } {
                apart!(V, single.trace::<V, P>(tree, staged, memory));
            } else {
                single.trace::<V, P>(tree, staged, memory);
            });
        }
        true
    }
}

impl<'a> Single<'a> {
    #[inline(always)]
    fn new(
        scene: &'a SceneData,
        placed: &'a Placed,
        rays: &'a Rays,
        query_kind: RayQueryKind,
    ) -> Self {
        let (best, count, limit, undecided, scale) = (StagedHit::NONE, 0, 0.0, 0, [0.0; 2]);
        Self { scene, placed, rays, query_kind, ends: None, best, count, limit, undecided, scale }
    }

    /// Returns `false` if the ray may be invalid, is out of the filters' range, or leaves too much undecided.
    #[inline(always)]
    fn filter(&mut self, level: Supported, start: Start) -> bool {
        let is_staged = MEMORY.with_borrow_mut(|memory| level.run((&mut *self, start, memory)));
        is_staged && self.undecided <= MOST_UNDECIDED
    }

    /// Also sets the limit. A ray that may be invalid gets no unit.
    #[inline(always)]
    fn stage(&mut self, start: Start) -> StagedRay {
        match start {
            Start::Row(row) => {
                let ray = self.rays.get(row);
                let staged = StagedRay::new(&self.placed.cell.frame, &ray, FAR_ORIGIN);
                self.limit = staged.tmax;
                StagedRay { unit: if ray.is_plainly_valid() { staged.unit } else { 0.0 }, ..staged }
            }
            Start::Staged(staged, limit) => {
                self.limit = min(staged.staged_t(limit), staged.tmax);
                *staged
            }
        }
    }

    #[inline(always)]
    fn proved_best(&self) -> Option<Proved> {
        let best = Some(self.best).filter(|best| best.key != NONE)?;
        Some(best.proved(self.placed.name(best.id()), self.scale))
    }

    /// Gives the ray's collector all that the [filter](Self::filter) has just found, and returns its limit.
    fn deliver(&self, row: Row, collectors: &mut dyn Collectors) -> f64 {
        let mut limit = match self.proved_best() {
            Some(best) => collectors.accept(row, best),
            None if self.count > 0 => collectors.accept_count(row, self.count),
            None => collectors.limit(row.index),
        };
        for at in 0..self.undecided {
            if limit >= 0.0 {
                row.mark_refined();
                let id = MEMORY.with_borrow(|memory| memory.undecided[at]);
                limit = collectors.examine(row, self.placed.name(id));
            }
        }
        limit
    }

    #[inline(always)]
    fn trace<V: TreeLanes, P: SimdPrimitive>(
        &mut self,
        tree: &Tree,
        staged: &StagedRay,
        Memory { stack, undecided }: &mut Memory,
    ) {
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
            undecided,
            kind: PhantomData::<P>,
        };
        traverse(Nodes::plain(&tree.bvh.nodes), stack, &mut visitor);
    }

    /// Classifies these `lanes` of a leaf, whose primitives have these `ids`.
    #[inline(always)]
    fn classify<V: TreeLanes, P: SimdPrimitive>(
        &mut self,
        (primitives, leaf): (&P::Lanes<V>, &Leaf),
        ray: &RayLanes<V>,
        ids: &[u32],
        mut lanes: u64,
        list: &mut [u32; MOST_UNDECIDED],
    ) {
        if !self.placed.sees_everything() {
            let is_seen = |lane: usize| self.placed.visible(ids[lane]).is_some();
            lanes = SetBits(lanes).map(|lane| u64::from(is_seen(lane)) << lane).sum();
        }
        let rules = HitRules { sides: self.rays.sides, solid: self.rays.solid };
        let unclear = match self.ends {
            Some(ends) => unclear_of::<V, P>(ends, leaf, [ray.origin, ray.direction]),
            None => 0,
        };
        let undecided = if let Some([entry, exit]) = rules.each_side::<P>(self.query_kind) {
            let (entry, exit) = (primitives.classify(ray, entry), primitives.classify(ray, exit));
            let undecided = (entry.undecided() | exit.undecided()).bits()
                | (entry.certain | exit.certain).bits() & unclear;
            self.count += (entry.certain.bits() & lanes & !undecided).count_ones();
            self.count += (exit.certain.bits() & lanes & !undecided).count_ones();
            undecided
        } else {
            let verdict = primitives.classify(ray, rules);
            let (t, error) = (verdict.t.value.to_array(), verdict.t.error.to_array());
            for lane in SetBits(verdict.certain.bits() & lanes & !unclear).map(|lane| lane % WIDTH)
            {
                let is_front = verdict.front.bits() >> lane & 1 == 1;
                self.accept(StagedHit::new(ids[lane], is_front, [t[lane], error[lane]]), list);
            }
            verdict.undecided().bits() | verdict.certain.bits() & unclear
        };
        for lane in SetBits(undecided & lanes) {
            self.defer(ids[lane], list);
        }
    }

    #[inline(always)]
    fn defer(&mut self, id: u32, list: &mut [u32; MOST_UNDECIDED]) {
        list[self.undecided % MOST_UNDECIDED] = id;
        self.undecided += 1;
        if self.undecided > MOST_UNDECIDED {
            self.limit = BLOCKED;
        }
    }

    #[inline(always)]
    fn accept(&mut self, hit: StagedHit, list: &mut [u32; MOST_UNDECIDED]) {
        match self.query_kind {
            RayQueryKind::Closest => match hit.rank(self.best, &mut self.limit) {
                (true, _) => self.best = hit,
                (_, true) => self.resolve_tie(hit, list),
                _ => {}
            },
            RayQueryKind::Any => (self.best, self.limit) = (hit, BLOCKED),
            RayQueryKind::Count
            | RayQueryKind::All
            | RayQueryKind::Contains
            | RayQueryKind::Line => self.count += 1,
        }
    }

    #[cold]
    fn resolve_tie(&mut self, other: StagedHit, list: &mut [u32; MOST_UNDECIDED]) {
        let names = |ids: [u32; 2]| ids.each(|id| self.placed.name(id));
        match self.best.tie(other, |ids| self.scene.are_plainly_coplanar(names(ids))) {
            Some(winner) => self.best = winner,
            None => self.defer(other.id(), list),
        }
    }
}

/// The primitives of a leaf that are not proved not to be near the `ends` of a `line`.
#[inline(always)]
fn unclear_of<V: TreeLanes, P: SimdPrimitive>(
    ends: &[Option<End>; 2],
    leaf: &Leaf,
    line: [[V; 3]; 2],
) -> u64 {
    apart!(V, {
        let (primitives, mut unclear) = (P::Lanes::<V>::from_leaf(leaf), 0);
        for &End { t, margin } in ends.iter().flatten() {
            unclear |= (!primitives
                .is_clear_of(line, End { t: V::splat(t), margin: V::splat(margin) }))
            .bits();
        }
        unclear
    })
}

/// Its keys are the `t` at which the ray may reach boxes.
struct AlongRay<'a, 'r, V, P> {
    single: &'a mut Single<'r>,
    undecided: &'a mut [u32; MOST_UNDECIDED],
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
        self.tree.prefetch_ids(link);
        let leaf = &Leaf::new::<P>(self.tree.rows(), link);
        let primitives = P::Lanes::<V>::from_leaf(leaf);
        let lanes = primitives.cull(&self.ray, self.drift).bits() & link.lanes();
        if lanes != 0 {
            self.ray.tmax = V::splat(min(self.single.limit * TIE_REACH, self.tmax));
            self.single.classify::<V, P>(
                (&primitives, leaf),
                &self.ray,
                &self.tree.ids[link.slots()],
                lanes,
                self.undecided,
            );
            self.slab.limit = V::splat(self.single.limit);
        }
    }

    #[inline(always)]
    fn prefetch(&self, link: Link) {
        self.tree.prefetch_child::<P>(link);
    }

    #[inline(always)]
    fn limit(&self) -> f32 {
        self.single.limit
    }
}
