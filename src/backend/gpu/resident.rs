//! A scene's trees in the device's memory.

use bytemuck::cast_slice;
use wgpu::{Buffer, BufferUsages};

use super::chunk::Pass;
use super::context::{Context, lost};
use super::layout::Slot;
use super::shader::Task;
use crate::error::{Error, Result};
use crate::geom::Kind;
use crate::scene::{Tree, World};

pub(super) struct DeviceScene {
    /// For each of the world's trees: its kind, and its nodes, leaves and slots.
    trees: Vec<(Kind, [Buffer; 3])>,
    /// The objects' masks as the slots hold them; `None` while the buffers do not match the world.
    masks: Option<Vec<u32>>,
}

impl DeviceScene {
    pub fn new(context: &Context, world: &World) -> Result<Self> {
        let trees = world.trees.iter().map(|tree| Ok((tree.kind, allocate(context, tree)?)));
        let mut scene = Self { trees: trees.collect::<Result<_>>()?, masks: None };
        scene.write(context, world).map(|()| scene)
    }

    /// Rewrites the buffers from the world that they were made for, which may have been refitted.
    pub fn write(&mut self, context: &Context, world: &World) -> Result<()> {
        let masks: Vec<u32> = world.bodies.all.iter().map(|body| body.mask).collect();
        let has_slots = self.masks.take().is_some_and(|old| old == masks);
        context.guard(|| {
            for (tree, (_, [nodes, leaves, slots])) in world.trees.iter().zip(&self.trees) {
                context.queue.write_buffer(nodes, 0, cast_slice(&tree.bvh.nodes));
                context.queue.write_buffer(leaves, 0, cast_slice(&tree.leaves));
                if !has_slots {
                    let slot = |&id| Slot { id, mask: world.bodies.owner(id).mask };
                    let all: Vec<Slot> = tree.ids.iter().map(slot).collect();
                    context.queue.write_buffer(slots, 0, cast_slice(&all));
                }
            }
            context.queue.submit([]).ok_or_else(lost)
        })?;
        self.masks = Some(masks);
        Ok(())
    }

    /// A pass over each tree.
    pub fn passes(&self, context: &Context, task: Task) -> Result<Vec<Pass<'_>>> {
        if self.masks.is_none() {
            return Err(Error::Device("the scene's last update did not reach the device".into()));
        }
        let trees = self.trees.iter();
        trees
            .map(|(kind, tree)| Ok(Pass { pipeline: context.pipeline(task, *kind)?, tree }))
            .collect()
    }
}

fn allocate(context: &Context, tree: &Tree) -> Result<[Buffer; 3]> {
    let slots = tree.ids.len() * size_of::<Slot>();
    let sizes = [size_of_val(&tree.bvh.nodes[..]), size_of_val(&tree.leaves[..]), slots];
    let (needed, allowed) = (sizes.into_iter().fold(0, usize::max), context.max_binding);
    if needed > allowed {
        return Err(Error::TooLarge(format!(
            "the scene needs a GPU buffer of {needed} bytes, and the device allows {allowed}"
        )));
    }
    context.guard(|| Ok(sizes.map(|bytes| context.buffer(bytes, BufferUsages::STORAGE))))
}
