//! Choosing the base, and giving the top level the other placements.

use super::top::Top;
use super::{Placed, Placement, SceneData};
use crate::error::{Heed, Result};
use crate::memory::{self, TryGrow};

impl SceneData {
    /// Chooses the base, and gives the top the other placements of the `changed` groups, which are sorted.
    pub(super) fn place(&mut self, mut changed: Vec<usize>, heed: Heed) -> Result<()> {
        let old = self.base.map(|base| base.group as usize);
        let best = |groups: &mut dyn Iterator<Item = usize>| {
            groups.filter_map(|group| self.largest_still_cell(group)).max().map(|it| it.1)
        };
        let kept = best(&mut changed.iter().copied().chain(old));
        let is_lost = old.is_some_and(|old| self.largest_still_cell(old).is_none());
        self.base = if is_lost { best(&mut (0..self.groups.len())) } else { kept };
        let new = self.base.map(|base| base.group as usize);
        if old != new {
            changed.try_extend(old.into_iter().chain(new))?;
            changed.sort_unstable();
            changed.dedup();
        }
        let objects = |group: usize| self.groups[group].as_ref()?.objects().next();
        self.update_top(&memory::collect(changed.into_iter().map(|it| (it, objects(it))))?, heed)
    }

    /// Gives the top the placements of the `changed` groups, but for the base. Each comes once, with one of its
    /// objects if it has any.
    pub(super) fn update_top(
        &mut self,
        changed: &[(usize, Option<usize>)],
        heed: Heed,
    ) -> Result<()> {
        let mut top = std::mem::take(&mut self.top);
        let outcome = self.fill_top(&mut top, changed, heed);
        self.top = top;
        outcome
    }

    fn fill_top(
        &self,
        top: &mut Top,
        changed: &[(usize, Option<usize>)],
        heed: Heed,
    ) -> Result<()> {
        for &(index, object) in changed {
            let Some((group, object)) =
                self.groups[index].as_ref().zip(object.and_then(|it| self.find(it)))
            else {
                top.truncate(index, 0)?;
                continue;
            };
            let (poses, mut position) = (object.poses(), 0);
            for instance in 0..object.instance_count() as u32 {
                for cell in 0..group.cells.len() as u32 {
                    let placement = Placement { group: index as u32, cell, instance };
                    if Some(placement) == self.base {
                        top.clear(index, position)?;
                    } else {
                        let bounds =
                            Placed::new(group, placement, poses.get(instance as usize)).bounds();
                        top.set(position, placement, object.instance_world(instance), &bounds)?;
                    }
                    position += 1;
                }
            }
            top.truncate(index, position)?;
        }
        top.settle(&|it| self.placed(it).bounds(), &|it| self.position(it), heed)
    }

    /// That of a placement among its group's.
    pub(super) fn position(&self, it: Placement) -> usize {
        it.instance as usize * self.group(it.group).cells.len() + it.cell as usize
    }

    /// The cell of a group that could be the base, and its size.
    fn largest_still_cell(&self, group: usize) -> Option<(usize, Placement)> {
        // All objects of a group have the same world.
        let object = self.find(self.groups[group].as_ref()?.objects().next()?);
        object.filter(|it| !it.is_posed() && it.world.is_none())?;
        self.placements(group).map(|it| (self.placed(it).cell.len(), it)).max()
    }
}
