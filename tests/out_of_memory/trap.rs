//! An allocator that acts on a thread's n-th allocation of some sizes.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ops::Range;

use bulkcast::Monitor;

/// The least size of the library's own checks for room. How often those come depends on earlier work.
pub const PROBE: usize = 2 << 20;

#[derive(Clone, Copy)]
struct Trap {
    sizes: [usize; 2],
    /// How many more are let through.
    left: usize,
    is_sprung: bool,
    /// It is cancelled. Without one, that allocation is refused, and so are all later ones of those sizes.
    monitor: Option<&'static Monitor>,
}

thread_local!(static TRAP: Cell<Option<Trap>> = const { Cell::new(None) });

fn is_refused(size: usize) -> bool {
    let Some(mut trap) = TRAP.get().filter(|it| (it.sizes[0]..it.sizes[1]).contains(&size)) else {
        return false;
    };
    (trap.is_sprung, trap.left) = (trap.left == 0, trap.left.saturating_sub(1));
    TRAP.set(Some(trap));
    trap.is_sprung && trap.monitor.inspect(|it| it.cancel()).is_none()
}

struct Allocator;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

// SAFETY: each call is passed on to the system's allocator as it is, or fails as that may.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if is_refused(layout.size()) {
            return std::ptr::null_mut();
        }
        // SAFETY: the caller's promises are the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(memory, layout) }
    }

    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        if size > layout.size() && is_refused(size) {
            return std::ptr::null_mut();
        }
        // SAFETY: as above.
        unsafe { System.realloc(memory, layout, size) }
    }
}

/// Runs `work`, which gets `left` allocations of these `sizes`. Also returns whether it asked for more.
pub fn trapped<R>(
    sizes: Range<usize>,
    left: usize,
    monitor: Option<&'static Monitor>,
    work: impl FnOnce() -> R,
) -> (R, bool) {
    TRAP.set(Some(Trap { sizes: [sizes.start, sizes.end], left, is_sprung: false, monitor }));
    let result = work();
    (result, TRAP.take().is_some_and(|it| it.is_sprung))
}

/// Keeps all of the library's work on one thread, which the trap then sees in a fixed order.
pub fn on_one_thread(test: impl FnOnce() + Send) {
    rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap().install(test);
}
