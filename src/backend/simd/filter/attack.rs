//! Attacks on the filters' bounds, on every SIMD level, against exact arithmetic.
//!
//! Each test checks every decision, and measures the largest *share* of each bound that an error
//! uses. A share must stay under 1, and must reach the test's floor, or the attack has gone blunt.
//! `--nocapture` prints the shares that docs/numerics.md quotes.

mod cases;
mod gauge;
mod route;

use cases::Family;
use fastrand::Rng;
use gauge::Shares;
use route::Route;

use super::{Boxes, Primitives, Spheres, Triangles};

const CASES: u64 = 24_000;

/// `floors` are for the shares of [`Shares`], in their order.
fn attack<P: Primitives>(family: Family, floors: [f64; 3]) {
    let mut worst = Shares::default();
    for seed in 0..CASES {
        let route = Route::ALL[seed as usize % Route::ALL.len()];
        let case = family.case(P::KIND, route, &mut Rng::with_seed(seed));
        worst = worst.max(gauge::measure::<P>(&case));
    }
    println!("{:?}, {family:?}: {worst:.3?}", P::KIND);
    for (share, floor) in [worst.meeting, worst.t, worst.distance].into_iter().zip(floors) {
        assert!(share >= floor, "the attack is too blunt: {worst:?}");
    }
}

macro_rules! attacks {
    ($($name:ident: $primitives:ty, $family:ident, $floors:expr;)*) => {$(
        #[test]
        fn $name() {
            attack::<$primitives>(Family::$family, $floors);
        }
    )*};
}

attacks! {
    triangles_from_nearby: Triangles, Near, [0.04, 0.07, 0.05];
    triangles_from_afar: Triangles, Far, [0.2, 0.07, 0.11];
    triangles_at_a_graze: Triangles, Grazing, [0.04, 0.2, 0.01];
    triangles_that_are_slivers: Triangles, Thin, [0.01, 0.06, 0.05];
    triangles_that_staging_moves: Triangles, Lossy, [0.45, 0.5, 0.7];
    triangles_at_the_ends_of_the_ranges: Triangles, Extreme, [0.09, 0.08, 0.1];
    spheres_from_nearby: Spheres, Near, [0.13, 0.07, 0.07];
    spheres_from_afar: Spheres, Far, [0.18, 0.09, 0.11];
    spheres_from_their_centres: Spheres, Central, [0.0, 0.07, 0.08];
    spheres_that_staging_moves: Spheres, Lossy, [0.45, 0.25, 0.7];
    spheres_at_the_ends_of_the_ranges: Spheres, Extreme, [0.13, 0.09, 0.1];
    boxes_from_nearby: Boxes, Near, [0.0, 0.11, 0.03];
    boxes_from_afar: Boxes, Far, [0.0, 0.11, 0.04];
    boxes_along_their_faces: Boxes, Grazing, [0.0, 0.08, 0.03];
    boxes_that_are_flat: Boxes, Thin, [0.0, 0.11, 0.05];
    boxes_that_staging_moves: Boxes, Lossy, [0.0, 0.28, 0.6];
    boxes_at_the_ends_of_the_ranges: Boxes, Extreme, [0.0, 0.11, 0.04];
}
