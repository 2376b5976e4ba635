//! Adversarial tests of the bounds of [`Solution`], against exact arithmetic.
//!
//! Rays pass ever closer to edges, tangents and the ends of their ranges, from ever farther away.
//! `--nocapture` prints the shares that docs/numerics.md quotes.

use fastrand::Rng;

use super::Solution;
use crate::geom::{Precision, Ray, Side, Sides};
use crate::predicate::{Surface, first_contact};
use crate::primitive::{Aabb, Capsule, Kind, Shape, Sphere, Triangle};
use crate::vector::{Vec3, add, cross, max_abs, normalize, scale, sub};

const CASES: u64 = 60_000;

fn point(rng: &mut Rng) -> Vec3 {
    [(); 3].map(|()| 2.0 * rng.f64() - 1.0)
}

/// One of these powers of a half.
fn small(rng: &mut Rng, most: i32) -> f64 {
    0.5_f64.powi(rng.i32(0..most))
}

/// A primitive, a point on or near its outline, and a direction from which that is so.
fn outline(kind: Kind, rng: &mut Rng) -> (Shape, Vec3, Vec3) {
    let (a, way, bound) = (point(rng), point(rng), scale(point(rng), small(rng, 60)));
    match kind {
        Kind::Triangle => {
            let (b, thinness) = (point(rng), if rng.bool() { 1.0 } else { small(rng, 30) });
            let c = add(scale(add(a, b), 0.5), scale(point(rng), thinness));
            let [from, to] = [[a, b], [b, c], [c, a]][rng.usize(..3)];
            let target = add(from, scale(sub(to, from), [0.0, rng.f64()][rng.usize(..2)]));
            let grazing = add(sub(b, a), scale(way, small(rng, 40)));
            (
                Triangle::new(a, b, c).into(),
                add(target, bound),
                if rng.bool() { way } else { grazing },
            )
        }
        Kind::Sphere => {
            let (radius, outward) = (rng.f64(), normalize(point(rng)).unwrap());
            let target = add(a, scale(outward, radius));
            (
                Sphere::new(a, radius).into(),
                add(target, bound),
                if rng.bool() { way } else { cross(outward, way) },
            )
        }
        Kind::Box => {
            let b = [0, 1, 2].map(|axis| a[axis] + rng.f64() * f64::from(rng.u8(..5) > 0));
            let target = [0, 1, 2]
                .map(|axis| a[axis] + (b[axis] - a[axis]) * [0.0, 1.0, rng.f64()][rng.usize(..3)]);
            let way = way.map(|speed| speed * [1.0, 1.0, 0.0, small(rng, 60)][rng.usize(..4)]);
            (Aabb::new(a, b).into(), add(target, bound), way)
        }
        Kind::Capsule => {
            let [length, thickness] =
                [(); 2].map(|()| if rng.u8(..4) > 0 { 1.0 } else { small(rng, 60) });
            let (along, radius) = (point(rng), rng.f64() * thickness);
            let (axis, share) = (scale(along, length), [0.0, 1.0, rng.f64()][rng.usize(..3)]);
            // On the side or its rim, or on a ball.
            let outward = if rng.bool() { cross(along, point(rng)) } else { point(rng) };
            let outward = normalize(outward).unwrap();
            let target = add(add(a, scale(axis, share)), scale(outward, radius));
            let tilt = scale(point(rng), small(rng, 60));
            let ways =
                [way, way, cross(outward, way), add(along, tilt), add(cross(along, way), tilt)];
            (Capsule::new(a, add(a, axis), radius).into(), add(target, bound), ways[rng.usize(..5)])
        }
    }
}

fn case(kind: Kind, rng: &mut Rng) -> (Ray, Shape) {
    let (shape, target, way) = outline(kind, rng);
    let distance = if rng.bool() { 1.0 } else { 2.0_f64.powi(rng.i32(-45..45)) };
    // Some sizes are on either side of the guards against overflow and underflow.
    let size = if rng.u8(..4) == 0 { 2.0_f64.powi(rng.i32(-140..140)) } else { 1.0 };
    let [origin, target] = [sub(target, scale(way, distance)), target].map(|at| scale(at, size));
    let ray = match rng.bool() {
        true => Ray::segment(origin, target).tmax(2.0),
        false => Ray::new(origin, sub(target, origin)),
    };
    let end = 1.0 + (rng.f64() - 0.5) * small(rng, 56);
    let ray = [ray, ray, ray.tmin(end), ray.tmax(end)][rng.usize(..4)];
    let sides = [Sides::Both, Sides::Both, Sides::Front, Sides::Back][rng.usize(..4)];
    (ray.sides(sides).solid(rng.u8(..4) == 0), kind.assemble(|at| shape.numbers()[at] * size))
}

/// The largest error among the values, in the terms of docs/rules.md.
fn error(found: &Solution, (t, truth): (f64, Surface), size: f64) -> f64 {
    let uv = truth.uv.map_or(0.0, |[u, v]| (u - found.uv[0]).abs().max((v - found.uv[1]).abs()));
    let point = max_abs(sub(found.point, truth.point)) / size;
    ((found.t - t) / t).abs().max(point).max(max_abs(sub(found.normal, truth.normal))).max(uv)
}

/// `floor` is for the largest share of the tolerance in `f32` that an error uses.
fn search_for_errors(kind: Kind, floor: f64) {
    let (mut share, mut counts) = (0.0_f64, [0; 3]);
    for seed in 0..CASES {
        let (ray, shape) = case(kind, &mut Rng::with_seed(seed));
        let (contact, size) =
            (first_contact(&ray, &shape), shape.numbers().into_iter().map(f64::abs));
        let size = size.fold(max_abs(ray.origin), f64::max);
        for precision in [Precision::F32, Precision::F64] {
            let found = Solution::of(&ray, &shape, precision);
            let is_wrong = if contact.is_some() { found.is_miss } else { found.is_hit };
            assert!(!is_wrong, "seed {seed}: {found:?}\n{ray:?}\n{shape:?}");
            counts[usize::from(found.is_hit) + 2 * usize::from(found.is_miss)] += 1;
            let Some(contact) = contact.filter(|_| found.is_accurate) else { continue };
            let truth = (contact.t(&ray, &shape), contact.surface(&ray, &shape));
            let face = Surface::solved(kind, found.point, found.normal, found.uv).face;
            assert_eq!(
                (Side::front_if(found.is_front), face),
                (contact.side, truth.1.face),
                "seed {seed}"
            );
            let used = error(&found, truth, size) / precision.tolerance();
            assert!(used < 1.0, "seed {seed}: {used} of the tolerance of {precision:?}");
            share = share.max(if precision == Precision::F32 { used } else { 0.0 });
        }
    }
    println!("{kind:?}: {share:.4} of the tolerance; open, hits and misses: {counts:?}");
    assert!(
        share >= floor && counts.iter().all(|&count| count > CASES / 20),
        "the cases come nowhere near the bound"
    );
}

#[test]
fn triangles() {
    search_for_errors(Kind::Triangle, 0.001);
}

#[test]
fn spheres() {
    search_for_errors(Kind::Sphere, 0.001);
}

#[test]
fn boxes() {
    // Their values are always within a few roundings.
    search_for_errors(Kind::Box, 1e-12);
}

#[test]
fn capsules() {
    search_for_errors(Kind::Capsule, 0.005);
}

#[test]
fn nothing_is_claimed_of_invalid_rows() {
    let rays = [0.25, 9.0].map(|x| Ray::new([x, 0.25, 2.0], [0.0, 0.0, -1.0]));
    let shapes: [Shape; 4] = [
        Triangle::new([0.0; 3], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]).into(),
        Sphere::new([0.0; 3], 1.0).into(),
        Aabb::new([0.0; 3], [1.0; 3]).into(),
        Capsule::new([0.0; 3], [1.0, 0.0, 0.0], 1.0).into(),
    ];
    let is_claimed = |ray: &Ray, shape: &Shape| {
        let found = Solution::of(ray, shape, Precision::F64);
        found.is_hit || found.is_miss || found.is_accurate
    };
    for (ray, (kind, shape)) in
        rays.into_iter().flat_map(|ray| Kind::ALL.into_iter().zip(shapes).map(move |it| (ray, it)))
    {
        assert!(is_claimed(&ray, &shape));
        for bad in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY] {
            for at in 0..kind.width() {
                assert!(!is_claimed(
                    &ray,
                    &kind.assemble(|it| if it == at { bad } else { shape.numbers()[it] })
                ));
            }
            for axis in 0..3 {
                let mut rays = [ray; 2];
                (rays[0].origin[axis], rays[1].head[axis]) = (bad, bad);
                assert!(!rays.iter().any(|ray| is_claimed(ray, &shape)));
            }
        }
        assert!(
            ![ray.tmin(-1e-300), ray.tmin(f64::NAN), ray.tmax(f64::NAN)]
                .iter()
                .any(|ray| is_claimed(ray, &shape))
        );
        assert!(!is_claimed(&ray, &Sphere::new([0.0; 3], -1.0).into()));
        assert!(!is_claimed(&ray, &Capsule::new([0.0; 3], [1.0; 3], -1.0).into()));
        assert!(!is_claimed(&ray, &Aabb::new([1.0; 3], [0.0, 2.0, 2.0]).into()));
    }
}
