//! What becomes of the rest of a motion.

use bulkcast::Motion;

use super::arena::{Arena, Ask, Figure, PLACES, SLIDE, dot, ends, floor, minus, pit, unit};
use crate::support::scenes::sheet;
use crate::support::{Body, Dice, Primitive, V3, along, largest};

#[test]
fn a_resting_mover_is_pushed_across_every_seam() {
    let tile = |at: i32| {
        let [x, y] = [at % 8 - 4, at / 8 - 4].map(f64::from);
        Primitive::Box([x, y, -1.0], [x + 1.0, y + 1.0, 0.0])
    };
    // In one order or the other, a tile that is touched only by its edge has the lowest index.
    let floors = [floor(4), (0..64).map(tile).collect(), (0..64).rev().map(tile).collect()];
    for arena in floors.into_iter().flat_map(|it| Arena::everywhere(&[it])) {
        let mut dice = Dice::new(3, arena.subjects.precision);
        let mut spot = |z| {
            arena.place(along([0.0, 0.0, z], 0.5, {
                let [x, y, _] = dice.lattice(5);
                [x, y, 0.0]
            }))
        };
        let (from, to): (Vec<_>, Vec<_>) = (0..24).map(|_| (spot(0.5), spot(-1.0))).unzip();
        for figure in Figure::all(0.5) {
            let moves = arena.run(SLIDE, &figure, &from, &to);
            for (row, end) in ends(&moves).into_iter().enumerate() {
                let case = arena.case(&figure, from[row], to[row]);
                assert_eq!(end, [to[row][0], to[row][1], from[row][2]], "{case}");
                let normals: Vec<_> = moves.contacts(row).iter().map(|it| it.normal).collect();
                assert_eq!(normals, [[0.0, 0.0, 1.0]], "{case}");
            }
        }
    }
}

/// Pushes movers against a wall again and again, with these shares of the push along it.
fn check_slanted_wall(cells: usize, shares: [f64; 4]) {
    for (seed, place) in (0..).zip(PLACES.repeat(2)) {
        let mut dice = Dice::new(seed, place.0);
        let (normal, flatten) = {
            let normal = unit(dice.point());
            (normal, move |vector: V3| unit(along(vector, -dot(vector, normal), normal)))
        };
        let u = flatten(dice.point());
        let v = [0, 1, 2]
            .map(|i| normal[(i + 1) % 3] * u[(i + 2) % 3] - normal[(i + 2) % 3] * u[(i + 1) % 3]);
        let offset = |index: usize| 24.0 * index as f64 / cells as f64 - 12.0;
        let wall = sheet(cells, cells, |i, j| along(along([0.0; 3], offset(i), u), offset(j), v));
        let arena = Arena::new(place, &[wall]);
        let tangents =
            shares.repeat(2).into_iter().map(|share| along([0.0; 3], share, flatten(dice.point())));
        let pushes: Vec<_> = tangents.map(|tangent| along(tangent, -1.5, normal)).collect();
        for figure in Figure::all(0.5) {
            let mut at = vec![arena.place(along([0.0; 3], 1.0, normal)); pushes.len()];
            for _ in 0..5 {
                let to: Vec<_> =
                    at.iter().zip(&pushes).map(|(&at, &by)| arena.plus(at, by)).collect();
                let next = ends(&arena.run(SLIDE, &figure, &at, &to));
                for row in 0..at.len() {
                    let wanted = minus(to[row], arena.origin);
                    let wanted =
                        along(wanted, figure.support(normal) - dot(wanted, normal), normal);
                    let error = largest(minus(minus(next[row], arena.origin), wanted));
                    let case = arena.case(&figure, at[row], to[row]);
                    assert!(error <= 8.0 * arena.ulp(12.0), "{error:e} lost, {case}");
                }
                at = next;
            }
        }
    }
}

#[test]
fn a_push_along_a_slanted_wall_keeps_its_tangential_part() {
    check_slanted_wall(1, [1e-4, 1e-2, 0.5, 2.0]);
}

#[test]
fn so_it_does_where_rounding_has_bent_the_wall_at_every_seam() {
    check_slanted_wall(16, [1e-3, 0.1, 1.0, 2.0]);
}

#[test]
fn a_push_into_a_crease_follows_it() {
    // A groove along (3, 4, 0), from shallow to sharp.
    for depth in [0.5, 8.0, 200.0] {
        let groove = sheet(1, 2, |i, j| {
            let (ahead, aside) = (16.0 * i as f64 - 8.0, j as f64 - 1.0);
            [3.0 * ahead - 8.0 * aside, 4.0 * ahead + 6.0 * aside, depth * aside.abs()]
        });
        for arena in Arena::everywhere(&[groove]) {
            for figure in Figure::all(0.25) {
                let from = arena.place([-0.8, 0.6, depth + 1.0]);
                let fall =
                    |from| arena.end(SLIDE, &figure, from, arena.plus(from, [0.0, 0.0, -1e3]));
                let rest = fall(fall(from));
                let to = arena.plus(rest, [3.0, 4.0, -20.0]);
                let error = largest(minus(
                    minus(arena.end(SLIDE, &figure, rest, to), rest),
                    [3.0, 4.0, 0.0],
                ));
                let allowed = 16.0 * arena.ulp(8.0) * (depth / 8.0).max(8.0 / depth);
                assert!(error <= allowed, "{error:e} lost, {}", arena.case(&figure, rest, to));
            }
        }
    }
}

#[test]
fn a_push_into_a_corner_comes_to_rest() {
    let ball = |[x, y]: [f64; 2]| Primitive::Sphere([x, y, -1.0], 2.0);
    let pocket: Body = [[2.0, 0.1], [-1.0, 1.8], [-1.1, -1.7]].into_iter().map(ball).collect();
    for corner in [pit(3, 2.0), pit(3, 40.0), pit(5, 8.0), pit(24, 8.0), pocket] {
        for arena in Arena::everywhere(&[corner]) {
            let mut dice = Dice::new(4, arena.subjects.precision);
            let mut near = |point| along(point, 0.2, dice.point());
            let (from, pushes): (Vec<_>, Vec<_>) = (0..4)
                .map(|_| (arena.place(near([0.0, 0.0, 10.0])), near([0.0, 0.0, -4.0])))
                .unzip();
            for (figure, skin) in Figure::all(0.25).iter().flat_map(|it| [(it, 0.0), (it, 0.01)]) {
                let ask = Ask { motion: Motion::new().skin(skin), ..SLIDE };
                let mut history = vec![from.clone()];
                while history.len() < 2 || history[history.len() - 1] != history[history.len() - 2]
                {
                    let at = &history[history.len() - 1];
                    let to: Vec<_> =
                        at.iter().zip(&pushes).map(|(&at, &by)| arena.plus(at, by)).collect();
                    let case = arena.case(figure, at[0], to[0]);
                    assert!(history.len() < 8, "no rest with skin {skin}, {case}: {history:?}");
                    history.push(ends(&arena.run(ask, figure, at, &to)));
                }
                let rest = history.pop().unwrap();
                let aside = rest.iter().flat_map(|&at| minus(at, arena.origin).into_iter().take(2));
                assert!(largest(aside) < 0.2, "{} rests at {rest:?}", figure.name());
                let up: Vec<_> = rest.iter().map(|&at| arena.plus(at, [0.0, 0.0, 1.0])).collect();
                assert_eq!(ends(&arena.run(ask, figure, &rest, &up)), up);
            }
        }
    }
}

#[test]
fn a_mover_slides_off_a_ball_and_round_an_edge() {
    let obstacles = [
        Primitive::Sphere([0.0; 3], 1.0),
        Primitive::Triangle([[0.0, -9.0, 0.0], [0.0, 9.0, 0.0], [-1.0, 0.0, -9.0]]),
    ];
    for obstacle in obstacles {
        for arena in Arena::everywhere(&[[obstacle].into_iter().collect()]) {
            for figure in Figure::all(0.25) {
                // A box would rest on the top with its flat side.
                let x = if matches!(figure, Figure::Sphere(_)) { 0.1 } else { 0.4 };
                let mut at = arena.place([x, 0.01, 1.5]);
                for _ in 0..40 {
                    let next = arena.end(SLIDE, &figure, at, arena.plus(at, [0.0, 0.0, -0.25]));
                    assert!(next[2] < at[2], "{} sticks", arena.case(&figure, at, next));
                    at = next;
                }
                assert!(at[2] < arena.origin[2] - 2.0);
            }
        }
    }
}

#[test]
fn a_box_on_a_floor_rides_up_the_corner_of_a_pyramid() {
    let foot = [[0.0, 0.0, 0.0], [4.0, -4.0, 0.0], [8.0, 0.0, 0.0], [4.0, 4.0, 0.0]];
    let side = |at: usize| Primitive::Triangle([foot[at], foot[(at + 1) % 4], [4.0, 0.0, 2.0]]);
    for arena in Arena::everywhere(&[floor(2), (0..4).map(side).collect()]) {
        for figure in &Figure::all(0.5)[1..] {
            let [from, to] = [[-0.5, 0.125, 0.5], [2.5, 0.125, -0.5]].map(|it| arena.place(it));
            let error = minus(arena.end(SLIDE, figure, from, to), arena.place([1.5, 0.125, 1.5]));
            assert!(
                largest(error) <= 32.0 * arena.ulp(2.0),
                "{error:?}, {}",
                arena.case(figure, from, to)
            );
        }
    }
}

#[test]
fn so_it_does_where_the_rise_is_under_an_ulp() {
    let ramp = Primitive::Triangle([[0.0; 3], [8.0, -4.0, 1e-9], [8.0, 4.0, 1e-9]]);
    let arena = Arena::new(PLACES[0], &[floor(2), [ramp].into_iter().collect()]);
    for figure in &Figure::all(0.5)[1..] {
        let end = arena.end(SLIDE, figure, [-0.5, 0.125, 0.5], [1.5, 0.125, -0.5]);
        assert!(largest(minus(end, [1.5, 0.125, 0.5])) <= 4.0 * arena.ulp(1.5), "{end:?}");
    }
}

#[test]
fn a_box_that_fits_a_corridor_exactly_slides_along_it() {
    let walls: Body = [-1.5, 0.5]
        .map(|y| Primitive::Box([-9.0, y, 0.0], [9.0, y + 1.0, 1.0]))
        .into_iter()
        .collect();
    let roof = [Primitive::Box([-9.0, -9.0, 1.0], [9.0, 9.0, 2.0])].into_iter().collect();
    for arena in Arena::everywhere(&[floor(4), walls, roof]) {
        for figure in Figure::all(0.5) {
            for to in [[2.7, 1.3, -0.9], [-3.1, -0.2, 4.0]] {
                let end = arena.end(SLIDE, &figure, arena.place([0.1, 0.0, 0.5]), arena.place(to));
                assert_eq!(end, arena.place([to[0], 0.0, 0.5]));
            }
        }
    }
}

#[test]
fn contacts_come_in_order_and_running_out_of_slides_is_reported() {
    let wall = |min, max| [Primitive::Box(min, max)].into_iter().collect();
    let bodies = [floor(8), wall([4.0, -9.0, 0.0], [9.0; 3]), wall([-9.0, 7.0, 0.0], [9.0; 3])];
    let arena = Arena::new(PLACES[0], &bodies);
    let stops = [[1.0, 1.0, 1.0], [3.0, 3.0, 1.0], [3.0, 6.0, 1.0]];
    for figure in Figure::all(1.0) {
        for (limit, stop) in (0..).zip(stops) {
            let ask = Ask { motion: Motion::new().max_slides(limit), ..SLIDE };
            let moves = arena.run(ask, &figure, &[[0.0, 0.0, 2.0]], &[[8.0, 8.0, -6.0]]);
            assert_eq!(moves.get(0).map(|it| (it.end, it.exhausted)), Some((stop, limit < 2)));
            assert_eq!(moves.corners(0), &stops[..limit as usize]);
            let mut objects = Vec::new();
            for contact in moves.contacts(0) {
                let (axis, level, way) =
                    [(2, 0.0, 1.0), (0, 4.0, -1.0), (1, 7.0, -1.0)][contact.object as usize];
                assert_eq!((contact.point[axis], contact.normal[axis]), (level, way));
                objects.extend((!objects.contains(&contact.object)).then_some(contact.object));
            }
            assert_eq!(objects, (0..=limit).collect::<Vec<_>>());
        }
    }
}
