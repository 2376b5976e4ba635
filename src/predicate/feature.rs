//! The distance from a point to a corner, an edge, a face, a sphere or a capsule's side, and the nearest point of that.

use std::cmp::Ordering;

use super::contact::{Contact, Surface};
use super::formulas::{
    axis, axis_normal, blend, edge_opposite, front_normal, normal, point_beside, point_towards,
    power, shares, side_power,
};
use super::unit;
use crate::exact::{Number, Scaled, sign, value, values};
use crate::geom::Ray;
use crate::primitive::{Capsule, Shape, Sphere, Triangle};
use crate::vector::{Each, Vec3, cross, dot, norm_squared, scale, square, sub};

/// The point of a surface that is nearest to a given one.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ClosestPoint {
    /// Zero only if the point is on the surface.
    pub distance: Scaled,
    feature: Feature,
}

impl ClosestPoint {
    /// On the nearest of these `features`.
    pub(super) fn among(point: Vec3, features: Features) -> Self {
        features
            .into_iter()
            .flatten()
            .map(|feature| Self { distance: feature.distance(point), feature })
            .min_by(|a, b| a.distance.compare(b.distance))
            .expect("every primitive has a nearest feature")
    }

    /// Its coordinates, for the `point` that it was found for.
    pub fn position(&self, point: Vec3) -> Vec3 {
        match self.feature {
            Feature::Point(at) => at,
            Feature::Edge(edge @ [a, b]) => {
                let [from_a, from_b] = values!(N => progress::<N>(point, edge)).each(Scaled::abs);
                let share = from_a / (from_a + from_b);
                let step = scale(sub(b.each(Scaled::of), a.each(Scaled::of)), share);
                [0, 1, 2].each(|axis| (Scaled::of(a[axis]) + step[axis]).to_f64())
            }
            Feature::Face(triangle) => {
                let weights = values!(N => [
                    projected_weight::<N>(point, &triangle, 0),
                    projected_weight::<N>(point, &triangle, 1),
                    projected_weight::<N>(point, &triangle, 2),
                ]);
                blend(&triangle, shares(weights))
            }
            Feature::Sphere(sphere) => {
                let outward = unit(values!(N => N::between(sphere.center, point)));
                point_towards(&sphere, outward.unwrap_or([0.0, 0.0, 1.0]))
            }
            Feature::Side(ref capsule) => {
                let [from_a, from_b] =
                    values!(N => progress::<N>(point, capsule.ends)).each(Scaled::abs);
                let outward = values!(N => cross(axis(capsule), cross(N::between(capsule.ends[0], point), axis(capsule))));
                let normal = unit(outward).unwrap_or_else(|| axis_normal(capsule));
                point_beside(capsule, (from_a / (from_a + from_b)).to_f64(), normal)
            }
        }
    }

    /// Its values as a hit would have them, for the `point` and the `shape` that it was found for. The normal of a
    /// triangle that has no area is NaN.
    #[inline(never)]
    pub fn surface(&self, point: Vec3, shape: &Shape) -> Surface {
        let Shape::Triangle(triangle) = shape else {
            let seen = Contact::START.surface(&Ray::new(point, [0.0; 3]), shape);
            return Surface { point: self.position(point), ..seen };
        };
        let corner = |at: Vec3| triangle.corners.iter().position(|&it| it == at).unwrap_or(0);
        let mut weights = [0.0; 3];
        match self.feature {
            Feature::Point(at) => weights[corner(at)] = 1.0,
            Feature::Edge(edge @ [a, b]) => {
                let [from_a, from_b] = values!(N => progress::<N>(point, edge)).each(Scaled::abs);
                weights[corner(a)] = (from_b / (from_a + from_b)).to_f64();
                weights[corner(b)] = (from_a / (from_a + from_b)).to_f64();
            }
            _ => {
                weights = shares(
                    [0, 1, 2].map(|at| value!(N => projected_weight::<N>(point, triangle, at))),
                );
            }
        }
        let normal = front_normal(triangle).unwrap_or([f64::NAN; 3]);
        Surface {
            point: blend(triangle, weights),
            normal,
            uv: Some([weights[1], weights[2]]),
            face: None,
        }
    }
}

/// A part of a surface whose interior holds the point nearest to the one that it was chosen for.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Feature {
    Point(Vec3),
    Edge([Vec3; 2]),
    Face(Triangle),
    Sphere(Sphere),
    /// That of a capsule which has a length.
    Side(Capsule),
}

/// A distance that an `f64` may not hold: the sum of two terms, times a factor.
#[derive(Clone, Copy)]
pub(super) struct Limit {
    pub terms: [f64; 2],
    pub factor: f64,
}

impl Limit {
    #[inline(always)]
    fn get<N: Number>(self) -> N {
        N::difference(self.terms[0], -self.terms[1]) * N::of(self.factor)
    }

    /// Whether a distance from a centre or an axis is within this of `radius`. `beyond` compares its square with that
    /// of a sum.
    fn reaches_rim(self, radius: f64, beyond: impl Fn((f64, Self)) -> Ordering) -> bool {
        beyond((radius, self)).is_le()
            && (beyond((radius, Self { factor: -self.factor, ..self })).is_ge()
                || sign!(N => self.get::<N>() - N::of(radius)).is_ge())
    }
}

/// One to three features, the nearest among them.
pub(super) type Features = [Option<Feature>; 3];

impl Feature {
    pub(super) fn alone(self) -> Features {
        [Some(self), None, None]
    }
    pub(super) fn distance(&self, point: Vec3) -> Scaled {
        let length = |vector| norm_squared::<Scaled>(vector).sqrt();
        match self {
            Self::Point(at) => length(values!(N => N::between(*at, point))),
            Self::Edge([a, b]) => {
                let area = values!(N => cross(N::between(*a, point), N::between(*a, *b)));
                length(area) / length(values!(N => N::between(*a, *b)))
            }
            Self::Face(triangle) => {
                let volume = value!(N => height::<N>(point, triangle)).abs();
                volume / length(values!(N => normal::<N>(triangle)))
            }
            Self::Sphere(sphere) => {
                let power = value!(N => power(N::between(sphere.center, point), sphere));
                if power.is_zero() {
                    return Scaled::ZERO;
                }
                let from_center = length(values!(N => N::between(sphere.center, point)));
                power.abs() / (from_center + Scaled::of(sphere.radius))
            }
            Self::Side(capsule) => {
                let power = value!(N => side_power(N::between(capsule.ends[0], point), capsule));
                if power.is_zero() {
                    return Scaled::ZERO;
                }
                let from_axis = Self::Edge(capsule.ends).distance(point);
                power.abs()
                    / ((from_axis + Scaled::of(capsule.radius))
                        * value!(N => norm_squared(axis::<N>(capsule))))
            }
        }
    }

    pub(super) fn within(&self, point: Vec3, limit: Limit) -> bool {
        let excess = match self {
            Self::Point(at) => {
                sign!(N => norm_squared(N::between(*at, point)) - square(limit.get::<N>()))
            }
            Self::Edge([a, b]) => sign!(N => {
                let area = cross(N::between(*a, point), N::between(*a, *b));
                norm_squared(area) - square(limit.get::<N>()) * norm_squared(N::between(*a, *b))
            }),
            Self::Face(triangle) => sign!(N => {
                let base = norm_squared(normal::<N>(triangle));
                square(height::<N>(point, triangle)) - square(limit.get::<N>()) * base
            }),
            Self::Sphere(Sphere { center, radius }) => {
                return limit.reaches_rim(*radius, |rim| sign!(N => norm_squared(N::between(*center, point)) - square(rim.1.get::<N>() + N::of(rim.0))));
            }
            Self::Side(capsule) => {
                return limit.reaches_rim(capsule.radius, |rim| sign!(N => {
        let area = cross(N::between(capsule.ends[0], point), axis(capsule));
        norm_squared(area) - square(rim.1.get::<N>() + N::of(rim.0)) * norm_squared(axis(capsule))
    }));
            }
        };
        excess.is_le()
    }
}

#[expect(clippy::clone_on_copy, reason = "the last type that `sign!` tries is not `Copy`")]
pub(super) fn on_edge(point: Vec3, edge @ [a, b]: [Vec3; 2]) -> Feature {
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
pub(super) fn height<N: Number>(point: Vec3, triangle: &Triangle) -> N {
    dot(N::between(triangle.corners[0], point), normal(triangle))
}

/// The weight of `corner` in the projection of `point` on the plane, times `|n|²`.
#[inline(always)]
pub(super) fn projected_weight<N: Number>(point: Vec3, triangle: &Triangle, corner: usize) -> N {
    let [p, q] = edge_opposite(triangle, corner);
    dot(cross(N::between(p, q), N::between(p, point)), normal(triangle))
}
