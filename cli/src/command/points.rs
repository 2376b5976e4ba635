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
use crate::stream::{RowOptions, SceneOptions, Table, Visibility, with_visibility};

#[derive(Args)]
pub struct PointOptions {
    #[command(flatten)]
    pub scene: SceneFiles,
    /// A table of x y z, or a point cloud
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
    pub fn open(&self, engine: &Engine, rows: &RowOptions) -> Result<(Table, Loaded, Asker)> {
        let mut table = rows.open(&self.points, Expect::Points)?;
        let (loaded, visibility) = self.seen.load(&self.scene, engine, &mut table)?;
        Ok((table, loaded, Asker { rule: self.rule.into(), visibility }))
    }

    pub fn warn_of_meshes(&self, loaded: &mut Loaded) -> Result<()> {
        warn_of_meshes(&self.scene, loaded, self.rule.into())
    }
}

/// Warns if a mesh does not suit the rule. The check is made once for a scene, so its time counts as building.
pub fn warn_of_meshes(files: &SceneFiles, loaded: &mut Loaded, rule: FillRule) -> Result<()> {
    let (start, scene) = (Instant::now(), &loaded.scene);
    let is_inconsistent = || -> Result<bool> {
        for object in 0..scene.object_count() {
            if scene.try_edge_counts(object)?.is_some_and(|it| it.inconsistent > 0) {
                return Ok(true);
            }
        }
        Ok(false)
    };
    let warning = match rule {
        FillRule::Winding => is_inconsistent()?.then_some(
            "a mesh has neighbouring triangles that face opposite ways, so its winding number does not tell inside from \
             outside; orient them consistently",
        ),
        _ => (!scene.try_is_closed()?).then_some(
            "a mesh is not closed, so it has no true inside; points are judged by the crossings along +x, but \
             --rule winding is made for such meshes",
        ),
    };
    loaded.build_time += start.elapsed();
    if let Some(warning) = warning {
        output::warn(format_args!("{}: {warning}", files.name()));
    }
    Ok(())
}

impl Asker {
    pub fn query<'a>(&self, table: &'a Table) -> Result<PointQuery<'a>> {
        let rows = 0..table.chunk().len();
        let query = PointQuery::new(table.chunk().points(0, &rows)).rule(self.rule);
        Ok(with_visibility!(query, self.visibility, table, &rows))
    }
}
