//! A sphere against a convex polygon: the Voronoi regions of its face, edges and corners.

use std::cmp::Ordering::{Greater, Less};

use super::approach::{Flat, Fraction, Line, Path, Plane, Point, Vertex};
use super::voronoi::{Exit, Normal, Outward, Question, VoronoiRegions};
use crate::exact::{Number, sign};
use crate::geom::Sweep;
use crate::predicate::{ClosestPoint, Surface};
use crate::primitive::{Shape, Triangle};
use crate::vector::{Each, Vec3, cross, dot, norm_squared, square};

/// The part of a polygon that is nearest. Edge `k` leads from corner `k` to the next.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum VoronoiRegion {
    Face,
    Edge(u8),
    Corner(u8),
}

/// A segment, a triangle or a parallelogram.
pub(super) trait Polygon {
    type Vertex: Vertex;

    /// The number of its corners.
    fn count(&self) -> u8;

    /// They go round again after the last.
    fn corner(&self, index: u8) -> &Self::Vertex;

    #[inline(always)]
    fn plane(&self) -> Plane<'_, Self::Vertex> {
        Plane([self.corner(0), self.corner(1), self.corner(self.count() - 1)])
    }
}

impl Polygon for &Triangle {
    type Vertex = Vec3;

    #[inline(always)]
    fn count(&self) -> u8 {
        3
    }

    #[inline(always)]
    fn corner(&self, index: u8) -> &Vec3 {
        &self.corners[usize::from(index % 3)]
    }
}

/// A polygon whose corners are unrounded sums.
pub(super) struct SumPolygon {
    /// After the last, they begin again.
    pub corners: [Point; 4],
    pub count: u8,
}

impl Polygon for SumPolygon {
    type Vertex = Point;

    #[inline(always)]
    fn count(&self) -> u8 {
        self.count
    }

    #[inline(always)]
    fn corner(&self, index: u8) -> &Point {
        &self.corners[usize::from(if index < self.count { index } else { index - self.count }) % 4]
    }
}

pub(super) struct RoundedPolygon<P> {
    pub path: Path,
    pub polygon: P,
    /// Where the search for the first region begins: at the face, or at a corner if the polygon is to count
    /// although it has no area. Its edges and corners are then its only parts.
    seed: VoronoiRegion,
}

/// A plane between two regions, seen from one of them.
struct RegionBoundary<'a, P: Polygon> {
    core: &'a RoundedPolygon<P>,
    /// A cap is perpendicular to this edge, at its first end. A side holds the edge and the normal.
    edge: Line<'a, P::Vertex>,
    is_cap: bool,
    /// Whether it is seen from where [`level`](Self::level) is negative: the edge's region for a side,
    /// and the corner's for a cap.
    is_outer: bool,
    next: VoronoiRegion,
}

impl<P: Polygon> RegionBoundary<'_, P> {
    /// The component of `vector` towards the face for a side, and along the edge for a cap.
    #[inline(always)]
    fn level<N: Number>(&self, vector: [N; 3]) -> N {
        let along = self.edge.along();
        if self.is_cap {
            dot(vector, along)
        } else {
            dot(vector, cross(self.core.polygon.plane().front(), along))
        }
    }

    #[inline(always)]
    fn has_behind_it(&self, point: Vec3) -> bool {
        let level = sign!(N => self.level(self.edge.offset::<N>(point)));
        level == if self.is_outer { Greater } else { Less }
    }

    fn exit(&self) -> Exit<VoronoiRegion> {
        let (path, line, plane) = (&self.core.path, &self.edge, self.core.polygon.plane());
        let [is_closing, is_near] = if self.is_cap {
            line.0[0].flat().passing(path, self)
        } else {
            // At a side, the height above the plane is `−skew·|n| / level(motion)`.
            let skew = sign!(N => line.skew::<N>(path));
            let rise = sign!(N => plane.height(path.motion::<N>()));
            let is_closing = skew.is_ne() && rise.is_ne() && (skew == rise) == self.is_outer;
            let is_near = is_closing
                && sign!(N => {
                    line.skew::<N>(path).cancelled_square() * norm_squared(plane.front())
                        - square(self.level(path.motion::<N>())) * path.radius_squared()
                })
                .is_lt();
            [is_closing, is_near]
        };
        Exit { next: self.next, is_closing, is_near }
    }
}

/// When the path reaches it.
impl<P: Polygon> Fraction for RegionBoundary<'_, P> {
    #[inline(always)]
    fn terms<N: Number>(&self) -> [N; 2] {
        let path = &self.core.path;
        let (level, speed) =
            (self.level(self.edge.offset::<N>(path.from)), self.level(path.motion::<N>()));
        if self.is_outer { [-level, speed] } else { [level, -speed] }
    }
}

impl<'a> RoundedPolygon<&'a Triangle> {
    pub fn of_triangle(sweep: &Sweep, triangle: &'a Triangle) -> Self {
        let path =
            Path { from: sweep.from, to: sweep.to, radii: [sweep.body.core_and_radius().1, 0.0] };
        Self { path, polygon: triangle, seed: VoronoiRegion::Face }
    }

    pub fn surface(&self, sweep: &Sweep, region: VoronoiRegion, entry: Option<f64>) -> Surface {
        let shape = Shape::Triangle(*self.polygon);
        let normal =
            if entry.is_none() { self.ask(region, Outward) } else { self.ask(region, Normal) };
        // A centre that lies in the triangle goes back the way that it came.
        let normal = normal.or_else(|| self.polygon.plane().normal(&self.path));
        let normal = normal.expect("a triangle that is hit has area");
        let point = match region {
            VoronoiRegion::Corner(k) => *self.polygon.corner(k),
            _ if entry.is_none() => {
                ClosestPoint::of(self.path.from, &shape).position(self.path.from)
            }
            _ => {
                let (center, bounds) = (sweep.center_at(entry.unwrap_or(0.0)), shape.core());
                [0, 1, 2].each(|axis| {
                    let rim = center[axis] - normal[axis] * self.path.radii[0];
                    rim.clamp(bounds.min[axis], bounds.max[axis])
                })
            }
        };
        Surface { point, normal, uv: None, face: None }
    }
}

impl RoundedPolygon<SumPolygon> {
    /// It counts even if it has no area.
    #[inline]
    pub fn new(path: Path, polygon: SumPolygon) -> Self {
        let has_area = polygon.count > 2 && polygon.plane().has_area();
        Self {
            path,
            polygon,
            seed: if has_area { VoronoiRegion::Face } else { VoronoiRegion::Corner(0) },
        }
    }
}

impl<P: Polygon> RoundedPolygon<P> {
    /// Calls `visit` with the boundaries of `region` that `point` is strictly behind, until it returns true.
    #[inline(always)]
    fn boundaries_before<'s>(
        &'s self,
        region: VoronoiRegion,
        point: Vec3,
        mut visit: impl FnMut(RegionBoundary<'s, P>) -> bool,
    ) {
        let count = self.polygon.count();
        let side = |k| (k, k + 1, false, VoronoiRegion::Edge(k));
        let boundaries: &[_] = match region {
            VoronoiRegion::Face => &[side(0), side(1), side(2), side(3)][..count.into()],
            VoronoiRegion::Edge(k) => &[
                (k, k + 1, true, VoronoiRegion::Corner(k)),
                (k + 1, k, true, VoronoiRegion::Corner(if k + 1 == count { 0 } else { k + 1 })),
                (k, k + 1, false, VoronoiRegion::Face),
            ][..if self.seed == VoronoiRegion::Face { 3 } else { 2 }],
            VoronoiRegion::Corner(k) => {
                let previous = if k == 0 { count - 1 } else { k - 1 };
                &[
                    (k, k + 1, true, VoronoiRegion::Edge(k)),
                    (k, previous, true, VoronoiRegion::Edge(previous)),
                ]
            }
        };
        for &(first, second, is_cap, next) in boundaries {
            let is_outer =
                next == VoronoiRegion::Face || matches!(region, VoronoiRegion::Corner(_));
            let edge = Line([self.polygon.corner(first), self.polygon.corner(second)]);
            let boundary = RegionBoundary { core: self, edge, is_cap, is_outer, next };
            if boundary.has_behind_it(point) && visit(boundary) {
                return;
            }
        }
    }
}

impl<P: Polygon> VoronoiRegions for RoundedPolygon<P> {
    type Region = VoronoiRegion;

    /// Each step after the first leads to a nearer part, so they are few.
    fn first(&self) -> VoronoiRegion {
        let mut region = self.seed;
        loop {
            let here = region;
            self.boundaries_before(here, self.path.from, |boundary| {
                region = boundary.next;
                true
            });
            if region == here {
                return region;
            }
        }
    }

    fn exit(&self, region: VoronoiRegion) -> Option<Exit<VoronoiRegion>> {
        let mut first: Option<RegionBoundary<P>> = None;
        self.boundaries_before(region, self.path.to, |boundary| {
            if first.as_ref().is_none_or(|first| boundary.is_before(first)) {
                first = Some(boundary);
            }
            false
        });
        first.map(|boundary| boundary.exit())
    }

    #[inline(always)]
    fn ask<Q: Question>(&self, region: VoronoiRegion, question: Q) -> Q::Answer {
        let (path, polygon) = (&self.path, &self.polygon);
        match region {
            VoronoiRegion::Face => question.of(&polygon.plane(), path),
            VoronoiRegion::Edge(k) => {
                question.of(&Line([polygon.corner(k), polygon.corner(k + 1)]), path)
            }
            VoronoiRegion::Corner(k) => question.of(&polygon.corner(k).flat(), path),
        }
    }
}
