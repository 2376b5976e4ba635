//! Building a scene, and changing it at the cost of what changes.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use super::cell::MOST_CUTS;
use super::group::Group;
use super::members::Member;
use super::object::What;
use super::pose::Pose;
use super::stored::Stored;
use super::{Change, Object, Placed, Placement, SceneData};
use crate::error::{Error, Result};
use crate::geom::Transform;

/// A group of no more primitives than this is soon refitted, and queries are quicker on one level.
const FEW_PRIMITIVES: usize = 1 << 12;

/// New objects under their indices, and `None` for those that are to go.
type Objects = BTreeMap<usize, Option<Stored>>;

/// Changes that have passed their checks.
pub(crate) struct Replacements(Planned);

enum Planned {
    Objects(Objects),
    /// Where objects that already move only get new transforms.
    Poses(Vec<(usize, Pose)>),
}

impl SceneData {
    pub fn build(objects: &[Object]) -> Result<Self> {
        let (mut scene, mut still, mut posed) = (Self::default(), BTreeMap::new(), Vec::new());
        for (index, object) in objects.iter().enumerate() {
            let object = Stored::new(object).map_err(|error| blame(index, objects.len(), error))?;
            scene.totals.replace(None, Some(&object));
            scene.totals.check()?;
            if object.is_posed() {
                posed.push(vec![index]);
            } else {
                still.entry(object.world).or_insert_with(Vec::new).push(index);
            }
            scene.objects.push(Some(object));
        }
        scene.homes.resize(objects.len(), (0, 0));
        let groups = still.into_values().chain(posed).map(|it| scene.add_group(&it)).collect();
        scene.place(groups);
        Ok(scene)
    }

    /// Objects that stand still, in one cell however wide they are.
    #[cfg(all(test, feature = "simd"))]
    pub fn uncut(objects: &[Object]) -> Self {
        let mut scene = Self::build(objects).unwrap();
        scene.groups[0] = Some(Group::new(scene.group(0).members.list.clone(), 0));
        scene.place(vec![0]);
        scene
    }

    /// What `changes` lead to. Nothing is changed yet.
    pub fn plan<'a>(&self, mut changes: impl Iterator<Item = Change<'a>>) -> Result<Replacements> {
        let mut poses = Vec::with_capacity(changes.size_hint().0.min(self.objects.len()));
        while let Some(change) = changes.next() {
            if !matches!(change.what, What::Transform(it) if self.plan_pose(change.object, &it, &mut poses))
            {
                let earlier = poses.iter().map(|it| Change::transform(it.0, it.1.transform));
                return self.plan_objects(&mut earlier.chain([change]).chain(changes));
            }
        }
        Ok(Replacements(Planned::Poses(poses)))
    }

    /// Lists the pose of an object that already moves, if it can take this transform. Returns whether it did.
    #[inline(never)]
    fn plan_pose(&self, index: usize, transform: &Transform, out: &mut Vec<(usize, Pose)>) -> bool {
        let pose = self.find(index).and_then(|it| it.next_pose(transform));
        pose.map(|pose| out.push((index, pose))).is_some()
    }

    fn plan_objects(&self, changes: &mut dyn Iterator<Item = Change>) -> Result<Replacements> {
        let mut planned = BTreeMap::new();
        for (row, Change { object: index, what }) in changes.enumerate() {
            let object = match planned.entry(index) {
                Entry::Occupied(entry) => entry.into_mut(),
                Entry::Vacant(entry) => {
                    entry.insert(Some(self.checked(index, "changes", row)?.clone()))
                }
            };
            let changed = object.iter_mut().try_for_each(|object| object.change(&what));
            changed.map_err(|error| blame(index, self.objects.len(), error))?;
        }
        self.within_limits(planned)
    }

    /// The same for a new object, and its index.
    pub fn plan_insert(&self, object: &Object) -> Result<(Replacements, usize)> {
        let index = self.removed.first().copied().unwrap_or(self.objects.len());
        Ok((self.within_limits([(index, Some(Stored::new(object)?))].into())?, index))
    }

    pub fn plan_remove(&self, index: usize) -> Result<Replacements> {
        self.checked(index, "object", 0)?;
        self.within_limits([(index, None)].into())
    }

    fn within_limits(&self, objects: Objects) -> Result<Replacements> {
        let mut totals = self.totals;
        objects.iter().for_each(|(&index, new)| totals.replace(self.find(index), new.as_ref()));
        totals.check().map(|()| Replacements(Planned::Objects(objects)))
    }

    /// Swaps the replacements in, and brings the trees up to date. A second call undoes the first.
    pub fn swap(&mut self, Replacements(planned): &mut Replacements) {
        match planned {
            Planned::Objects(objects) => self.swap_objects(objects),
            Planned::Poses(poses) => self.swap_poses(poses),
        }
        (self.bounds, self.closed, self.inconsistent, self.open_meshes) = Default::default();
    }

    fn swap_poses(&mut self, poses: &mut [(usize, Pose)]) {
        for (index, pose) in &mut *poses {
            self.objects[*index].iter_mut().for_each(|object| object.swap_pose(pose));
        }
        let mut changed: Vec<_> =
            poses.iter().map(|it| (self.homes[it.0].0 as usize, Some(it.0))).collect();
        if !changed.is_sorted_by(|a, b| a.1 < b.1) {
            // An object may have come twice.
            poses.reverse();
            changed.sort_unstable();
            changed.dedup();
        }
        self.update_top(&changed);
    }

    fn swap_objects(&mut self, replacements: &mut Objects) {
        let (moving, mut changed) = (self.moving_primitives(replacements), Vec::new());
        for (&index, object) in replacements {
            // A transform costs less than a refit. What moves is taken out of a group that is not refitted.
            let is_refitted =
                self.moves_in_place(index, object.as_ref()).is_some_and(|(group, new)| {
                    let len = self.group(group).members.len();
                    let (mostly_moves, is_small) =
                        (2 * moving[&group] >= len, len <= FEW_PRIMITIVES);
                    if new.is_posed() { mostly_moves && is_small } else { mostly_moves || is_small }
                });
            if let Some(new) = object.as_mut().filter(|it| is_refitted && it.is_posed()) {
                *new = new.stilled().unwrap_or_else(|_| new.clone());
            }
            self.exchange(index, object);
            self.rehome(index, object.as_ref(), is_refitted, &mut changed);
        }
        changed.sort_unstable();
        changed.dedup();
        for &index in &changed {
            if let Some(old) = self.groups[index].take_if(|group| !group.settle()) {
                let objects: Vec<_> = old.objects().collect();
                drop(old);
                if objects.is_empty() {
                    self.unused_groups.push(index);
                } else {
                    self.build_group(index, &objects);
                }
            }
        }
        self.place(changed);
    }

    /// The group of an object that stands still and gets `new` numbers or a new transform.
    fn moves_in_place<'a>(
        &self,
        index: usize,
        new: Option<&'a Stored>,
    ) -> Option<(u32, &'a Stored)> {
        let (old, new) = (self.find(index)?, new?);
        let moves = new.is_posed() || !new.baked.is_same(&old.baked);
        (moves && !old.is_posed() && new.world == old.world).then(|| (self.homes[index].0, new))
    }

    /// How many primitives of each group do so.
    fn moving_primitives(&self, replacements: &Objects) -> BTreeMap<u32, usize> {
        let mut counts = BTreeMap::new();
        for (&index, new) in replacements {
            if let Some((group, new)) = self.moves_in_place(index, new.as_ref()) {
                *counts.entry(group).or_default() += new.len();
            }
        }
        counts
    }

    /// Swaps `object` with the one at `index`.
    fn exchange(&mut self, index: usize, object: &mut Option<Stored>) {
        while self.objects.len() <= index {
            self.removed.insert(self.objects.len());
            self.objects.push(None);
        }
        self.homes.resize(self.homes.len().max(index + 1), (0, 0));
        self.totals.replace(self.objects[index].as_ref(), object.as_ref());
        std::mem::swap(&mut self.objects[index], object);
        match (&object, &self.objects[index]) {
            (None, Some(_)) => _ = self.removed.remove(&index),
            (Some(_), None) => _ = self.removed.insert(index),
            _ => {}
        }
        while self.objects.pop_if(|last| last.is_none()).is_some() {
            self.removed.pop_last();
        }
    }

    /// Keeps an object that has replaced `old` in that one's group, or gives it its own. Lists the groups whose
    /// trees or placements change.
    fn rehome(
        &mut self,
        index: usize,
        old: Option<&Stored>,
        is_refitted: bool,
        changed: &mut Vec<usize>,
    ) {
        let new = self.objects.get(index).and_then(Option::as_ref);
        let (home, member) = (self.homes[index].0 as usize, self.homes[index].1 as usize);
        if let Some(old) = old
            && let Some(group) = &mut self.groups[home]
        {
            let stays = |new: &&Stored| {
                let is_unmoved = new.baked.is_same(&old.baked) && new.is_placed_as(old);
                group.members.list.len() == 1 || is_unmoved || is_refitted && !new.is_posed()
            };
            if let Some(new) = new.filter(stays) {
                group.set_mask(member, new.mask);
                let has_moved = group.set_numbers(member, &new.baked) || !new.is_placed_as(old);
                return changed.extend(has_moved.then_some(home));
            }
            changed.extend(group.dismiss(member).then_some(home));
        }
        if new.is_some() {
            changed.push(self.add_group(&[index]));
        }
    }

    fn add_group(&mut self, objects: &[usize]) -> usize {
        let index = self.unused_groups.pop().unwrap_or_else(|| {
            self.groups.push(None);
            self.groups.len() - 1
        });
        self.build_group(index, objects);
        index
    }

    fn build_group(&mut self, index: usize, objects: &[usize]) {
        let mut members = Vec::with_capacity(objects.len());
        for &object in objects {
            self.homes[object] = (index as u32, members.len() as u32);
            let &Stored { mask, ref baked, .. } = self.object(object as u32);
            members.push(Member {
                object: object as u32,
                mask,
                baked: baked.clone(),
                has_left: false,
            });
        }
        self.groups[index] = Some(Group::new(members, MOST_CUTS));
    }

    /// Chooses the base, and gives the top the other placements of the `changed` groups, which are sorted.
    fn place(&mut self, mut changed: Vec<usize>) {
        let old = self.base.map(|base| base.group as usize);
        let best = |groups: &mut dyn Iterator<Item = usize>| {
            groups.filter_map(|group| self.largest_still_cell(group)).max().map(|it| it.1)
        };
        let kept = best(&mut changed.iter().copied().chain(old));
        let is_lost = old.is_some_and(|old| self.largest_still_cell(old).is_none());
        self.base = if is_lost { best(&mut (0..self.groups.len())) } else { kept };
        let new = self.base.map(|base| base.group as usize);
        if old != new {
            changed.extend(old.into_iter().chain(new));
            changed.sort_unstable();
            changed.dedup();
        }
        let objects = |group: usize| self.groups[group].as_ref()?.objects().next();
        self.update_top(&Vec::from_iter(changed.into_iter().map(|it| (it, objects(it)))));
    }

    /// Gives the top the placements of the `changed` groups, but for the base. Each comes once, with one of its
    /// objects if it has any.
    fn update_top(&mut self, changed: &[(usize, Option<usize>)]) {
        let mut top = std::mem::take(&mut self.top);
        for &(index, object) in changed {
            let Some((group, object)) =
                self.groups[index].as_ref().zip(object.and_then(|it| self.find(it)))
            else {
                top.truncate(index, 0);
                continue;
            };
            let (poses, mut position) = (object.poses(), 0);
            for instance in 0..object.instance_count() as u32 {
                for cell in 0..group.cells.len() as u32 {
                    let placement = Placement { group: index as u32, cell, instance };
                    if Some(placement) == self.base {
                        top.clear(index, position);
                    } else {
                        let bounds =
                            Placed::new(group, placement, poses.get(instance as usize)).bounds();
                        top.set(position, placement, object.instance_world(instance), &bounds);
                    }
                    position += 1;
                }
            }
            top.truncate(index, position);
        }
        let position = |it: Placement| {
            it.instance as usize * self.group(it.group).cells.len() + it.cell as usize
        };
        top.settle(&|placement| self.placed(placement).bounds(), &position);
        self.top = top;
    }

    /// The cell of a group that could be the base, and its size.
    fn largest_still_cell(&self, group: usize) -> Option<(usize, Placement)> {
        // All objects of a group have the same world.
        let object = self.find(self.groups[group].as_ref()?.objects().next()?);
        object.filter(|it| !it.is_posed() && it.world.is_none())?;
        self.placements(group).map(|it| (self.placed(it).cell.len(), it)).max()
    }
}

/// Names the object in its error, unless it is the only one.
fn blame(object: usize, objects: usize, error: Error) -> Error {
    if objects == 1 { error } else { Error::Object { object, cause: Box::new(error) } }
}
