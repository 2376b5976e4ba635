//! The flags that say what each row sees of a scene, and in which precision it is answered.

use std::ops::Range;

use anyhow::Result;
use bulkcast::{Engine, NONE, Precision};
use clap::Args;

use super::{Input, IntegerSource, Table};
use crate::options::{PerRow, per_row, usage};
use crate::scene::{Loaded, SceneFiles};

#[derive(Args)]
pub struct SceneOptions {
    /// See only the objects whose mask shares a bit with this number, or this column of the table
    #[arg(long, value_name = "N|COLUMN", value_parser = per_row)]
    mask: Option<PerRow>,
    /// See this world, and what is in all; needed if the scene has worlds
    #[arg(long, value_name = "N|COLUMN", value_parser = per_row)]
    world: Option<PerRow>,
    /// Pass through the primitive with this index
    #[arg(long, value_name = "N|COLUMN", value_parser = per_row)]
    ignore: Option<PerRow>,
    /// The object of the ignored primitive; without --ignore, pass through this whole object
    #[arg(long, value_name = "N|COLUMN", value_parser = per_row)]
    ignore_object: Option<PerRow>,
    /// The instance of the ignored primitive or object
    #[arg(long, value_name = "N|COLUMN", value_parser = per_row)]
    ignore_instance: Option<PerRow>,
    /// Give f32 results whatever the input; decisions are still those of the input
    #[arg(long)]
    f32: bool,
}

/// Where each of those flags takes its numbers from.
pub struct Visibility {
    pub mask: Option<IntegerSource>,
    pub world: Option<IntegerSource>,
    pub primitive: Option<IntegerSource>,
    pub object: Option<IntegerSource>,
    pub instance: Option<IntegerSource>,
}

impl SceneOptions {
    /// Selects the table's columns, and then loads the scene.
    pub fn load(
        &self,
        files: &SceneFiles,
        engine: &Engine,
        table: &mut Table,
    ) -> Result<(Loaded, Visibility)> {
        let [mask, world, primitive, object, instance] =
            self.flags().map(|it| table.select(it.as_ref()));
        let visibility = Visibility {
            mask: mask?,
            world: world?,
            primitive: primitive?,
            object: object?,
            instance: instance?,
        };
        if let Some(IntegerSource::Column(column)) = visibility.world {
            table.require(column);
        }
        let mut loaded = files.load(engine)?;
        self.check(&loaded)?;
        if self.f32 {
            loaded.scene = loaded.scene.with_precision(Precision::F32);
        }
        Ok((loaded, visibility))
    }

    fn check(&self, loaded: &Loaded) -> Result<()> {
        let refuse = |several, given, needed| {
            Err(usage(format!("in a scene of several {several}, --{given} needs --{needed}")))
        };
        let scene = &loaded.scene;
        if scene.object_count() > 1 && self.ignore_object.is_none() {
            if self.ignore.is_some() {
                return refuse("objects", "ignore", "ignore-object");
            }
            if self.ignore_instance.is_some() {
                return refuse("objects", "ignore-instance", "ignore-object");
            }
        }
        let has_several = |object| scene.instance_count(object) > Some(1);
        let may_have_several = match self.ignore_object {
            Some(PerRow::Value(object)) => has_several(object as usize),
            _ => (0..scene.object_count()).any(has_several),
        };
        if may_have_several && self.ignore.is_some() && self.ignore_instance.is_none() {
            return refuse("instances", "ignore", "ignore-instance");
        }
        loaded.check_world(self.world.is_some())
    }

    /// Those that give a number for each row.
    pub fn flags(&self) -> [&Option<PerRow>; 5] {
        [&self.mask, &self.world, &self.ignore, &self.ignore_object, &self.ignore_instance]
    }

    pub fn world(&self) -> Option<&PerRow> {
        self.world.as_ref()
    }

    /// That of the results, where the input has this one.
    pub fn precision(&self, input: Precision) -> Precision {
        if self.f32 { Precision::F32 } else { input }
    }
}

impl Visibility {
    /// Refuses an empty cell or -1 in the column of worlds.
    pub fn check(&self, table: &Table, rows: &Range<usize>) -> Result<()> {
        let Some(IntegerSource::Column(column)) = self.world else { return Ok(()) };
        match rows.clone().find(|&row| table.column(column)[row] == NONE && table.is_valid(row)) {
            Some(row) => {
                let cause = format_args!("world: the cell names no world{}", table.skip_hint());
                Err(table.row_error(row, cause))
            }
            None => Ok(()),
        }
    }
}

/// Gives the flags to the rays, points or movers of these rows of a table. Their methods are alike.
macro_rules! with_visibility {
    ($batch:expr, $visibility:expr, $table:expr, $rows:expr) => {{
        let (batch, given) = ($batch.skip_invalid($table.skips()), &$visibility);
        given.check($table, $rows)?;
        let [mask, world, primitive, object, instance] =
            [given.mask, given.world, given.primitive, given.object, given.instance]
                .map(|source| source.map(|it| $table.integers(it, $rows.clone())));
        let batch = mask.map_or(batch, |masks| batch.masks(masks));
        let batch = world.map_or(batch, |worlds| batch.worlds(worlds));
        let batch = instance.map_or(batch, |instances| batch.ignore_instances(instances));
        match (object, primitive) {
            (Some(objects), Some(primitives)) => batch.ignore_in(objects, primitives),
            (Some(objects), None) => batch.ignore_objects(objects),
            (None, Some(primitives)) => batch.ignore(primitives),
            (None, None) => batch,
        }
    }};
}
pub(crate) use with_visibility;
