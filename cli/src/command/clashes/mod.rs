//! `bulkcast clashes`.

mod ply;
mod table;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use bulkcast::io::TableFormat;
use bulkcast::{Clash, ClashQuery, Engine, MeshQuery, Monitor, NONE, Scene, Shape};
use clap::Args;
use indicatif::HumanCount;

use crate::memory::reserve;
use crate::options::{EngineOptions, Found, limit};
use crate::output;
use crate::progress::Progress;
use crate::scene::SceneFiles;
use crate::stream::Stats;

#[derive(Args)]
#[command(mut_arg("scene_columns", crate::scene::also_columns))]
pub struct Clashes {
    #[command(flatten)]
    scene: SceneFiles,
    /// Also list the pairs that are at most this far apart; inf lists all, with their distances
    #[arg(long, value_name = "D", default_value = "0", value_parser = limit, allow_negative_numbers = true)]
    clearance: f64,
    /// Leave out the pairs that only touch
    #[arg(long, conflicts_with = "clearance")]
    overlaps: bool,
    /// List the pairs of triangles by which each mesh intersects itself
    #[arg(long = "self", conflicts_with_all = ["clearance", "overlaps"])]
    is_self: bool,
    /// Exit with status 3 if anything is listed
    #[arg(long)]
    check: bool,
    /// A file to write: CSV, .npy, or a .ply of the offending triangles; may be repeated [default: CSV on standard output]
    #[arg(short, long, value_name = "OUT", default_value = "-", hide_default_value = true)]
    output: Vec<PathBuf>,
    #[command(flatten)]
    engine: EngineOptions,
    /// End standard error with a line of JSON: backend, build_seconds, query_seconds and refined
    #[arg(long)]
    stats: bool,
}

/// An object, its instance and its primitive.
type Name = [u32; 3];

impl Clashes {
    pub fn run(&self) -> Result<()> {
        self.scene.check(None)?;
        output::check_distinct(&self.output)?;
        self.engine.run(|engine| self.run_on(engine))
    }

    fn run_on(&self, engine: &Engine) -> Result<()> {
        let outputs: Vec<_> =
            self.output.iter().map(|it| output::create_table(it)).collect::<Result<_>>()?;
        let loaded = self.scene.load(engine)?;
        let (scene, mut stats) = (&loaded.scene, Stats::new(loaded.build_time));
        if engine.info().kind == bulkcast::BackendKind::Gpu {
            output::note("note: clashes are found on the CPU");
        }
        self.check_scene(scene)?;
        let (found, pairs) = match self.is_self {
            true => (Default::default(), self_intersections(scene, &mut stats)?),
            false => (self.clashes(scene, &mut stats)?, Vec::new()),
        };
        let mut clashes = Vec::new();
        reserve(&mut clashes, found.len(), "clashes")?;
        clashes.extend(found.iter().filter(|it| it.overlap || !self.overlaps));
        // All the long work comes before the first output appears.
        let triangles = match outputs.iter().any(|it| it.1 == TableFormat::Ply) {
            true => with_spinner("listing triangles", || offending(scene, &clashes, &pairs))?,
            false => Vec::new(),
        };
        for (output, format) in outputs {
            let written = match format {
                TableFormat::Ply => ply::write(output, scene, &triangles),
                _ if self.is_self => table::write_pairs((output, format), &loaded, &pairs),
                _ => table::write_clashes((output, format), &loaded, &clashes),
            };
            // A reader that has seen enough changes neither the other outputs nor the status.
            written.or_else(
                |error| if output::is_broken_pipe(&error) { Ok(()) } else { Err(error) },
            )?;
        }
        let count = clashes.len() + pairs.len();
        if self.check {
            let overlaps = clashes.iter().filter(|it| it.overlap).count();
            output::note(match self.is_self {
                true => format!("pairs of triangles that intersect: {count}"),
                false => format!("clashes: {count}, of which overlap: {overlaps}"),
            });
        }
        if self.stats {
            output::note(stats.to_json());
        }
        if self.check && count > 0 { Err(Found.into()) } else { Ok(()) }
    }

    /// A check that could find nothing must not pass.
    fn check_scene(&self, scene: &Scene) -> Result<()> {
        let lack = match self.is_self {
            true if instances(scene).all(|it| mesh(scene, it).is_none()) => {
                "the scene has no mesh, so there is nothing to check"
            }
            false if instances(scene).nth(1).is_none() && self.scene.parts => {
                "the file has only one part, as any binary STL or PLY does, so there is nothing to check; give --add \
                 for another file, or --self"
            }
            false if instances(scene).nth(1).is_none() => {
                "the scene has fewer than two objects, so there is nothing to check; give --parts for the parts of \
                 one file, --add for another file, or --self"
            }
            _ => return Ok(()),
        };
        ensure!(!self.check, "{}: {lack}", self.scene.name());
        output::warn(format_args!("{}: {lack}", self.scene.name()));
        Ok(())
    }

    fn clashes(&self, scene: &Scene, stats: &mut Stats) -> Result<bulkcast::Clashes> {
        let monitor = &Monitor::new();
        let show = |progress: &mut Progress| {
            progress.set(0, None, || format!("{} pairs", HumanCount(monitor.done())))
        };
        let search =
            || stats.time(|| scene.clashes(ClashQuery::new(self.clearance).monitor(monitor)));
        let found = Progress::new(true).during(show, search)?;
        if found.report().open_mesh {
            output::warn(
                "a mesh is not closed, so a part that is wholly inside it is not listed; `info --check` counts \
                 open edges",
            );
        }
        stats.record(found.len(), found.report());
        Ok(found)
    }
}

/// Each object's, in order.
pub fn instances(scene: &Scene) -> impl Iterator<Item = [u32; 2]> {
    let count = |object: u32| scene.instance_count(object as usize).unwrap_or(0) as u32;
    (0..scene.object_count() as u32)
        .flat_map(move |object| (0..count(object)).map(move |instance| [object, instance]))
}

/// An instance, if it is a mesh that has triangles.
pub fn mesh(scene: &Scene, [object, instance]: [u32; 2]) -> Option<MeshQuery<'static>> {
    let is_mesh = matches!(scene.instance_shape(object, instance, 0), Some(Shape::Triangle(_)));
    is_mesh.then(|| MeshQuery::new(object as usize).instance(instance as usize))
}

fn self_intersections(scene: &Scene, stats: &mut Stats) -> Result<Vec<[Name; 2]>> {
    let search = || {
        let mut all = Vec::new();
        for body @ [object, instance] in instances(scene) {
            let Some(mesh) = mesh(scene, body) else { continue };
            let pairs = stats.time(|| scene.self_intersections(mesh))?;
            stats.record(pairs.len(), pairs.report());
            reserve(&mut all, pairs.len(), "pairs of triangles")?;
            all.extend(pairs.iter().map(|pair| pair.map(|triangle| [object, instance, triangle])));
        }
        Ok(all)
    };
    with_spinner("searching", search)
}

fn with_spinner<T>(doing: &str, work: impl FnOnce() -> T) -> T {
    Progress::new(true).during(|it| it.set(0, None, || doing.into()), work)
}

/// The triangles that intersect or are nearest, and all of a mesh that is buried in another.
fn offending(scene: &Scene, clashes: &[&Clash], pairs: &[[Name; 2]]) -> Result<Vec<Name>> {
    let mut all = Vec::new();
    reserve(&mut all, 2 * pairs.len(), "triangles")?;
    all.extend(pairs.as_flattened());
    for clash in clashes {
        let name = |side: usize, primitive| [clash.objects[side], clash.instances[side], primitive];
        let meshes = [0, 1].map(|side| mesh(scene, [clash.objects[side], clash.instances[side]]));
        let before = all.len();
        if let [Some(a), Some(b)] = meshes
            && clash.distance == 0.0
        {
            let pairs = scene.intersections(a, b)?;
            reserve(&mut all, 2 * pairs.len(), "triangles")?;
            all.extend(pairs.iter().flat_map(|&[a, b]| [name(0, a), name(1, b)]));
        }
        if all.len() > before {
            continue;
        }
        for side in (0..2).filter(|&side| clash.primitives[side] != NONE) {
            let exists = |at: &u32| {
                scene.instance_shape(clash.objects[side], clash.instances[side], *at).is_some()
            };
            let is_buried = meshes[side].is_some() && clash.primitives[1 - side] == NONE;
            let primitives = match is_buried {
                true => 0..(0..NONE).take_while(exists).count() as u32,
                false => clash.primitives[side]..clash.primitives[side] + 1,
            };
            reserve(&mut all, primitives.len(), "triangles")?;
            all.extend(primitives.map(|at| name(side, at)));
        }
    }
    all.sort_unstable();
    all.dedup();
    let count = all.len();
    all.retain(|&[object, instance, _]| mesh(scene, [object, instance]).is_some());
    if all.len() < count {
        let solids = if scene.capsule_count() > 0 {
            "spheres, boxes and capsules"
        } else {
            "spheres and boxes"
        };
        output::note(format_args!("note: the .ply has only triangles, so {solids} are left out"));
    }
    Ok(all)
}
