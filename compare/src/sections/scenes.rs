//! What a scene costs to build, refit and keep, and how casts scale with threads.

use bulkcast::{Change, Hits};

use crate::data;
use crate::embree::Quality;
use crate::race::{Table, race_all, rate};
use crate::rays::Batch;
use crate::{Options, Result};

pub fn build(options: &Options) -> Result<()> {
    build_on(options, 1, "Build, one thread")?;
    let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build()?;
    pool.install(|| build_on(options, 2, "Build, two threads"))
}

fn build_on(options: &Options, threads: usize, work: &str) -> Result<()> {
    let columns = [
        "Scene",
        "Bytes a triangle",
        "Embree's",
        "Refit",
        "Refit × build",
        "Build",
        "Embree",
        "× Embree",
    ];
    let mut table = Table::new(&format!("{work} (millions of triangles a second)"), &columns);
    let (engine, device) = (options.engine()?, options.embree(threads));
    for mesh in data::meshes(options)? {
        let (mut scene, count) = (mesh.scene(&engine)?, mesh.faces.len());
        let [refit, ours, theirs] = race_all!(
            options.rounds,
            || scene.update([Change::vertices(0, &mesh.vertices)]).expect("the mesh is valid"),
            || drop(mesh.scene(&engine)),
            || drop(device.mesh(&mesh, Quality::Medium)),
        );
        let cells = [
            (scene.memory_bytes() / count).to_string(),
            (device.mesh(&mesh, Quality::Medium).bytes / count).to_string(),
            rate(count, refit),
            format!("{:.1}", ours / refit),
            rate(count, ours),
            rate(count, theirs),
        ];
        table.row(&mesh.name, &cells, theirs / ours);
    }
    table.score(work, "Embree");
    Ok(())
}

pub fn threads(options: &Options) -> Result<()> {
    let mut table = Table::new("Threads, random rays (Mray/s)", &["Scene", "One", "Two", "× one"]);
    let pool = |threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build();
    let (one, two, rows) = (pool(1)?, pool(2)?, 4 * options.rows);
    for mesh in data::meshes(options)? {
        let scene = mesh.scene(&options.engine()?)?;
        let batch = Batch::crossing(&scene, rows);
        let cast = |pool: &rayon::ThreadPool, hits: &mut Hits| {
            pool.install(|| scene.closest_into(&batch.rays(), hits)).expect("the rays are valid");
        };
        let (mut first, mut second) = (Hits::default(), Hits::default());
        let times =
            race_all!(options.rounds, || cast(&one, &mut first), || cast(&two, &mut second));
        table.row(&mesh.name, &times.map(|time| rate(rows, time)), times[0] / times[1]);
    }
    table.score("Two threads", "one thread");
    Ok(())
}
