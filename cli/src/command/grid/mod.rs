//! `bulkcast grid`.

mod files;
mod lattice;

use std::path::PathBuf;

use anyhow::{Context, Result};
use bulkcast::{Containment, Engine, Floats, Monitor, NearestPoints, PointQuery, Precision, Scene};
use clap::Args;
use indicatif::HumanCount;

use super::points::warn_of_meshes;
use crate::memory::reserve;
use crate::options::{EngineOptions, PerRow, RuleName, finite, not_negative, usage};
use crate::output;
use crate::progress::Progress;
use crate::scene::{SceneFiles, extension};
use crate::stream::{SceneOptions, Stats, Table, with_visibility};
use files::{Field, Files};
use lattice::{Lattice, LatticeOptions};

/// The distances of about this many points are found at a time, in a multiple of this many layers along x.
const SLAB_POINTS: usize = 1 << 22;
const SLAB_LAYERS: usize = 32;

#[derive(Args)]
#[command(mut_arg("scene_columns", crate::scene::also_columns))]
pub struct Grid {
    #[command(flatten)]
    scene: SceneFiles,
    /// A file to write: .npy, .vti for ParaView, or a .png of a slice; may be repeated
    #[arg(short, long, value_name = "OUT", required = true)]
    output: Vec<PathBuf>,
    /// Write signed distances, negative inside, in place of occupancy
    #[arg(long, alias = "signed")]
    distance: bool,
    /// Clamp the distances to this, which saves time
    #[arg(long, value_name = "D", value_parser = not_negative, requires = "distance", allow_negative_numbers = true)]
    max_distance: Option<f64>,
    #[command(flatten)]
    lattice: LatticeOptions,
    /// The layer that a picture shows: an axis, and a coordinate on it [default: the middle along z]
    #[arg(long, value_name = "x|y|z[=AT]", value_parser = slice)]
    slice: Option<(usize, Option<f64>)>,
    /// What makes a point inside a mesh
    #[arg(long, default_value = "even-odd")]
    rule: RuleName,
    #[command(flatten)]
    seen: SceneOptions,
    #[command(flatten)]
    engine: EngineOptions,
    /// End standard error with a line of JSON: backend, build_seconds, query_seconds, refined and host_finished
    #[arg(long)]
    stats: bool,
}

fn slice(text: &str) -> Result<(usize, Option<f64>), String> {
    let (axis, at) = text.split_once('=').map_or((text, None), |(axis, at)| (axis, Some(at)));
    let axis = ["x", "y", "z"]
        .iter()
        .position(|&it| it == axis)
        .ok_or("expected x, y or z, and perhaps =AT")?;
    Ok((axis, at.map(finite).transpose()?))
}

impl Grid {
    pub fn run(&self) -> Result<()> {
        self.scene.check(None)?;
        if self.seen.flags().into_iter().any(|it| matches!(it, Some(PerRow::Column(_)))) {
            return Err(usage(
                "a grid has no columns, so masks, worlds and what to ignore must be numbers",
            ));
        }
        if self.slice.is_some() && self.output.iter().all(|it| extension(it) != "png") {
            return Err(usage("--slice chooses the layer of a picture, but no output is a .png"));
        }
        self.engine.run(|engine| self.run_on(engine))
    }

    fn run_on(&self, engine: &Engine) -> Result<()> {
        let (files, mut table) = (Files::create(&self.output)?, Table::empty("the grid")?);
        let (mut loaded, visibility) = self.seen.load(&self.scene, engine, &mut table)?;
        let lattice = self.lattice.around(loaded.scene.bounds())?;
        let layer = lattice.layer(self.slice.unwrap_or((2, None)))?;
        warn_of_meshes(&self.scene, &mut loaded, self.rule.into())?;
        let distances = self.room_for_distances(&lattice).with_context(|| lattice.description())?;
        let ([xs, ys, zs], monitor) = (&lattice.axes()?, &Monitor::new());
        let query = |xs| {
            let query = PointQuery::grid(xs, ys, zs).rule(self.rule.into()).monitor(monitor);
            Ok(with_visibility!(query, visibility, &table, &(0..0)))
        };
        let (mut stats, total) =
            (Stats::new(loaded.build_time), (lattice.len() as u64) << u8::from(self.distance));
        let show = |progress: &mut Progress| {
            progress.set(monitor.done(), Some(total), || {
                format!("{} points", HumanCount(lattice.len() as u64))
            });
        };
        let field = Progress::new(true)
            .during(show, || self.answer(&loaded.scene, (xs, &query), distances, &mut stats))
            .with_context(|| lattice.description())?;
        files.write(&lattice, &field, layer)?;
        output::note(lattice.description());
        if self.stats {
            output::note(stats.to_json());
        }
        Ok(())
    }

    /// Any that are wanted get their memory before the long work.
    fn room_for_distances(&self, lattice: &Lattice) -> Result<Option<Floats>> {
        fn room<T>(len: usize) -> Result<Vec<T>> {
            let mut all = Vec::new();
            reserve(&mut all, len, "distances").map(|()| all)
        }
        let room = || match self.seen.precision(Precision::F64) {
            Precision::F32 => room(lattice.len()).map(Floats::F32),
            Precision::F64 => room(lattice.len()).map(Floats::F64),
        };
        self.distance.then(room).transpose()
    }

    /// `query` gives the points of the layers at some of these `xs`.
    fn answer<'a>(
        &self,
        scene: &Scene,
        (xs, query): (&'a [f64], &dyn Fn(&'a [f64]) -> Result<PointQuery<'a>>),
        distances: Option<Floats>,
        stats: &mut Stats,
    ) -> Result<Field> {
        let whole = query(xs)?;
        let places = stats.time(|| scene.contains(whole))?;
        stats.record(places.len(), places.report());
        let Some(mut distances) = distances else { return Ok(Field::Occupancy(places.into_vec())) };
        let (layer, most) = (places.len() / xs.len(), self.max_distance.unwrap_or(f64::INFINITY));
        let (mut nearest, mut places) = (NearestPoints::default(), &places[..]);
        for xs in xs.chunks(SLAB_POINTS.div_ceil(layer).next_multiple_of(SLAB_LAYERS)) {
            let slab = query(xs)?.max_distance(most);
            stats.time(|| scene.nearest_into(slab, &mut nearest))?;
            stats.record(0, nearest.report());
            let signed = places.split_off(..nearest.len()).into_iter().flatten().enumerate().map(
                |(row, &place)| {
                    let distance = nearest.distances().get(row).map_or(most, |it| it.min(most));
                    if place == Containment::Inside { -distance } else { distance }
                },
            );
            match &mut distances {
                Floats::F32(all) => all.extend(signed.map(|it| it as f32)),
                Floats::F64(all) => all.extend(signed),
            }
        }
        Ok(Field::Distance(distances))
    }
}
