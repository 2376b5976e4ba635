//! The rays of cameras and lidars.

use std::f64::consts::{FRAC_PI_2, FRAC_PI_4, PI};

use bulkcast::{Camera, Error, Lidar, Object, Transform};

use crate::support::{V3, along, engines, largest};

/// Checks that `found` has length 1 and points along `ways`, row for row.
#[track_caller]
fn assert_directions(found: &[V3], ways: &[V3]) {
    assert_eq!(found.len(), ways.len());
    for (found, way) in found.iter().zip(ways) {
        let length = way.iter().map(|it| it * it).sum::<f64>().sqrt();
        assert!(
            largest(along(*found, -1.0 / length, *way)) < 1e-15,
            "{found:?} is not along {way:?}"
        );
    }
}

#[test]
fn a_pinhole_camera_goes_through_pixel_centres_from_the_top_left() {
    let camera = Camera::pinhole([1.0, 2.0, 3.0], [1.0, 7.0, 3.0], FRAC_PI_2);
    let picture = camera.rays::<f64>(3, 2).unwrap();
    assert_eq!(picture.origins, [[1.0, 2.0, 3.0]; 6]);
    let pixels =
        |up: f64| [0.5, -0.5].map(|z| [-1.0, 0.0, 1.0].map(|x| [x * up, 1.0, z * up])).concat();
    assert_directions(&picture.directions, &pixels(1.0));
    assert_directions(&camera.up([0.0, 3.0, -1.0]).rays(3, 2).unwrap().directions, &pixels(-1.0));
}

#[test]
fn an_orthographic_camera_looking_down_has_north_on_top() {
    let picture =
        Camera::orthographic([10.0, 20.0, 5.0], [10.0, 20.0, 0.0], 4.0).rays::<f32>(2, 2).unwrap();
    let corners = [[9.0, 21.0, 5.0], [11.0, 21.0, 5.0], [9.0, 19.0, 5.0], [11.0, 19.0, 5.0]];
    assert_eq!(
        (picture.origins, picture.directions),
        (corners.to_vec(), vec![[0.0, 0.0, -1.0]; 4])
    );
}

#[test]
fn a_lidar_sweeps_beam_by_beam_from_its_pose() {
    let ring = |z: f64| [[1.0, 0.0, z], [0.0, 1.0, z], [-1.0, 0.0, z], [0.0, -1.0, z]];
    let lidar = Lidar::even(3, -FRAC_PI_4, FRAC_PI_4, 4);
    assert_directions(
        &lidar.rays(&Transform::IDENTITY).unwrap().directions,
        &[-1.0, 0.0, 1.0].map(ring).concat(),
    );

    let pose = Transform::rotation([1.0, 0.0, 0.0], FRAC_PI_2)
        .then(Transform::translation([5e5, 5.4e6, 300.0]));
    let scan = Lidar::new([0.0], 4).rays(&pose).unwrap();
    assert_eq!(scan.origins, [[5e5, 5.4e6, 300.0]; 4]);
    assert_directions(&scan.directions, &ring(0.0).map(|[x, y, z]| [x, z, y]));
}

#[test]
fn t_is_a_distance_for_generated_rays() {
    let picture = Camera::pinhole([0.0; 3], [1.0, 2.0, 3.0], 2.0).rays::<f32>(9, 7).unwrap();
    let scan = Lidar::even(5, -1.0, 1.0, 30).rays::<f32>(&Transform::scale([3.0; 3])).unwrap();
    for (name, engine) in engines() {
        let dome = engine.scene([Object::spheres([0.0_f32; 3], 7.0_f32)]).unwrap();
        for buffer in [&picture, &scan] {
            let hits = dome.closest(&buffer.rays()).unwrap();
            assert!(hits.t().as_f32().unwrap().iter().all(|t| (t - 7.0).abs() < 7e-4), "{name}");
        }
    }
}

#[test]
fn generators_refuse_what_has_no_rays() {
    let (eye, target) = ([0.0; 3], [1.0, 0.0, 0.0]);
    let of = |camera: Camera| camera.rays::<f32>(2, 2).err();
    let camera = Camera::pinhole(eye, target, 1.0);
    for (error, named) in [
        (of(Camera::pinhole(eye, eye, 1.0)), "target"),
        (of(Camera::pinhole([f64::NAN, 0.0, 0.0], [1.0; 3], 1.0)), "target"),
        (of(Camera::pinhole(eye, target, PI)), "angle"),
        (of(Camera::pinhole(eye, target, f64::NAN)), "angle"),
        (of(Camera::orthographic(eye, target, 0.0)), "height"),
        (of(camera.up(target)), "up"),
        (Lidar::new([f64::NAN], 4).rays::<f32>(&Transform::IDENTITY).err(), "elevations"),
        (Lidar::new([0.0], 4).rays::<f32>(&Transform::scale([1.0, 1.0, 0.0])).err(), "pose"),
    ] {
        assert!(matches!(error, Some(Error::Argument { name, .. }) if name == named), "{error:?}");
    }
    assert!(matches!(camera.rays::<f32>(usize::MAX, 2), Err(Error::TooLarge(_))));
    assert!(camera.rays::<f32>(0, 5).unwrap().origins.is_empty());
    assert!(Lidar::new([0.0], 0).rays::<f32>(&Transform::IDENTITY).unwrap().origins.is_empty());
}
