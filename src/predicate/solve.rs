//! A ray's first hit on one primitive and all its values, in plain `f64` with error bounds.
//!
//! Nothing here branches on a number, so it serves for lanes too. The input need not have passed its checks:
//! a [`Solution`] claims nothing of an invalid row. Derivation: docs/numerics.md, "Hits in f64".

use super::Surface;
use crate::doubles::Doubles;
use crate::error_bounds::{SOLVE_FLOOR, SOLVE_LIMIT};
use crate::geom::{Side, Sides};
use crate::primitive::{BoxFace, Kind};
use crate::vector::{Vec3, add, norm_squared};

/// A ray for each lane, with its direction rounded.
pub(crate) struct RayLanes<D> {
    pub origin: [D; 3],
    pub direction: [D; 3],
    pub tmin: D,
    pub tmax: D,
    pub sides: Sides,
    pub solid: bool,
}

/// What `f64` shows of a ray and a primitive. If it is neither a hit nor a miss, exact arithmetic must
/// decide.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Solution<D: Doubles = f64> {
    pub is_hit: D::Mask,
    pub is_miss: D::Mask,
    /// Whether the rest describes the first hit, if there is one, with the promised accuracy.
    pub is_accurate: D::Mask,
    pub is_front: D::Mask,
    pub t: D,
    pub point: [D; 3],
    pub normal: [D; 3],
    /// NaN unless the primitive is a triangle.
    pub uv: [D; 2],
}

impl<D: Doubles> Solution<D> {
    /// Drops the claims on rows that are invalid, or whose lengths add up to too large a `size`.
    #[inline(always)]
    pub(super) fn checked(self, ray: &RayLanes<D>, size: D) -> Self {
        let (found, limit) = (self, D::splat(SOLVE_LIMIT));
        // Every NaN and infinity among the coordinates reaches the size.
        let is_valid = size.lt(limit) & D::splat(0.0).le(ray.tmin) & ray.tmax.le(ray.tmax);
        let is_accurate = found.is_accurate & is_valid & found.t.lt(limit);
        Self {
            is_hit: found.is_hit & is_accurate,
            is_miss: found.is_miss & is_valid,
            is_accurate,
            t: found.t.max(ray.tmin).min(ray.tmax),
            ..found
        }
    }

    /// Claims nothing.
    #[inline(always)]
    pub fn nowhere() -> Self {
        let (no, t) = (D::all(false), D::splat(f64::NAN));
        let (point, normal, uv) = ([t; 3], [t; 3], [t; 2]);
        Self { is_hit: no, is_miss: no, is_accurate: no, is_front: no, t, point, normal, uv }
    }
}

impl Surface {
    /// From the values of a [`Solution`].
    #[inline(always)]
    pub fn solved(kind: Kind, point: Vec3, normal: Vec3, uv: [f64; 2]) -> Self {
        // Adding zero turns `-0.0` into `0.0`.
        Self {
            point: add(point, [0.0; 3]),
            normal: add(normal, [0.0; 3]),
            uv: (kind == Kind::Triangle).then_some(uv),
            face: (kind == Kind::Box).then(|| BoxFace::with_normal(normal)),
        }
    }
}

/// The sum of the components' magnitudes: at least the vector's length, and NaN if one of them is.
#[inline(always)]
pub(super) fn l1_norm<D: Doubles>([x, y, z]: [D; 3]) -> D {
    x.abs() + y.abs() + z.abs()
}

/// [`l1_norm`], raised above the reach of underflow.
#[inline(always)]
pub(super) fn size<D: Doubles>(vector: [D; 3]) -> D {
    l1_norm(vector) + D::splat(SOLVE_FLOOR)
}

#[inline(always)]
pub(super) fn normalized<D: Doubles>(vector @ [x, y, z]: [D; 3]) -> [D; 3] {
    let length = norm_squared(vector).sqrt();
    [x / length, y / length, z / length]
}

/// The entry or the exit of a solid, whichever is the first hit if there is one.
pub(super) struct End<D: Doubles> {
    pub t: D,
    pub is_front: D::Mask,
    /// Given that the line meets the primitive.
    pub is_hit: D::Mask,
    pub is_miss: D::Mask,
}

impl<D: Doubles> End<D> {
    /// Each of `entry` and `exit` is a `t` and a bound on its error.
    #[inline(always)]
    pub fn first(ray: &RayLanes<D>, entry: [D; 2], exit: [D; 2]) -> Self {
        let keeps_front = D::all(ray.sides.keep(Side::Front));
        let is_front = keeps_front & (entry[0] - entry[1]).gt(ray.tmin);
        let is_back = !keeps_front | D::all(!ray.solid) & (entry[0] + entry[1]).lt(ray.tmin);
        let (t, error) =
            (D::select(is_front, entry[0], exit[0]), D::select(is_front, entry[1], exit[1]));
        let is_kept = is_front | is_back & D::all(ray.sides.keep(Side::Back));
        Self {
            t,
            is_front,
            is_hit: is_kept & (t - error).gt(ray.tmin) & (t + error).lt(ray.tmax),
            is_miss: (exit[0] + exit[1]).lt(ray.tmin)
                | (is_front | is_back) & (!is_kept | (t - error).gt(ray.tmax)),
        }
    }
}
