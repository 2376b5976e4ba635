//! The scene that the command line names: its files, and how each is placed.

pub mod demo;
mod labels;
mod list;
mod model;
mod poses;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use bulkcast::io::{self, Mesh, Model};
use bulkcast::{Engine, Error, NONE, Object, Scene, Transform};
use clap::Args;

use crate::memory;
use crate::options::{check_standard_input, usage};
pub use labels::{LabelColumns, Labels};
pub use list::rotation;
pub use model::{ModelOptions, also_columns};
pub use poses::PoseFile;

#[derive(Args)]
pub struct SceneFiles {
    /// A mesh, a height grid, a molecule, a point cloud, a table of spheres, boxes, capsules or triangles, or a .json list of those
    pub scene: PathBuf,
    /// Add another file's objects to the scene; may be repeated
    #[arg(long, value_name = "FILE")]
    pub add: Vec<PathBuf>,
    /// Make a named object of each OBJ object or group, STL solid, glTF mesh or chain
    #[arg(long)]
    pub parts: bool,
    #[command(flatten)]
    pub options: ModelOptions,
}

impl SceneFiles {
    /// Refuses to read standard input twice, `others` included.
    pub fn check<'a>(&'a self, others: impl IntoIterator<Item = &'a Path>) -> Result<()> {
        check_standard_input(self.paths().chain(others))
    }

    pub fn read(&self) -> Result<Parts> {
        let mut parts = Vec::new();
        for path in self.paths() {
            let more = match extension(path).as_str() {
                "json" => list::read(path, self.parts, &self.options)?,
                _ => Part::read(path, self.parts, &self.options)?,
            };
            memory::extend(&mut parts, more)?;
        }
        Ok(Parts(parts))
    }

    pub fn load(&self, engine: &Engine) -> Result<Loaded> {
        let parts = self.read()?;
        let start = Instant::now();
        let scene = parts.build(engine)?;
        let build_time = start.elapsed();
        let has_worlds = parts.0.iter().any(Part::has_worlds);
        let mut labels = self.parts.then(Labels::default);
        if let Some(labels) = &mut labels {
            parts.0.iter().filter_map(Part::named).try_for_each(|it| labels.push(it))?;
        }
        let faces = Faces(memory::collect(parts.0.into_iter().map(Part::into_faces))?);
        Ok(Loaded { scene, faces, labels, has_worlds, build_time })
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

/// All of a file, or with `--parts` one of its parts.
enum Content {
    Whole(Model),
    Named(io::Part),
}

struct Part {
    /// What messages call it.
    name: String,
    content: Content,
    transform: Option<Transform>,
    mask: u32,
    world: Option<u32>,
    poses: Option<Arc<PoseFile>>,
}

impl Part {
    fn read(path: &Path, has_parts: bool, options: &ModelOptions) -> Result<Vec<Self>> {
        let new = |name, content| Self {
            name,
            content,
            transform: None,
            mask: u32::MAX,
            world: None,
            poses: None,
        };
        if !has_parts {
            return Ok(vec![new(path.display().to_string(), Content::Whole(options.read(path)?))]);
        }
        let named = |part: io::Part| {
            new(format!("{}: {:?}", path.display(), part.name), Content::Named(part))
        };
        memory::collect(options.read_parts(path)?.into_iter().map(named))
    }

    fn named(&self) -> Option<&io::Part> {
        if let Content::Named(part) = &self.content { Some(part) } else { None }
    }

    /// Places it after any poses that its own file gives it.
    fn set_transform(&mut self, transform: Transform) {
        match &mut self.content {
            Content::Named(part) if !part.poses.is_empty() => {
                part.poses.iter_mut().for_each(|it| *it = followed_by(*it, transform))
            }
            _ => self.transform = Some(transform),
        }
    }

    fn object(&self) -> Object<'_> {
        let object = match &self.content {
            Content::Whole(model) => model.object(),
            Content::Named(part) => part.object(),
        };
        let object = object.mask(self.mask);
        let object = self.transform.map_or(object, |transform| object.transform(transform));
        let object = self.world.map_or(object, |world| object.world(world));
        self.poses.as_ref().map_or(object, |file| object.instances(file.poses()))
    }

    fn has_worlds(&self) -> bool {
        self.world.is_some() || self.poses.as_deref().is_some_and(PoseFile::has_worlds)
    }

    fn blame(&self, error: Error) -> anyhow::Error {
        let error = if let Some(file) = &self.poses { file.locate(error) } else { error.into() };
        error.context(self.name.clone())
    }

    fn into_faces(self) -> FacesOf {
        match self.content {
            Content::Named(io::Part {
                model: Model::Mesh(_) | Model::Triangles(_),
                elements,
                ..
            }) => FacesOf::Polygons(elements),
            Content::Whole(Model::Mesh(Mesh { faces: Some(faces), .. })) => {
                FacesOf::Polygons(faces)
            }
            Content::Whole(Model::Mesh(_) | Model::Triangles(_)) => FacesOf::Triangles,
            _ => FacesOf::Solids,
        }
    }
}

/// The rows of one affine map and then another.
fn followed_by(rows: [[f64; 4]; 3], next: Transform) -> [[f64; 4]; 3] {
    Transform::new(rows.map(|[x, y, z, _]| [x, y, z]), rows.map(|[.., offset]| offset))
        .then(next)
        .rows()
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
    /// Present with `--parts`.
    pub labels: Option<Labels>,
    pub has_worlds: bool,
    pub build_time: Duration,
}

impl Loaded {
    pub fn label_columns(&self) -> Option<LabelColumns<'_>> {
        self.labels.as_ref().map(LabelColumns::new)
    }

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

    /// [`NONE`] for a miss, a sphere, a box or a capsule.
    pub fn of(&self, object: u32, primitive: u32) -> u32 {
        match self.0.get(object as usize) {
            Some(FacesOf::Polygons(faces)) => faces.get(primitive as usize).map_or(NONE, |&it| it),
            Some(FacesOf::Triangles) => primitive,
            Some(FacesOf::Solids) | None => NONE,
        }
    }
}
