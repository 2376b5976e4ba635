//! The walk for a batch that is too small to fill the queues: one ray at a time.

use std::marker::PhantomData;

use super::queue::Flight;
use super::slabs::Thin;
use super::walk::{Memory, Walk};
use crate::backend::simd::filter::{Filter, Primitives};
use crate::backend::simd::lanes::{Kernel, Mask, TreeLanes};
use crate::backend::simd::leaf::Leaf;
use crate::bits::SetBits;
use crate::bvh::Link;
use crate::geom::Side;
use crate::host::TILE;
use crate::host::collect::Collector;

/// For a query that [wants one hit](crate::host::collect::Goal::wants_one_hit). It leaves no leads.
pub(super) struct Alone<'a, C>(pub Walk<'a, C>);

impl<C: Collector, P: Primitives> Kernel for (Alone<'_, C>, PhantomData<P>) {
    #[inline(always)]
    fn run<V: TreeLanes>(self) {
        let Alone(mut walk) = self.0;
        for row in (0..walk.tile.len).map(|row| row % TILE) {
            walk.memory.single_out(row..row + 1);
            walk.memory.slabs.limit[row] = walk.memory.rays.tmax[row];
            walk.tighten(row);
            walk.fly_alone::<V, P>(row);
        }
    }
}

impl<C: Collector> Walk<'_, C> {
    #[inline(always)]
    fn fly_alone<V: TreeLanes, P: Primitives>(&mut self, row: usize) {
        let (mut link, mut top) = (Link::ROOT, 0);
        loop {
            if link.is_leaf() {
                let lanes = self.memory.screen::<V, P>(self.tree, Flight { link, row, top });
                if lanes != 0 {
                    self.judge_leaf::<V, P>(row, link, lanes.into());
                    let Memory { flock, slabs, .. } = &mut *self.memory;
                    top = flock.stacks.cull::<V>(0, top, slabs.limit[row]);
                }
            } else {
                let Memory { flock, slabs, .. } = &mut *self.memory;
                let node = &self.tree.bvh.nodes[link.node()];
                top += slabs.push_reached::<V, Thin>(row, node, flock.stacks.at(top));
            }
            let Some(below) = top.checked_sub(1) else { return };
            (link, top) = (self.memory.flock.stacks.links[usize::from(below)], below);
        }
    }

    #[inline(always)]
    fn judge_leaf<V: TreeLanes, P: Primitives>(&mut self, row: usize, link: Link, lanes: u64) {
        let primitives = P::Lanes::<V>::from_leaf(&Leaf::new::<P>(self.tree.rows(), link));
        let verdict = primitives.judge(&self.memory.ray(row), self.rules());
        let (t, error) = (verdict.t.value.to_array(), verdict.t.error.to_array());
        for lane in SetBits(verdict.maybe.bits() & lanes) {
            let slot = link.slots().start + lane;
            if verdict.sure.bits() >> lane & 1 == 1 {
                let side = Side::front_if(verdict.front.bits() >> lane & 1 == 1);
                self.accept_hit(row, slot, side, [t[lane], error[lane]]);
            } else {
                self.doubt(row, slot);
            }
        }
        self.settle::<V>();
    }
}
