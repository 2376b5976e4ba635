//! The warning that many rays hit the surface that they start or end on.

use bulkcast::{NONE, Rays, Report, Scene};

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
