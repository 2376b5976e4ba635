//! The objects and the build items of one model file.

use std::array::from_fn;
use std::ops::Range;

use super::xml::Tag;
use crate::geom::Transform;
use crate::io::error::quote;
use crate::io::lines::words;
use crate::io::model::builder::vertex_index;
use crate::io::warning::Warnings;
use crate::io::{Error, Result, number};
use crate::memory::TryGrow;

/// Each takes a search for its namespace.
const MAX_EXTENSIONS: usize = 64;

/// Pieces of the namespaces that change no geometry, or are supported.
const HARMLESS_EXTENSIONS: [&str; 4] =
    ["/core/2015/", "/material/2015/", "/production/2015/", "/trianglesets/"];

/// Extensions that keep geometry elsewhere than in triangles: a piece of each namespace, and its name.
const OTHER_EXTENSIONS: [(&str, &str); 9] = [
    ("/beamlattice/", "beam lattice"),
    ("/slice/", "slice"),
    ("/booleanoperations/", "boolean operations"),
    ("/displacement/", "displacement"),
    ("/volumetric/", "volumetric"),
    ("/implicit/", "implicit"),
    ("/mirroring/", "mirroring"),
    ("/securecontent/", "secure content"),
    ("/alternatives/", "production alternatives"),
];

/// Their elements.
const OTHER_SHAPES: [&str; 4] = ["beamlattice", "booleanshape", "displacementmesh", "levelset"];

/// A build item or a component.
pub(super) struct Reference {
    /// The model file that has the object, if that is not the one that refers to it.
    pub path: Option<String>,
    pub id: u64,
    pub transform: Transform,
    pub part_number: Option<String>,
}

pub(super) struct Object {
    /// That of its model file.
    pub entry: usize,
    pub id: u64,
    pub name: Option<String>,
    /// Whether its type is `other`, which is not to be built.
    pub is_other: bool,
    /// Its share of those in [`Resources`].
    pub vertices: Range<usize>,
    pub triangles: Range<usize>,
    pub components: Range<usize>,
}

/// Those of all the model files that have been read.
#[derive(Default)]
pub(super) struct Resources {
    pub objects: Vec<Object>,
    pub vertices: Vec<[f64; 3]>,
    /// Corners count from their object's first vertex.
    pub triangles: Vec<[u32; 3]>,
    pub components: Vec<Reference>,
    /// Those of the root model, and its unit.
    pub items: Vec<Reference>,
    unit: Option<String>,
}

pub(super) struct ModelFile<'a> {
    resources: &'a mut Resources,
    warnings: &'a Warnings,
    entry: usize,
    is_root: bool,
    /// Whether the last element under `<model>` was `<build>`, and not `<resources>`.
    in_build: bool,
}

impl<'a> ModelFile<'a> {
    pub fn new(entry: usize, resources: &'a mut Resources, warnings: &'a Warnings) -> Self {
        Self { is_root: resources.unit.is_none(), resources, warnings, entry, in_build: false }
    }

    /// Takes the next element, and returns whether those within it matter.
    #[inline]
    pub fn visit(&mut self, tag: &Tag) -> Result<bool> {
        match (tag.depth, tag.name) {
            (0, "model") => self.model(tag)?,
            (0, name) => {
                let cause = format!("{} is not the root of a 3MF model", quote(name.as_bytes()));
                return Err(Error::invalid(cause));
            }
            (1, "resources") => self.in_build = false,
            (1, "build") if self.is_root => self.in_build = true,
            (2, "item") if self.in_build => {
                self.resources.items.try_push(reference(tag)?)?;
                return Ok(false);
            }
            (2, "object") if !self.in_build => self.object(tag)?,
            (3.., _) => return self.within_object(tag),
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn model(&mut self, tag: &Tag) -> Result<()> {
        let required = tag.text("requiredextensions")?.unwrap_or_default();
        if required.split_ascii_whitespace().nth(MAX_EXTENSIONS).is_some() {
            return Err(Error::limit(format!("it requires more than {MAX_EXTENSIONS} extensions")));
        }
        for prefix in required.split_ascii_whitespace() {
            let namespace = tag.text_where(|key| key.strip_prefix("xmlns:") == Some(prefix))?;
            let namespace = namespace.as_deref().unwrap_or(prefix);
            if !HARMLESS_EXTENSIONS.iter().any(|piece| namespace.contains(piece)) {
                let known = OTHER_EXTENSIONS.iter().find(|(piece, _)| namespace.contains(piece));
                let name = known.map_or(namespace.trim_start_matches("http://"), |it| it.1);
                return Err(Error::unsupported(format!(
                    "the extension {} is not supported; export the model as plain meshes",
                    quote(name.as_bytes())
                )));
            }
        }
        let unit = tag.text("unit")?.unwrap_or_else(|| "millimeter".into());
        match &self.resources.unit {
            None => self.resources.unit = Some(unit),
            Some(root) if *root != unit => {
                self.warnings.add("its model files differ in their units, and none is converted");
            }
            Some(_) => {}
        }
        Ok(())
    }

    fn object(&mut self, tag: &Tag) -> Result<()> {
        let Resources { objects, vertices, triangles, components, .. } = self.resources;
        let [id] = tag.values(["id"])?;
        Ok(objects.try_push(Object {
            entry: self.entry,
            id: number::count(id)?,
            name: tag.text("name")?,
            is_other: tag.text("type")?.is_some_and(|it| it == "other"),
            vertices: vertices.len()..vertices.len(),
            triangles: triangles.len()..triangles.len(),
            components: components.len()..components.len(),
        })?)
    }

    #[inline]
    fn within_object(&mut self, tag: &Tag) -> Result<bool> {
        let Resources { objects, vertices, triangles, components, .. } = self.resources;
        let Some(object) = objects.last_mut() else { return Ok(false) };
        let id = object.id;
        let place = |kind: &'static str, at: usize| {
            move |it: Error| it.within(format!("object {id}, {kind} {at}"))
        };
        match (tag.depth, tag.name) {
            (5, "vertex") => {
                vertices.try_push(vertex(tag).map_err(place("vertex", object.vertices.len()))?)?;
                object.vertices.end += 1;
            }
            (5, "triangle") => {
                let corners = triangle(tag, object.vertices.len() as u64);
                triangles.try_push(corners.map_err(place("triangle", object.triangles.len()))?)?;
                object.triangles.end += 1;
            }
            (4, "component") => {
                components.try_push(
                    reference(tag).map_err(place("component", object.components.len()))?,
                )?;
                object.components.end += 1;
            }
            (3, "mesh") if !object.vertices.is_empty() => {
                return Err(Error::invalid(format!("object {id} has two meshes")));
            }
            (3, "mesh" | "components") | (4, "vertices" | "triangles") => return Ok(true),
            (_, name) => {
                if let Some((_, shape)) =
                    name.split_once(':').filter(|it| OTHER_SHAPES.contains(&it.1))
                {
                    self.warnings.add(format!(
                        "a `<{shape}>` is left out; export the model as plain meshes"
                    ));
                }
            }
        }
        Ok(false)
    }
}

fn vertex(tag: &Tag) -> Result<[f64; 3]> {
    number::point(&mut tag.values(["x", "y", "z"])?.into_iter())
}

fn triangle(tag: &Tag, vertices: u64) -> Result<[u32; 3]> {
    let [a, b, c] = tag.values(["v1", "v2", "v3"])?;
    let corner = |text| vertex_index(number::count(text)?, vertices);
    Ok([corner(a)?, corner(b)?, corner(c)?])
}

fn reference(tag: &Tag) -> Result<Reference> {
    let [id] = tag.values(["objectid"])?;
    let transform = tag.text("transform")?.as_deref().map(transform).transpose()?;
    Ok(Reference {
        path: tag.text_where(|key| key.ends_with(":path") && !key.starts_with("xmlns:"))?,
        id: number::count(id)?,
        transform: transform.unwrap_or_default(),
        part_number: tag.text("partnumber")?,
    })
}

/// 3MF lists where each axis goes, and then the origin.
fn transform(text: &str) -> Result<Transform> {
    if words(text.as_bytes()).count() != 12 {
        let cause = format!("the transform {} does not have 12 numbers", quote(text.as_bytes()));
        return Err(Error::invalid(cause));
    }
    let mut words = words(text.as_bytes());
    let mut next = || number::point(&mut words).map_err(|error| error.within("transform"));
    let axes = [next()?, next()?, next()?];
    Ok(Transform::new(from_fn(|row| axes.map(|axis| axis[row])), next()?))
}
