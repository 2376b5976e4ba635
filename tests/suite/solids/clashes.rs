//! Intersections and distances, beside the oracle.

use bulkcast::{BackendKind, Precision};

use super::each_awkward;
use crate::oracle::{self, Surd};
use crate::support::scenes::{self, moved};
use crate::support::{
    Accuracy, Body, Dice, Format, Primitive, Subjects, V3, along, largest, seeds, step,
};

fn triangles(body: &Body) -> impl Iterator<Item = (u32, [V3; 3])> {
    (0..).zip(&body.primitives).filter_map(|(at, it)| match it {
        Primitive::Triangle(corners) => Some((at, *corners)),
        _ => None,
    })
}

/// Those of the first body with itself, and with the second. Returns their number.
fn check_intersections(subjects: &Subjects) -> usize {
    let [own, others] = [0, 1].map(|other| {
        let all = triangles(&subjects.bodies[0])
            .flat_map(|a| triangles(&subjects.bodies[other]).map(move |b| (a, b)));
        let meeting = all
            .filter(|(a, b)| (other == 1 || a.0 < b.0) && oracle::intersect(a.1, b.1, other == 0));
        meeting.map(|(a, b)| [a.0, b.0]).collect::<Vec<_>>()
    });
    for (engine, scene) in &subjects.scenes {
        let found = scene.self_intersections(0).unwrap();
        assert_eq!(found[..], own, "{}, {engine}", subjects.label);
        assert_ne!(found.report().backend, BackendKind::Gpu);
        assert_eq!(scene.intersections(0, 1).unwrap()[..], others, "{}, {engine}", subjects.label);
    }
    own.len() + others.len()
}

/// They share corners, edges and planes. Skewed, they only nearly do.
#[test]
fn triangles_on_small_lattices() {
    for seed in seeds(9) {
        let dice = &mut Dice::new(seed as u64, Precision::F64);
        let (skew, reach) =
            ([[0.0; 3], [0.1, 0.7, 1.0 / 3.0], [0.0; 3]][seed % 3], 1 + seed as i32 / 6 % 2);
        let mut corner = || {
            let [x, y, z] = dice.lattice(reach);
            along([x, y, if seed % 3 == 2 { x } else { z }], x + 0.3 * y, skew)
        };
        let bodies = [30, 12].map(|count| {
            (0..count).map(|_| Primitive::Triangle([(); 3].map(|()| corner()))).collect()
        });
        let subjects =
            Subjects::new(seed, Format::F64, moved(&bodies, [[0.0; 3], [5e5, 6e6, 0.0]][seed % 2]));
        assert!(check_intersections(&subjects) > 20);
    }
}

#[test]
fn triangles_of_every_awkward_kind() {
    let mut total = 0;
    each_awkward(|label, format, bodies, _| {
        let all = &bodies[0].primitives[..bodies[0].primitives.len().min(20)];
        let bodies = [all, &all[..all.len().min(4)]].map(|it| it.iter().copied().collect());
        total += check_intersections(&Subjects::new(label, format, bodies.into()));
    });
    assert!(total > 200, "{total}");
}

#[test]
fn a_large_mesh_meets_itself_only_where_it_is_pierced() {
    let mut ring = scenes::torus(40);
    assert!(
        Subjects::new("", Format::F64, vec![ring.clone()]).scenes.iter().all(|it| it
            .1
            .self_intersections(0)
            .unwrap()
            .is_empty())
    );
    let blade = [[0.0, 0.0, 0.01], [2.0, 0.3, 0.02], [0.3, 2.0, 0.1]];
    let pierced = triangles(&ring).filter(|it| oracle::intersect(it.1, blade, true));
    let expected: Vec<_> = pierced.map(|it| [it.0, 3200]).collect();
    assert!(expected.len() > 20);
    ring.primitives.push(Primitive::Triangle(blade));
    for (engine, scene) in Subjects::new("", Format::F64, vec![ring]).scenes {
        assert_eq!(scene.self_intersections(0).unwrap()[..], expected, "{engine}");
    }
}

/// For bodies that are no closed meshes: with clearances of 0, of infinity, and within an ulp of some distances.
fn check_distances(subjects: &Subjects) {
    let (bodies, accuracy) = (&subjects.bodies, Accuracy::of(subjects.precision));
    let pairs = (0..bodies.len()).flat_map(|a| (a + 1..bodies.len()).map(move |b| [a, b]));
    let truth = |[a, b]: [usize; 2]| {
        let each = bodies[a]
            .primitives
            .iter()
            .flat_map(|p| bodies[b].primitives.iter().map(move |q| oracle::separation(p, q)));
        ([a as u32, b as u32], each.min_by(Surd::compare).unwrap())
    };
    let truths: Vec<_> = pairs.map(truth).collect();
    let close = truths
        .iter()
        .step_by(3)
        .flat_map(|it| [-1, 0, 1].map(|way| step(Precision::F64, it.1.value(), way).max(0.0)));
    for clearance in close.chain([0.0, f64::INFINITY]) {
        let is_near =
            |it: &Surd| clearance == f64::INFINITY || it.compare(&Surd::of(clearance)).is_le();
        let expected: Vec<_> = truths.iter().filter(|it| is_near(&it.1)).collect();
        for (engine, scene) in &subjects.scenes {
            let (label, found) = (
                format!("{}, {engine}, within {clearance:e}", subjects.label),
                scene.clashes(clearance).unwrap(),
            );
            assert_eq!(
                Vec::from_iter(found.iter().map(|it| it.objects)),
                Vec::from_iter(expected.iter().map(|it| it.0)),
                "{label}"
            );
            for (clash, (_, truth)) in found.iter().zip(&expected) {
                let distance = truth.value();
                assert!(
                    accuracy.accepts(clash.distance, distance, distance),
                    "{label}: {clash:?}, not {distance:e}"
                );
                assert!(
                    if truth.sign() == 0 {
                        clash.points[0] == clash.points[1]
                    } else {
                        !clash.overlap
                    },
                    "{label}: {clash:?}"
                );
                let named = [0, 1].map(|side| {
                    bodies[clash.objects[side] as usize].primitives[clash.primitives[side] as usize]
                });
                let slack = 4.0
                    * (accuracy.relative * largest(named.map(|it| it.magnitude()))
                        + accuracy.least);
                let apart =
                    oracle::distance(clash.points[0], &Primitive::Sphere(clash.points[1], 0.0))
                        .value();
                let are_on =
                    (0..2).all(|side| oracle::is_within(clash.points[side], &named[side], slack));
                let is_saturated = largest(clash.points.into_iter().flatten()) == accuracy.most;
                assert!(
                    is_saturated || are_on && (apart - distance).abs() <= slack,
                    "{label}: the points of {clash:?}"
                );
            }
        }
    }
}

#[test]
fn distances_between_all_kinds() {
    each_awkward(|label, format, bodies, dice| {
        let part = |at: usize| {
            [dice.pick(&bodies[at % bodies.len().min(scenes::KINDS)].primitives)]
                .into_iter()
                .collect()
        };
        check_distances(&Subjects::new(label, format, (0..2 * scenes::KINDS).map(part).collect()));
    });
}

#[test]
fn distances_between_bodies_of_several_leaves() {
    for (seed, format) in [Format::F32, Format::F64].into_iter().enumerate() {
        let dice = &mut Dice::new(seed as u64, format.0);
        let sheet = |height: f64| scenes::sheet(3, 3, |i, j| [i as f64 + height, j as f64, height]);
        let mut bodies = vec![sheet(0.0), sheet(0.3), scenes::torus(4)];
        bodies[2].primitives.pop();
        bodies.push(scenes::scattered(dice, 12, 0.1).swap_remove(1));
        let lifted = moved(&bodies.split_off(2), [1.0, 1.0, 2.0]);
        bodies.extend(lifted);
        check_distances(&Subjects::new(seed, format, scenes::rounded(format.0, &bodies)));
    }
}
