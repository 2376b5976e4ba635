//! One object's checked copy of the caller's numbers.

use std::sync::Arc;

use super::object::Source;
use crate::error::{Error, Result, check_finite, check_index};
use crate::geom::{Floats, FloatsMut, Points, Precision, Scalars, common_len};
use crate::memory;
use crate::primitive::{Kind, Shapes};
use crate::vector::Each;

/// Cloning shares the arrays.
#[derive(Clone, Debug)]
pub(super) struct Geometry {
    pub kind: Kind,
    /// Row-major: a mesh's vertices, or else the primitives.
    pub numbers: Arc<Floats>,
    topology: Option<Arc<Topology>>,
}

#[derive(Debug)]
struct Topology {
    faces: Vec<[u32; 3]>,
    /// Which vertices a face names. The others must not stretch the scene's bounds.
    used: Vec<bool>,
}

impl Geometry {
    pub fn new(source: &Source) -> Result<Self> {
        let (kind, numbers, topology) = match *source {
            Source::Mesh { vertices, faces } => {
                let numbers = copy_vertices(&vertices)?;
                let topology = Topology::new(faces, numbers.len() / 3)?;
                (Kind::Triangle, numbers, Some(Arc::new(topology)))
            }
            Source::Shapes(shapes) => (shapes.kind, copy_shapes(&shapes)?, None),
        };
        Ok(Self { kind, numbers: Arc::new(numbers), topology })
    }

    pub fn with_vertices(&self, vertices: &Points) -> Result<Self> {
        if self.topology.is_none() {
            return Err(Error::argument("vertices", "can only change a mesh"));
        }
        self.with_numbers("vertices", copy_vertices(vertices)?)
    }

    pub fn with_centers(&self, centers: Points) -> Result<Self> {
        if self.kind != Kind::Sphere {
            return Err(Error::argument("centers", "can only change spheres"));
        }
        common_len([("radii", Some(self.len()))].into_iter().chain(centers.lens("centers")))?;
        let radii = Scalars::interleaved(self.numbers.view(), 4, 3);
        self.with_numbers("centers", copy_shapes(&Shapes::spheres(centers, radii))?)
    }

    pub fn with_shapes(&self, shapes: &Shapes) -> Result<Self> {
        if shapes.kind != self.kind || self.topology.is_some() {
            return Err(Error::argument("shapes", "can only change a set of the same kind"));
        }
        self.with_numbers("shapes", copy_shapes(shapes)?)
    }

    fn with_numbers(&self, array: &'static str, numbers: Floats) -> Result<Self> {
        common_len(
            [&*self.numbers, &numbers].each(|it| (array, Some(it.len() / self.row_width()))),
        )?;
        Ok(Self { numbers: Arc::new(numbers), ..self.clone() })
    }

    /// Of [`numbers`](Self::numbers).
    pub fn row_width(&self) -> usize {
        if self.topology.is_some() { 3 } else { self.kind.width() }
    }

    /// The number of primitives.
    pub fn len(&self) -> usize {
        self.faces().map_or_else(|| self.numbers.len() / self.kind.width(), <[_]>::len)
    }

    /// Those of an indexed mesh.
    #[inline(always)]
    pub fn faces(&self) -> Option<&[[u32; 3]]> {
        self.topology.as_ref().map(|topology| &topology.faces[..])
    }

    /// Whether some triangle has this vertex.
    pub fn is_used(&self, vertex: usize) -> bool {
        self.topology.as_ref().is_none_or(|topology| topology.used[vertex])
    }

    /// The vertices that are a triangle's corners.
    #[inline(always)]
    pub fn corner_rows(&self, triangle: usize) -> [usize; 3] {
        match &self.topology {
            Some(topology) => {
                let [a, b, c] = topology.faces[triangle];
                [a as usize, b as usize, c as usize]
            }
            None => [3 * triangle, 3 * triangle + 1, 3 * triangle + 2],
        }
    }

    pub fn heap_bytes(&self) -> usize {
        let topology = self.topology.as_ref();
        self.numbers.heap_bytes()
            + topology.map_or(0, |it| size_of_val(&it.faces[..]) + it.used.len())
    }
}

impl Topology {
    fn new(faces: &[[u32; 3]], vertices: usize) -> Result<Self> {
        let mut used = memory::filled(false, vertices)?;
        for (row, face) in faces.iter().enumerate() {
            for &vertex in face {
                check_index(vertex as usize, vertices, "faces", row)?;
                used[vertex as usize] = true;
            }
        }
        Ok(Self { faces: memory::copied(faces)?, used })
    }
}

fn copy_vertices(vertices: &Points) -> Result<Floats> {
    let rows = common_len(vertices.lens("vertices"))?;
    let check = |row| check_finite(&vertices.get(row), "vertices", row);
    (0..rows).try_for_each(check)?;
    interleave(&vertices.0, rows, vertices.precision())
}

fn copy_shapes(shapes: &Shapes) -> Result<Floats> {
    let rows = shapes.rows()?;
    (0..rows).try_for_each(|row| shapes.get(row).check(row))?;
    interleave(shapes.columns(), rows, shapes.precision())
}

fn interleave(columns: &[Scalars], rows: usize, precision: Precision) -> Result<Floats> {
    let mut table = Floats::default();
    let mut out: FloatsMut = table.resize(precision, rows * columns.len())?;
    for row in 0..rows {
        for (at, column) in columns.iter().enumerate() {
            out.set(row * columns.len() + at, [column.get(row)]);
        }
    }
    Ok(table)
}
