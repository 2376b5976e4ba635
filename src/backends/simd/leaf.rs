//! A tree's leaf as lanes.

use super::filter::Rows;
use crate::bvh::Link;
use crate::geom::Frame;
use crate::lanes::TreeLanes;
use crate::primitive::{Kind, LeafRow, MAX_LEAF_WIDTH, Primitive};
use crate::scene::{Placed, Tree};

pub(super) struct Leaf<'a>(pub &'a [LeafRow]);

impl<'a> Leaf<'a> {
    /// The leaf at `link`, among a tree's [`rows`](crate::scene::Tree::rows).
    #[inline(always)]
    pub fn new<P: Primitive>(rows: &'a [LeafRow], link: Link) -> Self {
        Self::of_width(rows, link, P::LEAF_WIDTH)
    }

    #[inline(always)]
    fn of_width(rows: &'a [LeafRow], link: Link, width: usize) -> Self {
        Self(&rows[link.leaf() * width..(link.leaf() + 1) * width])
    }

    /// The same in the `frame` of a cell's view. With a pose, its primitives are written out in `room`.
    #[inline(always)]
    pub fn placed(
        (placed, frame): (&Placed, &Frame),
        (tree, kind): (&'a Tree, Kind),
        link: Link,
        room: &'a mut Option<[LeafRow; MAX_LEAF_WIDTH]>,
    ) -> Self {
        if placed.pose.is_none() {
            return Self::of_width(tree.rows(), link, kind.leaf_width());
        }
        super::traverse::rarely();
        let rows = room.insert(Default::default());
        placed.write_leaf(tree, link, frame, rows);
        Self(&rows[..kind.leaf_width()])
    }
}

impl<V: TreeLanes> Rows<V> for Leaf<'_> {
    #[inline(always)]
    fn row(&self, index: usize) -> V {
        V::load(&self.0[index])
    }
}
