//! The regions of one world, and what the present change has done to them.

use super::{Measure, Placement, Region};
use crate::error::{Heed, Result};
use crate::memory::{self, TryGrow, try_clone_fields};
use crate::primitive::Aabb;
use crate::scene::cell::MOST_CUTS;

#[derive(Clone, Debug, Default)]
pub(super) struct World {
    pub number: Option<u32>,
    pub regions: Vec<Region>,
    pub len: usize,
    /// How many placements have changed since the regions were built.
    pub changes: usize,
    pub change: Option<Change>,
}

try_clone_fields!(World { regions; number, len, changes, change });

/// A leaf is given by its region, and its index in that.
#[derive(Clone, Debug, Default)]
pub(super) struct Change {
    /// The placements that are in no region yet.
    pub waiting: Vec<(Placement, Aabb)>,
    /// The leaves that are to go. They stay until the insertions are made, so no other takes their places.
    pub leaving: Vec<[u32; 2]>,
    inserted: Vec<[u32; 2]>,
    old_len: usize,
    /// Present once new ones have been built.
    old_regions: Option<Vec<Region>>,
}

impl World {
    /// Begins a change, after which boxes can be set and refitted without allocating.
    pub fn begin(&mut self) -> memory::Result<()> {
        self.regions.iter_mut().try_for_each(Region::reserve_refit)?;
        self.change = Some(Change { old_len: self.len, ..Change::default() });
        Ok(())
    }

    /// Calls `placed` with each placement that gets a new region or leaf.
    pub fn settle(
        &mut self,
        measure: Measure,
        placed: &mut dyn FnMut(Placement, usize, usize),
        heed: Heed,
    ) -> Result<()> {
        let Some(Change { waiting, leaving, inserted, old_regions, .. }) = &mut self.change else {
            return Ok(());
        };
        while let Some((placement, bounds)) =
            waiting.last().filter(|_| 4 * waiting.len() <= self.len)
        {
            // The finest frame that holds it.
            let fitting =
                self.regions.iter_mut().enumerate().filter(|it| it.1.fit(bounds).is_some());
            let best = fitting.min_by(|a, b| a.1.frame.unit.total_cmp(&b.1.frame.unit));
            let Some((at, region)) = best else { break };
            inserted.try_grow(1)?;
            let Some(leaf) = region.insert(*placement, bounds)? else { break };
            inserted.push([at as u32, leaf as u32]);
            placed(*placement, at, leaf);
            waiting.pop();
        }
        leaving.iter().for_each(|&[at, leaf]| self.regions[at as usize].remove(leaf as usize));
        self.regions.iter_mut().for_each(Region::refit);
        let leaves: usize = self.regions.iter().map(|region| region.placements.len()).sum();
        // A build waits for enough changes to share its cost.
        let has_drifted =
            8 * self.changes >= self.len && self.regions.iter().any(Region::has_drifted);
        if !waiting.is_empty() || has_drifted || leaves > 2 * self.len {
            let (mut all, mut regions) = (std::mem::take(waiting), Vec::new());
            memory::try_reserve(&mut all, self.len)?;
            all.extend(self.regions.iter().flat_map(Region::live).map(|it| (it, measure(it))));
            Region::cover(&all, MOST_CUTS, &mut regions, heed)?;
            regions.shrink_to_fit();
            for (at, region) in regions.iter().enumerate() {
                region.placements.iter().enumerate().for_each(|(leaf, &it)| placed(it, at, leaf));
            }
            (*old_regions, self.changes) = (Some(std::mem::replace(&mut self.regions, regions)), 0);
        }
        Ok(())
    }

    /// Takes the change back. `measure` gives the boxes from before it.
    pub fn undo(&mut self, measure: Measure) {
        let Some(Change { leaving, inserted, old_len, old_regions, .. }) = self.change.take()
        else {
            return;
        };
        if let Some(old) = old_regions {
            self.regions = old;
        }
        inserted.iter().for_each(|&[at, leaf]| self.regions[at as usize].remove(leaf as usize));
        leaving
            .iter()
            .for_each(|&[at, leaf]| self.regions[at as usize].restore(leaf as usize, measure));
        self.regions.iter_mut().for_each(|region| region.restore_all(measure));
        self.len = old_len;
    }
}
