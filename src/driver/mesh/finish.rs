//! The values of a mesh's hit: its normal and its point.

use std::cmp::Ordering::{Equal, Greater, Less};

use super::search::TIE;
use super::{FaceHit, MeshRow};
use crate::exact::Scaled;
use crate::memory::{self, List};
use crate::predicate::clash::Gap;
use crate::predicate::mesh::{Arrival, ExactVector, Obstacle, Pair, SeparatingAxis, way_out};
use crate::predicate::sweep::{EARLINESS, RoundPair};
use crate::predicate::{onto_surface, unit};
use crate::primitive::{Aabb, BoxFace, Capsule, Kind, Triangle};
use crate::query::Impact;
use crate::scene::Faces;
use crate::scene::Name;
use crate::vector::{Each, Vec3, add, max_abs, scale, sub};

/// The most tied pairs that have a say in the normal.
const VOTERS: usize = 24;

/// Allows for the error of a point of contact, relative to its coordinates. Only votes depend on it.
const POINT_ERROR: f64 = 1e-13;

impl MeshRow<'_> {
    /// The impact of a hit that is no overlap. `ties` are all hits at its time.
    pub(super) fn contact(&self, first: FaceHit, ties: &[FaceHit]) -> memory::Result<Impact> {
        let (shape, mut neighbours) = (self.scene.shape(first.name), List::default());
        let surface = match (Obstacle::new(&shape, self.path), first.face) {
            (Some(Obstacle::Round(capsule)), Some(face)) => {
                RoundPair::new(self.mesh.face(face), &capsule, self.path.from, self.path.to)
                    .contact()
            }
            (Some(Obstacle::Round(_) | Obstacle::Flat(_)) | None, _) => {
                self.vote(first, &ties[..ties.len().min(VOTERS)], &mut neighbours)
            }
        };
        neighbours.check()?;
        let (normal, point) =
            surface.unwrap_or_else(|| (self.backwards(), self.shared_point(first)));
        Ok(self.impact_of(first, normal, onto_surface(point, &shape)))
    }

    /// Where a vertex meets an edge or another vertex, each pair there has several normals, and some
    /// lead into a neighbouring face. Of those that are exactly first, this takes the one that the most
    /// pairs agree on: the tied ones, and those of the mover's other faces at that point, which it puts in `neighbours`.
    fn vote(
        &self,
        first: FaceHit,
        ties: &[FaceHit],
        neighbours: &mut List<[Vec3; 3]>,
    ) -> Option<(Vec3, Vec3)> {
        let polytope =
            |touch: &FaceHit| match Obstacle::new(&self.scene.shape(touch.name), self.path)? {
                Obstacle::Flat(polytope) => Some(polytope),
                Obstacle::Round(_) => None,
            };
        let polytopes: Vec<_> =
            ties.iter().filter_map(|it| Some((it.name, it.face?, polytope(it)?))).collect();
        let pairs = || {
            polytopes
                .iter()
                .map(|(name, face, polytope)| (*name, Pair::new(self.mesh.face(*face), polytope)))
        };
        let least = first.t * (1.0 - TIE - EARLINESS);
        let mut earliest: Vec<(Arrival, Pair)> = Vec::new();
        for (_, pair) in pairs().filter(|(name, _)| *name == first.name) {
            let arrivals = pair.last_arrivals(least);
            let Some(arrival) = arrivals.first() else { continue };
            match earliest.first().map_or(Equal, |(other, _)| arrival.compare(other, &self.path)) {
                Less => earliest.clear(),
                Equal => {}
                Greater => continue,
            }
            earliest.extend(arrivals.into_iter().map(|arrival| (arrival, pair)));
        }
        earliest.dedup_by_key(|(arrival, _)| arrival.axis);
        let (arrival, pair) = earliest.first()?;
        let point = pair.point(first.t);
        if earliest.len() == 1 {
            return Some((arrival.axis.unit()?, point));
        }
        self.mesh.faces_in(self.around(point, first.t), &mut |_, face| neighbours.push(face));
        let voters = || {
            let others = neighbours.iter().map(|&face| Pair::new(face, pair.polytope));
            pairs().map(|(_, pair)| pair).chain(others)
        };
        let mut best: Option<(usize, SeparatingAxis, usize)> = None;
        for (at, &(Arrival { axis, .. }, _)) in earliest.iter().enumerate() {
            let votes = voters().filter(|it| it.arrival(axis, least).is_some()).count();
            if best.is_none_or(|best| votes > best.0) {
                best = Some((votes, axis, at));
            }
            if votes == polytopes.len() + neighbours.len() {
                break;
            }
        }
        let (_, axis, at) = best?;
        Some((axis.unit()?, if at == 0 { point } else { earliest[at].1.point(first.t) }))
    }

    /// A box of the mover's own space that holds a `point` of contact at `t`, whatever their errors.
    fn around(&self, point: Vec3, t: f64) -> Aabb {
        let step = scale(self.path.rounded(), t);
        let at = sub(sub(point, self.path.from), step);
        let size = max_abs(point) + max_abs(self.path.from);
        let error = [(max_abs(at) + max_abs(step)) * TIE + size * POINT_ERROR; 3];
        Aabb { min: sub(at, error), max: add(at, error) }
    }

    /// The impact of an overlap. Its normal is the shorter way out for the box around the mesh.
    pub(super) fn overlap(&self, touch: FaceHit) -> Impact {
        let normal =
            way_out(&self.scene.shape(touch.name), self.mesh.tight_bounds(), self.path.from);
        let normal = normal.unwrap_or_else(|| self.backwards());
        self.impact_of(FaceHit { overlapped: true, ..touch }, normal, self.shared_point(touch))
    }

    /// A point that the mover and the primitive share at the start.
    fn shared_point(&self, touch: FaceHit) -> Vec3 {
        let (shape, position) = (self.scene.shape(touch.name), self.path.from);
        let obstacle = Obstacle::new(&shape, ExactVector { from: position, to: position });
        match (
            obstacle.expect("a triangle that is hit has area"),
            touch.face.map(|face| self.mesh.face(face)),
        ) {
            (Obstacle::Flat(polytope), Some(face)) => Pair::new(face, &polytope).point(0.0),
            (Obstacle::Flat(polytope), None) => polytope.corners()[0],
            (Obstacle::Round(capsule), Some(face)) => {
                let finite = |point: Vec3| point.each(|at| at.clamp(f64::MIN, f64::MAX));
                let axis = Capsule {
                    ends: capsule.ends.each(|end| finite(sub(end, position))),
                    radius: 0.0,
                };
                let gap = Gap::of_capsule(&axis, &Triangle { corners: face }.into(), f64::INFINITY);
                finite(add(gap.map_or(face[0], |it| it.points[1]), position))
            }
            (Obstacle::Round(capsule), None) => capsule.ends[0],
        }
    }

    /// The direction against the motion, or up if there is none.
    fn backwards(&self) -> Vec3 {
        let back = sub(self.path.from.each(Scaled::of), self.path.to.each(Scaled::of));
        unit(back).unwrap_or([0.0, 0.0, 1.0])
    }

    fn impact_of(&self, touch: FaceHit, normal: Vec3, point: Vec3) -> Impact {
        let Name { object, instance, primitive } = touch.name;
        let face = (self.scene.kind(touch.name) == Kind::Box).then(|| BoxFace::nearest_to(normal));
        // Adding zero turns `-0.0` into `0.0`.
        let normal = normal.each(|component| component + 0.0);
        Impact {
            t: touch.t,
            object,
            instance,
            primitive,
            overlapped: touch.overlapped,
            normal,
            point,
            face,
        }
    }
}
