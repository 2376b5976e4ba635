//! Each kind of primitive, as a mover on one path sees it.

use std::cmp::Ordering::{Equal, Greater, Less};

use super::{ExactVector, SeparatingAxis};
use crate::exact::{Number, Scaled, sign};
use crate::predicate::formulas::{front_normal, unit};
use crate::primitive::{Aabb, BoxFace, Capsule, Shape, Sphere};
use crate::vector::{Each, Vec3, add, cross, dot, max, scale, sub};

#[expect(clippy::large_enum_variant, reason = "it lives for one test, on the stack")]
pub(crate) enum Obstacle {
    Flat(Polytope),
    /// With a positive radius. A ball has no length.
    Round(Capsule),
}

impl Obstacle {
    /// `None` for a triangle of no area.
    #[inline]
    pub fn new(shape: &Shape, path: ExactVector) -> Option<Self> {
        let mut polytope = Polytope::empty(path);
        match shape {
            Shape::Triangle(triangle) if SeparatingAxis::normal(triangle.corners).is_zero() => {
                return None;
            }
            Shape::Triangle(triangle) => {
                let [ab, bc, ca] = ExactVector::around(triangle.corners);
                polytope.corners[..3].copy_from_slice(&triangle.corners);
                (polytope.corner_count, polytope.dimension) = (3, 2);
                (polytope.edges, polytope.edge_count) = ([ab, -ca, bc], 3);
            }
            &Shape::Sphere(Sphere { center, radius }) if radius > 0.0 => {
                return Some(Self::Round(Capsule { ends: [center; 2], radius }));
            }
            Shape::Capsule(capsule) if capsule.radius > 0.0 => return Some(Self::Round(*capsule)),
            &Shape::Capsule(Capsule { ends: [a, b], .. }) => {
                // As a box's, its edge points against the motion.
                let leads = sign!(N => dot(N::between(a, b), path.exact())).is_gt();
                let (from, to) = if leads { (b, a) } else { (a, b) };
                (polytope.corners[0], polytope.corners[1], polytope.edges[0]) =
                    (from, to, ExactVector { from, to });
                polytope.dimension = usize::from(a != b);
                (polytope.corner_count, polytope.edge_count) =
                    (polytope.dimension + 1, polytope.dimension);
            }
            Shape::Sphere(sphere) => polytope.corners[0] = sphere.center,
            Shape::Box(aabb) => {
                polytope.corners[0] = aabb.min;
                for axis in (0..3).filter(|&axis| aabb.min[axis] < aabb.max[axis]) {
                    polytope.stretch(axis, [aabb.min[axis], aabb.max[axis]]);
                }
            }
        }
        polytope.measure();
        Some(Self::Flat(polytope))
    }
}

/// The shorter way out of `shape` for a box whose corners are `bounds` plus `position`, unless there is
/// none to prefer.
pub(crate) fn way_out(shape: &Shape, Aabb { min, max }: Aabb, position: Vec3) -> Option<Vec3> {
    let exact = |point: Vec3| point.each(Scaled::of);
    let half = |sum| scale(sum, Scaled::of(0.5));
    let from =
        |point: Vec3| add(sub(exact(position), exact(point)), half(add(exact(min), exact(max))));
    match shape {
        Shape::Triangle(triangle) => front_normal(triangle).map(|front| {
            let is_behind = dot(exact(front), from(triangle.corners[0])).sign().is_lt();
            if is_behind { scale(front, -1.0) } else { front }
        }),
        Shape::Sphere(ball) => unit(from(ball.center)),
        Shape::Capsule(Capsule { ends: [a, b], .. }) => {
            let (axis, offsets) = (sub(exact(*b), exact(*a)), [from(*a), from(*b)]);
            unit(match offsets.each(|offset| dot(offset, axis).sign()) {
                [Less | Equal, _] => offsets[0],
                [_, Greater | Equal] => offsets[1],
                _ => cross(axis, cross(offsets[0], axis)),
            })
        }
        Shape::Box(aabb) => {
            let (low, high, half_extents) =
                (from(aabb.min), from(aabb.max), half(sub(exact(max), exact(min))));
            let depth = |face: &BoxFace| {
                half_extents[face.axis()]
                    + if face.is_max() { -high[face.axis()] } else { low[face.axis()] }
            };
            BoxFace::ALL.iter().min_by(|a, b| depth(a).compare(depth(b))).map(|face| face.normal())
        }
    }
}

/// A triangle, a segment, or a box of any dimension from a point up.
#[derive(Clone, Debug)]
pub(crate) struct Polytope {
    pub path: ExactVector,
    /// 0 for a point, up to 3 for a box with volume.
    pub dimension: usize,
    corners: [Vec3; 8],
    corner_count: usize,
    /// One for each direction. The first [`dimension`](Self::dimension) lead inwards from the first
    /// corner, each a little less than the one before.
    edges: [ExactVector; 3],
    edge_count: usize,
    /// The corners from the start of the path, rounded.
    offsets: [Vec3; 8],
    /// On each axis, the largest offset plus the length of the path.
    pub(super) reach: Vec3,
}

impl Polytope {
    #[inline(always)]
    fn empty(path: ExactVector) -> Self {
        Self {
            path,
            dimension: 0,
            corners: [[0.0; 3]; 8],
            corner_count: 1,
            edges: [ExactVector::default(); 3],
            edge_count: 0,
            offsets: [[0.0; 3]; 8],
            reach: [0.0; 3],
        }
    }

    /// Derives the offsets and their bound from the corners.
    fn measure(&mut self) {
        for (offset, &corner) in self.offsets.iter_mut().zip(&self.corners[..self.corner_count]) {
            *offset = sub(corner, self.path.from);
            self.reach = [0, 1, 2].each(|axis| max(self.reach[axis], offset[axis].abs()));
        }
        self.reach = [0, 1, 2].each(|axis| self.reach[axis] + self.path.rounded()[axis].abs());
    }

    /// Gives a box one more dimension. Its edge points against the motion, so that the first corner
    /// is the last to reach the mover, and the last corner is the first.
    fn stretch(&mut self, axis: usize, [min, max]: [f64; 2]) {
        let (unit, count) = (ExactVector::UNITS[axis], self.corner_count);
        let rises = self.path.to[axis] > self.path.from[axis];
        let (edge, first, last) = if rises { (-unit, max, min) } else { (unit, min, max) };
        self.corners.copy_within(..count, count);
        for (index, corner) in self.corners[..2 * count].iter_mut().enumerate() {
            corner[axis] = if index < count { first } else { last };
        }
        self.edges[self.dimension] = edge;
        self.dimension += 1;
        (self.corner_count, self.edge_count) = (2 * count, self.dimension);
    }

    pub fn corners(&self) -> &[Vec3] {
        &self.corners[..self.corner_count]
    }

    pub(super) fn offsets(&self) -> &[Vec3] {
        &self.offsets[..self.corner_count]
    }

    pub(super) fn edges(&self) -> &[ExactVector] {
        &self.edges[..self.edge_count]
    }

    /// Independent directions that span it.
    pub fn basis(&self) -> &[ExactVector] {
        &self.edges[..self.dimension]
    }

    /// Its normal, if it is a triangle or a rectangle.
    pub fn plane(&self) -> Option<SeparatingAxis> {
        (self.dimension == 2).then(|| SeparatingAxis(self.edges[0], self.edges[1]))
    }

    /// The normals of its sides, one for each parallel pair.
    pub(super) fn normals(&self) -> impl Iterator<Item = SeparatingAxis> {
        let pairs = [(0, 1), (1, 2), (2, 0)].into_iter().take([0, 0, 1, 3][self.dimension]);
        pairs.map(|(first, second)| SeparatingAxis(self.edges[first], self.edges[second]))
    }

    /// Independent directions that span what it sweeps in the mover's eyes, and how many they are.
    pub fn swept_basis(&self) -> ([ExactVector; 3], usize) {
        let (mut basis, back) = (self.edges, -self.path);
        let widens = match *self.basis() {
            [] => !back.is_zero(),
            [edge] => !SeparatingAxis(edge, back).is_zero(),
            [first, second] => SeparatingAxis(first, second).along(&back).is_ne(),
            _ => false,
        };
        if widens {
            basis[self.dimension] = back;
        }
        (basis, self.dimension + usize::from(widens))
    }
}
