//! Poses of every sort.

use bulkcast::{Details, Object, Rays, Scene, Side, Transform};
use fastrand::Rng;

use super::compare::{Reference, scenes};
use super::things::{Geometry, Thing, point, rotation};
use crate::support::{engines, seeds};

/// Checks scenes from `make`, whose primitives are about `size` apart.
fn check(rounds: usize, size: f64, make: impl Fn(&mut Rng) -> Vec<Thing>) {
    let mut hits = 0;
    for seed in seeds(rounds) {
        let rng = &mut Rng::with_seed(seed as u64);
        let things = make(rng);
        let (scenes, mut reference) = (scenes(&things), Reference::of(&things));
        reference.size = size;
        hits += reference.check(&scenes, rng, 160, &format!("seed {seed}"));
        let totals = |it: &Scene| {
            (
                it.bounds(),
                it.triangle_count(),
                it.sphere_count(),
                it.box_count(),
                it.capsule_count(),
            )
        };
        assert_eq!(totals(&scenes[0].1), totals(reference.scene()), "seed {seed}");
    }
    assert!(hits > 30 * rounds, "{hits} hits prove little");
}

fn kinds(rng: &mut Rng) -> [Geometry; 5] {
    [
        Geometry::torus(6),
        Geometry::slivers(rng),
        Geometry::spheres(rng, 20),
        Geometry::boxes(rng, 20),
        Geometry::capsules(rng, 20),
    ]
}

/// Each kind under some poses, which end with `last`.
fn posed(rng: &mut Rng, last: Transform) -> Vec<Thing> {
    let thing = |geometry: Geometry| {
        let poses: Vec<_> = (0..5).map(|_| geometry.pose(rng, 3.0).then(last)).collect();
        Thing::posed(geometry, poses)
    };
    kinds(&mut Rng::with_seed(1)).map(thing).into()
}

#[test]
fn turned_mirrored_and_unequally_scaled() {
    check(3, 1.0, |rng| {
        let mut things = posed(rng, Transform::IDENTITY);
        things[0].transform = Some(rotation(rng));
        things[3].transform = Some(Transform::translation(point(rng, 1.0)));
        things.insert(1, Geometry::grid(5).map(|at| at.map(|it| 4.0 * it)).into());
        things
    });
}

#[test]
fn at_survey_coordinates_and_beyond() {
    for offset in [[5e5, 5.4e6, 300.0], [3e11, -1e12, 0.0], [1e15; 3]] {
        check(1, 1.0, |rng| posed(rng, Transform::translation(offset)));
    }
}

#[test]
fn geometry_at_survey_coordinates_posed_to_the_origin() {
    let offset = [5e5, 5.4e6, 300.0];
    check(2, 1.0, |rng| {
        let mut things = posed(rng, Transform::IDENTITY);
        for thing in &mut things[..3] {
            thing.transform = Some(Transform::translation(offset));
            let back = Transform::translation(offset.map(|it| -it));
            thing.poses.iter_mut().flatten().for_each(|pose| *pose = back.then(*pose));
        }
        things
    });
}

#[test]
fn huge_and_tiny() {
    for size in [1e-290, 1e-40, 1e55, 1e290] {
        check(1, size, |rng| posed(rng, Transform::scale([size; 3])));
    }
}

#[test]
fn singular_and_nearly_so() {
    check(2, 1.0, |rng| {
        let flattened = |thickness: f64| {
            let flat = rotation(rng).then(Transform::scale([1.0, thickness, 1.0]));
            let pose = if rng.bool() { flat } else { flat.then(rotation(rng)) };
            pose.then(Transform::translation(point(rng, 2.0)))
        };
        let poses = [0.0, 1e-300, -1e-17, 1e-12, 1e-9, -1e-8, 1e-6, 1e-4, 1e-2].map(flattened);
        let nothing = Transform::scale([0.0; 3]);
        vec![
            Thing::posed(Geometry::torus(5), poses.into_iter().chain([nothing])),
            Thing::posed(Geometry::spheres(rng, 3), [nothing]),
            Thing::posed(Geometry::boxes(rng, 9), [Transform::scale([1.0, 0.0, 1.0]), nothing]),
        ]
    });
}

#[test]
fn repeated_poses_tie_by_object_and_then_instance() {
    check(2, 1.0, |rng| {
        let (grid, pose) = (Geometry::grid(4), rotation(rng));
        let tiles = [0.0, 2.0, 0.0, 1.0].map(|x| Transform::translation([x, 0.0, 0.0]));
        let ring = Thing::posed(Geometry::torus(4), [pose, Transform::IDENTITY, pose]);
        let plain = Thing { transform: Some(pose), ..Geometry::torus(4).into() };
        vec![Thing::posed(grid.clone(), tiles), ring.clone(), grid.into(), plain, ring]
    });
}

#[test]
fn many_instances_and_batches_of_several_tiles() {
    let rng = &mut Rng::with_seed(7);
    let things = [Geometry::torus(3), Geometry::spheres(rng, 2)].map(|geometry| {
        let poses: Vec<_> = (0..300).map(|_| geometry.pose(rng, 25.0)).collect();
        Thing::posed(geometry, poses)
    });
    assert!(Reference::of(&things).check(&scenes(&things), rng, 1200, "many") > 300);
}

#[test]
fn two_mirrors_cancel() {
    let (corners, mirror) =
        ([[[0.0, 0.0, 0.0], [4.0, 0.0, 0.0], [0.0, 4.0, 0.0]]], Transform::scale([-1.0, 1.0, 1.0]));
    let poses = [mirror, Transform::IDENTITY];
    for (name, engine) in engines() {
        let scene =
            engine.scene([Object::soup(&corners).transform(mirror).instances(&poses)]).unwrap();
        let origins = [[1.0, 2.0, 1.0], [-1.0, 2.0, 1.0]].repeat(20);
        let hits =
            scene.closest(&Rays::new(&origins, [0.0, 0.0, -1.0]).details(Details::ALL)).unwrap();
        for (row, hit) in hits.iter().map(Option::unwrap).enumerate() {
            let expected = (row as u32 % 2, Side::Front, Some([0.25, 0.5]), Some([0.0, 0.0, 1.0]));
            assert_eq!((hit.instance, hit.side, hit.uv, hit.normal), expected, "{name}");
        }
    }
}

#[test]
fn more_placed_triangles_than_32_bits_can_count() {
    let poses: Vec<_> =
        (0..60_000).map(|at| Transform::translation([3.0 * f64::from(at), 0.0, 0.0])).collect();
    let scene = Scene::new([Geometry::grid(200).object().instances(&poses)]).unwrap();
    assert_eq!(scene.triangle_count() as u64, 4_800_000_000);
    assert!(scene.memory_bytes() < 30 << 20, "{} bytes", scene.memory_bytes());
    let hit =
        scene.closest_one(Rays::new([179_997.999, 0.998, 1.0], [0.0, 0.0, -1.0])).unwrap().unwrap();
    assert_eq!((hit.instance, hit.primitive), (59_999, 79_998));
}

#[test]
fn geometry_and_rays_in_f32() {
    let rng = &mut Rng::with_seed(2);
    let narrow = |at: [f64; 3]| at.map(|it| it as f32);
    let Geometry::Mesh(vertices, faces) = Geometry::torus(6) else { unreachable!() };
    let poses: Vec<_> = (0..40).map(|_| Geometry::torus(6).pose(rng, 3.0)).collect();
    let vertices: Vec<_> = vertices.into_iter().map(narrow).collect();
    let mesh = Object::mesh(&vertices, &faces);
    let written = Scene::new(poses.iter().map(|&pose| mesh.transform(pose))).unwrap();
    let corner = |at: usize| poses[at % 40].apply(vertices[at % 36].map(f64::from));
    let ends: Vec<_> = (0..2000).map(corner).map(narrow).collect();
    let starts: Vec<_> = ends.iter().map(|_| narrow(point(rng, 5.0))).collect();
    let rays = Rays::segments(&starts, &ends).tmax(2.0_f32);
    let expected = written.all(&rays).unwrap();
    for (name, engine) in engines() {
        let mut scene = engine.scene([mesh.instances(&poses), mesh.mask(0)]).unwrap();
        let found = scene.all(&rays).unwrap();
        assert_eq!(found.offsets(), expected.offsets(), "{name}");
        assert_eq!(found.hits().instances(), expected.hits().objects(), "{name}");
        assert_eq!(found.hits().primitives(), expected.hits().primitives(), "{name}");
        assert_eq!(scene.precision(), bulkcast::Precision::F64);
        scene.remove(0).unwrap();
        assert_eq!(scene.precision(), bulkcast::Precision::F32);
    }
}

#[test]
fn a_sphere_that_reaches_beyond_f64_until_it_is_posed() {
    let (ball, poses) =
        (Object::spheres([1.5e308, 0.0, 0.0], 1e308), [Transform::scale([1e-10; 3])]);
    let ray = Rays::new([2.2e298, 0.0, 5e298], [0.0, 0.0, -1e298]);
    for (name, engine) in engines() {
        assert!(engine.scene([ball.instances(&poses)]).unwrap().any(&ray).unwrap()[0], "{name}");
    }
}

#[test]
fn bounds_hold_what_a_pose_all_but_flattens() {
    let rng = &mut Rng::with_seed(3);
    let grid = Geometry::grid(30)
        .map(|[x, y, _]| [x, y, (1.0 - x * x) * (1.0 - y * y) * (rng.f64() - 0.5)]);
    let (mesh, poses) = (grid.object(), [Transform::scale([1.0, 1.0, 1e-60])]);
    let bounds = |object| Scene::new([object]).unwrap().bounds();
    assert_eq!(bounds(mesh.instances(&poses)), bounds(mesh.transform(poses[0])));
}

#[test]
fn an_object_that_is_moved_twice_in_one_update_ends_at_its_last_pose() {
    let (ball, up) = (Object::spheres([0.0; 3], 1.0), Rays::new([0.0; 3], [0.0, 0.0, 1.0]));
    let to = |z: f64| bulkcast::Change::transform(0, Transform::translation([0.0, 0.0, z]));
    for (name, engine) in engines() {
        let mut scene = engine.scene([ball, ball.mask(0), ball.mask(0)]).unwrap();
        for heights in [[5.0, 6.0], [1e6, 1e9], [9.0, 4.0]] {
            scene.update(heights.map(to)).unwrap();
            let crossings = scene.all(&up).unwrap();
            assert_eq!(crossings.hits().get(0).unwrap().t, heights[1] - 1.0, "{name}");
            assert_eq!(crossings.hits().len(), 2, "{name}");
        }
        scene.update([to(7.0), to(f64::NAN)]).unwrap_err();
        assert_eq!(scene.closest_one(up).unwrap().unwrap().t, 3.0, "{name}");
    }
}

#[test]
fn a_change_may_not_take_an_unused_vertex_out_of_range() {
    let vertices = [[0.0; 3], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [1e308; 3]];
    let mut scene = Scene::new([Object::mesh(&vertices, &[[0, 1, 2]])]).unwrap();
    scene.update([bulkcast::Change::transform(0, Transform::scale([10.0; 3]))]).unwrap_err();
}
