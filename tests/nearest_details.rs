//! The normal and the weights at a nearest point.

use bulkcast::{Details, NearestPoint, Object, PointQuery, Rays, Scene, Transform};

type Vec3 = [f64; 3];

fn nearest(scene: &Scene, point: Vec3) -> NearestPoint {
    scene.nearest(PointQuery::new(point).details(Details::ALL)).unwrap().get(0).unwrap()
}

fn assert_close(a: &[f64], b: &[f64]) {
    assert!(a.iter().zip(b).all(|(a, b)| (a - b).abs() < 1e-9), "{a:?} is not {b:?}");
}

#[test]
fn the_weights_give_the_point_and_the_normal_is_that_of_a_hit() {
    let mut rng = fastrand::Rng::with_seed(2);
    let mut point = || [(); 3].map(|()| 4.0 * rng.f64() - 2.0);
    for scale in [[1.0; 3], [-1.0, 2.0, 1.0]].repeat(100) {
        let (corners, poses) = ([point(), point(), point()], [Transform::scale(scale)]);
        let scene = Scene::new([Object::soup(&[corners]).instances(&poses)]).unwrap();
        let at = |[u, v]: [f64; 2]| {
            [0, 1, 2].map(|axis| {
                let [a, b, c] = corners.map(|it| it[axis]);
                scale[axis] * (a + u * (b - a) + v * (c - a))
            })
        };
        let from = point();
        let found = nearest(&scene, from);
        assert_close(&at(found.uv.unwrap()), &found.point);
        let ray = Rays::segments(from, at([0.3, 0.3])).tmax(2.0).details(Details::NORMAL);
        assert_close(
            &found.normal.unwrap(),
            &scene.closest_one(ray).unwrap().unwrap().normal.unwrap(),
        );
    }
}

#[test]
fn a_round_solids_normal_points_outward_through_the_point() {
    let mut rng = fastrand::Rng::with_seed(3);
    for object in [Object::spheres([0.0; 3], 1.0), Object::capsules([0.0; 3], [1.0, 1.0, 0.0], 1.0)]
    {
        let scene = Scene::new([object]).unwrap();
        let random = (0..200).map(|_| [(); 3].map(|()| 4.0 * rng.f64() - 2.0));
        let points: Vec<_> = random.chain([[0.0; 3], [0.5, 0.5, 0.0]]).collect();
        let found =
            scene.nearest(PointQuery::new(&points).signed(true).details(Details::ALL)).unwrap();
        for (point, found) in points.iter().zip(found.iter().map(Option::unwrap)) {
            let normal = found.normal.unwrap();
            assert_close(
                &[0, 1, 2].map(|axis| found.point[axis] + found.distance * normal[axis]),
                point,
            );
            assert_eq!(found.uv, None);
        }
    }
}

#[test]
fn a_boxs_normal_is_that_of_a_face_that_has_the_point() {
    let scene = Scene::boxes([0.0; 3], [4.0; 3]).unwrap();
    assert_eq!(nearest(&scene, [2.0, 2.0, 3.0]).normal, Some([0.0, 0.0, 1.0]));
    assert_eq!(nearest(&scene, [-1.0, 2.0, 2.0]).normal, Some([-1.0, 0.0, 0.0]));
    assert_eq!(nearest(&scene, [-1.0, 6.0, 5.0]).normal, Some([0.0, 1.0, 0.0]));
}

#[test]
fn a_triangle_of_no_area_has_weights_and_no_normal() {
    let scene = Scene::soup(&[[[0.0; 3], [4.0, 0.0, 0.0], [0.0; 3]]]).unwrap();
    let found = nearest(&scene, [1.0, 1.0, 0.0]);
    assert_eq!((found.normal, found.uv), (None, Some([0.25, 0.0])));
}

#[test]
fn a_grid_has_those_that_it_asks_for() {
    let scene = Scene::soup(&[[[0.0_f32; 3], [4.0, 0.0, 0.0], [0.0, 4.0, 0.0]]]).unwrap();
    let grid = PointQuery::grid(&[1.0_f32, 9.0], &[1.0_f32, 2.0], 1.0_f32).max_distance(2.0_f32);
    let mut found = scene.nearest(grid.details(Details::UV)).unwrap();
    let uvs = found.uvs().unwrap().as_f32().unwrap();
    assert!(uvs[..4] == [0.25, 0.25, 0.25, 0.5] && uvs[4..].iter().all(|it| it.is_nan()));
    assert_eq!((uvs.len(), found.normals()), (8, None));
    scene.nearest_into(grid, &mut found).unwrap();
    assert_eq!((found.uvs(), found.get(0).unwrap().uv), (None, None));
}
