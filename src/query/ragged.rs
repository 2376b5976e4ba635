//! A column whose rows differ in length.

use crate::error::{Error, Result};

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
        let room = self.items.try_reserve(list.len()).and(self.ends.try_reserve(1));
        room.map_err(|_| Error::TooLarge("cannot allocate a row's list".into()))?;
        self.items.extend(list);
        self.ends.push(self.items.len());
        Ok(())
    }

    pub fn clear(&mut self) {
        self.items.clear();
        self.ends.clear();
    }
}
