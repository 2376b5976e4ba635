//! glTF 2 and GLB: the default scene in world space, with a copy of a mesh for each instance.

mod container;
mod data;
mod document;
mod transform;

use std::collections::BTreeMap;
use std::mem::replace;
use std::ops::Range;
use std::path::Path;

use data::{Data, component};
use document::{Document, Primitive, lookup};

use super::Mesh;
use super::builder::{MeshBuilder, vertex_index};
use crate::Precision;
use crate::geom::Transform;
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
    let instances = instances(&document)?;
    check_size(&document, &instances)?;

    let mut data = Data::new(&document, folder, chunk);
    let mut mesh = MeshBuilder::default();
    let mut precision = Precision::F32;
    for (index, transform) in instances {
        // Primitives often share their vertices.
        let mut placed = BTreeMap::<usize, Range<usize>>::new();
        for (primitive, position) in surfaces(&document.meshes[index]) {
            let vertices = match placed.get(&position) {
                Some(vertices) => vertices.clone(),
                None => add_vertices(&mut mesh, &mut data, position, &transform)
                    .map_err(|error| error.within(format!("mesh {index}, accessor {position}")))?,
            };
            placed.insert(position, vertices.clone());
            add_triangles(&mut mesh, &mut data, primitive, vertices, &transform)
                .map_err(|error| error.within(format!("mesh {index}, indices")))?;
            let scalar = component(document.accessors[position].component_type)?;
            if transform != Transform::IDENTITY || scalar != Scalar::F32 {
                precision = Precision::F64;
            }
        }
    }
    mesh.finish(precision)
}

/// The meshes of the scene, depth first, each with its map to world space.
fn instances(document: &Document) -> Result<Vec<(usize, Transform)>> {
    let nodes = &document.nodes;
    let roots = if !document.scenes.is_empty() {
        lookup(&document.scenes, document.scene.unwrap_or(0), "scene")?.nodes.clone()
    } else if nodes.is_empty() {
        return Ok((0..document.meshes.len()).map(|mesh| (mesh, Transform::IDENTITY)).collect());
    } else {
        let mut is_root = vec![true; nodes.len()];
        for &child in nodes.iter().flat_map(|node| &node.children) {
            lookup(nodes, child, "node")?;
            is_root[child] = false;
        }
        (0..nodes.len()).filter(|&node| is_root[node]).collect()
    };

    let mut instances = Vec::new();
    let mut seen = vec![false; nodes.len()];
    let mut stack: Vec<_> = roots.iter().rev().map(|&root| (root, Transform::IDENTITY)).collect();
    while let Some((index, parent)) = stack.pop() {
        let node = lookup(nodes, index, "node")?;
        if replace(&mut seen[index], true) {
            return Err(Error::invalid(format!("node {index} has two parents or is in a cycle")));
        }
        let transform = transform::of(node).then(parent);
        if let Some(mesh) = node.mesh {
            lookup(&document.meshes, mesh, "mesh")?;
            instances.push((mesh, transform));
        }
        stack.extend(node.children.iter().rev().map(|&child| (child, transform)));
    }
    Ok(instances)
}

/// The primitives that are not points or lines, each with the accessor of its positions.
fn surfaces(mesh: &document::Mesh) -> impl Iterator<Item = (&Primitive, usize)> {
    let surfaces = mesh.primitives.iter().filter(|p| p.mode.unwrap_or(TRIANGLES) >= TRIANGLES);
    surfaces.filter_map(|primitive| Some((primitive, primitive.attributes.position?)))
}

fn check_size(document: &Document, instances: &[(usize, Transform)]) -> Result<()> {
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
    let size = instances.iter().map(|&(mesh, _)| sizes[mesh]).fold(0, u64::saturating_add);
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
