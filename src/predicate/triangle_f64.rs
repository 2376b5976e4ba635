//! Rays against triangles on the first stage alone. Nothing here branches, so a loop over it vectorises;
//! the result says where that stage is not enough.
//!
//! Derivation: docs/numerics.md, "The first stage in bulk".

use bytemuck::Zeroable;

use super::contact::Support;
use super::formulas::{direction, head_or_origin, plane_t};
use super::{Contact, WHOLE};
use crate::exact::{Approx, Number};
use crate::geom::{Ray, Side, Sides};
use crate::primitive::Triangle;
use crate::vector::{Vec3, cross, dot};

/// Results between the reciprocal of this (2^300) and this can be squared and divided safely.
const SAFE_RANGE: f64 = f64::from_bits((1023 + 300) << 52);

#[inline(always)]
fn is_moderate(magnitude: f64) -> bool {
    (magnitude > 1.0 / SAFE_RANGE) & (magnitude < SAFE_RANGE)
}

/// A miss, a hit or neither: the hit's [`Support`] in the low bits, and then the flags below.
#[derive(Clone, Copy, Zeroable)]
pub(crate) struct TriangleVerdict(u64);

impl TriangleVerdict {
    const FRONT: u64 = 8;
    /// Strictly between the ends of the range.
    const WITHIN: u64 = 16;
    const HIT: u64 = 32;
    const MISS: u64 = 64;

    #[inline(always)]
    pub fn is_hit(self) -> bool {
        self.0 & Self::HIT != 0
    }

    #[inline(always)]
    pub fn is_undecided(self) -> bool {
        self.0 & (Self::HIT | Self::MISS) == 0
    }

    /// Whether a hit is strictly inside the triangle's edges and the range.
    #[inline(always)]
    pub fn is_plain(self) -> bool {
        self.contact().support() == WHOLE && self.0 & Self::WITHIN != 0
    }

    #[inline(always)]
    pub fn contact(self) -> Contact {
        Contact::on_triangle(Side::front_if(self.0 & Self::FRONT != 0), self.0 as Support & WHOLE)
    }
}

/// What [`first_contact`](super::first_contact) would say, with a hit's `t` and a bound on its error.
#[inline(always)]
pub(crate) fn intersect_f64(ray: &Ray, triangle: &Triangle) -> (TriangleVerdict, f64, f64) {
    // Any point of the line gives the same edge functions. Rays are aimed through their point at `t = 1`, and
    // a corner that is exactly there makes every term of two of them zero.
    let (anchor, is_head) = head_or_origin(ray);
    let ([a, b, c], direction) = (triangle.corners, direction::<Approx>(ray));
    let [to_a, to_b, to_c] =
        [Approx::between(anchor, a), Approx::between(anchor, b), Approx::between(anchor, c)];
    let edge_functions = [
        dot(direction, cross(to_b, to_c)),
        dot(direction, cross(to_c, to_a)),
        dot(direction, cross(to_a, to_b)),
    ];
    let (mut positive, mut negative, mut are_known, mut flags) = (false, false, true, 0);
    for (corner, weight) in edge_functions.into_iter().enumerate() {
        let (above, below) = (weight.value() > weight.error(), -weight.value() > weight.error());
        (positive, negative) = (positive | above, negative | below);
        are_known &= above | below | (weight.error() == 0.0);
        flags |= u64::from(above | below) << corner;
    }

    let (height, det) = plane_t::<Approx>(ray, triangle, Side::Back);
    let is_at = |corner: Vec3| {
        (corner[0] == anchor[0]) & (corner[1] == anchor[1]) & (corner[2] == anchor[2])
    };
    let is_at_head = is_head & (is_at(a) | is_at(b) | is_at(c));
    let (reciprocal, is_at_origin) = (1.0 / det.value(), height.error() == 0.0);
    let t = height.value() * reciprocal + 0.0;
    let error = (height.error() + t.abs() * det.error()) * reciprocal.abs() * 2.0;
    let is_bounded =
        det.is_within(0.25) & is_moderate(reciprocal.abs()) & (is_at_origin | is_moderate(error));
    let (t, error, is_bounded) = if is_at_head { (1.0, 0.0, true) } else { (t, error, is_bounded) };

    let (low, high) = (t - error, t + error);
    let is_kept = (ray.sides == Sides::Both) | (negative == (ray.sides == Sides::Front));
    let meets = are_known & (positive != negative);
    let is_hit = meets & is_kept & is_bounded & (low >= ray.tmin) & (high <= ray.tmax);
    let is_miss = positive & negative
        | are_known & !(meets & is_kept)
        | meets & is_bounded & ((high < ray.tmin) | (low > ray.tmax));
    let flag = |is_set: bool, flag: u64| if is_set { flag } else { 0 };
    flags |= flag(negative, TriangleVerdict::FRONT)
        | flag((low > ray.tmin) & (high < ray.tmax), TriangleVerdict::WITHIN)
        | flag(is_hit, TriangleVerdict::HIT)
        | flag(is_miss, TriangleVerdict::MISS);
    (TriangleVerdict(flags), t, error)
}
