//! Seeded input, and its comparison with the scalar backend.

use crate::backends::Scalar;
use crate::driver::sweep::Choice;
use crate::query::Sweeps;
use crate::{Engine, Hits, Impacts, Movers, Object, PointQuery, Rays, Report, Scene};

pub type Point = [f32; 3];

/// Points in the unit cube.
pub fn points(seed: u64, count: usize) -> Vec<Point> {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..count).map(|_| [(); 3].map(|()| random.f32())).collect()
}

/// Each point moved by up to `size` along each axis.
pub fn nudged(from: &[Point], seed: u64, size: f32) -> Vec<Point> {
    let steps = from.iter().zip(points(seed, from.len()));
    steps.map(|(from, step)| [0, 1, 2].map(|axis| from[axis] + size * step[axis])).collect()
}

/// Triangles of about `size`, scattered over the unit cube.
pub fn soup(count: usize, size: f32) -> Vec<[Point; 3]> {
    let anchors = points(1, count);
    let [a, b, c] = [2, 3, 4].map(|seed| nudged(&anchors, seed, size));
    (0..count).map(|row| [a[row], b[row], c[row]]).collect()
}

/// A scene on the engine under test, and the same on the reference.
pub struct Twins {
    pub tested: Scene,
    pub reference: Scene,
}

impl Twins {
    pub fn new(engine: impl Into<Engine>, objects: &[Object]) -> Self {
        let build = |engine: Engine| engine.scene(objects.iter().copied()).unwrap();
        Self { tested: build(engine.into()), reference: build(Scalar::new().into()) }
    }

    /// `count` each of triangles, spheres, boxes and capsules, with the masks 1, 2, 4 and 6.
    pub fn mixed(engine: impl Into<Engine>, count: usize) -> Self {
        let (triangles, centers, mins) = (soup(count, 0.4), points(5, count), points(6, count));
        let maxs = nudged(&mins, 7, 0.15);
        let ends = [points(10, count), nudged(&points(10, count), 11, 0.2)];
        let objects = [
            Object::soup(&triangles).mask(1),
            Object::spheres(&centers, 0.05_f32).mask(2),
            Object::boxes(&mins, &maxs).mask(4),
            Object::capsules(&ends[0], &ends[1], 0.02_f32).mask(6),
        ];
        Self::new(engine, &objects)
    }

    /// Asks every query of `rows` random segments or points. Returns the reports of closest, any, count,
    /// all, contains and nearest.
    pub fn agree(&self, rows: usize) -> [Report; 6] {
        let (starts, ends) = (points(8, rows), points(9, rows));
        let [closest, any, count, all] = self.agree_on_rays(&Rays::segments(&starts, &ends));
        let [contains, nearest] = self.agree_on_points(PointQuery::new(&starts));
        [closest, any, count, all, contains, nearest]
    }

    pub fn agree_on_rays(&self, rays: &Rays) -> [Report; 4] {
        let (closest, expected) = self.ask(|scene| scene.closest(rays));
        assert_same_hits(&closest, &expected);
        let (any, expected) = self.ask(|scene| scene.any(rays));
        assert_eq!(any[..], expected[..]);
        let (count, expected) = self.ask(|scene| scene.count(rays));
        assert_eq!(count[..], expected[..]);
        let (all, expected) = self.ask(|scene| scene.all(rays));
        assert_same_hits(all.hits(), expected.hits());
        [closest.report(), any.report(), count.report(), all.report()]
    }

    pub fn agree_on_points(&self, query: PointQuery) -> [Report; 2] {
        let (places, expected) = self.ask(|scene| scene.contains(query));
        assert_eq!(places[..], expected[..]);
        let (nearest, expected) = self.ask(|scene| scene.nearest(query));
        for (row, (found, expected)) in nearest.iter().zip(expected.iter()).enumerate() {
            assert_close(found.map(|it| it.distance), expected.map(|it| it.distance), row);
        }
        [places.report(), nearest.report()]
    }

    /// Returns the reports of the plain sweep, the canonical one and the overlap test.
    pub fn agree_on_sweeps(&self, movers: &Movers, to: &[Point]) -> [Report; 3] {
        let (settled, expected) = self.ask(|scene| {
            let mut impacts = Impacts::default();
            scene.sweep_canonical(
                &Sweeps { movers: *movers, to: to.into() },
                Choice::Least,
                &mut impacts,
            )?;
            Ok(impacts)
        });
        let plain = self.tested.sweep(movers, to).unwrap();
        for (row, expected) in expected.iter().enumerate() {
            assert_eq!(settled.get(row), expected, "row {row}");
            let [found, expected] = [plain.get(row), expected];
            assert_eq!(
                found.map(|it| it.overlapped),
                expected.map(|it| it.overlapped),
                "row {row}"
            );
            assert_close(found.map(|it| it.t), expected.map(|it| it.t), row);
        }
        let (overlaps, expected) = self.ask(|scene| scene.overlaps(movers));
        assert_eq!(overlaps[..], expected[..]);
        [plain.report(), settled.report(), overlaps.report()]
    }

    fn ask<T>(&self, query: impl Fn(&Scene) -> crate::Result<T>) -> (T, T) {
        (query(&self.tested).unwrap(), query(&self.reference).unwrap())
    }
}

pub fn assert_same_hits(found: &Hits, expected: &Hits) {
    assert_eq!(found.len(), expected.len());
    for (row, (found, expected)) in found.iter().zip(expected.iter()).enumerate() {
        let decisions = |hit: crate::Hit| (hit.object, hit.primitive, hit.side);
        assert_eq!(found.map(decisions), expected.map(decisions), "row {row}");
        assert_close(found.map(|hit| hit.t), expected.map(|hit| hit.t), row);
    }
}

fn assert_close(found: Option<f64>, expected: Option<f64>, row: usize) {
    let is_close = |(found, expected): (f64, f64)| (found - expected).abs() <= 1e-4 * expected;
    assert!(
        found == expected || found.zip(expected).is_some_and(is_close),
        "row {row}: {found:?} is not {expected:?}"
    );
}
