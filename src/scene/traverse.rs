//! The plain traversal of one tree, and what the traversals of one tree and of two ask of their visitors.

use std::array::from_fn;

use super::Tree;
use crate::bvh::{Link, Node, WIDTH};
use crate::error_bounds::SLAB_DRIFT;
use crate::geom::Frame;
use crate::primitive::Aabb;
use crate::vector::Each;

/// A node's children in the order of their visits, each with the least `t` or distance in its box. One that
/// needs no visit is [`Link::NONE`].
pub(crate) type Children = [(Link, f64); WIDTH];

pub(crate) trait Visitor {
    fn visit_node(&self, node: &Node) -> Children;

    fn visit_primitive(&mut self, id: u32);

    /// A box that begins beyond this is passed over.
    fn limit(&self) -> f64;
}

/// Takes pairs of primitives, from a tree that stands and one that moves.
pub(crate) trait PairVisitor {
    /// Whether a primitive of the standing tree can matter at all.
    #[cfg(feature = "simd")]
    fn wants(&self, standing: u32) -> bool;

    fn visit_pair(&mut self, standing: u32, moving: u32);

    /// Boxes that first touch after this time are passed over. It is negative once all are.
    fn limit(&self) -> f64;
}

impl Tree {
    /// Depth first.
    pub fn traverse(&self, visitor: &mut impl Visitor) {
        self.traverse_below(Link::ROOT, visitor);
    }

    fn traverse_below(&self, link: Link, visitor: &mut impl Visitor) {
        if link.is_leaf() {
            return self.ids[link.slots()].iter().for_each(|&id| visitor.visit_primitive(id));
        }
        for &(child, entry) in &visitor.visit_node(&self.bvh.nodes[link.node()]) {
            if child != Link::NONE && entry <= visitor.limit() {
                self.traverse_below(child, visitor);
            }
        }
    }

    /// Visits all primitives with a corner or a centre in `region` or on both sides of it, and others of
    /// their leaves. The region reaches `f32` by the roundings that their points did, which keep order.
    pub fn near(&self, frame: &Frame, region: Aabb, visit: &mut dyn FnMut(u32)) {
        let low = frame.point(region.min).each(|at| at as f32 - SLAB_DRIFT);
        let high = frame.point(region.max).each(|at| at as f32 + SLAB_DRIFT);
        self.traverse(&mut InRegion { low, high, visit });
    }
}

struct InRegion<'a> {
    low: [f32; 3],
    high: [f32; 3],
    visit: &'a mut dyn FnMut(u32),
}

impl Visitor for InRegion<'_> {
    #[inline(always)]
    fn visit_node(&self, node: &Node) -> Children {
        let mut children = node.children;
        for (axis, [lows, highs]) in node.planes.iter().enumerate() {
            for (at, child) in children.iter_mut().enumerate() {
                let meets = (lows[at] <= self.high[axis]) & (highs[at] >= self.low[axis]);
                *child = if meets { *child } else { Link::NONE };
            }
        }
        from_fn(|at| (children[at], 0.0))
    }

    fn visit_primitive(&mut self, id: u32) {
        (self.visit)(id);
    }

    fn limit(&self) -> f64 {
        0.0
    }
}
