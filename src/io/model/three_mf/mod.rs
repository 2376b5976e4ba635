//! The 3D Manufacturing Format: the build's items in world space, as one mesh or as a part for each
//! object that has a mesh. Numbers stay in the file's unit.

mod build;
mod model;
mod package;
mod slicer;
mod xml;

use std::sync::Arc;

use build::Build;

use super::builder::MeshBuilder;
use super::parts::placement::{self, Meshes, Placement, mirrors};
use super::parts::shared_name;
use super::{Mesh, Part};
use crate::Precision;
use crate::geom::Transform;
use crate::io::dependency::contain;
use crate::io::source::{Meter, Source};
use crate::io::{Result, number};

pub(super) fn read(source: Source) -> Result<Mesh> {
    let (mut build, placements, meter) = open(source)?;
    placement::one_mesh(&mut build, &placements, &meter)
}

pub(super) fn read_parts(source: Source) -> Result<Vec<Part>> {
    let (mut build, placements, meter) = open(source)?;
    placement::parts(&mut build, placements, &meter)
}

fn open(source: Source) -> Result<(Build, Vec<Placement>, Meter)> {
    let meter = source.meter.clone();
    let (build, placements) = contain("3MF", || {
        let mut build = Build::open(source)?;
        build.placements(&meter).map(|placements| (build, placements))
    })?;
    if placements.is_empty() {
        build.warnings.add(match build.items.len() {
            0 => "the model has no faces, since its build has no items",
            _ => "the model has no faces",
        });
    }
    Ok((build, placements, meter))
}

impl Meshes for Build {
    fn count(&self) -> usize {
        self.resources.objects.len()
    }

    fn size(&self, mesh: usize) -> Result<u64> {
        let object = &self.resources.objects[mesh];
        Ok((object.vertices.len() + object.triangles.len()) as u64)
    }

    fn has_faces(&self, mesh: usize) -> bool {
        !self.resources.objects[mesh].triangles.is_empty()
    }

    fn add(&mut self, mesh: usize, map: &Transform, to: &mut MeshBuilder) -> Result<Precision> {
        let (object, start) = (&self.resources.objects[mesh], to.vertices.len() as u32);
        for (at, &point) in self.resources.vertices[object.vertices.clone()].iter().enumerate() {
            let point = map.apply(point);
            for value in point {
                number::finite(value)
                    .map_err(|error| error.within(format!("object {}, vertex {at}", object.id)))?;
            }
            to.vertex(point)?;
        }
        let is_mirror = mirrors(map);
        for corners in &self.resources.triangles[object.triangles.clone()] {
            let [a, b, c] = corners.map(|corner| start + corner);
            to.face(&if is_mirror { [a, c, b] } else { [a, b, c] })?;
        }
        Ok(Precision::F64)
    }

    /// That of the object, or else of the one that it is a component of, or else of its item.
    fn part_name(&self, uses: &[Placement]) -> Result<Arc<str>> {
        let Placement { mesh, owner, .. } = uses[0];
        let parent = self.parents[mesh];
        // A slicer's only part keeps the name of its source file when the object is renamed.
        let pieces = parent.and_then(|it| self.settings_of(it)).filter(|it| it.pieces.len() > 1);
        let id = self.resources.objects[mesh].id;
        let name = (self.name_of(mesh))
            .or_else(|| pieces?.part(id, 0)?.name.as_deref())
            .or_else(|| self.name_of(parent?))
            .or_else(|| self.item_name(owner));
        shared_name(name.unwrap_or(&format!("object {id}")).as_bytes())
    }

    fn instance_name(&self, placement: &Placement) -> Result<Arc<str>> {
        match self.item_name(placement.owner) {
            Some(name) => shared_name(name.as_bytes()),
            None => self.part_name(&[*placement]),
        }
    }
}

impl Build {
    fn name_of(&self, object: usize) -> Option<&str> {
        let own = self.resources.objects[object].name.as_deref();
        own.or_else(|| self.settings_of(object)?.name.as_deref())
    }

    /// Its part number, or else the name of its object.
    fn item_name(&self, item: usize) -> Option<&str> {
        self.resources.items[item].part_number.as_deref().or_else(|| self.name_of(self.items[item]))
    }
}
