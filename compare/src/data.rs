//! The scenes to measure on: real ones where present, or else generated.

use std::path::PathBuf;

use bulkcast::io::Model;
use bulkcast::{Engine, Floats, Object, Precision, Scene};
use glam::{DVec3, Vec3};

use crate::{Options, Result};

/// A triangle mesh in `f32`, as all engines can take it.
pub struct Mesh {
    pub name: String,
    pub vertices: Vec<[f32; 3]>,
    pub faces: Vec<[u32; 3]>,
    /// The vertices as they came, if that was as `f64`, and what was subtracted to recentre them.
    pub surveyed: Option<(Vec<[f64; 3]>, DVec3)>,
}

impl Mesh {
    fn new(name: String, numbers: &Floats, faces: Vec<[u32; 3]>) -> Self {
        let given: Vec<[f64; 3]> = rows(numbers);
        let is_surveyed = numbers.precision() == Precision::F64;
        let (min, max) = given.iter().fold((DVec3::MAX, DVec3::MIN), |(min, max), &at| {
            (min.min(at.into()), max.max(at.into()))
        });
        let center = if is_surveyed { min.midpoint(max).round() } else { DVec3::ZERO };
        let vertices =
            given.iter().map(|&at| (DVec3::from(at) - center).as_vec3().into()).collect();
        Self { name, vertices, faces, surveyed: is_surveyed.then_some((given, center)) }
    }

    /// Rolling hills on a grid of `side` by `side` vertices, 30 m apart, at survey coordinates.
    pub fn hills(side: u32) -> Self {
        let vertex = |index: u32| {
            let (x, y) = (f64::from(index % side), f64::from(index / side));
            let height =
                200.0 * (x * 0.05).sin() * (y * 0.04).cos() + 9.0 * (x * 0.9 + y * 0.7).sin();
            [500_000.0 + 30.0 * x, 5_400_000.0 + 30.0 * y, 300.0 + height]
        };
        let cells = (0..side * (side - 1)).filter(|corner| corner % side != side - 1);
        let faces = cells.flat_map(|a| [[a, a + 1, a + side + 1], [a, a + side + 1, a + side]]);
        let numbers = Floats::F64((0..side * side).flat_map(vertex).collect());
        Self::new("generated terrain".into(), &numbers, faces.collect())
    }

    /// The cube from -1 to 1.
    pub fn cube() -> Self {
        let corner = |at: u32| [0, 1, 2].map(|axis| f64::from(at >> axis & 1) * 2.0 - 1.0);
        let quads =
            [[0, 2, 3, 1], [0, 1, 5, 4], [1, 3, 7, 5], [3, 2, 6, 7], [2, 0, 4, 6], [4, 5, 7, 6]];
        let faces = quads.into_iter().flat_map(|[a, b, c, d]| [[a, b, c], [a, c, d]]);
        Self::new("cube".into(), &Floats::F64((0..8).flat_map(corner).collect()), faces.collect())
    }

    /// This mesh about the origin, with its longest side scaled to `size`.
    pub fn fitted(&self, size: f32) -> Self {
        let (min, max) = self.bounds();
        let (center, factor) = (min.midpoint(max), size / (max - min).max_element());
        let vertices = self.vertices.iter().map(|&at| ((Vec3::from(at) - center) * factor).into());
        let (name, faces) = (self.name.clone(), self.faces.clone());
        Self { name, vertices: vertices.collect(), faces, surveyed: None }
    }

    fn bounds(&self) -> (Vec3, Vec3) {
        let grow =
            |(min, max): (Vec3, Vec3), &at: &[f32; 3]| (min.min(at.into()), max.max(at.into()));
        self.vertices.iter().fold((Vec3::MAX, Vec3::MIN), grow)
    }

    /// Surveys have z up, and the other models y.
    pub fn up(&self) -> Vec3 {
        if self.surveyed.is_some() { Vec3::Z } else { Vec3::Y }
    }

    pub fn object(&self) -> Object<'_> {
        Object::mesh(&self.vertices, &self.faces)
    }

    /// Copies of this mesh side by side in a cubic lattice, with at least this many triangles in all.
    pub fn repeated(&self, triangles: usize) -> Self {
        let (min, max) = self.bounds();
        let copies = triangles.div_ceil(self.faces.len());
        let (side, mut vertices, mut faces) =
            ((copies as f64).cbrt().ceil() as usize, vec![], vec![]);
        for copy in 0..copies {
            let cell = Vec3::from(
                [copy % side, copy / side % side, copy / side / side].map(|it| it as f32),
            );
            faces.extend(self.faces.iter().map(|face| face.map(|row| row + vertices.len() as u32)));
            vertices.extend(
                self.vertices.iter().map(|&at| (Vec3::from(at) + cell * (max - min)).to_array()),
            );
        }
        Self { name: format!("{copies} × {}", self.name), vertices, faces, surveyed: None }
    }

    pub fn scene(&self, engine: &Engine) -> Result<Scene> {
        Ok(engine.scene([self.object()])?)
    }

    pub fn corners(&self, face: usize) -> [Vec3; 3] {
        self.faces[face].map(|vertex| self.vertices[vertex as usize].into())
    }
}

pub fn meshes(options: &Options) -> Result<Vec<Mesh>> {
    let Some(files) = files(options, "meshes") else { return Ok(vec![Mesh::hills(300)]) };
    let read = |(name, path)| match Model::read(path)? {
        Model::Mesh(mesh) => Ok(Mesh::new(name, &mesh.vertices, mesh.triangles)),
        _ => Err(format!("{name} is not an indexed mesh").into()),
    };
    files.into_iter().map(read).collect()
}

/// The first of the meshes that has `part` in its name, or else the first.
pub fn mesh(options: &Options, part: &str) -> Result<Mesh> {
    let mut all = meshes(options)?;
    let at = all.iter().position(|mesh| mesh.name.contains(part)).unwrap_or(0);
    if all.is_empty() { Err("no mesh is chosen".into()) } else { Ok(all.swap_remove(at)) }
}

/// Spheres as rows of centre and radius.
pub struct Molecule {
    pub name: String,
    pub atoms: Vec<[f32; 4]>,
}

impl Molecule {
    pub fn scene(&self, engine: &Engine) -> Result<Scene> {
        let table = self.atoms.as_flattened();
        let radii = bulkcast::Scalars::of_table(table, 4, 3)?;
        Ok(engine.scene([Object::spheres(bulkcast::Points::of_table(table, 4, 0)?, radii)])?)
    }
}

pub fn molecules(options: &Options) -> Result<Vec<Molecule>> {
    let Some(files) = files(options, "spheres") else {
        let mut random = fastrand::Rng::with_seed(1);
        let atoms = (0..20_000)
            .map(|_| [90.0 * random.f32(), 90.0 * random.f32(), 90.0 * random.f32(), 1.6]);
        return Ok(vec![Molecule { name: "generated cloud".into(), atoms: atoms.collect() }]);
    };
    let read = |(name, path)| match Model::read(path)? {
        Model::Spheres(table) => Ok(Molecule {
            name,
            atoms: rows(&table).into_iter().map(|atom| atom.map(|it| it as f32)).collect(),
        }),
        _ => Err(format!("{name} is not a table of spheres").into()),
    };
    files.into_iter().map(read).collect()
}

/// The wanted files of a folder, by name, if the folder is there.
fn files(options: &Options, folder: &str) -> Option<Vec<(String, PathBuf)>> {
    let paths =
        std::fs::read_dir(options.data.join(folder)).ok()?.flatten().map(|entry| entry.path());
    let mut files: Vec<(String, _)> =
        paths.filter_map(|path| Some((path.file_stem()?.to_str()?.into(), path))).collect();
    files.retain(|(name, _)| {
        options.scenes.is_empty() || options.scenes.iter().any(|part| name.contains(part))
    });
    files.sort();
    Some(files)
}

fn rows<const N: usize>(numbers: &Floats) -> Vec<[f64; N]> {
    let wide: Vec<f64> = (0..).map_while(|index| numbers.get(index)).collect();
    wide.as_chunks().0.to_vec()
}
