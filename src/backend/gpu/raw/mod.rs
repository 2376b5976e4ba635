//! Casts of `f32` rays that the host does not look at: the shader checks and stages them, and gives
//! most of them their final answers.

mod finish;
mod rows;

use std::ops::Range;

pub(crate) use rows::BufferRows;

use super::buffers::{Buffers, Window};
use super::chunk::Pass;
use super::context::{Context, lock};
use super::layout::{Findings, Options, Staging};
use super::resident::DeviceScene;
use super::shader::Task;
use super::stream::{self, LEAST_DENSITY, Transfer};
use crate::backend::Prepared;
use crate::bounds::{HOST_ROUNDOFF, ORIGIN_LIMIT};
use crate::error::{Error, Result};
use crate::exact::binary_exponent;
use crate::geom::{Details, NONE, Precision, Rays};
use crate::host::cast::Sink;
use crate::host::collect::Goal;
use crate::query::{BackendKind, Report};
use crate::scene::World;

/// A shader stages only coordinates that are zero or of these sizes (2^±100), so that their differences
/// are zero or normal. This and the next two: docs/numerics.md, "Staging in a shader".
pub(super) const NUMBERS: Range<f32> = 1.0 / (1_u128 << 100) as f32..(1_u128 << 100) as f32;

/// The frame's scale, and that of a ray's `t`, have to be within 2 to this power of 1.
pub(super) const MAX_EXPONENT: u32 = 80;

/// A lesser staged `t` (2^-40) could underflow in the caller's units, and is left to the host.
pub(super) const LEAST_SETTLED_T: f32 = 1.0 / (1_u64 << 40) as f32;

/// Stands for a primitive to ignore that does not exist, so that the host gets the row and refuses it.
pub(super) const BAD_ID: u32 = NONE - 1;

pub(super) struct RawCast<'a> {
    world: &'a World,
    scene: &'a DeviceScene,
    /// With `buffer`, only the options and the numbers that it lacks.
    rays: &'a Rays<'a>,
    buffer: Option<&'a BufferRows<'a>>,
    goal: Goal,
}

impl<'a> RawCast<'a> {
    /// `None` if the host would have work for most rows anyway.
    pub fn of_host_rays(
        world: &'a World,
        scene: &'a DeviceScene,
        rays: &'a Rays<'a>,
        goal: Goal,
    ) -> Option<Self> {
        let cast = Self { world, scene, rays, buffer: None, goal };
        let suits = rays.precision() == Precision::F32 && cast.settles_hits();
        (suits && staging(world).is_some()).then_some(cast)
    }

    /// Whether a proved hit can be a final answer.
    fn settles_hits(&self) -> bool {
        match self.goal {
            Goal::Any | Goal::Count => true,
            Goal::Closest => {
                self.world.precision == Precision::F32 && self.rays.details == Details::NONE
            }
            Goal::All | Goal::Contains => false,
        }
    }

    /// The words of a brief.
    fn width(&self) -> usize {
        if self.goal == Goal::Closest { 2 } else { 1 }
    }
}

/// Answers rays that are on the scene's device. `rays` has their options, and the numbers that they share.
pub(crate) fn cast_from_buffer(
    Prepared { world, resident }: Prepared,
    rays: &Rays,
    buffer: &BufferRows,
    sink: Sink,
) -> Result<Report> {
    let scene: &DeviceScene = resident.downcast_ref().ok_or_else(|| {
        Error::argument("rays", "are on a device, so the scene must be built on the GPU backend")
    })?;
    let cast = RawCast { world, scene, rays, buffer: Some(buffer), goal: sink.goal() };
    let refined = stream::run(&scene.context, &cast, sink, super::give_up)?;
    Ok(Report::new(BackendKind::Gpu, refined))
}

impl Transfer for RawCast<'_> {
    type Out<'o> = Sink<'o>;

    fn passes(&self, context: &Context) -> Result<Vec<Pass<'_>>> {
        self.scene.passes(context, Task::RawCast(self.goal))
    }

    fn sizes(&self) -> [usize; 2] {
        let row = self.buffer.map_or_else(|| rows::row_words(self.rays), |buffer| buffer.stride);
        [row, self.width()].map(|words| words.saturating_mul(size_of::<u32>()))
    }

    fn density(&self) -> f64 {
        if !self.settles_hits() {
            // Each hit comes back with its ray.
            return 3.0 + LEAST_DENSITY;
        }
        lock(&self.scene.densities).get(&self.goal).copied().unwrap_or(LEAST_DENSITY)
    }

    fn remember_density(&self, density: f64) {
        if self.settles_hits() {
            lock(&self.scene.densities).insert(self.goal, density);
        }
    }

    fn supply(
        &self,
        context: &Context,
        rows: Range<usize>,
        buffers: &mut Buffers,
    ) -> Result<(Window, Options)> {
        let mut options = Options {
            are_segments: self.rays.are_segments.into(),
            returns_rays: self.buffer.is_some().into(),
            tolerance: if self.settles_hits() { Precision::F32.tolerance() as f32 } else { 0.0 },
            // Without a reach, every row is left to the host.
            staging: staging(self.world).unwrap_or_default(),
            columns: rows::shared_columns(self.world, self.rays),
            ..Options::of_rays(self.rays)
        };
        let columns = &mut options.columns;
        let window = match self.buffer {
            Some(buffer) => buffer.window(context, rows, columns)?,
            None => rows::upload(context, self.world, self.rays, rows, buffers, columns)?,
        };
        Ok((window, options))
    }

    fn finish(&self, findings: Findings, out: Sink) -> Result<usize> {
        finish::fill(self, findings, out)
    }
}

/// The world's frame in `f32`, unless it is too large, too small or too far out for that.
fn staging(world: &World) -> Option<Staging> {
    let frame = &world.frame;
    let center = frame.center.map(|at| at as f32);
    let center_rest = [0, 1, 2].map(|axis| (frame.center[axis] - f64::from(center[axis])) as f32);
    let scale_exponent = binary_exponent(frame.scale);
    let is_held = |axis: usize| {
        let is_exact = f64::from(center[axis]) == frame.center[axis];
        let is_moderate = |part: f32| NUMBERS.contains(&part.abs());
        frame.center[axis] == 0.0
            || is_moderate(center[axis]) && (is_exact || is_moderate(center_rest[axis]))
    };
    if scale_exponent.unsigned_abs() > MAX_EXPONENT || !(0..3).all(is_held) {
        return None;
    }
    let share = |axis: usize| match (center[axis] != 0.0, center_rest[axis] != 0.0) {
        (false, _) => 0.0,
        (true, false) => 1.01 * f32::EPSILON,
        (true, true) => 1.01 * (2.0 * f32::EPSILON + HOST_ROUNDOFF),
    };
    let largest_point = world.bounds.filter(|_| frame.is_lossy).map_or(0.0, |bounds| {
        let (min, max) = (frame.point(bounds.min), frame.point(bounds.max));
        (0..3).map(|axis| min[axis].abs().max(max[axis].abs())).sum()
    });
    Some(Staging {
        center,
        scale_exponent,
        center_rest,
        reach: (0.99 * ORIGIN_LIMIT * frame.unit) as f32,
        slack_shares: [0, 1, 2].map(share),
        slack: 1.01 * HOST_ROUNDOFF * largest_point as f32,
    })
}
