//! The plain traversal of one tree, and what the traversals of one tree and of two ask of their visitors.

use std::array::from_fn;
use std::borrow::Cow;

use super::Placed;
use super::view::BoxMap;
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

    fn visit_leaf(&mut self, link: Link);

    /// A box that begins beyond this is passed over.
    fn limit(&self) -> f64;
}

/// Takes pairs of primitives, from a tree that stands and one that moves. The first is of the `placed` cell.
pub(crate) trait PairVisitor {
    /// Whether a primitive of the standing tree can matter at all.
    #[cfg(feature = "simd")]
    fn wants(&self, placed: &Placed, standing: u32) -> bool;

    fn visit_pair(&mut self, placed: &Placed, standing: u32, moving: u32);

    /// Boxes that first touch after this time are passed over. It is negative once all are.
    fn limit(&self) -> f64;
}

/// The nodes of a tree, and the map of their boxes if it has a pose.
#[derive(Clone, Copy)]
pub(crate) struct Nodes<'a> {
    pub all: &'a [Node],
    pub map: Option<&'a BoxMap>,
}

impl<'a> Nodes<'a> {
    #[inline(always)]
    pub fn plain(all: &'a [Node]) -> Self {
        Self { all, map: None }
    }

    #[inline(always)]
    pub fn get(self, link: Link) -> Cow<'a, Node> {
        #[inline(never)]
        fn mapped(map: &BoxMap, node: &Node) -> Node {
            map.apply(node)
        }
        let node = &self.all[link.node()];
        self.map.map_or(Cow::Borrowed(node), |map| Cow::Owned(mapped(map, node)))
    }

    /// Depth first.
    pub fn traverse(self, visitor: &mut impl Visitor) {
        self.traverse_below(Link::ROOT, visitor);
    }

    fn traverse_below(self, link: Link, visitor: &mut impl Visitor) {
        if link.is_leaf() {
            return visitor.visit_leaf(link);
        }
        for &(child, entry) in &visitor.visit_node(&self.get(link)) {
            if child != Link::NONE && entry <= visitor.limit() {
                self.traverse_below(child, visitor);
            }
        }
    }

    /// Visits all leaves with a corner or a centre in `region` or on both sides of it, and perhaps others. The
    /// region reaches `f32` by the roundings that their points did, which keep order.
    pub fn near(self, frame: &Frame, region: Aabb, visit: &mut dyn FnMut(Link)) {
        let low = frame.point(region.min).each(|at| at as f32 - SLAB_DRIFT);
        let high = frame.point(region.max).each(|at| at as f32 + SLAB_DRIFT);
        self.traverse(&mut InRegion { low, high, visit });
    }
}

struct InRegion<'a> {
    low: [f32; 3],
    high: [f32; 3],
    visit: &'a mut dyn FnMut(Link),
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

    fn visit_leaf(&mut self, link: Link) {
        (self.visit)(link);
    }

    fn limit(&self) -> f64 {
        0.0
    }
}
