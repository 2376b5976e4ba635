//! A fan's own tests of triangles, which share their work among directions or among points.
//!
//! Derivation: docs/numerics.md, "Fans".

use super::bearings::RaySet;
use super::starts::Starts;
use super::{Direction, Units};
use crate::backends::simd::filter::{Rows, cross, dot, splat, sum_abs};
use crate::bits::SetBits;
use crate::bvh::WIDTH;
use crate::error_bounds::{FAN_EDGE_ERROR, SLAB_PAD, SMALL};
use crate::lanes::{Mask, TreeLanes};
use crate::vector::{scale, sub};

/// The least and the greatest offset on each axis, from any of the points to each triangle of a leaf.
#[inline(always)]
pub(super) fn boxes<V: TreeLanes>(leaf: &impl Rows<V>, starts: &Starts) -> [[V; 2]; 3] {
    let (zero, mut boxes) = (V::splat(0.0), [[V::splat(0.0); 2]; 3]);
    for (axis, out) in boxes.iter_mut().enumerate() {
        let (corner, ab, ac) = (leaf.row(axis), leaf.row(3 + axis), leaf.row(6 + axis));
        let pad = (corner.abs() + leaf.row(9)) * V::splat(SLAB_PAD);
        *out = starts.offsets(
            axis,
            [corner + (ab.min(ac).min(zero) - pad), corner + (ab.max(ac).max(zero) + pad)],
        );
    }
    boxes
}

/// The directions from a point that lead into a triangle, or those of a pair of them in each lane.
#[derive(Clone, Copy)]
pub(super) struct Cone<V> {
    /// An edge function is the dot product of a unit direction with one of these.
    planes: [[V; 3]; 3],
    /// For a hit, all three are at least the first, or at most the second. Above the third they prove one.
    limits: [V; 3],
}

impl<V: TreeLanes> Cone<V> {
    /// Only the points that `are_clear` of their triangles' planes know which way is ahead. Hits are proved only if
    /// the rays `are_plain`: they have their whole range, and hit either side.
    #[inline(always)]
    pub fn new(rows: &impl Rows<V>, starts: &Starts, are_clear: V::Mask, are_plain: bool) -> Self {
        let (offset, ab, ac) =
            (sub(rows.point(0), starts.positions()), rows.point(3), rows.point(6));
        let (normal, second, third, size) =
            (cross(ab, ac), cross(ac, offset), cross(offset, ab), rows.row(9));
        let (mut planes, sign) = (
            [sub(sub(normal, second), third), second, third],
            dot(offset, normal).and(V::splat(-0.0)),
        );
        for number in planes.as_flattened_mut() {
            *number = number.xor(sign);
        }
        let margin =
            size * (sum_abs(offset) + size).mul_add(V::splat(FAN_EDGE_ERROR), starts.slacks());
        let never = V::splat(f32::MAX);
        let proof = if are_plain { V::select(are_clear, margin, never) } else { never };
        Self {
            planes,
            limits: [
                V::splat(0.0) - margin,
                V::select(are_clear, V::splat(f32::MIN), margin),
                proof,
            ],
        }
    }

    /// That of one lane, in all.
    #[inline(always)]
    pub fn of_lane(mut self, lane: usize) -> Self {
        for number in self.planes.as_flattened_mut().iter_mut().chain(&mut self.limits) {
            *number = V::splat(number.to_array()[lane % WIDTH]);
        }
        self
    }

    /// The lanes that may hold these unit directions, and those that are proved hits.
    #[inline(always)]
    pub fn holds(&self, unit: [V; 3]) -> [u64; 2] {
        let [a, b, c] =
            [dot(self.planes[0], unit), dot(self.planes[1], unit), dot(self.planes[2], unit)];
        let least = a.min(b).min(c);
        [
            (self.limits[0].le(least) | a.max(b).max(c).le(self.limits[1])).bits(),
            least.gt(self.limits[2]).bits(),
        ]
    }
}

/// Those of some `rays` that pass each of the `tests` of their unit directions, which must be `#[inline(always)]`.
#[inline(always)]
pub(super) fn passing<V: TreeLanes, const N: usize>(
    [x, y, z]: &Units,
    rays: V,
    tests: impl Fn([V; 3]) -> [u64; N],
) -> [RaySet; N] {
    let mut sets: [RaySet; N] = [bytemuck::cast(rays.to_array()); N];
    for word in SetBits(rays.has_bits().bits()).map(|word| word % WIDTH) {
        let mut bits = [0; N];
        for lane in (0..32).step_by(WIDTH) {
            let at = 32 * word + lane;
            let found = tests([V::load(&x[at..]), V::load(&y[at..]), V::load(&z[at..])]);
            (0..N).for_each(|test| bits[test] |= found[test] << lane);
        }
        (0..N).for_each(|test| sets[test][word] &= bits[test] as u32);
    }
    sets
}

/// Those of some `rays` that rise or fall slowly enough to meet one triangle's plane no nearer than the triangle is.
/// That is at least these `distances` from the points in these `lanes`.
#[inline(always)]
pub(super) fn shallow<V: TreeLanes>(
    (units, rays): (&Units, V),
    triangle: &impl Rows<V>,
    (starts, lanes): (&Starts, u64),
    distances: V,
) -> RaySet {
    let (offset, normal) =
        (sub(triangle.point(0), starts.positions()), cross(triangle.point(3), triangle.point(6)));
    let (height, area, zero) =
        (dot(offset, normal), triangle.row(9) * triangle.row(9), V::splat(0.0));
    let error = area
        * sum_abs(offset).mul_add(V::splat(FAN_EDGE_ERROR), starts.slacks::<V>() + V::splat(SMALL));
    let mut limits = [error - height, error + height];
    for limit in &mut limits {
        let slope =
            V::select(distances.gt(V::splat(SMALL)), limit.max(zero) / distances, area).min(area);
        *limit = area.mul_add(
            V::splat(FAN_EDGE_ERROR),
            V::splat(1.01 * V::select(V::mask(lanes), slope, zero).greatest()),
        );
    }
    let [least, most] = [zero - limits[0], limits[1]];
    passing(
        units,
        rays,
        #[inline(always)]
        |unit| [(least.le(dot(unit, normal)) & dot(unit, normal).le(most)).bits()],
    )[0]
}

/// The triangles of a leaf that the line from any of the points may meet, in one direction.
#[inline(always)]
pub(super) fn met_by_any<V: TreeLanes>(
    leaf: &impl Rows<V>,
    starts: &Starts,
    direction: &Direction,
) -> u64 {
    let (way, ab, ac, size) = (splat(direction.unit), leaf.point(3), leaf.point(6), leaf.row(9));
    let (offset, second, third) =
        (sub(leaf.point(0), splat(starts.center)), cross(way, ac), cross(ab, way));
    // The sum of the three edge functions, whose sign they all have for a hit.
    let det = V::splat(0.0) - dot(ab, second);
    let sign = V::splat(1.0).xor(det.and(V::splat(-0.0)));
    let (second, third, det) = (scale(second, sign), scale(third, sign), det.abs());
    let (at_center, mut best) = ([dot(offset, second), dot(offset, third)], V::splat(f32::MIN));
    for [x, y, z] in starts.to_center {
        let [x, y, z] = [V::splat(x), V::splat(y), V::splat(z)];
        let u = x.mul_add(second[0], y.mul_add(second[1], z.mul_add(second[2], at_center[0])));
        let v = x.mul_add(third[0], y.mul_add(third[1], z.mul_add(third[2], at_center[1])));
        best = best.max(u.min(v).min(det - u - v));
    }
    let lengths = sum_abs(offset) + size + V::splat(2.0 * starts.radius);
    (V::splat(0.0) - best)
        .le(size * lengths.mul_add(V::splat(FAN_EDGE_ERROR), V::splat(starts.slack)))
        .bits()
}
