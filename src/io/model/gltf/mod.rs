//! glTF 2 and GLB: the default scene in world space, as one mesh or as a part for each of its meshes.

mod container;
mod data;
mod document;
mod name;
mod nodes;
mod transform;

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use data::{Data, component};
use document::{Document, Primitive, lookup};

use super::builder::{MeshBuilder, vertex_index};
use super::{Mesh, Model, Part};
use crate::Precision;
use crate::geom::Transform;
use crate::io::error::quote;
use crate::io::lines::decode_name;
use crate::io::scalar::Scalar;
use crate::io::source::Source;
use crate::io::{Error, Result, number};

/// Instances multiply a file's geometry, so a small file could otherwise fill all memory.
const MAX_VERTICES_AND_TRIANGLES: u64 = 400_000_000;

const TRIANGLES: u32 = 4;
const STRIP: u32 = 5;
const FAN: u32 = 6;

pub(super) fn read(source: Source, folder: Option<&Path>) -> Result<Mesh> {
    let (document, chunk) = container::open(source)?;
    let mut data = Data::new(&document, folder, chunk);
    let all = nodes::placements(&document, &mut data)?;
    check_size(&document, all.iter().map(|it| it.mesh))?;
    written_out(&document, &mut data, all.iter().map(|it| (it.mesh, it.transform)))
}

/// A part for each mesh, in the order of their first uses. One that is used once is in world space.
pub(super) fn read_parts(source: Source, folder: Option<&Path>) -> Result<Vec<Part>> {
    let (document, chunk) = container::open(source)?;
    let (mut data, mut order) = (Data::new(&document, folder, chunk), Vec::new());
    let mut uses: Vec<Vec<_>> = document.meshes.iter().map(|_| Vec::new()).collect();
    for placement in nodes::placements(&document, &mut data)? {
        let has_faces = || has_faces(&document, placement.mesh);
        order.extend((uses[placement.mesh].is_empty() && has_faces()).then_some(placement.mesh));
        uses[placement.mesh].push(placement);
    }
    check_size(&document, order.iter().copied())?;
    let part = |index: usize| {
        let (all, mut mesh) =
            (&uses[index], |map| written_out(&document, &mut data, [(index, map)].into_iter()));
        if let [only] = &all[..] {
            return Ok(Part::whole(decode_name(&only.name)?, Model::Mesh(mesh(only.transform)?)));
        }
        if let Some(bad) = all.iter().find(|it| !it.transform.is_finite()) {
            return Err(Error::invalid(format!(
                "the transform of {} is not finite",
                quote(&bad.name)
            )));
        }
        let name = document.meshes[index].name.0.as_ref().unwrap_or(&all[0].name);
        Ok(Part {
            poses: all.iter().map(|it| it.transform.rows()).collect(),
            instance_names: instance_names(all)?,
            ..Part::whole(decode_name(name)?, Model::Mesh(mesh(Transform::IDENTITY)?))
        })
    };
    order.into_iter().map(part).collect()
}

/// One mesh of these, each under its map.
fn written_out(
    document: &Document,
    data: &mut Data,
    meshes: impl Iterator<Item = (usize, Transform)>,
) -> Result<Mesh> {
    let (mut mesh, mut precision) = (MeshBuilder::default(), Precision::F32);
    for (index, transform) in meshes {
        // Primitives often share their vertices.
        let mut placed = BTreeMap::<usize, Range<usize>>::new();
        for (primitive, position) in surfaces(&document.meshes[index]) {
            let vertices = match placed.get(&position) {
                Some(vertices) => vertices.clone(),
                None => add_vertices(&mut mesh, data, position, &transform)
                    .map_err(|error| error.within(format!("mesh {index}, accessor {position}")))?,
            };
            placed.insert(position, vertices.clone());
            add_triangles(&mut mesh, data, primitive, vertices, &transform)
                .map_err(|error| error.within(format!("mesh {index}, indices")))?;
            let scalar = component(document.accessors[position].component_type)?;
            if transform != Transform::IDENTITY || scalar != Scalar::F32 {
                precision = Precision::F64;
            }
        }
    }
    mesh.finish(precision)
}

/// The primitives that are not points or lines, each with the accessor of its positions.
fn surfaces(mesh: &document::Mesh) -> impl Iterator<Item = (&Primitive, usize)> {
    let surfaces = mesh.primitives.iter().filter(|p| p.mode.unwrap_or(TRIANGLES) >= TRIANGLES);
    surfaces.filter_map(|primitive| Some((primitive, primitive.attributes.position?)))
}

/// Whether a mesh has corners enough for a triangle. A missing accessor is left for its reader to report.
fn has_faces(document: &Document, mesh: usize) -> bool {
    surfaces(&document.meshes[mesh]).any(|(primitive, position)| {
        document.accessors.get(primitive.indices.unwrap_or(position)).is_none_or(|it| it.count >= 3)
    })
}

fn check_size(document: &Document, meshes: impl Iterator<Item = usize>) -> Result<()> {
    let count =
        |accessor| lookup(&document.accessors, accessor, "accessor").map(|a| a.count as u64);
    let mut sizes = Vec::new();
    for mesh in &document.meshes {
        // An empty primitive takes time too, so each counts as a triangle.
        let (mut vertices, mut triangles) = (BTreeMap::new(), mesh.primitives.len() as u64);
        for (primitive, position) in surfaces(mesh) {
            vertices.insert(position, count(position)?);
            let corners = count(primitive.indices.unwrap_or(position))?;
            let is_list = primitive.mode.unwrap_or(TRIANGLES) == TRIANGLES;
            triangles = triangles.saturating_add(if is_list { corners / 3 } else { corners });
        }
        sizes.push(vertices.into_values().fold(triangles, u64::saturating_add));
    }
    let size = meshes.map(|mesh| sizes[mesh]).fold(0, u64::saturating_add);
    if size > MAX_VERTICES_AND_TRIANGLES {
        return Err(Error::limit(format!(
            "the scene promises {size} vertices and triangles, and the limit is \
             {MAX_VERTICES_AND_TRIANGLES}"
        )));
    }
    Ok(())
}

fn add_vertices(
    mesh: &mut MeshBuilder,
    data: &mut Data,
    accessor: usize,
    transform: &Transform,
) -> Result<Range<usize>> {
    let start = mesh.vertices.len();
    for (index, point) in data.accessor(accessor)?.into_iter().enumerate() {
        let point = transform.apply(point);
        for value in point {
            number::finite(value).map_err(|error| error.within(format!("vertex {index}")))?;
        }
        mesh.vertices.push(point);
    }
    Ok(start..mesh.vertices.len())
}

fn add_triangles(
    mesh: &mut MeshBuilder,
    data: &mut Data,
    primitive: &Primitive,
    vertices: Range<usize>,
    transform: &Transform,
) -> Result<()> {
    let (start, count) = (vertices.start as u32, vertices.len() as u64);
    let resolve = |[index]: [f64; 1]| {
        if index < 0.0 || index.fract() != 0.0 {
            return Err(Error::invalid(format!("{index} is not a valid index")));
        }
        Ok(start + vertex_index(index as u64, count)?)
    };
    let corners: Vec<u32> = match primitive.indices {
        Some(accessor) => {
            data.accessor(accessor)?.into_iter().map(resolve).collect::<Result<_>>()?
        }
        None => (start..vertices.end as u32).collect(),
    };
    // A map that is not finite gets here only if there are no vertices.
    let mirrors = transform.is_finite() && transform.orientation().is_lt();
    let mut add = |a, b, c| mesh.face(&if mirrors { [a, c, b] } else { [a, b, c] });
    match primitive.mode.unwrap_or(TRIANGLES) {
        TRIANGLES => match corners.as_chunks() {
            (triangles, []) => triangles.iter().try_for_each(|&[a, b, c]| add(a, b, c)),
            _ => Err(Error::invalid(format!("{} corners are not whole triangles", corners.len()))),
        },
        STRIP => (corners.windows(3).enumerate())
            .try_for_each(|(at, w)| add(w[0], w[1 + at % 2], w[2 - at % 2])),
        FAN => corners.windows(3).try_for_each(|w| add(w[1], w[2], corners[0])),
        mode => Err(Error::invalid(format!("{mode} is not a primitive mode"))),
    }
}

/// The instances of one node share their name.
fn instance_names(all: &[nodes::Placement]) -> Result<Vec<Arc<str>>> {
    let mut names = Vec::new();
    for same in all.chunk_by(|a, b| a.name == b.name) {
        names.resize(names.len() + same.len(), decode_name(&same[0].name)?);
    }
    Ok(names)
}
