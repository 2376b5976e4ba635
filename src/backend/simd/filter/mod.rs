//! The `f32` filters: each test with a proven error bound, answering yes, no or undecided.
//!
//! The lanes hold pairs, or one ray and the primitives of a leaf. The shaders have twins of
//! these functions under the same names. Derivations: docs/numerics.md.

mod aabb;
#[cfg(test)]
mod attack;
pub(super) mod glance;
mod span;
mod sphere;
pub(super) mod sweep;
mod triangle;

pub(super) use aabb::Boxes;
pub(super) use sphere::Spheres;
pub(super) use triangle::Triangles;

use super::lanes::Lanes;
use crate::bounds::{Factors, SCENE_RADIUS, SMALL};
use crate::geom::{Kind, Sides};
use crate::host::collect::Goal;

const FACTORS: Factors = Factors::CPU;

/// A ray for each lane, or one in every lane.
#[derive(Clone, Copy)]
pub(super) struct RayLanes<V> {
    pub origin: [V; 3],
    pub direction: [V; 3],
    pub tmin: V,
    pub tmax: V,
    /// Between the direction's length and four times that, and at least [`SMALL`].
    pub length: V,
    /// As [`StagedPoint::slack`](crate::host::stage::StagedPoint::slack).
    pub slack: V,
}

impl<V: Lanes> RayLanes<V> {
    /// Bounds how far rounding has moved the line where it passes a point `reach` from its origin,
    /// times its length.
    #[inline(always)]
    fn drift(&self, reach: V) -> V {
        self.length * reach.mul_add(V::splat(FACTORS.drift), self.slack)
    }
}

/// Bounds a staged ray's [drift](RayLanes::drift) at any point of the scene. `reach` is the sum of the
/// magnitudes of its origin's coordinates.
#[inline(always)]
pub(super) fn farthest_drift(reach: f32, length: f32, slack: f32) -> f32 {
    length * ((reach + 3.01 * SCENE_RADIUS as f32) * FACTORS.drift + slack)
}

/// Which hits count.
#[derive(Clone, Copy)]
pub(super) struct Rules {
    pub sides: Sides,
    pub solid: bool,
}

impl Rules {
    /// The rules for the entry and for the exit, if `goal` wants both of a `P`.
    #[inline(always)]
    pub fn each_side<P: Primitives>(self, goal: Goal) -> Option<[Self; 2]> {
        (P::KIND != Kind::Triangle && goal.wants_both_sides() && self.sides == Sides::Both)
            .then_some([Sides::Front, Sides::Back].map(|sides| Self { sides, solid: false }))
    }
}

/// What a filter says of each lane's first hit.
#[derive(Clone, Copy)]
pub(super) struct Verdict<V: Lanes> {
    /// Not proved to miss.
    pub maybe: V::Mask,
    /// Proved to hit. The fields below hold for these lanes.
    pub sure: V::Mask,
    pub front: V::Mask,
    pub t: Estimate<V>,
}

impl<V: Lanes> Verdict<V> {
    /// Neither a proved hit nor a proved miss.
    #[inline(always)]
    pub fn open(&self) -> V::Mask {
        self.maybe & !self.sure
    }
}

/// A value, and a bound on its error.
#[derive(Clone, Copy)]
pub(super) struct Estimate<V> {
    pub value: V,
    pub error: V,
}

impl<V: Lanes> Estimate<V> {
    #[inline(always)]
    pub fn low(self) -> V {
        self.value - self.error
    }

    #[inline(always)]
    pub fn high(self) -> V {
        self.value + self.error
    }

    #[inline(always)]
    fn select(mask: V::Mask, yes: Self, no: Self) -> Self {
        Self {
            value: V::select(mask, yes.value, no.value),
            error: V::select(mask, yes.error, no.error),
        }
    }
}

/// Rows of numbers, a lane for each primitive.
pub(super) trait Rows<V> {
    fn row(&self, index: usize) -> V;

    #[inline(always)]
    fn point(&self, first: usize) -> [V; 3] {
        [self.row(first), self.row(first + 1), self.row(first + 2)]
    }
}

/// A kind of primitive, in lanes.
pub(super) trait Primitives {
    const KIND: Kind;
    type Lanes<V: Lanes>: Filter<V>;
}

pub(super) trait Filter<V: Lanes>: Sized {
    /// From a leaf, as [`leaf_width`](crate::scene::leaf_width) lays it out.
    fn from_leaf(leaf: &impl Rows<V>) -> Self;

    /// From a caller's numbers, in table order.
    #[inline(always)]
    fn from_table(table: &impl Rows<V>) -> Self {
        Self::from_leaf(table)
    }

    /// Sums the lengths that the filter multiplies: NaN or huge if it must not be trusted with these
    /// primitives, or if they are invalid.
    fn magnitude(&self, origin: [V; 3]) -> V;

    /// A cheap first look at a leaf: the lanes that are not proved to miss.
    fn screen(&self, ray: &RayLanes<V>, farthest_drift: V) -> V::Mask;

    fn judge(&self, ray: &RayLanes<V>, rules: Rules) -> Verdict<V>;

    /// The distance from `point` to the surface: a lower and an upper bound.
    fn distance(&self, point: [V; 3], slack: V) -> [V; 2];
}

#[inline(always)]
pub(super) fn splat<V: Lanes>([x, y, z]: [f32; 3]) -> [V; 3] {
    [V::splat(x), V::splat(y), V::splat(z)]
}

#[inline(always)]
pub(super) fn dot<V: Lanes>(a: [V; 3], b: [V; 3]) -> V {
    a[0].mul_add(b[0], a[1].mul_add(b[1], a[2] * b[2]))
}

#[inline(always)]
pub(super) fn cross<V: Lanes>(a: [V; 3], b: [V; 3]) -> [V; 3] {
    [
        a[1].mul_sub(b[2], a[2] * b[1]),
        a[2].mul_sub(b[0], a[0] * b[2]),
        a[0].mul_sub(b[1], a[1] * b[0]),
    ]
}

/// The sum of the components' magnitudes: at least the vector's length, and NaN if one of them is.
#[inline(always)]
pub(super) fn sum_abs<V: Lanes>([x, y, z]: [V; 3]) -> V {
    x.abs() + y.abs() + z.abs()
}

/// [`sum_abs`], raised above the reach of underflow.
#[inline(always)]
fn reach<V: Lanes>(vector: [V; 3]) -> V {
    sum_abs(vector) + V::splat(SMALL)
}

/// Widens bounds on a distance by the rounding of the `lengths` that they were made from.
#[inline(always)]
fn widen<V: Lanes>([low, high]: [V; 2], lengths: V, slack: V) -> [V; 2] {
    let error = lengths.mul_add(V::splat(FACTORS.distance), slack);
    [low - error, high + error]
}
