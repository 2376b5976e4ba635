//! A table of rays and one of primitives, read in step.

use std::ops::Range;
use std::path::Path;

use anyhow::{Result, bail};
use bulkcast::io::{self, Expect, Layout, Model};
use bulkcast::{Error, Floats, Precision, Rays, Shapes};

use super::input::Chunk;
use super::{Input, RayOptions, Table};
use crate::scene::extension;

const MODEL_EXTENSIONS: [&str; 10] =
    ["obj", "stl", "ply", "off", "gltf", "glb", "pdb", "ent", "cif", "mmcif"];

pub struct PairTables {
    rays: Table,
    primitives: Primitives,
    /// What messages call the two files.
    names: [String; 2],
    /// `None` until the first chunks have been read.
    pairing: Option<Pairing>,
    rows: Range<u64>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Pairing {
    RowByRow,
    OneRay,
    OnePrimitive,
}

enum Primitives {
    Table(Box<Table>),
    /// A mesh or molecule, read whole, and its rows that are the current chunk.
    Model(Chunk, Range<usize>),
}

impl PairTables {
    pub fn open(rays: &Path, primitives: &Path, options: RayOptions) -> Result<Self> {
        Ok(Self {
            names: [rays, primitives].map(|path| path.display().to_string()),
            rays: Table::open(rays, options.expect())?,
            primitives: Primitives::open(primitives)?,
            pairing: None,
            rows: 0..0,
        })
    }

    pub fn precision(&self) -> Precision {
        self.rays.precision().max(match &self.primitives {
            Primitives::Table(table) => table.precision(),
            Primitives::Model(all, _) => all.values.precision(),
        })
    }

    pub fn rays(&self, options: RayOptions) -> Rays<'_> {
        options.rays(self.rays.chunk(), &(0..self.paired_len(Pairing::OneRay)))
    }

    pub fn shapes(&self) -> Shapes<'_> {
        let (chunk, Range { start, .. }) = self.primitives.chunk();
        let rows = start..start + self.paired_len(Pairing::OnePrimitive);
        let points = |column| chunk.points(column, &rows);
        match chunk.layout {
            Layout::Spheres => Shapes::spheres(points(0), chunk.scalars(3, &rows)),
            Layout::Boxes => Shapes::boxes(points(0), points(3)),
            Layout::Capsules => Shapes::capsules(points(0), points(3), chunk.scalars(6, &rows)),
            _ => Shapes::triangles(points(0), points(3), points(6)),
        }
    }

    /// How many rows of a table's chunk have a partner. `single` is the pairing in which it has one.
    fn paired_len(&self, single: Pairing) -> usize {
        if self.pairing == Some(single) { 1 } else { (self.rows.end - self.rows.start) as usize }
    }

    /// The index in its file of the chunk's first primitive.
    pub fn first_primitive(&self) -> u64 {
        if self.pairing == Some(Pairing::OnePrimitive) { 0 } else { self.rows.start }
    }

    /// Places an error of the engine in the file that it is about.
    pub fn locate(&self, error: Error) -> anyhow::Error {
        match (&error, &self.primitives) {
            (
                Error::Invalid {
                    array: "triangles" | "centers" | "radii" | "mins" | "maxs" | "a" | "b",
                    ..
                },
                Primitives::Table(table),
            ) => table.locate(error, 0),
            _ => self.rays.locate(error, 0),
        }
    }
}

impl Input for PairTables {
    fn advance(&mut self, rows: usize) -> Result<()> {
        let (rays_read, primitives_read) = rayon::join(
            || if self.pairing == Some(Pairing::OneRay) { Ok(()) } else { self.rays.advance(rows) },
            || {
                if self.pairing == Some(Pairing::OnePrimitive) {
                    Ok(())
                } else {
                    self.primitives.advance(rows)
                }
            },
        );
        let (rays, primitives) = (self.rays.chunk().len(), self.primitives.chunk().1.len());
        // Without a fault a chunk is short only at the end, so a first one of one row is the table.
        let is_single =
            (rays == 1 && rays_read.is_ok(), primitives == 1 && primitives_read.is_ok());
        let pairing = *self.pairing.get_or_insert(match is_single {
            (true, false) => Pairing::OneRay,
            (false, true) => Pairing::OnePrimitive,
            _ => Pairing::RowByRow,
        });
        let rows = match pairing {
            Pairing::OneRay => primitives,
            Pairing::OnePrimitive => rays,
            Pairing::RowByRow => rays.min(primitives),
        };
        self.rows = self.rows.end..self.rows.end + rows as u64;
        // The table that stops first has the lowest fault.
        for (len, read) in [(rays, rays_read), (primitives, primitives_read)] {
            if len == rows {
                read?;
            }
        }
        if pairing == Pairing::RowByRow && rays != primitives {
            let [a, b] = &self.names;
            let (shorter, longer) = if rays < primitives { (a, b) } else { (b, a) };
            bail!(
                "{shorter} ends after {} rows, but {longer} has more; pairs need as many rays as \
                 primitives, or just one of either",
                self.rows.end
            );
        }
        Ok(())
    }

    fn rows(&self) -> Range<u64> {
        self.rows.clone()
    }

    fn progress(&self) -> Option<io::Progress> {
        match (self.pairing, &self.primitives) {
            (Some(Pairing::OneRay), Primitives::Table(table)) => table.progress(),
            (Some(Pairing::OneRay), Primitives::Model(..)) => None,
            _ => self.rays.progress(),
        }
    }
}

impl Primitives {
    fn open(path: &Path) -> Result<Self> {
        if !MODEL_EXTENSIONS.contains(&extension(path).as_str()) {
            return Ok(Self::Table(Box::new(Table::open(path, Expect::Primitives)?)));
        }
        let (layout, values) = match Model::read(path)? {
            Model::Mesh(mesh) => match &mesh.vertices {
                Floats::F32(all) => (Layout::Triangles, Floats::F32(corners(all, &mesh.triangles))),
                Floats::F64(all) => (Layout::Triangles, Floats::F64(corners(all, &mesh.triangles))),
            },
            Model::Triangles(values) => (Layout::Triangles, values),
            Model::Spheres(values) => (Layout::Spheres, values),
            Model::Boxes(values) => (Layout::Boxes, values),
            Model::Capsules(values) => (Layout::Capsules, values),
            _ => bail!("{}: pairs cannot use this kind of model", path.display()),
        };
        Ok(Self::Model(Chunk { layout, values }, 0..0))
    }

    fn advance(&mut self, rows: usize) -> Result<()> {
        match self {
            Self::Table(table) => table.advance(rows)?,
            Self::Model(all, chunk) => *chunk = chunk.end..all.len().min(chunk.end + rows),
        }
        Ok(())
    }

    fn chunk(&self) -> (&Chunk, Range<usize>) {
        match self {
            Self::Table(table) => (table.chunk(), 0..table.chunk().len()),
            Self::Model(all, rows) => (all, rows.clone()),
        }
    }
}

fn corners<T: Copy>(vertices: &[T], triangles: &[[u32; 3]]) -> Vec<T> {
    let vertices = vertices.as_chunks::<3>().0;
    triangles.as_flattened().iter().flat_map(|&vertex| vertices[vertex as usize]).collect()
}
