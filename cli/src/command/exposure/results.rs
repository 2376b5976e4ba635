//! The outputs of `bulkcast exposure`. Tables are written as the answers come, and the others at the end.

use std::io::{IsTerminal, stdout};
use std::path::PathBuf;

use anyhow::{Result, bail};
use bulkcast::io::{Output, TableFormat, TableWriter, Values};
use bulkcast::{Floats, Precision, Scene, SurfacePoints};

use super::ply;
use crate::output;
use crate::picture::{self, View};
use crate::scene::extension;
use crate::stream::{Column, table_writer, write};
use crate::vector::Vec3;

/// The outputs, which are opened before the long work.
#[derive(Default)]
pub struct Files {
    tables: Vec<(Output, TableFormat)>,
    meshes: Vec<Output>,
    pictures: Vec<Output>,
}

/// All answers, if a mesh or a picture needs them.
#[derive(Default)]
pub struct Kept {
    /// Those of a table.
    pub points: Vec<Vec3>,
    pub counts: Vec<u32>,
    pub totals: Vec<f64>,
}

pub struct Results {
    files: Files,
    writers: Vec<TableWriter>,
    kept: Kept,
    rows: u64,
}

impl Files {
    pub fn create(paths: &[PathBuf]) -> Result<Self> {
        let mut files = Self::default();
        output::check_distinct(paths)?;
        for path in paths {
            match (TableFormat::for_path(path), extension(path).as_str()) {
                (Ok(TableFormat::Ply), _) => files.meshes.push(output::create(path)?),
                (_, "png") => files.pictures.push(picture::create(path)?),
                (Ok(format), _) => files.tables.push((output::create(path)?, format)),
                (Err(_), _) => bail!(
                    "{}: an exposure can be written only as .csv, .npy, .ply or .png",
                    path.display()
                ),
            }
        }
        Ok(files)
    }

    pub fn has_picture(&self) -> bool {
        !self.pictures.is_empty()
    }

    /// Whether rows will scroll by on a terminal.
    pub fn are_shown(&self) -> bool {
        stdout().is_terminal()
            && self.tables.iter().any(|(output, _)| output.temporary_path().is_none())
    }

    pub fn begin(mut self, precision: Precision) -> Result<Results> {
        let none = Floats::default();
        let writers = self
            .tables
            .drain(..)
            .map(|table| table_writer(table, &columns(0, &[], &none), precision));
        Ok(Results {
            writers: writers.collect::<Result<_>>()?,
            files: self,
            kept: Kept::default(),
            rows: 0,
        })
    }
}

fn columns<'a>(first: u64, counts: &'a [u32], totals: &'a Floats) -> [Column<'a>; 3] {
    [
        ("point", Values::sequence(first)),
        ("count", Values::indices(counts)),
        ("total", Values::floats(totals, 1, 0)),
    ]
}

impl Results {
    pub fn push(
        &mut self,
        points: impl Iterator<Item = Vec3>,
        counts: &[u32],
        totals: &Floats,
    ) -> Result<()> {
        let columns = columns(self.rows, counts, totals);
        let keeps = self.files.has_picture() || !self.files.meshes.is_empty();
        for at in (0..self.writers.len()).rev() {
            match write(&mut self.writers[at], counts.len(), &columns) {
                // A reader that has seen enough does not stop the other outputs.
                Err(error)
                    if output::is_broken_pipe(&error) && (keeps || self.writers.len() > 1) =>
                {
                    drop(self.writers.remove(at))
                }
                written => written?,
            }
        }
        self.rows += counts.len() as u64;
        if keeps {
            self.kept.points.extend(points);
            self.kept.counts.extend(counts);
            self.kept.totals.extend((0..counts.len()).filter_map(|row| totals.get(row)));
        }
        Ok(())
    }

    /// Each file appears whole or not at all. A picture needs a `view`.
    pub fn finish(
        self,
        scene: &Scene,
        faces: Option<&SurfacePoints>,
        view: Option<&View>,
    ) -> Result<()> {
        let Self { files: Files { mut meshes, pictures, .. }, writers, kept, .. } = self;
        let picture = view.map(|view| match faces {
            Some(faces) => picture::draw_faces(scene, view, faces, &kept.totals),
            None => picture::draw_points(scene, view, &kept.points, &kept.totals),
        });
        let picture = picture.transpose()?;
        for output in &mut meshes {
            match faces {
                Some(faces) => ply::write_faces(output, scene, faces, &kept)?,
                None => ply::write_points(output, &kept)?,
            }
        }
        for (output, picture) in pictures.into_iter().zip(picture.iter().cycle()) {
            picture.save(output)?;
        }
        meshes.into_iter().try_for_each(Output::commit)?;
        let mut failures = writers.into_iter().filter_map(|writer| writer.finish().err());
        failures.find(|error| !error.is_broken_pipe()).map_or(Ok(()), |error| Err(error.into()))
    }
}
