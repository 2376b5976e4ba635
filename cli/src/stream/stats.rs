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
    /// Those that have been given.
    warnings: Vec<&'static str>,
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
            crate::output::warn("the GPU failed, so the CPU has taken over");
        }
        self.refined += report.refined;
        self.host_finished += report.host_finished;
        self.latest = report.backend;
        match self.rows.iter_mut().find(|(backend, _)| *backend == report.backend) {
            Some((_, total)) => *total += rows,
            None => self.rows.push((report.backend, rows)),
        }
    }

    /// Gives a `warning` that `is_due`, unless an earlier chunk has.
    pub fn warn_once(&mut self, is_due: bool, warning: &'static str) {
        if is_due && !self.warnings.contains(&warning) {
            crate::output::warn(warning);
            self.warnings.push(warning);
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
