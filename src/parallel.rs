//! Splitting work across the caller's rayon pool, or not at all without the `parallel` feature.

use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

/// What is in `place`, which `make` gives the first time. No thread waits for another's, since that may be on the same
/// pool: if several race, each makes a value and one is kept.
#[inline]
pub(crate) fn cached<T, E>(
    place: &OnceLock<T>,
    make: impl FnOnce() -> Result<T, E>,
) -> Result<&T, E> {
    match place.get() {
        Some(known) => Ok(known),
        None => make().map(|made| place.get_or_init(|| made)),
    }
}

/// A value that one thread makes while the others wait. So making it must not use the pool.
#[derive(Debug)]
pub(crate) struct Lazy<T>(OnceLock<T>, Mutex<()>);

impl<T> Default for Lazy<T> {
    fn default() -> Self {
        Self(OnceLock::new(), Mutex::new(()))
    }
}

impl<T> Lazy<T> {
    /// After an error, the next call tries again.
    #[inline]
    pub fn get<E>(&self, make: impl FnOnce() -> Result<T, E>) -> Result<&T, E> {
        let _making = self.0.get().is_none().then(|| lock(&self.1));
        cached(&self.0, make)
    }
}

/// Locks data that is whole at every moment, so that another thread's panic does it no harm.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs both closures, perhaps at once.
pub(crate) fn join<A: Send, B: Send>(
    a: impl FnOnce() -> A + Send,
    b: impl FnOnce() -> B + Send,
) -> (A, B) {
    #[cfg(feature = "parallel")]
    if rayon_core::current_num_threads() > 1 {
        let (mut a, mut b, mut results) = (Some(a), Some(b), (None, None));
        join_erased(&mut || results.0 = a.take().map(|a| a()), &mut || {
            results.1 = b.take().map(|b| b())
        });
        return results.0.zip(results.1).expect("both have run");
    }
    (a(), b())
}

/// Rayon's code is long, so it is compiled for this one pair of types.
#[cfg(feature = "parallel")]
#[inline(never)]
fn join_erased(a: &mut (dyn FnMut() + Send), b: &mut (dyn FnMut() + Send)) {
    rayon_core::join(a, b);
}

/// Output with a place for each row, which threads can divide between them.
#[cfg_attr(not(feature = "gpu"), allow(dead_code, reason = "only a GPU's rows are answered again"))]
pub(crate) trait Split: Sized + Send {
    type Reborrowed<'s>
    where
        Self: 's;

    fn rows(&self) -> usize;
    fn split_at(self, row: usize) -> (Self, Self);
    /// The same rows, for an attempt that may fail.
    fn reborrow(&mut self) -> Self::Reborrowed<'_>;
}

impl<T: Send> Split for &mut [T] {
    type Reborrowed<'s>
        = &'s mut [T]
    where
        Self: 's;
    fn rows(&self) -> usize {
        self.len()
    }

    fn split_at(self, row: usize) -> (Self, Self) {
        self.split_at_mut(row)
    }

    fn reborrow(&mut self) -> &mut [T] {
        self
    }
}

/// An absent column splits into two absent ones.
impl<S: Split> Split for Option<S> {
    type Reborrowed<'s>
        = Option<S::Reborrowed<'s>>
    where
        Self: 's;
    fn rows(&self) -> usize {
        self.as_ref().map_or(0, S::rows)
    }

    fn split_at(self, row: usize) -> (Self, Self) {
        self.map(|part| part.split_at(row)).unzip()
    }

    fn reborrow(&mut self) -> Self::Reborrowed<'_> {
        Some(self.as_mut()?.reborrow())
    }
}

/// Calls `work(first row, piece)` on pieces of `out` of `size` rows (the last may have fewer), and
/// merges the results in row order. `out` starts at row `start`.
pub(crate) fn in_pieces<S: Split, R: Send>(
    start: usize,
    out: S,
    size: usize,
    work: &(dyn Fn(usize, S) -> R + Sync),
    merge: fn(R, R) -> R,
) -> R {
    let pieces = out.rows().div_ceil(size);
    if pieces <= 1 {
        return work(start, out);
    }
    let middle = pieces / 2 * size;
    let (head, tail) = out.split_at(middle);
    let (head, tail) = join(
        || in_pieces(start, head, size, work, merge),
        || in_pieces(start + middle, tail, size, work, merge),
    );
    merge(head, tail)
}

/// Implements [`Split`] for a struct of columns. The first gives the number of rows, and the fields after
/// a semicolon are copied.
macro_rules! split_columns {
    ($name:ident { $first:ident $(, $column:ident)* $(; $copied:ident)? }) => {
        impl $crate::parallel::Split for $name<'_> {
            type Reborrowed<'s> = $name<'s> where Self: 's;
            fn rows(&self) -> usize {
                $crate::parallel::Split::rows(&self.$first)
            }

            fn split_at(self, row: usize) -> (Self, Self) {
                let $first = $crate::parallel::Split::split_at(self.$first, row);
                $(let $column = $crate::parallel::Split::split_at(self.$column, row);)*
                (
                    Self { $first: $first.0, $($column: $column.0,)* $($copied: self.$copied)? },
                    Self { $first: $first.1, $($column: $column.1,)* $($copied: self.$copied)? },
                )
            }

            fn reborrow(&mut self) -> $name<'_> {
                $name {
                    $first: $crate::parallel::Split::reborrow(&mut self.$first),
                    $($column: $crate::parallel::Split::reborrow(&mut self.$column),)*
                    $($copied: self.$copied)?
                }
            }
        }
    };
}
pub(crate) use split_columns;
