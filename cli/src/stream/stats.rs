//! What `--stats` reports, summed over the chunks.

use std::time::{Duration, Instant};

use bulkcast::{BackendKind, Report};
use serde_json::json;

#[derive(Default)]
pub struct Stats {
    build_time: Duration,
    query_time: Duration,
    refined: usize,
    host_finished: usize,
    latest: BackendKind,
    /// Whether the warning about self-hits has been given, or is not wanted.
    pub is_warned: bool,
    /// The rows that each backend answered. `auto` may choose anew for each chunk.
    rows: Vec<(BackendKind, usize)>,
}

impl Stats {
    pub fn new(build_time: Duration) -> Self {
        Self { build_time, ..Self::default() }
    }

    /// Counts the time of a call to the engine.
    pub fn time<T>(&mut self, call: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let result = call();
        self.query_time += start.elapsed();
        result
    }

    /// Counts the `rows` of input that a query has answered.
    pub fn record(&mut self, rows: usize, report: Report) {
        if report.gpu_failed {
            crate::output::note("warning: the GPU failed, so the CPU has taken over");
        }
        if report.self_hits && !std::mem::replace(&mut self.is_warned, true) {
            crate::output::note(
                "warning: many rays hit the very surface that they start or end on; to pass through it, give \
                 --start-on-surface or --end-on-surface (and to keep such hits, --start-on-surface=off)",
            );
        }
        self.refined += report.refined;
        self.host_finished += report.host_finished;
        self.latest = report.backend;
        match self.rows.iter_mut().find(|(backend, _)| *backend == report.backend) {
            Some((_, total)) => *total += rows,
            None => self.rows.push((report.backend, rows)),
        }
    }

    /// Whether a GPU answered the last rows.
    pub fn is_on_gpu(&self) -> bool {
        self.latest == BackendKind::Gpu
    }

    pub fn to_json(&self) -> serde_json::Value {
        let busiest = self.rows.iter().max_by_key(|(_, rows)| rows);
        json!({
            "backend": busiest.map(|(backend, _)| backend.name()),
            "build_seconds": self.build_time.as_secs_f64(),
            "query_seconds": self.query_time.as_secs_f64(),
            "refined": self.refined,
            "host_finished": self.host_finished,
            "rows": self.rows.iter().map(|(_, rows)| rows).sum::<usize>(),
        })
    }
}
