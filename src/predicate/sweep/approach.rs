//! How a moving point comes within a radius of a point, a line or a plane.
//!
//! With `x` the offset from the flat, the *power* `⟨x, x⟩ − r²·W` is the squared distance less `r²`,
//! times a positive weight `W`. Along the path it is `A·t² + 2B·t + C`.

use std::cmp::Ordering::{self, Less};

use super::no_later;
use crate::exact::{Approx, Big, Estimate, Number, Scaled, estimate, sign, value, values};
use crate::predicate::unit;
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

    pub fn radius(&self) -> Scaled {
        Scaled::of(self.radii[0]) + Scaled::of(self.radii[1])
    }
}

/// A corner of a core: a plain point, or the unrounded sum of two.
pub(super) trait Vertex: Copy {
    /// From here to a plain point.
    fn to_point<N: Number>(&self, point: Vec3) -> [N; 3];

    fn to<N: Number>(&self, other: &Self) -> [N; 3];

    fn flat(self) -> Point;
}

impl Vertex for Vec3 {
    #[inline(always)]
    fn to_point<N: Number>(&self, point: Vec3) -> [N; 3] {
        N::between(*self, point)
    }

    #[inline(always)]
    fn to<N: Number>(&self, other: &Self) -> [N; 3] {
        N::between(*self, *other)
    }

    #[inline(always)]
    fn flat(self) -> Point {
        Point { at: self, shift: [0.0; 3] }
    }
}

impl Vertex for Point {
    #[inline(always)]
    fn to_point<N: Number>(&self, point: Vec3) -> [N; 3] {
        let [x, y, z] = self.shift;
        sub(N::between(self.at, point), [N::of(x), N::of(y), N::of(z)])
    }

    #[inline(always)]
    fn to<N: Number>(&self, other: &Self) -> [N; 3] {
        add(N::between(self.at, other.at), N::between(self.shift, other.shift))
    }

    #[inline(always)]
    fn flat(self) -> Point {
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

    /// The radius less the start's distance, without their cancelling.
    fn depth(&self, path: &Path) -> Scaled {
        let weight = value!(N => self.weighted(N::of(1.0)));
        let square = value!(N => self.product(self.offset::<N>(path.from), self.offset(path.from)));
        let power = value!(N => self.power(path, self.offset::<N>(path.from)));
        -power / (weight * (path.radius() + (square / weight).sqrt()))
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
#[derive(Clone, Copy)]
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
        self.to_point(point)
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
pub(super) struct Line<'a, V>(pub [&'a V; 2]);

impl<V: Vertex> Line<'_, V> {
    #[inline(always)]
    pub fn along<N: Number>(&self) -> [N; 3] {
        self.0[0].to(self.0[1])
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

impl<V: Vertex> Flat for Line<'_, V> {
    #[inline(always)]
    fn offset<N: Number>(&self, point: Vec3) -> [N; 3] {
        self.0[0].to_point(point)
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

/// The plane of three points. If they are in a line, nothing is near it or closes on it.
pub(super) struct Plane<'a, V>(pub [&'a V; 3]);

impl<V: Vertex> Plane<'_, V> {
    /// The normal on its front.
    #[inline(always)]
    pub fn front<N: Number>(&self) -> [N; 3] {
        cross(self.0[0].to(self.0[1]), self.0[0].to(self.0[2]))
    }

    #[inline(always)]
    pub fn height<N: Number>(&self, vector: [N; 3]) -> N {
        dot(vector, self.front())
    }

    #[expect(clippy::clone_on_copy, reason = "the last type that `sign!` tries is not `Copy`")]
    pub fn has_area(&self) -> bool {
        let front = self.front::<Approx>();
        front.iter().any(|it| it.is_within(1.0))
            || (0..3).any(|axis| sign!(N => self.front::<N>()[axis].clone()).is_ne())
    }

    /// The unit normal on the front, or on the back.
    pub fn side(&self, is_front: bool) -> Option<Vec3> {
        let front = unit(values!(N => self.front::<N>()))?;
        Some(if is_front { front } else { front.each(|component| -component) })
    }
}

impl<V: Vertex> Flat for Plane<'_, V> {
    #[inline(always)]
    fn offset<N: Number>(&self, point: Vec3) -> [N; 3] {
        self.0[0].to_point(point)
    }

    #[inline(always)]
    fn product<N: Number>(&self, a: [N; 3], b: [N; 3]) -> N {
        self.height(a) * self.height(b)
    }

    #[inline(always)]
    fn weighted<N: Number>(&self, value: N) -> N {
        value * norm_squared(self.front())
    }

    fn rejection<N: Number>(&self, offset: [N; 3]) -> [N; 3] {
        scale(self.front(), self.height(offset))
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
