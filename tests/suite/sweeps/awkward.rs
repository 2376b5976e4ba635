//! Sweeps that touch and graze, on every kind of awkward scene, at ordinary and extreme scales.

use bulkcast::Precision::{self, F32, F64};
use bulkcast::Sides;

use crate::support::scenes::{self, moved, rounded, scaled};
use crate::support::{
    Body, Dice, Format, LAYOUTS, MOVER_KINDS, Subjects, Tally, check_sweep_pairs, seeds,
};

/// The precisions of the primitives and of the movers.
const ALL: [[Precision; 2]; 4] = [[F32, F32], [F64, F64], [F32, F64], [F64, F32]];

/// Checks pairs, scenes and lists of overlaps from `make`, with `rows` pairs a batch, and fewer sweeps of the scene.
fn check(precisions: &[[Precision; 2]], rows: usize, make: impl Fn(&mut Dice) -> Vec<Body>) {
    let (mut total, mut listed) = ([0; 3], 0);
    let mut count = |tally: Tally| (0..3).for_each(|class| total[class] += tally[class]);
    for seed in seeds(2 * precisions.len()) {
        let [of_scene, of_movers] = precisions[seed / 2 % precisions.len()];
        let mut dice = Dice::new(seed as u64, of_scene);
        let mut bodies = rounded(of_scene, &make(&mut dice));
        let [scene_format, format] =
            [of_scene, of_movers].map(|it| Format(it, dice.pick(&LAYOUTS)));
        let (label, options) = (format!("seed {seed}"), seed % 2 == 1);
        let sides = if options {
            dice.pick(&[Sides::Front, Sides::Back, Sides::Both])
        } else {
            Sides::Both
        };
        dice.precision = of_movers;
        for (body, kind) in
            bodies.iter().take(scenes::KINDS).flat_map(|it| MOVER_KINDS.map(|kind| (it, kind)))
        {
            let pair = |_| {
                let target = dice.pick(&body.primitives);
                (dice.trip(&target, kind), target)
            };
            let (trips, targets): (Vec<_>, Vec<_>) = (0..rows).map(pair).unzip();
            count(check_sweep_pairs(&label, (format, &trips), (scene_format, &targets), sides));
        }
        dice.rng.shuffle(&mut bodies);
        if options {
            bodies
                .iter_mut()
                .for_each(|body| body.mask = dice.pick(&[0, 1, 2, 3, 1 << 31, u32::MAX]));
            bodies[0].mask |= 1;
        }
        let subjects = Subjects::new(label, scene_format, bodies);
        for kind in MOVER_KINDS {
            let trips = dice.trips(&subjects.bodies, rows.div_ceil(5), kind, options);
            count(subjects.check_sweeps(format, &trips, sides));
            listed += subjects.check_overlapping(format, &trips[..trips.len().min(10)]);
        }
    }
    assert!(listed > 0, "no overlap is listed");
    let least = total.iter().sum::<usize>() / 50;
    assert!(total.iter().all(|&it| it > least), "{total:?} misses, hits and overlaps prove little");
}

#[test]
fn random_primitives() {
    check(&ALL, 100, scenes::random);
}

#[test]
fn lattices_with_ties_between_kinds() {
    check(&ALL, 250, scenes::lattice);
}

#[test]
fn slivers_and_primitives_without_extent() {
    check(&ALL, 60, scenes::slivers);
}

#[test]
fn duplicates_and_near_duplicates() {
    check(&ALL[..2], 20, scenes::duplicates);
}

#[test]
fn tiny_primitives_far_away() {
    check(&ALL[..2], 60, scenes::tiny_and_far);
}

#[test]
fn sizes_over_twenty_orders_of_magnitude() {
    check(&ALL[..2], 30, scenes::nested);
}

#[test]
fn closed_overlapping_and_open_meshes() {
    check(&ALL[..2], 100, scenes::meshes);
}

#[test]
fn hundreds_of_small_primitives() {
    check(&ALL[..2], 50, |dice| scenes::scattered(dice, 200, 0.05));
}

#[test]
fn numbers_of_unrelated_magnitudes() {
    check(&ALL[..2], 15, scenes::wild);
}

#[test]
fn survey_coordinates_with_millimetre_detail() {
    for make in [scenes::random, scenes::lattice, scenes::meshes] {
        check(&ALL[1..2], 50, |dice| moved(&scaled(&make(dice), -8), [5e5, 5.4e6, 300.0]));
    }
}

#[test]
fn scales_to_both_ends_of_f32() {
    for exponent in [-146, -100, 100, 125] {
        check(&ALL[..1], 30, |dice| scaled(&scenes::lattice(dice), exponent));
    }
    for exponent in [-130, -100, 100, 127] {
        check(&ALL[..1], 20, |dice| scaled(&scenes::random(dice), exponent));
    }
}

#[test]
fn scales_to_both_ends_of_f64() {
    for exponent in [-1071, -500, -100, 100, 500, 1021] {
        check(&ALL[1..2], 20, |dice| scaled(&scenes::lattice(dice), exponent));
    }
    for exponent in [-1030, -100, 100, 1023] {
        check(&ALL[1..2], 15, |dice| scaled(&scenes::random(dice), exponent));
    }
}
