//! A ray's first hit on one primitive and all its values, in plain `f64` with error bounds.
//!
//! Nothing here branches, so a loop over it vectorises. The input need not have passed its checks: a
//! [`Solution`] claims nothing of an invalid row. Derivation: docs/numerics.md, "Hits in f64".

#[cfg(test)]
mod tests;

use super::Surface;
use crate::bounds::{SOLVE_ERROR, SOLVE_FLOOR, SOLVE_LIMIT};
use crate::geom::{Aabb, BoxFace, Kind, Precision, Ray, Shape, Side, Sphere, Triangle};
use crate::vector::{Vec3, add, cross, dot, max, min, norm_squared, scale, sub, sum_abs};

/// What `f64` shows of a ray and a primitive. If it is neither a hit nor a miss, exact arithmetic must
/// decide.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Solution {
    pub is_hit: bool,
    pub is_miss: bool,
    /// Whether the rest describes the first hit, if there is one, with the promised accuracy.
    pub is_accurate: bool,
    pub is_front: bool,
    pub t: f64,
    pub point: Vec3,
    pub normal: Vec3,
    /// NaN unless the primitive is a triangle.
    pub uv: [f64; 2],
}

impl Solution {
    /// Values have the accuracy that is promised for `precision`.
    #[inline(always)]
    pub fn of(ray: &Ray, shape: &Shape, precision: Precision) -> Self {
        // A point's error is up to six times that of `u`.
        let share = precision.tolerance() / 8.0;
        let (found, size) = match shape {
            Shape::Triangle(triangle) => at_triangle(ray, triangle, share),
            Shape::Sphere(sphere) => at_sphere(ray, sphere, share),
            Shape::Box(aabb) => at_box(ray, aabb),
        };
        // Every NaN and infinity among the coordinates reaches the size.
        let is_valid = (size < SOLVE_LIMIT) & (ray.tmin >= 0.0) & !ray.tmax.is_nan();
        let is_accurate = found.is_accurate & is_valid & (found.t < SOLVE_LIMIT);
        Self {
            is_hit: found.is_hit & is_accurate,
            is_miss: found.is_miss & is_valid,
            is_accurate,
            t: min(max(found.t, ray.tmin), ray.tmax),
            ..found
        }
    }
}

impl Surface {
    /// From the values of a [`Solution`].
    #[inline(always)]
    pub fn solved(kind: Kind, point: Vec3, normal: Vec3, uv: [f64; 2]) -> Self {
        // Adding zero turns `-0.0` into `0.0`.
        Self {
            point: add(point, [0.0; 3]),
            normal: add(normal, [0.0; 3]),
            uv: (kind == Kind::Triangle).then_some(uv),
            face: (kind == Kind::Box).then(|| BoxFace::with_normal(normal)),
        }
    }
}

/// [`sum_abs`], raised above the reach of underflow.
#[inline(always)]
fn size(vector: Vec3) -> f64 {
    sum_abs(vector) + SOLVE_FLOOR
}

#[inline(always)]
fn unit(vector @ [x, y, z]: Vec3) -> Vec3 {
    let length = norm_squared(vector).sqrt();
    [x / length, y / length, z / length]
}

#[inline(always)]
fn pick<T>(condition: bool, yes: T, no: T) -> T {
    if condition { yes } else { no }
}

/// Möller and Trumbore's test. Also returns the sum of the lengths that it multiplies.
#[inline(always)]
fn at_triangle(ray: &Ray, triangle: &Triangle, share: f64) -> (Solution, f64) {
    let ([a, b, c], direction) = (triangle.corners, ray.rounded_direction());
    let (offset, ab, ac) = (sub(a, ray.origin), sub(b, a), sub(c, a));
    let (normal, moment) = (cross(ab, ac), cross(offset, direction));
    let (height, speed) = (dot(offset, normal), dot(direction, normal));
    let (second, third) = (dot(moment, ac), -dot(moment, ab));
    let first = speed - second - third;

    let (reach, length, sizes) = (size(offset), size(direction), [size(ab), size(ac)]);
    let normal_error = SOLVE_ERROR * sizes[0] * sizes[1];
    let weight_error = length * (normal_error + SOLVE_ERROR * reach * (sizes[0] + sizes[1]));
    let is_accurate =
        (weight_error < share * speed.abs()) & (reach * normal_error < share * height.abs());
    let (least, greatest) = (min(min(first, second), third), max(max(first, second), third));

    let (t, is_front) = (height / speed, speed < 0.0);
    let (early, late) = (t - 3.0 * share * t.abs(), t + 3.0 * share * t.abs());
    let is_kept = ray.sides.keep_if_front(is_front);
    let is_inside = max(least, -greatest) > weight_error;
    let is_outside = min(-least, greatest) > weight_error;
    // Clamping keeps the point on the triangle, however far the ray came.
    let u = min(max(second / speed, 0.0), 1.0);
    let v = min(max(third / speed, 0.0), 1.0 - u);
    let solution = Solution {
        is_hit: is_inside & is_kept & (early > ray.tmin) & (late < ray.tmax),
        is_miss: is_outside | is_accurate & (!is_kept | (late < ray.tmin) | (early > ray.tmax)),
        is_accurate,
        is_front,
        t,
        point: add(a, add(scale(ab, u), scale(ac, v))),
        normal: unit(normal),
        uv: [u, v],
    };
    (solution, reach + length + sizes[0] + sizes[1])
}

/// The entry or the exit of a sphere or box, whichever is the first hit if there is one.
struct End {
    t: f64,
    is_front: bool,
    /// Given that the line meets the primitive.
    is_hit: bool,
    is_miss: bool,
}

impl End {
    /// Each of `entry` and `exit` is a `t` and a bound on its error.
    #[inline(always)]
    fn first(ray: &Ray, entry: [f64; 2], exit: [f64; 2]) -> Self {
        let keeps_front = ray.sides.keep(Side::Front);
        let is_front = keeps_front & (entry[0] - entry[1] > ray.tmin);
        let is_back = !keeps_front | !ray.solid & (entry[0] + entry[1] < ray.tmin);
        let (t, error) = (pick(is_front, entry[0], exit[0]), pick(is_front, entry[1], exit[1]));
        let is_kept = is_front | is_back & ray.sides.keep(Side::Back);
        Self {
            t,
            is_front,
            is_hit: is_kept & (t - error > ray.tmin) & (t + error < ray.tmax),
            is_miss: (exit[0] + exit[1] < ray.tmin)
                | (is_front | is_back) & (!is_kept | (t - error > ray.tmax)),
        }
    }
}

#[inline(always)]
fn at_sphere(ray: &Ray, sphere: &Sphere, share: f64) -> (Solution, f64) {
    let (offset, direction) = (sub(sphere.center, ray.origin), ray.rounded_direction());
    let (moment, pace) = (cross(offset, direction), norm_squared(direction));
    let (rim, miss) = (pace * (sphere.radius * sphere.radius), norm_squared(moment));
    let discriminant = rim - miss;

    let (reach, length) = (size(offset), size(direction));
    let drift = SOLVE_ERROR * reach * length;
    let blur = drift * (sum_abs(moment) + drift) + SOLVE_ERROR * (rim + miss);
    let root = max(discriminant, blur).sqrt();
    let root_error = drift + blur / root;

    let (approach, reciprocal) = (dot(offset, direction), 1.0 / pace);
    let error = 2.0 * root_error * reciprocal;
    let (entry, exit) = ((approach - root) * reciprocal, (approach + root) * reciprocal);
    let end = End::first(ray, [entry, error], [exit, error]);
    let is_hit = end.is_hit
        & (discriminant > blur)
        & (error < share * end.t)
        & (root_error * root_error < share * share * rim);
    // Both come from the centre, so they are as good for a tiny sphere far away.
    let along = scale(direction, pick(end.is_front, -root, root));
    let normal = unit(add(cross(moment, direction), along));
    let solution = Solution {
        is_hit,
        is_miss: (discriminant + blur < 0.0) | end.is_miss,
        is_accurate: is_hit,
        is_front: end.is_front,
        t: end.t,
        point: add(sphere.center, scale(normal, sphere.radius)),
        normal,
        uv: [f64::NAN; 2],
    };
    let is_valid = (sphere.radius >= 0.0) & (pace > SOLVE_FLOOR * SOLVE_FLOOR);
    (solution, pick(is_valid, reach + length + sphere.radius, f64::INFINITY))
}

/// The slab test.
#[inline(always)]
fn at_box(ray: &Ray, aabb: &Aabb) -> (Solution, f64) {
    let (direction, mut is_valid) = (ray.rounded_direction(), true);
    let (to_min, to_max) = (sub(aabb.min, ray.origin), sub(aabb.max, ray.origin));
    let (mut near, mut far, mut is_beside) = ([0.0; 3], [0.0; 3], false);
    for axis in 0..3 {
        let (speed, is_still) = (direction[axis], direction[axis] == 0.0);
        let reciprocal = 1.0 / speed;
        let (at_min, at_max) = (to_min[axis] * reciprocal, to_max[axis] * reciprocal);
        near[axis] = pick(is_still, f64::MIN, min(at_min, at_max));
        far[axis] = pick(is_still, f64::MAX, max(at_min, at_max));
        is_beside |= is_still & ((to_min[axis] > 0.0) | (to_max[axis] < 0.0));
        is_valid &= (aabb.min[axis] <= aabb.max[axis]) & (is_still | (speed.abs() > SOLVE_FLOOR));
    }
    let error = |t: f64| SOLVE_ERROR * (t.abs() + SOLVE_FLOOR);
    let (entry, exit) = (max(max(near[0], near[1]), near[2]), min(min(far[0], far[1]), far[2]));
    let end = End::first(ray, [entry, error(entry)], [exit, error(exit)]);
    let (early, late) = (end.t - error(end.t), end.t + error(end.t));

    // A face is certain if the point is clearly within both other slabs.
    let (mut point, mut normal, mut within) = ([0.0; 3], [0.0; 3], 0.0);
    for axis in 0..3 {
        let is_within = (near[axis] < early) & (late < far[axis]);
        let is_max = end.is_front == (direction[axis] < 0.0);
        let passed = ray.origin[axis] + end.t * direction[axis];
        let plane = pick(is_max, aabb.max[axis], aabb.min[axis]);
        point[axis] = pick(is_within, min(max(passed, aabb.min[axis]), aabb.max[axis]), plane);
        normal[axis] = pick(is_within, 0.0, pick(is_max, 1.0, -1.0));
        within += pick(is_within, 1.0, 0.0);
    }
    let is_hit = end.is_hit & (within == 2.0) & !is_beside & (end.t > SOLVE_FLOOR);
    let solution = Solution {
        is_hit,
        is_miss: is_beside | (entry - error(entry) > exit + error(exit)) | end.is_miss,
        is_accurate: is_hit,
        is_front: end.is_front,
        t: end.t,
        point,
        normal,
        uv: [f64::NAN; 2],
    };
    let (length, reach) = (sum_abs(direction), sum_abs(to_min) + sum_abs(to_max));
    (solution, pick(is_valid & (length > 0.0), reach + length, f64::INFINITY))
}
