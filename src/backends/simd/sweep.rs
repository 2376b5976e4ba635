//! Sweeps: one mover at a time through a tree whose boxes it grows, and pairs with a row for each lane.

use std::marker::PhantomData;

use super::Simd;
use super::filter::Rows;
use super::filter::sweep::{Bracket, Mover, SweepLanes, with_mover};
use super::leaf::Leaf;
use super::slab::Slab;
use super::traverse::{Stack, Visitor, traverse};
use crate::backends::Execute;
use crate::backends::scalar::sweep_in;
use crate::backends::stage::{StagedSweep, StagedSweepPairs};
use crate::bits::{SetBits, bits_where};
use crate::bvh::{DirSign, Link, Node, WIDTH};
use crate::driver::Traverser;
use crate::driver::sweep::{PAIR_BLOCK, PairVerdicts, SweepCollector, SweepPairs, SweepQuery};
use crate::geom::ConvexKind;
use crate::lanes::{Kernel, Mask, TreeLanes, apart};
use crate::primitive::{Kind, LeafRow, Triangle, with_kind};
use crate::scene::{Placed, Tree, View};
use crate::vector::{Each, max};

/// The filter that a traversal runs on its leaves.
trait LeafFilter: Copy {
    fn kind(self) -> Kind;

    fn bracket<V: TreeLanes>(self, leaf: Leaf, sweep: &SweepLanes<V>) -> Bracket<V>;
}

/// Triangles are the commonest obstacles, so each mover `M` has a traversal with that filter inlined.
#[derive(Clone, Copy)]
struct Triangles<M>(PhantomData<M>);

impl<M: Mover + Copy> LeafFilter for Triangles<M> {
    #[inline(always)]
    fn kind(self) -> Kind {
        Kind::Triangle
    }

    #[inline(always)]
    fn bracket<V: TreeLanes>(self, leaf: Leaf, sweep: &SweepLanes<V>) -> Bracket<V> {
        M::bracket::<V, Triangle>(&leaf, sweep)
    }
}

/// Any kind against any mover. Each of these filters is compiled once, for leaves and for pairs.
#[derive(Clone, Copy)]
struct Kinds(Kind, ConvexKind);

impl Kinds {
    #[inline(always)]
    fn bracket_rows<V: TreeLanes>(self, rows: Strided, sweep: &SweepLanes<V>) -> Bracket<V> {
        with_kind!(self.0, P => with_mover!(self.1, M => apart!(V, M::bracket::<V, P>(&rows, sweep))))
    }
}

impl LeafFilter for Kinds {
    #[inline(always)]
    fn kind(self) -> Kind {
        self.0
    }

    #[inline(always)]
    fn bracket<V: TreeLanes>(self, leaf: Leaf, sweep: &SweepLanes<V>) -> Bracket<V> {
        self.bracket_rows(Strided { rows: leaf.0, step: 1 }, sweep)
    }
}

/// One in each `step` of these `rows`.
struct Strided<'a> {
    rows: &'a [LeafRow],
    step: usize,
}

impl<'a> Strided<'a> {
    /// The pairs from `first` on of some columns, a lane for each.
    #[inline(always)]
    fn of_pairs(columns: &'a [[f32; PAIR_BLOCK]], first: usize) -> Self {
        Self { rows: columns.as_flattened()[first..].as_chunks().0, step: PAIR_BLOCK / WIDTH }
    }
}

impl<V: TreeLanes> Rows<V> for Strided<'_> {
    #[inline(always)]
    fn row(&self, index: usize) -> V {
        V::load(&self.rows[index * self.step])
    }
}

impl Traverser<SweepQuery<'_>> for Simd {
    type Memory = Stack;

    fn traverse(&self, collector: &mut SweepCollector, stack: &mut Stack) {
        collector.each_cell(&mut |collector, placed| {
            let view = &placed.view();
            let staged = &StagedSweep::new(&view.frame, &collector.sweep);
            if !staged.in_filter_range {
                collector.refined = true;
                return sweep_in(placed, collector);
            }
            for tree in &placed.cell.trees {
                let part = PlacedTree { placed, view, tree, staged };
                let (level, mover, memory) =
                    (self.level, collector.mover, (&mut *collector, &mut *stack));
                match tree.kind {
                    Kind::Triangle => with_mover!(mover, M => {
                        level.run_up_to_avx2((part, Triangles::<M>(PhantomData), memory));
                    }),
                    kind => level.run_up_to_avx2((part, Kinds(kind, mover), memory)),
                }
            }
        });
    }
}

/// One tree of a cell, and the sweep in the frame of its view.
#[derive(Clone, Copy)]
struct PlacedTree<'a> {
    placed: &'a Placed<'a>,
    view: &'a View,
    tree: &'a Tree,
    staged: &'a StagedSweep,
}

impl<F: LeafFilter> Kernel for (PlacedTree<'_>, F, (&mut SweepCollector<'_>, &mut Stack)) {
    #[inline(always)]
    fn run<V: TreeLanes>(self) {
        let (part, filter, (collector, stack)) = self;
        let StagedSweep { origin, motion, core, radius, slack, stretch, .. } = *part.staged;
        let (limit, dir_signs) =
            (stretch.staged_limit(collector.limit()), motion.each(DirSign::of));
        let slab = Slab::<V>::splat(&Slab::new(
            origin,
            motion,
            core.each(|side| side.abs() + (radius + slack)),
            0.0,
            limit,
        ));
        let mut visitor = AlongPath { part, filter, collector, slab, dir_signs, limit };
        traverse(part.view.nodes(part.tree), stack, &mut visitor);
    }
}

/// Its keys are the times at which the mover may reach boxes.
struct AlongPath<'a, 'w, V, F> {
    part: PlacedTree<'a>,
    filter: F,
    collector: &'a mut SweepCollector<'w>,
    slab: Slab<V>,
    dir_signs: [DirSign; 3],
    /// The collector's, staged.
    limit: f32,
}

impl<V: TreeLanes, F: LeafFilter> Visitor<V> for AlongPath<'_, '_, V, F> {
    #[inline(always)]
    fn visit_node(&self, node: &Node, _: Link) -> [V; 2] {
        self.slab.spans(node, self.dir_signs)
    }

    #[inline(always)]
    fn octant(&self) -> Option<usize> {
        Some(DirSign::octant(self.dir_signs))
    }

    #[inline(always)]
    fn visit_leaf(&mut self, link: Link) {
        let AlongPath {
            part: PlacedTree { placed, view, tree, staged },
            collector,
            slab,
            limit,
            filter,
            ..
        } = self;
        let sweep = SweepLanes::splat(staged, *limit, collector.sweep.sides);
        tree.prefetch_ids(link);
        let Bracket { possible, low, high } = filter.bracket::<V>(
            Leaf::placed((placed, &view.frame), (tree, filter.kind()), link, &mut None),
            &sweep,
        );
        let mut lanes = possible.bits() & link.lanes();
        if lanes == 0 {
            return;
        }
        if placed.sees_everything() {
            // This only spares the offers that the search would drop.
            let soonest = max(-(V::splat(0.0) - high).greatest(), 0.0);
            lanes &= low.le(V::splat(staged.stretch.limit_after(soonest))).bits();
        }
        let (lows, highs) = (low.to_array(), high.to_array());
        for lane in SetBits(lanes) {
            let id = tree.ids[link.slots().start + lane];
            if let Some(name) = placed.visible(id) {
                placed.prefetch_shape(id);
                let [low, high] = staged.stretch.bracket([lows[lane % WIDTH], highs[lane % WIDTH]]);
                collector.offer(name, low, high);
            }
        }
        *limit = staged.stretch.staged_limit(collector.limit());
        slab.limit = V::splat(*limit);
    }

    #[inline(always)]
    fn prefetch(&self, link: Link) {
        with_kind!(self.filter.kind(), P => self.part.tree.prefetch_child::<P>(link));
    }

    #[inline(always)]
    fn limit(&self) -> f32 {
        self.limit
    }
}

impl Traverser<SweepPairs<'_>> for Simd {
    type Memory = ();

    fn traverse(&self, verdicts: &mut PairVerdicts, (): &mut ()) {
        let PairVerdicts { pairs, ref rows, .. } = *verdicts;
        let staged = self.isa().vectorized(
            #[inline(always)]
            || StagedSweepPairs::new(self.isa(), pairs, rows.start, rows.len()),
        );
        self.level.run_up_to_avx2((&staged, verdicts));
    }
}

impl Kernel for (&StagedSweepPairs, &mut PairVerdicts<'_>) {
    #[inline(always)]
    fn run<V: TreeLanes>(self) {
        let ((staged, verdicts), mut may_hit, mut hits) = (self, 0, 0);
        let kinds = Kinds(verdicts.pairs.shapes.kind, verdicts.pairs.mover);
        for first in (0..PAIR_BLOCK).step_by(V::COUNT) {
            let (motion, sizes) =
                (Strided::of_pairs(&staged.motion, first), Strided::of_pairs(&staged.sizes, first));
            let sweep = SweepLanes::<V>::from_origin(
                motion.point(0),
                (sizes.point(0), sizes.row(3)),
                verdicts.pairs.sweeps.movers.sides,
            );
            let found =
                kinds.bracket_rows::<V>(Strided::of_pairs(&staged.primitives, first), &sweep);
            may_hit |= found.possible.bits() << first;
            hits |= (found.possible & found.high.le(sweep.limit)).bits() << first;
        }
        let in_range = bits_where(&staged.in_filter_range, |it| it);
        (verdicts.misses, verdicts.hits) = (in_range & !may_hit, in_range & hits);
    }
}
