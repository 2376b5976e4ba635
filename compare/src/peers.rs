//! The Rust engines, obvhs and parry. Each writes a ray's `t`, or infinity for a miss.

use std::time::Duration;

use obvhs::cwbvh::CwBvh;
use obvhs::rt_triangle::RtTriangle;
use parry3d::query::RayCast;
use parry3d::shape::TriMesh;

use crate::Result;
use crate::data::Mesh;
use crate::rays::Batch;

pub struct Obvhs {
    tree: CwBvh,
    triangles: Vec<RtTriangle>,
}

impl Obvhs {
    pub fn new(mesh: &Mesh) -> Self {
        let corners = |face| mesh.corners(face).map(glam::Vec3A::from);
        let soup = (0..mesh.faces.len())
            .map(corners)
            .map(|[v0, v1, v2]| obvhs::triangle::Triangle { v0, v1, v2 });
        let quality = obvhs::BvhBuildParams::slow_build();
        let tree = obvhs::cwbvh::builder::build_cwbvh_from_tris(
            &soup.collect::<Vec<_>>(),
            quality,
            &mut Duration::default(),
        );
        let sorted = tree.primitive_indices.iter().map(|&face| corners(face as usize));
        Self { triangles: sorted.map(|[a, b, c]| RtTriangle::new(a, b, c)).collect(), tree }
    }

    pub fn cast(&self, batch: &Batch, out: &mut [f32]) {
        for ((&origin, &direction), out) in batch.origins.iter().zip(&batch.directions).zip(out) {
            let ray = obvhs::ray::Ray::new(origin.into(), direction.into(), 0.0, batch.tmax);
            let mut hit = obvhs::ray::RayHit::none();
            let found = self
                .tree
                .ray_traverse(ray, &mut hit, |ray, slot| self.triangles[slot].intersect(ray));
            *out = if found { hit.t } else { f32::INFINITY };
        }
    }
}

pub struct Parry(TriMesh);

impl Parry {
    pub fn new(mesh: &Mesh) -> Result<Self> {
        Ok(Self(TriMesh::new(
            mesh.vertices.iter().map(|&at| at.into()).collect(),
            mesh.faces.clone(),
        )?))
    }

    pub fn cast(&self, batch: &Batch, out: &mut [f32]) {
        for ((&origin, &direction), out) in batch.origins.iter().zip(&batch.directions).zip(out) {
            let ray = parry3d::query::Ray::new(origin.into(), direction.into());
            *out = self
                .0
                .cast_local_ray(&ray, batch.tmax.min(f32::MAX), false)
                .unwrap_or(f32::INFINITY);
        }
    }
}
