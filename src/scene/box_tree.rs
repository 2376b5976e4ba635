//! Finding the boxes of a list that meet a region.

use std::collections::BTreeMap;

use super::Nodes;
use super::cell::in_frame;
use crate::bvh::{Bounds, Bvh, WIDTH};
use crate::error::{GO_ON, Result};
use crate::geom::{Frame, Precision};
use crate::memory::{self, TryGrow};
use crate::primitive::Aabb;

/// Boxes that are each in one world or in all. They may be infinite.
#[derive(Debug)]
pub(crate) struct BoxTrees {
    boxes: Vec<Aabb>,
    worlds: BTreeMap<Option<u32>, BoxTree>,
}

#[derive(Debug)]
struct BoxTree {
    frame: Frame,
    bvh: Bvh,
    /// The box in each slot.
    indices: Vec<u32>,
}

impl BoxTrees {
    pub fn new(all: &mut dyn Iterator<Item = Result<(Aabb, Option<u32>)>>) -> Result<Self> {
        let (mut boxes, mut worlds) = (Vec::new(), BTreeMap::<_, Vec<u32>>::new());
        for (index, next) in (0..).zip(all) {
            let (bounds, world) = next?;
            boxes.try_push(bounds)?;
            let own = worlds.entry(world).or_default();
            if own.is_empty() {
                memory::check_spare()?;
            }
            own.try_push(index)?;
        }
        let mut trees = BTreeMap::new();
        for (world, own) in worlds {
            memory::check_spare()?;
            trees.insert(world, BoxTree::new(&boxes, &own)?);
        }
        Ok(Self { boxes, worlds: trees })
    }

    pub fn get(&self, index: usize) -> Aabb {
        self.boxes[index]
    }

    /// Those that have boxes.
    pub fn worlds(&self) -> impl Iterator<Item = Option<u32>> {
        self.worlds.keys().copied()
    }

    /// Visits the index of each box that meets `region`, among those of one world or, with `None`, those that are in all.
    #[inline]
    pub fn meeting(&self, world: Option<u32>, region: Aabb, visit: &mut impl FnMut(usize)) {
        let Some(BoxTree { frame, bvh, indices }) = self.worlds.get(&world) else { return };
        let mut examine = |indices: &[u32]| {
            let each = indices.iter().map(|&index| index as usize);
            each.filter(|&index| self.boxes[index].meets(&region)).for_each(&mut *visit);
        };
        match bvh.nodes[0].children {
            [only, crate::bvh::Link::NONE, ..] if only.is_leaf() => examine(&indices[only.slots()]),
            _ => Nodes::plain(&bvh.nodes)
                .near(frame, region, &mut |it| examine(&indices[it.slots()])),
        }
    }
}

impl BoxTree {
    fn new(boxes: &[Aabb], own: &[u32]) -> Result<Self> {
        let finite = |index: &u32| boxes[*index as usize].finite();
        let all = own.iter().map(finite).fold(Aabb::EMPTY, Aabb::union);
        let frame = Frame::around(Some([all.min, all.max]), Precision::F64);
        let bounds = |index: &u32| in_frame(&finite(index), &frame);
        let (mut bvh, mut indices) = Bvh::build(memory::collect(own.iter().map(bounds))?, GO_ON)?;
        indices.iter_mut().for_each(|index| *index = own[*index as usize]);
        bvh.refit(&mut [], 0, &|leaf, _| {
            indices[leaf * WIDTH..][..WIDTH].iter().map(bounds).fold(Bounds::EMPTY, Bounds::union)
        });
        Ok(Self { frame, bvh, indices })
    }
}
