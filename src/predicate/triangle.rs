//! Rays against triangles.
//!
//! With `n = (b − a) × (c − a)`, the three *weights* are the barycentric coordinates of the point
//! where the ray's line meets the plane, times `d·n`. The line meets the triangle exactly when they
//! have one sign. If all are zero, the line lies in the plane or the triangle has no area.

use std::cmp::Ordering::{self, Equal, Greater, Less};

use super::{Contact, Support, Surface, WHOLE, direction, unit};
use crate::bits::SetBits;
use crate::exact::{Number, Scaled, sign, values};
use crate::geom::{Ray, Side, Triangle};
use crate::vector::{Vec3, cross, dot, max, min};

/// The weight of the corner opposite the edge from `p` to `q`.
#[inline(always)]
pub(super) fn weight<N: Number>(ray: &Ray, [p, q]: [Vec3; 2]) -> N {
    dot(cross(direction(ray), N::between(ray.origin, p)), N::between(p, q))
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

/// The unit normal on the front, unless there is no area.
pub(crate) fn front_normal(triangle: &Triangle) -> Option<Vec3> {
    unit(values!(N => normal::<N>(triangle)))
}

/// `t` at the plane, with a positive denominator for a ray that comes from `side`.
#[inline(always)]
pub(super) fn fraction<N: Number>(ray: &Ray, triangle: &Triangle, side: Side) -> (N, N) {
    let height = dot(N::between(ray.origin, triangle.corners[0]), normal(triangle));
    let speed = dot(direction::<N>(ray), normal(triangle));
    if side == Side::Front { (-height, -speed) } else { (height, speed) }
}

/// The hit on the closed triangle.
pub(super) fn hit(ray: &Ray, triangle: &Triangle) -> Option<Contact> {
    meet(ray, triangle, |_| Equal)
}

/// The crossing: edges are decided as if the origin were moved by (ε, ε², ε³).
#[expect(clippy::clone_on_copy, reason = "the last type that `sign!` tries is not `Copy`")]
pub(super) fn crossing(ray: &Ray, triangle: &Triangle) -> Option<Contact> {
    // Moving the origin by `m` adds `m · ((p − q) × d)` to the weight. That vector is zero only for
    // an edge parallel to the ray, and then the other two weights cancel.
    meet(ray, triangle, |[p, q]| {
        let shift = |axis: usize| sign!(N => cross(N::between(q, p), direction(ray))[axis].clone());
        (0..3).map(shift).find(|sign| sign.is_ne()).unwrap_or(Equal)
    })
}

/// `on_edge` gives the sign that stands in for a zero weight.
#[inline(always)]
fn meet(
    ray: &Ray,
    triangle: &Triangle,
    on_edge: impl Fn([Vec3; 2]) -> Ordering,
) -> Option<Contact> {
    let (mut common, mut support) = (Equal, 0);
    for corner in 0..3 {
        let edge = edge_opposite(triangle, corner);
        let exact = sign!(N => weight::<N>(ray, edge));
        support |= Support::from(exact.is_ne()) << corner;
        let sign = exact.then_with(|| on_edge(edge));
        if sign.is_ne() && sign == common.reverse() {
            return None;
        }
        common = common.then(sign);
    }
    let side = Side::front_if(common == Less);
    let hit = support != 0 && ray.sides.keep(side) && in_range(ray, triangle, side);
    hit.then_some(Contact::on_triangle(side, support))
}

#[inline(always)]
fn in_range(ray: &Ray, triangle: &Triangle, side: Side) -> bool {
    let against = |end: f64| {
        sign!(N => {
            let (numerator, denominator) = fraction::<N>(ray, triangle, side);
            numerator - N::of(end) * denominator
        })
    };
    against(ray.tmin).is_ge() && (ray.tmax == f64::INFINITY || against(ray.tmax).is_le())
}

/// The side that the ray sees, unless it runs parallel to the triangle.
pub(crate) fn facing(ray: &Ray, triangle: &Triangle) -> Option<Side> {
    match sign!(N => dot(direction::<N>(ray), normal(triangle))) {
        Less => Some(Side::Front),
        Equal => None,
        Greater => Some(Side::Back),
    }
}

/// The corners of `other` that coincide with the `support` of a hit on `triangle`, if it has them
/// all. The point that was hit then lies in `other` too, so a ray that hits both does so at one `t`.
#[inline(always)]
pub(crate) fn shares_support(
    triangle: &Triangle,
    support: Support,
    other: &Triangle,
) -> Option<Support> {
    let mut shared = 0;
    for corner in SetBits(support.into()) {
        // Which corner matches is hard to predict, so all are compared without a branch.
        let [x, y, z] = triangle.corners[corner];
        let same = |at: usize| {
            let [other_x, other_y, other_z] = other.corners[at];
            Support::from((x == other_x) & (y == other_y) & (z == other_z)) << at
        };
        shared |= Some(same(0) | same(1) | same(2)).filter(|&found| found != 0)?;
    }
    Some(shared)
}

/// Whether two triangles lie in one plane across an axis, or have the same corners. A ray that hits both
/// does so at one `t`.
#[inline(always)]
pub(crate) fn are_plainly_coplanar(first: &Triangle, second: &Triangle) -> bool {
    let ([a, b, c], [d, e, f]) = (first.corners, second.corners);
    let is_level =
        |axis: usize| [b, c, d, e, f].iter().fold(true, |all, it| all & (it[axis] == a[axis]));
    is_level(0) | is_level(1) | is_level(2) || shares_support(first, WHOLE, second).is_some()
}

pub(super) fn surface(ray: &Ray, triangle: &Triangle) -> Surface {
    let shares = shares(values!(N => [
        weight::<N>(ray, edge_opposite(triangle, 0)),
        weight::<N>(ray, edge_opposite(triangle, 1)),
        weight::<N>(ray, edge_opposite(triangle, 2)),
    ]));
    let normal =
        unit(values!(N => normal::<N>(triangle))).expect("a triangle that is hit has area");
    Surface { point: blend(triangle, shares), normal, uv: Some([shares[1], shares[2]]), face: None }
}

/// Weights of one sign, not all zero, scaled to add up to 1.
pub(super) fn shares(weights: [Scaled; 3]) -> [f64; 3] {
    let weights = weights.map(Scaled::abs);
    let total = weights[0] + weights[1] + weights[2];
    weights.map(|weight| (weight / total).to_f64())
}

/// The point with these barycentric coordinates.
#[inline(always)]
pub(super) fn blend(triangle: &Triangle, shares: [f64; 3]) -> Vec3 {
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
