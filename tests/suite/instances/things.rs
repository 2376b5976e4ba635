//! Objects that own their numbers, and can be written out.

use bulkcast::{Object, Poses, Transform};
use fastrand::Rng;

pub type Point = [f64; 3];

#[derive(Clone, Debug)]
pub enum Geometry {
    Mesh(Vec<Point>, Vec<[u32; 3]>),
    Spheres(Vec<Point>, Vec<f64>),
    Boxes(Vec<Point>, Vec<Point>),
    Capsules([Vec<Point>; 2], Vec<f64>),
}

#[derive(Clone, Debug)]
pub struct Thing {
    pub geometry: Geometry,
    /// With instances, only a translation or a mesh's rotation.
    pub transform: Option<Transform>,
    pub mask: u32,
    pub world: Option<u32>,
    pub poses: Option<Vec<Transform>>,
    pub masks: Option<Vec<u32>>,
    pub worlds: Option<Vec<u32>>,
}

pub fn point(rng: &mut Rng, size: f64) -> Point {
    [(); 3].map(|()| size * (2.0 * rng.f64() - 1.0))
}

pub fn add(a: Point, b: Point) -> Point {
    [0, 1, 2].map(|axis| a[axis] + b[axis])
}

pub fn rotation(rng: &mut Rng) -> Transform {
    Transform::rotation(point(rng, 1.0), 7.0 * rng.f64())
}

impl Geometry {
    /// A closed ring of `2 · steps²` triangles, within 1.4 of the origin.
    pub fn torus(steps: u32) -> Self {
        let angle =
            |step: u32| (std::f64::consts::TAU * f64::from(step) / f64::from(steps)).sin_cos();
        let vertex = |at: u32| {
            let ((y, x), (z, out)) = (angle(at / steps), angle(at % steps));
            [x * (1.0 + 0.4 * out), y * (1.0 + 0.4 * out), 0.4 * z]
        };
        let index = |ring: u32, step: u32| ring % steps * steps + step % steps;
        let faces = (0..steps * steps).flat_map(|at| {
            let (i, j) = (at / steps, at % steps);
            let [a, b, c, d] = [index(i, j), index(i + 1, j), index(i + 1, j + 1), index(i, j + 1)];
            [[a, b, c], [a, c, d]]
        });
        Self::Mesh((0..steps * steps).map(vertex).collect(), faces.collect())
    }

    /// A flat square of `2 · steps²` triangles, from −1 to 1.
    pub fn grid(steps: u32) -> Self {
        let at = |step: u32| 2.0 * f64::from(step) / f64::from(steps) - 1.0;
        let side = steps + 1;
        let corners = (0..steps * steps).map(|cell| cell / steps * side + cell % steps);
        let faces = corners.flat_map(|a| [[a, a + 1, a + side + 1], [a, a + side + 1, a + side]]);
        Self::Mesh(
            (0..side * side).map(|it| [at(it % side), at(it / side), 0.0]).collect(),
            faces.collect(),
        )
    }

    /// Triangles with no area or next to none, which a pose's rounding can give some, or turn over.
    pub fn slivers(rng: &mut Rng) -> Self {
        let sliver = |at: u32| {
            let [x, y, z] = point(rng, 1.0);
            [
                [x, y, z],
                [x + 0.5, y, z],
                [x + 0.25, y + [0.0, 1e-16, 1e-12, 1e-9][at as usize % 4], z],
            ]
        };
        Self::Mesh(
            (0..24).flat_map(sliver).collect(),
            (0..24).map(|at| [3 * at, 3 * at + 1, 3 * at + 2]).collect(),
        )
    }

    pub fn spheres(rng: &mut Rng, count: usize) -> Self {
        let centers = (0..count).map(|_| point(rng, 1.0)).collect();
        Self::Spheres(centers, (0..count).map(|at| (at % 5) as f64 * 0.08).collect())
    }

    pub fn boxes(rng: &mut Rng, count: usize) -> Self {
        let mins: Vec<_> = (0..count).map(|_| point(rng, 1.0)).collect();
        let maxs =
            mins.iter().map(|min| min.map(|at| at + f64::from(rng.u8(..4)) * 0.15)).collect();
        Self::Boxes(mins, maxs)
    }

    pub fn capsules(rng: &mut Rng, count: usize) -> Self {
        let starts: Vec<_> = (0..count).map(|_| point(rng, 1.0)).collect();
        let end = |(at, &start)| add(start, point(rng, [0.5, 0.5, 0.0][at % 3_usize]));
        let ends = starts.iter().enumerate().map(end).collect();
        Self::Capsules([starts, ends], (0..count).map(|at| ((at + 1) % 5) as f64 * 0.05).collect())
    }

    pub fn any(rng: &mut Rng) -> Self {
        let count = rng.usize(1..30);
        match rng.u8(..6) {
            0 => Self::torus(rng.u32(3..9)),
            1 => Self::grid(rng.u32(1..6)),
            2 => Self::slivers(rng),
            3 => Self::spheres(rng, count),
            4 => Self::capsules(rng, count),
            _ => Self::boxes(rng, count),
        }
    }

    pub fn len(&self) -> usize {
        match self {
            Self::Mesh(_, faces) => faces.len(),
            Self::Spheres(points, _) | Self::Boxes(points, _) | Self::Capsules([points, _], _) => {
                points.len()
            }
        }
    }

    pub fn map(&self, mut place: impl FnMut(Point) -> Point) -> Self {
        let mut all = |points: &[Point]| points.iter().map(|&it| place(it)).collect::<Vec<_>>();
        match self {
            Self::Mesh(vertices, faces) => Self::Mesh(all(vertices), faces.clone()),
            Self::Spheres(centers, radii) => Self::Spheres(all(centers), radii.clone()),
            Self::Boxes(mins, maxs) => Self::Boxes(all(mins), all(maxs)),
            Self::Capsules([a, b], radii) => Self::Capsules([all(a), all(b)], radii.clone()),
        }
    }

    pub fn object(&self) -> Object<'_> {
        match self {
            Self::Mesh(vertices, faces) => Object::mesh(vertices, faces),
            Self::Spheres(centers, radii) => Object::spheres(centers, radii),
            Self::Boxes(mins, maxs) => Object::boxes(mins, maxs),
            Self::Capsules([a, b], radii) => Object::capsules(a, b, radii),
        }
    }

    /// A pose that this kind accepts, with a translation of up to `spread`.
    pub fn pose(&self, rng: &mut Rng, spread: f64) -> Transform {
        let mirror = Transform::scale([if rng.bool() { -1.0 } else { 1.0 }, 1.0, 1.0]);
        let sizes = point(rng, 1.5).map(f64::exp2);
        // As far from a similarity, or from the axes, as is allowed.
        let error = 4e-7 * f64::from(rng.u8(..2));
        let shear =
            Transform::new([[1.0, error, 0.0], [0.0, 1.0, error], [0.0, 0.0, 1.0]], [0.0; 3]);
        let linear = match self {
            Self::Mesh(..) if rng.bool() => rotation(rng),
            Self::Mesh(..) => rotation(rng).then(Transform::scale(sizes)).then(rotation(rng)),
            Self::Spheres(..) | Self::Capsules(..) => {
                shear.then(Transform::scale([sizes[0]; 3])).then(rotation(rng))
            }
            Self::Boxes(..) => {
                let [x, y, z] = sizes.map(f64::cbrt);
                shear.then(Transform::new([[0.0, x, 0.0], [0.0, 0.0, y], [z, 0.0, 0.0]], [0.0; 3]))
            }
        };
        mirror.then(linear).then(Transform::translation(point(rng, spread)))
    }
}

impl From<Geometry> for Thing {
    fn from(geometry: Geometry) -> Self {
        let (transform, world, poses, masks, worlds) = Default::default();
        Self { geometry, transform, mask: u32::MAX, world, poses, masks, worlds }
    }
}

impl Thing {
    pub fn posed(geometry: Geometry, poses: impl IntoIterator<Item = Transform>) -> Self {
        Self { poses: Some(poses.into_iter().collect()), ..geometry.into() }
    }

    pub fn instances(&self) -> Option<Poses<'_>> {
        let poses = Poses::new(self.poses.as_ref()?);
        let poses = self.masks.as_ref().map_or(poses, |masks| poses.masks(masks));
        Some(self.worlds.as_ref().map_or(poses, |worlds| poses.worlds(worlds)))
    }

    pub fn object(&self) -> Object<'_> {
        let object = self.geometry.object().mask(self.mask);
        let object = self.transform.map_or(object, |transform| object.transform(transform));
        let object = self.world.map_or(object, |world| object.world(world));
        self.instances().map_or(object, |poses| object.instances(poses))
    }

    /// An object without instances for each instance.
    pub fn written_out(&self) -> Vec<Self> {
        let Some(poses) = &self.poses else { return vec![self.clone()] };
        let geometry = self.geometry.map(|at| self.transform.map_or(at, |own| own.apply(at)));
        let one = |(at, &pose)| Self {
            transform: Some(pose),
            mask: self.mask & self.masks.as_ref().map_or(u32::MAX, |masks: &Vec<u32>| masks[at]),
            world: self.worlds.as_ref().map_or(self.world, |worlds: &Vec<u32>| Some(worlds[at])),
            ..geometry.clone().into()
        };
        poses.iter().enumerate().map(one).collect()
    }
}
