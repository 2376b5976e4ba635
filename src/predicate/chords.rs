//! Where a line is in a capsule, in rounded arithmetic.
//!
//! One length, the *margin*, outweighs every error. So the chord of the capsule grown by it holds the true chord, and
//! that of the capsule shrunk by it lies in the interior. Derivation: docs/numerics.md, "Capsules".

use crate::error_bounds::CAPSULE_ROUNDOFFS;
use crate::lanewise::Arithmetic;
use crate::vector::{add, cross, dot, norm_squared, scale, sub};

/// A capsule as a line's origin sees it.
#[derive(Clone, Copy)]
pub(crate) struct CapsuleOffset<N> {
    /// To its first end.
    pub offset: [N; 3],
    /// From there to the second.
    pub axis: [N; 3],
    pub radius: N,
}

/// The `t` from `entry` to `exit`. There are none if those are the other way round.
#[derive(Clone, Copy)]
pub(crate) struct Chord<N> {
    pub entry: N,
    pub exit: N,
}

impl<N: Copy> CapsuleOffset<N> {
    /// At least the distance to its farthest point.
    #[inline(always)]
    pub fn lengths<F>(&self) -> N
    where
        N: Arithmetic<F>,
    {
        sum_abs(self.offset) + sum_abs(self.axis) + self.radius
    }

    /// For a line that is itself off by up to `slack`.
    #[inline(always)]
    pub fn margin<F>(&self, slack: N) -> N
    where
        N: Arithmetic<F>,
    {
        self.lengths() * N::of(f64::from(CAPSULE_ROUNDOFFS) * N::ROUNDOFF)
            + (slack + N::of(2.0 * N::FLOOR))
    }

    /// The chords of the capsule grown by `margin`, and shrunk by it. `length` is between that of `direction` and
    /// four times that.
    #[inline(always)]
    pub fn chords<F>(&self, direction: [N; 3], length: N, margin: N) -> [Chord<N>; 2]
    where
        N: Arithmetic<F>,
    {
        let (Self { offset, axis, radius }, one) = (*self, N::of(1.0));
        let (unit, least) = (one / length, N::of(N::ROUNDOFF / 64.0));
        let (direction, size) = (scale(direction, unit), sum_abs(axis));
        let along = scale(axis, one / size.at_least(N::of(N::FLOOR)));

        // Seen along the axis, the side is a ball. A line is kept from running exactly along it, or across it.
        let mut across = cross(direction, along);
        across[0] = sum_abs(across).if_below(least, least, across[0]);
        let side = Passing::new(cross(offset, along), across, one / norm_squared(across));
        let (speed, start) = (dot(direction, along), dot(offset, along));
        let slowness = one / speed.magnitude().if_below(least, least, speed);
        let (at_first, at_second) = (start * slowness, (start + dot(axis, along)) * slowness);
        let weight = size.if_below(N::of(N::FLOOR), N::of(0.0), norm_squared(along));

        let reciprocal = one / norm_squared(direction);
        let first = Passing::new(offset, direction, reciprocal);
        let second = Passing::new(add(offset, axis), direction, reciprocal);
        let mut chords = [Chord { entry: one, exit: one }; 2];
        for (chord, radius) in chords.iter_mut().zip([radius + margin, radius - margin]) {
            let square = radius * radius.magnitude();
            let (a, b, c) =
                (first.chord(square), second.chord(square), side.chord(square * weight));
            let (entry, exit) = (
                c.entry.at_least(at_first.at_most(at_second)),
                c.exit.at_most(at_first.at_least(at_second)),
            );
            chord.entry =
                a.entry.at_most(b.entry).at_most(exit.if_below(entry, a.entry, entry)) * unit;
            chord.exit =
                a.exit.at_least(b.exit).at_least(exit.if_below(entry, a.exit, exit)) * unit;
        }
        chords
    }

    /// The share of the axis that leads to its point nearest to the origin.
    #[inline(always)]
    pub fn foot<F>(&self) -> N
    where
        N: Arithmetic<F>,
    {
        let whole = norm_squared(self.axis)
            .at_least(N::of(N::FLOOR * N::FLOOR * N::ROUNDOFF * N::ROUNDOFF));
        (N::of(0.0) - dot(self.offset, self.axis)).at_least(N::of(0.0)).at_most(whole) / whole
    }
}

/// Where a line comes nearest to a point.
struct Passing<N> {
    t: N,
    /// The square of the distance there.
    miss: N,
    /// That of the direction's square.
    reciprocal: N,
}

impl<N: Copy> Passing<N> {
    #[inline(always)]
    fn new<F>(offset: [N; 3], direction: [N; 3], reciprocal: N) -> Self
    where
        N: Arithmetic<F>,
    {
        let t = dot(offset, direction) * reciprocal;
        Self { t, miss: norm_squared(sub(offset, scale(direction, t))), reciprocal }
    }

    /// That of the ball whose radius has this `square`.
    #[inline(always)]
    fn chord<F>(&self, square: N) -> Chord<N>
    where
        N: Arithmetic<F>,
    {
        let half = ((square - self.miss).at_least(N::of(0.0)) * self.reciprocal).root();
        // Beyond any `t` of a line whose direction is about 1 long: 2^90 in `f32`, and 2^318 in `f64`.
        let never = f64::from(1 << 18) / (N::FLOOR * N::FLOOR * N::FLOOR);
        Chord {
            entry: self.miss.if_below(square, self.t - half, N::of(never)),
            exit: self.miss.if_below(square, self.t + half, N::of(-never)),
        }
    }
}

#[inline(always)]
fn sum_abs<F, N: Arithmetic<F>>([x, y, z]: [N; 3]) -> N {
    x.magnitude() + y.magnitude() + z.magnitude()
}
