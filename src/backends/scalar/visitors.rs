//! The reference's tests of a tree's boxes, in `f64`: against a line, and against a point.

use crate::bvh::{Link, Node, WIDTH};
use crate::driver::nearest::NearestCollector;
use crate::error_bounds::SLAB_DRIFT;
use crate::exact::{binary_exponent, times_power_of_two};
use crate::geom::{Frame, Ray};
use crate::scene::{Children, Visitor};
use crate::vector::{Each, Vec3, add, max, max_abs, min, norm_squared, scale, sub};

/// Origins are widened by this share (2^-48) of their largest coordinate, which covers every `f64`
/// rounding of a box test. Derivation: docs/numerics.md, "Tree boxes".
const PAD: f64 = 1.0 / (1_u64 << 48) as f64;

/// A ray counts as not moving along an axis with less than this share of its speed, and beyond the
/// reciprocal an origin is too far away to test boxes from.
const NEGLIGIBLE: f64 = 1e-100;

/// A point in frame coordinates, as a small box that holds its true position.
pub(super) struct PaddedPoint {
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

    /// The least and the greatest step along `axis` that leads from here into a child's box.
    fn steps(&self, node: &Node, child_index: usize, axis: usize) -> [f64; 2] {
        let [low, high] =
            node.planes[axis].each_ref().each(|planes| f64::from(planes[child_index]));
        [low - self.high[axis], high - self.low[axis]]
    }
}

/// A ray in frame coordinates, its direction scaled by a power of two to a size near 1.
pub(super) struct FrameRay {
    origin: PaddedPoint,
    direction: Vec3,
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
            direction: direction.each(|component| times_power_of_two(component, -shift)),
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

    /// The slab test: where the line may enter a child's box, from `tmin` on.
    fn entry(&self, node: &Node, child_index: usize) -> Option<f64> {
        let (mut entry, mut exit) = (self.tmin, f64::INFINITY);
        for (axis, speed) in self.direction.into_iter().enumerate() {
            let [least, greatest] = self.origin.steps(node, child_index, axis);
            if speed.abs() >= NEGLIGIBLE {
                entry = max(entry, min(least / speed, greatest / speed));
                exit = min(exit, max(least / speed, greatest / speed));
            } else if least > 0.0 || greatest < 0.0 {
                return None;
            }
        }
        (entry <= exit).then_some(entry)
    }
}

/// Visits the boxes that a line passes, roughly in that order. Without a line it visits all.
pub(super) struct AlongRay<'a> {
    line: Option<&'a FrameRay>,
    /// In the line's units.
    limit: f64,
    /// Takes a primitive, and returns the new limit in the caller's units.
    examine: &'a mut dyn FnMut(u32) -> f64,
}

impl<'a> AlongRay<'a> {
    pub fn new(
        line: Option<&'a FrameRay>,
        limit: f64,
        examine: &'a mut dyn FnMut(u32) -> f64,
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
        for (out, child_index) in children.iter_mut().zip(near_to_far) {
            if node.children[child_index] != Link::NONE
                && let Some(entry) =
                    self.line.map_or(Some(0.0), |line| line.entry(node, child_index))
            {
                *out = (node.children[child_index], entry);
            }
        }
        children
    }

    fn visit_primitive(&mut self, id: u32) {
        self.limit = in_units_of(self.line, (self.examine)(id));
    }

    fn limit(&self) -> f64 {
        self.limit
    }
}

/// Visits the boxes near a point, the nearest first. Without a point it visits all.
pub(super) struct NearPoint<'a, 'w> {
    pub point: Option<PaddedPoint>,
    pub collector: &'a mut NearestCollector<'w>,
}

impl Visitor for NearPoint<'_, '_> {
    fn visit_node(&self, node: &Node) -> Children {
        let gap = |[least, greatest]: [f64; 2]| max(max(least, -greatest), 0.0);
        let distance = |child_index| {
            self.point.as_ref().map_or(0.0, |point| {
                norm_squared([0, 1, 2].each(|axis| gap(point.steps(node, child_index, axis))))
                    .sqrt()
            })
        };
        // Distances order as their bits do. The lowest give way to the child's index, which only lessens one.
        let (low, mut keys) = (WIDTH as u64 - 1, [f64::INFINITY.to_bits(); WIDTH]);
        let count = node.child_count();
        for (child_index, key) in keys.iter_mut().enumerate().take(count) {
            *key = distance(child_index).to_bits() & !low | child_index as u64;
        }
        keys[..count].sort_unstable();
        let mut children = [(Link::NONE, 0.0); WIDTH];
        for (child, key) in children.iter_mut().zip(&keys[..count]) {
            *child = (node.children[(key & low) as usize], f64::from_bits(key & !low));
        }
        children
    }

    fn visit_primitive(&mut self, id: u32) {
        self.collector.examine(id);
    }

    fn limit(&self) -> f64 {
        self.collector.limit() * self.collector.scene.frame().scale
    }
}
