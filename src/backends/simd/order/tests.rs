//! Which order is chosen, and that each has every row once.

use fastrand::Rng;

use super::{Order, Sorter};
use crate::driver::Isa;
use crate::driver::row_order::RUN;
use crate::geom::Transform;
use crate::query::Rays;
use crate::scene::{Object, SceneData};
use crate::sensors::{Camera, Lidar, RayBuffer};
use crate::vector::{Vec3, max_abs, sub};

fn points(seed: u64, count: usize) -> Vec<Vec3> {
    let mut rng = Rng::with_seed(seed);
    (0..count).map(|_| [(); 3].map(|()| 2.0 * rng.f64() - 1.0)).collect()
}

fn scene() -> SceneData {
    SceneData::build(&[Object::spheres(&points(1, 20_000), 0.001)], crate::error::GO_ON).unwrap()
}

#[test]
fn pictures_are_walked_in_tiles() {
    let (scene, eye) = (scene(), [2.0, 3.0, 0.3]);
    for width in [64, 100, 131, 640] {
        let buffers: [RayBuffer<f32>; 3] = [
            Camera::pinhole(eye, [0.0; 3], 0.1).rays(width, 70).unwrap(),
            Camera::orthographic(eye, [0.0; 3], 3.0).rays(width, 70).unwrap(),
            Lidar::even(70, -0.4, 0.4, width).rays(&Transform::IDENTITY).unwrap(),
        ];
        for (kind, RayBuffer { origins, directions, .. }) in buffers.iter().enumerate() {
            let chosen = Order::choose(&scene, &Rays::new(origins, directions), 0, 70 * width);
            let (Order::Picture(picture), rows) = chosen else {
                panic!("kind {kind}, {width} wide")
            };
            let mut runs = picture.runs(rows);
            assert_eq!(runs[1] as usize, width.next_multiple_of(RUN), "kind {kind}");
            runs.sort_unstable();
            assert!(runs.into_iter().eq((0..(rows / RUN) as u32).map(|run| run * RUN as u32)));
        }
    }
}

#[test]
fn shuffled_rays_that_share_something_are_sorted() {
    const ROWS: usize = 10_000;
    let (scene, mut sorter) = (scene(), bytemuck::zeroed_box::<Sorter>());
    let floor: Vec<_> = points(2, ROWS).into_iter().map(|[x, y, _]| [x, y, -1.0]).collect();
    let lamp = [0.3, 0.2, 4.0];
    for rays in
        [Rays::new(&floor, lamp), Rays::segments(&floor, lamp), Rays::segments(lamp, &floor)]
    {
        let (Order::Sorted(sort), ROWS) = Order::choose(&scene, &rays, 0, ROWS) else {
            panic!("unsorted")
        };
        let mut order = sorter.sort(Isa::best(), &sort, &rays, 0, ROWS).to_vec();
        let step = |pair: &[u32]| max_abs(sub(floor[pair[0] as usize], floor[pair[1] as usize]));
        assert!(
            order.windows(2).map(step).sum::<f64>() < 0.05 * ROWS as f64,
            "neighbours are far apart"
        );
        order.sort_unstable();
        assert!(order.into_iter().eq(0..ROWS as u32));
    }
    let directions = points(3, ROWS);
    assert!(matches!(
        Order::choose(&scene, &Rays::new(&floor, &directions), 0, ROWS),
        (Order::Given, ROWS)
    ));
}

#[test]
fn rays_that_pass_the_scene_by_are_not_sorted() {
    let (scene, up) = (scene(), [0.3, 0.2, 4.0]);
    for (height, is_sorted) in [(0.5, true), (1.5, false)] {
        let roof: Vec<_> = points(2, 10_000).into_iter().map(|[x, y, _]| [x, y, height]).collect();
        let (order, _) = Order::choose(&scene, &Rays::new(&roof, up), 0, roof.len());
        assert_eq!(matches!(order, Order::Sorted(_)), is_sorted, "from {height}");
    }
}

#[test]
fn each_sweep_of_a_lidar_has_an_order_of_its_own() {
    let sweep = |x: f64| {
        Lidar::even(20, -0.1, 0.1, 333).rays::<f32>(&Transform::translation([x, 0.0, 0.0]))
    };
    let [first, second] = [0.0, 0.5].map(|x| sweep(x).unwrap());
    let origins = [first.origins, second.origins].concat();
    let directions = [first.directions, second.directions].concat();
    let chosen = Order::choose(&scene(), &Rays::new(&origins, &directions), 0, origins.len());
    assert!(matches!(chosen, (Order::Picture(_), 6660)));
}
