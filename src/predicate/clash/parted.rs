//! A filter for pairs of triangles in `f64` lanes. It proves nearly all that do not intersect to be so, neighbours
//! and those in one plane too.
//!
//! Derivation: docs/solid-numerics.md, "Parted triangles".

use crate::doubles::Doubles;
use crate::vector::{Each, add, cross, dot, scale, sub};

/// The error of a determinant, for each unit of the product of its sizes (64 · 2^-53).
pub(super) const PARTED_ERROR: f64 = 32.0 * f64::EPSILON;

/// The lanes whose triangles share no point, or with `excuses_shared` none beyond a common corner or edge.
#[inline(always)]
pub(crate) fn are_parted<D: Doubles>([a, b]: [[[D; 3]; 3]; 2], excuses_shared: bool) -> D::Mask {
    let (zero, one) = (D::splat(0.0), D::splat(1.0));
    // Whether each corner of the first is each of the second.
    let mut are_same = [[D::all(false); 3]; 3];
    if excuses_shared {
        for i in 0..3 {
            for j in 0..3 {
                are_same[i][j] = size(sub(a[i], b[j])).le(zero);
            }
        }
    }
    let (a, b) = (
        [[zero; 3], sub(a[1], a[0]), sub(a[2], a[0])],
        [sub(b[0], a[0]), sub(b[1], a[0]), sub(b[2], a[0])],
    );
    let reach = size(a[1]).max(size(a[2])).max(size(b[0])).max(size(b[1])).max(size(b[2]));
    let is_moderate = reach.gt(D::splat(1e-60)) & reach.lt(D::splat(1e60));
    let normals = [cross(a[1], a[2]), cross(sub(b[1], b[0]), sub(b[2], b[0]))];

    // One's plane has the other on one side.
    let margin = D::splat(PARTED_ERROR) * reach * reach * reach;
    let heights = [
        [dot(normals[0], b[0]), dot(normals[0], b[1]), dot(normals[0], b[2])],
        [dot(normals[1], b[0]), dot(normals[1], sub(b[0], a[1])), dot(normals[1], sub(b[0], a[2]))],
    ];
    let mut is_parted = D::all(false);
    for [p, q, r] in heights {
        is_parted = is_parted | p.min(q).min(r).max(p.max(q).max(r).negated()).gt(margin);
    }

    // Seen from between their normals, an edge of one has the other beyond it. Any view is sound.
    let (first, second) =
        (scale(normals[0], one / size(normals[0])), scale(normals[1], one / size(normals[1])));
    let up = add(
        first,
        scale(second, D::select(dot(first, second).lt(D::splat(-0.3)), one.negated(), one)),
    );
    let right = scale(a[1], one / size(a[1]));
    let (right, ahead) = (right, cross(up, right));
    let margin = D::splat(PARTED_ERROR) * reach * reach * size(right) * size(ahead);
    let mut seen = [[[zero; 2]; 3]; 2];
    for at in 0..3 {
        seen[0][at] = [dot(right, a[at]), dot(ahead, a[at])];
        seen[1][at] = [dot(right, b[at]), dot(ahead, b[at])];
    }
    let mut is_beyond = D::all(false);
    for (which, [own, other]) in [seen, [seen[1], seen[0]]].into_iter().enumerate() {
        let area = turn(own[0], own[1], own[2]);
        let (outwards, mut is_edge) = (D::select(area.lt(zero), one, one.negated()), D::all(false));
        for [from, to] in [[0, 1], [1, 2], [2, 0]] {
            let mut are_all = D::all(true);
            for at in 0..3 {
                let is_end = if which == 0 {
                    are_same[from][at] | are_same[to][at]
                } else {
                    are_same[at][from] | are_same[at][to]
                };
                are_all = are_all
                    & (is_end | (turn(own[from], own[to], other[at]) * outwards).gt(margin));
            }
            is_edge = is_edge | are_all;
        }
        is_beyond = is_beyond | is_edge & area.abs().gt(margin);
    }
    is_moderate & (is_parted | is_beyond & margin.gt(D::splat(1e-200)))
}

#[inline(always)]
fn turn<D: Doubles>(from: [D; 2], to: [D; 2], point: [D; 2]) -> D {
    (to[0] - from[0]) * (point[1] - from[1]) - (to[1] - from[1]) * (point[0] - from[0])
}

/// The sum of the components' magnitudes.
#[inline(always)]
fn size<D: Doubles>(vector: [D; 3]) -> D {
    let [x, y, z] = vector.each(D::abs);
    x + y + z
}
