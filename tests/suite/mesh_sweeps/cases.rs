//! The situations that collision code is known to get wrong.

use bulkcast::{Impact, MoverMesh, Movers, Precision, Transform};

use super::check::agreed;
use super::figures::{corners, cube, mover, voxels};
use crate::support::{Body, Dice, Format, Primitive, V3, along, build, engines, scenes};

pub fn sweep(mesh: &MoverMesh, body: &Body, from: V3, to: V3) -> Option<Impact> {
    agreed(std::slice::from_ref(body), Format::F64, &Movers::mesh(from, mesh), &[to])[0]
}

fn time(mesh: &MoverMesh, body: &Body, from: V3, to: V3) -> Option<f64> {
    sweep(mesh, body, from, to).inspect(|it| assert!(!it.overlapped)).map(|it| it.t)
}

fn body(primitives: &[Primitive]) -> Body {
    primitives.iter().copied().collect()
}

/// The square from -8 to 8 at `x = 0`, in 128 triangles.
fn wall() -> Body {
    scenes::sheet(8, 8, |i, j| [0.0, 2.0 * i as f64 - 8.0, 2.0 * j as f64 - 8.0])
}

/// A square from -1 to 1 at `z = 0`.
fn plate() -> Vec<[V3; 3]> {
    corners(scenes::sheet(1, 1, |i, j| [2.0 * i as f64 - 1.0, 2.0 * j as f64 - 1.0, 0.0]))
}

#[test]
fn a_cube_mesh_decides_as_the_box_does() {
    let (mesh, mut hits) = (cube(), 0);
    for seed in 0..150 {
        let mut dice = Dice::new(seed, Precision::F64);
        let is_lattice = seed % 5 != 0;
        let mut point = |reach| {
            if is_lattice {
                dice.lattice(reach)
            } else {
                along([0.0; 3], reach.into(), dice.point())
            }
        };
        let bodies =
            scenes::of_each_kind(1, || ([point(1), point(1), point(1)], point(1)[0].abs()));
        let bodies = &bodies[seed as usize % scenes::KINDS..][..1];
        let (from, to): (Vec<_>, Vec<_>) = (0..100).map(|_| (point(3), point(3))).unzip();
        let meshes = agreed(bodies, Format::F64, &Movers::mesh(&from, &mesh), &to);
        let boxes = build(&engines()[0].1, Format::F64, bodies)
            .sweep(&Movers::boxes(&from, [1.0; 3]), &to)
            .unwrap();
        for (row, (ours, theirs)) in meshes.into_iter().zip(boxes.iter()).enumerate() {
            let label = format!("seed {seed}, row {row}: {ours:?} and {theirs:?}");
            assert_eq!(ours.map(|it| it.overlapped), theirs.map(|it| it.overlapped), "{label}");
            let Some((ours, theirs)) = ours.zip(theirs).filter(|it| !it.0.overlapped) else {
                continue;
            };
            assert!((ours.t - theirs.t).abs() <= 1e-9 * theirs.t, "{label}");
            assert!(
                is_lattice || (0..3).all(|i| (ours.normal[i] - theirs.normal[i]).abs() < 1e-8),
                "{label}"
            );
            hits += 1;
        }
    }
    assert!(hits > 3000, "{hits}");
}

#[test]
fn a_blade_cuts_in_along_an_edge_or_a_diagonal_but_not_along_a_face() {
    let stab = |tip: V3, width: V3, way: V3| {
        let (tip, heel) = (along(tip, 1.0, way), along(tip, 2.0, way));
        let blade = Primitive::Triangle([tip, along(heel, 0.25, width), along(heel, -0.25, width)]);
        time(&cube(), &body(&[blade]), [0.0; 3], along([0.0; 3], 2.0, way))
    };
    assert_eq!(stab([1.0, 1.0, 0.0], [0.0, 0.0, 1.0], [1.0, 1.0, 0.0]), Some(0.5));
    for diagonal in [[0.0, 1.0, 1.0], [0.0, 1.0, -1.0]] {
        assert_eq!(stab([1.0, 0.0, 0.0], diagonal, [1.0, 0.0, 0.0]), Some(0.5));
    }
    assert_eq!(stab([1.0, 1.0, 0.0], [0.0, 0.0, 1.0], [1.0, 0.0, 0.0]), None);
}

#[test]
fn a_blade_along_a_tread_cuts_into_the_riser() {
    let step = mover(Precision::F64, &voxels(&[[0, 0, 0], [1, 0, 0], [1, 0, 1]], |at| at).faces);
    let blade =
        body(&[Primitive::Triangle([[-1.0, 0.5, 1.0], [-2.0, 0.25, 1.0], [-2.0, 0.75, 1.0]])]);
    assert_eq!(time(&step, &blade, [0.0; 3], [-2.0, 0.0, 0.0]), None);
    assert_eq!(time(&step, &blade, [0.0; 3], [-4.0, 0.0, 0.0]), Some(0.5));
}

#[test]
fn a_plate_passes_through_a_slot_that_it_fits_exactly() {
    let cells = [[0, 0, 0], [1, 0, 0], [2, 0, 0], [0, 0, 1], [2, 0, 1]];
    let fork = mover(Precision::F64, &voxels(&cells, |at| at).faces);
    let pass = |right: f64| {
        time(
            &fork,
            &body(&[Primitive::Box([1.0, 2.0, 1.0], [right, 3.0, 2.0])]),
            [0.0; 3],
            [0.0, 4.0, 0.0],
        )
    };
    assert_eq!((pass(2.0), pass(2.0_f64.next_up())), (None, Some(0.25)));
}

#[test]
fn identical_cubes_stop_face_to_face() {
    let other = scenes::cube([3.0, -1.0, -1.0], 2.0);
    for (from, t) in [(0.0, 0.25), (2.0, 0.0)] {
        let impact = sweep(&cube(), &other, [from, 0.0, 0.0], [8.0, 0.0, 0.0]).unwrap();
        assert_eq!((impact.t, impact.overlapped, impact.normal), (t, false, [-1.0, 0.0, 0.0]));
    }
    assert_eq!(time(&cube(), &other, [0.0; 3], [2.0, 0.0, 0.0]), None);
}

#[test]
fn meshes_at_rest_on_a_floor_cross_every_seam() {
    let lidless = mover(Precision::F64, &corners(scenes::cube([-1.0; 3], 2.0))[..10]);
    let spun = cube().posed(Transform::rotation([0.0, 0.0, 1.0], 0.3)).unwrap();
    let slope = Transform::new([[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.5, 0.25, 1.0]], [0.0; 3]);
    let sloped = cube().posed(slope).unwrap();
    for (mesh, tilt) in [(cube(), 0.0), (lidless, 0.0), (spun, 0.0), (sloped, 1.0)] {
        for origin in [[0.0; 3], [512_345.0, 5_412_345.0, 321.0]] {
            let at = |x: f64, y: f64, z: f64| {
                along(origin, 1.0, [x, y, z + tilt * (0.5 * x + 0.25 * y)])
            };
            let floor = [scenes::sheet(12, 12, |i, j| at(i as f64 - 6.0, j as f64 - 6.0, 0.0))];
            let mut dice = Dice::new(1, Precision::F64);
            let mut spot =
                || at(f64::from(dice.rng.i32(-16..17)) / 4.0, f64::from(dice.rng.i32(-4..5)), 1.0);
            let (from, to): (Vec<_>, Vec<_>) = (0..24).map(|_| (spot(), spot())).unzip();
            let movers = Movers::mesh(&from, &mesh);
            assert_eq!(agreed(&floor, Format::F64, &movers, &to), [None; 24]);

            let down: Vec<_> = to.iter().map(|&[x, y, z]| [x, y, z.next_down()]).collect();
            let up =
                [-0.5 * tilt, -0.25 * tilt, 1.0].map(|it| it / (1.0 + tilt * 0.3125_f64).sqrt());
            for impact in
                agreed(&floor, Format::F64, &movers, &down).into_iter().map(Option::unwrap)
            {
                assert!(impact.t == 0.0 && !impact.overlapped, "{impact:?}");
                assert!((0..3).all(|i| (impact.normal[i] - up[i]).abs() < 1e-12), "{impact:?}");
            }
        }
    }
}

#[test]
fn no_step_is_too_long_for_a_wall_of_no_thickness() {
    for mesh in [cube(), mover(Precision::F64, &plate())] {
        for (before, after) in [(4.0, 1e6), (1e6, 4.0), (1e6, 1e6), (4.0, 1e200), (1e15, 1e15)] {
            let impact = sweep(&mesh, &wall(), [-before, 0.3, 0.7], [after, 0.3, 0.7]).unwrap();
            let t = (before - 1.0) / (before + after);
            assert!(impact.t <= t.next_up() && impact.t > t * (1.0 - 1e-9), "{impact:?}");
            assert_eq!((impact.normal, impact.point[0]), ([-1.0, 0.0, 0.0], 0.0));
        }
    }
}

#[test]
fn a_flat_mesh_does_not_slip_through_a_seam() {
    let two_sided = [plate(), plate().into_iter().map(|[a, b, c]| [c, b, a]).collect()].concat();
    for (faces, is_closed) in [(plate(), false), (two_sided, true)] {
        let mesh = mover(Precision::F64, &faces);
        assert_eq!(mesh.is_closed(), is_closed);
        let impact = sweep(&mesh, &wall(), [-3.0, 0.0, 2.0], [5.0, 0.0, 2.0]).unwrap();
        assert_eq!((impact.t, impact.overlapped, impact.normal), (0.25, false, [-1.0, 0.0, 0.0]));
        assert!(sweep(&mesh, &wall(), [0.0, 0.0, 2.0], [5.0, 0.0, 2.0]).unwrap().overlapped);
        // Along the wall's top, a shift upwards is clear of it.
        assert_eq!(time(&mesh, &wall(), [-3.0, 0.0, 8.0], [5.0, 0.0, 8.0]), None);
    }
}

#[test]
fn an_open_mesh_passes_one_tangent_ball_but_not_two_that_pinch_it() {
    let (mesh, ball) = (mover(Precision::F64, &plate()), |z| Primitive::Sphere([4.0, 0.5, z], 1.0));
    assert_eq!(time(&mesh, &body(&[ball(1.0)]), [0.0; 3], [8.0, 0.0, 0.0]), None);
    let pinched = time(&mesh, &body(&[ball(1.0), ball(-1.0)]), [0.0; 3], [8.0, 0.0, 0.0]).unwrap();
    assert!(pinched <= 0.375 && pinched > 0.375 * (1.0 - 1e-9));
}

#[test]
fn whatever_lies_within_the_other_overlaps() {
    let small = Primitive::Triangle([[0.0; 3], [0.5, 0.0, 0.0], [0.0, 0.5, 0.5]]);
    let inner = [small, Primitive::Sphere([0.0; 3], 0.5), Primitive::Box([0.0; 3], [0.5; 3])];
    let outer = [Primitive::Sphere([0.0; 3], 9.0), Primitive::Box([-9.0; 3], [9.0; 3])];
    for primitive in inner.into_iter().chain(outer) {
        let impact = sweep(&cube(), &body(&[primitive]), [0.0; 3], [0.1, 0.0, 0.0]).unwrap();
        assert!(impact.overlapped && impact.t == 0.0, "{primitive:?}");
    }
    // The hole of a ring is outside it.
    let ring = mover(Precision::F64, &corners(scenes::torus(12)));
    assert_eq!(
        time(&ring, &body(&[Primitive::Sphere([0.0; 3], 0.2)]), [0.0; 3], [0.0, 0.0, 2.0]),
        None
    );
}

#[test]
fn a_blade_that_lies_along_a_diagonal_gets_the_normal_of_the_face() {
    for diagonal in [[0.0, 0.5, 0.5], [0.0, 0.5, -0.5]] {
        let [a, b] = [1.0, -1.0].map(|way| along([1.0, 0.0, 0.0], way, diagonal));
        let blade = body(&[Primitive::Triangle([a, b, [2.0, 0.0, 0.0]])]);
        let impact = sweep(&cube(), &blade, [0.0; 3], [1.0, 1.0, 0.0]).unwrap();
        assert_eq!((impact.t, impact.normal), (0.0, [-1.0, 0.0, 0.0]));
    }
}
