//! Rays that a shader makes from a sensor's description.

use super::sample::{Twins, assert_same_hits};
use super::{SHARED, WITHOUT_F64, small_gpu};
use crate::backends::Meter;
use crate::backends::gpu::raw::Raw;
use crate::backends::gpu::shader::RawQuery;
use crate::backends::job::RaySource;
use crate::exact::attack::vector;
use crate::scene::SceneData;
use crate::{Camera, Details, Lidar, Precision, Scan, Transform};

/// Upright, turned by right angles, skewed, and of extreme sizes.
fn poses() -> Vec<Transform> {
    let (rng, right) = (&mut fastrand::Rng::with_seed(1), std::f64::consts::FRAC_PI_2);
    let turned = Transform::rotation([0.0, 0.0, 1.0], right)
        .then(Transform::rotation([1.0, 0.0, 0.0], right));
    let mut poses = vec![Transform::IDENTITY, Transform::rotation([0.0, 0.0, 1.0], 0.3), turned];
    for size in [1.0, 1.0, 1e-20, 1e20] {
        let rows = [(); 3].map(|()| vector(rng, -3..0).map(|it| it * size));
        poses.push(Transform::new(rows, vector(rng, -3..0).map(|it| it * size)));
    }
    poses
}

fn scans(poses: &[Transform]) -> [Scan<'_>; 4] {
    let (eye, target) = ([2.0, -1.5, 1.2], [0.5; 3]);
    let scans = [
        Lidar::even(33, -0.4, 0.4, 256).scan(poses),
        Camera::pinhole(eye, target, 0.7).scan_from(101, 64, poses),
        Camera::orthographic(eye, target, 1.5).scan_from(64, 99, poses),
        Camera::pinhole([0.5, 0.5, 3.0], target, 0.5).scan(65, 65),
    ];
    scans.map(|scan| scan.unwrap().precision(Precision::F32))
}

#[test]
fn a_shader_makes_the_very_rays_of_the_host_or_leaves_them_to_it() {
    let (data, poses) = (SceneData::build(&[], crate::error::GO_ON).unwrap(), poses());
    let resident = SHARED.upload(&data).unwrap();
    for scan in scans(&poses).map(|scan| scan.part(77..usize::MAX)) {
        let made = Raw::new(&data, &resident, RaySource::Scan(&scan), RawQuery::Any)
            .read_rays(scan.len())
            .unwrap();
        let (rays, mut left) = (scan.rays::<f32>().unwrap(), 0);
        for (row, made) in made.iter().enumerate() {
            let expected = [rays.origins[row], rays.directions[row]].map(|it| it.map(f64::from));
            if made.iter().any(|it| it.is_nan()) {
                left += 1;
            } else {
                assert_eq!(&made[..6], expected.as_flattened(), "row {row}");
            }
        }
        assert!(left < scan.len() / 200, "{left} of {}", scan.len());
    }
}

#[test]
fn a_pose_that_strains_f64_is_left_to_the_host() {
    let (data, huge) = (SceneData::build(&[], crate::error::GO_ON).unwrap(), 1.5e308);
    let turned =
        Transform::new([[huge, huge, 0.0], [-huge, huge, 0.0], [0.0, 0.0, huge]], [0.0; 3]);
    let (poses, resident) =
        ([Transform::scale([1e-305; 3]), turned], SHARED.upload(&data).unwrap());
    let scan = Lidar::new([0.0], 12).scan(&poses).unwrap().precision(Precision::F32);
    let made = Raw::new(&data, &resident, RaySource::Scan(&scan), RawQuery::Any).read_rays(24);
    assert!(made.unwrap().iter().all(|ray| ray[3].is_nan()));
}

#[test]
fn a_scan_has_the_hits_of_its_rays_on_any_device() {
    let (poses, masks) = (poses(), [7, 1, 6, 3, 5, 7, 7]);
    for gpu in [SHARED.clone(), WITHOUT_F64.clone(), small_gpu(8192, 2)] {
        let Twins { tested, reference } = Twins::mixed(gpu, 20);
        for (scan, precision) in
            scans(&poses).into_iter().take(3).zip([Precision::F32, Precision::F64, Precision::F32])
        {
            let scan = scan
                .precision(precision)
                .masks(&masks)
                .tmax(2.7)
                .details(Details::POINT)
                .part(5000..20_000);
            let hits = tested.scan(&scan).unwrap();
            assert_same_hits(&hits, &reference.scan(&scan).unwrap());
            assert!(hits.iter().flatten().count() > 100 && hits.t().precision() == precision);
        }
    }
}

#[test]
fn only_the_description_is_sent() {
    let (gpu, poses) = (SHARED.metered(Meter::Steps), poses());
    let ([scan, ..], scene) = (scans(&poses[..5]), Twins::mixed(gpu.clone(), 20).tested);
    let report = scene.scan(&scan).unwrap().report();
    assert!(
        gpu.take_usage().bytes_sent < 10_000 && report.host_finished < scan.len() / 100,
        "{report:?}"
    );
}
