//! An indexed mesh from a file.

use crate::geom::Floats;

/// Triangles over shared vertices.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Mesh {
    /// Three numbers a vertex, unused vertices included.
    pub vertices: Floats,
    /// The corners of each triangle, wound as its face is. An n-gon gives n − 2 in a row.
    pub triangles: Vec<[u32; 3]>,
    /// The file's face for each triangle, counted from 0. `None` if all faces are triangles.
    pub faces: Option<Vec<u32>>,
}
