//! Scenes that are too wide for one `f32` frame, and rows from far away, leave little to be refined.

use bulkcast::backend::{Backend, Scalar};
use bulkcast::{BackendKind, Movers, Rays, Transform};
use fastrand::Rng;

use super::compare::{Reference, scenes};
use super::things::{Geometry, Point, Thing, add, point};

const SURVEY: Point = [5e5, 5.4e6, 300.0];

/// Casts from `distance` away at a ring about `center`, and compares all else with the written-out scene.
fn check(things: &[Thing], center: Point, distance: f64) {
    let rng = &mut Rng::with_seed(0);
    let ends: Vec<_> = (0..2000).map(|_| add(center, point(rng, 1.0))).collect();
    let starts: Vec<_> = ends.iter().map(|&end| add(end, point(rng, distance))).collect();
    let (rays, movers) = (Rays::segments(&starts, &ends), Movers::spheres(&starts, 0.01));
    let (scenes, expected) = (scenes(things), counts_without_cells(things, &rays, starts.len()));
    for (name, scene) in scenes.iter().filter(|it| it.1.backend_for(1) != BackendKind::Scalar) {
        let (counts, impacts) = (scene.count(&rays).unwrap(), scene.sweep(&movers, &ends).unwrap());
        assert_eq!(counts[..], expected[..], "{name}");
        // A shader moves an origin in double-floats, which have fewer digits than `f64`.
        let is_too_far = distance > 1e7 && counts.report().backend == BackendKind::Gpu;
        assert!(is_too_far || counts.report().refined < 60, "{name}: {:?}", counts.report());
        assert!(impacts.iter().flatten().count() > 500, "{name}");
    }
    Reference::of(things).check(&scenes, rng, 64, "wide");
}

/// Each ring is a scene of its own, and each other triangle is paired with every ray.
fn counts_without_cells(things: &[Thing], rays: &Rays, rows: usize) -> Vec<u32> {
    let mut counts = vec![0; rows];
    for thing in things.iter().flat_map(Thing::written_out) {
        let scene = Scalar::new().scene(&[thing.object()]).unwrap();
        if scene.is_closed() {
            counts
                .iter_mut()
                .zip(scene.count(rays).unwrap().iter())
                .for_each(|(sum, it)| *sum += it);
            continue;
        }
        for primitive in 0..thing.geometry.len() as u32 {
            let hits = scene.pairs(rays, 0, primitive).unwrap();
            counts
                .iter_mut()
                .zip(hits.iter())
                .for_each(|(sum, it)| *sum += u32::from(it.is_some()));
        }
    }
    counts
}

fn ring(center: Point) -> Thing {
    Geometry::torus(30).map(|at| add(at, center)).into()
}

#[test]
fn a_model_at_survey_coordinates_and_another_at_the_origin() {
    for center in [SURVEY, [0.0; 3]] {
        check(&[ring(SURVEY), ring([0.0; 3])], center, 2.0);
    }
}

#[test]
fn instances_at_survey_coordinates_and_one_at_the_origin() {
    let poses =
        (0..100).map(|at| Transform::translation(add(SURVEY, [9.0 * f64::from(at), 0.0, 0.0])));
    check(&[Thing::posed(Geometry::torus(30), poses.chain([Transform::IDENTITY]))], SURVEY, 2.0);
}

#[test]
fn a_vertex_that_stands_for_no_data() {
    for depth in [-9999.0, f32::MIN.into(), f64::MIN] {
        let Geometry::Mesh(mut vertices, faces) =
            Geometry::grid(20).map(|at| add(at, [0.0, 0.0, -4.0]))
        else {
            unreachable!()
        };
        vertices[100][2] = depth;
        check(&[ring([0.0; 3]), Geometry::Mesh(vertices, faces).into()], [0.0; 3], 2.0);
    }
}

#[test]
fn origins_far_away() {
    for distance in [3e4, 7e5, 1e9] {
        check(&[ring([0.0; 3])], [0.0; 3], distance);
    }
}

#[test]
fn the_nearest_point_from_far_above_a_flat_grid_is_the_one_below() {
    let rng = &mut Rng::with_seed(0);
    for (name, scene) in scenes(&[Geometry::grid(100).into()]) {
        for height in [30.0, 1e4] {
            let points: Vec<_> =
                (0..100).map(|_| add(point(rng, 1.0), [0.0, 0.0, height])).collect();
            for (found, [x, y, z]) in
                scene.nearest(&points).unwrap().iter().map(Option::unwrap).zip(points)
            {
                assert!((found.distance - z).abs() < 1e-9 * z, "{name}");
                assert!(
                    (found.point[0] - x).hypot(found.point[1] - y) < 5e-5 * z,
                    "{name}: {found:?}"
                );
            }
        }
    }
}
