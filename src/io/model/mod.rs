//! Whole scenes from files.

mod atoms;
mod builder;
mod format;
mod gltf;
mod mesh;
mod mmcif;
mod obj;
mod off;
mod pdb;
mod ply;
mod polygon;
mod primitives;
mod stl;

use std::io::Read;
use std::path::Path;

use format::Format;
pub use mesh::Mesh;

use super::lines::Lines;
use super::source::{Source, input_name};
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
    /// An indexed mesh, from OBJ, PLY, OFF or glTF.
    Mesh(Mesh),
    /// Nine numbers a triangle, corner by corner, from STL or a table.
    Triangles(Floats),
    /// Four numbers a sphere (x, y, z, radius), from PDB, mmCIF or a table.
    Spheres(Floats),
    /// Six numbers a box (min, max), from a table.
    Boxes(Floats),
}

impl Model {
    /// Reads the file at `path`, or standard input for `-`.
    ///
    /// The format is told from the content and the extension, and the file may be gzipped.
    pub fn read(path: impl AsRef<Path>) -> std::result::Result<Self, Error> {
        let path = path.as_ref();
        let folder = path.parent().filter(|_| path != Path::new("-"));
        let name = input_name(path);
        Source::open(path)
            .and_then(|source| Self::parse(source, name, folder))
            .map_err(|error| error.in_file(name))
    }

    /// Reads a stream as [`Model::read`] reads a file called `name`.
    ///
    /// No file is opened, so a glTF model must embed its buffers.
    pub fn from_reader(
        name: impl AsRef<Path>,
        reader: impl Read + Send + 'static,
    ) -> std::result::Result<Self, Error> {
        let name = name.as_ref();
        Source::from_stream(Box::new(reader))
            .and_then(|source| Self::parse(source, name, None))
            .map_err(|error| error.in_file(name))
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
        };
        Shapes::interleaved(kind, table.view()).into()
    }

    fn of_table(layout: Layout, values: Floats) -> Self {
        match layout {
            Layout::Triangles => Self::Triangles(values),
            Layout::Spheres => Self::Spheres(values),
            Layout::Boxes => Self::Boxes(values),
            _ => unreachable!("{layout:?} are not primitives"),
        }
    }

    fn parse(source: Source, name: &Path, folder: Option<&Path>) -> Result<Self> {
        match format::detect(&source, name)? {
            Format::Obj => Lines::new(source).parse(obj::read).map(Self::Mesh),
            Format::Off => Lines::new(source).parse(off::read).map(Self::Mesh),
            Format::Ply => ply::read(source).map(Self::Mesh),
            Format::Gltf => gltf::read(source, folder).map(Self::Mesh),
            Format::TextStl => Lines::new(source).parse(stl::read_text).map(Self::Triangles),
            Format::BinaryStl => stl::read_binary(source).map(Self::Triangles),
            Format::Pdb => Lines::new(source).parse(pdb::read).map(Self::Spheres),
            Format::Mmcif => Lines::new(source).parse(mmcif::read).map(Self::Spheres),
            Format::Table => primitives::read(source, name),
        }
    }
}
