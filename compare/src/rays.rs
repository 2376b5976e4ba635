//! The kinds of rays that are measured. All are seeded.

use bulkcast::{Camera, Details, Hit, Lidar, RayBuffer, Rays, Scene, Side, Transform};
use fastrand::Rng;
use glam::{DVec3, Vec2, Vec3};

use crate::Result;
use crate::data::Mesh;

/// Rays as every engine gets them: rows of `f32`, and one range for all.
pub struct Batch {
    pub origins: Vec<[f32; 3]>,
    pub directions: Vec<[f32; 3]>,
    pub tmax: f32,
    /// For a picture, its width: peers may then take their packets from square tiles.
    pub width: Option<usize>,
    /// For segments with one end, that end: bulkcast gets it in place of the directions.
    end: Option<[f32; 3]>,
}

impl Batch {
    pub fn of(rays: impl Iterator<Item = (Vec3, Vec3)>) -> Self {
        let (origins, directions) =
            rays.map(|(origin, direction)| (origin.to_array(), direction.to_array())).unzip();
        Self { origins, directions, tmax: f32::INFINITY, width: None, end: None }
    }

    pub fn len(&self) -> usize {
        self.origins.len()
    }

    pub fn rays(&self) -> Rays<'_> {
        match self.end {
            Some(end) => Rays::segments(&self.origins, end),
            None => Rays::new(&self.origins, &self.directions).tmax(self.tmax),
        }
    }

    /// The same rays in a random order.
    pub fn shuffled(mut self) -> Self {
        Rng::with_seed(11).shuffle(&mut self.origins);
        Rng::with_seed(11).shuffle(&mut self.directions);
        Self { width: None, ..self }
    }

    /// From anywhere in the scene's box, in any direction.
    pub fn random(scene: &Scene, rows: usize) -> Self {
        let mut region = Region::of(scene);
        Self::of((0..rows).map(|_| (region.point(1.0), direction(&mut region.random))))
    }

    /// From a random point of the scene's box, grown by a tenth on each side, through another within it.
    pub fn crossing(scene: &Scene, rows: usize) -> Self {
        let mut region = Region::of(scene);
        Self::of((0..rows).map(|_| {
            let origin = region.point(1.2);
            (origin, region.point(1.0) - origin)
        }))
    }

    /// Those of [`crossing`](Self::crossing) that start outside every solid. Embree's curves have no inside to be hit from.
    pub fn from_outside(scene: &Scene, rows: usize) -> Result<Self> {
        let all = Self::crossing(scene, 2 * rows);
        let places = scene.contains(&all.origins)?;
        let outside = (0..all.len()).filter(|&row| !places[row].is_contained());
        Ok(Self::of(
            outside.map(|row| (all.origins[row].into(), all.directions[row].into())).take(rows),
        ))
    }

    /// As [`crossing`](Self::crossing), but ending at the second point.
    pub fn segments(scene: &Scene, rows: usize) -> Self {
        Self { tmax: 1.0, ..Self::crossing(scene, rows) }
    }

    /// From the origins of [`crossing`](Self::crossing) through a corner of a random face. Only rays that
    /// reach their corner are kept, since the others are as easy as any.
    pub fn at_vertices(scene: &Scene, mesh: &Mesh, rows: usize) -> Result<Self> {
        let (mut region, mut kept) = (Region::of(scene), Vec::new());
        while kept.len() < rows {
            let aim = |_| {
                let (origin, face) = (region.point(1.2), region.random.usize(..mesh.faces.len()));
                (origin, mesh.corners(face)[region.random.usize(..3)] - origin)
            };
            let tried: Vec<_> = (0..rows).map(aim).collect();
            let blocked =
                scene.any(&Self { tmax: 0.9999, ..Self::of(tried.iter().copied()) }.rays())?;
            kept.extend(
                tried
                    .into_iter()
                    .zip(&blocked)
                    .filter(|(_, blocked)| !**blocked)
                    .map(|(ray, _)| ray),
            );
        }
        Ok(Self::of(kept.into_iter().take(rows)))
    }

    /// A square picture, row by row, from just outside a corner of the scene's box.
    pub fn camera(scene: &Scene, rows: usize) -> Result<Self> {
        let region = Region::of(scene);
        Self::picture(Camera::pinhole(region.eye().into(), region.center.into(), 0.7), rows)
    }

    /// As [`camera`](Self::camera), with parallel rays.
    pub fn parallel(scene: &Scene, rows: usize) -> Result<Self> {
        let region = Region::of(scene);
        let height = 0.7 * region.size.length();
        Self::picture(Camera::orthographic(region.eye().into(), region.center.into(), height), rows)
    }

    fn picture(camera: Camera, rows: usize) -> Result<Self> {
        let width = rows.isqrt().next_multiple_of(4);
        let RayBuffer { origins, directions, .. } = camera.rays(width, width)?;
        Ok(Self { origins, directions, tmax: f32::INFINITY, width: Some(width), end: None })
    }

    /// Diffuse bounces off the points that random rays hit. They start `lift` times the scene's size
    /// above the surface.
    pub fn bounces(scene: &Scene, rows: usize, lift: f32) -> Result<Self> {
        let (points, mut random) =
            (Self::crossing(scene, rows).landings(scene, lift)?, Rng::with_seed(9));
        let mut bounce = |(point, normal): (Vec3, Vec3)| (point, normal + direction(&mut random));
        Ok(Self::of(points.into_iter().cycle().take(rows).map(&mut bounce)))
    }

    /// Segments from the points that [`camera`](Self::camera) sees, in its order, to a lamp.
    pub fn shadows(scene: &Scene, rows: usize) -> Result<Self> {
        let lamp = Region::of(scene).lamp();
        let points = Self::camera(scene, rows)?.landings(scene, LIFT)?;
        let segments =
            points.into_iter().cycle().take(rows).map(|(point, _)| (point, lamp - point));
        Ok(Self { tmax: 1.0, ..Self::of(segments) })
    }

    /// Towards the sun, from random points on the faces, in the faces' order.
    pub fn sun(scene: &Scene, mesh: &Mesh, rows: usize) -> Self {
        let (sun, lift) = (Vec3::new(0.4, 0.5, 0.75).normalize(), Region::of(scene).lift());
        Self::of(points_on_faces(mesh, rows).map(|point| (point.as_vec3() + sun * lift, sun)))
    }

    /// Segments from the same points to a lamp.
    pub fn lamp(scene: &Scene, mesh: &Mesh, rows: usize) -> Self {
        let (lamp, lift) = (Region::of(scene).lamp(), Region::of(scene).lift());
        let starts = points_on_faces(mesh, rows)
            .map(|at| at.as_vec3())
            .map(|at| at + (lamp - at).normalize() * lift);
        Self { tmax: 1.0, end: Some(lamp.into()), ..Self::of(starts.map(|at| (at, lamp - at))) }
    }

    /// Turns of a lidar with 64 beams and 1,024 steps, each from a random point near the scene's middle.
    pub fn lidar(scene: &Scene, rows: usize) -> Result<Self> {
        const STEPS: usize = 1024;
        let (lidar, mut region) = (Lidar::even(64, -0.43, 0.26, STEPS), Region::of(scene));
        let mut batch = Self { width: Some(STEPS), ..Self::of(std::iter::empty()) };
        while batch.len() < rows {
            let pose = Transform::translation(region.point(0.6).as_dvec3().into());
            let RayBuffer { origins, directions, .. } = lidar.rays::<f32>(&pose)?;
            batch.origins.extend(origins);
            batch.directions.extend(directions);
        }
        Ok(batch)
    }

    /// Where these rays land, lifted off the surface, and its normal on their side.
    fn landings(&self, scene: &Scene, lift: f32) -> Result<Vec<(Vec3, Vec3)>> {
        let lift = lift * Region::of(scene).size.length() as f32;
        let hits = scene.closest(&self.rays().details(Details::POINT | Details::NORMAL))?;
        let landing = |hit: Hit| {
            let normal = DVec3::from(hit.normal?).as_vec3();
            let normal = if hit.side == Side::Front { normal } else { -normal };
            Some((DVec3::from(hit.point?).as_vec3() + normal * lift, normal))
        };
        Ok(hits.iter().flatten().filter_map(landing).collect())
    }
}

/// A random unit vector.
pub fn direction(random: &mut Rng) -> Vec3 {
    let (z, turn) = (2.0 * random.f32() - 1.0, std::f32::consts::TAU * random.f32());
    (Vec2::from_angle(turn) * (1.0 - z * z).sqrt()).extend(z)
}

/// Random points of random faces, in the faces' order.
pub fn points_on_faces(mesh: &Mesh, rows: usize) -> impl Iterator<Item = DVec3> {
    let mut random = Rng::with_seed(5);
    let mut faces: Vec<_> = (0..rows).map(|_| random.usize(..mesh.faces.len())).collect();
    faces.sort_unstable();
    faces.into_iter().map(move |face| {
        let ([a, b, c], across, along) =
            (mesh.corners(face).map(|at| at.as_dvec3()), random.f32(), random.f32().sqrt());
        a.lerp(b.lerp(c, across.into()), along.into())
    })
}

/// How far above a surface, in scene sizes, an engine that is not exact needs a ray to start.
pub const LIFT: f32 = 1e-4;

/// A scene's box, to draw points from.
pub struct Region {
    center: DVec3,
    size: DVec3,
    pub random: Rng,
}

impl Region {
    pub fn of(scene: &Scene) -> Self {
        let bounds = scene.bounds().expect("the scene is not empty");
        let (min, max) = (DVec3::from(bounds.min()), DVec3::from(bounds.max()));
        Self { center: min.midpoint(max), size: max - min, random: Rng::with_seed(7) }
    }

    fn eye(&self) -> DVec3 {
        self.center + DVec3::new(0.5, 0.4, 0.6) * self.size.length()
    }

    fn lamp(&self) -> Vec3 {
        (self.center + DVec3::new(-0.2, 0.6, 0.7) * self.size.length()).as_vec3()
    }

    pub fn lift(&self) -> f32 {
        LIFT * self.size.length() as f32
    }

    /// A random point of the box, scaled about its centre.
    pub fn point(&mut self, scale: f64) -> Vec3 {
        let unit = DVec3::from([(); 3].map(|()| self.random.f64() - 0.5));
        (self.center + unit * self.size * scale).as_vec3()
    }
}
