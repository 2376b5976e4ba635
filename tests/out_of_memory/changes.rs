//! Builds and changes.

use bulkcast::{
    BackendKind, Change, Engine, Error, Hit, Monitor, MoverMesh, Object, Poses, Rays, Result,
    Scene, Transform,
};

use crate::trap::{on_one_thread, trapped};
use crate::{Vec3, assert_same, points, poses, refuse_each, sheet};

/// Only a map's nodes come near this size without growing with the input.
const LEAST: usize = 8 << 10;

const SHEET: usize = 0;
const BALLS: usize = 1;
const CROWD: usize = 2;
const MOVING: usize = 3;
const LAST: usize = 4;

struct Parts {
    sheet: (Vec<Vec3>, Vec<[u32; 3]>),
    /// The first of each is in the scene.
    centers: [Vec<Vec3>; 2],
    poses: [Vec<Transform>; 2],
    worlds: Vec<u32>,
    rays: [Vec<Vec3>; 2],
}

impl Parts {
    fn new(side: u32) -> Self {
        let count = (side * side) as usize;
        Self {
            sheet: sheet(side),
            centers: [1, 2].map(|seed| points(seed, count, 10.0)),
            poses: [3, 4].map(|seed| poses(seed, count / 2, 10.0)),
            worlds: (0..count as u32 / 2).map(|it| it % 2).collect(),
            rays: [5, 6].map(|seed| points(seed, 50, 12.0)),
        }
    }

    fn radius(&self) -> f64 {
        8.0 / (self.centers[0].len() as f64).sqrt()
    }

    fn objects(&self) -> [Object<'_>; 5] {
        [
            Object::mesh(&self.sheet.0, &self.sheet.1),
            Object::spheres(&self.centers[0], self.radius()),
            Object::spheres([0.0; 3], self.radius())
                .instances(Poses::new(&self.poses[0]).worlds(&self.worlds)),
            Object::boxes([0.0; 3], [3.0; 3]),
            Object::spheres([-5.0; 3], 3.0),
        ]
    }

    fn scene(&self, engine: &Engine) -> Scene {
        let mut scene = engine.scene(self.objects()).unwrap();
        scene.update([Change::transform(MOVING, Transform::translation([1.0; 3]))]).unwrap();
        scene
    }

    fn answers(&self, scene: &Scene) -> Vec<Option<(u32, u32, u32)>> {
        let rays = Rays::segments(&self.rays[0], &self.rays[1]);
        let name = |hit: Hit| (hit.object, hit.instance, hit.primitive);
        let lists = [(0, 1), (1, 2)]
            .map(|(world, mask)| scene.all(&rays.worlds(world).masks(mask)).unwrap());
        let counts = [scene.object_count(), scene.sphere_count(), scene.triangle_count()]
            .map(|it| it as u32);
        let names = lists.iter().flat_map(|it| it.hits().iter()).map(|it| it.map(name));
        names.chain([Some(counts.into())]).collect()
    }

    /// Calls `test` with each kind of change.
    fn each_change(&self, test: impl Fn(&dyn Fn(&mut Scene, &Monitor) -> Result<()>)) {
        let shift = |x| Transform::translation([x, 0.0, 0.0]);
        let nudged: Vec<_> = self.centers[0].iter().map(|&[x, y, z]| [x + 0.3, y, z]).collect();
        let more = [&self.poses[0][..], &self.poses[1][..self.worlds.len() / 8]].concat();
        let mut some_worlds = self.worlds.clone();
        some_worlds.iter_mut().step_by(5).for_each(|it| *it ^= 1);
        let (far, more_worlds) =
            (poses(7, self.worlds.len(), 60.0), (0..more.len() as u32).map(|it| it % 2));
        let more_worlds: Vec<_> = more_worlds.collect();
        let updates: [&[Change]; 9] = [
            &[Change::centers(BALLS, &nudged), Change::vertices(SHEET, &self.sheet.0)],
            &[Change::centers(BALLS, &self.centers[1]), Change::mask(LAST, 1)],
            &[Change::mask(BALLS, 2), Change::mask(LAST, 1)],
            &[Change::transform(SHEET, shift(2.0)), Change::world(BALLS, Some(1))],
            &[Change::poses(CROWD, &self.poses[1]), Change::transform(MOVING, shift(-4.0))],
            &[Change::poses(CROWD, &far)],
            &[Change::poses(CROWD, Poses::new(&more).worlds(&more_worlds))],
            &[Change::poses(
                CROWD,
                Poses::new(&self.poses[1][..self.worlds.len() / 3]).worlds(1).masks(2),
            )],
            &[Change::instance_worlds(CROWD, &some_worlds), Change::world(SHEET, Some(7))],
        ];
        for changes in updates {
            test(&|scene, monitor| scene.update_monitored(changes.iter().copied(), monitor));
        }
        let ball = Object::spheres([0.0; 3], self.radius());

        for object in
            [Object::spheres(&self.centers[1], self.radius()), ball.instances(&self.poses[1])]
        {
            test(&|scene, monitor| scene.insert_monitored(object, monitor).map(drop));
        }
    }

    /// What tests a scene whose `change` has failed.
    fn check<'a>(
        &'a self,
        scene: &Scene,
        change: &'a dyn Fn(&mut Scene, &Monitor) -> Result<()>,
    ) -> impl Fn(&mut Scene) + 'a {
        let mut scene = copy(scene);
        let before = self.answers(&scene);
        change(&mut scene, &Monitor::new()).unwrap();
        let after = self.answers(&scene);
        move |scene| {
            assert_same(&self.answers(scene), &before);
            change(scene, &Monitor::new()).unwrap();
            assert_same(&self.answers(scene), &after);
        }
    }
}

/// It is quicker than a build. After its first change a clone shares nothing, and so is changed in place.
fn copy(scene: &Scene) -> Scene {
    let mut copy = scene.clone();
    copy.update([]).unwrap();
    copy
}

#[test]
fn a_build_is_refused() {
    on_one_thread(|| {
        let parts = Parts::new(40);
        let (vertices, faces) = &parts.sheet;
        refuse_each(LEAST, || (), |()| Scene::new(parts.objects().map(|it| it.mask(1))), |()| ());
        // Trees are cut, primitives coincide, and masks differ.
        let wide: Vec<_> = parts.centers[0].iter().copied().chain([[1e9; 3]]).collect();
        let placed: Vec<_> = wide.iter().copied().map(Transform::translation).collect();
        let same = vec![[0.0; 3]; 300];
        let objects = [
            Object::spheres(&wide, 0.1).mask(1),
            Object::spheres(&same, 0.1).mask(2).transform(Transform::translation([1.0; 3])),
            Object::boxes([0.0; 3], [0.1; 3]).instances(Poses::new(&placed).masks(1)),
        ];
        refuse_each(LEAST, || (), |()| Scene::new(objects), |()| ());
        let each = || (0..).zip(&wide[..300]).map(|(at, &it)| Object::spheres(it, 0.1).world(at));
        refuse_each(LEAST, || (), |()| Scene::new(each()), |()| ());
        refuse_each(LEAST, || (), |()| MoverMesh::new(vertices, faces)?.posed(placed[0]), |()| ());
    });
}

#[test]
fn a_change_that_is_refused_leaves_the_scene_as_it_was() {
    on_one_thread(|| {
        let parts = Parts::new(60);
        let scene = &parts.scene(&Engine::default());
        let test = |change: &dyn Fn(&mut Scene, &Monitor) -> Result<()>| {
            let work = |scene: &mut Scene| change(scene, &Monitor::new());
            refuse_each(LEAST, || copy(scene), work, parts.check(scene, change));
        };
        parts.each_change(test);
        test(&|scene, _| scene.remove(SHEET));
        test(&|scene, _| scene.remove(BALLS));
    });
}

#[test]
fn a_clone_and_its_first_change_are_refused() {
    on_one_thread(|| {
        let parts = Parts::new(40);
        let scene = parts.scene(&Engine::default());
        let before = parts.answers(&scene);
        let check = |clone: &mut Scene| assert_same(&parts.answers(clone), &before);
        refuse_each(LEAST, || scene.clone(), |clone| clone.remove(CROWD), check);
        refuse_each(LEAST, || scene.clone(), |clone| clone.try_clone(), |_| ());
        check(&mut scene.try_clone().unwrap());
    });
}

/// Cancels at allocations of any size, and so at the places where the monitor is looked at.
#[test]
fn a_change_that_is_stopped_leaves_the_scene_as_it_was() {
    on_one_thread(|| {
        let parts = Parts::new(10);
        let gpu = Engine::new(BackendKind::Gpu).into_iter().map(|it| (it, 59));
        for (engine, step) in [(Engine::default(), 3)].into_iter().chain(gpu) {
            let scene = &parts.scene(&engine);
            let test = |change: &dyn Fn(&mut Scene, &Monitor) -> Result<()>| {
                let check = parts.check(scene, change);
                for left in (0..).step_by(step) {
                    let (mut scene, monitor) = (copy(scene), &*Box::leak(Box::default()));
                    match trapped(0..usize::MAX, left, Some(monitor), || {
                        change(&mut scene, monitor)
                    })
                    .0
                    {
                        Ok(()) => return assert!(left > 0),
                        Err(error) => assert_eq!(error, Error::Cancelled),
                    }
                    check(&mut scene);
                }
            };
            parts.each_change(test);
            let turns =
                [-9.0, 90.0].map(|x| Change::transform(MOVING, Transform::translation([x; 3])));
            test(&|scene, monitor| scene.update_monitored(turns, monitor));
        }
    });
}

#[test]
fn a_build_stops_soon() {
    on_one_thread(|| {
        let (vertices, faces) = sheet(150);
        let monitor = &*Box::leak(Box::default());
        let build =
            || Engine::default().scene_monitored([Object::mesh(&vertices, &faces)], monitor);
        // The tree's first nodes have been allocated by then.
        let (result, _) = trapped(100_000..crate::trap::PROBE, 8, Some(monitor), build);
        assert_eq!((result.err(), monitor.done()), (Some(Error::Cancelled), 0));
    });
}
