//! What movers in games and simulations run into, with the answers that they need.

use bulkcast::Precision::{F32, F64};
use bulkcast::{BoxFace, Impact, Movers, Rays, Scene, Shapes, Sides};

use crate::support::scenes::{self, cube, moved, rounded, sheet};
use crate::support::{
    Body, Dice, Format, Layout, Mover, PackedTrips, Primitive, Subjects, Trip, along, engines,
};

/// Checks a sweep against the oracle, and returns every engine's answer in both precisions.
fn answers(body: &Body, trip: Trip, sides: Sides) -> Vec<Option<Impact>> {
    let mut answers = Vec::new();
    for format in [Format::F32, Format::F64] {
        let subjects = Subjects::new("one sweep", format, vec![body.clone()]);
        let packed = PackedTrips::new(format, &[trip]);
        subjects.check_sweeps(format, &[trip], sides);
        for (_, scene) in &subjects.scenes {
            let impacts = scene.sweep(&packed.movers().sides(sides), packed.to());
            answers.push(impacts.unwrap().get(0));
        }
    }
    answers
}

fn alone(primitive: Primitive) -> Body {
    [primitive].into_iter().collect()
}

#[test]
fn a_step_of_a_million_stops_at_a_wall_of_no_thickness() {
    let quad = sheet(1, 1, |i, j| [7.0, 8.0 * i as f64 - 4.0, 8.0 * j as f64 - 4.0]);
    for wall in [quad, alone(Primitive::Box([7.0, -4.0, -4.0], [7.0, 4.0, 4.0]))] {
        for mover in Mover::both(0.25) {
            for found in answers(&wall, Trip::new(mover, [0.0; 3], [1e6, 3.0, 0.0]), Sides::Both) {
                let Impact { t, normal, point, .. } = found.unwrap();
                assert!((6.75 - 1e-6..=6.75).contains(&(t * 1e6)), "{found:?}");
                assert_eq!((normal, point[0]), ([-1.0, 0.0, 0.0], 7.0));
            }
        }
    }
}

#[test]
fn identical_aligned_boxes_stop_face_to_face() {
    let solid = alone(Primitive::Box([3.0, -1.0, -1.0], [5.0, 1.0, 1.0]));
    let trip = Trip::new(Mover::Box([1.0; 3]), [0.0; 3], [8.0, 0.0, 0.0]);
    for found in answers(&solid, trip, Sides::Both) {
        let Impact { t, normal, point, face, overlapped, .. } = found.unwrap();
        assert_eq!((t, normal, point), (0.25, [-1.0, 0.0, 0.0], [3.0, 0.0, 0.0]));
        assert_eq!((face, overlapped), (Some(BoxFace::MinX), false));
    }
    for found in answers(&cube([3.0, -1.0, -1.0], 2.0), trip, Sides::Both) {
        assert_eq!(found.map(|it| (it.t, it.normal)), Some((0.25, [-1.0, 0.0, 0.0])));
    }
}

#[test]
fn a_box_hits_a_corner_that_its_centre_misses() {
    let (min, max, to) = ([3.0, 0.75, 0.75], [5.0, 2.0, 2.0], [8.0, 0.0, 0.0]);
    let ray = Scene::boxes(min, max).unwrap().closest(&Rays::segments([0.0; 3], to)).unwrap();
    assert_eq!(ray.get(0), None);
    let trip = Trip::new(Mover::Box([1.0; 3]), [0.0; 3], to);
    for found in answers(&alone(Primitive::Box(min, max)), trip, Sides::Both) {
        let found = found.map(|it| (it.t, it.face, it.point));
        assert_eq!(found, Some((0.25, Some(BoxFace::MinX), [3.0, 0.875, 0.875])));
    }
}

#[test]
fn a_box_that_meets_an_edge_names_the_face_of_the_lowest_axis() {
    let trip = Trip::new(Mover::Box([1.0; 3]), [0.0; 3], [0.0, 4.0, -4.0]);
    let solid = alone(Primitive::Box([-1.0, 2.0, -4.0], [1.0, 4.0, -2.0]));
    for found in answers(&solid, trip, Sides::Both) {
        assert_eq!(found.map(|it| (it.t, it.face)), Some((0.25, Some(BoxFace::MinY))));
    }
}

#[test]
fn touching_is_free_and_pushing_is_a_hit_at_zero() {
    let floor = sheet(2, 2, |i, j| [4.0 * i as f64 - 4.0, 4.0 * j as f64 - 4.0, 0.0]);
    let slab = alone(Primitive::Box([-4.0, -4.0, -1.0], [4.0, 4.0, 0.0]));
    let ball = alone(Primitive::Sphere([0.0, 0.0, -2.0], 2.0));
    for (body, mover) in [floor, slab, ball].iter().flat_map(|it| Mover::both(1.0).map(|m| (it, m)))
    {
        let cases = [
            (3.0, 1.0, None),
            (1.0, 1.0, None),
            (1.0, 3.0, None),
            (1.0, 1.0 - 1e-6_f32, Some((0.0, false))),
            (3.0, -1.0, Some((0.5, false))),
            (0.5, 3.0, Some((0.0, true))),
        ];
        for (from, to, expected) in cases {
            let trip = Trip::new(mover, [0.0, 0.0, from], [0.0, 0.0, to.into()]);
            for found in answers(body, trip, Sides::Both) {
                assert_eq!(found.map(|it| (it.t, it.overlapped)), expected, "{trip:?}");
                assert!(found.is_none_or(|it| it.normal == [0.0, 0.0, 1.0]), "{found:?}");
            }
        }
    }
}

#[test]
fn a_mover_inside_a_solid_leaves_through_back_faces() {
    let room = cube([-4.0; 3], 8.0);
    for mover in Mover::both(1.0) {
        let trip = Trip::new(mover, [0.0; 3], [12.0, 0.0, 0.0]);
        for (sides, t) in
            [(Sides::Front, None), (Sides::Back, Some(0.25)), (Sides::Both, Some(0.25))]
        {
            assert!(answers(&room, trip, sides).iter().all(|found| found.map(|it| it.t) == t));
        }
    }
}

#[test]
fn resting_movers_cross_every_seam_of_a_floor() {
    // The ramp's normal is (−3, 0, 4) / 5, so a radius of 5/16 and that cube both rest on it exactly.
    let places = [(F32, [0.0; 3]), (F64, [0.0; 3]), (F64, [5e5, 5.4e6, 300.0])];
    for ((precision, offset), slope) in places.into_iter().flat_map(|it| [(it, 0.0), (it, 0.75)]) {
        let (mut dice, format) = (Dice::new(1, precision), Format(precision, Layout::Rows));
        let floor = sheet(16, 16, |i, j| {
            let x = i as f64 + (i * j % 4) as f64 / 8.0;
            [x, j as f64 + (i * 3 % 5) as f64 / 16.0, slope * x]
        });
        let subjects = Subjects::new("floor", format, moved(&[floor], offset));
        for mover in Mover::both(0.3125) {
            let rise = if let Mover::Sphere(_) = mover { slope.hypot(1.0) } else { 1.0 + slope };
            let mut spot = |sink: f64| {
                let [x, y] = [(); 2].map(|()| f64::from(dice.rng.u32(256..3840)) / 256.0);
                along(offset, 1.0, [x, y, slope * x + 0.3125 * rise - sink])
            };
            for sink in [0.0, 1.0 / 65536.0] {
                let trips: Vec<_> =
                    (0..300).map(|_| Trip::new(mover, spot(0.0), spot(sink))).collect();
                let packed = PackedTrips::new(format, &trips);
                for (engine, scene) in &subjects.scenes {
                    let impacts = scene.sweep(&packed.movers(), packed.to());
                    for (trip, found) in trips.iter().zip(impacts.unwrap().iter()) {
                        let expected = (sink > 0.0).then_some((0.0, false));
                        assert_eq!(
                            found.map(|it| (it.t, it.overlapped)),
                            expected,
                            "{engine}: {trip:?}"
                        );
                    }
                }
            }
        }
    }
}

#[test]
fn one_sweep_or_one_primitive_stands_for_all_pairs() {
    let (centers, ends) = ([[4.0, 0.0, 0.0], [0.0, 4.0, 0.0]], [[0.0, 8.0, 0.0], [8.0, 0.0, 0.0]]);
    let (ball, balls) = (Shapes::spheres(&centers[..1], 1.0), Shapes::spheres(&centers, 1.0));
    for (_, engine) in engines() {
        for movers in [Movers::spheres([0.0; 3], &[1.0]), Movers::boxes([0.0; 3], &[[1.0; 3]])] {
            let impacts = engine.sweep_pairs(&movers, &ends[..1], &balls);
            assert_eq!(impacts.unwrap().t().as_f64(), Some(&[f64::INFINITY, 0.25][..]));
            let impacts =
                engine.sweep_pairs(&Movers::spheres([0.0; 3], 1.0), &ends, &ball).unwrap();
            assert_eq!(impacts.primitives(), [bulkcast::NONE, 0]);
        }
    }
}

#[test]
fn few_random_sweeps_are_refined_and_all_engines_agree() {
    const ROWS: usize = 3000;
    let mut dice = Dice::new(2, F32);
    let mut bodies = scenes::scattered(&mut dice, 300, 0.05);
    bodies.push(scenes::torus(40));
    for (body, mover) in bodies.iter().flat_map(|it| Mover::both(0.03125).map(|m| (it, m))) {
        let subjects =
            Subjects::new("random", Format::F32, rounded(F32, std::slice::from_ref(body)));
        let trips: Vec<_> =
            (0..ROWS).map(|_| Trip::new(mover, dice.point(), dice.point())).collect();
        let (packed, mut reference) = (PackedTrips::new(Format::F32, &trips), None);
        for (engine, scene) in &subjects.scenes {
            let impacts = scene.sweep(&packed.movers(), packed.to());
            let (impacts, label) = (impacts.unwrap(), format!("{engine}, {mover:?}"));
            let (reference, report) = (reference.get_or_insert(impacts.clone()), impacts.report());
            println!("{label}: {} of {ROWS} refined", report.refined);
            assert!(report.refined < ROWS / 100, "{label}: {report:?}");
            assert!(impacts.iter().flatten().count() > ROWS / 20, "{label}: too few hit");
            assert_eq!(impacts.overlapped(), reference.overlapped(), "{label}");
            for (found, expected) in impacts.iter().zip(reference.iter()) {
                let [found, expected] = [found, expected].map(|it| it.map_or(2.0, |it| it.t));
                assert!(
                    (found - expected).abs() <= 2e-7 * expected,
                    "{label}: {found}, {expected}"
                );
            }
        }
    }
}

/// The start's rounding to `f32` is nearly all of the margin, and the step is under a 64th of that.
#[test]
fn a_tiny_step_into_a_wall_far_from_the_origin_hits() {
    let (mins, maxs) =
        ([[599_999.0_f32, -1.0, -1.0], [0.0; 3]], [[600_000.0_f32, 1.0, 1.0], [1.0; 3]]);
    let (from, to) = ([600_000.97, 0.0, 0.0], [600_000.97 - 0.00045, 0.0, 0.0]);
    for (name, engine) in engines() {
        let scene = engine.scene([bulkcast::Object::boxes(&mins, &maxs)]).unwrap();
        for movers in [Movers::boxes(from, [0.96958, 1.0, 1.0]), Movers::spheres(from, 0.96958)] {
            let t = scene.sweep(&movers, to).unwrap().get(0).map(|impact| impact.t);
            assert!(t.is_some_and(|t| (t - 0.42 / 0.45).abs() < 1e-6), "{name}: {t:?}");
        }
    }
}
