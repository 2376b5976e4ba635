//! Poses, sides, masks, errors and backends.

use bulkcast::{
    BackendKind, Error, Fault, MoverMesh, Movers, NONE, Precision, Scene, Shapes, Sides, Transform,
};

use super::check::agreed;
use super::figures::{corners, cube, mover};
use crate::support::{Body, Dice, Format, V3, along, build, engines, scenes};

#[test]
fn front_sides_let_a_mover_out_of_a_solid_and_not_back_in() {
    let (room, mesh) = ([scenes::cube([-4.0; 3], 8.0)], cube());
    let (from, to) = (
        [[0.0; 3], [4.0, 0.0, 0.0], [8.0, 0.0, 0.0]],
        [[6.0, 0.0, 0.0], [8.0, 0.0, 0.0], [2.0, 0.0, 0.0]],
    );
    let times = |sides| {
        let impacts = agreed(&room, Format::F64, &Movers::mesh(&from, &mesh).sides(sides), &to);
        impacts.into_iter().map(|it| it.map(|it| it.t)).collect::<Vec<_>>()
    };
    assert_eq!(times(Sides::Both), [Some(0.5), Some(0.0), Some(0.5)]);
    assert_eq!(times(Sides::Front), [None, None, Some(0.5)]);
    assert_eq!(times(Sides::Back), [Some(0.5), Some(0.0), None]);
}

#[test]
fn masks_and_ignored_primitives_are_passed() {
    let wall = |x: f64, mask| Body {
        mask,
        ..scenes::sheet(1, 1, |i, j| [x, 40.0 * i as f64 - 30.0, 40.0 * j as f64 - 10.0])
    };
    let (bodies, mesh) = ([wall(3.0, 1), wall(5.0, 2)], cube());
    let movers = Movers::mesh([0.0; 3], &mesh).masks(&[3, 2, 4, 3]).ignore(&[NONE, NONE, NONE, 0]);
    let impacts = agreed(&bodies, Format::F64, &movers, &[[8.0, 0.0, 0.0]; 4]);
    let found: Vec<_> = impacts.into_iter().map(|it| it.map(|it| (it.t, it.object))).collect();
    assert_eq!(found, [Some((0.25, 0)), Some((0.5, 1)), None, Some((0.5, 1))]);
}

#[test]
fn a_quaternion_turns_as_its_axis_and_angle_do() {
    let (sin, cos) = 0.35_f64.sin_cos();
    let expected = Transform::rotation([2.0, -1.0, 2.0], 0.7).apply([0.3, 0.5, -0.9]);
    for size in [3.0, -1e300, 1e-300] {
        let quaternion = [2.0 * sin, -sin, 2.0 * sin, 3.0 * cos].map(|it| it * size);
        let found = Transform::quaternion(quaternion).apply([0.3, 0.5, -0.9]);
        assert!((0..3).all(|i| (found[i] - expected[i]).abs() < 1e-15), "{found:?}");
    }
}

#[test]
fn a_rotation_for_each_row_is_that_pose() {
    // The small ring is refitted, and the large one is turned as it is searched.
    [5, 33].into_iter().for_each(compare_rotations_with_poses);
}

fn compare_rotations_with_poses(steps: usize) {
    let mut dice = Dice::new(3, Precision::F64);
    let bodies = scenes::scattered(&mut dice, 6, 0.2);
    let ring = mover(Precision::F64, &corners(scenes::torus(steps)))
        .posed(Transform::scale([0.3, 0.2, -0.4]))
        .unwrap();
    let turns: Vec<[f64; 4]> =
        (0..40).flat_map(|_| [[(); 4].map(|()| dice.rng.f64() - 0.5); 2]).collect();
    let from: Vec<V3> = turns.iter().map(|_| along([0.0; 3], 2.0, dice.point())).collect();
    let to: Vec<V3> = turns.iter().map(|_| dice.point()).collect();
    let together = agreed(&bodies, Format::F64, &Movers::mesh(&from, &ring).rotations(&turns), &to);
    assert!(together.iter().flatten().filter(|it| it.t > 0.0).count() > 20);
    let scene = build(&engines()[0].1, Format::F64, &bodies);
    for (row, found) in together.into_iter().enumerate() {
        let posed = ring.posed(Transform::quaternion(turns[row])).unwrap();
        let alone = scene.sweep(&Movers::mesh(from[row], &posed), to[row]).unwrap().get(0);
        assert_eq!(
            found.map(|it| (it.overlapped, it.t as f32)),
            alone.map(|it| (it.overlapped, it.t as f32))
        );
    }
}

/// Large trees on both sides, at all ratios of size: the lanes must cull nothing that the reference hits.
#[test]
fn engines_agree_on_large_meshes() {
    let terrain = scenes::sheet(24, 24, |i, j| {
        [i as f64 / 8.0 - 1.5, j as f64 / 8.0 - 1.5, ((i * j) as f64).sin() / 16.0]
    });
    let (bodies, ring) =
        ([terrain, scenes::torus(16)], mover(Precision::F64, &corners(scenes::torus(10))));
    let mut dice = Dice::new(4, Precision::F64);
    for size in [1e-9, 0.02, 0.4, 2.0, 400.0] {
        let pose = Transform::rotation(dice.point(), 1.0).then(Transform::scale([size; 3]));
        let (mesh, tube) = (ring.posed(pose).unwrap(), pose.apply([0.7, 0.0, 0.0]));
        let mut spot =
            |height: f64| along(along([0.0, 0.0, height], -1.0, tube), 1.0, dice.point());
        let (from, to): (Vec<V3>, Vec<V3>) =
            (0..12).map(|_| (spot(2.0 + 2.0 * size), spot(-1.0))).unzip();
        let impacts = agreed(&bodies, Format::F64, &Movers::mesh(&from, &mesh), &to);
        assert!(impacts.iter().flatten().count() >= 3, "size {size}");
        // From just short of each contact, every pair nearby is within the filter's margin.
        let stop = |row: usize| {
            along(from[row], impacts[row].map_or(0.0, |it| it.t), along(to[row], -1.0, from[row]))
        };
        agreed(
            &bodies,
            Format::F64,
            &Movers::mesh(&(0..12).map(stop).collect::<Vec<_>>(), &mesh),
            &to,
        );
    }
}

#[test]
fn results_are_f32_only_when_all_input_is() {
    let scene = Scene::boxes([4.0_f32; 3], [5.0_f32; 3]).unwrap();
    let narrow = mover(Precision::F32, &corners(scenes::cube([0.0; 3], 1.0)));
    let is_f32 =
        |movers: Movers| scene.sweep(&movers, [9.0_f32; 3]).unwrap().t().as_f32().is_some();
    assert!(is_f32(Movers::mesh([0.0_f32; 3], &narrow)));
    assert!(is_f32(Movers::mesh([0.0_f32; 3], &narrow).rotations(&[[0.0_f32, 0.0, 0.0, 1.0]])));
    assert!(!is_f32(Movers::mesh([0.0_f32; 3], &narrow).rotations(&[[0.0, 0.0, 0.0, 1.0]])));
    assert!(!is_f32(Movers::mesh([0.0_f32; 3], &cube())));
}

#[test]
fn bad_input_is_named() {
    let invalid = |error: Error| match error {
        Error::Invalid { array, row, fault, .. } => (array, row, fault),
        other => panic!("{other}"),
    };
    let points = [[0.0; 3], [1.0, 0.0, 0.0], [0.0, f64::INFINITY, 0.0]];
    let infinite = Fault::NotFinite(f64::INFINITY);
    assert_eq!(
        invalid(MoverMesh::new(&points, &[[0, 1, 2]]).unwrap_err()),
        ("vertices", 2, infinite)
    );
    assert_eq!(invalid(MoverMesh::new(&points[..2], &[[0, 1, 2]]).unwrap_err()).0, "faces");
    assert!(matches!(
        MoverMesh::new(&points[..2], &[]),
        Err(Error::Argument { name: "faces", .. })
    ));
    assert!(matches!(
        cube().posed(Transform::quaternion([0.0; 4])),
        Err(Error::Argument { name: "pose", .. })
    ));

    let (scene, mesh) = (Scene::boxes([4.0; 3], [5.0; 3]).unwrap(), cube());
    let (still, upright) = (Movers::mesh(&[[0.0; 3]; 2], &mesh), [0.0, 0.0, 0.0, 1.0]);
    let refusal = |movers: Movers| scene.sweep(&movers, [1.0; 3]).unwrap_err();
    assert_eq!(invalid(refusal(Movers::mesh(&points, &mesh))), ("positions", 2, infinite));
    assert_eq!(
        invalid(refusal(still.rotations(&[upright, [f64::INFINITY; 4]]))),
        ("rotations", 1, infinite)
    );
    assert_eq!(
        invalid(refusal(still.rotations(&[upright, [0.0; 4]]))),
        ("rotations", 1, Fault::NotPositive(0.0))
    );
    assert!(matches!(
        refusal(still.rotations(&[upright; 3])),
        Error::Length { array: "rotations", .. }
    ));
    let turned_box = refusal(Movers::boxes([0.0; 3], [1.0; 3]).rotations(&[upright]));
    assert!(matches!(turned_box, Error::Argument { name: "rotations", .. }));
    let pairs = bulkcast::sweep_pairs(&still, [1.0; 3], &Shapes::spheres([0.0; 3], 1.0));
    assert!(matches!(pairs, Err(Error::Argument { name: "movers", .. })));
}

#[test]
fn meshes_are_swept_on_the_cpu_and_the_report_says_so() {
    let mesh = cube();
    for (name, engine) in engines() {
        let scene = build(engine, Format::F64, &[scenes::cube([4.0; 3], 1.0)]);
        let impacts = scene.sweep(&Movers::mesh([0.0; 3], &mesh), [9.0; 3]).unwrap();
        assert!(impacts.get(0).is_some(), "{name}");
        assert!(
            matches!(impacts.report().backend, BackendKind::Scalar | BackendKind::Simd),
            "{name}"
        );
    }
}
