//! Every query on every kind of awkward scene, at ordinary and extreme scales.

use bulkcast::NONE;
use bulkcast::Precision::{self, F32, F64};

use crate::support::scenes::{self, moved, rounded, scaled};
use crate::support::{
    Body, Dice, Format, LAYOUTS, OPTIONS, PackedRays, Primitive, Probe, Subjects, check_pairs,
    seeds,
};

/// The precisions of the primitives and of the rays.
const ALL: [[Precision; 2]; 4] = [[F32, F32], [F64, F64], [F32, F64], [F64, F32]];
const SINGLE: [[Precision; 2]; 1] = [[F32, F32]];
const DOUBLE: [[Precision; 2]; 1] = [[F64, F64]];

/// Checks pairs, rays and points on scenes from `make`, with `rows` rows a batch.
fn check(precisions: &[[Precision; 2]], rows: usize, make: impl Fn(&mut Dice) -> Vec<Body>) {
    let (mut hits, mut total) = (0, 0);
    for seed in seeds(2 * precisions.len()) {
        let [of_scene, of_rays] = precisions[seed / 2 % precisions.len()];
        let mut dice = Dice::new(seed as u64, of_scene);
        let mut bodies = rounded(of_scene, &make(&mut dice));
        let [scene_format, format] = [of_scene, of_rays].map(|it| Format(it, dice.pick(&LAYOUTS)));
        let (label, options) = (format!("seed {seed}"), seed % 2 == 1);
        dice.precision = of_rays;

        for body in bodies.iter().take(scenes::KINDS) {
            let segments = dice.rng.bool();
            let pair = |_| {
                let target = dice.pick(&body.primitives);
                let probe = dice.probe(&target, &target, segments);
                (if options { dice.restrict(probe, &target) } else { probe }, target)
            };
            let (probes, targets): (Vec<_>, Vec<_>) = (0..rows).map(pair).unzip();
            check_pairs(&label, (format, &probes), (scene_format, &targets), &OPTIONS);
        }

        dice.rng.shuffle(&mut bodies);
        if options {
            bodies.iter_mut().for_each(|body| body.mask = dice.pick(&[1, 2, 3, 1 << 31, u32::MAX]));
        }
        let subjects = Subjects::new(label, scene_format, bodies);
        for segments in [false, true] {
            let probes = dice.probes(&subjects.bodies, rows, segments, options);
            hits += subjects.check_rays(format, &probes);
            total += rows;
        }
        subjects.check_points(format, &dice.spots(&subjects.bodies, rows / 2, options));
    }
    assert!(hits > total / 20 && hits < total, "{hits} hits of {total} rays prove little");
}

#[test]
fn random_primitives() {
    check(&ALL, 150, scenes::random);
}

#[test]
fn lattices_with_ties_between_kinds() {
    check(&ALL, 300, scenes::lattice);
}

#[test]
fn slivers_and_primitives_without_extent() {
    check(&ALL, 150, scenes::slivers);
}

#[test]
fn duplicates_and_near_duplicates() {
    check(&ALL, 60, scenes::duplicates);
}

#[test]
fn tiny_primitives_far_away() {
    check(&ALL, 150, scenes::tiny_and_far);
}

#[test]
fn sizes_over_twenty_orders_of_magnitude() {
    check(&ALL, 80, scenes::nested);
}

#[test]
fn closed_overlapping_and_open_meshes() {
    check(&ALL, 200, scenes::meshes);
}

#[test]
fn one_object_of_each_kind_alone() {
    for kind in 0..scenes::KINDS {
        check(&ALL[..2], 150, |dice| vec![scenes::lattice(dice).swap_remove(kind)]);
    }
}

#[test]
fn thousands_of_primitives() {
    check(&ALL[..2], 200, |dice| scenes::scattered(dice, 1500, 0.03));
}

#[test]
fn one_huge_triangle_among_tiny_ones() {
    check(&ALL[..2], 150, |dice| {
        let mut body = scenes::scattered(dice, 500, 1e-3).swap_remove(0);
        body.primitives[250] =
            Primitive::Triangle([[-1e9, -1e9, 0.0], [1e9, -1e9, 0.0], [0.0, 1e9, 0.0]]);
        vec![body]
    });
}

#[test]
fn a_hundred_thousand_identical_primitives() {
    const COPIES: usize = 100_000;
    let corners = [[-1.0, -1.0, 1.0], [1.0, -1.0, 1.0], [0.0, 1.0, 1.0]];
    let kinds = [
        (Primitive::Triangle(corners), 1),
        (Primitive::Sphere([0.0; 3], 1.0), 2),
        (Primitive::Box([-1.0; 3], [1.0; 3]), 2),
        (Primitive::Capsule([[-1.0, 0.0, 0.0], [1.0, 0.0, 0.0]], 1.0), 2),
    ];
    let probes = [0.0, 5.0].map(|x| Probe::ray([x, 0.0, 3.0], [0.0, 0.0, -1.0]));
    let rays = PackedRays::new(Format::F32, &probes);
    for (primitive, sides) in kinds {
        let body = std::iter::repeat_n(primitive, COPIES).collect();
        for (engine, scene) in Subjects::new("copies", Format::F32, vec![body]).scenes {
            let label = format!("{engine}, {primitive:?}");
            assert_eq!(scene.closest(&rays.view()).unwrap().primitives(), [0, NONE], "{label}");
            let all = scene.all(&rays.view()).unwrap();
            assert_eq!(all.offsets(), [0, sides * COPIES, sides * COPIES], "{label}");
            let in_order = (0..COPIES as u32).cycle().take(sides * COPIES);
            assert!(all.hits().primitives().iter().copied().eq(in_order), "{label}");
        }
    }
}

#[test]
fn numbers_of_unrelated_magnitudes() {
    check(&ALL, 50, scenes::wild);
}

#[test]
fn survey_coordinates_with_millimetre_detail() {
    for make in [scenes::random, scenes::lattice, scenes::meshes] {
        check(&DOUBLE, 100, |dice| moved(&scaled(&make(dice), -8), [5e5, 5.4e6, 300.0]));
    }
}

#[test]
fn scales_to_both_ends_of_f32() {
    for exponent in [-148, -126, -100, 100, 125] {
        check(&SINGLE, 60, |dice| scaled(&scenes::lattice(dice), exponent));
    }
    for exponent in [-130, -100, 100, 127] {
        check(&SINGLE, 60, |dice| scaled(&scenes::random(dice), exponent));
    }
}

#[test]
fn scales_to_both_ends_of_f64() {
    for exponent in [-1073, -1022, -500, -100, 100, 500, 1021] {
        check(&DOUBLE, 50, |dice| scaled(&scenes::lattice(dice), exponent));
    }
    for exponent in [-1030, -997, -300, 300, 997, 1023] {
        check(&DOUBLE, 50, |dice| scaled(&scenes::random(dice), exponent));
    }
}
