//! Scenes of the kinds that trip engines. The caller rounds them to its precision.

use std::f64::consts::TAU;

use bulkcast::Precision;

use super::{Body, Dice, Primitive, V3, along, round, shifted};

pub fn rounded(precision: Precision, bodies: &[Body]) -> Vec<Body> {
    map_numbers(bodies, |number| round(precision, number))
}

/// Times `2^exponent`.
pub fn scaled(bodies: &[Body], exponent: i32) -> Vec<Body> {
    map_numbers(bodies, |number| shifted(number, exponent))
}

fn map_numbers(bodies: &[Body], change: impl Fn(f64) -> f64 + Copy) -> Vec<Body> {
    bodies.iter().map(|body| body.map(|it| it.map(|point| point.map(change), change))).collect()
}

pub fn moved(bodies: &[Body], offset: V3) -> Vec<Body> {
    bodies.iter().map(|body| body.map(|it| it.map(|at| along(at, 1.0, offset), |r| r))).collect()
}

/// The number of kinds of primitive.
pub const KINDS: usize = 4;

/// Triangles, spheres, boxes and capsules, from three points and a radius for each.
pub fn of_each_kind(count: usize, mut numbers: impl FnMut() -> ([V3; 3], f64)) -> Vec<Body> {
    let kinds = [
        |(corners, _): ([V3; 3], f64)| Primitive::Triangle(corners),
        |([center, ..], radius): ([V3; 3], f64)| Primitive::Sphere(center, radius),
        |([a, b, _], _): ([V3; 3], f64)| Primitive::spanning(a, b),
        |([a, b, _], radius): ([V3; 3], f64)| Primitive::Capsule([a, b], radius / 2.0),
    ];
    kinds.map(|kind| (0..count).map(|_| kind(numbers())).collect()).into()
}

/// `count` of each kind in general position, each about `size` across.
pub fn scattered(dice: &mut Dice, count: usize, size: f64) -> Vec<Body> {
    of_each_kind(count, || {
        let center = dice.point();
        ([(); 3].map(|()| along(center, size, dice.point())), size * dice.rng.f64())
    })
}

pub fn random(dice: &mut Dice) -> Vec<Body> {
    scattered(dice, 20, 0.3)
}

/// Small integers: shared corners and planes, flat boxes, zero radii, and ties between kinds.
pub fn lattice(dice: &mut Dice) -> Vec<Body> {
    of_each_kind(14, || {
        let center = dice.lattice(4);
        let points = [(); 3].map(|()| along(center, 1.0, dice.lattice(2)));
        (points, dice.pick(&[0.0, 1.0, 1.0, 2.0, 3.0, 5.0]))
    })
}

/// Needles, caps, triangles without area, boxes an ulp thick, and spheres and capsules of almost no radius.
pub fn slivers(dice: &mut Dice) -> Vec<Body> {
    of_each_kind(16, || {
        let a = if dice.rng.bool() { dice.point() } else { dice.lattice(2) };
        let b = if dice.one_in(3) { dice.nudge(a) } else { along(a, 1.0, dice.lattice(1)) };
        let on_line = along(a, dice.pick(&[0.0, 0.5, 1.0, 2.0]), along(b, -1.0, a));
        let width = shifted(1.0, -dice.rng.i32(8..60));
        let off_line = [on_line, dice.nudge(on_line), along(on_line, width, dice.point())];
        ([a, b, dice.pick(&off_line)], width)
    })
}

/// A few primitives many times over: the same, turned, flipped or moved by an ulp, in several objects.
pub fn duplicates(dice: &mut Dice) -> Vec<Body> {
    let originals = scattered(dice, 2, 0.5);
    let mut copy = |body: &Body| match dice.pick(&body.primitives) {
        original if dice.one_in(3) => original.map(|point| dice.nudge(point), |radius| radius),
        Primitive::Triangle(mut corners) => {
            dice.rng.shuffle(&mut corners);
            Primitive::Triangle(corners)
        }
        Primitive::Capsule([a, b], radius) if dice.rng.bool() => Primitive::Capsule([b, a], radius),
        original => original,
    };
    originals.iter().chain(&originals).map(|body| (0..9).map(|_| copy(body)).collect()).collect()
}

/// Tiny primitives, far from the origin and from each other.
pub fn tiny_and_far(dice: &mut Dice) -> Vec<Body> {
    let size = if dice.precision == Precision::F32 { 1e-6 } else { 1e-13 };
    scaled(&scattered(dice, 12, size), 20)
}

/// Sizes over 20 orders of magnitude, nested about the origin.
pub fn nested(dice: &mut Dice) -> Vec<Body> {
    of_each_kind(16, || {
        let size = shifted(1.0, dice.rng.i32(-34..34));
        ([(); 3].map(|()| dice.point().map(|at| at * size)), size)
    })
}

/// Every number has an exponent of its own, from all that the precision has.
pub fn wild(dice: &mut Dice) -> Vec<Body> {
    let (least, most) = if dice.precision == Precision::F32 { (-149, 128) } else { (-1074, 1024) };
    let mut number = || {
        let any = dice.rng.i32(least..most);
        shifted(dice.point()[0], dice.pick(&[any, any, any, 0, least + 1, most]))
    };
    of_each_kind(3, || ([(); 3].map(|()| [(); 3].map(|()| number())), number().abs()))
}

/// Two triangles for each cell of a grid of points.
pub fn sheet(rows: usize, columns: usize, point: impl Fn(usize, usize) -> V3) -> Body {
    let cell = |at: usize| {
        let (i, j) = (at / columns, at % columns);
        let [a, b, c, d] = [point(i, j), point(i + 1, j), point(i + 1, j + 1), point(i, j + 1)];
        [[a, b, c], [a, c, d]].map(Primitive::Triangle)
    };
    (0..rows * columns).flat_map(cell).collect()
}

/// A closed ring with bumps, of `2·steps²` triangles.
pub fn torus(steps: usize) -> Body {
    sheet(steps, steps, |i, j| {
        let [u, v] = [i, j].map(|at| TAU * (at % steps) as f64 / steps as f64);
        let tube = 0.3 + 0.05 * (3.0 * u + 2.0 * v).sin();
        [(0.7 + tube * v.cos()) * u.cos(), (0.7 + tube * v.cos()) * u.sin(), tube * v.sin()]
    })
}

/// The twelve triangles of a cube, facing out.
pub fn cube(min: V3, edge: f64) -> Body {
    let face = |at: usize| {
        let (axis, is_max) = (at / 2, at % 2 == 1);
        let corner = |i: usize, j: usize| {
            let mut offset = if is_max { [1, i, j] } else { [0, j, i] };
            offset.rotate_right(axis);
            along(min, edge, offset.map(|it| it as f64))
        };
        sheet(1, 1, corner).primitives
    };
    (0..6).flat_map(face).collect()
}

/// A ring, cubes that overlap and abut within one mesh, and an open terrain on a grid.
pub fn meshes(dice: &mut Dice) -> Vec<Body> {
    let cubes = (0..4).flat_map(|_| cube(dice.lattice(1), dice.pick(&[1.0, 2.0])).primitives);
    let terrain = sheet(6, 6, |i, j| [i as f64 - 3.0, j as f64 - 3.0, (i * j % 3) as f64 - 3.0]);
    vec![torus(7), cubes.collect(), terrain]
}
