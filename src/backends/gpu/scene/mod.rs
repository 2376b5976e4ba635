//! A scene in the device's memory.
//!
//! Each kind of primitive has one buffer for the nodes of all its trees, and one for their primitives. The *table* has
//! the top level and the [`records`]. The *geometry* has the objects' own numbers, which values are made from.

mod arena;
mod group;
pub(super) mod node;
pub(super) mod records;
mod top;
pub(super) mod tree;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use arena::Arena;
use group::DeviceGroup;
use node::{CHILDREN, Node};
use top::DeviceTop;
use wgpu::Buffer;

use super::chunk::{Pass, Passes, Slot};
use super::context::Context;
use super::layout::{Options, SceneOptions};
use super::pace::Pace;
use super::shader::{Shader, Task};
use crate::error::{Error, Result};
use crate::geom::{NONE, Precision};
use crate::memory::{self, TryGrow};
use crate::parallel::lock;
use crate::primitive::Kind;
use crate::scene::{Placement, SceneData};

pub(crate) struct DeviceScene {
    pub(super) context: Arc<Context>,
    /// The list's entries for each raw row, as the last batch of each task would have it.
    pub(super) densities: Mutex<HashMap<Task, f64>>,
    /// How many rows the device gets through in good time.
    pub(super) paces: Mutex<HashMap<Task, Pace>>,
    arenas: Arenas,
    /// By the scene's indices.
    groups: Vec<Option<DeviceGroup>>,
    top: DeviceTop,
    /// What holds for all raw queries, unless the buffers do not match the scene.
    summary: Option<Summary>,
}

struct Arenas {
    /// For each kind: blocks of nodes, and primitives.
    trees: Vec<[Arena; 2]>,
    /// These two are of words.
    table: Arena,
    geometry: Arena,
}

pub(super) struct Summary {
    /// With `scene` and `shift`.
    pub options: Options,
    /// Those that it has.
    pub kinds: Vec<Kind>,
    /// Whether all of its geometry has found room.
    pub has_geometry: bool,
}

impl DeviceScene {
    pub(super) fn new(context: &Arc<Context>, scene: &SceneData) -> Result<Self> {
        let (word, block) = (size_of::<u32>(), CHILDREN * size_of::<Node>());
        let trees = Kind::ALL.into_iter().map(|kind| {
            let nodes = Arena::new(context, block, Node::MAX_BLOCKS * block)?;
            Ok([nodes, Arena::new(context, tree::primitive_words(kind) * word, usize::MAX)?])
        });
        let arenas = Arenas {
            trees: trees.collect::<Result<_>>()?,
            table: Arena::new(context, word, usize::MAX)?,
            geometry: Arena::new(context, word, usize::MAX)?,
        };
        let (densities, paces, groups, top, summary) = Default::default();
        let mut resident =
            Self { context: context.clone(), densities, paces, arenas, groups, top, summary };
        resident.write(scene).map(|_| resident)
    }

    /// Sends what has changed in the scene, and returns the bytes that took.
    pub fn write(&mut self, scene: &SceneData) -> Result<usize> {
        if self.summary.take().is_none() {
            std::mem::take(&mut self.top).release(&mut self.arenas.table);
        }
        let written = self.write_groups(scene).and_then(|()| {
            let locate = |at: Placement| record_of(&self.groups, at);
            self.top.write(&self.context, &mut self.arenas.table, scene, &locate)
        });
        // Also after an error, so that nothing waits for room that has been given up.
        let (Arenas { trees, table, geometry }, mut bytes) = (&mut self.arenas, 0);
        for arena in trees.iter_mut().flatten().chain([table, geometry]) {
            arena.send(&self.context)?;
            bytes += std::mem::take(&mut arena.written);
        }
        written.and(self.context.flush())?;
        self.summary = Some(self.summarize(scene));
        Ok(bytes)
    }

    fn write_groups(&mut self, scene: &SceneData) -> Result<()> {
        let Self { context, arenas, groups, paces, .. } = self;
        // A change that is taken back can leave fewer.
        groups
            .drain(scene.groups().len().min(groups.len())..)
            .flatten()
            .for_each(|old| old.release(arenas));
        groups.try_extend((groups.len()..scene.groups().len()).map(|_| None))?;
        for (slot, group) in groups.iter_mut().zip(scene.groups()) {
            let is_gone = |old: &mut DeviceGroup| {
                group.as_ref().is_none_or(|new| new.stamps[0] != old.stamps[0])
            };
            slot.take_if(is_gone).into_iter().for_each(|old| old.release(arenas));
        }
        for (index, (slot, group)) in groups.iter_mut().zip(scene.groups()).enumerate() {
            let Some(group) = group else { continue };
            let own = slot.get_or_insert_default();
            if own.stamps[0] == 0 {
                memory::check_spare()?;
                // New geometry may take far longer.
                lock(paces).values_mut().for_each(|it| *it = Pace::default().min(*it));
                own.allocate(context, arenas, group)?;
            }
            own.write(context, arenas, scene, (index, group))?;
        }
        Ok(())
    }

    fn summarize(&self, scene: &SceneData) -> Summary {
        let base = scene.base();
        let largest = scene.all_regions().map(|it| it.1).max_by_key(|it| it.placements.len());
        let frame = base.map(|it| &it.cell.frame).or(largest.map(|it| &it.frame));
        let options = Options {
            scene: SceneOptions {
                has_f32: scene
                    .groups()
                    .iter()
                    .flatten()
                    .any(|it| it.members.least_precision() == Precision::F32)
                    .into(),
                ..self.top.options(base.map_or(NONE, |it| record_of(&self.groups, it.placement)))
            },
            shift: frame.map_or(0, records::shift_of),
            ..Options::default()
        };
        let kinds = Kind::ALL.into_iter().filter(|&kind| scene.primitive_count(kind) > 0).collect();
        Summary {
            options,
            kinds,
            has_geometry: self.groups.iter().flatten().all(DeviceGroup::has_geometry),
        }
    }

    pub(super) fn summary(&self) -> Result<&Summary> {
        let stale = || Error::Device("the scene's last update did not reach the device".into());
        self.summary.as_ref().ok_or_else(stale)
    }

    /// The nodes and the primitives of one kind.
    pub(super) fn trees(&self, kind: Kind) -> [&Buffer; 2] {
        self.arenas.trees[kind as usize].each_ref().map(|it| &it.buffer)
    }

    pub(super) fn table(&self) -> &Buffer {
        &self.arenas.table.buffer
    }

    pub(super) fn geometry(&self) -> &Buffer {
        &self.arenas.geometry.buffer
    }

    /// These passes, in chunks that are sized by their time.
    pub(super) fn paced<'a>(
        &'a self,
        task: Task,
        each: Vec<Pass<'a>>,
        options: Options,
    ) -> Passes<'a> {
        // Counts must not depend on the device's speed.
        let paces = (!self.context.counts_steps()).then_some(&self.paces);
        Passes { each, options, task, ids: 0, paces }
    }

    /// A pass of staged rows over each tree of a placement's cell.
    pub(super) fn passes(&self, task: Task, at: Placement) -> Result<Passes<'_>> {
        self.summary()?;
        let group = self.groups[at.group as usize].as_ref().expect(IS_CURRENT);
        let (mut each, mut options) = (Vec::new(), Options::default());
        for tree in &group.cells[at.cell as usize].1 {
            options.roots[tree.kind as usize] = tree.blocks.start as u32;
            options.masks[tree.kind as usize] = tree.primitives.start as u32;
            let [nodes, primitives] = self.trees(tree.kind).map(Slot::Scene);
            let slots = [Slot::Records, Slot::Rows, nodes, primitives, Slot::List];
            each.push(Pass::new(&self.context, Shader::Staged(task, tree.kind), &slots)?);
        }
        Ok(Passes { ids: group.ids, ..self.paced(task, each, options) })
    }
}

const IS_CURRENT: &str = "each group of the scene has been sent";

fn record_of(groups: &[Option<DeviceGroup>], at: Placement) -> u32 {
    groups[at.group as usize].as_ref().expect(IS_CURRENT).record_of(at)
}
