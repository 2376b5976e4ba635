//! `Scaled` rounds as `f64` does, at any exponent.

use fastrand::Rng;

use super::oracle::{Exact, number};
use crate::exact::{Number, Scaled, binary_exponent, times_power_of_two};

/// A number between about 2^-3000 and 2^3000, both ways.
fn both(mantissa: f64, exponent: i32) -> (Scaled, Exact) {
    let half = Exact::of(f64::from(exponent).exp2());
    (Scaled::new(mantissa, 2 * exponent), Exact::of(mantissa) * half.clone() * half)
}

#[test]
fn each_operation_rounds_once_at_any_exponent() {
    let (mut rng, rounding) = (Rng::with_seed(1), 0.51 * f64::EPSILON);
    for _ in 0..10_000 {
        let (mantissa, exponent) = (number(&mut rng, -1074..1000), rng.i32(-1000..1000));
        let (a, exact_a) = both(mantissa, exponent);
        let (b, exact_b) = match rng.u8(..4) {
            0 => both(number(&mut rng, -1074..1000), rng.i32(-1000..1000)),
            1 => both(mantissa * number(&mut rng, -2..2), exponent + rng.i32(-20..20)),
            // Equal or nearly so, but written differently.
            _ => both(4.0 * mantissa * (1.0 + f64::from(rng.u8(..2)) * f64::EPSILON), exponent - 1),
        };
        let difference = exact_a.clone() - exact_b.clone();
        assert_eq!(a.compare(b), difference.sign(), "{a:?}, {b:?}");
        assert!(difference.error_of(a - b) <= rounding, "{a:?} - {b:?}");
        assert!((exact_a.clone() + exact_b.clone()).error_of(a + b) <= rounding, "{a:?} + {b:?}");
        assert!((exact_a.clone() * exact_b).error_of(a * b) <= rounding, "{a:?} * {b:?}");
        assert!(b.is_zero() || exact_a.error_of(a / b * b) <= 2.0 * rounding, "{a:?} / {b:?}");
        let (root, size) = (a.abs().sqrt(), if mantissa < 0.0 { -exact_a } else { exact_a });
        assert!(size.error_of(root * root) <= 3.0 * rounding, "the root of {a:?}");
    }
}

#[test]
fn conversion_keeps_every_f64_and_saturates_beyond_them() {
    for value in [0.0, 5e-324, -f64::MIN_POSITIVE, 1e-200, -1.5, 1e200, f64::MAX] {
        assert_eq!(Scaled::of(value).to_f64(), value);
    }
    let beyond = [(1.0, 1024), (-1.0, 50_000), (1.0, -1076), (1e100, -50_000)];
    let found = beyond.map(|(mantissa, exponent)| Scaled::new(mantissa, exponent).to_f64());
    assert_eq!(found, [f64::MAX, f64::MIN, 0.0, 0.0]);
}

#[test]
fn every_power_of_two_has_its_exponent() {
    let mut power = 5e-324_f64;
    for exponent in -1074..=1023 {
        assert_eq!(times_power_of_two(1.0, exponent), power);
        assert_eq!(times_power_of_two(power, -exponent), 1.0);
        assert_eq!([power, -(2.0 * power).next_down()].map(binary_exponent), [exponent; 2]);
        power *= 2.0;
    }
}
