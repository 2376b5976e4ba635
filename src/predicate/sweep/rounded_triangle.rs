//! A sphere against a triangle: the Voronoi regions of its face, edges and corners.

use std::cmp::Ordering::{Greater, Less};

use super::approach::{Flat, Fraction, Line, Path, Plane, Point, Shift};
use super::voronoi::{Exit, Normal, Outward, Question, VoronoiRegions};
use crate::exact::{Number, sign};
use crate::geom::Sweep;
use crate::predicate::{ClosestPoint, Surface, formulas};
use crate::primitive::{Shape, Triangle};
use crate::vector::{Each, Vec3, cross, dot, norm_squared, square};

/// The part of a triangle that is nearest. Edge `k` leads from corner `k` to the next.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum VoronoiRegion {
    Face,
    Edge(u8),
    Corner(u8),
}

pub(super) struct RoundedTriangle<'a, S> {
    pub path: Path,
    pub triangle: &'a Triangle,
    pub shift: S,
    /// Where the search for the first region begins: at the face, or at a corner if the triangle is to count
    /// although it has no area. Its edges and corners are then its only parts.
    pub seed: VoronoiRegion,
}

/// A plane between two regions, seen from one of them.
#[derive(Clone, Copy)]
struct RegionBoundary<'a, S> {
    core: &'a RoundedTriangle<'a, S>,
    /// A cap is perpendicular to this edge, at its first end. A side holds the edge and the normal.
    edge: [Vec3; 2],
    is_cap: bool,
    /// Whether it is seen from where [`level`](Self::level) is negative: the edge's region for a side,
    /// and the corner's for a cap.
    is_outer: bool,
    next: VoronoiRegion,
}

impl<S: Shift> RegionBoundary<'_, S> {
    /// The component of `vector` towards the face for a side, and along the edge for a cap.
    #[inline(always)]
    fn level<N: Number>(&self, vector: [N; 3]) -> N {
        let along = Line(self.edge, self.core.shift).along();
        if self.is_cap {
            dot(vector, along)
        } else {
            dot(vector, cross(formulas::normal(self.core.triangle), along))
        }
    }

    #[inline(always)]
    fn has_behind_it(&self, point: Vec3) -> bool {
        let level = sign!(N => self.level(self.core.shift.offset::<N>(self.edge[0], point)));
        level == if self.is_outer { Greater } else { Less }
    }

    fn exit(&self) -> Exit<VoronoiRegion> {
        let (path, line, plane) = (
            &self.core.path,
            Line(self.edge, self.core.shift),
            Plane(self.core.triangle, self.core.shift),
        );
        let [is_closing, is_near] = if self.is_cap {
            Point { at: self.edge[0], shift: self.core.shift.vector() }.passing(path, self)
        } else {
            // At a side, the height above the plane is `−skew·|n| / level(motion)`.
            let skew = sign!(N => line.skew::<N>(path));
            let rise = sign!(N => plane.height(path.motion::<N>()));
            let is_closing = skew.is_ne() && rise.is_ne() && (skew == rise) == self.is_outer;
            let is_near = is_closing && sign!(N => {
                line.skew::<N>(path).cancelled_square() * norm_squared(formulas::normal(plane.0))
                    - square(self.level(path.motion::<N>())) * path.radius_squared()
            })
            .is_lt();
            [is_closing, is_near]
        };
        Exit { next: self.next, is_closing, is_near }
    }
}

/// When the path reaches it.
impl<S: Shift> Fraction for RegionBoundary<'_, S> {
    #[inline(always)]
    fn terms<N: Number>(&self) -> [N; 2] {
        let path = &self.core.path;
        let (level, speed) = (
            self.level(self.core.shift.offset::<N>(self.edge[0], path.from)),
            self.level(path.motion::<N>()),
        );
        if self.is_outer { [-level, speed] } else { [level, -speed] }
    }
}

impl<'a> RoundedTriangle<'a, ()> {
    pub fn new(sweep: &Sweep, triangle: &'a Triangle) -> Self {
        let path =
            Path { from: sweep.from, to: sweep.to, radii: [sweep.body.core_and_radius().1, 0.0] };
        Self { path, triangle, shift: (), seed: VoronoiRegion::Face }
    }

    pub fn surface(&self, sweep: &Sweep, region: VoronoiRegion, entry: Option<f64>) -> Surface {
        let shape = Shape::Triangle(*self.triangle);
        let normal =
            if entry.is_none() { self.ask(region, Outward) } else { self.ask(region, Normal) };
        // A centre that lies in the triangle goes back the way that it came.
        let normal = normal.or_else(|| Plane(self.triangle, ()).normal(&self.path));
        let normal = normal.expect("a triangle that is hit has area");
        let point = match region {
            VoronoiRegion::Corner(k) => self.corner(k),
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

impl<S: Shift> RoundedTriangle<'_, S> {
    #[inline(always)]
    fn corner(&self, index: u8) -> Vec3 {
        self.triangle.corners[usize::from(index % 3)]
    }

    /// Calls `visit` with the boundaries of `region` that `point` is strictly behind, until it returns true.
    #[inline(always)]
    fn boundaries_before<'s>(
        &'s self,
        region: VoronoiRegion,
        point: Vec3,
        mut visit: impl FnMut(RegionBoundary<'s, S>) -> bool,
    ) {
        let boundaries: &[_] = match region {
            VoronoiRegion::Face => &[0, 1, 2].each(|k| (k, k + 1, false, VoronoiRegion::Edge(k))),
            VoronoiRegion::Edge(k) => &[
                (k, k + 1, true, VoronoiRegion::Corner(k)),
                (k + 1, k, true, VoronoiRegion::Corner((k + 1) % 3)),
                (k, k + 1, false, VoronoiRegion::Face),
            ],
            VoronoiRegion::Corner(k) => &[
                (k, k + 1, true, VoronoiRegion::Edge(k)),
                (k, k + 2, true, VoronoiRegion::Edge((k + 2) % 3)),
            ],
        };
        for &(first, second, is_cap, next) in boundaries {
            let is_outer =
                next == VoronoiRegion::Face || matches!(region, VoronoiRegion::Corner(_));
            let edge = [self.corner(first), self.corner(second)];
            let boundary = RegionBoundary { core: self, edge, is_cap, is_outer, next };
            if boundary.has_behind_it(point) && visit(boundary) {
                return;
            }
        }
    }
}

impl<S: Shift> VoronoiRegions for RoundedTriangle<'_, S> {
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
        let mut first: Option<RegionBoundary<S>> = None;
        self.boundaries_before(region, self.path.to, |boundary| {
            if first.is_none_or(|first| boundary.is_before(&first)) {
                first = Some(boundary);
            }
            false
        });
        first.map(|boundary| boundary.exit())
    }

    #[inline(always)]
    fn ask<Q: Question>(&self, region: VoronoiRegion, question: Q) -> Q::Answer {
        let path = &self.path;
        match region {
            VoronoiRegion::Face => question.of(&Plane(self.triangle, self.shift), path),
            VoronoiRegion::Edge(k) => {
                question.of(&Line([self.corner(k), self.corner(k + 1)], self.shift), path)
            }
            VoronoiRegion::Corner(k) => {
                question.of(&Point { at: self.corner(k), shift: self.shift.vector() }, path)
            }
        }
    }
}
