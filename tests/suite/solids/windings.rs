//! Winding numbers and neighbours, beside the oracle.

use std::f64::consts::{PI, SQRT_2};

use bulkcast::Containment::{Inside, OnSurface, Outside};
use bulkcast::{FillRule, PointQuery, Precision};

use super::each_awkward;
use crate::support::scenes::{self, cube, rounded};
use crate::support::{Body, Dice, Format, Primitive, Spot, Subjects, V3};

/// The cube from -1 to 1, less one face, and moved until that is on a plane through the origin.
fn open_box(face: usize) -> Body {
    let mut min = [-1.0; 3];
    min[face / 2] = [0.0, -2.0][face % 2];
    let mut body = cube(min, 2.0);
    body.primitives.drain(2 * face..2 * face + 2);
    body
}

fn lattice(step: f64, reach: i32) -> Vec<Spot> {
    let axis = move || (-reach..=reach).map(move |it| f64::from(it) * step);
    axis().flat_map(|x| axis().flat_map(move |y| axis().map(move |z| [x, y, z].into()))).collect()
}

#[test]
fn soups_and_open_meshes_of_every_awkward_kind() {
    each_awkward(|label, format, mut bodies, dice| {
        bodies.iter_mut().for_each(|body| body.mask = dice.pick(&[1, 2, u32::MAX]));
        let subjects = Subjects::new(label, format, bodies);
        let spots = dice.spots(&subjects.bodies, 120, true);
        subjects.check_windings(format, &spots);
        subjects.check_within(format, &spots[..40]);
    });
}

/// Among these, rays run through the rim's corners and along its edges.
#[test]
fn the_mouth_of_an_open_box_is_inside() {
    for face in 0..6 {
        let subjects = Subjects::new(format!("face {face}"), Format::F32, vec![open_box(face)]);
        subjects.check_windings(Format::F32, &lattice(0.5, 3));
        let at = |depth: f64| -> V3 {
            [0, 1, 2]
                .map(|axis| if axis == face / 2 { depth * [1.0, -1.0][face % 2] } else { 0.25 })
        };
        for (engine, scene) in &subjects.scenes {
            let points = [at(-1e-6), at(0.0), at(1.0), at(2.0)];
            let places = scene.contains(PointQuery::new(&points).rule(FillRule::Winding)).unwrap();
            assert_eq!(places[..], [Outside, Inside, Inside, OnSurface], "{engine}, face {face}");
            assert!(!places.report().open_mesh && !places.report().inconsistent_orientation);
        }
    }
}

/// At a height `h` over the middle of the mouth, `w = 1/2 − acos(1 / (1 + h²)) / π`. That is the threshold at
/// `h = 2^-32 · π / √2`, to 19 digits; and the `f64` that is nearest to `π / √2` is below it by 3.3e-17 of itself.
#[test]
fn neighbouring_numbers_fall_on_either_side_of_the_threshold() {
    let height = PI / SQRT_2 * 0.5_f64.powi(32);
    for face in 0..6 {
        let at = |height: f64| -> V3 {
            [0, 1, 2]
                .map(|axis| if axis == face / 2 { height * [-1.0, 1.0][face % 2] } else { 0.0 })
        };
        let points = [height.next_down(), height, height.next_up()].map(at);
        for (engine, scene) in Subjects::new("", Format::F64, vec![open_box(face)]).scenes {
            let places = scene.contains(PointQuery::new(&points).rule(FillRule::Winding)).unwrap();
            assert_eq!(places[..], [Inside, Inside, Outside], "{engine}, face {face}");
        }
    }
}

#[test]
fn a_ring_with_many_holes_either_way_round() {
    for (seed, format) in [Format::F32, Format::F64].into_iter().enumerate() {
        let (dice, mut ring) = (&mut Dice::new(seed as u64, format.0), scenes::torus(24));
        ring.primitives.retain(|_| !dice.one_in(6));
        let mirror =
            |it: Primitive| it.map(|[x, y, z]| [x, y, z * [1.0, -1.0][seed]], |radius| radius);
        let subjects = Subjects::new("ring", format, rounded(format.0, &[ring.map(mirror)]));
        let mut spots = dice.spots(&subjects.bodies, 150, false);
        spots.extend((0..300).map(|_| Spot::from(dice.point())));
        subjects.check_windings(format, &spots);
    }
}

#[test]
fn an_ignored_triangle_leaves_a_hole() {
    let (whole, spots) = (cube([-1.0; 3], 2.0), lattice(0.75, 2));
    let points: Vec<_> = spots.iter().map(|it| it.point).collect();
    let subjects = Subjects::new("cube", Format::F64, vec![whole.clone()]);
    for ignored in [0, 3, 11] {
        let mut rest = whole.clone();
        rest.primitives.remove(ignored);
        for (engine, scene) in &subjects.scenes {
            let found =
                scene.winding_number(PointQuery::new(&points).ignore(ignored as u32)).unwrap();
            for (row, &point) in points.iter().enumerate() {
                let error =
                    found.values().get(row).unwrap() - crate::oracle::winding_number(point, &rest);
                assert!(error.abs() < 1e-9, "{engine}, without {ignored}, at {point:?}");
            }
        }
    }
}

#[test]
fn edges_are_counted_and_a_flipped_face_is_reported() {
    let mut flipped = open_box(0);
    let Primitive::Triangle(corners) = &mut flipped.primitives[0] else { unreachable!() };
    corners.reverse();
    for (body, counts) in [(cube([0.0; 3], 1.0), (0, 0)), (open_box(0), (4, 0)), (flipped, (4, 3))]
    {
        for (engine, scene) in Subjects::new("", Format::F32, vec![body]).scenes {
            let found = scene.edge_counts(0).unwrap();
            assert_eq!((found.open, found.inconsistent), counts, "{engine}");
            let point = PointQuery::new([0.5_f32; 3]);
            let reports = [FillRule::EvenOdd, FillRule::Winding]
                .map(|it| scene.contains(point.rule(it)).unwrap().report());
            let flags = reports.map(|it| (it.open_mesh, it.inconsistent_orientation));
            assert_eq!(flags, [(counts.0 > 0, false), (false, counts.1 > 0)], "{engine}");
            assert_eq!(scene.winding_number(point).unwrap().values().precision(), Precision::F32);
        }
    }
}
