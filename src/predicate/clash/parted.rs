//! Filters for pairs of triangles in `f64` lanes. Together they prove nearly all that do not intersect to be so,
//! neighbours and those in one plane too.
//!
//! Derivation: docs/solid-numerics.md, "Parted triangles".

use crate::doubles::Doubles;
use crate::vector::{Each, add, cross, dot, scale, sub};

/// The error of a determinant, for each unit of the product of its sizes (128 · 2^-53).
const PARTED_ERROR: f64 = 64.0 * f64::EPSILON;

type Pair<D> = [[[D; 3]; 3]; 2];

/// The lanes in which, seen from between the triangles' normals, the second is beyond an edge of the first. With
/// `excuses_shared`, it may have that edge's ends as corners.
#[inline(always)]
pub(crate) fn is_beyond_edge<D: Doubles>(pair @ [a, b]: Pair<D>, excuses_shared: bool) -> D::Mask {
    let (Offsets { edges: [e, f], others, normals: [first, second], reach }, one) =
        (Offsets::of(pair), D::splat(1.0));
    // Any view is sound.
    let (first, second) = (scale(first, one / size(first)), scale(second, one / size(second)));
    let up = add(
        first,
        scale(second, D::select(dot(first, second).lt(D::splat(-0.3)), one.negated(), one)),
    );
    let margin = D::splat(PARTED_ERROR) * reach * reach * size(up);
    // With these, a point's barycentric coordinates are negated, and times the area that is seen.
    let (for_e, for_f) = (cross(up, f), cross(e, up));
    let (area, mut are_beyond) = (dot(for_e, e).negated(), [D::all(true); 3]);
    for at in 0..3 {
        let (u, v) = (dot(for_e, others[at]), dot(for_f, others[at]));
        let mut is_corner = [D::all(false); 3];
        if excuses_shared {
            is_corner = [are_same(a[0], b[at]), are_same(a[1], b[at]), are_same(a[2], b[at])];
        }
        let outside = [(area + u + v).negated(), u, v];
        for apex in 0..3 {
            let is_end = is_corner[(apex + 1) % 3] | is_corner[(apex + 2) % 3];
            are_beyond[apex] = are_beyond[apex] & (is_end | outside[apex].gt(margin));
        }
    }
    (are_beyond[0] | are_beyond[1] | are_beyond[2])
        & area.gt(margin)
        & is_moderate(reach)
        & margin.gt(D::splat(1e-200))
}

/// The lanes in which one triangle's plane has the other on one side.
#[inline(always)]
pub(crate) fn is_beyond_plane<D: Doubles>(pair: Pair<D>) -> D::Mask {
    let Offsets { edges: [e, f], others: [p, q, r], normals: [first, second], reach } =
        Offsets::of(pair);
    let (margin, mut is_parted) = (D::splat(PARTED_ERROR) * reach * reach * reach, D::all(false));
    let heights = [
        [dot(first, p), dot(first, q), dot(first, r)],
        [dot(second, p), dot(second, sub(p, e)), dot(second, sub(p, f))],
    ];
    for [p, q, r] in heights {
        is_parted = is_parted | p.min(q).min(r).max(p.max(q).max(r).negated()).gt(margin);
    }
    is_parted & is_moderate(reach)
}

/// A pair, from the first corner of the first.
struct Offsets<D> {
    edges: [[D; 3]; 2],
    others: [[D; 3]; 3],
    normals: [[D; 3]; 2],
    /// The greatest [`size`] of an offset.
    reach: D,
}

impl<D: Doubles> Offsets<D> {
    #[inline(always)]
    fn of([[a, b, c], [p, q, r]]: Pair<D>) -> Self {
        let (e, f, p, q, r) = (sub(b, a), sub(c, a), sub(p, a), sub(q, a), sub(r, a));
        let reach = size(e).max(size(f)).max(size(p)).max(size(q)).max(size(r));
        Self {
            edges: [e, f],
            others: [p, q, r],
            normals: [cross(e, f), cross(sub(q, p), sub(r, p))],
            reach,
        }
    }
}

#[inline(always)]
fn is_moderate<D: Doubles>(reach: D) -> D::Mask {
    reach.gt(D::splat(1e-60)) & reach.lt(D::splat(1e60))
}

#[inline(always)]
fn are_same<D: Doubles>(a: [D; 3], b: [D; 3]) -> D::Mask {
    a[0].eq(b[0]) & a[1].eq(b[1]) & a[2].eq(b[2])
}

/// The sum of the components' magnitudes.
#[inline(always)]
fn size<D: Doubles>(vector: [D; 3]) -> D {
    let [x, y, z] = vector.each(D::abs);
    x + y + z
}
