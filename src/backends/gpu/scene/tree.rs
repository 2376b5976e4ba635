//! Derives the device's tree from the host's. No other file of this backend reads that.
//!
//! Each of the host's nodes becomes a node, and so does each of its leaves, with a box for every
//! primitive: one thread tests eight boxes far sooner than eight triangles. A node depends only on
//! the one that it comes from, so a refit can encode them in any order.

use std::array::from_fn;
use std::ops::Range;

use bytemuck::Zeroable;

use super::node::{Boxes, CHILDREN, Node};
use crate::bvh::Link;
use crate::memory::{self, Result};
use crate::primitive::{Kind, Primitive, with_kind};
use crate::scene::{Members, Tree};

/// A primitive is its leaf numbers, its id and its member.
pub(in super::super) const fn primitive_words(kind: Kind) -> usize {
    kind.leaf_width() + 2
}

/// The structure of a device's tree, which a refit keeps.
pub(super) struct Skeleton {
    /// In blocks of eight siblings, depth first. The root is alone in the first.
    sources: Vec<Source>,
    pub primitives: usize,
}

/// What a node is made from.
#[derive(Clone, Copy)]
struct Source {
    /// [`Link::NONE`] in a place that is not in use.
    link: Link,
    /// As [`Node::children`].
    children: u32,
    /// How many primitives the nodes before this one hold.
    first_primitive: u32,
    /// For each place, the child of the host's node that it has the box of.
    order: [u8; CHILDREN],
}

const UNUSED: Source =
    Source { link: Link::NONE, children: 0, first_primitive: 0, order: [0; CHILDREN] };

impl Skeleton {
    /// The members' masks take the places of the first primitives.
    pub fn of(tree: &Tree, members: &Members) -> Result<Self> {
        let primitives = members.masks().len().div_ceil(primitive_words(tree.kind));
        let sources = memory::with_capacity((tree.bvh.nodes.len() + 1) * CHILDREN)?;
        let mut skeleton = Self { sources, primitives };
        skeleton.sources.resize(CHILDREN, UNUSED);
        skeleton.sources[0].link = Link::ROOT;
        skeleton.expand(tree, 0);
        for source in &mut skeleton.sources {
            source.first_primitive = skeleton.primitives as u32;
            if source.link.is_leaf() && source.link != Link::NONE {
                let count = source.link.slots().len();
                source.children = Node::link_primitives(skeleton.primitives, count);
                skeleton.primitives += count;
            }
        }
        Ok(skeleton)
    }

    pub fn nodes(&self) -> usize {
        self.sources.len()
    }

    /// Appends the blocks below node `at`.
    fn expand(&mut self, tree: &Tree, at: usize) {
        let node = &tree.bvh.nodes[self.sources[at].link.node()];
        let (first, count) = (self.sources.len(), node.child_count());
        let order = by_octant(&node.planes, count);
        let places = (0..CHILDREN)
            .map(|child_index| u8::from(order[child_index] < count) << child_index)
            .sum();
        self.sources[at].children = Node::link_nodes(first / CHILDREN, places);
        self.sources[at].order = order.map(|child| child.min(count - 1) as u8);
        self.sources.extend(order.map(|child| Source { link: node.children[child], ..UNUSED }));
        for child in first..first + CHILDREN {
            if !self.sources[child].link.is_leaf() {
                self.expand(tree, child);
            }
        }
    }

    /// Some of the nodes, as `tree` is now, with the primitives that they hold. The tree begins at this block of
    /// nodes, and at this primitive.
    pub fn encode(
        &self,
        tree: &Tree,
        members: &Members,
        nodes: Range<usize>,
        [block, primitive]: [usize; 2],
    ) -> Result<EncodedNodes> {
        let sources = &self.sources[nodes];
        let mut part = EncodedNodes {
            nodes: memory::with_capacity(sources.len())?,
            first_primitive: sources[0].first_primitive as usize,
            words: memory::with_capacity(sources.len() * CHILDREN * primitive_words(tree.kind))?,
        };
        let pack = with_kind!(tree.kind, P => pack::<P, { primitive_words(P::KIND) }>);
        for &Source { link, children, order, .. } in sources {
            part.nodes.push(if link == Link::NONE {
                Node::zeroed()
            } else if link.is_leaf() {
                let children = children + (Node::link_primitives(primitive, 1) - Node::LEAF_BIT);
                Node::around(&pack(tree, members, link, &mut part.words), children)
            } else {
                let in_order = |planes: [f32; CHILDREN]| order.map(|child| planes[child as usize]);
                let planes = tree.bvh.nodes[link.node()].planes;
                Node::around(
                    &planes.map(|sides| sides.map(in_order)),
                    children + Node::link_nodes(block, 0),
                )
            });
        }
        Ok(part)
    }
}

/// Consecutive nodes, and their primitives.
pub(super) struct EncodedNodes {
    pub nodes: Vec<Node>,
    pub first_primitive: usize,
    pub words: Vec<u32>,
}

/// Appends a leaf's primitives of `WORDS` each, and returns their boxes, short of rounding.
fn pack<P: Primitive, const WORDS: usize>(
    tree: &Tree,
    members: &Members,
    leaf: Link,
    words: &mut Vec<u32>,
) -> Boxes {
    let rows = &tree.rows()[leaf.leaf() * (WORDS - 2)..][..WORDS - 2];
    for (lane, &id) in tree.ids[leaf.slots()].iter().enumerate().take(CHILDREN) {
        let mut primitive = [id; WORDS];
        primitive.iter_mut().zip(rows).for_each(|(word, row)| *word = row[lane].to_bits());
        primitive[WORDS - 1] = members.resolve(id).0 as u32;
        words.extend_from_slice(&primitive);
    }
    [P::leaf_bounds(rows, 0), P::leaf_bounds(rows, 1), P::leaf_bounds(rows, 2)]
}

/// The child for each place, or from `count` on none. Bit `axis` of a place is set for the children
/// that lie high on that axis, so a ray meets them roughly in the order of place XOR its octant.
pub(super) fn by_octant(boxes: &Boxes, count: usize) -> [usize; CHILDREN] {
    let mut fits = [[0.0; CHILDREN]; CHILDREN];
    for (axis, [lows, highs]) in boxes.iter().enumerate() {
        let center = |child: usize| lows[child] + highs[child];
        let mean = (0..count).map(center).sum::<f32>() / count as f32;
        for (child, fits) in fits.iter_mut().enumerate().take(count) {
            let offset = center(child) - mean;
            for (child_index, fit) in fits.iter_mut().enumerate() {
                *fit += if child_index >> axis & 1 == 1 { offset } else { -offset };
            }
        }
    }
    let mut order: [usize; CHILDREN] = from_fn(|child_index| child_index);
    for _ in 0..CHILDREN {
        let before = order;
        for (a, b) in (0..CHILDREN).flat_map(|a| (0..a).map(move |b| (a, b))) {
            if fits[order[a]][b] + fits[order[b]][a] > fits[order[a]][a] + fits[order[b]][b] {
                order.swap(a, b);
            }
        }
        if order == before {
            break;
        }
    }
    order
}
