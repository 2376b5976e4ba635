//! Collects vertices and faces in any order, and makes a triangle mesh of them.

use std::ops::Range;

use super::Mesh;
use super::polygon::Triangulator;
use crate::io::{Error, Result};
use crate::memory::{self, TryGrow};
use crate::{Floats, Precision};

#[derive(Default)]
pub(super) struct MeshBuilder {
    pub vertices: Vec<[f64; 3]>,
    /// Holds each polygon as a fan until all vertices are known.
    triangles: Vec<[u32; 3]>,
    polygons: Vec<Range<usize>>,
    pub faces: u32,
}

pub(super) struct Mark {
    vertices: usize,
    triangles: usize,
    polygons: usize,
    faces: u32,
}

impl MeshBuilder {
    #[inline]
    pub fn vertex(&mut self, point: [f64; 3]) -> Result<()> {
        Ok(self.vertices.try_push(point)?)
    }

    /// Adds a face. Its corners must be in range by the time of [`Self::finish`].
    pub fn face(&mut self, corners: &[u32]) -> Result<()> {
        if corners.len() < 3 {
            return Err(Error::invalid(format!(
                "a face needs at least 3 corners, but this one has {}",
                corners.len()
            )));
        }
        let start = self.triangles.len();
        if start + corners.len() - 2 > u32::MAX as usize {
            return Err(Error::limit("the mesh has 2³² triangles or more"));
        }
        let fan = corners[1..].windows(2).map(|edge| [corners[0], edge[0], edge[1]]);
        self.triangles.try_extend(fan)?;
        if corners.len() > 3 {
            self.polygons.try_push(start..self.triangles.len())?;
        }
        self.faces += 1;
        Ok(())
    }

    /// How far it has come, for [`Self::rewind`].
    pub fn mark(&self) -> Mark {
        let (vertices, triangles) = (self.vertices.len(), self.triangles.len());
        Mark { vertices, triangles, polygons: self.polygons.len(), faces: self.faces }
    }

    /// Removes what has been added since.
    pub fn rewind(&mut self, mark: Mark) {
        self.vertices.truncate(mark.vertices);
        self.triangles.truncate(mark.triangles);
        self.polygons.truncate(mark.polygons);
        self.faces = mark.faces;
    }

    /// For `f32`, the vertices must have been widened from it.
    pub fn finish(mut self, precision: Precision) -> Result<Mesh> {
        if self.triangles.is_empty() && !self.vertices.is_empty() {
            return Err(Error::invalid("the file has vertices but no faces, so nothing to hit"));
        }
        let faces =
            (!self.polygons.is_empty()).then(|| self.face_of_each_triangle()).transpose()?;
        let mut triangulator = Triangulator::default();
        for polygon in self.polygons {
            let face = faces.as_ref().map_or(0, |faces| faces[polygon.start]);
            triangulator
                .correct_fan(&self.vertices, &mut self.triangles[polygon])
                .map_err(|error| error.within(format!("face {face}")))?;
        }
        let values = self.vertices.into_flattened();
        let vertices = match precision {
            Precision::F32 => Floats::F32(memory::collect(values.iter().map(|&it| it as f32))?),
            Precision::F64 => Floats::F64(values),
        };
        Ok(Mesh { vertices, triangles: self.triangles, faces })
    }

    fn face_of_each_triangle(&self) -> Result<Vec<u32>> {
        let mut faces = memory::filled(1, self.triangles.len())?;
        faces[0] = 0;
        for polygon in &self.polygons {
            faces[polygon.start + 1..polygon.end].fill(0);
        }
        for triangle in 1..faces.len() {
            faces[triangle] += faces[triangle - 1];
        }
        Ok(faces)
    }
}

/// Checks a zero-based index against the number of vertices.
pub(super) fn vertex_index(index: u64, vertices: u64) -> Result<u32> {
    if index >= vertices {
        return Err(Error::invalid(format!(
            "vertex index {index} is out of range: there are {vertices} vertices"
        )));
    }
    index.try_into().map_err(|_| Error::limit("the mesh has more than 2³² vertices"))
}
