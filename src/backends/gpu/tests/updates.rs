//! What a change of a scene sends, and the room that it takes.

use super::sample::{Twins, points, soup};
use super::{SHARED, small_gpu};
use crate::backends::gpu::DeviceScene;
use crate::scene::{Replacements, SceneData};
use crate::{Change, Details, Object, Rays, Shapes, Transform};

/// Returns the bytes that were sent.
fn apply(
    (data, scene): &mut (SceneData, DeviceScene),
    plan: impl FnOnce(&SceneData) -> Replacements,
) -> usize {
    data.apply(plan(data), crate::error::GO_ON, &mut |_| Ok(())).unwrap();
    scene.write(data).unwrap()
}

fn send(both: &mut (SceneData, DeviceScene), change: Change) -> usize {
    apply(both, |data| data.plan(&mut [change].into_iter(), crate::error::GO_ON).unwrap())
}

fn upload(objects: &[Object]) -> (SceneData, DeviceScene) {
    let data = SceneData::build(objects, crate::error::GO_ON).unwrap();
    let scene = SHARED.upload(&data).unwrap();
    (data, scene)
}

#[test]
fn an_update_sends_only_what_has_changed() {
    let (large, small) = (soup(5000, 0.05), soup(10, 0.05));
    let both = &mut upload(&[Object::soup(&large), Object::soup(&small)]);
    assert_eq!(send(both, Change::mask(1, 2)), 2 * size_of::<u32>());
    for _ in 0..2 {
        let bytes = send(both, Change::shapes(1, Shapes::soup(&small)));
        assert!((840..3000).contains(&bytes), "ten triangles and their nodes: {bytes}");
    }
    assert!(send(both, Change::shapes(0, Shapes::soup(&large))) > 5000 * 48);
}

#[test]
fn one_object_among_many_instances_sends_its_way_to_the_root() {
    let (small, places) = (soup(10, 0.001), points(1, 20_000));
    let poses: Vec<_> = places.into_iter().map(Transform::translation).collect();
    let both = &mut upload(&[Object::soup(&small).instances(&poses), Object::soup(&small)]);
    // The first gives it a pose, and a place in the top level.
    send(both, Change::transform(1, Transform::IDENTITY));
    let bytes = send(both, Change::transform(1, Transform::translation([0.01; 3])));
    assert!((224..3000).contains(&bytes), "{bytes}");
    let bytes = apply(both, |data| data.plan_insert(&Object::soup(&small)).unwrap().0);
    assert!(bytes < 5000, "{bytes}");
}

#[test]
fn the_room_of_what_is_removed_is_used_again() {
    let (triangles, mut twins) = (soup(40, 0.3), Twins::mixed(small_gpu(16_384, 4), 20));
    for round in 0..30 {
        for scene in [&mut twins.tested, &mut twins.reference] {
            let indices = [10 + round, 40 - round]
                .map(|len| scene.insert(Object::soup(&triangles[..len])).unwrap());
            indices
                .into_iter()
                .filter(|_| round < 29)
                .for_each(|index| scene.remove(index).unwrap());
        }
    }
    twins.agree(200);
}

#[test]
fn the_host_works_out_the_values_if_the_geometry_has_no_room() {
    // Its trees take 48 bytes a triangle, and its numbers 72.
    let triangles: Vec<_> =
        soup(70, 0.4).into_iter().map(|it| it.map(|at| at.map(f64::from))).collect();
    let Twins { tested, reference } = Twins::new(small_gpu(4096, 1), &[Object::soup(&triangles)]);
    let (twins, starts) =
        (Twins { tested: tested.with_precision(crate::Precision::F32), reference }, points(1, 300));
    let rays = Rays::new(&starts, [1.0_f32; 3]);
    assert!(twins.agree_on_rays(&rays)[0].host_finished < 30);
    assert!(twins.agree_on_rays(&rays.details(Details::ALL))[0].host_finished > 60);
    assert_eq!(twins.agree_on_points((&starts).into())[1].host_finished, 300);
}
