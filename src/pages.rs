//! Advice to the system about large arrays. Only Linux is given any.

const HUGE_PAGE: usize = 2 << 20;

enum Advice {
    UseHugePages,
    MapNow,
}

pub(crate) fn with_capacity<T>(len: usize) -> Vec<T> {
    crate::memory::with_huge_pages(len).unwrap_or_else(|_| Vec::with_capacity(len))
}

/// For memory that is read at random. Huge pages save a traversal most of its address translations.
pub(crate) fn prepare_for_reading<T>(memory: &mut [T]) {
    advise(memory, HUGE_PAGE, Advice::UseHugePages);
}

/// For new memory that is about to be filled: one call maps it sooner than a fault for each page would.
pub(crate) fn prepare_for_writing<T>(memory: &mut [T]) {
    advise(memory, HUGE_PAGE, Advice::UseHugePages);
    advise(memory, HUGE_PAGE / 16, Advice::MapNow);
}

/// For the whole, aligned blocks of `block` bytes within `memory`.
fn advise<T>(memory: &mut [T], block: usize, advice: Advice) {
    let skipped = memory.as_ptr().addr().wrapping_neg() % block;
    let bytes = size_of_val(memory).saturating_sub(skipped) / block * block;
    #[cfg(target_os = "linux")]
    if bytes > 0 {
        let advice = match advice {
            Advice::UseHugePages => libc::MADV_HUGEPAGE,
            Advice::MapNow => libc::MADV_POPULATE_WRITE,
        };
        // SAFETY: the range is within `memory`, and neither advice changes its contents. If one is refused,
        // the pages are ordinary ones.
        unsafe { libc::madvise(memory.as_mut_ptr().byte_add(skipped).cast(), bytes, advice) };
    }
    #[cfg(not(target_os = "linux"))]
    let _ = (bytes, advice);
}
