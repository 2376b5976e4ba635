//! Masks, worlds and `ignore`: which primitives a ray, point or mover can see.

use std::ops::Range;

use super::{Name, Placed, Placement, SceneData};
use crate::error::{Error, Result, check_index};
use crate::geom::{Integers, NONE};
use crate::lanewise::Words;
use crate::memory::{self, TryGrow};

/// What one row can see.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Visibility {
    pub mask: u32,
    pub world: Option<u32>,
    /// What is hidden from it. An instance or a primitive of [`NONE`] stands for all, and such an object for none.
    pub ignored: Name,
}

/// What one row can see of a placed cell, or a row in each lane. The shaders' `is_visible` is its twin.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct CellVisibility<W = u32> {
    /// The row's, and the instance's.
    pub mask: W,
    /// The ids from the first up to the second are hidden.
    pub ignored: [W; 2],
}

impl CellVisibility {
    pub const ALL: Self = Self { mask: u32::MAX, ignored: [0; 2] };
}

/// Whether a row with this `mask` sees an object, or any of those whose masks `objects` unites.
#[inline(always)]
pub(crate) fn sees_object<W: Words>(mask: W, objects: W) -> W::Truth {
    mask.shares_bit(objects)
}

impl<W: Words> CellVisibility<W> {
    /// Whether it sees the primitive `id`, whose object has this mask.
    #[inline(always)]
    pub fn sees(self, id: W, object: W) -> W::Truth {
        id.is_outside(self.ignored) & sees_object(self.mask, object)
    }
}

/// The options of a batch that give each row its [`Visibility`].
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct VisibilityColumns<'a> {
    pub masks: Option<Integers<'a>>,
    pub worlds: Option<Integers<'a>>,
    /// What is ignored. Without objects it is in the first, and without primitives it is whole.
    pub objects: Option<Integers<'a>>,
    pub instances: Option<Integers<'a>>,
    pub primitives: Option<Integers<'a>>,
}

impl<'a> VisibilityColumns<'a> {
    pub fn ignore(self, objects: Option<Integers<'a>>, primitives: Option<Integers<'a>>) -> Self {
        Self { objects, primitives, ..self }
    }

    #[inline(always)]
    fn all(&self) -> [&Option<Integers<'a>>; 5] {
        [&self.masks, &self.worlds, &self.objects, &self.instances, &self.primitives]
    }

    /// Those that are given.
    pub fn given_mut(&mut self) -> impl Iterator<Item = &mut Integers<'a>> {
        let Self { masks, worlds, objects, instances, primitives } = self;
        [masks, worlds, objects, instances, primitives].into_iter().flatten()
    }

    #[inline(always)]
    pub fn ignores(&self) -> bool {
        self.objects.is_some() | self.instances.is_some() | self.primitives.is_some()
    }

    /// Whether a row may see some of a cell's primitives and not others.
    #[inline(always)]
    pub fn is_selective(&self) -> bool {
        self.masks.is_some() | self.ignores()
    }

    /// Whether no option is given.
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        !self.is_selective() & self.worlds.is_none()
    }

    /// The name of each of [`all`](Self::all).
    #[inline(always)]
    fn names(&self) -> [&'static str; 5] {
        let objects = if self.primitives.is_some() { "ignore" } else { "ignore_objects" };
        ["masks", "worlds", objects, "ignore_instances", "ignore"]
    }

    /// Each array's name and length.
    #[inline]
    pub fn lens(&self) -> [(&'static str, Option<usize>); 5] {
        let (names, all) = (self.names(), self.all());
        std::array::from_fn(|at| (names[at], all[at].and_then(|column| column.len())))
    }

    /// Pairs have no objects to hide.
    pub fn refuse_for_pairs(&self) -> Result<()> {
        match self.all().iter().position(|column| column.is_some()) {
            Some(at) => Err(Error::argument(self.names()[at], "applies to scenes, not to pairs")),
            None => Ok(()),
        }
    }

    #[inline(always)]
    pub fn get(&self, row: usize) -> Visibility {
        Visibility {
            mask: self.masks.map_or(u32::MAX, |masks| masks.get(row)),
            world: self.worlds.map(|worlds| worlds.get(row)),
            ignored: self.ignored(row).unwrap_or(Name::NONE),
        }
    }

    /// The options of some rows.
    pub fn slice(&self, rows: &Range<usize>) -> Self {
        let [masks, worlds, objects, instances, primitives] =
            self.all().map(|column| column.map(|it| it.slice(rows)));
        Self { masks, worlds, objects, instances, primitives }
    }

    /// One row's options, standing for all.
    pub fn row(&self, row: usize) -> Self {
        let [masks, worlds, objects, instances, primitives] =
            self.all().map(|column| column.map(|it| it.get(row).into()));
        Self { masks, worlds, objects, instances, primitives }
    }

    /// What a row ignores, if anything.
    #[inline(always)]
    fn ignored(&self, row: usize) -> Option<Name> {
        if !self.ignores() {
            return None;
        }
        let or = |column: Option<Integers>, default| column.map_or(default, |it| it.get(row));
        let (object, primitive) = (or(self.objects, 0), or(self.primitives, NONE));
        let (instance, is_given) = match self.primitives {
            Some(_) => (or(self.instances, 0), primitive != NONE),
            None if self.objects.is_some() => (or(self.instances, NONE), object != NONE),
            None => (or(self.instances, NONE), or(self.instances, NONE) != NONE),
        };
        is_given.then_some(Name { object, instance, primitive })
    }
}

/// A copy of some rows of [`VisibilityColumns`].
#[derive(Default)]
pub(crate) struct VisibilityRows([Option<Vec<u32>>; 5]);

impl VisibilityRows {
    pub fn gather(
        &mut self,
        columns: &VisibilityColumns,
        rows: impl Iterator<Item = usize> + Clone,
    ) -> memory::Result<()> {
        for (out, column) in self.0.iter_mut().zip(columns.all()) {
            let mut values = out.take().unwrap_or_default();
            if let Some(column) = column {
                values.clear();
                values.try_extend(rows.clone().map(|row| column.get(row)))?;
                *out = Some(values);
            }
        }
        Ok(())
    }

    pub fn columns(&self) -> VisibilityColumns<'_> {
        let [masks, worlds, objects, instances, primitives] =
            self.0.each_ref().map(|column| column.as_ref().map(Integers::from));
        VisibilityColumns { masks, worlds, objects, instances, primitives }
    }
}

impl SceneData {
    /// A placement of the row's world with what the row sees of it, unless that is plainly nothing.
    #[inline(always)]
    pub fn seen(&self, placement: Placement, row: &Visibility) -> Option<Placed<'_>> {
        let placed = self.placed(placement);
        let mut visibility = self.cell_visibility(&placed, row);
        if let Some(owner) = self.owner(self.group(placement.group)) {
            visibility.mask &= owner.instance_mask(placement.instance);
            let is_ignored = visibility.ignored == [0, owner.len() as u32];
            if is_ignored || !sees_object(visibility.mask, owner.mask) {
                return None;
            }
        }
        Some(Placed { visibility, ..placed })
    }

    /// The placements of one cell by their instances, if each row of a batch has the default visibility of each.
    #[cfg(feature = "simd")]
    #[inline(always)]
    pub fn seen_alike<'a>(
        &'a self,
        first: Placement,
        columns: &VisibilityColumns,
    ) -> Option<impl Fn(Placement) -> Placed<'a> + use<'a>> {
        let (placed, owner) = (self.placed(first), self.owner(self.group(first.group)));
        let poses = owner.map_or(&[][..], |owner| owner.poses());
        let is_alike = !columns.is_selective()
            && owner.is_none_or(|it| it.mask != 0 && !it.has_instance_masks());
        is_alike.then_some(move |placement: Placement| Placed {
            placement,
            pose: poses.get(placement.instance as usize),
            ..placed
        })
    }

    #[inline(always)]
    pub fn seen_base(&self, row: &Visibility) -> Option<Placed<'_>> {
        self.base().map(|base| Placed { visibility: self.cell_visibility(&base, row), ..base })
    }

    /// That of a row which has passed [`check_ignored`](Self::check_ignored), short of the instance's mask.
    #[inline(always)]
    pub fn cell_visibility(&self, placed: &Placed, row: &Visibility) -> CellVisibility {
        let (Name { object, instance, primitive }, here) = (row.ignored, placed.placement);
        let ignored = match self.homes.get(object as usize) {
            Some(&(group, member))
                if group == here.group && [NONE, here.instance].contains(&instance) =>
            {
                let Range { start, end } = placed.members().ids_of(member as usize);
                if primitive == NONE {
                    [start, end]
                } else {
                    [start + primitive, start + primitive + 1]
                }
            }
            _ => [0; 2],
        };
        CellVisibility { mask: row.mask, ignored }
    }

    /// Whether a row sees a primitive.
    pub fn is_visible(&self, row: &Visibility, name: Name) -> bool {
        let object = self.object(name.object);
        let matches = |ignored: u32, own: u32| ignored == NONE || ignored == own;
        let is_ignored = row.ignored.object == name.object
            && matches(row.ignored.instance, name.instance)
            && matches(row.ignored.primitive, name.primitive);
        let is_elsewhere =
            row.world.zip(object.instance_world(name.instance)).is_some_and(|(a, b)| a != b);
        let mask = object.mask & object.instance_mask(name.instance);
        !is_ignored && !is_elsewhere && sees_object(row.mask, mask)
    }

    /// False only if each row of a batch sees every primitive.
    pub fn may_hide(&self, columns: &VisibilityColumns) -> bool {
        !columns.is_empty()
            || !self.is_flat()
            || self.base().is_some_and(|it| it.has_hidden_member())
    }

    /// For [`Report::ambiguous_ignore`](crate::Report::ambiguous_ignore).
    #[inline(always)]
    pub fn is_ignore_ambiguous(&self, columns: &VisibilityColumns) -> bool {
        let naming = self.naming();
        columns.ignores() && columns.objects.is_none() && naming.has_objects
            || columns.primitives.is_some() && columns.instances.is_none() && naming.has_instances
    }

    /// An error if the scene has worlds, and the rows have none.
    #[inline(always)]
    pub fn check_worlds(&self, columns: &VisibilityColumns) -> Result<()> {
        if self.totals.with_worlds > 0 && columns.worlds.is_none() {
            return Err(Error::argument("worlds", "must be given, since the scene has worlds"));
        }
        Ok(())
    }

    /// An error unless what `row` ignores exists.
    #[inline]
    pub fn check_ignored(&self, columns: &VisibilityColumns, row: usize) -> Result<()> {
        let [_, _, arrays @ ..] = columns.names();
        columns.ignored(row).map_or(Ok(()), |name| self.check_exists(name, arrays, row))
    }

    /// An error that names one of these `arrays`, unless the object exists, and so do its instance and its primitive
    /// where they are not [`NONE`].
    pub fn check_exists(&self, name: Name, arrays: [&'static str; 3], row: usize) -> Result<()> {
        let object = self.checked(name.object as usize, arrays[0], row)?;
        let parts = [
            (name.instance, object.instance_count(), arrays[1]),
            (name.primitive, object.len(), arrays[2]),
        ];
        let mut given = parts.into_iter().filter(|&(index, ..)| index != NONE);
        given.try_for_each(|(index, len, array)| check_index(index as usize, len, array, row))
    }

    /// Whether all that these `rows` ignore exists.
    #[inline(always)]
    pub fn has_ignored(&self, columns: &VisibilityColumns, mut rows: Range<usize>) -> bool {
        if !columns.ignores() {
            return true;
        }
        let object = columns.objects.map_or(Some(0), |objects| objects.single());
        let object =
            object.and_then(|it| self.find(it as usize)).filter(|it| it.instance_count() > 0);
        if let (Some(object), None) = (object, columns.instances)
            && let Some(primitives) = columns.primitives.and_then(|it| it.as_slice())
        {
            // No early exit, so that the loop vectorises. `NONE` wraps to 0.
            let most = primitives[rows].iter().fold(0, |most, it| it.wrapping_add(1).max(most));
            return most as usize <= object.len();
        }
        rows.all(|row| {
            columns
                .ignored(row)
                .is_none_or(|name| self.has(name) || self.check_ignored(columns, row).is_ok())
        })
    }
}
