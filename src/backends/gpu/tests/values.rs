//! Attacks the bounds by which shaders vouch for decisions and values: each family of rows runs from easy ones to ones
//! that have to be left to the host.

use fastrand::Rng;

use super::sample::Twins;
use super::{Gpu, SHARED, WITHOUT_F64};
use crate::exact::attack::{number, vector};
use crate::primitive::Kind;
use crate::vector::{Each, Vec3, add, cross, max_abs, norm_squared, normalize, scale, sub};
use crate::{Details, Object, Precision, Rays, Report, Scene, Transform};

const PRIMITIVES: usize = 27;
const ROWS: usize = 6000;

/// Slivers, small balls, thin boxes, or thin or short capsules on a grid, and the poses of their instances if they have any.
struct Family {
    kind: Kind,
    corners: Vec<[Vec3; 3]>,
    pose: Option<Transform>,
}

impl Family {
    fn all() -> impl Iterator<Item = Self> {
        let places = [
            ([0.0; 3], false),
            ([5e5, 5e6, 300.0], false),
            ([40.0, -30.0, 5.0], true),
            ([5e5, 5e6, 0.0], true),
        ];
        Kind::ALL
            .into_iter()
            .flat_map(move |kind| places.map(|(place, is_posed)| Self::new(kind, place, is_posed)))
    }

    fn new(kind: Kind, place: Vec3, is_posed: bool) -> Self {
        let rng = &mut Rng::with_seed(kind as u64);
        let primitive = |at: usize| {
            let cell = [at % 3, at / 3 % 3, at / 9].map(|it| 4.0 * it as f64 + rng.f64());
            let (a, long) = (if is_posed { cell } else { add(cell, place) }, vector(rng, -2..0));
            let short = scale(vector(rng, -2..0), 0.5_f64.powi(at as i32 * 2 / 3));
            [a, add(a, long), add(a, add(scale(long, rng.f64()), short))]
        };
        let turn = match kind {
            Kind::Triangle => {
                Transform::scale([-1.1, 0.9, 1.3]).then(Transform::rotation([1.0, 2.0, 3.0], 1.0))
            }
            Kind::Sphere | Kind::Capsule => {
                Transform::scale([1.7; 3]).then(Transform::rotation([1.0, 2.0, 3.0], 1.0))
            }
            Kind::Box => {
                Transform::new([[0.0, 1.1, 0.0], [-0.9, 0.0, 0.0], [0.0, 0.0, 1.3]], [0.0; 3])
            }
        };
        let pose = is_posed.then(|| turn.then(Transform::translation(place)));
        Self { kind, corners: (0..PRIMITIVES).map(primitive).collect(), pose }
    }

    /// The reference has `f64` results.
    fn twins(&self, gpu: &Gpu, precision: Precision) -> Twins {
        let firsts: Vec<_> = self.corners.iter().map(|it| it[0]).collect();
        let sizes = (0..PRIMITIVES).map(|at| 0.5_f64.powi(at as i32 / 3));
        let radii: Vec<_> = sizes.collect();
        let maxs: Vec<_> = firsts
            .iter()
            .zip(&radii)
            .map(|(&min, &size)| add(min, [1.0, 0.7, size * size]))
            .collect();
        // Every third axis is short, down to no length at all.
        let end = |(at, &[a, b, _]): (usize, &[Vec3; 3])| {
            add(
                a,
                scale(sub(b, a), if at % 3 == 1 { 0.25_f64.powi(at as i32 * 5 / 4) } else { 1.0 }),
            )
        };
        let ends: Vec<_> = self.corners.iter().enumerate().map(end).collect();
        let object = match self.kind {
            Kind::Triangle => Object::soup(&self.corners),
            Kind::Sphere => Object::spheres(&firsts, &radii),
            Kind::Box => Object::boxes(&firsts, &maxs),
            Kind::Capsule => Object::capsules(&firsts, &ends, &radii),
        };
        let poses = self.pose.as_slice();
        let Twins { tested, reference } = Twins::new(
            gpu.clone(),
            &[if poses.is_empty() { object } else { object.instances(poses) }],
        );
        Twins { tested: tested.with_precision(precision), reference }
    }
}

/// A point at some distance from a primitive's rim, and a direction that may graze it there.
fn aim(scene: &Scene, rng: &mut Rng) -> (Vec3, Vec3) {
    let (shape, gap) = (scene.shape(0, rng.u32(..PRIMITIVES as u32)).unwrap(), number(rng, -26..0));
    let (numbers, any) = (shape.numbers(), normalize(vector(rng, -3..0)).unwrap());
    let [a, b, c]: [Vec3; 3] = bytemuck::cast(numbers);
    match shape.kind() {
        Kind::Triangle => {
            let point = add(a, add(scale(sub(b, a), rng.f64()), scale(sub(c, a), gap)));
            (point, add(scale(sub(b, a), f64::from(rng.bool())), scale(any, number(rng, -10..0))))
        }
        Kind::Sphere => (add(a, scale(any, b[0] * (1.0 - gap))), cross(any, vector(rng, -3..0))),
        // Near a rim or anywhere, and along the axis, across it or at a tangent.
        Kind::Capsule => {
            let (axis, rim) = (sub(b, a), f64::from(rng.bool()));
            let share = [rim, rim + number(rng, -26..0), rng.f64()][rng.usize(..3)];
            let across = normalize(cross(axis, any)).filter(|_| share != rim).unwrap_or(any);
            let way =
                [axis, cross(axis, any), cross(across, vector(rng, -3..0)), any][rng.usize(..4)];
            (
                add(add(a, scale(axis, share)), scale(across, c[0] * (1.0 - gap))),
                add(normalize(way).unwrap_or(any), vector(rng, -30..-2)),
            )
        }
        Kind::Box => {
            let shares = [gap, rng.f64(), f64::from(rng.bool())];
            (
                [0, 1, 2].each(|axis| a[axis] + shares[axis] * (b[axis] - a[axis])),
                vector(rng, -10..0),
            )
        }
    }
}

/// Runs `check` on each family, which returns its report and its errors. Those must be within the promised accuracy.
fn attack(name: &str, check: impl Fn(&Twins, &mut Rng) -> (Report, Vec<f64>)) {
    let mut routes = vec![(&*WITHOUT_F64, Precision::F32)];
    if SHARED.link.latest().has_f64() {
        routes.extend([Precision::F32, Precision::F64].map(|precision| (&*SHARED, precision)));
    }
    for (gpu, precision) in routes {
        let (mut worst, promise) =
            ([0.0_f64; Kind::ALL.len()], if precision == Precision::F32 { 1e-4 } else { 1e-9 });
        let mut left = 0;
        for (index, family) in Family::all().enumerate() {
            let (report, errors) =
                check(&family.twins(gpu, precision), &mut Rng::with_seed(index as u64));
            let label = format!(
                "{name}, {precision:?}, f64 {}, family {index}",
                gpu.link.latest().has_f64()
            );
            // At survey coordinates, double-floats may have too few digits for any row.
            let is_hopeless = index % 2 == 1 && !gpu.link.latest().has_f64();
            assert!(is_hopeless || report.host_finished < ROWS * 19 / 20, "{label}: {report:?}");
            left += report.host_finished;
            let share = errors
                .into_iter()
                .fold(0.0, |most, it| if it > most || it.is_nan() { it } else { most })
                / promise;
            assert!(share < 1.0, "{label}: {share} of the promised accuracy");
            worst[family.kind as usize] = worst[family.kind as usize].max(share);
        }
        assert!(left > ROWS / 10, "{name}: the rows come nowhere near the bounds");
        println!(
            "{name} in {precision:?}, f64 {}: {worst:.4?} of the promised accuracy",
            gpu.link.latest().has_f64()
        );
    }
}

fn gap(a: Option<Vec3>, b: Option<Vec3>) -> f64 {
    max_abs(sub(a.unwrap(), b.unwrap()))
}

#[test]
fn hits_are_decided_exactly_and_are_accurate_or_left_to_the_host() {
    attack("hits", |Twins { tested, reference }, rng| {
        let ray = |_| {
            let ((point, direction), way) = (aim(reference, rng), number(rng, -8..14).abs());
            let direction = normalize(direction).unwrap();
            (sub(point, scale(direction, way)), add(point, direction))
        };
        let (starts, ends): (Vec<_>, Vec<_>) = (0..ROWS).map(ray).unzip();
        let directions: Vec<_> =
            starts.iter().zip(&ends).map(|(&start, &end)| sub(end, start)).collect();
        let (mut errors, mut report) = (Vec::new(), Report::default());
        for rays in
            [Rays::new(&starts, &directions), Rays::segments(&starts, &ends).details(Details::ALL)]
        {
            let [found, expected] = [tested, reference].map(|scene| scene.closest(&rays).unwrap());
            report = found.report();
            for (row, (found, expected)) in found.iter().zip(expected.iter()).enumerate() {
                let decisions =
                    |hit: crate::Hit| (hit.primitive, hit.side, hit.face, hit.uv.is_some());
                assert_eq!(found.map(decisions), expected.map(decisions), "row {row}");
                let Some((found, expected)) = found.zip(expected) else { continue };
                errors.push((found.t - expected.t).abs() / expected.t.max(f64::MIN_POSITIVE));
                if let Some(point) = expected.point {
                    let [found_uv, uv] = [found, expected]
                        .map(|hit| hit.uv.map(|[u, v]| [u, v, 0.0]).or(Some([0.0; 3])));
                    errors.extend([
                        gap(found.point, Some(point)) / max_abs(point).max(1.0),
                        gap(found.normal, expected.normal),
                        gap(found_uv, uv),
                    ]);
                }
            }
        }
        (report, errors)
    });
}

#[test]
fn nearest_points_are_accurate_or_left_to_the_host() {
    attack("nearest points", |Twins { tested, reference }, rng| {
        let point = |_| add(aim(reference, rng).0, scale(vector(rng, -3..0), number(rng, -24..8)));
        let points: Vec<_> = (0..ROWS).map(point).collect();
        let [found, expected] = [tested, reference].map(|scene| scene.nearest(&points).unwrap());
        let mut errors = Vec::new();
        for ((found, expected), &point) in
            found.iter().flatten().zip(expected.iter().flatten()).zip(&points)
        {
            errors.push(
                (found.distance - expected.distance).abs()
                    / expected.distance.max(f64::MIN_POSITIVE),
            );
            let shape = reference.shape(0, found.primitive).unwrap();
            let own = crate::predicate::ClosestPoint::of(point, &shape).position(point);
            errors.push(norm_squared(sub(found.point, own)).sqrt() / max_abs(own).max(1.0));
        }
        assert_eq!(errors.len(), 2 * ROWS);
        (found.report(), errors)
    });
}

#[test]
fn the_host_finishes_few_random_rows_whatever_their_options() {
    use super::sample::{points, soup};
    let (triangles, starts, ends) = (soup(300, 0.2), points(1, 4000), points(2, 4000));
    let poses = [0.0, 1.0, 2.0].map(|angle| Transform::rotation([1.0, 1.0, 1.0], angle));
    let (masks, worlds): (Vec<u32>, Vec<u32>) = (0..4000).map(|row| (row % 4, row % 3)).unzip();
    let plain = [Object::soup(&triangles).mask(1), Object::spheres(&ends[..20], 0.05_f32).mask(2)];
    let placed = [plain[1], plain[0].instances(crate::Poses::new(&poses).worlds(&[1, 1, 2]))];
    for (gpu, objects) in
        [&*SHARED, &*WITHOUT_F64].into_iter().flat_map(|gpu| [(gpu, plain), (gpu, placed)])
    {
        let twins = Twins::new(gpu.clone(), &objects);
        let rays = Rays::segments(&starts, &ends)
            .masks(&masks)
            .worlds(&worlds)
            .ignore_in(1, &worlds)
            .details(Details::ALL);
        let query =
            crate::PointQuery::new(&starts).masks(&masks).worlds(&worlds).max_distance(0.1_f32);
        let [closest, any, count, _] = twins.agree_on_rays(&rays);
        let [contains, nearest] = twins.agree_on_points(query);
        let shares = [closest, nearest, any, count, contains].map(|report| report.host_finished);
        // Without `f64` on the device, the host works out the values of that precision.
        let lanes = if twins.tested.precision() == Precision::F64 && !gpu.link.latest().has_f64() {
            2
        } else {
            0
        };
        assert!(
            shares[..lanes].iter().all(|&it| it > 1000)
                && shares[lanes..].iter().all(|&it| it < 40),
            "{shares:?}"
        );
    }
}

#[test]
fn the_t_of_a_ray_from_far_away_is_found_on_the_device() {
    use super::sample::{points, soup};
    let twins = Twins::new(SHARED.clone(), &[Object::soup(&soup(300, 0.2))]);
    let ends = points(2, 2000);
    let starts: Vec<_> =
        points(1, 2000).iter().map(|it| it.map(|at| 1e5 * f64::from(at))).collect();
    let rays = Rays::segments(&starts, &ends);
    let [found, expected] = [&twins.tested, &twins.reference].map(|it| it.closest(&rays).unwrap());
    let hits: Vec<_> = found.iter().zip(expected.iter()).filter_map(|(a, b)| a.zip(b)).collect();
    assert!(found.primitives() == expected.primitives() && hits.len() > 500);
    assert!(hits.iter().all(|(found, expected)| (found.t - expected.t).abs() < 1e-9 * expected.t));
    assert!(found.report().host_finished < 100 || !SHARED.link.latest().has_f64());
}

/// The copies are the same, or in the same plane, or apart by too little for the filter.
#[test]
fn hits_that_the_filter_cannot_order_are_ordered_on_the_device() {
    use super::sample::{points, soup};
    let (starts, ends) = (points(1, 3000), points(2, 3000));
    let slanted: Vec<_> =
        soup(40, 0.5).into_iter().map(|it| it.map(|at| at.map(f64::from))).collect();
    let level: Vec<_> = slanted.iter().map(|it| it.map(|[x, y, _]| [x, y, 0.3])).collect();
    let turned: Vec<_> = slanted.iter().map(|&[a, b, c]| [c, b, a]).collect();
    let nudge = Transform::translation([2e-8, 1e-8, -3e-8]);
    let objects = [
        Object::soup(&level[..8]),
        Object::soup(&slanted),
        Object::soup(&turned),
        Object::soup(&slanted).transform(nudge),
    ];
    for gpu in [&*SHARED, &*WITHOUT_F64] {
        let Twins { tested, reference } = Twins::new(gpu.clone(), &objects);
        let rays = &Rays::segments(&starts, &ends);
        for tested in [tested.clone(), tested.with_precision(Precision::F32)] {
            let (found, expected) =
                (tested.closest(rays).unwrap(), reference.closest(rays).unwrap());
            super::sample::assert_same_hits(&found, &expected);
            assert!(
                found.report().refined < 30 && found.iter().flatten().count() > 1000,
                "{:?}",
                found.report()
            );
        }
    }
}
