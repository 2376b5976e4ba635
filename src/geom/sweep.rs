//! One convex mover, and its path.

use super::{Ray, Sides};
use crate::vector::{Each, Vec3};

/// One sphere or box, whose centre moves by exactly `to − from`.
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
}

/// The shape of a [`Convex`], without its size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum ConvexKind {
    Sphere,
    Box,
}

impl Convex {
    /// The half extents of the box around it.
    #[inline(always)]
    pub fn half_extents(self) -> Vec3 {
        match self {
            Self::Sphere(radius) => [radius; 3],
            Self::Box(half_extents) => half_extents,
        }
    }

    /// The half extents of a box, and a radius: it is all that lies within that radius of that box.
    #[inline(always)]
    pub fn core_and_radius(self) -> (Vec3, f64) {
        match self {
            Self::Sphere(radius) => ([0.0; 3], radius),
            Self::Box(half_extents) => (half_extents, 0.0),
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
