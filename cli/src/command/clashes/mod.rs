//! `bulkcast clashes`.

mod ply;
mod table;

use std::path::PathBuf;

use anyhow::{Result, bail};
use bulkcast::io::TableFormat;
use bulkcast::{Clash, ClashQuery, Engine, MeshQuery, Monitor, NONE, Scene, Shape};
use clap::Args;
use indicatif::HumanCount;

use crate::options::{EngineOptions, Found, limit};
use crate::output;
use crate::progress::Progress;
use crate::scene::SceneFiles;
use crate::stream::Stats;

#[derive(Args)]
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
        let create = |path: &PathBuf| Ok((TableFormat::for_path(path)?, output::create(path)?));
        let outputs: Vec<_> = self.output.iter().map(create).collect::<Result<_>>()?;
        let loaded = self.scene.load(engine)?;
        let (scene, mut stats) = (&loaded.scene, Stats::new(loaded.build_time));
        if engine.info().kind == bulkcast::BackendKind::Gpu {
            output::note("note: clashes are found on the CPU");
        }
        let (clashes, pairs) = match self.is_self {
            true => (Vec::new(), self_intersections(scene, &mut stats)?),
            false => (self.clashes(scene, &mut stats)?, Vec::new()),
        };
        for (format, output) in outputs {
            let written = match format {
                TableFormat::Ply => ply::write(output, scene, offending(scene, &clashes, &pairs)?),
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

    fn clashes(&self, scene: &Scene, stats: &mut Stats) -> Result<Vec<Clash>> {
        if instances(scene).nth(1).is_none() {
            let advice =
                "give --parts for the parts of one file, --add for another file, or --self";
            if self.check {
                bail!(
                    "{}: the scene has one object, so there is nothing to check; {advice}",
                    self.scene.name()
                );
            }
            output::note(format_args!(
                "warning: the scene has one object, so nothing can clash; {advice}"
            ));
        }
        let monitor = &Monitor::new();
        let show = |progress: &mut Progress| {
            progress.set(0, None, || format!("{} pairs", HumanCount(monitor.done())))
        };
        let search =
            || stats.time(|| scene.clashes(ClashQuery::new(self.clearance).monitor(monitor)));
        let found = Progress::new(true).during(show, search)?;
        stats.record(found.len(), found.report());
        Ok(found.iter().filter(|it| it.overlap || !self.overlaps).copied().collect())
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
    let mut all = Vec::new();
    for ([object, instance], mesh) in instances(scene).filter_map(|it| Some((it, mesh(scene, it)?)))
    {
        let pairs = stats.time(|| scene.self_intersections(mesh))?;
        stats.record(pairs.len(), pairs.report());
        all.try_reserve(pairs.len())?;
        all.extend(pairs.iter().map(|pair| pair.map(|triangle| [object, instance, triangle])));
    }
    Ok(all)
}

/// The primitives that intersect or are nearest, and all of a mesh that is buried in another.
fn offending(scene: &Scene, clashes: &[Clash], pairs: &[[Name; 2]]) -> Result<Vec<Name>> {
    let mut all = pairs.as_flattened().to_vec();
    for clash in clashes {
        let name = |side: usize, primitive| [clash.objects[side], clash.instances[side], primitive];
        let meshes = [0, 1].map(|side| mesh(scene, [clash.objects[side], clash.instances[side]]));
        let before = all.len();
        if let [Some(a), Some(b)] = meshes
            && clash.distance == 0.0
        {
            all.extend(
                scene.intersections(a, b)?.iter().flat_map(|&[a, b]| [name(0, a), name(1, b)]),
            );
        }
        let is_buried = all.len() == before && clash.primitives.contains(&NONE);
        for side in (0..2).filter(|&side| clash.primitives[side] != NONE) {
            let exists = |&[object, instance, at]: &Name| {
                scene.instance_shape(object, instance, at).is_some()
            };
            match is_buried && meshes[side].is_some() {
                true => all.extend((0..).map(|at| name(side, at)).take_while(exists)),
                false if all.len() <= before + 1 => all.push(name(side, clash.primitives[side])),
                false => {}
            }
        }
    }
    all.sort_unstable();
    all.dedup();
    Ok(all)
}
