//! Triangles: the Möller–Trumbore test with error bounds.
//! Derivations: docs/numerics.md, "Triangles" and "Distances".

use super::prefilter::{CoarseVerdict, range_margin, squared_length};
use super::{
    FACTORS, Filter, HitRules, RayLanes, Rows, SimdPrimitive, Verdict, cross, dot, reach, sum_abs,
    widen,
};
use crate::backends::stage::End;
use crate::error_bounds::{LARGE, PREFILTER_EDGE, PREFILTER_PLANE, SMALL};
use crate::geom::Sides;
use crate::lanes::Lanes;
use crate::lanewise::Interval;
use crate::primitive::Triangle;
use crate::vector::{scale, sub};

impl SimdPrimitive for Triangle {
    type Lanes<V: Lanes> = TriangleLanes<V>;
}

#[derive(Clone, Copy)]
pub(in super::super) struct TriangleLanes<V> {
    pub(super) corner: [V; 3],
    pub(super) edges: [[V; 3]; 2],
    /// At least the longest edge's length, and at least [`SMALL`].
    pub(super) size: V,
}

/// Where a line meets the plane, in barycentric coordinates times `d·n`.
struct EdgeFunctions<V> {
    least: V,
    greatest: V,
    /// Bounds the error of each.
    error: V,
    /// Their sum, `d·n`.
    det: V,
}

/// What the errors of `d·n`, of `s·n` and of any component of `n` are relative to.
struct Magnitudes<V> {
    det: V,
    height: V,
    normal: V,
}

impl<V: Lanes> TriangleLanes<V> {
    #[inline(always)]
    pub(super) fn normal(&self) -> [V; 3] {
        cross(self.edges[0], self.edges[1])
    }

    /// The normal with both terms of each component made positive: what its error is relative to.
    #[inline(always)]
    pub(super) fn normal_terms(&self) -> [V; 3] {
        let ([[ax, ay, az], [bx, by, bz]], floor) = (self.edges, V::splat(SMALL * SMALL));
        let [ax, ay, az, bx, by, bz] = [ax.abs(), ay.abs(), az.abs(), bx.abs(), by.abs(), bz.abs()];
        [
            ay.mul_add(bz, az.mul_add(by, floor)),
            az.mul_add(bx, ax.mul_add(bz, floor)),
            ax.mul_add(by, ay.mul_add(bx, floor)),
        ]
    }

    /// From about the nearest point of the triangle to one that is `from_a` from its first corner, and
    /// the square of that.
    #[inline(always)]
    pub(super) fn gap_from(&self, from_a: [V; 3]) -> ([V; 3], V) {
        let ([ab, ac], normal) = (self.edges, self.normal());
        let (turned, base) = (cross(normal, from_a), dot(normal, normal));
        let u = share(dot(turned, ac), base);
        let v = share(V::splat(0.0) - dot(turned, ab), base).min(V::splat(1.0) - u);
        let mut gap = sub(sub(from_a, scale(ab, u)), scale(ac, v));
        let mut square = dot(gap, gap);
        for (from, edge) in [(from_a, ab), (from_a, ac), (sub(from_a, ab), sub(ac, ab))] {
            let other = sub(from, scale(edge, share(dot(from, edge), dot(edge, edge))));
            let (nearer, old) = (dot(other, other).lt(square), gap);
            for axis in 0..3 {
                gap[axis] = V::select(nearer, other[axis], old[axis]);
            }
            square = square.min(dot(other, other));
        }
        (gap, square)
    }

    /// The bounds on the distance, and the [gap](Self::gap_from) that they come from.
    ///
    /// Any point of the triangle bounds the distance from above, and the direction to it gives a plane
    /// that bounds it from below. So the point only has to be good, not right.
    #[inline(always)]
    pub fn distance_and_gap(&self, point: [V; 3], slack: V) -> ([V; 2], [V; 3]) {
        let ([ab, ac], from_a) = (self.edges, sub(point, self.corner));
        let (from_b, from_c) = (sub(from_a, ab), sub(from_a, ac));
        let (gap, square) = self.gap_from(from_a);
        let high = square.sqrt() + V::splat(FACTORS.distance * SMALL);
        let low = dot(gap, from_a).min(dot(gap, from_b)).min(dot(gap, from_c)) / high;
        (widen([low, high], self.size.mul_add(V::splat(2.0), reach(from_a)), slack), gap)
    }

    #[inline(always)]
    fn verdict(&self, ray: &RayLanes<V>, rules: HitRules, terms: Magnitudes<V>) -> Verdict<V> {
        let (edge_functions, offset, zero) =
            (self.edge_functions(ray), sub(self.corner, ray.origin), V::splat(0.0));
        let inside =
            edge_functions.least.max(zero - edge_functions.greatest).gt(edge_functions.error);
        // Only a ray that is clearly not parallel has a known side and a bounded `t`.
        let steep = edge_functions.det.abs().gt(terms.det * V::splat(8.0 * FACTORS.plane));
        let reciprocal = V::splat(1.0) / edge_functions.det;
        let value = dot(offset, self.normal()) * reciprocal;
        let all_terms = value.abs().mul_add(terms.det, terms.height);
        let error = all_terms.mul_add(V::splat(FACTORS.plane), ray.slack * terms.normal)
            * V::splat(1.15)
            * reciprocal.abs();
        let (t, front) = (Interval { value, error }, edge_functions.det.lt(zero));
        let mut out = t.high().lt(ray.tmin) | t.low().gt(ray.tmax);
        // Near an edge, the side is only certain if the corners have moved together, and an instance's have not.
        match rules.sides {
            Sides::Both => {}
            Sides::Front => out = out | inside & !front,
            Sides::Back => out = out | inside & front,
        }
        let within = t.low().gt(ray.tmin) & t.high().lt(ray.tmax);
        Verdict {
            possible: edge_functions.may_agree() & !(steep & out),
            certain: inside & steep & within & !out,
            front,
            t,
        }
    }

    #[inline(always)]
    fn edge_functions(&self, ray: &RayLanes<V>) -> EdgeFunctions<V> {
        let offset = sub(self.corner, ray.origin);
        let moment = cross(offset, ray.direction);
        let det = dot(ray.direction, self.normal());
        let second = dot(moment, self.edges[1]);
        let third = V::splat(0.0) - dot(moment, self.edges[0]);
        let first = det - second - third;
        let near = ray.length.mul_add(self.size, sum_abs(moment));
        let error = self.size * near.mul_add(V::splat(FACTORS.edge), ray.drift(reach(offset)));
        EdgeFunctions {
            least: first.min(second).min(third),
            greatest: first.max(second).max(third),
            error,
            det,
        }
    }
}

impl<V: Lanes> EdgeFunctions<V> {
    /// Not proved to have both signs.
    #[inline(always)]
    fn may_agree(&self) -> V::Mask {
        (V::splat(0.0) - self.least).min(self.greatest).le(self.error)
    }
}

impl<V: Lanes> Filter<V> for TriangleLanes<V> {
    #[inline(always)]
    fn from_leaf(leaf: &impl Rows<V>) -> Self {
        Self { corner: leaf.point(0), edges: [leaf.point(3), leaf.point(6)], size: leaf.row(9) }
    }

    #[inline(always)]
    fn from_table(table: &impl Rows<V>) -> Self {
        let corner = table.point(0);
        let edges = [sub(table.point(3), corner), sub(table.point(6), corner)];
        // No edge is longer than the other two together.
        Self { corner, edges, size: sum_abs(edges[0]) + reach(edges[1]) }
    }

    #[inline(always)]
    fn magnitude(&self, origin: [V; 3]) -> V {
        reach(sub(self.corner, origin)) + self.size
    }

    #[inline(always)]
    fn cull(&self, ray: &RayLanes<V>, farthest_drift: V) -> V::Mask {
        // Only a line that meets the triangle has to pass. Its moment is at most `length · size` long,
        // and a staged length is under 3.5.
        let error = self.size * self.size.mul_add(V::splat(10.0 * FACTORS.edge), farthest_drift);
        EdgeFunctions { error, ..self.edge_functions(ray) }.may_agree()
    }

    #[inline(always)]
    fn classify(&self, ray: &RayLanes<V>, rules: HitRules) -> Verdict<V> {
        let (terms, small) = (self.normal_terms(), V::splat(SMALL));
        let magnitudes = Magnitudes {
            det: dot(terms, raised(ray.direction, ray.length * small)),
            height: dot(terms, raised(sub(self.corner, ray.origin), small)),
            normal: terms[0].max(terms[1]).max(terms[2]),
        };
        self.verdict(ray, rules, magnitudes)
    }

    #[inline(always)]
    fn classify_loosely(&self, ray: &RayLanes<V>, rules: HitRules) -> Verdict<V> {
        // No vector of `normal_terms` is longer than this.
        let normal = self.size * self.size * V::splat(3.2);
        let height = normal * reach(sub(self.corner, ray.origin));
        self.verdict(ray, rules, Magnitudes { det: normal * ray.length, height, normal })
    }

    #[inline(always)]
    fn prefilter(ray: &RayLanes<V>, table: &impl Rows<V>) -> Option<CoarseVerdict<V>> {
        let (corner, zero, floor) = (table.point(0), V::splat(0.0), V::splat(SMALL * SMALL));
        let (edges, offset) =
            ([sub(table.point(3), corner), sub(table.point(6), corner)], sub(corner, ray.origin));
        let (reach, length) =
            (squared_length(offset, floor).sqrt(), squared_length(ray.direction, floor).sqrt());
        let spread = squared_length(edges[0], squared_length(edges[1], floor));
        let (size, normal, moment) =
            (spread.sqrt(), cross(edges[0], edges[1]), cross(offset, ray.direction));
        let reciprocal = V::splat(1.0) / dot(ray.direction, normal);

        let (u, minus_v) = (dot(moment, edges[1]) * reciprocal, dot(moment, edges[0]) * reciprocal);
        let least = u.min(zero - minus_v).min(V::splat(1.0) - u + minus_v);
        let bound = size * length * (reach + size) * V::splat(PREFILTER_EDGE) * reciprocal.abs();

        let t = dot(offset, normal) * reciprocal;
        let error = t.abs().mul_add(length, reach)
            * (spread * V::splat(PREFILTER_PLANE) * reciprocal.abs());
        let (margin, is_within) = range_margin(ray, t, error);
        let is_beyond = (zero - margin).min(t.abs() * V::splat(0.125)).gt(error);
        let (hit, miss) = (least.gt(bound) & is_within, (least + bound).lt(zero) | is_beyond);
        Some(
            CoarseVerdict { hit, miss, front: reciprocal.lt(zero), t }
                .trusted((reach + size + length + bound).lt(V::splat(LARGE)), ray),
        )
    }

    /// By the distance to its plane.
    #[inline(always)]
    fn is_clear_of(&self, [origin, direction]: [[V; 3]; 2], end: End<V>) -> V::Mask {
        let (offset, normal) = (sub(self.corner, origin), self.normal());
        let height = end.t.mul_sub(dot(direction, normal), dot(offset, normal));
        height
            .abs()
            .gt(self.size * self.size * reach(offset).mul_add(V::splat(FACTORS.plane), end.margin))
    }

    #[inline(always)]
    fn distance(&self, point: [V; 3], slack: V) -> [V; 2] {
        self.distance_and_gap(point, slack).0
    }

    #[inline(always)]
    fn solid_distance(&self, point: [V; 3], slack: V) -> [V; 2] {
        self.distance(point, slack)
    }
}

/// The components' magnitudes, each raised by `floor`.
#[inline(always)]
pub(super) fn raised<V: Lanes>([x, y, z]: [V; 3], floor: V) -> [V; 3] {
    [x.abs() + floor, y.abs() + floor, z.abs() + floor]
}

/// `part / whole`, kept within [0, 1].
#[inline(always)]
pub(super) fn share<V: Lanes>(part: V, whole: V) -> V {
    part.max(V::splat(0.0)).min(whole) / whole.max(V::splat(1e-30))
}
