//! The primitives that are near each point.

use super::{Buffer, Report, Skipped, Spread};
use crate::error::Result;
use crate::memory::{try_reserve, try_resize};
use crate::scene::{Name, Naming};

/// A list of primitives for each row, sorted by object, instance and primitive, and stored as columns.
#[derive(Clone, Debug, Default)]
pub struct Nearby {
    offsets: Vec<usize>,
    objects: Vec<u32>,
    instances: Vec<u32>,
    primitives: Vec<u32>,
    naming: Naming,
    report: Report,
}

impl Nearby {
    /// The number of rows.
    pub fn len(&self) -> usize {
        self.offsets().len() - 1
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The list of row `i` is at `offsets[i]..offsets[i + 1]` of the other columns.
    pub fn offsets(&self) -> &[usize] {
        if self.offsets.is_empty() { &[0] } else { &self.offsets }
    }

    /// The object of each, unless the scene has only object 0.
    pub fn objects(&self) -> Option<&[u32]> {
        self.naming.has_objects.then_some(&self.objects)
    }

    /// The instance of each, if an object of the scene has instances.
    pub fn instances(&self) -> Option<&[u32]> {
        self.naming.has_instances.then_some(&self.instances)
    }

    /// The row of each in its object.
    pub fn primitives(&self) -> &[u32] {
        &self.primitives
    }

    /// The object, the instance and the primitive of each that is near `row`.
    pub fn of_point(&self, row: usize) -> impl ExactSizeIterator<Item = [u32; 3]> + '_ {
        let ends = self.offsets.get(row..).and_then(<[usize]>::first_chunk);
        let or_zero = |column: &[u32], at| column.get(at).copied().unwrap_or(0);
        ends.map_or(0..0, |&[start, end]| start..end).map(move |at| {
            [or_zero(&self.objects, at), or_zero(&self.instances, at), self.primitives[at]]
        })
    }

    /// How the query ran.
    pub fn report(&self) -> Report {
        self.report
    }

    /// The bytes of each primitive.
    pub(crate) fn item_bytes(naming: Naming) -> usize {
        4 * (1 + usize::from(naming.has_objects) + usize::from(naming.has_instances))
    }

    /// Empties it, and returns the place for the number of each row's primitives.
    pub(crate) fn counts(&mut self, rows: usize, naming: Naming) -> Result<&mut [usize]> {
        self.clear();
        self.naming = naming;
        try_resize(&mut self.offsets, rows.saturating_add(1), 0)?;
        Ok(&mut self.offsets[1..])
    }

    /// Makes room for what has been counted, which is then to be [appended](Self::append).
    pub(crate) fn reserve(&mut self) -> Result<()> {
        (1..self.offsets.len()).for_each(|row| self.offsets[row] += self.offsets[row - 1]);
        let total = self.offsets[self.len()];
        self.columns().try_for_each(|(column, _)| {
            try_reserve(column, total)?;
            crate::pages::prepare_for_writing(&mut column.spare_capacity_mut()[..total]);
            Ok(())
        })
    }

    pub(crate) fn append(&mut self, names: &[Name]) {
        for (column, part) in self.columns() {
            column.extend(names.iter().map(|it| [it.object, it.instance, it.primitive][part % 3]));
        }
    }

    /// Those that are in use, each with its place in a name.
    fn columns(&mut self) -> impl Iterator<Item = (&mut Vec<u32>, usize)> {
        let is_used = [self.naming.has_objects, self.naming.has_instances, true];
        let all = [&mut self.objects, &mut self.instances, &mut self.primitives];
        all.into_iter().zip(0..).filter(move |it| is_used[it.1])
    }
}

impl Spread for Nearby {
    fn spread(&mut self, skipped: &Skipped) -> Result<()> {
        skipped.spread_lists(&mut self.offsets, 1)
    }
}

impl Buffer for Nearby {
    fn clear(&mut self) {
        self.offsets.clear();
        self.objects.clear();
        self.instances.clear();
        self.primitives.clear();
    }

    fn report_mut(&mut self) -> &mut Report {
        &mut self.report
    }
}
