//! The second stage of a build: the largest nodes are reinserted where they cost least, after Bittner, Hapala
//! and Havran (2013). That mends what splitting from the top does badly where large primitives overlap, as
//! in interiors.

use std::ops::Range;

use super::Bounds;
use super::binary::{Branch, MAX_DEPTH};
use crate::memory::{self, Result};
use crate::vector::Each;

/// One node is moved for so many boxes, up to this many nodes. More cost more time than they gain.
const BOXES_PER_MOVE: usize = 32;
const MOST_MOVES: usize = 1024;

/// The most nodes that one search for a place looks at.
const MOST_STEPS: usize = 512;

const NO_NODE: u32 = u32::MAX;

struct Node {
    bounds: Bounds,
    parent: u32,
    /// Ordered along `axis`. A leaf has none, and has `boxes` instead.
    children: [u32; 2],
    axis: u8,
    boxes: Range<u32>,
}

/// A binary tree whose nodes can be moved.
struct Linked {
    nodes: Vec<Node>,
    root: u32,
}

/// Returns the improved tree and its `order` of boxes, unless that tree would be too deep.
pub(super) fn reinsert(branches: Vec<Branch>, order: Vec<u32>) -> Result<(Vec<Branch>, Vec<u32>)> {
    let (mut tree, mut waiting) = (Linked::of(&branches)?, Vec::new());
    for node in tree.largest(MOST_MOVES.min(order.len() / BOXES_PER_MOVE))? {
        tree.reinsert(node, &mut waiting);
    }
    let mut new = (memory::with_capacity(branches.len())?, memory::with_capacity(order.len())?);
    Ok(tree
        .emit(tree.root, 0, &order, (&mut new.0, &mut new.1))
        .map_or((branches, order), |()| new))
}

impl Node {
    fn is_leaf(&self) -> bool {
        self.children[0] == NO_NODE
    }
}

impl Linked {
    fn of(branches: &[Branch]) -> Result<Self> {
        let (mut nodes, mut first) = (memory::with_capacity(branches.len())?, 0);
        for (at, &Branch { bounds, count, second, axis }) in (0..).zip(branches) {
            let children = if second == 0 { [NO_NODE; 2] } else { [at + 1, at + second] };
            nodes.push(Node {
                bounds,
                parent: NO_NODE,
                children,
                axis,
                boxes: first..first + count,
            });
            first += if second == 0 { count } else { 0 };
        }
        for (at, branch) in branches.iter().enumerate().filter(|(_, branch)| branch.second != 0) {
            (nodes[at + 1].parent, nodes[at + branch.second as usize].parent) =
                (at as u32, at as u32);
        }
        Ok(Self { nodes, root: 0 })
    }

    fn node(&mut self, at: u32) -> &mut Node {
        &mut self.nodes[at as usize]
    }

    /// Up to `count` nodes, the one of the largest area first.
    fn largest(&self, count: usize) -> Result<Vec<u32>> {
        // Numbers that are not negative are ordered as their bits are.
        let key = |(at, node): (u32, &Node)| {
            u64::from(!node.bounds.area().to_bits()) << 32 | u64::from(at)
        };
        let mut keys = memory::collect((0..).zip(&self.nodes).map(key))?;
        if count < keys.len() {
            keys.select_nth_unstable(count);
            keys.truncate(count);
        }
        keys.sort_unstable();
        memory::collect(keys.iter().map(|&key| key as u32))
    }

    /// Moves a node to where it adds least to the summed areas. `waiting` is working memory.
    fn reinsert(&mut self, at: u32, waiting: &mut Vec<(u32, f32)>) {
        let Node { bounds, parent, .. } = *self.node(at);
        if parent == NO_NODE {
            return;
        }
        let Node { children: [first, second], axis, .. } = *self.node(parent);
        let sibling = if first == at { second } else { first };
        self.replace(parent, sibling);
        self.refit_above(sibling);

        let growth = |node: &Node| node.bounds.union(bounds).area() - node.bounds.area();
        let stay =
            self.ancestors(sibling).map(|above| growth(&self.nodes[above as usize])).sum::<f32>()
                + self.node(sibling).bounds.union(bounds).area();
        // Without a clear gain it stays, or equal boxes would be strung out into a chain.
        let mut best = (0.99 * stay, sibling);
        waiting.clear();
        waiting.push((self.root, 0.0));
        for _ in 0..MOST_STEPS {
            let Some((place, above)) = waiting.pop() else { break };
            let node = &self.nodes[place as usize];
            let below = above + growth(node);
            if below + node.bounds.area() < best.0 {
                best = (below + node.bounds.area(), place);
            }
            if !node.is_leaf() && below + bounds.area() < best.0 {
                waiting.extend(node.children.each(|child| (child, below)));
            }
        }

        let place = best.1;
        self.replace(place, parent);
        (self.node(place).parent, self.node(at).parent) = (parent, parent);
        (self.node(parent).children, self.node(parent).axis) =
            if place == sibling { ([first, second], axis) } else { self.ordered([at, place]) };
        self.refit_above(at);
    }

    /// Two nodes along the axis on which their centres are farthest apart, and that axis.
    fn ordered(&self, pair @ [a, b]: [u32; 2]) -> ([u32; 2], u8) {
        let [from, to] = pair.each(|at| self.nodes[at as usize].bounds.doubled_center().min);
        let gap = |axis: u8| to[usize::from(axis)] - from[usize::from(axis)];
        let axis = (0..3)
            .fold(0, |best, axis| if gap(axis).abs() > gap(best).abs() { axis } else { best });
        (if gap(axis) < 0.0 { [b, a] } else { [a, b] }, axis)
    }

    /// Puts `new` in the place of `old`.
    fn replace(&mut self, old: u32, new: u32) {
        let parent = self.node(old).parent;
        self.node(new).parent = parent;
        if parent == NO_NODE {
            self.root = new;
        } else {
            let children = &mut self.node(parent).children;
            children[usize::from(children[1] == old)] = new;
        }
    }

    fn ancestors(&self, at: u32) -> impl Iterator<Item = u32> {
        let parent = |at: &u32| Some(self.nodes[*at as usize].parent).filter(|&it| it != NO_NODE);
        std::iter::successors(parent(&at), parent)
    }

    fn refit_above(&mut self, mut at: u32) {
        while self.node(at).parent != NO_NODE {
            at = self.node(at).parent;
            let [first, second] = self.node(at).children.each(|child| self.node(child).bounds);
            self.node(at).bounds = first.union(second);
        }
    }

    /// Appends a subtree in depth-first order, and its boxes, unless it is too deep.
    fn emit(
        &self,
        at: u32,
        depth: usize,
        old: &[u32],
        (branches, order): (&mut Vec<Branch>, &mut Vec<u32>),
    ) -> Option<()> {
        let (node, index, first) = (&self.nodes[at as usize], branches.len(), order.len());
        branches.push(Branch { bounds: node.bounds, count: 0, second: 0, axis: node.axis });
        if node.is_leaf() {
            order.extend(&old[node.boxes.start as usize..node.boxes.end as usize]);
        } else if depth == MAX_DEPTH {
            return None;
        } else {
            self.emit(node.children[0], depth + 1, old, (branches, order))?;
            branches[index].second = (branches.len() - index) as u32;
            self.emit(node.children[1], depth + 1, old, (branches, order))?;
        }
        branches[index].count = (order.len() - first) as u32;
        Some(())
    }
}
