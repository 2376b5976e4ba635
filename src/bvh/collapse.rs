//! The last stage of a build: the binary tree becomes the wide one of least surface area.
//!
//! This is the dynamic programme of Ylitie, Karras and Laine (2017). The leaves are given, so the
//! cost is the summed area of the wide nodes.

use bytemuck::Zeroable;

use super::binary::Branch;
use super::{Bvh, Link, Node, WIDTH};
use crate::memory::{self, Result, TryGrow};

/// What each box below a node adds to its cost, relative to the root's area. Where areas are negligible,
/// this still keeps the tree shallow.
const DEPTH_COST: f32 = 1e-9;

/// Returns the tree, and the box in each slot. `order` has the boxes in the order of the leaves.
pub(super) fn collapse(binary: &[Branch], order: &[u32]) -> Result<(Bvh, Vec<u32>)> {
    let slots = memory::with_huge_pages(binary.len().div_ceil(2) * WIDTH)?;
    let mut builder = Builder { binary, plans: plan(binary)?, order, nodes: Vec::new(), slots };
    let stack_size = builder.emit_node(0)?;
    let mut nodes = memory::with_huge_pages(builder.nodes.len())?;
    nodes.append(&mut builder.nodes);
    Ok((Bvh { nodes, stack_size }, builder.slots))
}

/// `plan[k]`: when a subtree may take `k + 1` places of a wide node, how many of them go to its first
/// child; 0 if it takes a single place.
type Plan = [u8; WIDTH];

fn plan(binary: &[Branch]) -> Result<Vec<Plan>> {
    let mut plans = memory::filled([0; WIDTH], binary.len())?;
    // The costs of the subtrees whose parent is still to come, by the number of places less one.
    let mut waiting: Vec<[f32; WIDTH]> = Vec::new();
    for (branch, plan) in binary.iter().zip(&mut plans).rev() {
        let mut costs = [0.0; WIDTH];
        if branch.second != 0 {
            let (first, second) = (waiting[waiting.len() - 1], waiting[waiting.len() - 2]);
            waiting.truncate(waiting.len() - 2);
            for k in 1..WIDTH {
                costs[k] = f32::INFINITY;
                for share in 0..k {
                    let cost = first[share] + second[k - 1 - share];
                    if cost < costs[k] {
                        (costs[k], plan[k]) = (cost, share as u8 + 1);
                    }
                }
            }
            let own = branch.bounds.area()
                + (binary[0].bounds.area() * DEPTH_COST).max(1e-30) * branch.count as f32;
            costs[0] = costs[WIDTH - 1] + own;
            for k in 1..WIDTH - 1 {
                if costs[0] < costs[k] {
                    (costs[k], plan[k]) = (costs[0], 0);
                }
            }
        }
        waiting.push(costs);
    }
    Ok(plans)
}

struct Builder<'a> {
    binary: &'a [Branch],
    plans: Vec<Plan>,
    /// The boxes that have no slot yet.
    order: &'a [u32],
    nodes: Vec<Node>,
    slots: Vec<u32>,
}

/// The binary nodes that become one wide node's children.
#[derive(Default)]
struct Children {
    branches: [usize; WIDTH],
    count: usize,
}

impl Builder<'_> {
    /// Appends the wide node for binary node `at` and all below it. Returns the stack that it needs.
    fn emit_node(&mut self, at: usize) -> Result<usize> {
        let mut children = Children::default();
        let mut orders = self.gather(at, WIDTH, &mut children);
        for place in children.count..WIDTH {
            orders = orders.map(|order| order | (place as u32) << (4 * place));
        }
        let index = self.nodes.len();
        self.nodes.try_push(Node { children: [Link::NONE; WIDTH], orders, ..Node::zeroed() })?;
        let mut deepest = 1;
        for (place, &child) in children.branches[..children.count].iter().enumerate() {
            let Branch { count, second, .. } = self.binary[child];
            if second == 0 {
                let boxes;
                (boxes, self.order) = self.order.split_at(count as usize);
                self.nodes[index].children[place] =
                    Link::to_leaf(self.slots.len() / WIDTH, boxes.len());
                self.slots.extend((0..WIDTH).map(|slot| boxes[slot.min(boxes.len() - 1)]));
            } else {
                self.nodes[index].children[place] = Link::to_node(self.nodes.len());
                deepest = deepest.max(self.emit_node(child)?);
            }
        }
        Ok(children.count - 1 + deepest)
    }

    /// Adds the children that binary node `at` becomes when given `places`. Returns their order for
    /// each octant, as in [`Node::orders`].
    fn gather(&self, at: usize, places: usize, children: &mut Children) -> [u32; 8] {
        let (start, share) = (children.count, usize::from(self.plans[at][places - 1]));
        if share == 0 {
            children.branches[start] = at;
            children.count += 1;
            return [start as u32; 8];
        }
        let Branch { second, axis, .. } = self.binary[at];
        let low = self.gather(at + 1, share, children);
        let middle = children.count;
        let high = self.gather(at + second as usize, places - share, children);
        std::array::from_fn(|octant| match octant >> axis & 1 {
            0 => high[octant] | low[octant] << (4 * (children.count - middle)),
            _ => low[octant] | high[octant] << (4 * (middle - start)),
        })
    }
}
