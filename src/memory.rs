//! Allocation that fails with an error, where the standard library's would abort the process.
//!
//! Whatever grows with the input is allocated through these.

use std::collections::TryReserveError;
use std::fmt;

use crate::error::Error;
use crate::pages;

/// The bytes that are left free for small allocations: after a vector of [`LARGE`] bytes, and every few steps.
const SPARE: usize = 2 << 20;
const LARGE: usize = 1 << 18;
const SPARE_STEPS: usize = 64;

/// The system has refused an allocation. It takes no memory of its own to say so.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct OutOfMemory {
    /// How much was asked for, if that is known.
    bytes: Option<usize>,
}

pub(crate) type Result<T> = std::result::Result<T, OutOfMemory>;

impl OutOfMemory {
    fn of<T>(len: usize) -> Self {
        Self { bytes: Some(len.saturating_mul(size_of::<T>())) }
    }
}

impl fmt::Display for OutOfMemory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("out of memory")?;
        match self.bytes.map(|bytes| bytes as f64) {
            Some(bytes @ 1e9..) => write!(f, ": cannot allocate {:.1} GB", bytes / 1e9),
            Some(bytes @ 1e5..) => write!(f, ": cannot allocate {:.1} MB", bytes / 1e6),
            _ => Ok(()),
        }
    }
}

impl From<TryReserveError> for OutOfMemory {
    fn from(_: TryReserveError) -> Self {
        Self { bytes: None }
    }
}

impl From<OutOfMemory> for Error {
    #[cold]
    fn from(error: OutOfMemory) -> Self {
        Self::TooLarge(error.to_string())
    }
}

/// An error unless the system would grant so many bytes in one piece.
#[inline(never)]
pub(crate) fn check_room(bytes: usize) -> Result<()> {
    let mut room = Vec::<u8>::new();
    room.try_reserve_exact(bytes).map_err(|_| OutOfMemory::of::<u8>(bytes))?;
    // An allocation that nothing uses may be left out.
    std::hint::black_box(&mut room);
    Ok(())
}

/// An error unless there is room for the small allocations of the next steps. Those of an `Arc`, a map's node or a
/// tile's working memory cannot fail, so a loop that makes one for each `step` calls this.
#[inline]
pub(crate) fn check_spare(step: usize) -> Result<()> {
    if step % SPARE_STEPS == SPARE_STEPS - 1 { check_room(SPARE) } else { Ok(()) }
}

/// Passes on how a vector's growth to `len` values went. One that is large must leave room for small allocations.
#[inline]
fn grown<T>(outcome: std::result::Result<(), TryReserveError>, len: usize) -> Result<()> {
    let is_small = len.saturating_mul(size_of::<T>()) < LARGE;
    if outcome.is_ok() && (is_small || check_room(SPARE).is_ok()) {
        Ok(())
    } else {
        Err(OutOfMemory::of::<T>(len))
    }
}

/// Makes room in `vec` for `len` values in all, and no more.
pub(crate) fn try_reserve<T>(vec: &mut Vec<T>, len: usize) -> Result<()> {
    if len <= vec.capacity() {
        return Ok(());
    }
    grown::<T>(vec.try_reserve_exact(len - vec.len()), len)
}

/// `vec.resize(len, fill)`, for a column that is about to be written.
#[inline(always)]
pub(crate) fn try_resize<T: Clone>(vec: &mut Vec<T>, len: usize, fill: T) -> Result<()> {
    if vec.len() == len {
        return Ok(());
    }
    try_reserve(vec, len)?;
    let added = len.saturating_sub(vec.len());
    pages::prepare_for_writing(&mut vec.spare_capacity_mut()[..added]);
    vec.resize(len, fill);
    Ok(())
}

/// An empty vector with room for `len` values.
pub(crate) fn with_capacity<T>(len: usize) -> Result<Vec<T>> {
    let mut vec = Vec::new();
    try_reserve(&mut vec, len).map(|()| vec)
}

/// The same for values that are read at random, as a tree's are.
pub(crate) fn with_huge_pages<T>(len: usize) -> Result<Vec<T>> {
    let mut vec = with_capacity(len)?;
    pages::prepare_for_reading(vec.spare_capacity_mut());
    Ok(vec)
}

/// `vec![value; len]`.
pub(crate) fn filled<T: Clone>(value: T, len: usize) -> Result<Vec<T>> {
    let mut vec = with_capacity(len)?;
    vec.resize(len, value);
    Ok(vec)
}

/// `values.to_vec()`.
pub(crate) fn copied<T: Copy>(values: &[T]) -> Result<Vec<T>> {
    let mut vec = with_capacity(values.len())?;
    vec.extend_from_slice(values);
    Ok(vec)
}

/// `values.collect()`.
pub(crate) fn collect<T>(values: impl IntoIterator<Item = T>) -> Result<Vec<T>> {
    let mut vec = Vec::new();
    vec.try_extend(values)?;
    Ok(vec)
}

/// The methods by which a `Vec` grows.
pub(crate) trait TryGrow<T> {
    /// `reserve`.
    fn try_grow(&mut self, additional: usize) -> Result<()>;

    fn try_push(&mut self, value: T) -> Result<()>;

    fn try_extend(&mut self, values: impl IntoIterator<Item = T>) -> Result<()>;

    fn try_extend_from_slice(&mut self, values: &[T]) -> Result<()>
    where
        T: Copy;
}

#[cold]
fn grow<T>(vec: &mut Vec<T>, additional: usize) -> Result<()> {
    let outcome = vec.try_reserve(additional);
    grown::<T>(outcome, vec.capacity().max(vec.len().saturating_add(additional)))
}

impl<T> TryGrow<T> for Vec<T> {
    #[inline]
    fn try_grow(&mut self, additional: usize) -> Result<()> {
        if additional <= self.capacity() - self.len() {
            return Ok(());
        }
        grow(self, additional)
    }

    #[inline]
    fn try_push(&mut self, value: T) -> Result<()> {
        self.try_grow(1)?;
        self.push(value);
        Ok(())
    }

    #[inline]
    fn try_extend(&mut self, values: impl IntoIterator<Item = T>) -> Result<()> {
        let mut values = values.into_iter();
        let (least, most) = values.size_hint();
        self.try_grow(least)?;
        if most == Some(least) {
            self.extend(values);
            return Ok(());
        }
        values.try_for_each(|value| self.try_push(value))
    }

    #[inline]
    fn try_extend_from_slice(&mut self, values: &[T]) -> Result<()>
    where
        T: Copy,
    {
        self.try_grow(values.len())?;
        self.extend_from_slice(values);
        Ok(())
    }
}
