//! A ray's first hit on one primitive and all its values, in plain `f64` with error bounds.
//!
//! Nothing here branches on a number, so it serves for lanes too. The input need not have passed its checks:
//! a [`Solution`] claims nothing of an invalid row. Derivation: docs/numerics.md, "Hits in f64".

#[cfg(test)]
mod tests;

use super::Surface;
use crate::bounds::{SOLVE_ERROR, SOLVE_FLOOR, SOLVE_LIMIT};
use crate::doubles::Doubles;
use crate::geom::{BoxFace, Kind, Precision, Ray, Shape, Side, Sides};
use crate::vector::{Vec3, add, cross, dot, norm_squared, scale, sub, sum_abs};

/// A ray for each lane, with its direction rounded.
pub(crate) struct RayLanes<D> {
    pub origin: [D; 3],
    pub direction: [D; 3],
    pub tmin: D,
    pub tmax: D,
    pub sides: Sides,
    pub solid: bool,
}

/// What `f64` shows of a ray and a primitive. If it is neither a hit nor a miss, exact arithmetic must
/// decide.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Solution<D: Doubles = f64> {
    pub is_hit: D::Mask,
    pub is_miss: D::Mask,
    /// Whether the rest describes the first hit, if there is one, with the promised accuracy.
    pub is_accurate: D::Mask,
    pub is_front: D::Mask,
    pub t: D,
    pub point: [D; 3],
    pub normal: [D; 3],
    /// NaN unless the primitive is a triangle.
    pub uv: [D; 2],
}

impl Solution {
    /// Values have the accuracy that is promised for `precision`.
    #[inline(always)]
    pub fn of(ray: &Ray, shape: &Shape, precision: Precision) -> Self {
        let Ray { origin, tmin, tmax, sides, solid, .. } = *ray;
        let ray = RayLanes { origin, direction: ray.rounded_direction(), tmin, tmax, sides, solid };
        let kind = match shape {
            Shape::Triangle(_) => Kind::Triangle,
            Shape::Sphere(_) => Kind::Sphere,
            Shape::Box(_) => Kind::Box,
        };
        Self::in_lanes(&ray, kind, bytemuck::cast(shape.numbers()), precision)
    }
}

impl<D: Doubles> Solution<D> {
    /// As [`of`](Solution::of), for primitives of one `kind` whose `numbers` are in table order.
    #[inline(always)]
    pub fn in_lanes(
        ray: &RayLanes<D>,
        kind: Kind,
        numbers: [[D; 3]; 3],
        precision: Precision,
    ) -> Self {
        // A point's error is up to six times that of `u`.
        let (share, limit) = (D::splat(precision.tolerance() / 8.0), D::splat(SOLVE_LIMIT));
        let (found, size) = match kind {
            Kind::Triangle => at_triangle(ray, numbers, share),
            Kind::Sphere => at_sphere(ray, numbers[0], numbers[1][0], share),
            Kind::Box => at_box(ray, numbers[0], numbers[1]),
        };
        // Every NaN and infinity among the coordinates reaches the size.
        let is_valid = size.lt(limit) & D::splat(0.0).le(ray.tmin) & ray.tmax.le(ray.tmax);
        let is_accurate = found.is_accurate & is_valid & found.t.lt(limit);
        Self {
            is_hit: found.is_hit & is_accurate,
            is_miss: found.is_miss & is_valid,
            is_accurate,
            t: found.t.max(ray.tmin).min(ray.tmax),
            ..found
        }
    }

    /// Claims nothing.
    #[inline(always)]
    pub fn nowhere() -> Self {
        let (no, t) = (D::all(false), D::splat(f64::NAN));
        let (point, normal, uv) = ([t; 3], [t; 3], [t; 2]);
        Self { is_hit: no, is_miss: no, is_accurate: no, is_front: no, t, point, normal, uv }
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
fn size<D: Doubles>(vector: [D; 3]) -> D {
    sum_abs(vector) + D::splat(SOLVE_FLOOR)
}

#[inline(always)]
fn unit<D: Doubles>(vector @ [x, y, z]: [D; 3]) -> [D; 3] {
    let length = norm_squared(vector).sqrt();
    [x / length, y / length, z / length]
}

/// Möller and Trumbore's test. Also returns the sum of the lengths that it multiplies.
#[inline(always)]
fn at_triangle<D: Doubles>(
    ray: &RayLanes<D>,
    [a, b, c]: [[D; 3]; 3],
    share: D,
) -> (Solution<D>, D) {
    let (zero, one, rounding) = (D::splat(0.0), D::splat(1.0), D::splat(SOLVE_ERROR));
    let (offset, ab, ac) = (sub(a, ray.origin), sub(b, a), sub(c, a));
    let (normal, moment) = (cross(ab, ac), cross(offset, ray.direction));
    let (height, speed) = (dot(offset, normal), dot(ray.direction, normal));
    let (second, third) = (dot(moment, ac), dot(moment, ab).negated());
    let first = speed - second - third;

    let (reach, length, sizes) = (size(offset), size(ray.direction), [size(ab), size(ac)]);
    let normal_error = rounding * sizes[0] * sizes[1];
    let weight_error = length * (normal_error + rounding * reach * (sizes[0] + sizes[1]));
    let is_accurate =
        weight_error.lt(share * speed.abs()) & (reach * normal_error).lt(share * height.abs());
    let (least, greatest) = (first.min(second).min(third), first.max(second).max(third));

    let (t, is_front) = (height / speed, speed.lt(zero));
    let t_error = D::splat(3.0) * share * t.abs();
    let (early, late) = (t - t_error, t + t_error);
    let is_kept = is_front & D::all(ray.sides.keep(Side::Front))
        | !is_front & D::all(ray.sides.keep(Side::Back));
    let is_inside = least.max(greatest.negated()).gt(weight_error);
    let is_outside = least.negated().min(greatest).gt(weight_error);
    // Clamping keeps the point on the triangle, however far the ray came.
    let u = (second / speed).max(zero).min(one);
    let v = (third / speed).max(zero).min(one - u);
    let solution = Solution {
        is_hit: is_inside & is_kept & early.gt(ray.tmin) & late.lt(ray.tmax),
        is_miss: is_outside | is_accurate & (!is_kept | late.lt(ray.tmin) | early.gt(ray.tmax)),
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
struct End<D: Doubles> {
    t: D,
    is_front: D::Mask,
    /// Given that the line meets the primitive.
    is_hit: D::Mask,
    is_miss: D::Mask,
}

impl<D: Doubles> End<D> {
    /// Each of `entry` and `exit` is a `t` and a bound on its error.
    #[inline(always)]
    fn first(ray: &RayLanes<D>, entry: [D; 2], exit: [D; 2]) -> Self {
        let keeps_front = D::all(ray.sides.keep(Side::Front));
        let is_front = keeps_front & (entry[0] - entry[1]).gt(ray.tmin);
        let is_back = !keeps_front | D::all(!ray.solid) & (entry[0] + entry[1]).lt(ray.tmin);
        let (t, error) =
            (D::select(is_front, entry[0], exit[0]), D::select(is_front, entry[1], exit[1]));
        let is_kept = is_front | is_back & D::all(ray.sides.keep(Side::Back));
        Self {
            t,
            is_front,
            is_hit: is_kept & (t - error).gt(ray.tmin) & (t + error).lt(ray.tmax),
            is_miss: (exit[0] + exit[1]).lt(ray.tmin)
                | (is_front | is_back) & (!is_kept | (t - error).gt(ray.tmax)),
        }
    }
}

#[inline(always)]
fn at_sphere<D: Doubles>(
    ray: &RayLanes<D>,
    center: [D; 3],
    radius: D,
    share: D,
) -> (Solution<D>, D) {
    let (zero, rounding) = (D::splat(0.0), D::splat(SOLVE_ERROR));
    let (offset, direction) = (sub(center, ray.origin), ray.direction);
    let (moment, pace) = (cross(offset, direction), norm_squared(direction));
    let (rim, miss) = (pace * (radius * radius), norm_squared(moment));
    let discriminant = rim - miss;

    let (reach, length) = (size(offset), size(direction));
    let drift = rounding * reach * length;
    let blur = drift * (sum_abs(moment) + drift) + rounding * (rim + miss);
    let root = discriminant.max(blur).sqrt();
    let root_error = drift + blur / root;

    let (approach, reciprocal) = (dot(offset, direction), D::splat(1.0) / pace);
    let error = D::splat(2.0) * root_error * reciprocal;
    let (entry, exit) = ((approach - root) * reciprocal, (approach + root) * reciprocal);
    let end = End::first(ray, [entry, error], [exit, error]);
    let is_hit = end.is_hit
        & discriminant.gt(blur)
        & error.lt(share * end.t)
        & (root_error * root_error).lt(share * share * rim);
    // For a hit this equals `end.is_front`, and it is known sooner.
    let is_entry = D::all(ray.sides.keep(Side::Front)) & entry.gt(ray.tmin);
    let along = scale(direction, D::select(is_entry, root.negated(), root));
    // This and the point come from the centre, so they are as good for a tiny sphere far away.
    let normal = unit(add(cross(moment, direction), along));
    let solution = Solution {
        is_hit,
        is_miss: (discriminant + blur).lt(zero) | end.is_miss,
        is_accurate: is_hit,
        is_front: end.is_front,
        t: end.t,
        point: add(center, scale(normal, radius)),
        normal,
        ..Solution::nowhere()
    };
    let is_valid = zero.le(radius) & pace.gt(D::splat(SOLVE_FLOOR * SOLVE_FLOOR));
    (solution, D::select(is_valid, reach + length + radius, D::splat(f64::INFINITY)))
}

/// The slab test.
#[inline(always)]
fn at_box<D: Doubles>(ray: &RayLanes<D>, min: [D; 3], max: [D; 3]) -> (Solution<D>, D) {
    #[inline(always)]
    fn error<D: Doubles>(t: D) -> D {
        D::splat(SOLVE_ERROR) * (t.abs() + D::splat(SOLVE_FLOOR))
    }
    let (zero, one, floor) = (D::splat(0.0), D::splat(1.0), D::splat(SOLVE_FLOOR));
    let (direction, mut is_valid) = (ray.direction, D::all(true));
    let (to_min, to_max) = (sub(min, ray.origin), sub(max, ray.origin));
    let (mut near, mut far, mut is_beside) = ([zero; 3], [zero; 3], D::all(false));
    for axis in 0..3 {
        let (speed, reciprocal) = (direction[axis].abs(), one / direction[axis]);
        let (at_min, at_max) = (to_min[axis] * reciprocal, to_max[axis] * reciprocal);
        let is_still = speed.le(zero);
        near[axis] = D::select(is_still, D::splat(f64::MIN), at_min.min(at_max));
        far[axis] = D::select(is_still, D::splat(f64::MAX), at_min.max(at_max));
        is_beside = is_beside | is_still & (to_min[axis].gt(zero) | to_max[axis].lt(zero));
        is_valid = is_valid & min[axis].le(max[axis]) & (is_still | speed.gt(floor));
    }
    let (entry, exit) = (near[0].max(near[1]).max(near[2]), far[0].min(far[1]).min(far[2]));
    let end = End::first(ray, [entry, error(entry)], [exit, error(exit)]);
    let (early, late) = (end.t - error(end.t), end.t + error(end.t));

    // A face is certain if the point is clearly within both other slabs.
    let (mut point, mut normal, mut within) = ([zero; 3], [zero; 3], [D::all(false); 3]);
    for axis in 0..3 {
        within[axis] = near[axis].lt(early) & late.lt(far[axis]);
        let is_max = D::select(end.is_front, direction[axis], direction[axis].negated()).lt(zero);
        let passed = (ray.origin[axis] + end.t * direction[axis]).max(min[axis]).min(max[axis]);
        point[axis] = D::select(within[axis], passed, D::select(is_max, max[axis], min[axis]));
        normal[axis] = D::select(within[axis], zero, D::select(is_max, one, one.negated()));
    }
    // The hit is never within the slab that it comes from.
    let [x, y, z] = within;
    let is_hit = end.is_hit & (x & y | (x | y) & z) & !is_beside & end.t.gt(floor);
    let solution = Solution {
        is_hit,
        is_miss: is_beside | (entry - error(entry)).gt(exit + error(exit)) | end.is_miss,
        is_accurate: is_hit,
        is_front: end.is_front,
        t: end.t,
        point,
        normal,
        ..Solution::nowhere()
    };
    let (length, reach) = (sum_abs(direction), sum_abs(to_min) + sum_abs(to_max));
    (solution, D::select(is_valid & length.gt(zero), reach + length, D::splat(f64::INFINITY)))
}
