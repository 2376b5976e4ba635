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
use crate::lanes::{Kernel, Lanes, Mask, TreeLanes};
use crate::primitive::{Primitive, with_kind};
use crate::scene::{Placed, Tree, View};
use crate::vector::{Each, max};

/// `work`, for primitives `P` and movers `M`.
struct For<W, P, M>(W, PhantomData<(P, M)>);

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
                with_kind!(tree.kind, P => with_mover!(collector.mover, M => {
                    self.level.run(For::<_, P, M>((part, &mut *collector, &mut *stack), PhantomData));
                }));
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

impl<P: Primitive, M: Mover> Kernel
    for For<(PlacedTree<'_>, &mut SweepCollector<'_>, &mut Stack), P, M>
{
    #[inline(always)]
    fn run<V: TreeLanes>(self) {
        let (part, collector, stack) = self.0;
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
        let visitor = AlongPath { part, collector, slab, dir_signs, limit };
        traverse(part.view.nodes(part.tree), stack, &mut For::<_, P, M>(visitor, PhantomData));
    }
}

/// Its keys are the times at which the mover may reach boxes.
struct AlongPath<'a, 'w, V> {
    part: PlacedTree<'a>,
    collector: &'a mut SweepCollector<'w>,
    slab: Slab<V>,
    dir_signs: [DirSign; 3],
    /// The collector's, staged.
    limit: f32,
}

impl<V: TreeLanes, P: Primitive, M: Mover> Visitor<V> for For<AlongPath<'_, '_, V>, P, M> {
    #[inline(always)]
    fn visit_node(&self, node: &Node, _: Link) -> [V; 2] {
        self.0.slab.spans(node, self.0.dir_signs)
    }

    #[inline(always)]
    fn octant(&self) -> Option<usize> {
        Some(DirSign::octant(self.0.dir_signs))
    }

    #[inline(always)]
    fn visit_leaf(&mut self, link: Link) {
        let AlongPath {
            part: PlacedTree { placed, view, tree, staged },
            collector,
            slab,
            limit,
            ..
        } = &mut self.0;
        let sweep = SweepLanes::splat(staged, *limit, collector.sweep.sides);
        tree.prefetch_ids(link);
        let Bracket { possible, low, high } = M::bracket::<V, P>(
            &Leaf::placed::<P>((placed, &view.frame), tree, link, &mut None),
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
        self.0.part.tree.prefetch_child::<P>(link);
    }

    #[inline(always)]
    fn limit(&self) -> f32 {
        self.0.limit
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
        with_kind!(pairs.shapes.kind, P => with_mover!(pairs.mover, M => {
            self.level.run(For::<_, P, M>((&staged, &mut *verdicts), PhantomData));
        }));
    }
}

/// The rows from `.1` on of some columns, a lane for each.
struct Group<'a>(&'a [[f32; PAIR_BLOCK]], usize);

impl<V: Lanes> Rows<V> for Group<'_> {
    #[inline(always)]
    fn row(&self, column: usize) -> V {
        V::load(&self.0[column][self.1..])
    }
}

impl<P: Primitive, M: Mover> Kernel for For<(&StagedSweepPairs, &mut PairVerdicts<'_>), P, M> {
    #[inline(always)]
    fn run<V: TreeLanes>(self) {
        let ((staged, verdicts), mut may_hit, mut hits) = (self.0, 0, 0);
        for first in (0..PAIR_BLOCK).step_by(V::COUNT) {
            let (motion, sizes) = (Group(&staged.motion, first), Group(&staged.sizes, first));
            let sweep = SweepLanes::from_origin(
                motion.point(0),
                (sizes.point(0), sizes.row(3)),
                verdicts.pairs.sweeps.movers.sides,
            );
            let found = M::bracket::<V, P>(&Group(&staged.primitives, first), &sweep);
            may_hit |= found.possible.bits() << first;
            hits |= (found.possible & found.high.le(sweep.limit)).bits() << first;
        }
        let in_range = bits_where(&staged.in_filter_range, |it| it);
        (verdicts.misses, verdicts.hits) = (in_range & !may_hit, in_range & hits);
    }
}
