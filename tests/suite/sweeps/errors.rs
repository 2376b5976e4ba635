//! Bad sweeps are errors that name the array and the lowest bad row, and leave no answer behind.

use bulkcast::Precision::{F32, F64};
use bulkcast::{Error, Fault, Impacts, Movers, Object, Result, Shapes};

use crate::support::{Format, LAYOUTS, Mover, PackedShapes, PackedTrips, Primitive, Trip, engines};

const ROWS: usize = 2100;

fn invalid<T>(result: Result<T>) -> Option<(&'static str, usize)> {
    if let Err(Error::Invalid { array, row, .. }) = result { Some((array, row)) } else { None }
}

#[test]
fn bad_numbers_are_named() {
    let mut faults = Vec::new();
    for (mover, sizes) in Mover::both(1.0).into_iter().zip(["radii", "half_extents"]) {
        // It is far from the ball, so no filter has a reason to look closely.
        let good = Trip::new(mover, [9.0; 3], [8.0; 3]);
        let sized = |size| {
            if sizes == "radii" { Mover::Sphere(size) } else { Mover::Box([1.0, size, 1.0]) }
        };
        for bad in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY] {
            faults.push((good, Trip { from: [9.0, 9.0, bad], ..good }, "centers"));
            faults.push((good, Trip { to: [bad, 8.0, 8.0], ..good }, "to"));
        }
        for bad in [f64::NAN, f64::INFINITY, 0.0, -0.0, -1.0] {
            faults.push((good, Trip { mover: sized(bad), ..good }, sizes));
        }
    }
    let good = Trip::new(Mover::Capsule([0.0, -1.0, 0.0], 1.0), [9.0; 3], [8.0; 3]);
    for bad in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY] {
        faults.push((good, Trip { from: [9.0, 9.0, bad], ..good }, "centers"));
        faults.push((good, Trip { to: [bad, 8.0, 8.0], ..good }, "to"));
        faults.push((
            good,
            Trip { mover: Mover::Capsule([0.0, 1.0, bad], 1.0), ..good },
            "half_axes",
        ));
    }
    for bad in [f64::NAN, f64::INFINITY, 0.0, -0.0, -1.0] {
        faults.push((good, Trip { mover: Mover::Capsule([1.0; 3], bad), ..good }, "radii"));
    }
    for (turn, (good, bad, name)) in faults.into_iter().enumerate() {
        let (row, mut trips) = ([0, 7, 1023, 1024, ROWS - 1][turn % 5], vec![good; ROWS]);
        (trips[row], trips[ROWS - 1]) = (bad, bad);
        let format = Format([F32, F64][turn / 2 % 2], LAYOUTS[turn % 3]);
        let (packed, ball) =
            (PackedTrips::new(format, &trips), Shapes::spheres([0.0_f32; 3], 1.0_f32));
        for (engine_name, engine) in engines() {
            let (scene, movers) = (engine.scene([ball.into()]).unwrap(), packed.movers());
            let filled = scene.sweep(&Movers::spheres([0.0; 3], 1.0), [0.0; 3]);
            let mut impacts = filled.unwrap();
            let (expected, label) = (Some((name, row)), format!("{engine_name}: {bad:?}"));
            assert_eq!(
                invalid(scene.sweep_into(&movers, packed.to(), &mut impacts)),
                expected,
                "{label}"
            );
            assert!(impacts.is_empty() && impacts.t().is_empty() && impacts.normals().is_empty());
            assert_eq!(
                invalid(engine.sweep_pairs(&movers, packed.to(), &ball)),
                expected,
                "{label}"
            );
            assert_eq!(
                invalid(scene.overlaps(&movers)),
                expected.filter(|_| name != "to"),
                "{label}"
            );
            assert_eq!(
                invalid(scene.overlapping(&movers)),
                expected.filter(|_| name != "to"),
                "{label}"
            );
            assert_eq!(invalid(engine.scene([]).unwrap().sweep(&movers, packed.to())), expected);
        }
    }
}

#[test]
fn bad_primitives_of_pairs_are_named_unless_a_sweep_comes_first() {
    let rod = Primitive::Capsule([[0.0; 3], [1.0; 3]], 1.0);
    let faults = [
        (rod, Primitive::Capsule([[0.0, f64::NAN, 0.0], [1.0; 3]], 1.0), "a"),
        (rod, Primitive::Capsule([[0.0; 3], [1.0, 1.0, f64::INFINITY]], 1.0), "b"),
        (rod, Primitive::Capsule([[0.0; 3], [1.0; 3]], -0.5), "radii"),
        (Primitive::Sphere([0.0; 3], 1.0), Primitive::Sphere([0.0; 3], -0.5), "radii"),
        (Primitive::Box([0.0; 3], [1.0; 3]), Primitive::Box([0.0; 3], [1.0, -0.5, 1.0]), "mins"),
        (
            Primitive::Triangle([[0.0; 3]; 3]),
            Primitive::Triangle([[0.0; 3], [0.0; 3], [0.0, f64::NAN, 0.0]]),
            "triangles",
        ),
    ];
    for (format, (good, bad, name)) in
        [Format::F32, Format::F64].into_iter().flat_map(|it| faults.map(|f| (it, f)))
    {
        let mut primitives = vec![good; ROWS];
        primitives[1030] = bad;
        let shapes = PackedShapes::new(format, &primitives);
        for (zero_row, expected) in [(1031, (name, 1030)), (1029, ("half_extents", 1029))] {
            let mut halves = vec![[1.0_f32; 3]; ROWS];
            halves[zero_row][2] = 0.0;
            for (engine_name, engine) in engines() {
                let movers = Movers::boxes([9.0_f32; 3], &halves);
                let result = engine.sweep_pairs(&movers, [8.0_f32; 3], &shapes.view());
                assert!(invalid(result) == Some(expected), "{engine_name}: {bad:?}");
            }
        }
    }
}

#[test]
fn lengths_options_and_empty_batches() {
    let (two, three, none) = ([[0.0; 3]; 2], [[0.0; 3]; 3], [[0.0; 3]; 0]);
    let (movers, ball) = (Movers::spheres(&two, 1.0), Shapes::spheres([0.0; 3], 1.0));
    for (name, engine) in engines() {
        let scene = engine.scene([Object::from(ball)]).unwrap();
        let empty = scene.sweep(&Movers::spheres(&none, 1.0), &none);
        assert!(empty.unwrap().is_empty());
        let misfit = |result: Result<Impacts>| match result {
            Err(Error::Length { array, expected: 2, found: 3, .. }) => array,
            other => panic!("{name} gave {other:?}"),
        };
        assert_eq!(misfit(scene.sweep(&movers, &three)), "to");
        assert_eq!(misfit(scene.sweep(&Movers::boxes(&two, &three), &two)), "half_extents");
        assert_eq!(misfit(scene.sweep(&Movers::capsules(&two, &three, 1.0), &two)), "half_axes");
        assert_eq!(misfit(scene.sweep(&Movers::capsules(&two, &two, &[1.0; 3]), &two)), "radii");
        assert_eq!(misfit(scene.sweep(&movers.masks(&[1, 1, 1]), &two)), "masks");
        assert_eq!(
            misfit(engine.sweep_pairs(&movers, &two, &Shapes::spheres(&three, 1.0))),
            "shapes"
        );
        assert_eq!(invalid(scene.sweep(&movers.ignore(&[0, 1]), &two)), Some(("ignore", 1)));
        assert_eq!(invalid(scene.overlaps(&movers.ignore_in(1, 0))), Some(("ignore", 0)));
        for movers in [movers.masks(1), movers.ignore(0)] {
            assert!(matches!(
                engine.sweep_pairs(&movers, &two, &ball),
                Err(Error::Argument { .. })
            ));
        }
        let error = scene.sweep(&Movers::spheres(&two, 0.0), &two).unwrap_err();
        assert!(matches!(error, Error::Invalid { fault: Fault::NotPositive(0.0), .. }));
        assert_eq!(error.to_string(), "`radii` row 0: 0.0 is not positive");
        assert_eq!(
            engine.scene([]).unwrap().sweep(&movers, &two).unwrap().iter().flatten().count(),
            0
        );
    }
}
