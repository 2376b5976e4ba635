//! The cores of capsules against anything: sums of a segment and a point, a segment, a triangle or a box.
//!
//! Their nearest points only have to be good. Each is a point of the core, whatever rounding does to its shares.

use super::advance::{Core, advance};
use super::solid::BoxCore;
use super::{Bracket, SweepLanes, UNPROVED};
use crate::backends::simd::filter::triangle::{TriangleLanes, raised, share};
use crate::backends::simd::filter::{Rows, cross, dot, sum_abs};
use crate::lanes::Lanes;
use crate::vector::{add, scale, sub};

/// A capsule from the start: the middle of its axis and half of that, its radius, and the margin.
#[inline(always)]
pub(super) fn capsule<V: Lanes>(rows: &impl Rows<V>, sweep: &SweepLanes<V>) -> ([[V; 3]; 2], V, V) {
    let (half, radius) = (scale(rows.point(3), V::splat(0.5)), rows.row(6));
    let middle = add(sub(rows.point(0), sweep.origin), half);
    (
        [middle, half],
        radius,
        sweep
            .margin(radius.mul_add(V::splat(3.0), sum_abs(middle) + sum_abs(half) * V::splat(2.0))),
    )
}

/// Passes the slabs of the box around a core that has this middle and these halves of its edges, and then advances.
#[inline(always)]
pub(super) fn rounded<V: Lanes>(
    core: &impl Core<V>,
    [middle, first, second]: [[V; 3]; 3],
    sizes: [V; 2],
    sweep: &SweepLanes<V>,
) -> Bracket<V> {
    let bounds =
        BoxCore { middle, half: add(raised(first, V::splat(0.0)), raised(second, V::splat(0.0))) };
    advance(core, sizes, sweep, bounds.windows(sizes, sweep).outer, V::splat(UNPROVED))
}

/// `part / whole`, kept within [−1, 1].
#[inline(always)]
fn signed_share<V: Lanes>(part: V, whole: V) -> V {
    part.max(V::splat(0.0) - whole).min(whole) / whole.max(V::splat(1e-30))
}

/// `vector − direction · share`.
#[inline(always)]
fn less<V: Lanes>([x, y, z]: [V; 3], [dx, dy, dz]: [V; 3], share: V) -> [V; 3] {
    let back = V::splat(0.0) - share;
    [dx.mul_add(back, x), dy.mul_add(back, y), dz.mul_add(back, z)]
}

/// The points `middle ± half`, and those between.
pub(super) struct Segment<V> {
    pub middle: [V; 3],
    pub half: [V; 3],
}

impl<V: Lanes> Core<V> for Segment<V> {
    #[inline(always)]
    fn gap(&self, point: [V; 3]) -> [V; 3] {
        let gap = sub(self.middle, point);
        less(gap, self.half, signed_share(dot(gap, self.half), dot(self.half, self.half)))
    }

    #[inline(always)]
    fn support(&self, direction: [V; 3]) -> V {
        dot(direction, self.middle) - dot(direction, self.half).abs()
    }
}

/// The sum of a shape and the segment from `−half_axis` to `half_axis`.
pub(super) struct WithAxis<C, V> {
    pub shape: C,
    pub half_axis: [V; 3],
}

/// A shape whose sum with a segment has a [gap](Core::gap).
pub(super) trait Summand<V>: Core<V> {
    fn gap_of_sum(&self, half_axis: [V; 3], point: [V; 3]) -> [V; 3];
}

impl<V: Lanes, C: Summand<V>> Core<V> for WithAxis<C, V> {
    #[inline(always)]
    fn gap(&self, point: [V; 3]) -> [V; 3] {
        self.shape.gap_of_sum(self.half_axis, point)
    }

    #[inline(always)]
    fn support(&self, direction: [V; 3]) -> V {
        self.shape.support(direction) - dot(direction, self.half_axis).abs()
    }
}

/// From the nearest point of the lines, to the nearest of the edge, and then of the axis.
impl<V: Lanes> Summand<V> for Segment<V> {
    #[inline(always)]
    fn gap_of_sum(&self, half_axis: [V; 3], point: [V; 3]) -> [V; 3] {
        let (gap, normal) = (sub(self.middle, point), cross(self.half, half_axis));
        // Quotients keep the products within range.
        let normal = scale(normal, V::splat(1.0) / (sum_abs(normal) + V::splat(1e-30)));
        let across = cross(normal, self.half);
        let beside =
            less(gap, half_axis, signed_share(dot(gap, across), dot(half_axis, across).abs()));
        let gap =
            less(gap, self.half, signed_share(dot(beside, self.half), dot(self.half, self.half)));
        less(gap, half_axis, signed_share(dot(gap, half_axis), dot(half_axis, half_axis)))
    }
}

/// The nearest of the three edges, and of the face from the point of the axis that is nearest to its plane.
impl<V: Lanes> Summand<V> for TriangleLanes<V> {
    #[inline(always)]
    fn gap_of_sum(&self, half_axis: [V; 3], point: [V; 3]) -> [V; 3] {
        let ([ab, ac], zero, half) = (self.edges, V::splat(0.0), V::splat(0.5));
        let normal =
            scale(self.normal(), V::splat(1.0) / (sum_abs(self.normal()) + V::splat(1e-30)));
        let (offset, rise) = (sub(self.corner, point), dot(normal, half_axis));
        let height = V::select(rise.lt(zero), zero - dot(normal, offset), dot(normal, offset));
        let offset = less(offset, half_axis, signed_share(height, rise.abs()));
        let (for_ab, for_ac) = (cross(normal, ac), cross(ab, normal));
        let area = dot(normal, self.normal());
        let u = share(dot(offset, for_ab), area);
        let v = share(dot(offset, for_ac), area).min(V::splat(1.0) - u);
        let mut gap = less(less(offset, ab, zero - u), ac, zero - v);
        let mut square = dot(gap, gap);
        let (ab, ac) = (scale(ab, half), scale(ac, half));
        for (middle, half) in [(ab, ab), (ac, ac), (add(ab, ac), sub(ac, ab))] {
            let other =
                Segment { middle: add(self.corner, middle), half }.gap_of_sum(half_axis, point);
            let is_nearer = dot(other, other).lt(square);
            for axis in 0..3 {
                gap[axis] = V::select(is_nearer, other[axis], gap[axis]);
            }
            square = square.min(dot(other, other));
        }
        gap
    }
}

/// Along the axis, the slope of the squared distance is linear between the planes of the box. So its zero lies between the
/// last of those at which it is negative and the first at which it is not.
impl<V: Lanes> Summand<V> for BoxCore<V> {
    #[inline(always)]
    fn gap_of_sum(&self, half_axis: [V; 3], point: [V; 3]) -> [V; 3] {
        let (zero, one, offset) = (V::splat(0.0), V::splat(1.0), sub(self.middle, point));
        let [mut low, mut high] = [
            [zero - one, self.slope(half_axis, point, zero - one)],
            [one, self.slope(half_axis, point, one)],
        ];
        for axis in 0..3 {
            let speed = half_axis[axis];
            for plane in [offset[axis] - self.half[axis], offset[axis] + self.half[axis]] {
                let at = signed_share(V::select(speed.lt(zero), zero - plane, plane), speed.abs());
                let slope = self.slope(half_axis, point, at);
                let (is_low, is_high) =
                    (slope.lt(zero) & at.gt(low[0]), zero.le(slope) & at.lt(high[0]));
                low = [V::select(is_low, at, low[0]), V::select(is_low, slope, low[1])];
                high = [V::select(is_high, at, high[0]), V::select(is_high, slope, high[1])];
            }
        }
        let fall = (zero - low[1]).max(zero);
        let at = (high[0] - low[0]).mul_add(share(fall, fall + high[1].max(zero)), low[0]);
        self.gap(less(point, half_axis, zero - at))
    }
}

impl<V: Lanes> BoxCore<V> {
    /// Half the rate at which the squared distance grows along the axis, this share of that from `point`.
    #[inline(always)]
    fn slope(&self, half_axis: [V; 3], point: [V; 3], at: V) -> V {
        V::splat(0.0) - dot(self.gap(less(point, half_axis, V::splat(0.0) - at)), half_axis)
    }
}
