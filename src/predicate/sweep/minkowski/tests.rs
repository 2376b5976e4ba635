//! Adversarial tests of the quick ways to find an entry, against the test of every facet.

use fastrand::Rng;

use super::{Facet, MinkowskiSum, SupportEntry};
use crate::geom::{Convex, Delta, Precision, Sides, Sweep};
use crate::predicate::formulas::blend;
use crate::predicate::sweep::first_touch;
use crate::predicate::{front_normal, is_near};
use crate::primitive::{Primitive, Shape, Triangle};
use crate::vector::{Each, Vec3, add, dot, max_abs, scale, sub};

const CASES: u64 = 100_000;

/// A box whose support point crosses a triangle's plane within a few roundings of an edge, a corner, the start or the end.
/// The triangle may be thin, level, upright, nearly one of those, or far from the origin.
fn case(seed: u64) -> Option<(Sweep, Triangle)> {
    let random = &mut Rng::with_seed(seed);
    let vector = |random: &mut Rng| -> Vec3 { [(); 3].each(|()| 2.0 * random.f64() - 1.0) };
    let tiny = |random: &mut Rng| (random.f64() - 0.5) * 0.1_f64.powi(random.i32(6..19));
    let shift = scale(vector(random), [0.0, 1.0, 1e6][random.usize(..3)]);
    let mut corners = [(); 3].each(|()| add(vector(random), shift));
    if random.bool() {
        corners[2] = add(corners[1], scale(vector(random), 1e-3));
    }
    let (axis, first) = (random.usize(..3), random.usize(..3));
    let tilt = if random.bool() { 0.0 } else { tiny(random) };
    match random.u8(..3) {
        0 => corners.iter_mut().for_each(|it| it[axis] = shift[axis] + tilt * random.f64()),
        1 => {
            corners[(first + 1) % 3] = corners[first].each(|it| it + tilt * random.f64());
            corners[(first + 1) % 3][axis] += 1.0;
        }
        _ => {}
    }
    let (triangle, motion) = (Triangle { corners }, vector(random));
    let (half, normal) = (vector(random).each(f64::abs), front_normal(&triangle)?);
    let mut share = || if random.u8(..3) == 0 { tiny(random) } else { 0.5 * random.f64() };
    let ([u, v], early) = ([share(), share()], share());
    let mut shares = [1.0 - u - v, u, v];
    shares.rotate_left(first);
    let (side, t) =
        (-dot(normal, motion).signum(), if random.bool() { early } else { 1.0 - early });
    let reach = [0, 1, 2]
        .each(|at| if normal[at] == 0.0 { 0.0 } else { half[at].copysign(side * normal[at]) });
    let from = sub(add(blend(&triangle, shares), reach), scale(motion, t));
    Some((
        Sweep { from, to: add(from, motion), body: Convex::Box(half), sides: Sides::Both },
        triangle,
    ))
}

#[test]
fn quick_entries_are_the_exact_ones() {
    let (mut supports, mut clear, mut misses) = (0, 0, 0);
    for (seed, (sweep, triangle)) in (0..CASES).filter_map(|seed| Some((seed, case(seed)?))) {
        let (shape, bounds) = (Shape::from(triangle), triangle.core_bounds().0);
        let sum = MinkowskiSum::new(&sweep, &shape, bounds).expect("the triangle has area");
        let exact = sum.exact_entry().flatten();
        misses += u64::from(exact.is_none());
        if let Some(facet) = sum.clear_entry() {
            assert_eq!(Some(facet), exact.map(|it| it.0), "seed {seed}");
            clear += 1;
        }
        if let Some((entry, t)) = SupportEntry::find(&sweep, &triangle, bounds) {
            let Some(exact) = exact else { panic!("seed {seed} is no hit") };
            assert!(matches!(exact.0, Facet::Plane { .. }), "seed {seed}: {:?}", exact.0);
            assert!((t - sum.time(&exact)).abs() <= 1e-9 * t, "seed {seed}");
            assert_eq!(
                entry.surface(&sweep, &shape, t).normal,
                sum.surface(Some(exact.0), t).normal,
                "seed {seed}"
            );
            supports += 1;
        }
    }
    assert!(
        [supports, clear, misses].iter().all(|&count| count > CASES / 20),
        "{supports}, {clear}, {misses}"
    );
}

#[test]
fn the_point_of_contact_is_on_both() {
    let mut hits = 0;
    for (seed, (mut sweep, triangle)) in (0..CASES).filter_map(|seed| Some((seed, case(seed)?))) {
        // Half of the boxes come down beside where they were aimed, so that their middle may miss.
        let half = sweep.body.half_extents();
        let aside = scale(half, (seed % 2) as f64 * 0.7);
        (sweep.from, sweep.to) = (add(sweep.from, aside), add(sweep.to, aside));
        let shape = Shape::from(triangle);
        let Some(touch) = first_touch(&sweep, &shape) else { continue };
        let point = touch.surface(&sweep, &shape).point;
        assert!(
            touch.overlapped || is_near(point, &shape, Delta::Rounding(Precision::F64)),
            "seed {seed}"
        );
        let offset = sub(point, sweep.center_at(touch.t));
        let allowed = 1e-8 * (1.0 + 1e-3 * max_abs(sweep.from));
        assert!((0..3).all(|at| offset[at].abs() <= half[at] + allowed), "seed {seed}");
        hits += 1;
    }
    assert!(hits > CASES / 2, "{hits}");
}

#[test]
fn a_subnormal_point_of_contact_is_on_the_box() {
    let (least, mut hits) = (f64::from_bits(1), 0);
    for (seed, (sweep, triangle)) in (0..CASES / 50).filter_map(|seed| Some((seed, case(seed)?))) {
        let shrunk = |point: Vec3| scale(point, 16_384.0 * least);
        let half = shrunk(sweep.body.half_extents()).each(|it| it + least);
        let sweep = Sweep {
            from: shrunk(sweep.from),
            to: shrunk(sweep.to),
            body: Convex::Box(half),
            ..sweep
        };
        let shape = Shape::from(Triangle { corners: triangle.corners.each(shrunk) });
        let Some(touch) = first_touch(&sweep, &shape) else { continue };
        let offset = sub(touch.surface(&sweep, &shape).point, sweep.center_at(touch.t));
        assert!((0..3).all(|at| offset[at].abs() <= half[at] + 16.0 * least), "seed {seed}");
        hits += 1;
    }
    assert!(hits > CASES / 200, "{hits}");
}
