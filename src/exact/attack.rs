//! What the tests share that attack a bound in `f64` with exact arithmetic.

use std::ops::Range;

use fastrand::Rng;

use super::{Big, Number};
use crate::vector::{Each, Vec3};

const CASES: u64 = 2_000;

/// A number of either sign, often just above a power of two, where rounding is relatively worst.
pub fn number(rng: &mut Rng, exponents: Range<i32>) -> f64 {
    let spread = if rng.bool() { 0.99 } else { 0.01 };
    let sign = if rng.bool() { 1.0 } else { -1.0 };
    sign * (1.0 + spread * rng.f64()) * f64::from(rng.i32(exponents)).exp2()
}

pub fn vector(rng: &mut Rng, exponents: Range<i32>) -> Vec3 {
    [(); 3].each(|()| number(rng, exponents.clone()))
}

pub fn exact(vector: Vec3) -> [Big; 3] {
    vector.each(Big::of)
}

pub fn rounded(number: Big) -> f64 {
    number.rounded().to_f64()
}

/// No share of a bound that a seeded `trial` finds may reach 1, and the greatest must exceed `floor`.
pub fn attack(name: &str, floor: f64, trial: impl Fn(&mut Rng) -> Vec<f64>) {
    let mut worst = 0.0_f64;
    for seed in 0..CASES {
        for share in trial(&mut Rng::with_seed(seed)) {
            assert!(share < 1.0, "{name}: {share} of the bound with seed {seed}");
            worst = worst.max(share);
        }
    }
    println!("{name}: {worst:.6}");
    assert!(worst > floor, "{name}: the cases come nowhere near the bound: {worst}");
}
