//! Random points, spread by area.

use std::f64::consts::{PI, TAU};

use fastrand::Rng;

use super::{SurfacePoints, normal_and_area};
use crate::error::{Error, Result};
use crate::predicate::{blend, onto_surface};
use crate::primitive::{Aabb, BoxFace, Capsule, Shape};
use crate::scene::SceneData;
use crate::vector::{Each, Vec3, add, cross, dot, normalize, perpendicular, scale, sub};

/// That of one of the two faces across each axis.
fn face_areas(aabb: &Aabb) -> Vec3 {
    let [x, y, z] = sub(aabb.max, aabb.min);
    [y * z, z * x, x * y]
}

fn area(shape: &Shape) -> f64 {
    match shape {
        Shape::Triangle(triangle) => normal_and_area(triangle).1,
        Shape::Sphere(sphere) => 4.0 * PI * sphere.radius * sphere.radius,
        Shape::Box(aabb) => 2.0 * face_areas(aabb).iter().sum::<f64>(),
        Shape::Capsule(capsule) => {
            TAU * capsule.radius * (axis_of(capsule).1 + 2.0 * capsule.radius)
        }
    }
}

/// The direction of a capsule's axis, and its length.
fn axis_of(&Capsule { ends: [a, b], .. }: &Capsule) -> (Vec3, f64) {
    let along = normalize(sub(b, a)).unwrap_or([0.0, 0.0, 1.0]);
    (along, dot(along, sub(b, a)))
}

/// A point of a surface that has an area, and the normal there.
fn random_point(shape: &Shape, random: &mut Rng) -> [Vec3; 2] {
    let (first, second) = (random.f64(), random.f64());
    match shape {
        Shape::Triangle(triangle) => {
            let (u, v) =
                if first + second > 1.0 { (1.0 - first, 1.0 - second) } else { (first, second) };
            [blend(triangle, [1.0 - u - v, u, v]), normal_and_area(triangle).0]
        }
        Shape::Sphere(sphere) => {
            let ((sin, cos), radius) =
                ((TAU * first).sin_cos(), 2.0 * (second * (1.0 - second)).sqrt());
            let normal = [radius * cos, radius * sin, 1.0 - 2.0 * second];
            [add(sphere.center, scale(normal, sphere.radius)), normal]
        }
        Shape::Box(aabb) => {
            let [x, y, z] = face_areas(aabb);
            let face = BoxFace::new(
                [x, x + y].iter().filter(|&&end| end <= first * (x + y + z)).count(),
                second < 0.5,
            );
            let within =
                |axis: usize| aabb.min[axis] + random.f64() * (aabb.max[axis] - aabb.min[axis]);
            let mut point = [0, 1, 2].each(within);
            point[face.axis()] = face.plane(aabb);
            [point, face.normal()]
        }
        Shape::Capsule(capsule) => {
            let Capsule { ends: [a, b], radius } = *capsule;
            // Equal stretches of its whole length have equal areas.
            let (along, length) = axis_of(capsule);
            let height = second * (length + 2.0 * radius) - radius;
            let foot = height.clamp(0.0, length);
            let rise = ((height - foot) / radius).clamp(-1.0, 1.0);
            let (across, (sin, cos)) = (perpendicular(along), (TAU * first).sin_cos());
            let around = add(scale(across, cos), scale(cross(along, across), sin));
            let normal = add(scale(around, (1.0 - rise * rise).sqrt()), scale(along, rise));
            let center = add(a, scale(sub(b, a), if foot > 0.0 { foot / length } else { 0.0 }));
            [onto_surface(add(center, scale(normal, radius)), shape), normal]
        }
    }
}

impl SurfacePoints {
    /// One point from each of `count` equal parts of the whole area.
    pub(crate) fn sampled(scene: &SceneData, count: usize, seed: u64) -> Result<Self> {
        let (mut all, mut random) = (Self::with_room(count)?, Rng::with_seed(seed));
        let total: f64 = scene.names().map(|name| area(&scene.shape(name))).sum();
        if count > 0 && !(total > 0.0 && total.is_finite()) {
            return Err(Error::argument(
                "scene",
                format!("has an area of {}, so it cannot be sampled", total.abs()),
            ));
        }
        let (each, mut passed, mut place) = (total / count as f64, 0.0, random.f64());
        for name in scene.names() {
            let shape = &scene.shape(name);
            // These are the sums that gave the total, so the last primitive with an area takes all that are left.
            passed += area(shape);
            while all.points.len() < count && (place * each < passed || passed == total) {
                let [point, normal] = random_point(shape, &mut random);
                all.push(name, point, (normal, each));
                place = all.points.len() as f64 + random.f64();
            }
        }
        Ok(all)
    }
}
