//! A guard around decoders that other crates provide.

use std::panic::{AssertUnwindSafe, catch_unwind};

use super::{Error, Result};

/// Makes an error of a decoder's panic on damaged data. The decoder must not be used after it.
pub(super) fn contain<T>(format: &str, decode: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(decode))
        .unwrap_or_else(|_| Err(Error::invalid(format!("the {format} data is damaged"))))
}
