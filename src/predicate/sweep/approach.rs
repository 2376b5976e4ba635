//! How a moving point comes within a radius of a point, a line or a plane.
//!
//! With `x` the offset from the flat, the *power* `⟨x, x⟩ − r²·W` is the squared distance less `r²`,
//! times a positive weight `W`. Along the path it is `A·t² + 2B·t + C`.

use super::no_later;
use crate::exact::{Estimate, Number, estimate, sign, value, values};
use crate::geom::Triangle;
use crate::predicate::{triangle, unit};
use crate::vector::{Vec3, add, cross, dot, norm_squared, scale, sub};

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

/// A point, a line or a plane.
pub(super) trait Flat {
    /// From some point of the flat to `point`.
    fn offset<N: Number>(&self, point: Vec3) -> [N; 3];
    /// `⟨a, b⟩`: the dot product of the parts that are perpendicular to the flat, times `W`.
    fn product<N: Number>(&self, a: [N; 3], b: [N; 3]) -> N;
    /// `value` times `W`.
    fn weighted<N: Number>(&self, value: N) -> N;
    /// Whether the whole line comes nearer than the radius. It must not be parallel to the flat.
    fn is_pierced(&self, path: &Path) -> bool;
    /// `√(B² − AC)`, for a line that does.
    fn root(&self, path: &Path) -> Estimate;
    /// The direction from the flat to where that line comes within the radius.
    fn normal(&self, path: &Path) -> Option<Vec3>;
    /// The direction from the flat to `point`, unless that lies in it.
    fn outward(&self, point: Vec3) -> Option<Vec3>;

    #[inline(always)]
    fn power<N: Number>(&self, path: &Path, offset: [N; 3]) -> N {
        self.product(offset.clone(), offset) - self.weighted(path.radius_squared())
    }

    /// Whether `point` is nearer than the radius.
    #[inline]
    fn is_near(&self, path: &Path, point: Vec3) -> bool {
        sign!(N => self.power(path, self.offset::<N>(point))).is_lt()
    }

    /// Whether the distance is falling at `point`.
    #[inline]
    fn is_closing(&self, path: &Path, point: Vec3) -> bool {
        sign!(N => self.product(self.offset::<N>(point), path.motion())).is_lt()
    }

    /// When a path that starts no nearer than the radius, and later is, comes within it.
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
                norm_squared(offset) - path.radius_squared::<N>() * square(speed)
            })
            .is_lt();
        [is_closing, is_near]
    }
}

#[inline(always)]
pub(super) fn square<N: Number>(value: N) -> N {
    value.clone() * value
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
        let [x, y, z] = self.shift;
        sub(N::between(self.at, point), [N::of(x), N::of(y), N::of(z)])
    }

    #[inline(always)]
    fn product<N: Number>(&self, a: [N; 3], b: [N; 3]) -> N {
        dot(a, b)
    }

    #[inline(always)]
    fn weighted<N: Number>(&self, value: N) -> N {
        value
    }

    fn is_pierced(&self, path: &Path) -> bool {
        sign!(N => self.discriminant::<N>(path)).is_gt()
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
pub(super) struct Line(pub [Vec3; 2]);

impl Line {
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

impl Flat for Line {
    #[inline(always)]
    fn offset<N: Number>(&self, point: Vec3) -> [N; 3] {
        N::between(self.0[0], point)
    }

    #[inline(always)]
    fn product<N: Number>(&self, a: [N; 3], b: [N; 3]) -> N {
        dot(cross(a, self.along()), cross(b, self.along()))
    }

    #[inline(always)]
    fn weighted<N: Number>(&self, value: N) -> N {
        value * norm_squared(self.along())
    }

    fn is_pierced(&self, path: &Path) -> bool {
        sign!(N => self.discriminant::<N>(path)).is_gt()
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
        unit(values!(N => cross(self.along::<N>(), cross(self.offset(point), self.along()))))
    }
}

/// The plane of a triangle. If that has no area, nothing is near it or closes on it.
pub(super) struct Plane<'a>(pub &'a Triangle);

impl Plane<'_> {
    #[inline(always)]
    pub fn height<N: Number>(&self, vector: [N; 3]) -> N {
        dot(vector, triangle::normal(self.0))
    }

    /// The unit normal on the front, or on the back.
    pub fn side(&self, is_front: bool) -> Option<Vec3> {
        let front = unit(values!(N => triangle::normal::<N>(self.0)))?;
        Some(if is_front { front } else { front.map(|component| -component) })
    }
}

impl Flat for Plane<'_> {
    #[inline(always)]
    fn offset<N: Number>(&self, point: Vec3) -> [N; 3] {
        N::between(self.0.corners[0], point)
    }

    #[inline(always)]
    fn product<N: Number>(&self, a: [N; 3], b: [N; 3]) -> N {
        self.height(a) * self.height(b)
    }

    #[inline(always)]
    fn weighted<N: Number>(&self, value: N) -> N {
        value * norm_squared(triangle::normal(self.0))
    }

    fn is_pierced(&self, _: &Path) -> bool {
        true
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
