//! The search for the primitives within a radius: one point at a time, eight boxes or primitives a step.

use std::marker::PhantomData;

use super::Simd;
use super::filter::{Filter, SimdPrimitive, splat};
use super::leaf::Leaf;
use super::nearest::squared_gaps;
use super::traverse::{Stack, Visitor, traverse};
use crate::backends::scalar::within_in;
use crate::backends::stage::StagedPoint;
use crate::bits::SetBits;
use crate::bvh::{Link, Node};
use crate::driver::Traverser;
use crate::driver::nearest::{staged_distance, staged_distance_below};
use crate::driver::within::{WithinCollector, WithinQuery};
use crate::lanes::{Kernel, Mask, TreeLanes};
use crate::primitive::with_kind;
use crate::scene::{Placed, Tree, View};

impl Traverser<WithinQuery<'_>> for Simd {
    type Memory = Stack;

    fn traverse(&self, collector: &mut WithinCollector, stack: &mut Stack) {
        collector.each_cell(&mut |collector, placed| {
            let view = &placed.view();
            let point = StagedPoint::of(view.frame.point(collector.point), view.frame.is_lossy, 0.0);
            if !point.in_filter_range {
                collector.refined = true;
                return within_in(placed, collector);
            }
            let (radius, scale) = (collector.radius, view.frame.scale);
            let radii = [staged_distance_below(radius, scale), staged_distance(radius, scale)];
            for tree in &placed.cell.trees {
                with_kind!(tree.kind, P => {
                    let visitor = InBall { placed, view, tree, point, collector, radii, kind: PhantomData::<P> };
                    self.level.run_up_to_avx2((visitor, &mut *stack));
                });
            }
        });
    }
}

/// Its keys are squared distances.
struct InBall<'a, 'w, P> {
    placed: &'a Placed<'a>,
    view: &'a View,
    tree: &'a Tree,
    point: StagedPoint,
    collector: &'a mut WithinCollector<'w>,
    /// The radius, staged: rounded down and up.
    radii: [f32; 2],
    kind: PhantomData<P>,
}

impl<P: SimdPrimitive> Kernel for (InBall<'_, '_, P>, &mut Stack) {
    #[inline(always)]
    fn run<V: TreeLanes>(self) {
        let (mut visitor, stack) = self;
        traverse::<V>(visitor.view.nodes(visitor.tree), stack, &mut visitor);
    }
}

impl<V: TreeLanes, P: SimdPrimitive> Visitor<V> for InBall<'_, '_, P> {
    #[inline(always)]
    fn visit_node(&self, node: &Node, _: Link) -> [V; 2] {
        [squared_gaps(node, self.point.position), V::splat(Visitor::<V>::limit(self))]
    }

    /// Any order will do, and a stored one costs least.
    #[inline(always)]
    fn octant(&self) -> Option<usize> {
        Some(0)
    }

    #[inline(always)]
    fn visit_leaf(&mut self, link: Link) {
        let Self { placed, tree, point, radii: [least, most], .. } = *self;
        let mut room = None;
        let leaf = Leaf::placed((placed, &self.view.frame), (tree, P::KIND), link, &mut room);
        let primitives = P::Lanes::<V>::from_leaf(&leaf);
        let [low, high] = primitives.solid_distance(splat(point.position), V::splat(point.slack));
        let (certain, ids) = (high.le(V::splat(least)).bits(), &tree.ids[link.slots()]);
        for lane in SetBits(low.le(V::splat(most)).bits() & link.lanes()) {
            if !placed.sees(ids[lane]) {
            } else if certain >> lane & 1 == 1 {
                self.collector.accept(ids[lane]);
            } else {
                self.collector.refined = true;
                self.collector.examine(placed, ids[lane]);
            }
        }
    }

    #[inline(always)]
    fn limit(&self) -> f32 {
        self.radii[1] * self.radii[1]
    }
}
