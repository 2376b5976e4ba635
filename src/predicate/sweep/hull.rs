//! A box against a triangle, a box or a point.
//!
//! The Minkowski sum is a polyhedron, and the centre is in its interior when it is strictly behind every
//! facet: from the last that the path enters to the first that it leaves.

use std::cmp::Ordering::Equal;

use super::{no_later, patch};
use crate::exact::{
    Approx, Big, Estimate, Number, Residue, Scaled, climb_for_sign, sign, value, values,
};
use crate::geom::{Aabb, BoxFace, Convex, Shape, Sweep, Triangle};
use crate::predicate::{Surface, triangle, unit};
use crate::vector::{Vec3, dot, max, min, norm_squared, sub};

#[derive(Clone, Copy, Debug)]
pub(super) enum Facet {
    /// A corner of the mover meets the triangle's front, or its back.
    Plane { is_front: bool },
    /// A face of the mover meets this side of the obstacle's bounds.
    Face(BoxFace),
    /// An edge of the mover along `axis` meets the edge between two corners of the triangle. Seen from
    /// the positive end of the axis, the triangle is on that edge's left.
    Edges { axis: u8, ends: [u8; 2] },
}

pub(super) struct Hull<'a> {
    sweep: &'a Sweep,
    half: Vec3,
    bounds: Aabb,
    is_box: bool,
    /// With the signs of its normal's components.
    triangle: Option<(&'a Triangle, Vec3)>,
}

/// A facet with its [terms](Hull::terms) on the first rung, which most decisions need alone.
#[derive(Clone, Copy)]
struct Passage(Facet, [Approx; 2]);

/// Evaluates a polynomial in the terms of some passages with `$climb`.
macro_rules! climb {
    ($climb:path, $hull:expr, $($terms:pat = $passage:expr),* => $polynomial:expr) => {
        $climb(
            { $(let $terms = $passage.1;)* $polynomial },
            || { $(let $terms = $hull.terms::<Residue>($passage.0);)* $polynomial },
            || { $(let $terms = $hull.terms::<Big>($passage.0);)* $polynomial },
        )
    };
}

impl<'a> Hull<'a> {
    /// `None` for a triangle of no area.
    #[expect(clippy::clone_on_copy, reason = "the last type that `sign!` tries is not `Copy`")]
    #[inline(always)]
    pub fn new(sweep: &'a Sweep, shape: &'a Shape, bounds: Aabb) -> Option<Self> {
        let hull = Self { is_box: matches!(shape, Shape::Box(_)), ..Self::of_box(sweep, bounds) };
        let Shape::Triangle(triangle) = shape else { return Some(hull) };
        let signs = [
            sign!(N => triangle::normal::<N>(triangle)[0].clone()),
            sign!(N => triangle::normal::<N>(triangle)[1].clone()),
            sign!(N => triangle::normal::<N>(triangle)[2].clone()),
        ];
        let triangle = Some((triangle, signs.map(|sign| f64::from(sign as i8))));
        (signs != [Equal; 3]).then_some(Self { triangle, ..hull })
    }

    /// The sum of `bounds` and a moving box, or a moving sphere's centre.
    #[inline(always)]
    pub fn of_box(sweep: &'a Sweep, bounds: Aabb) -> Self {
        let half = if let Convex::Box(half) = sweep.body { half } else { [0.0; 3] };
        Self { sweep, half, bounds, is_box: true, triangle: None }
    }

    /// Visits the facets, in the order that settles ties, until `visit` returns `None`.
    #[inline(always)]
    fn each_facet(&self, mut visit: impl FnMut(Facet) -> Option<()>) -> Option<()> {
        if self.triangle.is_some() {
            for is_front in [true, false] {
                visit(Facet::Plane { is_front })?;
            }
        }
        for face in BoxFace::ALL {
            visit(Facet::Face(face))?;
        }
        let Some((triangle, signs)) = self.triangle else { return Some(()) };
        // Where the triangle is seen edge on, or an edge along an axis, a facet would repeat one above.
        for axis in (0..3).filter(|&axis| signs[axis] != 0.0) {
            let (i, j) = ((axis + 1) % 3, (axis + 2) % 3);
            for [first, second] in [[0, 1], [1, 2], [2, 0]] {
                let [p, q] = [triangle.corners[first], triangle.corners[second]];
                if p[i] != q[i] && p[j] != q[j] {
                    let ends = if signs[axis] > 0.0 { [first, second] } else { [second, first] };
                    visit(Facet::Edges { axis: axis as u8, ends: ends.map(|end| end as u8) })?;
                }
            }
        }
        Some(())
    }

    #[inline(always)]
    fn triangle(&self) -> (&Triangle, Vec3) {
        self.triangle.expect("only a triangle has such facets")
    }

    /// The axes across a pair of edges, and the ends of the triangle's.
    #[inline(always)]
    fn edge(&self, axis: u8, ends: [u8; 2]) -> ([usize; 2], [&Vec3; 2]) {
        let corners = &self.triangle().0.corners;
        let axes = [[1, 2], [2, 0], [0, 1]][usize::from(axis)];
        (axes, [&corners[usize::from(ends[0])], &corners[usize::from(ends[1])]])
    }

    /// How far the start is in front of a facet, and how much the motion lessens that: both times the
    /// length of its [`outward`](Self::outward) vector.
    #[inline(always)]
    fn terms<N: Number>(&self, facet: Facet) -> [N; 2] {
        let Sweep { from, to, .. } = self.sweep;
        let [gap, speed] = match facet {
            Facet::Plane { is_front } => {
                let ((triangle, signs), side) =
                    (self.triangle(), if is_front { 1.0 } else { -1.0 });
                let reach = |axis: usize| N::of(self.half[axis] * signs[axis] * side);
                let offset =
                    sub(N::between(triangle.corners[0], *from), [reach(0), reach(1), reach(2)]);
                let gap = dot(offset, triangle::normal(triangle));
                let speed = dot(N::between(*to, *from), triangle::normal(triangle));
                if is_front { [gap, speed] } else { [-gap, -speed] }
            }
            Facet::Face(face) => {
                let (axis, side) = (face.axis(), if face.is_max() { 1.0 } else { -1.0 });
                let gap = N::difference(side * from[axis], side * face.plane(&self.bounds));
                [gap - N::of(self.half[axis]), N::difference(side * from[axis], side * to[axis])]
            }
            Facet::Edges { axis, ends } => {
                let ([i, j], [p, q]) = self.edge(axis, ends);
                let (u, v) = (N::difference(q[j], p[j]), N::difference(p[i], q[i]));
                let x = N::difference(from[i], p[i]) - N::of(self.half[i].copysign(q[j] - p[j]));
                let y = N::difference(from[j], p[j]) - N::of(self.half[j].copysign(p[i] - q[i]));
                let speed = u.clone() * N::difference(from[i], to[i])
                    + v.clone() * N::difference(from[j], to[j]);
                [u * x + v * y, speed]
            }
        };
        [gap, speed]
    }

    /// Perpendicular to a facet, away from the sum.
    fn outward(&self, facet: Facet) -> [Scaled; 3] {
        match facet {
            Facet::Plane { is_front } => {
                let front = values!(N => triangle::normal::<N>(self.triangle().0));
                if is_front { front } else { front.map(|component| -component) }
            }
            Facet::Face(face) => face.normal().map(Scaled::of),
            Facet::Edges { axis, ends } => {
                let (([i, j], [p, q]), mut outward) = (self.edge(axis, ends), [Scaled::ZERO; 3]);
                [outward[i], outward[j]] =
                    values!(N => [N::difference(q[j], p[j]), N::difference(p[i], q[i])]);
                outward
            }
        }
    }

    fn normal(&self, facet: Facet) -> Vec3 {
        match facet {
            Facet::Face(face) => face.normal(),
            _ => unit(self.outward(facet)).expect("a facet has a direction"),
        }
    }

    /// Whether the path crosses the plane of `a` before that of `b`, given that their speeds have one
    /// sign; otherwise whether it does so after.
    #[inline(always)]
    fn is_before(&self, a: &Passage, b: &Passage) -> bool {
        climb!(climb_for_sign, self, [p, q] = a, [r, s] = b => p * s - r * q).is_lt()
    }

    /// `None` for a miss, `Some(None)` for an overlap, or else the facet that is entered, and when.
    pub fn enter(&self) -> Option<Option<(Facet, f64)>> {
        let (mut entry, mut exit) = (None, None);
        self.each_facet(
            #[inline(always)]
            |facet| {
                let it = Passage(facet, self.terms(facet));
                let starts_out = climb!(climb_for_sign, self, [gap, _] = it => gap).is_ge();
                let ends_out =
                    climb!(climb_for_sign, self, [gap, speed] = it => gap - speed).is_ge();
                match (starts_out, ends_out) {
                    (true, true) => return None,
                    (true, false) if entry.is_none_or(|last| self.is_before(&last, &it)) => {
                        entry = Some(it);
                    }
                    (false, true) if exit.is_none_or(|first| self.is_before(&it, &first)) => {
                        exit = Some(it);
                    }
                    _ => {}
                }
                Some(())
            },
        )?;
        let Some(entry) = entry else { return Some(None) };
        if exit.is_some_and(|exit| !self.is_before(&exit, &entry)) {
            return None;
        }
        let gap = climb!(Estimate::climb, self, [gap, _] = entry => gap);
        let speed = climb!(Estimate::climb, self, [_, speed] = entry => speed);
        let is_reached = |t: f64| {
            let left = sign!(N => {
                let [gap, speed] = self.terms::<N>(entry.0);
                gap - N::of(t) * speed
            });
            left.is_ge()
        };
        Some(Some((entry.0, no_later(gap / speed, is_reached))))
    }

    /// The facet that a start within the sum is nearest to.
    fn nearest_facet(&self) -> Facet {
        let mut nearest: Option<(Scaled, Facet)> = None;
        self.each_facet(|facet| {
            let gap = value!(N => { let [gap, _] = self.terms::<N>(facet); gap });
            let depth = gap * gap / norm_squared(self.outward(facet));
            if nearest.is_none_or(|(least, _)| depth.compare(least).is_lt()) {
                nearest = Some((depth, facet));
            }
            Some(())
        });
        nearest.expect("there are facets").1
    }

    /// The direction in which a start within the sum leaves it soonest.
    pub fn way_out(&self) -> Vec3 {
        self.normal(self.nearest_facet())
    }

    /// The values where the path enters through a facet, or else in an overlap.
    pub fn surface(&self, entry: Option<Facet>, t: f64) -> Surface {
        let facet = entry.unwrap_or_else(|| self.nearest_facet());
        let (center, normal) = (self.sweep.center_at(t), self.normal(facet));
        let Aabb { min: low, max: high } = self.bounds;
        let corner = |axis: usize| center[axis] - self.half[axis].copysign(normal[axis]);
        let mut point = match (entry, self.triangle) {
            (_, None) => [0, 1, 2].map(|axis| {
                let least = max(low[axis], center[axis] - self.half[axis]);
                least.midpoint(min(high[axis], center[axis] + self.half[axis]))
            }),
            (Some(Facet::Plane { .. }), _) if normal.iter().all(|it| it.abs() > 1e-9) => {
                [corner(0), corner(1), corner(2)]
            }
            (Some(Facet::Edges { axis, ends }), _) => {
                let ([i, j], [p, q]) = self.edge(axis, ends);
                // The edge runs faster along the axis that its normal has less of.
                let axis = if normal[i].abs() < normal[j].abs() { i } else { j };
                patch::on_edge([*p, *q], axis, corner(axis))
            }
            (Some(Facet::Face(face)), Some((triangle, _))) => {
                patch::lone_corner(triangle, face.axis(), face.plane(&self.bounds))
                    .unwrap_or_else(|| patch::middle(triangle, self.sweep, center))
            }
            (_, Some((triangle, _))) => patch::middle(triangle, self.sweep, center),
        };
        if let Some(Facet::Face(face)) = entry {
            point[face.axis()] = face.plane(&self.bounds);
        }
        let point = [0, 1, 2].map(|axis| point[axis].clamp(low[axis], high[axis]));
        let face =
            if let (Facet::Face(face), true) = (facet, self.is_box) { Some(face) } else { None };
        Surface { point, normal, uv: None, face }
    }
}
