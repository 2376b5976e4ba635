//! Whole scenes from files.

mod atoms;
mod builder;
mod format;
mod gltf;
pub(super) mod heights;
mod mesh;
mod mmcif;
mod obj;
mod off;
mod parts;
mod pdb;
pub(super) mod ply;
mod polygon;
mod primitives;
mod reader;
mod stl;
mod three_mf;

use std::io::Read;
use std::path::Path;

use format::Format;
pub use mesh::Mesh;
pub use parts::Part;
use parts::Sections;
pub use reader::ModelReader;

use super::lines::Lines;
use super::source::{Source, extension};
use super::{Error, Layout, Result};
use crate::geom::{Floats, Points};
use crate::primitive::{Kind, Shapes};
use crate::scene::Object;

/// The geometry in a file, in the file's order.
///
/// The readers refuse coordinates that are not finite, negative radii, boxes with min > max and
/// indices out of range, and name the place in the file.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Model {
    /// An indexed mesh, from OBJ, PLY, OFF, glTF, 3MF or a height grid.
    Mesh(Mesh),
    /// Nine numbers a triangle, corner by corner, from STL or a table.
    Triangles(Floats),
    /// Four numbers a sphere (x, y, z, radius), from PDB, mmCIF, a point cloud or a table.
    Spheres(Floats),
    /// Six numbers a box (min, max), from a table.
    Boxes(Floats),
    /// Seven numbers a capsule (the two ends of its axis, and its radius), from a table.
    Capsules(Floats),
}

impl Model {
    /// Reads the file at `path`, or standard input for `-`.
    ///
    /// The format is told from the content and the extension, and the file may be gzipped.
    pub fn read(path: impl AsRef<Path>) -> std::result::Result<Self, Error> {
        ModelReader::new().read(path)
    }

    /// Reads a file as its named [`Part`]s, in its order. One whose format has none is one part.
    ///
    /// An OBJ file is divided by its objects if it has several, and otherwise by its groups.
    pub fn read_parts(path: impl AsRef<Path>) -> std::result::Result<Vec<Part>, Error> {
        ModelReader::new().read_parts(path)
    }

    /// The same for a stream, as [`from_reader`](Self::from_reader) reads it.
    pub fn parts_from_reader(
        name: impl AsRef<Path>,
        reader: impl Read + Send + 'static,
    ) -> std::result::Result<Vec<Part>, Error> {
        ModelReader::new().read_parts_from(name, reader)
    }

    /// Reads a stream as [`Model::read`] reads a file called `name`.
    ///
    /// No file is opened, so a glTF model must embed its buffers.
    pub fn from_reader(
        name: impl AsRef<Path>,
        reader: impl Read + Send + 'static,
    ) -> std::result::Result<Self, Error> {
        ModelReader::new().read_from(name, reader)
    }

    /// The model as an object to build a scene from.
    pub fn object(&self) -> Object<'_> {
        let (kind, table) = match self {
            Self::Mesh(Mesh { vertices, triangles, .. }) => {
                return Object::mesh(Points::interleaved(vertices.view(), 3, 0), triangles);
            }
            Self::Triangles(table) => (Kind::Triangle, table),
            Self::Spheres(table) => (Kind::Sphere, table),
            Self::Boxes(table) => (Kind::Box, table),
            Self::Capsules(table) => (Kind::Capsule, table),
        };
        Shapes::interleaved(kind, table.view()).into()
    }

    fn is_empty(&self) -> bool {
        match self {
            Self::Mesh(mesh) => mesh.triangles.is_empty(),
            Self::Triangles(it) | Self::Spheres(it) | Self::Boxes(it) | Self::Capsules(it) => {
                it.is_empty()
            }
        }
    }

    fn of_table(layout: Layout, values: Floats) -> Self {
        match layout {
            Layout::Triangles => Self::Triangles(values),
            Layout::Spheres => Self::Spheres(values),
            Layout::Boxes => Self::Boxes(values),
            Layout::Capsules => Self::Capsules(values),
            _ => unreachable!("{layout:?} are not primitives"),
        }
    }

    fn parse(
        source: Source,
        name: &Path,
        folder: Option<&Path>,
        options: &ModelReader,
    ) -> Result<Self> {
        Self::parse_as(
            format::detect(&source, name)?,
            source,
            (name, folder),
            options,
            &mut Sections::default(),
        )
    }

    fn parse_parts(
        source: Source,
        name: &Path,
        folder: Option<&Path>,
        options: &ModelReader,
    ) -> Result<Vec<Part>> {
        let (format, mut sections) = (format::detect(&source, name)?, Sections::default());
        if format == Format::Gltf {
            return gltf::read_parts(source, folder);
        }
        if format == Format::ThreeMf {
            return three_mf::read_parts(source);
        }
        let model = Self::parse_as(format, source, (name, folder), options, &mut sections)?;
        let name = if extension(name) == "gz" { name.with_extension("") } else { name.into() };
        sections.divide(model, &name.file_stem().unwrap_or_default().to_string_lossy().into())
    }

    fn parse_as(
        format: Format,
        mut source: Source,
        (name, folder): (&Path, Option<&Path>),
        options: &ModelReader,
        sections: &mut Sections,
    ) -> Result<Self> {
        match format {
            Format::Obj => Lines::new(source).parse(|it| obj::read(it, sections)).map(Self::Mesh),
            Format::Off => Lines::new(source).parse(off::read).map(Self::Mesh),
            Format::Ply => ply::read(source).map(Self::Mesh),
            Format::Gltf => gltf::read(source, folder).map(Self::Mesh),
            Format::TextStl => {
                Lines::new(source).parse(|it| stl::read_text(it, sections)).map(Self::Triangles)
            }
            Format::BinaryStl => stl::read_binary(source).map(Self::Triangles),
            Format::Pdb => {
                Lines::new(source).parse(|it| pdb::read(it, sections)).map(Self::Spheres)
            }
            Format::Pqr => {
                Lines::new(source).parse(|it| pdb::read_pqr(it, sections)).map(Self::Spheres)
            }
            Format::Mmcif => {
                Lines::new(source).parse(|it| mmcif::read(it, sections)).map(Self::Spheres)
            }
            Format::ThreeMf => three_mf::read(source).map(Self::Mesh),
            Format::EsriGrid => heights::read_esri(source).map(Self::Mesh),
            Format::GeoTiff => heights::read_geotiff(source).map(Self::Mesh),
            Format::Cloud if options.radius.is_none() && options.columns.is_none() => {
                Err(Error::invalid(
                    "the file is a point cloud, with no faces to hit; \
                     `--radius` (in a program, `radius`) makes spheres of its points",
                ))
            }
            Format::Cloud => {
                source.only_coordinates = options.columns.is_none();
                primitives::read(source, name, options)
            }
            Format::Table => primitives::read(source, name, options),
        }
    }
}
