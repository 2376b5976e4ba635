//! What [`Auto`](crate::backend::Auto) has measured for one scene, and the choices that follow from it.

use std::collections::HashMap;
use std::ops::Range;
use std::time::Instant;

use crate::driver::collect::RayQueryKind;
use crate::geom::{ConvexKind, Precision};

/// The seconds of work that repay opening a device, uploading a scene and compiling its shaders.
const WORTH_TRYING: f64 = 0.5;

/// What a row is taken to cost the CPU before any has been timed.
const FIRST_GUESS: f64 = 100e-9;

/// Smaller batches stay on the CPU, since they would not fill a device.
pub(super) const LEAST_ROWS: usize = 1 << 18;

/// The rows of a trial, unless that would leave too few. Larger batches cost the same for each row.
const TRIAL_ROWS: usize = 1 << 20;

/// The first trial of a GPU compiles its shaders, so it gets a second.
const TRIALS: [u32; 2] = [1, 2];

/// The slower one is tried again once the faster has worked this many times as long as that trial would take.
const PATIENCE: f64 = 50.0;

/// A row's time rises by at most this factor with each measurement, so that one slow phase decides nothing.
const MOST_RISE: f64 = 1.25;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Device {
    Cpu,
    Gpu,
}

/// Queries that cost about the same for each row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Work {
    Rays(RayQueryKind),
    Hits { is_scan: bool, has_details: bool, precision: Precision },
    Exposure,
    Nearest(Precision),
    Sweeps(ConvexKind),
}

/// Of one kind of work in batches of one size. Each array is for the CPU and the GPU.
#[derive(Clone, Copy, Default)]
struct Timing {
    /// The seconds of a row, and how often they were measured.
    rates: [f64; 2],
    counts: [u32; 2],
    /// The history's `seconds` when each last ran.
    last_runs: [f64; 2],
}

/// Of one kind of work.
#[derive(Clone, Copy, Default)]
struct History {
    /// By the size of the batches, in powers of 4.
    sizes: [Timing; size_class(TRIAL_ROWS) + 1],
    /// The time during which some call was running, the rows of all calls, and when the last ended.
    seconds: f64,
    rows: f64,
    end: Option<Instant>,
}

#[derive(Default)]
pub(super) struct Timings(HashMap<Work, History>);

const fn size_class(rows: usize) -> usize {
    (if rows < TRIAL_ROWS { rows | 1 } else { TRIAL_ROWS }).ilog2() as usize / 2
}

impl Timing {
    fn faster(&self) -> Device {
        if self.rates[Device::Gpu as usize] < self.rates[Device::Cpu as usize] {
            Device::Gpu
        } else {
            Device::Cpu
        }
    }
}

impl History {
    fn choose(&self, rows: usize) -> (Device, usize) {
        let rate = if self.rows > 0.0 { self.seconds / self.rows } else { FIRST_GUESS };
        let timing = self.sizes[size_class(rows)];
        let trial = if rows < TRIAL_ROWS + LEAST_ROWS { rows } else { TRIAL_ROWS };
        let is_untried = |device: Device| timing.counts[device as usize] < TRIALS[device as usize];
        if timing.counts[Device::Gpu as usize] == 0
            && self.seconds + rate * (rows as f64) < WORTH_TRYING
        {
            return (Device::Cpu, rows);
        }
        if let Some(device) = [Device::Gpu, Device::Cpu].into_iter().find(|&it| is_untried(it)) {
            return (device, trial);
        }
        let slower = if timing.faster() == Device::Gpu { Device::Cpu } else { Device::Gpu };
        let waited = self.seconds - timing.last_runs[slower as usize];
        let is_due = waited > PATIENCE * timing.rates[slower as usize] * trial as f64;
        if is_due { (slower, trial) } else { (timing.faster(), rows) }
    }

    /// A trial may still give some of the rows to the CPU.
    fn favours_gpu(&self, rows: usize) -> bool {
        let timing = self.sizes[size_class(rows)];
        let [cpu_count, gpu_count] = timing.counts;
        let is_ahead = gpu_count > 0 && (cpu_count == 0 || timing.faster() == Device::Gpu);
        is_ahead || self.choose(rows).0 == Device::Gpu
    }
}

impl Timings {
    /// The device for the next of a batch's `rows`, and how many of them it is to get.
    pub fn choose(&self, work: Work, rows: usize) -> (Device, usize) {
        self.0.get(&work).unwrap_or(&History::default()).choose(rows)
    }

    /// Whether batches of this size would go to a GPU, for any kind of work that the scene has had.
    pub fn favours_gpu(&self, rows: usize) -> bool {
        let first = self.0.is_empty().then(History::default);
        self.0.values().chain(&first).any(|it| it.favours_gpu(rows))
    }

    pub fn record(
        &mut self,
        work: Work,
        device: Device,
        rows: usize,
        Range { start, end }: Range<Instant>,
    ) {
        let history = self.0.entry(work).or_default();
        // Calls on several threads overlap.
        let counted = history.end.map_or(start, |last| last.max(start));
        history.seconds += end.saturating_duration_since(counted).as_secs_f64();
        history.rows += rows as f64;
        history.end = history.end.max(Some(end));

        let (timing, at) = (&mut history.sizes[size_class(rows)], device as usize);
        let (rate, is_first) = ((end - start).as_secs_f64() / rows as f64, timing.counts[at] == 0);
        timing.rates[at] = if is_first { rate } else { rate.min(MOST_RISE * timing.rates[at]) };
        timing.counts[at] = timing.counts[at].saturating_add(1);
        timing.last_runs[at] = history.seconds;
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    const WORK: Work = Work::Rays(RayQueryKind::Any);

    /// Records one batch after the last, on each of some threads.
    fn run(
        timings: &mut Timings,
        (work, device): (Work, Device),
        rows: usize,
        seconds: f64,
        threads: usize,
    ) {
        let start = timings.0.get(&work).and_then(|it| it.end).unwrap_or_else(Instant::now);
        let span = start..start + Duration::from_secs_f64(seconds);
        (0..threads).for_each(|_| timings.record(work, device, rows, span.clone()));
    }

    /// The rows that the CPU and the GPU get of `calls` batches, if a row takes each this many nanoseconds.
    fn simulate(timings: &mut Timings, calls: usize, rows: usize, nanos: [f64; 2]) -> [usize; 2] {
        let mut shares = [0; 2];
        for _ in 0..calls {
            let mut left = rows;
            while left > 0 {
                let (device, rows) = timings.choose(WORK, left);
                let mut sizes = timings.0.values().flat_map(|it| it.sizes);
                let is_cold = device == Device::Gpu && sizes.all(|it| it.counts[1] == 0);
                drop(sizes);
                let seconds = nanos[device as usize] * 1e-9 * rows as f64 + f64::from(is_cold);
                run(timings, (WORK, device), rows, seconds, 1);
                shares[device as usize] += rows;
                left -= rows;
            }
        }
        shares
    }

    #[test]
    fn calls_that_overlap_count_once() {
        let timings = &mut Timings::default();
        for (seconds, is_enough) in [(0.1, false), (0.5, true)] {
            run(timings, (WORK, Device::Cpu), TRIAL_ROWS, seconds, 16);
            assert_eq!(timings.favours_gpu(LEAST_ROWS), is_enough);
        }
    }

    #[test]
    fn a_caller_who_divides_the_work_is_told_of_any_kind_that_gains_or_is_due() {
        let timings = &mut Timings::default();
        simulate(timings, 20, TRIAL_ROWS, [50.0, 100.0]);
        assert!(!timings.favours_gpu(TRIAL_ROWS));
        run(timings, (WORK, Device::Cpu), 4096, 10.0, 1);
        assert!(timings.favours_gpu(TRIAL_ROWS));
        simulate(timings, 3, TRIAL_ROWS, [50.0, 10.0]);
        run(timings, (Work::Nearest(Precision::F32), Device::Cpu), TRIAL_ROWS, 0.01, 1);
        assert!(timings.favours_gpu(TRIAL_ROWS));
    }

    #[test]
    fn a_trial_leaves_no_small_rest() {
        let timings = &mut Timings::default();
        run(timings, (WORK, Device::Cpu), 4096, 1.0, 1);
        assert_eq!(timings.choose(WORK, TRIAL_ROWS + 10), (Device::Gpu, TRIAL_ROWS + 10));
        assert_eq!(timings.choose(WORK, 2 * TRIAL_ROWS), (Device::Gpu, TRIAL_ROWS));
    }

    #[test]
    fn a_little_work_never_tries_a_gpu() {
        assert_eq!(simulate(&mut Timings::default(), 10, 1 << 20, [20.0, 1.0])[1], 0);
    }

    #[test]
    fn the_faster_device_gets_nearly_all_rows_of_many_calls_or_of_one() {
        for (calls, rows) in [(2000, 1 << 18), (1, 1 << 30)] {
            let [cpu, gpu] = simulate(&mut Timings::default(), calls, rows, [50.0, 10.0]);
            assert!(gpu > 8 * cpu, "{cpu} {gpu}");
            let timings = &mut Timings::default();
            let [cpu, gpu] = simulate(timings, calls, rows, [50.0, 100.0]);
            assert!(gpu > 0 && cpu > 50 * gpu, "{cpu} {gpu}");
        }
    }

    #[test]
    fn the_choice_follows_a_change_of_speed() {
        let timings = &mut Timings::default();
        for (nanos, winner) in [([50.0, 10.0], 1), ([50.0, 200.0], 0), ([50.0, 10.0], 1)] {
            let shares = simulate(timings, 2000, 1 << 20, nanos);
            assert!(shares[winner] > 4 * shares[1 - winner], "{nanos:?}: {shares:?}");
        }
        assert!(timings.favours_gpu(1 << 20));
    }
}
