//! One group on the device: its trees, its members' arrays, and its records.

use std::ops::Range;

use bytemuck::{Zeroable, cast_slice};

use super::Arenas;
use super::node::{CHILDREN, Node};
use super::records::{CellRecord, MemberRecord, PlacementRecord, shift_of, words};
use super::tree::{Skeleton, primitive_words};
use crate::backends::gpu::buffers::in_ranges;
use crate::backends::gpu::context::Context;
use crate::error::{Error, Result};
use crate::geom::{Floats, NONE, Precision};
use crate::memory::{self, TryGrow};
use crate::parallel::in_pieces;
use crate::primitive::Kind;
use crate::scene::{Group, Members, Placement, Posing, SceneData, Tree};

/// The nodes that a thread encodes and sends at a time: with their primitives, they fit its cache.
const PIECE_NODES: usize = 1024;

/// The placements that are encoded at a time, and those of them that a thread takes.
const PLACEMENT_BLOCK: usize = 1 << 14;
const PLACEMENT_PIECE: usize = 1 << 9;

/// The stamps are those of what was last sent, or 0.
#[derive(Default)]
pub(super) struct DeviceGroup {
    pub stamps: [u64; 2],
    /// The number of its primitives.
    pub ids: u32,
    /// Each one's stamp, and its trees.
    pub cells: Vec<(u64, Vec<DeviceTree>)>,
    /// Its words of the table: the records of its cells and then of its members, and those of its placements.
    records: Range<usize>,
    placements: Range<usize>,
    /// What the placements were made from, unless they are out of date.
    posing: Option<Posing>,
    /// Its words of the geometry, unless they do not fit.
    faces: Option<Range<usize>>,
    numbers: Option<Range<usize>>,
}

pub(super) struct DeviceTree {
    pub kind: Kind,
    skeleton: Skeleton,
    /// Its items of its kind's arenas.
    pub blocks: Range<usize>,
    pub primitives: Range<usize>,
}

/// `None` if the device has no room for it.
fn if_it_fits<T>(result: Result<T>) -> Result<Option<T>> {
    if let Err(Error::TooLarge(_)) = result { Ok(None) } else { result.map(Some) }
}

fn words_of(numbers: &Floats) -> &[u32] {
    match numbers {
        Floats::F32(all) => cast_slice(all),
        Floats::F64(all) => cast_slice(all),
    }
}

impl DeviceGroup {
    /// Finds room for what never changes, and sends the faces. After an error it has to be released.
    pub fn allocate(
        &mut self,
        context: &Context,
        arenas: &mut Arenas,
        group: &Group,
    ) -> Result<()> {
        let members = &group.members;
        for cell in &group.cells {
            let tree = |tree: &Tree| {
                Ok(DeviceTree {
                    kind: tree.kind,
                    skeleton: Skeleton::of(tree, members)?,
                    blocks: 0..0,
                    primitives: 0..0,
                })
            };
            self.cells.try_push((0, cell.trees.iter().map(tree).collect::<Result<_>>()?))?;
        }
        for (_, trees) in &mut self.cells {
            for own in trees {
                let [nodes, primitives] = &mut arenas.trees[own.kind as usize];
                own.blocks = nodes.allocate(context, own.skeleton.nodes() / CHILDREN)?;
                own.primitives = primitives.allocate(context, own.skeleton.primitives)?;
            }
        }
        let len = self.cells.len() * words::<CellRecord>()
            + members.arrays().len() * words::<MemberRecord>();
        self.records = arenas.table.allocate(context, len)?;
        let faces = || members.arrays().map(|it| it.faces.unwrap_or_default().as_flattened());
        self.faces =
            if_it_fits(arenas.geometry.allocate(context, faces().map(<[u32]>::len).sum()))?;
        if let Some(Range { start: mut at, .. }) = self.faces {
            for faces in faces() {
                arenas.geometry.write(context, at, faces)?;
                at += faces.len();
            }
        }
        (self.stamps, self.ids) = ([group.stamps[0], 0], members.len() as u32);
        Ok(())
    }

    pub fn release(self, arenas: &mut Arenas) {
        for tree in self.cells.into_iter().flat_map(|(_, trees)| trees) {
            let [nodes, primitives] = &mut arenas.trees[tree.kind as usize];
            nodes.release(tree.blocks);
            primitives.release(tree.primitives);
        }
        [self.records, self.placements].into_iter().for_each(|it| arenas.table.release(it));
        [self.faces, self.numbers].into_iter().flatten().for_each(|it| arenas.geometry.release(it));
    }

    pub fn has_geometry(&self) -> bool {
        self.cells.is_empty() || self.numbers.is_some()
    }

    /// The place of a placement's record.
    pub fn record_of(&self, at: Placement) -> u32 {
        let position = at.instance as usize * self.cells.len() + at.cell as usize;
        (self.placements.start + position * words::<PlacementRecord>()) as u32
    }

    /// Sends what has changed in the scene's group at `index`.
    pub fn write(
        &mut self,
        context: &Context,
        arenas: &mut Arenas,
        scene: &SceneData,
        (index, group): (usize, &Group),
    ) -> Result<()> {
        if self.cells.iter().zip(&group.cells).any(|(own, cell)| own.0 != cell.stamp) {
            self.posing = None;
            self.write_records(context, arenas, group)?;
            for ((stamp, trees), cell) in self.cells.iter_mut().zip(&group.cells) {
                *stamp = 0;
                for (own, tree) in trees.iter().zip(&cell.trees) {
                    own.write(context, arenas, tree, &group.members)?;
                }
                *stamp = cell.stamp;
            }
        }
        if self.stamps[1] != group.stamps[1] {
            let masks = memory::collect(group.members.masks())?;
            for tree in self.cells.iter().flat_map(|(_, trees)| trees) {
                arenas.trees[tree.kind as usize][1].write(
                    context,
                    tree.primitives.start,
                    &masks,
                )?;
            }
            self.stamps[1] = group.stamps[1];
        }
        let posing = scene.posing(group);
        if !self.posing.as_ref().is_some_and(|old| old.is_same(posing)) {
            self.posing = None;
            self.write_placements(context, arenas, scene, index)?;
            self.posing = Some(posing.clone());
        }
        Ok(())
    }

    /// Sends its members' numbers, and their records and its cells'.
    fn write_records(
        &mut self,
        context: &Context,
        Arenas { table, geometry, .. }: &mut Arenas,
        Group { members, cells, .. }: &Group,
    ) -> Result<()> {
        geometry.release(self.numbers.take().unwrap_or_default());
        if self.faces.is_some() {
            let len = members.arrays().map(|it| words_of(it.numbers).len()).sum();
            self.numbers = if_it_fits(geometry.allocate(context, len))?;
        }
        let first_member = self.records.start + cells.len() * words::<CellRecord>();
        let only = members.arrays().next().filter(|_| members.arrays().len() == 1);
        let owner = only.map_or(NONE, |it| it.object);
        for (at, (cell, (_, trees))) in cells.iter().zip(&self.cells).enumerate() {
            let (shift, none) = (shift_of(&cell.frame), [NONE; Kind::ALL.len()]);
            let mut record =
                CellRecord { members: first_member as u32, owner, shift, roots: none, masks: none };
            for tree in trees {
                record.roots[tree.kind as usize] = tree.blocks.start as u32;
                record.masks[tree.kind as usize] = tree.primitives.start as u32;
            }
            table.write(context, self.records.start + at * words::<CellRecord>(), &[record])?;
        }
        let [mut numbers, mut faces] =
            [&self.numbers, &self.faces].map(|it| it.as_ref().map_or(0, |it| it.start));
        for (at, member) in members.arrays().enumerate() {
            let record = MemberRecord {
                object: member.object,
                first_id: member.first_id,
                kind: member.kind as u32,
                is_mirrored: member.is_mirrored.into(),
                numbers: numbers as u32,
                faces: member.faces.map_or(NONE, |_| faces as u32),
                is_f64: (member.numbers.precision() == Precision::F64).into(),
            };
            table.write(context, first_member + at * words::<MemberRecord>(), &[record])?;
            if self.numbers.is_some() {
                geometry.write(context, numbers, words_of(member.numbers))?;
            }
            numbers += words_of(member.numbers).len();
            faces += 3 * member.faces.map_or(0, <[_]>::len);
        }
        Ok(())
    }

    /// The records move only if their number changes, which also changes each of their leaves in the top level.
    fn write_placements(
        &mut self,
        context: &Context,
        Arenas { table, .. }: &mut Arenas,
        scene: &SceneData,
        index: usize,
    ) -> Result<()> {
        let mut left = scene.placements(index);
        let len = left.len().saturating_mul(words::<PlacementRecord>());
        if len != self.placements.len() {
            table.release(std::mem::take(&mut self.placements));
            self.placements = table.allocate(context, len)?;
        }
        while left.len() > 0 {
            let block = memory::collect(left.by_ref().take(PLACEMENT_BLOCK))?;
            let encode = |first: usize, records: &mut [PlacementRecord]| {
                for (record, &at) in records.iter_mut().zip(&block[first..]) {
                    let cell = self.records.start + at.cell as usize * words::<CellRecord>();
                    *record = PlacementRecord::new(
                        &scene.placed(at),
                        scene.instance_mask(at),
                        cell as u32,
                    );
                }
            };
            let mut records = memory::filled(PlacementRecord::zeroed(), block.len())?;
            in_pieces(0, &mut records[..], PLACEMENT_PIECE, &encode, |(), ()| ());
            table.write(context, self.record_of(block[0]) as usize, &records)?;
        }
        Ok(())
    }
}

impl DeviceTree {
    fn write(
        &self,
        context: &Context,
        arenas: &mut Arenas,
        tree: &Tree,
        members: &Members,
    ) -> Result<()> {
        let Self { kind, skeleton, blocks, primitives: own } = self;
        let [nodes, primitives] = &mut arenas.trees[*kind as usize];
        let primitive_bytes = primitive_words(*kind) * size_of::<u32>();
        in_ranges(0..skeleton.nodes(), PIECE_NODES, &|range| {
            let offset = (blocks.start * CHILDREN + range.start) * size_of::<Node>();
            let part = skeleton.encode(tree, members, range, [blocks.start, own.start])?;
            context.send(&nodes.buffer, offset, cast_slice(&part.nodes))?;
            let offset = (own.start + part.first_primitive) * primitive_bytes;
            context.send(&primitives.buffer, offset, cast_slice(&part.words))
        })?;
        nodes.written += skeleton.nodes() * size_of::<Node>();
        primitives.written += own.len() * primitive_bytes;
        Ok(())
    }
}
