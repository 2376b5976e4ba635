//! Points against primitives: inside or not, and the nearest point of the surface.

use std::cmp::Ordering::{self, Equal, Greater, Less};

use super::{aabb, sphere, triangle, unit};
use crate::exact::{Number, Scaled, sign, value, values};
use crate::geom::{Ray, Shape, Sphere, Triangle};
use crate::vector::{Vec3, cross, dot, norm_squared, scale, sub};

/// Whether `point` is inside (`Less`), on (`Equal`) or outside (`Greater`) `shape`. A triangle has no
/// inside.
pub(crate) fn locate(point: Vec3, shape: &Shape) -> Ordering {
    match shape {
        Shape::Triangle(triangle) => {
            let in_plane = sign!(N => height::<N>(point, triangle)) == Equal;
            if in_plane && Foot::of(point, shape).distance.is_zero() { Equal } else { Greater }
        }
        Shape::Sphere(sphere) => {
            sign!(N => sphere::power(N::between(sphere.center, point), sphere))
        }
        Shape::Box(aabb) => (0..3).fold(Less, |worst, axis| {
            let (value, min, max) = (point[axis], aabb.min[axis], aabb.max[axis]);
            let outside = value < min || value > max;
            worst.max(if outside {
                Greater
            } else if value == min || value == max {
                Equal
            } else {
                Less
            })
        }),
    }
}

/// Whether some point of the surface of `shape` is at most `limit` from `point`, exactly.
pub(crate) fn within(point: Vec3, shape: &Shape, limit: f64) -> bool {
    features(point, shape).any(|feature| feature.within(point, limit))
}

/// The point of a surface that is nearest to a given one.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Foot {
    /// Zero only if the point is on the surface.
    pub distance: Scaled,
    feature: Feature,
}

impl Foot {
    pub fn of(point: Vec3, shape: &Shape) -> Self {
        features(point, shape)
            .map(|feature| Self { distance: feature.distance(point), feature })
            .min_by(|a, b| a.distance.compare(b.distance))
            .expect("every primitive has a nearest feature")
    }

    /// Its coordinates, for the `point` that it was found for.
    pub fn position(&self, point: Vec3) -> Vec3 {
        match self.feature {
            Feature::Point(at) => at,
            Feature::Edge(edge @ [a, b]) => {
                let [from_a, from_b] = values!(N => progress::<N>(point, edge)).map(Scaled::abs);
                let share = from_a / (from_a + from_b);
                let step = scale(sub(b.map(Scaled::of), a.map(Scaled::of)), share);
                [0, 1, 2].map(|axis| (Scaled::of(a[axis]) + step[axis]).to_f64())
            }
            Feature::Face(triangle) => {
                let weights = values!(N => [
                    projected_weight::<N>(point, &triangle, 0),
                    projected_weight::<N>(point, &triangle, 1),
                    projected_weight::<N>(point, &triangle, 2),
                ]);
                triangle::blend(&triangle, triangle::shares(weights))
            }
            Feature::Sphere(sphere) => {
                let outward = unit(values!(N => N::between(sphere.center, point)));
                sphere::point_towards(&sphere, outward.unwrap_or([0.0, 0.0, 1.0]))
            }
        }
    }
}

/// A part of a surface whose interior holds the point nearest to the one that it was chosen for.
#[derive(Clone, Copy, Debug)]
enum Feature {
    Point(Vec3),
    Edge([Vec3; 2]),
    Face(Triangle),
    Sphere(Sphere),
}

impl Feature {
    fn distance(&self, point: Vec3) -> Scaled {
        let length = |vector| norm_squared::<Scaled>(vector).sqrt();
        match self {
            Self::Point(at) => length(values!(N => N::between(*at, point))),
            Self::Edge([a, b]) => {
                let area = values!(N => cross(N::between(*a, point), N::between(*a, *b)));
                length(area) / length(values!(N => N::between(*a, *b)))
            }
            Self::Face(triangle) => {
                let volume = value!(N => height::<N>(point, triangle)).abs();
                volume / length(values!(N => triangle::normal::<N>(triangle)))
            }
            Self::Sphere(sphere) => {
                let power = value!(N => sphere::power(N::between(sphere.center, point), sphere));
                if power.is_zero() {
                    return Scaled::ZERO;
                }
                let from_center = length(values!(N => N::between(sphere.center, point)));
                power.abs() / (from_center + Scaled::of(sphere.radius))
            }
        }
    }

    fn within(&self, point: Vec3, limit: f64) -> bool {
        fn square<N: Number>(value: N) -> N {
            value.clone() * value
        }
        let excess = match self {
            Self::Point(at) => {
                sign!(N => norm_squared(N::between(*at, point)) - square(N::of(limit)))
            }
            Self::Edge([a, b]) => sign!(N => {
                let area = cross(N::between(*a, point), N::between(*a, *b));
                norm_squared(area) - square(N::of(limit)) * norm_squared(N::between(*a, *b))
            }),
            Self::Face(triangle) => sign!(N => {
                let base = norm_squared(triangle::normal::<N>(triangle));
                square(height::<N>(point, triangle)) - square(N::of(limit)) * base
            }),
            Self::Sphere(Sphere { center, radius }) => {
                let beyond = |pad: f64| sign!(N => norm_squared(N::between(*center, point)) - square(N::difference(*radius, -pad)));
                return beyond(limit).is_le() && (limit >= *radius || beyond(-limit).is_ge());
            }
        };
        excess.is_le()
    }
}

/// One to three features, the nearest among them.
fn features(point: Vec3, shape: &Shape) -> impl Iterator<Item = Feature> {
    let only = |feature| [Some(feature), None, None];
    let features = match shape {
        Shape::Triangle(triangle) => {
            // The nearest point is on an edge that the projected point is not strictly inside of.
            let edges = [0, 1, 2].map(|corner| {
                let inside = sign!(N => projected_weight::<N>(point, triangle, corner)).is_gt();
                (!inside).then(|| on_edge(point, triangle::edge_opposite(triangle, corner)))
            });
            if edges.iter().all(Option::is_none) { only(Feature::Face(*triangle)) } else { edges }
        }
        Shape::Sphere(sphere) => only(Feature::Sphere(*sphere)),
        Shape::Box(aabb) => {
            let mut at = [0, 1, 2].map(|axis| point[axis].clamp(aabb.min[axis], aabb.max[axis]));
            if at == point {
                let face = aabb::nearest_face(&Ray::new(point, [0.0; 3]), aabb);
                at[face.axis()] = face.plane(aabb);
            }
            only(Feature::Point(at))
        }
    };
    features.into_iter().flatten()
}

#[expect(clippy::clone_on_copy, reason = "the last type that `sign!` tries is not `Copy`")]
fn on_edge(point: Vec3, edge @ [a, b]: [Vec3; 2]) -> Feature {
    if sign!(N => progress::<N>(point, edge)[0].clone()).is_le() {
        Feature::Point(a)
    } else if sign!(N => progress::<N>(point, edge)[1].clone()).is_ge() {
        Feature::Point(b)
    } else {
        Feature::Edge(edge)
    }
}

/// How far along an edge `point` is from each end, times the edge's length.
#[inline(always)]
fn progress<N: Number>(point: Vec3, [a, b]: [Vec3; 2]) -> [N; 2] {
    [dot(N::between(a, point), N::between(a, b)), dot(N::between(b, point), N::between(a, b))]
}

/// The height of `point` above the plane, times twice the area.
#[inline(always)]
fn height<N: Number>(point: Vec3, triangle: &Triangle) -> N {
    dot(N::between(triangle.corners[0], point), triangle::normal(triangle))
}

/// The weight of `corner` in the projection of `point` on the plane, times `|n|²`.
#[inline(always)]
fn projected_weight<N: Number>(point: Vec3, triangle: &Triangle, corner: usize) -> N {
    let [p, q] = triangle::edge_opposite(triangle, corner);
    dot(cross(N::between(p, q), N::between(p, point)), triangle::normal(triangle))
}
