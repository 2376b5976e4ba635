//! Memory for an answer, which is refused with its size if it cannot fit.

use anyhow::{Result, anyhow};
use indicatif::HumanCount;

/// Makes room for `more` of these `items`, named in the plural.
#[inline]
pub fn reserve<T>(vec: &mut Vec<T>, more: usize, items: &str) -> Result<()> {
    vec.try_reserve(more).or_else(|_| vec.try_reserve_exact(more)).map_err(|_| {
        let count = vec.len().saturating_add(more);
        let size = match count as f64 * size_of::<T>() as f64 {
            bytes @ 1e8.. => format!("{:.1} GB", bytes / 1e9),
            bytes => format!("{:.1} MB", bytes / 1e6),
        };
        anyhow!(
            "too large: {} {items} need {size}, and the memory is not there",
            HumanCount(count as u64)
        )
    })
}

/// `vec.extend(values)`.
pub fn extend<T>(vec: &mut Vec<T>, values: impl IntoIterator<Item = T>) -> Result<()> {
    let mut values = values.into_iter();
    let (least, most) = values.size_hint();
    reserve(vec, least, "values")?;
    if most == Some(least) {
        vec.extend(values);
        return Ok(());
    }
    values.try_for_each(|value| reserve(vec, 1, "values").map(|()| vec.push(value)))
}

/// `values.collect()`.
pub fn collect<T>(values: impl IntoIterator<Item = T>) -> Result<Vec<T>> {
    let mut vec = Vec::new();
    extend(&mut vec, values).map(|()| vec)
}

/// Replaces the content of `buffer`, and keeps its memory.
pub fn refill<T>(buffer: &mut Vec<T>, values: impl Iterator<Item = T>) -> Result<()> {
    buffer.clear();
    extend(buffer, values)
}
