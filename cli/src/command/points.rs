//! What `contains` and `nearest` share.

use std::path::PathBuf;
use std::time::Instant;

use anyhow::Result;
use bulkcast::io::Expect;
use bulkcast::{Engine, FillRule, PointQuery};
use clap::Args;

use crate::options::RuleName;
use crate::output;
use crate::scene::{Loaded, SceneFiles};
use crate::stream::{SceneOptions, Table, Visibility, with_visibility};

#[derive(Args)]
pub struct PointOptions {
    #[command(flatten)]
    pub scene: SceneFiles,
    /// A table of x y z
    pub points: PathBuf,
    /// What makes a point inside a mesh
    #[arg(long, default_value = "even-odd")]
    rule: RuleName,
    #[command(flatten)]
    pub seen: SceneOptions,
}

/// How a table's rows become a query.
pub struct Asker {
    rule: FillRule,
    visibility: Visibility,
}

impl PointOptions {
    pub fn open(&self, engine: &Engine) -> Result<(Table, Loaded, Asker)> {
        let mut table = Table::open(&self.points, Expect::Points)?;
        let (loaded, visibility) = self.seen.load(&self.scene, engine, &mut table)?;
        Ok((table, loaded, Asker { rule: self.rule.into(), visibility }))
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
    pub fn query<'a>(&self, table: &'a Table) -> Result<PointQuery<'a>> {
        let rows = 0..table.chunk().len();
        let query = PointQuery::new(table.chunk().points(0, &rows)).rule(self.rule);
        Ok(with_visibility!(query, self.visibility, table, &rows))
    }
}
