//! Rays that are already in a GPU's memory.

use super::Scene;
use crate::backends::{BufferRows, Job};
use crate::driver::ray::{RayOutput, RayQuery};
use crate::error::{Error, Result};
use crate::geom::{Nearness, Sides};
use crate::query::{Answers, Buffer, Details, Hits, Rays};

const WORD: u64 = size_of::<f32>() as u64;

/// A batch of `f32` rays or segments in a [`wgpu::Buffer`], to be cast without an upload.
///
/// Answers and errors are those of [`Rays`] with the same numbers. Only the rays that the host has to
/// finish are read back. The buffer needs [`wgpu::BufferUsages::STORAGE`], and has to be on the device
/// that the scene's [`Gpu`](crate::backend::Gpu) was [given](crate::backend::Gpu::with_device). A query
/// sees all that was submitted to the queue before it, and never writes to the buffer.
///
/// By default a row is six numbers, origin and direction, and the first is at the buffer's start.
/// Offsets are in bytes, and multiples of 4.
///
/// ```no_run
/// use bulkcast::{DeviceRays, Hits, Scene, wgpu};
///
/// // struct Ray { origin: vec3f, tmin: f32, direction: vec3f, tmax: f32 }
/// fn cast(scene: &Scene, buffer: &wgpu::Buffer, rows: usize) -> bulkcast::Result<Hits> {
///     let rays = DeviceRays::new(buffer, rows).stride(32).tmin_at(12).heads_at(16).tmax_at(28);
///     scene.closest_on_device(&rays)
/// }
/// ```
#[derive(Clone, Copy, Debug)]
pub struct DeviceRays<'a> {
    buffer: &'a wgpu::Buffer,
    pub(super) rows: usize,
    offset: u64,
    stride: u64,
    heads_at: u64,
    tmin_at: Option<u64>,
    tmax_at: Option<u64>,
    /// What all rows share. Its own points mean nothing.
    pub(super) shared: Rays<'static>,
}

impl<'a> DeviceRays<'a> {
    /// `rows` rays, as in [`Rays::new`].
    pub fn new(buffer: &'a wgpu::Buffer, rows: usize) -> Self {
        let shared = Rays::new([0.0_f32; 3], [0.0_f32; 3]);
        Self {
            buffer,
            rows,
            offset: 0,
            stride: 24,
            heads_at: 12,
            tmin_at: None,
            tmax_at: None,
            shared,
        }
    }

    /// `rows` segments, as in [`Rays::segments`].
    pub fn segments(buffer: &'a wgpu::Buffer, rows: usize) -> Self {
        Self { shared: Rays::segments([0.0_f32; 3], [0.0_f32; 3]), ..Self::new(buffer, rows) }
    }

    /// Where the first row begins in the buffer. A row begins with its origin.
    #[must_use]
    pub fn offset(self, offset: u64) -> Self {
        Self { offset, ..self }
    }

    /// The distance from one row to the next. The default is 24.
    #[must_use]
    pub fn stride(self, stride: u64) -> Self {
        Self { stride, ..self }
    }

    /// Where a row has its direction, or a segment's end. The default is 12.
    #[must_use]
    pub fn heads_at(self, offset: u64) -> Self {
        Self { heads_at: offset, ..self }
    }

    /// Where a row has its own `tmin`.
    #[must_use]
    pub fn tmin_at(self, offset: u64) -> Self {
        Self { tmin_at: Some(offset), ..self }
    }

    /// Where a row has its own `tmax`.
    #[must_use]
    pub fn tmax_at(self, offset: u64) -> Self {
        Self { tmax_at: Some(offset), ..self }
    }

    /// One [`Rays::tmin`] for all rows.
    #[must_use]
    pub fn tmin(self, tmin: f32) -> Self {
        Self { tmin_at: None, shared: self.shared.tmin(tmin), ..self }
    }

    /// One [`Rays::tmax`] for all rows.
    #[must_use]
    pub fn tmax(self, tmax: f32) -> Self {
        Self { tmax_at: None, shared: self.shared.tmax(tmax), ..self }
    }

    /// One of [`Rays::masks`] for all rows.
    #[must_use]
    pub fn mask(self, mask: u32) -> Self {
        Self { shared: self.shared.masks(mask), ..self }
    }

    /// One [world](Rays::worlds) for all rays.
    #[must_use]
    pub fn world(self, world: u32) -> Self {
        Self { shared: self.shared.worlds(world), ..self }
    }

    /// As [`Rays::sides`].
    #[must_use]
    pub fn sides(self, sides: Sides) -> Self {
        Self { shared: self.shared.sides(sides), ..self }
    }

    /// As [`Rays::solid`].
    #[must_use]
    pub fn solid(self, solid: bool) -> Self {
        Self { shared: self.shared.solid(solid), ..self }
    }

    /// One [`Rays::start_on_surface`] for all rows.
    #[must_use]
    pub fn start_on_surface(self, nearness: impl Into<Nearness<'static>>) -> Self {
        Self { shared: self.shared.start_on_surface(nearness), ..self }
    }

    /// One [`Rays::end_on_surface`] for all rows.
    #[must_use]
    pub fn end_on_surface(self, nearness: impl Into<Nearness<'static>>) -> Self {
        Self { shared: self.shared.end_on_surface(nearness), ..self }
    }

    /// As [`Rays::details`].
    #[must_use]
    pub fn details(self, details: Details) -> Self {
        Self { shared: self.shared.details(details), ..self }
    }

    /// The rows' places, if they make sense and are in the buffer.
    pub(super) fn locate(&self) -> Result<BufferRows<'a>> {
        let Self { buffer, rows, offset, stride, heads_at, tmin_at, tmax_at, .. } = *self;
        if self.shared.are_on_surface() {
            self.shared.check_shared()?;
        }
        if !buffer.usage().contains(wgpu::BufferUsages::STORAGE) {
            return Err(Error::argument("buffer", "lacks the usage STORAGE"));
        }
        let words = |name, bytes: u64| match bytes % WORD {
            0 => Ok(bytes / WORD),
            _ => Err(Error::argument(name, format!("is {bytes}, which is no multiple of 4"))),
        };
        let (first, stride_words) = (words("offset", offset)?, words("stride", stride)?);
        if !(3 * WORD..=u32::MAX.into()).contains(&stride) {
            return Err(Error::argument(
                "stride",
                format!("is {stride}, but must be from 12 to 2^32"),
            ));
        }
        let place = |name, at: u64, len: u64| match words(name, at)? {
            word if word + len <= stride_words => Ok(word as usize),
            _ => Err(Error::argument(
                name,
                format!("is {at}, which overruns a row of {stride} bytes"),
            )),
        };
        let head = place("heads_at", heads_at, 3)?;
        let mut places = [0, 1, 2, head, head + 1, head + 2, 0, 0].map(Some);
        places[6] = tmin_at.map(|at| place("tmin_at", at, 1)).transpose()?;
        places[7] = tmax_at.map(|at| place("tmax_at", at, 1)).transpose()?;

        let used = places.iter().flatten().max().map_or(0, |&last| (last as u64 + 1) * WORD);
        let end_of =
            |last: usize| u128::from(offset) + last as u128 * u128::from(stride) + u128::from(used);
        let (needed, size) = (rows.checked_sub(1).map_or(0, end_of), buffer.size());
        if needed > size.into() {
            let problem = format!("has {size} bytes, but {rows} rows need {needed}");
            return Err(Error::argument("buffer", problem));
        }
        Ok(BufferRows { buffer, first, stride: stride_words as usize, places })
    }
}

/// Queries of [`DeviceRays`]. They also fail if the scene was not built on the GPU backend, or if the
/// buffer cannot hold the rays as they are described.
impl Scene {
    /// As [`closest`](Self::closest). For `f64` results on a device without
    /// [`SHADER_F64`](wgpu::Features::SHADER_F64), all rays are read back.
    pub fn closest_on_device(&self, rays: &DeviceRays) -> Result<Hits> {
        Hits::filled(|hits| self.closest_on_device_into(rays, hits))
    }

    /// As [`closest_on_device`](Self::closest_on_device), into a result that is reused.
    pub fn closest_on_device_into(&self, rays: &DeviceRays, hits: &mut Hits) -> Result<()> {
        hits.fill(|hits| {
            let rows = &rays.locate()?;
            self.data.check_worlds(&rays.shared.visibility)?;
            let output = RayOutput::Closest(hits.resize(rays.rows, self.layout(&rays.shared))?);
            self.run(Job::DeviceRays(
                RayQuery { scene: &self.data, rays: &rays.shared },
                rows,
                output,
            ))
        })
    }

    /// As [`any`](Self::any).
    pub fn any_on_device(&self, rays: &DeviceRays) -> Result<Answers<bool>> {
        Answers::filled(|answers| self.any_on_device_into(rays, answers))
    }

    /// As [`any_on_device`](Self::any_on_device), into a result that is reused.
    pub fn any_on_device_into(&self, rays: &DeviceRays, answers: &mut Answers<bool>) -> Result<()> {
        answers.fill(|answers| {
            let rows = &rays.locate()?;
            self.data.check_worlds(&rays.shared.visibility)?;
            let output = RayOutput::Any(answers.resize(rays.rows)?);
            self.run(Job::DeviceRays(
                RayQuery { scene: &self.data, rays: &rays.shared },
                rows,
                output,
            ))
        })
    }

    /// As [`count`](Self::count).
    pub fn count_on_device(&self, rays: &DeviceRays) -> Result<Answers<u32>> {
        Answers::filled(|counts| self.count_on_device_into(rays, counts))
    }

    /// As [`count_on_device`](Self::count_on_device), into a result that is reused.
    pub fn count_on_device_into(&self, rays: &DeviceRays, counts: &mut Answers<u32>) -> Result<()> {
        counts.fill(|counts| {
            let rows = &rays.locate()?;
            self.data.check_worlds(&rays.shared.visibility)?;
            let output = RayOutput::Count(counts.resize(rays.rows)?);
            self.run(Job::DeviceRays(
                RayQuery { scene: &self.data, rays: &rays.shared.solid(false) },
                rows,
                output,
            ))
        })
    }
}
