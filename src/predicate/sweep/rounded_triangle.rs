//! A sphere against a triangle.

use std::cmp::Ordering::{Greater, Less};

use super::approach::{Flat, Fraction, Line, Path, Plane, Point, square};
use super::walk::{Exit, Normal, Outward, Question, Regions};
use super::{Touch, core};
use crate::exact::{Number, sign};
use crate::geom::{Shape, Sweep, Triangle};
use crate::predicate::{Foot, Surface, triangle};
use crate::vector::{Vec3, cross, dot, norm_squared};

/// The part of a triangle that is nearest. Edge `k` leads from corner `k` to the next.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Region {
    Face,
    Edge(u8),
    Corner(u8),
}

pub(super) struct RoundedTriangle<'a> {
    sweep: &'a Sweep,
    path: Path,
    triangle: &'a Triangle,
}

/// A plane between two regions, seen from one of them.
#[derive(Clone, Copy)]
struct Wall<'a> {
    core: &'a RoundedTriangle<'a>,
    /// A cap is perpendicular to this edge, at its first end. A side holds the edge and the normal.
    edge: [Vec3; 2],
    is_cap: bool,
    /// Whether it is seen from where [`level`](Self::level) is negative: the edge's region for a side,
    /// and the corner's for a cap.
    is_outer: bool,
    next: Region,
}

impl Wall<'_> {
    /// The component of `vector` towards the face for a side, and along the edge for a cap.
    #[inline(always)]
    fn level<N: Number>(&self, vector: [N; 3]) -> N {
        let along = Line(self.edge).along();
        if self.is_cap {
            dot(vector, along)
        } else {
            dot(vector, cross(triangle::normal(self.core.triangle), along))
        }
    }

    #[inline(always)]
    fn has_behind_it(&self, point: Vec3) -> bool {
        let level = sign!(N => self.level(N::between(self.edge[0], point)));
        level == if self.is_outer { Greater } else { Less }
    }

    fn exit(&self) -> Exit<Region> {
        let (path, line, plane) = (&self.core.path, Line(self.edge), Plane(self.core.triangle));
        let [is_closing, is_near] = if self.is_cap {
            Point { at: self.edge[0], shift: [0.0; 3] }.passing(path, self)
        } else {
            // At a side, the height above the plane is `−skew·|n| / level(motion)`.
            let skew = sign!(N => line.skew::<N>(path));
            let rise = sign!(N => plane.height(path.motion::<N>()));
            let is_closing = skew.is_ne() && rise.is_ne() && (skew == rise) == self.is_outer;
            let is_near = is_closing
                && sign!(N => {
                    square(line.skew::<N>(path)) * norm_squared(triangle::normal(plane.0))
                        - square(self.level(path.motion::<N>())) * path.radius_squared()
                })
                .is_lt();
            [is_closing, is_near]
        };
        Exit { next: self.next, is_closing, is_near }
    }
}

/// When the path reaches it.
impl Fraction for Wall<'_> {
    #[inline(always)]
    fn terms<N: Number>(&self) -> [N; 2] {
        let path = &self.core.path;
        let (level, speed) =
            (self.level(N::between(self.edge[0], path.from)), self.level(path.motion::<N>()));
        if self.is_outer { [-level, speed] } else { [level, -speed] }
    }
}

impl<'a> RoundedTriangle<'a> {
    pub fn new(sweep: &'a Sweep, triangle: &'a Triangle) -> Self {
        let path = Path { from: sweep.from, to: sweep.to, radii: [sweep.body.reach()[0], 0.0] };
        Self { sweep, path, triangle }
    }

    #[inline(always)]
    fn corner(&self, index: u8) -> Vec3 {
        self.triangle.corners[usize::from(index % 3)]
    }

    /// Calls `visit` with the walls of `region` that `point` is strictly behind, until it returns true.
    #[inline(always)]
    fn walls_before<'s>(
        &'s self,
        region: Region,
        point: Vec3,
        mut visit: impl FnMut(Wall<'s>) -> bool,
    ) {
        let walls: &[_] = match region {
            Region::Face => &[0, 1, 2].map(|k| (k, k + 1, false, Region::Edge(k))),
            Region::Edge(k) => &[
                (k, k + 1, true, Region::Corner(k)),
                (k + 1, k, true, Region::Corner((k + 1) % 3)),
                (k, k + 1, false, Region::Face),
            ],
            Region::Corner(k) => {
                &[(k, k + 1, true, Region::Edge(k)), (k, k + 2, true, Region::Edge((k + 2) % 3))]
            }
        };
        for &(first, second, is_cap, next) in walls {
            let is_outer = next == Region::Face || matches!(region, Region::Corner(_));
            let edge = [self.corner(first), self.corner(second)];
            let wall = Wall { core: self, edge, is_cap, is_outer, next };
            if wall.has_behind_it(point) && visit(wall) {
                return;
            }
        }
    }

    pub fn surface(&self, region: Region, touch: &Touch) -> Surface {
        let shape = Shape::Triangle(*self.triangle);
        let normal =
            if touch.overlapped { self.ask(region, Outward) } else { self.ask(region, Normal) };
        // A centre that lies in the triangle goes back the way that it came.
        let normal = normal.or_else(|| Plane(self.triangle).normal(&self.path));
        let normal = normal.expect("a triangle that is hit has area");
        let point = match region {
            Region::Corner(k) => self.corner(k),
            _ if touch.overlapped => Foot::of(self.path.from, &shape).position(self.path.from),
            _ => {
                let (center, bounds) = (self.sweep.center_at(touch.t), core(&shape));
                [0, 1, 2].map(|axis| {
                    let rim = center[axis] - normal[axis] * self.path.radii[0];
                    rim.clamp(bounds.min[axis], bounds.max[axis])
                })
            }
        };
        Surface { point, normal, uv: None, face: None }
    }
}

impl Regions for RoundedTriangle<'_> {
    type Region = Region;

    /// Each step after the first leads to a nearer part, so there are at most four.
    fn first(&self) -> Region {
        let mut region = Region::Face;
        loop {
            let here = region;
            self.walls_before(here, self.path.from, |wall| {
                region = wall.next;
                true
            });
            if region == here {
                return region;
            }
        }
    }

    fn exit(&self, region: Region) -> Option<Exit<Region>> {
        let mut first: Option<Wall> = None;
        self.walls_before(region, self.path.to, |wall| {
            if first.is_none_or(|first| wall.is_before(&first)) {
                first = Some(wall);
            }
            false
        });
        first.map(|wall| wall.exit())
    }

    #[inline(always)]
    fn ask<Q: Question>(&self, region: Region, question: Q) -> Q::Answer {
        let path = &self.path;
        match region {
            Region::Face => question.of(&Plane(self.triangle), path),
            Region::Edge(k) => question.of(&Line([self.corner(k), self.corner(k + 1)]), path),
            Region::Corner(k) => question.of(&Point { at: self.corner(k), shift: [0.0; 3] }, path),
        }
    }
}
