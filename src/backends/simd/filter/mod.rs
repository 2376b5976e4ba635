//! The `f32` filters: each test with a proven error bound, answering yes, no or undecided.
//!
//! The lanes hold pairs, or one ray and the primitives of a leaf. The shaders have twins of
//! these functions under the same names. Derivations: docs/numerics.md.

mod aabb;
#[cfg(test)]
mod adversarial_tests;
mod capsule;
mod prefilter;
mod ray;
mod span;
mod sphere;
pub(super) mod sweep;
mod triangle;

use prefilter::CoarseVerdict;
pub(super) use ray::{RayLanes, farthest_drift};

use crate::backends::stage::End;
use crate::driver::collect::RayQueryKind;
use crate::error_bounds::{Factors, SMALL};
use crate::geom::Sides;
use crate::lanes::Lanes;
use crate::lanewise::Interval;
use crate::primitive::Primitive;
use crate::vector::{Each, add, scale};

const FACTORS: Factors = Factors::CPU;

/// Which hits count.
#[derive(Clone, Copy)]
pub(super) struct HitRules {
    pub sides: Sides,
    pub solid: bool,
}

impl HitRules {
    /// The rules for the entry and for the exit, if `query_kind` wants both of a `P`.
    #[inline(always)]
    pub fn each_side<P: SimdPrimitive>(self, query_kind: RayQueryKind) -> Option<[Self; 2]> {
        (P::IS_SOLID && query_kind.wants_both_sides() && self.sides == Sides::Both)
            .then_some([Sides::Front, Sides::Back].each(|sides| Self { sides, solid: false }))
    }
}

/// What a filter says of each lane's first hit.
#[derive(Clone, Copy)]
pub(super) struct Verdict<V: Lanes> {
    /// Not proved to miss.
    pub possible: V::Mask,
    /// Proved to hit. The fields below hold for these lanes.
    pub certain: V::Mask,
    pub front: V::Mask,
    pub t: Interval<V>,
}

impl<V: Lanes> Verdict<V> {
    /// Neither a proved hit nor a proved miss.
    #[inline(always)]
    pub fn undecided(&self) -> V::Mask {
        self.possible & !self.certain
    }
}

impl<V: Lanes> Interval<V> {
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
pub(super) trait SimdPrimitive: Primitive {
    type Lanes<V: Lanes>: Filter<V>;
}

pub(super) trait Filter<V: Lanes>: Sized {
    /// From a leaf, as [`Primitive::pack_leaf`] lays it out.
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
    fn cull(&self, ray: &RayLanes<V>, farthest_drift: V) -> V::Mask;

    fn classify(&self, ray: &RayLanes<V>, rules: HitRules) -> Verdict<V>;

    /// As [`classify`](Self::classify), for a query that needs no `t`: perhaps with less work and a looser bound.
    #[inline(always)]
    fn classify_loosely(&self, ray: &RayLanes<V>, rules: HitRules) -> Verdict<V> {
        self.classify(ray, rules)
    }

    /// For pairs in table order, with hits on both sides and no solids: a looser test with about half the
    /// work of [`classify`](Self::classify), if there is one.
    fn prefilter(ray: &RayLanes<V>, table: &impl Rows<V>) -> Option<CoarseVerdict<V>>;

    /// The distance from `point` to the surface: a lower and an upper bound.
    fn distance(&self, point: [V; 3], slack: V) -> [V; 2];

    /// The same to the primitive taken as solid. Within that, they bound a number that is not positive.
    fn solid_distance(&self, point: [V; 3], slack: V) -> [V; 2];

    /// The lanes whose surface is proved not to be near this `end` of a ray, given its origin and its direction.
    #[inline(always)]
    fn is_clear_of(&self, [origin, direction]: [[V; 3]; 2], end: End<V>) -> V::Mask {
        self.distance(add(origin, scale(direction, end.t)), end.margin)[0].gt(V::splat(0.0))
    }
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
