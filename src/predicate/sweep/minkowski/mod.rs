//! A box against a triangle, a box, a segment or a point.
//!
//! The Minkowski sum is a polyhedron, and the centre is in its interior when it is strictly behind every
//! facet: from the last that the path enters to the first that it leaves.

mod clear;
mod entry;
mod support;
mod surface;
#[cfg(test)]
mod tests;

use std::cmp::Ordering::Equal;

pub(super) use support::SupportEntry;

use crate::exact::{Number, sign};
use crate::geom::Sweep;
use crate::predicate::formulas;
use crate::primitive::{Aabb, BoxFace, Kind, Shape, Triangle};
use crate::vector::{Each, Vec3, dot, sub};

/// The two other axes, counter-clockwise about each.
const ACROSS: [[usize; 2]; 3] = [[1, 2], [2, 0], [0, 1]];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Facet {
    /// A corner of the mover meets the triangle's front, or its back.
    Plane { is_front: bool },
    /// A face of the mover meets this side of the obstacle's bounds.
    Face(BoxFace),
    /// An edge of the mover along `axis` meets the edge between two corners of the triangle. Seen from
    /// the positive end of the axis, the triangle is on that edge's left.
    Edges { axis: u8, ends: [u8; 2] },
}

pub(super) struct MinkowskiSum<'a> {
    sweep: &'a Sweep,
    half: Vec3,
    bounds: Aabb,
    is_box: bool,
    /// With the signs of its normal's components.
    triangle: Option<(&'a Triangle, Vec3)>,
    /// A capsule of no radius counts as a triangle that has these two corners.
    segment: Option<&'a [Vec3; 2]>,
}

impl<'a> MinkowskiSum<'a> {
    /// `None` for a triangle of no area.
    #[expect(clippy::clone_on_copy, reason = "the last type that `sign!` tries is not `Copy`")]
    #[inline(always)]
    pub fn new(sweep: &'a Sweep, shape: &'a Shape, bounds: Aabb) -> Option<Self> {
        let segment = if let Shape::Capsule(it) = shape { Some(&it.ends) } else { None };
        let minkowski =
            Self { is_box: shape.kind() == Kind::Box, segment, ..Self::of_box(sweep, bounds) };
        let Some(triangle) = shape.as_triangle() else { return Some(minkowski) };
        let signs = [
            sign!(N => formulas::normal::<N>(triangle)[0].clone()),
            sign!(N => formulas::normal::<N>(triangle)[1].clone()),
            sign!(N => formulas::normal::<N>(triangle)[2].clone()),
        ];
        let triangle = Some((triangle, signs.each(|sign| f64::from(sign as i8))));
        (signs != [Equal; 3]).then_some(Self { triangle, ..minkowski })
    }

    /// The sum of `bounds` and a moving box, or a moving sphere's centre.
    #[inline(always)]
    pub fn of_box(sweep: &'a Sweep, bounds: Aabb) -> Self {
        let half = sweep.body.core_and_radius().0;
        Self { sweep, half, bounds, is_box: true, triangle: None, segment: None }
    }

    /// Visits the facets, in the order that breaks ties, until `visit` returns `None`.
    #[inline(always)]
    fn each_facet(&self, mut visit: impl FnMut(Facet) -> Option<()>) -> Option<()> {
        if self.triangle.is_some() {
            visit(Facet::Plane { is_front: true })?;
            visit(Facet::Plane { is_front: false })?;
        }
        for axis in 0..3 {
            // A level triangle's plane stands for these.
            if self.triangle.is_none() || self.bounds.min[axis] < self.bounds.max[axis] {
                visit(Facet::Face(BoxFace::new(axis, false)))?;
                visit(Facet::Face(BoxFace::new(axis, true)))?;
            }
        }
        if let Some([p, q]) = self.segment {
            for axis in
                (0..3).filter(|&axis| ACROSS[usize::from(axis)].iter().all(|&at| p[at] != q[at]))
            {
                visit(Facet::Edges { axis, ends: [0, 1] })?;
                visit(Facet::Edges { axis, ends: [1, 0] })?;
            }
        }
        let Some((triangle, signs)) = self.triangle else { return Some(()) };
        // Where the triangle is seen edge on, or an edge along an axis, a facet would repeat one above.
        for axis in (0..3).filter(|&axis| signs[axis] != 0.0) {
            let ([i, j], turn) = (ACROSS[axis], usize::from(signs[axis] < 0.0));
            for corner in 0..3 {
                let [first, second] =
                    [[[0, 1], [1, 2], [2, 0]], [[1, 0], [2, 1], [0, 2]]][turn][corner];
                let [p, q] = [triangle.corners[first], triangle.corners[second]];
                if p[i] != q[i] && p[j] != q[j] {
                    visit(Facet::Edges { axis: axis as u8, ends: [first as u8, second as u8] })?;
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
        let corners: &[Vec3] =
            if let Some(ends) = self.segment { ends } else { &self.triangle().0.corners };
        let axes = ACROSS[usize::from(axis)];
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
                let gap = dot(offset, formulas::normal(triangle));
                let speed = dot(N::between(*to, *from), formulas::normal(triangle));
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
}
