//! What the system is told and asked about large arrays. Only Linux is.

const HUGE_PAGE: usize = 2 << 20;

enum Advice {
    UseHugePages,
    MapNow,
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

/// Whether so many bytes are known to exceed the memory and the swap space together. Linux can be set to grant them all
/// the same.
pub(crate) fn exceeds_memory(bytes: usize) -> bool {
    #[cfg(target_os = "linux")]
    if bytes > 64 * HUGE_PAGE {
        // SAFETY: the struct has only integers, so zeros are valid, and the call writes only to it.
        let (status, info) = unsafe {
            let mut info: libc::sysinfo = std::mem::zeroed();
            (libc::sysinfo(&mut info), info)
        };
        let units = info.totalram as f64 + info.totalswap as f64;
        return status == 0 && bytes as f64 > units * f64::from(info.mem_unit);
    }
    let _ = bytes;
    false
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
