//! Rays against scenes, beside Embree at its best, obvhs and parry.

use std::cell::RefCell;

use bulkcast::{Answers, Hits, Rays, Scene};

use super::differences;
use crate::data::{self, Mesh};
use crate::embree::{self, Mode, Quality, Query};
use crate::peers::{Obvhs, Parry};
use crate::race::{Contender, Table, percent, race, race_all, rate};
use crate::rays::{Batch, LIFT};
use crate::{Options, Result, score};

const LARGE_TRIANGLES: usize = 10_000_000;
const QUALITIES: [Quality; 2] = [Quality::Medium, Quality::High];

pub fn random(options: &Options) -> Result<()> {
    let work = Work { name: "Closest hit, random rays", query: Query::Closest, goal: 2.0 };
    work.on_meshes(options, !options.quick, |scene| Ok(Batch::random(scene, options.rows)))
}

pub fn bounces(options: &Options) -> Result<()> {
    let work = Work { name: "Closest hit, diffuse bounces", query: Query::Closest, goal: 2.0 };
    work.on_meshes(options, false, |scene| Batch::bounces(scene, options.rows, LIFT))
}

pub fn camera(options: &Options) -> Result<()> {
    let work = Work { name: "Closest hit, camera rays", query: Query::Closest, goal: 1.25 };
    work.on_meshes(options, !options.quick, |scene| Batch::camera(scene, options.rows))
}

pub fn sun(options: &Options) -> Result<()> {
    let work = Work { name: "Closest hit, parallel rays", query: Query::Closest, goal: 1.25 };
    work.on_meshes(options, false, |scene| Batch::sun(scene, options.rows))
}

pub fn occlusion(options: &Options) -> Result<()> {
    let work = Work { name: "Any hit, random segments", query: Query::Any, goal: 1.5 };
    work.on_meshes(options, false, |scene| Ok(Batch::segments(scene, options.rows)))
}

pub fn shadow(options: &Options) -> Result<()> {
    let work = Work { name: "Any hit, a picture's shadows", query: Query::Any, goal: 1.5 };
    work.on_meshes(options, false, |scene| Batch::shadows(scene, options.rows))
}

pub fn spheres(options: &Options) -> Result<()> {
    let (mut table, device) =
        (table("Closest hit, random segments among atoms", false), embree::Device::new(1));
    for molecule in data::molecules(options)? {
        let scene = molecule.scene(&options.engine()?)?;
        let embree = QUALITIES.map(|it| device.molecule(&molecule, it));
        let batch = Batch::segments(&scene, options.rows);
        let heat =
            Heat { scene: &scene, embree: &embree, mesh: None, batch, query: Query::Closest };
        heat.run(options, &molecule.name, &mut table)?;
    }
    table.score("Segments among atoms", "Embree", 2.0);
    Ok(())
}

pub fn large(options: &Options) -> Result<()> {
    let Some(tile) = data::meshes(options)?
        .into_iter()
        .max_by_key(|mesh| (mesh.surveyed.is_none(), mesh.faces.len()))
    else {
        return Ok(());
    };
    let (mesh, device) = (tile.repeated(LARGE_TRIANGLES), embree::Device::new(1));
    let (scene, embree) =
        (mesh.scene(&options.engine()?)?, QUALITIES.map(|it| device.mesh(&mesh, it)));
    let mut table = table("Closest hit, random rays, 10 million triangles", false);
    let batch = Batch::random(&scene, options.rows);
    let heat = Heat { scene: &scene, embree: &embree, mesh: None, batch, query: Query::Closest };
    heat.run(options, &mesh.name, &mut table)?;
    table.score("10 million triangles, random rays", "Embree", 1.3);
    let (ours, theirs) = (scene.memory_bytes(), embree[0].bytes.min(embree[1].bytes));
    println!("\nbulkcast holds {} MB, and Embree {} MB.", ours / 1_000_000, theirs / 1_000_000);
    let memory = [(mesh.name, theirs as f64 / ours as f64)];
    score::record("10 million triangles, memory saved", "Embree", 1.0, &memory);
    Ok(())
}

/// A call for each ray, beside `rtcIntersect1` on the better of Embree's trees.
pub fn one(options: &Options) -> Result<()> {
    let mut table =
        Table::new("One random ray a call (Mray/s)", &["Scene", "bulkcast", "Embree", "× Embree"]);
    let (device, rows) = (embree::Device::new(1), (options.rows / 4).next_multiple_of(16));
    for mesh in data::meshes(options)? {
        let (scene, embree) =
            (mesh.scene(&options.engine()?)?, QUALITIES.map(|it| device.mesh(&mesh, it)));
        let (batch, mut hits) = (Batch::random(&scene, rows), Hits::default());
        let (mut ours, mut medium, mut high) =
            (vec![0.0; rows], vec![(0.0, 0); rows], vec![(0.0, 0); rows]);
        let times = race_all!(
            options.rounds,
            || {
                for (row, t) in ours.iter_mut().enumerate() {
                    let ray = Rays::new(batch.origins[row], batch.directions[row]);
                    scene.closest_into(&ray, &mut hits).expect("the ray is valid");
                    *t = hits.t().as_f32().expect("all input is f32")[0];
                }
            },
            || embree[0].cast(&batch, Query::Closest, Mode::SINGLE, &mut medium),
            || embree[1].cast(&batch, Query::Closest, Mode::SINGLE, &mut high),
        );
        differences("Embree", &ours, high.iter().map(|hit| hit.0))?;
        let best = times[1].min(times[2]);
        table.row(&mesh.name, &[rate(rows, times[0]), rate(rows, best)], best / times[0]);
    }
    table.score("One ray a call", "Embree", 0.5);
    Ok(())
}

/// A table with a row for each mesh.
struct Work {
    name: &'static str,
    query: Query,
    goal: f64,
}

impl Work {
    fn on_meshes(
        &self,
        options: &Options,
        all_peers: bool,
        rays: impl Fn(&Scene) -> Result<Batch>,
    ) -> Result<()> {
        let (mut table, device) = (table(self.name, all_peers), embree::Device::new(1));
        for mesh in data::meshes(options)? {
            let (scene, embree) =
                (mesh.scene(&options.engine()?)?, QUALITIES.map(|it| device.mesh(&mesh, it)));
            let heat = Heat {
                scene: &scene,
                embree: &embree,
                mesh: all_peers.then_some(&mesh),
                batch: rays(&scene)?,
                query: self.query,
            };
            heat.run(options, &mesh.name, &mut table)?;
        }
        table.score(self.name, "Embree", self.goal);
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
        let embree_hits = RefCell::new(vec![(0.0, 0); rows]);
        let embree = |(quality, mode): (usize, Mode)| -> Contender {
            let out = &embree_hits;
            Box::new(move || self.embree[quality].cast(batch, *query, mode, &mut out.borrow_mut()))
        };
        // Two rounds of all of Embree's modes pick the four that go on to the race.
        let modes: Vec<_> = Mode::all().flat_map(|mode| [(0, mode), (1, mode)]).collect();
        let trial = race(2, &mut modes.iter().copied().map(embree).collect::<Vec<_>>());
        let mut finalists: Vec<_> = trial.into_iter().zip(modes).collect();
        finalists.sort_by(|a, b| a.0.total_cmp(&b.0));
        finalists.truncate(4);

        let others = self
            .mesh
            .map(|mesh| Parry::new(mesh).map(|parry| (Obvhs::new(mesh), parry)))
            .transpose()?;
        let (mut obvhs_t, mut parry_t) = (vec![0.0; rows], vec![0.0; rows]);
        let mut contenders: Vec<Contender> = vec![Box::new(|| match query {
            Query::Closest => {
                scene.closest_into(&batch.rays(), &mut hits).expect("the rays are valid")
            }
            Query::Any => scene.any_into(&batch.rays(), &mut flags).expect("the rays are valid"),
        })];
        contenders.extend(finalists.iter().map(|&(_, mode)| embree(mode)));
        if let Some((obvhs, parry)) = &others {
            contenders.push(Box::new(|| obvhs.cast(batch, &mut obvhs_t)));
            contenders.push(Box::new(|| parry.cast(batch, &mut parry_t)));
        }
        let times = race(options.rounds, &mut contenders);
        drop(contenders);

        let (ours, report) = match query {
            Query::Closest => {
                (hits.t().as_f32().expect("all input is f32").to_vec(), hits.report())
            }
            Query::Any => (
                flags.iter().map(|&hit| if hit { -f32::INFINITY } else { f32::INFINITY }).collect(),
                flags.report(),
            ),
        };
        let wrong = differences("Embree", &ours, embree_hits.borrow().iter().map(|hit| hit.0))?;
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
