//! How large a tree and its leaves are: what a choice between ways to traverse it goes by.

use super::{Bounds, Bvh, Link, Node, WIDTH};

/// Large trees are judged by about this many of their nodes.
const SAMPLE_NODES: usize = 1024;

impl Bvh {
    /// The box around all.
    pub fn bounds(&self) -> Bounds {
        let children = self
            .nodes
            .iter()
            .take(1)
            .flat_map(|root| (0..WIDTH).map(|child_index| root.bounds(child_index)));
        children.fold(Bounds::EMPTY, Bounds::union)
    }

    /// The size of the leaves that a random line meets: their summed areas over their summed edges. A
    /// strip of this width meets about twice as many.
    pub fn leaf_size(&self) -> f32 {
        let (mut areas, mut edges) = (0.0, f32::MIN_POSITIVE);
        let step = self.nodes.len().div_ceil(SAMPLE_NODES).max(1);
        for bounds in self.nodes.iter().step_by(step).flat_map(leaves) {
            let [x, y, z, _] = bounds.extent();
            (areas, edges) = (areas + bounds.area(), edges + x + y + z);
        }
        areas / edges
    }
}

fn leaves(node: &Node) -> impl Iterator<Item = Bounds> {
    let is_leaf = |&child_index: &usize| {
        node.children[child_index].is_leaf() && node.children[child_index] != Link::NONE
    };
    (0..WIDTH).filter(is_leaf).map(|child_index| node.bounds(child_index))
}
