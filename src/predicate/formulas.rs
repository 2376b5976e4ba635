//! The polynomials and the rounded formulas that several tests share.

use crate::exact::{Number, Scaled, sign, value, values};
use crate::geom::{Ray, Side};
use crate::primitive::{Capsule, Sphere, Triangle};
use crate::vector::{
    Each, Vec3, add, cross, dot, max, min, norm_squared, perpendicular, scale, square,
};

#[inline(always)]
pub(super) fn direction<N: Number>(ray: &Ray) -> [N; 3] {
    N::between(ray.tail, ray.head)
}

/// The ray's point at `tmin`.
pub(super) fn start_point(ray: &Ray) -> Vec3 {
    [0, 1, 2].each(|axis| {
        let (origin, head, tail) = (ray.origin[axis], ray.head[axis], ray.tail[axis]);
        value!(N => N::of(origin) + N::of(ray.tmin) * N::difference(head, tail)).to_f64()
    })
}

/// `vector` at unit length, unless it is zero.
#[inline]
pub(crate) fn unit(vector: [Scaled; 3]) -> Option<Vec3> {
    let plain = vector.each(Scaled::to_f64);
    let square = norm_squared(plain);
    if (1e-100..1e100).contains(&square) {
        return Some(plain.each(|component| component / square.sqrt() + 0.0));
    }
    let length = norm_squared(vector).sqrt();
    (!length.is_zero()).then(|| vector.each(|component| (component / length).to_f64() + 0.0))
}

#[inline(always)]
pub(super) fn edge_opposite(triangle: &Triangle, corner: usize) -> [Vec3; 2] {
    [triangle.corners[(corner + 1) % 3], triangle.corners[(corner + 2) % 3]]
}

#[inline(always)]
pub(super) fn normal<N: Number>(triangle: &Triangle) -> [N; 3] {
    let [a, b, c] = triangle.corners;
    cross(N::between(a, b), N::between(a, c))
}

/// The unit normal on a triangle's front, unless there is no area.
pub(crate) fn front_normal(triangle: &Triangle) -> Option<Vec3> {
    unit(values!(N => normal::<N>(triangle)))
}

/// `t` at a triangle's plane, with a positive denominator for a ray that comes from `side`.
#[inline(always)]
pub(super) fn plane_t<N: Number>(ray: &Ray, triangle: &Triangle, side: Side) -> (N, N) {
    let height = dot(N::between(ray.origin, triangle.corners[0]), normal(triangle));
    let speed = dot(direction::<N>(ray), normal(triangle));
    if side == Side::Front { (-height, -speed) } else { (height, speed) }
}

/// Weights of one sign, not all zero, scaled to add up to 1.
pub(super) fn shares(weights: [Scaled; 3]) -> [f64; 3] {
    let weights = weights.each(Scaled::abs);
    let total = weights[0] + weights[1] + weights[2];
    weights.each(|weight| (weight / total).to_f64())
}

/// The point with these barycentric coordinates.
#[inline(always)]
pub(crate) fn blend(triangle: &Triangle, shares: [f64; 3]) -> Vec3 {
    let [a, b, c] = triangle.corners;
    let mut point = [0.0; 3];
    for (axis, coordinate) in point.iter_mut().enumerate() {
        // Working from a corner keeps the digits of a small triangle far from the origin.
        let [a, b, c] = [a[axis], b[axis], c[axis]];
        let near = a + (shares[1] * (b - a) + shares[2] * (c - a));
        let blended = if near.is_finite() { near } else { dot(shares, [a, b, c]) };
        *coordinate = min(max(blended, min(min(a, b), c)), max(max(a, b), c));
    }
    point
}

/// Positive if `offset` from the centre leads outside the sphere.
#[inline(always)]
pub(super) fn power<N: Number>(offset: [N; 3], sphere: &Sphere) -> N {
    norm_squared(offset) - N::of(sphere.radius) * N::of(sphere.radius)
}

/// The point of a sphere that has this normal.
pub(super) fn point_towards(sphere: &Sphere, normal: Vec3) -> Vec3 {
    add(sphere.center, scale(normal, sphere.radius)).each(|value| value.clamp(f64::MIN, f64::MAX))
}

/// From a capsule's first end to its second.
#[inline(always)]
pub(super) fn axis<N: Number>(capsule: &Capsule) -> [N; 3] {
    N::between(capsule.ends[0], capsule.ends[1])
}

/// Some unit vector across a capsule's axis.
pub(super) fn axis_normal(capsule: &Capsule) -> Vec3 {
    unit(values!(N => axis::<N>(capsule))).map_or([0.0, 0.0, 1.0], perpendicular)
}

/// Positive if `offset` from an end leads outside the cylinder around a capsule's axis.
#[inline(always)]
pub(super) fn side_power<N: Number>(offset: [N; 3], capsule: &Capsule) -> N {
    let [x, y, z] = cross(offset, axis(capsule)).each(N::cancelled_square);
    x + y + z - square(N::of(capsule.radius)) * norm_squared(axis(capsule))
}

/// The point of a capsule that has this normal, beside the point that is this `share` of the way along its axis.
pub(super) fn point_beside(
    &Capsule { ends: [a, b], radius }: &Capsule,
    share: f64,
    normal: Vec3,
) -> Vec3 {
    let share = share.clamp(0.0, 1.0);
    let center = blend(&Triangle { corners: [a, b, b] }, [1.0 - share, share, 0.0]);
    point_towards(&Sphere { center, radius }, normal)
}

/// Whether `high − low ≥ gap`, exactly.
#[inline(always)]
pub(super) fn is_above(high: f64, low: f64, gap: f64) -> bool {
    // Rounding keeps order, so only a tie is in doubt.
    let rounded = high - low;
    if rounded != gap {
        return rounded > gap;
    }
    let is_exact = high - rounded == low && rounded + low == high;
    is_exact || sign!(N => N::difference(high, low) - N::of(gap)).is_ge()
}

/// The ray's point at `t = 1` and `true`, if an `f64` holds that exactly; or else its origin.
#[inline(always)]
pub(super) fn head_or_origin(ray: &Ray) -> (Vec3, bool) {
    let (mut head, mut is_exact) = ([0.0; 3], true);
    for (axis, sum) in head.iter_mut().enumerate() {
        let (start, step) = (ray.origin[axis] - ray.tail[axis], ray.head[axis]);
        // Subtracting the larger term back is itself exact, so both checks pass only if nothing was lost.
        *sum = start + step;
        is_exact &= (*sum - start == step) & (*sum - step == start);
    }
    let pick = |axis: usize| if is_exact { head[axis] } else { ray.origin[axis] };
    ([pick(0), pick(1), pick(2)], is_exact)
}
