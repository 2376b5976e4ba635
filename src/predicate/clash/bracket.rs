//! Bounds on the distance between two triangles, in plain `f64`.
//!
//! Any two of their points bound it from above, and any direction from below, so those only have to be good.
//! Derivation: docs/solid-numerics.md, "The distance between triangles".

use super::triangles::Corners;
use crate::vector::{Each, Vec3, add, cross, dot, max, min, norm_squared, scale, sub, sum_abs};

/// The error of a bound, for each unit of the corners' ways from the origin that it is worked out at (16 · 2^-53).
pub(super) const BRACKET_ERROR: f64 = 8.0 * f64::EPSILON;

/// One to measure heights along.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Direction {
    origin: Vec3,
    /// Its length is 1, short of rounding.
    unit: Vec3,
}

impl Direction {
    /// From a point, along a vector or against it.
    #[inline(always)]
    fn new(origin: Vec3, vector: Vec3, sign: f64) -> Self {
        let length = max(norm_squared(vector).sqrt(), 1e-140).copysign(sign);
        Self { origin, unit: scale(vector, 1.0 / length) }
    }

    /// From the middle of one triangle to that of another.
    #[inline(always)]
    pub fn between([a, b, c]: Corners, [p, q, r]: Corners) -> Self {
        Self::new(a, add(add(sub(p, a), sub(q, b)), sub(r, c)), 1.0)
    }

    /// How far the second triangle is above the first, at least.
    #[inline(always)]
    pub fn gap(&self, first: Corners, second: Corners) -> f64 {
        self.range(second)[0] - self.range(first)[1]
    }

    /// A lower bound on a point's height, and an upper one. After an overflow they are infinite or NaN.
    #[inline(always)]
    pub fn heights(&self, point: Vec3) -> [f64; 2] {
        let offset = sub(point, self.origin);
        let (height, error) =
            (dot(self.unit, offset), BRACKET_ERROR * sum_abs(offset) + f64::MIN_POSITIVE);
        [height - error, height + error]
    }

    /// The same for all of a triangle. They are infinite after an overflow.
    #[inline(always)]
    pub fn range(&self, triangle: Corners) -> [f64; 2] {
        let [a, b, c] = triangle.each(|corner| self.heights(corner));
        let range = [min(min(a[0], b[0]), c[0]), max(max(a[1], b[1]), c[1])];
        if (a[0] + b[0] + c[0]).is_finite() { range } else { [f64::NEG_INFINITY, f64::INFINITY] }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Bracket {
    pub low: f64,
    pub high: f64,
    /// A point of each, rounded, that are at most `high` apart.
    pub points: [Vec3; 2],
    /// Along this, the second is `low` above the first.
    pub direction: Direction,
}

impl Bracket {
    /// Unless the triangles are of an extreme size.
    pub fn of(first: Corners, second: Corners) -> Option<Self> {
        let [a, b] = [first, second].each(|triangle| triangle.each(|corner| sub(corner, first[0])));
        let reach = a.iter().chain(&b).fold(0.0, |most, &corner| max(sum_abs(corner), most));
        if !(1e-60..1e60).contains(&reach) {
            return None;
        }
        let normals = [a, b].each(|[p, q, r]| cross(sub(q, p), sub(r, p)));
        // The square of the distance, the points, and the normal that the way between them has in theory.
        let mut best = (f64::INFINITY, [a[0], b[0]], [0.0; 3]);
        let mut offer = |points: [Vec3; 2], normal: Vec3| {
            let square = norm_squared(sub(points[1], points[0]));
            if square < best.0 {
                best = (square, points, normal);
            }
        };
        for i in 0..3 {
            for j in 0..3 {
                let (e, f) = (sub(a[(i + 1) % 3], a[i]), sub(b[(j + 1) % 3], b[j]));
                offer(on_edges([a[i], e], [b[j], f]), cross(e, f));
            }
            offer([a[i], on_face(a[i], b, normals[1])], normals[1]);
            offer([on_face(b[i], a, normals[0]), b[i]], normals[0]);
        }
        let (square, points, normal) = best;
        let way = sub(points[1], points[0]);
        let along = |vector: Vec3| {
            let direction = Direction::new(first[0], vector, dot(vector, way));
            (direction.gap(first, second), direction)
        };
        let (by_way, by_normal) = (along(way), along(normal));
        let (low, direction) = if by_normal.0 > by_way.0 { by_normal } else { by_way };
        let high = square.sqrt() + 4.0 * BRACKET_ERROR * reach;
        Some(Self { low, high, points: points.each(|point| add(point, first[0])), direction })
    }
}

/// `part / whole`, kept within [0, 1]. A NaN becomes 0.
#[inline(always)]
fn share(part: f64, whole: f64) -> f64 {
    min(max(part / whole, 0.0), 1.0)
}

/// About the nearest points of two edges, each given as its start and its vector.
#[inline(always)]
fn on_edges([a, e]: [Vec3; 2], [b, f]: [Vec3; 2]) -> [Vec3; 2] {
    let (offset, normal) = (sub(b, a), cross(e, f));
    let on_first = add(a, scale(e, share(dot(cross(offset, f), normal), norm_squared(normal))));
    let on_second = add(b, scale(f, share(dot(sub(on_first, b), f), norm_squared(f))));
    [add(a, scale(e, share(dot(sub(on_second, a), e), norm_squared(e)))), on_second]
}

/// A point of a triangle: about the nearest to `point`, if that is over the triangle.
#[inline(always)]
fn on_face(point: Vec3, [a, b, c]: Corners, normal: Vec3) -> Vec3 {
    let (turned, base, ab, ac) =
        (cross(normal, sub(point, a)), norm_squared(normal), sub(b, a), sub(c, a));
    let u = share(dot(turned, ac), base);
    add(a, add(scale(ab, u), scale(ac, min(share(-dot(turned, ab), base), 1.0 - u))))
}
