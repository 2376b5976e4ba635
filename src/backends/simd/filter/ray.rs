//! Rays in lanes, and how far rounding has moved them.

use crate::error_bounds::{Factors, SCENE_RADIUS};
use crate::lanes::Lanes;

/// A ray for each lane, or one in every lane.
#[derive(Clone, Copy)]
pub(in super::super) struct RayLanes<V> {
    pub origin: [V; 3],
    pub direction: [V; 3],
    pub tmin: V,
    pub tmax: V,
    /// Between the direction's length and four times that, and at least [`SMALL`].
    pub length: V,
    /// As [`StagedPoint::slack`](crate::driver::stage::StagedPoint::slack).
    pub slack: V,
}

impl<V: Lanes> RayLanes<V> {
    /// Bounds how far rounding has moved the line where it passes a point `reach` from its origin,
    /// times its length.
    #[inline(always)]
    pub(super) fn drift(&self, reach: V) -> V {
        self.length * reach.mul_add(V::splat(Factors::CPU.drift), self.slack)
    }
}

/// Bounds a staged ray's [drift](RayLanes::drift) at any point of the scene. `reach` is the sum of the
/// magnitudes of its origin's coordinates.
#[inline(always)]
pub(in super::super) fn farthest_drift(reach: f32, length: f32, slack: f32) -> f32 {
    length * ((reach + 3.01 * SCENE_RADIUS as f32) * Factors::CPU.drift + slack)
}
