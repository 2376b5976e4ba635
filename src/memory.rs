//! Allocation that fails with an error, where the standard library's would abort the process.
//!
//! Whatever grows with the input is allocated through these.

use std::collections::TryReserveError;
use std::fmt;

use crate::error::Error;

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

/// An empty vector with room for `len` values.
pub(crate) fn with_capacity<T>(len: usize) -> Result<Vec<T>> {
    let mut vec = Vec::new();
    vec.try_reserve_exact(len).map_err(|_| OutOfMemory::of::<T>(len))?;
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

impl<T> TryGrow<T> for Vec<T> {
    #[inline]
    fn try_grow(&mut self, additional: usize) -> Result<()> {
        self.try_reserve(additional)
            .map_err(|_| OutOfMemory::of::<T>(self.len().saturating_add(additional)))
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
