//! Awkward scenes, large batches, options and errors.

use bulkcast::{BackendKind, Error, Motion, Movers, Moves, NONE, Precision, Scene, Sides};

use super::arena::{Arena, Ask, Figure, MOVE, PLACES, SLIDE, ends, floor, spelled};
use crate::support::scenes::{self, scaled};
use crate::support::{Body, Dice, Primitive, V3, along, seeds, shifted};

#[test]
fn paths_through_awkward_scenes_are_free_and_the_same_on_every_engine() {
    let kinds =
        [scenes::random, scenes::lattice, scenes::slivers, scenes::duplicates, scenes::meshes];
    for seed in seeds(15) {
        let place = PLACES[seed % 3];
        let mut dice = Dice::new(seed as u64, place.0);
        let arena = Arena::new(place, &kinds[seed % 5](&mut dice));
        let mut point = || match dice.rng.bool() {
            true => arena.place(dice.lattice(5).map(|it| it / 2.0)),
            false => arena.place(dice.point().map(|it| it * 2.0)),
        };
        let (from, to): (Vec<_>, Vec<_>) = (0..24).map(|_| (point(), point())).unzip();
        let sides = dice.pick(&[Sides::Both, Sides::Both, Sides::Front, Sides::Back]);
        let motion = Motion::new().skin(dice.pick(&[0.0, 0.0, 0.01]));
        for figure in Figure::all(dice.pick(&[0.125, 0.5])) {
            let stopped = arena.run(Ask { sides, motion, slides: false }, &figure, &from, &to);
            arena.run(Ask { sides, motion, slides: true }, &figure, &ends(&stopped), &to);
        }
    }
}

#[test]
fn the_extremes_of_each_precision_give_free_paths() {
    for seed in seeds(6) {
        let place = PLACES[seed % 2];
        let mut dice = Dice::new(seed as u64, place.0);
        let arena = Arena::new(place, &scenes::wild(&mut dice)[..1]);
        let corners = (0..6).flat_map(|_| scenes::wild(&mut dice).remove(0).primitives);
        let mut points: Vec<_> = corners.map(|it| arena.place(it.bounds()[seed / 2 % 2])).collect();
        points.extend([f64::MAX, f64::MIN].map(|it| arena.place([it; 3])));
        let to: Vec<_> = points.iter().rev().copied().collect();
        for figure in Figure::convex(dice.pick(&[1.0, shifted(1.0, -140), shifted(1.0, 100)])) {
            arena.run(SLIDE, &figure, &points, &to);
        }
    }
}

fn crowd(arena: &Arena, rows: usize) -> [Vec<V3>; 2] {
    let mut dice = Dice::new(5, arena.subjects.precision);
    [1.0, -1.0]
        .map(|z| (0..rows).map(|_| arena.place(along([0.0, 0.0, z], 0.7, dice.point()))).collect())
}

#[test]
fn scaling_by_a_power_of_two_scales_the_ends() {
    let bodies = [scenes::torus(7)];
    let [from, to] = crowd(&Arena::new(PLACES[1], &bodies), 16);
    let run = |exponent| {
        let grown = |points: &[V3], by| {
            points.iter().map(|it| it.map(|it| shifted(it, by))).collect::<Vec<_>>()
        };
        let arena = Arena::new(PLACES[1], &scaled(&bodies, exponent));
        let [from, to] = [&from, &to].map(|it| grown(it, exponent));
        let figures = Figure::convex(shifted(0.125, exponent));
        figures
            .map(|figure| grown(&ends(&arena.run(SLIDE, &figure, &from, &to)), -exponent))
            .concat()
    };
    let expected = run(0);
    for exponent in [-600, 40, 600] {
        for (found, expected) in run(exponent).into_iter().zip(&expected) {
            assert!(
                (0..3).all(|i| (found[i] - expected[i]).abs() < 1e-9),
                "{found:?}, 2^{exponent}"
            );
        }
    }
}

#[test]
fn a_row_does_not_depend_on_threads_or_other_rows() {
    let arena = Arena::new(PLACES[1], &[scenes::torus(7)]);
    let [from, to] = crowd(&arena, 700);
    let radii: Vec<_> = (0..from.len()).map(|row| 0.05 + row as f64 * 1e-4).collect();
    let slide = |scene: &Scene, rows: &[usize]| {
        let [from, to] =
            [&from, &to].map(|all| rows.iter().map(|&row| all[row]).collect::<Vec<_>>());
        let radii: Vec<_> = rows.iter().map(|&row| radii[row]).collect();
        scene.slide(&Movers::spheres(&from, &radii), &to, Motion::new())
    };
    let mut rows: Vec<_> = (0..from.len()).collect();
    let alone: Vec<_> =
        rows.iter().map(|&row| spelled(&slide(arena.scalar(), &[row]).unwrap(), 0)).collect();
    for threads in [1, 3] {
        fastrand::Rng::with_seed(threads as u64).shuffle(&mut rows);
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        for (name, moves) in pool.install(|| arena.on_engines(|scene| slide(scene, &rows))) {
            for (at, &row) in rows.iter().enumerate() {
                assert_eq!(spelled(&moves, at), alone[row], "{name} on {threads} threads");
            }
        }
    }
}

#[test]
fn sizes_masks_and_ignored_primitives_stay_with_their_rows() {
    let shelf = |z| Primitive::Box([-9.0, -9.0, z], [9.0, 9.0, z]);
    let shelves = Body { mask: 1, ..[shelf(4.0), shelf(2.0)].into_iter().collect() };
    let arena = Arena::new(PLACES[1], &[shelves, floor(2)]);
    // More rows than are worked on at once. Most miss, so later rounds have gaps.
    let rows = || 0..40_000_u32;
    let to: Vec<V3> =
        rows().map(|row| [1.0, 0.0, if row % 97 == 0 { -3.0 } else { 7.0 }]).collect();
    let sizes: Vec<_> = rows().map(|row| [0.5, 0.5, f64::from(1 + row % 5) / 8.0]).collect();
    let masks: Vec<_> = rows().map(|row| if row % 3 == 0 { 2 } else { 1 }).collect();
    let ignored: Vec<_> = rows().map(|row| if row % 3 == 1 { 0 } else { NONE }).collect();
    let movers = Movers::boxes([0.0, 0.0, 8.0], &sizes).masks(&masks).ignore(&ignored);
    for (name, moves) in arena.on_engines(|scene| scene.slide(&movers, &to, Motion::new())) {
        assert_eq!(moves.len(), to.len());
        for (row, it) in moves.iter().enumerate() {
            let z = to[row][2].max([0.0, 2.0, 4.0][row % 3] + sizes[row][2]);
            assert_eq!(it.end, [1.0, 0.0, z], "{name}, row {row}");
            assert_eq!(moves.contacts(row).len(), usize::from(row % 97 == 0));
        }
    }
}

#[test]
fn each_mesh_keeps_its_rotation() {
    let (arena, figures) = (Arena::new(PLACES[1], &[floor(4)]), Figure::all(0.5));
    // The first misses, and the last is turned by 45° about x.
    let (sin, cos) = std::f64::consts::FRAC_PI_8.sin_cos();
    let rotations = [[0.0, 0.0, 0.0, 1.0], [0.0, 0.0, 0.0, 1.0], [sin, 0.0, 0.0, cos]];
    let movers = figures[2].at([0.0, 0.0, 2.0]).rotations(&rotations);
    let to = [3.0, -3.0, -3.0].map(|z| [1.0, 0.0, z]);
    for (name, moves) in arena.on_engines(|scene| scene.slide(&movers, &to, Motion::new())) {
        for (end, z) in ends(&moves).into_iter().zip([3.0, 0.5, 0.5_f64.sqrt()]) {
            assert!(end[0] == 1.0 && (end[2] - z).abs() < 1e-15, "{name}: {end:?}");
        }
    }
}

#[test]
fn bad_input_is_named_and_empties_the_buffer() {
    let arena = Arena::new(PLACES[0], &[floor(1)]);
    let mut to = vec![[0.0, 0.0, 2.0]; 40_000];
    (to[35_000][1], to[39_000][0]) = (f64::NAN, f64::INFINITY);
    let (ball, fine) = (Movers::spheres([0.0, 0.0, 1.0], 0.5), Motion::new());
    let cases = [
        (ball, &to[..], fine, "`to` row 35000: NaN"),
        (Movers::spheres([0.0; 3], &[1.0, 0.0]), &to[..2], fine, "`radii` row 1"),
        (Movers::spheres([0.0; 3], &[1.0, 1.0]), &to[..3], fine, "`to` has 3 rows"),
        (ball.ignore(&[0, 8]), &to[..2], fine, "`ignore` row 1: index 8"),
        (ball, &to[..1], fine.skin(-1.0), "`skin` must be finite and not negative"),
        (ball, &to[..1], fine.skin(f64::INFINITY), "`skin`"),
        (ball, &to[..0], fine.least_move(f64::NAN), "`least_move`"),
    ];
    arena.on_engines(|scene| {
        let mut moves = Moves::default();
        for (movers, to, motion, message) in cases {
            scene.slide_into(&ball, [1.0, 0.0, -1.0], fine, &mut moves)?;
            assert_eq!((moves.len(), moves.contacts(0).len(), moves.corners(0).len()), (1, 1, 1));
            let error: Error = scene.move_to_into(&movers, to, motion, &mut moves).unwrap_err();
            assert!(error.to_string().contains(message), "{error}");
            assert!(moves.is_empty() && moves.ends().is_empty() && moves.contacts(0).is_empty());
        }
        Ok(())
    });
}

#[test]
fn empty_batches_and_scenes_are_fine_and_settings_keep_the_precision() {
    for bodies in [vec![], vec![floor(1)]] {
        let arena = Arena::new(PLACES[0], &bodies);
        for figure in Figure::all(0.5) {
            assert_eq!(arena.run(SLIDE, &figure, &[], &[]).report().backend, BackendKind::Scalar);
            let ask = Ask { motion: Motion::new().skin(0.1), ..MOVE };
            let moves = arena.run(ask, &figure, &[[0.0, 0.0, 1.0]], &[[0.0, 0.0, 3.0]]);
            assert_eq!((moves.ends().precision(), moves.get(1)), (Precision::F32, None));
        }
    }
}
