//! glTF 2 and GLB: the default scene in world space, as one mesh or as a part for each of its meshes.

mod buffers;
mod container;
mod data;
mod deform;
mod document;
mod json;
mod meshes;
mod nodes;
mod transform;

use std::path::Path;

use buffers::Buffers;
use data::Data;
use meshes::Shapes;

use super::parts::placement::{self, Meshes, Placement};
use super::{Mesh, Part};
use crate::io::Result;
use crate::io::source::{Meter, Source};
use crate::memory;

pub(super) fn read(source: Source, folder: Option<&Path>) -> Result<Mesh> {
    read_as(source, folder, |shapes, all, meter| placement::one_mesh(shapes, &all, meter))
}

pub(super) fn read_parts(source: Source, folder: Option<&Path>) -> Result<Vec<Part>> {
    read_as(source, folder, |shapes, all, meter| placement::parts(shapes, all, meter))
}

fn read_as<T>(
    source: Source,
    folder: Option<&Path>,
    finish: fn(&mut Shapes, Vec<Placement>, &Meter) -> Result<T>,
) -> Result<T> {
    let (warnings, meter) = (source.warnings.clone(), source.meter.clone());
    let (document, chunk) = container::open(source)?;
    let buffers = Buffers::new(&document.buffers, folder, chunk)?;
    let mut data = Data { document: &document, buffers };
    let (scene, mut placements) = nodes::scene(&mut data, &warnings)?;
    let mut shapes = Shapes { document: &document, data, scene, warnings };
    let has_faces = memory::collect((0..shapes.count()).map(|it| shapes.has_faces(it)))?;
    if !placements.iter().any(|it| has_faces[it.mesh]) {
        shapes.warnings.add(match (placements.is_empty(), document.meshes.is_empty()) {
            (false, _) => "the scene has no faces, and points and lines are not read",
            (true, false) => "the scene has no faces, since it uses none of the file's meshes",
            (true, true) => "the scene has no faces",
        });
        placements.clear();
    }
    finish(&mut shapes, placements, &meter)
}
