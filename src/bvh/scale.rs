//! How large a tree and its leaves are: what a choice between ways to walk it goes by.

use super::{Bvh, Link, Node, WIDTH};

/// Large trees are judged by about this many of their nodes.
const SAMPLE_NODES: usize = 1024;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Scale {
    /// The middle of the tree's box.
    pub center: [f32; 3],
    /// Half of that box's diagonal.
    pub radius: f32,
    /// The size of the leaves that a random line meets: their summed areas over their summed edges. A
    /// strip of this width meets about twice as many.
    pub grain: f32,
}

impl Scale {
    pub fn of(bvh: &Bvh) -> Self {
        let Some(root) = bvh.nodes.first() else { return Self::default() };
        let ends = root.planes.map(|[lows, highs]| {
            [lows.into_iter().fold(f32::MAX, f32::min), highs.into_iter().fold(f32::MIN, f32::max)]
        });
        let (mut areas, mut edges) = (0.0, f32::MIN_POSITIVE);
        for node in bvh.nodes.iter().step_by(bvh.nodes.len().div_ceil(SAMPLE_NODES)) {
            for [x, y, z] in leaf_sizes(node) {
                (areas, edges) = (areas + x * y + y * z + z * x, edges + x + y + z);
            }
        }
        Self {
            center: ends.map(|[low, high]| low.midpoint(high)),
            radius: ends.map(|[low, high]| (high - low).powi(2)).into_iter().sum::<f32>().sqrt()
                / 2.0,
            grain: areas / edges,
        }
    }
}

fn leaf_sizes(node: &Node) -> impl Iterator<Item = [f32; 3]> {
    let is_leaf =
        |&place: &usize| node.children[place].is_leaf() && node.children[place] != Link::NONE;
    (0..WIDTH)
        .filter(is_leaf)
        .map(|place| node.planes.each_ref().map(|[lows, highs]| highs[place] - lows[place]))
}
