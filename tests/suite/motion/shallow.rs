//! A shallow overlap is left by nearly the shortest way, whatever the mover and the obstacle.

use bulkcast::{Motion, Movers, Object, Precision, Push, Scene, Sides, Transform};

use super::arena::{dot, minus, unit};
use crate::support::scenes::{cube, torus};
use crate::support::{Dice, V3, along, indexed, seeds};

const DEPTH: f64 = 0.01;

fn obstacles(dice: &mut Dice) -> Vec<(&'static str, Scene)> {
    let turn = Transform::rotation(dice.point(), 3.0 * dice.rng.f64());
    let turned = |vertices: &[V3], faces: &[[u32; 3]]| {
        Scene::new([Object::mesh(vertices, faces).transform(turn)])
    };
    let ((cube, cube_faces), (ring, ring_faces)) =
        (indexed(&cube([-1.0; 3], 2.0)), indexed(&torus(12)));
    let blade = [[-1.0, -1.0, 0.0], [1.0, -1.0, 0.0], [0.0, 1.5, 0.1], [0.0, 1.5, -0.1]];
    let (a, b) = (dice.point(), dice.point());
    let all = [
        ("cube", turned(&cube, &cube_faces)),
        ("ring", turned(&ring, &ring_faces)),
        ("blade", turned(&blade, &[[0, 1, 2], [1, 0, 3], [0, 2, 3], [1, 3, 2]])),
        ("box", Scene::boxes([-1.0; 3], [1.0, 0.5, 0.0])),
        ("balls", Scene::spheres(&[a, b], 0.7)),
        ("capsules", Scene::new([Object::capsules(&[a, b], [0.0; 3], &[0.3, 0.002])])),
        ("wire", Scene::new([Object::capsules(a, b, 0.0)])),
    ];
    all.into_iter().map(|(name, scene)| (name, scene.unwrap())).collect()
}

fn movers(centers: &[V3], shape: usize, half_axis: V3) -> Movers<'_> {
    match shape {
        0 => Movers::boxes(centers, [1.0, 0.5, 1.0]),
        1 => Movers::spheres(centers, 0.5),
        2 => Movers::capsules(centers, half_axis, 0.3),
        _ => Movers::capsules(centers, half_axis, 0.4 * DEPTH + 0.007),
    }
}

#[test]
fn a_mover_that_is_pushed_in_a_little_comes_out_by_no_more() {
    let mut pushed = 0;
    for seed in seeds(20) {
        let mut dice = Dice::new(seed as u64, Precision::F64);
        let (half_axis, sides) =
            (dice.point(), dice.pick(&[Sides::Both, Sides::Both, Sides::Front]));
        for (name, scene) in obstacles(&mut dice) {
            for shape in 0..4 {
                let from: Vec<_> = (0..25).map(|_| unit(dice.point()).map(|it| 6.0 * it)).collect();
                let to: Vec<_> = (0..25).map(|_| dice.point().map(|it| 0.5 * it)).collect();
                let moves =
                    scene.move_to(&movers(&from, shape, half_axis), &to, Motion::new()).unwrap();
                let sunk = |row: usize| {
                    along(moves.get(row).unwrap().end, DEPTH, unit(minus(to[row], from[row])))
                };
                let sunk: Vec<_> = (0..25).map(sunk).collect();
                let pushes = scene.push_out(&movers(&sunk, shape, half_axis).sides(sides)).unwrap();
                for (&start, (outcome, end)) in sunk.iter().zip(pushes.iter()) {
                    let way = dot(minus(end, start), minus(end, start)).sqrt();
                    let case = || {
                        format!(
                            "seed {seed}, {name}, mover {shape}, {sides:?}: {outcome:?} by {way} from {start:?}"
                        )
                    };
                    assert!(outcome != Push::Stuck && way <= 1.05 * DEPTH, "{}", case());
                    assert!(
                        !scene.overlaps(&movers(&[end], shape, half_axis)).unwrap()[0],
                        "{}",
                        case()
                    );
                    pushed += usize::from(outcome == Push::Freed);
                }
            }
        }
    }
    assert!(pushed > 8000, "{pushed}");
}
