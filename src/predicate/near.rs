//! Whether a primitive is within δ of a point.
//!
//! Derivation: docs/numerics.md, "Starting on a surface".

use super::feature::Limit;
use super::primitive::within_limit;
use super::solve::l1_norm;
use super::{ClosestPoint, VALUE_ERROR, blend};
use crate::doubles::Doubles;
use crate::error_bounds::{GAP_ERROR, SOLVE_ERROR};
use crate::geom::{Delta, Precision};
use crate::primitive::{Primitive, Shape, with_shape};
use crate::vector::{Each, Vec3, cross, dot, max, max_abs, norm_squared, scale, sub};

/// Whether some point of the surface of `shape` is within δ of `point`, exactly.
pub(crate) fn is_near(point: Vec3, shape: &Shape, delta: Delta) -> bool {
    let (core, radius) = with_shape!(shape, it => it.core_bounds());
    let (own, reach) = (max_abs(point), max_abs(core.reach()));
    let rounded = delta.at(max(own, reach + radius));
    let gaps = [0, 1, 2].each(|at| max(core.min[at] - point[at], point[at] - core.max[at]));
    if max(max(gaps[0], gaps[1]), gaps[2])
        > (rounded + radius) * (1.0 + SOLVE_ERROR) + f64::MIN_POSITIVE
    {
        return false;
    }
    if let Some(triangle) = shape.as_triangle() {
        let [is_near, is_far] = is_near_f64(point, triangle.corners, [rounded; 2]);
        if is_near || is_far {
            return is_near;
        }
        // This takes polynomials of half the degree that the exact comparison has.
        let distance = ClosestPoint::of(point, shape).distance.to_f64();
        if (distance - rounded).abs() > 2.0 * VALUE_ERROR * distance + f64::MIN_POSITIVE {
            return distance < rounded;
        }
    }
    if let Shape::Sphere(sphere) = shape {
        let way = norm_squared(sub(point, sphere.center)).sqrt();
        let excess = (way - radius).abs() - rounded;
        if (1e-100..1e100).contains(&way) && excess.abs() > GAP_ERROR * (way + rounded) {
            return excess < 0.0;
        }
    }
    let is_within = |terms, factor| within_limit(point, shape, Limit { terms, factor });
    match delta {
        Delta::Distance(distance) => is_within([distance, 0.0], 1.0),
        Delta::Rounding(precision) => {
            let share = precision.surface_share();
            // Rounding keeps order, so only a tie is in doubt.
            own <= reach + radius && is_within([reach, radius], share)
                || own >= reach + radius && is_within([own, 0.0], share)
        }
    }
}

/// A `point` that should be on `shape`, moved there if the rounding of a long way has left it further off than δ.
#[inline]
pub(crate) fn onto_surface(point: Vec3, shape: &Shape) -> Vec3 {
    /// A foot that is this close, for the size of its coordinates, serves as well as the nearest point.
    const CLOSE: f64 = 1e-11;
    let (delta, size) = (Delta::Rounding(Precision::F64), max_abs(point));
    if let Some(triangle) = shape.as_triangle() {
        let ([u, v], gap) = foot(point, triangle.corners);
        if gap < delta.at(size) {
            return point;
        } else if gap < CLOSE * size {
            return blend(triangle, [1.0 - u - v, u, v]);
        }
    }
    if !point.iter().all(|it| it.is_finite()) || is_near(point, shape, delta) {
        return point;
    }
    ClosestPoint::of(point, shape).position(point)
}

/// The weights of a point of a triangle that is about the nearest to `point`, and a bound on the distance to it.
#[inline(always)]
fn foot<D: Doubles>(point: [D; 3], [a, b, c]: [[D; 3]; 3]) -> ([D; 2], D) {
    let (zero, one, offset, ab, ac) =
        (D::splat(0.0), D::splat(1.0), sub(point, a), sub(b, a), sub(c, a));
    let normal = cross(ab, ac);
    // The bound holds for any point of the triangle, so the weights only have to be good. A NaN becomes 0.
    let (turned, reciprocal) = (cross(normal, offset), one / dot(normal, normal));
    let u = (dot(turned, ac) * reciprocal).max(zero).min(one);
    let v = (dot(turned, ab).negated() * reciprocal).max(zero).min(one - u);
    let gap = l1_norm(sub(sub(offset, scale(ab, u)), scale(ac, v)));
    let error = D::splat(GAP_ERROR) * (u * l1_norm(ab) + v * l1_norm(ac));
    ([u, v], gap * D::splat(1.0 + SOLVE_ERROR) + error + D::splat(f64::MIN_POSITIVE))
}

/// In each lane, whether a triangle is certainly within `least` of a point, and whether it is certainly beyond `most`.
#[inline(always)]
pub(crate) fn is_near_f64<D: Doubles>(
    point: [D; 3],
    [a, b, c]: [[D; 3]; 3],
    [least, most]: [D; 2],
) -> [D::Mask; 2] {
    let (tiny, rounded_up) = (D::splat(f64::MIN_POSITIVE), D::splat(1.0 + SOLVE_ERROR));
    let (offset, ab, ac) = (sub(point, a), sub(b, a), sub(c, a));
    let (normal, sizes) = (cross(ab, ac), [l1_norm(ab), l1_norm(ac)]);
    let is_near = foot(point, [a, b, c]).1.lt(least);
    let height = dot(offset, normal).abs();
    let clearance = most * rounded_up + D::splat(SOLVE_ERROR) * l1_norm(offset) + tiny;
    [
        is_near,
        height.gt(clearance * (sizes[0] * sizes[1] + tiny) + tiny)
            & height.lt(D::splat(f64::INFINITY)),
    ]
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;
    use crate::primitive::Triangle;
    use crate::vector::add;

    /// Points that are only rounded onto their triangles have a gap that is all error.
    #[test]
    fn the_f64_test_brackets_the_exact_distance() {
        let (mut random, mut worst) = (Rng::with_seed(1), 0.0_f64);
        for case in 0..20_000 {
            let mut vector = |size: f64| [(); 3].map(|()| size * (2.0 * random.f64() - 1.0));
            let (a, ab) = (vector([0.0, 1.0, 1e6][case % 3]), vector(1.0));
            let ac = add(scale(ab, 0.7), vector([1.0, 1.0, 1e-6, 1e-15][case / 3 % 4]));
            let (corners, [u, v, _]) = ([a, add(a, ab), add(a, ac)], vector(0.5).map(f64::abs));
            let on = blend(&Triangle { corners }, [1.0 - u - v, u, v]);
            let point = add(on, vector([0.0, 0.0, 1e-15, 1e-9, 1.0][case / 12 % 5]));
            let distance = ClosestPoint::of(point, &Triangle { corners }.into()).distance.to_f64();
            let test = |limits| is_near_f64(point, corners, limits);
            assert_eq!(
                test([1.0 - 1e-9, 1.0 + 1e-9].map(|it| it * distance)),
                [false; 2],
                "case {case}"
            );
            let proving = (0..80)
                .map(|step| 1.0 + f64::from(step) / 4.0)
                .find(|it| test([it * distance; 2])[0]);
            worst =
                worst.max(proving.filter(|_| point == on && case % 3 == 0).map_or(0.0, f64::recip));
        }
        assert!(worst > 0.08, "the gap's error reaches only {worst} of its bound");
    }
}
