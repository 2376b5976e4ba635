//! Building a scene, and changing it at the cost of what changes.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use super::cell::MOST_CUTS;
use super::group::Group;
use super::journal::{Journal, Step};
use super::members::Member;
use super::object::What;
use super::pose::Pose;
use super::stored::Stored;
use super::{Change, Object, SceneData};
use crate::error::{Error, Heed, Result};
use crate::geom::Transform;
use crate::memory::{self, TryGrow};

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
    pub fn build(objects: &[Object], heed: Heed) -> Result<Self> {
        let (mut scene, mut still, mut posed) = (Self::default(), BTreeMap::new(), Vec::new());
        scene.objects = memory::with_capacity(objects.len())?;
        for (index, object) in objects.iter().enumerate() {
            heed()?;
            let object = Stored::new(object).map_err(|error| blame(index, objects.len(), error))?;
            scene.totals.replace(None, Some(&object));
            scene.totals.check()?;
            if object.is_posed() {
                posed.try_push(index)?;
            } else {
                still.entry(object.world).or_insert_with(Vec::new).try_push(index)?;
            }
            scene.objects.push(Some(object));
        }
        scene.homes = memory::filled((0, 0), objects.len())?;
        scene.groups = memory::with_capacity(still.len() + posed.len())?;
        for objects in still.values().map(Vec::as_slice).chain(posed.chunks(1)) {
            scene.groups.push(Some(scene.group_of(objects, heed)?));
            scene.house(scene.groups.len() - 1);
        }
        scene.place(memory::collect(0..scene.groups.len())?, heed)?;
        scene.top.commit();
        Ok(scene)
    }

    /// Objects that stand still, in one cell however wide they are.
    #[cfg(all(test, feature = "simd"))]
    pub fn uncut(objects: &[Object]) -> Self {
        let mut scene = Self::build(objects, crate::error::GO_ON).unwrap();
        scene.groups[0] =
            Some(Group::new(scene.group(0).members.list.clone(), 0, crate::error::GO_ON).unwrap());
        scene.place(vec![0], crate::error::GO_ON).unwrap();
        scene.top.commit();
        scene
    }

    /// What `changes` lead to. Nothing is changed yet.
    pub fn plan<'a>(
        &self,
        mut changes: impl Iterator<Item = Change<'a>>,
        heed: Heed,
    ) -> Result<Replacements> {
        let mut poses = memory::with_capacity(changes.size_hint().0.min(self.objects.len()))?;
        while let Some(change) = changes.next() {
            if !matches!(change.what, What::Transform(it) if self.plan_pose(change.object, &it, &mut poses)?)
            {
                let earlier = poses.iter().map(|it| Change::transform(it.0, it.1.transform));
                return self.plan_objects(&mut earlier.chain([change]).chain(changes), heed);
            }
        }
        Ok(Replacements(Planned::Poses(poses)))
    }

    /// Lists the pose of an object that already moves, if it can take this transform. Returns whether it did.
    #[inline(never)]
    fn plan_pose(
        &self,
        index: usize,
        transform: &Transform,
        out: &mut Vec<(usize, Pose)>,
    ) -> memory::Result<bool> {
        let pose = self.find(index).and_then(|it| it.next_pose(transform));
        pose.map_or(Ok(false), |pose| out.try_push((index, pose)).map(|()| true))
    }

    fn plan_objects(
        &self,
        changes: &mut dyn Iterator<Item = Change>,
        heed: Heed,
    ) -> Result<Replacements> {
        let mut planned = BTreeMap::new();
        for (row, Change { object: index, what }) in changes.enumerate() {
            heed()?;
            memory::check_spare()?;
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

    /// Puts the replacements in, brings the trees up to date, and calls `confirm` with the result. After any error the
    /// scene answers as before.
    pub fn apply(
        &mut self,
        Replacements(planned): Replacements,
        heed: Heed,
        confirm: &mut dyn FnMut(&Self) -> Result<()>,
    ) -> Result<()> {
        heed()?;
        let mut journal = self.begin();
        let outcome = match planned {
            Planned::Objects(objects) => self.swap_objects(objects, &mut journal, heed),
            Planned::Poses(poses) => self.swap_poses(poses, &mut journal, heed),
        };
        self.drop_caches();
        let outcome = outcome.and_then(|()| confirm(self));
        if outcome.is_ok() {
            self.top.commit();
        } else {
            self.undo(journal);
            self.drop_caches();
        }
        outcome
    }

    fn drop_caches(&mut self) {
        (self.bounds, self.closed, self.inconsistent, self.open_meshes) = Default::default();
    }

    fn swap_poses(
        &mut self,
        poses: Vec<(usize, Pose)>,
        journal: &mut Journal,
        heed: Heed,
    ) -> Result<()> {
        journal.poses = poses;
        for (index, pose) in &mut journal.poses {
            self.objects[*index].iter_mut().for_each(|object| object.swap_pose(pose));
        }
        let mut changed = memory::collect(
            journal.poses.iter().map(|it| (self.homes[it.0].0 as usize, Some(it.0))),
        )?;
        if !changed.is_sorted_by(|a, b| a.1 < b.1) {
            // An object may have come twice.
            changed.sort_unstable();
            changed.dedup();
        }
        self.update_top(&changed, heed)
    }

    fn swap_objects(
        &mut self,
        replacements: Objects,
        journal: &mut Journal,
        heed: Heed,
    ) -> Result<()> {
        let (moving, mut changed) = (self.moving_primitives(&replacements)?, Vec::new());
        for (index, mut object) in replacements {
            heed()?;
            memory::check_spare()?;
            // A transform costs less than a refit. What moves is taken out of a group that is not refitted.
            let is_refitted =
                self.moves_in_place(index, object.as_ref()).is_some_and(|(group, new)| {
                    let len = self.group(group).members.len();
                    let (mostly_moves, is_small) =
                        (2 * moving[&group] >= len, len <= FEW_PRIMITIVES);
                    if new.is_posed() { mostly_moves && is_small } else { mostly_moves || is_small }
                });
            if let Some(new) = object.as_mut().filter(|it| is_refitted && it.is_posed()) {
                *new = new.stilled()?;
            }
            if index >= self.objects.len() {
                self.objects.try_grow(1)?;
                self.homes.try_grow(1)?;
            }
            // One step for the object, one for its old group, and one for a new group.
            journal.steps.try_grow(3)?;
            self.exchange(index, &mut object);
            let outcome =
                self.rehome((index, object.as_ref()), is_refitted, &mut changed, journal, heed);
            journal.steps.push(Step::Object(index, object));
            outcome?;
        }
        changed.sort_unstable();
        changed.dedup();
        for &index in &changed {
            heed()?;
            let Some(group) = &mut self.groups[index] else { continue };
            if !group.settle() {
                let objects = memory::collect(group.objects())?;
                let new =
                    (!objects.is_empty()).then(|| self.group_of(&objects, heed)).transpose()?;
                self.set_group(index, new, journal)?;
            }
        }
        self.place(changed, heed)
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
    fn moving_primitives(&self, replacements: &Objects) -> Result<BTreeMap<u32, usize>> {
        let mut counts = BTreeMap::new();
        for (&index, new) in replacements {
            if let Some((group, new)) = self.moves_in_place(index, new.as_ref()) {
                memory::check_spare()?;
                *counts.entry(group).or_default() += new.len();
            }
        }
        Ok(counts)
    }

    /// Swaps `object` with the one at `index`.
    pub(super) fn exchange(&mut self, index: usize, object: &mut Option<Stored>) {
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
        (index, old): (usize, Option<&Stored>),
        is_refitted: bool,
        changed: &mut Vec<usize>,
        journal: &mut Journal,
        heed: Heed,
    ) -> Result<()> {
        let new = self.objects.get(index).and_then(Option::as_ref);
        let (home, member) = (self.homes[index].0 as usize, self.homes[index].1 as usize);
        if let Some(old) = old
            && let Some(group) = &mut self.groups[home]
        {
            journal.steps.push(Step::Member([home, member], group.members.list[member].clone()));
            let stays = |new: &&Stored| {
                let is_unmoved = new.baked.is_same(&old.baked) && new.is_placed_as(old);
                group.members.list.len() == 1 || is_unmoved || is_refitted && !new.is_posed()
            };
            if let Some(new) = new.filter(stays) {
                group.set_mask(member, new.mask)?;
                let has_moved = group.set_numbers(member, &new.baked) || !new.is_placed_as(old);
                return Ok(changed.try_extend(has_moved.then_some(home))?);
            }
            changed.try_extend(group.dismiss(member)?.then_some(home))?;
        }
        if new.is_some() {
            let group = self.group_of(&[index], heed)?;
            let unused = match self.unused_groups.pop() {
                Some(unused) => unused,
                None => self.groups.try_push(None).map(|()| self.groups.len() - 1)?,
            };
            self.set_group(unused, Some(group), journal)?;
            changed.try_push(unused)?;
        }
        Ok(())
    }

    fn group_of(&self, objects: &[usize], heed: Heed) -> Result<Group> {
        let member = |&object: &usize| {
            let &Stored { mask, ref baked, .. } = self.object(object as u32);
            Member { object: object as u32, mask, baked: baked.clone(), has_left: false }
        };
        let mut members = memory::with_capacity(objects.len())?;
        members.extend(objects.iter().map(member));
        Group::new(members, MOST_CUTS, heed)
    }

    fn set_group(
        &mut self,
        index: usize,
        group: Option<Group>,
        journal: &mut Journal,
    ) -> Result<()> {
        journal.steps.try_grow(1)?;
        self.unused_groups.try_extend(group.is_none().then_some(index))?;
        journal.steps.push(Step::Group(index, std::mem::replace(&mut self.groups[index], group)));
        self.house(index);
        Ok(())
    }

    /// Makes a group the home of its objects.
    pub(super) fn house(&mut self, index: usize) {
        let members = self.groups[index].iter().flat_map(|group| &group.members.list);
        for (member, Member { object, .. }) in (0..).zip(members).filter(|it| !it.1.has_left) {
            self.homes[*object as usize] = (index as u32, member);
        }
    }
}

/// Names the object in its error, unless it is the only one, or the whole is too large.
fn blame(object: usize, objects: usize, error: Error) -> Error {
    if objects == 1 || matches!(error, Error::TooLarge(_)) {
        error
    } else {
        Error::Object { object, cause: Box::new(error) }
    }
}
