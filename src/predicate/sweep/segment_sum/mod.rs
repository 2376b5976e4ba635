//! A capsule against any convex thing, whichever of the two moves.
//!
//! The Minkowski sum is all that lies within a radius of a *core*: the sum of the capsule's axis and a point, a
//! segment, a triangle or a box. From outside, the core is as near as its nearest face, and each of those is a
//! [`RoundedPolygon`]. Rounded arithmetic guesses the face. If the whole core is behind the plane of the contact with
//! that, no other needs a look. Derivation: docs/sweep-numerics.md, "Capsules".

mod guess;
mod surface;

use std::cmp::Ordering::{self, Equal};

use guess::RoundedCore;

use super::EARLINESS;
use super::approach::{Flat, Path, Point, Vertex};
use super::half_space::TILT;
use super::rounded_polygon::{Polygon, RoundedPolygon, SumPolygon, VoronoiRegion};
use super::voronoi::{Approach, Entry, Normal, Question, VoronoiRegions, approach};
use crate::exact::{Number, sign};
use crate::geom::{Convex, Sweep};
use crate::primitive::{Aabb, Capsule, Shape};
use crate::vector::{Each, Vec3, dot, max, max_abs, scale, sub};

/// A face's vertices in order. Vertex `2k + j` is the sum of corner `k` and end `j` of the axis.
type Face = &'static [u8];

const OF_POINT: &[Face] = &[&[0, 1]];
const OF_SEGMENT: &[Face] = &[&[0, 2, 3, 1]];
const OF_TRIANGLE: &[Face] = &[&[0, 2, 4], &[1, 3, 5], &[0, 2, 3, 1], &[2, 4, 5, 3], &[4, 0, 1, 5]];

/// A box's corner has a bit set for each axis on which it is on the side that the capsule's axis points to. The core has
/// three of its faces at each end, and one for each of the six edges between them.
const OF_BOX: &[Face] = &[
    &[0, 4, 12, 8],
    &[0, 8, 10, 2],
    &[0, 2, 6, 4],
    &[3, 7, 15, 11],
    &[5, 13, 15, 7],
    &[9, 11, 15, 13],
    &[4, 6, 7, 5],
    &[8, 10, 11, 9],
    &[2, 6, 7, 3],
    &[8, 12, 13, 9],
    &[2, 10, 11, 3],
    &[4, 12, 13, 5],
];

/// The core, and the path of the mover's position. What belongs to the mover is reflected in that position.
pub(super) struct SegmentSum {
    path: Path,
    axis: [Vec3; 2],
    /// The first [`count`](Self::count) are those of the other thing.
    corners: [Vec3; 8],
    count: usize,
    faces: &'static [Face],
    /// Whether the axis is the mover's, and the corners are the obstacle's.
    axis_moves: bool,
}

/// Where the path comes to the radius.
#[derive(Clone, Copy, Debug)]
pub(super) struct FaceEntry {
    pub t: f64,
    pub normal: Vec3,
    /// Whether the true normal is known to be exactly along an axis.
    pub is_level: bool,
    face: u8,
}

/// How near the path comes to the core. A start within the radius has the face that is about the nearest.
pub(super) enum SumApproach {
    StartsWithin(u8),
    Enters(FaceEntry),
    Touches,
    Misses,
}

impl SegmentSum {
    /// One of the two must be a capsule, and one must have a radius.
    #[inline]
    pub fn new(sweep: &Sweep, shape: &Shape) -> Self {
        let (half, radius) = sweep.body.core_and_radius();
        let path = |other| Path { from: sweep.from, to: sweep.to, radii: [radius, other] };
        let reflected = [scale(half, -1.0), half];
        match (sweep.body, shape) {
            (Convex::Sphere(_), Shape::Capsule(it)) => {
                Self::of(path(it.radius), it.ends, &[[0.0; 3]], false)
            }
            (Convex::Box(_), Shape::Capsule(it)) => {
                Self::of_box(path(it.radius), it.ends, Aabb { min: reflected[0], max: half }, false)
            }
            (_, Shape::Capsule(it)) => Self::of(path(it.radius), reflected, &it.ends, true),
            (_, Shape::Sphere(it)) => Self::of(path(it.radius), reflected, &[it.center], true),
            (_, Shape::Triangle(it)) => Self::of(path(0.0), reflected, &it.corners, true),
            (_, Shape::Box(it)) => Self::of_box(path(0.0), reflected, *it, true),
        }
    }

    /// For one `face` of a moving mesh. The capsule may have no length.
    pub fn of_face(face: [Vec3; 3], capsule: &Capsule, from: Vec3, to: Vec3) -> Self {
        let path = Path { from, to, radii: [0.0, capsule.radius] };
        let sum = Self::of(path, capsule.ends, &face.each(|corner| scale(corner, -1.0)), false);
        if capsule.ends[0] == capsule.ends[1] {
            Self { faces: &OF_TRIANGLE[..1], ..sum }
        } else {
            sum
        }
    }

    #[inline(always)]
    fn of(path: Path, axis: [Vec3; 2], given: &[Vec3], axis_moves: bool) -> Self {
        let (mut corners, count) = ([[0.0; 3]; 8], given.len());
        corners[..count].copy_from_slice(given);
        let faces = [OF_POINT, OF_SEGMENT, OF_TRIANGLE, OF_BOX][count.min(4) - 1];
        Self { path, axis, corners, count, faces, axis_moves }
    }

    fn of_box(path: Path, axis: [Vec3; 2], Aabb { min, max }: Aabb, axis_moves: bool) -> Self {
        let corner = |bits: usize| {
            [0, 1, 2].each(|at| {
                if (bits >> at & 1 == 1) == (axis[0][at] <= axis[1][at]) {
                    max[at]
                } else {
                    min[at]
                }
            })
        };
        Self::of(path, axis, &std::array::from_fn::<_, 8, _>(corner), axis_moves)
    }

    /// The obstacle's part of it comes first.
    #[inline(always)]
    fn vertex(&self, index: u8) -> Point {
        let (corner, end) =
            (self.corners[usize::from(index / 2) % 8], self.axis[usize::from(index % 2)]);
        if self.axis_moves {
            Point { at: corner, shift: end }
        } else {
            Point { at: end, shift: corner }
        }
    }

    #[inline(always)]
    fn polygon(&self, face: usize) -> SumPolygon {
        let face = self.faces[face];
        let corner = |at: usize| self.vertex(*face.get(at).unwrap_or(&face[0]));
        SumPolygon {
            corners: [corner(0), corner(1), corner(2), corner(3)],
            count: face.len() as u8,
        }
    }

    #[inline(always)]
    fn rounded(&self, face: usize) -> RoundedPolygon<SumPolygon> {
        RoundedPolygon::new(self.path, self.polygon(face))
    }

    /// Whether a face lies in a plane across an axis.
    fn is_level(&self, face: usize) -> bool {
        let [first, others @ ..] = self.polygon(face).corners;
        (0..3).any(|axis| {
            others
                .iter()
                .all(|it| it.at[axis] == first.at[axis] && it.shift[axis] == first.shift[axis])
        })
    }

    /// The faces, beginning with this one.
    fn faces_from(&self, first: usize) -> impl Iterator<Item = usize> + use<> {
        (first..self.faces.len()).chain(0..first)
    }

    pub fn approach(&self) -> SumApproach {
        let guess =
            if self.faces.len() == 1 { Some(0) } else { RoundedCore::new(self).first_face() };
        let Some(guess) = guess else { return SumApproach::Misses };
        let (mut entries, mut touches) = (Vec::new(), false);
        for face in self.faces_from(guess) {
            let core = self.rounded(face);
            match approach(&core) {
                Approach::StartsWithin(_) => return SumApproach::StartsWithin(face as u8),
                Approach::Enters(region) => {
                    let normal =
                        core.ask(region, Normal).expect("an entry is at a positive radius");
                    let entry = FaceEntry {
                        t: core.ask(region, Entry),
                        normal,
                        is_level: false,
                        face: face as u8,
                    };
                    match self.rise(face, &core, region, normal) {
                        None => {
                            let is_level =
                                matches!(region, VoronoiRegion::Face) && self.is_level(face);
                            return SumApproach::Enters(FaceEntry { is_level, ..entry });
                        }
                        Some(rise) => entries.push((rise, entry)),
                    }
                }
                Approach::Touches(_) => touches = true,
                Approach::Misses => {}
            }
        }
        if self.holds_start() {
            return SumApproach::StartsWithin(guess as u8);
        }
        // Among those that rounding cannot order, the true normal is the one that has the core behind it.
        let t = entries.iter().fold(1.0, |least: f64, it| least.min(it.1.t));
        entries.retain(|it| it.1.t <= t * (1.0 + 2.0 * EARLINESS) + 4.0 * f64::MIN_POSITIVE);
        match entries.iter().min_by(|a, b| a.0.total_cmp(&b.0)) {
            Some(&(_, entry)) => SumApproach::Enters(FaceEntry { t, ..entry }),
            None if touches => SumApproach::Touches,
            None => SumApproach::Misses,
        }
    }

    /// For a path that only touches: the face that it touches first, and where.
    pub fn first_touched(&self) -> Option<(RoundedPolygon<SumPolygon>, VoronoiRegion, FaceEntry)> {
        let touched = (0..self.faces.len()).filter_map(|face| {
            let core = self.rounded(face);
            let Approach::Touches(region) = approach(&core) else { return None };
            let entry = FaceEntry {
                t: core.ask(region, Entry),
                normal: core.ask(region, TouchingNormal)?,
                is_level: false,
                face: face as u8,
            };
            Some((core, region, entry))
        });
        touched.min_by(|a, b| a.2.t.total_cmp(&b.2.t))
    }

    /// How steeply the core may rise above the plane that has this `normal`, and touches a face in this `region`. `None`
    /// if it is proved not to.
    fn rise(
        &self,
        face: usize,
        core: &RoundedPolygon<SumPolygon>,
        region: VoronoiRegion,
        normal: Vec3,
    ) -> Option<f64> {
        let vertices = self.faces[face];
        let own = usize::from(match region {
            VoronoiRegion::Face => vertices[0],
            VoronoiRegion::Edge(k) | VoronoiRegion::Corner(k) => vertices[usize::from(k)],
        });
        // The face is itself the sum of some corners and some ends, and those are behind the plane.
        let corners = (0..self.count)
            .filter(|&corner| vertices.iter().all(|&it| usize::from(it / 2) != corner));
        let end = vertices
            .iter()
            .all(|&it| usize::from(it) % 2 == own % 2)
            .then(|| [self.axis[own % 2], self.axis[1 - own % 2]]);
        let rises = corners
            .map(|corner| [self.corners[own / 2], self.corners[corner]])
            .chain(end)
            .filter_map(|[from, to]| {
                let way = sub(to, from);
                let way = if max_abs(way).is_finite() {
                    way
                } else {
                    sub(scale(to, 0.5), scale(from, 0.5))
                };
                let slope = dot(normal, way.each(|it| it / max(max_abs(way), f64::from_bits(1))));
                let is_behind =
                    slope < -TILT || slope <= TILT && core.ask(region, RunsAlong(from, to));
                (!is_behind).then_some(slope)
            });
        rises.reduce(f64::max)
    }

    /// The side of a face's plane that the rest of the core is on: `Equal` if that is flat, or the face has no area.
    fn inner_side(&self, polygon: &SumPolygon) -> Ordering {
        let (plane, vertices) =
            (polygon.plane(), (0..2 * self.count as u8).map(|it| self.vertex(it)));
        let side = |vertex: Point| sign!(N => plane.height(plane.0[0].to::<N>(&vertex)));
        let others = vertices.filter(|it| {
            polygon.corners.iter().all(|own| (own.at, own.shift) != (it.at, it.shift))
        });
        others.map(side).find(|it| it.is_ne()).unwrap_or(Equal)
    }

    /// Whether the start is in the core's interior.
    fn holds_start(&self) -> bool {
        let polygons = (0..self.faces.len()).map(|face| self.polygon(face));
        let mut sides =
            polygons.filter(|it| self.faces.len() > 1 && it.plane().has_area()).map(|polygon| {
                let side =
                    sign!(N => polygon.plane().height(polygon.plane().offset::<N>(self.path.from)));
                side.is_ne() && side == self.inner_side(&polygon)
            });
        sides.next() == Some(true) && sides.all(|is_within| is_within)
    }
}

/// Whether the way from one point to another is parallel to a flat.
struct RunsAlong(Vec3, Vec3);

impl Question for RunsAlong {
    type Answer = bool;

    fn of(self, flat: &impl Flat, _: &Path) -> bool {
        sign!(N => flat.product(N::between(self.0, self.1), N::between(self.0, self.1))).is_eq()
    }
}

/// The direction from a flat to where the path is at the radius.
struct TouchingNormal;

impl Question for TouchingNormal {
    type Answer = Option<Vec3>;

    fn of(self, flat: &impl Flat, path: &Path) -> Option<Vec3> {
        if flat.is_closing(path, path.from) { flat.normal(path) } else { flat.outward(path.from) }
    }
}
