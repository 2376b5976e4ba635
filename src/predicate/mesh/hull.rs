//! An obstacle with flat sides, as a mover on one path sees it.

use super::{Arrow, Axis};
use crate::geom::Shape;
use crate::vector::{Vec3, max, sub};

/// A triangle, or a box of any dimension from a point up.
#[derive(Clone, Debug)]
pub(crate) struct Hull {
    pub path: Arrow,
    /// 0 for a point, up to 3 for a box with volume.
    pub dimension: usize,
    corners: [Vec3; 8],
    corner_count: usize,
    /// One for each direction. The first [`dimension`](Self::dimension) lead inwards from the first
    /// corner, each a little less than the one before.
    edges: [Arrow; 3],
    edge_count: usize,
    /// The corners from the start of the path, rounded.
    offsets: [Vec3; 8],
    /// On each axis, the largest offset plus the length of the path.
    pub(super) reach: Vec3,
}

impl Hull {
    /// `None` for a triangle of no area, and for a ball other than a point.
    pub fn new(shape: &Shape, path: Arrow) -> Option<Self> {
        let mut hull = Self {
            path,
            dimension: 0,
            corners: [[0.0; 3]; 8],
            corner_count: 1,
            edges: [Arrow::default(); 3],
            edge_count: 0,
            offsets: [[0.0; 3]; 8],
            reach: [0.0; 3],
        };
        match shape {
            Shape::Triangle(triangle) if Axis::normal(triangle.corners).is_zero() => return None,
            Shape::Triangle(triangle) => {
                let [ab, bc, ca] = Arrow::around(triangle.corners);
                hull.corners[..3].copy_from_slice(&triangle.corners);
                (hull.corner_count, hull.dimension) = (3, 2);
                (hull.edges, hull.edge_count) = ([ab, -ca, bc], 3);
            }
            Shape::Sphere(sphere) if sphere.radius > 0.0 => return None,
            Shape::Sphere(sphere) => hull.corners[0] = sphere.center,
            Shape::Box(aabb) => {
                hull.corners[0] = aabb.min;
                for axis in (0..3).filter(|&axis| aabb.min[axis] < aabb.max[axis]) {
                    hull.stretch(axis, [aabb.min[axis], aabb.max[axis]]);
                }
            }
        }
        for (offset, &corner) in hull.offsets.iter_mut().zip(&hull.corners[..hull.corner_count]) {
            *offset = sub(corner, path.from);
            hull.reach = [0, 1, 2].map(|axis| max(hull.reach[axis], offset[axis].abs()));
        }
        hull.reach = [0, 1, 2].map(|axis| hull.reach[axis] + path.rounded()[axis].abs());
        Some(hull)
    }

    /// Gives a box one more dimension. Its edge points against the motion, so that the first corner
    /// is the last to reach the mover, and the last corner is the first.
    fn stretch(&mut self, axis: usize, [min, max]: [f64; 2]) {
        let (unit, count) = (Arrow::UNITS[axis], self.corner_count);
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

    pub(super) fn edges(&self) -> &[Arrow] {
        &self.edges[..self.edge_count]
    }

    /// Independent directions that span it.
    pub fn basis(&self) -> &[Arrow] {
        &self.edges[..self.dimension]
    }

    /// Its normal, if it is a triangle or a rectangle.
    pub fn plane(&self) -> Option<Axis> {
        (self.dimension == 2).then(|| Axis(self.edges[0], self.edges[1]))
    }

    /// The normals of its sides, one for each parallel pair.
    pub(super) fn normals(&self) -> impl Iterator<Item = Axis> {
        let pairs = [(0, 1), (1, 2), (2, 0)].into_iter().take([0, 0, 1, 3][self.dimension]);
        pairs.map(|(first, second)| Axis(self.edges[first], self.edges[second]))
    }

    /// Independent directions that span what it sweeps in the mover's eyes, and how many they are.
    pub fn swept_basis(&self) -> ([Arrow; 3], usize) {
        let (mut basis, back) = (self.edges, -self.path);
        let widens = match *self.basis() {
            [] => !back.is_zero(),
            [edge] => !Axis(edge, back).is_zero(),
            [first, second] => Axis(first, second).along(&back).is_ne(),
            _ => false,
        };
        if widens {
            basis[self.dimension] = back;
        }
        (basis, self.dimension + usize::from(widens))
    }
}
