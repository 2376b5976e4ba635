//! A file's named parts, each as an object of its own.

use std::collections::HashMap;
use std::sync::Arc;

use super::{Mesh, Model};
use crate::geom::Floats;
use crate::io::Result;
use crate::io::lines::decode_name;
use crate::scene::Object;

/// An OBJ object or group, an STL solid, a mesh of glTF nodes or a molecule's chain.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Part {
    /// As the file has it, or else that of the file without its extension. It need not be unique.
    pub name: Arc<str>,
    /// Its geometry. A mesh has only the vertices that it uses, unless it is all of its file.
    pub model: Model,
    /// For a glTF mesh that is used more than once: the matrix of each instance, by rows. Otherwise it is empty.
    pub poses: Vec<[[f64; 4]; 3]>,
    /// The name of each instance's node.
    pub instance_names: Vec<Arc<str>>,
    /// For each primitive, the file's own polygon, facet, atom or row, counted from 0. In glTF it is the triangle of the mesh.
    pub elements: Vec<u32>,
}

impl Part {
    /// The part as an object to build a scene from.
    pub fn object(&self) -> Object<'_> {
        let object = self.model.object();
        if self.poses.is_empty() { object } else { object.instances(&self.poses) }
    }

    /// All of a model.
    pub(super) fn whole(name: Arc<str>, model: Model) -> Self {
        let elements = model.elements();
        Self { name, model, poses: Vec::new(), instance_names: Vec::new(), elements }
    }
}

/// Where a reader has met each name.
#[derive(Default)]
pub(super) struct Sections {
    /// The first element of each, and its name, which may be empty.
    starts: Vec<(u32, Vec<u8>)>,
    /// Whether sections that have the same name are still separate parts.
    pub are_separate: bool,
}

impl Sections {
    /// The elements from `first` on have this name.
    pub fn begin(&mut self, first: usize, name: &[u8]) {
        self.starts.pop_if(|last| last.0 as usize == first);
        if self.are_separate || self.starts.last().is_none_or(|last| last.1 != name) {
            self.starts.push((first as u32, name.to_vec()));
        }
    }

    /// Whether the first `count` elements are in more than one part.
    pub fn are_several(&self, count: usize) -> bool {
        let mut used = self.starts.iter().filter(|it| (it.0 as usize) < count);
        used.next()
            .is_some_and(|first| first.0 > 0 || used.any(|it| self.are_separate || it.1 != first.1))
    }

    /// Whether none of those has one.
    pub fn are_none(&self, count: usize) -> bool {
        self.starts.iter().all(|it| it.0 as usize >= count || it.1.is_empty())
    }

    /// The parts of a model, in the order of their first elements. Those without a name get `default`.
    pub fn divide(&self, model: Model, default: &Arc<str>) -> Result<Vec<Part>> {
        let (elements, mut parts) = (model.elements(), Vec::<(&[u8], Vec<usize>)>::new());
        let (mut places, mut start) = (HashMap::new(), 0);
        let names = [&[][..]].into_iter().chain(self.starts.iter().map(|it| &it.1[..]));
        for (name, next) in names.zip(self.starts.iter().map(|it| it.0).chain([u32::MAX])) {
            let end = elements.partition_point(|&element| element < next);
            if start < end {
                let place = if self.are_separate {
                    parts.len()
                } else {
                    *places.entry(name).or_insert(parts.len())
                };
                parts.resize(parts.len().max(place + 1), (name, Vec::new()));
                parts[place].1.extend(std::mem::replace(&mut start, end)..end);
            }
        }
        let name = |name: &[u8]| {
            if name.is_empty() { Ok(default.clone()) } else { decode_name(name) }
        };
        if parts.len() <= 1 {
            return Ok(vec![Part::whole(name(parts.first().map_or(&[], |it| it.0))?, model)]);
        }
        let part = |(own, rows): (&[u8], Vec<usize>)| {
            Ok(Part {
                elements: rows.iter().map(|&row| elements[row]).collect(),
                ..Part::whole(name(own)?, model.select(&rows))
            })
        };
        parts.into_iter().map(part).collect()
    }
}

impl Model {
    /// That of each primitive. They never fall.
    fn elements(&self) -> Vec<u32> {
        let count = match self {
            Self::Mesh(Mesh { faces: Some(faces), .. }) => return faces.clone(),
            Self::Mesh(mesh) => mesh.triangles.len(),
            Self::Triangles(table) => table.len() / 9,
            Self::Spheres(table) => table.len() / 4,
            Self::Capsules(table) => table.len() / 7,
            Self::Boxes(table) => table.len() / 6,
        };
        (0..count as u32).collect()
    }

    /// Some of its primitives.
    fn select(&self, rows: &[usize]) -> Self {
        match self {
            Self::Mesh(Mesh { vertices, triangles, faces }) => {
                let mut used: Vec<_> =
                    rows.iter().flat_map(|&row| triangles[row]).map(|it| it as usize).collect();
                used.sort_unstable();
                used.dedup();
                let place = |vertex: u32| used.partition_point(|&it| it < vertex as usize) as u32;
                Self::Mesh(Mesh {
                    vertices: pick(vertices, 3, &used),
                    triangles: rows.iter().map(|&row| triangles[row].map(place)).collect(),
                    faces: faces.as_ref().map(|faces| rows.iter().map(|&row| faces[row]).collect()),
                })
            }
            Self::Triangles(table) => Self::Triangles(pick(table, 9, rows)),
            Self::Spheres(table) => Self::Spheres(pick(table, 4, rows)),
            Self::Capsules(table) => Self::Capsules(pick(table, 7, rows)),
            Self::Boxes(table) => Self::Boxes(pick(table, 6, rows)),
        }
    }
}

fn pick(table: &Floats, width: usize, rows: &[usize]) -> Floats {
    let places = rows.iter().flat_map(|row| row * width..(row + 1) * width);
    match table {
        Floats::F32(all) => Floats::F32(places.map(|at| all[at]).collect()),
        Floats::F64(all) => Floats::F64(places.map(|at| all[at]).collect()),
    }
}
