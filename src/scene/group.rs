//! Objects that share their cells.

use super::baked::Baked;
use super::cell::{Cell, new_stamp};
use super::members::{Member, Members};
use super::tree::Tree;
use crate::geom::Precision;
use crate::primitive::Kind;

/// Some objects that stand still in one world, or one object that may have poses.
#[derive(Clone, Debug)]
pub(crate) struct Group {
    pub members: Members,
    /// They divide the primitives among them.
    pub cells: Vec<Cell>,
    /// The first changes with the structure of the trees, and the second with the members' masks.
    #[cfg_attr(not(feature = "gpu"), allow(dead_code))]
    pub stamps: [u64; 2],
    /// The members whose mask no row matches.
    hidden: usize,
    /// The members that have left, and their primitives.
    left: [usize; 2],
    /// The kinds whose numbers have changed since the trees were fitted.
    moved: [bool; Kind::ALL.len()],
}

impl Group {
    pub(super) fn new(members: Vec<Member>, cuts: usize) -> Self {
        let members = Members::new(members);
        Self {
            cells: Cell::cover(&members, cuts),
            stamps: [new_stamp(); 2],
            hidden: members.masks().filter(|&mask| mask == 0).count(),
            left: [0; 2],
            moved: Default::default(),
            members,
        }
    }

    #[inline(always)]
    pub fn has_hidden_member(&self) -> bool {
        self.hidden > 0
    }

    pub(super) fn set_mask(&mut self, member: usize, mask: u32) {
        let old = std::mem::replace(&mut self.members.list[member].mask, mask);
        if old != mask {
            self.hidden = self.hidden + usize::from(mask == 0) - usize::from(old == 0);
            self.stamps[1] = new_stamp();
            let kind = self.members.list[member].baked.geometry.kind;
            let trees = self.cells.iter_mut().flat_map(|cell| &mut cell.trees);
            trees
                .filter(|tree| tree.kind == kind)
                .for_each(|it| it.follow_mask(&self.members, member));
        }
    }

    /// Gives a member new numbers, which the next [`settle`](Self::settle) puts in the trees. Returns whether
    /// they are new.
    pub(super) fn set_numbers(&mut self, member: usize, baked: &Baked) -> bool {
        let old = &mut self.members.list[member].baked;
        let is_new = !old.is_same(baked);
        if is_new {
            (*old, self.moved[baked.geometry.kind as usize]) = (baked.clone(), true);
            self.members.has_f32 |= baked.precision() == Precision::F32;
        }
        is_new
    }

    /// Hides a member for good. Returns whether the group now has to be rebuilt.
    pub(super) fn dismiss(&mut self, member: usize) -> bool {
        self.members.list[member].has_left = true;
        self.left = [self.left[0] + 1, self.left[1] + self.members.ids_of(member).len()];
        if !self.is_mostly_left() {
            self.set_mask(member, 0);
        }
        self.is_mostly_left()
    }

    fn is_mostly_left(&self) -> bool {
        self.left[0] == self.members.list.len() || 2 * self.left[1] > self.members.len()
    }

    /// Refits the trees. Returns `false` if the group is better built again.
    pub(super) fn settle(&mut self) -> bool {
        if self.is_mostly_left() {
            return false;
        }
        let (moved, is_whole) = (std::mem::take(&mut self.moved), self.cells.len() == 1);
        !moved.contains(&true)
            || self.cells.iter_mut().all(|cell| {
                cell.refit(&self.members, moved, is_whole);
                !cell.trees.iter().any(|tree| tree.has_drifted(&cell.frame))
            })
    }

    /// The objects that have not left.
    pub(super) fn objects(&self) -> impl Iterator<Item = usize> {
        self.members.list.iter().filter(|it| !it.has_left).map(|it| it.object as usize)
    }

    pub(super) fn heap_bytes(&self) -> usize {
        let trees = self.cells.iter().flat_map(|cell| &cell.trees).map(Tree::heap_bytes);
        trees.chain(self.members.list.iter().map(|it| it.baked.heap_bytes())).sum()
    }
}
