//! Results that stay in a GPU's memory.

use super::{DeviceRays, Scene};
use crate::backends::{Job, RaySource, Target};
use crate::driver::collect::RayQueryKind;
use crate::error::{Error, Result};
use crate::query::{Details, Rays, Report};
use crate::sensors::Scan;

const WORD: u64 = size_of::<u32>() as u64;

/// The words of a hit without details, and with them.
const HIT_WORDS: [usize; 2] = [5, 14];

/// Rays from any source: pass `&Rays`, `&DeviceRays` or `&Scan` where `impl Into<RayBatch>` is asked for.
#[derive(Clone, Debug)]
pub struct RayBatch<'a>(Source<'a>);

#[derive(Clone, Debug)]
enum Source<'a> {
    Host(Rays<'a>),
    Device(DeviceRays<'a>),
    Scan(Scan<'a>),
}

impl<'a> From<&Rays<'a>> for RayBatch<'a> {
    fn from(rays: &Rays<'a>) -> Self {
        Self(Source::Host(*rays))
    }
}

impl<'a> From<&DeviceRays<'a>> for RayBatch<'a> {
    fn from(rays: &DeviceRays<'a>) -> Self {
        Self(Source::Device(*rays))
    }
}

impl<'a> From<&Scan<'a>> for RayBatch<'a> {
    fn from(scan: &Scan<'a>) -> Self {
        Self(Source::Scan(scan.clone()))
    }
}

/// Queries whose results stay in a [`wgpu::Buffer`] of the caller's.
///
/// The buffer needs [`wgpu::BufferUsages::STORAGE`], and has to be on the device that the scene's
/// [`Gpu`](crate::backend::Gpu) was [given](crate::backend::Gpu::with_device). Results are packed from the start of
/// the slice on, which is a multiple of 4, and nothing after them is touched. Only the rows that the host has to finish
/// come back, and their results are written to the buffer before the call returns. After an error of a row or of the
/// device, the results' bytes mean nothing.
impl Scene {
    /// As [`closest`](Self::closest), with `f32` values whatever the input. Each hit takes 20 bytes, or 56 if any
    /// [details](Rays::details) are asked for:
    ///
    /// ```wgsl
    /// struct Hit {
    ///     t: f32,         // infinite for a miss
    ///     primitive: u32, // these three are 0xffffffff for a miss
    ///     object: u32,
    ///     instance: u32,
    ///     front: u32,     // 1 or 0
    ///     // Only with details. What a row does not have is NaN, and its face 0xffffffff.
    ///     point: array<f32, 3>,
    ///     normal: array<f32, 3>,
    ///     uv: array<f32, 2>,
    ///     face: u32,      // 0 to 5 for −x, +x, −y, +y, −z and +z
    /// }
    /// ```
    ///
    /// # Errors
    /// Also if the scene was not built on the GPU backend, or the slice cannot take the results.
    pub fn closest_to_buffer<'a>(
        &self,
        rays: impl Into<RayBatch<'a>>,
        results: wgpu::BufferSlice,
    ) -> Result<Report> {
        self.cast_to_buffer(rays.into().0, RayQueryKind::Closest, results)
    }

    /// As [`any`](Self::any), with a `u32` for each ray that is 1 or 0.
    pub fn any_to_buffer<'a>(
        &self,
        rays: impl Into<RayBatch<'a>>,
        results: wgpu::BufferSlice,
    ) -> Result<Report> {
        self.cast_to_buffer(rays.into().0, RayQueryKind::Any, results)
    }

    /// As [`count`](Self::count), with a `u32` for each ray.
    pub fn count_to_buffer<'a>(
        &self,
        rays: impl Into<RayBatch<'a>>,
        results: wgpu::BufferSlice,
    ) -> Result<Report> {
        let rays = match rays.into().0 {
            Source::Host(rays) => Source::Host(rays.solid(false)),
            Source::Device(rays) => Source::Device(rays.solid(false)),
            Source::Scan(scan) => Source::Scan(scan.solid(false)),
        };
        self.cast_to_buffer(rays, RayQueryKind::Count, results)
    }

    fn cast_to_buffer(
        &self,
        rays: Source,
        kind: RayQueryKind,
        results: wgpu::BufferSlice,
    ) -> Result<Report> {
        let buffer = results.buffer();
        let (source, rows) = match &rays {
            Source::Host(rays) => (RaySource::Host(rays), rays.rows()?),
            Source::Device(rays) => (RaySource::Buffer(&rays.shared, &rays.locate()?), rays.rows),
            Source::Scan(scan) => {
                (RaySource::Scan(scan), scan.check(&self.data).map(|()| scan.len())?)
            }
        };
        let Rays { visibility, details, skip_invalid, .. } = source.options();
        if skip_invalid {
            return Err(Error::argument(
                "skip_invalid",
                "needs results on the host, not in a buffer",
            ));
        }
        self.data.check_worlds(&visibility)?;
        let words = if kind == RayQueryKind::Closest {
            HIT_WORDS[usize::from(details != Details::NONE)]
        } else {
            1
        };
        let (offset, size) = (results.offset(), results.size());
        let needed = rows as u128 * words as u128 * u128::from(WORD);
        let refuse = |problem: String| Err(Error::argument("results", problem));
        if !buffer.usage().contains(wgpu::BufferUsages::STORAGE) {
            return refuse("lacks the usage STORAGE".into());
        } else if matches!(source, RaySource::Buffer(_, rays) if rays.buffer == buffer) {
            return refuse("is in the buffer of the rays, but needs another".into());
        } else if offset % WORD != 0 {
            return refuse(format!("begins at byte {offset}, which is no multiple of 4"));
        } else if needed > size.into() {
            return refuse(format!("has {size} bytes, but {rows} rows need {needed}"));
        }
        let target = Target { buffer, first: offset / WORD, words, rows };
        let report = self.run(Job::IntoBuffer(&self.data, source, kind, target))?;
        Ok(Report { ambiguous_ignore: self.data.is_ignore_ambiguous(&visibility), ..report })
    }
}
