//! The tree over a boundary's cap, whose nodes can stand in for their triangles from afar.
//!
//! Derivation: docs/solid-numerics.md, "The cap's tree".

use std::f64::consts::PI;

use bytemuck::{Pod, Zeroable};

use super::cell::in_frame;
use super::tree::pack;
use crate::bvh::{Bounds, Bvh, Link, WIDTH};
use crate::error::{GO_ON, Result};
use crate::error_bounds::SMALL;
use crate::geom::Frame;
use crate::memory;
use crate::primitive::{Aabb, Kind, LeafRow, Primitive, Triangle};
use crate::vector::{Each, Vec3, add, cross, norm_squared, scale, sub};

#[derive(Clone, Debug)]
#[cfg_attr(not(any(feature = "simd", feature = "gpu")), allow(dead_code))]
pub(crate) struct CapTree {
    pub nodes: Vec<CapNode>,
    /// Each is laid out as a scene's leaf of triangles is.
    pub leaves: Vec<[LeafRow; Triangle::LEAF_WIDTH]>,
}

/// Up to [`WIDTH`] children. Its twin is in shaders/staged/cap.wgsl.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(32))]
pub(crate) struct CapNode {
    /// As in a [`Node`](crate::bvh::Node).
    pub planes: [[LeafRow; 2]; 3],
    pub children: [Link; WIDTH],
    /// A point in each child's box.
    pub centers: [LeafRow; 3],
    /// The sum of its triangles' area vectors, over 4π.
    pub dipoles: [LeafRow; 3],
    /// These bound its area, and the integral over that of the distance from its centre. Both are over 2π.
    pub areas: LeafRow,
    pub moments: LeafRow,
}

/// A triangle in the frame.
struct Facet {
    corners: [Vec3; 3],
    area_vector: Vec3,
    /// With room for the error of that.
    area: f64,
}

impl CapTree {
    pub(super) fn build(
        frame: Frame,
        len: u32,
        corners: &(dyn Fn(u32) -> [Vec3; 3] + Sync),
    ) -> Result<Self> {
        let boxes = (0..len).map(|id| in_frame(&Aabb::around(corners(id)), &frame));
        let (mut bvh, ids) = Bvh::build(memory::collect(boxes)?, GO_ON)?;
        let mut leaves = memory::filled(Zeroable::zeroed(), ids.len() / WIDTH)?;
        bvh.refit(leaves.as_flattened_mut(), Triangle::LEAF_WIDTH, &|leaf, rows| {
            let shape = |id| Triangle { corners: corners(id) }.into();
            let each = pack(Kind::Triangle, &frame, &ids.as_chunks().0[leaf], shape, rows);
            each.into_iter().fold(Bounds::EMPTY, Bounds::union).padded()
        });
        let empty = |node: &crate::bvh::Node| CapNode {
            planes: node.planes,
            children: node.children,
            ..Zeroable::zeroed()
        };
        let mut tree = Self { nodes: memory::collect(bvh.nodes.iter().map(empty))?, leaves };
        tree.measure(
            Link::ROOT,
            &|slot| Facet::of(corners(ids[slot]), &frame),
            &mut memory::with_capacity(len as usize)?,
        );
        Ok(tree)
    }

    /// Describes all children below `link`, and lists their triangles.
    fn measure(&mut self, link: Link, facet: &dyn Fn(usize) -> Facet, facets: &mut Vec<Facet>) {
        if link.is_leaf() {
            return facets.extend(link.slots().map(facet));
        }
        let children = self.nodes[link.node()].children;
        for (at, child) in children.into_iter().enumerate().filter(|it| it.1 != Link::NONE) {
            let first = facets.len();
            self.measure(child, facet, facets);
            self.nodes[link.node()].describe(at, &facets[first..]);
        }
    }
}

impl Facet {
    fn of(corners @ [a, b, c]: [Vec3; 3], frame: &Frame) -> Self {
        let (ab, ac) = (frame.vector(a, b), frame.vector(a, c));
        let area_vector = scale(cross(ab, ac), 0.5);
        let area = length(area_vector) + 1e-8 * length(ab) * length(ac) + f64::from(SMALL * SMALL);
        Self { corners: corners.each(|corner| frame.point(corner)), area_vector, area }
    }
}

impl CapNode {
    fn describe(&mut self, at: usize, facets: &[Facet]) {
        let (mut area, mut dipole, mut weighted) = (0.0, [0.0; 3], [0.0; 3]);
        for Facet { corners: [a, b, c], area_vector, area: own } in facets {
            (area, dipole) = (area + own, add(dipole, *area_vector));
            weighted = add(weighted, scale(add(add(*a, *b), *c), own / 3.0));
        }
        let center = [0, 1, 2].each(|axis| {
            let [low, high] = self.planes[axis].each_ref().each(|planes| planes[at]);
            self.centers[axis][at] = ((weighted[axis] / area) as f32).clamp(low, high);
            self.dipoles[axis][at] = (dipole[axis] / (4.0 * PI)) as f32;
            f64::from(self.centers[axis][at])
        });
        // A distance is convex, so its mean over a triangle is at most that over the corners.
        let moment = |Facet { corners, area, .. }: &Facet| {
            let ways = corners.iter().map(|&corner| length(sub(corner, center)));
            area * (ways.sum::<f64>() / 3.0 + f64::from(SMALL))
        };
        let bound = |it: f64| (1.01 * it / (2.0 * PI)) as f32;
        (self.areas[at], self.moments[at]) = (bound(area), bound(facets.iter().map(moment).sum()));
    }
}

fn length(vector: Vec3) -> f64 {
    norm_squared(vector).sqrt()
}
