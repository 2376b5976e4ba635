//! A table of rays and one of primitives, read in step.

use std::ops::Range;
use std::path::Path;

use anyhow::{Result, bail};
use bulkcast::io::{self, Expect, Layout, Model};
use bulkcast::{Error, Floats, Precision, Rays, Shapes};

use super::input::Chunk;
use super::{Input, KeptSource, RayOptions, RowOptions, Table, table_options};
use crate::memory;
use crate::scene::{ModelOptions, extension};

const MODEL_EXTENSIONS: [&str; 18] = [
    "obj", "stl", "ply", "off", "gltf", "glb", "3mf", "pdb", "pdbqt", "pqr", "ent", "cif", "mmcif",
    "las", "laz", "asc", "tif", "tiff",
];

pub struct PairTables {
    rays: Table,
    primitives: Primitives,
    /// What messages call the two files.
    names: [String; 2],
    /// `None` until the first chunks have been read.
    pairing: Option<Pairing>,
    rows: Range<u64>,
    /// The pairs that `--skip-invalid` has left out.
    skipped: u64,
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
    /// A column to keep is taken from the rays, unless only the primitives have it.
    pub fn open(
        (rays, flags, rows): (&Path, RayOptions, &RowOptions),
        (primitives, options): (&Path, &ModelOptions),
    ) -> Result<Self> {
        let names = [rays, primitives].map(|path| path.display().to_string());
        let mut rays = rows.read.open(rays, flags.expect())?;
        rows.read.warn_of_unread(&rays, flags.ends);
        let mut primitives = Primitives::open(primitives, options, rays.skips())?;
        for name in &rows.keep {
            match &mut primitives {
                Primitives::Table(table) if table.has_column(name) && !rays.has_column(name) => {
                    table.keep(name)?
                }
                _ => rays.keep(name)?,
            }
        }
        Ok(Self { names, rays, primitives, pairing: None, rows: 0..0, skipped: 0 })
    }

    pub fn precision(&self) -> Precision {
        self.rays.precision().max(match &self.primitives {
            Primitives::Table(table) => table.precision(),
            Primitives::Model(all, _) => all.values.precision(),
        })
    }

    pub fn rays(&self, options: RayOptions) -> Rays<'_> {
        let rows = 0..self.paired_len(Pairing::OneRay);
        options.rays(self.rays.chunk(), &rows).skip_invalid(self.rays.skips())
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
        if self.rays.skips() {
            self.skipped += (0..rows).filter(|&row| !self.is_valid(row)).count() as u64;
        }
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

    fn kept(&self) -> Vec<KeptSource<'_>> {
        let (mut sources, rays) = (self.rays.kept(), self.rays.kept().len());
        if let Primitives::Table(table) = &self.primitives {
            sources.extend(table.kept());
        }
        for (at, source) in sources.iter_mut().enumerate() {
            let single = if at < rays { Pairing::OneRay } else { Pairing::OnePrimitive };
            source.is_single = self.pairing == Some(single);
        }
        sources
    }

    fn is_valid(&self, row: usize) -> bool {
        let own = |single| if self.pairing == Some(single) { 0 } else { row };
        self.rays.is_valid(own(Pairing::OneRay))
            && match &self.primitives {
                Primitives::Table(table) => table.is_valid(own(Pairing::OnePrimitive)),
                Primitives::Model(..) => true,
            }
    }

    fn skipped(&self) -> Option<u64> {
        self.rays.skips().then_some(self.skipped)
    }
}

impl Primitives {
    fn open(path: &Path, options: &ModelOptions, skips: bool) -> Result<Self> {
        if !MODEL_EXTENSIONS.contains(&extension(path).as_str()) && options.radius.is_none() {
            let options = table_options(&options.scene_columns).missing_as_nan(skips);
            let table = Table::open_with(path, Expect::Primitives, &options)?;
            return Ok(Self::Table(Box::new(table.of_query(skips))));
        }
        let (layout, values) = match options.read(path)? {
            Model::Mesh(mesh) => match &mesh.vertices {
                Floats::F32(all) => {
                    (Layout::Triangles, Floats::F32(corners(all, &mesh.triangles)?))
                }
                Floats::F64(all) => {
                    (Layout::Triangles, Floats::F64(corners(all, &mesh.triangles)?))
                }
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

fn corners<T: Copy>(vertices: &[T], triangles: &[[u32; 3]]) -> Result<Vec<T>> {
    let vertices = vertices.as_chunks::<3>().0;
    let corners = triangles.as_flattened().iter().map(|&vertex| vertices[vertex as usize]);
    Ok(memory::collect(corners)?.into_flattened())
}
