//! The top level: trees over the placements of cells, for each world and for what is in all of them.

mod region;
mod world;

use std::collections::BTreeMap;

pub(crate) use region::Region;
use world::World;

use crate::error::Heed;
use crate::memory::{self, Result, TryClone, TryGrow};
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
    /// The worlds that the present change has touched.
    changed: Vec<u32>,
    len: usize,
}

impl TryClone for Top {
    fn try_clone(&self) -> Result<Self> {
        let mut copy = Self { worlds: self.worlds.try_clone()?, len: self.len, ..Self::default() };
        copy.unused.try_extend_from_slice(&self.unused)?;
        for leaves in &self.leaves {
            copy.leaves.try_push(memory::copied(leaves)?)?;
        }
        for (&number, &index) in &self.indices {
            memory::check_spare()?;
            copy.indices.insert(number, index);
        }
        Ok(copy)
    }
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

/// Gives the position of a placement among its group's.
type Position<'a> = &'a dyn Fn(Placement) -> usize;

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
    ) -> Result<()> {
        let leaf = self.leaves.get(placement.group as usize).and_then(|it| it.get(position));
        if let Some(&leaf) = leaf.filter(|it| it.world != Leaf::NONE.world) {
            let world = self.touch(leaf.world)?;
            let region = &mut world.regions[leaf.region as usize];
            if world.number == number && region.set(leaf.index as usize, placement, bounds) {
                return Ok(());
            }
        }
        self.set_anew(position, placement, number, *bounds)
    }

    #[inline(never)]
    fn set_anew(
        &mut self,
        position: usize,
        placement: Placement,
        number: Option<u32>,
        bounds: Aabb,
    ) -> Result<()> {
        self.clear(placement.group as usize, position)?;
        let index = self.index_of(number)?;
        let world = self.touch(index)?;
        world.change.iter_mut().try_for_each(|it| it.waiting.try_push((placement, bounds)))?;
        world.len += 1;
        self.len += 1;
        Ok(())
    }

    /// Leaves a position of a group without a placement.
    pub fn clear(&mut self, group: usize, position: usize) -> Result<()> {
        self.leaves.try_extend((self.leaves.len()..group + 1).map(|_| Vec::new()))?;
        let leaves = &mut self.leaves[group];
        leaves.try_extend((leaves.len()..position + 1).map(|_| Leaf::NONE))?;
        let leaf = std::mem::replace(&mut leaves[position], Leaf::NONE);
        if leaf.world != Leaf::NONE.world {
            let world = self.touch(leaf.world)?;
            world
                .change
                .iter_mut()
                .try_for_each(|it| it.leaving.try_push([leaf.region, leaf.index]))?;
            world.len -= 1;
            self.len -= 1;
        }
        Ok(())
    }

    /// Takes out a group's positions from `len` on.
    #[inline(always)]
    pub fn truncate(&mut self, group: usize, len: usize) -> Result<()> {
        for position in (len..self.leaves.get(group).map_or(0, Vec::len)).rev() {
            self.clear(group, position)?;
            self.leaves[group].pop();
        }
        Ok(())
    }

    #[inline]
    fn touch(&mut self, index: u32) -> Result<&mut World> {
        let world = &mut self.worlds[index as usize];
        if world.change.is_none() {
            self.changed.try_push(index)?;
            world.begin()?;
        }
        world.changes += 1;
        Ok(world)
    }

    fn index_of(&mut self, number: Option<u32>) -> Result<u32> {
        self.worlds.resize_with(self.worlds.len().max(1), World::default);
        let Some(key) = number else { return Ok(0) };
        if let Some(&index) = self.indices.get(&key) {
            return Ok(index);
        }
        memory::check_spare()?;
        let index = match self.unused.pop() {
            Some(index) => index,
            None => {
                self.worlds.try_push(World::default()).map(|()| self.worlds.len() as u32 - 1)?
            }
        };
        self.worlds[index as usize].number = number;
        self.indices.insert(key, index);
        Ok(index)
    }

    /// Brings the trees up to date. The change must then be [kept](Self::commit) or [taken back](Self::undo), also
    /// after an error.
    pub fn settle(
        &mut self,
        measure: Measure,
        position: Position,
        heed: Heed,
    ) -> crate::Result<()> {
        for &index in &self.changed {
            let placed = &mut |placement: Placement, region, leaf| {
                self.leaves[placement.group as usize][position(placement)] =
                    Leaf { world: index, region: region as u32, index: leaf as u32 };
            };
            heed()?;
            self.worlds[index as usize].settle(measure, placed, heed)?;
        }
        Ok(())
    }

    pub fn commit(&mut self) {
        for index in self.changed.drain(..) {
            let world = &mut self.worlds[index as usize];
            world.change = None;
            // Without room to list it as unused, an empty world stays, which does no harm.
            if let (0, Some(number)) = (world.len, world.number)
                && self.unused.try_push(index).is_ok()
            {
                self.indices.remove(&number);
            }
        }
    }

    /// `measure` and `position` must be those from before the change. No list of leaves grows beyond what it has held.
    pub fn undo(&mut self, measure: Measure, position: Position) {
        self.changed.iter().for_each(|&index| self.worlds[index as usize].undo(measure));
        self.leaves.iter_mut().for_each(Vec::clear);
        for (world, World { regions, .. }) in (0..).zip(&self.worlds) {
            for (region, tree) in (0..).zip(regions) {
                for (index, _) in tree.leaves() {
                    let placement = tree.placements[index];
                    let (leaves, at) =
                        (&mut self.leaves[placement.group as usize], position(placement));
                    leaves.resize(leaves.len().max(at + 1), Leaf::NONE);
                    leaves[at] = Leaf { world, region, index: index as u32 };
                }
            }
        }
        self.len = self.worlds.iter().map(|world| world.len).sum();
        self.commit();
    }

    pub fn heap_bytes(&self) -> usize {
        let regions = self.worlds.iter().flat_map(|world| &world.regions);
        regions.map(|it| size_of::<Region>() + it.heap_bytes()).sum::<usize>()
            + self.len * size_of::<Leaf>()
    }
}
