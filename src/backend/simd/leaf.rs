//! A tree's leaf as lanes.

use super::filter::{Primitives, Rows};
use super::lanes::TreeLanes;
use crate::bvh::Link;
use crate::scene::{LeafRow, leaf_width};

pub(super) struct Leaf<'a>(pub &'a [LeafRow]);

impl<'a> Leaf<'a> {
    /// The leaf at `link`, among a tree's [`rows`](crate::scene::Tree::rows).
    #[inline(always)]
    pub fn new<P: Primitives>(rows: &'a [LeafRow], link: Link) -> Self {
        let width = leaf_width(P::KIND);
        Self(&rows[link.leaf() * width..(link.leaf() + 1) * width])
    }
}

impl<V: TreeLanes> Rows<V> for Leaf<'_> {
    #[inline(always)]
    fn row(&self, index: usize) -> V {
        V::load(&self.0[index])
    }
}
