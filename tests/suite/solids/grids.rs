//! A grid answers as its written-out points do.

use bulkcast::{PointQuery, Precision};

use super::each_awkward;
use crate::support::scenes::{self, cube, moved, rounded};
use crate::support::{Accuracy, Body, Dice, Format, Grid, Primitive, Subjects, round};

fn axis(precision: Precision, (low, high): (f64, f64), count: u32) -> Vec<f64> {
    (0..count)
        .map(|at| round(precision, low + (high - low) * f64::from(at) / f64::from(count - 1)))
        .collect()
}

#[test]
fn through_the_features_of_awkward_scenes() {
    each_awkward(|label, format, mut bodies, dice| {
        // Triangles alone take another path.
        for _ in 0..2 {
            let points: Vec<_> = dice.spots(&bodies, 6, false).iter().map(|it| it.point).collect();
            Subjects::new(&label, format, bodies.clone()).check_grid(format, &points);
            bodies.retain(|it| matches!(it.primitives[0], Primitive::Triangle(_)));
        }
    });
}

/// Near the ring's axis and the cube's middle, many triangles are almost equally near.
#[test]
fn large_enough_to_be_divided() {
    let mut ring = scenes::torus(10);
    ring.primitives.drain(30..50);
    let cases = [
        (Format::F32, 0.0, ring.clone()),
        (Format::F64, 4e6, ring),
        (Format::F32, 0.0, cube([-1.0; 3], 2.0)),
    ];
    for (format, offset, body) in cases {
        let subjects =
            Subjects::new(offset, format, rounded(format.0, &moved(&[body], [offset; 3])));
        let axes = [(1.25, 41), (1.0, 35), (0.25, 5)]
            .map(|(reach, count)| axis(format.0, (offset - reach, offset + reach), count));
        Grid::new(format, axes).check(
            &subjects.scenes,
            &|it| it,
            Accuracy::of(format.0),
            &subjects.label,
        );
    }
}

#[test]
fn with_options_for_all_points_or_for_each() {
    let dice = &mut Dice::new(1, Precision::F64);
    let bodies =
        scenes::meshes(dice).into_iter().zip([1, 2, 4]).map(|(body, mask)| Body { mask, ..body });
    let scenes = Subjects::new("", Format::F64, bodies.collect()).scenes;
    let grid =
        Grid::new(Format::F64, [9, 5, 7].map(|count| axis(Precision::F64, (-2.0, 2.0), count)));
    let (masks, limits): (Vec<_>, Vec<_>) =
        (0..9 * 5 * 7).map(|_| (dice.rng.u32(..8), dice.rng.f64())).unzip();
    let accuracy = Accuracy::of(Precision::F64);
    grid.check(&scenes, &|it| it.masks(5).max_distance(0.5), accuracy, "one for all");
    grid.check(&scenes, &|it| it.ignore(3).ignore_objects(1), accuracy, "ignoring");
    grid.check(&scenes, &|it| it.masks(&masks).max_distance(&limits), accuracy, "one for each");
    grid.check(&scenes, &|it| it.ignore_surface(0.25), accuracy, "ignoring surfaces");
}

#[test]
fn an_empty_axis_gives_no_answers() {
    let (some, none): (&[f64], &[f64]) = (&[0.0, 1.0], &[]);
    for (_, scene) in Subjects::new("", Format::F64, vec![scenes::torus(4)]).scenes {
        for [x, y, z] in [[none, some, some], [some, none, some], [some, some, none]] {
            let grid = PointQuery::grid(x, y, z);
            assert!(
                scene.contains(grid).unwrap().is_empty()
                    && scene.nearest(grid.signed(true)).unwrap().is_empty()
            );
            assert!(scene.winding_number(grid).unwrap().values().is_empty());
        }
    }
}
