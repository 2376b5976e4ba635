//! How results and collectors refer to a primitive.

use crate::geom::NONE;

/// One placed primitive. Names order as ties are broken.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Name {
    pub object: u32,
    pub instance: u32,
    pub primitive: u32,
}

impl Name {
    /// That of a miss. It comes after all others.
    pub const NONE: Self = Self { object: NONE, instance: NONE, primitive: NONE };

    /// A row of the primitives of pairs.
    #[inline(always)]
    pub fn of_pair(primitive: u32) -> Self {
        Self { object: 0, instance: 0, primitive }
    }

    #[inline(always)]
    pub fn is_none(self) -> bool {
        self.primitive == NONE
    }
}

/// The parts of names that a scene's results need columns for. The others are 0 in every hit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Naming {
    pub has_objects: bool,
    pub has_instances: bool,
}

/// The names of some rows, as columns.
#[derive(Clone, Copy)]
pub(crate) struct NameColumns<'a> {
    pub objects: Option<&'a [u32]>,
    pub instances: Option<&'a [u32]>,
    pub primitives: &'a [u32],
}

impl NameColumns<'_> {
    #[inline(always)]
    pub fn get(&self, row: usize) -> Name {
        Name {
            object: self.objects.map_or(0, |all| all[row]),
            instance: self.instances.map_or(0, |all| all[row]),
            primitive: self.primitives[row],
        }
    }
}
