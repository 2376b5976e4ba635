//! The scene that the command line names: its files, and how each is placed.

pub mod demo;
mod list;
mod poses;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::Result;
use bulkcast::io::{Mesh, Model};
use bulkcast::{Engine, Error, NONE, Object, Scene, Transform};
use clap::Args;

use crate::options::{check_standard_input, usage};
pub use list::rotation;
pub use poses::PoseFile;

#[derive(Args)]
pub struct SceneFiles {
    /// A mesh, a molecule, a table of spheres, boxes or triangles, or a .json list of objects
    pub scene: PathBuf,
    /// Add another file's objects to the scene; may be repeated
    #[arg(long, value_name = "FILE")]
    pub add: Vec<PathBuf>,
}

impl SceneFiles {
    /// Refuses to read standard input twice, `others` included.
    pub fn check<'a>(&'a self, others: impl IntoIterator<Item = &'a Path>) -> Result<()> {
        check_standard_input(self.paths().chain(others))
    }

    pub fn read(&self) -> Result<Parts> {
        let mut parts = Vec::new();
        for path in self.paths() {
            match extension(path).as_str() {
                "json" => parts.extend(list::read(path)?),
                _ => parts.push(Part::read(path)?),
            }
        }
        Ok(Parts(parts))
    }

    pub fn load(&self, engine: &Engine) -> Result<Loaded> {
        let parts = self.read()?;
        let start = Instant::now();
        let scene = parts.build(engine)?;
        let build_time = start.elapsed();
        let has_worlds = parts.0.iter().any(Part::has_worlds);
        let faces = Faces(parts.0.into_iter().map(Part::into_faces).collect());
        Ok(Loaded { scene, faces, has_worlds, build_time })
    }

    /// What messages call the scene.
    pub fn name(&self) -> String {
        self.paths().map(|path| path.display().to_string()).collect::<Vec<_>>().join(", ")
    }

    fn paths(&self) -> impl Iterator<Item = &Path> {
        [&self.scene].into_iter().chain(&self.add).map(PathBuf::as_path)
    }
}

/// The extension in lower case, or the one before `.gz`.
pub fn extension(path: &Path) -> String {
    let last = |path: &Path| path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    if last(path) == "gz" { last(&path.with_extension("")) } else { last(path) }
}

struct Part {
    /// What messages call it.
    name: String,
    model: Model,
    transform: Option<Transform>,
    mask: u32,
    world: Option<u32>,
    poses: Option<PoseFile>,
}

impl Part {
    fn read(path: &Path) -> Result<Self> {
        let name = path.display().to_string();
        let model = Model::read(path)?;
        Ok(Self { name, model, transform: None, mask: u32::MAX, world: None, poses: None })
    }

    fn object(&self) -> Object<'_> {
        let object = self.model.object().mask(self.mask);
        let object = self.transform.map_or(object, |transform| object.transform(transform));
        let object = self.world.map_or(object, |world| object.world(world));
        self.poses.as_ref().map_or(object, |file| object.instances(file.poses()))
    }

    fn has_worlds(&self) -> bool {
        self.world.is_some() || self.poses.as_ref().is_some_and(PoseFile::has_worlds)
    }

    fn blame(&self, error: Error) -> anyhow::Error {
        let error = if let Some(file) = &self.poses { file.locate(error) } else { error.into() };
        error.context(self.name.clone())
    }

    fn into_faces(self) -> FacesOf {
        match self.model {
            Model::Mesh(Mesh { faces: Some(faces), .. }) => FacesOf::Polygons(faces),
            Model::Mesh(_) | Model::Triangles(_) => FacesOf::Triangles,
            _ => FacesOf::Solids,
        }
    }
}

/// The objects of a scene, read but not yet built.
pub struct Parts(Vec<Part>);

impl Parts {
    pub fn build(&self, engine: &Engine) -> Result<Scene> {
        engine.scene(self.0.iter().map(Part::object)).map_err(|error| match (error, &self.0[..]) {
            (Error::Object { object, cause, .. }, parts) => parts[object].blame(*cause),
            (error, [part]) => part.blame(error),
            (error, _) => error.into(),
        })
    }
}

pub struct Loaded {
    pub scene: Scene,
    pub faces: Faces,
    pub has_worlds: bool,
    pub build_time: Duration,
}

impl Loaded {
    /// Refuses a scene that has worlds, unless one `is_given`.
    pub fn check_world(&self, is_given: bool) -> Result<()> {
        if self.has_worlds && !is_given {
            return Err(usage("the scene has worlds, so --world is needed"));
        }
        Ok(())
    }
}

/// The files' own faces for the triangles of each object.
pub struct Faces(Vec<FacesOf>);

enum FacesOf {
    Polygons(Vec<u32>),
    Triangles,
    Solids,
}

impl Faces {
    /// For pairs, whose primitives are no object's.
    pub const NONE: &Self = &Self(Vec::new());

    /// [`NONE`] for a miss, a sphere or a box.
    pub fn of(&self, object: u32, primitive: u32) -> u32 {
        match self.0.get(object as usize) {
            Some(FacesOf::Polygons(faces)) => faces.get(primitive as usize).map_or(NONE, |&it| it),
            Some(FacesOf::Triangles) => primitive,
            Some(FacesOf::Solids) | None => NONE,
        }
    }
}
