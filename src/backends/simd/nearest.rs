//! The search for nearest primitives: one point at a time, eight boxes or primitives a step.

use std::marker::PhantomData;

use super::Simd;
use super::filter::{Filter, SimdPrimitive, splat};
use super::leaf::Leaf;
use super::traverse::{Stack, Visitor, traverse};
use crate::backends::scalar::nearest_row;
use crate::backends::stage::StagedPoint;
use crate::bits::SetBits;
use crate::bvh::{Link, Node};
use crate::driver::Traverser;
use crate::driver::nearest::{NearestCollector, NearestQuery};
use crate::error_bounds::{SLAB_DRIFT, SLAB_PAD};
use crate::lanes::{Kernel, Mask, TreeLanes};
use crate::primitive::with_kind;
use crate::scene::Tree;
use crate::vector::min;

impl Traverser<NearestQuery<'_>> for Simd {
    type Memory = Stack;

    fn traverse(&self, collector: &mut NearestCollector, stack: &mut Stack) {
        let (scene, point) =
            (collector.scene, StagedPoint::new(collector.scene.frame(), collector.point));
        if !point.in_filter_range {
            collector.refined = true;
            return nearest_row(collector);
        }
        for tree in scene.trees() {
            let limit = collector.staged_limit();
            with_kind!(tree.kind, P => {
                self.level.run_up_to_avx2((NearPoint { tree, point, collector, limit, kind: PhantomData::<P> }, &mut *stack));
            });
        }
    }
}

/// Its keys are squared distances.
struct NearPoint<'a, 'w, P> {
    tree: &'a Tree,
    point: StagedPoint,
    collector: &'a mut NearestCollector<'w>,
    /// As [`NearestCollector::staged_limit`].
    limit: f32,
    kind: PhantomData<P>,
}

impl<P: SimdPrimitive> Kernel for (NearPoint<'_, '_, P>, &mut Stack) {
    #[inline(always)]
    fn run<V: TreeLanes>(self) {
        let (mut visitor, stack) = self;
        traverse::<V, _>(&visitor.tree.bvh.nodes, stack, &mut visitor);
    }
}

impl<V: TreeLanes, P: SimdPrimitive> Visitor<V> for NearPoint<'_, '_, P> {
    #[inline(always)]
    fn visit_node(&self, node: &Node, _: Link) -> [V; 2] {
        let mut squares = V::splat(0.0);
        for (planes, at) in node.planes.iter().zip(self.point.position) {
            let pad = at.abs() * SLAB_PAD + SLAB_DRIFT;
            let gap = (V::load(&planes[0]) - V::splat(at + pad))
                .max(V::splat(at - pad) - V::load(&planes[1]));
            let gap = gap.max(V::splat(0.0));
            squares = gap.mul_add(gap, squares);
        }
        [squares, V::splat(self.limit * self.limit)]
    }

    #[inline(always)]
    fn octant(&self) -> Option<usize> {
        None
    }

    #[inline(always)]
    fn visit_leaf(&mut self, link: Link) {
        let (tree, point, unit) = (self.tree, self.point, self.collector.scene.frame().unit);
        let primitives = P::Lanes::<V>::from_leaf(&Leaf::new::<P>(tree.rows(), link));
        let [low, high] = primitives.distance(splat(point.position), V::splat(point.slack));
        let (lows, highs, mut bound) = (low.to_array(), high.to_array(), self.limit);
        let mut near = low.le(V::splat(bound)).bits() & link.lanes();
        if self.collector.sees_everything() {
            for lane in SetBits(near) {
                bound = min(highs[lane], bound);
            }
            near &= low.le(V::splat(bound)).bits();
        }
        for lane in SetBits(near) {
            let id = tree.ids[link.slots().start + lane];
            self.collector.offer(id, f64::from(lows[lane]) * unit, f64::from(highs[lane]) * unit);
        }
        self.limit = self.collector.staged_limit();
    }

    #[inline(always)]
    fn limit(&self) -> f32 {
        self.limit * self.limit
    }
}
