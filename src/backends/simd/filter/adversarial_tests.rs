//! Adversarial tests of the filters' bounds, on every SIMD level, against exact arithmetic.
//!
//! Each test checks every decision, and measures the largest *share* of each bound that an error
//! uses. A share must stay under 1, and must reach the test's floor, or the cases are too easy.
//! `--nocapture` prints the shares that docs/numerics.md quotes.

mod cases;
mod gauge;
mod route;

use fastrand::Rng;

use cases::Family;
use gauge::Shares;
use route::Route;

use super::SimdPrimitive;
use crate::primitive::{Aabb, Capsule, Sphere, Triangle};

const CASES: u64 = 24_000;

/// `floors` are for the shares of [`Shares`], in their order.
fn search_for_errors<P: SimdPrimitive>(family: Family, floors: [f64; 3]) {
    let mut worst = Shares::default();
    for seed in 0..CASES {
        let route = Route::ALL[seed as usize % Route::ALL.len()];
        let case = family.case(P::KIND, route, &mut Rng::with_seed(seed));
        worst = worst.max(gauge::measure::<P>(&case));
    }
    println!("{:?}, {family:?}: {worst:.3?}", P::KIND);
    for (share, floor) in [worst.meeting, worst.t, worst.distance].into_iter().zip(floors) {
        assert!(share >= floor, "the cases come nowhere near the bound: {worst:?}");
    }
}

macro_rules! adversarial_tests {
    ($($name:ident: $primitives:ty, $family:ident, $floors:expr;)*) => {$(
        #[test]
        fn $name() {
            search_for_errors::<$primitives>(Family::$family, $floors);
        }
    )*};
}

adversarial_tests! {
    triangles_from_nearby: Triangle, Near, [0.04, 0.07, 0.05];
    triangles_from_afar: Triangle, Far, [0.2, 0.07, 0.11];
    triangles_at_a_graze: Triangle, Grazing, [0.04, 0.2, 0.01];
    triangles_that_are_slivers: Triangle, Thin, [0.01, 0.06, 0.05];
    triangles_that_staging_moves: Triangle, Lossy, [0.45, 0.5, 0.7];
    triangles_at_the_ends_of_the_ranges: Triangle, Extreme, [0.09, 0.08, 0.1];
    spheres_from_nearby: Sphere, Near, [0.13, 0.07, 0.07];
    spheres_from_afar: Sphere, Far, [0.18, 0.09, 0.11];
    spheres_from_their_centres: Sphere, Central, [0.0, 0.07, 0.08];
    spheres_that_staging_moves: Sphere, Lossy, [0.45, 0.25, 0.7];
    spheres_at_the_ends_of_the_ranges: Sphere, Extreme, [0.13, 0.09, 0.1];
    boxes_from_nearby: Aabb, Near, [0.0, 0.11, 0.03];
    boxes_from_afar: Aabb, Far, [0.0, 0.11, 0.04];
    boxes_along_their_faces: Aabb, Grazing, [0.0, 0.08, 0.03];
    boxes_that_are_flat: Aabb, Thin, [0.0, 0.11, 0.05];
    boxes_that_staging_moves: Aabb, Lossy, [0.0, 0.28, 0.6];
    boxes_at_the_ends_of_the_ranges: Aabb, Extreme, [0.0, 0.11, 0.04];
    capsules_from_nearby: Capsule, Near, [0.02, 0.3, 0.05];
    capsules_from_afar: Capsule, Far, [0.03, 0.5, 0.11];
    capsules_along_and_across_their_axes: Capsule, Grazing, [0.03, 0.7, 0.08];
    capsules_from_their_axes: Capsule, Central, [0.03, 0.03, 0.05];
    capsules_that_are_thin_or_short: Capsule, Thin, [0.03, 0.45, 0.08];
    capsules_that_staging_moves: Capsule, Lossy, [0.5, 0.5, 0.6];
    capsules_at_the_ends_of_the_ranges: Capsule, Extreme, [0.04, 0.4, 0.1];
}
