//! Sweeps rounded to `f32` for the filters. Derivation: docs/sweep-numerics.md, "Staging".

use super::ray::StagedPoint;
use crate::driver::sweep::{PAIR_BLOCK, SweepPairs};
use crate::error_bounds::{ORIGIN_LIMIT, SCENE_RADIUS, SWEEP_LEAST_SPEED};
use crate::geom::{ConvexKind, Frame, Sweep, gather_columns};
use crate::primitive::{MAX_LEAF_WIDTH, Primitive, with_kind};
use crate::vector::scale;

/// Raising a small speed can use up twice [`SWEEP_LEAST_SPEED`] of the whole margin, slack included.
const SLACK_SPARE: f32 = 1.0 + 2.5 * SWEEP_LEAST_SPEED;

/// A sweep in a scene's frame. Its `t` is the caller's.
#[derive(Clone, Copy, Debug)]
pub(crate) struct StagedSweep {
    pub origin: [f32; 3],
    pub motion: [f32; 3],
    /// A box's half extents, or three times over a sphere's radius.
    pub half_extents: [f32; 3],
    /// As [`StagedPoint::slack`], times [`SLACK_SPARE`].
    pub slack: f32,
    /// Whether it is near, short and small enough for the filters. If not, the rest is meaningless.
    pub in_filter_range: bool,
}

impl StagedSweep {
    #[inline(always)]
    pub fn new(frame: &Frame, sweep: &Sweep) -> Self {
        let start = StagedPoint::new(frame, sweep.from);
        let [dx, dy, dz] = frame.vector(sweep.from, sweep.to);
        let [x, y, z] = scale(sweep.body.half_extents(), frame.scale);
        Self {
            origin: start.position,
            motion: [dx as f32, dy as f32, dz as f32],
            half_extents: [x as f32, y as f32, z as f32],
            slack: start.slack * SLACK_SPARE,
            in_filter_range: start.in_filter_range
                & (dx.abs() + dy.abs() + dz.abs() + x + y + z < ORIGIN_LIMIT),
        }
    }
}

type Columns<T, const N: usize> = [[T; PAIR_BLOCK]; N];

/// A block of pairs, each in a frame of its own: the mover starts at the origin, and no number exceeds
/// [`SCENE_RADIUS`]. There is no slack. The rows that are out of range are unspecified.
#[repr(C, align(64))]
pub(crate) struct StagedSweepPairs {
    pub motion: Columns<f32, 3>,
    pub half_extents: Columns<f32, 3>,
    /// As a leaf has them.
    pub primitives: Columns<f32, MAX_LEAF_WIDTH>,
    /// Whether each row is valid, and `f64` could stage it.
    pub in_filter_range: [bool; PAIR_BLOCK],
}

impl StagedSweepPairs {
    /// Stages `len` unchecked rows from `start` on. The loops run over the rows, so that they vectorise.
    #[inline(always)]
    pub fn new(pairs: &SweepPairs, start: usize, len: usize) -> Self {
        let (movers, kind) = (&pairs.sweeps.movers, pairs.shapes.kind);
        // Start, end, reach and primitive.
        let mut given: Columns<f64, 18> = [[0.0; PAIR_BLOCK]; 18];
        gather_columns(&movers.positions.0, start, len, &mut given);
        gather_columns(&pairs.sweeps.to.0, start, len, &mut given[3..]);
        gather_columns(movers.sizes().1, start, len, &mut given[6..]);
        gather_columns(pairs.shapes.columns(), start, len, &mut given[9..]);
        match pairs.mover {
            ConvexKind::Sphere => (given[7], given[8]) = (given[6], given[6]),
            ConvexKind::Box => {}
        }
        let mut in_filter_range = [true; PAIR_BLOCK];
        with_kind!(kind, P => for (row, is_valid) in in_filter_range.iter_mut().enumerate() {
            *is_valid = (given[6][row] > 0.0) & (given[7][row] > 0.0) & (given[8][row] > 0.0);
            *is_valid &= P::from_numbers(|column| given[9 + column][row]).is_valid();
        });
        // The end and the points become offsets from the start, or edges from the first point.
        for column in (3..6).chain((9..9 + kind.width() / 3 * 3).rev()) {
            let base = given[column % 3
                + if with_kind!(kind, P => P::LEAF_HAS_EDGES) && column >= 12 { 9 } else { 0 }];
            given[column].iter_mut().zip(base).for_each(|(at, base)| *at -= base);
        }
        // Every NaN and infinity reaches these sums.
        let (numbers, mut factors) = (&given[3..9 + kind.width()], [0.0; PAIR_BLOCK]);
        for column in numbers {
            factors.iter_mut().zip(column).for_each(|(sum, number)| *sum += number.abs());
        }
        for (sum, in_filter_range) in factors.iter_mut().zip(&mut in_filter_range) {
            *in_filter_range &= (*sum > 1e-300) & (*sum < 1e300);
            *sum = SCENE_RADIUS / 2.0 / f64::from_bits(sum.to_bits() & 0x7ff << 52);
        }
        let (motion, half_extents) = ([[0.0; PAIR_BLOCK]; 3], [[0.0; PAIR_BLOCK]; 3]);
        let mut staged =
            Self { motion, half_extents, primitives: [[0.0; PAIR_BLOCK]; _], in_filter_range };
        let columns =
            staged.motion.iter_mut().chain(&mut staged.half_extents).chain(&mut staged.primitives);
        for (out, column) in columns.zip(numbers) {
            (0..PAIR_BLOCK).for_each(|row| out[row] = (column[row] * factors[row]) as f32);
        }
        with_kind!(kind, P => P::complete_leaf(&mut staged.primitives));
        staged
    }
}
