//! A tree's leaf as lanes.

use super::filter::Rows;
use crate::bvh::Link;
use crate::lanes::TreeLanes;
use crate::primitive::{LeafRow, Primitive};

pub(super) struct Leaf<'a>(pub &'a [LeafRow]);

impl<'a> Leaf<'a> {
    /// The leaf at `link`, among a tree's [`rows`](crate::scene::Tree::rows).
    #[inline(always)]
    pub fn new<P: Primitive>(rows: &'a [LeafRow], link: Link) -> Self {
        let width = P::LEAF_WIDTH;
        Self(&rows[link.leaf() * width..(link.leaf() + 1) * width])
    }
}

impl<V: TreeLanes> Rows<V> for Leaf<'_> {
    #[inline(always)]
    fn row(&self, index: usize) -> V {
        V::load(&self.0[index])
    }
}
