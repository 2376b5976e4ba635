//! Point queries beside Open3D.

use bulkcast::{Answers, NearestPoints, Scene};

use super::differences;
use crate::data;
use crate::open3d::Open3d;
use crate::race::{Table, race_all, rate};
use crate::rays::Region;
use crate::{Options, Result};

pub fn contains(options: &Options) -> Result<()> {
    run(
        options,
        "contains",
        options.rows,
        Scene::is_closed,
        Answers::default(),
        |scene, points, places| scene.contains_into(points, places),
        |places| places.iter().map(|place| f32::from(place.is_contained())).collect(),
    )
}

pub fn nearest(options: &Options) -> Result<()> {
    run(
        options,
        "nearest",
        options.rows / 4,
        |_| true,
        NearestPoints::default(),
        |scene, points, nearest| scene.nearest_into(points, nearest),
        |nearest| nearest.distances().as_f32().expect("all input is f32").to_vec(),
    )
}

/// Asks `query` of random points in and around each scene that `applies` to it.
fn run<B>(
    options: &Options,
    name: &str,
    rows: usize,
    applies: impl Fn(&Scene) -> bool,
    mut buffer: B,
    query: impl Fn(&Scene, &[[f32; 3]], &mut B) -> bulkcast::Result<()>,
    values: impl Fn(&B) -> Vec<f32>,
) -> Result<()> {
    if !Open3d::is_installed(&options.python) {
        println!("\n`{name}` is left out: {} cannot import open3d.", options.python.display());
        return Ok(());
    }
    let columns = ["Scene", "Open3D differs", "bulkcast", "Open3D", "× Open3D"];
    let mut table = Table::new(&format!("`{name}`, random points (millions a second)"), &columns);
    for mesh in data::meshes(options)? {
        let scene = mesh.scene(&options.engine()?)?;
        if !applies(&scene) {
            continue;
        }
        let mut region = Region::of(&scene);
        let points: Vec<[f32; 3]> = (0..rows).map(|_| region.point(1.2).into()).collect();
        let mut peer = Open3d::new(&options.python, &mesh, &points)?;
        let [ours, theirs] = race_all!(
            options.rounds,
            || query(&scene, &points, &mut buffer).expect("the points are valid"),
            || peer.run(name).expect("Open3D answers"),
        );
        let wrong = differences("Open3D", &values(&buffer), peer.answers()?)?;
        table.row(
            &mesh.name,
            &[wrong.to_string(), rate(rows, ours), rate(rows, theirs)],
            theirs / ours,
        );
    }
    table.score(&format!("`{name}`"), "Open3D");
    Ok(())
}
