//! Input that is hard for an exact engine, beside easy input of the same kind.

use bulkcast::{Hits, Object, Rays, Scene};
use glam::{DVec3, Vec3};

use crate::data;
use crate::race::{Table, percent, race_all, rate};
use crate::rays::Batch;
use crate::{Options, Result};

/// Races two casts of `rows` rays. Returns the table's cells, and how many times longer the hard took.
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
        hard_time / easy_time,
    )
}

pub fn vertices(options: &Options) -> Result<()> {
    let mut table = Table::new(
        "Rays aimed at vertices (Mray/s)",
        &["Scene", "Refined", "Random", "At vertices", "× slower"],
    );
    for mesh in data::meshes(options)? {
        let scene = mesh.scene(&options.engine()?)?;
        let (easy, hard) =
            (Batch::random(&scene, options.rows), Batch::at_vertices(&scene, &mesh, options.rows)?);
        let (cells, slowdown) =
            duel(options, options.rows, (&scene, easy.rays()), (&scene, hard.rays()));
        table.row(&mesh.name, &cells, slowdown);
    }
    table.print_mean();
    Ok(())
}

pub fn grid(options: &Options) -> Result<()> {
    let columns = ["Scene", "Refined", "Shifted", "Through vertices", "× slower"];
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
        let (cells, slowdown) = duel(options, vertices.len(), down(&shifted), down(&through));
        table.row(&mesh.name, &cells, slowdown);
    }
    Ok(())
}

pub fn survey(options: &Options) -> Result<()> {
    let columns = ["Scene", "Refined", "Recentred f32", "Survey f64", "× f32"];
    let mut table = Table::new("Random rays at survey coordinates (Mray/s)", &columns);
    for mesh in data::meshes(options)? {
        let Some((vertices, center)) = &mesh.surveyed else { continue };
        let near = mesh.scene(&options.engine()?)?;
        let far = options.engine()?.scene([Object::mesh(vertices, &mesh.faces)])?;
        let batch = Batch::random(&near, options.rows);
        // The factor fills the low bits, so that no number is an `f32` by luck.
        let widen = |rows: &[[f32; 3]], shift: DVec3| -> Vec<[f64; 3]> {
            rows.iter()
                .map(|&row| (Vec3::from(row).as_dvec3() * 0.999_999_9 + shift).into())
                .collect()
        };
        let (origins, directions) =
            (widen(&batch.origins, *center), widen(&batch.directions, DVec3::ZERO));
        let (cells, slowdown) = duel(
            options,
            options.rows,
            (&near, batch.rays()),
            (&far, Rays::new(&origins, &directions)),
        );
        table.row(&mesh.name, &cells, 1.0 / slowdown);
    }
    Ok(())
}
