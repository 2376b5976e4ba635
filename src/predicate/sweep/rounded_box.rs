//! A sphere against a box or a ball, and a box against a ball.
//!
//! Each Minkowski sum is all that lies within a radius of a box, which for two spheres is a point.

use super::approach::{Fraction, Path, Point};
use super::minkowski::MinkowskiSum;
use super::voronoi::{Depth, Exit, Normal, Outward, Question, VoronoiRegions};
use crate::exact::{Number, Scaled};
use crate::geom::{Convex, Sweep};
use crate::predicate::Surface;
use crate::predicate::formulas::{is_above, point_towards};
use crate::predicate::primitive::ExactPrimitive;
use crate::primitive::{Aabb, BoxFace, Kind, Primitive, Shape, Sphere, with_shape};
use crate::vector::{Each, Vec3};

/// For each axis, the face that the centre is on or beyond, if any.
pub(super) type Cell = [Option<BoxFace>; 3];

pub(super) struct RoundedBox<'a> {
    sweep: &'a Sweep,
    shape: &'a Shape,
    path: Path,
    /// The core is `bounds`, grown exactly by `growth`.
    bounds: Aabb,
    growth: Vec3,
}

/// When the path reaches the plane of a face.
struct RegionBoundary<'a>(&'a RoundedBox<'a>, BoxFace);

impl Fraction for RegionBoundary<'_> {
    #[inline(always)]
    fn terms<N: Number>(&self) -> [N; 2] {
        let (&Self(core, face), axis) = (self, self.1.axis());
        let (from, to) = (core.path.from[axis], core.path.to[axis]);
        let gap = N::difference(face.plane(&core.bounds), from) + N::of(core.shift(face));
        if to > from { [gap, N::difference(to, from)] } else { [-gap, N::difference(from, to)] }
    }
}

impl<'a> RoundedBox<'a> {
    pub fn new(sweep: &'a Sweep, shape: &'a Shape) -> Self {
        let (growth, radius) = sweep.body.core_and_radius();
        let (bounds, other) = with_shape!(shape, it => it.core_bounds());
        let path = Path { from: sweep.from, to: sweep.to, radii: [radius, other] };
        Self { sweep, shape, path, bounds, growth }
    }

    #[inline(always)]
    fn shift(&self, face: BoxFace) -> f64 {
        if face.is_max() { self.growth[face.axis()] } else { -self.growth[face.axis()] }
    }

    /// Whether the core has no thickness along `axis`, so that both sides are alike.
    #[inline(always)]
    fn is_flat(&self, axis: usize) -> bool {
        self.growth[axis] == 0.0 && self.bounds.min[axis] == self.bounds.max[axis]
    }

    /// The coordinate of `point` and the plane of `face`, the outer first, and the growth.
    #[inline(always)]
    fn outward(&self, point: Vec3, face: BoxFace) -> [f64; 3] {
        let (at, plane) = (point[face.axis()], face.plane(&self.bounds));
        let growth = self.growth[face.axis()];
        if face.is_max() { [at, plane, growth] } else { [plane, at, growth] }
    }

    #[inline(always)]
    fn is_on_or_beyond(&self, point: Vec3, face: BoxFace) -> bool {
        let [outer, inner, growth] = self.outward(point, face);
        is_above(outer, inner, growth)
    }

    #[inline(always)]
    fn is_on_or_within(&self, point: Vec3, face: BoxFace) -> bool {
        let [outer, inner, growth] = self.outward(point, face);
        is_above(inner, outer, -growth)
    }

    /// The nearest part as a point, and the path, both without the axes that the part runs along.
    #[inline(always)]
    fn flatten(&self, cell: Cell) -> (Point, Path) {
        let (mut point, mut path) = (Point { at: [0.0; 3], shift: [0.0; 3] }, self.path);
        for (axis, face) in cell.into_iter().enumerate() {
            match face {
                Some(face) => {
                    (point.at[axis], point.shift[axis]) =
                        (face.plane(&self.bounds), self.shift(face));
                }
                None => (path.from[axis], path.to[axis]) = (0.0, 0.0),
            }
        }
        (point, path)
    }

    /// How far a start within the sum, in this `cell`, is from its surface.
    pub fn depth(&self, cell: Cell) -> Scaled {
        if cell == [None; 3] {
            self.path.radius() + MinkowskiSum::of_box(self.sweep, self.bounds).depth()
        } else {
            self.ask(cell, Depth)
        }
    }

    pub fn surface(&self, cell: Cell, entry: Option<f64>) -> Surface {
        let normal = if entry.is_none() { self.ask(cell, Outward) } else { self.ask(cell, Normal) };
        // A centre in the core leaves it through the nearest face.
        let normal =
            normal.unwrap_or_else(|| MinkowskiSum::of_box(self.sweep, self.bounds).way_out());
        let (center, mut face) = (self.sweep.center_at(entry.unwrap_or(0.0)), None);
        let ball = Sphere { center: self.bounds.min, radius: self.path.radii[1] };
        let point = match (self.shape.kind() == Kind::Box, self.sweep.body) {
            (false, Convex::Box(half)) if entry.is_none() => [0, 1, 2].each(|axis| {
                ball.center[axis].clamp(center[axis] - half[axis], center[axis] + half[axis])
            }),
            (false, _) if entry.is_none() && ball.locate(center).is_le() => center,
            (false, _) => point_towards(&ball, normal),
            (true, _) => {
                face = Some(BoxFace::nearest_to(normal));
                [0, 1, 2].each(|axis| match cell[axis] {
                    Some(face) => face.plane(&self.bounds),
                    None => center[axis].clamp(self.bounds.min[axis], self.bounds.max[axis]),
                })
            }
        };
        Surface { point, normal, uv: None, face }
    }
}

impl VoronoiRegions for RoundedBox<'_> {
    type Region = Cell;

    fn first(&self) -> Cell {
        [0, 1, 2].each(|axis| {
            let faces = [false, true].each(|is_max| BoxFace::new(axis, is_max));
            faces.into_iter().find(|&face| self.is_on_or_beyond(self.path.from, face))
        })
    }

    fn exit(&self, cell: Cell) -> Option<Exit<Cell>> {
        let (Path { from, to, .. }, mut first) = (self.path, None);
        for axis in (0..3).filter(|&axis| !self.is_flat(axis)) {
            let ahead = BoxFace::new(axis, to[axis] > from[axis]);
            let crossed = match cell[axis] {
                Some(face) => Some(face).filter(|&face| !self.is_on_or_beyond(to, face)),
                None => Some(ahead).filter(|&face| !self.is_on_or_within(to, face)),
            };
            if let Some(face) = crossed
                && first.is_none_or(|first| {
                    RegionBoundary(self, face).is_before(&RegionBoundary(self, first))
                })
            {
                first = Some(face);
            }
        }
        let (face, (point, path), mut next) = (first?, self.flatten(cell), cell);
        next[face.axis()] = cell[face.axis()].xor(Some(face));
        let [is_closing, is_near] = point.passing(&path, &RegionBoundary(self, face));
        Some(Exit { next, is_closing, is_near })
    }

    #[inline(always)]
    fn ask<Q: Question>(&self, cell: Cell, question: Q) -> Q::Answer {
        let (point, path) = self.flatten(cell);
        question.of(&point, &path)
    }
}
