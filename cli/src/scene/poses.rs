//! A table of poses, for instances or sensors.

use std::path::Path;

use anyhow::Result;
use bulkcast::io::{Expect, Layout, TableReader};
use bulkcast::{Error, Floats, NONE, Poses};

use crate::stream::{KeptSource, table_options};
use crate::{output, overwrite};

pub struct PoseFile {
    /// It has read the whole file as one chunk, and so can place any row.
    reader: TableReader,
    numbers: Floats,
    masks: Option<usize>,
    worlds: Option<usize>,
}

impl PoseFile {
    pub fn read(path: &Path) -> Result<Self> {
        Self::read_with(path, &[], &[])
    }

    /// With the poses in these `columns`, if there are any, and with some columns to `keep`.
    pub fn read_with(path: &Path, columns: &[String], keep: &[String]) -> Result<Self> {
        overwrite::check_input(path)?;
        let (mut reader, mut numbers) =
            (table_options(columns).open(path, Expect::Poses)?, Floats::default());
        keep.iter().try_for_each(|name| reader.keep(name))?;
        let mut select = |stem: &str| {
            let names = ["", "s", "_id", "_index"].map(|ending| format!("{stem}{ending}"));
            let name = names.iter().find(|name| reader.has_column(name));
            name.map(|name| reader.select_integers(name)).transpose()
        };
        let (masks, worlds) = (select("mask")?, select("world")?);
        reader.read_chunk(&mut numbers, usize::MAX)?;
        reader.warnings().iter().for_each(output::warn);
        if let Some(row) =
            worlds.and_then(|at| reader.integers(at).iter().position(|&it| it == NONE))
        {
            return Err(reader.row_error(row, "world: the cell names no world").into());
        }
        Ok(Self { reader, numbers, masks, worlds })
    }

    pub fn poses(&self) -> Poses<'_> {
        let poses = match (&self.numbers, self.reader.layout()) {
            (Floats::F32(all), Layout::Poses) => {
                Poses::new(all.as_chunks::<4>().0.as_chunks::<3>().0)
            }
            (Floats::F64(all), Layout::Poses) => {
                Poses::new(all.as_chunks::<4>().0.as_chunks::<3>().0)
            }
            (Floats::F32(all), _) => Poses::new(all.as_chunks::<4>().0.as_chunks::<4>().0),
            (Floats::F64(all), _) => Poses::new(all.as_chunks::<4>().0.as_chunks::<4>().0),
        };
        let poses = self.masks.map_or(poses, |at| poses.masks(self.reader.integers(at)));
        self.worlds.map_or(poses, |at| poses.worlds(self.reader.integers(at)))
    }

    pub fn len(&self) -> usize {
        self.numbers.len() / self.reader.layout().columns().len()
    }

    pub fn kept(&self) -> Vec<KeptSource<'_>> {
        KeptSource::all_of(&self.reader, None)
    }

    pub fn has_worlds(&self) -> bool {
        self.worlds.is_some()
    }

    /// Places in the file what the engine said of a pose.
    pub fn locate(&self, error: Error) -> anyhow::Error {
        match error {
            Error::Invalid { array: "poses", row, fault, .. } => {
                self.reader.row_error(row, fault).into()
            }
            error => error.into(),
        }
    }
}
