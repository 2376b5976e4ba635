//! Rays and points against each kind of primitive.

mod aabb;
mod capsule;
mod span;
mod sphere;
#[cfg(test)]
mod tests;
mod triangle;

use std::cmp::Ordering;

pub(crate) use triangle::facing;

use super::contact::{Contact, ExactT, Place, Surface};
use super::feature::{ClosestPoint, Features, Limit};
use super::solve::{RayLanes, Solution};
use crate::doubles::Doubles;
use crate::exact::{Number, Scaled};
use crate::geom::{Precision, Ray, Side};
use crate::primitive::{Primitive, Shape, with_kind, with_shape};
use crate::vector::{Vec3, max, min};

/// The exact tests of one kind of primitive. No ray here has an empty range.
pub(crate) trait ExactPrimitive: Primitive {
    /// The first hit, among those that the ray's options keep.
    fn first_contact(&self, ray: &Ray) -> Option<Contact>;

    /// Where a ray that has a length crosses it: at most once from each side.
    fn crossings(&self, ray: &Ray) -> [Option<Contact>; 2];

    /// How the middle of the way of a ray's line through its interior compares with `t`: `Equal` if there is no
    /// such way. The ray has a length, and any range.
    fn middle(&self, ray: &Ray, t: f64) -> Ordering;

    /// The first hit on `side`, which is known to exist, if that takes no test.
    fn evident_contact(&self, ray: &Ray, side: Side) -> Option<Contact>;

    /// The `t` of a contact that is not at the start, within [`VALUE_ERROR`](super::VALUE_ERROR).
    fn t(&self, ray: &Ray, contact: Contact) -> Scaled;

    /// The same, unrounded.
    fn exact_t<N: Number>(&self, ray: &Ray, contact: Contact) -> ExactT<N>;

    fn surface(&self, ray: &Ray, contact: Contact) -> Surface;

    /// Whether `point` is inside (`Less`), on (`Equal`) or outside (`Greater`).
    fn locate(&self, point: Vec3) -> Ordering;

    /// The parts of its surface that can be nearest to `point`.
    fn features(&self, point: Vec3) -> Features;

    /// The first hit in each lane, with values within a relative `share`; and the sum of the lengths that
    /// were multiplied, which every NaN and infinity must reach. `numbers` are in table order.
    fn solve<D: Doubles>(ray: &RayLanes<D>, numbers: [[D; 3]; 3], share: D) -> (Solution<D>, D);
}

/// The first hit of `ray` on `shape`, among those that its options keep.
#[inline]
pub(crate) fn first_contact(ray: &Ray, shape: &Shape) -> Option<Contact> {
    if ray.is_empty() { None } else { with_shape!(shape, it => it.first_contact(ray)) }
}

/// Where `ray` crosses `shape`: at most once from each side.
#[inline]
pub(crate) fn crossings(ray: &Ray, shape: &Shape) -> [Option<Contact>; 2] {
    if ray.is_empty() || ray.has_zero_length() {
        return [None; 2];
    }
    with_shape!(shape, it => it.crossings(ray))
}

/// As [`ExactPrimitive::middle`].
pub(super) fn middle(ray: &Ray, shape: &Shape, t: f64) -> Ordering {
    with_shape!(shape, it => it.middle(ray, t))
}

/// As [`ExactPrimitive::locate`].
pub(crate) fn locate(point: Vec3, shape: &Shape) -> Ordering {
    with_shape!(shape, it => it.locate(point))
}

/// Whether some point of the surface of `shape` is at most `limit` from `point`, exactly.
pub(crate) fn within(point: Vec3, shape: &Shape, limit: f64) -> bool {
    within_limit(point, shape, Limit { terms: [limit, 0.0], factor: 1.0 })
}

pub(super) fn within_limit(point: Vec3, shape: &Shape, limit: Limit) -> bool {
    let features = with_shape!(shape, it => it.features(point));
    features.iter().flatten().any(|feature| feature.within(point, limit))
}

impl ClosestPoint {
    pub fn of(point: Vec3, shape: &Shape) -> Self {
        Self::among(point, with_shape!(shape, it => it.features(point)))
    }
}

impl Contact {
    /// The first hit on `side`, which is known to exist.
    #[inline]
    pub fn known(ray: &Ray, shape: &Shape, side: Side) -> Self {
        with_shape!(shape, it => it.evident_contact(ray, side))
            .or_else(|| first_contact(&ray.sides(side.into()), shape))
            .expect("the hit was proved")
    }

    /// The hit's `t`: within the ray's range, and finite.
    #[inline]
    pub fn t(self, ray: &Ray, shape: &Shape) -> f64 {
        let t = match self.place {
            Place::Start => ray.tmin,
            _ => with_shape!(shape, it => it.t(ray, self)).to_f64(),
        };
        // Adding zero turns `-0.0` into `0.0`.
        min(max(t, ray.tmin), ray.tmax) + 0.0
    }

    pub(super) fn exact_t<N: Number>(self, ray: &Ray, shape: &Shape) -> ExactT<N> {
        match self.place {
            Place::Start => ExactT::rational((N::of(ray.tmin), N::of(1.0))),
            _ => with_shape!(shape, it => it.exact_t(ray, self)),
        }
    }

    /// The point that was hit, the normal there, and what else the primitive can tell.
    pub fn surface(self, ray: &Ray, shape: &Shape) -> Surface {
        with_shape!(shape, it => it.surface(ray, self))
    }
}

impl Solution {
    /// Values have the accuracy that is promised for `precision`.
    pub fn of(ray: &Ray, shape: &Shape, precision: Precision) -> Self {
        let Ray { origin, tmin, tmax, sides, solid, .. } = *ray;
        let ray = RayLanes { origin, direction: ray.rounded_direction(), tmin, tmax, sides, solid };
        let numbers = bytemuck::cast(shape.numbers());
        with_kind!(shape.kind(), P => Self::in_lanes::<P>(&ray, numbers, precision))
    }
}

impl<D: Doubles> Solution<D> {
    /// As [`of`](Solution::of), for primitives whose `numbers` are in table order.
    #[inline(always)]
    pub fn in_lanes<P: ExactPrimitive>(
        ray: &RayLanes<D>,
        numbers: [[D; 3]; 3],
        precision: Precision,
    ) -> Self {
        // A point's error is up to six times that of `u`.
        let (found, size) = P::solve(ray, numbers, D::splat(precision.tolerance() / 8.0));
        found.checked(ray, size)
    }
}
