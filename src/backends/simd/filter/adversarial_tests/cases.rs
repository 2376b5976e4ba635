//! Rays aimed at the borders of primitives, in numbers that round badly.

use std::ops::Range;

use fastrand::Rng;

use super::route::Route;
use crate::geom::{Precision, Ray, Sides};
use crate::predicate::first_contact;
use crate::primitive::{Kind, Shape};
use crate::vector::{Vec3, add, cross, normalize, scale, sub};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Family {
    /// The origin is about as far as the primitive is large.
    Near,
    /// The origin is up to 2^26 sizes away.
    Far,
    /// Almost in a triangle's plane from above its first corner, almost along a box's face, or almost along or across
    /// a capsule's axis.
    Grazing,
    /// From near a sphere's centre or a capsule's axis, where `t` is all root.
    Central,
    /// Slivers, flat boxes, and capsules with next to no radius or length.
    Thin,
    /// Everything is up to 2^26 sizes from zero, so rounding to `f32` moves it.
    Lossy,
    /// Sizes, distances and speeds on both sides of every guard against overflow and underflow.
    Extreme,
}

#[derive(Debug)]
pub(super) struct Case {
    pub route: Route,
    pub ray: Ray,
    pub shape: Shape,
    /// The shape's numbers, in table order.
    pub numbers: [f64; 9],
    /// Another point of the scene, which decides its frame.
    pub anchor: Vec3,
}

fn power(rng: &mut Rng, exponents: Range<i32>) -> f64 {
    2.0_f64.powi(rng.i32(exponents))
}

/// Often just above a power of two, where rounding is relatively worst.
fn number(rng: &mut Rng) -> f64 {
    let spread = if rng.bool() { 1.0 } else { 0.06 };
    (1.0 + spread * rng.f64()) * if rng.bool() { 1.0 } else { -1.0 }
}

/// Often near an axis, where the sum of the magnitudes is no more than the length.
fn vector(rng: &mut Rng) -> Vec3 {
    let mut vector = [number(rng), number(rng), number(rng)];
    for component in &mut vector[1..] {
        *component *= if rng.bool() { 1.0 } else { power(rng, -10..0) };
    }
    rng.shuffle(&mut vector);
    vector
}

/// A vector with a size among these powers of two.
fn sized(rng: &mut Rng, exponents: Range<i32>) -> Vec3 {
    scale(vector(rng), power(rng, exponents))
}

/// A share of an edge: one of its ends, or between them.
fn share(rng: &mut Rng) -> f64 {
    [0.0, 1.0, rng.f64()][rng.usize(..3)]
}

impl Family {
    pub fn case(self, kind: Kind, route: Route, rng: &mut Rng) -> Case {
        let distances = match self {
            Self::Far => 6..26,
            Self::Extreme => -30..44,
            _ => -4..3,
        };
        let mut step = sized(rng, distances);
        let (mut points, mut target) = self.primitive(kind, &mut step, rng);
        let mut origin = sub(target, step);
        let home = match self {
            Self::Lossy => sized(rng, 4..26),
            // A box's face stays at zero, where a tiny step off it can be held.
            Self::Grazing if kind == Kind::Box => [0.0; 3],
            _ if rng.bool() => sub(sized(rng, -12..-3), origin),
            _ => sized(rng, -12..1),
        };
        let (mut zoom, mut speed, mut room) = (1.0, number(rng).abs(), 1.0);
        if self == Self::Extreme {
            let is_wide = route.precision == Precision::F64 && rng.u8(..4) == 0;
            zoom = power(rng, if is_wide { -800..800 } else { -80..32 });
            speed *= power(rng, -30..32);
            room = power(rng, 0..if is_wide { 160 } else { 60 });
        }
        let round = |number: f64| route.round(number);
        let place = |point: Vec3| scale(add(point, home), zoom).map(round);
        let radius = round(points[kind.width() / 3 % 3][0] * zoom);
        (points, origin, target) = (points.map(place), place(origin), place(target));
        if kind.has_radius() {
            points[kind.width() / 3][0] = radius;
        }
        let numbers: [f64; 9] = points.as_flattened().try_into().unwrap();
        let shape = kind.assemble(|column| numbers[column]);
        let ray = if rng.u8(..4) == 0 {
            Ray::segment(origin, target).tmax(2.0)
        } else {
            let dir_sign = sub(target, origin);
            let dir_sign = if self == Self::Extreme { normalize(step).unwrap() } else { dir_sign };
            Ray::new(origin, scale(dir_sign, speed).map(round))
        };
        let ray = with_options(ray, &shape, route, rng);
        let anchor = scale(points[0], if rng.u8(..4) == 0 { 1.0 } else { -room }).map(round);
        Case { route, ray, shape, numbers, anchor }
    }

    /// A primitive of about unit size at zero, and the point to aim at. May turn the `step` to it.
    fn primitive(self, kind: Kind, step: &mut Vec3, rng: &mut Rng) -> ([Vec3; 3], Vec3) {
        let at_border = rng.bool();
        match kind {
            Kind::Triangle => {
                let (b, mut c) = (vector(rng), vector(rng));
                if self == Self::Thin {
                    c = add(scale(b, 2.0 * rng.f64() - 1.0), sized(rng, -26..-2));
                }
                let (along, out) = (share(rng), if at_border { 1.0 } else { rng.f64() });
                let target = scale(add(scale(b, along), scale(c, 1.0 - along)), out);
                if self == Self::Grazing {
                    *step = sub(target, sized(rng, -26..-6));
                }
                ([[0.0; 3], b, c], target)
            }
            Kind::Sphere => {
                let radius = number(rng).abs();
                let aside = normalize(cross(*step, vector(rng))).unwrap();
                let depth = if at_border { 0.0 } else { rng.f64() * power(rng, -20..1) };
                let target =
                    scale(aside, radius * if rng.u8(..4) == 0 { depth } else { 1.0 - depth });
                if self == Self::Central {
                    *step = sub(target, sized(rng, -26..-4));
                }
                ([[0.0; 3], [radius, 0.0, 0.0], [0.0; 3]], target)
            }
            Kind::Box => {
                let (mut max, axis) = (vector(rng).map(f64::abs), rng.usize(..3));
                if self == Self::Thin {
                    max[axis] *= share(rng) * power(rng, -40..-10);
                }
                let mut target =
                    max.map(|end| end * if at_border { share(rng) } else { rng.f64() });
                if self == Self::Grazing {
                    target[axis] = share(rng) * number(rng) * power(rng, -90..-45);
                    step[axis] *= share(rng) * power(rng, -90..-45);
                }
                ([[0.0; 3], max, [0.0; 3]], target)
            }
            Kind::Capsule => {
                let (way, mut sizes) = (vector(rng), [power(rng, -2..3), number(rng).abs()]);
                if self == Self::Thin {
                    sizes[rng.usize(..2)] *= share(rng) * power(rng, -40..-4);
                }
                let (axis, radius) = (scale(way, sizes[0]), sizes[1]);
                if self == Self::Grazing {
                    let exact = if rng.bool() { way } else { cross(way, vector(rng)) };
                    *step = add(scale(exact, power(rng, -2..6)), sized(rng, -40..-4));
                }
                // On the outline of the side, or on that of the ball around a point of the axis.
                let across = if rng.bool() { way } else { vector(rng) };
                let aside = normalize(cross(*step, across)).unwrap_or([0.0; 3]);
                let depth = if at_border { 0.0 } else { rng.f64() * power(rng, -20..1) };
                let foot = scale(axis, share(rng));
                let radial =
                    scale(aside, radius * if rng.u8(..4) == 0 { depth } else { 1.0 - depth });
                if self == Self::Central {
                    *step = sub(radial, sized(rng, -26..-4));
                }
                ([[0.0; 3], axis, [radius, 0.0, 0.0]], add(foot, radial))
            }
        }
    }
}

/// Any rules, and often a range that ends within an ulp of the hit.
fn with_options(ray: Ray, shape: &Shape, route: Route, rng: &mut Rng) -> Ray {
    let sides = [Sides::Both, Sides::Both, Sides::Front, Sides::Back][rng.usize(..4)];
    let ray = ray.sides(sides).solid(rng.u8(..4) == 0);
    let Some(contact) = first_contact(&ray, shape) else { return ray };
    let ulp = if route.precision == Precision::F32 { 1e-7 } else { 1e-10 };
    let end = route.round(contact.t(&ray, shape) * (1.0 + ulp * number(rng)));
    [ray, ray, ray.tmin(end), ray.tmax(end)][rng.usize(..4)]
}
