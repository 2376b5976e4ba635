//! Guards around decoders that other crates provide.

use std::hint::black_box;
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::{Error, Result};
use crate::memory;

/// Makes an error of a decoder's panic on damaged data. The decoder must not be used after it.
pub(super) fn contain<T>(format: &str, decode: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(decode))
        .unwrap_or_else(|_| Err(Error::invalid(format!("the {format} data is damaged"))))
}

/// Fails if there is no room for what a decoder is about to allocate, since it would abort.
pub(super) fn check_room(bytes: usize) -> Result<()> {
    black_box(memory::with_capacity::<u8>(bytes)?);
    Ok(())
}
