//! A point that a triangle and a moving box share, in rounded arithmetic.

use crate::exact::{Scaled, binary_exponent};
use crate::geom::{Sweep, Transform};
use crate::predicate::clip::Polygon;
use crate::predicate::formulas::blend;
use crate::primitive::Triangle;
use crate::vector::{Each, Vec3, dot, max, max_abs, min, scale, sub, sum_abs};

/// The box is grown by each of these shares of the largest coordinate in turn, until it meets the
/// triangle. The last covers the [earliness](super::EARLINESS) of `t`.
const MARGINS: [f64; 4] = [1e-15, 1e-13, 1e-11, 4.0 * super::EARLINESS];

/// Where the side of a box that is at `center` meets the part of a triangle that has this coordinate, its least or its
/// greatest: at a corner, or in the middle of what they share of an edge.
#[inline]
pub(super) fn on_extreme(
    triangle: &Triangle,
    (axis, coordinate): (usize, f64),
    center: Vec3,
    half: Vec3,
) -> Option<Vec3> {
    let mut corners = triangle.corners.iter().filter(|corner| corner[axis] == coordinate);
    let first = *corners.next()?;
    let Some(&second) = corners.next() else { return Some(first) };
    let (mut entry, mut exit) = (0.0, 1.0);
    for other in [(axis + 1) % 3, (axis + 2) % 3] {
        let (offset, along) = (center[other] - first[other], second[other] - first[other]);
        if along != 0.0 {
            let (middle, reach) = (offset / along, half[other] / along.abs());
            (entry, exit) = (max(middle - reach, entry), min(middle + reach, exit));
        }
    }
    let share = 0.5 * (entry + exit);
    let is_finite = max_abs(sub(second, first)) + max_abs(sub(center, first)) < f64::INFINITY;
    (entry < exit && is_finite)
        .then(|| blend(&Triangle { corners: [first, second, second] }, [1.0 - share, share, 0.0]))
}

/// The point of an edge that is nearest to having this coordinate. Its ends must differ in that.
pub(super) fn on_edge([p, q]: [Vec3; 2], axis: usize, coordinate: f64) -> Vec3 {
    let from_start = |at: f64| Scaled::of(at.clamp(f64::MIN, f64::MAX)) - Scaled::of(p[axis]);
    let share = (from_start(coordinate) / from_start(q[axis])).to_f64().clamp(0.0, 1.0);
    blend(&Triangle { corners: [p, q, q] }, [1.0 - share, share, 0.0])
}

/// Whether `point` is clearly within `triangle`, when both are seen on these two axes alone.
#[inline]
pub(super) fn covers(triangle: &Triangle, [i, j]: [usize; 2], point: Vec3) -> bool {
    let [a, b, c] = triangle.corners.each(|corner| sub(corner, point));
    let (mut left, mut right) = (true, true);
    for (p, q) in [(a, b), (b, c), (c, a)] {
        let (plus, minus) = (p[i] * q[j], p[j] * q[i]);
        let uncertainty = 4.0 * f64::EPSILON * (plus.abs() + minus.abs()) + f64::MIN_POSITIVE;
        (left, right) = (left & (plus - minus > uncertainty), right & (minus - plus > uncertainty));
    }
    left | right
}

/// A mean of the points of a triangle's edges that are in a box at `center`, when both are seen on these two axes alone.
#[inline]
pub(super) fn among_edges(
    triangle: &Triangle,
    axes: [usize; 2],
    center: Vec3,
    half: Vec3,
) -> Option<Vec3> {
    let [a, b, c] = triangle.corners.each(|corner| axes.each(|axis| corner[axis] - center[axis]));
    let [[ab, ba], [bc, cb], [ca, ac]] = [(a, b), (b, c), (c, a)].each(|(p, q)| {
        let (mut entry, mut exit) = (0.0, 1.0);
        for at in 0..2 {
            let (along, half) = (q[at] - p[at], half[axes[at]]);
            let [first, second] = [-half, half].each(|side| (side - p[at]) / along);
            (entry, exit) = (max(min(first, second), entry), min(max(first, second), exit));
        }
        let (weight, share) = (max(exit - entry, 0.0), min(max(0.5 * (entry + exit), 0.0), 1.0));
        [weight * (1.0 - share), weight * share]
    });
    let shares = [ab + ac, ba + bc, ca + cb];
    let total = sum_abs(shares);
    let is_finite =
        [a, b, c].as_flattened().iter().fold(true, |all, it| all & (it.abs() < f64::MAX / 4.0));
    (total > 0.0 && is_finite).then(|| blend(triangle, shares.each(|share| share / total)))
}

/// The middle of the part of `triangle` that lies in the mover, when that is at `center`.
pub(super) fn middle(triangle: &Triangle, sweep: &Sweep, center: Vec3) -> Vec3 {
    let (half, [a, b, c]) = (sweep.body.half_extents(), triangle.corners.each(max_abs));
    let largest = max(max(max(a, b), c), max_abs([sweep.from, center, half].each(max_abs)));
    let exponent = binary_exponent(largest);
    let factors = [exponent / 2, exponent - exponent / 2]
        .each(|part| f64::from_bits(((1023 - part) as u64) << 52));
    let shrunk = |point: Vec3| scale(scale(point, factors[0]), factors[1]);
    // The centre's rounding may have underflowed.
    let half = half.each(|it| it + f64::from_bits(2));
    let (corners, half) =
        (triangle.corners.each(|corner| sub(shrunk(corner), shrunk(center))), shrunk(half));
    let shares = MARGINS.into_iter().find_map(|margin| clip(corners, half.each(|it| it + margin)));
    blend(triangle, shares.unwrap_or([1.0, 0.0, 0.0]))
}

/// The mean of the corners of the triangle's part within `half` of the origin, as barycentric
/// coordinates.
fn clip(corners: [Vec3; 3], half: Vec3) -> Option<Vec3> {
    let mut polygon = Polygon::triangle(Transform::IDENTITY.matrix);
    for (axis, side) in (0..3).flat_map(|axis| [(axis, 1.0), (axis, -1.0)]) {
        let excess = corners.each(|corner| side * corner[axis] - half[axis]);
        if excess.iter().any(|&excess| excess > 0.0) {
            polygon.clip(|shares| dot(shares, excess));
        }
    }
    polygon.sum().map(|(sum, count)| scale(sum, 1.0 / count))
}
