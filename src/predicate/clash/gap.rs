//! The least distance between two primitives, exactly. A sphere or a box counts as solid.

use super::triangles::{Corners, has_area, passes_through, sides};
use crate::exact::{Number, Scaled, sign, value, values};
use crate::predicate::feature::{ClosestPoint, Feature, height};
use crate::predicate::formulas::{normal, point_towards};
use crate::predicate::mesh::{ExactVector, Obstacle, Pair, Separation};
use crate::predicate::{ExactPrimitive, unit};
use crate::primitive::{Aabb, Shape, Sphere, Triangle};
use crate::vector::{Each, Vec3, add, cross, dot, norm_squared, scale, square, sub};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Gap {
    /// Zero just if they share a point.
    pub distance: Scaled,
    /// The nearest point of each. They are the same if the distance is zero.
    pub points: [Vec3; 2],
}

/// Two parts of surfaces whose interiors hold the nearest points of their lines or planes.
#[derive(Clone, Copy)]
enum Parts {
    /// The second is no sphere.
    Point(Vec3, Feature),
    Edges([Vec3; 2], [Vec3; 2]),
}

impl Gap {
    pub fn shared(point: Vec3) -> Self {
        Self { distance: Scaled::ZERO, points: [point; 2] }
    }

    pub fn swapped(self) -> Self {
        Self { points: [self.points[1], self.points[0]], ..self }
    }

    /// That of two triangles, if it is at most `limit`.
    pub fn of_triangles(a: Corners, b: Corners, limit: f64) -> Option<Self> {
        if let Some(point) = piercing(a, b).or_else(|| piercing(b, a)) {
            return Some(Self::shared(point));
        }
        let corners = |own: Corners, other: Corners, is_swapped: bool| {
            own.into_iter().flat_map(move |corner| {
                let features = Triangle { corners: other }.features(corner).into_iter().flatten();
                features.map(move |feature| (Parts::Point(corner, feature), is_swapped))
            })
        };
        let edges =
            |triangle| ExactVector::around(triangle).each(|it| [it.from, it.to]).into_iter();
        let crossed = edges(a).flat_map(|e| {
            edges(b).filter(move |&f| are_abreast(e, f)).map(move |f| (Parts::Edges(e, f), false))
        });
        let mut best: Option<(Scaled, Parts, bool)> = None;
        for (parts, is_swapped) in corners(a, b, false).chain(corners(b, a, true)).chain(crossed) {
            let distance = parts.distance();
            if best.is_none_or(|it| distance.compare(it.0).is_lt())
                && parts.is_within([limit, 0.0, 0.0])
            {
                best = Some((distance, parts, is_swapped));
                if distance.is_zero() {
                    return Some(Self::shared(parts.points()[0]));
                }
            }
        }
        best.map(|(distance, parts, is_swapped)| {
            let gap = Self { distance, points: parts.points() };
            if is_swapped { gap.swapped() } else { gap }
        })
    }

    /// That of a ball and any primitive, likewise.
    pub fn of_ball(ball: &Sphere, other: &Shape, limit: f64) -> Option<Self> {
        let (features, radius) = core_features(ball.center, other);
        let all = features.into_iter().flatten().map(|feature| Parts::Point(ball.center, feature));
        let radii = [ball.radius, radius, 0.0];
        let within = all.filter(|parts| parts.is_within([ball.radius, radius, limit]));
        let gaps = within.map(|parts| {
            let ([center, nearest], excess) = (parts.points(), parts.excess(radii));
            let sum = Scaled::of(ball.radius) + Scaled::of(radius);
            if excess.sign().is_le() {
                let share = if radius > 0.0 { Scaled::of(radius) / sum } else { Scaled::ZERO };
                return Self::shared(between([nearest, center], share));
            }
            let towards = parts.direction().unwrap_or_default();
            let other = point_towards(&Sphere { center: nearest, radius }, scale(towards, -1.0));
            Self {
                distance: excess / (parts.distance() + sum),
                points: [point_towards(ball, towards), other],
            }
        });
        gaps.min_by(|a, b| a.distance.compare(b.distance))
    }

    /// That of two boxes, likewise.
    pub fn of_boxes(a: &Aabb, b: &Aabb, limit: f64) -> Option<Self> {
        let first = nearest_in(a, b.min);
        let parts = Parts::Point(first, Feature::Point(nearest_in(b, first)));
        parts
            .is_within([limit, 0.0, 0.0])
            .then(|| Self { distance: parts.distance(), points: parts.points() })
    }
}

/// Whether a primitive meets the interior of a sphere or a box. If it is one itself, its own interior has to.
pub(crate) fn enters(shape: &Shape, solid: &Shape) -> bool {
    let has_volume = |shape: &Shape| match shape {
        Shape::Triangle(_) => true,
        Shape::Sphere(ball) => ball.radius > 0.0,
        Shape::Box(Aabb { min, max }) => (0..3).all(|axis| min[axis] < max[axis]),
    };
    has_volume(shape)
        && has_volume(solid)
        && match (shape, solid) {
            (Shape::Sphere(ball), other) | (other, Shape::Sphere(ball)) => {
                let (features, radius) = core_features(ball.center, other);
                let excess =
                    |feature| Parts::Point(ball.center, feature).excess([ball.radius, radius, 0.0]);
                features.into_iter().flatten().any(|feature| excess(feature).sign().is_lt())
            }
            (Shape::Box(a), Shape::Box(b)) => {
                (0..3).all(|axis| a.min[axis] < b.max[axis] && b.min[axis] < a.max[axis])
            }
            (Shape::Triangle(triangle), other) | (other, Shape::Triangle(triangle)) => {
                let Some(Obstacle::Flat(polytope)) = Obstacle::new(other, ExactVector::default())
                else {
                    return false;
                };
                matches!(Pair::new(triangle.corners, &polytope).separation(), Separation::Entering)
            }
        }
}

/// The twelve triangles of a box.
pub(crate) fn box_faces(aabb: Aabb) -> impl Iterator<Item = Corners> {
    let corner = move |bits: usize| {
        [0, 1, 2].each(|axis| if bits >> axis & 1 == 0 { aabb.min[axis] } else { aabb.max[axis] })
    };
    (0..3).flat_map(move |axis| {
        let (u, v) = (1 << ((axis + 1) % 3), 1 << ((axis + 2) % 3));
        [0, 1 << axis]
            .into_iter()
            .flat_map(move |side| [u, v].each(|it| [side, side | it, side | u | v].each(corner)))
    })
}

fn nearest_in(aabb: &Aabb, point: Vec3) -> Vec3 {
    [0, 1, 2].each(|axis| point[axis].clamp(aabb.min[axis], aabb.max[axis]))
}

/// The parts of a primitive that can be nearest to a point, and the radius around those that it has.
fn core_features(point: Vec3, shape: &Shape) -> ([Option<Feature>; 3], f64) {
    match shape {
        Shape::Triangle(triangle) => (triangle.features(point), 0.0),
        Shape::Sphere(ball) => (Feature::Point(ball.center).alone(), ball.radius),
        Shape::Box(aabb) => (Feature::Point(nearest_in(aabb, point)).alone(), 0.0),
    }
}

/// Where an edge of `own` passes from one side of `other` to the other, through it.
fn piercing(own: Corners, other: Corners) -> Option<Vec3> {
    let sides = has_area(other).then(|| sides(other, own))?;
    let crosses = |&(p, q): &(usize, usize)| {
        sides[p].is_ne()
            && sides[p] == sides[q].reverse()
            && passes_through([own[p], own[q]], other)
    };
    let (p, q) = [(0, 1), (1, 2), (2, 0)].into_iter().find(crosses)?;
    let [from, to] =
        [p, q].each(|at| value!(N => height::<N>(own[at], &Triangle { corners: other })).abs());
    Some(between([own[p], own[q]], from / (from + to)))
}

/// The point that is this share of the way from one end to the other.
fn between(ends: [Vec3; 2], share: Scaled) -> Vec3 {
    let [from, to] = ends.each(|end| end.each(Scaled::of));
    add(from, scale(sub(to, from), share)).each(Scaled::to_f64)
}

/// How far along `edge` from each of its ends the line of `other` is nearest, times a number that is not negative.
#[inline(never)]
fn progress(edge @ [a, b]: [Vec3; 2], [c, d]: [Vec3; 2]) -> [Scaled; 2] {
    edge.each(|end| {
        value!(N => dot(cross(N::between(end, c), N::between(c, d)), cross(N::between(a, b), N::between(c, d))))
    })
}

/// Whether the nearest points of two edges' lines are strictly within both.
fn are_abreast(e: [Vec3; 2], f: [Vec3; 2]) -> bool {
    [(e, f), (f, e)].into_iter().all(|(own, other)| {
        let [from, to] = progress(own, other);
        from.sign().is_gt() && to.sign().is_lt()
    })
}

impl Parts {
    /// The square of their distance, as a numerator and a positive denominator.
    #[inline(always)]
    fn squared<N: Number>(&self) -> [N; 2] {
        let over_plane = |height: N, normal| [square(height), norm_squared(normal)];
        match *self {
            Self::Point(
                at,
                Feature::Point(other) | Feature::Sphere(Sphere { center: other, .. }),
            ) => [norm_squared(N::between(at, other)), N::of(1.0)],
            Self::Point(at, Feature::Edge([a, b])) => [
                norm_squared(cross(N::between(a, at), N::between(a, b))),
                norm_squared(N::between(a, b)),
            ],
            Self::Point(at, Feature::Face(triangle)) => {
                over_plane(height(at, &triangle), normal(&triangle))
            }
            Self::Edges([a, b], [c, d]) => {
                let normal = cross(N::between(a, b), N::between(c, d));
                over_plane(dot(normal.clone(), N::between(a, c)), normal)
            }
        }
    }

    /// The square of their distance less that of the sum of `terms`, with its exact sign.
    #[inline(never)]
    fn excess(&self, [a, b, c]: [f64; 3]) -> Scaled {
        let excess = value!(N => {
            let [numerator, denominator] = self.squared::<N>();
            numerator - square(N::of(a) + N::of(b) + N::of(c)) * denominator
        });
        excess / value!(N => { let [_, denominator] = self.squared::<N>(); denominator })
    }

    fn is_within(&self, terms: [f64; 3]) -> bool {
        terms.contains(&f64::INFINITY) || self.excess(terms).sign().is_le()
    }

    fn distance(&self) -> Scaled {
        match self {
            Self::Point(at, feature) => feature.distance(*at),
            Self::Edges(..) => self.excess([0.0; 3]).sqrt(),
        }
    }

    fn points(&self) -> [Vec3; 2] {
        match *self {
            Self::Point(at, feature) => [at, ClosestPoint::among(at, feature.alone()).position(at)],
            Self::Edges(e, f) => [(e, f), (f, e)].each(|(own, other)| {
                let [from, to] = progress(own, other).each(Scaled::abs);
                between(own, from / (from + to))
            }),
        }
    }

    /// From a point to its feature, unless it is on that.
    fn direction(&self) -> Option<Vec3> {
        match *self {
            Self::Point(at, Feature::Edge([a, b])) => unit(
                values!(N => cross(cross(N::between(a, at), N::between(a, b)), N::between(a, b))),
            ),
            Self::Point(at, Feature::Face(triangle)) => {
                let way = if sign!(N => height::<N>(at, &triangle)).is_gt() { -1.0 } else { 1.0 };
                unit(values!(N => normal::<N>(&triangle))).map(|it| scale(it, way))
            }
            _ => {
                let [from, to] = self.points();
                unit(values!(N => N::between(from, to)))
            }
        }
    }
}
