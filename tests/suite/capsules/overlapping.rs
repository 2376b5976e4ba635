//! Lists of overlaps. `sweeps::awkward` compares them with the oracle on whole scenes.

use bulkcast::Precision::{F32, F64};
use bulkcast::{Error, MoverMesh, Movers, Object, Overlap, Overlaps, Poses, Transform};

use crate::support::scenes::{self, rounded};
use crate::support::{
    Body, Dice, Format, LAYOUTS, MOVER_KINDS, Mover, Primitive, Subjects, Trip, V3, engines,
};

fn listed(overlaps: &Overlaps, row: usize) -> Vec<([u32; 3], f64, V3)> {
    let plain = |it: Overlap| ([it.object, it.instance, it.primitive], it.depth, it.normal);
    overlaps.of_mover(row).map(plain).collect()
}

#[test]
fn every_mover_leaves_every_primitive_by_the_shortest_way() {
    for (seed, make) in
        [scenes::lattice, scenes::lattice, scenes::random, scenes::slivers].into_iter().enumerate()
    {
        let format = Format([F32, F64][seed % 2], LAYOUTS[seed % 3]);
        let dice = &mut Dice::new(seed as u64, format.0);
        for mut body in rounded(format.0, &make(dice)) {
            body.primitives.truncate(5);
            let subjects = Subjects::new(format!("seed {seed}"), format, vec![body]);
            for kind in MOVER_KINDS {
                let trips = dice.trips(&subjects.bodies, 40, kind, false);
                assert!(subjects.check_overlapping(format, &trips) > 0, "seed {seed}, {kind:?}");
            }
        }
    }
}

#[test]
fn a_shallow_overlap_with_something_huge_has_an_accurate_depth() {
    // Both lie in the plane 3x + 4z = 0, and the movers reach about 2^-30 below that.
    let (far, reach) = (1e9, 5.0 + 0.5_f64.powi(30));
    let ends = [[-4.0 * far, 0.0, 3.0 * far], [4.0 * far, 0.0, -3.0 * far]];
    let ground =
        [Primitive::Triangle([ends[0], ends[1], [0.0, far, 0.0]]), Primitive::Capsule(ends, 0.0)];
    let movers = [
        Mover::Sphere(reach),
        Mover::Capsule([4.0, 0.0, -3.0], reach),
        Mover::Box([3.0, 1.0, 4.0 + 0.5_f64.powi(30)]),
    ];
    let subjects =
        Subjects::new("slope", Format::F64, ground.map(|it| Body::from_iter([it])).into());
    for mover in movers {
        let trip = Trip::new(mover, [3.0, 0.0, 4.0], [3.0, 0.0, 4.0]);
        assert_eq!(subjects.check_overlapping(Format::F64, &[trip]), 2, "{mover:?}");
    }
}

#[test]
fn instances_are_named_in_order_and_can_be_hidden() {
    let poses = [1.0, 9.0, -1.25].map(|x| Transform::translation([x, 0.0, 0.0]));
    let objects = [
        Object::capsules([0.0; 3], [0.0, 0.0, 4.0], 1.0)
            .instances(Poses::new(&poses).masks(&[1, 1, 2])),
        Object::boxes([-9.0, -9.0, -9.0], [9.0, 9.0, 0.125]).world(7),
    ];
    let all = [
        ([0, 0, 0], 0.5, [-1.0, 0.0, 0.0]),
        ([0, 2, 0], 0.25, [1.0, 0.0, 0.0]),
        ([1, 0, 0], 0.125, [0.0, 0.0, 1.0]),
    ];
    let centers = [[0.0, 0.0, 1.5], [0.0, 5.0, 3.0]];
    for (name, engine) in engines() {
        let scene = engine.scene(objects).unwrap();
        for movers in [
            Movers::capsules(&centers, [0.0, 0.0, 1.0], 0.5),
            Movers::boxes(&centers, [0.5, 0.5, 1.5]),
        ] {
            let movers = movers.worlds(7);
            for (movers, expected) in [
                (movers, &all[..]),
                (movers.masks(2), &all[1..]),
                (movers.worlds(3), &all[..2]),
                (movers.ignore_objects(0), &all[2..]),
                (movers.ignore_objects(0).ignore_instances(0), &all[1..]),
            ] {
                let found = scene.overlapping(&movers).unwrap();
                assert_eq!(listed(&found, 0), expected, "{name}");
                assert_eq!(found.offsets(), [0, expected.len(), expected.len()], "{name}");
            }
        }
    }
}

#[test]
fn long_lists_are_whole() {
    let centers: Vec<_> = (0..3000).map(|at| [f64::from(at * 7 % 3000), 0.0, 0.0]).collect();
    for (name, engine) in engines() {
        let scene = engine.scene([Object::spheres(&centers, 0.5)]).unwrap();
        let movers = Movers::capsules(&[[0.0, 0.75, 0.0]; 3], [4000.0, 0.0, 0.0], 0.5);
        let found = scene.overlapping(&movers).unwrap();
        let expected: Vec<_> = (0..3000).map(|at| ([0, 0, at], 0.25, [0.0, 1.0, 0.0])).collect();
        assert!((0..3).all(|row| listed(&found, row) == expected), "{name}");
    }
}

#[test]
fn meshes_are_refused_and_leave_no_answer_behind() {
    let mesh = MoverMesh::new(&[[0.0; 3], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]], &[[0, 1, 2]]).unwrap();
    for (name, engine) in engines() {
        let scene = engine.scene([Object::spheres([0.0; 3], 1.0)]).unwrap();
        let mut found = scene.overlapping(&Movers::spheres([0.0; 3], 1.0)).unwrap();
        assert_eq!(found.primitives(), [0], "{name}");
        let result = scene.overlapping_into(&Movers::mesh([0.0; 3], &mesh), &mut found);
        assert!(matches!(result, Err(Error::Unsupported(_))), "{name}: {result:?}");
        assert!(
            found.is_empty() && found.depths().is_empty() && found.normals().is_empty(),
            "{name}"
        );
        assert!(
            scene.overlapping(&Movers::spheres(&[[0.0; 3]; 0], 1.0)).unwrap().is_empty(),
            "{name}"
        );
    }
}
