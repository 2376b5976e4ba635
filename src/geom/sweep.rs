//! One convex mover, and its path.

use super::{Ray, Sides};
use crate::vector::{Each, Vec3, dot};

/// One sphere, box or capsule, whose centre moves by exactly `to − from`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Sweep {
    pub from: Vec3,
    pub to: Vec3,
    pub body: Convex,
    pub sides: Sides,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Convex {
    /// With its radius.
    Sphere(f64),
    /// With its half extents.
    Box(Vec3),
    /// With its half axis, which is not zero, and its radius.
    Capsule(Vec3, f64),
}

/// The shape of a [`Convex`], without its size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum ConvexKind {
    Sphere,
    Box,
    Capsule,
}

impl Convex {
    /// The half extents of the box around it, rounded up.
    #[inline(always)]
    pub fn half_extents(self) -> Vec3 {
        match self {
            Self::Sphere(radius) => [radius; 3],
            Self::Box(half_extents) => half_extents,
            Self::Capsule(half_axis, radius) => half_axis.each(|half| {
                let sum = half.abs() + radius;
                if sum - radius == half.abs() && sum - half.abs() == radius {
                    sum
                } else {
                    sum.next_up()
                }
            }),
        }
    }

    /// The greatest dot product of the unit vector `direction` with one of its points, rounded.
    pub fn support(self, direction: Vec3) -> f64 {
        match self {
            Self::Sphere(radius) => radius,
            Self::Box(half_extents) => dot(direction.each(f64::abs), half_extents),
            Self::Capsule(half_axis, radius) => dot(direction, half_axis).abs() + radius,
        }
    }

    /// Half a diagonal of its core, which is a point, a box or a segment, and the radius around that.
    #[inline(always)]
    pub fn core_and_radius(self) -> (Vec3, f64) {
        match self {
            Self::Sphere(radius) => ([0.0; 3], radius),
            Self::Box(half_extents) => (half_extents, 0.0),
            Self::Capsule(half_axis, radius) => (half_axis, radius),
        }
    }
}

impl Sweep {
    /// The path of the centre.
    #[inline(always)]
    pub fn path(&self) -> Ray {
        Ray::through(self.from, self.to, true)
    }

    /// The centre at `t` in [0, 1], rounded.
    #[inline(always)]
    pub fn center_at(&self, t: f64) -> Vec3 {
        [0, 1, 2].each(|axis| {
            let (from, to) = (self.from[axis], self.to[axis]);
            let near = from + t * (to - from);
            if near.is_finite() { near } else { from * (1.0 - t) + to * t }
        })
    }
}
