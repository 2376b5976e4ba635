//! Following a long query from another thread.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use crate::error::{Error, Result};

/// Lets another thread see how far a query has got, and stop it, or stop a [build](crate::Engine::scene_monitored).
#[derive(Debug, Default)]
pub struct Monitor {
    done: AtomicU64,
    is_cancelled: AtomicBool,
}

impl Monitor {
    /// With nothing done.
    pub fn new() -> Self {
        Self::default()
    }

    /// How many rays, points or pairs of objects the queries that were given this have answered.
    pub fn done(&self) -> u64 {
        self.done.load(Ordering::Relaxed)
    }

    /// Makes those queries, builds and changes end soon, with [`Error::Cancelled`].
    pub fn cancel(&self) {
        self.is_cancelled.store(true, Ordering::Relaxed);
    }

    /// Adds to what is done, and says whether to go on.
    pub(crate) fn advance(&self, done: usize) -> Result<()> {
        self.done.fetch_add(done as u64, Ordering::Relaxed);
        if self.is_cancelled.load(Ordering::Relaxed) { Err(Error::Cancelled) } else { Ok(()) }
    }
}
