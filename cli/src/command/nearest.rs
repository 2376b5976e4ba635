//! `bulkcast nearest`.

use anyhow::Result;
use bulkcast::io::Values;
use bulkcast::{NONE, NearestPoints, Precision};
use clap::Args;

use super::points::{Asker, PointOptions};
use crate::memory::refill;
use crate::options::limit;
use crate::scene::{LabelColumns, Loaded};
use crate::stream::{
    Answered, Column, Plan, Query, Rows, Stats, StreamOptions, Table, float_columns,
    instance_column,
};

#[derive(Args)]
pub struct Nearest {
    #[command(flatten)]
    options: PointOptions,
    /// Make the distance negative inside
    #[arg(long)]
    signed: bool,
    /// Find nothing for a point that is farther than this from every surface
    #[arg(long, value_name = "D", value_parser = limit, allow_negative_numbers = true)]
    max_distance: Option<f64>,
    /// Add the column face: the file's own polygon
    #[arg(long)]
    face: bool,
    #[command(flatten)]
    stream: StreamOptions,
}

impl Nearest {
    pub fn run(&self) -> Result<()> {
        self.options.scene.check([self.options.points.as_path()])?;
        self.stream.engine.run(|engine| {
            let output = self.stream.output.create()?;
            let (table, mut loaded, asker) = self.options.open(engine, &self.stream.rows)?;
            if self.signed {
                self.options.warn_of_meshes(&mut loaded)?;
            }
            let precision = match self.max_distance {
                Some(_) => Precision::F64,
                None => loaded.scene.precision().max(table.precision()),
            };
            let precision = self.options.seen.precision(precision);
            let plan = Plan { output, precision, build_time: loaded.build_time };
            let (nearest, is_found, faces) = Default::default();
            let query = Search {
                flags: self,
                loaded: &loaded,
                asker,
                nearest,
                is_found,
                faces,
                labels: loaded.label_columns(),
            };
            self.stream.run(plan, table, query)
        })
    }
}

struct Search<'a> {
    flags: &'a Nearest,
    loaded: &'a Loaded,
    asker: Asker,
    nearest: NearestPoints,
    is_found: Vec<bool>,
    faces: Vec<u32>,
    labels: Option<LabelColumns<'a>>,
}

impl Query for Search<'_> {
    type Input = Table;

    fn answer(&mut self, table: &Table, _: usize, stats: &mut Stats) -> Result<Answered> {
        let Self { flags, loaded, nearest, .. } = self;
        let query = self.asker.query(table)?.signed(flags.signed);
        let query = flags.max_distance.map_or(query, |limit| query.max_distance(limit));
        (stats.time(|| loaded.scene.nearest_into(query, nearest)))
            .map_err(|error| table.locate(error, 0))?;
        stats.record(nearest.len(), nearest.report());
        refill(
            &mut self.is_found,
            nearest.primitives().iter().map(|&primitive| primitive != NONE),
        )?;
        if flags.face {
            let found = nearest.objects().iter().zip(nearest.primitives());
            refill(&mut self.faces, found.map(|(&object, &at)| loaded.faces.of(object, at)))?;
        }
        if let Some(labels) = &mut self.labels {
            labels.update(Some(nearest.objects()), nearest.instances(), nearest.primitives())?;
        }
        Ok(Answered::whole(nearest.len()))
    }

    fn columns<'a>(&'a self, rows: Rows<'a>) -> Vec<Column<'a>> {
        let distances = Values::floats(self.nearest.distances(), 1, 0);
        // Beyond the limit, an infinite distance still tells the side.
        let keeps_sign = self.flags.signed && self.flags.max_distance.is_some();
        let mut columns = vec![
            ("point", rows.numbers()),
            (
                "distance",
                if keeps_sign {
                    rows.if_valid(distances)
                } else {
                    distances.only_where(&self.is_found)
                },
            ),
            ("primitive", Values::indices(self.nearest.primitives())),
        ];
        columns.extend(float_columns(["x", "y", "z"], self.nearest.points()));
        if self.loaded.scene.object_count() > 1 {
            columns.push(("object", Values::indices(self.nearest.objects())));
        }
        if self.flags.face {
            columns.push(("face", Values::indices(&self.faces)));
        }
        columns.extend(instance_column(&self.loaded.scene, self.nearest.instances()));
        columns.extend(self.labels.iter().flat_map(LabelColumns::columns));
        columns
    }
}
