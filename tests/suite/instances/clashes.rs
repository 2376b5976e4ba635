//! Instances against each other.

use bulkcast::{MeshQuery, Object, Scene, Transform};
use fastrand::Rng;

use super::compare::{Reference, scenes};
use super::things::{Geometry, Thing};
use crate::support::scenes::cube;
use crate::support::{indexed, seeds};

#[test]
fn clashes_are_those_of_the_written_out_scene() {
    let mut total = 0;
    for seed in seeds(8) {
        let rng = &mut Rng::with_seed(seed as u64);
        let things = [(); 3].map(|()| {
            let geometry = Geometry::any(rng);
            let poses = [(); 3].map(|()| geometry.pose(rng, 2.0));
            Thing::posed(geometry, poses)
        });
        let clearance = [0.0, 0.5, f64::INFINITY][seed % 3];
        total += Reference::of(&things).check_clashes(
            &scenes(&things),
            clearance,
            &format!("seed {seed}"),
        );
    }
    assert!(total > 100, "{total} clashes prove little");
}

#[test]
fn intersections_are_those_of_the_written_out_meshes() {
    let (rng, torus) = (&mut Rng::with_seed(1), Geometry::torus(9));
    let poses = [(); 4].map(|()| torus.pose(rng, 0.3));
    let (things, mut total) = ([Thing::posed(torus, poses)], 0);
    let reference = Reference::of(&things);
    for (engine, scene) in scenes(&things) {
        for [a, b] in [[0, 1], [2, 1], [3, 0], [3, 3]] {
            let [first, second] = [a, b].map(|it| MeshQuery::new(0).instance(it));
            let expected = reference.scene().intersections(a, b).unwrap();
            assert_eq!(scene.intersections(first, second).unwrap()[..], expected[..], "{engine}");
            assert_eq!(
                scene.self_intersections(first).unwrap()[..],
                reference.scene().self_intersections(a).unwrap()[..]
            );
            total += usize::from(a != b) * expected.len();
        }
    }
    assert!(total > 0);
}

#[test]
fn pairs_in_different_worlds_are_left_out() {
    let (ball, poses) = (Object::spheres([0.0; 3], 1.0), [Transform::IDENTITY; 3]);
    let scene = Scene::new([
        ball.world(0),
        ball.world(1),
        ball.mask(0).instances(&poses[..1]),
        ball.world(1),
    ])
    .unwrap();
    let found: Vec<_> = scene.clashes(0.0).unwrap().iter().map(|it| it.objects).collect();
    assert_eq!(found, [[0, 2], [1, 2], [1, 3], [2, 3]]);
}

#[test]
fn stacked_instances_touch_until_one_sinks() {
    let (vertices, faces) = indexed(&cube([0.0; 3], 1.0));
    let poses = [0.0, 1.0, 2.0_f64.next_down()].map(|z| Transform::translation([0.25, 0.0, z]));
    let clashes = Scene::new([Object::mesh(&vertices, &faces).instances(&poses)])
        .unwrap()
        .clashes(0.0)
        .unwrap();
    let found: Vec<_> = clashes.iter().map(|it| (it.instances, it.overlap)).collect();
    assert_eq!(found, [([0, 1], false), ([1, 2], true)]);
}
