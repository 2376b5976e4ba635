//! Rays and points against triangles.
//!
//! With `n = (b − a) × (c − a)`, the three *edge functions* are the barycentric coordinates of the point
//! where the ray's line meets the plane, times `d·n`. The line meets the triangle exactly when they
//! have one sign. If all are zero, the line lies in the plane or the triangle has no area.

use std::cmp::Ordering::{self, Equal, Greater, Less};

use super::{Contact, ExactPrimitive, Surface};
use crate::doubles::Doubles;
use crate::error_bounds::SOLVE_ERROR;
use crate::exact::{Number, Scaled, sign, value, values};
use crate::geom::{Ray, Side};
use crate::predicate::contact::{ExactT, Support, WHOLE};
use crate::predicate::feature::{
    ClosestPoint, Feature, Features, height, on_edge, projected_weight,
};
use crate::predicate::formulas::{
    blend, direction, edge_opposite, front_normal, head_or_origin, normal, plane_t, shares,
};
use crate::predicate::solve::{RayLanes, Solution, normalized, size};
use crate::primitive::Triangle;
use crate::vector::{Each, Vec3, add, cross, dot, scale, sub};

impl ExactPrimitive for Triangle {
    fn first_contact(&self, ray: &Ray) -> Option<Contact> {
        meet(ray, self, |_| Equal)
    }

    fn crossings(&self, ray: &Ray) -> [Option<Contact>; 2] {
        [crossing(ray, self), None]
    }

    fn middle(&self, _: &Ray, _: f64) -> Ordering {
        Equal
    }

    #[inline(always)]
    fn evident_contact(&self, _: &Ray, side: Side) -> Option<Contact> {
        Some(Contact::on_triangle(side, WHOLE))
    }

    fn t(&self, ray: &Ray, Contact { side, .. }: Contact) -> Scaled {
        value!(N => plane_t::<N>(ray, self, side).0) / value!(N => plane_t::<N>(ray, self, side).1)
    }

    fn exact_t<N: Number>(&self, ray: &Ray, contact: Contact) -> ExactT<N> {
        ExactT::rational(plane_t(ray, self, contact.side))
    }

    fn surface(&self, ray: &Ray, _: Contact) -> Surface {
        let shares = shares(values!(N => [
            edge_function::<N>(ray, edge_opposite(self, 0)),
            edge_function::<N>(ray, edge_opposite(self, 1)),
            edge_function::<N>(ray, edge_opposite(self, 2)),
        ]));
        let normal = front_normal(self).expect("a triangle that is hit has area");
        Surface { point: blend(self, shares), normal, uv: Some([shares[1], shares[2]]), face: None }
    }

    fn locate(&self, point: Vec3) -> Ordering {
        let in_plane = sign!(N => height::<N>(point, self)) == Equal;
        if in_plane && ClosestPoint::among(point, self.features(point)).distance.is_zero() {
            Equal
        } else {
            Greater
        }
    }

    fn features(&self, point: Vec3) -> Features {
        // The nearest point is on an edge that the projected point is not strictly inside of.
        let edges = [0, 1, 2].each(|corner| {
            let inside = sign!(N => projected_weight::<N>(point, self, corner)).is_gt();
            (!inside).then(|| on_edge(point, edge_opposite(self, corner)))
        });
        if edges.iter().all(Option::is_none) { Feature::Face(*self).alone() } else { edges }
    }

    /// Möller and Trumbore's test.
    #[inline(always)]
    fn solve<D: Doubles>(ray: &RayLanes<D>, [a, b, c]: [[D; 3]; 3], share: D) -> (Solution<D>, D) {
        let (zero, one, rounding) = (D::splat(0.0), D::splat(1.0), D::splat(SOLVE_ERROR));
        let (offset, ab, ac) = (sub(a, ray.origin), sub(b, a), sub(c, a));
        let (normal, moment) = (cross(ab, ac), cross(offset, ray.direction));
        let (height, det) = (dot(offset, normal), dot(ray.direction, normal));
        let (second, third) = (dot(moment, ac), dot(moment, ab).negated());
        let first = det - second - third;

        let (reach, length, sizes) = (size(offset), size(ray.direction), [size(ab), size(ac)]);
        let normal_error = rounding * sizes[0] * sizes[1];
        let weight_error = length * (normal_error + rounding * reach * (sizes[0] + sizes[1]));
        let is_accurate =
            weight_error.lt(share * det.abs()) & (reach * normal_error).lt(share * height.abs());
        let (least, greatest) = (first.min(second).min(third), first.max(second).max(third));

        let (t, is_front) = (height / det, det.lt(zero));
        let t_error = D::splat(3.0) * share * t.abs();
        let (early, late) = (t - t_error, t + t_error);
        let is_kept = is_front & D::all(ray.sides.keep(Side::Front))
            | !is_front & D::all(ray.sides.keep(Side::Back));
        let is_inside = least.max(greatest.negated()).gt(weight_error);
        let is_outside = least.negated().min(greatest).gt(weight_error);
        // Clamping keeps the point on the triangle, however far the ray came.
        let u = (second / det).max(zero).min(one);
        let v = (third / det).max(zero).min(one - u);
        let solution = Solution {
            is_hit: is_inside & is_kept & early.gt(ray.tmin) & late.lt(ray.tmax),
            is_miss: is_outside | is_accurate & (!is_kept | late.lt(ray.tmin) | early.gt(ray.tmax)),
            is_accurate,
            is_front,
            t,
            point: add(a, add(scale(ab, u), scale(ac, v))),
            normal: normalized(normal),
            uv: [u, v],
        };
        (solution, reach + length + sizes[0] + sizes[1])
    }
}

/// The crossing, by simulation of simplicity: edges are decided as if the origin were moved by (ε, ε², ε³).
#[expect(clippy::clone_on_copy, reason = "the last type that `sign!` tries is not `Copy`")]
fn crossing(ray: &Ray, triangle: &Triangle) -> Option<Contact> {
    // Moving the origin by `m` adds `m · ((p − q) × d)` to the edge function. That vector is zero only for
    // an edge parallel to the ray, and then the other two edge functions cancel.
    meet(ray, triangle, |[p, q]| {
        let shift = |axis: usize| sign!(N => cross(N::between(q, p), direction(ray))[axis].clone());
        (0..3).map(shift).find(|sign| sign.is_ne()).unwrap_or(Equal)
    })
}

/// The edge function of the edge from `p` to `q`.
#[inline(always)]
fn edge_function<N: Number>(ray: &Ray, [p, q]: [Vec3; 2]) -> N {
    dot(cross(direction(ray), N::between(ray.origin, p)), N::between(p, q))
}

/// `on_edge` gives the sign that stands in for an edge function that is zero.
#[inline(always)]
fn meet(
    ray: &Ray,
    triangle: &Triangle,
    on_edge: impl Fn([Vec3; 2]) -> Ordering,
) -> Option<Contact> {
    let (mut common, mut support, (on_line, _)) = (Equal, 0, head_or_origin(ray));
    for corner in 0..3 {
        let edge = edge_opposite(triangle, corner);
        // A ray that is aimed at a corner passes through both of its edges.
        let exact =
            if edge.contains(&on_line) { Equal } else { sign!(N => edge_function::<N>(ray, edge)) };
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
            let (numerator, denominator) = plane_t::<N>(ray, triangle, side);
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
