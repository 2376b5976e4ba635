//! What it means for one ray or point to meet one primitive, decided exactly.
//!
//! Every backend ends here when its filter cannot decide, and takes its values from here. Inputs
//! must have passed their checks.

mod aabb;
mod distance;
pub(crate) mod mesh;
mod order;
mod quick;
mod solve;
mod span;
mod sphere;
pub(crate) mod sweep;
mod triangle;

pub(crate) use distance::{Foot, locate, within};
pub(crate) use order::compare;
pub(crate) use quick::{Meeting, quick_meeting};
pub(crate) use solve::{RayLanes, Solution};
pub(crate) use triangle::{are_plainly_coplanar, facing, front_normal, shares_support};

use crate::exact::{Number, Scaled, value};
use crate::geom::{BoxFace, Ray, Shape, Side};
use crate::vector::{Vec3, max, min};

/// Bounds the relative error of [`Contact::t`] and [`Foot::distance`], short of underflow.
/// Derivation: docs/numerics.md, "Values".
pub(crate) const VALUE_ERROR: f64 = 2.5e-10;

/// A hit, described exactly: its `t` and its point follow from this, the ray and the primitive.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Contact {
    pub side: Side,
    place: Place,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Place {
    /// Where the ray meets the triangle's plane.
    Plane(Support),
    /// Where it enters (front) or leaves (back) the sphere.
    Root,
    /// Where it passes through this face of the box.
    Face(BoxFace),
    /// At `tmin`, within the sphere or box.
    Start,
}

/// A set of a triangle's corners, a bit for each, whose hull holds the point that was hit.
pub(crate) type Support = u8;

/// All three corners.
pub(crate) const WHOLE: Support = 0b111;

/// The first hit of `ray` on `shape`, among those that its options keep.
#[inline]
pub(crate) fn first_contact(ray: &Ray, shape: &Shape) -> Option<Contact> {
    if ray.is_empty() {
        return None;
    }
    match shape {
        Shape::Triangle(triangle) => triangle::hit(ray, triangle),
        _ if ray.has_zero_length() => {
            let hit = ray.sides.keep(Side::Front) && locate(ray.origin, shape).is_le();
            hit.then_some(Contact::START)
        }
        Shape::Sphere(sphere) => span::first(ray, &sphere::Chord::new(ray, sphere)?),
        Shape::Box(aabb) => span::first(ray, &aabb::Passage::new(ray, aabb)?),
    }
}

/// Where `ray` crosses `shape`: at most once from each side.
#[inline]
pub(crate) fn crossings(ray: &Ray, shape: &Shape) -> [Option<Contact>; 2] {
    let found = match shape {
        _ if ray.is_empty() || ray.has_zero_length() => None,
        Shape::Triangle(triangle) => Some([triangle::crossing(ray, triangle), None]),
        Shape::Sphere(sphere) => sphere::Chord::new(ray, sphere).map(|span| span::both(ray, &span)),
        Shape::Box(aabb) => aabb::Passage::new(ray, aabb).map(|span| span::both(ray, &span)),
    };
    found.unwrap_or_default()
}

impl Contact {
    const START: Self = Self { side: Side::Front, place: Place::Start };

    pub fn on_triangle(side: Side, support: Support) -> Self {
        Self { side, place: Place::Plane(support) }
    }

    /// The first hit on `side`, which is known to exist.
    #[inline(always)]
    pub fn known(ray: &Ray, shape: &Shape, side: Side) -> Self {
        match shape {
            Shape::Triangle(_) => Self::on_triangle(side, WHOLE),
            Shape::Sphere(_) if !ray.solid && !ray.has_zero_length() => {
                Self { side, place: Place::Root }
            }
            _ => first_contact(&ray.sides(side.into()), shape).expect("the hit was proved"),
        }
    }

    pub fn support(self) -> Support {
        if let Place::Plane(support) = self.place { support } else { WHOLE }
    }

    /// The hit's `t`: within the ray's range, and finite.
    #[inline(always)]
    pub fn t(self, ray: &Ray, shape: &Shape) -> f64 {
        let t = match (self.place, shape) {
            (Place::Root, Shape::Sphere(sphere)) => sphere::root(ray, sphere, self.side),
            _ => {
                let numerator = value!(N => self.fraction::<N>(ray, shape).0);
                numerator / value!(N => self.fraction::<N>(ray, shape).1)
            }
        };
        // Adding zero turns `-0.0` into `0.0`.
        min(max(t.to_f64(), ray.tmin), ray.tmax) + 0.0
    }

    /// `t` as a numerator and a positive denominator. A sphere's root has no such form.
    #[inline(always)]
    fn fraction<N: Number>(self, ray: &Ray, shape: &Shape) -> (N, N) {
        match (self.place, shape) {
            (Place::Plane(_), Shape::Triangle(triangle)) => {
                triangle::fraction(ray, triangle, self.side)
            }
            (Place::Face(face), Shape::Box(aabb)) => aabb::fraction(ray, aabb, face),
            _ => (N::of(ray.tmin), N::of(1.0)),
        }
    }

    /// The point that was hit, the normal there, and what else the primitive can tell.
    pub fn surface(self, ray: &Ray, shape: &Shape) -> Surface {
        match (shape, self.place) {
            (Shape::Triangle(triangle), _) => triangle::surface(ray, triangle),
            (Shape::Sphere(sphere), Place::Root) => sphere::surface(ray, sphere, self.side),
            (Shape::Sphere(sphere), _) => sphere::interior(ray, sphere),
            (Shape::Box(aabb), Place::Face(face)) => aabb::surface(ray, aabb, face),
            (Shape::Box(aabb), _) => aabb::interior(ray, aabb),
        }
    }
}

/// The values at a hit.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Surface {
    pub point: Vec3,
    pub normal: Vec3,
    pub uv: Option<[f64; 2]>,
    pub face: Option<BoxFace>,
}

impl Surface {
    /// For a triangle whose last two corners are the caller's the other way round.
    #[inline(always)]
    pub fn mirrored_if(self, is_mirrored: bool) -> Self {
        Self { uv: self.uv.map(|[u, v]| if is_mirrored { [v, u] } else { [u, v] }), ..self }
    }
}

#[inline(always)]
fn direction<N: Number>(ray: &Ray) -> [N; 3] {
    N::between(ray.tail, ray.head)
}

/// The ray's point at `tmin`.
fn start_point(ray: &Ray) -> Vec3 {
    [0, 1, 2].map(|axis| {
        let (origin, head, tail) = (ray.origin[axis], ray.head[axis], ray.tail[axis]);
        value!(N => N::of(origin) + N::of(ray.tmin) * N::difference(head, tail)).to_f64()
    })
}

/// `vector` at unit length, unless it is zero.
#[inline]
pub(crate) fn unit(vector: [Scaled; 3]) -> Option<Vec3> {
    let length = crate::vector::norm_squared(vector).sqrt();
    (!length.is_zero()).then(|| vector.map(|component| (component / length).to_f64() + 0.0))
}
