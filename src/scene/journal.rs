//! What a change has done so far, so that one which fails can be taken back. That allocates nothing large.

use super::group::Group;
use super::members::Member;
use super::pose::Pose;
use super::stored::Stored;
use super::{Placement, SceneData};

/// What was in a place before.
#[expect(clippy::large_enum_variant, reason = "a box's allocation could abort")]
pub(super) enum Step {
    Object(usize, Option<Stored>),
    /// By its group, and its place in that.
    Member([usize; 2], Member),
    Group(usize, Option<Group>),
}

pub(super) struct Journal {
    pub steps: Vec<Step>,
    /// Those of the objects that only got new transforms.
    pub poses: Vec<(usize, Pose)>,
    base: Option<Placement>,
    groups: usize,
}

impl SceneData {
    pub(super) fn begin(&self) -> Journal {
        Journal { steps: Vec::new(), poses: Vec::new(), base: self.base, groups: self.groups.len() }
    }

    pub(super) fn undo(&mut self, Journal { mut steps, mut poses, base, groups }: Journal) {
        for (index, pose) in poses.iter_mut().rev() {
            self.objects[*index].iter_mut().for_each(|object| object.swap_pose(pose));
        }
        while let Some(step) = steps.pop() {
            match step {
                Step::Object(index, mut object) => self.exchange(index, &mut object),
                Step::Member([index, member], old) => {
                    self.homes[old.object as usize] = (index as u32, member as u32);
                    self.groups[index].iter_mut().for_each(|group| group.restore(member, &old));
                }
                Step::Group(index, old) => {
                    self.groups[index] = old;
                    self.house(index);
                }
            }
        }
        self.groups.truncate(groups);
        self.groups.iter_mut().flatten().for_each(|group| _ = group.refit());
        self.unused_groups.clear();
        self.unused_groups.extend((0..groups).filter(|&index| self.groups[index].is_none()));
        self.base = base;
        let mut top = std::mem::take(&mut self.top);
        top.undo(&|it| self.placed(it).bounds(), &|it| self.position(it));
        self.top = top;
    }
}
