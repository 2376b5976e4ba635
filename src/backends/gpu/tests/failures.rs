//! What a device cannot do is an error.

use super::sample::{Twins, points, soup};
use super::{Budget, Gpu, gpu_on_budget, open, small_gpu};
use crate::{Change, Engine, Error, Object, Rays, Shapes};

#[test]
fn low_limits_are_named() {
    let limits = wgpu::Limits { max_compute_workgroup_size_x: 32, ..Default::default() };
    let (device, queue) = open(limits);
    let error = Gpu::with_device(device, queue).unwrap_err();
    assert!(matches!(&error, Error::Unavailable(text) if text.contains("workgroup_size_x")));
}

#[test]
fn a_scene_beyond_the_limits_is_too_large() {
    let error =
        Engine::from(small_gpu(4096, 1)).scene([Object::soup(&soup(200, 0.1))]).unwrap_err();
    assert!(matches!(&error, Error::TooLarge(text) if text.contains("4096")), "{error}");
}

#[test]
fn a_lost_device_fails_every_call() {
    let gpu = small_gpu(1 << 20, 100);
    let (engine, origins) = (Engine::from(gpu.clone()), points(1, 100));
    let (ball, rays) = (Object::spheres([0.5_f32; 3], 0.3_f32), Rays::new(&origins, [1.0_f32; 3]));
    let mut scene = engine.scene([ball]).unwrap();
    let mut hits = scene.closest(&rays).unwrap();
    gpu.link.latest().device.destroy();
    let errors = [
        // The first has its shader and buffers already, and the next have not.
        scene.closest_into(&rays, &mut hits).unwrap_err(),
        scene.count(&rays).unwrap_err(),
        scene.nearest(&origins).unwrap_err(),
        engine.pairs(&rays, &Shapes::spheres([0.0_f32; 3], 1.0_f32)).unwrap_err(),
        engine.scene([ball]).unwrap_err(),
        scene.update([Change::mask(0, 2)]).unwrap_err(),
        scene.closest(&rays).unwrap_err(),
    ];
    assert!(errors.iter().all(|error| matches!(error, Error::Device(_))), "{errors:?}");
    assert!(hits.is_empty());
}

#[test]
fn errors_and_panics_of_wgpu_are_caught() {
    let gpu = gpu_on_budget(Budget::default());
    let context = gpu.link.latest();
    let refused = context.guard(|| Ok(context.buffer(4, wgpu::BufferUsages::MAP_WRITE)));
    assert!(matches!(refused, Err(Error::Device(_))));
    let panicked = context.guard::<()>(|| std::panic::resume_unwind(Box::new("hung".to_string())));
    assert_eq!(panicked, Err(Error::Device("hung".into())));
    Twins::mixed(gpu, 5).agree(10);
}

#[test]
fn an_insertion_that_does_not_fit_leaves_the_scene_and_its_clone_as_they_were() {
    let (small, large, origins) = (soup(10, 0.5), soup(200, 0.1), points(1, 30));
    let rays = Rays::segments(&origins, [0.5_f32; 3]);
    for has_clone in [false, true] {
        let mut scene = Engine::from(small_gpu(4096, 1)).scene([Object::soup(&small)]).unwrap();
        let (clone, before) = (has_clone.then(|| scene.clone()), scene.count(&rays).unwrap());
        assert!(before.iter().any(|&count| count > 0));
        assert!(matches!(scene.insert(Object::soup(&large)), Err(Error::TooLarge(_))));
        for scene in clone.iter().chain([&scene]) {
            assert_eq!(scene.count(&rays).unwrap()[..], before[..]);
        }
        assert_eq!(scene.insert(Object::soup(&small)), Ok(1));
        let after = scene.count(&rays).unwrap();
        assert!(after.iter().zip(before.iter()).all(|(after, before)| *after == 2 * before));
    }
}
