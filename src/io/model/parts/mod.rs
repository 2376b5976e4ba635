//! A file's named parts, each as an object of its own.

pub(super) mod placement;

use std::collections::HashMap;
use std::mem::replace;
use std::ops::Range;
use std::sync::Arc;

use super::{Mesh, Model};
use crate::geom::Floats;
use crate::io::Result;
use crate::io::lines::decode_name;
use crate::memory::{self, OutOfMemory, TryGrow};
use crate::scene::Object;

/// An OBJ object or group, an STL solid, a glTF mesh, a 3MF object or a molecule's chain.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Part {
    /// As the file has it, or else that of the file without its extension. It need not be unique.
    pub name: Arc<str>,
    /// Its geometry. A mesh has only the vertices that it uses, unless it is all of its file.
    pub model: Model,
    /// For a glTF or 3MF mesh that is used more than once: the matrix of each instance, by rows. Otherwise it is empty.
    pub poses: Vec<[[f64; 4]; 3]>,
    /// The name of each instance's node or item.
    pub instance_names: Vec<Arc<str>>,
    /// For each primitive, the file's own polygon, facet, atom or row, counted from 0. In glTF and 3MF it is the triangle of the mesh.
    pub elements: Vec<u32>,
}

impl Part {
    /// The part as an object to build a scene from.
    pub fn object(&self) -> Object<'_> {
        let object = self.model.object();
        if self.poses.is_empty() { object } else { object.instances(&self.poses) }
    }

    /// All of a model.
    pub(super) fn whole(name: Arc<str>, model: Model) -> Result<Self> {
        let elements = model.elements()?;
        Ok(Self { name, model, poses: Vec::new(), instance_names: Vec::new(), elements })
    }
}

/// Fails unless `bytes` can be allocated, with some to spare.
///
/// It comes before allocations that have no fallible form, such as an `Arc`, and before small
/// ones that come in great numbers, whose failure would leave no room for the error.
pub(super) fn check_spare_room(bytes: usize) -> Result<()> {
    const SPARE_BYTES: usize = 32 << 10;
    Ok(memory::check_room(bytes.saturating_add(SPARE_BYTES))?)
}

/// That of a part or an instance.
pub(super) fn shared_name(name: &[u8]) -> Result<Arc<str>> {
    check_spare_room(name.len())?;
    decode_name(name)
}

/// Where a reader has met each name.
#[derive(Default)]
pub(super) struct Sections {
    /// The first element of each, and where in `names` it has its own, which may be empty.
    starts: Vec<(u32, Range<usize>)>,
    names: Vec<u8>,
    /// Whether sections that have the same name are still separate parts.
    pub are_separate: bool,
}

impl Sections {
    /// The elements from `first` on have this name.
    pub fn begin(&mut self, first: usize, name: &[u8]) -> Result<()> {
        if let Some((_, unused)) = self.starts.pop_if(|last| last.0 as usize == first) {
            self.names.truncate(unused.start);
        }
        if self.are_separate || self.all().next_back().is_none_or(|last| last.1 != name) {
            let start = self.names.len();
            self.names.try_extend_from_slice(name)?;
            self.starts.try_push((first as u32, start..self.names.len()))?;
        }
        Ok(())
    }

    /// The first element and the name of each.
    fn all(&self) -> impl DoubleEndedIterator<Item = (u32, &[u8])> {
        self.starts.iter().map(|(first, name)| (*first, &self.names[name.clone()]))
    }

    /// Whether the first `count` elements are in more than one part.
    pub fn are_several(&self, count: usize) -> bool {
        let mut used = self.all().filter(|it| (it.0 as usize) < count);
        used.next()
            .is_some_and(|first| first.0 > 0 || used.any(|it| self.are_separate || it.1 != first.1))
    }

    /// Whether none of those has one.
    pub fn are_none(&self, count: usize) -> bool {
        self.all().all(|it| it.0 as usize >= count || it.1.is_empty())
    }

    /// The parts of a model, in the order of their first elements. Those without a name get `default`.
    pub fn divide(&self, model: Model, default: &Arc<str>) -> Result<Vec<Part>> {
        let (elements, mut groups) = (model.elements()?, Vec::<(&[u8], Vec<usize>)>::new());
        let (mut places, mut start) = (HashMap::new(), 0);
        let names = [&[][..]].into_iter().chain(self.all().map(|it| it.1));
        for (name, next) in names.zip(self.all().map(|it| it.0).chain([u32::MAX])) {
            let end = elements.partition_point(|&element| element < next);
            if start == end {
                continue;
            }
            let mut place = groups.len();
            if !self.are_separate {
                places.try_reserve(1).map_err(OutOfMemory::from)?;
                place = *places.entry(name).or_insert(place);
            }
            if place == groups.len() {
                check_spare_room(0)?;
                groups.try_push((name, Vec::new()))?;
            }
            groups[place].1.try_extend(replace(&mut start, end)..end)?;
        }
        let name = |name: &[u8]| {
            if name.is_empty() { Ok(default.clone()) } else { shared_name(name) }
        };
        if groups.len() <= 1 {
            let name = name(groups.first().map_or(&[], |it| it.0))?;
            return Ok(vec![Part::whole(name, model)?]);
        }
        let mut parts = memory::with_capacity(groups.len())?;
        for (own, rows) in groups {
            let elements = memory::collect(rows.iter().map(|&row| elements[row]))?;
            parts.push(Part { elements, ..Part::whole(name(own)?, model.select(&rows)?)? });
        }
        Ok(parts)
    }
}

impl Model {
    /// That of each primitive. They never fall.
    fn elements(&self) -> memory::Result<Vec<u32>> {
        let count = match self {
            Self::Mesh(Mesh { faces: Some(faces), .. }) => return memory::copied(faces),
            Self::Mesh(mesh) => mesh.triangles.len(),
            Self::Triangles(table) => table.len() / 9,
            Self::Spheres(table) => table.len() / 4,
            Self::Capsules(table) => table.len() / 7,
            Self::Boxes(table) => table.len() / 6,
        };
        memory::collect(0..count as u32)
    }

    /// Some of its primitives.
    fn select(&self, rows: &[usize]) -> memory::Result<Self> {
        Ok(match self {
            Self::Mesh(Mesh { vertices, triangles, faces }) => {
                let corners = rows.iter().flat_map(|&row| triangles[row]);
                let mut used = memory::collect(corners.map(|it| it as usize))?;
                used.sort_unstable();
                used.dedup();
                let place = |vertex: u32| used.partition_point(|&it| it < vertex as usize) as u32;
                let own = |faces: &Vec<u32>| memory::collect(rows.iter().map(|&row| faces[row]));
                Self::Mesh(Mesh {
                    vertices: pick(vertices, 3, &used)?,
                    triangles: memory::collect(rows.iter().map(|&row| triangles[row].map(place)))?,
                    faces: faces.as_ref().map(own).transpose()?,
                })
            }
            Self::Triangles(table) => Self::Triangles(pick(table, 9, rows)?),
            Self::Spheres(table) => Self::Spheres(pick(table, 4, rows)?),
            Self::Capsules(table) => Self::Capsules(pick(table, 7, rows)?),
            Self::Boxes(table) => Self::Boxes(pick(table, 6, rows)?),
        })
    }
}

fn pick(table: &Floats, width: usize, rows: &[usize]) -> memory::Result<Floats> {
    let places = rows.iter().flat_map(|row| row * width..(row + 1) * width);
    match table {
        Floats::F32(all) => memory::collect(places.map(|at| all[at])).map(Floats::F32),
        Floats::F64(all) => memory::collect(places.map(|at| all[at])).map(Floats::F64),
    }
}
