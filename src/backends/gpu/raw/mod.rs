//! Casts of `f32` rays that the host does not look at: the shader checks and stages them, and gives
//! most of them their final answers.

mod finish;
mod read_back;
mod rows;

use std::ops::Range;

pub(super) use read_back::ReadBack;

use super::buffers::{Buffers, RowBinding};
use super::chunk::Passes;
use super::context::{Context, lock};
use super::layout::{ChunkResults, MAX_EXPONENT, NUMBERS, Options, Staging};
use super::resident::DeviceScene;
use super::shader::Task;
use super::stream::{LEAST_DENSITY, Transfer};
use crate::backends::job::BufferRows;
use crate::driver::collect::RayQueryKind;
use crate::driver::ray::{RayOutput, RayQuery};
use crate::error::Result;
use crate::error_bounds::{HOST_ROUNDOFF, ORIGIN_LIMIT};
use crate::exact::binary_exponent;
use crate::geom::Precision;
use crate::query::{Details, Rays};
use crate::scene::SceneData;

pub(super) struct RawCast<'a> {
    scene: &'a SceneData,
    resident: &'a DeviceScene,
    /// With `buffer`, only the options and the numbers that it lacks.
    rays: &'a Rays<'a>,
    buffer: Option<&'a BufferRows<'a>>,
    query_kind: RayQueryKind,
}

impl<'a> RawCast<'a> {
    /// `None` if the host would have work for most rows anyway.
    pub fn of_host_rays(
        scene: &'a SceneData,
        resident: &'a DeviceScene,
        rays: &'a Rays<'a>,
        query_kind: RayQueryKind,
    ) -> Option<Self> {
        let cast = Self { scene, resident, rays, buffer: None, query_kind };
        let suits = rays.precision() == Precision::F32 && cast.finishes_hits();
        (suits && staging(scene).is_some()).then_some(cast)
    }

    /// For rays that are on the scene's device.
    pub fn of_buffer(
        RayQuery { scene, rays }: RayQuery<'a>,
        resident: &'a DeviceScene,
        buffer: &'a BufferRows<'a>,
        query_kind: RayQueryKind,
    ) -> Self {
        Self { scene, resident, rays, buffer: Some(buffer), query_kind }
    }

    /// Whether a proved hit can be a final answer.
    fn finishes_hits(&self) -> bool {
        match self.query_kind {
            RayQueryKind::Any | RayQueryKind::Count => true,
            RayQueryKind::Closest => {
                self.scene.result_precision(Precision::F32) == Precision::F32
                    && self.rays.details == Details::NONE
            }
            RayQueryKind::All | RayQueryKind::Contains => false,
        }
    }

    /// The words of a compact record.
    fn width(&self) -> usize {
        if self.query_kind == RayQueryKind::Closest { 2 } else { 1 }
    }
}

impl Transfer for RawCast<'_> {
    type Out<'o> = RayOutput<'o>;

    fn passes(&self, context: &Context) -> Result<Passes<'_>> {
        let base = self.scene.base().filter(|_| self.scene.is_flat());
        self.resident.passes(context, Task::RawCast(self.query_kind), base.map(|it| it.placement))
    }

    fn sizes(&self) -> [usize; 2] {
        let row = self.buffer.map_or_else(|| rows::row_words(self.rays), |buffer| buffer.stride);
        [row, self.width()].map(|words| words.saturating_mul(size_of::<u32>()))
    }

    fn density(&self) -> f64 {
        if !self.finishes_hits() {
            // Each hit comes back with its ray.
            return 3.0 + LEAST_DENSITY;
        }
        lock(&self.resident.densities).get(&self.query_kind).copied().unwrap_or(LEAST_DENSITY)
    }

    fn remember_density(&self, density: f64) {
        if self.finishes_hits() {
            lock(&self.resident.densities).insert(self.query_kind, density);
        }
    }

    fn supply(
        &self,
        context: &Context,
        rows: Range<usize>,
        buffers: &mut Buffers,
    ) -> Result<(RowBinding, Options)> {
        let mut options = Options {
            are_segments: self.rays.are_segments.into(),
            returns_rays: self.buffer.is_some().into(),
            tolerance: if self.finishes_hits() { Precision::F32.tolerance() as f32 } else { 0.0 },
            // Without a reach, every row is left to the host.
            staging: staging(self.scene).unwrap_or_default(),
            columns: rows::shared_columns(self.scene, self.rays),
            ..Options::of_rays(self.rays)
        };
        let columns = &mut options.columns;
        let binding = match self.buffer {
            Some(buffer) => buffer.binding(context, rows, columns)?,
            None => rows::upload(context, self.scene, self.rays, rows, buffers, columns)?,
        };
        Ok((binding, options))
    }

    fn finish(&self, results: ChunkResults, out: RayOutput) -> Result<usize> {
        finish::fill(self, results, out)
    }
}

/// The frame of a scene that is its base alone, in `f32`, unless it is too large, too small or too far out for that.
fn staging(scene: &SceneData) -> Option<Staging> {
    let cell = scene.base().filter(|_| scene.is_flat())?.cell;
    let frame = &cell.frame;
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
    let largest_point = Some(cell.bounds).filter(|_| frame.is_lossy).map_or(0.0, |bounds| {
        let (min, max) = (frame.point(bounds.min), frame.point(bounds.max));
        (0..3).map(|axis| min[axis].abs().max(max[axis].abs())).sum()
    });
    Some(Staging {
        center,
        scale_exponent,
        center_rest,
        origin_limit: (0.99 * ORIGIN_LIMIT * frame.unit) as f32,
        slack_shares: [0, 1, 2].map(share),
        slack: 1.01 * HOST_ROUNDOFF * largest_point as f32,
    })
}
