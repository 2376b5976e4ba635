//! A lidar on a mast scans a terrain. The survey coordinates are used as they are.
//!
//! `cargo run --release --example lidar_scan`

use bulkcast::{Details, Lidar, Scene, Transform};

/// The terrain's middle: easting, northing and height, in metres.
const SITE: [f64; 3] = [500_000.0, 5_400_000.0, 300.0];
/// The terrain has this many samples along each side, a metre apart.
const SIDE: u32 = 301;
const BEAMS: u16 = 16;
const STEPS: usize = 3600;
const RANGE: f64 = 120.0;

/// The ground at this offset from the site.
fn ground(east: f64, north: f64) -> [f64; 3] {
    let hills = 6.0 * (east / 23.0).sin() * (north / 31.0).sin();
    [SITE[0] + east, SITE[1] + north, SITE[2] + hills]
}

fn terrain() -> bulkcast::Result<Scene> {
    let offset = |index: u32| f64::from(index) - f64::from(SIDE / 2);
    let vertices: Vec<_> =
        (0..SIDE * SIDE).map(|at| ground(offset(at % SIDE), offset(at / SIDE))).collect();
    let cells = (0..SIDE * (SIDE - 1)).filter(|at| at % SIDE != SIDE - 1);
    let faces: Vec<_> = cells
        .flat_map(|at| [[at, at + 1, at + SIDE + 1], [at, at + SIDE + 1, at + SIDE]])
        .collect();
    Scene::mesh(&vertices, &faces)
}

fn main() -> bulkcast::Result<()> {
    let scene = terrain()?;
    let lidar = Lidar::even(BEAMS, -24_f64.to_radians(), 6_f64.to_radians(), STEPS);
    let pose = Transform::translation(SITE).then(Transform::translation([0.0, 0.0, 3.0]));
    let scan = lidar.rays::<f64>(&pose)?;
    let hits = scene.closest(&scan.rays().tmax(RANGE).details(Details::POINT))?;

    // The rows come beam by beam, and the directions have length 1, so `t` is a range.
    println!("{} rays at {} triangles\n", hits.len(), scene.triangle_count());
    println!("elevation  returns  longest range");
    for first in (0..hits.len()).step_by(STEPS) {
        let ranges: Vec<f64> =
            (first..first + STEPS).filter_map(|row| Some(hits.get(row)?.t)).collect();
        let longest = ranges.iter().copied().reduce(f64::max);
        let longest = longest.map_or("none".into(), |range| format!("{range:.3} m"));
        let elevation = scan.directions[first][2].asin().to_degrees();
        println!("{elevation:>8.0}°  {:>7}  {longest:>13}", ranges.len());
    }

    let cloud = hits.iter().filter_map(|hit| hit?.point);
    if let Some([east, north, height]) = cloud.max_by(|a, b| a[2].total_cmp(&b[2])) {
        println!("\nThe highest point seen is at E {east:.3}, N {north:.3}, {height:.3} m.");
    }
    Ok(())
}
