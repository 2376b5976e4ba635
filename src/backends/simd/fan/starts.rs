//! The points that a fan starts from, staged.

use super::super::filter::{Filter, RayLanes, splat};
use crate::backends::stage::{End, StagedPoint, ceiling_in};
use crate::bvh::WIDTH;
use crate::error_bounds::{FAR_ORIGIN, SLAB_DRIFT, SLAB_PAD, SMALL, T_LIMIT};
use crate::geom::{Delta, Frame};
use crate::lanes::TreeLanes;
use crate::scene::Placed;
use crate::vector::{Each, Vec3, max, max_abs, min, norm_squared, sub, sum_abs};

/// A lane for each point. The spare ones repeat the first.
#[derive(Clone, Copy)]
pub(super) struct Starts {
    /// For each axis, the greatest coordinate of a box that holds them all and the least: what is nearest to the
    /// least plane of a box ahead, and to its greatest.
    pub corners: [[f32; 2]; 3],
    /// The middle of that box, each one's way to it, and the longest of those.
    pub center: [f32; 3],
    pub to_center: [[f32; 3]; WIDTH],
    pub radius: f32,
    /// The greatest of their slacks.
    pub slack: f32,
    pub len: usize,
    pub given: [Vec3; WIDTH],
    positions: [[f32; WIDTH]; 3],
    slacks: [f32; WIDTH],
    /// In the frame, δ is between a point's floor and this ceiling.
    pub floors: [f32; WIDTH],
    pub ceiling: f32,
}

impl Starts {
    /// Unless one is too far from the frame.
    #[inline(always)]
    pub fn new(frame: &Frame, points: impl ExactSizeIterator<Item = Vec3>) -> Option<Self> {
        let (len, mut given, mut points) = (points.len(), [[0.0; 3]; WIDTH], points);
        given.fill(points.next()?);
        given[1..].iter_mut().zip(points).for_each(|(out, point)| *out = point);
        let (mut positions, mut slacks, mut are_near) = ([[0.0; WIDTH]; 3], [0.0; WIDTH], true);
        for (lane, point) in given.iter().map(|&point| frame.point(point)).enumerate() {
            let StagedPoint { position, slack, .. } = StagedPoint::of(point, frame.is_lossy, 0.0);
            (0..3).for_each(|axis| positions[axis][lane] = position[axis]);
            (slacks[lane], are_near) = (slack, are_near & (sum_abs(point) < FAR_ORIGIN));
        }
        are_near.then(|| Self::around(len, given, positions, slacks))
    }

    #[inline(always)]
    fn around(
        len: usize,
        given: [Vec3; WIDTH],
        positions: [[f32; WIDTH]; 3],
        slacks: [f32; WIDTH],
    ) -> Self {
        let slack = slacks.into_iter().fold(0.0, max);
        let highs = positions.each(|all| all.into_iter().fold(f32::MIN, max));
        let lows = positions.each(|all| all.into_iter().fold(f32::MAX, min));
        let pad = |at: f32| slack + (at.abs() + slack) * SLAB_PAD + SLAB_DRIFT;
        let corners =
            [0, 1, 2].each(|axis| [highs[axis] + pad(highs[axis]), lows[axis] - pad(lows[axis])]);
        let center = [0, 1, 2].each(|axis| 0.5 * (lows[axis] + highs[axis]));
        let to_center = std::array::from_fn(|lane| sub(center, positions.each(|all| all[lane])));
        let radius = to_center.iter().map(|&way| norm_squared(way)).fold(0.0, max).sqrt();
        Self {
            corners,
            center,
            to_center,
            radius,
            slack,
            len,
            given,
            positions,
            slacks,
            floors: [0.0; WIDTH],
            ceiling: 0.0,
        }
    }

    /// One of them alone.
    #[inline(always)]
    pub fn only(&self, at: usize) -> Self {
        Self::around(
            1,
            [self.given[at]; WIDTH],
            self.positions.each(|all| [all[at]; WIDTH]),
            [self.slacks[at]; WIDTH],
        )
    }

    /// Sets the floors and the ceiling.
    #[inline(always)]
    pub fn bound_delta(&mut self, base: &Placed, delta: Delta) {
        self.ceiling = ceiling_in(base, delta);
        let (delta, scale) = (delta.on(base.precisions()[1]), base.cell.frame.scale);
        for (floor, &point) in self.floors.iter_mut().zip(&self.given) {
            let least = (delta.at(max_abs(point)) - f64::MIN_POSITIVE) * scale;
            *floor = min(least as f32, T_LIMIT) * (1.0 - SLAB_PAD) - SMALL;
        }
    }

    #[inline(always)]
    pub fn positions<V: TreeLanes>(&self) -> [V; 3] {
        [V::load(&self.positions[0]), V::load(&self.positions[1]), V::load(&self.positions[2])]
    }

    #[inline(always)]
    pub fn slacks<V: TreeLanes>(&self) -> V {
        V::load(&self.slacks)
    }

    /// Their rays in one direction, with no range.
    #[inline(always)]
    pub fn rays<V: TreeLanes>(&self, direction: &super::Direction) -> RayLanes<V> {
        RayLanes {
            origin: self.positions(),
            direction: splat(direction.vector),
            tmin: V::splat(0.0),
            tmax: V::splat(T_LIMIT),
            length: V::splat(direction.length),
            slack: self.slacks(),
        }
    }

    /// The lanes whose primitive is proved not to be near their point, nor to touch it.
    #[inline(always)]
    pub fn are_clear_of<V: TreeLanes>(&self, primitives: &impl Filter<V>) -> V::Mask {
        let (zero, margin) = (V::splat(0.0), self.slacks::<V>() + V::splat(self.ceiling + SMALL));
        primitives.is_clear_of([self.positions(), [zero; 3]], End { t: zero, margin })
    }

    /// The least and the greatest offset from any of them to some `planes` of an axis.
    #[inline(always)]
    pub fn offsets<V: TreeLanes>(&self, axis: usize, [lows, highs]: [V; 2]) -> [V; 2] {
        [lows - V::splat(self.corners[axis][0]), highs - V::splat(self.corners[axis][1])]
    }
}
