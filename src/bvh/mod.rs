//! Eight-wide bounding volume hierarchies (BVH8) over `f32` boxes.
//!
//! A tree knows nothing of primitives but their boxes. It sorts them into leaves, each of which has
//! [`WIDTH`] *slots* and uses at least the first.

mod binary;
mod bounds;
mod collapse;
mod cut;
mod node;
mod reinsert;
mod scale;
#[cfg(test)]
mod tests;

pub(crate) use bounds::Bounds;
pub(crate) use cut::cut;
#[cfg(feature = "simd")]
pub(crate) use node::DirSign;
pub(crate) use node::{Link, MAX_BOXES, Node, WIDTH};
pub(crate) use scale::Cost;

use crate::error::{Heed, Result};
use crate::memory::try_clone_fields;
use crate::parallel::join;

/// Bounds every tree's [`stack_size`](Bvh::stack_size).
#[cfg(any(test, feature = "simd"))]
pub(crate) const MAX_STACK: usize = (WIDTH - 1) * binary::MAX_DEPTH + 1;

/// Subtrees with fewer nodes are refitted on one thread.
const PARALLEL_NODES: usize = 256;

#[derive(Clone, Debug, Default)]
pub(crate) struct Bvh {
    /// In depth-first order: the root is first, and a subtree's nodes are consecutive, as are its leaves.
    pub nodes: Vec<Node>,
    /// The most links that a traversal can have waiting.
    #[cfg_attr(not(feature = "simd"), allow(dead_code))]
    pub stack_size: usize,
}

try_clone_fields!(Bvh { ; stack_size; nodes });

impl Bvh {
    /// Chooses a tree for at most [`MAX_BOXES`] boxes, and returns it with the box that each slot
    /// holds; a spare slot repeats the one before. The nodes have no bounds until [`refit`](Self::refit).
    pub fn build(boxes: Vec<Bounds>, heed: Heed) -> Result<(Self, Vec<u32>)> {
        if boxes.is_empty() {
            return Ok(Default::default());
        }
        let (tree, order) = binary::build(boxes, heed)?;
        heed()?;
        let (tree, order) = reinsert::reinsert(tree, order)?;
        heed()?;
        Ok(collapse::collapse(&tree, &order)?)
    }

    /// Recomputes every node's bounds. `leaf(index, data)` returns a leaf's bounds, and may
    /// rewrite its part of `data`, which has `width` rows for each leaf.
    pub fn refit(
        &mut self,
        data: &mut [[f32; WIDTH]],
        width: usize,
        leaf: &(impl Fn(usize, &mut [[f32; WIDTH]]) -> Bounds + Sync),
    ) {
        let children = self.nodes.first().map_or(0, Node::child_count);
        if let Some((root, nodes)) = self.nodes.split_first_mut() {
            let mut bounds = [Bounds::EMPTY; WIDTH];
            let part = RefitRange { nodes, first_node: 1, data, first_leaf: 0, width };
            part.refit(&root.children[..children], &mut bounds[..children], leaf);
            root.set_bounds(&bounds);
        }
    }
}

/// The nodes and leaf data below some consecutive children of a node.
struct RefitRange<'a> {
    nodes: &'a mut [Node],
    first_node: usize,
    data: &'a mut [[f32; WIDTH]],
    first_leaf: usize,
    width: usize,
}

impl RefitRange<'_> {
    /// Refits the subtrees of `links`, and puts their bounds in `out`.
    fn refit(
        self,
        links: &[Link],
        out: &mut [Bounds],
        leaf: &(impl Fn(usize, &mut [[f32; WIDTH]]) -> Bounds + Sync),
    ) {
        if let [link] = links {
            out[0] = self.refit_one(*link, leaf);
            return;
        }
        let large = self.nodes.len() >= PARALLEL_NODES;
        let (head_links, tail_links) = links.split_at(links.len() / 2);
        let (head_out, tail_out) = out.split_at_mut(head_links.len());
        let (head, tail) = self.split_before(tail_links);
        let head = || head.refit(head_links, head_out, leaf);
        let tail = || tail.refit(tail_links, tail_out, leaf);
        if large {
            join(head, tail);
        } else {
            head();
            tail();
        }
    }

    fn refit_one(
        self,
        link: Link,
        leaf: &(impl Fn(usize, &mut [[f32; WIDTH]]) -> Bounds + Sync),
    ) -> Bounds {
        let Some((node, nodes)) = self.nodes.split_first_mut() else {
            return leaf(link.leaf(), self.data);
        };
        let (children, mut bounds) = (node.child_count(), [Bounds::EMPTY; WIDTH]);
        let below = RefitRange { nodes, first_node: self.first_node + 1, ..self };
        below.refit(&node.children[..children], &mut bounds[..children], leaf);
        node.set_bounds(&bounds);
        bounds.into_iter().fold(Bounds::EMPTY, Bounds::union)
    }

    /// Splits where the subtrees of `links`, the last in this part, begin.
    fn split_before(self, links: &[Link]) -> (Self, Self) {
        let inner = links.iter().find(|link| !link.is_leaf());
        let nodes = inner.map_or(self.nodes.len(), |link| link.node() - self.first_node);
        let mut first = links[0];
        while !first.is_leaf() {
            first = self.nodes[first.node() - self.first_node].children[0];
        }
        let (Self { first_node, first_leaf, width, .. }, leaf) = (&self, first.leaf());
        let (first_node, first_leaf, width) = (*first_node, *first_leaf, *width);
        let (head_nodes, tail_nodes) = self.nodes.split_at_mut(nodes);
        let (head_data, tail_data) = self.data.split_at_mut((leaf - first_leaf) * width);
        (
            Self { nodes: head_nodes, first_node, data: head_data, first_leaf, width },
            Self {
                nodes: tail_nodes,
                first_node: first_node + nodes,
                data: tail_data,
                first_leaf: leaf,
                width,
            },
        )
    }
}
