//! Sweeps rounded to `f32` for the filters. Derivation: docs/sweep-numerics.md, "Staging".

use super::ray::StagedPoint;
use crate::driver::Isa;
use crate::driver::gather::RowList;
use crate::driver::sweep::{PAIR_BLOCK, SweepPairs};
use crate::error_bounds::{
    MOST_SLACK, ORIGIN_LIMIT, PLACEMENT_ERROR, SCENE_RADIUS, SWEEP_LEAST_SPEED,
};
use crate::geom::{ConvexKind, Frame, Sweep};
use crate::primitive::{MAX_LEAF_WIDTH, Primitive, with_kind};
use crate::vector::{Each, Vec3, add, max, min, scale, sum_abs};

/// A path that starts this far out (2^25) is cut to the stretch that is near the frame.
const FAR_START: f64 = 32.0 * SCENE_RADIUS;

/// Raising a small speed can use up twice [`SWEEP_LEAST_SPEED`] of the whole margin, slack included.
const SLACK_SPARE: f32 = 1.0 + 2.5 * SWEEP_LEAST_SPEED;

/// A sweep in a cell's frame: all of it, or a stretch that leaves out nothing that the frame holds.
#[derive(Clone, Copy, Debug)]
pub(crate) struct StagedSweep {
    pub origin: [f32; 3],
    pub motion: [f32; 3],
    /// As [`Convex::core_and_radius`](crate::geom::Convex::core_and_radius).
    pub core: [f32; 3],
    pub radius: f32,
    /// As [`StagedPoint::slack`], times [`SLACK_SPARE`].
    pub slack: f32,
    /// Whether it is near, short and small enough for the filters. If not, the rest is meaningless.
    pub in_filter_range: bool,
    pub stretch: Stretch,
}

/// A part of a path. Its own time runs from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Stretch {
    pub(super) start: f64,
    /// Negative if there is no such part.
    pub(super) duration: f64,
}

impl Stretch {
    pub const WHOLE: Self = Self { start: 0.0, duration: 1.0 };

    /// Where a box with these `half` extents is near a frame. At its start it touches nothing there.
    #[inline(never)]
    fn near(origin: Vec3, motion: Vec3, half: Vec3) -> Self {
        let (mut start, mut end) = (0.0, 1.0);
        for axis in 0..3 {
            let (at, speed, reach) =
                (origin[axis], motion[axis], 4.0 * SCENE_RADIUS + 2.0 * half[axis]);
            if speed != 0.0 {
                let (first, second) = ((-reach - at) / speed, (reach - at) / speed);
                (start, end) = (max(start, min(first, second)), min(end, max(first, second)));
            } else if at.abs() > reach {
                end = -1.0;
            }
        }
        if start < end {
            Self { start, duration: end - start }
        } else {
            Self { start: 0.0, duration: -1.0 }
        }
    }

    /// The caller's `limit` in its time, rounded up. It is negative if that is before the stretch.
    #[inline(always)]
    pub fn staged_limit(self, limit: f64) -> f32 {
        let own = if self == Self::WHOLE { limit } else { (limit - self.start) / self.duration };
        if self.duration < 0.0 {
            -1.0
        } else {
            min(own as f32 * (1.0 + f32::EPSILON) + f32::MIN_POSITIVE, 1.0)
        }
    }

    /// The limit that a hit no later than its `time` sets, rounded up.
    #[cfg(feature = "simd")]
    #[inline(always)]
    pub fn limit_after(self, time: f32) -> f32 {
        if self == Self::WHOLE {
            return time * 1.000_001 + f32::MIN_POSITIVE;
        }
        self.staged_limit(crate::driver::sweep::limit_after(self.bracket([0.0, time])[1]))
    }

    /// Whether it starts so late that the shaders' margin on its times may not hold all ties.
    #[cfg(feature = "gpu")]
    pub fn is_late(self) -> bool {
        self.duration > 0.0 && self.start > 256.0 * self.duration
    }

    /// A filter's bracket in the caller's time.
    #[inline(always)]
    pub fn bracket(self, [low, high]: [f32; 2]) -> [f64; 2] {
        let (low, high) = (f64::from(low), f64::from(high));
        if self == Self::WHOLE {
            return [low, high];
        }
        let time = |own: f64| self.start + own * self.duration;
        let proved = min(time(high) * (1.0 + PLACEMENT_ERROR) + f64::MIN_POSITIVE, 1.0);
        let high = if (0.0..=1.0).contains(&high) { proved } else { high };
        [time(low) * (1.0 - PLACEMENT_ERROR), high]
    }
}

impl StagedSweep {
    #[inline(always)]
    pub fn new(frame: &Frame, sweep: &Sweep) -> Self {
        let (origin, motion) = (frame.point(sweep.from), frame.vector(sweep.from, sweep.to));
        let (core, radius) = sweep.body.core_and_radius();
        Self::of(frame, origin, motion, (scale(core, frame.scale), radius * frame.scale))
    }

    /// In a placed cell's own frame. Under a pose, the mover becomes a box around all that it may be there.
    #[cfg(feature = "gpu")]
    pub fn enlarged_in(placed: &crate::scene::Placed, sweep: &Sweep) -> Self {
        use crate::error_bounds::POSED_BOX_PAD;
        use crate::vector::{dot, max_abs, norm_squared, sub};

        let frame = &placed.cell.frame;
        let Some(pose) = placed.pose else { return Self::new(frame, sweep) };
        let (from, drift) = pose.point_back(sweep.from, max_abs(placed.cell.bounds.reach()));
        let (core, radius) = sweep.body.core_and_radius();
        let half = pose.inverse.each(|row| {
            dot(row.each(f64::abs), core.each(f64::abs)) + radius * norm_squared(row).sqrt()
        });
        let half = half.each(|side| (side + sum_abs(half) * POSED_BOX_PAD + drift) * frame.scale);
        let motion = scale(pose.vector_back(sub(sweep.to, sweep.from)), frame.scale);
        Self::of(frame, frame.point(from), motion, (half, 0.0))
    }

    /// From frame coordinates.
    #[inline(always)]
    fn of(frame: &Frame, mut origin: Vec3, mut motion: Vec3, (core, radius): (Vec3, f64)) -> Self {
        let half = core.each(|side| side.abs() + radius);
        let (mut stretch, mut drift) = (Stretch::WHOLE, 0.0);
        if sum_abs(origin) > FAR_START && sum_abs(motion) < f64::MAX {
            (stretch, drift) =
                (Stretch::near(origin, motion, half), PLACEMENT_ERROR * sum_abs(origin));
            let is_near = stretch.duration > 0.0;
            origin = if is_near { add(origin, scale(motion, stretch.start)) } else { [0.0; 3] };
            motion = scale(motion, max(stretch.duration, 0.0));
        }
        let start = StagedPoint::of(origin, frame.is_lossy, drift);
        Self {
            origin: start.position,
            motion: motion.each(|speed| speed as f32),
            core: core.each(|side| side as f32),
            radius: radius as f32,
            slack: start.slack * SLACK_SPARE,
            in_filter_range: start.in_filter_range
                & (drift < MOST_SLACK)
                & (sum_abs(motion) + sum_abs(half) < ORIGIN_LIMIT),
            stretch,
        }
    }
}

type Columns<T, const N: usize> = [[T; PAIR_BLOCK]; N];

/// A block of pairs, each in a frame of its own: the mover starts at the origin, and no number exceeds
/// [`SCENE_RADIUS`]. There is no slack. The rows that are out of range are unspecified.
#[repr(C, align(64))]
pub(crate) struct StagedSweepPairs {
    pub motion: Columns<f32, 3>,
    /// The core, and then the radius.
    pub sizes: Columns<f32, 4>,
    /// As a leaf has them.
    pub primitives: Columns<f32, MAX_LEAF_WIDTH>,
    /// Whether each row is valid, and `f64` could stage it.
    pub in_filter_range: [bool; PAIR_BLOCK],
}

impl StagedSweepPairs {
    /// Stages `len` unchecked rows from `start` on. The loops run over the rows, so that they vectorise.
    #[inline(always)]
    pub fn new(isa: Isa, pairs: &SweepPairs, start: usize, len: usize) -> Self {
        let (movers, kind) = (&pairs.sweeps.movers, pairs.shapes.kind);
        // Start, end, sizes and primitive.
        let mut given: Columns<f64, 19> = [[0.0; PAIR_BLOCK]; 19];
        let (rows, positive) = (
            RowList::range(start, len),
            if pairs.mover == ConvexKind::Box { [6, 7, 8] } else { [9; 3] },
        );
        rows.gather(isa, &movers.positions.0, &mut given);
        rows.gather(isa, &pairs.sweeps.to.0, &mut given[3..]);
        rows.gather(isa, movers.half_axes(), &mut given[6..]);
        rows.gather(isa, movers.sizes().1, &mut given[positive[0]..]);
        rows.gather(isa, pairs.shapes.columns(), &mut given[10..]);
        let mut in_filter_range = [true; PAIR_BLOCK];
        with_kind!(kind, P => for (row, is_valid) in in_filter_range.iter_mut().enumerate() {
            *is_valid = (given[positive[0]][row] > 0.0) & (given[positive[1]][row] > 0.0) & (given[positive[2]][row] > 0.0);
            *is_valid &= P::from_numbers(|column| given[10 + column][row]).is_valid();
        });
        // The end and the points become offsets from the start, or edges from the first point.
        for column in (3..6).chain((10..10 + kind.width() / 3 * 3).rev()) {
            let is_edge = with_kind!(kind, P => P::LEAF_HAS_EDGES) && column >= 13;
            let base = given[if column < 10 {
                column - 3
            } else {
                (column - 10) % 3 + if is_edge { 10 } else { 0 }
            }];
            given[column].iter_mut().zip(base).for_each(|(at, base)| *at -= base);
        }
        // Every NaN and infinity reaches these sums.
        let (numbers, mut factors) = (&given[3..10 + kind.width()], [0.0; PAIR_BLOCK]);
        for column in numbers {
            factors.iter_mut().zip(column).for_each(|(sum, number)| *sum += number.abs());
        }
        for (sum, in_filter_range) in factors.iter_mut().zip(&mut in_filter_range) {
            *in_filter_range &= (*sum > 1e-300) & (*sum < 1e300);
            *sum = SCENE_RADIUS / 2.0 / f64::from_bits(sum.to_bits() & 0x7ff << 52);
        }
        let (motion, sizes) = ([[0.0; PAIR_BLOCK]; 3], [[0.0; PAIR_BLOCK]; 4]);
        let mut staged =
            Self { motion, sizes, primitives: [[0.0; PAIR_BLOCK]; _], in_filter_range };
        let columns =
            staged.motion.iter_mut().chain(&mut staged.sizes).chain(&mut staged.primitives);
        for (out, column) in columns.zip(numbers) {
            (0..PAIR_BLOCK).for_each(|row| out[row] = (column[row] * factors[row]) as f32);
        }
        with_kind!(kind, P => P::complete_leaf(&mut staged.primitives));
        staged
    }
}
