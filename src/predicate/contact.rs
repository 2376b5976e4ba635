//! The exact description of a hit, and its values.

use crate::exact::Number;
use crate::geom::Side;
use crate::primitive::{BoxFace, Shape, Sphere};
use crate::vector::Vec3;

/// Bounds the relative error of [`Contact::t`] and [`ClosestPoint::distance`], short of underflow.
/// Derivation: docs/numerics.md, "Values".
pub(crate) const VALUE_ERROR: f64 = 2.5e-10;

/// A hit, described exactly: its `t` and its point follow from this, the ray and the primitive.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Contact {
    pub side: Side,
    pub(super) place: Place,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Place {
    /// Where the ray meets a triangle's plane.
    Plane(Support),
    /// Where it enters (front) or leaves (back) a curved surface: at a root of a quadratic.
    Root,
    /// Likewise, on the ball at this end of a capsule.
    End(u8),
    /// Where it passes through this face of a box.
    Face(BoxFace),
    /// At `tmin`, within a solid.
    Start,
}

/// A set of a triangle's corners, a bit for each, whose hull holds the point that was hit.
pub(crate) type Support = u8;

/// All three corners.
pub(crate) const WHOLE: Support = 0b111;

impl Contact {
    pub(super) const START: Self = Self { side: Side::Front, place: Place::Start };

    pub fn on_triangle(side: Side, support: Support) -> Self {
        Self { side, place: Place::Plane(support) }
    }

    /// Whether its `t` has a square root.
    pub(super) fn is_curved(self) -> bool {
        matches!(self.place, Place::Root | Place::End(_))
    }

    /// The ball that it is on, if any.
    pub(super) fn ball(self, shape: &Shape) -> Option<Sphere> {
        match (self.place, shape) {
            (Place::Root, Shape::Sphere(ball)) => Some(*ball),
            (Place::End(end), Shape::Capsule(capsule)) => Some(capsule.ball(end.into())),
            _ => None,
        }
    }

    pub fn support(self) -> Support {
        if let Place::Plane(support) = self.place { support } else { WHOLE }
    }
}

/// A hit's `t`: `(numerator + factor·√radicand) / denominator`, with a positive denominator.
pub(crate) struct ExactT<N> {
    pub numerator: N,
    /// The factor and the radicand, on a curved surface.
    pub root: Option<[N; 2]>,
    pub denominator: N,
}

impl<N: Number> ExactT<N> {
    pub(super) fn rational((numerator, denominator): (N, N)) -> Self {
        Self { numerator, root: None, denominator }
    }
}

/// The values at a hit.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Surface {
    pub point: Vec3,
    pub normal: Vec3,
    pub uv: Option<[f64; 2]>,
    pub face: Option<BoxFace>,
}

impl Surface {
    /// For a triangle whose last two corners are the caller's the other way round.
    #[inline(always)]
    pub fn mirrored_if(self, is_mirrored: bool) -> Self {
        Self { uv: self.uv.map(|[u, v]| if is_mirrored { [v, u] } else { [u, v] }), ..self }
    }
}
