//! `bulkcast demo`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use bulkcast::io::Layout;
use bulkcast::{Camera, Rays, Scene};
use clap::{Args, value_parser};
use indicatif::HumanCount;

use crate::compare::{Trial, random_rays};
use crate::options::{RayQuery, Threads};
use crate::output;
use crate::picture::{self, Mode, Size, Up, View};
use crate::scene::demo;
use crate::stream::Chunk;

#[derive(Args)]
pub struct Demo {
    /// The picture to write
    #[arg(short, long, value_name = "OUT", default_value = "demo.png")]
    output: PathBuf,
    /// How many rays to cast on each backend
    #[arg(long, value_name = "N", default_value_t = 1_000_000)]
    #[arg(value_parser = value_parser!(u32).range(1..=100_000_000))]
    count: u32,
    /// The picture's width and height in pixels
    #[arg(long, value_name = "WxH", default_value = "720x520")]
    size: Size,
    /// Rays to the sky for each pixel
    #[arg(long, value_name = "N", default_value_t = 32, value_parser = value_parser!(u16).range(1..))]
    samples: u16,
    #[command(flatten)]
    threads: Threads,
}

impl Demo {
    pub fn run(&self) -> Result<()> {
        self.threads.run(|| {
            let file = picture::create(&self.output)?;
            let demo = demo::Demo::new();
            let scene = Scene::new(demo.objects())?;
            let bounds = scene.bounds().context("the generated scene is empty")?;
            let rows = self.count as usize;
            let [triangles, spheres, boxes, count] =
                [scene.triangle_count(), scene.sphere_count(), scene.box_count(), rows]
                    .map(|count| HumanCount(count as u64));
            output::print(format!(
                "{count} random rays at {triangles} triangles, {spheres} spheres and {boxes} boxes, \
                 threads: {}\n\n",
                rayon::current_num_threads()
            ))?;
            let values = random_rays(&bounds, rows, scene.precision())?;
            let chunk = Chunk { layout: Layout::Rays, values };
            let rays = Rays::new(chunk.points(0, &(0..rows)), chunk.points(3, &(0..rows)));
            Trial { rays, rows, query: RayQuery::Closest }
                .run(|engine| Ok(engine.scene(demo.objects())?))?;

            let camera = Camera::pinhole([19.0, -33.0, 31.0], [0.0, 0.0, -2.6], 24.5_f64.to_radians());
            let view = View { camera, size: self.size, up: Up::Z, world: None };
            picture::draw(&scene, &view, Mode::Shaded, self.samples)?.save(file)?;
            output::print(format!("\nSaved a picture of the scene as {}\n", self.output.display()))
        })
    }
}
