//! Sizes chunks by their time, so that no watchdog ends a dispatch.

use std::time::Duration;

/// What a chunk should take. macOS ends a dispatch after a few hundred ms, and Windows after two seconds.
const TARGET: Duration = Duration::from_millis(50);

/// The rows of a chunk while nothing is known, and at the least.
const FIRST_ROWS: usize = 1 << 14;
const FEWEST_ROWS: usize = 1 << 8;

/// A chunk has at most this many times the rows of one that was timed.
const MOST_GROWTH: f64 = 8.0;

/// The most rows of the next chunk.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Pace(pub usize);

impl Default for Pace {
    fn default() -> Self {
        Self(FIRST_ROWS)
    }
}

impl Pace {
    /// After a chunk of these `rows` has failed, perhaps because a watchdog ended it.
    pub fn after_failure(rows: usize) -> Self {
        Self((rows / 8).clamp(FEWEST_ROWS, FIRST_ROWS))
    }

    /// Takes note that the device needed at most `time` for these `rows`.
    pub fn after(self, rows: usize, time: Duration) -> Self {
        let fitting = (rows as f64 * TARGET.div_duration_f64(time).min(MOST_GROWTH)) as usize;
        // A small chunk that was quick says nothing against larger ones.
        Self(if time > TARGET { fitting.min(self.0) } else { fitting.max(self.0) }.max(FEWEST_ROWS))
    }
}

#[cfg(test)]
mod tests {
    use super::{Duration, Pace};

    #[test]
    fn chunks_settle_at_the_target_on_any_device() {
        for (nanos_a_row, expected) in
            [(10, 5_000_000), (1000, 50_000), (50_000, 1000), (9_000_000, 256)]
        {
            let step =
                |pace: Pace| pace.after(pace.0, Duration::from_nanos(nanos_a_row * pace.0 as u64));
            let settled = (0..4).fold(Pace::default(), |pace, _| step(pace));
            assert!(settled.0.abs_diff(expected) <= expected / 100, "{settled:?}");
            assert_eq!(settled.after(10, Duration::from_millis(1)), settled);
        }
    }
}
