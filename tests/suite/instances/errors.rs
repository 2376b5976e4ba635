//! What is refused, in which words, and that the scene stays as it was.

use bulkcast::{Change, Lidar, Movers, Object, PointQuery, Poses, Rays, Result, Scene, Transform};

use crate::support::engines;

const UP: [f64; 3] = [0.0, 0.0, 1.0];
const STILL: [[f64; 4]; 4] =
    [[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0], [0.0, 0.0, 0.0, 1.0]];

fn ball() -> Object<'static> {
    Object::spheres([0.0, 0.0, 4.0], 1.0)
}

#[track_caller]
fn refuses<T>(result: Result<T>, message: &str) {
    assert_eq!(result.err().map(|error| error.to_string()).as_deref(), Some(message));
}

#[test]
fn bad_poses_name_their_row() {
    let cases = [
        ((1, 3), f64::NAN, "NaN is not a finite number"),
        ((3, 0), f64::INFINITY, "inf is not a finite number"),
        (
            (3, 1),
            1e-9,
            "the matrix's last row is not (0, 0, 0, 1) exactly; transpose it if that holds the translation, \
             or give the first three rows",
        ),
        ((0, 0), 2.0, "the pose would stretch or shear spheres"),
    ];
    for (name, engine) in engines() {
        let mut scene = engine.scene([ball().instances(&[STILL])]).unwrap();
        for ((row, column), number, fault) in cases {
            let mut poses = [STILL; 3];
            poses[2][row][column] = number;
            let message = format!("`poses` row 2: {fault}");
            refuses(engine.scene([ball().instances(&poses)]), &message);
            refuses(scene.insert(ball().instances(&poses)), &message);
            refuses(scene.update([Change::mask(0, 0), Change::poses(0, &poses)]), &message);
        }
        let huge = [Transform::scale([1e300; 3])];
        scene.update([Change::poses(0, &huge)]).unwrap();
        let message = "`poses` row 0: the pose takes a coordinate beyond the range of f64";
        refuses(scene.update([Change::centers(0, [1e9; 3])]), message);
        assert_eq!(
            (scene.object_count(), scene.any_one(Rays::new([0.0; 3], UP))),
            (1, Ok(true)),
            "{name}"
        );
    }
    let flat = [Transform::IDENTITY, Transform::scale([1.0, 1.0, 0.0])];
    refuses(Lidar::new([0.0], 4).rays_from::<f32>(&flat), "`poses` row 1: the pose flattens space");
}

#[test]
fn masks_and_worlds_go_with_their_poses() {
    let mut scene =
        Scene::new([ball().instances(Poses::new(&[STILL; 2]).masks(&[1, 2])), ball()]).unwrap();
    let message = "object 0: `masks` must be given again when the number of poses changes";
    refuses(scene.update([Change::poses(0, &[STILL; 3])]), message);
    refuses(
        scene.update([Change::instance_worlds(0, &[1; 3])]),
        "object 0: `worlds` has 3 rows, but 2 are expected",
    );
    refuses(
        scene.update([Change::poses(1, &[STILL])]),
        "object 1: `poses` can only change an object that has instances",
    );
    scene.update([Change::poses(0, &[STILL; 2])]).unwrap();
    assert_eq!(
        scene.closest_one(Rays::new([0.0; 3], UP).masks(2)).unwrap().map(|hit| hit.instance),
        Some(1)
    );
}

#[test]
fn a_scene_with_worlds_needs_them_in_every_query() {
    let message = "`worlds` must be given, since the scene has worlds";
    for (_, engine) in engines() {
        let mut scene = engine.scene([ball(), ball().world(3)]).unwrap();
        let (points, movers) = ([[0.0; 3]; 9], Movers::spheres([0.0; 3], 1.0));
        refuses(scene.closest(&Rays::new(&points, UP)), message);
        refuses(scene.any(&Rays::new([0.0; 3], UP)), message);
        refuses(scene.count_one(Rays::new([0.0; 3], UP)), message);
        refuses(scene.contains(&points), message);
        refuses(scene.nearest(&points), message);
        refuses(scene.slide(&movers, UP, Default::default()), message);
        scene.remove(1).unwrap();
        assert!(scene.nearest(&points).is_ok());
    }
    let shapes = bulkcast::Shapes::spheres(UP, 1.0);
    refuses(
        bulkcast::pairs(&Rays::new(UP, UP).worlds(0), &shapes),
        "`worlds` applies to scenes, not to pairs",
    );
}

#[test]
fn what_is_named_has_to_exist() {
    for (_, engine) in engines() {
        let mut scene = engine.scene([ball(), ball().instances(&[STILL; 2])]).unwrap();
        scene.remove(0).unwrap();
        refuses(scene.remove(0), "`object` row 0: object 0 has been removed");
        refuses(scene.remove(2), "`object` row 0: index 2 is out of range (there are 2)");
        refuses(
            scene.update([Change::mask(1, 1), Change::mask(0, 1)]),
            "`changes` row 1: object 0 has been removed",
        );
        let (points, objects) = ([[0.0_f32; 3]; 6], [1, 1, 1, 1, 1, 0]);
        let (rays, query) = (Rays::new(&points, [0.0_f32, 0.0, 1.0]), PointQuery::new(&points));
        let message = "`ignore_objects` row 5: object 0 has been removed";
        refuses(scene.any(&rays.ignore_objects(&objects)), message);
        refuses(scene.contains(query.ignore_objects(&objects)), message);
        refuses(scene.nearest(query.ignore_objects(&objects)), message);
        refuses(scene.overlaps(&Movers::spheres(&points, 1.0).ignore_objects(&objects)), message);
        let message = "`ignore_instances` row 0: index 2 is out of range (there are 2)";
        refuses(scene.closest(&rays.ignore_in(1, 0).ignore_instances(2)), message);
        refuses(
            scene.instance_pairs(&rays, 1, 2, 0),
            "`instances` row 0: index 2 is out of range (there are 2)",
        );
        assert_eq!(
            (scene.shape(0, 0), scene.instance_count(0), scene.instance_count(1)),
            (None, None, Some(2))
        );
    }
}

#[test]
fn pairs_among_instances_must_name_them() {
    let scene = Scene::new([ball().instances(&[STILL; 2])]).unwrap();
    let ray = Rays::new([0.0; 3], UP);
    let message = "`instances` must be given to `instance_pairs`, since the scene has some";
    refuses(scene.pairs(&ray, 0, 0), message);
    assert_eq!(scene.instance_pairs(&ray, 0, 1, 0).unwrap().get(0).map(|hit| hit.t), Some(3.0));
}
