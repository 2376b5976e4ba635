//! Which of two hits on one ray comes first.

use std::cmp::Ordering::{self, Equal};

use super::Contact;
use super::contact::{ExactT, Support, WHOLE};
use crate::bits::SetBits;
use crate::exact::{Big, Number, sign};
use crate::geom::Ray;
use crate::primitive::{Shape, Triangle};
use crate::vector::{Each, square};

/// Compares the `t` of two hits exactly. This is slow: compare their rounded values first.
pub(crate) fn compare(ray: &Ray, a: (&Shape, Contact), b: (&Shape, Contact)) -> Ordering {
    let ((a_shape, a), (b_shape, b)) = (a, b);
    let same_point = match a_shape.as_triangle().zip(b_shape.as_triangle()) {
        Some((first, second)) => shares_support(first, a.support(), second).is_some(),
        // The capsules of a chain share the balls at their ends.
        None => {
            a_shape == b_shape && a == b
                || a.side == b.side && a.ball(a_shape).is_some_and(|it| Some(it) == b.ball(b_shape))
        }
    };
    if same_point {
        return Equal;
    }
    if !a.is_curved() && !b.is_curved() {
        return sign!(N => {
            let (a, b) = (a.exact_t::<N>(ray, a_shape), b.exact_t::<N>(ray, b_shape));
            a.numerator * b.denominator - b.numerator * a.denominator
        });
    }
    compare_roots(a.exact_t(ray, a_shape), b.exact_t(ray, b_shape))
}

pub(super) fn compare_roots(a: ExactT<Big>, b: ExactT<Big>) -> Ordering {
    let root = |root: Option<[Big; 2]>, times: Big| {
        let [factor, radicand] = root.unwrap_or([0.0; 2].each(Big::of));
        [factor * times, radicand]
    };
    sign_with_two_roots(
        a.numerator * b.denominator.clone() - b.numerator * a.denominator.clone(),
        root(a.root, b.denominator),
        root(b.root, -a.denominator),
    )
}

/// The corners of `other` that coincide with the `support` of a hit on `triangle`, if it has them
/// all. The point that was hit then lies in `other` too, so a ray that hits both does so at one `t`.
#[inline(always)]
pub(crate) fn shares_support(
    triangle: &Triangle,
    support: Support,
    other: &Triangle,
) -> Option<Support> {
    let mut shared = 0;
    for corner in SetBits(support.into()) {
        // Which corner matches is hard to predict, so all are compared without a branch.
        let [x, y, z] = triangle.corners[corner];
        let same = |at: usize| {
            let [other_x, other_y, other_z] = other.corners[at];
            Support::from((x == other_x) & (y == other_y) & (z == other_z)) << at
        };
        shared |= Some(same(0) | same(1) | same(2)).filter(|&found| found != 0)?;
    }
    Some(shared)
}

/// Whether two triangles lie in one plane across an axis, or have the same corners. A ray that hits both
/// does so at one `t`.
#[inline(always)]
pub(crate) fn are_plainly_coplanar(first: &Triangle, second: &Triangle) -> bool {
    let ([a, b, c], [d, e, f]) = (first.corners, second.corners);
    let is_level =
        |axis: usize| [b, c, d, e, f].iter().fold(true, |all, it| all & (it[axis] == a[axis]));
    is_level(0) | is_level(1) | is_level(2) || shares_support(first, WHOLE, second).is_some()
}

/// The sign of a sum of two terms. `squares` compares the first's square with the second's.
fn sign_of_sum(first: Ordering, second: Ordering, squares: impl FnOnce() -> Ordering) -> Ordering {
    if first == Equal || first != second.reverse() {
        return first.then(second);
    }
    if first.is_gt() { squares() } else { squares().reverse() }
}

/// The sign of `factor·√radicand`.
fn sign_of_root([factor, radicand]: &[Big; 2]) -> Ordering {
    if radicand.sign() == Equal { Equal } else { factor.sign() }
}

/// The sign of `a + b√x`.
fn sign_with_root(a: &Big, root @ [b, x]: &[Big; 2]) -> Ordering {
    sign_of_sum(a.sign(), sign_of_root(root), || {
        (square(a.clone()) - square(b.clone()) * x.clone()).sign()
    })
}

/// The sign of `a + b√x + c√y`.
fn sign_with_two_roots(a: Big, first: [Big; 2], second: [Big; 2]) -> Ordering {
    sign_of_sum(sign_with_root(&a, &first), sign_of_root(&second), || {
        let ([b, x], [c, y]) = (first, second);
        let rational = square(a.clone()) + square(b.clone()) * x.clone() - square(c.clone()) * y;
        sign_with_root(&rational, &[Big::of(2.0) * a * b, x])
    })
}
