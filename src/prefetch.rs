//! Asking for memory before it is needed.

/// Asks for the cache lines of `len` bytes from `address` on, which need not be valid.
#[inline(always)]
pub(crate) fn prefetch<T>(address: *const T, len: usize) {
    #[cfg(target_arch = "x86_64")]
    for line in 0..len.div_ceil(64) {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        // SAFETY: every x86-64 CPU has SSE, and a prefetch cannot fault.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(address.wrapping_byte_add(64 * line).cast()) }
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = (address, len);
}

/// Asks for as many rows as these, of `width` values each, some way on. A batch can have more arrays than the
/// hardware follows well.
#[inline(always)]
pub(crate) fn prefetch_later_rows<T>(rows: &[T], width: usize) {
    const ROWS_AHEAD: usize = 96;
    prefetch(rows.as_ptr().wrapping_add(ROWS_AHEAD.wrapping_mul(width)), size_of_val(rows));
}

/// Arrays whose rows will be needed soon. Only their addresses are kept, and nothing is read.
#[derive(Default)]
pub(crate) struct Streams {
    /// Where the first row is, and the bytes from one row to the next.
    #[cfg_attr(not(feature = "simd"), allow(dead_code))]
    each: [(usize, usize); 16],
    #[cfg_attr(not(feature = "simd"), allow(dead_code))]
    len: usize,
}

impl Streams {
    #[cfg(feature = "simd")]
    #[inline(always)]
    pub fn add<T>(&mut self, first: *const T, step: usize) {
        if let Some(place) = self.each.get_mut(self.len) {
            (*place, self.len) = ((first.addr(), step), self.len + 1);
        }
    }

    /// Adds an array that has a value for each row.
    #[cfg(feature = "simd")]
    #[inline(always)]
    pub fn add_column<T>(&mut self, values: &[T]) {
        self.add(values.as_ptr(), size_of::<T>());
    }

    /// Asks for `len` rows of each from `row` on, which need not exist.
    #[cfg(feature = "simd")]
    #[inline(always)]
    pub fn prefetch(&self, row: usize, len: usize) {
        for &(first, step) in &self.each[..self.len] {
            let first =
                std::ptr::without_provenance::<u8>(first.wrapping_add(row.wrapping_mul(step)));
            // Most of a wide table is never read.
            if step > 64 {
                (0..len).for_each(|row| prefetch(first.wrapping_add(row.wrapping_mul(step)), 1));
            } else {
                prefetch(first, len * step);
            }
        }
    }
}
