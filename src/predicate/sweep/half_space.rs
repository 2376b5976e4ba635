//! Passes over the triangles that cannot be hit before one that is known to be.
//!
//! A mover that stops on a corner or an edge touches all the triangles around it at one time. The plane
//! of the contact has the mover in front of it until then, so nothing that lies behind it comes earlier.

use super::{Facet, Place, Touch, VoronoiRegion, is_level};
use crate::primitive::{Shape, Triangle};
use crate::vector::{Vec3, dot, max, max_abs, sub};

/// Bounds the error of a dot product with a contact's normal, for each unit of the other vector's largest
/// component. Derivation: docs/sweep-numerics.md, "Ties".
pub(super) const TILT: f64 = 2e-9;

/// The half-space behind a contact with a triangle.
pub(crate) enum ContactHalfSpace {
    /// Its normal is exactly along `axis`. It holds the points whose coordinate, times `sign`, is at most `top`.
    Level { axis: usize, sign: f64, top: f64 },
    /// All these `corners` lie in it, and `top` is about the nearest of them to its plane.
    Tilted { normal: Vec3, corners: [Vec3; 3], top: Vec3 },
}

impl ContactHalfSpace {
    /// `normal` is that of the [surface](Touch::surface) of `touch`.
    #[inline]
    pub fn new(touch: &Touch, shape: &Shape, normal: Vec3) -> Option<Self> {
        let triangle = shape.as_triangle().filter(|_| !touch.overlapped)?;
        let is_level = match touch.place {
            Place::Facet(Some(Facet::Face(_))) => true,
            Place::Facet(Some(Facet::Plane { .. }))
            | Place::Support(_)
            | Place::Region(VoronoiRegion::Face) => is_level(triangle),
            Place::Face(entry) => entry.is_level,
            _ => false,
        };
        if is_level {
            let axis = usize::from(normal[1].abs() > 0.5) + 2 * usize::from(normal[2].abs() > 0.5);
            let sign = 1_f64.copysign(normal[axis]);
            return Some(Self::Level { axis, sign, top: height(triangle, axis, sign) });
        }
        let corners @ [a, b, c] = triangle.corners;
        let higher = |a: Vec3, b: Vec3| if dot(normal, sub(b, a)) > 0.0 { b } else { a };
        Some(Self::Tilted { normal, corners, top: higher(higher(a, b), c) })
    }

    /// Whether `shape` is surely not hit before the contact, nor overlapped.
    #[inline(always)]
    pub fn hides(&self, shape: &Shape) -> bool {
        let Some(triangle) = shape.as_triangle() else { return false };
        match *self {
            Self::Level { axis, sign, top } => height(triangle, axis, sign) <= top,
            Self::Tilted { normal, ref corners, top } => triangle.corners.iter().all(|corner| {
                let offset = sub(*corner, top);
                let uncertainty = TILT * max_abs(offset) + f64::MIN_POSITIVE;
                dot(normal, offset) + uncertainty <= 0.0 || corners.contains(corner)
            }),
        }
    }
}

/// The greatest of a triangle's coordinates on an axis, each times `sign`.
#[inline(always)]
fn height(Triangle { corners: [a, b, c] }: &Triangle, axis: usize, sign: f64) -> f64 {
    max(max(sign * a[axis], sign * b[axis]), sign * c[axis])
}
