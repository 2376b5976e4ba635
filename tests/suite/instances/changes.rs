//! Long random sequences of changes, beside a fresh scene.

use bulkcast::{Change, Scene, Shapes, Transform};
use fastrand::Rng;

use super::compare::{Reference, Sight, scenes};
use super::things::{Geometry, Thing, add, point};
use crate::support::seeds;

fn mask(rng: &mut Rng) -> u32 {
    [u32::MAX, u32::MAX, 0, 1, 6][rng.usize(..5)]
}

fn world(rng: &mut Rng) -> Option<u32> {
    rng.u32(..9).checked_sub(6)
}

/// Now and then a thing goes far away.
fn spread(rng: &mut Rng) -> f64 {
    if rng.u8(..12) == 0 { 1e7 } else { 4.0 }
}

fn pose_anew(thing: &mut Thing, count: usize, rng: &mut Rng) {
    let spread = spread(rng);
    thing.poses = Some((0..count).map(|_| thing.geometry.pose(rng, spread)).collect());
    thing.masks =
        (thing.masks.is_some() || rng.bool()).then(|| (0..count).map(|_| mask(rng)).collect());
    thing.worlds = (thing.worlds.is_some() || rng.u8(..4) == 0)
        .then(|| (0..count).map(|_| rng.u32(..3)).collect());
}

fn new_thing(rng: &mut Rng) -> Thing {
    let offset = point(rng, 4.0);
    let mut thing = Thing {
        mask: mask(rng),
        world: world(rng),
        ..Geometry::any(rng).map(|at| add(at, offset)).into()
    };
    match rng.u8(..4) {
        0 => pose_anew(&mut thing, rng.usize(..12), rng),
        1 => thing.transform = Some(thing.geometry.pose(rng, 2.0)),
        _ => {}
    }
    thing
}

/// Alters a thing, and returns the change that does the same.
fn alter<'a>(index: usize, thing: &'a mut Thing, rng: &mut Rng) -> Change<'a> {
    let count = thing.poses.as_ref().map(Vec::len);
    match (rng.u8(..8), count) {
        (0, _) => {
            thing.mask = mask(rng);
            Change::mask(index, thing.mask)
        }
        (1, _) => {
            thing.world = world(rng);
            Change::world(index, thing.world)
        }
        (2 | 3, _) => {
            let step = point(rng, 1.0);
            thing.geometry = thing.geometry.map(|at| add(at, step));
            match &thing.geometry {
                Geometry::Mesh(vertices, _) => Change::vertices(index, vertices),
                Geometry::Spheres(centers, _) => Change::centers(index, centers),
                Geometry::Boxes(mins, maxs) => Change::shapes(index, Shapes::boxes(mins, maxs)),
                Geometry::Capsules([a, b], radii) => {
                    Change::shapes(index, Shapes::capsules(a, b, radii))
                }
            }
        }
        (_, None) => {
            let spread = spread(rng);
            Change::transform(index, *thing.transform.insert(thing.geometry.pose(rng, spread)))
        }
        (4, Some(_)) => Change::transform(
            index,
            *thing.transform.insert(Transform::translation(point(rng, 1.0))),
        ),
        (5, Some(count)) if rng.bool() => Change::instance_masks(
            index,
            &*thing.masks.insert((0..count).map(|_| mask(rng)).collect()),
        ),
        (5, Some(count)) => Change::instance_worlds(
            index,
            &*thing.worlds.insert((0..count).map(|_| rng.u32(..3)).collect()),
        ),
        (_, Some(count)) => {
            pose_anew(thing, if rng.bool() { count } else { rng.usize(..30) }, rng);
            Change::poses(index, thing.instances().unwrap())
        }
    }
}

fn step(things: &mut Vec<Option<Thing>>, scenes: &mut [(&str, Scene)], rng: &mut Rng) {
    let present: Vec<_> = (0..things.len()).filter(|&at| things[at].is_some()).collect();
    match (rng.u8(..6), rng.choice(&present)) {
        (0, _) | (_, None) => {
            let (thing, free) =
                (new_thing(rng), things.iter().position(Option::is_none).unwrap_or(things.len()));
            scenes
                .iter_mut()
                .for_each(|(_, scene)| assert_eq!(scene.insert(thing.object()), Ok(free)));
            things.resize(things.len().max(free + 1), None);
            things[free] = Some(thing);
        }
        (1, Some(&index)) => {
            scenes.iter_mut().for_each(|(_, scene)| scene.remove(index).unwrap());
            things[index] = None;
        }
        (kind, Some(&index)) => {
            let chosen = things
                .iter_mut()
                .enumerate()
                .filter(|it| it.0 == index || kind == 2 && it.0 % 4 > 0);
            let changes: Vec<_> =
                chosen.filter_map(|(at, thing)| Some(alter(at, thing.as_mut()?, rng))).collect();
            scenes.iter_mut().for_each(|(_, scene)| scene.update(changes.clone()).unwrap());
        }
    }
}

#[test]
fn insertions_removals_and_updates_in_any_order() {
    let mut hits = 0;
    for seed in seeds(4) {
        let rng = &mut Rng::with_seed(seed as u64);
        let mut first: Vec<_> = (0..[1, 6, 12, 30][seed % 4]).map(|_| new_thing(rng)).collect();
        // In a large group, a new transform is not baked.
        first.extend(
            (seed % 2 == 1).then(|| Geometry::grid(50).map(|at| at.map(|it| 5.0 * it)).into()),
        );
        let (mut scenes, mut things) =
            (scenes(&first), first.into_iter().map(Some).collect::<Vec<_>>());
        for count in 1..=240 {
            step(&mut things, &mut scenes, rng);
            if count % 24 == 0 || count < 3 {
                let sight = Sight { world: Some(rng.u32(..3)), hidden: None };
                let reference = Reference::new(things.iter().map(Option::as_ref), sight);
                hits += reference.check(&scenes, rng, 32, &format!("seed {seed}, step {count}"));
                let fresh = Scene::new(things.iter().flatten().map(Thing::object)).unwrap();
                let totals = |it: &Scene| {
                    (it.bounds(), it.object_count(), it.triangle_count(), it.is_closed())
                };
                assert_eq!(totals(&scenes[0].1), totals(&fresh), "seed {seed}, step {count}");
            }
        }
    }
    assert!(hits > 400, "{hits} hits prove little");
}

#[test]
fn hundreds_of_insertions_at_one_place_and_their_removal() {
    let rng = &mut Rng::with_seed(0);
    let (mut scenes, mut things) = (scenes(&[]), Vec::new());
    for index in 0..400 {
        let offset = point(rng, 30.0 * 0.97_f64.powi(index as i32));
        let thing = Thing::from(Geometry::grid(1).map(|at| add(at, offset)));
        scenes
            .iter_mut()
            .for_each(|(_, scene)| assert_eq!(scene.insert(thing.object()), Ok(index)));
        things.push(Some(thing));
    }
    for kept in [1, 3, 50, 400] {
        for index in (0..400)
            .filter(|index| (index + 1) % kept != 0 && things[*index].is_some())
            .collect::<Vec<_>>()
        {
            scenes.iter_mut().for_each(|(_, scene)| scene.remove(index).unwrap());
            things[index] = None;
        }
        Reference::new(things.iter().map(Option::as_ref), Sight::default()).check(
            &scenes,
            rng,
            32,
            "insertions",
        );
    }
    assert_eq!((scenes[0].1.object_count(), scenes[0].1.memory_bytes() < 5000), (0, true));
}
