//! A mesh that moves, and what sweeps ask of it as a whole.

use std::cmp::Ordering;

use super::traverse::{Children, Visitor};
use super::{Change, Object, SceneData, Tree};
use crate::bvh::{Link, Node};
use crate::error::{Error, Result};
use crate::error_bounds::SLAB_DRIFT;
use crate::geom::{Frame, Points, Precision, Transform};
use crate::predicate::mesh::{ExactOffset, ExactVector, PerturbedPoint, SeparatingAxis};
use crate::primitive::Aabb;
use crate::vector::{Each, Vec3, add};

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
    data: SceneData,
    /// Whether it is closed and has an interior.
    pub(crate) is_solid: bool,
}

impl MoverMesh {
    /// The mesh whose faces each name three rows of `vertices`. A mover's position is added to them.
    ///
    /// # Errors
    /// If there are no faces, a vertex is not finite, or an index is out of range.
    pub fn new<'a>(vertices: impl Into<Points<'a>>, faces: &'a [[u32; 3]]) -> Result<Self> {
        if faces.is_empty() {
            return Err(Error::argument("faces", "is empty, but a mover needs a shape"));
        }
        let data = SceneData::build(&[Object::mesh(vertices, faces)])?;
        let mut mesh = Self { data, is_solid: false };
        let mut faces = 0..faces.len() as u32;
        mesh.is_solid = mesh.is_closed() && faces.any(|face| mesh.is_boundary(mesh.face(face)));
        Ok(mesh)
    }

    /// A copy with `pose` applied to every vertex, in `f64`.
    ///
    /// # Errors
    /// If the pose, or a vertex after it, is not finite.
    pub fn posed(&self, pose: Transform) -> Result<Self> {
        if !pose.is_finite() {
            return Err(Error::argument("pose", "has a number that is not finite"));
        }
        let instance = &self.data.instances[0];
        let vertices: Vec<Vec3> = instance.points().map(|vertex| pose.apply(vertex)).collect();
        Self::new(&vertices, instance.geometry.faces().unwrap_or_default())
    }

    /// Whether every edge, by position, is used an even number of times. Only a closed mesh has an
    /// interior.
    pub fn is_closed(&self) -> bool {
        self.data.is_closed()
    }

    /// The box around its faces.
    pub fn bounds(&self) -> Aabb {
        self.data.bounds.expect("a mover has faces")
    }

    /// Replaces the last turn, keeping the tree's structure.
    pub(crate) fn turn(&mut self, rotation: Transform) -> Result<()> {
        let mut turned = self.data.plan(&mut [Change::transform(0, rotation)].into_iter())?;
        self.data.swap(&mut turned);
        Ok(())
    }

    pub(crate) fn precision(&self) -> Precision {
        self.data.precision
    }

    /// The coordinates that its tree is in.
    pub(crate) fn frame(&self) -> &Frame {
        &self.data.frame
    }

    #[inline(always)]
    pub(crate) fn tree(&self) -> &Tree {
        &self.data.trees[0]
    }

    #[inline]
    pub(crate) fn face(&self, index: u32) -> [Vec3; 3] {
        self.data.shape(index).as_triangle().expect("a mesh is made of triangles").corners
    }

    /// Whether the inside is on just one side of a face, near its first corner.
    fn is_boundary(&self, face: [Vec3; 3]) -> bool {
        let SeparatingAxis(first, second) = SeparatingAxis::normal(face);
        let point = PerturbedPoint {
            point: face[0],
            position: [0.0; 3],
            perturbations: &[first, second],
            stop: None,
        };
        !SeparatingAxis(first, second).is_zero()
            && self.is_odd(&point, false) != self.is_odd(&point, true)
    }

    /// Whether a ray from the point crosses an odd number of faces: see [`PerturbedPoint::crosses`].
    pub(crate) fn is_odd(&self, point: &PerturbedPoint, backwards: bool) -> bool {
        let (mut ray, mut is_odd) = (point.bounds(), false);
        ray.max[0] = f64::INFINITY;
        self.faces_in(ray, |_, face| is_odd ^= point.crosses(face, backwards));
        is_odd
    }

    /// The first face that holds the point, of those that `accept` does.
    pub(crate) fn face_at(
        &self,
        point: &PerturbedPoint,
        accept: impl Fn([Vec3; 3]) -> bool,
    ) -> Option<u32> {
        let mut first = None;
        self.faces_in(point.bounds(), |index, face| {
            if first.is_none_or(|first| index < first) && point.is_on(face) && accept(face) {
                first = Some(index);
            }
        });
        first
    }

    /// Whether the point is in the interior. Its perturbations must be independent.
    pub(crate) fn holds(&self, point: &PerturbedPoint) -> bool {
        self.is_odd(point, false)
            && match point.perturbations.len() {
                0 | 1 => self.face_at(point, |_| true).is_none(),
                2 => self.is_odd(point, true),
                _ => true,
            }
    }

    /// Visits the faces whose bounds meet `region`.
    pub(crate) fn faces_in(&self, region: Aabb, mut visit: impl FnMut(u32, [Vec3; 3])) {
        self.tree().near(&self.data.frame, region, &mut |index| {
            let face = self.face(index);
            let Aabb { min, max } = Aabb::around(face);
            if (0..3).all(|axis| min[axis] <= region.max[axis] && max[axis] >= region.min[axis]) {
                visit(index, face);
            }
        });
    }

    /// Whether the mesh at `position` has no vertex behind the plane through `point`.
    pub(crate) fn is_ahead(&self, axis: &SeparatingAxis, point: Vec3, position: Vec3) -> bool {
        let signs = ExactVector::UNITS.each(|unit| axis.along(&unit));
        let is_ahead = |vertex| axis.across(&ExactOffset { point, position, vertex }).is_le();
        is_ahead(hindmost(self.bounds(), signs)) || {
            let mut visitor = InHalfSpace { mesh: self, signs, holds: &is_ahead, holds_all: true };
            self.tree().traverse(&mut visitor);
            visitor.holds_all
        }
    }

    /// The box around it at `position`, rounded to the nearest: so it holds every `f64` point that the
    /// exact one does.
    pub(crate) fn bounds_at(&self, position: Vec3) -> Aabb {
        let Aabb { min, max } = self.bounds();
        Aabb { min: add(min, position), max: add(max, position) }
    }
}

/// Looks for a vertex outside a half-space whose inward normal has these `signs`.
struct InHalfSpace<'a> {
    mesh: &'a MoverMesh,
    signs: [Ordering; 3],
    holds: &'a dyn Fn(Vec3) -> bool,
    holds_all: bool,
}

impl Visitor for InHalfSpace<'_> {
    fn visit_node(&self, node: &Node) -> Children {
        let (frame, whole) = (self.mesh.frame(), self.mesh.bounds());
        let is_inside = |child: usize| {
            // Rounding keeps order, so the way back from the frame passes no vertex.
            let [min, max] = [(0, -SLAB_DRIFT), (1, SLAB_DRIFT)].each(|(side, pad)| {
                let corner = frame.restore(
                    node.planes.each_ref().each(|planes| f64::from(planes[side][child] + pad)),
                );
                [0, 1, 2].each(|axis| corner[axis].clamp(whole.min[axis], whole.max[axis]))
            });
            (self.holds)(hindmost(Aabb { min, max }, self.signs))
        };
        std::array::from_fn(|child| match node.children[child] {
            link if link == Link::NONE || is_inside(child) => (Link::NONE, 0.0),
            link => (link, 0.0),
        })
    }

    fn visit_primitive(&mut self, id: u32) {
        self.holds_all = self.holds_all && self.mesh.face(id).into_iter().all(self.holds);
    }

    fn limit(&self) -> f64 {
        if self.holds_all { 0.0 } else { -1.0 }
    }
}

/// The corner that is least along a direction with these `signs`.
fn hindmost(aabb: Aabb, signs: [Ordering; 3]) -> Vec3 {
    [0, 1, 2].each(|axis| if signs[axis].is_lt() { aabb.max[axis] } else { aabb.min[axis] })
}
