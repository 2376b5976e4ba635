//! Bad input is an error that names the array and the lowest bad row, and leaves no answer behind.

use std::fmt::Debug;

use bulkcast::Precision::{F32, F64};
use bulkcast::{
    Answers, Crossings, Details, Error, Fault, Hits, NearestPoints, Object, PointQuery, Points,
    Precision, Ray, Rays, Result, Scalars, Shapes, Sphere, Transform, intersect,
};

use crate::support::{
    Format, Layout, PackedPoints, PackedRays, PackedShapes, Primitive, Probe, engines, floats, step,
};

const ROWS: usize = 2100;
const NOT_FINITE: [f64; 3] = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY];
const BALL: Primitive = Primitive::Sphere([0.0; 3], 1.0);

/// The first bad row of each turn: at the borders of lanes and tiles, and last.
fn bad_row(turn: usize) -> usize {
    [0, 7, 8, 1023, 1024, 2047, ROWS - 1][turn % 7]
}

/// `good` in every row but `row` and a later one.
fn spoiled<T: Clone>(good: T, bad: T, row: usize) -> Vec<T> {
    let mut rows = vec![good; ROWS];
    (rows[row], rows[ROWS - 1]) = (bad.clone(), bad);
    rows
}

#[track_caller]
fn assert_invalid<T>(result: Result<T>, name: &str, lowest: usize, case: impl Debug) {
    match result.err() {
        Some(error @ Error::Invalid { array, row, .. }) if (array, row) == (name, lowest) => {
            assert!(error.to_string().starts_with(&format!("`{name}` row {lowest}: ")));
        }
        other => panic!("{case:?} gave {other:?}, not an error in `{name}` row {lowest}"),
    }
}

fn bad_rays(precision: Precision) -> Vec<(&'static str, Probe)> {
    let (ray, segment) = (Probe::ray([3.0; 3], [1.0; 3]), Probe::segment([3.0; 3], [4.0; 3]));
    let mut all = vec![
        ("tmin", Probe { tmin: f64::NAN, ..ray }),
        ("tmin", Probe { tmin: step(precision, 0.0, -1), ..ray }),
        ("tmin", Probe { tmin: f64::NEG_INFINITY, ..segment }),
        ("tmax", Probe { tmax: f64::NAN, ..ray }),
        ("origins", Probe { origin: [f64::NAN; 3], tmin: 2.0, tmax: 1.0, ..ray }),
    ];
    for (axis, value) in NOT_FINITE.into_iter().enumerate() {
        let mut point = [1.0; 3];
        point[axis] = value;
        all.extend([
            ("origins", Probe { origin: point, ..ray }),
            ("directions", Probe { head: point, ..ray }),
            ("starts", Probe { origin: point, ..segment }),
            ("ends", Probe { head: point, ..segment }),
        ]);
    }
    all
}

/// A good primitive of each kind, as a table's row, and the array of each number.
fn good_rows() -> [(Vec<f64>, Vec<&'static str>); 4] {
    [
        (vec![0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0], vec!["triangles"; 9]),
        (vec![0.0, 0.0, 0.0, 1.0], vec!["centers", "centers", "centers", "radii"]),
        (vec![0.0, 0.0, 0.0, 1.0, 1.0, 1.0], [["mins"; 3], ["maxs"; 3]].concat()),
        (vec![0.0, 0.0, 0.0, 1.0, 1.0, 1.0, 1.0], vec!["a", "a", "a", "b", "b", "b", "radii"]),
    ]
}

#[test]
fn bad_rays_are_refused_by_every_query() {
    let mut hits = Hits::default();
    let (mut any, mut counts, mut all) =
        (Answers::default(), Answers::default(), Crossings::default());
    let good = Rays::new([0.0, 0.0, 2.0], [0.0, 0.0, -1.0]).details(Details::ALL);
    for format in [Format::F32, Format::F64] {
        let kinds =
            good_rows().map(|(row, _)| PackedShapes::new(format, &[Primitive::of_row(&row)]));
        for (turn, (array, bad)) in bad_rays(format.0).into_iter().enumerate() {
            let (row, fine) = (
                bad_row(turn),
                Probe { origin: [3.0; 3], head: [4.0; 3], tmin: 0.0, tmax: 1.0, ..bad },
            );
            let rays = PackedRays::new(format, &spoiled(fine, bad, row));
            let rays = rays.view();
            assert_invalid(intersect(bad.single(), BALL.shape()), array, 0, bad);
            for (name, engine) in engines() {
                let (scene, case) =
                    (engine.scene([kinds[1].view().into()]).unwrap(), (name, format, bad));
                for shapes in &kinds {
                    engine.pairs_into(&good, &shapes.view(), &mut hits).unwrap();
                    assert_invalid(
                        engine.pairs_into(&rays, &shapes.view(), &mut hits),
                        array,
                        row,
                        case,
                    );
                    assert!(hits.is_empty() && hits.t().is_empty(), "{case:?}");
                }
                for (rays, is_good) in [(good, true), (rays, false)] {
                    let results = [
                        scene.closest_into(&rays, &mut hits),
                        scene.any_into(&rays, &mut any),
                        scene.count_into(&rays, &mut counts),
                        scene.all_into(&rays, &mut all),
                    ];
                    let lengths =
                        [hits.len(), any.len(), counts.len(), all.len(), all.hits().len() / 2];
                    assert_eq!(lengths, [usize::from(is_good); 5], "{case:?}");
                    if !is_good {
                        results
                            .into_iter()
                            .for_each(|result| assert_invalid(result, array, row, case));
                    }
                }
                assert!(hits.points().is_none_or(|points| points.is_empty()), "{case:?}");
                let nothing = engine.scene([]).unwrap();
                assert_invalid(nothing.any(&rays), array, row, case);
            }
        }
    }
}

#[test]
fn bad_primitives_are_refused_in_pairs_and_scenes() {
    for format in [Format(F32, Layout::Columns), Format(F64, Layout::Rows)] {
        let below_zero = step(format.0, 0.0, -1);
        let mut cases = vec![
            ("radii", BALL, Primitive::Sphere([0.0; 3], below_zero)),
            (
                "radii",
                Primitive::Capsule([[0.0; 3], [1.0; 3]], 1.0),
                Primitive::Capsule([[0.0; 3], [1.0; 3]], below_zero),
            ),
            (
                "mins",
                Primitive::Box([0.0; 3], [1.0; 3]),
                Primitive::Box([0.0; 3], [1.0, below_zero, 1.0]),
            ),
        ];
        for (good, arrays) in good_rows() {
            for (at, array) in arrays.into_iter().enumerate() {
                cases.extend(NOT_FINITE.map(|value| {
                    let mut bad = good.clone();
                    bad[at] = value;
                    (array, Primitive::of_row(&good), Primitive::of_row(&bad))
                }));
            }
        }
        for (turn, (array, good, bad)) in cases.into_iter().enumerate() {
            let (row, shapes) =
                (bad_row(turn), PackedShapes::new(format, &spoiled(good, bad, bad_row(turn))));
            // A ray that would miss, or has an empty range, must not hide the fault.
            let rays = Rays::new([3.0_f32; 3], [1.0_f32, 2.0, 3.0]).tmax([9.0_f32, -1.0][turn % 2]);
            assert_invalid(intersect(Ray::new([3.0; 3], [1.0; 3]), bad.shape()), array, 0, bad);
            for (name, engine) in engines() {
                assert_invalid(
                    engine.pairs(&rays, &shapes.view()),
                    array,
                    row,
                    (name, format, bad),
                );
                assert_invalid(
                    engine.scene([shapes.view().into()]),
                    array,
                    row,
                    (name, format, bad),
                );
            }
        }
    }
}

#[test]
fn the_lowest_row_wins_across_arrays() {
    let origins = spoiled([0.0; 3], [f64::NAN; 3], 1500);
    let (tmin, radii) = (spoiled(0.0, -1.0, 1400), spoiled(1.0, -1.0, 1300));
    let ignore = spoiled(0, 1, 1200);
    let rays = Rays::new(&origins, [1.0; 3]).tmin(&tmin);
    for (name, engine) in engines() {
        let scene = engine.scene([Object::spheres([0.0; 3], 1.0)]).unwrap();
        assert_invalid(scene.closest(&rays), "tmin", 1400, name);
        assert_invalid(scene.closest(&rays.ignore(&ignore)), "ignore", 1200, name);
        assert_invalid(scene.all(&rays.ignore_in(&ignore, 0)), "ignore", 1200, name);
        assert_invalid(
            engine.pairs(&rays, &Shapes::spheres([0.0; 3], &radii)),
            "radii",
            1300,
            name,
        );
        assert_invalid(engine.scene([Object::spheres(&origins, &radii)]), "radii", 1300, name);
        let query = PointQuery::new(&origins).max_distance(&radii);
        assert_invalid(scene.nearest(query), "max_distance", 1300, name);
    }
}

#[test]
fn bad_points_are_refused() {
    let (mut places, mut nearest) = (Answers::default(), NearestPoints::default());
    for format in [Format::F32, Format::F64] {
        for (turn, value) in NOT_FINITE.into_iter().enumerate() {
            let row = bad_row(turn + 3);
            let points = PackedPoints::new(format, spoiled([0.0; 3], [0.0, value, 0.0], row));
            let limits = floats(format.0, spoiled(1.0, -value.abs(), row));
            for (name, engine) in engines() {
                let scene = engine.scene([Object::spheres([0.0_f32; 3], 1.0_f32)]).unwrap();
                scene.contains_into([0.0; 3], &mut places).unwrap();
                scene.nearest_into([0.0; 3], &mut nearest).unwrap();
                assert_invalid(
                    scene.contains_into(points.view(), &mut places),
                    "points",
                    row,
                    name,
                );
                assert_invalid(
                    scene.nearest_into(points.view(), &mut nearest),
                    "points",
                    row,
                    name,
                );
                assert!(places.is_empty() && nearest.is_empty() && nearest.points().is_empty());
                let limited = PointQuery::new([0.0_f32; 3]).max_distance(&limits);
                assert_invalid(scene.nearest(limited), "max_distance", row, name);
            }
        }
    }
}

#[test]
fn bad_meshes_are_refused_and_the_object_is_named() {
    let (vertices, faces) = ([[0.0; 3]; 3], spoiled([0, 1, 2], [0, 3, 2], 9));
    let holed = spoiled([0.0; 3], [f64::INFINITY; 3], 5);
    for (name, engine) in engines() {
        assert_invalid(engine.scene([Object::mesh(&vertices, &faces)]), "faces", 9, name);
        assert_invalid(engine.scene([Object::mesh(&holed, &faces)]), "vertices", 5, name);
        let objects = [Object::spheres([0.0; 3], 1.0), Object::mesh(&vertices, &faces)];
        let Err(Error::Object { object: 1, cause, .. }) = engine.scene(objects) else {
            panic!("{name} does not blame object 1");
        };
        let Error::Invalid { fault, .. } = *cause else { panic!("{name}: {cause:?}") };
        assert!(matches!(fault, Fault::IndexOutOfRange { index: 3, len: 3, .. }), "{fault:?}");
    }
}

#[test]
fn arrays_of_different_lengths_are_refused() {
    let (three, two) = ([[1.0; 3]; 3], [[1.0; 3]; 2]);
    let (numbers, indices) = ([1.0; 2], [0; 2]);
    let (rays, points) = (Rays::new(&three, &three), PointQuery::new(&three));
    for (name, engine) in engines() {
        let scene = engine.scene([Object::spheres([0.0; 3], 1.0)]).unwrap();
        let ragged = Points::columns(&[1.0; 3], &numbers, 0.0);
        for (error, named) in [
            (scene.closest(&Rays::new(&three, &two)).err(), "directions"),
            (scene.any(&Rays::segments(&three, &two)).err(), "ends"),
            (scene.count(&rays.tmin(&numbers)).err(), "tmin"),
            (scene.all(&rays.tmax(&numbers)).err(), "tmax"),
            (scene.closest(&rays.masks(&indices)).err(), "masks"),
            (scene.closest(&rays.ignore(&indices)).err(), "ignore"),
            (scene.closest(&rays.ignore_in(&indices, 0)).err(), "ignore"),
            (scene.contains(ragged).err(), "points"),
            (scene.contains(points.masks(&indices)).err(), "masks"),
            (scene.nearest(points.max_distance(&numbers)).err(), "max_distance"),
            (engine.pairs(&rays, &Shapes::spheres(&two, 1.0)).err(), "shapes"),
            (engine.pairs(&rays, &Shapes::triangles(&three, &three, &two)).err(), "c"),
            (engine.scene([Object::spheres(&three, &numbers)]).err(), "radii"),
            (engine.scene([Object::boxes(&three, &two)]).err(), "maxs"),
            (engine.scene([Object::mesh(ragged, &[])]).err(), "vertices"),
        ] {
            let Some(Error::Length { array, expected: 3, found: 2, .. }) = error else {
                panic!("{name}: {named} gave {error:?}");
            };
            assert_eq!(array, named, "{name}");
        }
    }
}

#[test]
fn unusable_arguments_are_named() {
    let (rays, ball) = (Rays::new([0.0; 3], [1.0; 3]), Shapes::spheres([0.0; 3], 1.0));
    let engine = &engines()[0].1;
    let placed =
        |shapes: Shapes, transform| engine.scene([Object::from(shapes).transform(transform)]);
    let aabb = Shapes::boxes([0.0; 3], [1.0; 3]);
    for (error, named) in [
        (engine.pairs(&rays.masks(1), &ball).err(), "masks"),
        (engine.pairs(&rays.ignore(0), &ball).err(), "ignore"),
        (Scalars::of_table(&[0.0; 5], 2, 0).err(), "table"),
        (Scalars::of_table(&[0.0; 5], 0, 0).err(), "column"),
        (Points::of_table(&[0.0; 8], 4, 2).err(), "column"),
        (Points::of_table(&[0.0; 8], 4, usize::MAX).err(), "column"),
        (placed(ball, Transform::scale([1.0, 1.0, 1.01])).err(), "transform"),
        (placed(aabb, Transform::rotation([0.0, 0.0, 1.0], 0.01)).err(), "transform"),
        (placed(aabb, Transform::translation([f64::NAN; 3])).err(), "transform"),
        (placed(ball, Transform::rotation([0.0; 3], 1.0)).err(), "transform"),
    ] {
        assert!(matches!(error, Some(Error::Argument { name, .. }) if name == named), "{error:?}");
    }
    let overflow = placed(Shapes::boxes([0.0; 3], [1e300; 3]), Transform::scale([1e300; 3]));
    assert_invalid(overflow, "transformed coordinates", 0, "overflow");
}

#[test]
fn negative_zero_is_not_negative() {
    let ray = Ray::new([0.0; 3], [1.0; 3]).tmin(-0.0).tmax(-0.0);
    assert!(intersect(ray, Sphere::new([0.0; 3], -0.0)).unwrap().is_some());
    let rays = Rays::new([0.0_f32; 3], [1.0_f32; 3]).tmin(-0.0_f32).tmax(-0.0_f32);
    for (name, engine) in engines() {
        for shapes in
            [Shapes::spheres([0.0_f32; 3], -0.0_f32), Shapes::boxes([0.0_f32; 3], [-0.0_f32; 3])]
        {
            let scene = engine.scene([shapes.into()]).unwrap();
            assert!(engine.pairs(&rays, &shapes).unwrap().get(0).is_some(), "{name}");
            assert_eq!(scene.count(&rays).unwrap()[..], [2], "{name}");
            let nearest = scene.nearest(PointQuery::new([0.0_f32; 3]).max_distance(-0.0_f32));
            assert_eq!(nearest.unwrap().get(0).map(|it| it.distance.to_bits()), Some(0), "{name}");
        }
    }
}
