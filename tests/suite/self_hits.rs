//! The warning that many rays hit the surface that they start or end on.

use bulkcast::{ExposureQuery, NONE, Rays, Report, Scene, directions};

use crate::support::scenes::{moved, rounded, torus};
use crate::support::{Body, Dice, Format, PackedPoints, Primitive, Subjects, along};

fn warnings(scene: &Scene, rays: Rays) -> [bool; 4] {
    let reports: [Report; 4] = [
        scene.closest(&rays).unwrap().report(),
        scene.any(&rays).unwrap().report(),
        scene.count(&rays).unwrap().report(),
        scene.all(&rays).unwrap().report(),
    ];
    reports.map(|report| report.self_hits)
}

#[test]
fn it_is_given_only_where_the_options_would_change_many_answers() {
    let ball = Body::from_iter([Primitive::Sphere([0.3, 0.2, 0.1], 0.9)]);
    for (format, body, offset) in
        [(Format::F32, torus(9), 0.0), (Format::F64, torus(9), 5e5), (Format::F64, ball, 0.0)]
    {
        let (dice, eye) = (Dice::new(0, format.0), [offset + 3.0, offset + 1.0, offset + 9.0]);
        for (engine, scene) in
            &Subjects::new("hint", format, rounded(format.0, &moved(&[body], [offset; 3]))).scenes
        {
            let sample = scene.sample_points(500, 1).unwrap();
            let packed = |lift: f64, step: usize| {
                let rows = sample.points.iter().zip(&sample.normals).enumerate();
                PackedPoints::new(
                    format,
                    rows.map(|(row, (&at, &up))| {
                        dice.round(along(at, if row % step == 0 { 0.0 } else { lift }, up))
                    }),
                )
            };
            let (on, few) = (packed(0.0, 1), packed(1e-3, 100));
            let (sun, seen) =
                (Rays::new(on.view(), [0.3, 0.2, 1.0]), Rays::segments(eye, on.view()));
            for rays in [sun, seen] {
                assert_eq!(warnings(scene, rays), [true; 4], "{engine}, {format:?}");
            }
            let quiet = [
                sun.start_on_surface(true),
                sun.start_on_surface(0.0),
                sun.ignore(NONE),
                sun.tmin(1e-3),
                seen.end_on_surface(true),
                seen.tmax(0.999),
                Rays::new(few.view(), [0.3, 0.2, 1.0]),
                Rays::new(&sample.points[..20], [0.3, 0.2, 1.0]),
            ];
            for (at, rays) in quiet.into_iter().enumerate() {
                assert_eq!(warnings(scene, rays), [false; 4], "{engine}, {format:?}, batch {at}");
            }
        }
    }
}

#[test]
fn points_near_the_origin_have_the_rounding_of_their_large_triangle() {
    let scene =
        Scene::soup(&[[[-900.0_f32, -700.0, -90.1], [900.0, -700.0, 90.3], [0.0, 1400.0, 0.7]]])
            .unwrap();
    let above: Vec<_> =
        (0..500).map(|at| [at % 23, at / 23, 99].map(|it| it as f32 / 9.0)).collect();
    let ground = scene.nearest(&above).unwrap();
    let points: Vec<_> = ground
        .iter()
        .flatten()
        .map(|it| along(it.point, -1e-4, [0.0, 0.0, 1.0]).map(|at| at as f32))
        .collect();
    assert_eq!(warnings(&scene, Rays::new(&points, [0.0_f32, 0.0, 1.0])), [true; 4]);
}

#[test]
fn an_exposure_warns_of_points_that_are_cut_short_and_of_a_coarse_model() {
    let sky = directions::sphere(50).unwrap();
    for (format, offset) in
        [(Format::F64, 0.0), (Format::F32, 0.0), (Format::F64, 4e3), (Format::F32, 4e3)]
    {
        let bodies = rounded(format.0, &moved(&[torus(9)], [offset; 3]));
        for (engine, scene) in &Subjects::new("hint", format, bodies).scenes {
            let judged = |query: ExposureQuery| {
                let Report { self_hits, coarse_rounding, .. } =
                    scene.exposure(&query).unwrap().report();
                [self_hits, coarse_rounding]
            };
            let (sample, is_coarse) = (
                scene.sample_points(200, 1).unwrap(),
                format.0 == bulkcast::Precision::F32 && offset > 0.0,
            );
            let short: Vec<_> =
                sample.points.iter().map(|it| it.map(|at| (at * 1e3).round() / 1e3)).collect();
            let deep: Vec<_> = sample
                .points
                .iter()
                .zip(&sample.normals)
                .map(|(&at, &up)| along(at, -0.05, up))
                .collect();
            let [on, short, deep] =
                [&sample.points, &short, &deep].map(|it| ExposureQuery::directions(it, &sky));
            assert_eq!(
                [on, short, deep, short.start_on_surface(1e-3)].map(judged),
                [[false, is_coarse], [!is_coarse, is_coarse], [false, is_coarse], [false; 2]],
                "{engine}, {format:?} at {offset}"
            );
        }
    }
}
