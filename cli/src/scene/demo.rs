//! A generated scene with every kind of primitive: a knot and balls on a field of columns.

use std::f64::consts::TAU;

use bulkcast::Object;
use fastrand::Rng;

use crate::vector::{Vec3, add_scaled, combine, cross, sub, unit};

const KNOT_RINGS: u32 = 1200;
const RING_CORNERS: u32 = 96;
const TUBE_RADIUS: f64 = 0.85;
/// The field is a disc of this many columns from its middle to its rim.
const FIELD_RADIUS: i32 = 13;
/// The share of the outer columns that carry a ball.
const BALL_SHARE: f32 = 0.11;

#[derive(Default)]
pub struct Demo {
    vertices: Vec<[f32; 3]>,
    triangles: Vec<[u32; 3]>,
    mins: Vec<[f32; 3]>,
    maxs: Vec<[f32; 3]>,
    centers: Vec<[f32; 3]>,
    radii: Vec<f32>,
}

impl Demo {
    pub fn new() -> Self {
        let mut demo = Self::default();
        demo.add_knot();
        demo.add_field();
        demo
    }

    pub fn objects(&self) -> [Object<'_>; 3] {
        [
            Object::boxes(&self.mins, &self.maxs),
            Object::mesh(&self.vertices, &self.triangles),
            Object::spheres(&self.centers, &self.radii),
        ]
    }

    fn add_knot(&mut self) {
        let index = |ring, corner| ring % KNOT_RINGS * RING_CORNERS + corner % RING_CORNERS;
        for ring in 0..KNOT_RINGS {
            let at = |offset| trefoil(TAU * (f64::from(ring) + offset) / f64::from(KNOT_RINGS));
            let along = unit(sub(at(0.5), at(-0.5)));
            let side = unit(cross([0.0, 0.0, 1.0], along));
            let basis = [side, cross(along, side), along];
            for corner in 0..RING_CORNERS {
                let (sin, cos) = (TAU * f64::from(corner) / f64::from(RING_CORNERS)).sin_cos();
                let vertex = add_scaled(at(0.0), combine(&basis, [cos, sin, 0.0]), TUBE_RADIUS);
                self.vertices.push(vertex.map(|part| part as f32));
                let [a, b, c, d] =
                    [(0, 0), (0, 1), (1, 1), (1, 0)].map(|(i, j)| index(ring + i, corner + j));
                self.triangles.extend([[a, b, c], [a, c, d]]);
            }
        }
    }

    fn add_field(&mut self) {
        let mut random = Rng::with_seed(7);
        let places = || (-FIELD_RADIUS..=FIELD_RADIUS).map(|at| at as f32);
        for (x, y) in places().flat_map(|x| places().map(move |y| (x, y))) {
            let distance = x.hypot(y);
            if distance > FIELD_RADIUS as f32 + 0.3 {
                continue;
            }
            let top = 0.55 * (0.75 * distance + 0.12 * x).cos() + 0.2 * random.f32();
            self.mins.push([x - 0.47, y - 0.47, -1.6]);
            self.maxs.push([x + 0.47, y + 0.47, top]);
            if distance > 6.0 && random.f32() < BALL_SHARE {
                let radius = 0.35 + 0.45 * random.f32();
                self.centers.push([x, y, top + radius]);
                self.radii.push(radius);
            }
        }
    }
}

fn trefoil(angle: f64) -> Vec3 {
    let (reach, height) = (4.8 + 2.2 * (3.0 * angle).cos(), 3.4 + 1.6 * (3.0 * angle).sin());
    [reach * (2.0 * angle).cos(), reach * (2.0 * angle).sin(), height]
}
