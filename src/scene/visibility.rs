//! Masks and `ignore`: which primitives a ray, point or mover can see.

use std::ops::Range;

use super::SceneData;
use crate::error::{Error, Result, check_index};
use crate::geom::{Integers, NONE};
use crate::lanewise::Words;

/// What one row can see, or a row in each lane. `is_visible` in shaders/tree.wgsl is its twin.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Visibility<W = u32> {
    pub mask: W,
    /// The id that is hidden from it, or [`NONE`].
    pub ignored: W,
}

/// Whether a row with this `mask` sees an object, or any of those whose masks `objects` unites.
#[inline(always)]
pub(crate) fn sees_object<W: Words>(mask: W, objects: W) -> W::Truth {
    mask.shares_bit(objects)
}

impl<W: Words> Visibility<W> {
    /// Whether it sees the primitive `id`, whose object has this mask.
    #[inline(always)]
    pub fn sees(self, id: W, object: W) -> W::Truth {
        id.differs(self.ignored) & sees_object(self.mask, object)
    }
}

/// The options of a batch that give each row its [`Visibility`].
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct VisibilityColumns<'a> {
    pub masks: Option<Integers<'a>>,
    /// Objects and primitives.
    pub ignore: Option<(Integers<'a>, Integers<'a>)>,
    /// Whether the caller gave primitives to ignore without their objects.
    pub assumes_first_object: bool,
}

impl<'a> VisibilityColumns<'a> {
    pub fn masks(self, masks: Integers<'a>) -> Self {
        Self { masks: Some(masks), ..self }
    }

    /// Without `objects`, the primitives are the first object's.
    pub fn ignore(self, objects: Option<Integers<'a>>, primitives: Integers<'a>) -> Self {
        let ignore = Some((objects.unwrap_or(0.into()), primitives));
        Self { ignore, assumes_first_object: objects.is_none(), ..self }
    }

    /// Whether neither option is given.
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.masks.is_none() && self.ignore.is_none()
    }

    /// Each array's name and length.
    #[inline]
    pub fn lens(&self) -> [(&'static str, Option<usize>); 3] {
        [
            ("masks", self.masks.and_then(|masks| masks.len())),
            ("ignore", self.ignore.and_then(|(objects, _)| objects.len())),
            ("ignore", self.ignore.and_then(|(_, primitives)| primitives.len())),
        ]
    }

    /// Pairs have no objects to hide.
    pub fn refuse_for_pairs(&self) -> Result<()> {
        let name = if self.masks.is_some() { "masks" } else { "ignore" };
        if self.is_empty() {
            Ok(())
        } else {
            Err(Error::argument(name, "applies to scenes, not to pairs"))
        }
    }

    #[inline(always)]
    pub fn mask(&self, row: usize) -> u32 {
        self.masks.map_or(u32::MAX, |masks| masks.get(row))
    }

    /// The object and the primitive that a row ignores, if any.
    #[inline(always)]
    pub fn ignored(&self, row: usize) -> Option<(u32, u32)> {
        let (objects, primitives) = self.ignore?;
        Some((objects.get(row), primitives.get(row))).filter(|&(_, primitive)| primitive != NONE)
    }
}

impl SceneData {
    /// That of a row which has passed [`check_ignored`](Self::check_ignored).
    #[inline(always)]
    pub fn visibility(&self, columns: &VisibilityColumns, row: usize) -> Visibility {
        let ignored = columns.ignored(row).map_or(NONE, |(object, it)| self.id(object, it));
        Visibility { mask: columns.mask(row), ignored }
    }

    /// Whether some row of a batch may not see some primitive.
    #[inline(always)]
    pub fn is_selective(&self, columns: &VisibilityColumns) -> bool {
        !columns.is_empty() || self.has_hidden_object
    }

    #[inline(always)]
    pub fn sees_everything(&self, row: Visibility) -> bool {
        row == Visibility { mask: u32::MAX, ignored: NONE } && !self.has_hidden_object
    }

    #[inline(always)]
    pub fn is_visible(&self, row: Visibility, id: u32) -> bool {
        self.sees_everything(row) || row.sees(id, self.mask_of(id))
    }

    /// For [`Report::ambiguous_ignore`](crate::Report::ambiguous_ignore).
    #[inline(always)]
    pub fn is_ignore_ambiguous(&self, columns: &VisibilityColumns) -> bool {
        columns.assumes_first_object && self.object_count() > 1
    }

    /// An error unless what `row` ignores exists.
    #[inline]
    pub fn check_ignored(&self, columns: &VisibilityColumns, row: usize) -> Result<()> {
        columns.ignored(row).map_or(Ok(()), |named| self.check_exists(named, ["ignore"; 2], row))
    }

    /// An error that names one of these `arrays`, unless the primitive exists.
    pub fn check_exists(
        &self,
        (object, primitive): (u32, u32),
        arrays: [&'static str; 2],
        row: usize,
    ) -> Result<()> {
        check_index(object as usize, self.object_count(), arrays[0], row)?;
        check_index(primitive as usize, self.object_len(object), arrays[1], row)
    }

    /// The lowest of `rows` whose object and primitive do not exist, unless that primitive is [`NONE`].
    #[inline(always)]
    pub fn first_unknown(
        &self,
        (objects, primitives): (Integers, Integers),
        mut rows: Range<usize>,
    ) -> Option<usize> {
        let len = |object: u32| self.object_len(object) as u32;
        if let (Some(object), Some(primitives)) = (objects.single(), primitives.as_slice()) {
            // No early exit, so that the loop vectorises. `NONE` wraps to 0.
            let most =
                primitives[rows.clone()].iter().fold(0, |most, it| it.wrapping_add(1).max(most));
            if most <= len(object) {
                return None;
            }
        }
        rows.find(|&row| primitives.get(row).wrapping_add(1) > len(objects.get(row)))
    }
}
