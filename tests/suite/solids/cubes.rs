//! Which objects overlap and which only touch, beside integer arithmetic on a lattice.

use std::collections::BTreeSet;

use bulkcast::Precision;

use crate::support::scenes::{cube, sheet};
use crate::support::{Body, Dice, Format, Primitive, Subjects, V3, along, seeds};

type Cell = [i32; 3];
type Cells = BTreeSet<Cell>;

fn block(min: Cell, side: i32) -> Cells {
    (0..side.pow(3))
        .map(|at| [min[0] + at % side, min[1] + at / side % side, min[2] + at / side / side])
        .collect()
}

fn beside(mut cell: Cell, axis: usize, step: i32) -> Cell {
    cell[axis] += step;
    cell
}

/// The faces that part these cells from the others.
fn surface(cells: &Cells) -> Body {
    let faces = |&cell: &Cell| {
        let is_outer = move |at: &(usize, Primitive)| {
            !cells.contains(&beside(cell, at.0 / 4, [-1, 1][at.0 / 2 % 2]))
        };
        cube(cell.map(f64::from), 1.0)
            .primitives
            .into_iter()
            .enumerate()
            .filter(is_outer)
            .map(|it| it.1)
    };
    cells.iter().flat_map(faces).collect()
}

/// Whether they overlap, and the square of their distance.
fn truth(a: &Cells, b: &Cells) -> (bool, i32) {
    let square = |p: &Cell, q: &Cell| (0..3).map(|i| ((p[i] - q[i]).abs() - 1).max(0).pow(2)).sum();
    (!a.is_disjoint(b), a.iter().flat_map(|p| b.iter().map(move |q| square(p, q))).min().unwrap())
}

/// No face stays along an axis, and nothing is rounded.
fn sheared(bodies: &[Body]) -> Vec<Body> {
    let shear = |[x, y, z]: V3| [2.0 * x + y - z, x + 3.0 * y + z, y - x + 2.0 * z];
    bodies.iter().map(|body| body.map(|it| it.map(shear, |radius| radius))).collect()
}

/// For each pair that touches, whether it overlaps.
fn check(label: &str, bodies: Vec<Body>, expected: &[([u32; 2], bool)]) {
    for (engine, scene) in Subjects::new(label, Format::F32, bodies).scenes {
        let found: Vec<_> =
            scene.clashes(0.0).unwrap().iter().map(|it| (it.objects, it.overlap)).collect();
        assert_eq!(found, expected, "{label}, {engine}");
    }
}

fn check_cells(label: &str, all: &[Cells], bodies: Vec<Body>) {
    let pairs = (0..all.len()).flat_map(|a| {
        (a + 1..all.len()).map(move |b| ([a as u32, b as u32], truth(&all[a], &all[b])))
    });
    let truths: Vec<_> = pairs.collect();
    let touching: Vec<_> =
        truths.iter().filter(|it| it.1.1 == 0).map(|it| (it.0, it.1.0)).collect();
    if bodies.iter().all(|it| matches!(it.primitives[0], Primitive::Triangle(_))) {
        check(label, sheared(&bodies), &touching);
    }
    for (engine, scene) in Subjects::new(label, Format::F64, bodies).scenes {
        let found = scene.clashes(1.0).unwrap();
        let found: Vec<_> = found
            .iter()
            .map(|it| (it.objects, (it.overlap, (it.distance * it.distance).round() as i32)))
            .collect();
        assert_eq!(
            found,
            Vec::from_iter(truths.iter().copied().filter(|it| it.1.1 <= 1)),
            "{label}, {engine}"
        );
    }
}

/// Resting, shifted along an axis, nested, repeated in place, and meeting at an edge or a corner.
#[test]
fn two_cubes_in_every_position() {
    for (side, other) in [(2, 2), (3, 1)] {
        for min in block([-other - 1; 3], side + other + 2).into_iter().filter(|it| it.is_sorted())
        {
            let cells = [block([0; 3], side), block(min, other)];
            let meshes = [([0; 3], side), (min, other)]
                .map(|(min, side)| cube(min.map(f64::from), side.into()));
            let solid =
                |mesh: &Body| Body::from_iter([Primitive::Box(mesh.bounds()[0], mesh.bounds()[1])]);
            let [a, b] = &meshes;
            for bodies in [
                [a.clone(), b.clone()],
                [solid(a), b.clone()],
                [a.clone(), solid(b)],
                [solid(a), solid(b)],
            ] {
                check_cells(&format!("side {other} at {min:?}"), &cells, bodies.into());
            }
        }
    }
}

#[test]
fn interlocking_parts_and_cavities() {
    for seed in seeds(6) {
        let dice = &mut Dice::new(seed as u64, Precision::F32);
        let mut all = vec![Cells::new(); 3];
        for cell in block([0; 3], 3) {
            all[dice.rng.usize(..3)].insert(cell);
        }
        let stray = dice.lattice(1).map(|it| it as i32 + 1);
        all[0].insert(stray);
        all.push(&block([-1; 3], 5) - &block([0; 3], 3));
        all.push(block(stray, 1));
        check_cells(&format!("seed {seed}"), &all, all.iter().map(surface).collect());
    }
}

#[test]
fn a_square_overlaps_a_solid_only_between_two_of_its_cells() {
    let cells = &block([0; 3], 2) - &block([1; 3], 1);
    for (corner, axis) in block([-1; 3], 4).into_iter().zip((0..3).cycle()) {
        let square =
            cube(corner.map(f64::from), 1.0).primitives[4 * axis..][..2].iter().copied().collect();
        let sides = [corner, beside(corner, axis, -1)];
        let touches = sides.iter().all(|&side| truth(&cells, &[side].into()).1 == 0);
        let expected = touches.then_some(([0, 1], sides.iter().all(|it| cells.contains(it))));
        check(
            &format!("{corner:?}, {axis}"),
            sheared(&[surface(&cells), square]),
            expected.as_slice(),
        );
    }
}

#[test]
fn open_meshes_overlap_if_no_small_shift_frees_them() {
    let floor = sheet(2, 2, |i, j| [2.0 * i as f64 - 2.0, 2.0 * j as f64 - 2.0, 0.0]);
    // Each is folded where it meets the floor, along an edge of that or across its faces.
    for (heights, overlap) in [
        ([1.0, 0.0, 1.0], false),
        ([0.0; 3], false),
        ([1.0, 0.0, 0.0], false),
        ([1.0, 0.0, -1.0], true),
    ] {
        for shift in [0.0, 0.5] {
            let strip = sheet(2, 1, |i, j| [i as f64 - 1.0 + shift, j as f64, heights[i]]);
            check(
                &format!("{heights:?}, {shift}"),
                sheared(&[floor.clone(), strip]),
                &[([0, 1], overlap)],
            );
        }
    }
}

#[test]
fn balls_rest_on_meshes_and_sink_into_them() {
    let ball = |center: V3, radius: f64| Body::from_iter([Primitive::Sphere(center, radius)]);
    let (edge, mesh) = ([4.0, 2.0, 4.0], cube([0.0; 3], 4.0));
    let cases = [
        (ball(along(edge, 1.0, [3.0, 0.0, 4.0]), 5.0), false),
        (ball(along(edge, 1.0, [3.0, 0.0, 4.0]), 5.0_f32.next_up().into()), true),
        (ball([2.0; 3], 1.0), true),
        (ball([2.0; 3], 2.0), true),
        (ball([2.0; 3], 9.0), true),
        (ball([2.0; 3], 0.0), false),
    ];
    for (ball, overlap) in cases {
        check(&format!("{ball:?}"), vec![mesh.clone(), ball], &[([0, 1], overlap)]);
    }
}

/// The wires run through corners, along edges and faces, and across the notch.
#[test]
fn a_wire_overlaps_a_solid_only_within_it() {
    let (cells, dice) = (&block([0; 3], 2) - &block([1; 3], 1), &mut Dice::new(1, Precision::F32));
    let mut counts = [0; 2];
    for _ in 0..200 {
        let (from, way, length) =
            (along([1.0; 3], 0.5, dice.lattice(2)), dice.lattice(1), dice.rng.u8(..4));
        let from = along(from, -f64::from(dice.rng.u8(..3)) / 2.0, way);
        // The cells around each quarter step.
        let around = |step: u8| {
            let at = along(from, f64::from(step) / 4.0, way);
            block([0; 3], 2).into_iter().map(move |side| {
                [0, 1, 2].map(|i| (at[i] + 0.2 * f64::from(side[i]) - 0.1).floor() as i32)
            })
        };
        let length = 2 * length;
        let touches = (0..=2 * length).any(|step| around(step).any(|it| cells.contains(&it)));
        let overlap = (0..=2 * length).any(|step| around(step).all(|it| cells.contains(&it)));
        let mut corners =
            [0, length, dice.rng.u8(..=length)].map(|it| along(from, f64::from(it) / 2.0, way));
        dice.rng.shuffle(&mut corners);
        let mut bodies = [surface(&cells), Body::from_iter([Primitive::Triangle(corners)])];
        dice.rng.shuffle(&mut bodies);
        check(
            &format!("{corners:?}"),
            sheared(&bodies),
            touches.then_some(([0, 1], overlap)).as_slice(),
        );
        counts[usize::from(overlap)] += usize::from(touches);
    }
    assert!(counts.iter().all(|&it| it > 30), "{counts:?}");
}

#[test]
fn a_wire_overlaps_an_open_mesh_that_it_pierces() {
    let floor = sheet(2, 2, |i, j| [2.0 * i as f64 - 2.0, 2.0 * j as f64 - 2.0, 0.0]);
    for ([x, y], is_within) in
        [([0.5, 1.5], true), ([0.0, 1.0], true), ([0.0, 0.0], true), ([2.0, 0.0], false)]
    {
        for low in [-1.0, 0.0] {
            let wire =
                Body::from_iter([Primitive::Triangle([[x, y, low], [x, y, 1.0], [x, y, 1.0]])]);
            for bodies in [[floor.clone(), wire.clone()], [wire, floor.clone()]] {
                check(
                    &format!("{x}, {y}, {low}"),
                    sheared(&bodies),
                    &[([0, 1], is_within && low < 0.0)],
                );
            }
        }
    }
}

/// All pairs of their faces touch at the tips.
#[test]
fn nested_cones_only_touch() {
    let cone = |height: f64| -> Body {
        let rim = |at: u32| {
            let (sin, cos) = (f64::from(at % 40) * std::f64::consts::TAU / 40.0).sin_cos();
            [(cos * 1024.0).round(), (sin * 1024.0).round(), height]
        };
        (0..40).map(|at| Primitive::Triangle([[0.0; 3], rim(at), rim(at + 1)])).collect()
    };
    check("cones", vec![cone(1024.0), cone(2048.0)], &[([0, 1], false)]);
}

#[test]
fn doubled_faces_bound_nothing() {
    let doubled = |body: Body| -> Body { body.primitives.repeat(2).into_iter().collect() };
    let (small, mut mixed) = (cube([1.0; 3], 1.0), doubled(cube([9.0; 3], 1.0)));
    check("doubled", vec![doubled(cube([0.0; 3], 3.0)), small.clone()], &[]);
    mixed.primitives.extend(cube([0.0; 3], 3.0).primitives);
    check("doubled in part", vec![mixed, small], &[([0, 1], true)]);
}

#[test]
fn one_of_many_loose_triangles_is_within_a_solid() {
    let loose = |x: f64| Primitive::Triangle([[x, 0.0, 0.0], [x, 1.0, 0.0], [x, 0.0, 1.0]]);
    let soup: Body = (0..400).map(|at| loose(f64::from(8 * at))).collect();
    check(
        "soup",
        vec![soup, cube([2399.0, -1.0, -1.0], 3.0), cube([2403.0, -1.0, -1.0], 3.0)],
        &[([0, 1], true)],
    );
}

#[test]
fn a_part_that_an_open_mesh_may_hold_is_warned_of() {
    let mut housing = cube([0.0; 3], 3.0);
    housing.primitives.pop();
    for (min, listed, is_warned) in
        [([1.0; 3], 0, true), ([1.0, 1.0, 3.0], 1, false), ([5.0; 3], 0, false)]
    {
        for (engine, scene) in
            Subjects::new("", Format::F32, vec![cube(min, 1.0), housing.clone()]).scenes
        {
            let found = scene.clashes(0.0).unwrap();
            assert_eq!(
                (found.len(), found.report().open_mesh),
                (listed, is_warned),
                "{engine}, {min:?}"
            );
        }
    }
}
