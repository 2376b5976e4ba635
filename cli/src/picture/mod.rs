//! Pictures of scenes. Rays are `f64`, so survey coordinates need no care.

mod camera;
mod color;
mod heat;
mod legend;
mod light;
mod slice;

use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::Result;
use bulkcast::io::Output;
use bulkcast::{Details, Hit, Rays, Scene};
use clap::ValueEnum;

use crate::memory::collect;
use crate::options::usage;
use crate::output;
use crate::scene::extension;
pub use camera::{CameraOptions, Size, Up, View};
pub use heat::{draw_faces, draw_points};
pub use legend::Scale;
pub use slice::draw_slice;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Mode {
    /// Lit by a sun and the sky, with a colour for each object, instance or size of sphere
    Shaded,
    /// Ambient occlusion: the share of the sky that each point sees
    Ao,
    /// The distance along the ray, from white (nearest) to dark grey (farthest)
    Depth,
    /// The normal's x, y and z as red, green and blue
    Normals,
    /// A colour for each primitive
    Primitives,
}

/// Red, green, blue and alpha. A miss is transparent.
type Pixel = [u8; 4];

pub struct Picture {
    size: Size,
    pixels: Vec<Pixel>,
}

/// The destination of a picture, opened before the long work.
pub fn create(path: &Path) -> Result<Output> {
    if !["", "png"].contains(&extension(path).as_str()) {
        return Err(usage(format!("{}: a picture can be written only as .png", path.display())));
    }
    output::create(path)
}

pub fn draw(scene: &Scene, view: &View, mode: Mode, samples: u16) -> Result<Picture> {
    let centers = view.rays()?;
    let rays = view.of_world(centers.rays());
    let pixels = match mode {
        Mode::Shaded => light::draw(scene, view, &centers, light::Lights::SunAndSky, samples)?,
        Mode::Ao => light::draw(scene, view, &centers, light::Lights::Sky, samples)?,
        Mode::Depth => depth(scene, rays)?,
        Mode::Normals => paint(scene, rays, Details::NORMAL, |hit| {
            hit.normal.unwrap_or_default().map(|part| color::byte(0.5 + part / 2.0))
        })?,
        Mode::Primitives => paint(scene, rays, Details::NONE, color::of_primitive)?,
    };
    Ok(Picture { size: view.size, pixels })
}

fn paint(
    scene: &Scene,
    rays: Rays,
    details: Details,
    color: impl Fn(&Hit) -> [u8; 3],
) -> Result<Vec<Pixel>> {
    let hits = scene.closest(&rays.details(details))?;
    collect(hits.iter().map(|hit| pixel(hit.as_ref().map(&color))))
}

fn depth(scene: &Scene, rays: Rays) -> Result<Vec<Pixel>> {
    /// The farthest hit stays lighter than a black page.
    const DARKEST: f64 = 0.15;
    let hits = scene.closest(&rays)?;
    let distances = || hits.iter().flatten().map(|hit| hit.t);
    let (near, far) = (distances().fold(f64::MAX, f64::min), distances().fold(0.0, f64::max));
    let grey = |hit: Hit| {
        let share = if far > near { (hit.t - near) / (far - near) } else { 0.0 };
        [color::byte(1.0 - (1.0 - DARKEST) * share); 3]
    };
    collect(hits.iter().map(|hit| pixel(hit.map(grey))))
}

fn pixel(color: Option<[u8; 3]>) -> Pixel {
    color.map_or([0; 4], |[red, green, blue]| [red, green, blue, u8::MAX])
}

impl Picture {
    pub fn save(&self, mut output: Output) -> Result<()> {
        let mut bytes = BufWriter::new(&mut output);
        let mut encoder =
            png::Encoder::new(&mut bytes, self.size.width.into(), self.size.height.into());
        encoder.set_color(png::ColorType::Rgba);
        encoder.set_compression(png::Compression::High);
        let mut writer = encoder.write_header()?;
        let mut rows = writer.stream_writer()?;
        rows.write_all(self.pixels.as_flattened())?;
        rows.finish()?;
        writer.finish()?;
        bytes.flush()?;
        drop(bytes);
        Ok(output.commit()?)
    }
}
