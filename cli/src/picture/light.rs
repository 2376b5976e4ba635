//! Pictures with shadows: rays from each visible point to the sky and the sun.

use std::f64::consts::TAU;
use std::ops::Range;

use anyhow::Result;
use bulkcast::{Details, RayBuffer, Rays, Scene, Side};
use rayon::prelude::*;

use super::{Pixel, View, color};
use crate::memory::reserve;
use crate::progress::Progress;
use crate::vector::{Vec3, add_scaled, basis_around, combine, cross, dot, length, sub, unit};

/// Where in a pixel its rays pass: a turned grid, which smooths edges along both axes.
const SUBPIXELS: [[f64; 2]; 4] =
    [[-0.125, -0.375], [0.375, -0.125], [0.125, 0.375], [-0.375, 0.125]];
const BAND_PIXELS: usize = 1 << 15;
/// Surfaces shade a point from this share of the scene's diagonal, so that rooms are not black.
const SKY_RANGE: f64 = 0.2;
const SKY_LIGHT: Vec3 = [0.52, 0.58, 0.68];
const SUN_LIGHT: Vec3 = [0.86, 0.78, 0.64];
/// The share of the sky's light that other surfaces pass on to a point that they cover.
const SCATTERED: f64 = 0.12;
/// The turn between successive directions that spreads any number of them most evenly.
const GOLDEN_TURN: f64 = 0.618_033_988_749_895;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lights {
    Sky,
    SunAndSky,
}

/// A point that the camera sees.
struct Spot {
    /// Its ray's place in the band.
    ray: usize,
    /// Just off the surface, on the camera's side.
    origin: Vec3,
    /// The last vector is the normal on that side.
    basis: [Vec3; 3],
    color: Vec3,
}

struct Painter<'a> {
    scene: &'a Scene,
    view: &'a View,
    /// A ray for the middle of each pixel.
    centers: &'a RayBuffer<f64>,
    width: usize,
    /// The direction to the sun, if there is one.
    sun: Option<Vec3>,
    /// Rays to the sky from each spot.
    rounds: usize,
}

pub fn draw(
    scene: &Scene,
    view: &View,
    centers: &RayBuffer<f64>,
    lights: Lights,
    samples: u16,
) -> Result<Vec<Pixel>> {
    let (count, width) = (centers.origins.len(), usize::from(view.size.width));
    let forward = centers.directions[usize::from(view.size.height) / 2 * width + width / 2];
    let sun = (lights == Lights::SunAndSky).then(|| sun(forward, view.up.basis()[2]));
    let rounds = usize::from(samples).div_ceil(SUBPIXELS.len());
    let painter = Painter { scene, view, centers, width, sun, rounds };
    let (mut pixels, mut progress) = (Vec::new(), Progress::new(true));
    reserve(&mut pixels, count, "pixels")?;
    for start in (0..count).step_by(BAND_PIXELS) {
        pixels.extend(painter.band(start..count.min(start + BAND_PIXELS))?);
        progress.set(pixels.len() as u64, Some(count as u64), || "drawing".into());
    }
    Ok(pixels)
}

/// High, and behind the camera's left shoulder.
fn sun(forward: Vec3, up: Vec3) -> Vec3 {
    let left = cross(up, forward);
    let left = if length(left) > 0.1 { unit(left) } else { basis_around(up)[1] };
    unit(combine(&[left, forward, up], [0.9, -0.5, 0.7]))
}

impl Painter<'_> {
    fn band(&self, pixels: Range<usize>) -> Result<Vec<Pixel>> {
        let spots = self.spots(&pixels)?;
        let origins: Vec<_> = spots.iter().map(|spot| spot.origin).collect();
        let sky = self.sky_shares(&spots, &origins, pixels.start)?;
        let shadows = match self.sun {
            Some(sun) => {
                Some((sun, self.scene.any(&self.view.of_world(Rays::new(&origins, sun)))?))
            }
            None => None,
        };
        let mut sums = vec![([0.0; 3], 0.0); pixels.len()];
        for (at, spot) in spots.iter().enumerate() {
            let light = shadows.as_ref().map_or([sky[at]; 3], |(sun, shadows)| {
                let direct = if shadows[at] { 0.0 } else { dot(spot.basis[2], *sun).max(0.0) };
                let ambient = SCATTERED + (1.0 - SCATTERED) * sky[at];
                [0, 1, 2].map(|c| spot.color[c] * (ambient * SKY_LIGHT[c] + direct * SUN_LIGHT[c]))
            });
            let (sum, count) = &mut sums[spot.ray / SUBPIXELS.len()];
            (*sum, *count) = (add_scaled(*sum, light, 1.0), *count + 1.0);
        }
        let pixel = |(sum, count): (Vec3, f64)| {
            let [red, green, blue] = sum.map(|light| color::encode(light / count.max(1.0)));
            [red, green, blue, color::byte(count / SUBPIXELS.len() as f64)]
        };
        Ok(sums.into_iter().map(pixel).collect())
    }

    fn spots(&self, pixels: &Range<usize>) -> Result<Vec<Spot>> {
        let spread = |centers: &[Vec3]| -> Vec<Vec3> {
            pixels.clone().flat_map(|pixel| self.subpixels(centers, pixel)).collect()
        };
        let (origins, directions) =
            (spread(&self.centers.origins), spread(&self.centers.directions));
        let rays = self.view.of_world(Rays::new(&origins, &directions)).details(Details::NORMAL);
        let hits = self.scene.closest(&rays)?;
        let bounces: Vec<_> = self.scene.bounce_origins(&rays, &hits)?.iter().collect();
        let spot = |(ray, origin): (usize, Vec3)| {
            let hit = hits.get(ray)?;
            let sign = if hit.side == Side::Front { 1.0 } else { -1.0 };
            let basis = basis_around(hit.normal?.map(|part| sign * part));
            // A point has no normal.
            let is_usable = basis[0].iter().all(|part| part.is_finite());
            is_usable.then(|| Spot {
                ray,
                origin,
                basis,
                color: color::of_surface(self.scene, &hit),
            })
        };
        Ok(bounces.into_par_iter().filter_map(spot).collect())
    }

    /// A pixel's origin or direction at each of [`SUBPIXELS`], judged by its neighbours'.
    fn subpixels(&self, centers: &[Vec3], pixel: usize) -> [Vec3; SUBPIXELS.len()] {
        let slope = |at: usize, count: usize, stride: usize| match at {
            _ if at + 1 < count => sub(centers[pixel + stride], centers[pixel]),
            0 => [0.0; 3],
            _ => sub(centers[pixel], centers[pixel - stride]),
        };
        let right = slope(pixel % self.width, self.width, 1);
        let down = slope(pixel / self.width, centers.len() / self.width, self.width);
        SUBPIXELS.map(|[x, y]| add_scaled(add_scaled(centers[pixel], right, x), down, y))
    }

    /// The share of the sky that each spot sees, weighted by the cosine.
    fn sky_shares(&self, spots: &[Spot], origins: &[Vec3], first_pixel: usize) -> Result<Vec<f64>> {
        let diagonal = self.scene.bounds().map_or(0.0, |it| length(sub(it.max(), it.min())));
        let mut shares = vec![0.0; spots.len()];
        for round in 0..self.rounds {
            // A pixel's rays together form one spiral over the disc, turned anew for each pixel.
            let direction = |spot: &Spot| {
                let (pixel, subpixel) = (spot.ray / SUBPIXELS.len(), spot.ray % SUBPIXELS.len());
                let sample = (round * SUBPIXELS.len() + subpixel) as f64;
                let area = (sample + 0.5) / (self.rounds * SUBPIXELS.len()) as f64;
                let turn = fastrand::Rng::with_seed((first_pixel + pixel) as u64).f64();
                let (sin, cos) = (TAU * (turn + GOLDEN_TURN * sample).fract()).sin_cos();
                combine(&spot.basis, [area.sqrt() * cos, area.sqrt() * sin, (1.0 - area).sqrt()])
            };
            let directions: Vec<_> = spots.par_iter().map(direction).collect();
            let rays =
                self.view.of_world(Rays::new(origins, &directions)).tmax(SKY_RANGE * diagonal);
            for (share, &is_covered) in shares.iter_mut().zip(&self.scene.any(&rays)?) {
                *share += f64::from(u8::from(!is_covered)) / self.rounds as f64;
            }
        }
        Ok(shares)
    }
}
