//! Rays against scenes, beside Embree at its best, obvhs and parry.

use std::cell::RefCell;

use bulkcast::{Answers, Hits, Rays, Scene};

use super::differences;
use crate::data::{self, Mesh};
use crate::embree::Query::{self, Any, Closest, Details};
use crate::embree::{self, Mode, Outputs, Quality};
use crate::peers::{Obvhs, Parry};
use crate::race::{Contender, Table, percent, race, race_all, rate};
use crate::rays::{Batch, LIFT};
use crate::tubes::Tubes;
use crate::{Options, Result, score};

const LARGE_TRIANGLES: usize = 10_000_000;
pub const QUALITIES: [Quality; 2] = [Quality::Medium, Quality::High];

pub fn random(options: &Options) -> Result<()> {
    let rays = |scene: &Scene, _: &Mesh| Ok(Batch::random(scene, options.rows));
    on_meshes(options, "Random rays", &[Details, Closest, Any], rays)
}

pub fn crossing(options: &Options) -> Result<()> {
    let rays = |scene: &Scene, _: &Mesh| Ok(Batch::crossing(scene, options.rows));
    let work = Work { name: "Rays across the box", query: Closest };
    work.on_meshes(options, !options.quick, rays)?;
    let rays = |scene: &Scene, _: &Mesh| Ok(Batch::segments(scene, options.rows));
    on_meshes(options, "Segments across the box", &[Any], rays)
}

pub fn bounces(options: &Options) -> Result<()> {
    let rays = |scene: &Scene, _: &Mesh| Batch::bounces(scene, options.rows, LIFT);
    on_meshes(options, "Diffuse bounces", &[Closest], rays)
}

pub fn camera(options: &Options) -> Result<()> {
    let rays = |scene: &Scene, _: &Mesh| Batch::camera(scene, options.rows);
    on_meshes(options, "Camera rays", &[Details, Closest], rays)
}

pub fn parallel(options: &Options) -> Result<()> {
    let rays = |scene: &Scene, _: &Mesh| Batch::parallel(scene, options.rows);
    on_meshes(options, "A grid of parallel rays", &[Closest], rays)
}

pub fn lidar(options: &Options) -> Result<()> {
    let rays = |scene: &Scene, _: &Mesh| Batch::lidar(scene, options.rows);
    on_meshes(options, "A lidar's sweeps", &[Details], rays)
}

pub fn sun(options: &Options) -> Result<()> {
    let rays = |scene: &Scene, mesh: &Mesh| Ok(Batch::sun(scene, mesh, options.rows));
    on_meshes(options, "Faces to the sun", &[Any], rays)?;
    let shuffled = |scene: &Scene, mesh: &Mesh| rays(scene, mesh).map(Batch::shuffled);
    on_meshes(options, "Faces to the sun, shuffled", &[Any], shuffled)
}

pub fn lamp(options: &Options) -> Result<()> {
    let rays = |scene: &Scene, mesh: &Mesh| Ok(Batch::lamp(scene, mesh, options.rows));
    on_meshes(options, "Faces to a lamp", &[Any], rays)?;
    let shuffled = |scene: &Scene, mesh: &Mesh| rays(scene, mesh).map(Batch::shuffled);
    on_meshes(options, "Faces to a lamp, shuffled", &[Any], shuffled)
}

pub fn shadow(options: &Options) -> Result<()> {
    let rays = |scene: &Scene, _: &Mesh| Batch::shadows(scene, options.rows);
    on_meshes(options, "A picture's shadows", &[Any], rays)
}

/// A table for each query, beside Embree alone.
fn on_meshes(
    options: &Options,
    name: &'static str,
    queries: &[Query],
    rays: impl Fn(&Scene, &Mesh) -> Result<Batch> + Copy,
) -> Result<()> {
    let run = |&query| Work { name, query }.on_meshes(options, false, rays);
    queries.iter().try_for_each(run)
}

pub fn spheres(options: &Options) -> Result<()> {
    let (mut table, device) =
        (table("Closest hit, random segments among atoms", false), options.embree(1));
    for molecule in data::molecules(options)? {
        let scene = molecule.scene(&options.engine()?)?;
        let embree = QUALITIES.map(|it| device.molecule(&molecule, it));
        let batch = Batch::segments(&scene, options.rows);
        let heat = Heat { scene: &scene, embree: &embree, mesh: None, batch, query: Closest };
        heat.run(options, &molecule.name, &mut table)?;
    }
    table.score("Segments among atoms", "Embree");
    Ok(())
}

pub fn capsules(options: &Options) -> Result<()> {
    let (device, sets) = (options.embree(1), Tubes::all(options)?);
    for (rays, is_picture) in [("Random rays", false), ("Camera rays", true)] {
        let name = format!("{rays} at capsules");
        let mut table = table(&name, false);
        for tubes in &sets {
            let (scene, embree) =
                (tubes.scene(&options.engine()?)?, QUALITIES.map(|it| device.tubes(tubes, it)));
            let batch = if is_picture {
                Batch::camera(&scene, options.rows)?
            } else {
                Batch::from_outside(&scene, options.rows)?
            };
            Heat { scene: &scene, embree: &embree, mesh: None, batch, query: Closest }.run(
                options,
                &tubes.name,
                &mut table,
            )?;
        }
        table.score(&name, "Embree");
    }
    Ok(())
}

pub fn large(options: &Options) -> Result<()> {
    let Some(tile) = data::meshes(options)?
        .into_iter()
        .max_by_key(|mesh| (mesh.surveyed.is_none(), mesh.faces.len()))
    else {
        return Ok(());
    };
    let (mesh, device) = (tile.repeated(LARGE_TRIANGLES), options.embree(1));
    let (scene, embree) =
        (mesh.scene(&options.engine()?)?, QUALITIES.map(|it| device.mesh(&mesh, it)));
    let mut table = table("Closest hit, random rays, 10 million triangles", false);
    let batch = Batch::crossing(&scene, options.rows);
    let heat = Heat { scene: &scene, embree: &embree, mesh: None, batch, query: Closest };
    heat.run(options, &mesh.name, &mut table)?;
    table.score("10 million triangles, random rays", "Embree");
    let (ours, theirs) = (scene.memory_bytes(), embree[0].bytes.min(embree[1].bytes));
    println!("\nbulkcast holds {} MB, and Embree {} MB.", ours / 1_000_000, theirs / 1_000_000);
    let memory = [(mesh.name, theirs as f64 / ours as f64)];
    score::record("10 million triangles, memory saved", "Embree", &memory);
    Ok(())
}

/// A call for each ray, beside `rtcIntersect1` on the better of Embree's trees.
pub fn one(options: &Options) -> Result<()> {
    let columns = ["Scene", "A batch of one", "By value", "Embree", "× Embree"];
    let (mut table, mut by_value) =
        (Table::new("One random ray a call (Mray/s)", &columns), vec![]);
    let (device, rows) = (options.embree(1), (options.rows / 4).next_multiple_of(16));
    for mesh in data::meshes(options)? {
        let (scene, embree) =
            (mesh.scene(&options.engine()?)?, QUALITIES.map(|it| device.mesh(&mesh, it)));
        let (batch, mut hits) = (Batch::random(&scene, rows), Hits::default());
        let (mut ours, mut medium, mut high) =
            (vec![0.0; rows], Outputs::new(rows), Outputs::new(rows));
        let mut returned = vec![0.0; rows];
        let times = race_all!(
            options.rounds,
            || {
                for (row, t) in ours.iter_mut().enumerate() {
                    let ray = Rays::new(batch.origins[row], batch.directions[row]);
                    scene.closest_into(&ray, &mut hits).expect("the ray is valid");
                    *t = hits.t().as_f32().expect("all input is f32")[0];
                }
            },
            || {
                for (row, t) in returned.iter_mut().enumerate() {
                    let hit =
                        scene.closest_one(Rays::new(batch.origins[row], batch.directions[row]));
                    *t = hit.expect("the ray is valid").map_or(f32::INFINITY, |hit| hit.t as f32);
                }
            },
            || embree[0].cast(&batch, Closest, Mode::SINGLE, &mut medium),
            || embree[1].cast(&batch, Closest, Mode::SINGLE, &mut high),
        );
        differences("Embree", &ours, high.t)?;
        differences("closest_one", &ours, returned)?;
        let best = times[2].min(times[3]);
        let rates = [times[0], times[1], best].map(|time| rate(rows, time));
        table.row(&mesh.name, &rates, best / times[0]);
        by_value.push((mesh.name, best / times[1]));
    }
    table.score("One ray a call, as a batch", "Embree");
    score::record("One ray a call, by value", "Embree", &by_value);
    Ok(())
}

/// A table with a row for each mesh.
struct Work {
    name: &'static str,
    query: Query,
}

impl Work {
    fn on_meshes(
        &self,
        options: &Options,
        all_peers: bool,
        rays: impl Fn(&Scene, &Mesh) -> Result<Batch>,
    ) -> Result<()> {
        let outputs = match self.query {
            Closest => "t and primitive",
            Details => "with details",
            Any => "any hit",
        };
        let name = format!("{}, {outputs}", self.name);
        let (mut table, device) = (table(&name, all_peers), options.embree(1));
        for mesh in data::meshes(options)? {
            let (scene, embree) =
                (mesh.scene(&options.engine()?)?, QUALITIES.map(|it| device.mesh(&mesh, it)));
            let heat = Heat {
                scene: &scene,
                embree: &embree,
                mesh: all_peers.then_some(&mesh),
                batch: rays(&scene, &mesh)?,
                query: self.query,
            };
            heat.run(options, &mesh.name, &mut table)?;
        }
        table.score(&name, "Embree");
        Ok(())
    }
}

fn table(title: &str, all_peers: bool) -> Table {
    let others = if all_peers { &["obvhs", "parry"][..] } else { &[] };
    let first = ["Scene", "Hit", "Refined", "Embree differs", "bulkcast", "Embree (best mode)"];
    Table::new(&format!("{title} (Mray/s)"), &[&first, others, &["× Embree"]].concat())
}

/// One scene's row.
struct Heat<'a> {
    scene: &'a Scene,
    embree: &'a [embree::Scene<'a>; 2],
    /// Present if obvhs and parry take part.
    mesh: Option<&'a Mesh>,
    batch: Batch,
    query: Query,
}

impl Heat<'_> {
    fn run(&self, options: &Options, name: &str, table: &mut Table) -> Result<()> {
        let (Self { scene, batch, query, .. }, rows) = (self, self.batch.len());
        let (mut hits, mut flags) = (Hits::default(), Answers::default());
        let embree_hits = RefCell::new(Outputs::new(rows));
        let embree = |(quality, mode): (usize, Mode)| -> Contender {
            let out = &embree_hits;
            Box::new(move || self.embree[quality].cast(batch, *query, mode, &mut out.borrow_mut()))
        };
        // Two rounds of all of Embree's modes pick the four that go on to the race.
        let modes: Vec<_> = Mode::all(batch).flat_map(|mode| [(0, mode), (1, mode)]).collect();
        let trial = race(2, &mut modes.iter().copied().map(embree).collect::<Vec<_>>());
        let mut finalists: Vec<_> = trial.into_iter().zip(modes).collect();
        finalists.sort_by(|a, b| a.0.total_cmp(&b.0));
        finalists.truncate(4);

        let others = self
            .mesh
            .map(|mesh| Parry::new(mesh).map(|parry| (Obvhs::new(mesh), parry)))
            .transpose()?;
        let (mut obvhs_t, mut parry_t) = (vec![0.0; rows], vec![0.0; rows]);
        let details = bulkcast::Details::POINT | bulkcast::Details::NORMAL | bulkcast::Details::UV;
        let mut contenders: Vec<Contender> = vec![Box::new(|| {
            let done = match query {
                Closest => scene.closest_into(&batch.rays(), &mut hits),
                Details => scene.closest_into(&batch.rays().details(details), &mut hits),
                Any => scene.any_into(&batch.rays(), &mut flags),
            };
            done.expect("the rays are valid");
        })];
        contenders.extend(finalists.iter().map(|&(_, mode)| embree(mode)));
        if let Some((obvhs, parry)) = &others {
            contenders.push(Box::new(|| obvhs.cast(batch, &mut obvhs_t)));
            contenders.push(Box::new(|| parry.cast(batch, &mut parry_t)));
        }
        let times = race(options.rounds, &mut contenders);
        drop(contenders);

        let as_t = |flags: &[bool]| -> Vec<f32> {
            flags.iter().map(|&hit| if hit { 0.0 } else { f32::INFINITY }).collect()
        };
        let Outputs { t, blocked, .. } = embree_hits.into_inner();
        let (ours, theirs, report) = match query {
            Any => (as_t(&flags), as_t(&blocked), flags.report()),
            _ => (hits.t().as_f32().expect("all input is f32").to_vec(), t, hits.report()),
        };
        let wrong = differences("Embree", &ours, theirs)?;
        if others.is_some() {
            differences("obvhs", &ours, obvhs_t)?;
            differences("parry", &ours, parry_t)?;
        }
        let (best, (_, (quality, mode))) = times[1..]
            .iter()
            .zip(&finalists)
            .min_by(|a, b| a.0.total_cmp(b.0))
            .expect("there are finalists");
        let mut cells = vec![
            format!("{}%", 100 * ours.iter().filter(|&&t| t < f32::INFINITY).count() / rows),
            percent(report.refined, rows),
            wrong.to_string(),
            rate(rows, times[0]),
            format!("{} ({mode}, {:?})", rate(rows, *best), QUALITIES[*quality]).to_lowercase(),
        ];
        cells.extend(times[1 + finalists.len()..].iter().map(|&time| rate(rows, time)));
        table.row(name, &cells, best / times[0]);
        Ok(())
    }
}
