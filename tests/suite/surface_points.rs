//! Points, normals and areas of faces, vertices and samples, and even directions.

use std::f64::consts::PI;

use bulkcast::Precision::F64;
use bulkcast::{Object, Poses, Scene, Shape, SurfacePoints, Transform, directions};

use crate::oracle::is_near;
use crate::support::scenes::{cube, moved, scattered};
use crate::support::{Delta, Dice, Format, Primitive, V3, along, build, indexed, largest, seeds};

fn dot(a: V3, b: V3) -> f64 {
    (0..3).map(|i| a[i] * b[i]).sum()
}

#[test]
fn a_mirrored_and_stretched_cube_has_outward_normals_and_its_area() {
    let (vertices, faces) = indexed(&cube([-1.0; 3], 2.0));
    let poses = [Transform::IDENTITY, Transform::scale([-3.0, 1.0, 1.0])];
    let scene = Scene::new([
        Object::spheres([9.0; 3], 1.0),
        Object::mesh(&vertices, &faces).instances(Poses::new(&poses)),
    ])
    .unwrap();
    let (faces, corners) = (scene.face_points().unwrap(), scene.vertex_points().unwrap());
    for (all, each) in [(&faces, 12), (&corners, 8)] {
        assert_eq!(
            (&all.objects, &all.instances),
            (&vec![1; 2 * each], &[vec![0; each], vec![1; each]].concat())
        );
        assert!(all.indices.iter().copied().eq((0..each as u32).cycle().take(2 * each)));
        let areas: Vec<f64> = all.areas.chunks(each).map(|it| it.iter().sum()).collect();
        assert!(largest([areas[0] - 24.0, areas[1] - 56.0]) < 1e-12, "{areas:?}");
    }
    for (&point, &normal) in faces.points.iter().zip(&faces.normals) {
        assert!(
            [1.0, 3.0].contains(&dot(point, normal)) && dot(normal, normal) == 1.0,
            "{point:?}, {normal:?}"
        );
    }
    // Weighted by angles, a corner's normal does not depend on how its faces are cut into triangles.
    for (row, (point, &normal)) in corners.points.iter().zip(&corners.normals).enumerate() {
        assert_eq!(*point, poses[row / 8].apply(vertices[row % 8]));
        assert!(
            largest(along(normal, -1.0 / 3_f64.sqrt(), point.map(f64::signum))) < 1e-15,
            "{point:?}, {normal:?}"
        );
    }
}

#[test]
fn what_has_no_area_has_no_normal_and_no_samples() {
    let vertices = [[0.0; 3], [1.0; 3], [2.0; 3], [5.0, 0.0, 0.0]];
    let scene = Scene::mesh(&vertices, &[[0, 1, 2], [0, 0, 0]]).unwrap();
    for (all, rows) in [(scene.face_points().unwrap(), 2), (scene.vertex_points().unwrap(), 4)] {
        assert_eq!((all.normals, all.areas), (vec![[0.0; 3]; rows], vec![0.0; rows]));
    }
    assert_eq!(
        scene.sample_points(1, 0).unwrap_err().to_string(),
        "`scene` has an area of 0, so it cannot be sampled"
    );
    assert_eq!(scene.sample_points(0, 0), Ok(SurfacePoints::default()));
    assert!(scene.sample_points(usize::MAX, 0).unwrap_err().to_string().starts_with("too large"));
}

#[test]
fn points_are_on_their_surfaces() {
    for seed in seeds(4) {
        let bodies =
            moved(&scattered(&mut Dice::new(seed as u64, F64), 10, 1.0), [[0.0, 5e6][seed % 2]; 3]);
        let scene = build(&Default::default(), Format::F64, &bodies);
        for all in [scene.face_points().unwrap(), scene.sample_points(1000, seed as u64).unwrap()] {
            for (row, &point) in all.points.iter().enumerate() {
                let primitive =
                    &bodies[all.objects[row] as usize].primitives[all.indices[row] as usize];
                assert!(
                    is_near(point, primitive, Delta::Rounding(F64)),
                    "{point:?} is off {primitive:?}"
                );
                if let Primitive::Sphere(center, radius) = *primitive {
                    assert!(
                        largest(along(along(point, -1.0, center), -radius, all.normals[row]))
                            < 1e-8
                    );
                }
                if let Primitive::Capsule(ends, radius) = *primitive {
                    let foot = along(point, -radius, all.normals[row]);
                    assert!(is_near(foot, &Primitive::Capsule(ends, 0.0), Delta::Distance(1e-8)));
                }
            }
        }
    }
}

#[test]
fn samples_are_seeded_and_spread_by_area() {
    let triangle = [[[0.0, 0.0, 9.0], [4.0, 0.0, 9.0], [0.0, 5.0, 9.0]]];
    let objects = [
        Object::soup(&triangle),
        Object::spheres([0.0; 3], 1.0),
        Object::boxes([0.0; 3], [1.0, 2.0, 3.0]),
        Object::capsules([0.0; 3], [1.0, 2.0, 2.0], 1.0),
    ];
    let (scene, areas, count) =
        (Scene::new(objects).unwrap(), [10.0, 4.0 * PI, 22.0, 10.0 * PI], 100_000);
    let sample = scene.sample_points(count, 7).unwrap();
    assert!(
        sample == scene.sample_points(count, 7).unwrap()
            && sample != scene.sample_points(count, 8).unwrap()
    );
    let each = areas.iter().sum::<f64>() / count as f64;
    assert!(
        largest(sample.areas.iter().map(|area| area / each - 1.0)) < 1e-12
            && sample.areas.len() == count
    );
    for (object, centroid) in
        (0..).zip([[4.0 / 3.0, 5.0 / 3.0, 9.0], [0.0; 3], [0.5, 1.0, 1.5], [0.5, 1.0, 1.0]])
    {
        let own = || (0..count).filter(|&row| sample.objects[row] == object);
        assert!((own().count() as f64 - areas[object as usize] / each).abs() < 2.0);
        let mean = own().fold([0.0; 3], |sum, row| {
            along(sum, each / areas[object as usize], sample.points[row])
        });
        assert!(largest(along(mean, -1.0, centroid)) < 0.02, "{mean:?}");
        // A third of this is the volume of a closed surface.
        let flux: f64 = own().map(|row| each * dot(sample.points[row], sample.normals[row])).sum();
        let expected = match scene.shape(object, 0) {
            Some(Shape::Triangle(_)) => 90.0,
            Some(Shape::Sphere(_)) => 4.0 * PI,
            Some(Shape::Capsule(_)) => 13.0 * PI,
            _ => 18.0,
        };
        assert!((flux / expected - 1.0).abs() < 0.02, "{flux}");
    }
}

#[test]
fn directions_are_even() {
    let dice = &mut Dice::new(0, F64);
    let (whole, up) = (directions::sphere(2000).unwrap(), [0.0, 1.0, 0.0]);
    let half = directions::hemisphere(1000, [0.0, 7.0, 0.0]).unwrap();
    assert!(half.iter().all(|&it| dot(it, up) > 0.0));
    assert!(largest(whole.iter().chain(&half).map(|&it| dot(it, it) - 1.0)) < 1e-14);
    for _ in 0..50 {
        // Each of these caps is a hundredth of the sphere, and lies above the horizon.
        let axis = along(up, 0.5, dice.point());
        for all in [&whole, &half] {
            let count =
                all.iter().filter(|&&it| dot(it, axis) > 0.98 * dot(axis, axis).sqrt()).count();
            assert!((16..=24).contains(&count), "{count}");
        }
    }
    assert!(
        directions::hemisphere(1, [0.0; 3]).is_err()
            && directions::hemisphere(1, [f64::NAN; 3]).is_err()
    );
    assert!(directions::sphere(usize::MAX).is_err() && directions::sphere(0).unwrap().is_empty());
    assert!(largest(along(directions::from_angles(PI / 2.0, 0.0), -1.0, [1.0, 0.0, 0.0])) < 1e-15);
}

#[test]
fn faces_that_are_back_to_back_leave_their_vertices_no_normal() {
    let vertices = [[0.1, 0.7, 0.3], [1.3, -0.2, 0.9], [-0.6, 0.4, 1.7]];
    let scene = bulkcast::Scene::mesh(&vertices, &[[0, 1, 2], [1, 0, 2]]).unwrap();
    assert_eq!(scene.vertex_points().unwrap().normals, [[0.0; 3]; 3]);
}
