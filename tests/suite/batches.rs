//! The shape of a batch changes no answer: its size, order, threads, single values and reused buffers.

use bulkcast::Precision::{F32, F64};
use bulkcast::{
    Answers, BackendKind, Containment, Crossings, Details, Engine, Hit, Hits, NONE, NearestPoints,
    Object, PointQuery, Points, Rays, Scene, Shapes, Side, Sides,
};

use crate::support::scenes::{lattice, rounded, scaled, scattered};
use crate::support::{
    Dice, Format, LAYOUTS, OPTIONS, PackedPoints, PackedRays, Probe, Subjects, build, check_pairs,
    engines,
};

/// Around the borders of lanes, words of flags, workgroups and tiles.
const SIZES: [usize; 16] = [1, 2, 7, 8, 9, 15, 17, 63, 64, 65, 255, 257, 1023, 1024, 1025, 2049];

const PLAIN: [(Sides, bool); 1] = [(Sides::Both, false)];

#[test]
fn pairs_of_every_size() {
    for (seed, rows) in SIZES.into_iter().enumerate() {
        let format = Format(if seed % 4 == 1 { F64 } else { F32 }, LAYOUTS[(seed + 1) % 3]);
        let mut dice = Dice::new(seed as u64, format.0);
        for body in rounded(format.0, &scattered(&mut dice, rows, 0.5)) {
            let probes: Vec<_> =
                body.primitives.iter().map(|it| dice.probe(it, it, false)).collect();
            check_pairs(
                format!("seed {seed}"),
                (format, &probes),
                (format, &body.primitives),
                &PLAIN,
            );
        }
    }
}

#[test]
fn scene_queries_of_every_size() {
    let mut dice = Dice::new(0, F32);
    let subjects =
        Subjects::new("seed 0", Format::F32, rounded(F32, &scattered(&mut dice, 3, 0.5)));
    for (turn, rows) in SIZES.into_iter().enumerate() {
        let (format, options) = (Format(F32, LAYOUTS[turn % 3]), turn % 2 == 1);
        subjects.check_rays_with(
            format,
            &dice.probes(&subjects.bodies, rows, false, options),
            &PLAIN,
        );
        subjects.check_points(format, &dice.spots(&subjects.bodies, rows, options));
    }
}

#[test]
fn scenes_of_every_small_size() {
    for count in (1..=10).chain([16, 17, 33, 65]) {
        let mut dice = Dice::new(count as u64, F32);
        let bodies = rounded(F32, &scattered(&mut dice, count, 0.3));
        let subjects = Subjects::new(format!("seed {count}"), Format::F32, bodies);
        subjects.check_rays_with(
            Format::F32,
            &dice.probes(&subjects.bodies, 60, true, false),
            &PLAIN,
        );
        subjects.check_points(Format::F32, &dice.spots(&subjects.bodies, 20, false));
    }
}

#[test]
fn one_ray_or_one_primitive_is_broadcast() {
    for format in [Format::F32, Format::F64] {
        let mut dice = Dice::new(0, format.0);
        for body in rounded(format.0, &scattered(&mut dice, 1100, 1.5)) {
            let (all, first) = (&body.primitives[..], &body.primitives[0]);
            let probes: Vec<_> = (0..1100).map(|_| dice.probe(first, first, true)).collect();
            let ray = Probe { tmin: 0.25, tmax: 0.75, ..Probe::segment([-1.0; 3], [1.0; 3]) };
            let options = [OPTIONS[0], OPTIONS[3]];
            assert!(
                check_pairs("one primitive", (format, &probes), (format, &all[..1]), &options) > 50
            );
            assert!(check_pairs("one ray", (format, &[ray]), (format, all), &options) > 50);
        }
    }
}

#[test]
fn a_single_value_stands_for_every_row() {
    let xs: Vec<f32> = (0..1100).map(|row| (row % 5) as f32).collect();
    let rays = Rays::new(Points::columns(&xs, 0.0_f32, 5.0_f32), [0.0_f32, 0.0, -2.0]);
    let truth = |ts: [f32; 2]| -> Vec<f32> {
        xs.iter().map(|&x| *ts.get(x as usize).unwrap_or(&f32::INFINITY)).collect()
    };
    for (name, engine) in engines() {
        let ball = Shapes::spheres([0.0_f32; 3], 1.0_f32);
        let scene = engine.scene([Object::from(ball).mask(2)]).unwrap();
        for (rays, ts) in [(rays, [2.0, 2.5]), (rays.tmin(2.25_f32).tmax(3.0_f32), [3.0, 2.5])] {
            for hits in [engine.pairs(&rays, &ball), scene.closest(&rays.masks(6).ignore(NONE))] {
                let found = hits.unwrap().t().as_f32().unwrap().to_vec();
                let close = |(&a, b): (&f32, f32)| a == b || (a - b).abs() < 1e-4;
                assert!(
                    found.len() == xs.len() && found.iter().zip(truth(ts)).all(close),
                    "{name}"
                );
            }
        }
        for hidden in [rays.masks(1), rays.ignore(0)] {
            assert!(!scene.any(&hidden).unwrap().contains(&true), "{name}");
        }
    }
}

#[test]
fn results_are_f32_only_when_every_input_is() {
    let (single, double) = ([0.0_f32, 0.0, 1.0], [0.0_f64, 0.0, 1.0]);
    let rays = Rays::new(single, single).details(Details::ALL);
    for (name, engine) in engines() {
        let (ball, wide_ball) = (Shapes::spheres(single, 1.0_f32), Shapes::spheres(single, 1.0));
        for (rays, ball, precision) in [
            (rays, ball, F32),
            (rays, wide_ball, F64),
            (rays.tmin(0.0), ball, F64),
            (rays.tmax(9.0), ball, F64),
            (Rays::new(double, single), ball, F64),
            (Rays::segments(single, Points::columns(0.0_f32, 0.0_f32, 3.0)), ball, F64),
        ] {
            let scene = engine.scene([ball.into()]).unwrap();
            let (pairs, all) = (engine.pairs(&rays, &ball).unwrap(), scene.all(&rays).unwrap());
            for hits in [&pairs, all.hits(), &scene.closest(&rays).unwrap()] {
                let columns = [Some(hits.t()), hits.points(), hits.normals(), hits.uvs()];
                assert!(columns.iter().flatten().all(|it| it.precision() == precision), "{name}");
            }
        }
        let scene = engine.scene([ball.into()]).unwrap();
        let limited = scene.nearest(PointQuery::new(single).max_distance(2.0)).unwrap();
        assert_eq!([limited.distances().precision(), limited.points().precision()], [F64; 2]);
    }
}

/// The decisions for one row: closest, any, all and contains.
type Decisions = (Option<(u32, u32, Side)>, bool, Vec<(u32, u32, Side)>, Containment);

fn decisions(scene: &Scene, format: Format, probes: &[Probe]) -> Vec<Decisions> {
    let rays = PackedRays::new(format, probes);
    let (rays, key) = (rays.view(), |hit: Hit| (hit.object, hit.primitive, hit.side));
    let (hits, any, all) =
        (scene.closest(&rays).unwrap(), scene.any(&rays).unwrap(), scene.all(&rays).unwrap());
    let places =
        scene.contains(PackedPoints::new(format, probes.iter().map(|it| it.origin)).view());
    let places = places.unwrap();
    let of_row =
        |row| (hits.get(row).map(key), any[row], all.of_ray(row).map(key).collect(), places[row]);
    (0..probes.len()).map(of_row).collect()
}

#[test]
fn threads_and_row_order_change_no_decision() {
    let mut dice = Dice::new(0, F32);
    let bodies = rounded(F32, &scattered(&mut dice, 9000, 0.01));
    let mut probes = dice.probes(&bodies, 3100, false, true);
    let reference = build(&engines()[0].1, Format::F32, &bodies);
    let mut truths: Vec<_> = decisions(&reference, Format::F32, &probes);
    for threads in [1, 5] {
        let mut rows: Vec<_> = probes.into_iter().zip(truths).collect();
        dice.rng.shuffle(&mut rows);
        (probes, truths) = rows.into_iter().unzip();
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        for (name, engine) in engines() {
            let run = || decisions(&build(engine, Format::F32, &bodies), Format::F32, &probes);
            assert!(pool.install(run) == truths, "{name} on {threads} threads");
        }
    }
}

#[test]
fn a_scene_answers_several_callers_at_once() {
    let mut dice = Dice::new(0, F32);
    let subjects = Subjects::new("seed 0", Format::F32, lattice(&mut dice));
    let batches = [(); 3].map(|()| dice.probes(&subjects.bodies, 100, false, true));
    std::thread::scope(|scope| {
        for probes in &batches {
            scope.spawn(|| subjects.check_rays_with(Format::F32, probes, &PLAIN));
        }
    });
}

#[test]
fn scaling_by_a_power_of_two_changes_no_decision() {
    let mut dice = Dice::new(0, F32);
    let bodies = lattice(&mut dice);
    let probes = dice.probes(&bodies, 200, true, true);
    let truths = decisions(&build(&engines()[0].1, Format::F32, &bodies), Format::F32, &probes);
    for exponent in [-900, -100, 100, 900] {
        let scale = |point: [f64; 3]| point.map(|at| at * 2_f64.powi(exponent));
        let scale = |it: &Probe| Probe { origin: scale(it.origin), head: scale(it.head), ..*it };
        let probes: Vec<_> = probes.iter().map(scale).collect();
        for (name, scene) in Subjects::new("", Format::F64, scaled(&bodies, exponent)).scenes {
            assert!(decisions(&scene, Format::F64, &probes) == truths, "{name}, 2^{exponent}");
        }
    }
}

#[test]
fn a_reused_buffer_holds_only_the_new_answer() {
    let (mut hits, mut all, mut nearest) = <(Hits, Crossings, NearestPoints)>::default();
    let mut counts = Answers::default();
    let choices =
        [Details::ALL, Details::POINT, Details::NONE, Details::NORMAL | Details::UV, Details::FACE];
    for (turn, details) in choices.into_iter().enumerate() {
        let format = if turn == 2 { Format::F64 } else { Format::F32 };
        let mut dice = Dice::new(turn as u64, format.0);
        let bodies = lattice(&mut dice).split_off([0, 2, 1, 0, 0][turn]);
        let probes = dice.probes(&bodies, [90, 20, 50, 70, 30][turn], false, false);
        let rays = PackedRays::new(format, &probes);
        let points = PackedPoints::new(format, probes.iter().map(|it| it.origin));
        for (name, scene) in Subjects::new("", format, bodies).scenes {
            let rays = rays.view().details(details);
            scene.closest_into(&rays, &mut hits).unwrap();
            scene.count_into(&rays, &mut counts).unwrap();
            scene.all_into(&rays, &mut all).unwrap();
            scene.nearest_into(points.view(), &mut nearest).unwrap();
            let fresh = (
                scene.closest(&rays),
                scene.count(&rays),
                scene.all(&rays),
                scene.nearest(points.view()),
            );
            let fresh = (fresh.0.unwrap(), fresh.1.unwrap(), fresh.2.unwrap(), fresh.3.unwrap());
            // Compared as text, because a miss is NaN.
            assert!(
                format!("{fresh:?}") == format!("{:?}", (&hits, &counts, &all, &nearest)),
                "{name}"
            );

            let columns = [hits.points(), hits.normals(), hits.uvs()];
            for (column, (detail, width)) in
                columns.iter().zip([(Details::POINT, 3), (Details::NORMAL, 3), (Details::UV, 2)])
            {
                assert_eq!(
                    column.map(|it| it.len()),
                    details.contains(detail).then_some(width * probes.len())
                );
                let mut misses = (0..hits.len()).filter(|&row| hits.get(row).is_none());
                assert!(
                    column.is_none_or(|it| misses.all(|row| it.get(width * row).unwrap().is_nan()))
                );
            }
            assert_eq!(hits.faces().is_some(), details.contains(Details::FACE));
            assert_eq!(hits.objects().is_some(), scene.object_count() > 1);
        }
    }
}

#[test]
fn empty_batches_have_empty_answers() {
    let none: &[[f32; 3]] = &[];
    let (rays, ball) = (Rays::new(none, [1.0_f32; 3]), Shapes::spheres([0.0_f32; 3], 1.0_f32));
    for (name, engine) in engines() {
        let scene = engine.scene([ball.into()]).unwrap();
        let lengths = [
            engine.pairs(&rays, &ball).unwrap().len(),
            engine.pairs(&rays, &Shapes::boxes(none, none)).unwrap().len(),
            engine.pairs(&Rays::new([0.0; 3], [1.0; 3]), &Shapes::boxes(none, none)).unwrap().len(),
            scene.closest(&rays).unwrap().len(),
            scene.any(&rays).unwrap().len(),
            scene.count(&rays).unwrap().len(),
            scene.all(&rays).unwrap().len(),
            scene.contains(none).unwrap().len(),
            scene.nearest(PointQuery::new(none).signed(true)).unwrap().len(),
            scene.bounce_origins(&rays, &Hits::default()).unwrap().len(),
        ];
        assert_eq!(lengths, [0; 10], "{name}");
    }
}

#[test]
fn empty_scenes_and_objects_are_never_hit() {
    let mut dice = Dice::new(0, F32);
    let full = lattice(&mut dice);
    let (probes, spots) = (dice.probes(&full, 30, false, false), dice.spots(&full, 30, false));
    let empty = || std::iter::empty().collect();
    let gaps = vec![empty(), full[1].clone(), empty(), empty(), full[2].clone(), empty()];
    for bodies in [vec![], vec![empty()], gaps] {
        let subjects = Subjects::new("empty objects", Format::F32, bodies);
        subjects.check_rays_with(Format::F32, &probes, &PLAIN);
        subjects.check_points(Format::F32, &spots);
    }
    let faceless = Scene::mesh(&[[1.0, 2.0, 3.0]], &[]).unwrap();
    assert_eq!((faceless.bounds(), faceless.is_closed(), faceless.shape(0, 0)), (None, true, None));
}

#[test]
fn a_backend_that_is_not_compiled_in_names_its_feature() {
    for (name, is_present) in [("simd", cfg!(feature = "simd")), ("gpu", cfg!(feature = "gpu"))] {
        if !is_present {
            let error = Engine::new(name.parse::<BackendKind>().unwrap()).unwrap_err();
            assert!(error.to_string().contains(&format!("`{name}` feature")), "{error}");
        }
    }
    assert!("cuda".parse::<BackendKind>().is_err());
}

/// The scene and the direction are of sizes that `f32` can stage, but the hit's `t` is not an `f32`.
#[test]
fn ranges_beyond_f32_are_kept() {
    for (size, speed) in [(-28, 49), (68, -49)].map(|(a, b)| (2.0_f64.powi(a), 2.0_f64.powi(b))) {
        let floor = [[[-size, -size, 0.0], [size, -size, 0.0], [0.0, size, 0.0]]];
        let height = if size < 1.0 { 1e-47 * speed } else { 1e5 * size };
        let (origins, t) = ([[0.0, 0.0, height]; 9], height / speed);
        let rays = Rays::new(&origins, [0.0, 0.0, -speed]);
        for (name, engine) in engines() {
            let scene = engine.scene([Object::soup(&floor)]).unwrap();
            let ranges =
                [rays.tmax(10.0 * t), rays.tmax(t / 2.0), rays.tmin(t / 2.0), rays.tmin(10.0 * t)];
            let found = ranges.map(|rays| scene.any(&rays).unwrap()[8]);
            assert_eq!(found, [true, false, true, false], "{name}, at a size of {size}");
        }
    }
}
