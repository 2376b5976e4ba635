//! `bulkcast pairs`.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use bulkcast::{Engine, Hits};
use clap::Args;

use crate::options::check_standard_input;
use crate::scene::{Faces, ModelOptions};
use crate::stream::{
    Answered, Column, HitColumns, PairTables, Plan, Query, RayOptions, Rows, Stats, StreamOptions,
};

#[derive(Args)]
pub struct Pairs {
    /// A table of ox oy oz dx dy dz, and optionally tmin tmax; a single row meets every primitive
    rays: PathBuf,
    /// A table of spheres, boxes, capsules or triangles, or a model; a single row meets every ray
    primitives: PathBuf,
    #[command(flatten)]
    options: RayOptions,
    #[command(flatten)]
    model: ModelOptions,
    /// Add the column face: a box's side, from 0 (-x) to 5 (+z)
    #[arg(long)]
    face: bool,
    #[command(flatten)]
    stream: StreamOptions,
}

impl Pairs {
    pub fn run(&self) -> Result<()> {
        check_standard_input([&*self.rays, &*self.primitives])?;
        self.stream.engine.run(|engine| {
            let output = self.stream.output.create()?;
            let rays = (&*self.rays, self.options, &self.stream.rows);
            let tables = PairTables::open(rays, (&self.primitives, &self.model))?;
            let precision = self.options.ends.precision(tables.precision());
            let plan = Plan { output, precision, build_time: Duration::ZERO };
            let columns = HitColumns::new(false, self.face.then_some(Faces::NONE));
            let query = FirstHits { engine, options: self.options, columns, hits: Hits::default() };
            self.stream.run(plan, tables, query)
        })
    }
}

struct FirstHits<'a> {
    engine: &'a Engine,
    options: RayOptions,
    columns: HitColumns<'a>,
    hits: Hits,
}

impl Query for FirstHits<'_> {
    type Input = PairTables;

    fn answer(&mut self, tables: &PairTables, _: usize, stats: &mut Stats) -> Result<Answered> {
        let rays = tables.rays(self.options).details(self.columns.details());
        (stats.time(|| self.engine.pairs_into(&rays, &tables.shapes(), &mut self.hits)))
            .map_err(|error| tables.locate(error))?;
        stats.record(self.hits.len(), self.hits.report());
        self.columns.update(&self.hits, tables.first_primitive())?;
        Ok(Answered::whole(self.hits.len()))
    }

    fn columns<'a>(&'a self, rows: Rows<'a>) -> Vec<Column<'a>> {
        self.columns.columns(rows, &self.hits)
    }
}
