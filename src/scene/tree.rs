//! The tree over one kind of primitive, with the `f32` copies that filters read.

use super::{Bodies, Frame};
use crate::bounds::{HOST_ROUNDOFF, SLAB_PAD, SMALL};
use crate::bvh::{Bounds, Bvh, WIDTH};
use crate::geom::{Kind, Shape};
use crate::parallel::in_pieces;
use crate::vector::{Vec3, max, max_abs, norm_squared};

/// How many `f32` a leaf keeps for each primitive, in frame coordinates.
///
/// | Kind | Numbers |
/// |---|---|
/// | triangle | corner `a`, `b − a`, `c − a`, the longest edge's length plus [`SMALL`] |
/// | sphere | centre, radius |
/// | box | min, max |
pub(crate) const fn leaf_width(kind: Kind) -> usize {
    match kind {
        Kind::Triangle => 10,
        Kind::Sphere | Kind::Box => kind.width(),
    }
}

#[derive(Debug)]
pub(crate) struct Tree {
    pub kind: Kind,
    pub bvh: Bvh,
    /// A leaf of `n` slots from slot `s` on starts at `s · leaf_width`, and has its first number for
    /// all `n`, then its second, and so on. [`WIDTH`] zeros follow the last leaf, so that a full
    /// vector can be loaded from any row.
    pub leaves: Vec<f32>,
    /// The primitive in each slot.
    pub ids: Vec<u32>,
}

impl Tree {
    /// The tree over all primitives of `kind`, if there are any.
    pub(super) fn build(kind: Kind, bodies: &Bodies, frame: &Frame) -> Option<Self> {
        let all: Vec<u32> = bodies.ids(kind).collect();
        if all.is_empty() {
            return None;
        }
        let mut boxes = vec![Bounds::EMPTY; all.len()];
        let measure = |start: usize, boxes: &mut [Bounds]| {
            for (bounds, &id) in boxes.iter_mut().zip(&all[start..]) {
                *bounds = pack(&bodies.shape(id), frame, |_, _| {});
            }
        };
        in_pieces(0, &mut boxes[..], 8192, &measure, &|(), ()| {});
        let (bvh, mut ids) = Bvh::build(boxes);
        ids.iter_mut().for_each(|index| *index = all[*index as usize]);
        let leaves = vec![0.0; ids.len() * leaf_width(kind) + WIDTH];
        let mut tree = Self { kind, bvh, leaves, ids };
        tree.refit(bodies, frame);
        Some(tree)
    }

    /// Rewrites the leaves and the nodes' bounds, keeping the tree's structure.
    pub(super) fn refit(&mut self, bodies: &Bodies, frame: &Frame) {
        let (width, ids) = (leaf_width(self.kind), &self.ids);
        self.bvh.refit(&mut self.leaves[..ids.len() * width], width, &|first, leaf| {
            let count = leaf.len() / width;
            let mut bounds = Bounds::EMPTY;
            for (lane, &id) in ids[first..first + count].iter().enumerate() {
                let store = |row: usize, number: f32| leaf[row * count + lane] = number;
                bounds = bounds.union(pack(&bodies.shape(id), frame, store));
            }
            Bounds {
                min: bounds.min.map(|plane| plane - plane.abs() * SLAB_PAD),
                max: bounds.max.map(|plane| plane + plane.abs() * SLAB_PAD),
            }
        });
    }

    pub(super) fn heap_bytes(&self) -> usize {
        size_of_val(&self.bvh.nodes[..])
            + size_of_val(&self.leaves[..])
            + size_of_val(&self.ids[..])
    }
}

/// Hands the primitive's leaf numbers to `store(row, number)`, and returns its bounds, whose planes
/// may each be one rounding too tight.
#[inline(always)]
fn pack(shape: &Shape, frame: &Frame, mut store: impl FnMut(usize, f32)) -> Bounds {
    let mut store = |first: usize, numbers: &[f64]| {
        numbers.iter().zip(first..).for_each(|(&number, row)| store(row, number as f32));
    };
    let lanes = |[x, y, z]: Vec3| [x as f32, y as f32, z as f32, 0.0];
    let spot = |point: Vec3| Bounds { min: lanes(point), max: lanes(point) };
    match shape {
        Shape::Triangle(triangle) => {
            let [a, b, c] = triangle.corners;
            let edges = [frame.vector(a, b), frame.vector(a, c), frame.vector(b, c)];
            let [ab, ac, bc] = edges.map(norm_squared);
            let size = f64::from((max(max(ab, ac), bc) as f32).sqrt() + SMALL);
            store(0, &frame.point(a));
            store(3, &edges[0]);
            store(6, &edges[1]);
            store(9, &[size]);
            spot(frame.point(a)).union(spot(frame.point(b))).union(spot(frame.point(c)))
        }
        Shape::Sphere(sphere) => {
            let (center, radius) = (frame.point(sphere.center), sphere.radius * frame.scale);
            store(0, &center);
            store(3, &[radius]);
            // `center ± radius` can cancel, so its error is not relative to itself.
            let reach = radius + (max_abs(center) + radius) * f64::from(HOST_ROUNDOFF);
            spot(center.map(|at| at - reach)).union(spot(center.map(|at| at + reach)))
        }
        Shape::Box(aabb) => {
            let (min, max) = (frame.point(aabb.min), frame.point(aabb.max));
            store(0, &min);
            store(3, &max);
            Bounds { min: lanes(min), max: lanes(max) }
        }
    }
}
