//! The GPU's part in [`Auto`](crate::backend::Auto): which calls it gets, and what happens if it fails.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use wgpu::DeviceType;

use crate::backends::cpu::Cpu;
use crate::backends::gpu::{DeviceScene, Gpu, OWN_SCENE, lock};
use crate::backends::{BackendInfo, Execute, Job, Resident};
use crate::error::{Error, Result};
use crate::parallel::Split;
use crate::query::{BackendKind, Report};
use crate::scene::SceneData;

/// Smaller batches stay on the CPU: they would not repay opening a device and compiling a shader.
/// An estimate, as is the next.
const LEAST_ROWS: usize = 1 << 20;

/// Smaller scenes stay on the CPU, which answers a row in the time that it takes to stage it.
const LEAST_PRIMITIVES: usize = 1 << 10;

/// Sends large scene queries to a GPU, and everything else to the CPU.
#[derive(Clone, Copy, Debug)]
pub(super) struct Offload {
    /// Whether this many rows, on this many primitives, are worth the transfer.
    pub(super) is_worthwhile: fn(usize, usize) -> bool,
    /// Called only for work that is.
    pub(super) gpu: fn() -> Option<&'static Gpu>,
}

impl Offload {
    pub const TO_DISCRETE_GPU: Self = Self { is_worthwhile, gpu: discrete_gpu };
}

/// The scene has to be uploaded too, so it must not outweigh the batch.
pub(super) fn is_worthwhile(rows: usize, primitives: usize) -> bool {
    rows >= LEAST_ROWS && (LEAST_PRIMITIVES..=rows).contains(&primitives)
}

/// An integrated GPU shares the CPU's memory and power, and a software one is the CPU.
pub(super) fn outruns_the_cpu(device_type: DeviceType) -> bool {
    device_type == DeviceType::DiscreteGpu
}

/// Opened once for the process, if there is one.
fn discrete_gpu() -> Option<&'static Gpu> {
    static GPU: OnceLock<Option<Gpu>> = OnceLock::new();
    GPU.get_or_init(|| Gpu::open(None, outruns_the_cpu).ok()).as_ref()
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
}

impl Mirror {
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
    /// The device and the scene on it, if these rows are to go there.
    fn choose<'a>(
        &self,
        scene: &SceneData,
        mirror: &'a Mirror,
        rows: usize,
    ) -> Option<(&'static Gpu, &'a DeviceScene)> {
        // The host traverses the top level for the device, which leaves that too little to win.
        let primitives = scene.base().filter(|_| scene.is_flat())?.cell.len();
        if !(self.is_worthwhile)(rows, primitives) || mirror.has_failed.load(Ordering::Relaxed) {
            return None;
        }
        let gpu = (self.gpu)()?;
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
        let chosen = self.choose(scene, resident.downcast_ref().expect(OWN_SCENE), rows);
        chosen.map_or(self.isa().backend(), |_| BackendKind::Gpu)
    }

    fn run(&self, job: Job, resident: Option<&Resident>) -> Result<Report> {
        let cpu = Cpu::new();
        let (scene, rows) = match &job {
            Job::Rays(query, out) => (query.scene, out.rows()),
            Job::Nearest(query, out) => (query.scene, out.rows()),
            Job::Sweeps(query, out) => (query.scene, out.rows()),
            Job::DeviceRays(..) | Job::MeshSweeps(..) | Job::Pairs(..) | Job::SweepPairs(..) => {
                return cpu.run_from(0, job);
            }
        };
        let mirror: &Mirror = resident.and_then(|it| it.downcast_ref()).expect(OWN_SCENE);
        let Some((gpu, resident)) = self.choose(scene, mirror, rows) else {
            let gpu_failed = mirror.is_untold.load(Ordering::Relaxed)
                && mirror.is_untold.swap(false, Ordering::Relaxed);
            return cpu.run_from(0, job).map(|report| Report { gpu_failed, ..report });
        };
        let result = gpu.run_or_else(job, Some(resident), &|_, start, rest| {
            cpu.run_from(start, rest).map(|report| Report { gpu_failed: true, ..report })
        });
        if matches!(result, Ok(Report { gpu_failed: true, .. }) | Err(Error::Device(_))) {
            mirror.has_failed.store(true, Ordering::Relaxed);
        }
        result
    }
}
