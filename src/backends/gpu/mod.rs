//! The backend that runs the filters and the traversals in compute shaders.
//!
//! The shaders find each row's answer or its candidates, and the host's collectors decide what is
//! left undecided. See docs/gpu.md.

mod adapter;
mod buffers;
mod cast;
mod chunk;
mod clock;
mod context;
mod handle;
mod layout;
mod link;
mod meter;
mod nearest;
mod node;
mod pace;
mod pairs;
mod placed;
mod raw;
mod resident;
mod shader;
mod staged;
mod stream;
mod sweep;
#[cfg(test)]
pub(super) mod tests;
mod tree;
mod verify;

use std::fmt;
use std::sync::Arc;

use adapter::Choice;
use cast::Cast;
pub(crate) use context::lock;
use link::{Link, SceneCopy};
pub use meter::{Meter, Usage};
use nearest::Nearest;
use pairs::Table;
use raw::{RawCast, ReadBack};
pub(super) use resident::DeviceScene;
use shader::Budget;
use sweep::SceneSweeps;

use super::cpu::Cpu;
use super::stage::RAY_COLUMNS;
use super::{BackendInfo, BufferRows, Execute, Job, Resident};
use crate::driver::collect::RayQueryKind;
use crate::driver::ray::{RayOutput, RayQuery};
use crate::error::{Error, Result, try_resize};
use crate::error_bounds::FAR_ORIGIN;
use crate::geom::{Points, Scalars};
use crate::parallel::Split;
use crate::primitive::{Primitive, with_kind};
use crate::query::{Rays, Report};
use crate::scene::SceneData;
use crate::vector::sum_abs;

/// The backend that uses a graphics device, through [`wgpu`]. Clones share the device, its compiled
/// shaders and its buffers.
///
/// Scenes stay on the device. Batches may have any size. Moving meshes are swept on the CPU, as their
/// report says. The device's failures come back as
/// [`Error::Device`], and what exceeds its limits or memory as [`Error::TooLarge`]. After a loss, the next call opens a new
/// device and sends its scene there, unless the device is [the caller's](Self::with_device).
///
/// ```no_run
/// use bulkcast::backend::Gpu;
/// use bulkcast::{Engine, Object};
///
/// let engine = Engine::from(Gpu::new()?);
/// let scene = engine.scene([Object::spheres([0.0, 0.0, 0.0], 1.0)])?;
/// # Ok::<(), bulkcast::Error>(())
/// ```
#[derive(Clone)]
pub struct Gpu {
    link: Arc<Link>,
}

impl Gpu {
    /// Opens the best adapter: a discrete one, an integrated one, or at last a software one. The environment's
    /// `WGPU_ADAPTER_NAME` can choose another, as [`Engine::on_adapter`](crate::Engine::on_adapter) does.
    ///
    /// # Errors
    /// [`Error::Unavailable`] if there is none. The message names the driver to install.
    pub fn new() -> Result<Self> {
        Self::open(None, |_| true)
    }

    /// Uses the caller's device and its queue, within the limits that it was opened with. The device's
    /// error handler and its callback for a loss are left as they are. None of its locks is held while results are awaited,
    /// so other threads can go on drawing.
    ///
    /// # Errors
    /// [`Error::Unavailable`] if a limit is too low for the shaders. The defaults of
    /// [`wgpu::Limits`] are enough.
    pub fn with_device(device: wgpu::Device, queue: wgpu::Queue) -> Result<Self> {
        Ok(Self { link: Arc::new(Link::to_callers(device, queue, Budget::default())?) })
    }

    /// A backend on the same device that measures its queries, for [`take_usage`](Self::take_usage).
    /// Build the scenes that are to be measured on it.
    #[must_use]
    pub fn metered(&self, meter: Meter) -> Self {
        Self { link: Arc::new(self.link.metered(meter)) }
    }

    /// What the queries of this backend and its clones have cost since the last call. It is all zero
    /// unless the backend is [`metered`](Self::metered).
    pub fn take_usage(&self) -> Usage {
        std::mem::take(&mut lock(&self.link.latest().usage))
    }
}

impl fmt::Debug for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Gpu").field("device", &self.describe().device).finish_non_exhaustive()
    }
}

pub(super) const OWN_SCENE: &str = "a scene stays with the backend that prepared it";

const HAS_BASE: &str = "only a scene that is its base alone goes this way";

/// Whether a scene is its base alone, so that each row of a batch is one row on the device.
fn is_one_cell(scene: &SceneData) -> bool {
    scene.is_flat() && scene.base().is_some()
}

/// Whether a sample of the rays start so far from the base that they are better moved to it.
fn are_far(RayQuery { scene, rays }: RayQuery, rows: usize) -> bool {
    let is_far = |row| {
        scene
            .base()
            .is_some_and(|it| sum_abs(it.cell.frame.point(rays.origins.get(row))) > FAR_ORIGIN)
    };
    (0..rows).step_by(rows.div_ceil(16).max(1)).filter(|&row| is_far(row)).count() > 1
}

impl Gpu {
    /// Casts rays that are on the device at a scene that has two levels.
    fn cast_read_back(
        &self,
        query: RayQuery,
        resident: &DeviceScene,
        rows: &BufferRows,
        out: RayOutput,
    ) -> Result<Report> {
        let mut table = Vec::new();
        try_resize(&mut table, out.rows(), [0.0; 8])?;
        let fetch = ReadBack(RawCast::of_buffer(query, resident, rows, RayQueryKind::Any));
        stream::run(&resident.context, &fetch, &mut table[..], |error, _, _| Err(error))?;
        let numbers = table.as_flattened();
        let (origins, heads) = (Points::of_table(numbers, 8, 0)?, Points::of_table(numbers, 8, 4)?);
        let (tmin, tmax) = (Scalars::of_table(numbers, 8, 3)?, Scalars::of_table(numbers, 8, 7)?);
        let rays = &Rays { origins, heads, tmin, tmax, ..*query.rays };
        self.run_or_else(
            Job::Rays(RayQuery { rays, ..query }, out),
            Some(resident),
            &|error, _, _| Err(error),
        )
    }

    /// On the best adapter with this `name` among those that `is_wanted`.
    pub(crate) fn open(
        name: Option<&str>,
        is_wanted: fn(wgpu::DeviceType) -> bool,
    ) -> Result<Self> {
        Ok(Self { link: Arc::new(Link::open(Choice::new(name, is_wanted))?) })
    }

    /// As [`Engine::adapters`](crate::Engine::adapters).
    pub(crate) fn adapters() -> Vec<BackendInfo> {
        adapter::ranked().iter().map(|it| adapter::describe(&it.get_info())).collect()
    }

    pub(super) fn upload(&self, scene: &SceneData) -> Result<DeviceScene> {
        DeviceScene::new(&self.link.live()?, scene)
    }

    /// Runs a job, on this copy of its scene if it has one. If the device fails,
    /// `rescue(error, first row, job)` gets the rows that are left.
    pub(super) fn run_or_else(
        &self,
        job: Job,
        resident: Option<&DeviceScene>,
        rescue: &dyn Fn(Error, usize, Job) -> Result<Report>,
    ) -> Result<Report> {
        let context = &*resident.map_or_else(|| self.link.live(), |it| Ok(it.context.clone()))?;
        // Sends `$out` through a transfer, and makes what is left of it a job again.
        macro_rules! run {
            ($transfer:expr, $out:ident => $job:expr) => {
                stream::run(context, $transfer, $out, |error, start, $out| {
                    rescue(error, start, $job)
                })
            };
        }
        let resident = || resident.expect(OWN_SCENE);
        // The same, cell by cell unless `$is_direct`.
        macro_rules! run_in_scene {
            ($cells:expr, $is_direct:expr, $query:ident, $out:ident => $job:expr) => {
                if $is_direct {
                    run!($cells, $out => $job)
                } else {
                    placed::run((context, resident()), ($cells, &$query), $out, |error, start, $out| {
                        rescue(error, start, $job)
                    })
                }
            };
        }
        match job {
            Job::MeshSweeps(..) => Cpu::new().run_from(0, job),
            Job::Rays(query, out) => {
                let (query_kind, is_direct) =
                    (out.query_kind(), is_one_cell(query.scene) && !are_far(query, out.rows()));
                match RawCast::of_host_rays(query.scene, resident(), query.rays, query_kind) {
                    Some(raw) if is_direct => run!(&raw, out => Job::Rays(query, out)),
                    _ => {
                        let cast = &Cast { query, resident: resident(), query_kind };
                        run_in_scene!(cast, is_direct, query, out => Job::Rays(query, out))
                    }
                }
            }
            Job::DeviceRays(query, rows, out) if is_one_cell(query.scene) => {
                let raw = &RawCast::of_buffer(query, resident(), rows, out.query_kind());
                run!(raw, out => Job::DeviceRays(query, rows, out))
            }
            Job::DeviceRays(query, rows, out) => self.cast_read_back(query, resident(), rows, out),
            Job::Nearest(query, out) => {
                let nearest = &Nearest { query, resident: resident() };
                run_in_scene!(nearest, is_one_cell(query.scene), query, out => Job::Nearest(query, out))
            }
            Job::Sweeps(query, out) => {
                let sweeps =
                    &SceneSweeps { query, resident: resident(), is_canonical: out.is_canonical() };
                run_in_scene!(sweeps, is_one_cell(query.scene), query, out => Job::Sweeps(query, out))
            }
            Job::Pairs(pairs, out) => with_kind!(pairs.shapes.kind, P => {
                run!(&Table::<{ RAY_COLUMNS + P::WIDTH }>(pairs), out => Job::Pairs(pairs, out))
            }),
            Job::SweepPairs(pairs, out) => run!(pairs, out => Job::SweepPairs(pairs, out)),
        }
    }
}

impl Execute for Gpu {
    fn describe(&self) -> BackendInfo {
        adapter::describe(&self.link.latest().device.adapter_info())
    }

    fn is_device(&self) -> bool {
        true
    }

    fn prepare(&self, scene: &SceneData) -> Result<Arc<Resident>> {
        Ok(Arc::new(SceneCopy::new(&self.link.live()?, scene)?))
    }

    fn update(&self, scene: &SceneData, resident: &mut Resident) -> Result<()> {
        resident.downcast_mut::<SceneCopy>().expect(OWN_SCENE).update(&self.link.live()?, scene)
    }

    fn run(&self, job: Job, resident: Option<&Resident>) -> Result<Report> {
        let copy = resident.and_then(|it| it.downcast_ref::<SceneCopy>()).zip(job.scene());
        let copy = copy.map(|(copy, scene)| copy.get(&self.link.live()?, scene)).transpose()?;
        self.run_or_else(job, copy.as_deref(), &|error, _, _| Err(error))
    }
}
