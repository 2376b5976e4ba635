//! Meshes that a file places any number of times, as one mesh in world space or as parts with instances.

use std::sync::Arc;

use super::Part;
use crate::Precision;
use crate::geom::Transform;
use crate::io::error::quote;
use crate::io::model::builder::MeshBuilder;
use crate::io::model::{Mesh, Model};
use crate::io::source::Meter;
use crate::io::{Error, Result};
use crate::memory::{self, TryGrow};

/// Instances multiply a file's geometry, so a small file could otherwise fill all memory.
const MAX_VERTICES_AND_TRIANGLES: u64 = 400_000_000;
const MAX_INSTANCES: u64 = 1 << 24;

/// One use of a mesh.
#[derive(Clone, Copy)]
pub(crate) struct Placement {
    pub mesh: usize,
    /// What has put it there: a glTF node or a 3MF item.
    pub owner: usize,
    /// To world space.
    pub transform: Transform,
}

/// The meshes of a file.
pub(crate) trait Meshes {
    fn count(&self) -> usize;

    /// Its vertices and triangles, as the file promises them.
    fn size(&self, mesh: usize) -> Result<u64>;

    fn has_faces(&self, mesh: usize) -> bool;

    /// Adds a mesh under a map, and returns the precision that holds its vertices.
    fn add(&mut self, mesh: usize, map: &Transform, to: &mut MeshBuilder) -> Result<Precision>;

    /// That of the part that has these uses, of which there is at least one.
    fn part_name(&self, uses: &[Placement]) -> Result<Arc<str>>;

    fn instance_name(&self, placement: &Placement) -> Result<Arc<str>>;
}

pub(crate) fn check_instances(count: u64) -> Result<()> {
    if count > MAX_INSTANCES {
        return Err(Error::limit(format!(
            "the scene promises {count} instances, and the limit is {MAX_INSTANCES}"
        )));
    }
    Ok(())
}

/// Whether a map does. One that is not finite does not, and is refused by the vertices that it gives.
pub(crate) fn mirrors(map: &Transform) -> bool {
    map.is_finite() && map.orientation().is_lt()
}

/// A copy for each placement, in their order.
pub(crate) fn one_mesh(
    meshes: &mut impl Meshes,
    placements: &[Placement],
    meter: &Meter,
) -> Result<Mesh> {
    check_size(meshes, placements.iter().map(|it| it.mesh))?;
    written_out(meshes, placements.iter().map(|it| (it.mesh, it.transform)), meter)
}

/// A part for each mesh, in the order of their first uses. One that is used once is in world space.
pub(crate) fn parts(
    meshes: &mut impl Meshes,
    placements: Vec<Placement>,
    meter: &Meter,
) -> Result<Vec<Part>> {
    let mut first_uses = memory::filled(usize::MAX, meshes.count())?;
    for (at, placement) in placements.iter().enumerate().rev() {
        first_uses[placement.mesh] = at;
    }
    let mut order = memory::collect(0..placements.len())?;
    order.sort_unstable_by_key(|&at| (first_uses[placements[at].mesh], at));
    let placements = {
        let unsorted = placements;
        memory::collect(order.into_iter().map(|at| unsorted[at]))?
    };
    let mut uses = memory::collect(placements.chunk_by(|a, b| a.mesh == b.mesh))?;
    uses.retain(|all| meshes.has_faces(all[0].mesh));
    check_size(meshes, uses.iter().map(|all| all[0].mesh))?;
    let mut parts = memory::with_capacity(uses.len())?;
    for all in uses {
        parts.push(part(meshes, all, meter)?);
    }
    Ok(parts)
}

fn part(meshes: &mut impl Meshes, uses: &[Placement], meter: &Meter) -> Result<Part> {
    let name = meshes.part_name(uses)?;
    let map = if let [only] = uses { only.transform } else { Transform::IDENTITY };
    let mesh = written_out(meshes, [(uses[0].mesh, map)].into_iter(), meter)?;
    let mut part = Part::whole(name, Model::Mesh(mesh))?;
    if uses.len() == 1 {
        return Ok(part);
    }
    part.poses = memory::collect(uses.iter().map(|it| it.transform.rows()))?;
    part.instance_names = memory::with_capacity(uses.len())?;
    for same in uses.chunk_by(|a, b| a.owner == b.owner) {
        let name = meshes.instance_name(&same[0])?;
        if !same.iter().all(|it| it.transform.is_finite()) {
            let cause = format!("the transform of {} is not finite", quote(name.as_bytes()));
            return Err(Error::invalid(cause));
        }
        part.instance_names.try_extend(same.iter().map(|_| name.clone()))?;
    }
    Ok(part)
}

fn written_out(
    meshes: &mut impl Meshes,
    copies: impl Iterator<Item = (usize, Transform)>,
    meter: &Meter,
) -> Result<Mesh> {
    let (mut builder, mut precision) = (MeshBuilder::default(), Precision::F32);
    for (mesh, map) in copies {
        meter.check()?;
        if meshes.add(mesh, &map, &mut builder)? == Precision::F64 {
            precision = Precision::F64;
        }
    }
    builder.finish(precision)
}

fn check_size(meshes: &impl Meshes, copies: impl Iterator<Item = usize>) -> Result<()> {
    let (mut sizes, mut total) = (memory::filled(None, meshes.count())?, 0u64);
    for mesh in copies {
        let size = sizes[mesh].map_or_else(|| meshes.size(mesh), Ok)?;
        (sizes[mesh], total) = (Some(size), total.saturating_add(size));
        if total > MAX_VERTICES_AND_TRIANGLES {
            return Err(Error::limit(format!(
                "the scene promises at least {total} vertices and triangles, and the limit is \
                 {MAX_VERTICES_AND_TRIANGLES}"
            )));
        }
    }
    Ok(())
}
