//! Allocation that fails with `MemoryError`, where the standard library's would abort the process.

use bulkcast::{Error, Result, has_room};
use pyo3::PyResult;

use crate::error::raise;

/// More than the small allocations, which cannot fail, between two [checks](check_room).
const ROOM: usize = 4 << 20;

fn exhausted() -> Error {
    Error::TooLarge("out of memory".into())
}

pub fn reserve<T>(vec: &mut Vec<T>, additional: usize) -> Result<()> {
    vec.try_reserve(additional).map_err(|_| exhausted())
}

pub fn with_capacity<T>(len: usize) -> Result<Vec<T>> {
    let mut vec = Vec::new();
    reserve(&mut vec, len).map(|()| vec)
}

/// `values.to_vec()`.
pub fn copied<T: Copy>(values: &[T]) -> Result<Vec<T>> {
    let mut vec = with_capacity(values.len())?;
    vec.extend_from_slice(values);
    Ok(vec)
}

/// `values.collect()`.
pub fn collect<T>(values: impl ExactSizeIterator<Item = T>) -> Result<Vec<T>> {
    let mut vec = with_capacity(values.len())?;
    vec.extend(values);
    Ok(vec)
}

/// `pairs.into_iter().unzip()`.
pub fn unzip<A, B>(pairs: Vec<(A, B)>) -> PyResult<(Vec<A>, Vec<B>)> {
    let len = pairs.len();
    let mut both = (with_capacity(len).map_err(raise)?, with_capacity(len).map_err(raise)?);
    both.extend(pairs);
    Ok(both)
}

/// Collects values that each make small allocations, and grow NumPy's table of borrowed arrays.
pub fn collect_each<T>(values: impl ExactSizeIterator<Item = PyResult<T>>) -> PyResult<Vec<T>> {
    let mut vec = with_capacity(values.len()).map_err(raise)?;
    for value in values {
        vec.push(value?);
        if vec.len() % 256 == 0 {
            check_room(512 * vec.len()).map_err(raise)?;
        }
    }
    Ok(vec)
}

/// Fails while there is still room for small allocations, and for so many `bytes` more.
pub fn check_room(bytes: usize) -> Result<()> {
    if has_room(ROOM + bytes) { Ok(()) } else { Err(exhausted()) }
}
