//! The automatic choice, with whatever adapter is here standing in for a fast GPU.

use std::sync::LazyLock;

use super::offload::Offload;
use super::timings::Device;
use crate::api::Backend;
use crate::backends::gpu::Gpu;
use crate::backends::gpu::tests::sample::{Twins, assert_same_hits, points};
use crate::backends::gpu::tests::{SHARED, destroy, fail_at_read, small_gpu};
use crate::{BackendKind, Change, Engine, MoverMesh, Movers, Object, Rays, Scene, Shapes};

impl Backend for Offload {
    fn engine(&self) -> Engine {
        (*self).into()
    }
}

fn from_100_rows(gpu: fn() -> Option<&'static Gpu>) -> Offload {
    Offload {
        least_rows: 100,
        choose: |_, _, rows| (Device::Gpu, rows),
        favours_gpu: |_, _| true,
        gpu,
    }
}

/// For each query, whether the GPU answered it.
fn on_gpu(twins: &Twins, rows: usize) -> [bool; 6] {
    twins.agree(rows).map(|report| report.backend == BackendKind::Gpu)
}

fn sweeps_on_gpu(twins: &Twins, rows: usize) -> [bool; 3] {
    let (starts, ends) = (points(8, rows), points(9, rows));
    let reports = twins.agree_on_sweeps(&Movers::boxes(&starts, [0.02_f32; 3]), &ends);
    reports.map(|report| report.backend == BackendKind::Gpu)
}

#[test]
fn trials_divide_a_batch_without_changing_its_answers() {
    let choose = |_: &_, _, left: usize| {
        (if left.div_ceil(70) % 2 == 1 { Device::Gpu } else { Device::Cpu }, left.min(70))
    };
    let twins = Twins::mixed(Offload { choose, ..from_100_rows(|| Some(&SHARED)) }, 20);
    assert_eq!((on_gpu(&twins, 300), sweeps_on_gpu(&twins, 300)), ([true; 6], [true; 3]));
    assert_eq!(on_gpu(&twins, 130), [false; 6], "the GPU had only the last 60 rows");
    let scan = crate::Camera::pinhole([3.0; 3], [0.5; 3], 0.3).scan(20, 15).unwrap();
    assert_same_hits(&twins.tested.scan(&scan).unwrap(), &twins.reference.scan(&scan).unwrap());
    let mut origins = points(1, 300);
    for row in [290, 220, 100] {
        origins[row][0] = f32::NAN;
        let error = twins.tested.any(&Rays::new(&origins, [1.0_f32; 3])).unwrap_err();
        assert!(
            matches!(error, crate::Error::Invalid { row: named, .. } if named == row),
            "{error}"
        );
    }
}

#[test]
fn a_scene_is_tried_on_the_gpu_once_it_has_had_enough_work() {
    let offload = Offload { least_rows: 1000, gpu: || Some(&SHARED), ..Offload::TO_HARDWARE };
    let (scene, starts) = (Twins::mixed(offload, 20).tested, points(1, 20_000));
    let ask = || scene.nearest(&starts).unwrap().report().backend == BackendKind::Gpu;
    assert!(!ask());
    while scene.backend_for(starts.len()) != BackendKind::Gpu {
        assert!(!ask());
    }
    assert_eq!([ask(), ask()], [true, true]);
}

#[test]
fn small_batches_and_pairs_never_open_a_device() {
    let offload = from_100_rows(|| panic!("a device was opened"));
    assert_eq!(on_gpu(&Twins::mixed(offload, 20), 99), [false; 6]);
    let (origins, ball) = (points(1, 500), Shapes::spheres([0.5_f32; 3], 0.2_f32));
    let hits = Engine::from(offload).pairs(&Rays::new(&origins, [1.0_f32; 3]), &ball).unwrap();
    assert_ne!(hits.report().backend, BackendKind::Gpu);
}

#[test]
fn the_choice_can_be_asked_for_in_advance() {
    let twins = Twins::mixed(from_100_rows(|| Some(&SHARED)), 20);
    assert_eq!(twins.tested.backend_for(100), BackendKind::Gpu);
    assert_ne!(twins.tested.backend_for(99), BackendKind::Gpu);
    assert_eq!(twins.reference.backend_for(100), BackendKind::Scalar);

    let ball = Scene::spheres([0.0; 3], 1.0).unwrap();
    let ran = ball.any(&Rays::new([0.0; 3], [1.0; 3])).unwrap().report().backend;
    assert_eq!(ball.backend_for(1), ran);
}

#[test]
fn large_batches_of_spheres_and_boxes_are_swept_there_and_meshes_are_not() {
    let twins = Twins::mixed(from_100_rows(|| Some(&SHARED)), 20);
    assert_eq!([99, 100].map(|rows| sweeps_on_gpu(&twins, rows)), [[false; 3], [true; 3]]);
    let (corners, starts) = (points(1, 3), points(2, 100));
    let mesh = MoverMesh::new(&corners, &[[0_u32, 1, 2]]).unwrap();
    let impacts = twins.tested.sweep(&Movers::mesh(&starts, &mesh), [0.5_f32; 3]).unwrap();
    assert_ne!(impacts.report().backend, BackendKind::Gpu);
}

#[test]
fn large_batches_see_the_scene_as_last_updated() {
    let mut twins = Twins::mixed(from_100_rows(|| Some(&SHARED)), 20);
    for seed in [20, 21] {
        assert_eq!(on_gpu(&twins, 100), [true; 6]);
        for centers in [points(seed + 10, 20), points(seed, 20)] {
            twins.tested.update([Change::centers(1, &centers)]).unwrap();
            twins.reference.update([Change::centers(1, &centers)]).unwrap();
        }
    }
    assert_eq!(on_gpu(&twins, 100), [true; 6]);
}

#[test]
fn the_cpu_answers_when_the_gpu_cannot() {
    static SMALL: LazyLock<Gpu> = LazyLock::new(|| small_gpu(4096, 1));
    assert_eq!(on_gpu(&Twins::mixed(from_100_rows(|| None), 20), 100), [false; 6]);
    let offload = from_100_rows(|| Some(&SMALL));
    assert_eq!(on_gpu(&Twins::mixed(offload, 200), 100), [false; 6], "the scene does not fit");

    let [for_rays, for_points, for_sweeps] = [(); 3].map(|()| Twins::mixed(offload, 20));
    for twins in [&for_rays, &for_points, &for_sweeps] {
        assert_eq!(on_gpu(twins, 100), [true; 6]);
    }
    destroy(&SMALL);
    let reports = for_rays.agree(100);
    assert!(reports.iter().all(|report| report.backend != BackendKind::Gpu));
    assert_eq!(reports.map(|report| report.gpu_failed), [true, false, false, false, false, false]);
    assert_eq!(sweeps_on_gpu(&for_sweeps, 100), [false; 3]);
    let queries = points(1, 100);
    let [found, expected] =
        [&for_points.tested, &for_points.reference].map(|scene| scene.nearest(&queries).unwrap());
    assert_eq!(found.primitives(), expected.primitives());
    assert_ne!(found.report().backend, BackendKind::Gpu);
}

#[test]
fn the_cpu_takes_over_whichever_read_of_a_chunk_fails() {
    static OWN: LazyLock<Gpu> = LazyLock::new(|| Gpu::new().unwrap());
    let starts = points(1, 100);
    let rays = Rays::new(&starts, [1.0_f32; 3]);
    let takes_over = |&fatal: &usize| {
        let twins =
            Twins::new(from_100_rows(|| Some(&OWN)), &[Object::spheres([0.5_f32; 3], 0.3_f32)]);
        // This opens a new device in place of the lost one.
        twins.tested.closest(&rays).unwrap();
        fail_at_read(&OWN, fatal);
        let hits = twins.tested.closest(&rays).unwrap();
        assert_same_hits(&hits, &twins.reference.closest(&rays).unwrap());
        hits.report().gpu_failed
    };
    // After the list, three reads check the names, and three copy the columns.
    assert_eq!((1..).take_while(takes_over).count(), 6);
}

#[test]
fn a_change_brings_a_scene_to_the_device_that_replaces_a_lost_one() {
    static OWN: LazyLock<Gpu> = LazyLock::new(|| Gpu::new().unwrap());
    let (mut scene, starts) =
        (Twins::mixed(from_100_rows(|| Some(&OWN)), 20).tested, points(1, 100));
    let ask = |scene: &Scene| {
        let report = scene.any(&Rays::new(&starts, [1.0_f32; 3])).unwrap().report();
        (report.backend == BackendKind::Gpu, report.gpu_failed)
    };
    assert_eq!(ask(&scene), (true, false));
    destroy(&OWN);
    assert_eq!([ask(&scene), ask(&scene)], [(false, true), (false, false)]);
    scene.update([Change::mask(0, 3)]).unwrap();
    assert_eq!(ask(&scene), (true, false));
}

#[test]
fn a_device_that_fails_during_the_upload_is_reported_once() {
    static LOST: LazyLock<Gpu> = LazyLock::new(|| small_gpu(1 << 20, 100));
    destroy(&LOST);
    let reports = Twins::mixed(from_100_rows(|| Some(&LOST)), 20).agree(100);
    assert_eq!(reports.map(|report| report.gpu_failed), [true, false, false, false, false, false]);
}
