//! A scene's trees in the device's memory.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use bytemuck::cast_slice;
use wgpu::{Buffer, BufferUsages};

use super::buffers::in_ranges;
use super::chunk::Pass;
use super::context::{Context, lost};
use super::node::{Node, PLACES};
use super::shader::Task;
use super::tree::{Skeleton, primitive_words};
use crate::error::{Error, Result};
use crate::geom::Kind;
use crate::host::collect::Goal;
use crate::scene::World;

/// The nodes that a thread encodes and sends at a time: with their primitives, they fit its cache.
const PIECE_NODES: usize = 1024;

pub(super) struct DeviceScene {
    pub context: Arc<Context>,
    /// The list's entries for each raw ray, as the last batch of each goal would have it.
    pub densities: Mutex<HashMap<Goal, f64>>,
    /// One for each of the world's trees.
    skeletons: Vec<Skeleton>,
    /// Each tree's kind, and its nodes and primitives. An empty world has a root without children, so
    /// that a pass can still check rows.
    trees: Vec<(Kind, [Buffer; 2])>,
    /// Whether the buffers match the world.
    is_current: bool,
}

impl DeviceScene {
    pub fn new(context: &Arc<Context>, world: &World) -> Result<Self> {
        let skeletons: Vec<_> = world.trees.iter().map(Skeleton::of).collect();
        let mut trees = Vec::new();
        for (tree, skeleton) in world.trees.iter().zip(&skeletons) {
            trees.push(allocate(context, tree.kind, skeleton.nodes(), skeleton.primitives)?);
        }
        if trees.is_empty() {
            trees.push(allocate(context, Kind::Sphere, 1, 1)?);
        }
        let mut scene = Self {
            context: context.clone(),
            densities: Mutex::default(),
            skeletons,
            trees,
            is_current: false,
        };
        scene.write(world).map(|()| scene)
    }

    /// Rewrites the buffers from the world that they were made for, which may have been refitted.
    pub fn write(&mut self, world: &World) -> Result<()> {
        self.is_current = false;
        let context = &*self.context;
        for ((tree, skeleton), (kind, [nodes, primitives])) in
            world.trees.iter().zip(&self.skeletons).zip(&self.trees)
        {
            in_ranges(0..skeleton.nodes(), PIECE_NODES, &|range| {
                let offset = range.start * size_of::<Node>();
                let part = skeleton.encode(tree, &world.bodies, range);
                context.guard(|| {
                    context.queue.write_buffer(nodes, offset as u64, cast_slice(&part.nodes));
                    let offset = part.first_primitive * primitive_bytes(*kind);
                    context.queue.write_buffer(primitives, offset as u64, cast_slice(&part.words));
                    Ok(())
                })
            })?;
        }
        context.guard(|| context.queue.submit([]).ok_or_else(lost))?;
        self.is_current = true;
        Ok(())
    }

    /// A pass over each tree.
    pub fn passes(&self, context: &Context, task: Task) -> Result<Vec<Pass<'_>>> {
        if !self.is_current {
            return Err(Error::Device("the scene's last update did not reach the device".into()));
        }
        let trees = self.trees.iter();
        trees
            .map(|(kind, tree)| Ok(Pass { pipeline: context.pipeline(task, *kind)?, tree }))
            .collect()
    }
}

fn primitive_bytes(kind: Kind) -> usize {
    primitive_words(kind) * size_of::<u32>()
}

fn allocate(
    context: &Context,
    kind: Kind,
    nodes: usize,
    primitives: usize,
) -> Result<(Kind, [Buffer; 2])> {
    let sizes = [nodes * size_of::<Node>(), primitives * primitive_bytes(kind)];
    let addressable = Node::MAX_BLOCKS * PLACES * size_of::<Node>();
    let limits = [context.max_binding.min(addressable), context.max_binding];
    if let Some((needed, allowed)) = sizes.into_iter().zip(limits).find(|(size, most)| size > most)
    {
        return Err(Error::TooLarge(format!(
            "the scene needs a GPU buffer of {needed} bytes, and the device allows {allowed}"
        )));
    }
    context.guard(|| Ok((kind, sizes.map(|bytes| context.buffer(bytes, BufferUsages::STORAGE)))))
}
