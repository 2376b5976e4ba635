//! Working memory that each thread keeps from one call to the next.

use std::cell::Cell;
use std::ops::{Deref, DerefMut};
use std::thread::LocalKey;

use bytemuck::Zeroable;

/// Where a thread keeps its `T`.
pub(crate) type Slot<T> = Cell<Option<Box<T>>>;

/// A thread's `T`, which holds whatever its last user left. Dropping it gives it back.
pub(crate) struct Scratch<T: 'static> {
    slot: &'static LocalKey<Slot<T>>,
    value: Option<Box<T>>,
}

/// This thread's [`Scratch`] of a type. Each use of the macro has its own.
macro_rules! scratch {
    ($type:ty) => {{
        thread_local! {
            static SLOT: $crate::scratch::Slot<$type> = const { std::cell::Cell::new(None) };
        }
        $crate::scratch::Scratch::take(&SLOT)
    }};
}
pub(crate) use scratch;

impl<T: Zeroable> Scratch<T> {
    #[inline(always)]
    pub fn take(slot: &'static LocalKey<Slot<T>>) -> Self {
        let kept = slot.try_with(Cell::take).ok().flatten();
        Self { slot, value: Some(kept.unwrap_or_else(bytemuck::zeroed_box)) }
    }
}

impl<T> Deref for Scratch<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        self.value.as_deref().expect("only `drop` takes it")
    }
}

impl<T> DerefMut for Scratch<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        self.value.as_deref_mut().expect("only `drop` takes it")
    }
}

impl<T> Drop for Scratch<T> {
    #[inline]
    fn drop(&mut self) {
        // This fails only while the thread ends, and then the memory is simply freed.
        let _ = self.slot.try_with(|slot| slot.set(self.value.take()));
    }
}
