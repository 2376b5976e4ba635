//! A mesh that moves, and what sweeps ask of it as a whole.

use std::cmp::Ordering;

use super::{Change, Object, Tree, World};
use crate::bounds::SLAB_DRIFT;
use crate::bvh::Link;
use crate::error::{Error, Result};
use crate::geom::{Aabb, Points, Shape, Transform};
use crate::predicate::mesh::{Arrow, Axis, Gap, Probe, bounds};
use crate::vector::{Vec3, add};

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
    pub(crate) world: World,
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
        let world = World::build([Object::mesh(vertices, faces)])?;
        let mut mesh = Self { world, is_solid: false };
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
        let body = &self.world.bodies.all[0];
        let vertices: Vec<Vec3> = body.points().map(|vertex| pose.apply(vertex)).collect();
        let faces = body.topology.as_ref().map_or(&[][..], |topology| &topology.faces);
        Self::new(&vertices, faces)
    }

    /// Whether every edge, by position, is used an even number of times. Only a closed mesh has an
    /// interior.
    pub fn is_closed(&self) -> bool {
        self.world.is_closed()
    }

    /// The box around its faces.
    pub fn bounds(&self) -> Aabb {
        self.world.bounds.expect("a mover has faces")
    }

    /// Replaces the last turn, keeping the tree's structure.
    pub(crate) fn turn(&mut self, rotation: Transform) -> Result<()> {
        let mut turned = self.world.plan([Change::transform(0, rotation)])?;
        self.world.swap(&mut turned);
        Ok(())
    }

    #[inline(always)]
    pub(crate) fn tree(&self) -> &Tree {
        &self.world.trees[0]
    }

    #[inline]
    pub(crate) fn face(&self, index: u32) -> [Vec3; 3] {
        match self.world.bodies.shape(index) {
            Shape::Triangle(triangle) => triangle.corners,
            _ => unreachable!("a mesh is made of triangles"),
        }
    }

    /// Whether the inside is on just one side of a face, near its first corner.
    fn is_boundary(&self, face: [Vec3; 3]) -> bool {
        let Axis(first, second) = Axis::normal(face);
        let probe =
            Probe { point: face[0], position: [0.0; 3], nudges: &[first, second], stop: None };
        !Axis(first, second).is_zero() && self.is_odd(&probe, false) != self.is_odd(&probe, true)
    }

    /// Whether a ray from the probe crosses an odd number of faces: see [`Probe::crosses`].
    pub(crate) fn is_odd(&self, probe: &Probe, backwards: bool) -> bool {
        let (mut ray, mut is_odd) = (probe.bounds(), false);
        ray.max[0] = f64::INFINITY;
        self.faces_in(ray, |_, face| is_odd ^= probe.crosses(face, backwards));
        is_odd
    }

    /// The first face that holds the probe, of those that `accept` does.
    pub(crate) fn face_at(&self, probe: &Probe, accept: impl Fn([Vec3; 3]) -> bool) -> Option<u32> {
        let mut first = None;
        self.faces_in(probe.bounds(), |index, face| {
            if first.is_none_or(|first| index < first) && probe.is_on(face) && accept(face) {
                first = Some(index);
            }
        });
        first
    }

    /// Whether the probe is in the interior. Its nudges must be independent.
    pub(crate) fn holds(&self, probe: &Probe) -> bool {
        self.is_odd(probe, false)
            && match probe.nudges.len() {
                0 | 1 => self.face_at(probe, |_| true).is_none(),
                2 => self.is_odd(probe, true),
                _ => true,
            }
    }

    /// Visits the faces whose bounds meet `region`.
    pub(crate) fn faces_in(&self, region: Aabb, mut visit: impl FnMut(u32, [Vec3; 3])) {
        self.tree().near(&self.world.frame, region, &mut |index| {
            let face = self.face(index);
            let Aabb { min, max } = bounds(face);
            if (0..3).all(|axis| min[axis] <= region.max[axis] && max[axis] >= region.min[axis]) {
                visit(index, face);
            }
        });
    }

    /// Whether the mesh at `position` has no vertex behind the plane through `point`.
    pub(crate) fn is_ahead(&self, axis: &Axis, point: Vec3, position: Vec3) -> bool {
        let signs = Arrow::UNITS.map(|unit| axis.along(&unit));
        let is_ahead = |vertex| axis.across(&Gap { point, position, vertex }).is_le();
        is_ahead(hindmost(self.bounds(), signs)) || self.all_vertices(Link::ROOT, signs, &is_ahead)
    }

    /// Whether all vertices below `link` lie in a half-space whose inward normal has these `signs`.
    fn all_vertices(
        &self,
        link: Link,
        signs: [Ordering; 3],
        holds: &impl Fn(Vec3) -> bool,
    ) -> bool {
        let (tree, frame, whole) = (self.tree(), &self.world.frame, self.bounds());
        if link.is_leaf() {
            return tree.ids[link.slots()].iter().flat_map(|&index| self.face(index)).all(holds);
        }
        let node = &tree.bvh.nodes[link.node()];
        (0..node.child_count()).all(|place| {
            // Rounding keeps order, so the way back from the frame passes no vertex.
            let [min, max] = [(0, -SLAB_DRIFT), (1, SLAB_DRIFT)].map(|(side, pad)| {
                let corner =
                    node.planes.each_ref().map(|planes| f64::from(planes[side][place] + pad));
                let corner = frame.restore(corner);
                [0, 1, 2].map(|axis| corner[axis].clamp(whole.min[axis], whole.max[axis]))
            });
            holds(hindmost(Aabb { min, max }, signs))
                || self.all_vertices(node.children[place], signs, holds)
        })
    }

    /// The box around it at `position`, rounded to the nearest: so it holds every `f64` point that the
    /// exact one does.
    pub(crate) fn bounds_at(&self, position: Vec3) -> Aabb {
        let Aabb { min, max } = self.bounds();
        Aabb { min: add(min, position), max: add(max, position) }
    }
}

/// The corner that is least along a direction with these `signs`.
fn hindmost(aabb: Aabb, signs: [Ordering; 3]) -> Vec3 {
    [0, 1, 2].map(|axis| if signs[axis].is_lt() { aabb.max[axis] } else { aabb.min[axis] })
}
