//! A moving face against a ball: the distance to the prism that it sweeps, over all its simplices.

use super::{Q, Stretch, Vector, cross, dot, minus, plus, times, vector};
use crate::support::V3;

/// Whether the face comes nearer to `center` than `radius`.
pub(super) fn enters(face: &[V3; 3], way: &Stretch, center: V3, radius: f64) -> bool {
    let (offset, step) = (minus(&way.from, &vector(center)), times(&way.motion, &way.share));
    let first = face.map(|corner| plus(&vector(corner), &offset));
    let [a, b, c] = &first;
    let [d, e, f] = &first.each_ref().map(|corner| plus(corner, &step));
    let (points, radius) = ([a, b, c, d, e, f], Q::of(radius));
    let is_aside = |axis: usize, way: i32| {
        points.iter().all(|it| (&it[axis].signed(way) - &radius).sign() >= 0)
    };
    if (0..3).any(|axis| is_aside(axis, 1) || is_aside(axis, -1)) {
        return false;
    }
    (1..64_u32).filter(|set| set.count_ones() <= 4).any(|set| {
        let chosen: Vec<_> = (0..6).filter(|at| set >> at & 1 == 1).map(|at| points[at]).collect();
        foot_is_within(&chosen, &(&radius * &radius))
    })
}

/// Whether the point of the simplex's flat that is nearest to 0 is in the simplex, and near enough.
fn foot_is_within(simplex: &[&Vector], square: &Q) -> bool {
    let is_near = |top: Q, bottom: Q| (&top - &(square * &bottom)).sign() < 0;
    let volume = |a, b, c| dot(&cross(a, b), c);
    match *simplex {
        [a] => is_near(dot(a, a), Q::of(1.0)),
        [a, b] => {
            let (edge, area) = (minus(b, a), cross(a, b));
            dot(a, &edge).sign() < 0
                && dot(b, &edge).sign() > 0
                && is_near(dot(&area, &area), dot(&edge, &edge))
        }
        [a, b, c] => {
            let (normal, height) = (cross(&minus(b, a), &minus(c, a)), volume(a, b, c));
            [(a, b), (b, c), (c, a)].iter().all(|(p, q)| volume(p, q, &normal).sign() > 0)
                && is_near(&height * &height, dot(&normal, &normal))
        }
        [a, b, c, d] => {
            let parts = [volume(b, c, d), volume(c, a, d), volume(a, b, d), volume(b, a, c)];
            parts.iter().map(Q::sign).sum::<i32>().abs() == 4
        }
        _ => unreachable!(),
    }
}
