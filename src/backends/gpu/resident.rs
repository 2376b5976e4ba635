//! A scene's trees in the device's memory.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use bytemuck::cast_slice;
use wgpu::{Buffer, BufferUsages};

use super::buffers::in_ranges;
use super::chunk::Pass;
use super::context::Context;
use super::handle::lost;
use super::node::{CHILDREN, Node};
use super::shader::Task;
use super::tree::{Skeleton, primitive_words};
use crate::driver::collect::RayQueryKind;
use crate::error::{Error, Result};
use crate::primitive::Kind;
use crate::scene::SceneData;

/// The nodes that a thread encodes and sends at a time: with their primitives, they fit its cache.
const PIECE_NODES: usize = 1024;

pub(crate) struct DeviceScene {
    pub(super) context: Arc<Context>,
    /// The list's entries for each raw ray, as the last batch of each kind of query would have it.
    pub(super) densities: Mutex<HashMap<RayQueryKind, f64>>,
    /// One for each of the scene's trees.
    skeletons: Vec<Skeleton>,
    /// Each tree's kind, and its nodes and primitives. An empty scene has a root without children, so
    /// that a pass can still check rows.
    pub(super) trees: Vec<(Kind, [Buffer; 2])>,
    /// Whether the buffers match the scene.
    is_current: bool,
}

impl DeviceScene {
    pub(super) fn new(context: &Arc<Context>, scene: &SceneData) -> Result<Self> {
        let skeletons: Vec<_> = scene.trees().iter().map(Skeleton::of).collect();
        let mut trees = Vec::new();
        for (tree, skeleton) in scene.trees().iter().zip(&skeletons) {
            trees.push(allocate(context, tree.kind, skeleton.nodes(), skeleton.primitives)?);
        }
        if trees.is_empty() {
            trees.push(allocate(context, Kind::Sphere, 1, 1)?);
        }
        let mut resident = Self {
            context: context.clone(),
            densities: Mutex::default(),
            skeletons,
            trees,
            is_current: false,
        };
        resident.write(scene).map(|()| resident)
    }

    /// Rewrites the buffers from the scene that they were made for, which may have been refitted.
    pub fn write(&mut self, scene: &SceneData) -> Result<()> {
        self.is_current = false;
        let context = &*self.context;
        for ((tree, skeleton), (kind, [nodes, primitives])) in
            scene.trees().iter().zip(&self.skeletons).zip(&self.trees)
        {
            in_ranges(0..skeleton.nodes(), PIECE_NODES, &|range| {
                let offset = range.start * size_of::<Node>();
                let part = skeleton.encode(tree, scene, range);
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
    pub(super) fn passes(&self, context: &Context, task: Task) -> Result<Vec<Pass<'_>>> {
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
    let addressable = Node::MAX_BLOCKS * CHILDREN * size_of::<Node>();
    let limits = [context.max_binding.min(addressable), context.max_binding];
    if let Some((needed, allowed)) = sizes.into_iter().zip(limits).find(|(size, most)| size > most)
    {
        return Err(Error::TooLarge(format!(
            "the scene needs a GPU buffer of {needed} bytes, and the device allows {allowed}"
        )));
    }
    context.guard(|| Ok((kind, sizes.map(|bytes| context.buffer(bytes, BufferUsages::STORAGE)))))
}
