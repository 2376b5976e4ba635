//! The level, with z up, and the size of those who walk in it.

use bulkcast::{Movers, Object, Scene, Walking};

use crate::support::{BOX_FACES, Result, V3, box_corners};

/// The level's longer side, in radii of an agent.
const RADII_ACROSS: f64 = 180.0;
/// An agent's height, and that of the highest step that it takes, in its radii.
const HEIGHT: f64 = 4.5;
const CLIMB: f64 = 1.5;
/// The steepest floor, in degrees.
pub const MAX_SLOPE: f64 = 45.0;
/// The generated level's rooms, and the width of each.
const ROOMS: [usize; 2] = [6, 4];
const ROOM: f64 = 12.0;

pub struct Level {
    pub scene: Scene,
    pub min: V3,
    pub max: V3,
    pub radius: f64,
    /// The highest step that an agent can take.
    pub climb: f64,
}

impl Level {
    fn new(object: Object) -> Result<Self> {
        let scene = Scene::new([object])?;
        let bounds = scene.bounds().ok_or("the level is empty")?;
        let (min, max) = (bounds.min(), bounds.max());
        let radius = (max[0] - min[0]).max(max[1] - min[1]) / RADII_ACROSS;
        Ok(Self { scene, min, max, radius, climb: CLIMB * radius })
    }

    /// The agents themselves: upright capsules.
    pub fn agents<'a>(&self, centers: &'a [V3]) -> Movers<'a> {
        self.upright(centers, HEIGHT)
    }

    /// The part of each agent that is above the steps that it climbs. A way is open if this gets through.
    pub fn torsos<'a>(&self, centers: &'a [V3]) -> Movers<'a> {
        self.upright(centers, HEIGHT - CLIMB)
    }

    /// The centre of the torso of an agent that stands on a point.
    pub fn torso_over(&self, [x, y, z]: V3) -> V3 {
        [x, y, z + (HEIGHT + CLIMB) / 2.0 * self.radius]
    }

    pub fn walking(&self) -> Walking {
        Walking::new().max_slope(MAX_SLOPE).step_height(self.climb).snap_distance(self.climb)
    }

    fn upright<'a>(&self, centers: &'a [V3], height: f64) -> Movers<'a> {
        Movers::capsules(centers, [0.0, 0.0, (height / 2.0 - 1.0) * self.radius], self.radius)
    }

    /// Reads a mesh. Up is the axis on which it is thinnest.
    #[cfg(feature = "io")]
    pub fn read(path: &str) -> Result<Self> {
        let model = bulkcast::io::Model::read(path)?;
        let Self { min, max, .. } = Self::new(model.object())?;
        let extent = |axis: &usize| max[*axis] - min[*axis];
        let up = (0..3).min_by(|a, b| extent(a).total_cmp(&extent(b))).unwrap_or(2);
        let rows = [1, 2, 3].map(|row| [0, 1, 2].map(|axis| f64::from(axis == (up + row) % 3)));
        Self::new(model.object().transform(bulkcast::Transform::new(rows, [0.0; 3])))
    }

    #[cfg(not(feature = "io"))]
    pub fn read(path: &str) -> Result<Self> {
        Err(format!("reading {path} needs `--features io`").into())
    }

    /// Rooms with doors, each with slanted screens, a stepped dais or a mound.
    pub fn generate() -> Result<Self> {
        let mut random = fastrand::Rng::with_seed(3);
        let mut triangles = Vec::new();
        // A block that stands on the floor, turned about the vertical. Its top is `taper` times as wide as its base.
        let mut block = |[x, y]: [f64; 2],
                         [long, wide]: [f64; 2],
                         top: f64,
                         angle: f64,
                         taper: f64| {
            let (sin, cos) = angle.sin_cos();
            let corners =
                box_corners([-long / 2.0, -wide / 2.0, -0.5], [long / 2.0, wide / 2.0, top])
                    .map(|[u, v, z]| if z == top { [taper * u, taper * v, z] } else { [u, v, z] })
                    .map(|[u, v, z]| [x + u * cos - v * sin, y + u * sin + v * cos, z]);
            triangles.extend(BOX_FACES.map(|face| face.map(|corner| corners[corner as usize])));
        };
        let size = ROOMS.map(|rooms| rooms as f64 * ROOM);
        block(size.map(|it| it / 2.0), size, 0.0, 0.0, 1.0);
        for room in (0..=ROOMS[0]).flat_map(|i| (0..=ROOMS[1]).map(move |j| [i, j])) {
            let corner = room.map(|index| index as f64 * ROOM);
            for axis in (0..2).filter(|&axis| room[axis] < ROOMS[axis]) {
                let is_outer = room[1 - axis] % ROOMS[1 - axis] == 0;
                let door = if is_outer || random.u8(..4) == 0 { 0.0 } else { 2.2 };
                let at = 1.0 + random.f64() * (ROOM - 2.0 - door);
                for (from, to) in [(-0.2, at), (at + door, ROOM + 0.2)] {
                    let (mut middle, mut extent) = (corner, [0.4; 2]);
                    middle[axis] += (from + to) / 2.0;
                    extent[axis] = to - from;
                    block(middle, extent, 3.0, 0.0, 1.0);
                }
            }
            if room[0] == ROOMS[0] || room[1] == ROOMS[1] {
                continue;
            }
            let center = corner.map(|it| it + ROOM / 2.0);
            match random.u8(..5) {
                0 => {
                    for step in [1.0, 2.0, 3.0, 4.0] {
                        block(center, [9.0 - 1.6 * step; 2], 0.3 * step, 0.3, 1.0);
                    }
                }
                1 => block(center, [9.0; 2], 1.2, 0.3, 0.3),
                _ => {
                    for _ in 0..3 {
                        let middle = corner.map(|it| it + 3.0 + random.f64() * (ROOM - 6.0));
                        block(
                            middle,
                            [1.0 + 3.5 * random.f64(), 0.5],
                            2.5,
                            3.0 * random.f64(),
                            1.0,
                        );
                    }
                }
            }
        }
        Self::new(Object::soup(&triangles))
    }
}
