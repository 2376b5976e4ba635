//! Large arrays that are read at random, in huge pages where the system gives them on request.

/// An empty vector with room for `len` items. On Linux, the huge pages within it are asked for, which
/// saves a traversal most of its address translations.
pub(crate) fn with_capacity<T>(len: usize) -> Vec<T> {
    #[cfg_attr(not(target_os = "linux"), expect(unused_mut))]
    let mut vec = Vec::<T>::with_capacity(len);
    #[cfg(target_os = "linux")]
    {
        const HUGE_PAGE: usize = 2 << 20;
        let start = vec.as_mut_ptr().cast::<u8>();
        let skipped = start.align_offset(HUGE_PAGE);
        let bytes = (len * size_of::<T>()).saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
        if bytes > 0 {
            // SAFETY: the range is within the vector's allocation, and this advice changes no contents.
            // If it is refused, the pages are ordinary ones.
            unsafe { libc::madvise(start.add(skipped).cast(), bytes, libc::MADV_HUGEPAGE) };
        }
    }
    vec
}
