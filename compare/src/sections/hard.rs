//! Input that is hard for an exact engine, beside easy input of the same kind.

use bulkcast::{Hits, Object, Rays, Scene};
use glam::{DVec3, Vec3};

use crate::data::{self, Mesh};
use crate::race::{Table, percent, race_all, rate};
use crate::rays::{Batch, LIFT};
use crate::{Options, Result};

/// Races two casts of `rows` rays. Returns the table's cells, and the hard one's share of the speed.
fn duel(
    options: &Options,
    rows: usize,
    easy: (&Scene, Rays),
    hard: (&Scene, Rays),
) -> ([String; 3], f64) {
    let (mut easy_hits, mut hard_hits) = (Hits::default(), Hits::default());
    let [easy_time, hard_time] = race_all!(
        options.rounds,
        || easy.0.closest_into(&easy.1, &mut easy_hits).expect("the rays are valid"),
        || hard.0.closest_into(&hard.1, &mut hard_hits).expect("the rays are valid"),
    );
    (
        [percent(hard_hits.report().refined, rows), rate(rows, easy_time), rate(rows, hard_time)],
        easy_time / hard_time,
    )
}

pub fn vertices(options: &Options) -> Result<()> {
    on_meshes(options, "Rays aimed at vertices", ["Random", "At vertices"], |scene, mesh| {
        Ok([Batch::crossing(scene, options.rows), Batch::at_vertices(scene, mesh, options.rows)?])
    })
}

pub fn surface(options: &Options) -> Result<()> {
    on_meshes(options, "Rays that start on a surface", ["Above it", "On it"], |scene, _| {
        Ok([Batch::bounces(scene, options.rows, LIFT)?, Batch::bounces(scene, options.rows, 0.0)?])
    })
}

/// `batches` gives the easy rays and the hard ones.
fn on_meshes(
    options: &Options,
    work: &str,
    [easy, hard]: [&str; 2],
    batches: impl Fn(&Scene, &Mesh) -> Result<[Batch; 2]>,
) -> Result<()> {
    let columns = ["Scene", "Refined", easy, hard, "× ordinary"];
    let mut table = Table::new(&format!("{work} (Mray/s)"), &columns);
    for mesh in data::meshes(options)? {
        let scene = mesh.scene(&options.engine()?)?;
        let [easy, hard] = batches(&scene, &mesh)?;
        let (cells, ratio) =
            duel(options, options.rows, (&scene, easy.rays()), (&scene, hard.rays()));
        table.row(&mesh.name, &cells, ratio);
    }
    table.score(work, "ordinary rays");
    Ok(())
}

pub fn grid(options: &Options) -> Result<()> {
    let columns = ["Scene", "Refined", "Shifted", "Through vertices", "× shifted"];
    let mut table =
        Table::new("A grid of rays down through a terrain's vertices, in f64 (Mray/s)", &columns);
    for mesh in data::meshes(options)?.iter().filter(|mesh| mesh.name.contains("terrain")) {
        let Some((vertices, _)) = &mesh.surveyed else { continue };
        let scene = options.engine()?.scene([Object::mesh(vertices, &mesh.faces)])?;
        let top = scene.bounds().expect("the scene is not empty").max()[2] + 100.0;
        let [shifted, through] = [1.0, 0.0].map(|shift| {
            vertices
                .iter()
                .map(|&[x, y, _]| [x + 7.3 * shift, y + 11.9 * shift, top])
                .collect::<Vec<_>>()
        });
        let down = |origins| (&scene, Rays::new(origins, [0.0, 0.0, -1.0]));
        let (cells, ratio) = duel(options, vertices.len(), down(&shifted), down(&through));
        table.row(&mesh.name, &cells, ratio);
    }
    table.score("A grid through a terrain's vertices", "the grid, shifted");
    Ok(())
}

pub fn survey(options: &Options) -> Result<()> {
    let columns = ["Scene", "Refined", "Recentred f32", "Survey f64", "× f32"];
    let mut table = Table::new("Random rays at survey coordinates (Mray/s)", &columns);
    for mesh in data::meshes(options)? {
        let Some((vertices, center)) = &mesh.surveyed else { continue };
        let near = mesh.scene(&options.engine()?)?;
        let far = options.engine()?.scene([Object::mesh(vertices, &mesh.faces)])?;
        let batch = Batch::crossing(&near, options.rows);
        // The factor fills the low bits, so that no number is an `f32` by luck.
        let widen = |rows: &[[f32; 3]], shift: DVec3| -> Vec<[f64; 3]> {
            rows.iter()
                .map(|&row| (Vec3::from(row).as_dvec3() * 0.999_999_9 + shift).into())
                .collect()
        };
        let (origins, directions) =
            (widen(&batch.origins, *center), widen(&batch.directions, DVec3::ZERO));
        let (cells, ratio) = duel(
            options,
            options.rows,
            (&near, batch.rays()),
            (&far, Rays::new(&origins, &directions)),
        );
        table.row(&mesh.name, &cells, ratio);
    }
    table.score("Survey coordinates in f64", "recentred f32");
    Ok(())
}
