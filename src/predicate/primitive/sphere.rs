//! Rays and points against spheres.
//!
//! With `m = o − c`, the line is on the sphere where `A·t² + 2B·t + C = 0`, for `A = d·d`,
//! `B = m·d` and `C = m·m − r²`. The direction is never zero here.

use std::cmp::Ordering::{self, Equal};

use super::span::{self, Span};
use super::{ExactPrimitive, Place, Surface};
use crate::doubles::Doubles;
use crate::error_bounds::{SOLVE_ERROR, SOLVE_FLOOR};
use crate::exact::{Number, Scaled, sign, value, values};
use crate::geom::{Ray, Side};
use crate::predicate::contact::{Contact, ExactT};
use crate::predicate::feature::{Feature, Features};
use crate::predicate::formulas::{direction, point_towards, power, start_point, unit};
use crate::predicate::solve::{End, RayLanes, Solution, l1_norm, normalized, size};
use crate::primitive::Sphere;
use crate::vector::{Each, Vec3, add, cross, dot, norm_squared, scale, sub};

impl ExactPrimitive for Sphere {
    fn first_contact(&self, ray: &Ray) -> Option<Contact> {
        span::first(ray, self, || Chord::new(ray, self))
    }

    fn crossings(&self, ray: &Ray) -> [Option<Contact>; 2] {
        span::both(ray, Chord::new(ray, self))
    }

    fn middle(&self, ray: &Ray, t: f64) -> Ordering {
        if sign!(N => discriminant::<N>(ray, self)).is_le() {
            return Equal;
        }
        receding(ray, self, t).reverse()
    }

    #[inline(always)]
    fn evident_contact(&self, ray: &Ray, side: Side) -> Option<Contact> {
        (!ray.solid && !ray.has_zero_length()).then_some(Contact { side, place: Place::Root })
    }

    fn t(&self, ray: &Ray, contact: Contact) -> Scaled {
        root(ray, self, contact.side)
    }

    fn exact_t<N: Number>(&self, ray: &Ray, contact: Contact) -> ExactT<N> {
        let factor = N::of(if contact.side == Side::Front { -1.0 } else { 1.0 });
        ExactT {
            numerator: -recession::<N>(ray, self),
            root: Some([factor, discriminant(ray, self)]),
            denominator: norm_squared(direction(ray)),
        }
    }

    fn surface(&self, ray: &Ray, Contact { side, place }: Contact) -> Surface {
        if place == Place::Start { interior(ray, self) } else { surface(ray, self, side) }
    }

    fn locate(&self, point: Vec3) -> Ordering {
        sign!(N => power(N::between(self.center, point), self))
    }

    fn features(&self, _: Vec3) -> Features {
        Feature::Sphere(*self).alone()
    }

    #[inline(always)]
    fn solve<D: Doubles>(
        ray: &RayLanes<D>,
        [center, [radius, ..], _]: [[D; 3]; 3],
        share: D,
    ) -> (Solution<D>, D) {
        let (zero, rounding) = (D::splat(0.0), D::splat(SOLVE_ERROR));
        let (offset, direction) = (sub(center, ray.origin), ray.direction);
        let (moment, length_squared) = (cross(offset, direction), norm_squared(direction));
        let (rim, miss) = (length_squared * (radius * radius), norm_squared(moment));
        let discriminant = rim - miss;

        let (reach, length) = (size(offset), size(direction));
        let drift = rounding * reach * length;
        let bound = drift * (l1_norm(moment) + drift) + rounding * (rim + miss);
        let root = discriminant.max(bound).sqrt();
        let root_error = drift + bound / root;

        let (approach, reciprocal) = (dot(offset, direction), D::splat(1.0) / length_squared);
        let error = D::splat(2.0) * root_error * reciprocal;
        let (entry, exit) = ((approach - root) * reciprocal, (approach + root) * reciprocal);
        let end = End::first(ray, [entry, error], [exit, error]);
        let is_hit = end.is_hit
            & discriminant.gt(bound)
            & error.lt(share * end.t)
            & (root_error * root_error).lt(share * share * rim);
        // For a hit this equals `end.is_front`, and it is known sooner.
        let is_entry = D::all(ray.sides.keep(Side::Front)) & entry.gt(ray.tmin);
        let along = scale(direction, D::select(is_entry, root.negated(), root));
        // This and the point come from the centre, so they are as good for a tiny sphere far away.
        let normal = normalized(add(cross(moment, direction), along));
        let solution = Solution {
            is_hit,
            is_miss: (discriminant + bound).lt(zero) | end.is_miss,
            is_accurate: is_hit,
            is_front: end.is_front,
            t: end.t,
            point: add(center, scale(normal, radius)),
            normal,
            ..Solution::nowhere()
        };
        let is_valid = zero.le(radius) & length_squared.gt(D::splat(SOLVE_FLOOR * SOLVE_FLOOR));
        (solution, D::select(is_valid, reach + length + radius, D::splat(f64::INFINITY)))
    }
}

/// From the centre to the ray's point at `t`.
#[inline(always)]
fn offset_at<N: Number>(ray: &Ray, sphere: &Sphere, t: f64) -> [N; 3] {
    add(N::between(sphere.center, ray.origin), scale(direction(ray), N::of(t)))
}

/// Whether the ray approaches the centre (`Less`) or recedes from it at `t`.
fn receding(ray: &Ray, sphere: &Sphere, t: f64) -> Ordering {
    sign!(N => dot(offset_at::<N>(ray, sphere, t), direction(ray)))
}

/// `B`.
#[inline(always)]
fn recession<N: Number>(ray: &Ray, sphere: &Sphere) -> N {
    dot(N::between(sphere.center, ray.origin), direction(ray))
}

#[inline(always)]
fn moment<N: Number>(ray: &Ray, sphere: &Sphere) -> [N; 3] {
    cross(N::between(sphere.center, ray.origin), direction(ray))
}

/// `B² − AC`, as `A·r² − |m × d|²`.
#[inline(always)]
fn discriminant<N: Number>(ray: &Ray, sphere: &Sphere) -> N {
    let radius_squared = N::of(sphere.radius) * N::of(sphere.radius);
    norm_squared(direction::<N>(ray)) * radius_squared - norm_squared(moment(ray, sphere))
}

/// A line that meets a sphere.
pub(super) struct Chord<'a> {
    pub ray: &'a Ray,
    pub sphere: &'a Sphere,
}

impl<'a> Chord<'a> {
    pub fn new(ray: &'a Ray, sphere: &'a Sphere) -> Option<Self> {
        sign!(N => discriminant::<N>(ray, sphere)).is_ge().then_some(Self { ray, sphere })
    }

    pub fn is_tangent(&self) -> bool {
        sign!(N => discriminant::<N>(self.ray, self.sphere)).is_eq()
    }
}

impl Span for Chord<'_> {
    fn against(&self, t: f64) -> [Ordering; 2] {
        let Self { ray, sphere } = self;
        let outside = sign!(N => power(offset_at::<N>(ray, sphere, t), sphere));
        span::against_roots(outside, || receding(ray, sphere, t))
    }

    fn places(&self) -> [Place; 2] {
        [Place::Root; 2]
    }
}

/// `∓√(B² − AC)`: negative for the entry.
fn signed_root(ray: &Ray, sphere: &Sphere, side: Side) -> Scaled {
    let root = value!(N => discriminant::<N>(ray, sphere)).sqrt();
    if side == Side::Front { -root } else { root }
}

/// `t` at the entry or exit, by whichever form of the root does not cancel.
fn root(ray: &Ray, sphere: &Sphere, side: Side) -> Scaled {
    let (b, root) = (value!(N => recession::<N>(ray, sphere)), signed_root(ray, sphere, side));
    if b.sign() == root.sign() && !b.is_zero() {
        value!(N => power(N::between(sphere.center, ray.origin), sphere)) / (-b - root)
    } else {
        (root - b) / value!(N => norm_squared(direction::<N>(ray)))
    }
}

/// The point and normal at the entry or exit. Both come from the centre, not from the ray's origin,
/// so they are as good for a tiny sphere far away.
fn surface(ray: &Ray, sphere: &Sphere, side: Side) -> Surface {
    let across = values!(N => cross(direction::<N>(ray), moment(ray, sphere)));
    let along = scale(values!(N => direction::<N>(ray)), signed_root(ray, sphere, side));
    let normal = unit(add(across, along)).unwrap_or_else(|| normal_at_center(ray, side));
    Surface { point: point_towards(sphere, normal), normal, uv: None, face: None }
}

/// The point at `tmin`, and the normal of the nearest point of the surface.
fn interior(ray: &Ray, sphere: &Sphere) -> Surface {
    let normal = unit(values!(N => offset_at::<N>(ray, sphere, ray.tmin)));
    let normal = normal.unwrap_or_else(|| normal_at_center(ray, Side::Front));
    Surface { point: start_point(ray), normal, uv: None, face: None }
}

/// The centre has no outward direction, so take the one that agrees with the side.
fn normal_at_center(ray: &Ray, side: Side) -> Vec3 {
    let forward = values!(N => direction::<N>(ray));
    let outward = if side == Side::Front { forward.each(|component| -component) } else { forward };
    unit(outward).unwrap_or([0.0, 0.0, 1.0])
}
