//! What scenes and rays cost beside a query's time: updates, steps and bytes.

use bulkcast::backend::Meter;
use bulkcast::{Change, Transform, wgpu};

use crate::input::{Batch, Subject};
use crate::{Result, Setup, table};

const MODELS: [&str; 12] = [
    "meshes/armadillo.ply",
    "meshes/bunny.ply",
    "meshes/cad_tray.ply",
    "meshes/city_delft.ply",
    "meshes/cornell_box.ply",
    "meshes/dragon.ply",
    "meshes/dungeon.ply",
    "meshes/fandisk.ply",
    "meshes/kitchen.ply",
    "meshes/sponza.ply",
    "meshes/terrain_st_helens.ply",
    "spheres/4v5a.csv",
];

pub fn print_update(setup: &Setup) -> Result {
    let subject = Subject::timed(setup)?;
    let mut scene = subject.scene(setup.gpu.clone())?;
    let wait = || Ok(setup.device.poll(wgpu::PollType::wait_indefinitely()).map(drop)?);
    // The transform of a scene's only object is applied to its vertices, so this rewrites the whole tree.
    let moved = Change::transform(0, Transform::translation([0.1, 0.0, 0.0]));
    let times = setup
        .race([&mut || subject.scene(setup.gpu.clone()).and_then(|_| wait()), &mut || {
            scene.update([moved]).map_or_else(|error| Err(error.into()), |()| wait())
        }])?;
    let [build, update] = times.map(|seconds| seconds * 1e3);
    table("Until the device has the scene (ms)", &["Scene", "Build", "Update", "× build"]);
    println!("| {} | {build:.1} | {update:.1} | {:.1} |", subject.name(), build / update);
    Ok(())
}

pub fn print_steps(setup: &Setup) -> Result {
    let (gpu, rows) = (setup.gpu.metered(Meter::Steps), 1 << 16);
    let columns =
        ["Scene", "Nodes", "Primitives", "Tree bytes", "Bytes up", "Bytes down", "Refined"];
    table("For each random ray's closest hit", &columns);
    for subject in Subject::all(setup, &MODELS)? {
        let scene = subject.scene(gpu.clone())?;
        let batch = Batch::random(&scene, rows)?;
        // A scene's first batch finds out how much room its candidates need.
        scene.closest(&batch.rays(rows))?;
        gpu.take_usage();
        let hits = scene.closest(&batch.rays(rows))?;
        let usage = gpu.take_usage();
        let [nodes, primitives, tree] = [usage.nodes, usage.primitives, usage.tree_bytes]
            .map(|it| it as f64 / usage.rows as f64);
        let [up, down, refined] =
            [usage.bytes_sent, usage.bytes_received, hits.report().refined as u64]
                .map(|total| total as f64 / rows as f64);
        let (name, refined) = (subject.name(), 100.0 * refined);
        println!(
            "| {name} | {nodes:.1} | {primitives:.1} | {tree:.0} | {up:.1} | {down:.1} | {refined:.2}% |"
        );
    }
    Ok(())
}
