//! The objects' masks throughout a tree, so that a traversal skips what its ray cannot see.

use super::members::Members;
use crate::bvh::{Bvh, Link, WIDTH};
use crate::memory::{self, Result, TryGrow, try_clone_fields};

#[derive(Clone, Debug)]
pub(crate) struct Masks {
    /// For each child of each node, the union of the masks below it.
    pub nodes: Vec<[u32; WIDTH]>,
    /// The mask in each slot of each leaf.
    pub slots: Vec<[u32; WIDTH]>,
    /// Made when a mask first changes.
    paths: Option<Paths>,
}

/// The way from each member's leaves up to the root. A *place* is a node's index times [`WIDTH`], plus a child's.
#[derive(Clone, Debug)]
struct Paths {
    /// A member, and the place of a leaf that it has primitives in; sorted.
    leaves: Vec<(u32, u32)>,
    /// The place of each node but the root.
    parents: Vec<u32>,
}

try_clone_fields!(Masks { paths; ; nodes, slots });
try_clone_fields!(Paths { ; ; leaves, parents });

impl Masks {
    pub(super) fn of(bvh: &Bvh, leaves: &[[u32; WIDTH]], members: &Members) -> Result<Self> {
        let slots = memory::collect(leaves.iter().map(|ids| ids.map(|id| members.mask_of(id))))?;
        let mut masks =
            Self { nodes: memory::filled([0; WIDTH], bvh.nodes.len())?, slots, paths: None };
        // A node's children come after it.
        for (index, node) in bvh.nodes.iter().enumerate().rev() {
            masks.nodes[index] = node.children.map(|link| masks.below(link));
        }
        Ok(masks)
    }

    /// Makes what [`follow`](Self::follow) needs.
    pub(super) fn prepare(
        &mut self,
        bvh: &Bvh,
        leaves: &[[u32; WIDTH]],
        members: &Members,
    ) -> Result<()> {
        if self.paths.is_none() {
            self.paths = Some(Paths::of(bvh, leaves, members)?);
        }
        Ok(())
    }

    fn below(&self, link: Link) -> u32 {
        let below = match link {
            Link::NONE => &[0; WIDTH],
            _ if link.is_leaf() => &self.slots[link.leaf()],
            _ => &self.nodes[link.node()],
        };
        below.iter().fold(0, |all, mask| all | mask)
    }

    /// Follows a change of one member's mask. Returns the union of all.
    pub(super) fn follow(
        &mut self,
        bvh: &Bvh,
        leaves: &[[u32; WIDTH]],
        members: &Members,
        member: usize,
    ) -> u32 {
        let paths = self.paths.take().expect("the masks have been prepared");
        let (ids, mask) = (members.ids_of(member), members.list[member].mask);
        let first = paths.leaves.partition_point(|&(it, _)| (it as usize) < member);
        for &(_, place) in paths.leaves[first..].iter().take_while(|it| it.0 as usize == member) {
            let (mut node, mut child) = (place as usize / WIDTH, place as usize % WIDTH);
            let leaf = bvh.nodes[node].children[child].leaf();
            for (slot, id) in self.slots[leaf].iter_mut().zip(&leaves[leaf]) {
                *slot = if ids.contains(id) { mask } else { *slot };
            }
            loop {
                let union = self.below(bvh.nodes[node].children[child]);
                if std::mem::replace(&mut self.nodes[node][child], union) == union || node == 0 {
                    break;
                }
                let place = paths.parents[node] as usize;
                (node, child) = (place / WIDTH, place % WIDTH);
            }
        }
        self.paths = Some(paths);
        self.below(Link::ROOT)
    }

    pub(super) fn heap_bytes(&self) -> usize {
        let paths = self.paths.as_ref();
        size_of_val(&self.nodes[..])
            + size_of_val(&self.slots[..])
            + paths.map_or(0, |it| size_of_val(&it.leaves[..]) + size_of_val(&it.parents[..]))
    }
}

impl Paths {
    fn of(bvh: &Bvh, leaves: &[[u32; WIDTH]], members: &Members) -> Result<Self> {
        let mut paths = Self { leaves: Vec::new(), parents: memory::filled(0, bvh.nodes.len())? };
        for (place, link) in (0..).zip(bvh.nodes.iter().flat_map(|node| node.children)) {
            if !link.is_leaf() {
                paths.parents[link.node()] = place;
            } else if link != Link::NONE {
                for &id in &leaves[link.leaf()] {
                    let entry = (members.resolve(id).0 as u32, place);
                    if paths.leaves.last() != Some(&entry) {
                        paths.leaves.try_push(entry)?;
                    }
                }
            }
        }
        paths.leaves.sort_unstable();
        Ok(paths)
    }
}
