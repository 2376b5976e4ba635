//! One face of a mover against one [`Polytope`], by separating axes.
//!
//! The shifts of the path that make the two meet are the convex set `W` of all gaps from the face to
//! the polytope, along the whole path. Its sides are square to cross products of the edges of both and the
//! motion. The pair *enters* if 0 is interior to `W`, and *touches* if 0 is on its boundary.

use std::cmp::Ordering::{self, Equal, Greater, Less};

use super::{ExactOffset, ExactVector, Polytope, SeparatingAxis};
use crate::exact::{Number, sign};
use crate::predicate::sweep::no_later;
use crate::vector::{Each, Vec3, cross, dot, max, min, scale, sub};

/// Bounds the error of a [`Projection`] (2^-49), relative to the sum of its terms' magnitudes.
/// Derivation: docs/sweep-numerics.md, "Projections".
const PROJECTION_ERROR: f64 = 1.0 / (1_u64 << 49) as f64;

/// Outweighs what underflow can lose of a product (2^-1000).
const UNDERFLOW: f64 = f64::from_bits(23 << 52);

#[derive(Clone, Copy)]
pub(crate) struct Pair<'a> {
    pub face: [Vec3; 3],
    pub polytope: &'a Polytope,
    /// Bounds each coordinate of every term of a gap.
    reach: Vec3,
}

/// What the first axis that does not cut through `W` at 0 says.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Separation {
    /// They do not meet, or do so only for shifts that have no volume.
    Apart,
    /// They touch at most: a shift along this axis parts them.
    Touching(SeparatingAxis),
    Entering,
}

/// The moment at which an axis stops parting a pair.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Arrival {
    /// Turned against the motion.
    pub axis: SeparatingAxis,
    /// The gap that closes then.
    gap: ExactOffset,
    t: f64,
}

impl Arrival {
    /// Orders two moments of one path exactly.
    pub fn compare(&self, other: &Self, path: &ExactVector) -> Ordering {
        if (self.axis, self.gap) == (other.axis, other.gap) {
            return Equal;
        }
        sign!(N => {
            dot(self.axis.exact::<N>(), self.gap.exact()) * dot(other.axis.exact(), path.exact())
                - dot(other.axis.exact::<N>(), other.gap.exact()) * dot(self.axis.exact(), path.exact())
        })
    }
}

/// The gaps at the start, and the motion, projected on an axis in `f64`. After an overflow the error
/// is infinite or NaN, which fails every comparison.
struct Projection {
    low: f64,
    high: f64,
    speed: f64,
    error: f64,
}

impl<'a> Pair<'a> {
    pub fn new(face: [Vec3; 3], polytope: &'a Polytope) -> Self {
        let [a, b, c] = face;
        let reach = |i: usize| polytope.reach[i] + max(max(a[i].abs(), b[i].abs()), c[i].abs());
        Self { face, polytope, reach: [reach(0), reach(1), reach(2)] }
    }

    pub fn separation(&self) -> Separation {
        let mut has_volume = false;
        for axis in self.axes().chain(self.silhouette()) {
            match self.classify(&axis) {
                Some(Separation::Entering) => has_volume = true,
                Some(other) => return other,
                None => {}
            }
        }
        if has_volume { Separation::Entering } else { Separation::Apart }
    }

    /// For a pair that does not enter: the outward normals of the sides of `W` that hold 0, if it has
    /// volume and does hold 0.
    pub fn cone(&self) -> Option<Vec<SeparatingAxis>> {
        let mut sides = Vec::new();
        for axis in self.axes().chain(self.silhouette()) {
            match self.classify(&axis) {
                Some(Separation::Apart) => return None,
                Some(Separation::Touching(side)) => sides.push(side),
                _ => {}
            }
        }
        (!sides.is_empty()).then_some(sides)
    }

    /// When a pair that enters or touches first meets, if it is arriving then. Otherwise it has met
    /// from the start.
    pub fn entry(&self) -> Option<f64> {
        self.axes().fold(None, |latest, axis| {
            self.arrival(axis, latest.unwrap_or(0.0)).map(|it| it.t).or(latest)
        })
    }

    /// The axes that part the two for the longest, if that is until `least` or later.
    pub fn last_arrivals(&self, least: f64) -> Vec<Arrival> {
        let mut latest: Vec<Arrival> = Vec::new();
        for arrival in self.axes().filter_map(|axis| self.arrival(axis, least)) {
            match latest
                .first()
                .map_or(Greater, |other| arrival.compare(other, &self.polytope.path))
            {
                Greater => latest = vec![arrival],
                Equal => latest.push(arrival),
                Less => {}
            }
        }
        latest
    }

    /// The axes that can part the two at one moment: the polytope's normals, the face's, and then those
    /// of two edges.
    fn axes(&self) -> impl Iterator<Item = SeparatingAxis> {
        let own = ExactVector::around(self.face);
        let crossed = self
            .polytope
            .edges()
            .iter()
            .flat_map(move |&edge| own.each(|it| SeparatingAxis(edge, it)));
        self.polytope.normals().chain([SeparatingAxis::normal(self.face)]).chain(crossed)
    }

    /// The axes that can part them along the whole line of motion.
    fn silhouette(&self) -> impl Iterator<Item = SeparatingAxis> {
        let edges = self.polytope.edges().iter().copied().chain(ExactVector::around(self.face));
        edges
            .filter(|_| !self.polytope.path.is_zero())
            .map(|edge| SeparatingAxis(edge, self.polytope.path))
    }

    /// When the two stop being apart along `axis`, unless that is before `least`.
    pub fn arrival(&self, axis: SeparatingAxis, least: f64) -> Option<Arrival> {
        let Projection { low, high, speed, error } = self.project(&axis);
        let distance = if speed > 0.0 { low } else { -high };
        if speed.abs() > error && distance + 2.0 * error < least * (speed.abs() - error) {
            return None;
        }
        let path = self.polytope.path;
        let axis = axis.against(&path)?;
        let gap = self.widest_gap(&axis, path.from);
        let t = match axis.across(&gap) {
            Greater => return None,
            Equal => 0.0,
            Less => no_later(axis.measure(&gap) / axis.speed(&path), |t| {
                sign!(N => dot(axis.exact::<N>(), sub(gap.exact(), scale(path.exact(), N::of(t)))))
                    .is_le()
            }),
        };
        (t >= least).then_some(Arrival { axis, gap, t })
    }

    /// What one axis says, unless it is zero.
    #[inline]
    fn classify(&self, axis: &SeparatingAxis) -> Option<Separation> {
        let Projection { low, high, speed, error } = self.project(axis);
        let (ahead, behind) = (high - min(speed, 0.0), max(speed, 0.0) - low);
        if ahead < -error || behind < -error {
            return Some(Separation::Apart);
        }
        if ahead > error && behind > error {
            return Some(Separation::Entering);
        }
        if axis.is_zero() {
            return None;
        }
        let sign = |rounded, axis| if rounded > error { Greater } else { self.extent(&axis) };
        Some(match (sign(ahead, *axis), sign(behind, -*axis)) {
            (Less, _) | (_, Less) | (Equal, Equal) => Separation::Apart,
            (Equal, Greater) => Separation::Touching(*axis),
            (Greater, Equal) => Separation::Touching(-*axis),
            (Greater, Greater) => Separation::Entering,
        })
    }

    /// The sign of how far `W` reaches along `axis`.
    fn extent(&self, axis: &SeparatingAxis) -> Ordering {
        axis.across(&self.widest_gap(axis, axis.nearer_end(&self.polytope.path)))
    }

    fn widest_gap(&self, axis: &SeparatingAxis, position: Vec3) -> ExactOffset {
        let point = axis.farthest(self.polytope.corners());
        ExactOffset { point, position, vertex: (-*axis).farthest(&self.face) }
    }

    #[inline(always)]
    fn project(&self, axis: &SeparatingAxis) -> Projection {
        let (u, v) = (axis.0.rounded(), axis.1.rounded());
        let normal = cross(u, v);
        let size = |i: usize, j: usize| (u[i] * v[j]).abs() + (u[j] * v[i]).abs() + UNDERFLOW;
        // Doubled, so that this overflows before anything that it bounds.
        let sum = 2.0 * dot([size(1, 2), size(2, 0), size(0, 1)], self.reach);
        let range = |points: &[Vec3]| {
            let each = points.iter().map(|&point| dot(normal, point));
            each.fold((f64::MAX, f64::MIN), |(low, high), it| (min(low, it), max(high, it)))
        };
        let (theirs, ours) = (range(self.polytope.offsets()), range(&self.face));
        Projection {
            low: theirs.0 - ours.1,
            high: theirs.1 - ours.0,
            speed: dot(normal, self.polytope.path.rounded()),
            error: sum * (PROJECTION_ERROR / 2.0) + UNDERFLOW,
        }
    }
}
