//! Code that is generic over the backend, and the cross-check.

use bulkcast::backend::{Backend, Comparable, Scalar, cross_check};
use bulkcast::{BackendKind, Details, Motion, Movers, Object, Rays, Result, Scene, Shapes};

type Point = [f32; 3];

fn points(seed: u64) -> Vec<Point> {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..300).map(|_| [(); 3].map(|()| random.f32())).collect()
}

fn backends() -> Vec<Box<dyn Backend>> {
    vec![
        Box::new(Scalar::new()),
        #[cfg(feature = "simd")]
        Box::new(bulkcast::backend::Simd::new()),
        #[cfg(feature = "gpu")]
        Box::new(bulkcast::backend::Gpu::new().unwrap()),
    ]
}

#[test]
fn a_trait_object_runs_queries_on_its_own_backend() {
    let (starts, ends, centers) = (points(1), points(2), points(3));
    let (rays, balls) = (Rays::segments(&starts, &ends), Shapes::spheres(&centers, 0.2_f32));
    for backend in backends() {
        let reports = [
            backend.pairs(&rays, &balls).unwrap().report(),
            backend
                .sweep_pairs(&Movers::spheres(&starts, 0.1_f32), (&ends).into(), &balls)
                .unwrap()
                .report(),
            backend.scene(&[balls.into()]).unwrap().closest(&rays).unwrap().report(),
        ];
        assert_eq!(reports.map(|report| report.backend), [backend.info().kind; 3]);
    }
}

#[test]
fn chosen_pairs_run_as_their_scene_does() {
    let scene = Scalar::new().scene(&[Object::spheres([0.0; 3], 1.0)]).unwrap();
    let hits = scene.pairs(&Rays::new([0.0; 3], [1.0; 3]), 0, 0).unwrap();
    assert_eq!(hits.report().backend, BackendKind::Scalar);
}

/// Each backend agrees with the reference. The reference, with larger balls the second time, differs from
/// itself in some rows.
#[track_caller]
fn check<R: Comparable>(query: impl Fn(&Scene) -> Result<R>) {
    let centers = &points(3)[..40];
    let run = |backend: &dyn Backend, radius: f32| {
        query(&backend.scene(&[Object::spheres(centers, radius)])?)
    };
    for backend in backends() {
        let check = cross_check(&Scalar::new(), &*backend, |it| run(it, 0.05)).unwrap();
        assert_eq!(check.differing_rows, [0_usize; 0], "{backend:?}");
    }
    let mut radii = [0.05, 0.08].into_iter();
    let check = cross_check(&Scalar::new(), &Scalar::new(), |it| run(it, radii.next().unwrap()));
    assert!(check.unwrap().differing_rows.len() > 5);
}

#[test]
fn every_result_can_be_cross_checked() {
    let (starts, ends) = (points(1), points(2));
    let (rays, movers) = (
        Rays::segments(&starts, &ends).details(Details::ALL),
        Movers::boxes(&starts, [0.02_f32; 3]),
    );
    check(|scene| scene.closest(&rays));
    check(|scene| scene.any(&rays));
    check(|scene| scene.all(&rays));
    check(|scene| scene.contains(&starts));
    check(|scene| scene.nearest(&starts));
    check(|scene| scene.sweep(&movers, &ends));
    check(|scene| scene.slide(&movers, &ends, Motion::new()));
    check(|scene| scene.push_out(&movers));
}

#[test]
fn a_cross_check_lists_just_the_rows_that_differ() {
    let heights = [vec![0.0, 0.0, 0.0, 0.0, 0.0], vec![0.0, 1e-12, 1e-6, 9.0, 0.0, 0.0]];
    let mut batches =
        heights.iter().map(|all| all.iter().map(|&z| [0.0, 0.0, z]).collect::<Vec<_>>());
    let ball = Shapes::spheres([0.0, 0.0, 5.0], 1.0);
    let query =
        |it: &dyn Backend| it.pairs(&Rays::new(&batches.next().unwrap(), [0.0, 0.0, 1.0]), &ball);
    let check = cross_check(&Scalar::new(), &Scalar::new(), query).unwrap();
    assert_eq!(check.differing_rows, [2, 3, 5], "another t, a miss, and a row too many");
    assert_eq!((check.first.len(), check.second.len()), (5, 6));
}

#[test]
fn a_cross_check_sees_another_normal_and_takes_engines() {
    let (engine, mut starts) =
        (bulkcast::Engine::default(), [[4.0, 0.0, 0.0], [-4.0, 0.0, 0.0]].into_iter());
    let ball = Shapes::spheres([0.0; 3], 1.0);
    let query = |it: &dyn Backend| {
        it.sweep_pairs(&Movers::spheres(starts.next().unwrap(), 1.0), [0.0; 3].into(), &ball)
    };
    assert_eq!(cross_check(&Scalar::new(), engine.backend(), query).unwrap().differing_rows, [0]);
}
