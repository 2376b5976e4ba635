//! Pushing out of overlaps.

use bulkcast::{Error, Movers, Push, Sides};

use super::arena::{Arena, Figure, PLACES, dot, floor, minus, pit};
use crate::support::scenes::{self, cube, sheet};
use crate::support::{Body, Dice, Primitive, V3, along, largest, seeds};

/// Pushes on every engine, which must agree to the bit, and checks each outcome.
#[track_caller]
fn push(arena: &Arena, figure: &Figure, sides: Sides, from: &[V3]) -> Vec<(Push, V3)> {
    let starts = arena.pack(from);
    let all = arena.on_engines(|scene| scene.push_out(&figure.at(starts.view()).sides(sides)));
    let found: Vec<_> = all[0].1.iter().collect();
    for (name, pushes) in &all {
        assert_eq!(pushes.ends().precision(), arena.subjects.precision);
        assert_eq!(
            format!("{:?}", pushes.iter().collect::<Vec<_>>()),
            format!("{found:?}"),
            "{name}"
        );
    }
    for (&(outcome, end), &start) in found.iter().zip(from) {
        let is_free = |at| arena.is_open(figure, Sides::Both, at, at);
        let case = arena.case(figure, start, end);
        assert_eq!(is_free(start), outcome == Push::NotNeeded, "{case}");
        assert!(if outcome == Push::Freed { is_free(end) } else { end == start }, "{case}");
    }
    found
}

#[test]
fn a_sunken_mover_rises_straight_out_of_any_floor() {
    let fine = sheet(24, 24, |i, j| [i as f64 / 8.0 - 1.5, j as f64 / 8.0 - 1.5, 0.0]);
    let tile = |at: i32| {
        let [x, y] = [at % 4 - 2, at / 4 - 2].map(f64::from);
        Primitive::Box([x, y, -3.0], [x + 1.0, y + 1.0, 0.0])
    };
    for body in [floor(2), fine, (0..16).map(tile).collect()] {
        for arena in Arena::everywhere(&[body]) {
            let mut dice = Dice::new(6, arena.subjects.precision);
            let from: Vec<_> =
                (0..12).map(|_| arena.place(along([0.0, 0.0, 0.25], 0.24, dice.point()))).collect();
            for figure in Figure::convex(0.5) {
                for (&[x, y, _], found) in
                    from.iter().zip(push(&arena, &figure, Sides::Both, &from))
                {
                    let error = largest(minus(found.1, [x, y, arena.origin[2] + 0.5]));
                    assert!(
                        error <= arena.ulp(1.0),
                        "{error:e} off, {}",
                        arena.case(&figure, [x, y, 0.0], found.1)
                    );
                }
            }
        }
    }
}

#[test]
fn a_corner_is_left_by_all_its_walls_at_once() {
    for arena in Arena::everywhere(&[cube([0.0; 3], 8.0)]) {
        for figure in Figure::convex(0.5) {
            let found = push(&arena, &figure, Sides::Both, &[arena.place([0.1, 0.3, 0.2])]);
            assert_eq!(found, [(Push::Freed, arena.place([0.5; 3]))]);
        }
    }
    // The walls of this pit have a slope of 2.
    for arena in Arena::everywhere(&[pit(3, 8.0)]) {
        let found =
            push(&arena, &Figure::Sphere(0.5), Sides::Both, &[arena.place([0.02, 0.01, 0.3])]);
        let error = largest(minus(found[0].1, arena.place([0.0, 0.0, 0.5 * 5_f64.sqrt()])));
        assert!(error <= 16.0 * arena.ulp(2.0), "{error:e}");
    }
}

#[test]
fn the_short_way_out_is_taken_past_an_edge_or_from_within_a_solid() {
    let solid = |primitive| [primitive].into_iter().collect::<Body>();
    for (body, from, end) in [
        (cube([-4.0; 3], 4.0), [0.375, -2.0, 0.0], [0.5, -2.0, 0.0]),
        (floor(2), [2.375, 0.0, 0.0], [2.5, 0.0, 0.0]),
        (solid(Primitive::Box([-4.0; 3], [4.0; 3])), [1.0, -3.0, 2.0], [1.0, -4.5, 2.0]),
        (solid(Primitive::Sphere([0.0; 3], 4.0)), [0.0, 0.0, 3.0], [0.0, 0.0, 4.5]),
    ] {
        let arena = Arena::new(PLACES[0], &[body]);
        for figure in Figure::convex(0.5) {
            assert_eq!(push(&arena, &figure, Sides::Both, &[from]), [(Push::Freed, end)]);
        }
    }
}

#[test]
fn sides_choose_the_side_and_no_mover_is_squeezed_through_a_wall() {
    let arena = Arena::new(PLACES[0], &[cube([0.0; 3], 4.0)]);
    for (sides, z) in [(Sides::Both, 3.5), (Sides::Front, 4.5), (Sides::Back, 3.5)] {
        for figure in Figure::convex(0.5) {
            assert_eq!(push(&arena, &figure, sides, &[[1.0, 2.0, 3.75]])[0].1, [1.0, 2.0, z]);
        }
    }
    for figure in Figure::convex(2.125) {
        assert_eq!(push(&arena, &figure, Sides::Both, &[[2.0, 2.0, 2.25]])[0].0, Push::Stuck);
    }
}

#[test]
fn nearly_all_get_free_nearby_in_awkward_scenes() {
    let kinds = [scenes::random, scenes::slivers, scenes::duplicates, |_: &mut Dice| {
        vec![scenes::torus(12)]
    }];
    let (mut near, mut needed) = (0, 0);
    for seed in seeds(12) {
        let place = PLACES[seed % 3];
        let mut dice = Dice::new(seed as u64, place.0);
        let arena = Arena::new(place, &kinds[seed % 4](&mut dice));
        let from: Vec<_> = (0..30).map(|_| arena.place(dice.point())).collect();
        for figure in Figure::convex(0.125) {
            for (&start, (outcome, end)) in
                from.iter().zip(push(&arena, &figure, Sides::Both, &from))
            {
                needed += usize::from(outcome != Push::NotNeeded);
                near += usize::from(
                    outcome == Push::Freed && dot(minus(end, start), minus(end, start)) < 1.0,
                );
            }
        }
    }
    assert!(needed > 100 && near * 100 >= needed * 97, "{near} of {needed}");
}

#[test]
fn meshes_and_bad_rows_are_refused() {
    let arena = Arena::new(PLACES[0], &[floor(1)]);
    let refusal = |movers: Movers| arena.scalar().push_out(&movers).unwrap_err();
    assert!(matches!(refusal(Figure::all(0.5)[2].at([0.0; 3])), Error::Unsupported(_)));
    let error = refusal(Movers::spheres(&[[0.0; 3], [f64::NAN; 3]], 1.0));
    assert!(error.to_string().starts_with("`centers` row 1"), "{error}");
}
