//! Objects that share their cells.

use super::baked::Baked;
use super::cell::{Cell, new_stamp};
use super::members::{Member, Members};
use super::tree::Tree;
use crate::error::{Heed, Result};
use crate::geom::Precision;
use crate::memory::{self, try_clone_fields};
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

try_clone_fields!(Group { members, cells; stamps, hidden, left, moved });

impl Group {
    pub(super) fn new(members: Vec<Member>, cuts: usize, heed: Heed) -> Result<Self> {
        heed()?;
        memory::check_spare()?;
        let members = Members::new(members)?;
        Ok(Self {
            cells: Cell::cover(&members, cuts, heed)?,
            stamps: [new_stamp(); 2],
            hidden: members.masks().filter(|&mask| mask == 0).count(),
            left: [0; 2],
            moved: Default::default(),
            members,
        })
    }

    #[inline(always)]
    pub fn has_hidden_member(&self) -> bool {
        self.hidden > 0
    }

    pub(super) fn set_mask(&mut self, member: usize, mask: u32) -> memory::Result<()> {
        let Member { mask: old, ref baked, .. } = self.members.list[member];
        let trees = self.cells.iter_mut().flat_map(|cell| &mut cell.trees);
        let mut changing = trees.filter(|tree| old != mask && tree.kind == baked.geometry.kind);
        changing.try_for_each(|tree| tree.prepare_masks(&self.members))?;
        self.set_prepared_mask(member, mask);
        Ok(())
    }

    fn set_prepared_mask(&mut self, member: usize, mask: u32) {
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
    pub(super) fn dismiss(&mut self, member: usize) -> memory::Result<bool> {
        self.members.list[member].has_left = true;
        self.left = [self.left[0] + 1, self.left[1] + self.members.ids_of(member).len()];
        if !self.is_mostly_left() {
            self.set_mask(member, 0)?;
        }
        Ok(self.is_mostly_left())
    }

    /// Makes a member what it was before a change. The trees then need a [refit](Self::refit).
    pub(super) fn restore(&mut self, member: usize, old: &Member) {
        if std::mem::replace(&mut self.members.list[member].has_left, false) {
            self.left = [self.left[0] - 1, self.left[1] - self.members.ids_of(member).len()];
        }
        self.set_prepared_mask(member, old.mask);
        self.set_numbers(member, &old.baked);
    }

    fn is_mostly_left(&self) -> bool {
        self.left[0] == self.members.list.len() || 2 * self.left[1] > self.members.len()
    }

    /// Refits the trees. Returns `false` if the group is better built again.
    pub(super) fn settle(&mut self) -> bool {
        if self.is_mostly_left() {
            return false;
        }
        let has_drifted = |cell: &Cell| cell.trees.iter().any(|tree| tree.has_drifted(&cell.frame));
        !self.refit() || !self.cells.iter().any(has_drifted)
    }

    /// Puts any new numbers in the trees, and returns whether there were any.
    pub(super) fn refit(&mut self) -> bool {
        let (moved, is_whole) = (std::mem::take(&mut self.moved), self.cells.len() == 1);
        let has_moved = moved.contains(&true);
        if has_moved {
            self.cells.iter_mut().for_each(|cell| cell.refit(&self.members, moved, is_whole));
        }
        has_moved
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
