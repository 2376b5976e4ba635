//! The search for nearest primitives: one point at a time, eight boxes or primitives a step.

use std::marker::PhantomData;

use super::Simd;
use super::filter::{Filter, SimdPrimitive, splat};
use super::leaf::Leaf;
use super::traverse::{Stack, Visitor, traverse};
use crate::backends::scalar::nearest_in;
use crate::backends::stage::StagedPoint;
use crate::bits::SetBits;
use crate::bvh::{Link, Node};
use crate::driver::Traverser;
use crate::driver::nearest::{NearestCollector, NearestQuery, staged_distance};
use crate::error_bounds::{SLAB_DRIFT, SLAB_PAD};
use crate::lanes::{Kernel, Mask, TreeLanes};
use crate::primitive::with_kind;
use crate::scene::{Placed, Tree, View};
use crate::vector::min;

impl Traverser<NearestQuery<'_>> for Simd {
    type Memory = Stack;

    fn traverse(&self, collector: &mut NearestCollector, stack: &mut Stack) {
        collector.each_cell(&mut |collector, placed| {
            let view = &placed.view();
            let exact = view.frame.point(collector.point);
            let point = StagedPoint::of(exact, view.frame.is_lossy, 0.0);
            if !point.in_filter_range || placed.cell.is_far(exact) {
                collector.refined = true;
                return nearest_in(placed, collector);
            }
            for tree in &placed.cell.trees {
                let limit = staged_distance(collector.limit(), view.frame.scale);
                with_kind!(tree.kind, P => {
                    let visitor = NearPoint { placed, view, tree, point, collector, limit, kind: PhantomData::<P> };
                    self.level.run_up_to_avx2((visitor, &mut *stack));
                });
            }
        });
    }
}

/// At most the square of the distance from a staged point to each child's box.
#[inline(always)]
pub(super) fn squared_gaps<V: TreeLanes>(node: &Node, position: [f32; 3]) -> V {
    let mut squares = V::splat(0.0);
    for (planes, at) in node.planes.iter().zip(position) {
        let pad = at.abs() * SLAB_PAD + SLAB_DRIFT;
        let gap = (V::load(&planes[0]) - V::splat(at + pad))
            .max(V::splat(at - pad) - V::load(&planes[1]));
        let gap = gap.max(V::splat(0.0));
        squares = gap.mul_add(gap, squares);
    }
    squares
}

/// Its keys are squared distances.
struct NearPoint<'a, 'w, P> {
    placed: &'a Placed<'a>,
    view: &'a View,
    tree: &'a Tree,
    point: StagedPoint,
    collector: &'a mut NearestCollector<'w>,
    /// The collector's, staged.
    limit: f32,
    kind: PhantomData<P>,
}

impl<P: SimdPrimitive> Kernel for (NearPoint<'_, '_, P>, &mut Stack) {
    #[inline(always)]
    fn run<V: TreeLanes>(self) {
        let (mut visitor, stack) = self;
        traverse::<V>(visitor.view.nodes(visitor.tree), stack, &mut visitor);
    }
}

impl<V: TreeLanes, P: SimdPrimitive> Visitor<V> for NearPoint<'_, '_, P> {
    #[inline(always)]
    fn visit_node(&self, node: &Node, _: Link) -> [V; 2] {
        [squared_gaps(node, self.point.position), V::splat(self.limit * self.limit)]
    }

    #[inline(always)]
    fn octant(&self) -> Option<usize> {
        None
    }

    #[inline(always)]
    fn visit_leaf(&mut self, link: Link) {
        let Self { placed, tree, point, .. } = *self;
        let (frame, mut room) = (&self.view.frame, None);
        let primitives = P::Lanes::<V>::from_leaf(&Leaf::placed(
            (placed, frame),
            (tree, P::KIND),
            link,
            &mut room,
        ));
        let [low, high] = primitives.distance(splat(point.position), V::splat(point.slack));
        let (lows, highs, mut bound) = (low.to_array(), high.to_array(), self.limit);
        let mut near = low.le(V::splat(bound)).bits() & link.lanes();
        if placed.sees_everything() {
            for lane in SetBits(near) {
                bound = min(highs[lane], bound);
            }
            near &= low.le(V::splat(bound)).bits();
        }
        for lane in SetBits(near) {
            if let Some(name) = placed.visible(tree.ids[link.slots().start + lane]) {
                let [low, high] = [f64::from(lows[lane]), f64::from(highs[lane])];
                self.collector.offer(name, low * frame.unit, high * frame.unit);
            }
        }
        self.limit = staged_distance(self.collector.limit(), frame.scale);
    }

    #[inline(always)]
    fn limit(&self) -> f32 {
        self.limit * self.limit
    }
}
