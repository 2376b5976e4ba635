//! The coordinates that trees and filters work in.

use super::Precision;
use crate::error_bounds::SCENE_RADIUS;
use crate::exact::{binary_exponent, times_power_of_two};
use crate::vector::{Each, Vec3, max_abs, sub};

/// A shift and a power-of-two scale that bring a scene within [`SCENE_RADIUS`] of the origin, so that
/// `f32` serves scenes of any size and position.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Frame {
    pub center: Vec3,
    /// Frame units for each of the caller's.
    pub scale: f64,
    /// The caller's units for each of the frame's.
    pub unit: f64,
    /// The scale in two parts, one of them 1: shrinking comes before a subtraction and growing after
    /// it, so that neither step overflows.
    shrink: f64,
    grow: f64,
    /// Whether rounding the scene's points to `f32` can move them, underflow apart.
    pub is_lossy: bool,
}

impl Frame {
    /// The frame of a scene whose least and greatest corner are `bounds`.
    pub fn around(bounds: Option<[Vec3; 2]>, precision: Precision) -> Self {
        let [min, max] = bounds.unwrap_or_default();
        let center = [0, 1, 2].each(|axis| center(min[axis], max[axis], precision));
        // A sphere's bounds are rounded, so it can be larger than they say by an ulp of its position.
        let reach = |corner: Vec3| max_abs(sub(corner, center)).max(max_abs(corner) * f64::EPSILON);
        let radius = reach(min).max(reach(max));
        let exponent = if radius == 0.0 { 0 } else { binary_exponent(radius) + 1 };
        let exponent = (binary_exponent(SCENE_RADIUS) - exponent).clamp(-1020, 1020);
        let scale = times_power_of_two(1.0, exponent);
        Self {
            center,
            scale,
            unit: 1.0 / scale,
            shrink: scale.min(1.0),
            grow: scale.max(1.0),
            is_lossy: precision == Precision::F64,
        }
    }

    #[inline(always)]
    pub fn point(&self, point: Vec3) -> Vec3 {
        self.vector(self.center, point)
    }

    /// The caller's point at `point` of the frame, rounded.
    pub fn restore(&self, point: Vec3) -> Vec3 {
        [0, 1, 2].each(|axis| self.center[axis] + point[axis] * self.unit)
    }

    /// `to − from` in frame units, with one rounding.
    #[inline(always)]
    pub fn vector(&self, from: Vec3, to: Vec3) -> Vec3 {
        let axis = |axis: usize| (to[axis] * self.shrink - from[axis] * self.shrink) * self.grow;
        [axis(0), axis(1), axis(2)]
    }
}

/// The middle of a range that is far from zero, or else zero.
///
/// "Far" puts both ends within a factor of 2 of the middle, so that subtracting it from a number of
/// the range is exact in that number's own precision.
fn center(min: f64, max: f64, precision: Precision) -> f64 {
    let middle = min / 2.0 + max / 2.0;
    let middle = if precision == Precision::F32 { f64::from(middle as f32) } else { middle };
    let is_near = |end: f64| (0.51..1.99).contains(&(end / middle));
    if is_near(min) && is_near(max) { middle } else { 0.0 }
}
