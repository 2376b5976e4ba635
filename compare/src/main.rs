//! Runs bulkcast beside other engines, checks that their answers agree, and prints ratios.
//!
//! The method is in docs/benchmarks.md.

mod data;
mod embree;
mod open3d;
mod peers;
mod race;
mod rays;
mod score;
mod sections;
mod tubes;

use std::path::PathBuf;

use bulkcast::Engine;
use bulkcast::backend::{Simd, SimdLevel};
use clap::{Parser, ValueEnum};

use sections::Section;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

#[derive(Parser)]
#[command(about)]
struct Options {
    /// What to measure; by default, everything.
    sections: Vec<Section>,
    /// A folder with `meshes/*.ply` and `spheres/*.csv`. Without one, scenes are generated.
    #[arg(long, default_value = "../shared/data")]
    data: PathBuf,
    /// Only the scenes whose name contains one of these.
    #[arg(long, value_delimiter = ',')]
    scenes: Vec<String>,
    /// Rays or points a call.
    #[arg(long, default_value_t = 1 << 18)]
    rows: usize,
    /// How often each contender runs; its best time counts.
    #[arg(long, default_value_t = 7)]
    rounds: usize,
    /// Caps the instruction set of bulkcast and of Embree.
    #[arg(long)]
    level: Option<Level>,
    /// Leaves out obvhs and parry where Embree is measured too.
    #[arg(long)]
    quick: bool,
    /// Saves the summary as an SVG chart.
    #[arg(long)]
    chart: Option<PathBuf>,
    /// A release build of the command.
    #[arg(long, default_value = "target/release/bulkcast")]
    command: PathBuf,
    /// A Python that has `open3d` installed.
    #[arg(long, default_value = "python3")]
    python: PathBuf,
}

#[derive(Clone, Copy, ValueEnum)]
enum Level {
    Portable,
    Avx2,
}

impl Options {
    fn embree(&self, threads: usize) -> embree::Device {
        embree::Device::new(threads, self.level)
    }

    fn engine(&self) -> Result<Engine> {
        Ok(match self.level {
            None => Engine::default(),
            Some(Level::Portable) => Simd::with_level(SimdLevel::Portable)?.into(),
            Some(Level::Avx2) => Simd::with_level(SimdLevel::Avx2)?.into(),
        })
    }
}

fn main() -> Result<()> {
    let options = Options::parse();
    let all =
        if options.sections.is_empty() { Section::value_variants() } else { &options.sections };
    println!(
        "bulkcast on {}; {} rows a call, best of {}",
        options.engine()?.info().device,
        options.rows,
        options.rounds
    );
    let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build()?;
    one_thread.install(|| all.iter().try_for_each(|section| section.run(&options)))?;
    let scores = score::take();
    score::print(&scores);
    options.chart.map_or(Ok(()), |path| Ok(std::fs::write(path, score::chart(&scores))?))
}
