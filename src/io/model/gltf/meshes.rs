//! The triangles of glTF meshes.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::Arc;

use super::data::{Data, component};
use super::deform::{self, Joint};
use super::document::{Document, Primitive, lookup};
use super::nodes::{Scene, Shape};
use crate::Precision;
use crate::geom::Transform;
use crate::io::model::builder::{MeshBuilder, vertex_index};
use crate::io::model::parts::placement::{Meshes, Placement, mirrors};
use crate::io::model::parts::shared_name;
use crate::io::scalar::Scalar;
use crate::io::warning::Warnings;
use crate::io::{Error, Result, number};
use crate::memory::{self, OutOfMemory};

const TRIANGLES: usize = 4;
const STRIP: usize = 5;
const FAN: usize = 6;

pub(super) struct Shapes<'a> {
    pub document: &'a Document,
    pub data: Data<'a>,
    pub scene: Scene<'a>,
    pub warnings: Warnings,
}

/// All that decides where a primitive's vertices are. Primitives often share them.
#[derive(PartialEq, Eq, Hash)]
struct Vertices {
    position: usize,
    /// The accessor of each, and the bits of its weight.
    targets: Vec<(usize, u64)>,
    influences: Vec<[usize; 2]>,
}

/// Vertices in the builder.
#[derive(Clone)]
struct Added {
    range: Range<usize>,
    are_mirrored: bool,
    are_singles: bool,
}

impl Vertices {
    fn of(primitive: &Primitive, position: usize, shape: &Shape) -> Result<Self> {
        let targets = deform::targets(primitive, shape.weights);
        let influences = shape.skin.into_iter().flat_map(|_| deform::influences(primitive));
        Ok(Self {
            position,
            targets: memory::collect(targets.map(|(accessor, it)| (accessor, it.to_bits())))?,
            influences: memory::collect(influences)?,
        })
    }
}

impl Meshes for Shapes<'_> {
    fn count(&self) -> usize {
        self.scene.shapes.len()
    }

    /// A vertex counts again for each target and set of joints that moves it.
    fn size(&self, shape: usize) -> Result<u64> {
        let (document, shape) = (self.document, &self.scene.shapes[shape]);
        // An empty primitive takes time too, so each counts as a triangle, and so does a joint.
        let joints = shape.skin.map_or(0, |skin| document.skins[skin].joints.len());
        let mut size = (document.meshes[shape.mesh].primitives.len() + joints) as u64;
        let mut seen = HashSet::new();
        for (primitive, position) in surfaces(document, shape.mesh) {
            let vertices = Vertices::of(primitive, position, shape)?;
            let passes = (1 + vertices.targets.len() + vertices.influences.len()) as u64;
            seen.try_reserve(1).map_err(OutOfMemory::from)?;
            if seen.insert(vertices) {
                size = size.saturating_add(passes.saturating_mul(document.count(position)? as u64));
            }
            let corners = corners(document, primitive, position)? as u64;
            let triangles = if mode(primitive) == TRIANGLES { corners / 3 } else { corners };
            size = size.saturating_add(triangles).saturating_add(primitive.targets.len() as u64);
        }
        Ok(size)
    }

    /// A missing accessor is left for its reader to report.
    fn has_faces(&self, shape: usize) -> bool {
        surfaces(self.document, self.scene.shapes[shape].mesh).any(|(primitive, position)| {
            !matches!(corners(self.document, primitive, position), Ok(0..3))
        })
    }

    fn add(&mut self, shape: usize, map: &Transform, to: &mut MeshBuilder) -> Result<Precision> {
        let (document, shape) = (self.document, self.scene.shapes[shape]);
        let (index, mut joints) = (shape.mesh, Vec::new());
        if let Some(skin) = shape.skin {
            joints = deform::joints(&document.skins[skin], &self.scene.world, &mut self.data)
                .map_err(|error| error.within(format!("skin {skin}")))?;
        }
        let (mut placed, mut precision) = (HashMap::<_, Added>::new(), Precision::F32);
        for (primitive, position) in surfaces(document, index) {
            let vertices = Vertices::of(primitive, position, &shape)?;
            let added = match placed.get(&vertices) {
                Some(added) => added.clone(),
                None => (self.add_vertices(&vertices, &joints, map, to))
                    .map_err(|error| error.within(format!("mesh {index}, accessor {position}")))?,
            };
            (self.add_triangles(primitive, &added, to))
                .map_err(|error| error.within(format!("mesh {index}, indices")))?;
            if !added.are_singles {
                precision = Precision::F64;
            }
            placed.try_reserve(1).map_err(OutOfMemory::from)?;
            placed.insert(vertices, added);
        }
        Ok(precision)
    }

    fn part_name(&self, uses: &[Placement]) -> Result<Arc<str>> {
        match &*self.document.meshes[self.scene.shapes[uses[0].mesh].mesh].name {
            name @ [_, ..] if uses.len() > 1 => shared_name(name),
            _ => self.instance_name(&uses[0]),
        }
    }

    /// That of the node, or else of the mesh.
    fn instance_name(&self, placement: &Placement) -> Result<Arc<str>> {
        let node = self.document.nodes.get(placement.owner);
        let mesh = &self.document.meshes[self.scene.shapes[placement.mesh].mesh];
        let kind = if node.is_some() { "node" } else { "mesh" };
        match node.map(|it| &it.name).into_iter().chain([&mesh.name]).find(|it| !it.is_empty()) {
            Some(name) => shared_name(name),
            None => shared_name(format!("{kind} {}", placement.owner).as_bytes()),
        }
    }
}

impl Shapes<'_> {
    fn add_vertices(
        &mut self,
        Vertices { position, targets, influences }: &Vertices,
        joints: &[Joint],
        map: &Transform,
        to: &mut MeshBuilder,
    ) -> Result<Added> {
        let mut points = self.read(*position)?;
        let weighted = targets.iter().map(|&(accessor, bits)| (accessor, f64::from_bits(bits)));
        deform::morph(&mut points, weighted, &mut self.data)?;
        let are_mirrored = if influences.is_empty() {
            points.iter_mut().for_each(|point| *point = map.apply(*point));
            mirrors(map)
        } else {
            deform::skin(&mut points, influences, joints, (&mut self.data, &self.warnings))?
        };
        let scalar = component(self.document.accessors[*position].component_type)?;
        let (start, mut are_singles) =
            (to.vertices.len(), scalar == Scalar::F32 && *map == Transform::IDENTITY);
        for (index, point) in points.into_iter().enumerate() {
            for value in point {
                number::finite(value).map_err(|error| error.within(format!("vertex {index}")))?;
                are_singles &= f64::from(value as f32) == value;
            }
            to.vertex(point)?;
        }
        Ok(Added { range: start..to.vertices.len(), are_mirrored, are_singles })
    }

    fn add_triangles(
        &mut self,
        primitive: &Primitive,
        Added { range, are_mirrored, .. }: &Added,
        to: &mut MeshBuilder,
    ) -> Result<()> {
        let corners = match primitive.indices {
            None => memory::collect(range.start as u32..range.end as u32)?,
            Some(accessor) => {
                let indices = self.read(accessor.0)?;
                let mut corners = memory::with_capacity(indices.len())?;
                for [index] in indices {
                    if index < 0.0 || index.fract() != 0.0 {
                        return Err(Error::invalid(format!("{index} is not a valid index")));
                    }
                    corners
                        .push(range.start as u32 + vertex_index(index as u64, range.len() as u64)?);
                }
                corners
            }
        };
        let mut add = |a, b, c| to.face(&if *are_mirrored { [a, c, b] } else { [a, b, c] });
        match mode(primitive) {
            TRIANGLES => match corners.as_chunks() {
                (triangles, []) => triangles.iter().try_for_each(|&[a, b, c]| add(a, b, c)),
                _ => Err(Error::invalid(format!(
                    "{} corners are not whole triangles",
                    corners.len()
                ))),
            },
            STRIP => (corners.windows(3).enumerate())
                .try_for_each(|(at, w)| add(w[0], w[1 + at % 2], w[2 - at % 2])),
            FAN => corners.windows(3).try_for_each(|w| add(w[1], w[2], corners[0])),
            mode => Err(Error::invalid(format!("{mode} is not a primitive mode"))),
        }
    }

    /// Positions or indices, which an extension that is not declared as required may have taken.
    fn read<const N: usize>(&mut self, index: usize) -> Result<Vec<[f64; N]>> {
        let accessor = lookup(&self.document.accessors, index, "accessor")?;
        if accessor.buffer_view.is_none() && accessor.sparse.is_none() {
            self.warnings.add(
                "some positions or indices have no data, so their triangles are points; if the \
                 model is compressed, export it without compression",
            );
        }
        self.data.accessor(index)
    }
}

fn mode(primitive: &Primitive) -> usize {
    primitive.mode.map_or(TRIANGLES, |mode| mode.0)
}

fn corners(document: &Document, primitive: &Primitive, position: usize) -> Result<usize> {
    document.count(primitive.indices.map_or(position, |it| it.0))
}

/// The primitives that are not points or lines, each with the accessor of its positions.
fn surfaces(document: &Document, mesh: usize) -> impl Iterator<Item = (&Primitive, usize)> {
    let surfaces = document.meshes[mesh].primitives.iter().filter(|it| mode(it) >= TRIANGLES);
    surfaces.filter_map(|primitive| Some((primitive, primitive.attributes.get("POSITION")?)))
}
