//! Which pairs of sensors can see each other through a cloud of spheres?
//!
//! `cargo run --release --example line_of_sight`

use std::f32::consts::PI;

use bulkcast::{Rays, Scene};

const SPHERES: usize = 20_000;
const RADIUS: f32 = 0.7;
const SENSORS: usize = 600;
/// The edge of the cube that holds them all.
const EXTENT: f32 = 100.0;

fn main() -> bulkcast::Result<()> {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut points = std::iter::repeat_with(|| [(); 3].map(|()| EXTENT * rng.f32()));
    let centers: Vec<_> = points.by_ref().take(SPHERES).collect();
    let sensors: Vec<_> = points.take(SENSORS).collect();
    let scene = Scene::spheres(&centers, RADIUS)?;

    let pairs = (0..SENSORS).flat_map(|i| (0..i).map(move |j| (i, j)));
    let (starts, ends): (Vec<_>, Vec<_>) = pairs.map(|(i, j)| (sensors[i], sensors[j])).unzip();
    // With `solid`, a sphere also blocks a line that lies wholly inside it.
    let blocked = scene.any(&Rays::segments(&starts, &ends).solid(true))?;

    // A line is clear if no centre lies in the capsule around it. For random centres, that has a
    // known chance.
    let density = SPHERES as f32 / EXTENT.powi(3);
    let chance =
        |length: f32| (-density * PI * RADIUS * RADIUS * (length + RADIUS * 4.0 / 3.0)).exp();
    let length =
        |row: usize| (0..3).map(|i| (ends[row][i] - starts[row][i]).powi(2)).sum::<f32>().sqrt();

    println!("{} lines of sight among {SPHERES} spheres\n", blocked.len());
    println!("distance   lines   clear  in theory");
    for from in [0.0, 20.0, 40.0, 60.0, 80.0] {
        let to = from + 20.0;
        let rows: Vec<_> =
            (0..blocked.len()).filter(|&row| (from..to).contains(&length(row))).collect();
        let clear = rows.iter().filter(|&&row| !blocked[row]).count() as f32;
        let expected: f32 = rows.iter().map(|&row| chance(length(row))).sum();
        let [clear, expected] = [clear, expected].map(|count| 100.0 * count / rows.len() as f32);
        println!("{from:>3}–{to:<4}  {:>6}  {clear:>5.1}%  {expected:>8.1}%", rows.len());
    }
    Ok(())
}
