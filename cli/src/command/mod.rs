//! The commands: a module for each, with its flags and its `run`.

mod backends;
mod bench;
mod cast;
mod clashes;
mod contains;
mod demo;
mod exposure;
mod grid;
mod info;
mod nearest;
mod pairs;
mod points;
mod rays;
mod render;
mod sweep;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};
use clap_complete::Shell;

use crate::output;

/// Exact ray, segment and point queries on your own models and tables
#[derive(Parser)]
#[command(name = "bulkcast", bin_name = "bulkcast", version, max_term_width = 100)]
#[command(
    after_help = "Models are OBJ, STL, PLY, OFF, glTF, 3MF, PDB, PDBQT, PQR, mmCIF, ESRI ASCII grids or GeoTIFF.
Tables are CSV, .npy or point clouds (PLY, LAS, LAZ).
Any input may be gzipped, and - is standard input.

Example:
  bulkcast cast model.ply rays.csv -o hits.csv"
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Cast rays or segments at a scene
    #[command(after_help = "Examples:
  bulkcast cast model.ply rays.csv -o hits.csv
  bulkcast cast protein.pdb sightlines.npy --segments --query any
  bulkcast cast city.ply windows.csv --to 40,25,30 --query any --keep id --skip-invalid")]
    Cast(cast::Cast),
    /// Test each ray against the primitive in the same row
    #[command(after_help = "Example:\n  bulkcast pairs segments.csv spheres.csv --segments")]
    Pairs(pairs::Pairs),
    /// Tell which points are inside a scene or on its surface
    #[command(after_help = "Example:\n  bulkcast contains part.stl points.csv")]
    Contains(contains::Contains),
    /// Find the nearest surface point to each point
    #[command(after_help = "Examples:
  bulkcast nearest part.stl scan.npy --signed -o gaps.npy
  bulkcast nearest terrain.tif survey.csv --columns east,north,ground --keep id")]
    Nearest(nearest::Nearest),
    /// Write occupancy or signed distance on a grid
    #[command(after_help = "Examples:
  bulkcast grid part.stl --resolution 256 -o voxels.npy
  bulkcast grid scan.ply --distance --rule winding -o field.vti -o slice.png")]
    Grid(grid::Grid),
    /// List the objects that overlap, touch or come near, or self-intersections
    #[command(after_help = "Examples:
  bulkcast clashes assembly.glb --parts --clearance 0.5 -o clashes.csv -o clashes.ply
  bulkcast clashes part.stl --self --check")]
    Clashes(clashes::Clashes),
    /// Count what each point or face sees of some directions: sun, sky or targets
    #[command(after_help = "Examples:
  bulkcast exposure city.ply --faces sun.csv -o hours.csv -o hours.png
  bulkcast exposure part.stl --faces sphere:200 --normals -o occlusion.ply
  bulkcast exposure terrain.ply cells.csv towers.csv --targets")]
    Exposure(exposure::Exposure),
    /// Move or slide spheres, boxes, capsules or a mesh through a scene
    #[command(after_help = "Examples:
  bulkcast sweep level.ply moves.csv --sphere 0.5 -o ends.csv
  bulkcast sweep level.ply moves.npy --box 0.3,0.3,0.9 --slide --skin 0.01
  bulkcast sweep level.ply spawns.csv --capsule 0,0,0.5,0.4 --in-place --push-out")]
    Sweep(sweep::Sweep),
    /// Write the rays of a camera or a lidar as a table
    #[command(
        subcommand,
        after_help = "Example:\n  bulkcast rays lidar --position 0,0,2 -o rays.npy"
    )]
    Rays(rays::Generator),
    /// Describe a scene: counts, bounds, area, and whether it is closed
    #[command(after_help = "Examples:
  bulkcast info part.stl --json
  bulkcast info scan.laz --radius 0.05")]
    Info(info::Info),
    /// Draw a scene as a PNG
    #[command(after_help = "Example:\n  bulkcast render bunny.ply --up y --mode ao -o bunny.png")]
    Render(render::Render),
    /// Time every backend on your scene, and check that they agree
    #[command(after_help = "Example:\n  bulkcast bench model.ply --threads 1")]
    Bench(bench::Bench),
    /// List the backends, and what each runs on
    #[command(after_help = "Example:\n  bulkcast backends")]
    Backends(backends::Backends),
    /// Compare the backends on a generated scene, and draw it
    #[command(after_help = "Example:\n  bulkcast demo -o demo.png")]
    Demo(demo::Demo),
    /// Print a script that completes the commands and flags in a shell
    #[command(after_help = "Example:\n  source <(bulkcast completions bash)")]
    Completions {
        /// The shell to write it for
        shell: Shell,
    },
}

impl Command {
    pub fn run(&self) -> Result<()> {
        match self {
            Self::Cast(command) => command.run(),
            Self::Pairs(command) => command.run(),
            Self::Contains(command) => command.run(),
            Self::Nearest(command) => command.run(),
            Self::Grid(command) => command.run(),
            Self::Clashes(command) => command.run(),
            Self::Exposure(command) => command.run(),
            Self::Sweep(command) => command.run(),
            Self::Rays(command) => command.run(),
            Self::Info(command) => command.run(),
            Self::Render(command) => command.run(),
            Self::Bench(command) => command.run(),
            Self::Backends(command) => command.run(),
            Self::Demo(command) => command.run(),
            &Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Cli::command(), "bulkcast", &mut script);
                output::print(script)
            }
        }
    }
}
