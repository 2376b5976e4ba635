//! What [`Auto`](crate::backend::Auto) has measured for one scene, and the choices that follow from it.

use std::collections::HashMap;

use crate::driver::collect::RayQueryKind;
use crate::geom::{ConvexKind, Precision};

/// The seconds of work that repay opening a device, uploading a scene and compiling its shaders.
const WORTH_TRYING: f64 = 0.5;

/// What a row is taken to cost the CPU before any has been timed.
const FIRST_GUESS: f64 = 100e-9;

/// The most rows of a trial. Larger batches cost the same for each row.
pub(super) const TRIAL_ROWS: usize = 1 << 20;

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
    Nearest(Precision),
    Sweeps(ConvexKind),
}

#[derive(Clone, Copy, Default)]
struct Timing {
    /// For the CPU and the GPU: the seconds of a row, and how often they were measured.
    rates: [f64; 2],
    counts: [u32; 2],
    /// The seconds since the slower one last ran.
    waited: f64,
}

#[derive(Default)]
pub(super) struct Timings {
    /// By the kind of work, and by the size of its batches in powers of 4.
    each: HashMap<(Work, u32), Timing>,
    /// The last call's kind.
    pub latest: Option<Work>,
    /// All that the CPU has done.
    cpu_seconds: f64,
    cpu_rows: f64,
}

fn size_class(rows: usize) -> u32 {
    rows.clamp(1, TRIAL_ROWS).ilog2() / 2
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

impl Timings {
    /// The device for the next of a batch's `rows`, and how many of them it is to get.
    pub fn choose(&self, work: Option<Work>, rows: usize) -> (Device, usize) {
        let rate = if self.cpu_rows > 0.0 { self.cpu_seconds / self.cpu_rows } else { FIRST_GUESS };
        let timing = work.and_then(|work| self.each.get(&(work, size_class(rows))));
        let (timing, trial) = (timing.copied().unwrap_or_default(), rows.min(TRIAL_ROWS));
        let is_untried = |device: Device| timing.counts[device as usize] < TRIALS[device as usize];
        if timing.counts[Device::Gpu as usize] == 0
            && self.cpu_seconds + rate * (rows as f64) < WORTH_TRYING
        {
            return (Device::Cpu, rows);
        }
        if let Some(device) = [Device::Gpu, Device::Cpu].into_iter().find(|&it| is_untried(it)) {
            return (device, trial);
        }
        let slower = if timing.faster() == Device::Gpu { Device::Cpu } else { Device::Gpu };
        let is_due = timing.waited > PATIENCE * timing.rates[slower as usize] * trial as f64;
        if is_due { (slower, trial) } else { (timing.faster(), rows) }
    }

    /// Whether batches of this size are better cut for a GPU, though a trial may give some of their rows to the CPU.
    pub fn favours_gpu(&self, rows: usize) -> bool {
        let timing = self.latest.and_then(|work| self.each.get(&(work, size_class(rows))));
        let is_ahead = timing.is_some_and(|it| {
            it.counts[Device::Gpu as usize] > 0
                && (it.counts[Device::Cpu as usize] == 0 || it.faster() == Device::Gpu)
        });
        is_ahead || self.choose(self.latest, rows).0 == Device::Gpu
    }

    pub fn record(&mut self, work: Work, device: Device, rows: usize, seconds: f64) {
        self.latest = Some(work);
        if device == Device::Cpu {
            self.cpu_seconds += seconds;
            self.cpu_rows += rows as f64;
        }
        let timing = self.each.entry((work, size_class(rows))).or_default();
        let (at, rate, is_faster) =
            (device as usize, seconds / rows as f64, timing.faster() == device);
        let is_first = timing.counts[at] == 0;
        timing.rates[at] = if is_first { rate } else { rate.min(MOST_RISE * timing.rates[at]) };
        timing.counts[at] = timing.counts[at].saturating_add(1);
        timing.waited = if is_faster { timing.waited + seconds } else { 0.0 };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const WORK: Work = Work::Rays(RayQueryKind::Any);

    /// The rows that the CPU and the GPU get of `calls` batches, if a row takes each this many nanoseconds.
    fn simulate(timings: &mut Timings, calls: usize, rows: usize, nanos: [f64; 2]) -> [usize; 2] {
        let mut shares = [0; 2];
        for _ in 0..calls {
            let mut left = rows;
            while left > 0 {
                let (device, rows) = timings.choose(Some(WORK), left);
                let is_cold =
                    device == Device::Gpu && timings.each.values().all(|it| it.counts[1] == 0);
                let seconds = nanos[device as usize] * 1e-9 * rows as f64 + f64::from(is_cold);
                timings.record(WORK, device, rows, seconds);
                shares[device as usize] += rows;
                left -= rows;
            }
        }
        shares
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
