//! The GPU's part in [`Auto`](crate::backend::Auto): which calls it gets, and what happens if it fails.

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Instant;

use wgpu::DeviceType;

use super::timings::{Device, LEAST_ROWS, Timings, Work};
use crate::backends::cpu::Cpu;
use crate::backends::gpu::{DeviceScene, Gpu, OWN_SCENE};
use crate::backends::{BackendInfo, Execute, Job, Resident};
use crate::driver::ray::RayOutput;
use crate::error::{Error, Result};
use crate::parallel::Split;
use crate::parallel::lock;
use crate::query::{BackendKind, Report};
use crate::scene::SceneData;

/// Smaller batches are not timed, since they would notice it.
const LEAST_TIMED_ROWS: usize = 1 << 10;

/// Sends large scene queries to a GPU if that is faster, and everything else to the CPU.
#[derive(Clone, Copy, Debug)]
pub(super) struct Offload {
    pub(super) least_rows: usize,
    /// As [`Timings::choose`] and [`Timings::favours_gpu`].
    pub(super) choose: fn(&Timings, Work, usize) -> (Device, usize),
    pub(super) favours_gpu: fn(&Timings, usize) -> bool,
    /// Called only for rows that are to go there.
    pub(super) gpu: fn() -> Option<&'static Gpu>,
}

impl Offload {
    pub const TO_HARDWARE: Self = Self {
        least_rows: LEAST_ROWS,
        choose: Timings::choose,
        favours_gpu: Timings::favours_gpu,
        gpu: hardware_gpu,
    };
}

/// Opened once for the process, if there is one. A driver does not survive a fork, so a child has none.
fn hardware_gpu() -> Option<&'static Gpu> {
    static GPU: OnceLock<Option<Gpu>> = OnceLock::new();
    static OWNER: AtomicU32 = AtomicU32::new(0);
    let process = std::process::id();
    let owner = OWNER.compare_exchange(0, process, Ordering::Relaxed, Ordering::Relaxed).err();
    let open = || Gpu::open(None, |device_type| device_type != DeviceType::Cpu).ok();
    owner.is_none_or(|owner| owner == process).then(|| GPU.get_or_init(open).as_ref())?
}

/// The kind and the number of a job's rows, if they may go to a GPU. Those of an exposure are its rays.
fn work_of(job: &Job) -> Option<(Work, usize)> {
    let of_rays = |out: &RayOutput, is_scan| match out {
        RayOutput::Closest(hits) => {
            Work::Hits { is_scan, has_details: hits.has_details, precision: hits.t.precision() }
        }
        _ => Work::Rays(out.query_kind()),
    };
    match job {
        Job::Rays(_, out) => Some((of_rays(out, false), out.rows())),
        Job::Scan(.., out) => Some((of_rays(out, true), out.rows())),
        Job::Exposure(_, out) => Some((Work::Exposure, out.rows() * out.directions)),
        Job::Nearest(_, out) => Some((Work::Nearest(out.precision()), out.rows())),
        Job::Sweeps(query, out) => Some((Work::Sweeps(query.mover), out.rows())),
        _ => None,
    }
}

/// The first `rows` of such a job, and the others.
fn split(job: Job, rows: usize) -> (Job, Job) {
    fn halves<'a, S: Split>(out: S, rows: usize, job: impl Fn(S) -> Job<'a>) -> (Job<'a>, Job<'a>) {
        let (head, tail) = out.split_at(rows);
        (job(head), job(tail))
    }
    match job {
        Job::Rays(query, out) => halves(out, rows, |out| Job::Rays(query, out)),
        Job::Scan(scene, scan, out) => halves(out, rows, |out| Job::Scan(scene, scan, out)),
        Job::Exposure(job, out) => halves(out, rows, |out| Job::Exposure(job, out)),
        Job::Nearest(query, out) => halves(out, rows, |out| Job::Nearest(query, out)),
        Job::Sweeps(query, out) => halves(out, rows, |out| Job::Sweeps(query, out)),
        _ => unreachable!("the others stay on the CPU"),
    }
}

fn reborrow<'s>(job: &'s mut Job) -> Job<'s> {
    match job {
        Job::Rays(query, out) => Job::Rays(*query, out.reborrow()),
        Job::Scan(scene, scan, out) => Job::Scan(scene, scan, out.reborrow()),
        Job::Exposure(job, out) => Job::Exposure(*job, out.reborrow()),
        Job::Nearest(query, out) => Job::Nearest(*query, out.reborrow()),
        Job::Sweeps(query, out) => Job::Sweeps(*query, out.reborrow()),
        _ => unreachable!("the others stay on the CPU"),
    }
}

/// A scene's copy on the device, made or brought up to date when a query first needs it.
#[derive(Default)]
struct Mirror {
    /// `None` inside if the upload failed.
    current: OnceLock<Option<DeviceScene>>,
    /// The copy from before an update, whose buffers can be rewritten.
    stale: Mutex<Option<DeviceScene>>,
    /// A query failed on the device, so this scene keeps to the CPU until its next update.
    has_failed: AtomicBool,
    /// The device failed during an upload, and no report has said so yet.
    is_untold: AtomicBool,
    timings: Mutex<Timings>,
}

impl Mirror {
    /// Lends them, unless they are in use. It does not wait, since a fork may have left them so for good.
    fn timings<R>(&self, work: impl FnOnce(&mut Timings) -> R) -> Option<R> {
        self.timings.try_lock().ok().map(|mut timings| work(&mut timings))
    }

    /// An upload runs on the thread pool, so no thread may wait for another's. If several race to be
    /// the first, each makes a copy and one is kept.
    fn get(&self, gpu: &Gpu, scene: &SceneData) -> Option<&DeviceScene> {
        if let Some(current) = self.current.get() {
            return current.as_ref();
        }
        let stale = lock(&self.stale).take();
        // The stale copy may be on a device that has been lost.
        let rewritten = stale.and_then(|mut resident| resident.write(scene).ok().map(|_| resident));
        let uploaded = rewritten.map_or_else(|| gpu.upload(scene), Ok);
        self.is_untold.store(matches!(uploaded, Err(Error::Device(_))), Ordering::Relaxed);
        let uploaded = uploaded.ok();
        self.current.get_or_init(|| uploaded).as_ref()
    }
}

impl Offload {
    /// The device and the scene on it, if it can be had.
    fn reach<'a>(
        &self,
        scene: &SceneData,
        mirror: &'a Mirror,
    ) -> Option<(&'static Gpu, &'a DeviceScene)> {
        let gpu = (!mirror.has_failed.load(Ordering::Relaxed)).then(self.gpu)??;
        Some((gpu, mirror.get(gpu, scene)?))
    }
}

impl Execute for Offload {
    fn describe(&self) -> BackendInfo {
        Cpu::new().describe()
    }

    fn prepare(&self, _: &SceneData) -> Result<Arc<Resident>> {
        Ok(Arc::<Mirror>::default())
    }

    fn update(&self, _: &SceneData, resident: &mut Resident) -> Result<()> {
        let mirror: &mut Mirror = resident.downcast_mut().expect(OWN_SCENE);
        if let Some(resident) = mirror.current.take() {
            mirror.stale = Mutex::new(resident);
        }
        *mirror.has_failed.get_mut() = false;
        Ok(())
    }

    fn backend_for(&self, scene: &SceneData, resident: &Resident, rows: usize) -> BackendKind {
        let mirror: &Mirror = resident.downcast_ref().expect(OWN_SCENE);
        let is_favoured = rows >= self.least_rows
            && mirror.timings(|it| (self.favours_gpu)(it, rows)) == Some(true);
        if is_favoured && self.reach(scene, mirror).is_some() {
            BackendKind::Gpu
        } else {
            self.isa().backend()
        }
    }

    fn run(&self, mut job: Job, resident: Option<&Resident>) -> Result<Report> {
        let (cpu, least_rows) = (Cpu::new(), self.least_rows);
        let timed = work_of(&job).filter(|&(_, rows)| rows >= LEAST_TIMED_ROWS.min(least_rows));
        let Some(((work, rows), scene)) = timed.zip(job.scene()) else {
            return cpu.run_from(0, job);
        };
        let mirror: &Mirror = resident.and_then(|it| it.downcast_ref()).expect(OWN_SCENE);
        let (mut start, mut report, mut rows_on_gpu) = (0, Report::default(), 0);
        // The rows that are not to be parted.
        let each = if let Job::Exposure(_, out) = &job { out.directions } else { 1 };
        while start < rows {
            let (left, began) = (rows - start, Instant::now());
            let choice = mirror.timings(|it| (self.choose)(it, work, left));
            let (device, share) =
                choice.filter(|_| rows >= least_rows).unwrap_or((Device::Cpu, left));
            let on_gpu = (device == Device::Gpu).then(|| self.reach(scene, mirror)).flatten();
            let share = if device == Device::Gpu && on_gpu.is_none() { left } else { share };
            let (first, share) = (start / each, share.next_multiple_of(each));
            let (mut head, tail) = split(job, share / each);
            let attempt =
                on_gpu.map(|(gpu, it)| gpu.run_from(first, reborrow(&mut head), Some(it)));
            let (device, part) = match attempt {
                None => (Device::Cpu, cpu.run_from(first, head)?),
                Some(Ok(part)) => (Device::Gpu, part),
                Some(Err(error @ (Error::Invalid { .. } | Error::Cancelled))) => return Err(error),
                Some(Err(_)) => {
                    mirror.has_failed.store(true, Ordering::Relaxed);
                    (Device::Gpu, Report { gpu_failed: true, ..cpu.run_from(first, head)? })
                }
            };
            mirror.timings(|it| it.record(work, device, share, began..Instant::now()));
            rows_on_gpu += if part.backend == BackendKind::Gpu { share } else { 0 };
            (start, job, report) = (start + share, tail, report.then(part));
        }
        let is_gpus = 2 * rows_on_gpu > rows && !report.gpu_failed;
        report.backend = if is_gpus { BackendKind::Gpu } else { self.isa().backend() };
        report.gpu_failed |= mirror.is_untold.load(Ordering::Relaxed)
            && mirror.is_untold.swap(false, Ordering::Relaxed);
        Ok(report)
    }
}
