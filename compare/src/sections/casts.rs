//! Rays against scenes, beside Embree at its best, obvhs and parry.

use std::cell::RefCell;

use bulkcast::{Answers, Hits, Scene};

use super::differences;
use crate::data::{self, Mesh};
use crate::embree::{self, Mode, Quality, Query};
use crate::peers::{Obvhs, Parry};
use crate::race::{Contender, Table, percent, race, rate};
use crate::rays::Batch;
use crate::{Options, Result};

const QUALITIES: [Quality; 2] = [Quality::Medium, Quality::High];

pub fn random(options: &Options) -> Result<()> {
    on_meshes(options, "Closest hit, random rays", Query::Closest, |scene| {
        Ok(Batch::random(scene, options.rows))
    })
}

pub fn camera(options: &Options) -> Result<()> {
    on_meshes(options, "Closest hit, camera rays", Query::Closest, |scene| {
        Batch::camera(scene, options.rows)
    })
}

pub fn shadow(options: &Options) -> Result<()> {
    on_meshes(options, "Any hit, random segments", Query::Any, |scene| {
        Ok(Batch::segments(scene, options.rows))
    })
}

pub fn spheres(options: &Options) -> Result<()> {
    let (mut table, device) =
        (table("Closest hit, random segments among atoms", false), embree::Device::new(1));
    for molecule in data::molecules(options)? {
        let scene = molecule.scene(&options.engine()?)?;
        let (embree, batch) = (
            QUALITIES.map(|it| device.molecule(&molecule, it)),
            Batch::segments(&scene, options.rows),
        );
        Heat { scene: &scene, embree: &embree, mesh: None, batch, query: Query::Closest }.run(
            options,
            &molecule.name,
            &mut table,
        )?;
    }
    table.print_mean();
    Ok(())
}

fn on_meshes(
    options: &Options,
    title: &str,
    query: Query,
    rays: impl Fn(&Scene) -> Result<Batch>,
) -> Result<()> {
    let all_peers = query == Query::Closest && !options.quick;
    let (mut table, device) = (table(title, all_peers), embree::Device::new(1));
    for mesh in data::meshes(options)? {
        let (scene, embree) =
            (mesh.scene(&options.engine()?)?, QUALITIES.map(|it| device.mesh(&mesh, it)));
        let heat = Heat {
            scene: &scene,
            embree: &embree,
            mesh: all_peers.then_some(&mesh),
            batch: rays(&scene)?,
            query,
        };
        heat.run(options, &mesh.name, &mut table)?;
    }
    table.print_mean();
    Ok(())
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
