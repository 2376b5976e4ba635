//! Whether two closed triangles share a point, exactly.

use std::cmp::Ordering::{self, Equal};

use crate::exact::{Approx, Number, sign};
use crate::vector::{Vec3, cross, dot};

pub(crate) type Corners = [Vec3; 3];

/// Which side of the plane through three corners a point is on: `Greater` for the front.
#[inline(never)]
pub(super) fn side([a, b, c]: Corners, point: Vec3) -> Ordering {
    let is_at = |[x, y, z]: Vec3| (x == point[0]) & (y == point[1]) & (z == point[2]);
    if is_at(a) | is_at(b) | is_at(c) {
        return Equal;
    }
    sign!(N => dot(cross(N::between(a, b), N::between(a, c)), N::between(a, point)))
}

/// The [`side`] of each of `points`.
#[inline(never)]
pub(crate) fn sides<const N: usize>(
    plane @ [a, b, c]: Corners,
    points: [Vec3; N],
) -> [Ordering; N] {
    let normal = cross(Approx::between(a, b), Approx::between(a, c));
    points.map(|point| {
        dot(normal, Approx::between(a, point)).sign().unwrap_or_else(|| side(plane, point))
    })
}

/// The sign of their normal's component on `axis`: which way they turn, seen along it.
#[inline(never)]
fn turn([a, b, c]: Corners, axis: usize) -> Ordering {
    if c == a || c == b {
        return Equal;
    }
    let (u, v) = ((axis + 1) % 3, (axis + 2) % 3);
    sign!(N => {
        N::difference(b[u], a[u]) * N::difference(c[v], a[v]) - N::difference(b[v], a[v]) * N::difference(c[u], a[u])
    })
}

/// An axis along which a triangle is seen with area, and its [`turn`] there.
fn view(triangle: Corners) -> Option<(usize, Ordering)> {
    (0..3).map(|axis| (axis, turn(triangle, axis))).find(|it| it.1.is_ne())
}

pub(crate) fn has_area(triangle: Corners) -> bool {
    view(triangle).is_some()
}

/// Whether the line through an edge meets a triangle whose plane it crosses.
pub(crate) fn passes_through([p, q]: [Vec3; 2], [a, b, c]: Corners) -> bool {
    let [first, second] = sides([p, q, a], [b, c]);
    let are_opposed = |one: Ordering, other: Ordering| one.is_ne() && one == other.reverse();
    !are_opposed(first, second.reverse()) && {
        let third = side([p, q, b], c);
        !are_opposed(first, third) && !are_opposed(second.reverse(), third)
    }
}

/// Whether an edge, whose ends are on these sides of a triangle that has area, meets that.
fn edge_meets(
    edge @ [p, q]: [Vec3; 2],
    ends: [Ordering; 2],
    triangle @ [a, b, c]: Corners,
) -> bool {
    if ends[0] != ends[1] {
        return passes_through(edge, triangle);
    }
    // In one plane, they are apart just if the line through an edge of one parts them.
    ends[0] == Equal
        && view(triangle).is_some_and(|(axis, inwards)| {
            let is_beyond = |(from, to)| {
                edge.iter().all(|&end| turn([from, to, end], axis) == inwards.reverse())
            };
            let first = turn([p, q, a], axis);
            let is_beside =
                first.is_ne() && [b, c].iter().all(|&it| turn([p, q, it], axis) == first);
            !is_beside && ![(a, b), (b, c), (c, a)].into_iter().any(is_beyond)
        })
}

/// Whether two triangles that have area share a point: then an edge of one meets the other.
pub(crate) fn meet(a: Corners, b: Corners) -> bool {
    let is_aside = |[p, q, r]: [Ordering; 3]| p.is_ne() && p == q && p == r;
    let an_edge_meets = |own: Corners, sides: [Ordering; 3], other| {
        [(0, 1), (1, 2), (2, 0)]
            .into_iter()
            .any(|(p, q)| edge_meets([own[p], own[q]], [sides[p], sides[q]], other))
    };
    let of_a = sides(b, a);
    if of_a == [Equal; 3] {
        return meet_in_plane(a, b);
    }
    !is_aside(of_a) && {
        let of_b = sides(a, b);
        !is_aside(of_b) && (an_edge_meets(a, of_a, b) || an_edge_meets(b, of_b, a))
    }
}

/// In one plane, they are apart just if the line through an edge of one parts them.
fn meet_in_plane(a: Corners, b: Corners) -> bool {
    let parts = |[p, q, r]: Corners, other: Corners, axis: usize, inwards: Ordering| {
        let is_beyond =
            |(from, to)| other.iter().all(|&at| turn([from, to, at], axis) == inwards.reverse());
        [(p, q), (q, r), (r, p)].into_iter().any(is_beyond)
    };
    view(a).is_some_and(|(axis, inwards)| {
        !parts(a, b, axis, inwards) && !parts(b, a, axis, turn(b, axis))
    })
}

/// Whether they share a point beyond the corner or the edge that they have in common, or are the same.
pub(crate) fn meet_beyond_shared(mut a: Corners, mut b: Corners) -> bool {
    // The common corners go to the front of both.
    let mut shared = 0;
    for at in 0..3 {
        if let Some(other) = (shared..3).find(|&other| b[other] == a[at]) {
            a.swap(shared, at);
            b.swap(shared, other);
            shared += 1;
        }
    }
    match shared {
        0 => meet(a, b),
        // What they share is convex. Followed from the corner, it ends on the far edge of one of them.
        1 => [(a, b), (b, a)]
            .into_iter()
            .any(|([_, p, q], other)| edge_meets([p, q], sides(other, [p, q]), other)),
        2 => {
            view(a).is_some_and(|(axis, inwards)| turn(b, axis) == inwards)
                && side(a, b[2]) == Equal
        }
        _ => true,
    }
}
