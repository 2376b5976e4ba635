//! Tests of a tree's boxes in `f64`, against a line and against a point: for the reference, and for the top level.

use super::traverse::{Children, Visitor};
use crate::bvh::{Link, Node, WIDTH};
use crate::error_bounds::SLAB_DRIFT;
use crate::exact::{binary_exponent, times_power_of_two};
use crate::geom::{Frame, Ray};
use crate::vector::{Each, Vec3, add, max, max_abs, min, scale, sub};

/// Origins are widened by this share (2^-48) of their largest coordinate, which covers every `f64`
/// rounding of a box test. Derivation: docs/numerics.md, "Tree boxes".
const PAD: f64 = 1.0 / (1_u64 << 48) as f64;

/// A ray counts as not moving along an axis with less than this share of its speed, and beyond the
/// reciprocal an origin is too far away to test boxes from.
const NEGLIGIBLE: f64 = 1e-100;

/// A point in frame coordinates, as a small box that holds its true position.
pub(crate) struct PaddedPoint {
    low: Vec3,
    high: Vec3,
}

impl PaddedPoint {
    pub fn new(point: Vec3, frame: &Frame) -> Option<Self> {
        let point = frame.point(point);
        let pad = max_abs(point) * PAD + f64::from(SLAB_DRIFT);
        let padded = Self { low: point.each(|at| at - pad), high: point.each(|at| at + pad) };
        (max_abs(point) < 1.0 / NEGLIGIBLE).then_some(padded)
    }

    /// The least and the greatest step along `axis` that leads from here into each child's box.
    #[inline(always)]
    fn steps(&self, node: &Node, axis: usize) -> [[f64; WIDTH]; 2] {
        let [lows, highs] = &node.planes[axis];
        [
            std::array::from_fn(|at| f64::from(lows[at]) - self.high[axis]),
            std::array::from_fn(|at| f64::from(highs[at]) - self.low[axis]),
        ]
    }
}

/// A ray in frame coordinates, its direction scaled by a power of two to a size near 1.
pub(crate) struct FrameRay {
    origin: PaddedPoint,
    /// Of each component, or 0 for a negligible one.
    reciprocals: Vec3,
    tmin: f64,
    /// The caller's `t` times 2 to this power is the line's.
    exponent: i32,
    octant: usize,
}

impl FrameRay {
    /// `None` if even `f64` cannot hold it, and then every box counts as reached.
    pub fn new(ray: &Ray, frame: &Frame) -> Option<Self> {
        let direction = ray.rounded_direction();
        let size = Some(max_abs(direction)).filter(|size| size.is_finite())?;
        let shift = if size == 0.0 { 0 } else { binary_exponent(size) };
        let exponent = shift + binary_exponent(frame.scale);
        Some(Self {
            origin: PaddedPoint::new(ray.origin, frame)?,
            reciprocals: direction.each(|component| {
                let speed = times_power_of_two(component, -shift);
                if speed.abs() >= NEGLIGIBLE { 1.0 / speed } else { 0.0 }
            }),
            tmin: times_power_of_two(ray.tmin, exponent),
            exponent,
            octant: (0..3).map(|axis| usize::from(direction[axis] < 0.0) << axis).sum(),
        })
    }

    /// The same from a start that is a box with these `half_extents`, if `f64` can hold that.
    pub fn thickened(self, half_extents: Vec3, frame: &Frame) -> Option<Self> {
        let half = scale(half_extents, frame.scale);
        let padded = add(half, [max_abs(half) * PAD; 3]);
        let origin =
            PaddedPoint { low: sub(self.origin.low, padded), high: add(self.origin.high, padded) };
        (max_abs(half) < 1.0 / NEGLIGIBLE).then_some(Self { origin, ..self })
    }

    /// The slab test: where the line may enter each child's box, from `tmin` on, and where it may leave it.
    #[inline(always)]
    fn spans(&self, node: &Node) -> [[f64; WIDTH]; 2] {
        let [mut entries, mut exits] = [[self.tmin; WIDTH], [f64::INFINITY; WIDTH]];
        for (axis, reciprocal) in self.reciprocals.into_iter().enumerate() {
            let [least, greatest] = self.origin.steps(node, axis);
            let [near, far] = if reciprocal < 0.0 { [greatest, least] } else { [least, greatest] };
            for at in 0..WIDTH {
                if reciprocal != 0.0 {
                    entries[at] = max(entries[at], near[at] * reciprocal);
                    exits[at] = min(exits[at], far[at] * reciprocal);
                } else if (near[at] > 0.0) | (far[at] < 0.0) {
                    exits[at] = f64::NEG_INFINITY;
                }
            }
        }
        [entries, exits]
    }
}

/// Visits the boxes that a line passes, roughly in that order. Without a line it visits all.
pub(crate) struct AlongRay<'a> {
    line: Option<&'a FrameRay>,
    /// In the line's units.
    limit: f64,
    /// Takes a leaf, and returns the new limit in the caller's units.
    examine: &'a mut dyn FnMut(Link) -> f64,
}

impl<'a> AlongRay<'a> {
    pub fn new(
        line: Option<&'a FrameRay>,
        limit: f64,
        examine: &'a mut dyn FnMut(Link) -> f64,
    ) -> Self {
        Self { line, limit: in_units_of(line, limit), examine }
    }
}

fn in_units_of(line: Option<&FrameRay>, t: f64) -> f64 {
    line.map_or(t, |line| times_power_of_two(t, line.exponent))
}

impl Visitor for AlongRay<'_> {
    fn visit_node(&self, node: &Node) -> Children {
        let mut children = [(Link::NONE, 0.0); WIDTH];
        let near_to_far = node.far_to_near(self.line.map_or(0, |line| line.octant)).rev();
        let [entries, exits] = self.line.map_or([[0.0; WIDTH]; 2], |line| line.spans(node));
        for (out, at) in children.iter_mut().zip(near_to_far) {
            *out = (
                if entries[at] <= exits[at] { node.children[at] } else { Link::NONE },
                entries[at],
            );
        }
        children
    }

    fn visit_leaf(&mut self, link: Link) {
        self.limit = in_units_of(self.line, (self.examine)(link));
    }

    fn limit(&self) -> f64 {
        self.limit
    }
}

/// Visits the boxes near a point, the nearest first. Without a point it visits all.
pub(crate) struct NearPoint<'a> {
    point: Option<PaddedPoint>,
    /// The frame's, and the limit in its units.
    scale: f64,
    limit: f64,
    /// Takes a leaf, and returns the new limit in the caller's units.
    examine: &'a mut dyn FnMut(Link) -> f64,
}

impl<'a> NearPoint<'a> {
    pub fn new(
        point: Vec3,
        frame: &Frame,
        limit: f64,
        examine: &'a mut dyn FnMut(Link) -> f64,
    ) -> Self {
        Self {
            point: PaddedPoint::new(point, frame),
            scale: frame.scale,
            limit: limit * frame.scale,
            examine,
        }
    }
}

impl Visitor for NearPoint<'_> {
    fn visit_node(&self, node: &Node) -> Children {
        let mut squares = [0.0; WIDTH];
        for (point, axis) in
            self.point.iter().flat_map(|point| [0, 1, 2].each(|axis| (point, axis)))
        {
            let [least, greatest] = point.steps(node, axis);
            for at in 0..WIDTH {
                let gap = max(max(least[at], -greatest[at]), 0.0);
                squares[at] += gap * gap;
            }
        }
        // Distances order as their bits do. The lowest give way to the child's index, which only lessens one.
        let low = WIDTH as u64 - 1;
        let keys: [u64; WIDTH] =
            std::array::from_fn(|at| squares[at].sqrt().to_bits() & !low | at as u64);
        let mut children = [(Link::NONE, 0.0); WIDTH];
        for (&link, key) in node.children.iter().zip(keys) {
            let rank = keys.iter().filter(|&&other| other < key).count();
            children[rank % WIDTH] = (link, f64::from_bits(key & !low));
        }
        children
    }

    fn visit_leaf(&mut self, link: Link) {
        self.limit = (self.examine)(link) * self.scale;
    }

    fn limit(&self) -> f64 {
        self.limit
    }
}
