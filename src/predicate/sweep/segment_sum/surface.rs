//! The normal and the point where a capsule touches or overlaps something.

use super::guess::{Foot, MARGIN, RoundedCore, share};
use super::{FaceEntry, SegmentSum};
use crate::exact::{Number, Scaled, value, values};
use crate::predicate::formulas::{blend, point_towards, unit};
use crate::predicate::sweep::approach::Flat;
use crate::predicate::sweep::rounded_polygon::{Polygon, SumPolygon};
use crate::predicate::sweep::voronoi::{Depth, Outward, VoronoiRegions};
use crate::primitive::{Sphere, Triangle};
use crate::vector::{
    Each, Vec3, add, cross, dot, max, max_abs, min, norm_squared, normalize, perpendicular, scale,
    sub,
};

/// An axis that leaves a triangle's plane at a smaller slope touches it along a line.
const PARALLEL: f64 = 1e-13;

/// A normal that leans along an obstacle's axis by more than this (2^-27) is that of an end's ball. One that leans less
/// leads from any point of the axis to within a rounding of the surface.
const LEANING: f64 = 1.0 / (1 << 27) as f64;

impl SegmentSum {
    /// The point of the obstacle's surface at an entry. Of a line of contact with a face, it is the point nearest to the
    /// middle of a moving capsule.
    pub fn point(&self, FaceEntry { t, normal, face, .. }: FaceEntry) -> Vec3 {
        let core = RoundedCore::new(self);
        let contact = sub(scale(core.motion, t), scale(normal, core.radius));
        let foot = core.foot(face.into(), contact);
        let [mut center, _] = self.parts(foot);
        if self.axis_moves && self.count > 2 {
            let vertices = self.faces[foot.face];
            let along = if vertices[0] % 2 == vertices[vertices.len() - 1] % 2 {
                f64::from(vertices[0] % 2)
            } else {
                foot.shares[1]
            };
            let start = sub(add(contact, foot.gap), scale(core.axis, along));
            let moved = (2.0 * along - 1.0)
                * self.share_within(&core, start, scale(core.axis, along - 0.5));
            center = add(center, scale(self.axis[1], moved));
        }
        // The foot is only as good as `t`, which on a long path may be too little to tell an end from the side.
        let center = self.end_towards(normal).unwrap_or(center);
        point_towards(&Sphere { center, radius: self.path.radii[1] }, normal)
    }

    /// The end whose ball has this `normal`, if the obstacle is a capsule and that is not its side's.
    fn end_towards(&self, normal: Vec3) -> Option<Vec3> {
        let ends = match (self.axis_moves, self.count) {
            (false, _) => self.axis,
            (true, 2) => [self.corners[0], self.corners[1]],
            _ => return None,
        };
        let lean = dot(normal, normalize(sub(ends[1], ends[0]))?);
        (lean.abs() > LEANING).then(|| ends[usize::from(lean > 0.0)])
    }

    /// How much of a `step` stays in the triangle or the box, from a point of its surface.
    fn share_within(&self, core: &RoundedCore, start: Vec3, step: Vec3) -> f64 {
        // A linear function that is not negative within, and how much the step lessens it.
        let limit = |most: f64, (level, fall): (f64, f64)| {
            if fall > 0.0 { min(most, share(level, fall)) } else { most }
        };
        let Some(normal) = core.normal() else {
            let [first, last] = [core.corners[0], core.corners[7]];
            let bound = |at: usize| {
                if step[at] > 0.0 { max(first[at], last[at]) } else { min(first[at], last[at]) }
            };
            return (0..3)
                .map(|at| ((bound(at) - start[at]) * step[at].signum(), step[at].abs()))
                .fold(1.0, limit);
        };
        if dot(normal, step).abs() >= PARALLEL * max_abs(normal) * max_abs(step) {
            return 0.0;
        }
        let inward = |at: usize| cross(normal, sub(core.corners[(at + 1) % 3], core.corners[at]));
        (0..3)
            .map(|at| (dot(inward(at), sub(start, core.corners[at])), -dot(inward(at), step)))
            .fold(1.0, limit)
    }

    /// The point of the obstacle's core and the reflected one of the mover's that a point of a face is the sum of.
    fn parts(&self, Foot { face, shares: [u, v], .. }: Foot) -> [Vec3; 2] {
        let vertices = self.faces[face];
        let corners = [0, 1, vertices.len() - 1].each(|at| self.vertex(vertices[at]));
        [corners.each(|it| it.at), corners.each(|it| it.shift)]
            .each(|corners| blend(&Triangle { corners }, [1.0 - u - v, u, v]))
    }

    /// The direction in which a start within the sum leaves it soonest, and a point that the two share. `guess` is the
    /// face that is tried first.
    pub fn way_out(&self, guess: u8) -> (Vec3, Vec3) {
        let core = RoundedCore::new(self);
        let (normal, is_pierced) = match self.outward(guess.into()) {
            Some(normal) => (normal, false),
            None => (self.way_out_of_core(), self.holds_start()),
        };
        let [theirs, reflected] =
            if is_pierced { self.piercing(&core) } else { self.parts(core.nearest([0.0; 3])) };
        let ours = sub(self.path.from, reflected).each(|at| at.clamp(f64::MIN, f64::MAX));
        let [own, other] = self.path.radii.each(Scaled::of);
        let towards = (other / (own + other)).to_f64();
        (normal, blend(&Triangle { corners: [theirs, ours, ours] }, [1.0 - towards, towards, 0.0]))
    }

    /// The direction from the core to the start, unless that is in it.
    fn outward(&self, guess: usize) -> Option<Vec3> {
        let mut best: Option<(f64, Vec3)> = None;
        for face in self.faces_from(guess) {
            let core = self.rounded(face);
            let region = core.first();
            let normal = core.ask(region, Outward)?;
            let Some(rise) = self.rise(face, &core, region, normal) else { return Some(normal) };
            best = best.filter(|it| it.0 <= rise).or(Some((rise, normal)));
        }
        best.filter(|_| !self.holds_start()).map(|it| it.1)
    }

    /// How far a start within the sum is from its surface. `guess` is the face that is tried first.
    pub fn depth(&self, guess: u8) -> Scaled {
        let mut most = Scaled::ZERO;
        for face in self.faces_from(guess.into()) {
            let core = self.rounded(face);
            let region = core.first();
            let depth = core.ask(region, Depth);
            if core
                .ask(region, Outward)
                .is_none_or(|it| self.rise(face, &core, region, it).is_none())
            {
                return depth;
            }
            most = std::cmp::max_by(most, depth, |a, b| a.compare(*b));
        }
        match self.nearest_plane().filter(|_| self.holds_start()) {
            Some((square, _)) => self.path.radius() + square.sqrt(),
            None => most,
        }
    }

    /// The face whose plane is nearest to the start, after the square of that distance.
    fn nearest_plane(&self) -> Option<(Scaled, SumPolygon)> {
        let planes =
            (0..self.faces.len()).map(|face| self.polygon(face)).filter(|it| it.plane().has_area());
        let depths = planes.map(|polygon| {
            let plane = polygon.plane();
            let height = value!(N => plane.height(plane.offset::<N>(self.path.from)));
            (height * height / norm_squared(values!(N => plane.front::<N>())), polygon)
        });
        depths.min_by(|a, b| a.0.compare(b.0))
    }

    /// The normal of the face whose plane is nearest. A core with no volume is left against the motion.
    fn way_out_of_core(&self) -> Vec3 {
        let normal =
            self.nearest_plane().and_then(|(_, polygon)| match self.inner_side(&polygon) {
                side if side.is_eq() => polygon.plane().normal(&self.path),
                side => polygon.plane().side(side.is_lt()),
            });
        normal.unwrap_or_else(|| {
            // The core is a segment, or a point.
            let [first, last] = [self.corners[0], self.corners[self.count - 1]];
            let [from, to] = if self.axis[0] == self.axis[1] { [first, last] } else { self.axis };
            let back = unit(values!(N => cross(cross(self.path.motion::<N>(), N::between(from, to)), N::between(from, to))));
            back.or_else(|| unit(values!(N => N::between(from, to))).map(perpendicular)).unwrap_or([0.0, 0.0, 1.0])
        })
    }

    /// As [`parts`](Self::parts), for a point where the axis passes through the triangle or the box.
    fn piercing(&self, core: &RoundedCore) -> [Vec3; 2] {
        let along = match core.normal() {
            Some(_) => {
                // The axis may be within a rounding of the triangle's plane.
                let [first, second] = [0, 1].each(|end| {
                    let polygon = self.polygon(end);
                    value!(N => polygon.plane().height(polygon.plane().offset::<N>(self.path.from)))
                        .abs()
                });
                (first / (first + second)).to_f64()
            }
            None => {
                // The slabs are widened, since the axis may be within a rounding of a face.
                let size = max_abs([core.axis, core.corners[0], core.corners[7]].each(max_abs));
                let slabs = (0..3).filter(|&at| core.axis[at] != 0.0);
                let ends = slabs.map(|at| {
                    let pad = (MARGIN * size).copysign(core.axis[at]);
                    [core.corners[7][at] + pad, core.corners[0][at] - pad]
                        .each(|plane| share(-plane, core.axis[at]))
                });
                let [entry, exit] =
                    ends.fold([0.0, 1.0], |all, it| [max(all[0], it[0]), min(all[1], it[1])]);
                entry.midpoint(exit)
            }
        };
        let on_axis = blend(
            &Triangle { corners: [self.axis[0], self.axis[1], self.axis[1]] },
            [1.0 - along, along, 0.0],
        );
        let rest = sub(self.path.from, on_axis).each(|at| at.clamp(f64::MIN, f64::MAX));
        if self.axis_moves { [rest, on_axis] } else { [on_axis, rest] }
    }
}
