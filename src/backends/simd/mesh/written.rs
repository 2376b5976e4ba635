//! The nodes and leaves of a tree along the world's axes. A traversal of two trees comes back to each many
//! times, so those of a tree with a pose are kept for a while.

use bytemuck::Zeroable;

use crate::backends::simd::traverse::map_node;
use crate::bvh::{Link, Node};
use crate::geom::Frame;
use crate::lanes::TreeLanes;
use crate::primitive::{LeafRow, MAX_LEAF_WIDTH};
use crate::scene::{Nodes, Placed, Tree};

const KEPT: usize = 32;

/// Each node and leaf has one place, by its index.
#[derive(Zeroable)]
pub(super) struct Written {
    nodes: [Node; KEPT],
    leaves: [[LeafRow; MAX_LEAF_WIDTH]; KEPT],
    node_links: [Link; KEPT],
    leaf_links: [Link; KEPT],
}

pub(super) struct Source<'a> {
    pub placed: &'a Placed<'a>,
    frame: &'a Frame,
    pub tree: &'a Tree,
    nodes: Nodes<'a>,
    /// Present if it has a pose.
    written: Option<&'a mut Written>,
}

impl Written {
    #[inline(always)]
    pub fn source<'a>(
        &'a mut self,
        placed: &'a Placed,
        frame: &'a Frame,
        tree: &'a Tree,
        nodes: Nodes<'a>,
    ) -> Source<'a> {
        let written = placed.pose.map(|_| {
            (self.node_links, self.leaf_links) = ([Link::NONE; KEPT], [Link::NONE; KEPT]);
            self
        });
        Source { placed, frame, tree, nodes, written }
    }
}

impl Source<'_> {
    /// Readies a link for [`node`](Self::node) or [`leaf`](Self::leaf), until this is next called.
    #[inline(always)]
    pub fn write_out<V: TreeLanes>(&mut self, link: Link) {
        let Some(written) = &mut self.written else { return };
        if link.is_leaf() {
            let at = link.leaf() % KEPT;
            if std::mem::replace(&mut written.leaf_links[at], link) != link {
                self.placed.write_leaf(self.tree, link, self.frame, &mut written.leaves[at]);
            }
        } else if let Some(map) = self.nodes.map
            && std::mem::replace(&mut written.node_links[link.node() % KEPT], link) != link
        {
            written.nodes[link.node() % KEPT] = map_node::<V>(map, &self.nodes.all[link.node()]);
        }
    }

    #[inline(always)]
    pub fn node(&self, link: Link) -> &Node {
        match &self.written {
            Some(written) if self.nodes.map.is_some() => &written.nodes[link.node() % KEPT],
            _ => &self.nodes.all[link.node()],
        }
    }

    /// Its rows, and perhaps more.
    #[inline(always)]
    pub fn leaf(&self, link: Link) -> &[LeafRow] {
        match &self.written {
            Some(written) => &written.leaves[link.leaf() % KEPT],
            None => &self.tree.rows()[link.leaf() * self.tree.kind.leaf_width()..],
        }
    }
}
