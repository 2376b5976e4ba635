//! Fills a closed mesh with voxels, and measures its volume.
//!
//! `cargo run --release --example voxelise`

use std::f32::consts::{PI, TAU};

use bulkcast::Scene;

/// The radii of the ring and of its tube.
const RING: f32 = 1.0;
const TUBE: f32 = 0.4;
/// The mesh has this many vertices around the ring, and as many around the tube.
const STEPS: u32 = 128;
/// The grid has this many voxels along each side.
const SIDE: usize = 60;
const VOXEL: f32 = 0.05;

fn torus() -> bulkcast::Result<Scene> {
    let (mut vertices, mut faces) = (Vec::new(), Vec::new());
    let index = |i: u32, j: u32| i % STEPS * STEPS + j % STEPS;
    for (i, j) in (0..STEPS * STEPS).map(|at| (at / STEPS, at % STEPS)) {
        let [u, v] = [i, j].map(|step| TAU * step as f32 / STEPS as f32);
        let reach = RING + TUBE * v.cos();
        vertices.push([reach * u.cos(), reach * u.sin(), TUBE * v.sin()]);
        faces.push([index(i, j), index(i + 1, j), index(i + 1, j + 1)]);
        faces.push([index(i, j), index(i + 1, j + 1), index(i, j + 1)]);
    }
    Scene::mesh(&vertices, &faces)
}

fn main() -> bulkcast::Result<()> {
    let scene = torus()?;
    println!("{} triangles, closed: {}", scene.triangle_count(), scene.is_closed());

    // The middle layer lies in a plane full of edges and vertices. The answers are exact there too,
    // so the grid needs no jitter.
    let coordinate = |index: usize| ((index % SIDE) as f32 - SIDE as f32 / 2.0) * VOXEL;
    let centers: Vec<_> =
        (0..SIDE.pow(3)).map(|at| [at, at / SIDE, at / (SIDE * SIDE)].map(coordinate)).collect();
    let places = scene.contains(&centers)?;

    let middle_layer = &places[SIDE / 2 * SIDE * SIDE..][..SIDE * SIDE];
    for row in middle_layer.chunks(SIDE).step_by(2) {
        let line: String = row.iter().map(|at| if at.is_contained() { '#' } else { ' ' }).collect();
        println!("{}", line.trim_end());
    }

    let filled = places.iter().filter(|place| place.is_contained()).count();
    let (volume, smooth) = (filled as f32 * VOXEL.powi(3), TAU * RING * PI * TUBE * TUBE);
    println!("\n{filled} of {} voxels are filled.", places.len());
    println!("Their volume is {volume:.3}; a smooth torus has {smooth:.3}.");
    Ok(())
}
