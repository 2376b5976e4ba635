//! The top level: trees over the placements of cells, for each world and for what is in all of them.

mod region;

use std::collections::BTreeMap;

pub(crate) use region::Region;

use super::cell::MOST_CUTS;
use crate::primitive::Aabb;

/// One cell of a group, as one instance has it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, bytemuck::Zeroable)]
pub(crate) struct Placement {
    pub group: u32,
    pub cell: u32,
    pub instance: u32,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Top {
    /// What is in all worlds comes first. One that has no placements is unused.
    worlds: Vec<World>,
    /// The index in that of each world that has placements, and the unused ones.
    indices: BTreeMap<u32, u32>,
    unused: Vec<u32>,
    /// For each group, the leaves of its placements by their *positions*: their places in its order.
    leaves: Vec<Vec<Leaf>>,
    /// The worlds that have to [settle](Self::settle).
    changed: Vec<u32>,
    len: usize,
}

#[derive(Clone, Debug, Default)]
struct World {
    number: Option<u32>,
    regions: Vec<Region>,
    /// The placements that are in no region yet.
    waiting: Vec<(Placement, Aabb)>,
    len: usize,
    /// How many have changed since the regions were built.
    changes: usize,
    is_changed: bool,
}

#[derive(Clone, Copy, Debug)]
struct Leaf {
    world: u32,
    region: u32,
    index: u32,
}

impl Leaf {
    const NONE: Self = Self { world: u32::MAX, region: 0, index: 0 };
}

/// Gives the box of a placement.
pub(super) type Measure<'a> = &'a dyn Fn(Placement) -> Aabb;

impl Top {
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The regions of one world, or with `None` those that are in all.
    #[inline]
    pub fn regions(&self, world: Option<u32>) -> &[Region] {
        let index = world.map_or(Some(&0), |world| self.indices.get(&world));
        index.and_then(|&index| self.worlds.get(index as usize)).map_or(&[], |it| &it.regions)
    }

    /// `None`, and then each world that has placements, in order.
    #[cfg(feature = "gpu")]
    pub fn numbers(&self) -> impl Iterator<Item = Option<u32>> {
        [None].into_iter().chain(self.indices.keys().copied().map(Some))
    }

    /// Puts a placement at a position of its group, in one world or in all, with a box that holds it. Queries
    /// have to wait for [`settle`](Self::settle), and so has another change of that position.
    #[inline(always)]
    pub fn set(
        &mut self,
        position: usize,
        placement: Placement,
        number: Option<u32>,
        bounds: &Aabb,
    ) {
        let leaf = self.leaves.get(placement.group as usize).and_then(|it| it.get(position));
        if let Some(&leaf) = leaf.filter(|it| it.world != Leaf::NONE.world) {
            let world = self.touch(leaf.world);
            let region = &mut world.regions[leaf.region as usize];
            if world.number == number && region.set(leaf.index as usize, placement, bounds) {
                return;
            }
        }
        self.set_anew(position, placement, number, *bounds);
    }

    #[inline(never)]
    fn set_anew(
        &mut self,
        position: usize,
        placement: Placement,
        number: Option<u32>,
        bounds: Aabb,
    ) {
        self.clear(placement.group as usize, position);
        let index = self.index_of(number);
        let world = self.touch(index);
        world.waiting.push((placement, bounds));
        world.len += 1;
        self.len += 1;
    }

    /// Leaves a position of a group without a placement.
    pub fn clear(&mut self, group: usize, position: usize) {
        self.leaves.resize_with(self.leaves.len().max(group + 1), Vec::new);
        let leaves = &mut self.leaves[group];
        leaves.resize(leaves.len().max(position + 1), Leaf::NONE);
        let leaf = std::mem::replace(&mut leaves[position], Leaf::NONE);
        if leaf.world != Leaf::NONE.world {
            let world = self.touch(leaf.world);
            world.regions[leaf.region as usize].remove(leaf.index as usize);
            world.len -= 1;
            self.len -= 1;
        }
    }

    /// Takes out a group's positions from `len` on.
    #[inline(always)]
    pub fn truncate(&mut self, group: usize, len: usize) {
        for position in (len..self.leaves.get(group).map_or(0, Vec::len)).rev() {
            self.clear(group, position);
            self.leaves[group].pop();
        }
    }

    #[inline]
    fn touch(&mut self, index: u32) -> &mut World {
        let world = &mut self.worlds[index as usize];
        if !std::mem::replace(&mut world.is_changed, true) {
            self.changed.push(index);
        }
        world.changes += 1;
        world
    }

    fn index_of(&mut self, number: Option<u32>) -> u32 {
        self.worlds.resize_with(self.worlds.len().max(1), World::default);
        let Some(key) = number else { return 0 };
        *self.indices.entry(key).or_insert_with(|| {
            let index = self.unused.pop().unwrap_or_else(|| {
                self.worlds.push(World::default());
                self.worlds.len() as u32 - 1
            });
            self.worlds[index as usize].number = number;
            index
        })
    }

    /// Brings the trees up to date. `position` gives that of a placement among its group's.
    pub fn settle(&mut self, measure: Measure, position: &dyn Fn(Placement) -> usize) {
        for index in self.changed.drain(..) {
            let world = &mut self.worlds[index as usize];
            world.settle(measure, &mut |placement, region, leaf| {
                self.leaves[placement.group as usize][position(placement)] =
                    Leaf { world: index, region: region as u32, index: leaf as u32 };
            });
            if let (0, Some(number)) = (world.len, world.number) {
                self.indices.remove(&number);
                self.unused.push(index);
            }
        }
    }

    pub fn heap_bytes(&self) -> usize {
        let regions = self.worlds.iter().flat_map(|world| &world.regions);
        regions.map(|it| size_of::<Region>() + it.heap_bytes()).sum::<usize>()
            + self.len * size_of::<Leaf>()
    }
}

impl World {
    /// Calls `placed` with each placement that gets a new region or leaf.
    fn settle(&mut self, measure: Measure, placed: &mut dyn FnMut(Placement, usize, usize)) {
        self.is_changed = false;
        let mut waiting = std::mem::take(&mut self.waiting);
        while let Some((placement, bounds)) =
            waiting.last().filter(|_| 4 * waiting.len() <= self.len)
        {
            // The finest frame that holds it.
            let fitting =
                self.regions.iter_mut().enumerate().filter(|it| it.1.fit(bounds).is_some());
            let best = fitting.min_by(|a, b| a.1.frame.unit.total_cmp(&b.1.frame.unit));
            let Some((region, leaf)) =
                best.and_then(|(at, it)| Some((at, it.insert(*placement, bounds)?)))
            else {
                break;
            };
            placed(*placement, region, leaf);
            waiting.pop();
        }
        self.regions.iter_mut().for_each(Region::refit);
        let leaves: usize = self.regions.iter().map(|region| region.placements.len()).sum();
        // A build waits for enough changes to share its cost.
        let has_drifted =
            8 * self.changes >= self.len && self.regions.iter().any(Region::has_drifted);
        if !waiting.is_empty() || has_drifted || leaves > 2 * self.len {
            waiting.extend(self.regions.iter().flat_map(Region::live).map(|it| (it, measure(it))));
            self.regions.clear();
            Region::cover(&waiting, MOST_CUTS, &mut self.regions);
            self.regions.shrink_to_fit();
            for (at, region) in self.regions.iter().enumerate() {
                region.placements.iter().enumerate().for_each(|(leaf, &it)| placed(it, at, leaf));
            }
            self.changes = 0;
        }
    }
}
