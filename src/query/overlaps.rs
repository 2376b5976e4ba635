//! The primitives that each mover overlaps.

use super::{Buffer, Nearby, Report, Skipped, Spread};
use crate::error::Result;
use crate::geom::{Floats, Precision};
use crate::scene::{Name, Naming};

/// One primitive that a mover overlaps. Values that were computed in `f32` are widened exactly.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Overlap {
    /// The object's position in the scene.
    pub object: u32,
    /// The [instance](crate::Object::instances)'s row among its object's poses; 0 if the object has none.
    pub instance: u32,
    /// The primitive's row in its object.
    pub primitive: u32,
    /// How far the mover has to go to leave this primitive. It is positive.
    pub depth: f64,
    /// The unit direction of that shortest way out.
    pub normal: [f64; 3],
}

/// A list of overlaps for each mover, sorted by object, instance and primitive, and stored as columns.
#[derive(Clone, Debug, Default)]
pub struct Overlaps {
    names: Nearby,
    depths: Floats,
    normals: Floats,
}

impl Overlaps {
    /// The number of movers.
    pub fn len(&self) -> usize {
        self.names.len()
    }

    /// Whether there are no movers.
    pub fn is_empty(&self) -> bool {
        self.names.is_empty()
    }

    /// The list of mover `i` is at `offsets[i]..offsets[i + 1]` of the other columns.
    pub fn offsets(&self) -> &[usize] {
        self.names.offsets()
    }

    /// The object of each, unless the scene has only object 0.
    pub fn objects(&self) -> Option<&[u32]> {
        self.names.objects()
    }

    /// The instance of each, if an object of the scene has instances.
    pub fn instances(&self) -> Option<&[u32]> {
        self.names.instances()
    }

    /// The row of each in its object.
    pub fn primitives(&self) -> &[u32] {
        self.names.primitives()
    }

    /// The [depth](Overlap::depth) of each.
    pub fn depths(&self) -> &Floats {
        &self.depths
    }

    /// Three components of the way out of each.
    pub fn normals(&self) -> &Floats {
        &self.normals
    }

    /// What the mover in `row` overlaps.
    pub fn of_mover(&self, row: usize) -> impl ExactSizeIterator<Item = Overlap> + '_ {
        self.names.of_point(row).enumerate().map(move |(rank, [object, instance, primitive])| {
            let at = self.offsets()[row] + rank;
            let (depth, normal) = self
                .depths
                .get(at)
                .zip(self.normals.row(at))
                .expect("every overlap has its values");
            Overlap { object, instance, primitive, depth, normal }
        })
    }

    /// How the query ran.
    pub fn report(&self) -> Report {
        self.names.report()
    }

    /// Takes each mover's list.
    pub(crate) fn write<'a>(
        &mut self,
        lists: impl ExactSizeIterator<Item = &'a [Overlap]> + Clone,
        precision: Precision,
        naming: Naming,
    ) -> Result<()> {
        self.names
            .counts(lists.len(), naming)?
            .iter_mut()
            .zip(lists.clone())
            .for_each(|(count, list)| *count = list.len());
        self.names.reserve()?;
        let total = self.offsets()[self.len()];
        let (mut depths, mut normals) =
            (self.depths.resize(precision, total)?, self.normals.resize(precision, 3 * total)?);
        let (least, most) = match precision {
            Precision::F32 => (f32::from_bits(1).into(), f32::MAX.into()),
            Precision::F64 => (0.0, f64::MAX),
        };
        for (at, &Overlap { object, instance, primitive, depth, normal }) in
            lists.flatten().enumerate()
        {
            self.names.append(&[Name { object, instance, primitive }]);
            depths.set(at, [depth.clamp(least, most)]);
            normals.set(at, normal);
        }
        Ok(())
    }
}

impl Spread for Overlaps {
    fn spread(&mut self, skipped: &Skipped) -> Result<()> {
        self.names.spread(skipped)
    }
}

impl Buffer for Overlaps {
    fn clear(&mut self) {
        self.names.clear();
        self.depths.clear();
        self.normals.clear();
    }

    fn report_mut(&mut self) -> &mut Report {
        self.names.report_mut()
    }
}
