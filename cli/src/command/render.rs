//! `bulkcast render`.

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, value_parser};

use crate::options::EngineOptions;
use crate::picture::{self, CameraOptions, Mode, View};
use crate::scene::SceneFiles;

#[derive(Args)]
#[command(mut_arg("scene_columns", crate::scene::also_columns))]
pub struct Render {
    #[command(flatten)]
    scene: SceneFiles,
    /// The PNG file to write, or - for standard output
    #[arg(short, long, value_name = "OUT", default_value = "render.png")]
    output: PathBuf,
    /// What the colours show
    #[arg(long, default_value = "shaded")]
    mode: Mode,
    /// Rays to the sky for each pixel, in the modes shaded and ao
    #[arg(long, value_name = "N", default_value_t = 32, value_parser = value_parser!(u16).range(1..))]
    samples: u16,
    /// The world to draw; needed if the scene has worlds
    #[arg(long, value_name = "N")]
    world: Option<u32>,
    #[command(flatten)]
    engine: EngineOptions,
    #[command(flatten)]
    camera: CameraOptions,
}

impl Render {
    pub fn run(&self) -> Result<()> {
        self.scene.check(None)?;
        self.engine.run(|engine| {
            let file = picture::create(&self.output)?;
            let loaded = self.scene.load(engine)?;
            loaded.check_world(self.world.is_some())?;
            let scene = loaded.scene;
            let view =
                View { world: self.world, ..self.camera.view(Some((&self.scene.scene, &scene)))? };
            picture::draw(&scene, &view, self.mode, self.samples)?.save(file)
        })
    }
}
