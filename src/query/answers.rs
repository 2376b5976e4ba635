//! Results with one plain value for each row.

use std::ops::Deref;

use super::{Buffer, Report, Skipped, Spread};
use crate::error::Result;
use crate::memory::try_resize;

/// One value for each row of a query. It dereferences to a slice.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Answers<T> {
    values: Vec<T>,
    report: Report,
}

impl<T> Answers<T> {
    /// How the query ran.
    pub fn report(&self) -> Report {
        self.report
    }

    /// The values, without a copy.
    pub fn into_vec(self) -> Vec<T> {
        self.values
    }

    pub(crate) fn resize(&mut self, rows: usize) -> Result<&mut [T]>
    where
        T: Clone + Default,
    {
        try_resize(&mut self.values, rows, T::default())?;
        Ok(&mut self.values)
    }
}

impl<T> Deref for Answers<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.values
    }
}

impl<'a, T> IntoIterator for &'a Answers<T> {
    type Item = &'a T;
    type IntoIter = std::slice::Iter<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.values.iter()
    }
}

impl<T: Default> Buffer for Answers<T> {
    fn clear(&mut self) {
        self.values.clear();
    }

    fn report_mut(&mut self) -> &mut Report {
        &mut self.report
    }
}

impl<T: Copy + Default> Spread for Answers<T> {
    fn spread(&mut self, skipped: &Skipped) -> Result<()> {
        skipped.spread(self.resize(skipped.rows)?, T::default());
        Ok(())
    }
}

/// Where a point is, relative to a scene.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Containment {
    /// In no object, and on none.
    #[default]
    Outside,
    /// In some object, and on no surface.
    Inside,
    /// Exactly on a surface, even a buried one.
    OnSurface,
}

impl Containment {
    /// Whether the point is inside or on the surface.
    pub fn is_contained(self) -> bool {
        self != Self::Outside
    }
}
