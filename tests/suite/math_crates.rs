//! Vectors of other crates, borrowed as they are.

#![cfg(all(feature = "glam", feature = "mint"))]

use bulkcast::Precision::{F32, F64};
use bulkcast::{Points, Precision, Rays, Scene, Transform};
use glam::{Affine3A, DAffine3, DVec3, Quat, Vec3, Vec3A};

const ROWS: [[f32; 3]; 2] = [[0.25, 0.5, 2.0], [0.5, 0.125, 3.0]];

/// The points that rays from `origins` hit on a floor tell all three of their coordinates.
#[track_caller]
fn check<'a>(origins: impl Into<Points<'a>>, rows: usize, precision: Precision) {
    let floor = Scene::boxes([-9.0_f32; 3], [9.0_f32, 9.0, 0.0]).unwrap();
    let hits = floor
        .closest(&Rays::new(origins, [0.0_f32, 0.0, -1.0]).details(bulkcast::Details::POINT))
        .unwrap();
    let seen =
        hits.iter().flatten().map(|hit| [hit.point.unwrap()[0], hit.point.unwrap()[1], hit.t]);
    let expected = ROWS.map(|row| row.map(f64::from));
    assert_eq!(
        (&seen.collect::<Vec<_>>()[..], hits.t().precision()),
        (&expected[..rows], precision)
    );
}

#[test]
fn glam_vectors_are_points() {
    let (plain, padded) = (ROWS.map(Vec3::from), ROWS.map(Vec3A::from));
    let wide = plain.map(DVec3::from);
    check(&plain, 2, F32);
    check(&padded[..], 2, F32);
    check(&Vec::from(wide), 2, F64);
    check(&padded[..0], 0, F32);
    check(plain[0], 1, F32);
    check(padded[0], 1, F32);
    check(wide[0], 1, F64);
}

#[test]
fn mint_vectors_are_points() {
    let (points, vectors) =
        (ROWS.map(mint::Point3::from), ROWS.map(|row| mint::Vector3::from(row.map(f64::from))));
    check(&points, 2, F32);
    check(&Vec::from(vectors), 2, F64);
    check(&points[1..1], 0, F32);
    check(points[0], 1, F32);
    check(vectors[0], 1, F64);
}

#[test]
fn affine_maps_are_transforms() {
    // A third of a turn about the diagonal, which `f32` holds exactly.
    let map = Affine3A::from_scale_rotation_translation(
        Vec3::new(1.0, 2.0, 4.0),
        Quat::from_xyzw(0.5, 0.5, 0.5, 0.5),
        Vec3::X,
    );
    let expected = map.transform_point3(Vec3::new(1.0, 3.0, 5.0)).as_dvec3().to_array();
    let wide = DAffine3::from_cols_array(&map.to_cols_array().map(f64::from));
    assert_eq!(
        [Transform::from(map), wide.into()].map(|it| it.apply([1.0, 3.0, 5.0])),
        [expected; 2]
    );
}
