//! Where the default scene has each of its meshes.

use std::mem::replace;
use std::sync::Arc;

use super::data::Data;
use super::document::{Document, Instancing, Node, lookup};
use super::transform;
use crate::geom::Transform;
use crate::io::{Error, Result};

/// Many nodes can share the accessors of their instances, so a small file could otherwise fill all memory.
const MAX_INSTANCES: usize = 1 << 24;

/// A mesh as one node has it, or as one of the instances of that.
pub(super) struct Placement {
    pub mesh: usize,
    /// To world space.
    pub transform: Transform,
    /// That of the node, or else of the mesh.
    pub name: Arc<[u8]>,
}

/// Those of the scene, depth first.
pub(super) fn placements(document: &Document, data: &mut Data) -> Result<Vec<Placement>> {
    let name_of = |mesh: usize, (kind, index): (&str, usize)| {
        document.meshes[mesh]
            .name
            .0
            .clone()
            .unwrap_or_else(|| format!("{kind} {index}").into_bytes().into())
    };
    if document.scenes.is_empty() && document.nodes.is_empty() {
        let plain = |mesh| Placement {
            mesh,
            transform: Transform::IDENTITY,
            name: name_of(mesh, ("mesh", mesh)),
        };
        return Ok((0..document.meshes.len()).map(plain).collect());
    }
    let nodes = nodes_with_meshes(document)?;
    let mut counts = nodes.iter().map(|it| instance_count(document, &document.nodes[it.0]));
    let count = counts.try_fold(0, |sum: usize, count| count.map(|it| sum.saturating_add(it)))?;
    if count > MAX_INSTANCES {
        return Err(Error::limit(format!(
            "the scene promises {count} instances, and the limit is {MAX_INSTANCES}"
        )));
    }
    let mut all = Vec::new();
    for (index, mesh, transform) in nodes {
        let node = &document.nodes[index];
        let name = node.name.0.clone().unwrap_or_else(|| name_of(mesh, ("node", index)));
        let transforms = match &node.extensions.instancing {
            None => vec![transform],
            Some(instancing) => {
                instances(instancing, (instance_count(document, node)?, transform), data)
                    .map_err(|error| error.within(format!("node {index}, instances")))?
            }
        };
        all.extend(transforms.into_iter().map(|transform| Placement {
            mesh,
            transform,
            name: name.clone(),
        }));
    }
    Ok(all)
}

/// Each with its mesh, and its map to world space.
fn nodes_with_meshes(document: &Document) -> Result<Vec<(usize, usize, Transform)>> {
    let nodes = &document.nodes;
    let roots = if document.scenes.is_empty() {
        let mut is_root = vec![true; nodes.len()];
        for &child in nodes.iter().flat_map(|node| &node.children) {
            lookup(nodes, child, "node")?;
            is_root[child] = false;
        }
        (0..nodes.len()).filter(|&node| is_root[node]).collect()
    } else {
        lookup(&document.scenes, document.scene.unwrap_or(0), "scene")?.nodes.clone()
    };
    let (mut found, mut seen) = (Vec::new(), vec![false; nodes.len()]);
    let mut stack: Vec<_> = roots.iter().rev().map(|&root| (root, Transform::IDENTITY)).collect();
    while let Some((index, parent)) = stack.pop() {
        let node = lookup(nodes, index, "node")?;
        if replace(&mut seen[index], true) {
            return Err(Error::invalid(format!("node {index} has two parents or is in a cycle")));
        }
        let transform = transform::of(node).then(parent);
        if let Some(mesh) = node.mesh {
            lookup(&document.meshes, mesh, "mesh")?;
            found.push((index, mesh, transform));
        }
        stack.extend(node.children.iter().rev().map(|&child| (child, transform)));
    }
    Ok(found)
}

/// As its accessors promise. Those of an application's own attributes count too.
fn instance_count(document: &Document, node: &Node) -> Result<usize> {
    let accessors = node.extensions.instancing.iter().flat_map(|it| it.attributes.values());
    let counts =
        accessors.map(|&it| lookup(&document.accessors, it, "accessor").map(|it| it.count));
    match counts.collect::<Result<Vec<_>>>()?[..] {
        [] => Ok(1),
        [first, ref others @ ..] if others.iter().all(|&it| it == first) => Ok(first),
        _ => Err(Error::invalid("the attributes of a node's instances differ in length")),
    }
}

/// The maps of the `count` instances of a node that has this one.
fn instances(
    Instancing { attributes }: &Instancing,
    (count, node): (usize, Transform),
    data: &mut Data,
) -> Result<Vec<Transform>> {
    let [translations, scales] =
        ["TRANSLATION", "SCALE"].map(|name| attributes.get(name).map(|&it| data.accessor(it)));
    let (translations, scales) = (translations.transpose()?, scales.transpose()?);
    let rotations = attributes.get("ROTATION").map(|&it| data.accessor(it)).transpose()?;
    // Only the accessors that have been read vouch for the count.
    if count > 1 && translations.is_none() && rotations.is_none() && scales.is_none() {
        return Err(Error::unsupported("they have no TRANSLATION, ROTATION or SCALE"));
    }
    let each = (0..count).map(|at| {
        let [translation, scale] =
            [&translations, &scales].map(|all| all.as_ref().map(|it| it[at]));
        transform::composed(translation, rotations.as_ref().map(|it| it[at]), scale).then(node)
    });
    Ok(each.collect())
}
