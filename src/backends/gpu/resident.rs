//! A scene's trees in the device's memory.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use bytemuck::cast_slice;
use wgpu::{Buffer, BufferUsages};

use super::buffers::in_ranges;
use super::chunk::{Pass, Passes};
use super::context::Context;
use super::node::{CHILDREN, Node};
use super::pace::Pace;
use super::shader::Task;
use super::tree::{Skeleton, primitive_words};
use super::verify::Form;
use crate::driver::collect::RayQueryKind;
use crate::error::{Error, Result};
use crate::primitive::Kind;
use crate::scene::{Cell, Group, Members, Placement, SceneData, Tree};

/// The nodes that a thread encodes and sends at a time: with their primitives, they fit its cache.
const PIECE_NODES: usize = 1024;

pub(crate) struct DeviceScene {
    pub(super) context: Arc<Context>,
    /// The list's entries for each raw ray, as the last batch of each kind of query would have it.
    pub(super) densities: Mutex<HashMap<RayQueryKind, f64>>,
    /// How many rows the device gets through in good time.
    pub(super) paces: Mutex<HashMap<Task, Pace>>,
    /// By the scene's indices.
    pub(super) groups: Vec<Option<DeviceGroup>>,
    /// A root without children, so that a pass can run without a cell.
    empty: [Buffer; 2],
    /// Whether the buffers match the scene.
    is_current: bool,
}

/// The stamps are those of what was last sent, or 0.
pub(super) struct DeviceGroup {
    stamps: [u64; 2],
    /// The number of its primitives.
    ids: u32,
    /// Each one's stamp, and its trees.
    pub cells: Vec<(u64, Vec<DeviceTree>)>,
}

#[derive(Clone)]
pub(super) struct DeviceTree {
    kind: Kind,
    skeleton: Arc<Skeleton>,
    /// Its nodes and its primitives.
    buffers: [Buffer; 2],
}

impl DeviceScene {
    pub(super) fn new(context: &Arc<Context>, scene: &SceneData) -> Result<Self> {
        let mut resident = Self {
            context: context.clone(),
            densities: Mutex::default(),
            paces: Mutex::default(),
            groups: Vec::new(),
            empty: allocate(context, Kind::Sphere, 1, 1)?,
            is_current: false,
        };
        resident.write(scene).map(|_| resident)
    }

    /// Sends what has changed in the scene, and returns the bytes that took. Poses stay on the host.
    pub fn write(&mut self, scene: &SceneData) -> Result<usize> {
        self.is_current = false;
        let (context, mut bytes) = (&*self.context, 0);
        self.groups.resize_with(scene.groups().len(), || None);
        for (slot, group) in self.groups.iter_mut().zip(scene.groups()) {
            slot.take_if(|old| group.as_ref().is_none_or(|new| new.stamps[0] != old.stamps[0]));
            let Some(group) = group else { continue };
            let own = match slot {
                Some(own) => own,
                None => {
                    // New geometry may take far longer.
                    super::lock(&self.paces)
                        .values_mut()
                        .for_each(|it| *it = Pace::default().min(*it));
                    slot.insert(DeviceGroup::allocate(context, group)?)
                }
            };
            bytes += own.write(context, group)?;
        }
        context.flush()?;
        self.is_current = true;
        Ok(bytes)
    }

    /// A pass over each tree of a placement's cell, or without one a pass that only reads the rows.
    pub(super) fn passes(
        &self,
        context: &Context,
        task: Task,
        at: Option<Placement>,
    ) -> Result<Passes<'_>> {
        if !self.is_current {
            return Err(Error::Device("the scene's last update did not reach the device".into()));
        }
        let pass = |kind, tree| Ok(Pass { pipeline: context.pipeline(task, kind)?, tree });
        let (each, ids) = match at {
            Some(at) => {
                let group = self.groups[at.group as usize].as_ref().expect("it is current");
                let trees = group.cells[at.cell as usize].1.iter();
                (trees.map(|it| pass(it.kind, &it.buffers[..])).collect::<Result<_>>()?, group.ids)
            }
            None => (vec![pass(Kind::Sphere, &self.empty[..])?], 0),
        };
        // Counts must not depend on the device's speed.
        let paces = (context.meter != Some(super::Meter::Steps)).then_some(&self.paces);
        Ok(Passes { each, form: Form { task, ids }, paces })
    }
}

impl DeviceGroup {
    fn allocate(context: &Context, group: &Group) -> Result<Self> {
        let tree = |tree: &Tree| {
            let (kind, skeleton) = (tree.kind, Arc::new(Skeleton::of(tree, &group.members)));
            let buffers = allocate(context, kind, skeleton.nodes(), skeleton.primitives)?;
            Ok(DeviceTree { kind, skeleton, buffers })
        };
        let cell = |cell: &Cell| Ok((0, cell.trees.iter().map(tree).collect::<Result<_>>()?));
        Ok(Self {
            stamps: [group.stamps[0], 0],
            ids: group.members.len() as u32,
            cells: group.cells.iter().map(cell).collect::<Result<_>>()?,
        })
    }

    fn write(&mut self, context: &Context, group: &Group) -> Result<usize> {
        let mut bytes = 0;
        for ((stamp, trees), cell) in self.cells.iter_mut().zip(&group.cells) {
            if *stamp != cell.stamp {
                *stamp = 0;
                for (own, tree) in trees.iter().zip(&cell.trees) {
                    bytes += own.write(context, tree, &group.members)?;
                }
                *stamp = cell.stamp;
            }
        }
        if self.stamps[1] != group.stamps[1] {
            let masks: Vec<_> = group.members.masks().collect();
            for tree in self.cells.iter().flat_map(|(_, trees)| trees) {
                context.send(&tree.buffers[1], 0, cast_slice(&masks))?;
                bytes += size_of_val(&masks[..]);
            }
            self.stamps[1] = group.stamps[1];
        }
        Ok(bytes)
    }
}

impl DeviceTree {
    fn write(&self, context: &Context, tree: &Tree, members: &Members) -> Result<usize> {
        let Self { kind, skeleton, buffers: [nodes, primitives] } = self;
        in_ranges(0..skeleton.nodes(), PIECE_NODES, &|range| {
            let offset = range.start * size_of::<Node>();
            let part = skeleton.encode(tree, members, range);
            context.send(nodes, offset, cast_slice(&part.nodes))?;
            let offset = part.first_primitive * primitive_bytes(*kind);
            context.send(primitives, offset, cast_slice(&part.words))
        })?;
        Ok((nodes.size() + primitives.size()) as usize)
    }
}

fn primitive_bytes(kind: Kind) -> usize {
    primitive_words(kind) * size_of::<u32>()
}

fn allocate(context: &Context, kind: Kind, nodes: usize, primitives: usize) -> Result<[Buffer; 2]> {
    let sizes = [nodes * size_of::<Node>(), primitives * primitive_bytes(kind)];
    let addressable = Node::MAX_BLOCKS * CHILDREN * size_of::<Node>();
    let limits = [context.max_binding.min(addressable), context.max_binding];
    if let Some((needed, allowed)) = sizes.into_iter().zip(limits).find(|(size, most)| size > most)
    {
        return Err(Error::TooLarge(format!(
            "the scene needs a GPU buffer of {needed} bytes, and the device allows {allowed}"
        )));
    }
    context.guard(|| Ok(sizes.map(|bytes| context.buffer(bytes, BufferUsages::STORAGE))))
}
