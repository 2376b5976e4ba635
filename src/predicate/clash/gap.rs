//! The least distance between two primitives, exactly. A sphere, a box or a capsule counts as solid.

use super::triangles::{Corners, has_area, passes_through, sides};
use crate::exact::{Number, Scaled, sign, value, values};
use crate::geom::Ray;
use crate::predicate::feature::{ClosestPoint, Feature, height, on_edge};
use crate::predicate::formulas::{normal, point_towards};
use crate::predicate::mesh::{ExactVector, Obstacle, Pair, Separation};
use crate::predicate::{ExactPrimitive, first_contact, unit};
use crate::primitive::{Aabb, Capsule, Primitive, Shape, Sphere, Triangle, with_shape};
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
    /// The second has no radius.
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
        Self::of_capsule(&Capsule { ends: [ball.center; 2], radius: ball.radius }, other, limit)
    }

    /// That of a capsule and any primitive, likewise.
    pub fn of_capsule(capsule: &Capsule, other: &Shape, limit: f64) -> Option<Self> {
        if let Some(point) = axis_piercing(capsule, other) {
            return Some(Self::shared(point));
        }
        let (radius, mut best) = (with_shape!(other, it => it.core_bounds().1), None::<Self>);
        core_parts(capsule.ends, other, &mut |parts, is_swapped| {
            if parts.is_within([capsule.radius, radius, limit])
                && best.is_none_or(|it| !it.distance.is_zero())
            {
                let gap = if is_swapped {
                    parts.gap([radius, capsule.radius]).swapped()
                } else {
                    parts.gap([capsule.radius, radius])
                };
                best = best.filter(|it| it.distance.compare(gap.distance).is_le()).or(Some(gap));
            }
        });
        best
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

/// Whether a primitive meets the interior of a solid one. If it is one itself, its own interior has to.
pub(crate) fn enters(shape: &Shape, solid: &Shape) -> bool {
    let has_volume = |shape: &Shape| match shape {
        Shape::Triangle(_) => true,
        Shape::Sphere(Sphere { radius, .. }) | Shape::Capsule(Capsule { radius, .. }) => {
            *radius > 0.0
        }
        Shape::Box(Aabb { min, max }) => (0..3).all(|axis| min[axis] < max[axis]),
    };
    has_volume(shape)
        && has_volume(solid)
        && match (shape, solid) {
            (&Shape::Sphere(Sphere { center, radius }), other)
            | (other, &Shape::Sphere(Sphere { center, radius })) => {
                is_within_radius(&Capsule { ends: [center; 2], radius }, other)
            }
            (Shape::Capsule(capsule), other) | (other, Shape::Capsule(capsule)) => {
                is_within_radius(capsule, other)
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

/// Whether the axis of a capsule is nearer to the core of `other` than the sum of their radii, which is positive.
fn is_within_radius(capsule: &Capsule, other: &Shape) -> bool {
    let radii = [capsule.radius, with_shape!(other, it => it.core_bounds().1), 0.0];
    let mut is_within = axis_piercing(capsule, other).is_some();
    core_parts(capsule.ends, other, &mut |parts, _| {
        is_within = is_within || parts.excess(radii).sign().is_lt()
    });
    is_within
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

/// Visits the parts of a segment and of a primitive's core that can be nearest to each other, unless one passes through
/// the other. It tells whether the primitive's come first.
fn core_parts(segment @ [a, b]: [Vec3; 2], shape: &Shape, visit: &mut dyn FnMut(Parts, bool)) {
    for &end in &segment[..1 + usize::from(a != b)] {
        let features = match shape {
            Shape::Triangle(triangle) => triangle.features(end),
            Shape::Sphere(ball) => Feature::Point(ball.center).alone(),
            Shape::Box(aabb) => Feature::Point(nearest_in(aabb, end)).alone(),
            Shape::Capsule(capsule) => on_edge(end, capsule.ends).alone(),
        };
        features.into_iter().flatten().for_each(|feature| visit(Parts::Point(end, feature), false));
    }
    let mut visit_edge = |edge: [Vec3; 2]| {
        edge.into_iter()
            .for_each(|corner| visit(Parts::Point(corner, on_edge(corner, segment)), true));
        if are_abreast(segment, edge) {
            visit(Parts::Edges(segment, edge), false);
        }
    };
    match shape {
        _ if a == b => {}
        Shape::Triangle(it) => {
            ExactVector::around(it.corners).into_iter().for_each(|it| visit_edge([it.from, it.to]))
        }
        Shape::Sphere(ball) => visit_edge([ball.center; 2]),
        // The third edge of each is a diagonal.
        Shape::Box(aabb) => box_faces(*aabb)
            .for_each(|[p, q, r]| [[p, q], [q, r]].into_iter().for_each(&mut visit_edge)),
        Shape::Capsule(capsule) => visit_edge(capsule.ends),
    }
}

/// Where a capsule's axis passes through a triangle, or through the surface of a box.
fn axis_piercing(&Capsule { ends: [a, b], .. }: &Capsule, shape: &Shape) -> Option<Vec3> {
    let axis = (a != b && !shape.kind().has_radius()).then(|| Ray::segment(a, b))?;
    first_contact(&axis, shape).map(|contact| contact.surface(&axis, shape).point)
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
            Self::Point(
                at,
                Feature::Edge([a, b]) | Feature::Side(Capsule { ends: [a, b], .. }),
            ) => [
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

    /// That between all that is within these radii of them.
    fn gap(&self, radii @ [first, second]: [f64; 2]) -> Gap {
        let (points, excess) = (self.points(), self.excess([first, second, 0.0]));
        let sum = Scaled::of(first) + Scaled::of(second);
        if excess.sign().is_le() {
            let share = if second > 0.0 { Scaled::of(second) / sum } else { Scaled::ZERO };
            return Gap::shared(between([points[1], points[0]], share));
        }
        let towards = self.direction().unwrap_or_default();
        let rim = |at: usize, way: f64| {
            point_towards(&Sphere { center: points[at], radius: radii[at] }, scale(towards, way))
        };
        Gap { distance: excess / (self.distance() + sum), points: [rim(0, 1.0), rim(1, -1.0)] }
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

    /// From the first to the second, unless they meet.
    fn direction(&self) -> Option<Vec3> {
        match *self {
            Self::Point(at, Feature::Edge([a, b])) => unit(
                values!(N => cross(cross(N::between(a, at), N::between(a, b)), N::between(a, b))),
            ),
            Self::Point(at, Feature::Face(triangle)) => {
                let way = if sign!(N => height::<N>(at, &triangle)).is_gt() { -1.0 } else { 1.0 };
                unit(values!(N => normal::<N>(&triangle))).map(|it| scale(it, way))
            }
            Self::Edges([a, b], [c, d]) => unit(values!(N => {
                let normal = || cross(N::between(a, b), N::between(c, d));
                scale(normal(), dot(normal(), N::between(a, c)))
            })),
            Self::Point(..) => {
                let [from, to] = self.points();
                unit(values!(N => N::between(from, to)))
            }
        }
    }
}
