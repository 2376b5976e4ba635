//! Every point in every direction, beside Embree on the written-out rays; and rays that start on a surface.

use std::cell::RefCell;

use bulkcast::{Answers, Exposure, ExposureQuery, Rays, Scene, directions};
use fastrand::Rng;
use glam::{DVec3, Vec3};

use super::casts::QUALITIES;
use crate::data::{self, Mesh};
use crate::embree::{self, Mode, Outputs, Query};
use crate::race::{Contender, Table, percent, race, race_all, rate};
use crate::rays::{Batch, Region, points_on_faces};
use crate::{Options, Result};

/// A city, a terrain and a part, unless others are chosen.
const SCENES: [&str; 3] = ["city", "terrain", "fandisk"];

/// The most rays that are written out. Embree's time for more is scaled from an even sample of them.
const MOST_WRITTEN: usize = 1 << 22;

/// The neighbouring rays that such a sample keeps together.
const RUN: usize = 1 << 13;

pub fn run(options: &Options) -> Result<()> {
    let mut meshes = data::meshes(options)?;
    if options.scenes.is_empty() && meshes.len() > 1 {
        meshes.retain(|mesh| SCENES.iter().any(|part| mesh.name.contains(part)));
    }
    for (points, directions) in [(100_000, 145), (1_000_000, 145), (2_000, 10_000)] {
        let name = format!("Exposure, {points} points × {directions} directions");
        let columns = [
            "Scene",
            "Open",
            "Embree differs",
            "bulkcast",
            "in `f64`",
            "Embree (best order and mode)",
            "× Embree",
        ];
        let mut table = Table::new(&format!("{name} (Mray/s)"), &columns);
        for mesh in &meshes {
            Sky::new(options, mesh, points, directions)?.race(options, &mut table)?;
        }
        table.score(&name, "Embree");
    }
    Ok(())
}

/// Points that are spread by area, in a random order, and the directions of the sky.
struct Sky<'a> {
    mesh: &'a Mesh,
    scene: Scene,
    points: Vec<[f32; 3]>,
    normals: Vec<[f32; 3]>,
    directions: Vec<[f32; 3]>,
}

fn singles(rows: &[[f64; 3]]) -> Vec<[f32; 3]> {
    rows.iter().map(|row| row.map(|it| it as f32)).collect()
}

fn doubles(rows: &[[f32; 3]]) -> Vec<[f64; 3]> {
    rows.iter().map(|row| row.map(f64::from)).collect()
}

fn shuffled<T>(mut rows: Vec<T>) -> Vec<T> {
    Rng::with_seed(11).shuffle(&mut rows);
    rows
}

/// The rows in the order of a k-d tree's leaves, which keeps every packet's together.
fn clustered(points: &[[f32; 3]]) -> Vec<usize> {
    fn split(rows: &mut [usize], points: &[[f32; 3]]) {
        let Some(middle) = rows.len().next_power_of_two().checked_div(2).filter(|&it| it >= 4)
        else {
            return;
        };
        let all = || rows.iter().map(|&row| Vec3::from(points[row]));
        let axis =
            (all().fold(Vec3::MIN, Vec3::max) - all().fold(Vec3::MAX, Vec3::min)).max_position();
        rows.select_nth_unstable_by(middle, |&a, &b| points[a][axis].total_cmp(&points[b][axis]));
        let (head, tail) = rows.split_at_mut(middle);
        split(head, points);
        split(tail, points);
    }
    let mut rows: Vec<_> = (0..points.len()).collect();
    split(&mut rows, points);
    rows
}

/// Written-out rays: those that leave on their normal's side, of a `share` of all.
struct Written {
    name: &'static str,
    batch: Batch,
    /// Each one's point and direction.
    pairs: Vec<(usize, usize)>,
    share: f64,
}

impl<'a> Sky<'a> {
    fn new(options: &Options, mesh: &'a Mesh, points: usize, directions: usize) -> Result<Self> {
        let scene = mesh.scene(&options.engine()?)?;
        let sample = scene.sample_points(points, 1)?;
        let [points, normals] =
            [&sample.points, &sample.normals].map(|rows| shuffled(singles(rows)));
        Ok(Self {
            mesh,
            scene,
            points,
            normals,
            directions: singles(&directions::hemisphere(directions, [0.0, 0.0, 1.0])?),
        })
    }

    fn written(&self, name: &'static str, pair: impl Fn(usize) -> (usize, usize)) -> Written {
        let faces = |&(point, at): &(usize, usize)| {
            Vec3::from(self.normals[point]).dot(self.directions[at].into()) > 0.0
        };
        let rays = self.points.len() * self.directions.len();
        let runs = (0..rays).step_by(RUN * rays.div_ceil(MOST_WRITTEN));
        let mut pairs: Vec<_> =
            runs.flat_map(|first| first..rays.min(first + RUN)).map(&pair).filter(faces).collect();
        pairs.truncate(pairs.len() / 16 * 16);
        let share = pairs.len() as f64 / (0..rays).map(pair).filter(faces).count() as f64;
        let lift = Region::of(&self.scene).lift();
        let ray = |&(point, at): &(usize, usize)| {
            (
                Vec3::from(self.points[point]) + lift * Vec3::from(self.normals[point]),
                self.directions[at].into(),
            )
        };
        Written { name, batch: Batch::of(pairs.iter().map(ray)), pairs, share }
    }

    fn race(&self, options: &Options, table: &mut Table) -> Result<()> {
        let (points, directions) = (clustered(&self.points), clustered(&self.directions));
        let (count, each) = (points.len(), directions.len());
        let orders = [
            self.written("by direction", |ray| (points[ray % count], ray / count)),
            self.written("by point", |ray| (points[ray / each], directions[ray % each])),
        ];
        let device = options.embree(1);
        let trees = QUALITIES.map(|quality| device.mesh(self.mesh, quality));
        let out =
            RefCell::new(Outputs::new(orders.iter().map(|it| it.batch.len()).max().unwrap_or(0)));
        let embree = |(order, tree, mode): (&Written, &embree::Scene, Mode), rows| {
            tree.cast_rows(&order.batch, rows, Query::Any, mode, &mut out.borrow_mut());
        };
        // Every eighth run of rays picks the two modes that go on to the race, for each order.
        let mut finalists = Vec::new();
        for order in &orders {
            let modes: Vec<_> = Mode::all(&order.batch)
                .flat_map(|mode| trees.each_ref().map(|it| (order, it, mode)))
                .collect();
            let runs = || {
                (0..order.batch.len())
                    .step_by(8 * RUN)
                    .map(|first| first..order.batch.len().min(first + RUN))
            };
            let trial =
                |&it| -> Contender { Box::new(move || runs().for_each(|rows| embree(it, rows))) };
            let mut ranked: Vec<_> = race(2, &mut modes.iter().map(trial).collect::<Vec<_>>())
                .into_iter()
                .zip(modes)
                .collect();
            ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
            finalists.extend(ranked[..2].iter().map(|it| it.1));
        }

        let wide_scene = options
            .engine()?
            .scene([bulkcast::Object::mesh(&doubles(&self.mesh.vertices), &self.mesh.faces)])?;
        let (wide, wide_directions) =
            (wide_scene.sample_points(count, 1)?, doubles(&self.directions));
        let [wide_points, wide_normals] = [wide.points, wide.normals].map(shuffled);
        let query =
            ExposureQuery::directions(&self.points, &self.directions).normals(&self.normals);
        let wide_query =
            ExposureQuery::directions(&wide_points, &wide_directions).normals(&wide_normals);
        let (mut light, mut wide_light) = (Exposure::default(), Exposure::default());
        let mut contenders: Vec<Contender> = vec![
            Box::new(|| self.scene.exposure_into(&query, &mut light).expect("it is valid")),
            Box::new(|| {
                wide_scene.exposure_into(&wide_query, &mut wide_light).expect("it is valid")
            }),
        ];
        contenders.extend(
            finalists
                .iter()
                .map(|&it| -> Contender { Box::new(move || embree(it, 0..it.0.batch.len())) }),
        );
        let times = race(options.rounds, &mut contenders);
        drop(contenders);
        let scaled = times[2..].iter().zip(&finalists).map(|(time, it)| (time / it.0.share, it));
        let (best, &chosen @ (order, _, mode)) =
            scaled.min_by(|a, b| a.0.total_cmp(&b.0)).expect("there are finalists");

        embree(chosen, 0..order.batch.len());
        let seen = self.scene.exposure(&query.visible(true))?;
        let (visible, blocked) = (seen.visible().unwrap_or_default(), &out.borrow().blocked);
        let wrong = order
            .pairs
            .iter()
            .zip(blocked)
            .filter(|&(&(point, at), &it)| visible[point * each + at] == it)
            .count();
        // The offset moves every shadow's edge.
        if 10 * wrong > order.pairs.len() {
            return Err(format!("Embree differs in {wrong} of {} rays", order.pairs.len()).into());
        }
        let (rays, open) =
            (count * each, light.counts().iter().map(|&it| it as usize).sum::<usize>());
        let cells = [
            format!("{}%", 100 * open / rays),
            percent(wrong, order.pairs.len()),
            rate(rays, times[0]),
            rate(rays, times[1]),
            format!("{} ({}, {mode})", rate(rays, best), order.name),
        ];
        table.row(&self.mesh.name, &cells, best / times[0]);
        Ok(())
    }
}

/// Rays to the sun from points that lie on the faces, beside our own from points that are lifted off them.
pub fn on_surface(options: &Options) -> Result<()> {
    let columns =
        ["Scene", "Refined", "Lifted", "On the surface", "in `f64`, × lifted", "× lifted"];
    let mut table = Table::new("Faces to the sun, with `start_on_surface` (Mray/s)", &columns);
    for mesh in data::meshes(options)? {
        let (engine, sun) = (options.engine()?, DVec3::new(0.4, 0.5, 0.75).normalize());
        let scenes = [
            mesh.scene(&engine)?,
            engine.scene([bulkcast::Object::mesh(&doubles(&mesh.vertices), &mesh.faces)])?,
        ];
        let lift = sun * f64::from(Region::of(&scenes[0]).lift());
        let wide: Vec<_> = points_on_faces(&mesh, options.rows).map(|at| at.to_array()).collect();
        let wide_lifted: Vec<_> =
            wide.iter().map(|&at| (DVec3::from(at) + lift).to_array()).collect();
        let (points, lifted) = (singles(&wide), singles(&wide_lifted));
        let [mut a, mut b, mut c, mut d] = std::array::from_fn(|_| Answers::default());
        let any = |scene: &Scene, rays: Rays, out: &mut _| {
            scene.any_into(&rays, out).expect("they are valid")
        };
        let times = race_all!(
            options.rounds,
            || any(&scenes[0], Rays::new(&lifted, sun.as_vec3().to_array()), &mut a),
            || any(
                &scenes[0],
                Rays::new(&points, sun.as_vec3().to_array()).start_on_surface(true),
                &mut b
            ),
            || any(&scenes[1], Rays::new(&wide_lifted, sun.to_array()), &mut c),
            || any(&scenes[1], Rays::new(&wide, sun.to_array()).start_on_surface(true), &mut d),
        );
        let cells = [
            percent(b.report().refined, options.rows),
            rate(options.rows, times[0]),
            rate(options.rows, times[1]),
            format!("{:.2}", times[2] / times[3]),
        ];
        table.row(&mesh.name, &cells, times[0] / times[1]);
    }
    table.print_mean();
    Ok(())
}
