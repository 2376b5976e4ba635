//! Chunks, full lists, full stacks and spent steps change no answer.

use super::sample::{Twins, assert_same_hits, nudged, points, soup};
use super::{Budget, SHARED, gpu_on_budget, small_gpu};
use crate::backends::Scalar;
use crate::{BackendKind, Change, Engine, Error, Object, PointQuery, Rays, Shapes, Sides};

/// Triangles across the x axis, one at each of `places`.
fn walls(places: impl Iterator<Item = f32>) -> Vec<[[f32; 3]; 3]> {
    places.map(|x| [[x, -1.0, -1.0], [x, 4.0, -1.0], [x, -1.0, 4.0]]).collect()
}

#[test]
fn the_shaders_decide_nearly_every_random_row() {
    let [reports @ .., _nearest] = Twins::mixed(SHARED.clone(), 300).agree(5000);
    for report in reports {
        assert_eq!(report.backend, BackendKind::Gpu);
        assert!(report.refined < 50, "{reports:?}");
    }
}

#[test]
fn batches_split_at_the_limits_of_a_tiny_device() {
    // A chunk is one workgroup of 64 rows at most, and fewer if their candidates fill 4 KiB.
    let twins = Twins::mixed(small_gpu(4096, 1), 40);
    for rows in [0, 1, 63, 64, 65, 128, 129, 1100] {
        twins.agree(rows);
    }
    let (starts, ends) = (points(1, 300), points(2, 300));
    let masks: Vec<u32> = (0..300).map(|row| row % 8).collect();
    let (objects, ignored): (Vec<u32>, Vec<u32>) = (0..300).map(|row| (row % 3, row % 40)).unzip();
    let rays = Rays::segments(&starts, &ends).masks(&masks).ignore_in(&objects, &ignored);
    for sides in [Sides::Both, Sides::Front, Sides::Back] {
        twins.agree_on_rays(&rays.sides(sides).tmin(0.1_f32).solid(true));
    }
    twins.agree_on_points(PointQuery::new(&starts).masks(&masks).max_distance(0.1_f32));
}

#[test]
fn pairs_split_at_the_limits_of_a_tiny_device() {
    let (engine, reference) = (Engine::from(small_gpu(2048, 1)), Engine::from(Scalar::new()));
    let (starts, ends, mins, triangles) =
        (points(5, 500), points(6, 500), points(7, 500), soup(500, 1.0));
    let (rays, maxs) = (Rays::segments(&starts, &ends), nudged(&mins, 8, 0.5));
    for shapes in
        [Shapes::soup(&triangles), Shapes::spheres(&mins, 0.3_f32), Shapes::boxes(&mins, &maxs)]
    {
        let hits = engine.pairs(&rays, &shapes).unwrap();
        assert_same_hits(&hits, &reference.pairs(&rays, &shapes).unwrap());
        assert!(hits.report().refined < 5 && hits.iter().any(|hit| hit.is_some()));
    }
}

#[test]
fn the_lowest_bad_row_is_named_whatever_its_chunk() {
    let gpu = small_gpu(4096, 1);
    let (scene, engine) = (Twins::mixed(gpu.clone(), 10).tested, Engine::from(gpu));
    let mut origins = points(1, 400);
    for lowest in [399, 200, 64, 63, 0] {
        origins[lowest][1] = f32::NAN;
        let rays = Rays::new(&origins, [1.0_f32, 0.5, 0.25]);
        let errors = [
            scene.closest(&rays).unwrap_err(),
            scene.nearest(&origins).unwrap_err(),
            engine.pairs(&rays, &Shapes::spheres([0.0_f32; 3], 1.0_f32)).unwrap_err(),
        ];
        for error in errors {
            assert!(matches!(error, Error::Invalid { row, .. } if row == lowest), "{error}");
        }
    }
}

#[test]
fn subnormal_faults_in_pairs_are_not_flushed_away() {
    let (engine, tiny) = (Engine::from(SHARED.clone()), f32::from_bits(1));
    let rays = Rays::new([0.0_f32; 3], [1.0_f32, 2.0, 3.0]);
    let ball = Shapes::spheres([0.0_f32; 3], 1.0_f32);
    let invalid = [
        (rays, Shapes::spheres([5.0_f32, 0.0, 0.0], -tiny)),
        (rays, Shapes::boxes([5.0, tiny, 0.0], [6.0_f32, 0.0, 1.0])),
        (rays.tmin(-tiny), ball),
        (rays.tmax(f32::NAN), ball),
    ];
    for (rays, shapes) in invalid {
        assert!(matches!(engine.pairs(&rays, &shapes), Err(Error::Invalid { .. })), "{rays:?}");
    }
    for empty in [rays.tmax(-tiny), rays.tmin(2.0 * tiny).tmax(tiny), rays.tmin(f32::INFINITY)] {
        assert_eq!(engine.pairs(&empty.solid(true), &ball).unwrap().get(0), None);
    }
}

#[test]
fn a_full_list_is_run_again_with_more_room_or_fewer_rows() {
    let triangles = walls((2..102).map(|x| x as f32));
    let origins = points(1, 500);
    for gpu in [SHARED.clone(), small_gpu(8192, 4)] {
        let twins = Twins::new(gpu, &[Object::soup(&triangles)]);
        let [.., all] = twins.agree_on_rays(&Rays::new(&origins, [1.0_f32, 0.0, 0.0]));
        assert_eq!(all.refined, 0, "no row went to the host");
    }
}

#[test]
fn a_row_that_overflows_the_largest_list_goes_to_the_host() {
    // The 160 spheres fit in 4 KiB, but not their 320 crossings.
    let centers: Vec<_> = (0..160).map(|x| [x as f32, 0.0, 0.0]).collect();
    let twins = Twins::new(small_gpu(4096, 1), &[Object::spheres(&centers, 0.25_f32)]);
    let origins = [[150.5_f32, 0.1, 0.0], [-1.0, 0.1, 0.0], [140.5, 0.1, 0.0]];
    let [.., count, all] = twins.agree_on_rays(&Rays::new(&origins, [1.0_f32, 0.0, 0.0]));
    assert_eq!((count.refined, all.refined), (0, 1));
}

#[test]
fn rows_that_run_out_of_stack_or_steps_go_to_the_host() {
    let (triangles, ample) = (soup(3000, 0.1), Budget::default());
    for budget in [Budget { stack_depth: 1, ..ample }, Budget { steps: 20, ..ample }] {
        let reports = Twins::new(gpu_on_budget(budget), &[Object::soup(&triangles)]).agree(300);
        assert!(reports.iter().all(|report| report.refined > 30), "{budget:?}: {reports:?}");
    }
}

#[test]
fn a_walk_longer_than_a_driver_allows_loses_nothing() {
    let triangles = walls((0..70_000).map(|x| x as f32));
    let scene = Engine::from(SHARED.clone()).scene([Object::soup(&triangles)]).unwrap();
    let origins = [[-0.5_f32, 0.5, 0.5], [19_999.5, 0.5, 0.5]];
    let counts = scene.count(&Rays::new(&origins, [1.0_f32, 0.0, 0.0])).unwrap();
    assert_eq!(counts[..], [70_000, 50_000]);
    assert!(counts.report().refined >= 1);
}

#[test]
fn updates_reach_the_device() {
    let mut twins = Twins::mixed(SHARED.clone(), 50);
    let centers = points(20, 50);
    for change in [Change::centers(1, &centers), Change::mask(0, 0), Change::mask(0, 1)] {
        twins.tested.update([change]).unwrap();
        twins.reference.update([change]).unwrap();
        twins.agree(200);
    }
}
