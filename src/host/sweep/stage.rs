//! Sweeps rounded to `f32` for the filters. Derivation: docs/sweep-numerics.md, "Staging".

use super::SweepPairs;
use crate::bounds::{ORIGIN_LIMIT, SCENE_RADIUS, SMALL};
use crate::geom::{Kind, MoverKind, Sides, Sweep, gather_columns};
use crate::host::stage::StagedPoint;
use crate::scene::{Frame, leaf_width};
use crate::vector::{max, norm_squared, scale, sub};

/// A sweep in a scene's frame. Its `t` is the caller's.
#[derive(Clone, Copy, Debug)]
pub(crate) struct StagedSweep {
    pub origin: [f32; 3],
    pub motion: [f32; 3],
    /// A box's half extents, or three times over a sphere's radius.
    pub reach: [f32; 3],
    /// As [`StagedPoint::slack`].
    pub slack: f32,
    /// Whether it is near, short and small enough for the filters. If not, the rest is meaningless.
    pub is_tame: bool,
}

impl StagedSweep {
    #[inline(always)]
    pub fn new(frame: &Frame, sweep: &Sweep) -> Self {
        let start = StagedPoint::new(frame, sweep.from);
        let [dx, dy, dz] = frame.vector(sweep.from, sweep.to);
        let [x, y, z] = scale(sweep.body.reach(), frame.scale);
        Self {
            origin: start.position,
            motion: [dx as f32, dy as f32, dz as f32],
            reach: [x as f32, y as f32, z as f32],
            slack: start.slack,
            is_tame: start.is_tame & (dx.abs() + dy.abs() + dz.abs() + x + y + z < ORIGIN_LIMIT),
        }
    }
}

/// The pairs that are staged at a time: one for each bit of a word.
pub(crate) const PAIR_BLOCK: usize = 64;

type Columns<T, const N: usize> = [[T; PAIR_BLOCK]; N];

/// A block of pairs, each in a frame of its own: the mover starts at the origin, and no number exceeds
/// [`SCENE_RADIUS`]. There is no slack. The rows that are not tame are unspecified.
#[repr(C, align(64))]
pub(crate) struct StagedSweepPairs {
    pub motion: Columns<f32, 3>,
    pub reach: Columns<f32, 3>,
    /// As [`leaf_width`] lays them out.
    pub primitives: Columns<f32, { leaf_width(Kind::Triangle) }>,
    /// Whether each row is valid, and `f64` could stage it.
    pub is_tame: [bool; PAIR_BLOCK],
    pub kind: Kind,
    /// Whether the movers are spheres.
    pub is_round: bool,
    pub sides: Sides,
}

impl StagedSweepPairs {
    /// Stages `len` unchecked rows from `start` on. The loops run over the rows, so that they vectorise.
    #[inline(always)]
    pub fn new(pairs: &SweepPairs, start: usize, len: usize) -> Self {
        let (movers, kind) = (&pairs.sweeps.movers, pairs.shapes.kind);
        let is_round = matches!(movers.kind, MoverKind::Spheres(_));
        // Start, end, reach and primitive.
        let mut given: Columns<f64, 18> = [[0.0; PAIR_BLOCK]; 18];
        gather_columns(&movers.positions.0, start, len, &mut given);
        gather_columns(&pairs.sweeps.to.0, start, len, &mut given[3..]);
        gather_columns(movers.sizes().1, start, len, &mut given[6..]);
        gather_columns(pairs.shapes.columns(), start, len, &mut given[9..]);
        if is_round {
            (given[7], given[8]) = (given[6], given[6]);
        }
        let mut is_tame = [true; PAIR_BLOCK];
        for (row, is_valid) in is_tame.iter_mut().enumerate() {
            let is_ordered = |axis: usize| given[9 + axis][row] <= given[12 + axis][row];
            *is_valid = (given[6][row] > 0.0) & (given[7][row] > 0.0) & (given[8][row] > 0.0);
            *is_valid &= (kind != Kind::Sphere) | (given[12][row] >= 0.0);
            *is_valid &= (kind != Kind::Box) | is_ordered(0) & is_ordered(1) & is_ordered(2);
        }
        let relative: &[_] = match kind {
            Kind::Triangle => &[(3, 0), (12, 9), (15, 9), (9, 0)],
            Kind::Sphere => &[(3, 0), (9, 0)],
            Kind::Box => &[(3, 0), (9, 0), (12, 0)],
        };
        for (&(point, base), axis) in relative.iter().flat_map(|it| [(it, 0), (it, 1), (it, 2)]) {
            let base = given[base + axis];
            given[point + axis].iter_mut().zip(base).for_each(|(at, base)| *at -= base);
        }
        // Every NaN and infinity reaches these sums.
        let (numbers, mut factors) = (&given[3..9 + kind.width()], [0.0; PAIR_BLOCK]);
        for column in numbers {
            factors.iter_mut().zip(column).for_each(|(sum, number)| *sum += number.abs());
        }
        for (sum, is_tame) in factors.iter_mut().zip(&mut is_tame) {
            *is_tame &= (*sum > 1e-300) & (*sum < 1e300);
            *sum = SCENE_RADIUS / 2.0 / f64::from_bits(sum.to_bits() & 0x7ff << 52);
        }
        let (motion, reach) = ([[0.0; PAIR_BLOCK]; 3], [[0.0; PAIR_BLOCK]; 3]);
        let (primitives, sides) = ([[0.0; PAIR_BLOCK]; _], movers.sides);
        let mut staged = Self { motion, reach, primitives, is_tame, kind, is_round, sides };
        let columns =
            staged.motion.iter_mut().chain(&mut staged.reach).chain(&mut staged.primitives);
        for (out, column) in columns.zip(numbers) {
            (0..PAIR_BLOCK).for_each(|row| out[row] = (column[row] * factors[row]) as f32);
        }
        if kind == Kind::Triangle {
            let [.., ab_x, ab_y, ab_z, ac_x, ac_y, ac_z, sizes] = &mut staged.primitives;
            for (row, size) in sizes.iter_mut().enumerate() {
                let (ab, ac) =
                    ([ab_x[row], ab_y[row], ab_z[row]], [ac_x[row], ac_y[row], ac_z[row]]);
                let longest =
                    max(max(norm_squared(ab), norm_squared(ac)), norm_squared(sub(ac, ab)));
                *size = longest.sqrt() + SMALL;
            }
        }
        staged
    }
}
