//! Bad input, large answers, and stopping.

use bulkcast::{ClashQuery, Error, FillRule, MeshQuery, Monitor, Object, PointQuery, Scene};

use crate::support::{Format, Primitive, Subjects, scenes};

fn each_scene() -> Vec<(&'static str, Scene)> {
    let (mut ring, ball) = (scenes::torus(6), Primitive::Sphere([0.0; 3], 1.0));
    ring.primitives.pop();
    Subjects::new("", Format::F64, vec![ring, [ball].into_iter().collect()]).scenes
}

#[test]
fn bad_input_is_named() {
    let (points, axis, falling) = ([[0.0; 3], [0.0, f64::NAN, 0.0]], [0.0, 1.0], [0.0, 2.0, 1.0]);
    for (engine, scene) in each_scene() {
        let failures = [
            (scene.winding_number(&points).err(), ["`points`", "row 1"]),
            (
                scene.contains(PointQuery::new(&points).rule(FillRule::Winding)).err(),
                ["`points`", "row 1"],
            ),
            (
                scene.winding_number(PointQuery::new([0.0; 3]).tolerance(0.0)).err(),
                ["`tolerance`", "positive"],
            ),
            (
                scene.contains(PointQuery::grid(&axis[..], &falling[..], &axis[..])).err(),
                ["`y`", "row 2"],
            ),
            (
                scene.nearest(PointQuery::grid(&axis[..], &axis[..], f64::INFINITY)).err(),
                ["`z`", "row 0"],
            ),
            (scene.within(&points, 1.0).err(), ["`points`", "row 1"]),
            (scene.within([0.0; 3], -1.0).err(), ["`radius`", "row 0"]),
            (scene.within(&points, &falling[..]).err(), ["`radius`", "3"]),
            (scene.clashes(-1.0).err(), ["`clearance`", "-1"]),
            (scene.clashes(f64::NAN).err(), ["`clearance`", "NaN"]),
            (scene.self_intersections(1).err(), ["object", "1"]),
            (scene.intersections(0, 2).err(), ["object", "2"]),
            (scene.self_intersections(MeshQuery::new(0).instance(1)).err(), ["instance", "1"]),
        ];
        for (error, words) in failures {
            let said = error.unwrap().to_string();
            assert!(words.iter().all(|word| said.contains(word)), "{engine}: {said}");
        }
    }
}

#[test]
fn a_monitor_counts_points_and_stops_each_query() {
    let axis = &[-0.5, 0.0, 0.7][..];
    for (engine, scene) in each_scene() {
        let monitor = &Monitor::new();
        let (grid, point) = (
            PointQuery::grid(axis, axis, axis).monitor(monitor),
            PointQuery::new([0.0; 3]).monitor(monitor),
        );
        let ask = || {
            [
                scene.contains(grid).err(),
                scene.nearest(grid.signed(true)).err(),
                scene.winding_number(grid).err(),
                scene.contains(point.rule(FillRule::Winding)).err(),
                scene.within(point, 1.0).err(),
                scene.clashes(ClashQuery::new(0.0).monitor(monitor)).err(),
                scene.self_intersections(MeshQuery::new(0).monitor(monitor)).err(),
            ]
        };
        assert_eq!((ask(), monitor.done()), ([const { None }; 7], 3 * 27 + 3), "{engine}");
        monitor.cancel();
        assert_eq!(ask(), [const { Some(Error::Cancelled) }; 7], "{engine}");
    }
}

#[test]
fn a_grid_that_cannot_fit_is_refused() {
    let axis = &Vec::from_iter((0..200_000).map(f64::from));
    for (engine, scene) in each_scene() {
        let grid = PointQuery::grid(axis, axis, axis);
        for error in [
            scene.contains(grid).err(),
            scene.nearest(grid).err(),
            scene.winding_number(grid).err(),
        ] {
            assert!(matches!(error, Some(Error::TooLarge(_))), "{engine}: {error:?}");
        }
    }
}

/// So many are first counted, and then listed.
#[test]
fn nine_million_neighbours_are_all_listed() {
    let centers: Vec<_> = (0..3000_u16).map(|at| [f32::from(at), 0.0, 0.0]).collect();
    let scene = crate::support::engines()
        .iter()
        .rfind(|it| it.0 != "gpu")
        .unwrap()
        .1
        .scene([Object::spheres(&centers, 0.0_f32)])
        .unwrap();
    let found = scene.within(&centers, 2900.0_f32).unwrap();
    for row in 0..3000_u32 {
        let expected = row.saturating_sub(2900)..3000.min(row + 2901);
        assert!(found.of_point(row as usize).map(|it| it[2]).eq(expected), "row {row}");
    }
}
