//! Unit vectors to look in: for [`exposure`](crate::Scene::exposure), or for [`Rays`](crate::Rays).

use std::f64::consts::{PI, TAU};

use crate::error::{Error, Result};
use crate::memory::try_reserve;
use crate::vector::{Vec3, add, cross, normalize, scale};

/// Even directions on the whole sphere. Each stands for the same solid angle, 4π / `count`.
///
/// # Errors
/// If they cannot be allocated.
pub fn sphere(count: usize) -> Result<Vec<[f64; 3]>> {
    spiral(count, 2.0, [0.0, 0.0, 1.0])
}

/// Even directions on the half of the sphere around `up`. Each stands for the same solid angle, 2π / `count`.
///
/// # Errors
/// If `up` is zero or not finite, or they cannot be allocated.
pub fn hemisphere(count: usize, up: [f64; 3]) -> Result<Vec<[f64; 3]>> {
    spiral(
        count,
        1.0,
        normalize(up).ok_or_else(|| Error::argument("up", "must be finite, and not zero"))?,
    )
}

/// The direction of the sun, or of anything in the sky, where x is east, y north and z up.
///
/// Both angles are in radians. The azimuth runs clockwise from north, so π/2 is east.
///
/// ```
/// let [east, north, up] = bulkcast::directions::from_angles(180_f64.to_radians(), 30_f64.to_radians());
/// assert!(east.abs() < 1e-15 && north < 0.0 && (up - 0.5).abs() < 1e-15);
/// ```
pub fn from_angles(azimuth: f64, elevation: f64) -> [f64; 3] {
    let ((east, north), (up, level)) = (azimuth.sin_cos(), elevation.sin_cos());
    [level * east, level * north, up]
}

/// A Fibonacci spiral over the cap of this `depth` around the unit vector `up`: equal steps of height cut equal areas.
fn spiral(count: usize, depth: f64, up: Vec3) -> Result<Vec<Vec3>> {
    let aside = if up[1].abs() < 0.9 { [0.0, 1.0, 0.0] } else { [1.0, 0.0, 0.0] };
    let first = normalize(cross(aside, up)).unwrap_or_default();
    let (second, golden_angle, mut all) = (cross(up, first), PI * (3.0 - 5_f64.sqrt()), Vec::new());
    try_reserve(&mut all, count)?;
    all.extend((0..count).map(|at| {
        let drop = depth * (at as f64 + 0.5) / count as f64;
        let ((sin, cos), radius) =
            ((golden_angle * at as f64 % TAU).sin_cos(), (drop * (2.0 - drop)).sqrt());
        add(scale(up, 1.0 - drop), add(scale(first, radius * cos), scale(second, radius * sin)))
    }));
    Ok(all)
}
