//! The flags that say how a scene's files are read.

use std::path::Path;

use anyhow::Result;
use bulkcast::io::{self, Model, ModelReader};
use clap::{Arg, Args};

use crate::options::{column, not_negative};
use crate::{output, overwrite};

#[derive(Args, Clone, Default)]
pub struct ModelOptions {
    /// Read the scene's point clouds and tables of points as spheres of this radius
    #[arg(long, value_name = "R", value_parser = not_negative, allow_negative_numbers = true)]
    pub radius: Option<f64>,
    /// The columns to read from the scene's tables, in order: names, or numbers from 1
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',', value_parser = column)]
    pub scene_columns: Vec<String>,
}

/// Lets `--columns` stand for `--scene-columns`, in a command that reads no other table.
pub fn also_columns(scene_columns: Arg) -> Arg {
    scene_columns.visible_alias("columns")
}

impl ModelOptions {
    pub fn read(&self, path: &Path) -> Result<Model> {
        self.read_with(path, |reader| reader.read(path))
    }

    pub fn read_parts(&self, path: &Path) -> Result<Vec<io::Part>> {
        self.read_with(path, |reader| reader.read_parts(path))
    }

    fn read_with<T>(
        &self,
        path: &Path,
        read: impl FnOnce(&mut ModelReader) -> Result<T, io::Error>,
    ) -> Result<T> {
        overwrite::check_model(path)?;
        let mut reader = self.radius.into_iter().fold(ModelReader::new(), ModelReader::radius);
        if !self.scene_columns.is_empty() {
            reader = reader.columns(&self.scene_columns);
        }
        let content = read(&mut reader)?;
        reader.warnings().iter().for_each(output::warn);
        Ok(content)
    }
}
