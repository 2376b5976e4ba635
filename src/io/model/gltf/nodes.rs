//! Where the default scene has each of its meshes.

use super::data::Data;
use super::document::{Document, Instancing, Node, lookup};
use super::{deform, transform};
use crate::geom::Transform;
use crate::io::model::parts::placement::{Placement, check_instances};
use crate::io::warning::Warnings;
use crate::io::{Error, Result};
use crate::memory::{self, TryGrow};

/// Each node that has a skin or weights goes through all of its mesh's lists of accessors.
const MAX_DEFORMED_ATTRIBUTES: usize = 1 << 24;

/// A mesh with what deforms it.
#[derive(Clone, Copy)]
pub(super) struct Shape<'a> {
    pub mesh: usize,
    /// Those of its morph targets.
    pub weights: &'a [f64],
    pub skin: Option<usize>,
}

pub(super) struct Scene<'a> {
    /// Each mesh as it is by default, and then one for each node that deforms its own.
    pub shapes: Vec<Shape<'a>>,
    /// The map to world space of each node that is in the scene or is a joint.
    pub world: Vec<Option<Transform>>,
}

/// The scene, and the placements of its shapes, depth first.
pub(super) fn scene<'a>(
    data: &mut Data<'a>,
    warnings: &Warnings,
) -> Result<(Scene<'a>, Vec<Placement>)> {
    let document = data.document;
    let plain = |mesh: usize| Shape { mesh, weights: &document.meshes[mesh].weights, skin: None };
    let mut scene = Scene {
        shapes: memory::collect((0..document.meshes.len()).map(plain))?,
        world: memory::filled(None, document.nodes.len())?,
    };
    if document.scenes.is_empty() && document.nodes.is_empty() {
        let plain = |mesh| Placement { mesh, owner: mesh, transform: Transform::IDENTITY };
        return Ok((scene, memory::collect((0..document.meshes.len()).map(plain))?));
    }
    let nodes = scene.nodes_with_meshes(document, warnings)?;
    let mut counts = nodes.iter().map(|it| instance_count(document, &document.nodes[it.owner]));
    let count = counts.try_fold(0, |sum: usize, count| count.map(|it| sum.saturating_add(it)))?;
    check_instances(count as u64)?;
    check_deformed(document, &nodes)?;
    let mut all = Vec::new();
    for Placement { mesh, owner, transform } in nodes {
        let node = &document.nodes[owner];
        let mesh = scene.shape(document, node, mesh, warnings)?;
        let placement = Placement { mesh, owner, transform };
        match &node.extensions.instancing {
            None => all.try_push(placement)?,
            Some(instancing) => {
                let count = instance_count(document, node)?;
                add_instances(instancing, (count, placement), data, &mut all)
                    .map_err(|error| error.within(format!("node {owner}, instances")))?;
            }
        }
    }
    scene.reach_joints(document)?;
    Ok((scene, all))
}

impl<'a> Scene<'a> {
    fn nodes_with_meshes(
        &mut self,
        document: &Document,
        warnings: &Warnings,
    ) -> Result<Vec<Placement>> {
        let roots = if document.scenes.is_empty() {
            roots(&document.nodes)?
        } else {
            if let (None, count @ 2..) = (document.scene, document.scenes.len()) {
                warnings.add(format!(
                    "none of its {count} scenes is the default, so the first is read"
                ));
            }
            let scene = lookup(&document.scenes, document.scene.unwrap_or_default().0, "scene")?;
            memory::collect(scene.nodes.iter().map(|it| it.0))?
        };
        let mut found = Vec::new();
        self.walk(&document.nodes, &roots, |owner, transform, is_visible| {
            let Some(mesh) = document.nodes[owner].mesh.map(|it| it.0) else { return Ok(()) };
            lookup(&document.meshes, mesh, "mesh")?;
            if !is_visible {
                warnings.add("the meshes that KHR_node_visibility hides are left out");
                return Ok(());
            }
            Ok(found.try_push(Placement { mesh, owner, transform })?)
        })?;
        Ok(found)
    }

    /// Places the trees of these roots, and visits each node with its map and whether it is visible.
    fn walk(
        &mut self,
        nodes: &[Node],
        roots: &[usize],
        mut visit: impl FnMut(usize, Transform, bool) -> Result<()>,
    ) -> Result<()> {
        let mut stack =
            memory::collect(roots.iter().rev().map(|&it| (it, Transform::IDENTITY, true)))?;
        while let Some((index, parent, is_visible)) = stack.pop() {
            let node = lookup(nodes, index, "node")?;
            let map = transform::of(node).then(parent);
            if self.world[index].replace(map).is_some() {
                return Err(Error::invalid(format!(
                    "node {index} has two parents or is in a cycle"
                )));
            }
            let is_visible =
                is_visible && node.extensions.visibility.as_ref().is_none_or(|it| it.visible);
            visit(index, map, is_visible)?;
            stack.try_extend(node.children.iter().rev().map(|child| (child.0, map, is_visible)))?;
        }
        Ok(())
    }

    /// The place in `shapes` of a node's mesh.
    fn shape(
        &mut self,
        document: &Document,
        node: &'a Node,
        mesh: usize,
        warnings: &Warnings,
    ) -> Result<usize> {
        let (plain, primitives) = (self.shapes[mesh], &document.meshes[mesh].primitives);
        let has_joints = || primitives.iter().any(|it| deform::influences(it).next().is_some());
        let mut skin = node.skin.map(|it| it.0).filter(|_| has_joints());
        if skin.take_if(|_| node.extensions.instancing.is_some()).is_some() {
            warnings.add("the skin of a node that has GPU instances is ignored");
        }
        skin.map(|skin| lookup(&document.skins, skin, "skin")).transpose()?;
        let weights = if node.weights.is_empty() { plain.weights } else { &node.weights };
        let is_plain = |it| deform::targets(it, weights).eq(deform::targets(it, plain.weights));
        if skin.is_none() && (node.weights.is_empty() || primitives.iter().all(is_plain)) {
            return Ok(mesh);
        }
        self.shapes.try_push(Shape { mesh, weights, skin })?;
        Ok(self.shapes.len() - 1)
    }

    /// Some exporters leave a skeleton out of the scene.
    fn reach_joints(&mut self, document: &Document) -> Result<()> {
        let is_outside = |node: usize| self.world.get(node).is_some_and(Option::is_none);
        let mut joints = document.skins.iter().flat_map(|skin| skin.joints.iter());
        if self.shapes.iter().all(|it| it.skin.is_none()) || !joints.any(|it| is_outside(it.0)) {
            return Ok(());
        }
        let mut roots = roots(&document.nodes)?;
        roots.retain(|&root| is_outside(root));
        self.walk(&document.nodes, &roots, |_, _, _| Ok(()))
    }
}

fn check_deformed(document: &Document, nodes: &[Placement]) -> Result<()> {
    let deforms = |node: &Node| node.skin.is_some() || !node.weights.is_empty();
    let deformed = nodes.iter().filter(|it| deforms(&document.nodes[it.owner]));
    let mut count = 0;
    for primitive in deformed.flat_map(|it| document.meshes[it.mesh].primitives.iter()) {
        count += primitive.attributes.accessors().len().max(1) + primitive.targets.len();
        if count > MAX_DEFORMED_ATTRIBUTES {
            return Err(Error::limit(format!(
                "the nodes with skins or weights have more than {MAX_DEFORMED_ATTRIBUTES} \
                 attributes and morph targets in all"
            )));
        }
    }
    Ok(())
}

fn roots(nodes: &[Node]) -> Result<Vec<usize>> {
    let mut is_root = memory::filled(true, nodes.len())?;
    for child in nodes.iter().flat_map(|node| node.children.iter()) {
        lookup(nodes, child.0, "node")?;
        is_root[child.0] = false;
    }
    Ok(memory::collect((0..nodes.len()).filter(|&node| is_root[node]))?)
}

/// As its accessors promise. Those of an application's own attributes count too.
fn instance_count(document: &Document, node: &Node) -> Result<usize> {
    let mut common = None;
    for accessor in node.extensions.instancing.iter().flat_map(|it| it.attributes.accessors()) {
        let count = document.count(accessor)?;
        if *common.get_or_insert(count) != count {
            return Err(Error::invalid("the attributes of a node's instances differ in length"));
        }
    }
    Ok(common.unwrap_or(1))
}

/// Adds the `count` instances of a node that has this placement.
fn add_instances(
    Instancing { attributes }: &Instancing,
    (count, node): (usize, Placement),
    data: &mut Data,
    all: &mut Vec<Placement>,
) -> Result<()> {
    let [translations, scales] =
        ["TRANSLATION", "SCALE"].map(|name| attributes.get(name).map(|it| data.accessor(it)));
    let (translations, scales) = (translations.transpose()?, scales.transpose()?);
    let rotations = attributes.get("ROTATION").map(|it| data.accessor(it)).transpose()?;
    // Only the accessors that have been read vouch for the count.
    if count > 1 && translations.is_none() && rotations.is_none() && scales.is_none() {
        return Err(Error::unsupported("they have no TRANSLATION, ROTATION or SCALE"));
    }
    let each = (0..count).map(|at| {
        let [translation, scale] =
            [&translations, &scales].map(|all| all.as_ref().map(|it| it[at]));
        let own = transform::composed(translation, rotations.as_ref().map(|it| it[at]), scale);
        Placement { transform: own.then(node.transform), ..node }
    });
    Ok(all.try_extend(each)?)
}
