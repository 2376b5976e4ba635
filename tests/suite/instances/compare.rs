//! Asks a scene every query, beside the scalar backend on the written-out scene.

use bulkcast::backend::{Backend, Scalar};
use bulkcast::{
    Details, ExposureQuery, FillRule, Hit, Motion, MoverMesh, Movers, NONE, Nearness, PointQuery,
    Precision, Rays, Scene, Shape, Sides,
};
use fastrand::Rng;

use super::things::{Geometry, Point, Thing, add, point};
use crate::support::{Accuracy, Format, Grid, along, engines, normalized, outer};

/// An object, an instance and a primitive.
type Name = (u32, u32, u32);

/// What the rows of a batch see, beyond their masks. The reference is built without all else.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sight {
    pub world: Option<u32>,
    /// An object, and one of its instances or [`NONE`].
    pub hidden: Option<(u32, u32)>,
}

/// Each engine's scene of these things.
pub fn scenes(things: &[Thing]) -> Vec<(&'static str, Scene)> {
    engines()
        .iter()
        .map(|(name, it)| (&name[..], it.scene(things.iter().map(Thing::object)).unwrap()))
        .collect()
}

pub struct Reference {
    scene: Scene,
    /// The object and instance that each of its objects stands for, and the number of its primitives.
    names: Vec<(u32, u32, usize)>,
    sight: Sight,
    /// The size of the primitives' surroundings that rows are put in.
    pub size: f64,
}

fn is_close(a: f64, b: f64) -> bool {
    a == b || (a - b).abs() <= 2e-9 * a.abs().max(b.abs())
}

/// Sets the options that rays, points and movers share.
macro_rules! seeing {
    ($batch:expr, $sight:expr) => {{
        let batch = $sight.world.map_or($batch, |world| $batch.worlds(world));
        $sight
            .hidden
            .map_or(batch, |(object, it)| batch.ignore_objects(object).ignore_instances(it))
    }};
}

impl Reference {
    pub fn new<'a>(things: impl IntoIterator<Item = Option<&'a Thing>>, sight: Sight) -> Self {
        let (mut names, mut all) = (Vec::new(), Vec::new());
        for (object, thing) in (0..).zip(things) {
            for (instance, one) in (0..).zip(thing.map_or_else(Vec::new, Thing::written_out)) {
                let is_hidden =
                    [NONE, instance].map(|it| Some((object, it))).contains(&sight.hidden);
                if !is_hidden && one.world.is_none_or(|world| sight.world == Some(world)) {
                    names.push((object, instance, one.geometry.len()));
                    all.push(Thing { world: None, ..one });
                }
            }
        }
        let objects: Vec<_> = all.iter().map(Thing::object).collect();
        Self { scene: Scalar::new().scene(&objects).unwrap(), names, sight, size: 1.0 }
    }

    pub fn of(things: &[Thing]) -> Self {
        Self::new(things.iter().map(Some), Sight::default())
    }

    pub fn scene(&self) -> &Scene {
        &self.scene
    }

    fn name(&self, object: u32, primitive: u32) -> Name {
        (self.names[object as usize].0, self.names[object as usize].1, primitive)
    }

    /// A corner, a point of an edge or a face, or a point beside a primitive.
    fn target(&self, rng: &mut Rng) -> Point {
        let Some(object) = rng.choice(0..self.names.len() as u32) else { return [0.0; 3] };
        let primitive = rng.u32(..self.names[object as usize].2 as u32);
        let mix =
            |a: Point, b: Point, share: f64| [0, 1, 2].map(|it| a[it] + share * (b[it] - a[it]));
        let at = match self.scene.shape(object, primitive).unwrap() {
            Shape::Triangle(triangle) => {
                let [a, b, c] = triangle.corners();
                [a, c, mix(a, b, 0.5), mix(mix(a, b, 0.3), c, 0.3)][rng.usize(..4)]
            }
            Shape::Sphere(ball) => add(ball.center(), [ball.radius(), 0.0, 0.0]),
            Shape::Box(aabb) => {
                [0, 1, 2].map(|it| if rng.bool() { aabb.min()[it] } else { aabb.max()[it] })
            }
            Shape::Capsule(capsule) => {
                let ([a, b], share) = (capsule.ends(), [0.0, 0.4, 1.0][rng.usize(..3)]);
                let outward = normalized(outer(along(b, -1.0, a), point(rng, 1.0)));
                along(mix(a, b, share), capsule.radius(), outward.unwrap_or([1.0, 0.0, 0.0]))
            }
            _ => unreachable!(),
        };
        let miss = self.size * [0.0, 0.0, 1e-7, 0.2][rng.usize(..4)];
        add(at, point(rng, miss))
    }

    /// Starts and ends: from nearby, from afar, along an axis, from another primitive, and from one eye.
    fn paths(&self, rng: &mut Rng, rows: usize) -> [Vec<Point>; 2] {
        let (eye, focus) = (point(rng, 3.0 * self.size), self.target(rng));
        let path = |row: usize| {
            let (end, far) = (self.target(rng), self.size * 10_f64.powi(rng.i32(2..14)));
            match row * 8 / rows {
                0 => (add(end, point(rng, far)), end),
                1 => (add(end, [0.0, 0.0, self.size]), end),
                2 => (add(end, [-self.size, 0.0, 0.0]), end),
                3 => (self.target(rng), end),
                4 | 5 => (add(focus, eye), add(focus, point(rng, 0.05 * self.size))),
                _ => (add(end, point(rng, 2.0 * self.size)), end),
            }
        };
        <(Vec<_>, Vec<_>)>::from_iter((0..rows).map(path)).into()
    }

    /// Compares every query. Returns the number of rays that hit.
    pub fn check(
        &self,
        scenes: &[(&str, Scene)],
        rng: &mut Rng,
        rows: usize,
        label: &str,
    ) -> usize {
        let masks: Vec<_> =
            (0..rows).map(|_| [u32::MAX, u32::MAX, 1, 2, 6][rng.usize(..5)]).collect();
        let (masks, sides) =
            (rng.bool().then_some(&masks[..]), [Sides::Both, Sides::Front, Sides::Back]);
        let [starts, ends] = &self.paths(rng, rows);
        let rays = Rays::segments(starts, ends).details(Details::ALL);
        let rays = masks.map_or(rays, |masks| rays.masks(masks));
        let hits = self.check_rays(scenes, rays, label);
        let further =
            rays.tmin(0.5).tmax(f64::INFINITY).sides(sides[rng.usize(..3)]).solid(rng.bool());
        self.check_rays(scenes, further, label);
        let near: Nearness =
            [true.into(), (0.05 * self.size).into(), (1e-7 * self.size).into()][rng.usize(..3)];
        let back = Rays::segments(ends, starts).details(Details::ALL).start_on_surface(near);
        self.check_rays(scenes, back.end_on_surface(rng.bool()), label);
        self.check_rays(scenes, further.end_on_surface(near), label);
        self.check_exposure(scenes, [&ends[..rows.min(12)], starts], near, label);
        self.check_one_by_one(scenes, [starts, ends], label);
        if self.sight.hidden.is_none() && !self.names.is_empty() {
            self.check_ignoring(scenes, rays, label);
        }
        let points: Vec<_> = (0..rows).map(|row| [starts, ends][row % 2][row]).collect();
        let points =
            PointQuery::new(&points).max_distance([f64::INFINITY, 0.1 * self.size][rng.usize(..2)]);
        let points = masks.map_or(points, |masks| points.masks(masks));
        self.check_points(scenes, points, near, label);
        self.check_solids(scenes, points, near, label);
        let grid = Grid::through(Format::F64, &ends[ends.len().saturating_sub(4)..]);
        grid.check(scenes, &|it| seeing!(it, self.sight), Accuracy::of(Precision::F64), label);

        let [starts, ends] = &self.paths(rng, rows / 4);
        let Geometry::Mesh(vertices, faces) =
            Geometry::torus(3).map(|at| at.map(|it| it * 0.1 * self.size))
        else {
            unreachable!()
        };
        let mesh = MoverMesh::new(&vertices, &faces[rng.usize(..2)..]).unwrap();
        let turns: Vec<_> = starts.iter().map(|_| [(); 4].map(|()| rng.f64() - 0.5)).collect();
        let movers = [
            Movers::spheres(starts, 0.1 * self.size),
            Movers::boxes(starts, [0.02, 0.2, 0.1].map(|it| it * self.size)),
            Movers::capsules(starts, [0.1, -0.05, 0.2].map(|it| it * self.size), 0.05 * self.size),
            Movers::mesh(starts, &mesh).rotations(&turns),
        ];
        for movers in movers.map(|it| it.sides(sides[rng.usize(..2)])) {
            self.check_movers(
                scenes,
                masks.map_or(movers, |it| movers.masks(&it[..rows / 4])),
                ends,
                label,
            );
        }
        hits
    }

    #[track_caller]
    fn same_hit(&self, found: Option<Hit>, expected: Option<Hit>, label: &str) {
        assert_eq!(
            found.map(|it| ((it.object, it.instance, it.primitive), it.side, it.face)),
            expected.map(|it| (self.name(it.object, it.primitive), it.side, it.face)),
            "{label}"
        );
        let Some((found, expected)) = found.zip(expected) else { return };
        let units = |hit: Hit| hit.normal.into_iter().flatten().chain(hit.uv.into_iter().flatten());
        let is_alike = units(found).zip(units(expected)).all(|(a, b)| (a - b).abs() < 2e-9);
        assert!(is_alike && is_close(found.t, expected.t), "{label}: {found:?}, not {expected:?}");
    }

    fn check_rays(&self, scenes: &[(&str, Scene)], rays: Rays, label: &str) -> usize {
        let (closest, all) = (self.scene.closest(&rays).unwrap(), self.scene.all(&rays).unwrap());
        let (any, rays) = (self.scene.any(&rays).unwrap(), seeing!(rays, self.sight));
        for (engine, scene) in scenes {
            let (hits, crossings) = (scene.closest(&rays).unwrap(), scene.all(&rays).unwrap());
            let [objects, instances] =
                [hits.objects(), hits.instances()].map(|it| it.map_or(0.into(), Into::into));
            let objects: bulkcast::Integers = objects;
            let again = scene.instance_pairs(&rays, objects, instances, hits.primitives()).unwrap();
            for (row, expected) in closest.iter().enumerate() {
                self.same_hit(
                    hits.get(row),
                    expected,
                    &format!("{label}, {engine}, closest {row}"),
                );
                self.same_hit(again.get(row), expected, &format!("{label}, {engine}, pair {row}"));
            }
            assert_eq!(scene.any(&rays).unwrap()[..], any[..], "{label}, {engine}");
            assert_eq!(crossings.offsets(), all.offsets(), "{label}, {engine}");
            for (found, expected) in crossings.hits().iter().zip(all.hits().iter()) {
                self.same_hit(found, expected, &format!("{label}, {engine}, all"));
            }
        }
        any.iter().filter(|&&hit| hit).count()
    }

    fn check_one_by_one(
        &self,
        scenes: &[(&str, Scene)],
        [starts, ends]: [&Vec<Point>; 2],
        label: &str,
    ) {
        for (row, (&start, &end)) in starts.iter().zip(ends).enumerate().step_by(3) {
            let ray = Rays::segments(start, end).tmax(3.0);
            let (hit, count) =
                (self.scene.closest_one(ray).unwrap(), self.scene.count_one(ray).unwrap());
            for (engine, scene) in scenes {
                let (ray, label) =
                    (seeing!(ray, self.sight), format!("{label}, {engine}, alone {row}"));
                self.same_hit(scene.closest_one(ray).unwrap(), hit, &label);
                assert_eq!(
                    (scene.any_one(ray), scene.count_one(ray)),
                    (Ok(hit.is_some()), Ok(count)),
                    "{label}"
                );
            }
        }
    }

    fn check_ignoring(&self, scenes: &[(&str, Scene)], rays: Rays, label: &str) {
        let first = self.scene.closest(&rays).unwrap();
        let expected = self.scene.closest(&rays.ignore_hits(&first)).unwrap();
        for (engine, scene) in scenes {
            let rays = seeing!(rays, self.sight);
            let found = scene.closest(&rays.ignore_hits(&scene.closest(&rays).unwrap())).unwrap();
            for (row, expected) in expected.iter().enumerate() {
                self.same_hit(
                    found.get(row),
                    expected,
                    &format!("{label}, {engine}, second {row}"),
                );
            }
        }
    }

    fn check_exposure(
        &self,
        scenes: &[(&str, Scene)],
        [points, heads]: [&[Point]; 2],
        near: Nearness,
        label: &str,
    ) {
        for query in
            [ExposureQuery::directions(points, heads), ExposureQuery::targets(heads, points)]
        {
            let query = query.start_on_surface(near).visible(true);
            let expected = self.scene.exposure(&query).unwrap();
            for (engine, scene) in scenes {
                let found = scene.exposure(&seeing!(query, self.sight)).unwrap();
                assert!(found.visible() == expected.visible(), "{label}, {engine}, exposure");
            }
        }
    }

    fn check_points(
        &self,
        scenes: &[(&str, Scene)],
        points: PointQuery,
        near: Nearness,
        label: &str,
    ) {
        let beyond = self.scene.contains(points.ignore_surface(near)).unwrap();
        let (places, nearest) =
            (self.scene.contains(points).unwrap(), self.scene.nearest(points).unwrap());
        for (engine, scene) in scenes {
            let points = seeing!(points, self.sight);
            assert_eq!(scene.contains(points).unwrap()[..], places[..], "{label}, {engine}");
            assert_eq!(
                scene.contains(points.ignore_surface(near)).unwrap()[..],
                beyond[..],
                "{label}, {engine}"
            );
            for (row, (found, expected)) in
                scene.nearest(points).unwrap().iter().zip(nearest.iter()).enumerate()
            {
                let label =
                    format!("{label}, {engine}, nearest {row}: {found:?}, not {expected:?}");
                assert_eq!(found.is_some(), expected.is_some(), "{label}");
                let Some((found, expected)) = found.zip(expected) else { continue };
                assert!(is_close(found.distance, expected.distance), "{label}");
                assert!(
                    self.names.iter().any(|it| (it.0, it.1) == (found.object, found.instance)),
                    "{label}"
                );
            }
        }
    }

    fn check_solids(
        &self,
        scenes: &[(&str, Scene)],
        points: PointQuery,
        near: Nearness,
        label: &str,
    ) {
        let (points, radius) = (points.rule(FillRule::Winding), 0.1 * self.size);
        let places = [points, points.ignore_surface(near)]
            .map(|it| self.scene.contains(it).unwrap().to_vec());
        let (windings, nearby) = (
            self.scene.winding_number(points).unwrap(),
            self.scene.within(points, radius).unwrap(),
        );
        for (engine, scene) in scenes {
            let points = seeing!(points, self.sight);
            let found = [points, points.ignore_surface(near)]
                .map(|it| scene.contains(it).unwrap().to_vec());
            assert_eq!(found, places, "{label}, {engine}");
            let (values, found) =
                (scene.winding_number(points).unwrap(), scene.within(points, radius).unwrap());
            for row in 0..nearby.len() {
                let [a, b] = [&values, &windings].map(|it| it.values().get(row).unwrap());
                assert!(
                    a.is_nan() && b.is_nan() || (a - b).abs() < 2e-9,
                    "{label}, {engine}, row {row}: {a}, not {b}"
                );
                let names =
                    nearby.of_point(row).map(|[object, _, primitive]| self.name(object, primitive));
                assert!(
                    found.of_point(row).map(Name::from).eq(names),
                    "{label}, {engine}, within {row}"
                );
            }
        }
    }

    /// Compares the clashes of scenes that have no worlds. Returns their number.
    pub fn check_clashes(&self, scenes: &[(&str, Scene)], clearance: f64, label: &str) -> usize {
        let expected = self.scene.clashes(clearance).unwrap();
        for (engine, scene) in scenes {
            let found = scene.clashes(clearance).unwrap();
            assert_eq!(found.len(), expected.len(), "{label}, {engine}");
            for (found, expected) in found.iter().zip(&expected) {
                let names = expected.objects.map(|it| self.name(it, 0));
                let is_same = (found.objects, found.instances, found.overlap)
                    == (names.map(|it| it.0), names.map(|it| it.1), expected.overlap);
                assert!(
                    is_same && is_close(found.distance, expected.distance),
                    "{label}, {engine}: {found:?}, not {expected:?}"
                );
            }
        }
        expected.len()
    }

    fn check_movers(
        &self,
        scenes: &[(&str, Scene)],
        movers: Movers,
        ends: &Vec<Point>,
        label: &str,
    ) {
        let motion = Motion::new().max_slides(2);
        // Meshes have none.
        let lists = self.scene.overlapping(&movers);
        let (moves, overlaps) = (
            self.scene.slide(&movers, ends, motion).unwrap(),
            self.scene.overlaps(&movers).unwrap(),
        );
        for (engine, scene) in scenes {
            let movers = seeing!(movers, self.sight);
            assert_eq!(scene.overlaps(&movers).unwrap()[..], overlaps[..], "{label}, {engine}");
            if let Ok(expected) = &lists {
                let found = scene.overlapping(&movers).unwrap();
                assert_eq!(found.offsets(), expected.offsets(), "{label}, {engine}");
                for (a, b) in
                    (0..found.len()).flat_map(|row| found.of_mover(row).zip(expected.of_mover(row)))
                {
                    assert_eq!(
                        ((a.object, a.instance, a.primitive), a.depth, a.normal),
                        (self.name(b.object, b.primitive), b.depth, b.normal),
                        "{label}, {engine}"
                    );
                }
            }
            let (impacts, slides) =
                (scene.sweep(&movers, ends).unwrap(), scene.slide(&movers, ends, motion).unwrap());
            assert_eq!(slides.ends(), moves.ends(), "{label}, {engine}");
            for (row, expected) in moves.impacts().iter().enumerate() {
                let label = format!("{label}, {engine}, mover {row}");
                assert_eq!(
                    slides.impacts().get(row).map(|it| (
                        (it.object, it.instance, it.primitive),
                        it.t,
                        it.normal
                    )),
                    expected.map(|it| (self.name(it.object, it.primitive), it.t, it.normal)),
                    "{label}"
                );
                let found = impacts.get(row);
                assert_eq!(
                    found.map(|it| it.overlapped),
                    expected.map(|it| it.overlapped),
                    "{label}"
                );
                assert!(found.zip(expected).is_none_or(|(a, b)| is_close(a.t, b.t)), "{label}");
            }
        }
    }
}
