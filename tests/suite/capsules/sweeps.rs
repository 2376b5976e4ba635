//! Capsules that move, and that stand in the way.

use bulkcast::Precision::{F32, F64};
use bulkcast::{Impact, Sides};

use super::{SITES, Site};
use crate::support::scenes::{self, rounded, sheet};
use crate::support::{
    Body, Dice, Format, LAYOUTS, MOVER_KINDS, Mover, MoverKind, PackedTrips, Primitive, Subjects,
    Trip, V3, along, build, check_sweep_pairs, engines, largest,
};

#[derive(Clone, Copy, Debug)]
enum Outcome {
    Miss,
    /// With `t` and the normal.
    Hit(f64, V3),
    Overlap,
}

use Outcome::{Hit, Miss, Overlap};

const UPRIGHT: Mover = Mover::Capsule([0.0, 0.0, 1.0], 0.5);
const LYING: Mover = Mover::Capsule([1.0, 0.0, 0.0], 0.5);
const UP: V3 = [0.0, 0.0, 1.0];

fn placed(site: &Site, mover: Mover) -> Mover {
    let length = |it| site.length(it);
    match mover {
        Mover::Sphere(radius) => Mover::Sphere(length(radius)),
        Mover::Box(half) => Mover::Box(half.map(length)),
        Mover::Capsule(half, radius) => Mover::Capsule(half.map(length), length(radius)),
    }
}

/// Checks the paths at every site against the oracle, and against their outcomes.
#[track_caller]
fn check(body: &Body, mover: Mover, paths: &[(V3, V3, Outcome)]) {
    for site in SITES {
        let trip =
            |it: &(V3, V3, _)| Trip::new(placed(&site, mover), site.point(it.0), site.point(it.1));
        let trips: Vec<_> = paths.iter().map(trip).collect();
        let subjects = Subjects::new(format!("{site:?}"), site.format, site.bodies(body));
        subjects.check_sweeps(site.format, &trips, Sides::Both);
        subjects.check_overlapping(site.format, &trips);
        let packed = PackedTrips::new(site.format, &trips);
        for (engine, scene) in &subjects.scenes {
            let impacts = scene.sweep(&packed.movers(), packed.to()).unwrap();
            for (found, path) in impacts.iter().zip(paths) {
                let is_right = match (found, path.2) {
                    (None, Miss) | (Some(Impact { overlapped: true, .. }), Overlap) => true,
                    (Some(it), Hit(t, normal)) => {
                        !it.overlapped
                            && it.t == t
                            && largest(along(it.normal, -1.0, normal)) < 1e-6
                    }
                    _ => false,
                };
                assert!(is_right, "{site:?}, {engine}: {mover:?} on {path:?} gave {found:?}");
            }
        }
    }
}

/// A floor from -8 to 8 at `z = 0`: of many triangles, and one box.
fn floors() -> [Body; 2] {
    let slab = Primitive::Box([-8.0, -8.0, -1.0], [8.0, 8.0, 0.0]);
    [sheet(4, 4, |i, j| [4.0 * i as f64 - 8.0, 4.0 * j as f64 - 8.0, 0.0]), Body::from_iter([slab])]
}

#[test]
fn upright_at_a_wall() {
    let quad = sheet(2, 2, |i, j| [4.0, 8.0 * i as f64 - 8.0, 8.0 * j as f64 - 8.0]);
    for wall in [quad, Body::from_iter([Primitive::Box([4.0, -8.0, -8.0], [4.0, 8.0, 8.0])])] {
        let (touching, back) = ([3.5, 0.0, 0.0], [-1.0, 0.0, 0.0]);
        let paths = [
            ([1.5, 0.0, 0.0], [9.5, 1.0, 2.0], Hit(0.25, back)),
            ([0.0; 3], touching, Miss),
            (touching, [3.5, 7.0, -20.0], Miss),
            (touching, [0.0; 3], Miss),
            (touching, [4.0, 3.0, 0.0], Hit(0.0, back)),
            ([0.0, 0.0, 9.5], [8.0, 0.0, 9.5], Miss),
            ([3.75, 0.0, 0.0], [0.0; 3], Overlap),
        ];
        check(&wall, UPRIGHT, &paths);
    }
}

#[test]
fn lying_on_a_floor() {
    let resting = [0.0, 0.0, 0.5];
    let paths = [
        ([0.0, 0.0, 2.5], [1.0, 2.0, -1.5], Hit(0.5, UP)),
        (resting, resting, Miss),
        (resting, [20.0, 0.0, 0.5], Miss),
        ([-20.0, -15.0, 0.5], [20.0, 17.0, 0.5], Miss),
        (resting, [5.0, 0.0, 0.5 - 1.0 / 65536.0], Hit(0.0, UP)),
        ([0.0; 3], [3.0, 0.0, 0.0], Overlap),
    ];
    for floor in floors() {
        check(&floor, LYING, &paths);
    }
}

#[test]
fn parallel_to_an_edge() {
    let paths = [
        ([0.0, 8.375, 2.5], [0.0, 8.375, -1.5], Hit(0.5, [0.0, 0.6, 0.8])),
        ([8.5, 8.375, 2.5], [8.5, 8.375, -1.5], Hit(0.5, [0.0, 0.6, 0.8])),
        ([0.0, 8.625, 2.0], [3.0, 8.625, -6.0], Miss),
        ([-20.0, 8.375, 0.5], [20.0, 8.375, 0.5], Miss),
    ];
    for floor in floors() {
        check(&floor, Mover::Capsule([1.0, 0.0, 0.0], 0.625), &paths);
    }
}

#[test]
fn pierced_in_the_middle_with_both_ends_free() {
    let pole = Mover::Capsule([1.0, 0.5, 4.0], 0.25);
    let plate = Primitive::Triangle([[-8.0, -8.0, 0.0], [8.0, -8.0, 0.0], [0.0, 8.0, 0.0]]);
    let rod = Primitive::Capsule([[-8.0, 0.0, 0.0], [8.0, 0.0, 0.0]], 0.0);
    let paths = [([0.0; 3], [0.0; 3], Overlap), ([0.0; 3], [0.5, 0.0, 0.5], Overlap)];
    for obstacle in [plate, rod, floors()[1].primitives[0], Primitive::Sphere([0.0; 3], 0.0)] {
        check(&Body::from_iter([obstacle]), pole, &paths);
    }
    for radius in [0.0, 0.25] {
        let spit = Primitive::Capsule([[-8.0, -1.0, 0.0], [8.0, 1.0, 0.0]], radius);
        check(&Body::from_iter([spit]), Mover::Box([2.0; 3]), &paths);
    }
}

#[test]
fn an_axis_within_a_rounding_of_a_plane_pierces_it_at_a_shared_point() {
    let triangle = Primitive::Triangle([[-3.0, 2.0, 4.0], [-1.0, -1.0, 3.0], [-4.0, -2.0, 3.0]]);
    let (mover, at) = (
        Mover::Capsule([-0.375, (-0.8125_f64).next_down(), -0.1875], 1.0),
        [-3.375, -1.5625, 3.0625],
    );
    let trips = [Trip::new(mover, at, at)];
    assert_eq!(
        check_sweep_pairs("flush", (Format::F64, &trips), (Format::F64, &[triangle]), Sides::Both),
        [0, 0, 1]
    );
}

#[test]
fn a_capsule_may_reach_farther_than_the_largest_number() {
    let (most, low) = (f64::MAX, -f64::MAX / 2.0);
    let corners = [[low, 0.0, 0.0], [low, 1.0, 0.0], [low, 0.0, 1.0]];
    let shapes = [
        Primitive::Triangle(corners),
        Primitive::spanning(corners[1], corners[2]),
        Primitive::Capsule([corners[0], corners[1]], 0.0),
    ];
    let subjects =
        Subjects::new("huge", Format::F64, shapes.map(|it| Body::from_iter([it])).into());
    let at = [most, 0.0, 0.0];
    let trips = [
        Trip::new(Mover::Capsule(at, most), at, at),
        Trip::new(Mover::Capsule(at, most / 4.0), at, [0.0; 3]),
    ];
    assert_eq!(subjects.check_sweeps(Format::F64, &trips, Sides::Both), [0, 1, 1]);
    assert_eq!(subjects.check_overlapping(Format::F64, &trips), 3);
}

#[test]
fn onto_rails_and_wires() {
    let across = Mover::Capsule([0.25, 1.0, 0.0], 0.5);
    for radius in [0.0, 0.75] {
        let rail = Body::from_iter([Primitive::Capsule(
            [[-4.0, 0.0, -radius], [4.0, 0.0, -radius]],
            radius,
        )]);
        let paths = [
            ([0.0, 0.0, 1.5], [0.0, 0.0, -2.5], Hit(0.25, UP)),
            ([-9.0, 0.0, 0.5], [9.0, 0.0, 0.5], Miss),
            ([0.0, -9.0, 0.5], [1.0, 9.0, 0.5], Miss),
            ([0.0, 0.0, 0.5], [1.0, 0.0, 0.25], Hit(0.0, UP)),
            ([0.0, 0.0, 0.25], [0.0, 0.0, 9.0], Overlap),
        ];
        for mover in [Mover::Sphere(0.5), Mover::Box([0.5; 3]), LYING, across] {
            check(&rail, mover, &paths);
        }
    }
}

#[test]
fn end_to_end_on_one_line() {
    let post = Body::from_iter([Primitive::Capsule([[0.0, 0.0, -5.0], [0.0, 0.0, -1.0]], 1.0)]);
    let paths = [
        ([0.0, 0.0, 3.5], [0.0, 0.0, -12.5], Hit(0.125, UP)),
        ([1.5, 0.0, 9.0], [1.5, 0.0, -19.0], Miss),
        ([0.0, 0.0, -3.0], [0.0, 0.0, 9.0], Overlap),
    ];
    check(&post, UPRIGHT, &paths);
}

#[test]
fn over_the_joints_of_a_chain() {
    let joint = |at: i32| [f64::from(2 * at - 4), f64::from(at % 2), -0.5];
    let chain = (0..4).map(|at| Primitive::Capsule([joint(at), joint(at + 1)], 0.5)).collect();
    let paths = [
        ([0.0, 0.0, 2.5], [0.0, 0.0, 0.5], Hit(0.5, UP)),
        ([-9.0, 0.0, 1.5], [9.0, 0.0, 1.5], Miss),
    ];
    check(&chain, UPRIGHT, &paths);
}

#[test]
fn a_needle_is_touched_on_its_length_whichever_corner_is_first() {
    let mut corners = [[2.0, 0.0, 0.0], [2.0, 1e-17, 0.0], [-1.0, 0.3, 0.7]];
    let dice = &mut Dice::new(0, F64);
    for _ in 0..3 {
        corners.rotate_left(1);
        let needles = [Primitive::Triangle(corners); 40];
        let trips = needles.map(|_| {
            let (aim, way) = (dice.feature(&needles[0]), dice.point());
            Trip::new(
                Mover::Capsule(dice.point().map(|at| at / 64.0), 0.01),
                along(aim, 1.0, way),
                aim,
            )
        });
        let [_, hits, _] = check_sweep_pairs(
            "needle",
            (Format::F64, &trips),
            (Format::F64, &needles),
            Sides::Both,
        );
        assert!(hits > 30, "{hits}");
    }
}

#[test]
fn a_capsule_of_no_length_decides_as_the_sphere_does() {
    for (seed, make) in [scenes::lattice, scenes::random].into_iter().enumerate() {
        let format = Format([F32, F64][seed % 2], LAYOUTS[seed]);
        let dice = &mut Dice::new(seed as u64, format.0);
        let bodies = rounded(format.0, &make(dice));
        let same = |given: [(&[Body], &[Trip]); 2]| {
            for (name, engine) in engines() {
                let [ours, theirs] = given.map(|(bodies, trips)| {
                    let (scene, packed) =
                        (build(engine, format, bodies), PackedTrips::new(format, trips));
                    scene.sweep(&packed.movers(), packed.to()).unwrap()
                });
                assert!(theirs.iter().flatten().count() > 10);
                for ((ours, theirs), trip) in ours.iter().zip(theirs.iter()).zip(given[0].1) {
                    let [a, b] = [ours, theirs]
                        .map(|it| it.map_or(2.0, |it| it.t - f64::from(it.overlapped)));
                    assert!(
                        (a - b).abs() <= 1e-6 * b.abs(),
                        "{name}, {trip:?}: {ours:?}, not {theirs:?}"
                    );
                }
            }
        };
        for body in bodies.chunks(1) {
            let trips = dice.trips(body, 60, MoverKind::Sphere, false);
            let capsule = |it: &Trip| Trip {
                mover: Mover::Capsule([0.0, -0.0, 0.0], it.mover.reach()[0]),
                ..*it
            };
            same([(body, &Vec::from_iter(trips.iter().map(capsule))), (body, &trips)]);
        }
        let capsules = [bodies[1].map(|it| match it {
            Primitive::Sphere(center, radius) => Primitive::Capsule([center; 2], radius),
            _ => unreachable!(),
        })];
        for kind in MOVER_KINDS {
            let trips = dice.trips(&bodies[1..2], 60, kind, false);
            same([(&capsules, &trips), (&bodies[1..2], &trips)]);
        }
    }
}
