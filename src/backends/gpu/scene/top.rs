//! The top level on the device: each region's nodes, and a list of the regions by world.

use std::array::from_fn;
use std::collections::HashMap;
use std::ops::Range;

use bytemuck::Zeroable;

use super::arena::Arena;
use super::node::{CHILDREN, Node};
use super::records::{FrameRecord, TopNode, words};
use super::tree::by_octant;
use crate::backends::gpu::context::Context;
use crate::backends::gpu::layout::SceneOptions;
use crate::bvh::{self, Link};
use crate::error::{Error, Result};
use crate::memory::{self, TryGrow};
use crate::scene::{Placement, Region, SceneData};

/// Gives the place of a placement's record.
type Locate<'a> = &'a dyn Fn(Placement) -> u32;

#[derive(Default)]
pub(super) struct DeviceTop {
    /// Under the stamps of their builds.
    regions: HashMap<u64, DeviceRegion>,
    /// Each region's world and place, as last sent, and where that list is.
    list: Vec<[u32; 2]>,
    list_words: Range<usize>,
    /// How many of them are in all worlds.
    common: usize,
}

/// The stamps are those of what was last sent.
#[derive(Default)]
struct DeviceRegion {
    words: Range<usize>,
    stamp: u64,
    node_stamps: Vec<u64>,
}

impl DeviceTop {
    /// `base` is the place of the base's record.
    pub fn options(&self, base: u32) -> SceneOptions {
        let [regions, common_regions, all_regions] =
            [self.list_words.start, self.common, self.list.len()].map(|it| it as u32);
        SceneOptions { base, regions, common_regions, all_regions, ..SceneOptions::default() }
    }

    pub fn release(self, table: &mut Arena) {
        self.regions.into_values().for_each(|it| table.release(it.words));
        table.release(self.list_words);
    }

    /// Sends the nodes that have changed. After an error it has to be released.
    pub fn write(
        &mut self,
        context: &Context,
        table: &mut Arena,
        scene: &SceneData,
        locate: Locate,
    ) -> Result<()> {
        let mut old = std::mem::take(&mut self.regions);
        self.regions
            .extend(scene.all_regions().filter_map(|(_, it)| old.remove_entry(&it.stamps[0])));
        old.into_values().for_each(|it| table.release(it.words));
        let mut list = memory::with_capacity(self.list.len())?;
        for (world, region) in scene.all_regions() {
            let own = self.regions.entry(region.stamps[0]).or_default();
            if own.stamp != region.stamps[1] {
                memory::check_spare()?;
                own.write(context, table, region, locate)?;
            }
            list.try_push([world.unwrap_or(0), own.words.start as u32])?;
        }
        self.common = scene.regions(None)[0].len();
        if list != self.list {
            table.release(std::mem::take(&mut self.list_words));
            self.list_words = table.allocate(context, 2 * list.len())?;
            table.write(context, self.list_words.start, &list)?;
            self.list = list;
        }
        Ok(())
    }
}

impl DeviceRegion {
    fn write(
        &mut self,
        context: &Context,
        table: &mut Arena,
        region: &Region,
        locate: Locate,
    ) -> Result<()> {
        let (len, place) =
            (region.nodes.len(), |node| words::<FrameRecord>() + node * words::<TopNode>());
        if len > Node::MAX_BLOCKS {
            return Err(Error::TooLarge("the scene has too many instances for a GPU".into()));
        }
        if self.words.len() < place(len) {
            // Insertions add nodes.
            let spare = len / 8;
            table.release(std::mem::take(self).words);
            self.words = table.allocate(context, place(len + spare))?;
        }
        table.write(context, self.words.start, &[FrameRecord::of_region(region)])?;
        self.node_stamps.try_extend((self.node_stamps.len()..len).map(|_| u64::MAX))?;
        for (index, (own, &stamp)) in
            self.node_stamps.iter_mut().zip(&region.node_stamps).enumerate()
        {
            if std::mem::replace(own, stamp) != stamp {
                let node = encode(&region.nodes[index], &|leaf| locate(region.placements[leaf]));
                table.write(context, self.words.start + place(index), &[node])?;
            }
        }
        self.stamp = region.stamps[1];
        Ok(())
    }
}

/// `locate` gives the place of a leaf's record.
fn encode(node: &bvh::Node, locate: &dyn Fn(usize) -> u32) -> TopNode {
    let is_used = |&at: &usize| {
        node.children[at] != Link::NONE && node.planes[0][0][at] <= node.planes[0][1][at]
    };
    let used: Vec<_> = (0..CHILDREN).filter(is_used).collect();
    let Some(&last) = used.last() else { return TopNode::zeroed() };
    let boxes = |children: [usize; CHILDREN]| {
        node.planes.map(|sides| sides.map(|planes| children.map(|at| planes[at])))
    };
    let or_last = |rank: usize| used.get(rank).copied().unwrap_or(last);
    let order = by_octant(&boxes(from_fn(or_last)), used.len());
    let places = (0..CHILDREN).map(|place| u32::from(order[place] < used.len()) << place).sum();
    let link =
        |link: Link| if link.is_leaf() { Node::LEAF_BIT | locate(link.leaf()) } else { link.0 };
    let children = order.map(or_last);
    TopNode {
        boxes: Node::around(&boxes(children), places),
        links: children.map(|at| link(node.children[at])),
    }
}
