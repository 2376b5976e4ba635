//! Memory for an answer, which is refused with its size if it cannot fit.

use anyhow::{Result, anyhow};
use indicatif::HumanCount;

/// Makes room for `more` of these `items`, named in the plural.
pub fn reserve<T>(vec: &mut Vec<T>, more: usize, items: &str) -> Result<()> {
    vec.try_reserve(more).or_else(|_| vec.try_reserve_exact(more)).map_err(|_| {
        let count = vec.len().saturating_add(more);
        let gigabytes = count as f64 * size_of::<T>() as f64 / 1e9;
        anyhow!("too large: {} {items} need {gigabytes:.1} GB", HumanCount(count as u64))
    })
}
