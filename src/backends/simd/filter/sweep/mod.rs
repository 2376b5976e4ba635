//! The filters for moving spheres, boxes and capsules: each brackets the time of impact.
//!
//! All work relative to the mover's start, with one length, the *margin*, that outweighs every error. A
//! mover grown by it that misses proves a miss, and one shrunk by it that hits proves a hit. No step makes
//! an infinity or a NaN. Derivations: docs/sweep-numerics.md, "Filters".

mod advance;
#[cfg(test)]
mod adversarial_tests;
mod movers;
mod segment;
mod solid;
mod triangle;

pub(in super::super) use movers::with_mover;

use super::triangle::TriangleLanes;
use super::{FACTORS, Rows, splat, sum_abs};
use crate::backends::stage::StagedSweep;
use crate::error_bounds::{SMALL, SWEEP_LEAST_SPEED, SWEEP_TINY};
use crate::geom::Sides;
use crate::lanes::Lanes;
use crate::primitive::Primitive;

/// A sweep for each lane, or one in every lane, as in [`StagedSweep`].
#[derive(Clone, Copy)]
pub(in super::super) struct SweepLanes<V> {
    pub origin: [V; 3],
    pub motion: [V; 3],
    pub core: [V; 3],
    pub radius: V,
    /// Those of the box around the mover.
    pub half_extents: [V; 3],
    pub slack: V,
    /// Hits after this time do not matter. It is in [0, 1].
    pub limit: V,
    pub sides: Sides,
    /// [`Factors::sweep`](crate::error_bounds::Factors::sweep), which only the tests lower.
    factor: V,
}

impl<V: Lanes> SweepLanes<V> {
    /// Whole sweeps that start exactly at the origin.
    #[inline(always)]
    pub fn from_origin(
        motion: [V; 3],
        (core @ [x, y, z], radius): ([V; 3], V),
        sides: Sides,
    ) -> Self {
        let half_extents = [x.abs() + radius, y.abs() + radius, z.abs() + radius];
        let (zero, limit, factor) = (V::splat(0.0), V::splat(1.0), V::splat(FACTORS.sweep));
        Self {
            origin: [zero; 3],
            motion,
            core,
            radius,
            half_extents,
            slack: zero,
            limit,
            sides,
            factor,
        }
    }

    #[inline(always)]
    pub fn splat(staged: &StagedSweep, limit: f32, sides: Sides) -> Self {
        let moving = Self::from_origin(
            splat(staged.motion),
            (splat(staged.core), V::splat(staged.radius)),
            sides,
        );
        let (slack, limit) = (V::splat(staged.slack), V::splat(limit));
        Self { origin: splat(staged.origin), slack, limit, ..moving }
    }

    /// The margin for a primitive whose points are within `extent` of the start, summed over the axes.
    #[inline(always)]
    fn margin(&self, extent: V) -> V {
        let lengths = extent + sum_abs(self.half_extents);
        lengths.mul_add(self.factor, self.slack + V::splat(4.0 * SMALL))
    }
}

/// What a filter says of each lane.
#[derive(Clone, Copy)]
pub(in super::super) struct Bracket<V: Lanes> {
    /// Not proved to miss, or to hit only after the limit. The fields below hold for these lanes.
    pub possible: V::Mask,
    /// A hit is no earlier. It is positive only where the two do not overlap at the start.
    pub low: V,
    /// At most 1 if they are proved to meet by then, and negative if they do at the start.
    pub high: V,
}

/// A [`Bracket::high`] that proves nothing.
const UNPROVED: f32 = 2.0;

/// A shape of mover. The files in shaders/filter/sweep that are named for it are its twins.
pub(in super::super) trait Mover {
    /// Brackets its hits on primitives that are laid out as a leaf's.
    fn bracket<V: Lanes, P: Primitive>(rows: &impl Rows<V>, sweep: &SweepLanes<V>) -> Bracket<V>;

    /// The greatest dot product of `direction` with one of its points.
    fn support<V: Lanes>(direction: [V; 3], sweep: &SweepLanes<V>) -> V;

    fn finish_triangle<V: Lanes>(triangle: Slabbed<V>, sweep: &SweepLanes<V>) -> Bracket<V>;
}

/// A triangle from the start, once the slabs of the axes and of its plane are passed.
pub(in super::super) struct Slabbed<V: Lanes> {
    triangle: TriangleLanes<V>,
    margin: V,
    windows: Windows<V>,
    /// The lanes in which a hit can be proved.
    counts: V::Mask,
}

/// The times from `entry` to `exit`.
#[derive(Clone, Copy)]
struct Window<V> {
    entry: V,
    exit: V,
}

impl<V: Lanes> Window<V> {
    #[inline(always)]
    fn is_open(self) -> V::Mask {
        self.entry.le(self.exit)
    }

    #[inline(always)]
    fn keep(&mut self, middle: V, half_width: V, slowness: V) {
        let (entry, exit) = (
            half_width.mul_add(V::splat(0.0) - slowness, middle),
            half_width.mul_add(slowness, middle),
        );
        (self.entry, self.exit) = (self.entry.max(entry), self.exit.min(exit));
    }
}

/// When the grown mover is within all slabs so far, and when the shrunk one is.
#[derive(Clone, Copy)]
struct Windows<V> {
    outer: Window<V>,
    inner: Window<V>,
}

impl<V: Lanes> Windows<V> {
    #[inline(always)]
    fn new(sweep: &SweepLanes<V>) -> Self {
        Self {
            outer: Window { entry: V::splat(0.0), exit: sweep.limit },
            inner: Window { entry: V::splat(-1.0), exit: V::splat(1.0) },
        }
    }

    /// Keeps the times with `|middle − t·speed|` within `outer + error`, and within `inner − error`.
    #[inline(always)]
    fn slab(&mut self, middle: V, speed: V, [outer, inner]: [V; 2], error: V) {
        let (inv_speed, spare) = (inv_speed(speed, error), V::splat(4.0 * SWEEP_TINY));
        self.outer.keep(middle * inv_speed, outer + error + spare, inv_speed.abs());
        self.inner.keep(middle * inv_speed, inner - error + spare, inv_speed.abs());
    }

    /// The inner window proves a hit only in the lanes that are `solid`.
    #[inline(always)]
    fn bracket(self, solid: V::Mask) -> Bracket<V> {
        let Window { entry, exit } = self.inner;
        let is_proved = solid & entry.max(V::splat(0.0)).le(exit);
        let high = V::select(is_proved, entry, V::splat(UNPROVED));
        Bracket { possible: self.outer.is_open(), low: self.outer.entry, high }
    }
}

/// The reciprocal of `speed`, which is first kept from zero by a small share of the distance `error`.
#[inline(always)]
fn inv_speed<V: Lanes>(speed: V, error: V) -> V {
    let least = error.mul_add(V::splat(SWEEP_LEAST_SPEED), V::splat(SWEEP_TINY));
    V::splat(1.0) / V::select(speed.abs().lt(least), least, speed)
}
