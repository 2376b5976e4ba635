//! What `contains` and `nearest` share.

use std::path::PathBuf;
use std::time::Instant;

use anyhow::Result;
use bulkcast::io::Expect;
use bulkcast::{FillRule, PointQuery};
use clap::Args;

use crate::options::{PerRow, RuleName, per_row};
use crate::output;
use crate::scene::{Loaded, SceneFiles};
use crate::stream::{IntegerSource, Table};

#[derive(Args)]
pub struct PointOptions {
    #[command(flatten)]
    pub scene: SceneFiles,
    /// A table of x y z
    pub points: PathBuf,
    /// What makes a point inside a mesh
    #[arg(long, default_value = "even-odd")]
    rule: RuleName,
    /// See only the objects whose mask shares a bit with this number, or this column of POINTS
    #[arg(long, value_name = "N|COLUMN", value_parser = per_row)]
    mask: Option<PerRow>,
}

/// How a table's rows become a query.
pub struct Asker {
    rule: FillRule,
    mask: Option<IntegerSource>,
}

impl PointOptions {
    pub fn open(&self) -> Result<(Table, Asker)> {
        let mut table = Table::open(&self.points, Expect::Points)?;
        let mask = table.select(self.mask.as_ref())?;
        Ok((table, Asker { rule: self.rule.into(), mask }))
    }

    /// The check is made once for a scene, so its time counts as building.
    pub fn warn_if_open(&self, loaded: &mut Loaded) {
        let start = Instant::now();
        let is_closed = loaded.scene.is_closed();
        loaded.build_time += start.elapsed();
        if !is_closed {
            output::note(format_args!(
                "warning: {}: a mesh is not closed, so it has no true inside; points are judged by \
                 the crossings along +x",
                self.scene.name()
            ));
        }
    }
}

impl Asker {
    pub fn query<'a>(&self, table: &'a Table) -> PointQuery<'a> {
        let rows = 0..table.chunk().len();
        let query = PointQuery::new(table.chunk().points(0, &rows)).rule(self.rule);
        self.mask.map_or(query, |mask| query.masks(table.integers(mask, rows)))
    }
}
