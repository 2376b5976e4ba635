//! Instances and worlds, beside Embree's.

use std::cell::RefCell;
use std::f32::consts::TAU;

use bulkcast::{Change, Hits, Lidar, Poses, Precision, Rays};
use fastrand::Rng;
use glam::{Affine3A, Quat, Vec3};

use super::casts::QUALITIES;
use super::differences;
use crate::data::{self, Mesh};
use crate::embree::{Instances, Mode, Outputs, Quality, Query};
use crate::race::{Contender, Table, percent, race, race_all, rate};
use crate::rays::Batch;
use crate::{Options, Result};

type Pose = [[f32; 4]; 3];

/// Turned about z, and of a size near `scale`.
pub fn upright(random: &mut Rng, scale: f32, at: Vec3) -> Pose {
    let (scale, turn) = (scale * (0.7 + 0.6 * random.f32()), TAU * random.f32());
    let pose = Affine3A::from_scale_rotation_translation(
        Vec3::splat(scale),
        Quat::from_rotation_z(turn),
        at,
    );
    [0, 1, 2].map(|row| pose.to_cols_array_2d().map(|column| column[row]))
}

/// Poses of a mesh of size 1, scattered over a square that gives each four times its area.
fn scattered(count: usize) -> Vec<Pose> {
    let (random, side) = (&mut Rng::with_seed(3), 2.0 * (count as f32).sqrt());
    let pose = |_| {
        let at = Vec3::new(side * random.f32(), side * random.f32(), 0.0);
        upright(random, 1.0, at)
    };
    (0..count).map(pose).collect()
}

/// The entry that does `work` soonest.
fn quickest<T: Copy>(entries: &[T], work: impl Fn(T)) -> T {
    let work = &work;
    let mut contenders: Vec<_> =
        entries.iter().map(|&entry| Box::new(move || work(entry)) as Contender).collect();
    let times = race(3, &mut contenders).into_iter().zip(entries);
    *times.min_by(|a, b| a.0.total_cmp(&b.0)).expect("there are entries").1
}

fn single(hits: &Hits) -> Vec<f32> {
    hits.iter().map(|hit| hit.map_or(f32::INFINITY, |hit| hit.t as f32)).collect()
}

pub fn forest(options: &Options) -> Result<()> {
    const TREES: usize = 10_000;
    let columns = ["Mesh", "Embree differs", "Refined", "bulkcast", "Embree", "× Embree"];
    let mut table = Table::new("Random rays among 10,000 instances (Mray/s)", &columns);
    let (engine, device, poses) = (options.engine()?, options.embree(1), scattered(TREES));
    for mesh in data::meshes(options)?.iter().filter(|mesh| mesh.surveyed.is_none()) {
        let mesh = mesh.fitted(1.0);
        let scene = engine.scene([mesh.object().instances(&poses)])?;
        let scene = scene.with_precision(Precision::F32);
        let (batch, trees) =
            (Batch::random(&scene, options.rows), QUALITIES.map(|it| device.mesh(&mesh, it)));
        let forms = trees.iter().zip(QUALITIES).flat_map(|(tree, quality)| {
            [false, true].map(|as_array| device.instances(None, tree, &poses, (quality, as_array)))
        });
        let forms: Vec<_> = forms.collect();
        let entries = forms.iter().flat_map(|form| Mode::all(&batch).map(move |mode| (form, mode)));
        let (embree, mode) = quickest(&Vec::from_iter(entries), |(form, mode)| {
            let rows = (batch.len() / 16).next_multiple_of(16);
            form.scene.cast_rows(
                &batch,
                0..rows,
                Query::Closest,
                mode,
                &mut Outputs::with_instances(rows),
            );
        });
        let (mut hits, mut out) = (Hits::default(), Outputs::with_instances(batch.len()));
        let [ours, theirs] = race_all!(
            options.rounds,
            || scene.closest_into(&batch.rays(), &mut hits).expect("the rays are valid"),
            || embree.scene.cast(&batch, Query::Closest, mode, &mut out),
        );
        let cells = [
            differences("Embree", &single(&hits), out.t)?.to_string(),
            percent(hits.report().refined, batch.len()),
            rate(batch.len(), ours),
            format!("{} ({mode})", rate(batch.len(), theirs)),
        ];
        table.row(&mesh.name, &cells, theirs / ours);
    }
    table.score("Random rays among 10,000 instances", "Embree");

    let (tree, poses) = (Mesh::hills(93).fitted(1.0), scattered(60_000));
    let scene = engine.scene([tree.object().instances(&poses)])?;
    let (placed, megabytes) = (scene.triangle_count(), scene.memory_bytes() as f64 / 1e6);
    println!("\n{placed} triangles, placed as 60,000 instances, take {megabytes:.1} MB.");
    Ok(())
}

pub fn worlds(options: &Options) -> Result<()> {
    const WORLDS: usize = 4096;
    const OBJECTS: usize = 20;
    const STEPS: usize = 64;
    const RAYS: usize = 16 * STEPS;
    let columns =
        ["Objects", "Embree differs", "Poses", "Rays", "Embree's poses", "Rays", "× Embree"];
    let title = "4,096 worlds: 20 new poses and 1,024 lidar rays in each (ms)";
    let mut table = Table::new(title, &columns);
    let (engine, device, random) = (options.engine()?, options.embree(1), &mut Rng::with_seed(4));
    let terrain = Mesh::hills(300).fitted(100.0);
    let ground = terrain.scene(&engine)?;
    let on_ground = |at: Vec3, height: f32| -> Result<Vec3> {
        let hit = ground.closest_one(Rays::new([at.x, at.y, 50.0], [0.0_f32, 0.0, -1.0]))?;
        Ok(at.with_z(50.0 - hit.map_or(50.0, |hit| hit.t as f32) + height))
    };
    let mut near = |at: Vec3, reach: f32| {
        at + reach * Vec3::new(2.0 * random.f32() - 1.0, 2.0 * random.f32() - 1.0, 0.0)
    };
    let (mut lidars, mut places) = (Vec::new(), Vec::new());
    for _ in 0..WORLDS {
        let center = on_ground(near(Vec3::ZERO, 40.0), 1.0)?;
        lidars.push(center);
        for _ in 0..OBJECTS {
            places.push(on_ground(near(center, 8.0), 0.5)?);
        }
    }
    let steps = [0.0, 0.1].map(|shift| {
        let random = &mut Rng::with_seed(5);
        places.iter().map(|&at| upright(random, 1.0, at + shift * Vec3::X)).collect::<Vec<_>>()
    });
    let lidars: Vec<_> = lidars.into_iter().map(|at| upright(random, 1.0, at)).collect();
    let (numbers, owners): (Vec<_>, Vec<_>) = (
        (0..WORLDS as u32).collect(),
        (0..WORLDS * OBJECTS).map(|at| (at / OBJECTS) as u32).collect(),
    );
    let rays = Lidar::even(16, -0.43, 0.26, STEPS)
        .rays_from::<f32>(Poses::new(&lidars).worlds(&numbers))?;
    let mut batch =
        Batch::of(rays.origins.iter().zip(&rays.directions).map(|(&a, &b)| (a.into(), b.into())));
    batch.width = Some(STEPS);

    for mesh in [Mesh::cube(), data::mesh(options, "bunny")?].map(|mesh| mesh.fitted(1.0)) {
        let objects =
            [terrain.object(), mesh.object().instances(Poses::new(&steps[0]).worlds(&owners))];
        let mut scene = engine.scene(objects)?.with_precision(Precision::F32);
        let [shared, object] = [&terrain, &mesh].map(|mesh| device.mesh(mesh, Quality::High));
        let build = |form, count: usize| -> Vec<_> {
            let worlds = steps[0].chunks(OBJECTS).take(count);
            worlds.map(|poses| device.instances(Some(&shared), &object, poses, form)).collect()
        };
        let pose = |worlds: &mut [Instances], poses: &[Pose]| {
            worlds
                .iter_mut()
                .zip(poses.chunks(OBJECTS))
                .for_each(|(it, poses)| it.set_poses(poses));
        };
        let cast = |worlds: &[Instances], mode, out: &mut Outputs| {
            for (at, world) in worlds.iter().enumerate() {
                world.scene.cast_rows(
                    &batch,
                    at * RAYS..(at + 1) * RAYS,
                    Query::Closest,
                    mode,
                    out,
                );
            }
        };
        let forms =
            [Quality::Low, Quality::Medium].into_iter().flat_map(|it| [(it, false), (it, true)]);
        let trials: Vec<_> = forms.map(|form| (form, RefCell::new(build(form, 32)))).collect();
        let entries =
            trials.iter().flat_map(|trial| Mode::all(&batch).map(move |mode| (trial, mode)));
        let ((form, _), mode) = quickest(&Vec::from_iter(entries), |((_, worlds), mode)| {
            pose(&mut worlds.borrow_mut(), &steps[1]);
            cast(&worlds.borrow(), mode, &mut Outputs::with_instances(32 * RAYS));
        });
        let mut embree = build(*form, WORLDS);
        let (mut hits, mut out) = (Hits::default(), Outputs::with_instances(batch.len()));
        let mut best = [f64::INFINITY; 4];
        for poses in steps.iter().cycle().skip(1).take(options.rounds) {
            let [our_poses] = race_all!(1, || scene
                .update([Change::poses(1, poses)])
                .expect("the poses are valid"));
            let [our_rays] = race_all!(1, || scene
                .closest_into(&rays.rays(), &mut hits)
                .expect("the rays are valid"));
            let [their_poses] = race_all!(1, || pose(&mut embree, poses));
            let [their_rays] = race_all!(1, || cast(&embree, mode, &mut out));
            let times = [our_poses, our_rays, their_poses, their_rays];
            best.iter_mut().zip(times).for_each(|(best, time)| *best = best.min(time));
        }
        let mut cells = vec![differences("Embree", &single(&hits), out.t)?.to_string()];
        cells.extend(best.map(|time| format!("{:.0}", 1e3 * time)));
        cells[4] += &format!(" ({mode})");
        table.row(&mesh.name, &cells, (best[2] + best[3]) / (best[0] + best[1]));
    }
    table.score("4,096 worlds, poses and lidars", "Embree");
    Ok(())
}
