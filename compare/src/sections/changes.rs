//! What a change to a scene costs, and what many changes cost its queries.

use bulkcast::{Change, Hits, Object, Scene, Transform};
use fastrand::Rng;
use glam::Vec3;
use parry3d::math::Pose;
use parry3d::partitioning::{Bvh, BvhBuildStrategy, BvhWorkspace};
use parry3d::shape::Cuboid;

use crate::data::{self, Mesh};
use crate::race::{Table, race_all};
use crate::rays::{Batch, Region, direction};
use crate::{Options, Result};

/// Each timing is of this many updates.
const UPDATES: usize = 64;

pub fn run(options: &Options) -> Result<()> {
    let mut table = Table::new("Changes (µs)", &["Work", "Beside", "Time", "Beside", "× as long"]);
    let mut row = |work: &str, beside: &str, [ours, other]: [f64; 2]| {
        let [time, other_time] = [ours, other].map(|time| format!("{:.1}", 1e6 * time));
        table.row(work, &[beside.into(), time, other_time], ours / other);
    };
    row("Rays at 30,000 spheres after 60 updates", "a fresh build", drift(options)?);
    let [moved, deformed] = beside_a_million(options)?;
    row("Moving a small object beside a million triangles", "without them", moved);
    row("Deforming it", "without them", deformed);
    let [objects, instances, parry] = doors(options)?;
    row("Turning 200 doors, as objects", "parry's refit", [objects, parry]);
    row("Turning 200 doors, as instances", "parry's refit", [instances, parry]);
    Ok(())
}

fn drift(options: &Options) -> Result<[f64; 2]> {
    let (engine, random) = (options.engine()?, &mut Rng::with_seed(2));
    let point = |_| [(); 3].map(|()| 100.0 * random.f32());
    let mut centers: Vec<[f32; 3]> = (0..30_000).map(point).collect();
    let velocities: Vec<_> = centers.iter().map(|_| direction(random)).collect();
    let mut moved = engine.scene([Object::spheres(&centers, 0.5_f32)])?;
    for _ in 0..60 {
        for (center, velocity) in centers.iter_mut().zip(&velocities) {
            *center = (Vec3::from(*center) + velocity).into();
        }
        moved.update([Change::centers(0, &centers)])?;
    }
    let fresh = engine.scene([Object::spheres(&centers, 0.5_f32)])?;
    let batch = Batch::random(&fresh, options.rows / 4);
    let cast = |scene: &Scene, hits: &mut Hits| {
        scene.closest_into(&batch.rays(), hits).expect("the rays are valid");
    };
    let (mut first, mut second) = (Hits::default(), Hits::default());
    Ok(race_all!(options.rounds, || cast(&moved, &mut first), || cast(&fresh, &mut second)))
}

fn beside_a_million(options: &Options) -> Result<[[f64; 2]; 2]> {
    let (engine, large) = (options.engine()?, Mesh::hills(710));
    let small = Mesh::hills(20).fitted(50.0);
    let mut both = engine.scene([small.object(), large.object()])?;
    let mut alone = engine.scene([small.object()])?;
    let shift = |step: usize| Change::transform(0, Transform::translation([step as f64, 0.0, 0.0]));
    let deform = |_| Change::vertices(0, &small.vertices);
    // The small object alone would have its transform applied to its vertices, which takes longer than a pose.
    Ok([&shift as &dyn Fn(_) -> _, &deform].map(|change| {
        let update = |scene: &mut Scene| {
            (0..UPDATES)
                .for_each(|step| scene.update([change(step)]).expect("the change is valid"));
        };
        race_all!(options.rounds, || update(&mut both), || update(&mut alone))
            .map(|it| it / UPDATES as f64)
    }))
}

/// parry gets each door's box under its pose, and refits its tree of objects.
fn doors(options: &Options) -> Result<[f64; 3]> {
    const DOORS: usize = 200;
    let (engine, level) = (options.engine()?, data::mesh(options, "sponza")?.fitted(100.0));
    let (half, mut door) = (Vec3::new(0.5, 0.05, 1.0), Mesh::cube());
    door.vertices.iter_mut().for_each(|at| *at = (Vec3::from(*at) * half).into());
    let still = level.scene(&engine)?;
    let mut region = Region::of(&still);
    let places: Vec<_> = (0..DOORS).map(|_| region.point(1.0)).collect();
    let angles = || (0..UPDATES).map(|step| 0.02 * step as f32);
    let ours: Vec<Vec<_>> = angles()
        .map(|angle| {
            let turn = Transform::rotation([0.0, 0.0, 1.0], angle.into());
            places
                .iter()
                .map(|at| turn.then(Transform::translation(at.as_dvec3().into())))
                .collect()
        })
        .collect();
    let theirs: Vec<Vec<_>> = angles()
        .map(|angle| {
            places
                .iter()
                .map(|at| Pose::new(at.to_array().into(), [0.0, 0.0, angle].into()))
                .collect()
        })
        .collect();

    let placed = ours[0].iter().map(|&pose| door.object().transform(pose));
    let mut objects = engine.scene(placed.chain([level.object()]))?;
    let mut instances = engine.scene([door.object().instances(&ours[0]), level.object()])?;
    let shape = Cuboid::new(half.to_array().into());
    let whole = Cuboid::new([50.0; 3].into()).local_aabb();
    let boxes: Vec<_> = theirs[0].iter().map(|pose| shape.aabb(pose)).chain([whole]).collect();
    let (mut tree, mut workspace) =
        (Bvh::from_leaves(BvhBuildStrategy::Binned, &boxes), BvhWorkspace::default());
    let times = race_all!(
        options.rounds,
        || for poses in &ours {
            let changes = poses.iter().enumerate().map(|(at, &pose)| Change::transform(at, pose));
            objects.update(changes).expect("the poses are valid");
        },
        || for poses in &ours {
            instances.update([Change::poses(0, poses)]).expect("the poses are valid");
        },
        || for poses in &theirs {
            for (at, pose) in (0..).zip(poses) {
                tree.insert_or_update_partially(shape.aabb(pose), at, 0.0);
            }
            tree.refit(&mut workspace);
        },
    );
    Ok(times.map(|time| time / UPDATES as f64))
}
