//! The scenes and the rays.

use bulkcast::io::Model;
use bulkcast::{Engine, Object, Rays, Scene};
use fastrand::Rng;

use crate::shapes::{Point, points, torus};
use crate::{Result, Setup};

pub enum Subject {
    Read(String, Model),
    Torus(Vec<Point>, Vec<[u32; 3]>),
}

impl Subject {
    /// Those of these files that exist; or, if none does, a generated mesh.
    pub fn all(setup: &Setup, files: &[&str]) -> Result<Vec<Self>> {
        let mut all = Vec::new();
        for path in files.iter().map(|file| setup.data.join(file)).filter(|path| path.exists()) {
            let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
            all.push(Self::Read(name, Model::read(path)?));
        }
        if all.is_empty() {
            let (vertices, faces) = torus();
            all.push(Self::Torus(vertices, faces));
        }
        Ok(all)
    }

    /// The mesh that times are taken on.
    pub fn timed(setup: &Setup) -> Result<Self> {
        Ok(Self::all(setup, &["meshes/dragon.ply"])?.remove(0))
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Read(name, _) => name,
            Self::Torus(..) => "generated torus",
        }
    }

    pub fn scene(&self, engine: impl Into<Engine>) -> Result<Scene> {
        Ok(engine.into().scene([match self {
            Self::Read(_, model) => model.object(),
            Self::Torus(vertices, faces) => Object::mesh(vertices, faces),
        }])?)
    }
}

pub struct Batch {
    pub origins: Vec<Point>,
    pub directions: Vec<Point>,
}

impl Batch {
    /// From a random point of the scene's box, grown by a tenth on each side, through another within it.
    pub fn random(scene: &Scene, rows: usize) -> Result<Self> {
        let bounds = scene.bounds().ok_or("the scene is empty")?;
        let (min, max, rng) = (bounds.min(), bounds.max(), &mut Rng::with_seed(7));
        let place = |point: Point, scale: f64| -> Point {
            std::array::from_fn(|axis| {
                let from_middle = f64::from(point[axis]) * scale * (max[axis] - min[axis]) / 2.0;
                (min[axis].midpoint(max[axis]) + from_middle) as f32
            })
        };
        let (mut origins, mut directions) = (points(rng, rows), points(rng, rows));
        for (origin, direction) in origins.iter_mut().zip(&mut directions) {
            let target = place(*direction, 1.0);
            *origin = place(*origin, 1.2);
            *direction = std::array::from_fn(|axis| target[axis] - origin[axis]);
        }
        Ok(Self { origins, directions })
    }

    /// The first `rows`.
    pub fn rays(&self, rows: usize) -> Rays<'_> {
        Rays::new(&self.origins[..rows], &self.directions[..rows])
    }
}
