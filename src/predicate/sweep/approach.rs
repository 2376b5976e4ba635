//! How a moving point comes within a radius of a point, a line or a plane.
//!
//! With `x` the offset from the flat, the *power* `⟨x, x⟩ − r²·W` is the squared distance less `r²`,
//! times a positive weight `W`. Along the path it is `A·t² + 2B·t + C`.

use std::cmp::Ordering::{self, Less};

use super::no_later;
use crate::exact::{Big, Estimate, Number, estimate, sign, value, values};
use crate::predicate::{formulas, unit};
use crate::primitive::Triangle;
use crate::vector::{Each, Vec3, add, cross, dot, norm_squared, scale, square, sub};

/// The centre's path, and the two parts of the radius.
#[derive(Clone, Copy)]
pub(super) struct Path {
    pub from: Vec3,
    pub to: Vec3,
    pub radii: [f64; 2],
}

impl Path {
    #[inline(always)]
    pub fn motion<N: Number>(&self) -> [N; 3] {
        N::between(self.from, self.to)
    }

    #[inline(always)]
    pub fn radius_squared<N: Number>(&self) -> N {
        let radius = N::difference(self.radii[0], -self.radii[1]);
        radius.clone() * radius
    }
}

/// An unrounded shift of a line or a plane. `()` is none, and costs no arithmetic.
pub(super) trait Shift: Copy {
    /// From `anchor`, once that is shifted, to `point`.
    fn offset<N: Number>(self, anchor: Vec3, point: Vec3) -> [N; 3];

    fn vector(self) -> Vec3;
}

impl Shift for () {
    #[inline(always)]
    fn offset<N: Number>(self, anchor: Vec3, point: Vec3) -> [N; 3] {
        N::between(anchor, point)
    }

    #[inline(always)]
    fn vector(self) -> Vec3 {
        [0.0; 3]
    }
}

impl Shift for Vec3 {
    #[inline(always)]
    fn offset<N: Number>(self, anchor: Vec3, point: Vec3) -> [N; 3] {
        sub(N::between(anchor, point), [N::of(self[0]), N::of(self[1]), N::of(self[2])])
    }

    #[inline(always)]
    fn vector(self) -> Vec3 {
        self
    }
}

/// A point, a line or a plane.
pub(super) trait Flat {
    /// From some point of the flat to `point`.
    fn offset<N: Number>(&self, point: Vec3) -> [N; 3];
    /// `⟨a, b⟩`: the dot product of the parts that are perpendicular to the flat, times `W`.
    fn product<N: Number>(&self, a: [N; 3], b: [N; 3]) -> N;
    /// `value` times `W`.
    fn weighted<N: Number>(&self, value: N) -> N;
    /// A positive multiple of the part of `offset` that is perpendicular to the flat.
    fn rejection<N: Number>(&self, offset: [N; 3]) -> [N; 3];

    /// How the whole line's least distance compares with the radius. It must not be parallel to the flat.
    fn line_distance(&self, path: &Path) -> Ordering;
    /// `√(B² − AC)`, for a line that comes to the radius.
    fn root(&self, path: &Path) -> Estimate;
    /// The direction from the flat to where that line comes within the radius.
    fn normal(&self, path: &Path) -> Option<Vec3>;
    /// The direction from the flat to `point`, unless that lies in it.
    fn outward(&self, point: Vec3) -> Option<Vec3>;

    #[inline(always)]
    fn power<N: Number>(&self, path: &Path, offset: [N; 3]) -> N {
        self.product(offset.clone(), offset) - self.weighted(path.radius_squared())
    }

    /// How the distance of `point` compares with the radius.
    #[inline]
    fn distance(&self, path: &Path, point: Vec3) -> Ordering {
        sign!(N => self.power(path, self.offset::<N>(point)))
    }

    /// A positive multiple of the vector from the flat to the nearest point of the path.
    fn least_offset(&self, path: &Path) -> [Big; 3] {
        let (start, motion) = (self.offset::<Big>(path.from), path.motion::<Big>());
        self.rejection(if !self.is_closing(path, path.from) {
            start
        } else if self.is_closing(path, path.to) {
            self.offset(path.to)
        } else {
            let a = self.product(motion.clone(), motion.clone());
            let b = self.product(start.clone(), motion.clone());
            sub(scale(start, a), scale(motion, b))
        })
    }

    /// Whether the distance is falling at `point`.
    #[inline]
    fn is_closing(&self, path: &Path, point: Vec3) -> bool {
        sign!(N => self.product(self.offset::<N>(point), path.motion())).is_lt()
    }

    /// When a path that starts no nearer than the radius, and later comes to it, first does.
    fn entry(&self, path: &Path) -> f64 {
        let power = estimate!(N => self.power(path, self.offset::<N>(path.from)));
        if power.value.is_zero() {
            return 0.0;
        }
        let closing = estimate!(N => self.product(self.offset::<N>(path.from), path.motion()));
        no_later(power / (closing + self.root(path)), |t| self.is_before_entry(path, t))
    }

    #[cold]
    fn is_before_entry(&self, path: &Path, t: f64) -> bool {
        fn at<N: Number>(flat: &(impl Flat + ?Sized), path: &Path, t: f64) -> [N; 3] {
            add(flat.offset(path.from), scale(path.motion(), N::of(t)))
        }
        sign!(N => self.power(path, at::<N>(self, path, t))).is_ge()
            && sign!(N => self.product(at::<N>(self, path, t), path.motion())).is_lt()
    }
}

/// The point `at + shift`, unrounded.
pub(super) struct Point {
    pub at: Vec3,
    pub shift: Vec3,
}

impl Point {
    #[inline(always)]
    fn moment<N: Number>(&self, path: &Path) -> [N; 3] {
        cross(self.offset(path.from), path.motion())
    }

    #[inline(always)]
    fn discriminant<N: Number>(&self, path: &Path) -> N {
        norm_squared(path.motion::<N>()) * path.radius_squared() - norm_squared(self.moment(path))
    }

    /// Whether the distance is falling, and whether it is under the radius, at a `time`.
    #[inline]
    pub fn passing(&self, path: &Path, time: &impl Fraction) -> [bool; 2] {
        #[inline(always)]
        fn terms<N: Number>(point: &Point, path: &Path, time: &impl Fraction) -> ([N; 3], N) {
            let [gap, speed] = time.terms::<N>();
            let start = scale(point.offset(path.from), speed.clone());
            (add(start, scale(path.motion(), gap)), speed)
        }
        let is_closing = sign!(N => dot(terms::<N>(self, path, time).0, path.motion())).is_lt();
        let is_near = is_closing
            && sign!(N => {
                let (offset, speed) = terms::<N>(self, path, time);
                let [x, y, z] = offset.each(N::cancelled_square);
                x + y + z - path.radius_squared::<N>() * square(speed)
            })
            .is_lt();
        [is_closing, is_near]
    }
}

/// A time, as a numerator and a positive denominator.
pub(super) trait Fraction {
    fn terms<N: Number>(&self) -> [N; 2];

    #[inline]
    fn is_before(&self, other: &impl Fraction) -> bool {
        sign!(N => {
            let ([a, b], [c, d]) = (self.terms::<N>(), other.terms::<N>());
            a * d - c * b
        })
        .is_lt()
    }
}

impl Flat for Point {
    #[inline(always)]
    fn offset<N: Number>(&self, point: Vec3) -> [N; 3] {
        self.shift.offset(self.at, point)
    }

    #[inline(always)]
    fn product<N: Number>(&self, a: [N; 3], b: [N; 3]) -> N {
        dot(a, b)
    }

    #[inline(always)]
    fn weighted<N: Number>(&self, value: N) -> N {
        value
    }

    fn rejection<N: Number>(&self, offset: [N; 3]) -> [N; 3] {
        offset
    }

    fn line_distance(&self, path: &Path) -> Ordering {
        sign!(N => self.discriminant::<N>(path)).reverse()
    }

    #[inline]
    fn root(&self, path: &Path) -> Estimate {
        estimate!(N => self.discriminant::<N>(path)).sqrt()
    }

    fn normal(&self, path: &Path) -> Option<Vec3> {
        let across = values!(N => cross(path.motion::<N>(), self.moment(path)));
        unit(sub(across, scale(values!(N => path.motion::<N>()), self.root(path).value)))
    }

    fn outward(&self, point: Vec3) -> Option<Vec3> {
        unit(values!(N => self.offset::<N>(point)))
    }
}

/// The line through two points.
pub(super) struct Line<S>(pub [Vec3; 2], pub S);

impl<S: Shift> Line<S> {
    #[inline(always)]
    pub fn along<N: Number>(&self) -> [N; 3] {
        N::between(self.0[0], self.0[1])
    }

    /// Perpendicular to both lines.
    #[inline(always)]
    fn across<N: Number>(&self, path: &Path) -> [N; 3] {
        cross(path.motion(), self.along())
    }

    /// The distance between the lines, times the length of [`across`](Self::across).
    #[inline(always)]
    pub fn skew<N: Number>(&self, path: &Path) -> N {
        dot(self.offset(path.from), self.across(path))
    }

    /// `(B² − AC) / W`.
    #[inline(always)]
    fn discriminant<N: Number>(&self, path: &Path) -> N {
        norm_squared(self.across::<N>(path)) * path.radius_squared() - square(self.skew(path))
    }
}

impl<S: Shift> Flat for Line<S> {
    #[inline(always)]
    fn offset<N: Number>(&self, point: Vec3) -> [N; 3] {
        self.1.offset(self.0[0], point)
    }

    #[inline(always)]
    fn product<N: Number>(&self, a: [N; 3], b: [N; 3]) -> N {
        dot(cross(a, self.along()), cross(b, self.along()))
    }

    #[inline(always)]
    fn weighted<N: Number>(&self, value: N) -> N {
        value * norm_squared(self.along())
    }

    #[inline(always)]
    fn rejection<N: Number>(&self, offset: [N; 3]) -> [N; 3] {
        cross(self.along(), cross(offset, self.along()))
    }

    fn line_distance(&self, path: &Path) -> Ordering {
        sign!(N => self.discriminant::<N>(path)).reverse()
    }

    #[inline]
    fn root(&self, path: &Path) -> Estimate {
        estimate!(N => self.weighted(self.discriminant::<N>(path))).sqrt()
    }

    fn normal(&self, path: &Path) -> Option<Vec3> {
        let across = values!(N => scale(self.across::<N>(path), self.weighted(self.skew(path))));
        let ahead = values!(N => cross(self.along::<N>(), self.across(path)));
        unit(sub(across, scale(ahead, self.root(path).value)))
    }

    fn outward(&self, point: Vec3) -> Option<Vec3> {
        unit(values!(N => self.rejection(self.offset::<N>(point))))
    }
}

/// The plane of a triangle. If that has no area, nothing is near it or closes on it.
pub(super) struct Plane<'a, S>(pub &'a Triangle, pub S);

impl<S: Shift> Plane<'_, S> {
    #[inline(always)]
    pub fn height<N: Number>(&self, vector: [N; 3]) -> N {
        dot(vector, formulas::normal(self.0))
    }

    /// The unit normal on the front, or on the back.
    pub fn side(&self, is_front: bool) -> Option<Vec3> {
        let front = formulas::front_normal(self.0)?;
        Some(if is_front { front } else { front.each(|component| -component) })
    }
}

impl<S: Shift> Flat for Plane<'_, S> {
    #[inline(always)]
    fn offset<N: Number>(&self, point: Vec3) -> [N; 3] {
        self.1.offset(self.0.corners[0], point)
    }

    #[inline(always)]
    fn product<N: Number>(&self, a: [N; 3], b: [N; 3]) -> N {
        self.height(a) * self.height(b)
    }

    #[inline(always)]
    fn weighted<N: Number>(&self, value: N) -> N {
        value * norm_squared(formulas::normal(self.0))
    }

    fn rejection<N: Number>(&self, offset: [N; 3]) -> [N; 3] {
        scale(formulas::normal(self.0), self.height(offset))
    }

    fn line_distance(&self, _: &Path) -> Ordering {
        Less
    }

    #[inline]
    fn root(&self, path: &Path) -> Estimate {
        estimate!(N => self.weighted(path.radius_squared::<N>())).sqrt()
            * estimate!(N => self.height(path.motion::<N>()))
    }

    fn normal(&self, path: &Path) -> Option<Vec3> {
        self.side(sign!(N => self.height(path.motion::<N>())).is_le())
    }

    fn outward(&self, point: Vec3) -> Option<Vec3> {
        let height = value!(N => self.height(self.offset::<N>(point))).sign();
        self.side(height.is_gt()).filter(|_| height.is_ne())
    }
}
