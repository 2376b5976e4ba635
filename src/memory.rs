//! Allocation that fails with an error, where the standard library's would abort the process.
//!
//! Whatever grows with the input is allocated through these.

use std::cell::Cell;
use std::collections::TryReserveError;
use std::fmt;
use std::ops::{Deref, DerefMut};

use crate::error::Error;
use crate::pages;

/// The allocations of an `Arc`, a map's node or a tile's working memory cannot fail with an error. To leave room for
/// them, a thread makes sure of [`SPARE`] free bytes whenever it has taken [`STEP`] more.
const SPARE: usize = 2 << 20;
const STEP: usize = 1 << 18;

/// The least that an allocation counts as. For a thread that it has no room to give an arena, glibc maps a page each time.
const PAGE: usize = 1 << 12;

/// The system has refused an allocation. It takes no memory of its own to say so.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct OutOfMemory {
    /// How much was asked for, if that is known.
    bytes: Option<usize>,
}

pub(crate) type Result<T> = std::result::Result<T, OutOfMemory>;

impl OutOfMemory {
    pub const OF_UNKNOWN_SIZE: Self = Self { bytes: None };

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
        Self::OF_UNKNOWN_SIZE
    }
}

impl From<OutOfMemory> for Error {
    #[cold]
    fn from(error: OutOfMemory) -> Self {
        Self::TooLarge(error.to_string())
    }
}

/// An error unless the system has so many bytes, and would grant them in one piece.
#[inline(never)]
pub(crate) fn check_room(bytes: usize) -> Result<()> {
    if pages::exceeds_memory(bytes) {
        return Err(OutOfMemory::of::<u8>(bytes));
    }
    let mut room = Vec::<u8>::new();
    room.try_reserve_exact(bytes).map_err(|_| OutOfMemory::of::<u8>(bytes))?;
    // An allocation that nothing uses may be left out.
    std::hint::black_box(&mut room);
    Ok(())
}

/// Whether the system has so many bytes, and would grant them in one piece. The Python package uses it too.
pub fn has_room(bytes: usize) -> bool {
    check_room(bytes).is_ok()
}

/// Counts bytes that this thread has taken, and says whether enough are left.
fn leaves_spare(bytes: usize) -> bool {
    thread_local!(static TAKEN: Cell<usize> = const { Cell::new(0) });
    let taken = TAKEN.get().saturating_add(bytes.max(PAGE));
    let leaves_spare = taken < STEP || check_room(SPARE).is_ok();
    TAKEN.set(if taken >= STEP && leaves_spare { 0 } else { taken });
    leaves_spare
}

/// For each pass of a loop that makes a few small allocations which cannot fail with an error.
pub(crate) fn check_spare() -> Result<()> {
    if leaves_spare(PAGE) { Ok(()) } else { Err(OutOfMemory::OF_UNKNOWN_SIZE) }
}

/// Passes on how a vector's growth to `len` values went.
#[inline]
fn grown<T>(outcome: std::result::Result<(), TryReserveError>, len: usize) -> Result<()> {
    let is_granted = outcome.is_ok() && leaves_spare(len.saturating_mul(size_of::<T>()));
    if is_granted { Ok(()) } else { Err(OutOfMemory::of::<T>(len)) }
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

/// A vector for a traversal, which cannot return an error. It drops what it has no room for, and must be
/// [checked](Self::check) before it is relied on.
#[derive(Clone)]
pub(crate) struct List<T> {
    items: Vec<T>,
    is_refused: bool,
}

impl<T> List<T> {
    #[inline(always)]
    pub fn push(&mut self, item: T) {
        if self.items.len() < self.items.capacity() || self.grow() {
            self.items.push(item);
        }
    }

    #[cold]
    fn grow(&mut self) -> bool {
        self.is_refused = self.is_refused || grow(&mut self.items, 1).is_err();
        !self.is_refused
    }

    #[inline]
    pub fn extend(&mut self, items: impl IntoIterator<Item = T>) {
        self.is_refused = self.is_refused || self.items.try_extend(items).is_err();
    }

    /// An error if it has ever dropped an item.
    #[inline(always)]
    pub fn check(&self) -> Result<()> {
        if self.is_refused { Err(OutOfMemory::OF_UNKNOWN_SIZE) } else { Ok(()) }
    }

    pub fn into_vec(self) -> Result<Vec<T>> {
        self.check().map(|()| self.items)
    }
}

impl<T> Default for List<T> {
    fn default() -> Self {
        Self { items: Vec::new(), is_refused: false }
    }
}

impl<T> Deref for List<T> {
    type Target = Vec<T>;

    #[inline(always)]
    fn deref(&self) -> &Vec<T> {
        &self.items
    }
}

impl<T> DerefMut for List<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Vec<T> {
        &mut self.items
    }
}

/// `Clone`, for what holds large vectors.
pub(crate) trait TryClone: Sized {
    fn try_clone(&self) -> Result<Self>;
}

impl<T: TryClone> TryClone for Vec<T> {
    fn try_clone(&self) -> Result<Self> {
        let mut copy = with_capacity(self.len())?;
        self.iter().try_for_each(|it| it.try_clone().map(|it| copy.push(it)))?;
        Ok(copy)
    }
}

impl<T: TryClone> TryClone for Option<T> {
    fn try_clone(&self) -> Result<Self> {
        self.as_ref().map(T::try_clone).transpose()
    }
}

/// Implements [`TryClone`] for a struct. Its fields are listed as: those that implement it, those that are cloned, and
/// vectors of items that are cloned.
macro_rules! try_clone_fields {
    ($name:ty { $($nested:ident),*; $($small:ident),* $(; $($flat:ident),*)? }) => {
        impl $crate::memory::TryClone for $name {
            fn try_clone(&self) -> $crate::memory::Result<Self> {
                Ok(Self {
                    $($nested: $crate::memory::TryClone::try_clone(&self.$nested)?,)*
                    $($small: self.$small.clone(),)*
                    $($($flat: $crate::memory::collect(self.$flat.iter().cloned())?,)*)?
                })
            }
        }
    };
}
pub(crate) use try_clone_fields;
