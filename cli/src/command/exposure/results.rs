//! The outputs of `bulkcast exposure`. Tables are written as the answers come, and the others at the end.

use std::io::{IsTerminal, stdout};
use std::path::PathBuf;

use anyhow::{Result, bail};
use bulkcast::io::{Output, TableFormat, TableWriter, Values};
use bulkcast::{Floats, Precision, Scene, SurfacePoints};

use super::ply;
use crate::memory::{collect, extend};
use crate::output;
use crate::picture::{self, View};
use crate::scene::extension;
use crate::stream::{Column, Input, Kept, Rows, Table, table_writer, write};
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
pub struct Held {
    /// Those of a table.
    pub points: Vec<Vec3>,
    pub counts: Vec<u32>,
    pub totals: Vec<f64>,
    /// The names of the columns that a point cloud keeps, and their cells row by row.
    pub kept_names: Vec<String>,
    pub kept: Vec<f64>,
}

pub struct Results {
    files: Files,
    writers: Vec<TableWriter>,
    held: Held,
    /// For the tables, and for the point clouds.
    kept: [Kept; 2],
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
                (Ok(_), _) => files.tables.push(output::create_table(path)?),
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

    pub fn begin(mut self, precision: Precision, table: &Table) -> Result<Results> {
        let none = Floats::default();
        let header = columns(Rows::default(), &[], &none);
        let kept = |is_wanted: bool, taken: &[&str], format| match is_wanted {
            true => Kept::new(&table.kept(), taken, format),
            false => Ok(Kept::default()),
        };
        let kept = [
            kept(!self.tables.is_empty(), &header.map(|it| it.0), TableFormat::Csv)?,
            kept(!self.meshes.is_empty(), &ply::PROPERTIES, TableFormat::Ply)?,
        ];
        let writers =
            self.tables.drain(..).map(|it| table_writer(it, &header, precision, &kept[0]));
        let writers = writers.collect::<Result<_>>()?;
        let kept_names = kept[1].columns().map(|(name, _)| name.to_owned()).collect();
        Ok(Results {
            writers,
            files: self,
            held: Held { kept_names, ..Held::default() },
            kept,
            rows: 0,
        })
    }
}

fn columns<'a>(rows: Rows<'a>, counts: &'a [u32], totals: &'a Floats) -> [Column<'a>; 3] {
    [
        ("point", rows.numbers()),
        ("count", rows.if_valid(Values::indices(counts))),
        ("total", rows.if_valid(Values::floats(totals, 1, 0))),
    ]
}

impl Results {
    /// Takes the answers for the chunk of a `table`, or else for all faces.
    pub fn push(&mut self, table: Option<&Table>, counts: &[u32], totals: &Floats) -> Result<()> {
        let (all, [for_tables, for_clouds]) = (0..counts.len(), &mut self.kept);
        let sources = table.map(Table::kept).unwrap_or_default();
        for_tables.fill(&sources, all.clone())?;
        for_clouds.fill(&sources, all.clone())?;
        let are_valid = collect(all.clone().map(|row| table.is_none_or(|it| it.is_valid(row))))?;
        let rows = Rows { first: self.rows, are_valid: Some(&are_valid) };
        let columns =
            Vec::from_iter(columns(rows, counts, totals).into_iter().chain(for_tables.columns()));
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
            let (held, valid) = (&mut self.held, || all.clone().filter(|&row| are_valid[row]));
            extend(&mut held.points, valid().filter_map(|row| Some(table?.chunk().point(0, row))))?;
            extend(&mut held.counts, valid().map(|row| counts[row]))?;
            extend(&mut held.totals, valid().filter_map(|row| totals.get(row)))?;
            extend(&mut held.kept, valid().flat_map(|row| for_clouds.numbers(row)))?;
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
        let Self { files: Files { mut meshes, pictures, .. }, writers, held, .. } = self;
        let picture = view.map(|view| match faces {
            Some(faces) => picture::draw_faces(scene, view, faces, &held.totals),
            None => picture::draw_points(scene, view, &held.points, &held.totals),
        });
        let picture = picture.transpose()?;
        for output in &mut meshes {
            match faces {
                Some(faces) => ply::write_faces(output, scene, faces, &held)?,
                None => ply::write_points(output, &held)?,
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
