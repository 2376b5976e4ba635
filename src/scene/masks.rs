//! The objects' masks throughout a tree, so that a traversal skips what its ray cannot see.

use super::SceneData;
use crate::bvh::{Bvh, Link, WIDTH};

#[derive(Clone, Debug)]
pub(crate) struct Masks {
    /// For each child of each node, the union of the masks below it.
    pub nodes: Vec<[u32; WIDTH]>,
    /// The mask in each slot of each leaf.
    pub slots: Vec<[u32; WIDTH]>,
}

impl Masks {
    pub(super) fn of(bvh: &Bvh, leaves: &[[u32; WIDTH]], scene: &SceneData) -> Self {
        let slots: Vec<_> = leaves.iter().map(|ids| ids.map(|id| scene.mask_of(id))).collect();
        let mut nodes = vec![[0; WIDTH]; bvh.nodes.len()];
        // A node's children come after it.
        for (index, node) in bvh.nodes.iter().enumerate().rev() {
            nodes[index] = node.children.map(|link| {
                let below = match link {
                    Link::NONE => &[0; WIDTH],
                    _ if link.is_leaf() => &slots[link.leaf()],
                    _ => &nodes[link.node()],
                };
                below.iter().fold(0, |all, mask| all | mask)
            });
        }
        Self { nodes, slots }
    }

    pub(super) fn heap_bytes(&self) -> usize {
        size_of_val(&self.nodes[..]) + size_of_val(&self.slots[..])
    }
}
