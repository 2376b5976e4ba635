//! Rays that cameras and scanners send out.

use std::f64::consts::TAU;

use crate::error::{Error, Fault, Result, check_finite, try_reserve, try_resize};
use crate::geom::Transform;
use crate::vector::{Each, Vec3, add, cross, normalize, scale, sub};
use crate::{Poses, Rays, Real};

/// Generated rays, which own their numbers. Directions have length 1, so `t` is a distance.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct RayBuffer<T> {
    /// Where each ray starts.
    pub origins: Vec<[T; 3]>,
    /// Where each ray points.
    pub directions: Vec<[T; 3]>,
    /// The world of each ray, if it comes from a pose that has one.
    pub worlds: Option<Vec<u32>>,
}

impl<T: Real> RayBuffer<T> {
    /// The batch to cast.
    pub fn rays(&self) -> Rays<'_> {
        let rays = Rays::new(&self.origins, &self.directions);
        self.worlds.as_ref().map_or(rays, |worlds| rays.worlds(worlds))
    }

    /// A sensor's own rays from each pose in turn. Without `origins` they all start at its origin.
    fn posed(origins: Option<&[Vec3]>, directions: &[Vec3], poses: &Poses) -> Result<Self> {
        let (count, each) = (poses.len(), directions.len());
        let given = poses.worlds_alone()?;
        let mut rays = Self::grid(0, 0, |_, _| [[0.0; 3]; 2])?;
        try_reserve(&mut rays.origins, count.saturating_mul(each))?;
        try_reserve(&mut rays.directions, count.saturating_mul(each))?;
        for row in 0..count {
            let pose = poses.get(row)?;
            check_finite(pose.matrix.as_flattened(), "poses", row)?;
            check_finite(&pose.translation, "poses", row)?;
            if pose.orientation().is_eq() {
                return Err(Fault::BadPose("flattens space").at("poses", row));
            }
            let origin = |at: usize| origins.map_or(pose.translation, |all| pose.apply(all[at]));
            rays.origins.extend((0..each).map(|at| origin(at).each(T::nearest)));
            rays.directions.extend(directions.iter().map(|&it| turned(&pose, it).each(T::nearest)));
        }
        if let Some(given) = given {
            let worlds = rays.worlds.insert(Vec::new());
            try_reserve(worlds, rays.origins.len())?;
            (0..count).for_each(|row| worlds.resize((row + 1) * each, given.get(row)));
        }
        Ok(rays)
    }

    /// `ray(row, column)` for a grid, row after row.
    fn grid(rows: usize, columns: usize, ray: impl Fn(usize, usize) -> [Vec3; 2]) -> Result<Self> {
        let (mut origins, mut directions) = (Vec::new(), Vec::new());
        let (len, zero) = (rows.saturating_mul(columns), [T::nearest(0.0); 3]);
        try_resize(&mut origins, len, zero)?;
        try_resize(&mut directions, len, zero)?;
        for (at, (origin, direction)) in origins.iter_mut().zip(&mut directions).enumerate() {
            [*origin, *direction] = ray(at / columns, at % columns).each(|it| it.each(T::nearest));
        }
        Ok(Self { origins, directions, worlds: None })
    }
}

/// A direction under a pose, at unit length.
fn turned(pose: &Transform, direction: Vec3) -> Vec3 {
    normalize(Transform { translation: [0.0; 3], ..*pose }.apply(direction)).unwrap_or_default()
}

/// A pinhole or orthographic camera with square pixels.
///
/// ```
/// use bulkcast::{Camera, Scene};
///
/// let scene = Scene::spheres([0.0_f32; 3], 1.0_f32)?;
/// let camera = Camera::pinhole([0.0, -5.0, 0.0], [0.0; 3], 40_f64.to_radians());
/// let depth = scene.closest(&camera.rays::<f32>(3, 3)?.rays())?;
/// assert_eq!(depth.get(4).map(|hit| hit.t), Some(4.0));
/// # Ok::<(), bulkcast::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    eye: Vec3,
    target: Vec3,
    up: Option<Vec3>,
    lens: Lens,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Lens {
    Pinhole { angle: f64 },
    Orthographic { height: f64 },
}

impl Camera {
    /// Rays that fan out from `eye` towards `target`, over `angle` radians from the top of the picture
    /// to the bottom.
    pub fn pinhole(eye: [f64; 3], target: [f64; 3], angle: f64) -> Self {
        Self { eye, target, up: None, lens: Lens::Pinhole { angle } }
    }

    /// Parallel rays towards `target`, from a rectangle about `eye` that is `height` units high.
    pub fn orthographic(eye: [f64; 3], target: [f64; 3], height: f64) -> Self {
        Self { eye, target, up: None, lens: Lens::Orthographic { height } }
    }

    /// The direction that points up in the picture. By default it is +z, or +y when looking along z.
    #[must_use]
    pub fn up(self, up: [f64; 3]) -> Self {
        Self { up: Some(up), ..self }
    }

    /// A ray through the centre of each pixel, row by row from the top left.
    ///
    /// # Errors
    /// If the camera has no direction or no picture, or the rays cannot be allocated.
    pub fn rays<T: Real>(&self, width: usize, height: usize) -> Result<RayBuffer<T>> {
        let forward = normalize(sub(self.target, self.eye))
            .ok_or_else(|| Error::argument("target", "and `eye` must be finite and differ"))?;
        let right = match self.up {
            Some(up) => normalize(cross(forward, up)),
            None => normalize(cross(forward, [0.0, 0.0, 1.0]))
                .or(normalize(cross(forward, [0.0, 1.0, 0.0]))),
        };
        let right =
            right.ok_or_else(|| Error::argument("up", "must be finite and not along the view"))?;
        let extent = match self.lens {
            Lens::Pinhole { angle } if angle > 0.0 && angle < TAU / 2.0 => {
                2.0 * (angle / 2.0).tan()
            }
            Lens::Pinhole { .. } => {
                return Err(Error::argument("angle", "must be between 0 and π"));
            }
            Lens::Orthographic { height } if height > 0.0 && height.is_finite() => height,
            Lens::Orthographic { .. } => {
                return Err(Error::argument("height", "must be positive and finite"));
            }
        };
        let down = cross(forward, right);
        let place = |index: usize, count: usize| {
            (index as f64 + 0.5 - count as f64 / 2.0) * extent / height as f64
        };
        RayBuffer::grid(height, width, |row, column| {
            let offset = add(scale(right, place(column, width)), scale(down, place(row, height)));
            match self.lens {
                Lens::Pinhole { .. } => {
                    [self.eye, normalize(add(forward, offset)).unwrap_or(forward)]
                }
                Lens::Orthographic { .. } => [add(self.eye, offset), forward],
            }
        })
    }

    /// One picture after another, with the camera carried by each pose: its eye, target and up are in the pose's own
    /// coordinates. Each ray gets its pose's [world](Poses::worlds), if that has one.
    ///
    /// # Errors
    /// As [`rays`](Self::rays), or if a pose is not finite, is not affine or flattens space.
    pub fn rays_from<'a, T: Real>(
        &self,
        width: usize,
        height: usize,
        poses: impl Into<Poses<'a>>,
    ) -> Result<RayBuffer<T>> {
        let own = self.rays::<f64>(width, height)?;
        RayBuffer::posed(Some(&own.origins), &own.directions, &poses.into())
    }
}

/// A lidar whose fan of beams spins about its z axis.
#[derive(Clone, Debug, PartialEq)]
pub struct Lidar {
    elevations: Vec<f64>,
    steps: usize,
}

impl Lidar {
    /// A beam at each of these elevations (radians above the horizontal), fired `steps` times a turn.
    pub fn new(elevations: impl IntoIterator<Item = f64>, steps: usize) -> Self {
        Self { elevations: elevations.into_iter().collect(), steps }
    }

    /// `beams` beams spread evenly from elevation `lowest` to `highest`, both included.
    pub fn even(beams: u16, lowest: f64, highest: f64, steps: usize) -> Self {
        let gap = (highest - lowest) / f64::from(beams.max(2) - 1);
        Self::new((0..beams).map(|beam| lowest + gap * f64::from(beam)), steps)
    }

    /// One turn of the lidar at `pose`, which maps its own coordinates to the scene's. The rays come
    /// beam by beam, each beam's from +x towards +y, so they form a range image.
    ///
    /// # Errors
    /// If the pose or an elevation is not finite, the pose flattens space, or the rays cannot be
    /// allocated.
    pub fn rays<T: Real>(&self, pose: &Transform) -> Result<RayBuffer<T>> {
        let directions = self.directions()?;
        if !pose.is_finite() || pose.orientation().is_eq() {
            return Err(Error::argument("pose", "must be finite and invertible"));
        }
        RayBuffer::posed(None, &directions, &std::slice::from_ref(pose).into())
    }

    /// One turn after another, from each pose. Each ray gets its pose's [world](Poses::worlds), if that has one.
    ///
    /// ```
    /// use bulkcast::{Lidar, Object, Poses, Scene, Transform};
    ///
    /// let scene = Scene::new([0, 1].map(|world| Object::spheres([0.0; 3], f64::from(world + 2)).world(world)))?;
    /// let poses = Poses::new(&[Transform::IDENTITY; 2]).worlds(&[0, 1]);
    /// let ranges = scene.closest(&Lidar::new([0.0], 1).rays_from::<f64>(poses)?.rays())?;
    /// assert_eq!(ranges.t().as_f64(), Some(&[2.0, 3.0][..]));
    /// # Ok::<(), bulkcast::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`rays`](Self::rays), or if a pose is not affine.
    pub fn rays_from<'a, T: Real>(&self, poses: impl Into<Poses<'a>>) -> Result<RayBuffer<T>> {
        RayBuffer::posed(None, &self.directions()?, &poses.into())
    }

    /// In its own coordinates.
    fn directions(&self) -> Result<Vec<Vec3>> {
        if !self.elevations.iter().all(|elevation| elevation.is_finite()) {
            return Err(Error::argument("elevations", "must be finite"));
        }
        let mut directions = Vec::new();
        try_reserve(&mut directions, self.elevations.len().saturating_mul(self.steps))?;
        for (up, level) in self.elevations.iter().map(|elevation| elevation.sin_cos()) {
            directions.extend((0..self.steps).map(|step| {
                let (y, x) = (TAU * step as f64 / self.steps as f64).sin_cos();
                [level * x, level * y, up]
            }));
        }
        Ok(directions)
    }
}
