//! Points on a scene's surfaces, with their normals and the areas that they stand for.

mod sample;

use crate::error::Result;
use crate::exact::Number;
use crate::exact::{Scaled, values};
use crate::memory::try_reserve;
use crate::predicate::{blend, unit};
use crate::primitive::{Kind, Triangle};
use crate::scene::{Name, SceneData};
use crate::vector::{Each, Vec3, add, cross, dot, max_abs, norm_squared, normalize, scale, sub};

/// Points on a scene's surfaces, as columns. They are `f64` whatever the scene, and each is near enough to its
/// surface for [`start_on_surface(true)`](crate::Rays::start_on_surface).
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct SurfacePoints {
    /// Where each is.
    pub points: Vec<[f64; 3]>,
    /// The unit normal, outward or towards a triangle's front. It is zero where there is no area.
    pub normals: Vec<[f64; 3]>,
    /// The area that each stands for.
    pub areas: Vec<f64>,
    /// The object that each is on.
    pub objects: Vec<u32>,
    /// Its instance: 0 if the object has none.
    pub instances: Vec<u32>,
    /// The row in its object of the primitive that it is on, or of the vertex that it is.
    pub indices: Vec<u32>,
}

/// Where the faces' normals, times their angles in radians, add up to less than this, they cancel but for rounding.
const CANCELLED: f64 = 1e-12;

/// A triangle's unit normal or zero, and its area.
fn normal_and_area(triangle: &Triangle) -> (Vec3, f64) {
    let [a, b, c] = triangle.corners;
    let normal = values!(N => cross(N::between(a, b), N::between(a, c)));
    (unit(normal).unwrap_or_default(), (norm_squared(normal).sqrt() * Scaled::of(0.5)).to_f64())
}

/// The angle at one of a triangle's corners, or 0 if an edge there has no length.
fn angle_at(triangle: &Triangle, corner: usize) -> f64 {
    let [at, next, last] = [0, 1, 2].each(|step| scale(triangle.corners[(corner + step) % 3], 0.5));
    let edges = normalize(sub(next, at)).zip(normalize(sub(last, at)));
    edges.map_or(0.0, |(a, b)| norm_squared(cross(a, b)).sqrt().atan2(dot(a, b)))
}

impl SurfacePoints {
    fn with_room(len: usize) -> Result<Self> {
        let mut all = Self::default();
        try_reserve(&mut all.points, len)?;
        try_reserve(&mut all.normals, len)?;
        try_reserve(&mut all.areas, len)?;
        [&mut all.objects, &mut all.instances, &mut all.indices]
            .into_iter()
            .try_for_each(|it| try_reserve(it, len))?;
        Ok(all)
    }

    fn push(&mut self, name: Name, point: Vec3, (normal, area): (Vec3, f64)) {
        self.points.push(point);
        self.normals.push(normal);
        self.areas.push(area);
        self.objects.push(name.object);
        self.instances.push(name.instance);
        self.indices.push(name.primitive);
    }

    pub(crate) fn of_faces(scene: &SceneData) -> Result<Self> {
        let mut all = Self::with_room(scene.primitive_count(Kind::Triangle))?;
        for name in scene.names() {
            if let Some(triangle) = scene.shape(name).as_triangle() {
                all.push(name, blend(triangle, [1.0 / 3.0; 3]), normal_and_area(triangle));
            }
        }
        Ok(all)
    }

    pub(crate) fn of_vertices(scene: &SceneData) -> Result<Self> {
        let meshes = || scene.instances().filter(|&(first, _)| scene.kind(first) == Kind::Triangle);
        let mut all = Self::with_room(
            meshes().fold(0, |sum, (first, _)| scene.vertices(first).len().saturating_add(sum)),
        )?;
        for (first, len) in meshes() {
            let start = all.points.len();
            for (primitive, point) in (0..).zip(scene.vertices(first)) {
                all.push(Name { primitive, ..first }, point, Default::default());
            }
            for name in (0..len).map(|primitive| Name { primitive, ..first }) {
                let Some(&triangle) = scene.shape(name).as_triangle() else { continue };
                let (normal, area) = normal_and_area(&triangle);
                for (corner, row) in scene.corner_rows(name).into_iter().enumerate() {
                    let sum = &mut all.normals[start + row];
                    *sum = add(*sum, scale(normal, angle_at(&triangle, corner)));
                    all.areas[start + row] += area / 3.0;
                }
            }
        }
        all.normals.iter_mut().for_each(|sum| {
            *sum = normalize(*sum).filter(|_| max_abs(*sum) > CANCELLED).unwrap_or_default()
        });
        Ok(all)
    }
}
