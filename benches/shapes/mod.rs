//! Generated input for the benchmarks.

use std::f32::consts::TAU;

use fastrand::Rng;

pub type Point = [f32; 3];

/// The torus has this many quads around either circle: 131,072 triangles.
const TORUS_SIDE: u32 = 256;

/// Random points of the cube from −1 to 1.
pub fn points(rng: &mut Rng, count: usize) -> Vec<Point> {
    (0..count).map(|_| [(); 3].map(|()| 2.0 * rng.f32() - 1.0)).collect()
}

/// A closed, bumpy torus that fills most of that cube.
pub fn torus() -> (Vec<Point>, Vec<[u32; 3]>) {
    let cells = (0..TORUS_SIDE).flat_map(|i| (0..TORUS_SIDE).map(move |j| (i, j)));
    let vertex = |(i, j): (u32, u32)| {
        let [u, v] = [i, j].map(|step| TAU * step as f32 / TORUS_SIDE as f32);
        let tube = 0.3 + 0.04 * (17.0 * u).sin() * (11.0 * v).sin();
        let reach = 0.65 + tube * v.cos();
        [reach * u.cos(), reach * u.sin(), 2.5 * tube * v.sin()]
    };
    let quad = |(i, j): (u32, u32)| {
        let [a, b, c, d] = [(i, j), (i + 1, j), (i + 1, j + 1), (i, j + 1)]
            .map(|(i, j)| i % TORUS_SIDE * TORUS_SIDE + j % TORUS_SIDE);
        [[a, b, c], [a, c, d]]
    };
    (cells.clone().map(vertex).collect(), cells.flat_map(quad).collect())
}
