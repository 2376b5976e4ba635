//! Passes over the triangles that cannot be hit before one that is known to be.
//!
//! A mover that stops on a corner or an edge touches all the triangles around it at one time. The plane
//! of the contact has the mover in front of it until then, so nothing that lies behind it comes earlier.

use super::{Facet, Place, Touch, VoronoiRegion, is_level};
use crate::primitive::{Shape, Triangle};
use crate::vector::{Vec3, dot, max_abs, sub};

/// Bounds the error of a dot product with a contact's normal, for each unit of the other vector's largest
/// component. Derivation: docs/sweep-numerics.md, "Ties".
pub(super) const TILT: f64 = 2e-9;

/// The half-space behind a contact with a triangle.
pub(crate) struct ContactHalfSpace {
    normal: Vec3,
    /// Whether the normal is exactly along an axis.
    is_level: bool,
    /// They all lie in it.
    corners: [Vec3; 3],
    /// The corner that is about the nearest to its plane.
    top: Vec3,
}

impl ContactHalfSpace {
    /// `normal` is that of the [surface](Touch::surface) of `touch`.
    #[inline]
    pub fn new(touch: &Touch, shape: &Shape, normal: Vec3) -> Option<Self> {
        let Triangle { corners } = *shape.as_triangle().filter(|_| !touch.overlapped)?;
        let is_level = match touch.place {
            Place::Facet(Some(Facet::Face(_))) => true,
            Place::Facet(Some(Facet::Plane { .. })) | Place::Region(VoronoiRegion::Face) => {
                is_level(&Triangle { corners })
            }
            _ => false,
        };
        let higher = |a: Vec3, b: Vec3| if dot(normal, sub(b, a)) > 0.0 { b } else { a };
        let top = higher(higher(corners[0], corners[1]), corners[2]);
        Some(Self { normal, is_level, corners, top })
    }

    /// Whether `shape` is surely not hit before the contact, nor overlapped.
    #[inline]
    pub fn hides(&self, shape: &Shape) -> bool {
        let Some(triangle) = shape.as_triangle() else { return false };
        triangle.corners.iter().all(|corner| {
            let offset = sub(*corner, self.top);
            let uncertainty =
                if self.is_level { 0.0 } else { TILT * max_abs(offset) + f64::MIN_POSITIVE };
            dot(self.normal, offset) + uncertainty <= 0.0 || self.corners.contains(corner)
        })
    }
}
