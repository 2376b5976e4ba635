//! Single primitives.

use super::Real;
use crate::error::{Fault, Result, check_finite, check_not_negative};
use crate::vector::Vec3;

/// A closed triangle: its edges and corners belong to it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Triangle {
    pub(crate) corners: [Vec3; 3],
}

impl Triangle {
    /// The triangle whose front is the side from which `a`, `b`, `c` run counter-clockwise.
    #[inline(always)]
    pub fn new<T: Real>(a: [T; 3], b: [T; 3], c: [T; 3]) -> Self {
        let widen = |[x, y, z]: [T; 3]| [x.into(), y.into(), z.into()];
        Self { corners: [widen(a), widen(b), widen(c)] }
    }

    /// Its three corners.
    pub fn corners(&self) -> [[f64; 3]; 3] {
        self.corners
    }
}

/// A closed ball.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sphere {
    pub(crate) center: Vec3,
    pub(crate) radius: f64,
}

impl Sphere {
    /// The ball about `center`. Its radius may be 0.
    pub fn new<T: Real>(center: [T; 3], radius: T) -> Self {
        Self { center: center.map(T::into), radius: radius.into() }
    }

    /// Its centre.
    pub fn center(&self) -> [f64; 3] {
        self.center
    }

    /// Its radius.
    pub fn radius(&self) -> f64 {
        self.radius
    }
}

/// A closed axis-aligned box.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Aabb {
    pub(crate) min: Vec3,
    pub(crate) max: Vec3,
}

impl Aabb {
    /// The box between two corners. It may be flat.
    pub fn new<T: Real>(min: [T; 3], max: [T; 3]) -> Self {
        Self { min: min.map(T::into), max: max.map(T::into) }
    }

    /// The corner with the least coordinates.
    pub fn min(&self) -> [f64; 3] {
        self.min
    }

    /// The corner with the greatest coordinates.
    pub fn max(&self) -> [f64; 3] {
        self.max
    }
}

/// A face of an axis-aligned box.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BoxFace {
    /// The face at the least x.
    MinX,
    /// The face at the greatest x.
    MaxX,
    /// The face at the least y.
    MinY,
    /// The face at the greatest y.
    MaxY,
    /// The face at the least z.
    MinZ,
    /// The face at the greatest z.
    MaxZ,
}

impl BoxFace {
    pub(crate) const ALL: [Self; 6] =
        [Self::MinX, Self::MaxX, Self::MinY, Self::MaxY, Self::MinZ, Self::MaxZ];

    pub(crate) fn new(axis: usize, is_max: bool) -> Self {
        Self::ALL[2 * axis + usize::from(is_max)]
    }

    /// The face that has this [normal](Self::normal).
    pub(crate) fn with_normal([x, y, z]: Vec3) -> Self {
        Self::new(usize::from(y != 0.0) + 2 * usize::from(z != 0.0), x + y + z > 0.0)
    }

    /// The axis that the face is perpendicular to: 0, 1 or 2.
    pub fn axis(self) -> usize {
        self as usize / 2
    }

    /// Its outward unit normal.
    pub fn normal(self) -> [f64; 3] {
        let mut normal = [0.0; 3];
        normal[self.axis()] = if self.is_max() { 1.0 } else { -1.0 };
        normal
    }

    pub(crate) fn is_max(self) -> bool {
        self as usize % 2 == 1
    }

    /// The face's coordinate on its axis.
    pub(crate) fn plane(self, aabb: &Aabb) -> f64 {
        if self.is_max() { aabb.max[self.axis()] } else { aabb.min[self.axis()] }
    }
}

/// One primitive of any kind.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Shape {
    /// A triangle.
    Triangle(Triangle),
    /// A sphere.
    Sphere(Sphere),
    /// An axis-aligned box.
    Box(Aabb),
}

impl Shape {
    /// Its numbers in table order, and then zeros.
    #[inline(always)]
    pub(crate) fn numbers(&self) -> [f64; 9] {
        bytemuck::cast(match self {
            Self::Triangle(triangle) => triangle.corners,
            Self::Sphere(sphere) => [sphere.center, [sphere.radius, 0.0, 0.0], [0.0; 3]],
            Self::Box(aabb) => [aabb.min, aabb.max, [0.0; 3]],
        })
    }

    pub(crate) fn check(&self, row: usize) -> Result<()> {
        match self {
            Self::Triangle(triangle) => {
                check_finite(triangle.corners.as_flattened(), "triangles", row)
            }
            Self::Sphere(sphere) => {
                check_finite(&sphere.center, "centers", row)?;
                check_finite(&[sphere.radius], "radii", row)?;
                check_not_negative(sphere.radius, "radii", row)
            }
            Self::Box(aabb) => {
                check_finite(&aabb.min, "mins", row)?;
                check_finite(&aabb.max, "maxs", row)?;
                let inverted = (0..3).any(|axis| aabb.min[axis] > aabb.max[axis]);
                if inverted { Err(Fault::InvertedBox.at("mins", row)) } else { Ok(()) }
            }
        }
    }
}

impl From<Triangle> for Shape {
    fn from(triangle: Triangle) -> Self {
        Self::Triangle(triangle)
    }
}

impl From<Sphere> for Shape {
    fn from(sphere: Sphere) -> Self {
        Self::Sphere(sphere)
    }
}

impl From<Aabb> for Shape {
    fn from(aabb: Aabb) -> Self {
        Self::Box(aabb)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Triangle,
    Sphere,
    Box,
}

impl Kind {
    pub const ALL: [Self; 3] = [Self::Triangle, Self::Sphere, Self::Box];

    /// How many numbers describe a primitive.
    pub const fn width(self) -> usize {
        match self {
            Self::Triangle => 9,
            Self::Sphere => 4,
            Self::Box => 6,
        }
    }

    /// The primitive whose numbers, in table order, are `number(0)`, `number(1)` and so on.
    #[inline(always)]
    pub fn assemble(self, number: impl Fn(usize) -> f64) -> Shape {
        let point = |at| [number(at), number(at + 1), number(at + 2)];
        match self {
            Self::Triangle => Triangle { corners: [point(0), point(3), point(6)] }.into(),
            Self::Sphere => Sphere { center: point(0), radius: number(3) }.into(),
            Self::Box => Aabb { min: point(0), max: point(3) }.into(),
        }
    }
}
