//! The primitives of a tree that lie near a box.

use super::{Frame, Tree};
use crate::bits::SetBits;
use crate::bounds::SLAB_DRIFT;
use crate::bvh::{Link, WIDTH};
use crate::geom::Aabb;

impl Tree {
    /// Visits all primitives with a corner or a centre in `region` or on both sides of it, and others of
    /// their leaves. The region reaches `f32` by the roundings that their points did, which keep order.
    pub fn near(&self, frame: &Frame, region: Aabb, visit: &mut impl FnMut(u32)) {
        let low = frame.point(region.min).map(|at| at as f32 - SLAB_DRIFT);
        let high = frame.point(region.max).map(|at| at as f32 + SLAB_DRIFT);
        self.near_below(Link::ROOT, &[low, high], visit);
    }

    fn near_below(&self, link: Link, region: &[[f32; 3]; 2], visit: &mut impl FnMut(u32)) {
        if link.is_leaf() {
            return self.ids[link.slots()].iter().copied().for_each(visit);
        }
        let node = &self.bvh.nodes[link.node()];
        let mut meets = node.children.map(|child| child != Link::NONE);
        for (axis, [lows, highs]) in node.planes.iter().enumerate() {
            for place in 0..WIDTH {
                meets[place] &=
                    (lows[place] <= region[1][axis]) & (highs[place] >= region[0][axis]);
            }
        }
        for place in SetBits((0..WIDTH).map(|place| u64::from(meets[place]) << place).sum()) {
            self.near_below(node.children[place], region, visit);
        }
    }
}
