//! Sweeps of spheres, boxes and capsules beside parry's shape cast, and beside overlap tests at small steps.

use bulkcast::{Answers, Impacts, Movers, Scene};
use fastrand::Rng;
use glam::Vec3;
use parry3d::math::{Pose, Vector};
use parry3d::query::{ShapeCastOptions, cast_shapes};
use parry3d::shape::{Ball, Capsule, Cuboid, Shape, TriMesh};

use crate::data::{self, Mesh};
use crate::race::{Table, percent, race_all, rate};
use crate::rays::Region;
use crate::{Options, Result};

/// A mover's radius, or half its width, as a share of the scene's diagonal: a person in a large hall.
const SIZE: f32 = 0.005;

#[derive(Clone, Copy, Debug)]
enum Kind {
    Spheres,
    Boxes,
    /// They stand upright, and are as wide as the others and twice as tall.
    Capsules,
}

/// Movers of one shape that start free.
struct Batch {
    from: Vec<[f32; 3]>,
    to: Vec<[f32; 3]>,
    half: [f32; 3],
    half_axis: [f32; 3],
    kind: Kind,
}

impl Batch {
    /// Short steps start near a surface and are about as long as the mover is wide. Long ones lead from
    /// anywhere in the scene's box to anywhere else.
    fn new(mesh: &Mesh, scene: &Scene, rows: usize, kind: Kind, is_long: bool) -> Result<Self> {
        let bounds = scene.bounds().ok_or("the scene is empty")?;
        let size = SIZE * glam::DVec3::from(bounds.max()).distance(bounds.min().into()) as f32;
        let mut batch = Self {
            from: Vec::new(),
            to: Vec::new(),
            half: [size; 3],
            half_axis: (mesh.up() * size).into(),
            kind,
        };
        let (mut region, mut random) = (Region::of(scene), Rng::with_seed(3));
        let mut sweep = || -> ([f32; 3], [f32; 3]) {
            if is_long {
                return (region.point(1.2).into(), region.point(1.2).into());
            }
            let [a, b, c] = mesh.corners(random.usize(..mesh.faces.len()));
            let mut around = || Vec3::from([(); 3].map(|()| size * (4.0 * random.f32() - 2.0)));
            let from = (a + b + c) / 3.0 + 1.5 * around();
            (from.into(), (from + around()).into())
        };
        while batch.from.len() < rows {
            let (from, to): (Vec<[f32; 3]>, Vec<[f32; 3]>) = (0..rows).map(|_| sweep()).unzip();
            let overlaps = scene.overlaps(&batch.movers(&from))?;
            for row in (0..rows).filter(|&row| !overlaps[row]).take(rows - batch.from.len()) {
                batch.from.push(from[row]);
                batch.to.push(to[row]);
            }
        }
        Ok(batch)
    }

    fn movers<'a>(&self, centers: &'a [[f32; 3]]) -> Movers<'a> {
        match self.kind {
            Kind::Spheres => Movers::spheres(centers, self.half[0]),
            Kind::Boxes => Movers::boxes(centers, self.half),
            Kind::Capsules => Movers::capsules(centers, self.half_axis, self.half[0]),
        }
    }

    fn sweep(&self, scene: &Scene, impacts: &mut Impacts) {
        scene.sweep_into(&self.movers(&self.from), &self.to, impacts).expect("the rows are valid");
    }

    /// Writes each time of impact, or infinity for a miss.
    fn cast(&self, mesh: &TriMesh, out: &mut [f32]) {
        let half_axis = Vector::from(self.half_axis);
        let shape: &dyn Shape = match self.kind {
            Kind::Spheres => &Ball::new(self.half[0]),
            Kind::Boxes => &Cuboid::new(self.half.into()),
            Kind::Capsules => &Capsule::new(-half_axis, half_axis, self.half[0]),
        };
        let options = ShapeCastOptions::with_max_time_of_impact(1.0);
        for ((&from, &to), out) in self.from.iter().zip(&self.to).zip(out) {
            let (pose, motion) =
                (Pose::from_translation(from.into()), Vector::from(to) - Vector::from(from));
            let hit =
                cast_shapes(&Pose::IDENTITY, Vector::ZERO, mesh, &pose, motion, shape, options);
            *out = hit
                .expect("parry has these shapes")
                .map_or(f32::INFINITY, |hit| hit.time_of_impact);
        }
    }

    /// Tests each mover at steps of at most `stride`, until it overlaps. Returns how many did.
    fn step(&self, scene: &Scene, stride: f32) -> usize {
        let paths =
            self.from.iter().zip(&self.to).map(|(&from, &to)| (Vec3::from(from), Vec3::from(to)));
        let mut moving: Vec<_> =
            paths.map(|(from, to)| (from, to, (from.distance(to) / stride).ceil())).collect();
        let (mut centers, mut overlaps, mut hits, mut step) =
            (Vec::new(), Answers::default(), 0, 0.0);
        while !moving.is_empty() {
            step += 1.0;
            centers.clear();
            centers.extend(
                moving.iter().map(|&(from, to, steps)| from.lerp(to, step / steps).to_array()),
            );
            scene.overlaps_into(&self.movers(&centers), &mut overlaps).expect("the rows are valid");
            hits += overlaps.iter().filter(|&&overlaps| overlaps).count();
            let mut overlaps = overlaps.iter();
            moving.retain(|&(.., steps)| overlaps.next() == Some(&false) && step < steps);
        }
        hits
    }
}

/// Scales a mesh so that a mover is one unit wide. parry's tolerances are made for such sizes: on a model
/// that is a tenth of a unit across, a quarter of its answers are off.
pub(super) fn resize(mesh: &mut Mesh) {
    let corners = || (0..mesh.faces.len()).flat_map(|face| mesh.corners(face));
    let (min, max) = (corners().fold(Vec3::MAX, Vec3::min), corners().fold(Vec3::MIN, Vec3::max));
    let factor = 0.5 / (SIZE * min.distance(max));
    for vertex in &mut mesh.vertices {
        *vertex = ((Vec3::from(*vertex) - min.midpoint(max)) * factor).into();
    }
}

pub fn run(options: &Options) -> Result<()> {
    let (mut meshes, rows) = (data::meshes(options)?, options.rows.div_ceil(16));
    meshes.iter_mut().for_each(resize);
    let scenes =
        meshes.iter().map(|mesh| mesh.scene(&options.engine()?)).collect::<Result<Vec<_>>>()?;
    let peer = |mesh: &Mesh| {
        TriMesh::new(mesh.vertices.iter().map(|&at| at.into()).collect(), mesh.faces.clone())
    };
    let peers = meshes.iter().map(peer).collect::<std::result::Result<Vec<_>, _>>()?;
    for (kind, is_long) in [Kind::Spheres, Kind::Boxes, Kind::Capsules]
        .into_iter()
        .flat_map(|it| [(it, false), (it, true)])
    {
        let (shape, steps) = (format!("{kind:?}"), if is_long { "long" } else { "short" });
        let columns = ["Scene", "Hit", "Refined", "parry differs", "bulkcast", "parry", "× parry"];
        let mut table =
            Table::new(&format!("{shape}, {steps} sweeps (millions a second)"), &columns);
        for ((mesh, scene), peer) in meshes.iter().zip(&scenes).zip(&peers) {
            let batch = Batch::new(mesh, scene, rows, kind, is_long)?;
            let (mut impacts, mut times) = (Impacts::default(), vec![0.0; rows]);
            let [ours, theirs] =
                race_all!(options.rounds, || batch.sweep(scene, &mut impacts), || batch
                    .cast(peer, &mut times));
            let cells = [
                percent(impacts.iter().flatten().count(), rows),
                percent(impacts.report().refined, rows),
                differences([&batch.from, &batch.to], batch.half[0], &impacts, &times)?.to_string(),
                rate(rows, ours),
                rate(rows, theirs),
            ];
            table.row(&mesh.name, &cells, theirs / ours);
        }
        table.score(&format!("{shape}, {steps} sweeps"), "parry");
    }
    beside_small_steps(options, &meshes, &scenes, rows)
}

/// Counts the rows where parry's mover stops more than a twentieth of its size from ours.
pub(super) fn differences(
    [from, to]: [&[[f32; 3]]; 2],
    radius: f32,
    impacts: &Impacts,
    theirs: &[f32],
) -> Result<usize> {
    let ours = impacts.t().as_f32().ok_or("all input is f32")?;
    let agrees = |&row: &usize| {
        let length = Vec3::from(from[row]).distance(to[row].into());
        (ours[row].min(1.0) - theirs[row].min(1.0)).abs() * length <= radius / 10.0
    };
    match ours.len() - (0..ours.len()).filter(agrees).count() {
        count if count * 20 > ours.len() => {
            Err(format!("parry differs in {count} of {} rows", ours.len()).into())
        }
        count => Ok(count),
    }
}

fn beside_small_steps(
    options: &Options,
    meshes: &[Mesh],
    scenes: &[Scene],
    rows: usize,
) -> Result<()> {
    let columns = [
        "Scene",
        "Sweep",
        "Steps of 4 widths",
        "Hits missed",
        "Steps of 1 width",
        "Hits missed",
        "× steps of 1 width",
    ];
    let mut table =
        Table::new("Long box sweeps beside overlap tests at steps (millions a second)", &columns);
    for (mesh, scene) in meshes.iter().zip(scenes) {
        let batch = Batch::new(mesh, scene, rows, Kind::Boxes, true)?;
        let (mut impacts, width, mut few, mut many) =
            (Impacts::default(), 2.0 * batch.half[0], 0, 0);
        let [swept, coarse, fine] = race_all!(
            options.rounds,
            || batch.sweep(scene, &mut impacts),
            || few = batch.step(scene, 4.0 * width),
            || many = batch.step(scene, width),
        );
        let hits = impacts.iter().flatten().count();
        let missed = |found: usize| percent(hits.saturating_sub(found), hits);
        let cells =
            [rate(rows, swept), rate(rows, coarse), missed(few), rate(rows, fine), missed(many)];
        table.row(&mesh.name, &cells, fine / swept);
    }
    table.print_mean();
    Ok(())
}
