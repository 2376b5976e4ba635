//! Which of two hits on one ray comes first.

use std::cmp::Ordering::{self, Equal};

use super::{Contact, Place, direction, shares_support, sphere};
use crate::exact::{Big, Number, sign};
use crate::geom::{Ray, Shape, Side};
use crate::vector::norm_squared;

/// Compares the `t` of two hits exactly. This is slow: compare their rounded values first.
pub(crate) fn compare(ray: &Ray, a: (&Shape, Contact), b: (&Shape, Contact)) -> Ordering {
    let ((a_shape, a), (b_shape, b)) = (a, b);
    let same_point = match (a_shape, b_shape) {
        (Shape::Triangle(first), Shape::Triangle(second)) => {
            shares_support(first, a.support(), second).is_some()
        }
        _ => a_shape == b_shape && a == b,
    };
    if same_point {
        return Equal;
    }
    if a.place != Place::Root && b.place != Place::Root {
        return sign!(N => {
            let (a, b) = (a.fraction::<N>(ray, a_shape), b.fraction::<N>(ray, b_shape));
            a.0 * b.1 - b.0 * a.1
        });
    }
    let (a, b) = (Quadratic::of(ray, a_shape, a), Quadratic::of(ray, b_shape, b));
    sign_with_two_roots(
        a.rational * b.denominator.clone() - b.rational * a.denominator.clone(),
        [a.factor * b.denominator, a.radicand],
        [-b.factor * a.denominator, b.radicand],
    )
}

/// `(rational + factor·√radicand) / denominator`, with a positive denominator.
struct Quadratic {
    rational: Big,
    factor: Big,
    radicand: Big,
    denominator: Big,
}

impl Quadratic {
    fn of(ray: &Ray, shape: &Shape, contact: Contact) -> Self {
        if let (Place::Root, Shape::Sphere(sphere)) = (contact.place, shape) {
            return Self {
                rational: -sphere::recession::<Big>(ray, sphere),
                factor: Big::of(if contact.side == Side::Front { -1.0 } else { 1.0 }),
                radicand: sphere::discriminant(ray, sphere),
                denominator: norm_squared(direction(ray)),
            };
        }
        let (rational, denominator) = contact.fraction(ray, shape);
        Self { rational, factor: Big::of(0.0), radicand: Big::of(0.0), denominator }
    }
}

fn square(value: &Big) -> Big {
    value.clone() * value.clone()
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
    sign_of_sum(a.sign(), sign_of_root(root), || (square(a) - square(b) * x.clone()).sign())
}

/// The sign of `a + b√x + c√y`.
fn sign_with_two_roots(a: Big, first: [Big; 2], second: [Big; 2]) -> Ordering {
    sign_of_sum(sign_with_root(&a, &first), sign_of_root(&second), || {
        let ([b, x], [c, y]) = (first, second);
        let rational = square(&a) + square(&b) * x.clone() - square(&c) * y;
        sign_with_root(&rational, &[Big::of(2.0) * a * b, x])
    })
}
