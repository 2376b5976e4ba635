//! Attacks on the filters for winding numbers.

use fastrand::Rng;

use super::{CapFilter, CapRow};
use crate::Object;
use crate::error_bounds::ARCTANGENT;
use crate::predicate::winding::Outline;
use crate::scene::{Name, SceneData};
use crate::vector::{Vec3, add, scale, sub};

/// Runs beside the edges, corners and faces of soups. Returns the largest error as a share of its bound.
pub(crate) fn attack(filter: &dyn CapFilter) -> f64 {
    let (rng, mut worst, mut known) = (&mut Rng::with_seed(1), 0.0_f64, 0);
    let point = |rng: &mut Rng, size: f64| [(); 3].map(|()| size * (2.0 * rng.f64() - 1.0));
    for (count, size) in [(1, 1.0), (2, 1e-4), (5, 0.3), (90, 0.1), (90, 1e-3)] {
        let mut triangle = || {
            let center = point(rng, 1.0);
            [(); 3].map(|()| add(center, point(rng, size)))
        };
        let soup: Vec<[Vec3; 3]> = (0..count).map(|_| triangle()).collect();
        let scene = SceneData::build(&[Object::soup(&soup)], crate::error::GO_ON).unwrap();
        let boundary =
            scene.boundary(Name { object: 0, instance: 0, primitive: crate::NONE }).unwrap();
        let run = |_| {
            let ([a, b, c], nearness) =
                (soup[rng.usize(..count)], size * 2_f64.powi(rng.i32(-22..4)));
            let aim =
                [a, scale(add(a, b), 0.5), scale(add(add(a, b), c), 1.0 / 3.0)][rng.usize(..3)];
            let back = [0.0, size * rng.f64()][rng.usize(..2)];
            let first = sub(add(aim, point(rng, nearness)), [back, 0.0, 0.0]);
            let length = [0.0, 0.0, 0.1 * nearness * rng.f64()][rng.usize(..3)];
            let ends = [first, add(first, [length, 0.0, 0.0])];
            (
                ends,
                CapRow::new(ends.map(|it| boundary.frame.point(it)), [0.03, 1e-6][rng.usize(..2)])
                    .unwrap(),
            )
        };
        let (runs, rows): (Vec<_>, Vec<_>) = (0..3000).map(run).unzip();
        let mut estimates = vec![[0.0; 2]; rows.len()];
        filter.estimate(boundary.tree().unwrap().unwrap(), &rows, &mut estimates).unwrap();
        for (ends, [value, error]) in
            runs.into_iter().zip(estimates).filter(|it| it.1[1].is_finite())
        {
            for point in ends {
                let turns = super::Isa::best().in_doubles(Outline {
                    point,
                    edges: &boundary.edges,
                    scale: 1.0,
                });
                worst = worst
                    .max(((f64::from(value) + turns.value).abs() - turns.error) / f64::from(error));
            }
            known += 1;
        }
    }
    assert!(known > 4000, "{known} estimates prove little");
    println!("caps: {worst:.3} of their bound");
    worst
}

#[cfg(feature = "simd")]
#[test]
fn estimates_stay_within_their_bounds() {
    use crate::backend::{Simd, SimdLevel};

    for level in SimdLevel::available() {
        let worst = attack(&Simd::with_level(level).unwrap());
        assert!((0.1..1.0).contains(&worst), "{level}: {worst}");
    }
}

#[test]
fn the_polynomial_is_near_the_arctangent() {
    for slope in (1..=10_000).map(|it| f64::from(it) / 1e4) {
        let series =
            ARCTANGENT.iter().rev().fold(0.0, |sum, &it| sum * slope * slope + f64::from(it));
        assert!((series * slope / slope.atan() - 1.0).abs() < f64::from(f32::EPSILON), "{slope}");
    }
}
