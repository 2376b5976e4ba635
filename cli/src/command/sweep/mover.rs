//! The shape that moves, and the flags that name it.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use bulkcast::io::Model;
use bulkcast::{MoverMesh, Movers, Points};
use clap::Args;

use crate::memory::collect;
use crate::options::{numbers, positive};
use crate::scene::ModelOptions;

#[derive(Args)]
#[group(required = true, multiple = false)]
pub struct Shape {
    /// The movers are spheres of this radius
    #[arg(long, value_name = "R", value_parser = positive, allow_negative_numbers = true)]
    sphere: Option<f64>,
    /// The movers are axis-aligned boxes with these half extents
    #[arg(long = "box", value_name = "HX,HY,HZ", value_parser = half_extents, allow_hyphen_values = true)]
    half_extents: Option<[f64; 3]>,
    /// The movers are this mesh, with its origin at their positions
    #[arg(long, value_name = "FILE")]
    pub mesh: Option<PathBuf>,
    /// The movers are capsules of radius R, whose axes run from position - H to position + H
    #[arg(long, value_name = "HX,HY,HZ,R", value_parser = capsule, allow_hyphen_values = true)]
    capsule: Option<[f64; 4]>,
}

fn half_extents(text: &str) -> Result<[f64; 3], String> {
    let all = numbers(text)?;
    if all.iter().all(|&it| it > 0.0) { Ok(all) } else { Err("each must be positive".into()) }
}

fn capsule(text: &str) -> Result<[f64; 4], String> {
    let all @ [.., radius] = numbers::<4>(text)?;
    if radius > 0.0 { Ok(all) } else { Err("the radius must be positive".into()) }
}

impl Shape {
    /// Adds to `build_time` what a mesh takes once it is read.
    pub fn load(&self, build_time: &mut Duration) -> Result<Mover> {
        Ok(match *self {
            Self { sphere: Some(radius), .. } => Mover::Sphere(radius),
            Self { half_extents: Some(half_extents), .. } => Mover::Box(half_extents),
            Self { capsule: Some([half_axis @ .., radius]), .. } => {
                Mover::Capsule(half_axis, radius)
            }
            Self { ref mesh, .. } => {
                let path = mesh.as_ref().context("no mover is given")?;
                let (model, start) = (ModelOptions::default().read(path)?, Instant::now());
                let mesh = mover_mesh(&model, path)?;
                *build_time += start.elapsed();
                Mover::Mesh(mesh)
            }
        })
    }
}

fn mover_mesh(model: &Model, path: &Path) -> Result<MoverMesh> {
    let mesh = match model {
        Model::Mesh(mesh) => MoverMesh::new(&mesh.vertices, &mesh.triangles),
        Model::Triangles(corners) => {
            let faces = (0..corners.len() as u32 / 9).map(|face| [0, 1, 2].map(|at| 3 * face + at));
            MoverMesh::new(corners, &collect(faces)?)
        }
        _ => bail!("{}: a mover's mesh must be of triangles", path.display()),
    };
    mesh.with_context(|| path.display().to_string())
}

pub enum Mover {
    Sphere(f64),
    Box([f64; 3]),
    Capsule([f64; 3], f64),
    Mesh(MoverMesh),
}

impl Mover {
    pub fn at<'a>(&'a self, positions: Points<'a>) -> Movers<'a> {
        match self {
            &Self::Sphere(radius) => Movers::spheres(positions, radius),
            &Self::Box(half_extents) => Movers::boxes(positions, half_extents),
            &Self::Capsule(half_axis, radius) => Movers::capsules(positions, half_axis, radius),
            Self::Mesh(mesh) => Movers::mesh(positions, mesh),
        }
    }
}
