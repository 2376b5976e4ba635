//! How a primitive can meet a closed mesh's interior although no face enters it.
//!
//! In the mover's eyes the primitive sweeps a convex set `P`. Either `P` starts within the interior, or it
//! has no volume and comes in exactly through an edge or a vertex.

use super::search::MeshSearch;
use super::{FaceHit, MeshRow};
use crate::predicate::mesh::{
    ExactOffset, ExactVector, Obstacle, Pair, PerturbedPoint, SeparatingAxis,
};
use crate::primitive::{Aabb, Shape};
use crate::scene::{Faces, Name, PairVisitor, Placed};
use crate::vector::Each;

impl MeshSearch<'_> {
    /// Notes the primitives that are within the mover at the start, or lie on it and are pushed in.
    pub(super) fn look_inside(&mut self) {
        let start = ExactVector { to: self.path.from, ..self.path };
        self.each_cell(start, &mut Self::look_inside_at);
    }

    fn look_inside_at(&mut self, placed: &Placed) {
        let (region, view) = (self.row.mesh.bounds_at(self.path.from), placed.view());
        for tree in &placed.cell.trees {
            if self.limit() < 0.0 {
                return;
            }
            view.nodes(tree).near(&view.frame, region, &mut |link| {
                for &id in &tree.ids[link.slots()] {
                    let shape = placed.shape(id);
                    let Aabb { min, max } = shape.core();
                    let fits = (0..3)
                        .all(|axis| min[axis] >= region.min[axis] && max[axis] <= region.max[axis]);
                    // Anything else that sticks out is found at the surface, but a wire only where it goes in.
                    let is_wire = (0..3).filter(|&axis| min[axis] < max[axis]).count() == 1
                        || matches!(shape, Shape::Capsule(it) if it.radius == 0.0);
                    if (fits || is_wire)
                        && let Some(touch) =
                            self.name(placed, id).and_then(|it| self.start_inside(it))
                    {
                        self.refined = true;
                        self.note(touch);
                    }
                }
            });
        }
    }

    fn start_inside(&self, name: Name) -> Option<FaceHit> {
        let (shape, mesh, position) = (self.shape(name)?, self.row.mesh, self.path.from);
        let within = FaceHit { t: 0.0, overlapped: true, name, face: None };
        let polytope = match Obstacle::new(&shape, self.path)? {
            Obstacle::Flat(polytope) => polytope,
            Obstacle::Round(capsule) => {
                let center = PerturbedPoint {
                    point: capsule.ends[0],
                    position,
                    perturbations: &ExactVector::UNITS,
                    stop: None,
                };
                return mesh.holds(&center).then_some(within);
            }
        };
        let (basis, dimension) = polytope.swept_basis();
        let swept = PerturbedPoint {
            point: polytope.corners()[0],
            position,
            perturbations: &basis[..dimension],
            stop: None,
        };
        let resting = PerturbedPoint { perturbations: polytope.basis(), ..swept };
        if !mesh.holds(&swept) {
            return None;
        }
        if dimension == polytope.dimension || mesh.holds(&resting) {
            return Some(within);
        }
        let face =
            mesh.face_at(&resting, |face| SeparatingAxis::normal(face).along(&self.path).is_ne());
        Some(FaceHit { overlapped: false, face, ..within })
    }
}

impl MeshRow<'_> {
    /// Whether `P` passes into the interior at the border of a face that it touches at most.
    pub(super) fn cuts_in(&self, pair: &Pair) -> bool {
        match pair.polytope.swept_basis() {
            ([line, ..], 1) => self.pierces(pair, line),
            ([first, second, _], 2) => self.slices(pair, SeparatingAxis(first, second)),
            _ => false,
        }
    }

    /// `P` is a segment along `line`: whether it goes on into the interior from where it meets the face.
    fn pierces(&self, pair: &Pair, line: ExactVector) -> bool {
        let (corners, path) = (pair.polytope.corners(), pair.polytope.path);
        let end = ExactOffset {
            point: corners[corners.len() - 1],
            position: path.to,
            vertex: pair.face[0],
        };
        let beyond = PerturbedPoint {
            point: corners[0],
            position: path.from,
            perturbations: &[line],
            stop: Some(pair.face),
        };
        SeparatingAxis::normal(pair.face).across(&end).is_ne()
            && pair.cone().is_some()
            && self.mesh.holds(&beyond)
    }

    /// `P` is flat: whether it holds a stretch of one of the face's edges off its own border, with the
    /// interior just beside that edge.
    fn slices(&self, pair: &Pair, plane: SeparatingAxis) -> bool {
        let (SeparatingAxis(first, second), polytope) = (plane, pair.polytope);
        let is_in_plane = |vertex| {
            plane
                .across(&ExactOffset {
                    point: polytope.corners()[0],
                    position: polytope.path.from,
                    vertex,
                })
                .is_eq()
        };
        let edge = match (pair.face.each(is_in_plane), ExactVector::around(pair.face)) {
            ([true, true, false], [edge, _, _])
            | ([false, true, true], [_, edge, _])
            | ([true, false, true], [_, _, edge]) => edge,
            _ => return false,
        };
        let is_parallel =
            |side: &SeparatingAxis| side.along(&first).is_eq() && side.along(&second).is_eq();
        if edge.is_zero() || !pair.cone().is_some_and(|sides| sides.iter().all(is_parallel)) {
            return false;
        }
        let sideways = if SeparatingAxis(edge, first).is_zero() { second } else { first };
        let beside = [[edge, sideways], [edge, -sideways], [-edge, sideways], [-edge, -sideways]];
        beside.iter().any(|perturbations| {
            self.mesh.holds(&PerturbedPoint {
                point: perturbations[0].from,
                position: [0.0; 3],
                perturbations,
                stop: None,
            })
        })
    }
}
