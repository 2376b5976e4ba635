//! A column whose rows differ in length.

use super::Skipped;
use crate::error::Result;
use crate::memory::TryGrow;

/// A list for each row.
#[derive(Clone, Debug)]
pub(crate) struct Ragged<T> {
    items: Vec<T>,
    /// Where each row's list ends.
    ends: Vec<usize>,
}

impl<T> Default for Ragged<T> {
    fn default() -> Self {
        Self { items: Vec::new(), ends: Vec::new() }
    }
}

impl<T> Ragged<T> {
    pub fn get(&self, row: usize) -> &[T] {
        let Some(&end) = self.ends.get(row) else { return &[] };
        &self.items[row.checked_sub(1).map_or(0, |before| self.ends[before])..end]
    }

    /// Adds the next row.
    pub fn push(&mut self, list: impl ExactSizeIterator<Item = T>) -> Result<()> {
        self.items.try_extend(list)?;
        Ok(self.ends.try_push(self.items.len())?)
    }

    /// Adds an empty list for each skipped row.
    pub fn spread(&mut self, skipped: &Skipped) -> Result<()> {
        skipped.spread_lists(&mut self.ends, 0)
    }

    pub fn clear(&mut self) {
        self.items.clear();
        self.ends.clear();
    }
}
