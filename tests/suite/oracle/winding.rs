//! Winding numbers, as the plain sum of solid angles.

use std::f64::consts::TAU;

use super::number::{Q, cross, dot, minus, vector};
use crate::support::{Body, Primitive, V3, along};

/// That of a point which is not on the body, to about 1e-13. It is 0 for spheres and boxes.
pub fn winding_number(point: V3, body: &Body) -> f64 {
    let half_angle = |primitive: &Primitive| match *primitive {
        Primitive::Triangle(corners) => {
            rounded(point, corners).unwrap_or_else(|| precise(point, corners))
        }
        _ => 0.0,
    };
    body.primitives.iter().map(half_angle).sum::<f64>() / TAU
}

/// A shortcut, for a triangle that subtends little.
fn rounded(point: V3, corners: [V3; 3]) -> Option<f64> {
    let dot = |a: V3, b: V3| a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
    let ways = corners.map(|corner| along(corner, -1.0, point));
    let lengths = ways.map(|way| dot(way, way).sqrt());
    let [a, b, c] = [0, 1, 2].map(|at| ways[at].map(|it| it / lengths[at]));
    let x = 1.0 + dot(a, b) + dot(b, c) + dot(c, a);
    let y = dot(a, [(1, 2), (2, 0), (0, 1)].map(|(i, j)| b[i] * c[j] - b[j] * c[i]));
    (x > 0.5 && lengths.iter().all(|it| (1e-100..1e100).contains(it))).then(|| y.atan2(x))
}

/// Half a solid angle, by Van Oosterom and Strackee's formula.
fn precise(point: V3, corners: [V3; 3]) -> f64 {
    let [a, b, c] = corners.map(|corner| minus(&vector(corner), &vector(point)));
    let (y, mut bits) = (dot(&a, &cross(&b, &c)), 96);
    if y.sign() == 0 {
        return 0.0;
    }
    loop {
        let [la, lb, lc] = [&a, &b, &c].map(|it| dot(it, it).root(bits));
        let size = &(&la * &lb) * &lc;
        let x = [(&la, dot(&b, &c)), (&lb, dot(&c, &a)), (&lc, dot(&a, &b))]
            .iter()
            .fold(size.clone(), |sum, (length, product)| &sum + &(*length * product));
        let length = &x.signed(x.sign()) + &y.signed(y.sign());
        let error = (60..bits).step_by(12).fold(size, |it, _| &it * &Q::of(1.0 / 4096.0));
        if (&length - &error).sign() > 0 {
            return y.over(&length).abs().atan2(x.over(&length)) * f64::from(y.sign());
        }
        bits *= 4;
    }
}
