//! The settings of walks.

use crate::error::{Error, Result};
use crate::geom::Real;
use crate::motion::Motion;
use crate::motion::options::check_length;
use crate::motion::planes::Footing;
use crate::vector::{Each, Vec3, normalize};

/// A normal's upward component may fall short by this, so that a ramp that was modelled at the steepest slope is walked.
const SLOPE_ERROR: f64 = 1e-6;

/// No plane holds a walker unless its normal's upward component is this much, so a wall is a wall even at 90°.
const LEAST_RISE: f64 = 1e-3;

/// How movers [walk](crate::Scene::walk). Lengths are in the scene's units.
///
/// ```
/// let walking = bulkcast::Walking::new().up([0.0, 1.0, 0.0]).max_slope(50.0).step_height(0.35).snap_distance(0.35);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Walking {
    up: Vec3,
    max_slope: f64,
    pub(super) step_height: f64,
    pub(super) snap_distance: f64,
    pub(super) motion: Motion,
}

impl Default for Walking {
    fn default() -> Self {
        Self::new()
    }
}

impl Walking {
    /// Up is +z, the steepest slope is 45°, and there is no stepping, no snapping and no skin.
    pub const fn new() -> Self {
        Self {
            up: [0.0, 0.0, 1.0],
            max_slope: 45.0,
            step_height: 0.0,
            snap_distance: 0.0,
            motion: Motion::new(),
        }
    }

    /// The direction against gravity. It may have any length but zero.
    #[must_use]
    pub fn up<T: Real>(self, direction: [T; 3]) -> Self {
        Self { up: direction.each(T::into), ..self }
    }

    /// The steepest ground, from 0 to 90 degrees. A walker rests on that, and walks up it. Anything steeper is a wall
    /// to it, and it slides down as it falls.
    #[must_use]
    pub const fn max_slope(self, degrees: f64) -> Self {
        Self { max_slope: degrees, ..self }
    }

    /// The highest step that a walker on the ground climbs, whatever its own shape.
    #[must_use]
    pub const fn step_height(self, height: f64) -> Self {
        Self { step_height: height, ..self }
    }

    /// A walker that was on the ground, and does not jump, is put back on ground that is at most this far below it. If
    /// that is less than a stair's rise, it falls from step to step.
    #[must_use]
    pub const fn snap_distance(self, distance: f64) -> Self {
        Self { snap_distance: distance, ..self }
    }

    /// As [`Motion::skin`]: the gap at which a walker stops.
    #[must_use]
    pub const fn skin(self, distance: f64) -> Self {
        Self { motion: self.motion.skin(distance), ..self }
    }

    /// What a walker stands on, if the settings are valid.
    pub(super) fn footing(&self) -> Result<Footing> {
        let Self { up, max_slope, .. } = *self;
        let up = normalize(up).ok_or_else(|| {
            Error::argument("up", format!("must be finite and not zero, but is {up:?}"))
        })?;
        if !(0.0..=90.0).contains(&max_slope) {
            return Err(Error::argument(
                "max_slope",
                format!("must be from 0 to 90 degrees, but is {max_slope:?}"),
            ));
        }
        check_length("step_height", self.step_height)?;
        check_length("snap_distance", self.snap_distance)?;
        self.motion.check()?;
        Ok(Footing { up, least_rise: (max_slope.to_radians().cos() - SLOPE_ERROR).max(LEAST_RISE) })
    }
}
