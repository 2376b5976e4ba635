//! The GPU's part in [`Auto`](crate::backend::Auto): which calls it gets, and what happens if it fails.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use wgpu::DeviceType;

use super::context::{Context, lock};
use super::nearest::Nearest;
use super::resident::DeviceScene;
use super::sweep::SceneSweeps;
use super::{Gpu, OWN_SCENE, adapter, cast, stream};
use crate::backend::auto::Cpu;
use crate::backend::{Backend, Execute, Job, Prepared, Resident};
use crate::error::Result;
use crate::host::nearest;
use crate::query::{BackendKind, Report};
use crate::scene::World;

/// Smaller batches stay on the CPU: they would not repay opening a device and compiling a shader.
/// An estimate, as is the next.
const LEAST_ROWS: usize = 1 << 20;

/// Smaller scenes stay on the CPU, which answers a row in the time that it takes to stage it.
const LEAST_PRIMITIVES: usize = 1 << 10;

/// Sends large scene queries to a GPU, and everything else to the CPU.
#[derive(Clone, Copy, Debug)]
pub(in crate::backend) struct Offload {
    /// Whether this many rows, on this many primitives, are worth the trip.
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
    let open = || {
        let (device, queue) = adapter::open(outruns_the_cpu).ok()?;
        Gpu::with_device(device, queue).ok()
    };
    GPU.get_or_init(open).as_ref()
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
}

impl Mirror {
    /// An upload runs on the thread pool, so no thread may wait for another's. If several race to be
    /// the first, each makes a copy and one is kept.
    fn get(&self, context: &Arc<Context>, world: &World) -> Option<&DeviceScene> {
        if let Some(current) = self.current.get() {
            return current.as_ref();
        }
        let stale = lock(&self.stale).take();
        let uploaded = match stale {
            Some(mut scene) => scene.write(world).ok().map(|()| scene),
            None => DeviceScene::new(context, world).ok(),
        };
        self.current.get_or_init(|| uploaded).as_ref()
    }
}

impl Offload {
    /// The device and the scene on it, if these rows are to go there.
    fn choose<'a>(
        &self,
        Prepared { world, resident }: Prepared<'a>,
        rows: usize,
    ) -> Option<(&'static Context, &'a Mirror, &'a DeviceScene)> {
        let mirror: &Mirror = resident.downcast_ref().expect(OWN_SCENE);
        let primitives = world.trees.iter().map(|tree| tree.len).sum();
        if !(self.is_worthwhile)(rows, primitives) || mirror.has_failed.load(Ordering::Relaxed) {
            return None;
        }
        let context = &(self.gpu)()?.context;
        Some((context, mirror, mirror.get(context, world)?))
    }
}

impl Execute for Offload {
    fn prepare(&self, _: &World) -> Result<Resident> {
        Ok(Box::<Mirror>::default())
    }

    fn update(&self, _: &World, resident: &mut Resident) -> Result<()> {
        let mirror: &mut Mirror = resident.downcast_mut().expect(OWN_SCENE);
        if let Some(scene) = mirror.current.take() {
            mirror.stale = Mutex::new(scene);
        }
        *mirror.has_failed.get_mut() = false;
        Ok(())
    }

    fn delegate(&self, scene: Prepared, rows: usize) -> Option<BackendKind> {
        self.choose(scene, rows).map(|_| BackendKind::Gpu)
    }

    fn run(&self, job: Job) -> Result<Report> {
        let cpu = Cpu::new();
        let (Job::Cast { scene: prepared, .. }
        | Job::Nearest { scene: prepared, .. }
        | Job::Sweep { scene: prepared, .. }) = job
        else {
            return cpu.run(job);
        };
        let Some((context, mirror, scene)) = self.choose(prepared, job.rows()) else {
            return cpu.run(job);
        };
        let (world, mut backend) = (prepared.world, BackendKind::Gpu);
        let mut fall_back = || {
            mirror.has_failed.store(true, Ordering::Relaxed);
            backend = cpu.info().kind;
        };
        let refined = match job {
            Job::Pairs { .. } | Job::MeshSweep { .. } | Job::SweepPairs { .. } => {
                return cpu.run(job);
            }
            Job::Cast { rays, sink, .. } => {
                cast::run(world, scene, rays, sink, |_, start, rest| {
                    fall_back();
                    cpu.cast(rest, world, rays, start)
                })
            }
            Job::Nearest { query, out, .. } => {
                stream::run(context, &Nearest { world, scene, query }, out, |_, start, rest| {
                    fall_back();
                    nearest::fill(rest, world, query, start, &cpu)
                })
            }
            Job::Sweep { sweeps, sink, .. } => {
                let query = &SceneSweeps::new(world, scene, sweeps, &sink);
                stream::run(context, query, sink, |_, start, rest| {
                    fall_back();
                    rest.fill(world, sweeps, start, &cpu)
                })
            }
        }?;
        Ok(Report::new(backend, refined))
    }
}
