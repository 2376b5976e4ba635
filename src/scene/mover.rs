//! A mesh that moves.

use super::baked::Baked;
use super::group::Group;
use super::members::Member;
use super::stored::Stored;
use super::totals::Totals;
use super::turned::FEW_FACES;
use super::{Faces, Object, TurnedMesh};
use crate::bvh::WIDTH;
use crate::error::{Error, GO_ON, Result};
use crate::geom::{Points, Precision, Transform};
use crate::memory;
use crate::primitive::Aabb;
use crate::vector::Vec3;

/// A triangle mesh for [`Movers::mesh`](crate::Movers::mesh): convex or not, open or closed. It holds
/// a checked copy of the numbers and a tree over them, so build it once.
///
/// ```
/// use bulkcast::{MoverMesh, Movers, Scene};
///
/// let corners = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]];
/// let spike = MoverMesh::new(&corners, &[[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]])?;
/// let wall = Scene::boxes([4.0, -9.0, -9.0], [4.0, 9.0, 9.0])?;
/// let impacts = wall.sweep(&Movers::mesh([0.0; 3], &spike), [6.0, 0.0, 0.0])?;
/// assert_eq!(impacts.get(0).map(|it| it.t), Some(0.5));
/// # Ok::<(), bulkcast::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct MoverMesh {
    /// It has one member and one cell.
    pub(super) group: Group,
    is_closed: bool,
    /// Whether it is closed and has an interior.
    pub(super) is_solid: bool,
    /// The distinct vertices of each leaf, if it has [few faces](FEW_FACES).
    pub(super) leaf_vertices: Vec<Vec<Vec3>>,
}

impl MoverMesh {
    /// The mesh whose faces each name three rows of `vertices`. A mover's position is added to them.
    ///
    /// # Errors
    /// If there are no faces, a vertex is not finite, an index is out of range, or memory runs out.
    pub fn new<'a>(vertices: impl Into<Points<'a>>, faces: &'a [[u32; 3]]) -> Result<Self> {
        if faces.is_empty() {
            return Err(Error::argument("faces", "is empty, but a mover needs a shape"));
        }
        let object = Stored::new(&Object::mesh(vertices, faces))?;
        let mut totals = Totals::default();
        totals.replace(None, Some(&object));
        totals.check()?;
        let is_closed = object.baked.is_closed()?;
        let member = Member { object: 0, mask: u32::MAX, baked: object.baked, has_left: false };
        let group = Group::new(vec![member], 0, GO_ON)?;
        let leaf_vertices =
            if faces.len() <= FEW_FACES { leaf_vertices(&group) } else { Vec::new() };
        let mesh = Self { group, is_closed, is_solid: false, leaf_vertices };
        let (whole, mut faces) = (TurnedMesh::unturned(&mesh), 0..faces.len() as u32);
        let is_solid = is_closed && faces.any(|face| whole.is_boundary(whole.face(face)));
        Ok(Self { is_solid, ..mesh })
    }

    /// A copy with `pose` applied to every vertex, in `f64`.
    ///
    /// # Errors
    /// If the pose, or a vertex after it, is not finite, or memory runs out.
    pub fn posed(&self, pose: Transform) -> Result<Self> {
        if !pose.is_finite() {
            return Err(Error::argument("pose", "has a number that is not finite"));
        }
        let vertices = memory::collect(self.baked().points().map(|vertex| pose.apply(vertex)))?;
        Self::new(&vertices, self.baked().geometry.faces().unwrap_or_default())
    }

    /// Whether every edge, by position, is used an even number of times. Only a closed mesh has an
    /// interior.
    pub fn is_closed(&self) -> bool {
        self.is_closed
    }

    /// The box around its faces.
    pub fn bounds(&self) -> Aabb {
        self.group.cells[0].bounds
    }

    pub(crate) fn precision(&self) -> Precision {
        self.baked().precision()
    }

    pub(super) fn baked(&self) -> &Baked {
        &self.group.members.list[0].baked
    }
}

fn leaf_vertices(Group { members, cells, .. }: &Group) -> Vec<Vec<Vec3>> {
    let distinct = |ids: &[u32]| {
        let mut vertices = Vec::new();
        for vertex in ids
            .iter()
            .flat_map(|&id| members.shape(id).as_triangle().map(|it| it.corners))
            .flatten()
        {
            if !vertices.contains(&vertex) {
                vertices.push(vertex);
            }
        }
        vertices
    };
    cells[0].trees[0].ids.chunks(WIDTH).map(distinct).collect()
}
