//! Rows with a NaN or an infinity get the empty answer, and the others what they would get without them.

use std::fmt::Debug;

use bulkcast::{
    BackendKind, Containment, Details, Engine, Error, ExposureQuery, FillRule, Monitor, Motion,
    Movers, Object, PointQuery, Push, Rays, Report, Result, Scene, Shapes, Transform, Walking,
};

type Vec3 = [f64; 3];

const NAN: f64 = f64::NAN;
const INFINITY: f64 = f64::INFINITY;

fn scenes() -> Vec<Scene> {
    let poses = [0.0, 1.5].map(|x| Transform::translation([x, 0.0, 0.0]));
    let objects = [
        Object::soup(&[[[-9.0, -9.0, -1.0], [9.0, -9.0, -1.0], [0.0, 9.0, -1.0]]]),
        Object::spheres([0.0; 3], 1.0).instances(&poses).mask(1),
        Object::boxes([-2.0; 3], [-0.5; 3]).mask(2),
    ];
    let engines = [BackendKind::Scalar, BackendKind::Simd, BackendKind::Gpu].map(Engine::new);
    engines.into_iter().flatten().map(|it| it.scene(objects).unwrap()).collect()
}

#[derive(Default)]
struct Table {
    from: Vec<Vec3>,
    to: Vec<Vec3>,
    sizes: Vec<f64>,
    masks: Vec<u32>,
    skips: bool,
}

impl Table {
    fn rays(&self) -> Rays<'_> {
        let rays = Rays::segments(&self.from, &self.to).start_on_surface(&self.sizes);
        rays.details(Details::ALL).skip_invalid(self.skips)
    }

    fn points(&self) -> PointQuery<'_> {
        PointQuery::new(&self.from).masks(&self.masks).skip_invalid(self.skips)
    }

    fn movers(&self) -> Movers<'_> {
        Movers::spheres(&self.from, &self.sizes).masks(&self.masks).skip_invalid(self.skips)
    }
}

/// Checks `query` with bad numbers in the first `columns` of `from`, `sizes` and `to`. `empty` gets a row's `from`.
fn check<T: Debug>(
    columns: usize,
    empty: impl Fn(Vec3) -> T,
    query: impl Fn(&Scene, &Table) -> Result<(Vec<T>, Report)>,
) {
    let (mut rng, scenes) = (fastrand::Rng::with_seed(1), scenes());
    for (rows, percent) in
        [(0, 0), (1, 0), (1, 100), (2, 50), (3, 50), (5, 100), (9, 0), (9, 70), (1100, 10)]
    {
        let (mut all, mut good) = (Table { skips: true, ..Table::default() }, Table::default());
        let are_bad: Vec<_> = (0..rows).map(|_| rng.u8(..100) < percent).collect();
        for &is_bad in &are_bad {
            let [mut from, mut to] = [(); 2].map(|()| [(); 3].map(|()| 5.0 * rng.f64() - 2.5));
            let (mut size, mask) = (0.1 + 0.3 * rng.f64(), rng.u32(1..4));
            if is_bad {
                let places = [&mut from[rng.usize(..3)], &mut size, &mut to[rng.usize(..3)]];
                *places[rng.usize(..columns)] = [NAN, INFINITY, -INFINITY][rng.usize(..3)];
            }
            for table in [&mut all, &mut good].into_iter().take(if is_bad { 1 } else { 2 }) {
                table.from.push(from);
                table.to.push(to);
                table.sizes.push(size);
                table.masks.push(mask);
            }
        }
        for scene in &scenes {
            let ((found, report), (others, plain)) =
                (query(scene, &all).unwrap(), query(scene, &good).unwrap());
            assert_eq!(
                (found.len(), report.skipped, plain.skipped),
                (rows, rows - others.len(), 0)
            );
            let mut others = others.into_iter();
            for (row, found) in found.iter().enumerate() {
                let expected =
                    if are_bad[row] { empty(all.from[row]) } else { others.next().unwrap() };
                assert_eq!(format!("{found:?}"), format!("{expected:?}"), "row {row} of {rows}");
            }
        }
    }
}

/// What `$row` gives for each row of `$result`, and its report.
macro_rules! rows {
    ($result:expr, |$it:ident, $at:ident| $row:expr) => {
        $result.map(|$it| ((0..$it.len()).map(|$at| $row).collect(), $it.report()))
    };
}

#[test]
fn rays_miss() {
    check(
        3,
        |_| (None, Some(INFINITY)),
        |scene, table| {
            rows!(scene.closest(&table.rays().masks(&table.masks)), |it, at| (
                it.get(at),
                it.t().get(at)
            ))
        },
    );
    check(3, |_| false, |scene, table| rows!(scene.any(&table.rays()), |it, at| it[at]));
    check(3, |_| 0, |scene, table| rows!(scene.count(&table.rays()), |it, at| it[at]));
    check(
        3,
        |_| Vec::new(),
        |scene, table| rows!(scene.all(&table.rays()), |it, at| it.of_ray(at).collect()),
    );
}

#[test]
fn points_find_nothing() {
    for rule in [FillRule::EvenOdd, FillRule::Winding] {
        check(
            2,
            |_| Containment::Outside,
            |scene, table| {
                rows!(
                    scene.contains(table.points().rule(rule).ignore_surface(&table.sizes)),
                    |it, at| it[at]
                )
            },
        );
    }
    check(
        1,
        |_| (None, Some(INFINITY)),
        |scene, table| {
            let points = table.points().signed(true).details(Details::ALL);
            rows!(scene.nearest(points), |it, at| (it.get(at), it.distances().get(at)))
        },
    );
    check(
        1,
        |_| Vec::new(),
        |scene, table| {
            rows!(scene.within(table.points(), &table.sizes), |it, at| it.of_point(at).collect())
        },
    );
    check(
        1,
        |_| NAN,
        |scene, table| {
            let found = scene.winding_number(table.points())?;
            Ok((found.values().as_f64().unwrap().to_vec(), found.report()))
        },
    );
    check(
        3,
        |_| (0, Some(0.0), vec![false; 3]),
        |scene, table| {
            let query = ExposureQuery::directions(
                &table.from,
                &[[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, -1.0]],
            );
            let query = query.normals(&table.to).start_on_surface(&table.sizes).masks(&table.masks);
            rows!(scene.exposure(&query.visible(true).skip_invalid(table.skips)), |it, at| {
                (
                    it.counts()[at],
                    it.totals().get(at),
                    it.visible().unwrap()[3 * at..][..3].to_vec(),
                )
            })
        },
    );
}

#[test]
fn movers_stay_where_they_are() {
    check(
        3,
        |_| None,
        |scene, table| rows!(scene.sweep(&table.movers(), &table.to), |it, at| it.get(at)),
    );
    check(2, |_| false, |scene, table| rows!(scene.overlaps(&table.movers()), |it, at| it[at]));
    check(
        2,
        |_| Vec::new(),
        |scene, table| {
            rows!(scene.overlapping(&table.movers()), |it, at| it.of_mover(at).collect())
        },
    );
    check(
        2,
        |from| Some((Push::NotNeeded, from)),
        |scene, table| rows!(scene.push_out(&table.movers()), |it, at| it.get(at)),
    );
    for slides in [false, true] {
        check(
            3,
            |from| (Some((from, None, false)), Vec::new(), Vec::new()),
            |scene, table| {
                let step = if slides { Scene::slide } else { Scene::move_to };
                rows!(step(scene, &table.movers(), &table.to, Motion::new()), |it, at| {
                    let end = it.get(at).map(|it| (it.end, it.impact, it.exhausted));
                    (end, it.contacts(at).to_vec(), it.corners(at).to_vec())
                })
            },
        );
    }
    check(
        3,
        |from| (Some((from, None, Push::NotNeeded)), Vec::new()),
        |scene, table| {
            rows!(scene.walk(&table.movers(), &table.to, Walking::new()), |it, at| {
                (it.get(at).map(|it| (it.end, it.ground, it.push)), it.contacts(at).to_vec())
            })
        },
    );
}

#[test]
fn pairs_miss_and_keep_the_rows_of_their_primitives() {
    check(
        3,
        |_| None,
        |scene, table| {
            let rays = Rays::segments(&table.from, &table.to).skip_invalid(table.skips);
            rows!(
                scene.engine().pairs(&rays, &Shapes::spheres(&table.to, &table.sizes)),
                |it, at| { it.get(at).map(|hit| (hit.t, hit.primitive as usize == at)) }
            )
        },
    );
    check(
        3,
        |_| None,
        |scene, table| {
            let movers = Movers::spheres(&table.from, 0.1).skip_invalid(table.skips);
            let shapes = Shapes::spheres(&table.to, &table.sizes);
            rows!(scene.engine().sweep_pairs(&movers, &table.to, &shapes), |it, at| {
                it.get(at).map(|impact| (impact.t, impact.primitive as usize == at))
            })
        },
    );
    check(
        3,
        |_| None,
        |scene, table| {
            rows!(scene.engine().pairs(&table.rays(), &Shapes::spheres([0.0; 3], 2.0)), |it, at| it
                .get(at))
        },
    );
    check(
        3,
        |_| None,
        |scene, table| {
            let objects: Vec<_> = table.masks.iter().map(|it| it - 1).collect();
            rows!(scene.instance_pairs(&table.rays(), &objects, 0, 0), |it, at| it.get(at))
        },
    );
}

fn refused<T: Debug>(result: Result<T>) -> (&'static str, usize) {
    match result {
        Err(Error::Invalid { array, row, .. }) => (array, row),
        other => panic!("{other:?}"),
    }
}

#[test]
fn other_faults_stay_errors_and_name_the_callers_row() {
    let (scene, up) = (&scenes()[0], [0.0, 0.0, 1.0]);
    let points = &[[NAN; 3], [0.0; 3], [NAN; 3], [0.0; 3]];
    let rays = Rays::new(points, up).skip_invalid(true);
    assert_eq!(refused(scene.any(&rays.tmin(&[-1.0, 0.0, 0.0, -1.0]))), ("tmin", 3));
    assert_eq!(refused(scene.any(&rays.ignore(&[7, 0, 0, 7]))), ("ignore", 3));
    assert_eq!(
        refused(scene.any(&Rays::new(&points[..1], [NAN; 3]).skip_invalid(true))),
        ("directions", 0)
    );
    assert_eq!(
        refused(scene.within(PointQuery::new(points).skip_invalid(true), NAN)),
        ("radius", 0)
    );
    assert_eq!(
        refused(scene.contains(PointQuery::grid(&[0.0, NAN], 0.0, 0.0).skip_invalid(true))),
        ("x", 1)
    );
    let exposure = ExposureQuery::directions(points, &points[1..]).skip_invalid(true);
    assert_eq!(refused(scene.exposure(&exposure)), ("directions", 1));
    let one = Rays::new(&points[..1], up).skip_invalid(true);
    assert_eq!(refused(bulkcast::pairs(&one, &Shapes::spheres(points, 1.0))), ("origins", 0));
}

#[test]
fn an_infinity_that_a_query_takes_is_not_skipped() {
    let (scene, limits) =
        (Scene::spheres([0.0; 3], 1.0).unwrap(), &[INFINITY, -INFINITY, NAN, 9.0]);
    let rays = Rays::new([0.0, 0.0, 3.0], [0.0, 0.0, -1.0]).skip_invalid(true);
    let counts = scene.count(&rays.tmax(limits)).unwrap();
    assert_eq!((&counts[..], counts.report().skipped), (&[2, 0, 0, 2][..], 1));
    assert_eq!(scene.count(&rays.tmin(limits)).unwrap().report().skipped, 2);

    let monitor = Monitor::new();
    let grid =
        PointQuery::grid(&[2.0, 3.0, 4.0, 5.0], 0.0, 0.0).max_distance(limits).skip_invalid(true);
    let nearest = scene.nearest(grid.monitor(&monitor)).unwrap();
    assert_eq!(nearest.distances().as_f64().unwrap(), [1.0, INFINITY, INFINITY, 4.0]);
    assert_eq!((nearest.report().skipped, monitor.done()), (2, 4));
    assert_eq!(scene.contains(grid).unwrap().report().skipped, 0);
}

#[test]
fn rays_go_on_from_hits_and_misses_alike() {
    let scene = Scene::spheres([0.0; 3], 1.0).unwrap();
    let rays =
        Rays::new(&[[NAN; 3], [5.0; 3], [0.0, 0.0, 3.0]], [0.0, 0.0, -1.0]).skip_invalid(true);
    let hits = scene.closest(&rays.details(Details::POINT)).unwrap();
    assert_eq!(scene.bounce_origins(&rays, &hits).unwrap().rows(), [2]);
    let on = Rays::new(hits.points().unwrap(), [0.0, 0.0, -1.0])
        .start_on_surface(true)
        .skip_invalid(true);
    assert_eq!(scene.count(&on).unwrap()[..], [0, 0, 1]);
}
