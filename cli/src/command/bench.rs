//! `bulkcast bench`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use bulkcast::io::{Expect, Layout};
use bulkcast::{BackendKind, Engine, Scene};
use clap::{Args, value_parser};
use indicatif::HumanCount;

use crate::compare::{Trial, random_rays};
use crate::options::{RayQuery, Threads, usage};
use crate::output;
use crate::scene::SceneFiles;
use crate::stream::{Chunk, Input, RayOptions, ReadOptions};

#[derive(Args)]
pub struct Bench {
    #[command(flatten)]
    scene: SceneFiles,
    /// A table of rays [default: from random points of the scene's bounds, in random directions]
    rays: Option<PathBuf>,
    /// How many rays to generate, or to read at most
    #[arg(long, value_name = "N", default_value_t = 1_000_000)]
    #[arg(value_parser = value_parser!(u32).range(1..=100_000_000))]
    count: u32,
    /// What to ask of each ray
    #[arg(long, default_value = "closest")]
    query: RayQuery,
    #[command(flatten)]
    options: RayOptions,
    #[command(flatten)]
    read: ReadOptions,
    /// The world that the rays are in; needed if the scene has worlds
    #[arg(long, value_name = "N")]
    world: Option<u32>,
    #[command(flatten)]
    threads: Threads,
}

impl Bench {
    pub fn run(&self) -> Result<()> {
        self.scene.check(self.rays.as_deref())?;
        if self.rays.is_none() && self.options.expect() == Expect::Segments {
            return Err(usage("--segments needs a table of them"));
        }
        if self.rays.is_none() && (self.options.ends.are_given() || self.read.are_given()) {
            return Err(usage(
                "--from, --to, --direction, --columns and --skip-invalid need a table",
            ));
        }
        self.threads.run(|| {
            let parts = self.scene.read()?;
            let compare = |chunk: &Chunk| {
                let (rows, threads) = (chunk.len(), rayon::current_num_threads());
                output::print(format!("{} rays, threads: {threads}\n\n", HumanCount(rows as u64)))?;
                let rays =
                    self.options.rays(chunk, &(0..rows)).skip_invalid(self.read.skip_invalid);
                let rays = self.world.map_or(rays, |world| rays.worlds(world));
                Trial { rays, rows, query: self.query }.run(|engine| parts.build(engine))
            };
            let Some(path) = &self.rays else {
                let scene = parts.build(&Engine::new(BackendKind::Scalar)?)?;
                let bounds = scene.bounds().with_context(|| self.scene.name() + " is empty")?;
                let values = random_rays(&bounds, self.count as usize, scene.precision())?;
                drop(scene);
                return compare(&Chunk { layout: Layout::Rays, values });
            };
            let mut table = self.read.open(path, self.options.expect())?;
            self.read.warn_of_unread(&table, self.options.ends);
            if let Err(unreadable) = table.read(self.count as usize) {
                // The engine may refuse a lower row.
                let before = self.options.rays(table.chunk(), &(0..table.chunk().len()));
                Scene::new([])?
                    .any(&before.skip_invalid(table.skips()))
                    .map_err(|error| table.locate(error, 0))?;
                return Err(unreadable);
            }
            table.note_skipped();
            compare(table.chunk()).map_err(|error| match error.downcast() {
                Ok(error) => table.locate(error, 0),
                Err(error) => error,
            })
        })
    }
}
