//! `exposure` is `any` on the written-out rays, which the oracle checks elsewhere.

use bulkcast::Precision::{self, F32, F64};
use bulkcast::{
    BackendKind, Error, Exposure, ExposureQuery, Monitor, Object, Rays, Scene, Sides, directions,
};

use crate::oracle::{self, minus, vector};
use crate::support::scenes::{self, moved, rounded, scaled, torus};
use crate::support::{
    Body, Dice, Format, LAYOUTS, OPTIONS, PackedPoints, Subjects, V3, along, engines, floats,
    largest, round, seeds, visible,
};

/// An exposure in plain numbers.
struct Case {
    format: Format,
    points: Vec<V3>,
    heads: Vec<V3>,
    are_targets: bool,
    normals: Option<Vec<V3>>,
    weights: Vec<f64>,
    /// δ, unless it is `true`; a negative one turns it off.
    distance: Option<f64>,
    range: Option<[f64; 2]>,
    rules: (Sides, bool),
    /// A mask, a `tmax` and a δ for each point.
    each: Option<(Vec<u32>, Vec<f64>)>,
}

/// Sets the options that rays and an exposure share. `$each` has the case's arrays, with the batch's rows.
macro_rules! with_options {
    ($batch:expr, $case:expr, $each:expr) => {{
        let near: bulkcast::Nearness = $case
            .distance
            .map_or(true.into(), |it| if it < 0.0 { false.into() } else { it.into() });
        let batch = $batch.sides($case.rules.0).solid($case.rules.1).start_on_surface(near);
        let batch = if $case.are_targets { batch.end_on_surface(near) } else { batch };
        let batch =
            $case.range.map_or(batch, |[tmin, tmax]| batch.tmin(tmin as f32).tmax(tmax as f32));
        $each
            .as_ref()
            .map_or(batch, |(masks, distances)| batch.masks(masks).start_on_surface(distances))
    }};
}

impl Case {
    /// Points in runs that are close together, and heads of which half are aimed at corners and edges.
    fn new(dice: &mut Dice, bodies: &[Body], [points, heads]: [usize; 2]) -> Self {
        let all: Vec<_> = visible(bodies, u32::MAX).map(|it| it.1).collect();
        let (mut on, are_targets) = (all[0], dice.one_in(4));
        let unit = dice.unit(&on);
        let mut point = |at: usize| {
            on = if at.is_multiple_of(24) { dice.pick(&all) } else { on };
            let (a, b) = (dice.feature(&on), dice.feature(&on));
            let share = dice.pick(&[0.0, 0.0, 0.25, 0.3]);
            dice.round(along(a, share, along(b, -1.0, a)))
        };
        let points: Vec<_> = (0..points).map(&mut point).collect();
        let mut head = |_| {
            let target = dice.pick(&all);
            let (aim, from) = (dice.feature(&target), dice.pick(&points));
            let way =
                [along(aim, -1.0, from), along(aim, -1.0, from), dice.lattice(2), dice.point()]
                    [dice.rng.usize(..4)];
            dice.round(if are_targets { aim } else { way })
        };
        let mut heads: Vec<_> = (0..heads).map(&mut head).collect();
        // One of no length takes its whole fan another way.
        if dice.rng.u32(..4) > 0 {
            heads.iter_mut().filter(|it| **it == [0.0; 3]).for_each(|it| it[1] = 1.0);
        }
        let normal = |dice: &mut Dice| if dice.rng.bool() { dice.lattice(1) } else { dice.point() };
        let each = |dice: &mut Dice| {
            points.iter().map(|_| (dice.mask(), unit * dice.pick(&[0.0, 1e-3, 0.5]))).unzip()
        };
        Self {
            format: Format(dice.precision, dice.pick(&LAYOUTS)),
            normals: dice.rng.bool().then(|| points.iter().map(|_| normal(dice)).collect()),
            weights: heads
                .iter()
                .map(|_| {
                    round(dice.precision, dice.point()[0] * dice.pick(&[1.0, 1.0, 0.0, 1e-25]))
                })
                .collect(),
            distance: dice.pick(&[None, None, None, Some(-1.0), Some(0.0), Some(unit / 8.0)]),
            range: dice.pick(&[None, None, Some([0.0, 1.0]), Some([0.5, 2.0])]),
            rules: if dice.rng.bool() { OPTIONS[0] } else { dice.pick(&OPTIONS) },
            each: dice.one_in(5).then(|| each(dice)),
            points,
            heads,
            are_targets,
        }
    }

    /// Each ray's cosine, or 1 without normals, unless it is blocked.
    fn truth(&self, reference: &Scene) -> Vec<Option<f64>> {
        let pairs = || {
            (0..self.points.len())
                .flat_map(|point| (0..self.heads.len()).map(move |head| (point, head)))
        };
        let origins = PackedPoints::new(self.format, pairs().map(|it| self.points[it.0]));
        let heads = PackedPoints::new(self.format, pairs().map(|it| self.heads[it.1]));
        let rays =
            if self.are_targets { Rays::segments } else { Rays::new }(origins.view(), heads.view());
        let each: Option<(Vec<_>, Vec<_>)> = self
            .each
            .as_ref()
            .map(|(masks, distances)| pairs().map(|(at, _)| (masks[at], distances[at])).unzip());
        let blocked = reference.any(&with_options!(rays, self, each)).unwrap();
        let cosine = |(point, head): (usize, usize)| {
            let Some(normals) = &self.normals else { return Some(1.0) };
            let tail = if self.are_targets { self.points[point] } else { [0.0; 3] };
            let (normal, way) =
                (vector(normals[point]), minus(&vector(self.heads[head]), &vector(tail)));
            let (product, squares) = (
                oracle::dot(&normal, &way),
                &oracle::dot(&normal, &normal) * &oracle::dot(&way, &way),
            );
            (product.sign() > 0).then(|| (&product * &product).over(&squares).sqrt())
        };
        pairs()
            .zip(&blocked)
            .map(|(pair, &is_blocked)| if is_blocked { None } else { cosine(pair) })
            .collect()
    }

    /// Returns the number of rays that are not blocked.
    fn check(&self, subjects: &Subjects) -> usize {
        let (truth, packed) = (self.truth(&subjects.scenes[0].1), |rows: &[V3]| {
            PackedPoints::new(self.format, rows.iter().copied())
        });
        let (points, heads, normals) =
            (packed(&self.points), packed(&self.heads), self.normals.as_deref().map(packed));
        let query =
            if self.are_targets { ExposureQuery::targets } else { ExposureQuery::directions }(
                points.view(),
                heads.view(),
            );
        let query = with_options!(query, self, self.each);
        let (query, weights) = (
            normals.as_ref().map_or(query, |it| query.normals(it.view())),
            floats(self.format.0, self.weights.iter().copied()),
        );
        let precision = subjects.precision.max(self.format.0);
        for (engine, scene) in &subjects.scenes {
            let label = format!("{}, {engine}", subjects.label);
            let (plain, full) = (
                scene.exposure(&query).unwrap(),
                scene
                    .exposure(&query.weights(&weights).cosine(normals.is_some()).visible(true))
                    .unwrap(),
            );
            assert_eq!(
                (plain.visible(), plain.counts(), full.totals().precision()),
                (None, full.counts(), precision),
                "{label}"
            );
            for (point, (truth, found)) in truth
                .chunks(self.heads.len())
                .zip(full.visible().unwrap().chunks(self.heads.len()))
                .enumerate()
            {
                for (head, (truth, &found)) in truth.iter().zip(found).enumerate() {
                    assert_eq!(
                        found,
                        truth.is_some(),
                        "{label}: {:?} to {:?}",
                        self.points[point],
                        self.heads[head]
                    );
                }
                let terms = || {
                    truth
                        .iter()
                        .zip(&self.weights)
                        .filter_map(|(cosine, &weight)| Some((weight * (*cosine)?, weight.abs())))
                };
                let (total, size) =
                    terms().fold((0.0, 0.0), |sum, term| (sum.0 + term.0, sum.1 + term.1));
                assert_eq!(
                    (plain.counts()[point] as usize, plain.totals().get(point)),
                    (terms().count(), Some(terms().count() as f64)),
                    "{label}"
                );
                let error = (full.totals().get(point).unwrap() - total).abs();
                assert!(
                    error <= size * if precision == F32 { 1e-4 } else { 1e-9 },
                    "{label}, point {point}: {error} off {total}"
                );
            }
        }
        truth.iter().flatten().count()
    }
}

/// Tiles of points, fans of one point and of several, and more directions than a fan has.
const SHAPES: [[usize; 2]; 4] = [[48, 70], [300, 3], [5, 600], [24, 145]];

fn check(precisions: &[Precision], rounds: usize, make: impl Fn(&mut Dice) -> Vec<Body>) {
    let (mut open, mut total) = (0, 0);
    for seed in seeds(rounds) {
        let mut dice = Dice::new(seed as u64, precisions[seed / SHAPES.len() % precisions.len()]);
        let mut bodies = rounded(dice.precision, &make(&mut dice));
        bodies.iter_mut().for_each(|body| body.mask = dice.pick(&[1, 2, 3]));
        let subjects =
            Subjects::new(format!("seed {seed}"), Format(dice.precision, LAYOUTS[0]), bodies);
        let shape = SHAPES[seed % SHAPES.len()];
        open += Case::new(&mut dice, &subjects.bodies, shape).check(&subjects);
        total += shape[0] * shape[1];
    }
    assert!(open > total / 50 && open < total, "{open} open rays of {total} prove little");
}

#[test]
fn meshes() {
    check(&[F32, F64], 24, scenes::meshes);
    check(&[F32, F64], 8, |dice| vec![torus(30), scenes::scattered(dice, 300, 0.1).swap_remove(0)]);
}

#[test]
fn lattices_of_triangles_and_of_every_kind() {
    check(&[F32, F64], 16, |dice| vec![scenes::lattice(dice).swap_remove(0)]);
    check(&[F32, F64], 16, scenes::lattice);
}

#[test]
fn doubled_faces_and_slivers() {
    check(&[F32, F64], 8, |dice| {
        scenes::duplicates(dice).into_iter().step_by(scenes::KINDS).collect()
    });
    check(&[F32, F64], 8, |dice| vec![scenes::slivers(dice).swap_remove(0)]);
}

#[test]
fn survey_coordinates_and_extreme_scales() {
    check(&[F64], 8, |dice| moved(&scenes::meshes(dice), [5e5, 5.4e6, 300.0]));
    for exponent in [-1000, -100, 1000] {
        check(&[F64], 4, |dice| scaled(&scenes::lattice(dice)[..1], exponent));
    }
    check(&[F32, F64], 8, scenes::nested);
}

/// More points than a tile or a GPU's chunk has, and more threads' work.
#[test]
fn many_points_count_their_rays_and_stay_on_their_backend() {
    let (sky, bodies) = (directions::sphere(70).unwrap(), rounded(F32, &[torus(12)]));
    let subjects = Subjects::new("many", Format::F32, bodies);
    let sample = subjects.scenes[0].1.sample_points(1500, 3).unwrap();
    for sky in [&sky[..], &sky[20..33]] {
        let query =
            ExposureQuery::directions(&sample.points, sky).normals(&sample.normals).visible(true);
        let expected = subjects.scenes[0].1.exposure(&query).unwrap();
        for (engine, scene) in &subjects.scenes {
            let (monitor, mut found) = (Monitor::new(), Exposure::default());
            scene.exposure_into(&query.monitor(&monitor), &mut found).unwrap();
            assert!(
                (found.visible(), found.counts()) == (expected.visible(), expected.counts()),
                "{engine}"
            );
            assert_eq!(monitor.done(), 1500 * sky.len() as u64, "{engine}");
            let report = found.report();
            assert_eq!(report.backend, scene.engine().info().kind);
            assert!(
                report.backend != BackendKind::Gpu || report.host_finished < 15 * sky.len(),
                "{report:?}"
            );

            monitor.cancel();
            assert_eq!(
                scene.exposure_into(&query.monitor(&monitor), &mut found),
                Err(Error::Cancelled)
            );
            assert!(found.is_empty(), "{engine}");
            let is_on_cpu = report.backend != BackendKind::Gpu;
            assert!(!is_on_cpu || monitor.done() == 1500 * sky.len() as u64, "{engine} went on");
        }
    }
}

#[test]
fn a_direction_in_the_plane_is_blocked_and_one_a_hair_above_is_not() {
    let heads = [
        [1.0, -1.0, 0.0],
        [1.0, -1.0, 5e-324],
        [1.0, (-1.0_f64).next_down(), 0.0],
        [0.0; 3],
        [1e300, 0.0, 0.0],
    ];
    let normals = [[1.0; 3], [1e-320; 3], [f64::MAX; 3], [0.0; 3]];
    for (name, engine) in engines() {
        let scene = engine.scene([Object::spheres([-9.0; 3], 1.0)]).unwrap();
        for copies in [1, 20] {
            let heads = heads.repeat(copies);
            let query =
                ExposureQuery::directions(&[[0.0; 3]; 4], &heads).normals(&normals).visible(true);
            let light = scene.exposure(&query.cosine(true)).unwrap();
            let expected =
                [[false, true, false, false, true].repeat(3 * copies), vec![false; 5 * copies]]
                    .concat();
            assert_eq!(light.visible(), Some(&expected[..]), "{name}");
            let totals = light.totals().as_f64().unwrap();
            assert!(
                largest(totals[..3].iter().map(|it| it - copies as f64 / 3_f64.sqrt())) < 1e-9,
                "{name}: {totals:?}"
            );
        }
    }
}

#[test]
fn empty_input_is_fine_and_bad_input_is_named() {
    let (none, some, bad) =
        ([[0.0; 3]; 0], [[1.0; 3]; 3], [[1.0; 3], [1.0; 3], [1.0, f64::NAN, 1.0]]);
    for (name, engine) in engines() {
        for objects in [&[][..], &[Object::spheres([9.0, 0.0, 0.0], 1.0)]] {
            let scene = engine.scene(objects.iter().copied()).unwrap();
            let counts = |query: ExposureQuery| {
                scene.exposure(&query.visible(true)).unwrap().counts().to_vec()
            };
            assert_eq!(counts(ExposureQuery::directions(&none, &some)), [0; 0], "{name}");
            assert_eq!(counts(ExposureQuery::targets(&some, &none)), [0; 3], "{name}");
            assert_eq!(counts(ExposureQuery::directions(&some, [0.0, 1.0, 0.0])), [1; 3], "{name}");
            assert_eq!(counts(ExposureQuery::directions([0.0; 3], &some)), [3], "{name}");
        }
        let (scene, query) = (engine.scene([]).unwrap(), ExposureQuery::directions(&some, &some));
        for (query, message) in [
            (ExposureQuery::directions(&bad, &some), "`points` row 2: NaN is not"),
            (ExposureQuery::directions(&some, &bad), "`directions` row 2: NaN is not"),
            (ExposureQuery::targets(&some, &bad), "`targets` row 2: NaN is not"),
            (query.weights(1e308), "`weights` must add up to at most"),
            (query.normals(&bad), "`normals` row 2: NaN is not"),
            (query.weights(&[1.0, f64::INFINITY, 1.0]), "`weights` row 1: inf is not"),
            (
                query.start_on_surface(&[0.0, -1.0, 0.0]),
                "`start_on_surface` row 1: -1.0 is negative",
            ),
            (query.tmin(-1.0), "`tmin` row 0"),
            (query.weights(&[1.0; 2]), "`weights` has 2 rows, but 3"),
            (query.normals(&some[..1]), "`normals` has 1 rows, but 3"),
            (query.cosine(true), "`cosine` needs normals"),
            (query.end_on_surface(true), "`end_on_surface` needs targets"),
            (query.ignore(0), "`ignore` row 0"),
        ] {
            let found = scene.exposure(&query).unwrap_err().to_string();
            assert!(found.starts_with(message), "{name}: {found}");
        }
    }
}
