//! Each stage is right whenever it answers, and answers what it is there for.

use fastrand::Rng;

use super::oracle::{Exact, number};
use crate::exact::{Approx, Big, Number, Residue, VALUE_ERROR, sign, value};
use crate::vector::{Vec3, add, cross, dot, norm_squared, scale, sub};

type Points = [Vec3; 4];

const POLYNOMIALS: usize = 6;

/// Polynomials of degree 2, 3, 4, 12, 15 and 9. All but the first and third vanish for coplanar points.
fn polynomial<N: Number>(which: usize, [a, b, c, d]: Points) -> N {
    let volume = || dot(cross(N::between(a, b), N::between(a, c)), N::between(a, d));
    match which {
        0 => N::difference(a[0], b[0]) * N::difference(c[0], d[0]),
        1 => volume(),
        2 => {
            let moment = cross(N::between(a, b), N::between(c, d));
            norm_squared(N::between(c, d)) * N::of(a[0]) * N::of(a[0]) - norm_squared(moment)
        }
        5 => volume().cancelled_square() * volume(),
        _ => (0..which).fold(volume(), |power, _| power * volume()),
    }
}

/// Four points that are coplanar but for rounding, or any four, from subnormal to nearly infinite.
fn points(rng: &mut Rng) -> Points {
    let middle = [0, 0, -90, -340, 250, rng.i32(-1070..1015)][rng.usize(..6)];
    let exponents = [middle - 1..middle + 1, middle - 60..middle + 1, -1074..1015];
    let exponents = &exponents[rng.usize(..8).saturating_sub(5)];
    let mut point =
        || [(); 3].map(|()| number(rng, exponents.clone()) * f64::from(rng.u8(..16).min(1)));
    let [a, b, c, d] = [point(), point(), point(), point()];
    [a, b, c, if rng.bool() { d } else { add(b, scale(sub(c, a), rng.f64())) }]
}

fn each_case(mut check: impl FnMut(usize, Points, Exact)) {
    let mut rng = Rng::with_seed(1);
    for which in (0..POLYNOMIALS).cycle().take(20_000) {
        let points = points(&mut rng);
        check(which, points, polynomial(which, points));
    }
}

#[test]
fn the_first_stage_stays_within_its_bound() {
    let mut worst = 0.0_f64;
    each_case(|which, points, exact| {
        let approx: Approx = polynomial(which, points);
        assert!(approx.sign().is_none_or(|sign| sign == exact.sign()), "{which}: {points:?}");
        if approx.error().is_finite() {
            let share = (Exact::of(approx.value()) - exact).over(&Exact::of(approx.error()));
            assert!(share < 1.0, "{share} of the bound of {which}: {points:?}");
            worst = worst.max(share);
        }
    });
    println!("first stage: {worst:.3}");
    assert!(worst > 0.7, "the cases come nowhere near the bound: {worst}");
}

#[test]
fn the_second_stage_is_exact_whenever_it_is_whole() {
    let mut whole = 0;
    each_case(|which, points, exact| {
        let residue: Residue = polynomial(which, points);
        if residue.is_whole(polynomial::<Approx>(which, points).ceiling()) {
            assert!(exact.error_of(residue.rounded()) <= f64::EPSILON / 2.0, "{which}: {points:?}");
            whole += 1;
        }
    });
    assert!(whole > 2_000, "only {whole} were whole");
}

#[test]
fn the_last_stage_is_exact() {
    each_case(|which, points, exact| {
        let big: Big = polynomial(which, points);
        assert_eq!(big.sign(), exact.sign(), "{which}: {points:?}");
        assert!(exact.error_of(big.rounded()) <= 0.51 * f64::EPSILON, "{which}: {points:?}");
    });
}

#[test]
fn the_stages_give_exact_signs_and_accurate_values() {
    each_case(|which, points, exact| {
        assert_eq!(sign!(N => polynomial::<N>(which, points)), exact.sign(), "{which}: {points:?}");
        let error = exact.error_of(value!(N => polynomial::<N>(which, points)));
        assert!(error <= VALUE_ERROR, "{error} in {which}: {points:?}");
    });
}

#[test]
fn the_first_stage_settles_points_in_general_position_and_in_an_axis_plane() {
    let mut rng = Rng::with_seed(2);
    for _ in 0..2_000 {
        let points = [(); 4].map(|()| [(); 3].map(|()| number(&mut rng, -3..3)));
        for points in [points, points.map(|[x, y, _]| [x, y, 0.1])] {
            assert!(polynomial::<Approx>(1, points).sign().is_some(), "{points:?}");
        }
    }
}

#[test]
fn the_second_stage_settles_nearly_coplanar_points_on_a_common_grid() {
    let (mut rng, mut climbed) = (Rng::with_seed(3), 0);
    for _ in 0..2_000 {
        // Every bit of an `f64` is in use, and the fourth point is at most one step off the plane.
        let step = f64::from(rng.i32(-100..100)).exp2();
        let [a, b, c] = [(); 3].map(|()| [(); 3].map(|()| rng.i64(-1 << 51..1 << 51) as f64));
        let d = add(add(b, sub(c, a)), [f64::from(rng.i8(-1..=1)), 0.0, 0.0]);
        let points = [a, b, c, d].map(|point| scale(point, step));
        let approx: Approx = polynomial(1, points);
        climbed += usize::from(approx.sign().is_none());
        assert!(polynomial::<Residue>(1, points).is_whole(approx.ceiling()), "{points:?}");
    }
    assert!(climbed > 1_900, "only {climbed} needed the second stage");
}

#[test]
fn a_cancelled_square_keeps_the_sign_that_a_product_loses() {
    let small = Approx::of(1e9) * Approx::of(1.1) - Approx::of(1.1e9 - 1.0);
    assert_eq!((small * small).sign(), None);
    assert_eq!(small.cancelled_square().sign(), Some(std::cmp::Ordering::Greater));
}
