//! The tree over one kind of primitive, with the `f32` copies that filters read.

use bytemuck::{Pod, Zeroable};

use super::masks::Masks;
use super::members::Members;
use crate::bvh::{Bounds, Bvh, Cost, WIDTH};
use crate::error::{Heed, Result};
use crate::geom::Frame;
use crate::memory::{self, try_clone_fields};
use crate::parallel::in_pieces;
use crate::primitive::{Kind, LeafNumbers, LeafRow, MAX_LEAF_WIDTH, Primitive, Shape, with_kind};
#[cfg(feature = "simd")]
use crate::{
    bvh::{Link, Node},
    prefetch::prefetch,
};

/// Two rows, which fill a cache line.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(64))]
pub(crate) struct CacheLine([LeafRow; 2]);

#[derive(Clone, Debug)]
pub(crate) struct Tree {
    pub kind: Kind,
    /// The number of primitives.
    pub len: usize,
    pub bvh: Bvh,
    /// [`Kind::leaf_width`] rows for each leaf.
    pub leaves: Vec<CacheLine>,
    /// The primitive in each slot. A leaf's spare slots repeat its last, here and in `leaves`.
    pub ids: Vec<u32>,
    pub bounds: Bounds,
    /// As [`Bvh::leaf_size`].
    pub leaf_size: f32,
    /// The union of its objects' masks.
    pub mask: u32,
    /// Present if those differ, or ever have.
    pub masks: Option<Masks>,
    /// Its cost when it was built, and the frame's unit then.
    built: (Cost, f64),
}

try_clone_fields!(Tree { bvh, masks; kind, len, bounds, leaf_size, mask, built; leaves, ids });

impl Tree {
    /// The tree over `all` these primitives of `kind`, if there are any.
    pub(super) fn build(
        kind: Kind,
        mut all: Vec<u32>,
        members: &Members,
        frame: &Frame,
        heed: Heed,
    ) -> Result<Option<Self>> {
        let (len, shape) = (all.len(), |id| members.shape(id));
        let Some(&last) = all.last() else { return Ok(None) };
        memory::try_resize(&mut all, len.next_multiple_of(WIDTH), last)?;
        let mut boxes = memory::filled(Bounds::EMPTY, all.len())?;
        let measure = |start: usize, boxes: &mut [Bounds]| {
            heed()?;
            for (boxes, ids) in boxes.as_chunks_mut().0.iter_mut().zip(all[start..].as_chunks().0) {
                *boxes = pack(kind, frame, ids, shape, &mut [[0.0; WIDTH]; MAX_LEAF_WIDTH]);
            }
            Result::<()>::Ok(())
        };
        in_pieces(0, &mut boxes[..], 1024 * WIDTH, &measure, Result::and)?;
        boxes.truncate(len);
        let (bvh, mut ids) = Bvh::build(boxes, heed)?;
        heed()?;
        ids.iter_mut().for_each(|index| *index = all[*index as usize]);
        let lines = ids.len() / WIDTH * kind.leaf_width() / 2;
        let mut leaves = memory::with_huge_pages(lines)?;
        leaves.resize(lines, CacheLine::zeroed());
        let (bounds, leaf_size, mask, masks) = (Bounds::EMPTY, 0.0, 0, None);
        let built = Default::default();
        let mut tree = Self { kind, len, bvh, leaves, ids, bounds, leaf_size, mask, masks, built };
        tree.refit(members, frame);
        tree.built = (tree.bvh.cost(), frame.unit);
        tree.mask = tree.member_masks(members).fold(0, |all, mask| all | mask);
        if tree.member_masks(members).any(|mask| mask != tree.mask) {
            tree.masks = Some(Masks::of(&tree.bvh, tree.ids.as_chunks().0, members)?);
        }
        Ok(Some(tree))
    }

    /// Rewrites the leaves and the nodes' bounds, keeping the tree's structure.
    pub(super) fn refit(&mut self, members: &Members, frame: &Frame) {
        let (kind, ids) = (self.kind, self.ids.as_chunks().0);
        let rows = bytemuck::cast_slice_mut(&mut self.leaves);
        self.bvh.refit(rows, kind.leaf_width(), &|leaf, rows| {
            let each = pack(kind, frame, &ids[leaf], |id| members.shape(id), rows);
            each.into_iter().fold(Bounds::EMPTY, Bounds::union).padded()
        });
        (self.bounds, self.leaf_size) = (self.bvh.bounds(), self.bvh.leaf_size());
    }

    /// Whether refits have made it so much slower that it is to be built again.
    pub(super) fn has_drifted(&self, frame: &Frame) -> bool {
        let (cost, unit) = self.built;
        self.bvh.cost().has_drifted_from(cost, frame.unit / unit)
    }

    fn member_masks(&self, members: &Members) -> impl Iterator<Item = u32> {
        members.list.iter().filter(|it| it.baked.geometry.kind == self.kind).map(|it| it.mask)
    }

    /// Makes all that [`follow_mask`](Self::follow_mask) needs.
    pub(super) fn prepare_masks(&mut self, members: &Members) -> memory::Result<()> {
        let leaves = self.ids.as_chunks().0;
        if self.masks.is_none() && self.member_masks(members).nth(1).is_some() {
            self.masks = Some(Masks::of(&self.bvh, leaves, members)?);
        }
        self.masks.iter_mut().try_for_each(|masks| masks.prepare(&self.bvh, leaves, members))
    }

    /// Follows a change of one member's mask.
    pub(super) fn follow_mask(&mut self, members: &Members, member: usize) {
        match &mut self.masks {
            Some(masks) => {
                self.mask = masks.follow(&self.bvh, self.ids.as_chunks().0, members, member);
            }
            None => self.mask = members.list[member].mask,
        }
    }

    /// Whether it outgrows the second-level cache. Until then, prefetching costs more than it saves.
    #[cfg(feature = "simd")]
    #[inline(always)]
    pub fn is_large(&self) -> bool {
        self.len >= 20_000
    }

    /// Asks for the node or the leaf at `link`, without a branch. `P` must be its kind.
    #[cfg(feature = "simd")]
    #[inline(always)]
    pub fn prefetch_child<P: Primitive>(&self, link: Link) {
        let leaf = self.rows().as_ptr().wrapping_add(link.leaf() * P::LEAF_WIDTH).cast();
        let node = self.bvh.nodes.as_ptr().wrapping_add(link.node());
        prefetch(std::hint::select_unpredictable(link.is_leaf(), leaf, node), size_of::<Node>());
    }

    /// Asks for the ids of the leaf at `link`.
    #[cfg(feature = "simd")]
    #[inline(always)]
    pub fn prefetch_ids(&self, link: Link) {
        prefetch(self.ids.as_ptr().wrapping_add(link.slots().start), 1);
    }

    /// The masks that a traversal must heed.
    #[cfg(feature = "simd")]
    #[inline(always)]
    pub fn masks_for(&self, is_selective: bool) -> Option<&Masks> {
        self.masks.as_ref().filter(|_| is_selective)
    }

    /// The rows of all leaves.
    #[cfg(any(feature = "simd", feature = "gpu"))]
    #[inline(always)]
    pub fn rows(&self) -> &[LeafRow] {
        bytemuck::cast_slice(&self.leaves)
    }

    pub(super) fn heap_bytes(&self) -> usize {
        size_of_val(&self.bvh.nodes[..])
            + size_of_val(&self.leaves[..])
            + size_of_val(&self.ids[..])
            + self.masks.as_ref().map_or(0, Masks::heap_bytes)
    }
}

/// As [`Primitive::pack_leaf`], for the primitives with these `ids`.
#[inline(always)]
pub(crate) fn pack(
    kind: Kind,
    frame: &Frame,
    ids: &[u32; WIDTH],
    shape: impl Fn(u32) -> Shape,
    rows: &mut [LeafRow],
) -> [Bounds; WIDTH] {
    let mut numbers = LeafNumbers(Default::default());
    for (slot, &id) in ids.iter().enumerate() {
        for (column, number) in numbers.0.iter_mut().zip(shape(id).numbers()) {
            column[slot] = number;
        }
    }
    pack_numbers(kind, frame, &numbers, rows)
}

#[inline(never)]
fn pack_numbers(
    kind: Kind,
    frame: &Frame,
    numbers: &LeafNumbers,
    rows: &mut [LeafRow],
) -> [Bounds; WIDTH] {
    let [lows, highs] = with_kind!(kind, P => P::pack_leaf(numbers, frame, rows));
    let corner = |[x, y, z]: &[LeafRow; 3], slot: usize| [x[slot], y[slot], z[slot], 0.0];
    std::array::from_fn(|slot| Bounds { min: corner(&lows, slot), max: corner(&highs, slot) })
}
