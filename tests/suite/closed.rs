//! Closed meshes: what counts as one, parity, and the points that they hold.

use bulkcast::Containment::{Inside, OnSurface, Outside};
use bulkcast::{FillRule, PointQuery};

use crate::support::properties::{check_watertight, vertices_and_edges};
use crate::support::scenes::{cube, moved, rounded, torus};
use crate::support::{Body, Format, LAYOUTS, Primitive, Subjects, V3, along, largest};

const SURVEY: V3 = [5e5, 5.4e6, 300.0];

#[test]
fn rays_at_vertices_and_edges_keep_their_parity() {
    for (format, offset) in
        [(Format::F32, [0.0; 3]), (Format::F64, [0.0; 3]), (Format::F64, SURVEY)]
    {
        for (mesh, inside) in [(torus(16), [0.7, 0.0, 0.0]), (cube([-1.0; 3], 2.0), [0.0; 3])] {
            let subjects =
                Subjects::new("closed", format, rounded(format.0, &moved(&[mesh], offset)));
            let targets = vertices_and_edges(&subjects.bodies[0]);
            check_watertight(&subjects, along(inside, 1.0, offset), &targets);
        }
    }
}

#[test]
fn a_lattice_on_a_cube_is_classified_exactly() {
    let lattice = (0..729).map(|at| [at % 9, at / 9 % 9, at / 81].map(|i| f64::from(i - 4) / 2.0));
    let place = |point: V3| match largest(point) {
        1.0 => OnSurface,
        ..1.0 => Inside,
        _ => Outside,
    };
    let places: Vec<_> = lattice.clone().map(place).collect();
    let aabb = Body::from_iter([Primitive::Box([-1.0; 3], [1.0; 3])]);
    for (format, offset) in [(Format::F32, [0.0; 3]), (Format::F64, SURVEY)] {
        let points: Vec<V3> = lattice.clone().map(|point| along(point, 1.0, offset)).collect();
        for body in [cube([-1.0; 3], 2.0), aabb.clone()] {
            for (engine, scene) in Subjects::new("cube", format, moved(&[body], offset)).scenes {
                for rule in [FillRule::EvenOdd, FillRule::NonZero] {
                    let found = scene.contains(PointQuery::new(&points).rule(rule)).unwrap();
                    assert!(found[..] == places[..], "{engine}, {format:?}, {rule:?}");
                }
            }
        }
    }
}

#[test]
fn the_rules_differ_within_a_mesh_and_objects_are_united() {
    let cubes = vec![cube([0.0; 3], 2.0), cube([1.0; 3], 2.0)];
    let joined = vec![cubes.iter().flat_map(|cube| cube.primitives.clone()).collect()];
    for (bodies, even_odd) in [(joined, Outside), (cubes, Inside)] {
        for (engine, scene) in Subjects::new("overlap", Format::F32, bodies).scenes {
            let place = |rule| scene.contains(PointQuery::new([1.5; 3]).rule(rule)).unwrap()[0];
            let places = [FillRule::EvenOdd, FillRule::NonZero].map(place);
            assert_eq!(places, [even_odd, Inside], "{engine}");
        }
    }
}

#[test]
fn closedness_goes_by_position_and_an_open_mesh_is_reported() {
    let whole = cube([0.0; 3], 1.0);
    let edited = |edit: fn(&mut Vec<Primitive>)| {
        let mut primitives = whole.primitives.clone();
        edit(&mut primitives);
        vec![Body::from_iter(primitives)]
    };
    let halves = whole.primitives.chunks(6).map(|half| half.iter().copied().collect()).collect();
    let cases = [
        ("whole", true, edited(|_| {})),
        ("twice over", true, edited(|all| all.extend_from_within(..))),
        (
            "mirrored zeros",
            true,
            edited(|all| {
                all[0] =
                    all[0].map(|point| point.map(|at| if at == 0.0 { -0.0 } else { at }), |r| r);
            }),
        ),
        (
            "a flipped face",
            true,
            edited(|all| {
                if let Primitive::Triangle(corners) = &mut all[0] {
                    corners.reverse();
                }
            }),
        ),
        ("a sphere", true, edited(|all| *all = vec![Primitive::Sphere([0.0; 3], 1.0)])),
        ("a hole", false, edited(|all| all.truncate(11))),
        ("a fin", false, edited(|all| all.push(all[0]))),
        ("a crack", false, edited(|all| all[0] = all[0].map(|at| at.map(f64::next_up), |r| r))),
        ("two halves", false, halves),
    ];
    for (name, is_closed, bodies) in cases {
        for layout in LAYOUTS {
            let format = Format(Format::F64.0, layout);
            for (engine, scene) in Subjects::new(name, format, bodies.clone()).scenes {
                let query = PointQuery::new([0.5; 3]);
                let warnings = [
                    !scene.is_closed(),
                    scene.contains(query).unwrap().report().open_mesh,
                    scene.nearest(query.signed(true)).unwrap().report().open_mesh,
                ];
                assert_eq!(warnings, [!is_closed; 3], "{name}, {layout:?}, {engine}");
                assert!(!scene.nearest(query).unwrap().report().open_mesh, "{name}, {engine}");
            }
        }
    }
}
