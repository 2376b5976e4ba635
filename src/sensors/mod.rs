//! Rays that cameras and scanners send out.

mod pattern;
mod scan;

use std::f64::consts::TAU;

pub(crate) use pattern::Form;
use pattern::Pattern;
pub use scan::Scan;

use crate::error::{Error, Result};
use crate::geom::{Real, Transform};
use crate::query::Rays;
use crate::scene::Poses;
use crate::vector::{Vec3, cross, normalize, scale, sub};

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
        self.scan(width, height)?.rays()
    }

    /// The same as a description.
    ///
    /// # Errors
    /// If the camera has no direction or no picture.
    pub fn scan<'a>(&self, width: usize, height: usize) -> Result<Scan<'a>> {
        Scan::new(self.pattern(width, height)?, None)
    }

    fn pattern(&self, width: usize, height: usize) -> Result<Pattern> {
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
        let [rows, columns] = Pattern::tables([height, width], |axis, at| {
            if axis == 0 { scale(down, place(at, height)) } else { scale(right, place(at, width)) }
        })?;
        let (form, base, shared) = match self.lens {
            Lens::Pinhole { .. } => (Form::Pinhole, forward, self.eye),
            Lens::Orthographic { .. } => (Form::Orthographic, self.eye, forward),
        };
        Ok(Pattern { form, base, shared, rows, columns })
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
        self.scan_from(width, height, poses)?.rays()
    }

    /// The same as a description.
    ///
    /// # Errors
    /// As [`scan`](Self::scan), or if a pose is not finite, is not affine or flattens space.
    pub fn scan_from<'a>(
        &self,
        width: usize,
        height: usize,
        poses: impl Into<Poses<'a>>,
    ) -> Result<Scan<'a>> {
        Scan::new(self.pattern(width, height)?, Some(poses.into()))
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
        let pattern = self.pattern()?;
        if !pose.is_finite() || pose.orientation().is_eq() {
            return Err(Error::argument("pose", "must be finite and invertible"));
        }
        Scan::new(pattern, Some(std::slice::from_ref(pose).into()))?.rays()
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
        self.scan(poses)?.rays()
    }

    /// The same as a description.
    ///
    /// # Errors
    /// If an elevation is not finite, or a pose is not finite, is not affine or flattens space.
    pub fn scan<'a>(&self, poses: impl Into<Poses<'a>>) -> Result<Scan<'a>> {
        Scan::new(self.pattern()?, Some(poses.into()))
    }

    fn pattern(&self) -> Result<Pattern> {
        if !self.elevations.iter().all(|elevation| elevation.is_finite()) {
            return Err(Error::argument("elevations", "must be finite"));
        }
        let [rows, columns] = Pattern::tables([self.elevations.len(), self.steps], |axis, at| {
            if axis == 0 {
                let (up, level) = self.elevations[at].sin_cos();
                return [level, level, up];
            }
            let (y, x) = (TAU * at as f64 / self.steps as f64).sin_cos();
            [x, y, 1.0]
        })?;
        Ok(Pattern { form: Form::Lidar, base: [0.0; 3], shared: [0.0; 3], rows, columns })
    }
}
