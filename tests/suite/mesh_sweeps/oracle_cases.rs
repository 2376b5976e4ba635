//! Random, touching, grazing and lattice input, against the oracle.

use bulkcast::{Movers, Precision, Sides};

use super::check::{Case, Guise, Tally};
use super::figures::{mover, open, random_voxels, tetrahedron};
use crate::oracle::mesh::Figure;
use crate::support::{Body, Dice, Format, Primitive, V3, along, build, engines, scenes, seeds};

const SURVEY: V3 = [512_345.0, 5_412_345.0, 321.0];

/// Forms in which small integers lose nothing.
const GUISES: [Guise; 6] = [
    Guise::PLAIN,
    Guise { format: Format::F32, ..Guise::PLAIN },
    Guise { offset: SURVEY, ..Guise::PLAIN },
    Guise { offset: SURVEY, anchor: SURVEY, ..Guise::PLAIN },
    Guise { exponent: 1000, ..Guise::PLAIN },
    Guise { exponent: -1000, ..Guise::PLAIN },
];

/// Runs the cases, which must bring up at least `least` rows of each outcome.
fn run(count: usize, least: Tally, mut case: impl FnMut(&mut Dice, usize) -> (Case, Guise)) {
    let mut tally = Tally::default();
    for seed in seeds(count) {
        let (case, guise) = case(&mut Dice::new(seed as u64, Precision::F64), seed);
        case.check(guise, &mut tally, &format!("seed {seed}"));
    }
    println!("{tally:?}");
    assert!((0..4).all(|kind| tally[kind] >= least[kind]), "{tally:?}");
}

fn sides(dice: &mut Dice) -> Sides {
    if dice.one_in(5) { dice.pick(&[Sides::Front, Sides::Back]) } else { Sides::Both }
}

/// Integers, often with some of them zero.
fn step(dice: &mut Dice, reach: i32) -> V3 {
    dice.lattice(reach).map(|it| if dice.one_in(3) { 0.0 } else { it })
}

/// A few primitives of one kind on the lattice: blades, flat boxes, wires and points among them.
fn lattice_body(dice: &mut Dice, radii: &[f64]) -> Body {
    let (kind, count) = (dice.rng.u32(..10), dice.rng.usize(1..3));
    let primitive = |_| {
        let (at, flat) = (dice.lattice(1), dice.rng.usize(..5));
        let mut near = || {
            let mut step = step(dice, 2);
            step.get_mut(flat).into_iter().for_each(|it| *it = 0.0);
            along(at, 1.0, step)
        };
        match kind {
            0..4 => Primitive::Triangle([at, near(), near()]),
            4..7 => Primitive::spanning(at, near()),
            7 | 8 => Primitive::Capsule([at, near()], dice.pick(radii)),
            _ => Primitive::Sphere(at, dice.pick(radii)),
        }
    };
    (0..count).map(primitive).collect()
}

fn lattice_case(dice: &mut Dice, figure: Figure, bodies: Vec<Body>) -> Case {
    let path = |_| {
        let (middle, step) = (dice.lattice(2), step(dice, 2));
        [
            along(middle, -dice.pick(&[0.0, 1.0, 2.0]), step),
            along(middle, dice.pick(&[0.0, 1.0, 1.0]), step),
        ]
    };
    Case { figure, bodies, paths: (0..24).map(path).collect(), sides: sides(dice) }
}

fn closed_lattice_case(dice: &mut Dice) -> Case {
    let figure = if dice.one_in(3) { tetrahedron(|| dice.lattice(2)) } else { random_voxels(dice) };
    let bodies =
        (0..dice.rng.usize(1..3)).map(|_| lattice_body(dice, &[0.0, 0.0, 0.5, 1.0, 3.0])).collect();
    lattice_case(dice, figure, bodies)
}

/// Against loose primitives, or a wall with seams. No ball or capsule is ever tangent.
fn open_lattice_case(dice: &mut Dice) -> Case {
    let flat = dice.rng.usize(..5);
    let figure = open(dice, |dice| {
        let mut point = dice.lattice(1);
        point.get_mut(flat).into_iter().for_each(|it| *it = 0.0);
        point
    });
    let mut bodies = vec![lattice_body(dice, &[0.0, 0.7_f32.into()])];
    if dice.one_in(2) {
        let (turn, heights) =
            (dice.rng.usize(..3), [(); 9].map(|()| dice.pick(&[0.0, 0.0, 0.0, 1.0])));
        bodies.push(scenes::sheet(2, 2, |i, j| {
            let mut point = [2.0 * i as f64 - 2.0, 2.0 * j as f64 - 2.0, heights[3 * i + j]];
            point.rotate_left(turn);
            point
        }));
    }
    lattice_case(dice, figure, bodies)
}

#[test]
fn closed_meshes_on_a_lattice() {
    run(360, [2000, 100, 500, 500], |dice, seed| (closed_lattice_case(dice), GUISES[seed % 6]));
}

#[test]
fn open_meshes_on_a_lattice() {
    run(120, [1000, 20, 100, 50], |dice, seed| (open_lattice_case(dice), GUISES[seed % 6]));
}

#[test]
fn paths_that_graze_by_an_ulp() {
    run(120, [1000, 10, 200, 100], |dice, seed| {
        let mut case =
            if seed % 3 == 0 { open_lattice_case(dice) } else { closed_lattice_case(dice) };
        for [from, to] in &mut case.paths {
            let tiny = along([0.0; 3], 2_f64.powi(-49), dice.lattice(1));
            let share =
                if case.figure.pieces.is_empty() { 1.0 } else { dice.pick(&[0.0, 1.0, -1.0]) };
            (*from, *to) = (along(*from, 1.0, tiny), along(*to, share, tiny));
        }
        (case, Guise::PLAIN)
    });
}

/// A lattice case turned and stretched in `f64`, which leaves every touch a rounding from a hit.
#[test]
fn touches_that_are_rounded_apart() {
    run(150, [1000, 0, 200, 100], |dice, _| {
        let (offset, rows) = (
            along([0.0; 3], dice.pick(&[0.0, 1.0, 1e6]), dice.point()),
            [(); 3].map(|()| dice.point()),
        );
        let (turn, mut lattice) =
            (bulkcast::Transform::new(rows, [0.0; 3]), Dice::new(dice.rng.u64(..), dice.precision));
        let figure = tetrahedron(|| turn.apply(lattice.lattice(1)));
        let mut corner = || along(turn.apply(lattice.lattice(1)), 1.0, offset);
        let body = (0..2).map(|_| Primitive::Triangle([corner(), corner(), corner()])).collect();
        let mut case = lattice_case(dice, figure, vec![body]);
        case.paths.iter_mut().flatten().for_each(|end| *end = along(turn.apply(*end), 1.0, offset));
        (case, Guise::PLAIN)
    });
}

#[test]
fn random_meshes_and_scenes() {
    run(36, [100, 0, 100, 20], |dice, seed| {
        let format = [Format::F64, Format::F32][seed % 2];
        dice.precision = format.0;
        let size = dice.pick(&[0.125, 0.5, 2.0]);
        let point = |dice: &mut Dice| along([0.0; 3], size, dice.point());
        let figure = if seed % 3 == 0 { open(dice, point) } else { tetrahedron(|| point(dice)) };
        let bodies = scenes::rounded(format.0, &scenes::scattered(dice, 12, 0.2));
        let path = |_| {
            let (from, through) = (along([0.0; 3], 2.0, dice.point()), dice.point());
            let length = dice.pick(&[0.3, 1.0, 2.0, 1e6]);
            let to = along(from, length, along(through, -1.0, from));
            [from, dice.round(to)]
        };
        let paths = (0..16).map(path).collect();
        (Case { figure, bodies, paths, sides: sides(dice) }, Guise { format, ..Guise::PLAIN })
    });
}

/// The two nearest ends of which one hits and one misses: an adversarial test of the margins of both filters.
#[test]
fn paths_bisected_to_the_edge_of_a_hit() {
    run(48, [150, 0, 150, 0], |dice, seed| {
        let offset = along([0.0; 3], dice.pick(&[0.0, 0.0, 1e3, 1e6]), dice.point());
        let size = dice.pick(&[1e-3, 0.3, 1.0, 30.0]);
        let figure = tetrahedron(|| along([0.0; 3], size, dice.point()));
        let target = scenes::moved(&scenes::scattered(dice, 1, 0.5), offset)
            .swap_remove(seed % scenes::KINDS);
        let bodies = vec![target];
        let (scene, mesh) =
            (build(&engines()[0].1, Format::F64, &bodies), mover(Precision::F64, &figure.faces));
        let inner = scene.nearest(offset).unwrap().get(0).unwrap().point;
        let aim = along(inner, -1.0, figure.faces[0][0]);
        let bisect = |_| {
            let from = along(aim, (4.0 + 4.0 * size) * dice.pick(&[1.0, 1e3]), dice.point());
            let hits =
                |to: V3| scene.sweep(&Movers::mesh(from, &mesh), to).unwrap().get(0).is_some();
            let beyond = along(aim, 1.0, along(aim, -1.0, from));
            let mut ends = [along(from, 2.0 + 2.0 * size, dice.point()), beyond];
            if dice.one_in(2) {
                ends[0] = along(beyond, 20.0 + 20.0 * size, dice.point());
            }
            for _ in 0..64 {
                let middle = along(ends[0], 0.5, along(ends[1], -1.0, ends[0]));
                ends[usize::from(hits(middle))] = middle;
            }
            ends.map(|to| [from, to])
        };
        let paths = (0..6).flat_map(bisect).collect();
        (Case { figure, bodies, paths, sides: Sides::Both }, Guise::PLAIN)
    });
}
