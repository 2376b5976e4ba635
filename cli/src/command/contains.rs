//! `bulkcast contains`.

use anyhow::Result;
use bulkcast::io::Values;
use bulkcast::{Answers, Containment, Nearness, Scene};
use clap::Args;

use super::points::{Asker, PointOptions};
use crate::memory::refill;
use crate::options::nearness;
use crate::stream::{Answered, Column, Plan, Query, Rows, Stats, StreamOptions, Table};

#[derive(Args)]
pub struct Contains {
    #[command(flatten)]
    options: PointOptions,
    /// Leave out each sphere, box, capsule or mesh whose surface is within D of the point [default: its rounding]
    #[arg(long, value_name = "D", value_parser = nearness)]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "on")]
    ignore_surface: Option<Nearness<'static>>,
    #[command(flatten)]
    stream: StreamOptions,
}

impl Contains {
    pub fn run(&self) -> Result<()> {
        self.options.scene.check([self.options.points.as_path()])?;
        self.stream.engine.run(|engine| {
            let output = self.stream.output.create()?;
            let (table, mut loaded, asker) = self.options.open(engine, &self.stream.rows)?;
            self.options.warn_of_meshes(&mut loaded)?;
            let plan = Plan { output, precision: table.precision(), build_time: loaded.build_time };
            let (places, inside, on_surface) = Default::default();
            let ignore_surface = self.ignore_surface.unwrap_or_default();
            let query =
                Places { scene: &loaded.scene, asker, ignore_surface, places, inside, on_surface };
            self.stream.run(plan, table, query)
        })
    }
}

struct Places<'a> {
    scene: &'a Scene,
    asker: Asker,
    ignore_surface: Nearness<'static>,
    places: Answers<Containment>,
    inside: Vec<bool>,
    on_surface: Vec<bool>,
}

impl Query for Places<'_> {
    type Input = Table;

    fn answer(&mut self, table: &Table, _: usize, stats: &mut Stats) -> Result<Answered> {
        let query = self.asker.query(table)?.ignore_surface(self.ignore_surface);
        (stats.time(|| self.scene.contains_into(query, &mut self.places)))
            .map_err(|error| table.locate(error, 0))?;
        stats.record(self.places.len(), self.places.report());
        refill(&mut self.inside, self.places.iter().map(|place| place.is_contained()))?;
        refill(&mut self.on_surface, self.places.iter().map(|&it| it == Containment::OnSurface))?;
        Ok(Answered::whole(self.places.len()))
    }

    fn columns<'a>(&'a self, rows: Rows<'a>) -> Vec<Column<'a>> {
        vec![
            ("point", rows.numbers()),
            ("inside", rows.if_valid(Values::flags(&self.inside))),
            ("on_surface", rows.if_valid(Values::flags(&self.on_surface))),
        ]
    }
}
