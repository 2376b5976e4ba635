//! The values of a mesh's hit: its normal and its point.

use std::cmp::Ordering::{Equal, Greater, Less};

use super::Row;
use super::search::{TIE, Touch};
use crate::exact::Scaled;
use crate::geom::{Aabb, BoxFace, Shape};
use crate::predicate::mesh::{Arrival, Arrow, Axis, BallPair, Hull, Pair};
use crate::predicate::sweep::EARLINESS;
use crate::predicate::{Foot, unit};
use crate::query::Impact;
use crate::vector::{Vec3, add, dot, max_abs, scale, sub};

/// The most tied pairs that have a say in the normal.
const VOTERS: usize = 24;

/// Allows for the error of a point of contact, relative to its coordinates. Only votes depend on it.
const POINT_ERROR: f64 = 1e-13;

impl Row<'_> {
    /// The impact of a hit that is no overlap. `ties` are all hits at its time.
    pub(super) fn contact(&self, first: Touch, ties: Vec<Touch>) -> Impact {
        let shape = self.world.bodies.shape(first.id);
        let surface = match (shape, first.face) {
            (Shape::Sphere(ball), Some(face)) if ball.radius > 0.0 => {
                let entry = BallPair { face: self.mesh.face(face), ball, path: self.path }.entry();
                entry.map(|(_, normal)| (normal, add(ball.center, scale(normal, ball.radius))))
            }
            _ => self.vote(first, &ties[..ties.len().min(VOTERS)]),
        };
        let (normal, point) =
            surface.unwrap_or_else(|| (self.backwards(), self.shared_point(first)));
        self.impact_of(first, normal, point)
    }

    /// Where a vertex meets an edge or another vertex, each pair there has several normals, and some
    /// lead into a neighbouring face. Of those that are exactly first, this takes the one that the most
    /// pairs agree on: the tied ones, and those of the mover's other faces at that point.
    fn vote(&self, first: Touch, ties: &[Touch]) -> Option<(Vec3, Vec3)> {
        let hull = |touch: &Touch| Hull::new(&self.world.bodies.shape(touch.id), self.path);
        let hulls: Vec<_> =
            ties.iter().filter_map(|it| Some((it.id, it.face?, hull(it)?))).collect();
        let pairs =
            || hulls.iter().map(|(id, face, hull)| (*id, Pair::new(self.mesh.face(*face), hull)));
        let least = first.t * (1.0 - TIE - EARLINESS);
        let mut earliest: Vec<(Arrival, Pair)> = Vec::new();
        for (_, pair) in pairs().filter(|(id, _)| *id == first.id) {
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
        let mut voters: Vec<Pair> = pairs().map(|(_, pair)| pair).collect();
        let around = self.around(point, first.t);
        self.mesh.faces_in(around, |_, face| voters.push(Pair::new(face, pair.hull)));
        let mut best: Option<(usize, Axis, usize)> = None;
        for (at, &(Arrival { axis, .. }, _)) in earliest.iter().enumerate() {
            let votes = voters.iter().filter(|it| it.arrival(axis, least).is_some()).count();
            if best.is_none_or(|best| votes > best.0) {
                best = Some((votes, axis, at));
            }
            if votes == voters.len() {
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
    pub(super) fn overlap(&self, touch: Touch) -> Impact {
        let Aabb { min, max } = self.mesh.bounds();
        let (position, exact) = (self.path.from.map(Scaled::of), |it: Vec3| it.map(Scaled::of));
        let half = |sum| scale(sum, Scaled::of(0.5));
        let from =
            |point: Vec3| add(sub(position, exact(point)), half(add(exact(min), exact(max))));
        let normal = match self.world.bodies.shape(touch.id) {
            Shape::Triangle(triangle) => Axis::normal(triangle.corners).unit().map(|front| {
                let is_behind = dot(exact(front), from(triangle.corners[0])).sign().is_lt();
                if is_behind { scale(front, -1.0) } else { front }
            }),
            Shape::Sphere(ball) => unit(from(ball.center)),
            Shape::Box(aabb) => {
                let (low, high, reach) =
                    (from(aabb.min), from(aabb.max), half(sub(exact(max), exact(min))));
                let depth = |face: &BoxFace| {
                    reach[face.axis()]
                        + if face.is_max() { -high[face.axis()] } else { low[face.axis()] }
                };
                BoxFace::ALL
                    .iter()
                    .min_by(|a, b| depth(a).compare(depth(b)))
                    .map(|face| face.normal())
            }
        };
        let normal = normal.unwrap_or_else(|| self.backwards());
        self.impact_of(Touch { overlapped: true, ..touch }, normal, self.shared_point(touch))
    }

    /// A point that the mover and the primitive share at the start.
    fn shared_point(&self, touch: Touch) -> Vec3 {
        let (shape, position) = (self.world.bodies.shape(touch.id), self.path.from);
        let hull = Hull::new(&shape, Arrow { from: position, to: position });
        match (shape, hull, touch.face.map(|face| self.mesh.face(face))) {
            (_, Some(hull), Some(face)) => Pair::new(face, &hull).point(0.0),
            (_, Some(hull), None) => hull.corners()[0],
            (Shape::Sphere(ball), _, Some(face)) => {
                let finite = |point: Vec3| point.map(|at| at.clamp(f64::MIN, f64::MAX));
                let (center, [a, b, c]) = (finite(sub(ball.center, position)), face);
                let foot = Foot::of(center, &crate::geom::Triangle::new(a, b, c).into());
                finite(add(foot.position(center), position))
            }
            (Shape::Sphere(ball), ..) => ball.center,
            _ => unreachable!("a triangle that is hit has area"),
        }
    }

    /// The direction against the motion, or up if there is none.
    fn backwards(&self) -> Vec3 {
        let back = sub(self.path.from.map(Scaled::of), self.path.to.map(Scaled::of));
        unit(back).unwrap_or([0.0, 0.0, 1.0])
    }

    fn impact_of(&self, touch: Touch, normal: Vec3, point: Vec3) -> Impact {
        let (object, primitive) = self.world.bodies.resolve(touch.id);
        let face =
            matches!(self.world.bodies.shape(touch.id), Shape::Box(_)).then(|| {
                let axis = (1..3).fold(0, |best, axis| {
                    if normal[axis].abs() > normal[best].abs() { axis } else { best }
                });
                BoxFace::new(axis, normal[axis] > 0.0)
            });
        // Adding zero turns `-0.0` into `0.0`.
        let normal = normal.map(|component| component + 0.0);
        Impact { t: touch.t, object, primitive, overlapped: touch.overlapped, normal, point, face }
    }
}
