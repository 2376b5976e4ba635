//! How large a tree and its leaves are: what a choice between ways to traverse it goes by.

use super::{Bounds, Bvh, Link, Node, WIDTH};
use crate::vector::{Each, max};

/// Large trees are judged by about this many of their nodes.
const SAMPLE_NODES: usize = 1024;

/// A tree is built again once refits have raised its [`Cost`] by this factor.
const MOST_DRIFT: f64 = 1.3;

/// What the surface area heuristic goes by.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Cost {
    /// The area of the box around all.
    pub root: f64,
    /// The summed areas of the boxes within.
    pub within: f64,
}

impl Cost {
    /// Whether it has grown too much, either in itself or as a share of the root's. `ratio` is the length of
    /// its unit in that of `built`.
    pub fn has_drifted_from(self, built: Self, ratio: f64) -> bool {
        let (now, then) = (self.root + self.within, built.root + built.within);
        now * ratio * ratio > MOST_DRIFT * then || now * built.root > MOST_DRIFT * then * self.root
    }
}

impl Bvh {
    /// The box around all.
    pub fn bounds(&self) -> Bounds {
        self.nodes.first().map_or(Bounds::EMPTY, Node::around)
    }

    pub fn cost(&self) -> Cost {
        let mut sums = [0.0_f64; WIDTH];
        for Node { planes, .. } in &self.nodes {
            for (at, sum) in sums.iter_mut().enumerate() {
                let [x, y, z] =
                    planes.each_ref().each(|[lows, highs]| max(highs[at] - lows[at], 0.0));
                *sum += f64::from(x * y + y * z + z * x);
            }
        }
        Cost { root: self.bounds().area_or_zero().into(), within: sums.iter().sum() }
    }

    /// The size of the leaves that a random line meets: their summed areas over their summed edges. A
    /// strip of this width meets about twice as many.
    pub fn leaf_size(&self) -> f32 {
        let (mut areas, mut edges) = (0.0, f32::MIN_POSITIVE);
        let step = self.nodes.len().div_ceil(SAMPLE_NODES).max(1);
        for bounds in self.nodes.iter().step_by(step).flat_map(leaves).map(|(_, bounds)| bounds) {
            let [x, y, z, _] = bounds.extent();
            (areas, edges) = (areas + bounds.area(), edges + x + y + z);
        }
        areas / edges
    }
}

pub(super) fn leaves(node: &Node) -> impl Iterator<Item = (Link, Bounds)> {
    let is_leaf = |&child_index: &usize| {
        node.children[child_index].is_leaf() && node.children[child_index] != Link::NONE
    };
    (0..WIDTH)
        .filter(is_leaf)
        .map(|child_index| (node.children[child_index], node.bounds(child_index)))
}
