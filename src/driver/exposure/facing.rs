//! Whether a ray leaves on the side of its point's normal, and at what cosine.
//!
//! Derivation: docs/numerics.md, "Facing a normal".

use crate::error_bounds::SOLVE_ERROR;
use crate::exact::{Number, sign, values};
use crate::geom::Ray;
use crate::predicate::unit;
use crate::vector::{Vec3, dot, max, norm_squared, normalize};

/// The cosine between a normal and a ray, if that is positive, exactly.
#[inline(never)]
pub(crate) fn cosine(normal: Vec3, ray: &Ray) -> Option<f64> {
    let is_facing =
        sign!(N => dot(N::between([0.0; 3], normal), N::between(ray.tail, ray.head))).is_gt();
    let units = is_facing
        .then(|| normalize(normal).zip(unit(values!(N => N::between(ray.tail, ray.head)))))??;
    Some(max(dot(units.0, units.1), 0.0))
}

/// From unit vectors: the cosine, unless it [is in doubt](is_in_doubt).
#[inline(always)]
pub(super) fn rounded_cosine(normal: Vec3, direction: Vec3) -> f64 {
    dot(normal, direction)
}

/// The same for a direction of any length, which has been rounded once.
#[inline(always)]
pub(super) fn rounded_cosine_along(normal: Vec3, direction: Vec3) -> f64 {
    let square = norm_squared(direction);
    if (square > 1e-200) & (square < 1e200) { dot(normal, direction) / square.sqrt() } else { 0.0 }
}

/// Whether a rounded cosine may have the wrong sign.
#[inline(always)]
pub(super) fn is_in_doubt(cosine: f64) -> bool {
    cosine.abs() <= SOLVE_ERROR
}
