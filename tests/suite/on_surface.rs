//! Rays that start or end on a surface, and `contains` without the surface that a point is on.

use bulkcast::Precision::{self, F32, F64};
use bulkcast::{
    BackendKind, Camera, Containment, Details, ExposureQuery, FillRule, Object, PointQuery, Rays,
    Scene, Shapes, Sides, Transform,
};

use crate::oracle;
use crate::support::scenes::{self, moved, rounded, scaled, sheet, torus};
use crate::support::{
    Body, Delta, Dice, Format, LAYOUTS, OPTIONS, PackedDeltas, PackedPoints, PackedRays, Primitive,
    Probe, Subjects, V3, along, check_pairs, engines, largest, seeds, step, visible,
};

const ALL: [[Precision; 2]; 4] = [[F32, F32], [F64, F64], [F32, F64], [F64, F32]];

/// The kinds of δ that a batch can have.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Off,
    Rounding,
    One,
    Each,
}

struct Setting {
    dice: Dice,
    /// The lesser of the scene's and the rays'.
    least: Precision,
    /// The distance of [`Kind::One`].
    distance: f64,
}

impl Setting {
    /// A point on `on` or about δ from it, and δ. One for each row is within an ulp of the distance to a primitive.
    fn point(&mut self, kind: Kind, on: &Primitive, other: &Primitive) -> (V3, Delta) {
        let dice = &mut self.dice;
        let feature = dice.feature(on);
        let rounding = 0.5_f64.powi(if self.least == F32 { 20 } else { 49 }) * on.magnitude();
        let size = if kind == Kind::One { self.distance } else { rounding };
        let way = [[0.0; 3], dice.point(), dice.lattice(1)][dice.rng.usize(..3)];
        let point = dice.round(along(feature, size, way));
        let delta = match kind {
            Kind::Off => Delta::Off,
            Kind::Rounding => Delta::Rounding(self.least),
            Kind::One => Delta::Distance(self.distance),
            Kind::Each => {
                let distance = oracle::distance(point, dice.pick(&[on, other])).value();
                Delta::Distance(step(F64, distance, dice.pick(&[-1, 0, 0, 1])).abs())
            }
        };
        (point, delta)
    }

    fn probe(&mut self, kinds: [Kind; 2], is_segment: bool, [from, to]: [&Primitive; 2]) -> Probe {
        let ((origin, start), (aim, end)) =
            (self.point(kinds[0], from, to), self.point(kinds[1], to, from));
        let way = self.dice.round(along(aim, -1.0, origin));
        let probe = match is_segment {
            true => Probe::segment(origin, aim),
            false => Probe::ray(
                origin,
                [way, way, self.dice.lattice(1), self.dice.point()][self.dice.rng.usize(..4)],
            ),
        };
        let probe = Probe { on_surface: [start, end], ..probe };
        if self.dice.one_in(3) { self.dice.restrict(probe, from) } else { probe }
    }
}

fn check(precisions: &[[Precision; 2]], rows: usize, make: impl Fn(&mut Dice) -> Vec<Body>) {
    let (mut changed, mut total) = (0, 0);
    for seed in seeds(3 * precisions.len()) {
        let ([of_scene, of_rays], kind) = (
            precisions[seed / 3 % precisions.len()],
            [Kind::Rounding, Kind::One, Kind::Each][seed % 3],
        );
        let mut dice = Dice::new(seed as u64, of_scene);
        let bodies = rounded(of_scene, &make(&mut dice));
        let [scene_format, format] = [of_scene, of_rays].map(|it| Format(it, dice.pick(&LAYOUTS)));
        let subjects = Subjects::new(format!("seed {seed}"), scene_format, bodies);
        let all: Vec<_> = visible(&subjects.bodies, u32::MAX).map(|it| it.1).collect();
        let distance = dice.unit(&all[0]) * dice.pick(&[0.0, 1.0, 0.25, 1.0 / 1024.0]);
        let setting = &mut Setting {
            dice: Dice { precision: of_rays, ..dice },
            least: of_scene.min(of_rays),
            distance,
        };

        let first = setting.dice.pick(&[Kind::Off, Kind::Rounding, kind]);
        for (kinds, is_segment) in [([kind, Kind::Off], false), ([first, kind], true)] {
            let mut pair = |body: &[Primitive]| {
                let (from, to) = (setting.dice.pick(body), setting.dice.pick(body));
                let to = setting.dice.pick(&[from, to, to]);
                (setting.probe(kinds, is_segment, [&from, &to]), setting.dice.pick(&[from, to]))
            };
            let probes: Vec<_> = (0..rows).map(|_| pair(&all).0).collect();
            let (paired, targets): (Vec<_>, Vec<_>) = (0..rows)
                .map(|_| pair(&subjects.bodies[seed % subjects.bodies.len()].primitives))
                .unzip();
            subjects.check_rays_with(
                format,
                &probes,
                &[OPTIONS[0], OPTIONS[3], setting.dice.pick(&OPTIONS[1..])],
            );
            probes
                .chunks(3)
                .take(4)
                .for_each(|few| _ = subjects.check_rays_with(format, few, &OPTIONS[3..4]));
            check_pairs(
                &subjects.label,
                (format, &paired),
                (scene_format, &targets),
                &[OPTIONS[0], OPTIONS[3]],
            );

            let (packed, scene) = (PackedRays::new(format, &probes), &subjects.scenes[0].1);
            let counts =
                [packed.view(), packed.view().start_on_surface(false).end_on_surface(false)]
                    .map(|it| scene.count(&it).unwrap());
            changed += counts[0].iter().zip(&counts[1]).filter(|(a, b)| a != b).count();
            total += rows;
        }

        let spot = |_| {
            let (on, other) = (setting.dice.pick(&all), setting.dice.pick(&all));
            setting.point(kind, &on, &other)
        };
        check_contains(&subjects, format, &(0..rows).map(spot).collect::<Vec<_>>());
    }
    assert!(changed > total / 20, "{changed} changed rays of {total} prove little");
}

fn check_contains(subjects: &Subjects, format: Format, spots: &[(V3, Delta)]) {
    let (points, deltas) = (
        PackedPoints::new(format, spots.iter().map(|it| it.0)),
        PackedDeltas::new(spots.iter().map(|it| it.1)),
    );
    for rule in [FillRule::EvenOdd, FillRule::NonZero] {
        let truths: Vec<_> = spots
            .iter()
            .map(|&(at, delta)| {
                oracle::containment_beyond(at, delta, u32::MAX, rule, &subjects.bodies)
            })
            .collect();
        for (engine, scene) in &subjects.scenes {
            let found = scene
                .contains(PointQuery::new(points.view()).rule(rule).ignore_surface(deltas.view()))
                .unwrap();
            for (row, spot) in spots.iter().enumerate() {
                assert_eq!(
                    found[row], truths[row],
                    "{}, {engine}, row {row}: {spot:?}",
                    subjects.label
                );
            }
        }
    }
}

#[test]
fn random_primitives() {
    check(&ALL, 60, scenes::random);
}

#[test]
fn lattices_with_faces_exactly_delta_away() {
    check(&ALL, 120, scenes::lattice);
}

#[test]
fn vertices_and_edges_of_meshes() {
    check(&ALL, 60, scenes::meshes);
}

#[test]
fn doubled_faces_and_slivers() {
    check(&ALL[..2], 40, scenes::duplicates);
    check(&ALL[..2], 60, scenes::slivers);
}

#[test]
fn survey_coordinates() {
    for make in [scenes::random, scenes::meshes] {
        check(&[[F64, F64]], 60, |dice| moved(&make(dice), [5e5, 5.4e6, 300.0]));
    }
}

#[test]
fn extreme_and_mixed_scales() {
    for exponent in [-1060, -1000, 1020] {
        check(&[[F64, F64]], 30, |dice| scaled(&scenes::lattice(dice), exponent));
    }
    check(&[[F32, F32]], 30, |dice| scaled(&scenes::lattice(dice), -130));
    check(&ALL[..2], 30, scenes::nested);
    check(&ALL[..2], 40, scenes::tiny_and_far);
}

#[test]
fn packets_from_surfaces_to_the_sun_and_to_a_lamp() {
    for seed in seeds(8) {
        let format = Format([F32, F64][seed % 2], LAYOUTS[0]);
        let mut dice = Dice::new(seed as u64, format.0);
        let bodies = rounded(format.0, &[scenes::meshes, scenes::lattice][seed / 2 % 2](&mut dice));
        let subjects = Subjects::new(format!("seed {seed}"), format, bodies);
        let all: Vec<_> = visible(&subjects.bodies, u32::MAX).map(|it| it.1).collect();
        let (setting, lamp) =
            (&mut Setting { dice, least: format.0, distance: 0.125 }, [16.0, -24.0, 40.0]);
        let points: Vec<_> = (0..192)
            .map(|row| {
                setting.point(
                    [Kind::Rounding, Kind::One][seed / 4 % 2],
                    &all[row / 4 % all.len()],
                    &all[0],
                )
            })
            .collect();
        let sun = |&(at, delta)| Probe { on_surface: [delta, Delta::Off], ..Probe::ray(at, lamp) };
        let lit =
            |&(at, delta)| Probe { on_surface: [Delta::Off, delta], ..Probe::segment(lamp, at) };
        for probes in [points.iter().map(sun).collect::<Vec<_>>(), points.iter().map(lit).collect()]
        {
            assert!(subjects.check_rays_with(format, &probes, &OPTIONS[..2]) > 20, "seed {seed}");
        }
    }
}

#[test]
fn epsilon_is_that_of_the_point_or_of_the_object() {
    // The walls are 2^-22 behind a point whose coordinates are about 1: within δ in `f32` alone.
    let wall = [[[1.0_f32, -1.0, -1.0], [1.0, 1.0, -1.0], [1.0, 0.0, 1.0]]];
    let wide = wall.map(|it| it.map(|corner| corner.map(f64::from)));
    let (start, ahead) = ([1.0 - 0.25_f32.powi(11), 0.0, 0.0], [1.0_f32, 0.0, 0.0]);
    let objects = [
        Object::soup(&wall),
        Object::soup(&wide),
        Object::soup(&wall).transform(Transform::IDENTITY),
    ];
    for (name, engine) in engines() {
        let scene = engine.scene(objects).unwrap();
        for rows in [1, 70] {
            let (singles, doubles) = (vec![start; rows], vec![start.map(f64::from); rows]);
            let count = |rays: Rays| scene.count(&rays.start_on_surface(true)).unwrap().into_vec();
            assert_eq!(count(Rays::new(&singles, ahead.map(f64::from))), vec![0; rows], "{name}");
            assert_eq!(count(Rays::new(&doubles, ahead)), vec![2; rows], "{name}");
        }
    }
}

#[test]
fn a_distance_does_not_widen_the_results() {
    let scene = Scene::boxes([0.0_f32; 3], [1.0_f32; 3]).unwrap();
    let rays = Rays::new([0.5_f32, 0.5, 1.0], [0.0_f32, 0.0, -1.0]).start_on_surface(1e-3);
    assert_eq!(scene.closest(&rays).unwrap().t().as_f32(), Some(&[1.0][..]));
}

#[test]
fn the_far_side_of_a_solid_keeps_its_details_and_has_a_bounce_origin() {
    let starts = vec![[0.0_f32, 0.0, 1.0 + 4.0 * f32::EPSILON]; 20];
    let rays =
        Rays::new(&starts, [0.0_f32, 0.0, -1.0]).start_on_surface(true).details(Details::NORMAL);
    for (name, engine) in engines() {
        for object in
            [Object::spheres([0.0_f32; 3], 1.0_f32), Object::boxes([-1.0_f32; 3], [1.0_f32; 3])]
        {
            let scene = engine.scene([object]).unwrap();
            let hits = scene.closest(&rays).unwrap();
            for hit in hits.iter().chain(scene.pairs(&rays, 0, hits.primitives()).unwrap().iter()) {
                assert_eq!(
                    hit.map(|it| (it.t.round(), it.normal)),
                    Some((2.0, Some([0.0, 0.0, -1.0]))),
                    "{name}"
                );
            }
            let origins = scene.bounce_origins(&rays, &hits).unwrap();
            assert_eq!(
                origins.iter().filter(|(_, [.., z])| (-1.0..-0.999).contains(z)).count(),
                20,
                "{name}"
            );
        }
    }
}

#[test]
fn a_sensor_sees_past_the_wall_that_it_sits_on() {
    let walls = [0.0, 3.0].map(|y| [[-9.0, y, -9.0], [9.0, y, -9.0], [0.0, y, 9.0]]);
    let scan = Camera::pinhole([0.0; 3], [0.0, 1.0, 0.0], 0.5).scan(4, 4).unwrap();
    for (name, engine) in engines() {
        let scene = engine.scene([Object::soup(&walls)]).unwrap();
        for scan in [F32, F64].map(|it| scan.clone().precision(it)) {
            assert_eq!(scene.scan(&scan).unwrap().primitives(), [0; 16], "{name}");
            assert_eq!(
                scene.scan(&scan.start_on_surface(true)).unwrap().primitives(),
                [1; 16],
                "{name}"
            );
        }
        let refusal = scene.scan(&scan.clone().start_on_surface(&[0.0; 16])).unwrap_err();
        assert_eq!(
            refusal.to_string(),
            "`start_on_surface` must be one value for all of these rays"
        );
    }
}

/// The rounding of a ray's own surface is nothing that the host should have to look at.
#[test]
fn a_gpu_decides_the_surface_itself() {
    let far = [5e5, 5.4e6, 300.0];
    let ball = Body::from_iter([Primitive::Sphere([0.0, 0.0, 2.0], 0.7)]);
    let block = Body::from_iter([Primitive::Box([2.0; 3], [2.7; 3])]);
    let ground =
        sheet(4, 4, |i, j| [i as f64, j as f64, -1.0 - 0.3 * ((i * j + 2 * i + j) % 7) as f64]);
    let bodies = [torus(9), ball, block, ground];
    for (format, bodies) in
        [(Format::F32, rounded(F32, &bodies)), (Format::F64, moved(&bodies, far))]
    {
        for (engine, scene) in &Subjects::new("own", format, bodies).scenes {
            let dice = &mut Dice::new(1, format.0);
            let points = scene.sample_points(2000, 1).unwrap().points;
            let probe = |&at: &V3| Probe {
                on_surface: [Delta::Rounding(F64), Delta::Off],
                ..Probe::ray(dice.round(at), dice.point())
            };
            let rays = PackedRays::new(format, &points.iter().map(probe).collect::<Vec<_>>());
            let inside = scene.contains(PointQuery::new(&points).ignore_surface(true)).unwrap();
            assert!(inside.iter().all(|&it| it == Containment::Outside), "{engine}");
            for report in [
                scene.any(&rays.view()).unwrap().report(),
                scene.count(&rays.view()).unwrap().report(),
                inside.report(),
            ] {
                assert!(
                    report.backend != BackendKind::Gpu || report.host_finished < 60,
                    "{format:?}: {report:?}"
                );
            }
        }
    }
}

#[test]
fn bad_distances_name_their_array_and_row() {
    let (points, ball) = (vec![[0.0, 0.0, 3.0]; 2000], Shapes::spheres([0.0; 3], 1.0));
    for (name, engine) in engines() {
        let scene = engine.scene([ball.into()]).unwrap();
        for (bad, fault) in [
            (-1.0, "is negative"),
            (f64::NAN, "is not a finite number"),
            (f64::INFINITY, "is not a finite number"),
        ] {
            for (rows, row) in [(2000, 1500), (2, 1)] {
                let (points, mut distances) = (&points[..rows], vec![0.5; rows]);
                distances[row..].fill(bad);
                let segments = Rays::segments(points, [9.0; 3]);
                let found = [
                    (
                        "start_on_surface",
                        scene.any(&segments.start_on_surface(&distances)).map(drop),
                    ),
                    (
                        "end_on_surface",
                        scene
                            .all(&segments.end_on_surface(&distances).sides(Sides::Back))
                            .map(drop),
                    ),
                    (
                        "end_on_surface",
                        engine.pairs(&segments.end_on_surface(&distances), &ball).map(drop),
                    ),
                    (
                        "ignore_surface",
                        scene
                            .contains(PointQuery::new(points).ignore_surface(&distances))
                            .map(drop),
                    ),
                ];
                for (array, result) in found {
                    assert_eq!(
                        result.unwrap_err().to_string(),
                        format!("`{array}` row {row}: {bad:?} {fault}"),
                        "{name}"
                    );
                }
            }
        }
        let rays = Rays::new(&points, [1.0; 3]);
        assert!(
            scene
                .any(&rays.end_on_surface(true))
                .unwrap_err()
                .to_string()
                .contains("needs segments")
        );
        assert!(
            scene
                .any(&rays.start_on_surface(&[0.0; 3]))
                .unwrap_err()
                .to_string()
                .starts_with("`start_on_surface` has 3 rows")
        );
        assert_eq!(
            largest(
                scene
                    .nearest(PointQuery::new([0.0; 3]).signed(true).ignore_surface(9.0))
                    .unwrap()
                    .iter()
                    .flatten()
                    .map(|it| it.distance + 1.0)
            ),
            0.0
        );
    }
}

#[test]
fn no_rows_have_no_distances() {
    let (points, distances): (&[V3], &[f64]) = (&[], &[]);
    let rays = Rays::segments(points, points).start_on_surface(distances).end_on_surface(distances);
    for (engine, scene) in &Subjects::new("none", Format::F64, vec![torus(4)]).scenes {
        let exposure = ExposureQuery::targets(points, [1.0; 3]).start_on_surface(distances);
        let lens = [
            scene.closest(&rays).unwrap().len(),
            scene.any(&rays).unwrap().len(),
            scene.all(&rays).unwrap().len(),
            scene.contains(PointQuery::new(points).ignore_surface(distances)).unwrap().len(),
            scene.exposure(&exposure).unwrap().len(),
        ];
        assert_eq!(lens, [0; 5], "{engine}");
    }
}
