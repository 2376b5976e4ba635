//! How a primitive can meet a closed mesh's interior although no face enters it.
//!
//! In the mover's eyes the primitive sweeps a convex set `P`. Either `P` starts within the interior, or it
//! has no volume and comes in exactly through an edge or a vertex.

use super::Row;
use super::search::{MeshSearch, Touch};
use crate::geom::{Aabb, Shape};
use crate::predicate::mesh::{Arrow, Axis, Gap, Hull, Pair, Probe, bounds};

impl MeshSearch<'_> {
    /// Notes the primitives that are within the mover at the start, or lie on it and are pushed in.
    pub(super) fn look_inside(&mut self) {
        let Row { world, mesh, .. } = self.row;
        let region = mesh.bounds_at(self.path.from);
        for tree in &world.trees {
            if self.limit() < 0.0 {
                return;
            }
            tree.near(&world.frame, region, &mut |id| {
                let Aabb { min, max } = match world.bodies.shape(id) {
                    Shape::Triangle(triangle) => bounds(triangle.corners),
                    Shape::Sphere(ball) => Aabb { min: ball.center, max: ball.center },
                    Shape::Box(aabb) => aabb,
                };
                let fits = (0..3)
                    .all(|axis| min[axis] >= region.min[axis] && max[axis] <= region.max[axis]);
                // Anything else that sticks out is found at the surface, but a wire only where it goes in.
                let is_wire = (0..3).filter(|&axis| min[axis] < max[axis]).count() == 1;
                if (fits || is_wire)
                    && let Some(touch) = self.start_inside(id)
                {
                    self.refined = true;
                    self.note(touch);
                }
            });
        }
    }

    fn start_inside(&self, id: u32) -> Option<Touch> {
        let (shape, mesh, position) = (self.shape(id)?, self.row.mesh, self.path.from);
        let within = Touch { t: 0.0, overlapped: true, id, face: None };
        let Some(hull) = Hull::new(&shape, self.path) else {
            let Shape::Sphere(ball) = shape else { return None };
            let center = Probe { point: ball.center, position, nudges: &Arrow::UNITS, stop: None };
            return mesh.holds(&center).then_some(within);
        };
        let (basis, dimension) = hull.swept_basis();
        let swept =
            Probe { point: hull.corners()[0], position, nudges: &basis[..dimension], stop: None };
        let resting = Probe { nudges: hull.basis(), ..swept };
        if !mesh.holds(&swept) {
            return None;
        }
        if dimension == hull.dimension || mesh.holds(&resting) {
            return Some(within);
        }
        let face = mesh.face_at(&resting, |face| Axis::normal(face).along(&self.path).is_ne());
        Some(Touch { overlapped: false, face, ..within })
    }
}

impl Row<'_> {
    /// Whether `P` passes into the interior at the border of a face that it touches at most.
    pub(super) fn cuts_in(&self, pair: &Pair) -> bool {
        match pair.hull.swept_basis() {
            ([line, ..], 1) => self.pierces(pair, line),
            ([first, second, _], 2) => self.slices(pair, Axis(first, second)),
            _ => false,
        }
    }

    /// `P` is a segment along `line`: whether it goes on into the interior from where it meets the face.
    fn pierces(&self, pair: &Pair, line: Arrow) -> bool {
        let (corners, path) = (pair.hull.corners(), pair.hull.path);
        let end =
            Gap { point: corners[corners.len() - 1], position: path.to, vertex: pair.face[0] };
        let beyond = Probe {
            point: corners[0],
            position: path.from,
            nudges: &[line],
            stop: Some(pair.face),
        };
        Axis::normal(pair.face).across(&end).is_ne()
            && pair.cone().is_some()
            && self.mesh.holds(&beyond)
    }

    /// `P` is flat: whether it holds a stretch of one of the face's edges off its own border, with the
    /// interior just beside that edge.
    fn slices(&self, pair: &Pair, plane: Axis) -> bool {
        let (Axis(first, second), hull) = (plane, pair.hull);
        let is_in_plane = |vertex| {
            plane
                .across(&Gap { point: hull.corners()[0], position: hull.path.from, vertex })
                .is_eq()
        };
        let edge = match (pair.face.map(is_in_plane), Arrow::around(pair.face)) {
            ([true, true, false], [edge, _, _])
            | ([false, true, true], [_, edge, _])
            | ([true, false, true], [_, _, edge]) => edge,
            _ => return false,
        };
        let is_parallel = |side: &Axis| side.along(&first).is_eq() && side.along(&second).is_eq();
        if edge.is_zero() || !pair.cone().is_some_and(|sides| sides.iter().all(is_parallel)) {
            return false;
        }
        let sideways = if Axis(edge, first).is_zero() { second } else { first };
        let beside = [[edge, sideways], [edge, -sideways], [-edge, sideways], [-edge, -sideways]];
        beside.iter().any(|nudges| {
            self.mesh.holds(&Probe {
                point: nudges[0].from,
                position: [0.0; 3],
                nudges,
                stop: None,
            })
        })
    }
}
