//! Worlds, masks, ignoring whole objects, the precision of results, and sensors with many poses.

use bulkcast::{
    Camera, Containment, Lidar, Motion, Movers, NONE, Object, PointQuery, Poses, Precision, Rays,
    Transform,
};
use fastrand::Rng;

use super::compare::{Reference, Sight, scenes};
use super::things::{Geometry, Point, Thing, add, point, rotation};
use crate::support::engines;

fn things(rng: &mut Rng) -> Vec<Thing> {
    let mut things: Vec<Thing> = (0..8).map(|_| Geometry::any(rng).into()).collect();
    for (at, thing) in things.iter_mut().enumerate() {
        (thing.mask, thing.world) =
            ([u32::MAX, 3, 6][at % 3], [None, None, Some(1), Some(u32::MAX)][at % 4]);
        if at >= 5 {
            thing.poses = Some((0..6).map(|_| thing.geometry.pose(rng, 2.0)).collect());
            thing.masks = Some((0..6).map(|_| [u32::MAX, 0, 1, 4, 5][rng.usize(..5)]).collect());
            thing.worlds = (at == 6).then(|| (0..6).map(|_| rng.u32(..3)).collect());
        }
    }
    things
}

#[test]
fn a_row_sees_its_world_less_what_it_ignores() {
    let rng = &mut Rng::with_seed(0);
    let things = things(rng);
    let scenes = scenes(&things);
    let hidden = [None, Some((0, NONE)), Some((5, NONE)), Some((5, 2)), Some((2, 0)), None];
    for (world, hidden) in [1, 0, 1, u32::MAX, 1, 9].into_iter().zip(hidden) {
        let sight = Sight { world: Some(world), hidden };
        let hits = Reference::new(things.iter().map(Some), sight).check(
            &scenes,
            rng,
            80,
            &format!("{sight:?}"),
        );
        assert!(hits > 15, "{sight:?}");
    }
}

#[test]
fn whole_objects_are_ignored_on_one_level_too() {
    let rng = &mut Rng::with_seed(1);
    let things: Vec<Thing> =
        vec![Geometry::torus(5).into(), Geometry::grid(3).into(), Geometry::boxes(rng, 9).into()];
    for object in 0..3 {
        let sight = Sight { world: None, hidden: Some((object, NONE)) };
        assert!(
            Reference::new(things.iter().map(Some), sight).check(&scenes(&things), rng, 80, "flat")
                > 15
        );
    }
}

#[test]
fn each_row_has_its_own_world_and_ignores_its_own() {
    let rng = &mut Rng::with_seed(2);
    let (things, rows) = (things(rng), 5000);
    let ends: Vec<_> = (0..rows).map(|_| point(rng, 2.0)).collect();
    let worlds: Vec<_> = (0..rows).map(|_| rng.u32(..3)).collect();
    let objects: Vec<_> = (0..rows).map(|_| [NONE, 0, 5, 6][rng.usize(..4)]).collect();
    let instances: Vec<_> =
        objects.iter().map(|&it| if it == 6 { rng.u32(..6) } else { NONE }).collect();
    let (scenes, eye) = (scenes(&things), [5.0, 1.0, 2.0]);
    let alone = |row: usize| {
        let ray = Rays::segments(eye, ends[row]).worlds(worlds[row]).ignore_objects(objects[row]);
        let hit = scenes[0].1.closest_one(ray.ignore_instances(instances[row])).unwrap();
        hit.map(|it| (it.object, it.instance, it.primitive))
    };
    let expected: Vec<_> = (0..rows).map(alone).collect();
    assert!(expected.iter().flatten().count() > 500);
    let rays = Rays::segments(eye, &ends)
        .worlds(&worlds)
        .ignore_objects(&objects)
        .ignore_instances(&instances);
    for (name, scene) in &scenes {
        let hits = scene.closest(&rays).unwrap();
        assert!(
            hits.iter()
                .map(|hit| hit.map(|it| (it.object, it.instance, it.primitive)))
                .eq(expected.clone()),
            "{name}"
        );
        let misses = |column: &[u32]| column.iter().map(|&it| it == NONE).collect::<Vec<_>>();
        assert_eq!(misses(hits.instances().unwrap()), misses(hits.primitives()), "{name}");
    }
}

#[test]
fn each_instance_is_a_solid_of_its_own() {
    let (ring, poses) = (Geometry::torus(6), [Transform::IDENTITY; 2]);
    for (name, engine) in engines() {
        let scene = engine.scene([ring.object().instances(&poses)]).unwrap();
        let place = |points: PointQuery| scene.contains(points).unwrap()[0];
        let inside = PointQuery::new([0.9, 0.1, 0.0]);
        assert_eq!(
            [inside, inside.ignore_instances(1)].map(place),
            [Containment::Inside; 2],
            "{name}"
        );
        assert_eq!(place(inside.ignore_objects(0)), Containment::Outside, "{name}");
        assert!(scene.contains(inside.ignore(0)).unwrap().report().ambiguous_ignore, "{name}");
    }
}

#[test]
fn a_free_mover_stays_free_in_f32() {
    let rng = &mut Rng::with_seed(3);
    let (wall, turn) = (Geometry::grid(2).map(|at| at.map(|it| 9.0 * it)), rotation(rng));
    let [starts, targets] = [2.0, -2.0].map(|z| -> Vec<Point> {
        (0..200).map(|_| turn.apply(add(point(rng, 1.0), [0.0, 0.0, z]))).collect()
    });
    let starts: Vec<_> = starts.iter().map(|at| at.map(|it| it as f32)).collect();
    for (name, engine) in engines() {
        let exact = engine.scene([wall.object().transform(turn)]).unwrap();
        let scene = exact.clone().with_precision(Precision::F32);
        let (movers, rays) = (Movers::spheres(&starts, 0.3), Rays::segments(&starts, &targets));
        let moves = scene.slide(&movers, &targets, Motion::new()).unwrap();
        assert_eq!((moves.ends().precision(), scene.precision()), (Precision::F32, Precision::F32));
        assert!(moves.iter().all(|it| it.impact.is_some()), "{name}");
        assert!(
            !exact.overlaps(&Movers::spheres(moves.ends(), 0.3)).unwrap().contains(&true),
            "{name}"
        );

        let [narrow, wide] = [&scene, &exact].map(|it| it.sweep(&movers, &targets).unwrap());
        let is_just_before = |row| {
            (0.0..1e-7).contains(&(wide.t().get(row).unwrap() - narrow.t().get(row).unwrap()))
        };
        assert!((0..200).all(is_just_before), "{name}");
        let [narrow, wide] = [&scene, &exact].map(|it| it.closest(&rays).unwrap());
        assert_eq!(
            (narrow.primitives(), narrow.t().precision()),
            (wide.primitives(), Precision::F32),
            "{name}"
        );
        let bounces = scene.bounce_origins(&rays, &narrow).unwrap();
        assert!(
            !exact.any(&Rays::segments(&starts, bounces.points())).unwrap().contains(&true),
            "{name}"
        );

        let unheld = Movers::spheres(&[[0.5, 0.0, 9.0], [0.1, 0.0, 9.0]], 0.3);
        let message = "`centers` row 1: 0.1 is not an f32 number, as the results are";
        assert_eq!(
            scene.move_to(&unheld, [0.0; 3], Motion::new()).unwrap_err().to_string(),
            message
        );
        assert_eq!(scene.push_out(&unheld).unwrap_err().to_string(), message);
    }
}

#[test]
fn sensors_take_many_poses_each_in_its_world() {
    let rng = &mut Rng::with_seed(4);
    let poses = [(); 3].map(|()| rotation(rng).then(Transform::translation(point(rng, 1.0))));
    let (lidar, placed) = (Lidar::even(3, -0.2, 0.2, 5), Poses::new(&poses).worlds(&[7, 2, 7]));
    let scans = lidar.rays_from::<f32>(placed).unwrap();
    let each = poses.map(|pose| lidar.rays::<f32>(&pose).unwrap());
    assert_eq!(scans.origins, each.each_ref().map(|it| &it.origins[..]).concat());
    assert_eq!(scans.directions, each.each_ref().map(|it| &it.directions[..]).concat());
    assert_eq!(scans.worlds, Some([[7; 15], [2; 15], [7; 15]].concat()));

    let camera = |pose: Transform| {
        let eye = pose.apply([0.0; 3]);
        let up = add(pose.apply([0.0, 0.0, 1.0]), eye.map(|it| -it));
        Camera::orthographic(eye, pose.apply([1.0, 0.0, 0.0]), 2.0).up(up)
    };
    let pictures = camera(Transform::IDENTITY).rays_from::<f64>(3, 2, placed).unwrap();
    let last = camera(poses[2]).rays::<f64>(3, 2).unwrap();
    for (found, expected) in
        [(&pictures.origins, last.origins), (&pictures.directions, last.directions)]
    {
        assert!(
            found[12..].concat().iter().zip(expected.concat()).all(|(a, b)| (a - b).abs() < 1e-12)
        );
    }
    let scene = bulkcast::Scene::new([Object::spheres([0.0; 3], 9.0).world(2)]).unwrap();
    assert_eq!(
        scene.any(&pictures.rays()).unwrap()[..],
        [[false; 6], [true; 6], [false; 6]].concat()
    );
}
