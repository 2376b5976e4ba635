//! `t` and distances stay within their bound where the first stage is only just good enough.

use fastrand::Rng;

use super::oracle::{Exact, number};
use crate::exact::Number;
use crate::geom::Ray;
use crate::predicate::{ClosestPoint, VALUE_ERROR, first_contact};
use crate::primitive::{Shape, Sphere, Triangle};
use crate::vector::{Vec3, add, cross, dot, norm_squared, normalize, scale, sub};

fn vector(rng: &mut Rng) -> Vec3 {
    [(); 3].map(|()| number(rng, -2..1))
}

/// A share of the terms that is left after they cancel: about where the first stage stops being enough.
fn remainder(rng: &mut Rng) -> f64 {
    number(rng, -19..-12)
}

/// Holds the relative errors that `trial` finds against the bound.
fn search_for_errors(name: &str, floor: f64, trial: impl Fn(&mut Rng) -> [f64; 2]) {
    let mut worst = 0.0_f64;
    for seed in 0..20_000 {
        for error in trial(&mut Rng::with_seed(seed)) {
            assert!(error < VALUE_ERROR, "an error of {error} with seed {seed}");
            worst = worst.max(error / VALUE_ERROR);
        }
    }
    println!("{name}: {worst:.3}");
    assert!(worst > floor, "the cases come nowhere near the bound: {worst}");
}

fn square(value: Exact) -> Exact {
    value.clone() * value
}

#[test]
fn a_graze_from_just_above_a_triangle_has_accurate_values() {
    search_for_errors("triangle values", 0.03, |rng| {
        let [a, b, c] = [(); 3].map(|()| vector(rng));
        let inner = |u: f64, v: f64| add(a, add(scale(sub(b, a), u), scale(sub(c, a), v)));
        let up = scale(cross(sub(b, a), sub(c, a)), remainder(rng));
        let (origin, shape) = (add(inner(0.6, 0.3), up), Shape::from(Triangle::new(a, b, c)));
        let ray = Ray::segment(origin, inner(0.1, 0.5)).tmax(2.0);
        let normal = cross(Exact::between(a, b), Exact::between(a, c));
        let height = dot(Exact::between(origin, a), normal.clone());
        let speed = dot(Exact::between(origin, ray.head), normal.clone());
        let t = Exact::of(first_contact(&ray, &shape).unwrap().t(&ray, &shape));
        let distance = Exact::of(ClosestPoint::of(origin, &shape).distance.to_f64());
        let excess = square(distance) * norm_squared(normal) - square(height.clone());
        [(t * speed - height.clone()).over(&height), excess.over(&square(height)) / 2.0]
    });
}

#[test]
fn a_ray_from_just_off_a_sphere_has_accurate_values() {
    search_for_errors("sphere values", 0.03, |rng| {
        let (center, radius) = (scale(vector(rng), 0.01), number(rng, 0..1).abs());
        let outward = normalize(vector(rng)).unwrap();
        let origin = add(center, scale(outward, radius * (1.0 + remainder(rng).abs())));
        let ray = Ray::new(origin, sub(scale(vector(rng), 0.1), outward));
        let shape = Shape::from(Sphere::new(center, radius));
        // Both are roots of a quadratic, so Newton's step is the error, to first order.
        let t = Exact::of(first_contact(&ray, &shape).unwrap().t(&ray, &shape));
        let step = scale(ray.head.map(Exact::of), t);
        let offset = add(Exact::between(center, origin), step.clone());
        let power = norm_squared(offset.clone()) - square(Exact::of(radius));
        let distance = Exact::of(ClosestPoint::of(origin, &shape).distance.to_f64());
        let reach = distance.clone() + Exact::of(radius);
        let excess = square(reach.clone()) - norm_squared(Exact::between(center, origin));
        [power.over(&dot(offset, step)) / 2.0, excess.over(&(reach * distance)) / 2.0]
    });
}
