//! Separating axes in lanes: when two convex things that slide past each other can touch.
//!
//! Any direction gives a true bound, so the axes need not be accurate; only the projections on them
//! need a margin. Derivation: docs/sweep-numerics.md, "Culling pairs".

use crate::backends::simd::filter::splat;
use crate::lanes::{Lanes, Mask};
use crate::vector::{cross, sub};

// `cross` is not fused here, so that parallel edges give exactly zero more often.

/// Outweighs what underflow can lose of a projection (2^-100).
const UNDERFLOW: f32 = 1.0 / (1_u128 << 100) as f32;

/// Slower speeds along an axis are raised to this (2^-110), so that no quotient is NaN.
const LEAST_SPEED: f32 = 1.0 / (1_u128 << 110) as f32;

type Vector<V> = [V; 3];

#[inline(always)]
fn dot<V: Lanes>(a: Vector<V>, b: Vector<V>) -> V {
    a[2].mul_add(b[2], a[1].mul_add(b[1], a[0] * b[0]))
}

/// Something convex.
pub(super) trait Convex<V: Lanes> {
    fn anchor(&self) -> Vector<V>;

    /// How far it reaches from its anchor along `axis`: the least and the most.
    fn project(&self, axis: Vector<V>) -> [V; 2];
}

pub(super) struct Triangle<V> {
    pub corner: Vector<V>,
    /// From there to the other two.
    pub sides: [Vector<V>; 2],
}

pub(super) struct CenteredBox<V> {
    pub center: Vector<V>,
    pub half: Vector<V>,
}

pub(super) struct Ball<V> {
    pub center: Vector<V>,
    pub radius: V,
}

pub(super) struct Capsule<V> {
    /// At the first end of its axis.
    pub ball: Ball<V>,
    pub axis: Vector<V>,
}

impl<V: Lanes> Triangle<V> {
    #[inline(always)]
    fn edges(&self) -> [Vector<V>; 3] {
        [self.sides[0], self.sides[1], sub(self.sides[1], self.sides[0])]
    }

    #[inline(always)]
    pub fn normal(&self) -> Vector<V> {
        cross(self.sides[0], self.sides[1])
    }

    #[inline(always)]
    pub fn bounds(&self) -> CenteredBox<V> {
        let (zero, [first, second]) = (V::splat(0.0), self.sides);
        let (mut low, mut high) = (self.corner, self.corner);
        for axis in 0..3 {
            low[axis] = low[axis] + first[axis].min(second[axis]).min(zero);
            high[axis] = high[axis] + first[axis].max(second[axis]).max(zero);
        }
        CenteredBox::between(low, high)
    }
}

impl<V: Lanes> CenteredBox<V> {
    #[inline(always)]
    pub fn between(low: Vector<V>, high: Vector<V>) -> Self {
        let mut block = Self { center: low, half: high };
        for axis in 0..3 {
            block.center[axis] = (high[axis] + low[axis]) * V::splat(0.5);
            block.half[axis] = (high[axis] - low[axis]) * V::splat(0.5);
        }
        block
    }
}

impl<V: Lanes> Convex<V> for Triangle<V> {
    #[inline(always)]
    fn anchor(&self) -> Vector<V> {
        self.corner
    }

    #[inline(always)]
    fn project(&self, axis: Vector<V>) -> [V; 2] {
        let (first, second) = (dot(axis, self.sides[0]), dot(axis, self.sides[1]));
        [first.min(second).min(V::splat(0.0)), first.max(second).max(V::splat(0.0))]
    }
}

impl<V: Lanes> Convex<V> for CenteredBox<V> {
    #[inline(always)]
    fn anchor(&self) -> Vector<V> {
        self.center
    }

    #[inline(always)]
    fn project(&self, [x, y, z]: Vector<V>) -> [V; 2] {
        let reach = dot([x.abs(), y.abs(), z.abs()], self.half);
        [V::splat(0.0) - reach, reach]
    }
}

impl<V: Lanes> Convex<V> for Ball<V> {
    #[inline(always)]
    fn anchor(&self) -> Vector<V> {
        self.center
    }

    #[inline(always)]
    fn project(&self, axis: Vector<V>) -> [V; 2] {
        let reach = (dot(axis, axis) + V::splat(UNDERFLOW)).sqrt() * self.radius;
        [V::splat(0.0) - reach, reach]
    }
}

impl<V: Lanes> Convex<V> for Capsule<V> {
    #[inline(always)]
    fn anchor(&self) -> Vector<V> {
        self.ball.center
    }

    #[inline(always)]
    fn project(&self, axis: Vector<V>) -> [V; 2] {
        let ([low, high], along) = (self.ball.project(axis), dot(axis, self.axis));
        [low + along.min(V::splat(0.0)), high + along.max(V::splat(0.0))]
    }
}

/// The times at which two things can touch. Each test is given the one that moves first.
pub(super) struct ContactWindow<V> {
    pub entry: V,
    pub exit: V,
    pub motion: Vector<V>,
    /// Bounds, on each axis, all that rounding can move a point by.
    pub pad: V,
    /// A bit for each lane that is in use.
    pub lanes: u64,
}

impl<V: Lanes> ContactWindow<V> {
    /// A bit for each lane in which they can.
    #[inline(always)]
    pub fn open(&self) -> u64 {
        self.entry.le(self.exit).bits() & self.lanes
    }

    /// Lets the other thing be the one that moves.
    #[inline(always)]
    pub fn reverse(&mut self) {
        self.motion = sub(splat([0.0; 3]), self.motion);
    }

    /// Keeps the times `t` with `low ≤ t·speed ≤ high`.
    #[inline(always)]
    fn narrow(&mut self, low: V, high: V, speed: V) {
        let least = V::splat(LEAST_SPEED);
        let slowness = V::splat(1.0) / V::select(speed.abs().lt(least), least, speed);
        let (first, second) = (low * slowness, high * slowness);
        self.entry = self.entry.max(first.min(second));
        self.exit = self.exit.min(first.max(second));
    }

    #[inline(always)]
    pub fn cut(&mut self, axis: Vector<V>, moving: &impl Convex<V>, still: &impl Convex<V>) {
        let gap = dot(axis, sub(still.anchor(), moving.anchor()));
        let ([our_low, our_high], [low, high]) = (moving.project(axis), still.project(axis));
        let length = axis[0].abs() + axis[1].abs() + axis[2].abs();
        let error = length.mul_add(self.pad, V::splat(UNDERFLOW));
        self.narrow(
            gap + (low - our_high - error),
            gap + (high - our_low + error),
            dot(axis, self.motion),
        );
    }

    /// Cuts by the three axes of space.
    #[inline(always)]
    pub fn blocks(&mut self, moving: &CenteredBox<V>, still: &CenteredBox<V>) {
        for axis in 0..3 {
            let gap = still.center[axis] - moving.center[axis];
            let reach = still.half[axis] + moving.half[axis] + self.pad;
            self.narrow(gap - reach, gap + reach, self.motion[axis]);
        }
    }

    /// Cuts by the sides of the prism that a triangle sweeps.
    #[inline(always)]
    pub fn prism(&mut self, moving: &Triangle<V>, still: &impl Convex<V>) {
        self.cut(moving.normal(), moving, still);
        for edge in moving.edges() {
            self.cut(cross(edge, self.motion), moving, still);
        }
    }

    /// Cuts by the axes that are square to an edge of the triangle and one of `others`.
    #[inline(always)]
    pub fn edges(&mut self, moving: &Triangle<V>, still: &impl Convex<V>, others: [Vector<V>; 3]) {
        for other in others {
            for edge in moving.edges() {
                self.cut(cross(edge, other), moving, still);
            }
            if self.open() == 0 {
                return;
            }
        }
    }

    /// Cuts by all axes that can part two triangles.
    #[inline(always)]
    pub fn triangles(&mut self, moving: &Triangle<V>, still: &Triangle<V>) {
        self.cut(still.normal(), moving, still);
        self.cut(moving.normal(), moving, still);
        if self.open() != 0 {
            self.edges(moving, still, still.edges());
        }
    }

    /// Cuts by the axes across a capsule's axis.
    #[inline(always)]
    pub fn across(&mut self, moving: &Triangle<V>, still: &Capsule<V>) {
        let [first, second, third] = moving.edges();
        for other in [self.motion, first, second, third] {
            self.cut(cross(other, still.axis), moving, still);
        }
    }

    /// Cuts by the directions from each corner to the centre, at the earliest time so far.
    #[inline(always)]
    pub fn corners(&mut self, moving: &Triangle<V>, still: &Ball<V>) {
        let (time, [x, y, z]) = (self.entry.min(V::splat(1.0)), self.motion);
        let gap = sub(sub(still.center, moving.corner), [x * time, y * time, z * time]);
        for axis in [gap, sub(gap, moving.sides[0]), sub(gap, moving.sides[1])] {
            self.cut(axis, moving, still);
        }
    }
}
