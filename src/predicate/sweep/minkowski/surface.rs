//! The normal and the point of contact at a facet.

use super::{ACROSS, Facet, MinkowskiSum};
use crate::exact::{Number, Scaled, value, values};
use crate::predicate::sweep::patch;
use crate::predicate::{Surface, formulas, unit};
use crate::primitive::{Aabb, Triangle};
use crate::vector::{Each, Vec3, max, min, norm_squared, scale, sum_abs};

impl MinkowskiSum<'_> {
    /// Perpendicular to a facet, away from the sum.
    pub(super) fn outward(&self, facet: Facet) -> [Scaled; 3] {
        match facet {
            Facet::Plane { is_front } => {
                let front = values!(N => formulas::normal::<N>(self.triangle().0));
                if is_front { front } else { front.each(|component| -component) }
            }
            Facet::Face(face) => face.normal().each(Scaled::of),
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
            // The signs of a level triangle's normal are that normal.
            Facet::Plane { is_front } if sum_abs(self.triangle().1) == 1.0 => {
                scale(self.triangle().1, if is_front { 1.0 } else { -1.0 })
            }
            _ => unit(self.outward(facet)).expect("a facet has a direction"),
        }
    }

    /// The facet that a start within the sum is nearest to, after the square of its distance.
    fn nearest_facet(&self) -> (Scaled, Facet) {
        let mut nearest: Option<(Scaled, Facet)> = None;
        self.each_facet(|facet| {
            let gap = value!(N => { let [gap, _] = self.terms::<N>(facet); gap });
            let depth = gap * gap / norm_squared(self.outward(facet));
            if nearest.is_none_or(|(least, _)| depth.compare(least).is_lt()) {
                nearest = Some((depth, facet));
            }
            Some(())
        });
        nearest.expect("there are facets")
    }

    /// How far a start within the sum is from its surface.
    pub fn depth(&self) -> Scaled {
        self.nearest_facet().0.sqrt()
    }

    /// The direction in which a start within the sum leaves it soonest.
    pub fn way_out(&self) -> Vec3 {
        self.normal(self.nearest_facet().1)
    }

    /// The values where the path enters through a facet, or else in an overlap.
    pub fn surface(&self, entry: Option<Facet>, t: f64) -> Surface {
        let facet = entry.unwrap_or_else(|| self.nearest_facet().1);
        let (center, normal) = (self.sweep.center_at(t), self.normal(facet));
        let Aabb { min: low, max: high } = self.bounds;
        let corner = |axis: usize| center[axis] - self.half[axis].copysign(normal[axis]);
        let mut point = match (entry, self.triangle) {
            (Some(Facet::Edges { axis, ends }), _) => {
                let ([i, j], [p, q]) = self.edge(axis, ends);
                // The edge runs faster along the axis that its normal has less of.
                let (own, across) =
                    (usize::from(axis), if normal[i].abs() < normal[j].abs() { i } else { j });
                let point = patch::on_edge([*p, *q], across, corner(across));
                // Where the two edges are nearly parallel, rounding can put their crossing beyond the mover's.
                let within = min(
                    max(point[own], center[own] - self.half[own]),
                    center[own] + self.half[own],
                );
                if within != point[own] && (q[own] - p[own]).abs() > (q[across] - p[across]).abs() {
                    patch::on_edge([*p, *q], own, within)
                } else {
                    point
                }
            }
            (_, None) if self.segment.is_some() => {
                let corners = self.segment.map_or_else(Default::default, |&[a, b]| [a, b, b]);
                patch::middle(&Triangle { corners }, self.sweep, center)
            }
            (_, None) => [0, 1, 2].each(|axis| {
                let least = max(low[axis], center[axis] - self.half[axis]);
                least.midpoint(min(high[axis], center[axis] + self.half[axis]))
            }),
            (Some(Facet::Plane { .. }), _) if normal.iter().all(|it| it.abs() > 1e-9) => {
                [corner(0), corner(1), corner(2)]
            }
            (Some(Facet::Face(face)), Some((triangle, _))) => {
                let extreme = (face.axis(), face.plane(&self.bounds));
                patch::on_extreme(triangle, extreme, center, self.half)
                    .unwrap_or_else(|| patch::middle(triangle, self.sweep, center))
            }
            (_, Some((triangle, _))) => {
                let level = entry.and_then(|_| (0..3).find(|&axis| low[axis] == high[axis]));
                let on_level = |axes| match patch::covers(triangle, axes, center) {
                    true => Some(center),
                    false => patch::among_edges(triangle, axes, center, self.half),
                };
                level
                    .and_then(|axis| on_level(ACROSS[axis]))
                    .unwrap_or_else(|| patch::middle(triangle, self.sweep, center))
            }
        };
        if let Some(Facet::Face(face)) = entry {
            point[face.axis()] = face.plane(&self.bounds);
        }
        let point = [0, 1, 2].each(|axis| point[axis].clamp(low[axis], high[axis]));
        let face =
            if let (Facet::Face(face), true) = (facet, self.is_box) { Some(face) } else { None };
        Surface { point, normal, uv: None, face }
    }
}
