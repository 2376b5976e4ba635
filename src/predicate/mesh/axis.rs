//! Directions that are known exactly, and the one polynomial that most decisions come down to.

use std::cmp::Ordering::{self, Equal};
use std::ops::Neg;

use crate::exact::{Estimate, Number, estimate, sign, values};
use crate::predicate::unit;
use crate::vector::{Each, Vec3, cross, dot, sub};

/// The exact vector `to − from`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct ExactVector {
    pub from: Vec3,
    pub to: Vec3,
}

impl ExactVector {
    pub const UNITS: [Self; 3] =
        [Self::of([1.0, 0.0, 0.0]), Self::of([0.0, 1.0, 0.0]), Self::of([0.0, 0.0, 1.0])];

    pub const fn of(vector: Vec3) -> Self {
        Self { from: [0.0; 3], to: vector }
    }

    /// A triangle's edges, each from the corner of its own index.
    pub fn around([a, b, c]: [Vec3; 3]) -> [Self; 3] {
        [Self { from: a, to: b }, Self { from: b, to: c }, Self { from: c, to: a }]
    }

    pub fn is_zero(&self) -> bool {
        self.from == self.to
    }

    #[inline(always)]
    pub fn rounded(&self) -> Vec3 {
        sub(self.to, self.from)
    }

    #[inline(always)]
    pub(super) fn exact<N: Number>(&self) -> [N; 3] {
        N::between(self.from, self.to)
    }
}

impl Neg for ExactVector {
    type Output = Self;

    fn neg(self) -> Self {
        Self { from: self.to, to: self.from }
    }
}

/// The exact vector to a `point` of the scene from a `vertex` of a mover that is at `position`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct ExactOffset {
    pub point: Vec3,
    pub position: Vec3,
    pub vertex: Vec3,
}

impl ExactOffset {
    #[inline(always)]
    pub(super) fn exact<N: Number>(&self) -> [N; 3] {
        sub(N::between(self.position, self.point), self.vertex.each(N::of))
    }
}

/// The cross product of two exact vectors.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct SeparatingAxis(pub ExactVector, pub ExactVector);

impl SeparatingAxis {
    /// The normal on a triangle's front.
    pub fn normal([a, b, c]: [Vec3; 3]) -> Self {
        Self(ExactVector { from: a, to: b }, ExactVector { from: a, to: c })
    }

    #[inline(always)]
    pub(super) fn exact<N: Number>(&self) -> [N; 3] {
        cross(self.0.exact(), self.1.exact())
    }

    pub fn is_zero(&self) -> bool {
        ExactVector::UNITS.iter().all(|unit| self.along(unit).is_eq())
    }

    /// The sign of its dot product with `vector`.
    pub fn along(&self, vector: &ExactVector) -> Ordering {
        if [self.0, self.1].iter().any(|own| own == vector || *own == -*vector) {
            return Equal;
        }
        sign!(N => dot(self.exact::<N>(), vector.exact()))
    }

    /// The sign of its dot product with `gap`.
    pub fn across(&self, gap: &ExactOffset) -> Ordering {
        sign!(N => dot(self.exact::<N>(), gap.exact()))
    }

    /// The size of its dot product with `gap`.
    pub(super) fn measure(&self, gap: &ExactOffset) -> Estimate {
        estimate!(N => dot(self.exact::<N>(), gap.exact()))
    }

    /// The size of its dot product with `motion`.
    pub(super) fn speed(&self, motion: &ExactVector) -> Estimate {
        estimate!(N => dot(self.exact::<N>(), motion.exact()))
    }

    /// The end of `path` that is less far along it.
    pub fn nearer_end(&self, path: &ExactVector) -> Vec3 {
        if self.along(path).is_lt() { path.to } else { path.from }
    }

    /// The way round that opposes `motion`, unless it is square to it.
    pub fn against(self, motion: &ExactVector) -> Option<Self> {
        let sign = self.along(motion);
        sign.is_ne().then(|| if sign.is_lt() { self } else { -self })
    }

    /// Its direction, unless it is zero.
    pub fn unit(&self) -> Option<Vec3> {
        unit(values!(N => self.exact::<N>()))
    }

    /// The first of `points` that is farthest along it.
    pub(super) fn farthest(&self, points: &[Vec3]) -> Vec3 {
        let farther =
            |from, &to| if self.along(&ExactVector { from, to }).is_gt() { to } else { from };
        points[1..].iter().fold(points[0], farther)
    }
}

impl Neg for SeparatingAxis {
    type Output = Self;

    fn neg(self) -> Self {
        Self(self.1, self.0)
    }
}
