//! `bulkcast cast`.

use std::iter::repeat_n;
use std::ops::Range;
use std::path::PathBuf;

use anyhow::Result;
use bulkcast::io::Values;
use bulkcast::{Answers, Crossings, Floats, Hits, Rays, Report, Scene};
use clap::Args;

use crate::memory::{collect, refill};
use crate::options::{RayQuery, usage};
use crate::scene::{LabelColumns, SceneFiles};
use crate::stream::{
    Answered, CHUNK_ROWS, Column, HitColumns, Input, Plan, Query, RayOptions, Rows, SceneOptions,
    Stats, StreamOptions, Table, Visibility, float_columns, instance_column, with_visibility,
};

#[derive(Args)]
pub struct Cast {
    #[command(flatten)]
    scene: SceneFiles,
    /// A table of ox oy oz dx dy dz, and optionally tmin tmax; with --from, --to or --direction, of points
    rays: PathBuf,
    /// What to ask of each ray
    #[arg(long, default_value = "closest")]
    query: RayQuery,
    #[command(flatten)]
    options: RayOptions,
    #[command(flatten)]
    seen: SceneOptions,
    /// Add the column face: the file's own polygon, or a box's side from 0 (-x) to 5 (+z)
    #[arg(long)]
    face: bool,
    /// Add the columns ox oy oz: a point just before the hit, to start the next ray from
    #[arg(long)]
    bounce: bool,
    #[command(flatten)]
    stream: StreamOptions,
}

impl Cast {
    pub fn run(&self) -> Result<()> {
        self.scene.check([self.rays.as_path()])?;
        if self.face && matches!(self.query, RayQuery::Any | RayQuery::Count) {
            return Err(usage("--face needs --query closest or all"));
        }
        if self.bounce && self.query != RayQuery::Closest {
            return Err(usage("--bounce needs --query closest"));
        }
        self.stream.engine.run(|engine| {
            let output = self.stream.output.create()?;
            let mut table = self.stream.rows.open(&self.rays, self.options.expect())?;
            self.stream.rows.read.warn_of_unread(&table, self.options.ends);
            let (loaded, visibility) = self.seen.load(&self.scene, engine, &mut table)?;
            let (scene, has_objects) = (&loaded.scene, loaded.scene.object_count() > 1);
            let caster =
                Caster { scene, options: self.options, visibility, labels: loaded.label_columns() };
            let of_rays = self.options.ends.precision(table.precision());
            let precision = self.seen.precision(scene.precision().max(of_rays));
            let plan = Plan { output, precision, build_time: loaded.build_time };
            let columns = HitColumns::new(has_objects, self.face.then_some(&loaded.faces));
            match self.query {
                RayQuery::Closest => {
                    let (hits, origins) = (Hits::default(), self.bounce.then(Floats::default));
                    self.stream.run(plan, table, Closest { caster, columns, hits, origins })
                }
                RayQuery::Any => self.stream.run(plan, table, Any(caster, Answers::default())),
                RayQuery::Count => self.stream.run(plan, table, Count(caster, Answers::default())),
                RayQuery::All => {
                    let (counts, crossings, rays) = Default::default();
                    self.stream.run(plan, table, All { caster, columns, counts, crossings, rays })
                }
            }
        })
    }
}

/// The scene, and how a table's rows become rays at it.
struct Caster<'a> {
    scene: &'a Scene,
    options: RayOptions,
    visibility: Visibility,
    labels: Option<LabelColumns<'a>>,
}

const SELF_HITS: &str = "many rays hit the very surface that they start or end on; give --start-on-surface for rays that \
    start on one, and --end-on-surface for segments that end on one (or --start-on-surface=off to keep such hits)";

impl Caster<'_> {
    fn record(&self, rows: usize, report: Report, stats: &mut Stats) {
        stats.warn_once(report.self_hits && !self.options.settle_surfaces(), SELF_HITS);
        stats.record(rows, report);
    }

    fn label(&mut self, hits: &Hits) -> Result<()> {
        self.labels
            .iter_mut()
            .try_for_each(|it| it.update(hits.objects(), hits.instances(), hits.primitives()))
    }

    /// The last columns of the hits that have been [labelled](Self::label).
    fn last_columns<'a>(&'a self, hits: &'a Hits) -> impl Iterator<Item = Column<'a>> {
        instance_column(self.scene, hits.instances())
            .into_iter()
            .chain(self.labels.iter().flat_map(LabelColumns::columns))
    }

    /// Times `query` on some rows of the chunk, and places its error in the file.
    fn cast<T>(
        &self,
        table: &Table,
        rows: Range<usize>,
        stats: &mut Stats,
        query: impl FnOnce(&Scene, &Rays) -> bulkcast::Result<T>,
    ) -> Result<T> {
        let rays = self.options.rays(table.chunk(), &rows);
        let rays = with_visibility!(rays, self.visibility, table, &rows);
        stats.time(|| query(self.scene, &rays)).map_err(|error| table.locate(error, rows.start))
    }
}

struct Closest<'a> {
    caster: Caster<'a>,
    columns: HitColumns<'a>,
    hits: Hits,
    /// `Some` if bounce origins are wanted: a point for each row, NaN where there is none.
    origins: Option<Floats>,
}

impl Query for Closest<'_> {
    type Input = Table;

    fn answer(&mut self, table: &Table, _: usize, stats: &mut Stats) -> Result<Answered> {
        let rows = table.chunk().len();
        let bounces = self.caster.cast(table, 0..rows, stats, |scene, rays| {
            scene.closest_into(&rays.details(self.columns.details()), &mut self.hits)?;
            self.origins.as_ref().map(|_| scene.bounce_origins(rays, &self.hits)).transpose()
        })?;
        if let Some(bounces) = bounces {
            let mut by_row = collect(repeat_n([f64::NAN; 3], rows))?;
            bounces.iter().for_each(|(row, point)| by_row[row] = point);
            self.origins = Some(Floats::F64(by_row.into_flattened()));
        }
        self.caster.record(rows, self.hits.report(), stats);
        self.columns.update(&self.hits, 0)?;
        self.caster.label(&self.hits)?;
        Ok(Answered::whole(rows))
    }

    fn columns<'a>(&'a self, rows: Rows<'a>) -> Vec<Column<'a>> {
        let mut columns = self.columns.columns(rows, &self.hits);
        columns.extend(self.origins.iter().flat_map(|it| float_columns(["ox", "oy", "oz"], it)));
        columns.extend(self.caster.last_columns(&self.hits));
        columns
    }
}

struct Any<'a>(Caster<'a>, Answers<bool>);

impl Query for Any<'_> {
    type Input = Table;

    fn answer(&mut self, table: &Table, _: usize, stats: &mut Stats) -> Result<Answered> {
        let (Self(caster, answers), rows) = (self, table.chunk().len());
        caster.cast(table, 0..rows, stats, |scene, rays| scene.any_into(rays, answers))?;
        caster.record(rows, answers.report(), stats);
        Ok(Answered::whole(rows))
    }

    fn columns<'a>(&'a self, rows: Rows<'a>) -> Vec<Column<'a>> {
        vec![("ray", rows.numbers()), ("hit", rows.if_valid(Values::flags(&self.1)))]
    }
}

struct Count<'a>(Caster<'a>, Answers<u32>);

impl Query for Count<'_> {
    type Input = Table;

    fn answer(&mut self, table: &Table, _: usize, stats: &mut Stats) -> Result<Answered> {
        let (Self(caster, counts), rows) = (self, table.chunk().len());
        caster.cast(table, 0..rows, stats, |scene, rays| scene.count_into(rays, counts))?;
        caster.record(rows, counts.report(), stats);
        Ok(Answered::whole(rows))
    }

    fn columns<'a>(&'a self, rows: Rows<'a>) -> Vec<Column<'a>> {
        vec![("ray", rows.numbers()), ("count", rows.if_valid(Values::indices(&self.1)))]
    }
}

/// Counts a chunk's crossings first, and then lists those of as many rays as fit a chunk.
struct All<'a> {
    caster: Caster<'a>,
    columns: HitColumns<'a>,
    counts: Answers<u32>,
    crossings: Crossings,
    /// The ray of each crossing.
    rays: Vec<i64>,
}

impl Query for All<'_> {
    type Input = Table;

    fn answer(&mut self, table: &Table, start: usize, stats: &mut Stats) -> Result<Answered> {
        let Self { caster, columns, counts, crossings, rays } = self;
        let rows = table.chunk().len();
        if start == 0 {
            caster.cast(table, 0..rows, stats, |scene, rays| scene.count_into(rays, counts))?;
        }
        let mut total = 0;
        let is_too_many = |&ray: &usize| {
            total += counts[ray] as usize;
            total > CHUNK_ROWS && ray > start
        };
        let end = (start..rows).find(is_too_many).unwrap_or(rows);
        caster.cast(table, start..end, stats, |scene, rays| {
            scene.all_into(&rays.details(columns.details()), crossings)
        })?;
        caster.record(end - start, crossings.report(), stats);
        columns.update(crossings.hits(), 0)?;
        caster.label(crossings.hits())?;
        let numbers = (table.rows().start.cast_signed() + start as i64..).zip(&counts[start..end]);
        refill(rays, numbers.flat_map(|(ray, &count)| repeat_n(ray, count as usize)))?;
        Ok(Answered { end, output_rows: rays.len() })
    }

    fn columns<'a>(&'a self, _: Rows<'a>) -> Vec<Column<'a>> {
        let hits = self.crossings.hits();
        let mut columns = self.columns.columns(Rows::default(), hits);
        columns[0].1 = Values::integers(&self.rays);
        columns.extend(self.caster.last_columns(hits));
        columns
    }

    fn input_rows(&self) -> Option<&[i64]> {
        Some(&self.rays)
    }
}
