//! Counting an answer whose size is not known beforehand, so that one which cannot fit is refused before it is filled.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use crate::error::{Error, Result};

/// While they are counted, answers of up to this many items are kept, and so need no second search.
pub(crate) const MOST_KEPT: usize = 1 << 23;

/// Threads add to it at once.
pub(crate) struct Tally {
    total: AtomicUsize,
    is_refused: AtomicBool,
    most_kept: usize,
    /// What is counted, in the plural, and the bytes of each.
    items: (&'static str, usize),
}

impl Tally {
    pub fn new(items: &'static str, bytes: usize) -> Self {
        let (total, is_refused) = Default::default();
        Self { total, is_refused, most_kept: MOST_KEPT, items: (items, bytes) }
    }

    /// Another, for a second search that keeps all.
    pub fn keeping_all(&self) -> Self {
        Self { most_kept: usize::MAX, ..Self::new(self.items.0, self.items.1) }
    }

    pub fn total(&self) -> usize {
        self.total.load(Relaxed)
    }

    /// Whether the items are still to be kept.
    pub fn keeps(&self) -> bool {
        self.total() <= self.most_kept
    }

    /// Counts them without a check.
    pub fn note(&self, count: usize) {
        self.total.fetch_add(count, Relaxed);
    }

    /// An error once they cannot fit. That is tried whenever their number has doubled.
    pub fn add(&self, count: usize) -> Result<()> {
        let before = self.total.fetch_add(count, Relaxed);
        let has_doubled = before ^ (before + count) > before && before + count > MOST_KEPT;
        if has_doubled || self.is_refused.load(Relaxed) { self.check() } else { Ok(()) }
    }

    /// An error unless the system grants the memory for all that have been counted, in one piece: a system that
    /// overcommits would grant each column of an answer that cannot fit.
    pub fn check(&self) -> Result<()> {
        let (total, (items, size)) = (self.total(), self.items);
        let bytes = total.saturating_mul(size);
        if !self.is_refused.load(Relaxed) && crate::memory::check_room(bytes).is_ok() {
            return Ok(());
        }
        self.is_refused.store(true, Relaxed);
        let gigabytes = bytes as f64 / 1e9;
        Err(Error::TooLarge(format!(
            "the answer has at least {total} {items}, which need {gigabytes:.1} GB"
        )))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_answer_that_cannot_fit_is_refused_with_its_size_for_every_thread() {
        let tally = Tally::new("pairs", 8);
        assert_eq!((tally.add(MOST_KEPT), tally.keeps()), (Ok(()), true));
        assert_eq!((tally.add(MOST_KEPT), tally.keeps()), (Ok(()), false));
        let said = tally.add(10_usize.pow(16) - 2 * MOST_KEPT).unwrap_err().to_string();
        assert!(said.contains("10000000000000000 pairs, which need 80000000.0 GB"), "{said}");
        assert!(tally.add(0).is_err());
    }
}
