//! The tables that can be printed.

mod casts;
mod changes;
mod command;
mod exposure;
mod hard;
mod instances;
mod mesh_sweeps;
mod pairs;
mod points;
mod scenes;
mod sweeps;
mod unfiltered;
mod walks;
mod wide;

use clap::ValueEnum;

use crate::{Options, Result};

#[derive(Clone, Copy, ValueEnum)]
pub enum Section {
    /// Rays from anywhere in the scene's box, in any direction.
    Random,
    /// The same rays through `bulkcast cast`.
    Command,
    /// Closest hits of camera rays.
    Camera,
    /// Closest hits of a lidar's sweeps.
    Lidar,
    /// Any hit from points on the faces towards the sun.
    Sun,
    /// Any hit from those points to a lamp.
    Lamp,
    /// Rays to the sun that start right on their faces.
    OnSurface,
    /// Points on the faces, each in every direction of the sky.
    Exposure,
    /// Random rays and segments across the scene's box.
    Crossing,
    /// Closest hits of diffuse bounces.
    Bounces,
    /// Closest hits of a grid of parallel rays.
    Parallel,
    /// Any hit from what a camera sees to a lamp.
    Shadow,
    /// Closest hits of segments among atoms.
    Spheres,
    /// Closest hits among capsules: bonds, wires and strands.
    Capsules,
    /// Random rays at 10 million triangles.
    Large,
    /// One ray a call.
    One,
    /// Segment–sphere and ray–triangle pairs.
    Pairs,
    /// Rays aimed at vertices.
    Vertices,
    /// Rays that start on a surface.
    Surface,
    /// A grid of rays through a terrain's vertices.
    Grid,
    /// `f64` scenes at survey coordinates.
    Survey,
    /// Inside or outside.
    Contains,
    /// Nearest points.
    Nearest,
    /// Moving spheres, boxes and capsules.
    Sweeps,
    /// Frames of a walking crowd.
    Walks,
    /// Moving meshes.
    MeshSweeps,
    /// Building, refitting and memory.
    Build,
    /// Scenes that are too wide for `f32`, and rows from far away.
    Wide,
    /// Random rays in a forest of instances, and its memory.
    Forest,
    /// A lidar in each of thousands of worlds whose objects move.
    Worlds,
    /// Moving objects in a scene, and a tree that has been refitted often.
    Changes,
    /// Two threads against one.
    Threads,
}

impl Section {
    pub fn run(self, options: &Options) -> Result<()> {
        match self {
            Self::Random => casts::random(options),
            Self::Command => command::run(options),
            Self::Camera => casts::camera(options),
            Self::Bounces => casts::bounces(options),
            Self::Sun => casts::sun(options),
            Self::Lamp => casts::lamp(options),
            Self::OnSurface => exposure::on_surface(options),
            Self::Exposure => exposure::run(options),
            Self::Lidar => casts::lidar(options),
            Self::Parallel => casts::parallel(options),
            Self::Crossing => casts::crossing(options),
            Self::Large => casts::large(options),
            Self::One => casts::one(options),
            Self::Surface => hard::surface(options),
            Self::Shadow => casts::shadow(options),
            Self::Spheres => casts::spheres(options),
            Self::Capsules => casts::capsules(options),
            Self::Walks => walks::run(options),
            Self::Pairs => pairs::run(options),
            Self::Vertices => hard::vertices(options),
            Self::Grid => hard::grid(options),
            Self::Survey => hard::survey(options),
            Self::Contains => points::contains(options),
            Self::Nearest => points::nearest(options),
            Self::Sweeps => sweeps::run(options),
            Self::MeshSweeps => mesh_sweeps::run(options),
            Self::Build => scenes::build(options),
            Self::Wide => wide::run(options),
            Self::Forest => instances::forest(options),
            Self::Worlds => instances::worlds(options),
            Self::Changes => changes::run(options),
            Self::Threads => scenes::threads(options),
        }
    }
}

/// Counts the rows where a peer's value is not ours. The peers are not exact, so a few may differ;
/// more than one in a hundred means that the two were not asked the same question.
fn differences(peer: &str, ours: &[f32], theirs: impl IntoIterator<Item = f32>) -> Result<usize> {
    let typical = ours
        .iter()
        .filter(|value| value.is_finite())
        .fold(0.0, |most: f32, value| most.max(value.abs()));
    let agree =
        |&(&ours, theirs): &(&f32, f32)| ours == theirs || (ours - theirs).abs() <= 1e-3 * typical;
    let count = ours.len() - ours.iter().zip(theirs).filter(agree).count();
    if count * 100 > ours.len() {
        Err(format!("{peer} differs in {count} of {} rows", ours.len()).into())
    } else {
        Ok(count)
    }
}
