//! Where a mover stops.

use bulkcast::{Motion, Precision, Sides};

use super::arena::{Arena, Ask, Figure, MOVE, PLACES, SLIDE, dot, ends, floor, minus, unit};
use crate::support::scenes::{cube, sheet};
use crate::support::{Body, Dice, Primitive, V3, along, largest, step};

/// A wall of no thickness through the origin, whose normal is (-2, 1, 2) / 3.
fn slanted_wall() -> (Body, V3) {
    let point = |i, j| along([1.0, 2.0, 0.0].map(|it| it * i), j, [1.0, 0.0, 1.0]);
    (
        sheet(1, 1, |i, j| point(64.0 * i as f64 - 32.0, 64.0 * j as f64 - 32.0)),
        unit([-2.0, 1.0, 2.0]),
    )
}

#[test]
fn a_step_of_a_million_stops_within_a_few_ulp_of_a_thin_wall() {
    let (wall, normal) = slanted_wall();
    for arena in Arena::everywhere(&[wall]) {
        let mut dice = Dice::new(1, arena.subjects.precision);
        let (mut from, mut to) = (Vec::new(), Vec::new());
        for before in [4.0, 1e6].repeat(20) {
            let (through, heading) = (dice.point(), unit(along(dice.point(), -2.0, normal)));
            from.push(arena.place(along(through, -before - 3.0, heading)));
            to.push(arena.place(along(through, 1e6, heading)));
        }
        for figure in Figure::all(0.3_f32.into()) {
            for (row, end) in ends(&arena.run(MOVE, &figure, &from, &to)).into_iter().enumerate() {
                let gap = dot(normal, minus(end, arena.origin)) - figure.support(normal);
                let case = arena.case(&figure, from[row], to[row]);
                assert!(gap.abs() <= 4.0 * arena.ulp(2.0), "{gap:e} short, {case}");
            }
        }
    }
}

#[test]
fn a_long_step_keeps_to_its_line() {
    let arena = Arena::new(PLACES[1], &[floor(2)]);
    // The line is x = z / 3, which rounding at the far ends would miss by 1e-10.
    let end = arena.end(MOVE, &Figure::Sphere(0.75), [1e6, 0.0, 3e6], [-7e5, 0.0, -2.1e6]);
    assert!(largest(minus(end, [0.25, 0.0, 0.75])) <= arena.ulp(1.0), "{end:?}");
}

#[test]
fn a_level_wall_is_touched_exactly_or_as_nearly_as_can_be() {
    for arena in Arena::everywhere(&[floor(2)]) {
        for figure in Figure::all(0.5).into_iter().chain(Figure::all(0.3_f32.into())) {
            for (ask, depth) in [(MOVE, 0.1), (MOVE, -7.0), (SLIDE, -1e6), (MOVE, -1e30)] {
                let [from, to] = [2.7, depth].map(|z| arena.place([0.25, 0.5, z]));
                assert_eq!(
                    arena.end(ask, &figure, from, to),
                    arena.place([0.25, 0.5, figure.size()])
                );
            }
        }
    }
    // Here 100 + 0.3 is no `f32`.
    let arena = Arena::new((Precision::F32, [0.0, 0.0, 100.0]), &[floor(2)]);
    for figure in Figure::all(0.3_f32.into()) {
        let [.., z] = arena.end(MOVE, &figure, [0.0, 0.0, 107.0], [0.0; 3]);
        assert!(step(Precision::F32, z, -1) < 100.0 + figure.size(), "{z}");
    }
}

#[test]
fn a_blocked_move_goes_no_farther_when_repeated_and_can_go_back() {
    let bodies = [slanted_wall().0, [Primitive::Sphere([0.0; 3], 1.0)].into_iter().collect()];
    for arena in Arena::everywhere(&bodies) {
        let mut dice = Dice::new(2, arena.subjects.precision);
        let mut point = |height| arena.place(along(dice.point(), height, slanted_wall().1));
        let (from, to): (Vec<_>, Vec<_>) = (0..40).map(|_| (point(5.0), point(-5.0))).unzip();
        for figure in Figure::all(0.25) {
            let stopped = ends(&arena.run(MOVE, &figure, &from, &to));
            assert_eq!(ends(&arena.run(MOVE, &figure, &stopped, &to)), stopped);
            assert_eq!(ends(&arena.run(MOVE, &figure, &stopped, &from)), from);
        }
    }
}

#[test]
fn a_skin_is_kept_along_the_normal() {
    let (wall, normal) = slanted_wall();
    let motion = Motion::new().skin(0.125);
    for arena in Arena::everywhere(&[wall]) {
        for figure in Figure::all(0.5) {
            let at = |gap: f64, aside| {
                arena.place(along([aside, 0.0, aside], gap + figure.support(normal), normal))
            };
            for ask in [MOVE, SLIDE].map(|ask| Ask { motion, ..ask }) {
                // From outside the skin, from within it, and a miss that ends within it.
                for (from, to, gap) in
                    [(2.0, -2.0, 0.125), (0.0625, -2.0, 0.0625), (2.0, 0.03, 0.03)]
                {
                    let end = arena.end(ask, &figure, at(from, 0.0), at(to, 3.0));
                    let aside = if ask.slides { 3.0 } else { 3.0 * (from - gap) / (from - to) };
                    let error = largest(minus(end, at(gap, aside)));
                    assert!(
                        error <= 8.0 * arena.ulp(4.0) + 1e-9,
                        "{error:e} for {ask:?} from {from}"
                    );
                }
            }
        }
    }
}

#[test]
fn a_graze_does_not_stop_a_mover_with_a_skin_from_afar() {
    let arena = Arena::new(PLACES[1], &[[Primitive::Sphere([0.0; 3], 1.0)].into_iter().collect()]);
    let ask = Ask { motion: Motion::new().skin(0.01), ..MOVE };
    let [from, to] = [-100.0, 100.0].map(|x| [x, 2.0 - 1e-9, 0.0]);
    assert!((-1.0..-0.01).contains(&arena.end(ask, &Figure::Sphere(1.0), from, to)[0]));
}

#[test]
fn less_than_the_least_move_is_not_made() {
    let arena = Arena::new(PLACES[0], &[floor(4)]);
    let (from, motion) = ([0.0, 0.0, 0.625], Motion::new().least_move(0.25));
    let to = [[0.125, 0.0, 0.625], [0.25, 0.0, 0.625], [0.125, 0.0, -9.0], [1.0, 0.0, -9.0]];
    for figure in Figure::all(0.5) {
        let moves = arena.run(Ask { motion, ..SLIDE }, &figure, &[from; 4], &to);
        assert_eq!(ends(&moves), [from, to[1], from, [1.0, 0.0, 0.5]]);
        assert_eq!((moves.corners(2).len(), moves.contacts(2)[0].normal), (0, [0.0, 0.0, 1.0]));
    }
}

#[test]
fn a_mover_that_starts_overlapping_stays_unless_its_sides_let_it_go() {
    let arena = Arena::new(PLACES[0], &[cube([-4.0; 3], 8.0)]);
    // Half out of the top: up, and down at a slant. Then from deep inside.
    let from = [[1.0, 0.0, 4.0], [1.0, 0.0, 4.0], [0.0; 3]];
    let to = [[1.0, 0.0, 9.0], [2.0, 0.0, 0.0], [0.0, 0.0, 9.0]];
    for figure in Figure::all(0.5) {
        let outcome = |ask| {
            let moves = arena.run(ask, &figure, &from, &to);
            (ends(&moves), moves.iter().map(|it| it.overlapped).collect::<Vec<_>>())
        };
        assert_eq!(
            outcome(SLIDE),
            (vec![from[0], from[1], [0.0, 0.0, 3.5]], vec![true, true, false])
        );
        let leaving = Ask { sides: Sides::Front, ..SLIDE };
        assert_eq!(
            outcome(leaving),
            (vec![to[0], [2.0, 0.0, 4.0], to[2]], vec![false, true, false])
        );
        let staying_in = Ask { sides: Sides::Back, ..MOVE };
        assert_eq!(outcome(staying_in).0, [from[0], to[1], [0.0, 0.0, 3.5]]);
    }
}
