//! A progress bar for long work, shown only on a terminal.

use std::io::{IsTerminal, stderr};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// Shorter work shows nothing.
const DELAY: Duration = Duration::from_millis(500);

const TICK: Duration = Duration::from_millis(100);

/// The bar is erased when this is dropped.
pub struct Progress {
    /// `None` if no bar is ever shown.
    start: Option<Instant>,
    bar: Option<ProgressBar>,
}

impl Progress {
    pub fn new(wanted: bool) -> Self {
        Self { start: (wanted && stderr().is_terminal()).then(Instant::now), bar: None }
    }

    /// Does `work`, while another thread keeps the bar up to date with `show`.
    pub fn during<T>(&mut self, show: impl Fn(&mut Self) + Send, work: impl FnOnce() -> T) -> T {
        if self.start.is_none() {
            return work();
        }
        std::thread::scope(|scope| {
            let (_working, ended) = mpsc::channel::<()>();
            let keep_showing = move || {
                while ended.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                    show(self);
                }
            };
            // The work does not need the bar, if there is no memory for a thread.
            std::thread::Builder::new().spawn_scoped(scope, keep_showing).ok();
            work()
        })
    }

    /// Without a `total`, as for a pipe, there is only a count of `rows`.
    pub fn set(&mut self, done: u64, total: Option<u64>, rows: impl FnOnce() -> String) {
        let Some(start) = self.start.filter(|start| start.elapsed() >= DELAY) else { return };
        let bar = self.bar.get_or_insert_with(|| {
            let (bar, template) = match total {
                Some(total) => {
                    (ProgressBar::new(total), "{wide_bar} {percent}%, {msg}, {eta} left")
                }
                None => (ProgressBar::no_length(), "{spinner} {msg} in {elapsed}"),
            };
            let style = ProgressStyle::with_template(template).expect("the templates are valid");
            let bar = bar.with_style(style).with_position(done).with_elapsed(start.elapsed());
            bar.reset_eta();
            bar.with_finish(ProgressFinish::AndClear)
        });
        bar.set_message(rows());
        bar.set_position(done);
    }
}
