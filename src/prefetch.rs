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
