//! Rays against spheres.
//!
//! With `m = o − c`, the line is on the sphere where `A·t² + 2B·t + C = 0`, for `A = d·d`,
//! `B = m·d` and `C = m·m − r²`. The direction is never zero here.

use std::cmp::Ordering::{self, Equal, Greater, Less};

use super::span::Span;
use super::{Place, Surface, direction, start_point, unit};
use crate::exact::{Number, Scaled, sign, value, values};
use crate::geom::{Ray, Side, Sphere};
use crate::vector::{Vec3, add, cross, dot, norm_squared, scale};

/// From the centre to the ray's point at `t`.
#[inline(always)]
fn offset_at<N: Number>(ray: &Ray, sphere: &Sphere, t: f64) -> [N; 3] {
    add(N::between(sphere.center, ray.origin), scale(direction(ray), N::of(t)))
}

/// Positive if `offset` from the centre leads outside the sphere.
#[inline(always)]
pub(super) fn power<N: Number>(offset: [N; 3], sphere: &Sphere) -> N {
    norm_squared(offset) - N::of(sphere.radius) * N::of(sphere.radius)
}

/// `B`.
#[inline(always)]
pub(super) fn recession<N: Number>(ray: &Ray, sphere: &Sphere) -> N {
    dot(N::between(sphere.center, ray.origin), direction(ray))
}

#[inline(always)]
fn moment<N: Number>(ray: &Ray, sphere: &Sphere) -> [N; 3] {
    cross(N::between(sphere.center, ray.origin), direction(ray))
}

/// `B² − AC`, as `A·r² − |m × d|²`.
#[inline(always)]
pub(super) fn discriminant<N: Number>(ray: &Ray, sphere: &Sphere) -> N {
    let radius_squared = N::of(sphere.radius) * N::of(sphere.radius);
    norm_squared(direction::<N>(ray)) * radius_squared - norm_squared(moment(ray, sphere))
}

/// A line that meets a sphere.
pub(super) struct Chord<'a> {
    ray: &'a Ray,
    sphere: &'a Sphere,
}

impl<'a> Chord<'a> {
    pub fn new(ray: &'a Ray, sphere: &'a Sphere) -> Option<Self> {
        sign!(N => discriminant::<N>(ray, sphere)).is_ge().then_some(Self { ray, sphere })
    }
}

impl Span for Chord<'_> {
    fn against(&self, t: f64) -> [Ordering; 2] {
        let Self { ray, sphere } = self;
        let outside = sign!(N => power(offset_at::<N>(ray, sphere, t), sphere));
        if outside == Less {
            return [Less, Greater];
        }
        let receding = sign!(N => dot(offset_at::<N>(ray, sphere, t), direction(ray)));
        match (outside, receding) {
            (Equal, Less) => [Equal, Greater],
            (Equal, Greater) => [Less, Equal],
            _ => [receding.reverse(); 2],
        }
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
pub(super) fn root(ray: &Ray, sphere: &Sphere, side: Side) -> Scaled {
    let (b, root) = (value!(N => recession::<N>(ray, sphere)), signed_root(ray, sphere, side));
    if b.sign() == root.sign() && !b.is_zero() {
        value!(N => power(N::between(sphere.center, ray.origin), sphere)) / (-b - root)
    } else {
        (root - b) / value!(N => norm_squared(direction::<N>(ray)))
    }
}

/// The point and normal at the entry or exit. Both come from the centre, not from the ray's origin,
/// so they are as good for a tiny sphere far away.
pub(super) fn surface(ray: &Ray, sphere: &Sphere, side: Side) -> Surface {
    let across = values!(N => cross(direction::<N>(ray), moment(ray, sphere)));
    let along = scale(values!(N => direction::<N>(ray)), signed_root(ray, sphere, side));
    let normal = unit(add(across, along)).unwrap_or_else(|| normal_at_center(ray, side));
    Surface { point: point_towards(sphere, normal), normal, uv: None, face: None }
}

/// The point at `tmin`, and the normal of the nearest point of the surface.
pub(super) fn interior(ray: &Ray, sphere: &Sphere) -> Surface {
    let normal = unit(values!(N => offset_at::<N>(ray, sphere, ray.tmin)));
    let normal = normal.unwrap_or_else(|| normal_at_center(ray, Side::Front));
    Surface { point: start_point(ray), normal, uv: None, face: None }
}

/// The point of the surface that has this normal.
pub(super) fn point_towards(sphere: &Sphere, normal: Vec3) -> Vec3 {
    add(sphere.center, scale(normal, sphere.radius)).map(|value| value.clamp(f64::MIN, f64::MAX))
}

/// The centre has no outward direction, so take the one that agrees with the side.
fn normal_at_center(ray: &Ray, side: Side) -> Vec3 {
    let forward = values!(N => direction::<N>(ray));
    let outward = if side == Side::Front { forward.map(|component| -component) } else { forward };
    unit(outward).unwrap_or([0.0, 0.0, 1.0])
}
